"""`Parameter.from_failures` against the Poisson distribution in mpmath."""

import math

import mpmath
import pytest

import imarkov as im

EXPOSURE = 3.7e6
CONFIDENCES = [1e-9, 0.4, 0.6, 0.9, 0.95, 0.99, 0.9999]


def at_most(count, mean):
    """The probability of `count` failures or fewer."""
    if count <= 100_000:
        return mpmath.gammainc(count + 1, mean, mpmath.inf, regularized=True)
    # mpmath's series are too slow here, so this integrates the density of the next failure.
    with mpmath.workdps(36):
        scale, points = mpmath.loggamma(count + 1), [0, 2, 4, 8, 16]
        return mpmath.quad(
            lambda x: mpmath.exp(count * mpmath.log(x) - x - scale),
            [mean + each * mpmath.sqrt(count) for each in points],
            method="gauss-legendre",
        )


def assert_just_outside(count, confidence):
    """Each end is outside the exact one, by less than 1e-12 of itself."""
    rate = im.Parameter.from_failures(count, EXPOSURE, confidence)
    tail = (1 - mpmath.mpf(confidence)) / 2
    low, high = mpmath.mpf(rate.low) * EXPOSURE, mpmath.mpf(rate.high) * EXPOSURE
    assert at_most(count, high) < tail < at_most(count, high * (1 - 1e-12))
    if count:
        assert 1 - at_most(count - 1, low) < tail < 1 - at_most(count - 1, low * (1 + 1e-12))


@pytest.mark.parametrize("count", [0, 1, 2, 3, 7, 19, 21, 50, 199, 201, 1000, 10_000, 100_000])
def test_the_ends_are_just_outside_garwoods(count):
    for confidence in [*CONFIDENCES, 1 - 1e-9, math.nextafter(1, 0)]:
        assert_just_outside(count, confidence)


@pytest.mark.parametrize("count", [100_001, 10**6, 10**7, 10**9, 10**12])
def test_so_they_are_for_a_large_count(count):
    for confidence in (0.4, 0.9, 0.999999):
        assert_just_outside(count, confidence)


def test_the_nominal_rate_is_the_count_over_the_exposure():
    rate = im.Parameter.from_failures(3, 2e6, name="pump")
    assert (rate.name, rate.nominal) == ("pump", 1.5e-6)


@pytest.mark.parametrize("confidence", CONFIDENCES)
def test_no_failures_give_a_range_from_zero_and_a_nominal_rate_above_it(confidence):
    rate = im.Parameter.from_failures(0, 1000, confidence)
    assert (rate.low, rate.nominal) == (0, 0.0005)
    assert rate.high == pytest.approx(-math.log((1 - confidence) / 2) / 1000, rel=1e-11)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((-1, 10), "count is -1"),
        ((1.5, 10), "whole number from 0"),
        ((math.nan, 10), "count is NaN"),
        ((math.inf, 10), "count is inf"),
        (("3", 10), "give a number"),
        ((1, 0), "exposure is 0"),
        ((1, math.inf), "exposure is inf"),
        ((1, 10, 90), "0.9 is 90%"),
        ((1, 10, 1), "confidence is 1"),
        ((1e16, 10), "to 1e15"),
    ],
)
def test_bad_data_are_refused(arguments, message):
    with pytest.raises(im.ModelError, match=message):
        im.Parameter.from_failures(*arguments)
