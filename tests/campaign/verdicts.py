"""Asks the query of one case, and decides what became of it."""

import enum
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import exact
import imarkov as im
import witnesses
from cpu_limit import OutOfTime, cpu_limit
from judges import SIDES

#: The share of its terms below which a sum is lost to rounding, as in docs/guarantee.md.
_FINEST_RTOL = 1e-11
#: A search that may end with a gap gets this long, in place of its own limit of some seconds.
_SEARCH_SECONDS = 0.1


class Outcome(enum.StrEnum):
    PASSED = "passed"
    REFUSED = "rightly refused"
    NOT_JUDGED = "not judged"
    FLOAT_LIMIT = "float limit"
    SEARCH_LIMIT = "search limit"
    UNCONVERGED = "unconverged"
    WRONG_SIDE = "wrong side"
    CRASH = "crash"


FAILURES = (Outcome.UNCONVERGED, Outcome.WRONG_SIDE, Outcome.CRASH)


class Verdict(NamedTuple):
    outcome: Outcome
    detail: str = ""


def verdict(case, seconds):
    """The query and its judge each get `seconds` of processor time."""
    bounds, own = answer(case, seconds)
    if bounds is None and own.outcome != Outcome.REFUSED:
        return own
    try:
        with warnings.catch_warnings(action="ignore"), cpu_limit(seconds):
            fault = _first_fault(case, bounds)
    except exact.NoAnswer:
        return own if bounds is None else _unjudged(own)
    except (exact.Undecided, OutOfTime):
        return _unjudged(own)
    if fault is None:
        return own
    if bounds is None:
        return Verdict(Outcome.CRASH, f"{own.detail}, but {fault}")
    return Verdict(Outcome.WRONG_SIDE, fault)


def answer(case, seconds):
    """The bounds if there are any, and the verdict as far as it needs no judge."""
    try:
        with warnings.catch_warnings(record=True, action="always") as caught, cpu_limit(seconds):
            bounds, outcome = _ask(case)
    except OutOfTime:
        return None, Verdict(Outcome.UNCONVERGED, f"no answer within {seconds:g} s")
    except im.ModelError as error:
        return None, Verdict(Outcome.REFUSED, repr(error))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # noqa: BLE001 (a Rust panic is not an Exception)
        return None, Verdict(Outcome.CRASH, repr(error))
    return bounds, Verdict(outcome, str(caught[0].message) if caught else "")


def _ask(case):
    may_miss = case.search_may_miss
    bounds = case.ask(max_seconds=_SEARCH_SECONDS) if may_miss else case.ask()
    if bounds.converged and _has_its_witnesses(case, bounds):
        return bounds, Outcome.PASSED
    if case.uncancelled and _is_lost_to_cancellation(case, bounds):
        return bounds, Outcome.FLOAT_LIMIT
    return bounds, Outcome.SEARCH_LIMIT if may_miss else Outcome.UNCONVERGED


def _has_its_witnesses(case, bounds):
    found = (witness for sign in SIDES for witness in witnesses.listed(bounds, sign))
    return not case.options.get("witness") or all(w is not None and w.converged for w in found)


def _is_lost_to_cancellation(case, bounds):
    """Whether each error that misses the tolerance is within the rounding of gains and losses."""
    options = case.options | {"witness": False, "rtol": 1e-2}
    gross = replace(case, arguments=case.uncancelled, reading="general", options=options).ask()
    rtol, atol = case.options.get("rtol", 1e-6), case.options.get("atol", 1e-30)
    return not bounds.converged and all(
        np.all(error <= atol + np.maximum(rtol * np.abs(value), _FINEST_RTOL * gross.upper))
        for value, error in [(bounds.lower, bounds.lower_error), (bounds.upper, bounds.upper_error)]
    )


def _first_fault(case, bounds):
    if next(case.judge(bounds), None) is None:
        return None
    with exact.closely():
        return next(case.judge(bounds), None)


def _unjudged(own):
    is_open = own.outcome in (Outcome.PASSED, Outcome.REFUSED)
    return Verdict(Outcome.NOT_JUDGED, own.detail) if is_open else own
