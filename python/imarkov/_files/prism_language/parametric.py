"""The weights and the rewards that are polynomials: their checks, and a record of where they stand."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from . import Fault
from .polynomials import Polynomial, Range, Terms, Weight
from .weights import CHECKS, Outcome

ParametricOutcome: TypeAlias = tuple[Weight, Weight, int]
Check: TypeAlias = Callable[[list[Outcome]], list[Outcome]]


class ParametricWeights:
    def __init__(self, ranges: Mapping[str, Range]) -> None:
        #: For each outcome so far, the position of its weight in `polynomials`, or else -1.
        self.of_outcomes = array("i")
        self._ranges, self._numbers = ranges, dict[Polynomial, int]()
        self._check_once = cache(self._check)

    @property
    def polynomials(self) -> list[Terms]:
        return [polynomial.terms for polynomial in self._numbers]

    def number(self, polynomial: Polynomial) -> int:
        """Its position in `polynomials`."""
        if polynomial not in self._numbers:
            polynomial.check_divisors(self._ranges)
        return self._numbers.setdefault(polynomial, len(self._numbers))

    def checked(
        self, model_type: str, given: Sequence[ParametricOutcome]
    ) -> Sequence[ParametricOutcome]:
        """The outcomes of one command, which must be right for all values of the constants."""
        fixed, varying, outcomes = list[Outcome](), list[Polynomial](), list[ParametricOutcome]()
        for low, high, change in given:
            if isinstance(low, Polynomial) and low.names:
                varying.append(low)
                outcomes.append((low, low, change))
            else:
                fixed.append((float(low), float(high), change))
                outcomes.append(fixed[-1])
        if not varying:
            return CHECKS[model_type](fixed)
        self._check_once(model_type, tuple(varying), tuple(outcome[:2] for outcome in fixed))
        return outcomes

    def _check(
        self,
        model_type: str,
        varying: tuple[Polynomial, ...],
        fixed: tuple[tuple[float, float], ...],
    ) -> None:
        check, others = CHECKS[model_type], [(low, high, 0) for low, high in fixed]
        for weight in varying:
            for value in weight.extremes(self._ranges):
                # The rest of the probability is anywhere, so that this weight is checked alone.
                _check_within(weight, check, [(value, value, 0), (0, 1, 0)], "narrow the range")
        total = sum(varying[1:], varying[0])
        remedy = "narrow the range, or write one probability as 1 minus the others"
        for value in total.extremes(self._ranges):
            _check_within(varying[0], check, [(value, value, 0), *others], remedy)

    def recorded(self, outcomes: Sequence[ParametricOutcome], line: int) -> list[Outcome]:
        """The outcomes of a choice, with the interval from 0 to 1 in place of each polynomial."""
        plain: list[Outcome] = []
        for low, high, change in outcomes:
            if not (isinstance(high, Polynomial) and high.names):
                self.of_outcomes.append(-1)
                plain.append((float(low), float(high), change))
            elif low is high:
                self.of_outcomes.append(self.number(high))
                plain.append((0, 1, change))
            else:
                problem = f"{high.names[0]!r} has a range, and is multiplied by an interval"
                raise Fault(f"{problem}; make the interval a constant with a range too", line)
        return plain


class ParametricRewards:
    """A table of rewards, which has a 0 in place of each polynomial."""

    def __init__(self, table: "array[float]", weights: ParametricWeights) -> None:
        self._table, self._weights = table, weights
        #: The position of each of those, and then its number among the `polynomials`.
        self.places = array("q")

    def fromlist(self, amounts: Sequence[Weight], /) -> None:
        for amount in amounts:
            if isinstance(amount, Polynomial) and amount.names:
                self.places.fromlist([len(self._table), self._weights.number(amount)])
                self._table.append(0)
            else:
                self._table.append(float(amount))


def _check_within(weight: Polynomial, check: Check, outcomes: list[Outcome], remedy: str) -> None:
    try:
        check(outcomes)
    except Fault as fault:
        names, problem = " and ".join(map(repr, weight.names)), fault.problem.partition(";")[0]
        raise Fault(f"within the range of {names} {problem}; {remedy}") from None
