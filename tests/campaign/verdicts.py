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
#: A search that should close its gap is excused only if it uses up its limit, and warns like this.
_SEARCH_RAN_OUT = "the search over constant unknowns reached its limit on work"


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
    except exact.BeyondFloats:
        is_wide = own.outcome == Outcome.UNCONVERGED
        return own._replace(outcome=Outcome.FLOAT_LIMIT) if is_wide else _unjudged(own)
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
        with cpu_limit(seconds):
            return _ask(case)
    except OutOfTime:
        return None, Verdict(Outcome.UNCONVERGED, f"no answer within {seconds:g} s")
    except im.ModelError as error:
        return None, Verdict(Outcome.REFUSED, repr(error))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # noqa: BLE001 (a Rust panic is not an Exception)
        return None, Verdict(Outcome.CRASH, repr(error))


def _ask(case):
    """The bounds, and whether they are as tight as they should be."""
    is_hurried = case.search_may_miss and case.search_seconds is not None
    with warnings.catch_warnings(record=True, action="always") as caught:
        bounds = case.ask(max_seconds=case.search_seconds) if is_hurried else case.ask()
    if not (shortfall := str(caught[0].message) if caught else _silent_shortfall(case, bounds)):
        return bounds, Verdict(Outcome.PASSED)
    with warnings.catch_warnings(action="ignore"):
        if caught and case.uncancelled and _is_lost_to_cancellation(case, bounds):
            return bounds, Verdict(Outcome.FLOAT_LIMIT, shortfall)
        blames_search = case.search_may_miss or _SEARCH_RAN_OUT in shortfall
        if caught and blames_search and _general_reading_converges(case):
            return bounds, Verdict(Outcome.SEARCH_LIMIT, shortfall)
    if is_hurried:
        return _ask(replace(case, search_may_miss=False))
    return bounds, Verdict(Outcome.UNCONVERGED, shortfall)


def _silent_shortfall(case, bounds):
    """What is amiss with a result that came with no warning, if anything."""
    if not bounds.converged:
        return "it missed the tolerance without a warning"
    if case.keeps_sign and not _errors_within(bounds, case.tolerance):
        return "it claims to have converged, but an error exceeds the tolerance"
    found = (witness for sign in SIDES for witness in witnesses.listed(bounds, sign))
    if case.options.get("witness") and not all(w is not None and w.converged for w in found):
        return "a witness fell short without a warning"
    return None


def _errors_within(bounds, allowed):
    sides = [(bounds.lower, bounds.lower_error), (bounds.upper, bounds.upper_error)]
    return all(np.all(error <= allowed(value)) for value, error in sides)


def _is_lost_to_cancellation(case, bounds):
    """Whether each error that misses the tolerance is within the rounding of gains and losses."""
    if bounds.converged or _errors_within(bounds, case.tolerance):
        # No value is small beside its error, so the shortfall has another cause.
        return False
    absolute = replace(case, arguments=case.uncancelled, reading="general")
    gross = absolute.ask(witness=False, rtol=1e-2)

    def allowed(value):
        return np.maximum(case.tolerance(value), _FINEST_RTOL * gross.upper)

    return gross.converged and _errors_within(bounds, allowed)


def _general_reading_converges(case):
    """If it doesn't, the search is not to blame. A periodic chain has no general limit."""
    try:
        return replace(case, reading="general").ask(witness=False).converged
    except im.ModelError:
        return True


def _first_fault(case, bounds):
    """A fault stands unless a closer look clears it. A doubt is a fault only if that confirms it."""
    try:
        if (fault := next(case.judge(bounds), None)) is None:
            return None
    except exact.Unfinished:
        with exact.closely():
            return next(case.judge(bounds), None)
    try:
        with exact.closely():
            return next(case.judge(bounds), None)
    except (exact.Undecided, OutOfTime):
        return f"{fault}, though the oracle couldn't finish a closer look"


def _unjudged(own):
    is_open = own.outcome in (Outcome.PASSED, Outcome.REFUSED)
    return Verdict(Outcome.NOT_JUDGED, own.detail) if is_open else own
