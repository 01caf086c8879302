"""The uncertain numbers that multiply the parts of a reward."""

from __future__ import annotations

import math
from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from .._base.errors import ModelError
from .._base.scalars import interval_ends
from .parameters import Parameter


class Range(NamedTuple):
    """A number between two ends. It is one number within one amount, but is never constant."""

    low: float
    high: float
    #: What tells it from the others, within its `reward` if it has one.
    key: Hashable
    #: The name of the chain's reward that it belongs to.
    reward: Hashable = None
    #: Whether it is a position between two ends, which it and its `Complement` weigh.
    is_position: bool = False

    @classmethod
    def position(cls) -> Range:
        return cls(0.0, 1.0, object(), is_position=True)

    @property
    def middle(self) -> Fraction:
        return (Fraction(self.low) + Fraction(self.high)) / 2

    def __str__(self) -> str:
        return "<high end>" if self.is_position else f"({self.low:g}, {self.high:g})"


class Complement(NamedTuple):
    """One minus a position."""

    of: Range

    def __str__(self) -> str:
        return "<low end>"


Factor: TypeAlias = Parameter | Range | Complement
Factors: TypeAlias = tuple[Factor, ...]


def unknown_of(factor: Factor) -> Parameter | Range:
    return factor.of if isinstance(factor, Complement) else factor


def product_of(left: Factors, right: Factors) -> Factors:
    for factor in left:
        if factor in right:
            raise ModelError(
                f"{factor} times itself isn't affine; make the product a parameter of its own"
            )
    return left + right


def checked_ends(what: str, pair: object) -> tuple[float, float]:
    low, high = interval_ends(what, pair)
    if not -math.inf < low <= high < math.inf:
        raise ModelError(f"{what} is {pair!r}; give finite ends, the lower first")
    return low, high
