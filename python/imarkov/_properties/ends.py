"""Arithmetic on the two ends of some bounds, rounded outward."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from .._core import Side
from .._files.prism_language.arithmetic import Number
from .._results.bounds import Bounds, Verdicts, verdict_of
from .._results.policies import DecisionBounds
from .._results.values import Values

BoundsT = TypeVar("BoundsT", bound=Bounds)

#: The gap between the floats from 0.5 to 1, the only place where 1 - p is rounded.
_GAP_BELOW_ONE = 2.0**-53


def complement(bounds: BoundsT) -> BoundsT:
    """The bounds of 1 less a probability, whose controller has the opposite aim."""
    lower, lower_error = _one_less(bounds.upper, bounds.upper_error, Side.LOWER)
    upper, upper_error = _one_less(bounds.lower, bounds.lower_error, Side.UPPER)
    result = replace(
        bounds,
        lower=lower,
        upper=upper,
        lower_error=lower_error,
        upper_error=upper_error,
        lower_parameters=bounds.upper_parameters,
        upper_parameters=bounds.lower_parameters,
    )
    if not isinstance(result, DecisionBounds):
        return result
    return replace(
        result,
        _lower_policies=result._upper_policies,
        _upper_policies=result._lower_policies,
        _is_maximised=not result._is_maximised,
    )


def _one_less(probability: Values, error: Values, side: Side) -> tuple[Values, Values]:
    nearest = 1 - np.asarray(probability)
    # Of the two subtractions one is always exact, so this shows which way the first was rounded.
    back = 1 - nearest
    is_inward = back < probability if side == Side.LOWER else back > probability
    bound = np.where(is_inward, np.nextafter(nearest, 0 if side == Side.LOWER else 1), nearest)
    wider = np.where(back == probability, error, np.nextafter(error + _GAP_BELOW_ONE, math.inf))
    return (bound, wider) if nearest.ndim else (float(bound), float(wider))


def verdict(bounds: Bounds, side: Side, relation: str, limit: Number) -> Verdicts:
    """Whether the exact bound on one side has the `relation` to `limit`."""
    least, greatest = _enclosure(bounds, side)
    nearest = float(limit)
    down = nearest if nearest <= limit else math.nextafter(nearest, -math.inf)
    up = nearest if nearest >= limit else math.nextafter(nearest, math.inf)
    if relation in (">=", "<"):
        is_over, is_under = least >= up, greatest < up
    else:
        is_over, is_under = least > down, greatest <= down
    return verdict_of(is_over, is_under) if ">" in relation else verdict_of(is_under, is_over)


def _enclosure(bounds: Bounds, side: Side) -> tuple[Values, Values]:
    """Between what the exact bound on one side lies."""

    def moved(bound: Values, error: Values, direction: float) -> Values:
        with np.errstate(invalid="ignore"):
            inner = np.nextafter(bound + np.copysign(error, direction), direction)
        return np.where(error == 0, bound, inner)

    if side == Side.LOWER:
        return bounds.lower, np.fmin(
            moved(bounds.lower, bounds.lower_error, math.inf), bounds.upper
        )
    return np.fmax(moved(bounds.upper, bounds.upper_error, -math.inf), bounds.lower), bounds.upper
