"""Rates, probabilities and rewards that depend on constants with a range, in exact arithmetic."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple, TypeAlias

from . import Fault

#: The names of distinct constants, in order, each with the power 1 or -1.
Monomial: TypeAlias = tuple[tuple[str, int], ...]
Terms: TypeAlias = tuple[tuple[Monomial, Fraction], ...]

_MOST_TERMS = 2**12
#: With more constants than this, a polynomial has too many corners to try.
_MOST_TRIED = 8


class Range(NamedTuple):
    low: float
    high: float
    #: The value that the program gives the constant, if it gives one.
    own: float | None
    line: int


class Polynomial:
    """Equal polynomials are one object, so that each operation is done once for all states."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.names = sorted({name for monomial, _ in terms for name, _ in monomial})

    def __add__(self, other: "Weight") -> "Polynomial":
        return _sum(self, other)

    def __mul__(self, other: "Weight") -> "Polynomial":
        return _product(self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: "Weight") -> "Polynomial":
        return self + -other

    def __rsub__(self, other: float) -> "Polynomial":
        return -self + other

    def __truediv__(self, other: "Weight") -> "Polynomial":
        return self * _reciprocal(other)

    def __rtruediv__(self, other: float) -> "Polynomial":
        return _reciprocal(self) * other

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __float__(self) -> float:
        """The constant term."""
        return float(dict(self.terms).get((), 0))

    def check_divisors(self, ranges: Mapping[str, Range]) -> None:
        for name in (name for monomial, _ in self.terms for name, power in monomial if power < 0):
            if ranges[name].low <= 0 <= ranges[name].high:
                raise Fault(f"{name!r} is a divisor, but its range holds 0; narrow the range")

    def extremes(self, ranges: Mapping[str, Range]) -> list[float]:
        """The least and the greatest value, which lie at corners; or none if those are many."""
        self.check_divisors(ranges)
        if len(self.names) > _MOST_TRIED:
            return []
        values = []
        for corner in product(*(ranges[name][:2] for name in self.names)):
            at = dict(zip(self.names, map(Fraction, corner), strict=True))
            values.append(sum(a * math.prod(at[n] ** k for n, k in m) for m, a in self.terms))
        return [float(min(values)), float(max(values))]


Weight: TypeAlias = Polynomial | float

_shared = cache(Polynomial)


def unknown(name: str) -> Polynomial:
    return _collected([(((name, 1),), Fraction(1))])


@cache
def exactly(numerator: int, denominator: int) -> Polynomial:
    return _collected([((), Fraction(numerator, denominator))])


def _terms(value: Weight) -> Terms:
    return value.terms if isinstance(value, Polynomial) else (((), Fraction(value)),)


def _collected(terms: Iterable[tuple[Monomial, Fraction]]) -> Polynomial:
    totals = defaultdict[Monomial, Fraction](Fraction)
    for monomial, coefficient in terms:
        totals[monomial] += coefficient
    return _shared(tuple(sorted(term for term in totals.items() if term[1])))


@cache
def _sum(left: Polynomial, right: Weight) -> Polynomial:
    return _collected(left.terms + _terms(right))


@cache
def _product(left: Polynomial, right: Weight) -> Polynomial:
    if len(left.terms) * len(terms := _terms(right)) > _MOST_TERMS:
        raise Fault(f"a product has over {_MOST_TERMS:,} terms; give fewer constants a range")
    return _collected((_joined(m, n), a * b) for m, a in left.terms for n, b in terms)


def _joined(left: Monomial, right: Monomial) -> Monomial:
    powers = dict(left)
    for name, power in right:
        if powers.get(name) == power:
            problem = f"{name!r} has a range, and is multiplied by itself"
            raise Fault(f"{problem}; make the product a constant, and give that the range")
        powers[name] = powers.get(name, 0) + power
    return tuple(sorted(factor for factor in powers.items() if factor[1]))


@cache
def _reciprocal(divisor: Weight) -> Polynomial:
    if not divisor:
        raise ZeroDivisionError
    if isinstance(divisor, Polynomial) and len(divisor.terms) > 1:
        problem = f"{divisor.names[0]!r} has a range, and is in a sum that is a divisor"
        raise Fault(f"{problem}; make the quotient a constant, and give that the range")
    ((monomial, coefficient),) = _terms(divisor)
    return _collected([(tuple((name, -power) for name, power in monomial), 1 / coefficient)])
