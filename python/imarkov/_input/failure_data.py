"""The range of a rate, from the failures that were counted."""

import math

from .._base.errors import ModelError
from .._base.scalars import number

#: Each end moves outward by this part of itself. Within the limits below, the tests find SciPy's
#: quantiles a hundred times closer than that to mpmath's.
_QUANTILE_MARGIN = 1e-12
_MOST_FAILURES = 10**9
#: SciPy's quantiles lose their accuracy if the count and the confidence are both above these.
_LARGE_COUNT, _HIGH_CONFIDENCE = 100_000, 0.9999
#: Between these, a count divided by the exposure neither overflows nor underflows.
_LEAST_EXPOSURE, _MOST_EXPOSURE = 1e-100, 1e100
#: What stands for the count in the best estimate, if nothing has failed.
_HALF_A_FAILURE = 0.5


def poisson_rate(count: float, exposure: float, confidence: float) -> tuple[float, float, float]:
    """The ends of Garwood's interval, and the best estimate."""
    from scipy import special

    count, exposure = number("count", count), number("exposure", exposure)
    confidence = number("confidence", confidence)
    _check(count, exposure, confidence)
    tail = (1 - confidence) / 2
    fewest = float(special.gammaincinv(count, tail)) if count else 0.0
    most = float(special.gammainccinv(count + 1, tail))
    return (
        fewest * (1 - _QUANTILE_MARGIN) / exposure,
        most * (1 + _QUANTILE_MARGIN) / exposure,
        (count or _HALF_A_FAILURE) / exposure,
    )


def _check(count: float, exposure: float, confidence: float) -> None:
    if not (0 <= count <= _MOST_FAILURES and count == math.floor(count)):
        raise ModelError(f"count is {count:g}; give a whole number from 0 to {_MOST_FAILURES:,}")
    if not _LEAST_EXPOSURE <= exposure <= _MOST_EXPOSURE:
        raise ModelError(
            f"exposure is {exposure:g}; give the total time in service, from {_LEAST_EXPOSURE:g} "
            f"to {_MOST_EXPOSURE:g}"
        )
    if not 0 < confidence < 1:
        raise ModelError(f"confidence is {confidence:g}; give one between 0 and 1 (0.9 is 90%)")
    if count > _LARGE_COUNT and confidence > _HIGH_CONFIDENCE:
        raise ModelError(
            f"confidence is {confidence}; with over {_LARGE_COUNT:,} failures, give at most "
            f"{_HIGH_CONFIDENCE}"
        )
