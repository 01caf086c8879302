"""The numbers of a file, each with a range, and arithmetic on them."""

import math
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


class Estimate(NamedTuple):
    nominal: float
    low: float
    high: float
    #: The file's parameter of which this is a multiple, and the factor.
    source: str | None = None
    multiple: float = 1.0

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        return cls(value, value, value)

    @classmethod
    def between(cls, low: float, high: float, nominal: float = math.nan) -> "Estimate":
        """The midpoint stands in for a nominal value outside the range."""
        return cls(nominal if low <= nominal <= high else low + (high - low) / 2, low, high)

    @property
    def is_plain(self) -> bool:
        """Whether it is one number, which no parameter can change."""
        return self.source is None and self.low == self.high

    def unless_zero(self) -> "Estimate | None":
        return None if self.is_plain and not self.nominal else self

    def times(self, factor: float) -> "Estimate":
        low, high = sorted((self.low * factor, self.high * factor))
        return Estimate(self.nominal * factor, low, high, self.source, self.multiple * factor)


class Stretch(NamedTuple):
    """How a failure rate or a probability is widened."""

    factor: float = 1.0
    #: What it is multiplied by as well, for each end.
    least: float = 1.0
    greatest: float = 1.0
    #: If the number is the scale of a Weibull life, whose failure rate is what is widened.
    shape: float | None = None

    def around(self, value: float) -> tuple[float, float]:
        if self.shape is None:
            return value * self.least / self.factor, value * self.greatest * self.factor
        slowest, fastest = self._replace(shape=None).around(1.0)
        try:
            return value / fastest ** (1 / self.shape), value / slowest ** (1 / self.shape)
        except ArithmeticError:
            return 0.0, math.inf


class Arithmetic:
    """Interval arithmetic, which notes the parameters whose results are no multiples of them."""

    def __init__(self) -> None:
        self.absorbed: set[str | None] = set()

    def monotone(self, function: Callable[..., float], *arguments: Estimate) -> Estimate:
        """A function of a few arguments that is monotone in each."""
        self.absorbed.update(each.source for each in arguments)
        corners: list[tuple[float, ...]] = [()]
        for each in arguments:
            corners = [(*corner, end) for corner in corners for end in {each.low, each.high}]
        nominal = float(function(*(each.nominal for each in arguments)))
        values = [nominal, *(float(function(*corner)) for corner in corners)]
        if not all(map(math.isfinite, values)):
            raise OverflowError
        return Estimate(nominal, min(values), max(values))

    def product(self, a: Estimate, b: Estimate) -> Estimate:
        if a.is_plain:
            return b.times(a.nominal)
        return a.times(b.nominal) if b.is_plain else self.monotone(operator.mul, a, b)

    def quotient(self, a: Estimate, b: Estimate) -> Estimate:
        if b.low <= 0 <= b.high:
            raise ZeroDivisionError
        return a.times(1 / b.nominal) if b.is_plain else self.monotone(operator.truediv, a, b)
