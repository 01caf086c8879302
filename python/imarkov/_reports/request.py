"""What a user asks of a report, checked before any work starts."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from .._base.durations import duration
from .._base.errors import ModelError
from .._base.scalars import LARGEST_INPUT, number
from .._input.aliases import Duration
from .._queries.options import QueryOptions
from .integrity import LIMITS
from .measures import Measure, is_constant

if TYPE_CHECKING:
    from .._systems.system import System


class Claim(NamedTuple):
    """That the measure is below `limit`, which may be that of a safety integrity level."""

    limit: float
    sil: int | None


class Request(NamedTuple):
    t: float
    measure: Measure
    claim: Claim | None
    #: How many parameters are tried one by one.
    tried: int
    options: QueryOptions


def checked_time(system: System, t: Duration | None) -> float:
    time = None if t is None else duration("t", t, system.time_unit)
    if not time and is_constant(system._tree):
        # Any time gives the same answers.
        return 1.0
    if time is None or not 0 < time <= LARGEST_INPUT:
        raise ModelError(f"t is {time}; give the length of the mission, a finite time above 0")
    return time


def checked_claim(limit: float | None, sil: int | None) -> Claim | None:
    if sil is None:
        if limit is not None and not 0 < (limit := number("limit", limit)) <= 1:
            raise ModelError(f"limit is {limit}; give a probability above 0")
        return None if limit is None else Claim(limit, None)
    if limit is not None:
        raise ModelError("give limit or sil, not both")
    if number("sil", sil) not in LIMITS:
        raise ModelError(f"sil is {sil}; give 1, 2, 3 or 4")
    return Claim(LIMITS[sil], int(sil))


def checked_measure(system: System, name: str | None, sil: int | None) -> Measure:
    measure = Measure.suiting(system._tree) if name is None else Measure.named(name)
    if sil is not None and measure is not Measure.AVERAGE:
        raise ModelError(
            f"a SIL is a limit on PFDavg, but the measure is the {measure.title}; give limit=, or "
            "measure='average' if this is a safety function in low demand mode"
        )
    return measure


def checked_count(tried: int) -> int:
    if not ((count := number("tried", tried)) >= 0 and count.is_integer()):
        raise ModelError(f"tried is {tried}; give a whole number from 0")
    return int(count)


def checked_options(rtol: float, max_seconds: float | None) -> QueryOptions:
    """A query would refuse these too, but the page would take that for a section's limit."""
    if not 0 < (rtol := number("rtol", rtol)) < math.inf:
        raise ModelError(f"rtol is {rtol}; give a finite number above 0")
    if max_seconds is None:
        return QueryOptions(rtol=rtol)
    if not 0 < (seconds := number("max_seconds", max_seconds)) < math.inf:
        raise ModelError(f"max_seconds is {seconds}; give a finite number above 0, or None")
    return QueryOptions(rtol=rtol, max_seconds=seconds)
