"""What is known of an exact least value, and whether reported bounds agree with it.

An upper bound is minus the least value of the negated question, so a side is a sign. Each kind of
knowledge has `compare(claim)`: the sign of the exact value less the claim, or 0 if it can't tell.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from exact import Unfinished, rational
from timelines import INFINITE

SIDES = {1: "lower", -1: "upper"}
#: The accuracy of the oracles.
_RELATIVE, _ABSOLUTE = fmpq(1, 10**20), fmpq(1, 10**33)


@dataclass(frozen=True)
class Exactly:
    value: fmpq

    def compare(self, claim):
        if abs(self.value) >= INFINITE:
            sign = 1 if self.value > 0 else -1
            return 0 if sign * claim >= INFINITE else sign
        gap = self.value - claim
        return 0 if abs(gap) <= _RELATIVE * abs(self.value) + _ABSOLUTE else 1 if gap > 0 else -1

    def describe(self, sign):
        return repr(_nearest_float(sign * self.value))


@dataclass(frozen=True)
class AtMost:
    """A value that is no more than that of one policy."""

    ceiling: fmpq

    def compare(self, claim):
        return min(Exactly(self.ceiling).compare(claim), 0)

    def describe(self, sign):
        return f"at {'most' if sign > 0 else 'least'} {Exactly(self.ceiling).describe(sign)}"


@dataclass(frozen=True)
class WithSign:
    """A value that is known through a function with the sign of the value less its argument."""

    excess: Callable

    def compare(self, claim):
        return Exactly(self.excess(claim)).compare(0)

    def describe(self, _):
        return "outside that range"


@dataclass(frozen=True)
class Between:
    """A value that is no less than any of `floors`, and no more than any of `ceilings`."""

    floors: list
    ceilings: list

    def compare(self, claim):
        if any(floor.compare(claim) > 0 for floor in self.floors):
            return 1
        return -any(ceiling.compare(claim) < 0 for ceiling in self.ceilings)

    def describe(self, sign):
        floors, ceilings = (
            [e.describe(sign) for e in ends] for ends in (self.floors, self.ceilings)
        )
        return f"inside {floors} and outside {ceilings}"


def claim(number):
    """A float as a rational, in which infinity is huge."""
    return rational(number) if math.isfinite(number) else fmpq(int(np.sign(number)) * INFINITE)


def reported(bounds, sign, entry):
    """A bound and its error. `entry` counts through the times and then the start states."""
    side = SIDES[sign]
    return [np.ravel(getattr(bounds, name))[entry].item() for name in (side, f"{side}_error")]


def enclosure(bounds, sign, entry):
    """The range in which `bounds` says that a least value lies."""
    outer, error = reported(bounds, sign, entry)
    low = claim(sign * outer)
    return low, low + rational(error) if math.isfinite(error) else claim(math.inf)


def faults(knowledge, bounds):
    """Describes each misplaced bound. `knowledge(sign)` pairs entries with what is known."""
    if bounds is None:
        # Where there is no answer, the oracle says so by raising `NoAnswer`.
        known = [known for sign in SIDES for _, known in knowledge(sign)]
        yield f"it has an answer, whose least value is {known[0].describe(1)}"
        return
    is_open = False
    for sign, side in SIDES.items():
        outers, errors = getattr(bounds, side), getattr(bounds, f"{side}_error")
        if np.isnan(outers).any() or not np.all(errors >= 0):
            yield f"{side} is {outers} with the error {errors}"
            continue
        for entry, known in knowledge(sign):
            low, high = enclosure(bounds, sign, entry)
            if known.compare(low) < 0 or known.compare(high) > 0:
                outer, error = reported(bounds, sign, entry)
                truth = known.describe(sign)
                yield f"{side}[{entry}] is {outer!r} with the error {error!r}; it should be {truth}"
            is_open |= _is_in_doubt(known, high)
    if is_open:
        raise Unfinished


def _is_in_doubt(known, high):
    """Whether the value would exceed `high` if the policy that was found were the best."""
    if isinstance(known, Between):
        return any(_is_in_doubt(floor, high) for floor in known.floors)
    return isinstance(known, AtMost) and Exactly(known.ceiling).compare(high) > 0


def _nearest_float(value):
    return float(value) if abs(value) < INFINITE else math.inf if value > 0 else -math.inf
