"""Open-PSA's random deviates. The mean is the nominal value, and quantiles give the range."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import NormalDist

from ..._base.errors import ModelError
from .estimates import Estimate

#: The quantile at the high end of the range, where the file states none.
_LEVEL = 0.95
_normal_quantile = NormalDist().inv_cdf


def _holding_mean(mean: float, low: float, high: float) -> Estimate:
    if not all(map(math.isfinite, (mean, low, high))):
        raise OverflowError
    return Estimate(mean, min(float(low), mean), max(float(high), mean))


def _require(is_met: bool, what: str) -> None:
    if not is_met:
        raise ModelError(f"this deviate needs {what}; correct its arguments")


def _uniform(low: float, high: float) -> Estimate:
    _require(low <= high, "the lower end first")
    return _holding_mean((low + high) / 2, low, high)


def _normal(mean: float, deviation: float) -> Estimate:
    _require(deviation >= 0, "a standard deviation from 0")
    reach = _normal_quantile(_LEVEL) * deviation
    return _holding_mean(mean, mean - reach, mean + reach)


def _lognormal(first: float, second: float, level: float | None = None) -> Estimate:
    """From a mean, an error factor and its level, or from the mean and deviation of the logarithm."""
    if level is None:
        _require(second >= 0, "a standard deviation from 0")
        median, mean = math.exp(first), math.exp(first + second**2 / 2)
        factor = math.exp(_normal_quantile(_LEVEL) * second)
    else:
        mean, factor = first, second
        _require(mean > 0 and factor >= 1, "a mean above 0 and an error factor from 1")
        _require(0.5 < level < 1, "a level between 0.5 and 1")
        median = mean * math.exp(-((math.log(factor) / _normal_quantile(level)) ** 2) / 2)
    return _holding_mean(mean, median / factor, median * factor)


def _gamma(shape: float, scale: float) -> Estimate:
    from scipy.special import gammaincinv

    _require(shape > 0 and scale > 0, "a shape and a scale above 0")
    low, high = (float(gammaincinv(shape, level)) * scale for level in (1 - _LEVEL, _LEVEL))
    return _holding_mean(shape * scale, low, high)


def _beta(a: float, b: float) -> Estimate:
    from scipy.special import betaincinv

    _require(a > 0 and b > 0, "two numbers above 0")
    low, high = (float(betaincinv(a, b, level)) for level in (1 - _LEVEL, _LEVEL))
    return _holding_mean(a / (a + b), low, high)


def histogram(ends: Sequence[float], weights: Sequence[float]) -> Estimate:
    _require(all(a < b for a, b in pairwise(ends)), "bins whose ends rise")
    _require(min(weights) >= 0 and sum(weights) > 0, "weights from 0, not all of them 0")
    total = sum(w * (a + b) / 2 for w, (a, b) in zip(weights, pairwise(ends), strict=True))
    return _holding_mean(total / sum(weights), ends[0], ends[-1])


#: Each with the numbers of arguments that it takes.
DEVIATES: dict[str, tuple[Callable[..., Estimate], tuple[int, ...]]] = {
    "uniform-deviate": (_uniform, (2,)),
    "normal-deviate": (_normal, (2,)),
    "lognormal-deviate": (_lognormal, (2, 3)),
    "gamma-deviate": (_gamma, (2,)),
    "beta-deviate": (_beta, (2,)),
}
