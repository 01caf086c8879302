"""Queries whose best rows change on the way, at tolerances that need Picard steps.

Uniformisation would take millions of evaluations to reach `TIGHT` across a change of row, so a
count below `FEW` shows that it didn't do the work.
"""

import numpy as np
import pytest
from scipy import sparse

import imarkov as im
import models
import oracles
from checks import assert_consistent, assert_encloses, assert_identical
from polytopes import ball, interval_model, model_of
from sets import KINDS, N, example

TIGHT = {"rtol": 0, "atol": 1e-11}
FEW = 40_000
IMPRECISE = [k for k in KINDS if k.startswith("continuous") and k != "continuous precise"]

#: A function that the chains' cycle turns upside down, so that best rows change.
F = [1.0, 0.75, 0.0, 0.875]
REWARD = [0.0, 1.0, -2.0, 0.5]
JUMPS = im.Jumps({0, 1}, {2, 3}) - 0.5 * im.Jumps({3}, {0})
JUMP_TABLE = [[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0], [-0.5, 0, 0, 0]]


def assert_tight_and_cheap(bounds, exact):
    assert_encloses(bounds, *exact)
    assert bounds.evaluations < FEW


@pytest.mark.parametrize("kind", IMPRECISE)
def test_expectations_enclose_the_oracle_at_several_times(kind):
    case, times = example(kind), [0.25, 1.0]
    exact = [oracles.expectation(case.model, F, t) for t in times]
    assert_tight_and_cheap(case.chain.expectation(F, times, **TIGHT), zip(*exact, strict=True))


@pytest.mark.parametrize("kind", IMPRECISE)
def test_discounted_rewards_on_states_and_jumps_enclose_the_oracle(kind):
    case = example(kind)
    reward = im.Reward(dict(enumerate(REWARD))) + JUMPS
    exact = oracles.accumulated(case.model, REWARD, 1, jumps=JUMP_TABLE, discount_rate=0.5)
    assert_tight_and_cheap(case.chain.accumulated(reward, 1, discount_rate=0.5, **TIGHT), exact)


@pytest.mark.parametrize("kind", IMPRECISE)
def test_a_total_that_stops_encloses_the_oracle(kind):
    case = example(kind)
    exact = oracles.accumulated(case.model, REWARD, 1.5, until={3})
    assert_tight_and_cheap(case.chain.accumulated(REWARD, 1.5, until={3}, **TIGHT), exact)


def test_a_phased_chain_encloses_the_oracle():
    first, second = (example(IMPRECISE[0], seed) for seed in (0, 1))
    chain = im.PhasedChain([(first.chain, 0.5), (second.chain, 0.25)], repeat=2)
    exact = F, F
    for case, duration in [(second, 0.25), (first, 0.5)] * 2:
        exact = oracles.backward(case.model, exact, duration)
    assert_tight_and_cheap(chain.expectation(F, 1.5, **TIGHT), exact)


def small_rates(seed):
    """Dyadic rates among `N` states, with a zero diagonal."""
    return np.random.default_rng(seed).integers(1, 9, (N, N)) / 8 * (1 - np.eye(N))


@pytest.mark.parametrize("keep_zeros", [False, True])
@pytest.mark.parametrize("radius", [0.125, 2.0])
def test_a_dense_ball_of_copied_states_encloses_the_oracle_of_the_small_one(radius, keep_zeros):
    copies, rates = 32, small_rates(0)
    centre = rates - np.diag(rates.sum(axis=1))
    model = model_of(False, [ball(False, x, centre[x], radius, keep_zeros) for x in range(N)])
    large = np.kron(rates, np.full((copies, copies), 1 / copies))
    chain = im.ContinuousChain.from_ball(large, radius, keep_zeros=keep_zeros)
    bounds = chain.expectation(np.repeat(F, copies), 1, rtol=0, atol=1e-10)
    exact = (np.repeat(side, copies) for side in oracles.expectation(model, F, 1))
    assert_tight_and_cheap(bounds, exact)


def independent_parts(parts):
    """A chain of independent parts, a sum of functions of them, and its exact bounds at time 1."""
    rates = sparse.csr_array((1, 1))
    f, lower, upper = np.zeros(1), np.zeros(1, object), np.zeros(1, object)
    for seed in range(parts):
        own = small_rates(seed)
        own_f = np.random.default_rng(seed).integers(0, 64, N) / 64
        least, most = oracles.expectation(interval_model(False, own / 2, 1.5 * own), own_f, 1)
        rates = sparse.kronsum(own, rates, format="csr")
        f, lower, upper = (
            np.add.outer(whole, part).ravel()
            for whole, part in [(f, own_f), (lower, least), (upper, most)]
        )
    return im.ContinuousChain.from_intervals(rates / 2, 1.5 * rates), f, (lower, upper)


def test_a_large_chain_of_independent_parts_encloses_the_sum_of_their_oracles():
    chain, f, exact = independent_parts(5)
    assert_tight_and_cheap(chain.expectation(f, 1, rtol=0, atol=1e-10), exact)


@pytest.mark.parametrize(
    "build",
    [
        lambda rows: im.ContinuousChain.from_matrix(rows, relative=0.2),
        lambda rows: im.ContinuousChain.from_ball(rows, 0.2),
        lambda rows: im.ContinuousChain.from_intervals(0.8 * rows, 1.2 * rows, exit_rates=(1, 1)),
    ],
    ids=["intervals", "ball", "exit rates"],
)
def test_threads_change_no_bit(build):
    # So many states that every loop over them is divided among threads.
    n = 9000
    chain, f = build(models.random_rows(n, 3)), np.random.default_rng(0).random(n)
    one, two = (chain.expectation(f, 0.5, threads=threads) for threads in (1, 2))
    assert one.converged
    assert_identical(one, two)


def test_a_lower_bound_far_below_the_upper_still_converges():
    chain = im.ContinuousChain.from_matrix(models.queue(60, 1, 1.1), relative=0.3)
    bounds = chain.probability(30, 20)
    assert bounds.converged
    assert np.min(bounds.lower / bounds.upper) < 1e-6
    assert_consistent(bounds, chain.probability(30, 20, rtol=1e-2))


@pytest.mark.parametrize(
    ("lower", "upper", "f", "times"),
    [
        # A value falls far below the errors that other rows would bring it.
        (np.zeros((3, 3)), [[0, 0, 0], [0, 0, 0], [4, 6, 0]], [0, 1, 3], [0.125, 5]),
        # A value stays exactly 0 beside others near 1.
        (
            [[0, 0, 0, 0], [0, 0, 2, 0], [0, 0, 0, 3], [0, 1, 0, 0]],
            [[0, 0, 4, 4], [0, 0, 4, 6], [0, 0, 0, 6], [0, 2, 0, 0]],
            [0, 0, 2, 2],
            [4],
        ),
    ],
)
def test_where_picard_steps_fail_little_work_is_lost(lower, upper, f, times):
    model = interval_model(False, np.array(lower, float), np.array(upper, float))
    exact = [oracles.expectation(model, f, t) for t in times]
    bounds = im.ContinuousChain.from_intervals(lower, upper).expectation(f, times, rtol=1e-9)
    assert_encloses(bounds, *zip(*exact, strict=True))
    assert bounds.evaluations < 300_000
