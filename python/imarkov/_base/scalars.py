"""Single numbers and intervals, checked."""

import numbers
from collections.abc import Collection
from typing import SupportsFloat, cast

import numpy as np

from .errors import ModelError, check_nesting, reworded

#: What `float` takes, though it is no number.
_NOT_NUMBERS = (str, bytes, np.timedelta64, np.datetime64, type(np.ma.masked))
#: The core counts in 64 bits.
_COUNT_LIMIT = 2**62
#: The core takes no larger rate or time, so that their products stay finite.
LARGEST_INPUT = 1e100


def number(what: str, value: object) -> float:
    """`value` as a float. Text, times, complex numbers and masked values are refused."""
    if type(value) is float:
        return value
    if not isinstance(value, _NOT_NUMBERS) and (
        isinstance(value, numbers.Real) or not isinstance(value, numbers.Complex)
    ):
        try:
            return float(cast(SupportsFloat, value))
        except ModelError as reason:
            raise reworded(reason, before=f"{what} is {value!r}: ") from None
        except (TypeError, ValueError, OverflowError):
            pass
    check_nesting(what, value)
    raise ModelError(f"{what} is {value!r}; give a number")


def whole(what: str, value: object) -> int:
    """`value` as a whole number from 1."""
    count = number(what, value)
    if not (count.is_integer() and 1 <= count < _COUNT_LIMIT):
        raise ModelError(f"{what} is {value!r}; give a whole number from 1")
    return int(count)


def interval_ends(what: str, value: object) -> tuple[float, float]:
    """The ends of a number or of a ``(low, high)`` pair."""
    is_sequence = isinstance(value, tuple | list) or bool(getattr(value, "ndim", None))
    ends = cast(Collection[object], value) if is_sequence else (value, value)
    if len(ends) != 2:
        check_nesting(what, value)
        raise ModelError(f"{what} is {value!r}; give a number or a (low, high) pair")
    low, high = ends
    return number(what, low), number(what, high)
