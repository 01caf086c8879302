"""The rates and probabilities of a fault tree, checked. A pair becomes a named parameter."""

import math
from typing import TypeAlias

from .._base.errors import ModelError
from .._base.scalars import LARGEST_INPUT, interval_ends
from .._input.parameters import Expression, Parameter

Quantity: TypeAlias = Expression | float


def checked_rate(what: str, value: object, name: str | None) -> Quantity:
    """A quantity of 0 or more. If it is a pair, its parameter gets this `name`."""
    return _within(what, value, name, LARGEST_INPUT, "a number from 0 to 1e100")


def checked_probability(what: str, value: object, name: str | None) -> Quantity:
    """The same, up to 1."""
    return _within(what, value, name, 1, "a number from 0 to 1")


def _within(what: str, value: object, name: str | None, most: float, form: str) -> Quantity:
    if isinstance(value, Parameter):
        low, high = value.low, value.high
    elif isinstance(value, Expression):
        # The core checks its range, which may change with `with_parameters`.
        return value
    else:
        low, high = interval_ends(what, value)
    if math.isnan(low + high) or min(low, high) < 0 or max(low, high) > most:
        raise ModelError(f"{what} is {value!r}; give {form}")
    if low > high:
        raise ModelError(f"{what} is {value!r}; give the lower end first")
    if isinstance(value, Parameter):
        return value
    return low if isinstance(value, float | int) else Parameter(low, high, name)
