"""Results as a report prints them: to a few digits, rounded outward."""

import math
from collections.abc import Callable, Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from .._results.printing import rounded_down, rounded_up

_DIGITS = 3
_LEAST_PLAIN = Decimal("0.1")
#: A contribution below minus this, as a ratio near 0 gives under NOT, isn't written out.
_GREATEST_FRACTION = 100


def upper_end(bounds: Iterable[float]) -> str:
    """For bounds that differ only by their errors, as nominal ones do."""
    _, upper = bounds
    return _figure(rounded_up, upper)


def ends(bounds: Iterable[float]) -> str:
    lower, upper = bounds
    return _joined(_figure(rounded_down, lower), _figure(rounded_up, upper))


def _figure(rounding: Callable[[float, int], str], value: float) -> str:
    """Small numbers all get an exponent, so that a column of them can be compared."""
    text = rounding(value, _DIGITS)
    if math.isinf(value):
        return text.replace("inf", "∞")
    return f"{Decimal(text):.{_DIGITS - 1}e}" if 0 < abs(Decimal(text)) < _LEAST_PLAIN else text


def percentages(fractions: Iterable[float]) -> str:
    """In tenths of a percent, rounded outward."""

    def end(fraction: float, rounding: str) -> str:
        if abs(fraction) > _GREATEST_FRACTION:
            return "−∞" if rounding == ROUND_FLOOR else f"{-100 * _GREATEST_FRACTION:,}"
        return f"{Decimal(fraction).quantize(Decimal('0.001'), rounding).scaleb(2) + 0:f}"

    lower, upper = fractions
    return _joined(end(lower, ROUND_FLOOR), end(upper, ROUND_CEILING)) + "%"


def _joined(lower: str, upper: str) -> str:
    return lower if lower == upper else f"{lower} to {upper}"
