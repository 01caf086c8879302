"""Intervals around the entries of a precise matrix."""

from fractions import Fraction

import numpy as np

from .._base.arrays import Floats, Matrix
from .._base.errors import ModelError
from .._base.scalars import number
from .kinds import IntervalSet

#: A row of probabilities that misses 1 by no more than this has only floating-point noise.
_SUM_NOISE = 1e-14


def precise_set(matrix: Matrix, *, discrete: bool) -> IntervalSet:
    return IntervalSet(discrete, matrix.pattern, matrix.entries, matrix.entries)


def checked_widening(
    relative: float | None, factor: float | None
) -> tuple[float | None, float | None]:
    if relative is not None and factor is not None:
        raise ModelError("give relative or factor, not both")
    if relative is not None and not 0 <= (relative := number("relative", relative)) <= 1:
        raise ModelError(
            f"relative is {relative}; give a fraction from 0 to 1 (0.2 is 20%), or use factor"
        )
    if factor is not None and not 1 <= (factor := number("factor", factor)) < np.inf:
        raise ModelError(f"factor is {factor}; give a finite number from 1")
    return relative, factor


def widened(
    matrix: Matrix, relative: float | None, factor: float | None, *, discrete: bool
) -> IntervalSet:
    """Each entry within `relative` or `factor` of its own; a discrete diagonal takes the rest."""
    pattern, entries = matrix
    precise = precise_set(matrix, discrete=discrete)
    relative, factor = checked_widening(relative, factor)
    if not relative and factor in (None, 1):
        return precise
    if discrete or not (entries >= 0).all():
        # Built only so that a fault is reported with the number that the user gave.
        precise.build()
    if discrete:
        entries = _normalised(matrix)
    with np.errstate(over="ignore"):
        if factor:
            low, high = entries / factor, entries * factor
        else:
            fraction = relative or 0.0
            low, high = entries * one_minus(fraction), entries * (1 + fraction)
    if discrete:
        stays = (pattern.sources() == pattern.targets) & (entries > 0)
        np.minimum(high, 1, out=high)
        low[stays], high[stays] = 0, 1
    return IntervalSet(discrete, pattern, low, high)


def _normalised(probabilities: Matrix) -> Floats:
    """The entries of a matrix that the core has accepted, with each row scaled to sum to 1."""
    pattern, sources = probabilities.pattern, probabilities.pattern.sources()
    # Any that are negative are zeros within rounding.
    entries = np.maximum(probabilities.entries, 0)
    sums = np.bincount(sources, entries, pattern.size)
    misses_one = (np.abs(sums - 1) > _SUM_NOISE) & (sums > 0)
    return entries / np.where(misses_one, sums, 1)[sources]


def one_minus(fraction: float) -> float:
    """`1 - fraction` magnifies the rounding of `fraction`, so this is the less of its readings."""
    as_typed = Fraction(str(float(fraction)))
    return min(1 - fraction, float(1 - as_typed))
