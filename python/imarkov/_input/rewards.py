"""Complements of events, and rewards built from parts. They name states, but need no chain."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from .._base.docstrings import documented
from .._base.errors import ModelError
from .aliases import Event, Function
from .reward_structures import Between, InStates, OnActions, OnTransitions, Part, Term, scaled_terms


@documented()
@dataclass(frozen=True, eq=False)
class Not:
    """The complement of an event.

    Parameters
    ----------
    event : Event
        $Event

    Examples
    --------
    $pump
    >>> pump.probability(im.Not("down"), 24)
    [0.9615386, 0.99009901]
    """

    event: Event


class GivenFunction(NamedTuple):
    """What `Reward` was given, which only a chain can make into `InStates`."""

    f: Function


class GivenEvents(NamedTuple):
    """What `Jumps` was given, which only a chain can make into `Between`."""

    source: Event
    target: Event


#: A reward that was taken from a chain holds that chain's arrays.
GivenPart: TypeAlias = GivenFunction | GivenEvents | Part


@documented()
class Reward:
    """Earns ``f(x)`` for each unit of time, or each step, in state x.

    Rewards and `Jumps` can be added, subtracted, and multiplied or divided by numbers. That
    arithmetic is exact.

    Parameters
    ----------
    f : Function
        $Function

    Examples
    --------
    Each hour of downtime costs 50, and each failure 200.

    $pump
    >>> cost = 50 * im.Reward("down") + 200 * im.Jumps("up", "down")
    >>> pump.accumulated(cost, 24)
    [58.9353, 135.06]
    """

    __array_ufunc__ = None

    def __init__(self, f: Function) -> None:
        self._terms: tuple[Term[GivenPart], ...] = (
            f._terms if isinstance(f, Reward) else (Term(Fraction(1), GivenFunction(f)),)
        )

    @staticmethod
    def _of(terms: Iterable[Term[GivenPart]]) -> Reward:
        result = Reward(None)
        result._terms = tuple(terms)
        return result

    def __add__(self, other: Reward) -> Reward:
        if not isinstance(other, Reward):
            return NotImplemented
        return self._of(self._terms + other._terms)

    def __radd__(self, other: int) -> Reward:
        # The start of the built-in `sum`.
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __mul__(self, factor: float | Fraction) -> Reward:
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        return self._of(scaled_terms(self._terms, _exact(factor)))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float | Fraction) -> Reward:
        if not isinstance(divisor, numbers.Real):
            return NotImplemented
        return self * (1 / _exact(divisor))

    def __neg__(self) -> Reward:
        return self * -1

    def __sub__(self, other: Reward) -> Reward:
        return self + -other

    def __repr__(self) -> str:
        return " + ".join(f"{float(weight):g} * {_spelled(part)}" for weight, part in self._terms)


@documented()
class Jumps(Reward):
    """Earns 1 at each transition from the event `source` to the event `target`.

    It is a `Reward`, for `Chain.accumulated` and `Chain.time_average`.

    Parameters
    ----------
    source, target : Event or None
        None is the complement of the other, so ``Jumps(None, e)`` counts the entries into e, and
        ``Jumps(e, None)`` the exits from it.
        $Event

    Examples
    --------
    The mean number of failures in 1,000 hours:

    $pump
    >>> pump.accumulated(im.Jumps(None, "down"), 1000)
    [9.8043, 19.6083]
    """

    def __init__(self, source: Event | None, target: Event | None) -> None:
        source = Not(target) if source is None else source
        target = Not(source) if target is None else target
        self._terms = (Term(Fraction(1), GivenEvents(source, target)),)


def _exact(factor: float | Fraction) -> Fraction:
    if isinstance(factor, np.timedelta64) or not -math.inf < factor < math.inf:
        raise ModelError(f"a reward is scaled by {factor!r}; give a finite number")
    if isinstance(factor, numbers.Rational):
        return Fraction(int(factor.numerator), int(factor.denominator))
    return Fraction(float(factor))


def _spelled(part: GivenPart) -> str:
    match part:
        case GivenFunction(f) | InStates(f):
            return f"Reward({f!r})"
        case GivenEvents(source, target) | Between(source, target):
            return f"Jumps({source!r}, {target!r})"
        case OnActions():
            return "<actions>"
        case OnTransitions():
            return f"<{len(part.sources):,} transitions>"
