"""The range of a rate, from the failures that were counted."""

from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._base.scalars import number
from .._core import poisson_interval

#: Between these, a count divided by the exposure neither overflows nor underflows.
_LEAST_EXPOSURE, _MOST_EXPOSURE = 1e-100, 1e100
#: What stands for the count in the best estimate, if nothing has failed.
_HALF_A_FAILURE = 0.5


def poisson_rate(count: float, exposure: float, confidence: float) -> tuple[float, float, float]:
    """The ends of Garwood's interval, and the best estimate."""
    count, exposure = number("count", count), number("exposure", exposure)
    if not _LEAST_EXPOSURE <= exposure <= _MOST_EXPOSURE:
        raise ModelError(
            f"exposure is {exposure:g}; give the total time in service, from {_LEAST_EXPOSURE:g} "
            f"to {_MOST_EXPOSURE:g}"
        )
    with NamedRefusals():
        low, high = poisson_interval(count, exposure, number("confidence", confidence))
    return low, high, (count or _HALF_A_FAILURE) / exposure
