"""Complements of events, and rewards built from parts. They name states, but need no chain."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from .._base.docstrings import documented
from .._base.errors import ModelError
from .aliases import Amount, AnyName, Event, Function, Labelled
from .factors import Range, checked_ends
from .labelled import by_name
from .parameters import Expression, exact_terms
from .reward_structures import (
    Between,
    InStates,
    OnActions,
    OnChoices,
    OnOutcomes,
    OnTransitions,
    Part,
    Term,
    scaled_terms,
)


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
    #: Where each amount that is a pair lies between its ends.
    position: Range


class GivenEvents(NamedTuple):
    """What `Jumps` was given, which only a chain can make into `Between`."""

    source: Event
    target: Event


class GivenActions(NamedTuple):
    """What `ActionReward` was given, which only a decision process can make into `OnChoices`."""

    amounts: Mapping[Hashable, object] | Callable[[AnyName, AnyName], Amount]
    position: Range


#: A reward that was taken from a chain holds that chain's arrays.
GivenPart: TypeAlias = GivenFunction | GivenEvents | GivenActions | Part


@documented()
class Reward:
    """Earns ``f(x)`` for each unit of time, or each step, in state x.

    An amount can be a number, a ``(low, high)`` pair, or an `Expression` of parameters. Rewards and
    `Jumps` can be added, subtracted, multiplied by any such amount, and divided by numbers. That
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

    The same with costs that are only roughly known:

    >>> call_out = im.Parameter(150, 300, name="call-out")
    >>> cost = im.Reward({"down": (40, 60)}) + call_out * im.Jumps("up", "down")
    >>> pump.accumulated(cost, 24)
    [44.7711, 189.853]
    """

    __array_ufunc__ = None

    def __init__(self, f: Function) -> None:
        self._terms: tuple[Term[GivenPart], ...] = (
            f._terms
            if isinstance(f, Reward)
            else (Term(Fraction(1), GivenFunction(f, Range.position())),)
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

    def __mul__(self, factor: Amount | Fraction) -> Reward:
        if isinstance(factor, tuple):
            within = Range(*checked_ends("the factor of a reward", factor), key=object())
            return self._of(scaled_terms(self._terms, Fraction(1), (within,)))
        if isinstance(factor, Expression):
            scaled = (scaled_terms(self._terms, a, monomial) for monomial, a in exact_terms(factor))
            return self._of(term for terms in scaled for term in terms)
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        return self._of(scaled_terms(self._terms, _exact(factor)))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float | Fraction) -> Reward:
        if isinstance(divisor, Expression | tuple):
            raise ModelError(
                f"dividing a reward by {divisor} isn't affine; multiply by the inverse"
            )
        if not isinstance(divisor, numbers.Real):
            return NotImplemented
        return self * (1 / _exact(divisor))

    def __neg__(self) -> Reward:
        return self * -1

    def __sub__(self, other: Reward) -> Reward:
        return self + -other

    def __repr__(self) -> str:
        return " + ".join(
            " * ".join([f"{float(weight):g}", *map(str, factors), _spelled(part)])
            for weight, part, factors in self._terms
        )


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


@documented()
class ActionReward(Reward):
    """Earns an amount for each step, or each unit of time, in which an action is taken.

    It is a `Reward`, for a `Controller` and for the chain under a policy.

    Parameters
    ----------
    amounts : Mapping or Callable
        A dict from ``(state, action)`` pairs, or from actions for all their states. A pair overrules its
        action, and the others earn 0. Or a function of the state and the action. An amount can be a
        number, a ``(low, high)`` pair or an `Expression`.

    Examples
    --------
    $machine
    >>> fee = im.ActionReward({"replace": 1, ("worn", "replace"): 3})
    >>> machine.maximise().accumulated(fee, 10)
    [1.36054, 3.03019]
    """

    def __init__(
        self, amounts: Mapping[AnyName, Amount] | Callable[[AnyName, AnyName], Amount] | Labelled
    ) -> None:
        given = amounts if callable(amounts) else by_name("the reward", amounts)
        if given is None:
            form = "{(state, action): amount}, {action: amount} or a function of both"
            raise ModelError(f"the reward on actions is a {type(amounts).__name__}; give {form}")
        part = GivenActions(given if callable(given) else dict(given), Range.position())
        self._terms = (Term(Fraction(1), part),)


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
        case GivenActions(amounts):
            return f"ActionReward({amounts!r})"
        case OnActions() | OnChoices():
            return "<actions>"
        case OnTransitions() | OnOutcomes():
            return f"<{len(part.sources):,} transitions>"
