"""Precise rewards as floats, to show, compare and save them. A query takes their exact sums."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.arrays import Floats
from .._input.reward_structures import InStates, OnActions, RewardStructure


class Enclosure(NamedTuple):
    """Exact numbers, rounded to floats in each way."""

    nearest: Floats
    down: Floats
    up: Floats

    @property
    def is_exact(self) -> bool:
        return self.down is self.up or np.array_equal(self.down, self.up, equal_nan=True)


def hexadecimal(weight: Fraction) -> str:
    """The form in which the core takes a fraction."""
    return f"{weight.numerator:x}/{weight.denominator:x}"


def weighted_sum(terms: Sequence[tuple[Fraction, Floats]], size: int) -> Enclosure:
    if not terms or (len(terms) == 1 and terms[0][0] == 1):
        values = terms[0][1] if terms else np.zeros(size)
        return Enclosure(values, values, values)
    weights = [hexadecimal(weight) for weight, _ in terms]
    rounded = _core.weighted_sum(weights, [values for _, values in terms])
    return Enclosure(rounded.nearest, rounded.down, rounded.up)


def reward_rates(
    reward: RewardStructure, size: int, *kinds: type[InStates | OnActions]
) -> Enclosure:
    """What the parts of these kinds come to in each state. The reward must be precise."""
    assert reward.is_precise
    terms = [(weight, part.f) for weight, part, _ in reward.terms if isinstance(part, kinds)]
    return weighted_sum(terms, size)
