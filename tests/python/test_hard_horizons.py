"""Small chains at finite times that are hard to get tight: curves, cancellation and ties."""

import itertools
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import imarkov as im
import oracles
from checks import assert_encloses
from sets import KINDS, example

Chain = im.ContinuousChain
CONTINUOUS = [kind for kind in KINDS if kind.startswith("continuous")]


def with_model(lower, upper):
    """A chain of intervals, and its exact corners. A linear program would merge the tiny ones."""

    def corners(x):
        for rates in set(itertools.product(*zip(lower[x], upper[x], strict=True))):
            row = [*map(Fraction, rates)]
            yield [*row[:x], -sum(row), *row[x + 1 :]]

    rows = [sorted(corners(x)) for x in range(len(lower))]
    return Chain.from_intervals(lower, upper), oracles.Model(False, rows)


def test_a_curve_converges_at_each_of_its_201_times():
    lower = [[0, 0.1, 0], [0, 0, 1 / 3], [0.1, 0, 0]]
    chain, model = with_model(lower, [[0, 0.9, 0], [0, 0, 3], [0.9, 0, 0]])
    times = np.linspace(0, 2, 201)
    curve = chain.probability(1, times, initial=0)
    assert np.all(curve.converged)
    for i in [1, 100, 200]:
        low, high = (side[0] for side in oracles.expectation(model, [0, 1, 0], times[i]))
        assert 0 <= low - Fraction(curve.lower[i]) <= curve.lower_error[i]
        assert 0 <= Fraction(curve.upper[i]) - high <= curve.upper_error[i]


@pytest.mark.parametrize("failure", [1e-6, 1e-12])
def test_discounted_rewards_of_both_signs_keep_the_digits_of_a_small_value(failure):
    rates = np.array([[0, failure, 0], [0.1, 0, failure], [0, 0.1, 0]])
    chain, model = with_model(0.8 * rates, 1.2 * rates)
    bounds = chain.accumulated([0, -1, 2], 1e7, discount_rate=0.5)
    # What is left after that time is below exp(-5e6).
    assert_encloses(bounds, *oracles.accumulated(model, [0, -1, 2], discount_rate=0.5), 1e-15)
    assert bounds.evaluations < 20_000


@pytest.mark.parametrize("kind", CONTINUOUS)
def test_discounted_rewards_of_both_signs_converge_long_after_they_have_faded(kind):
    case, reward = example(kind), [0, 1, -2, 0.5]
    exact = oracles.accumulated(case.model, reward, discount_rate=2**-10)
    assert_encloses(case.chain.accumulated(reward, 1e12, discount_rate=2**-10), *exact, 1e-15)


def test_rewards_of_both_signs_converge_long_after_the_process_has_stopped():
    rates = np.array([[0, 1, 1e-3], [2, 0, 1e-3], [0, 0, 0]])
    chain, model = with_model(rates / 2, 2 * rates)
    exact = oracles.accumulated(model, [1, -3, 0], until={2})
    assert_encloses(chain.accumulated([1, -3, 0], 1e12, until=2), *exact, 1e-15)


def test_a_ball_whose_rows_tie_takes_steps_of_1e17_ticks():
    """The greatest process enters state 0 at half the radius, and stays there."""
    chain = Chain.from_ball(np.zeros((2, 2)), [4e6, 2**-39], keep_zeros=False, initial=1)
    bounds = chain.probability(0, 2.0**40)
    assert_encloses(bounds, 0, -mpmath.expm1(-1), 1e-14)
    assert bounds.evaluations < 50_000


def test_a_logarithmic_grid_is_refined_at_its_first_time_too():
    lower = [[0, 0, 0, 1e-6], [0.5, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0]]
    chain, model = with_model(lower, [[0, 10, 0, 4e-6], [1, 0, 2, 0], [0, 0, 0, 0], [0, 0, 1, 0]])
    reward, times = [1e-9, 1e6, 1, 1], np.geomspace(2e-5, 0.2, 11)
    jumps = [[0, 0, 0, 0], [0, 0, 2.5, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
    curve = chain.time_average(im.Reward(reward) + 2.5 * im.Jumps({1}, {2}), times)
    exact = [oracles.time_average(model, reward, time, jumps) for time in times]
    assert_encloses(curve, *zip(*exact, strict=True))


def test_a_total_of_both_signs_takes_long_steps_once_it_has_stopped_growing():
    lower = np.array([[0, 0, 0], [6e5, 0, 0.6], [1.2e6, 5.4e5, 0]])
    chain, model = with_model(lower, [[0, 0, 0], [2e6, 0, 2e5], [4e6, 2e6, 0]])
    bounds = chain.accumulated([0, -1, 1], 2.0**42, until=0)
    assert_encloses(bounds, *oracles.accumulated(model, [0, -1, 1], until={0}), 1e-15)
    assert bounds.evaluations < 50_000
