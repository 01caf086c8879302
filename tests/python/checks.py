"""Assertions about bounds, made in exact arithmetic."""

import math
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import imarkov as im
from oracles import ACCURACY, rational

#: The share by which an end gives way under a bound on its row's total; see docs/guarantee.md.
LAST_BITS = Fraction(1, 2**51)


def assert_encloses(bounds, lower, upper, rtol=0, converged=True):
    """Each exact bound lies between the reported one and that plus its error.

    `rtol` is the relative accuracy of `lower` and `upper`, where they are not exact.
    """
    _assert_side(bounds.lower, bounds.lower_error, lower, +1, rtol)
    _assert_side(bounds.upper, bounds.upper_error, upper, -1, rtol)
    if converged is not None:
        assert bool(np.all(bounds.converged)) == converged


def assert_precise(bounds, value, rtol=0):
    """Both exact bounds are `value`."""
    assert_encloses(bounds, value, value, rtol)


def assert_digits(bounds, lower, upper):
    """The bounds match figures given as text, to one unit in the last place shown."""
    assert np.all(bounds.converged)
    _assert_side(bounds.lower, bounds.lower_error, Decimal(lower), +1, _last_place(lower))
    _assert_side(bounds.upper, bounds.upper_error, Decimal(upper), -1, _last_place(upper))


def assert_consistent(first, second):
    """Two answers to one question leave room for the same exact bounds."""
    for a, b in [(first, second), (second, first)]:
        assert np.all(a.lower <= np.nextafter(b.lower + b.lower_error, math.inf))
        assert np.all(a.upper >= np.nextafter(b.upper - b.upper_error, -math.inf))


def assert_spans(bounds, values, coarseness):
    """No value leaves the bounds, and the extremes come within the errors and the `coarseness`."""
    least, most = np.min(values, axis=0), np.max(values, axis=0)
    noise, slack = 1e-11 * np.abs(most) + 1e-14, coarseness * (most - least)
    assert bounds.converged
    assert np.all(bounds.lower <= least + noise)
    assert np.all(bounds.upper >= most - noise)
    assert np.all(least <= bounds.lower + bounds.lower_error + slack + noise)
    assert np.all(most >= bounds.upper - bounds.upper_error - slack - noise)


def assert_identical(first, second):
    for name in ("lower", "upper", "lower_error", "upper_error", "evaluations"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), err_msg=name)


@contextmanager
def refused(*mentions):
    """The block raises ModelError, and its message mentions each of the given texts."""
    with pytest.raises(im.ModelError) as caught:
        yield
    for text in mentions:
        assert text.lower() in str(caught.value).lower()


def _last_place(text):
    figure = Decimal(text)
    return Fraction(10) ** figure.as_tuple().exponent / abs(Fraction(figure))


def _assert_side(values, errors, exacts, inward, rtol):
    values, errors, exacts = np.asarray(values), np.asarray(errors), np.array(exacts, dtype=object)
    assert errors.shape == values.shape
    assert exacts.shape in {(), values.shape}
    exacts = np.broadcast_to(exacts, values.shape)
    side = "lower" if inward > 0 else "upper"
    for index in np.ndindex(values.shape):
        value, error, exact = float(values[index]), float(errors[index]), exacts[index]
        place = f"{side}{list(index)} is {value!r}, error {error!r}; exact is {float(exact)!r}"
        assert error >= 0, place
        if math.isinf(exact) or math.isinf(value):
            assert value == exact, place
            continue
        # A whole number or a float is exact, so it can judge a term that covers underflow.
        accuracy = 0 if isinstance(exact, int | float) else ACCURACY
        exact = rational(exact)
        slack = accuracy + Fraction(rtol) * abs(exact)
        distance = inward * (exact - Fraction(value))
        assert distance >= -slack, f"the bound is on the wrong side: {place}"
        assert distance - slack <= error, f"the error is understated: {place}"
