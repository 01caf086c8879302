"""Units of time, and lengths of time in them."""

import datetime
from fractions import Fraction
from typing import Literal, TypeAlias

import numpy as np

from . import limits
from .arrays import Floats, floats
from .errors import ModelError
from .scalars import number
from .text import listed

TimeUnit: TypeAlias = Literal["s", "min", "h", "d", "y"]

#: A year has 365 days, as in reliability handbooks.
SECONDS: dict[TimeUnit, int] = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "y": 31_536_000}


def checked_unit(unit: object) -> TimeUnit | None:
    if unit is not None and unit not in list(SECONDS):
        raise ModelError(f"time_unit is {unit!r}; give one of {listed(list(SECONDS))}, or None")
    return unit


def duration(what: str, value: object, unit: TimeUnit | None) -> float:
    """A number as it is, or a timedelta in `unit`."""
    if not isinstance(value, datetime.timedelta | np.timedelta64):
        return number(what, value)
    if unit is None:
        raise ModelError(
            f"{what} is the timedelta {value}, but no unit of time applies; build the chain with "
            "time_unit=, or give a number"
        )
    return float(_seconds(what, value) / SECONDS[unit])


def durations(what: str, given: object, unit: TimeUnit | None) -> Floats:
    """A new array of `duration`s."""
    if isinstance(given, range):
        limits.ENTRIES.check(what, limits.length_of(given))
    try:
        array = np.asarray(given)
    except ValueError:
        return floats(what, given)
    if array.dtype.kind not in "mO" or np.ma.is_masked(given):
        return floats(what, given)
    # NumPy reads a bare integer beside a timedelta as a count of that timedelta's units.
    entries = given if isinstance(given, list | tuple) and array.ndim == 1 else array.flat
    return np.array([duration(what, entry, unit) for entry in entries]).reshape(array.shape)


def _seconds(what: str, value: datetime.timedelta | np.timedelta64) -> Fraction:
    if isinstance(value, datetime.timedelta):
        microseconds = (value.days * SECONDS["d"] + value.seconds) * 10**6 + value.microseconds
        return Fraction(microseconds * 1000 + getattr(value, "nanoseconds", 0), 10**9)
    step, count = np.datetime_data(value.dtype)
    if np.isnat(value) or step not in _NUMPY_SECONDS:
        raise ModelError(
            f"{what} is {value!r}, which has no fixed length; give it in weeks or a shorter unit"
        )
    return int(value.astype(np.int64)) * count * _NUMPY_SECONDS[step]


_NUMPY_SECONDS = {
    "W": Fraction(7 * SECONDS["d"]),
    "D": Fraction(SECONDS["d"]),
    "h": Fraction(SECONDS["h"]),
    "m": Fraction(SECONDS["min"]),
    **{f"{prefix}s": Fraction(1, 1000**i) for i, prefix in enumerate(["", *"munpfa"])},
}
