"""Mean times, long runs, stiff horizons and proof tests."""

import itertools
import math

import numpy as np
from scipy.integrate import solve_ivp
from scipy.sparse.linalg import splu

import imarkov as im
import models
from harness import Row, benchmark, in_fresh_process, timed, with_peak_memory
from peers import assert_agree, generator, load_case, lower_transition_operator

Chain = im.ContinuousChain


@benchmark
def hitting_time():
    n = 100_000
    matrix, target = models.random_rows(n, 10), np.arange(n) % 100 == 0
    chain = im.DiscreteChain.from_matrix(matrix, relative=0.2)
    ours, (lower, upper) = timed(lambda: chain.hitting_time(target))
    product, _ = timed(lambda: matrix @ lower)
    # The products give no answer to compare with, so check the equation that defines it.
    step = lower_transition_operator(matrix, 0.2)
    assert_agree([lower, upper], ~target * np.array([1 + step(lower), 1 - step(-upper)]), 3e-6)
    yield Row("mean hitting time, n = 100,000 / 3,000 products A @ f", ours, 3000 * product, cost=1)


def empty_a_queue(n):
    rates = models.queue(n, 1, 2)

    def build_and_answer():
        chain = Chain.from_matrix(rates, relative=0.2)
        return timed(lambda: chain.hitting_time(0))

    peak, (seconds, bounds) = with_peak_memory(build_and_answer)
    expected = [models.queue_emptying_times(n, *rates) for rates in [(0.8, 2.4), (1.2, 1.6)]]
    assert_agree(bounds, expected, rtol=2e-6)
    return seconds, peak


@benchmark
def long_queue():
    small_time, small_peak = in_fresh_process(empty_a_queue, 100_000)
    time, peak = in_fresh_process(empty_a_queue, 1_000_000)
    label = "mean time, queue of a million, {} / ten of 100,000"
    yield Row(label.format("time"), time, 10 * small_time, cost=2)
    yield Row(label.format("memory"), peak, 10 * small_peak, cost=1.5, unit="B")


@benchmark
def tandem():
    n = 316
    rates, full = models.tandem(n), np.arange(n * n) >= n * (n - 1)
    chain = Chain.from_matrix(rates, relative=0.1, initial=0)
    ours, bounds = timed(lambda: chain.hitting_time(full, threads=1))
    equations = -generator(rates).tocsc()[:-n, :-n]
    peer, _ = timed(lambda: splu(equations))
    # The precise time is 1e16, too long for factors that subtract, so SciPy's is not compared.
    # The soonest filling has the first queue rising at 0.99 and falling at 0.9, all but unblocked.
    assert bounds.converged
    assert_agree([bounds.lower], models.queue_emptying_times(n, 0.9, 0.99)[-1:], rtol=1e-5)
    yield Row("mean time, tandem queue of 316 by 316 / precise sparse LU", ours, peer, cost=20)


def stationary_law(rates):
    """Pinning the first state, where a row of ones would be dense, keeps the system sparse."""
    balance = generator(rates).T.tocsc()
    rest = splu(balance[1:, 1:]).solve(-balance[1:, [0]].toarray().ravel())
    weights = np.append(1, rest)
    return weights / weights.sum()


@benchmark
def long_run():
    case = load_case("cluster_N32")
    chain, rates, failed = case.chain(relative=0.2), case.matrix(), case.event("!minimum")
    ours, bounds = timed(lambda: chain.time_average(failed, math.inf))
    peer, law = timed(lambda: stationary_law(rates))
    assert_agree(case.chain().time_average(failed, math.inf), [law @ failed] * 2, rtol=1e-5)
    assert bounds.lower < law @ failed < bounds.upper
    yield Row("long-run average, cluster of 38,676 / precise sparse LU", ours, peer, speedup=1)


def radau_bounds(rates, f, t):
    def best_rates(v):
        return rates * np.where(v > v[:, None], 0.8, 1.2)

    def drift(_, v):
        return (best_rates(v) * (v - v[:, None])).sum(axis=1)

    def jacobian(_, v):
        best = best_rates(v)
        return best - np.diag(best.sum(axis=1))

    def lower(f):
        options = {"t_eval": [t], "jac": jacobian, "rtol": 1e-6, "atol": 1e-16}
        return solve_ivp(drift, (0, t), f, "Radau", **options).y[0, -1]

    return [lower(f), -lower(-f)]


@benchmark
def stiff():
    rates, all_down = models.three_time_scales(), np.eye(64)[63]
    chain = Chain.from_matrix(rates, relative=0.2, initial=0)
    holding = 1 / (1.2 * rates.sum(axis=1).max())
    short, _ = timed(lambda: chain.expectation(all_down, 1e6 * holding))
    long, bounds = timed(lambda: chain.expectation(all_down, 1e9 * holding))
    peer, expected = timed(lambda: radau_bounds(rates, all_down, 1e9 * holding))
    assert bounds.converged
    assert_agree(bounds, expected, rtol=1e-4)
    yield Row("three time scales, 1e9 holding times / 1e6", long, short, cost=3)
    yield Row("three time scales, 1e9 holding times / Radau", long, peer)


def lsoda_failure_on_demand(periods=10):
    """Build the 1-of-2 safety function in NumPy, and return a function for both bounds."""
    states = [state for state in itertools.product(range(3), repeat=4) if sum(state) == 2]
    ranges = [(low, high) for low, high, _ in models.SAFETY_PARAMETERS.values()]
    corners = np.zeros((2 ** len(ranges), len(states), len(states)))
    for q, corner in zip(corners, itertools.product(*ranges), strict=True):
        for x, state in enumerate(states):
            for target, rate in models.safety_rule(*corner)(state):
                q[x, states.index(target)] += rate
                q[x, x] -= rate
    tested = [states.index(models.proof_test(state)) for state in states]
    interval, everywhere = models.PROOF_TEST_INTERVAL, np.arange(len(states))
    failed = np.array([state[0] == 0 for state in states]) / (periods * interval)

    def lower(reward):
        def drift(_, v):
            return reward + (corners @ v).min(axis=0)

        def jacobian(_, v):
            return corners[(corners @ v).argmin(axis=0), everywhere]

        v = np.zeros(len(states))
        for _ in range(periods):
            options = {"jac": jacobian, "rtol": 1e-6, "atol": 1e-14}
            v = solve_ivp(drift, (0, interval), v[tested], "LSODA", **options).y[:, -1]
        return v[states.index((2, 0, 0, 0))]

    return lambda: [lower(failed), -lower(-failed)]


@benchmark
def safety():
    chain = models.safety_function()
    ours, bounds = timed(lambda: chain.time_average("failed", chain.duration))
    peer, expected = timed(lsoda_failure_on_demand())
    assert_agree(bounds, expected, rtol=1e-4)
    yield Row("PFDavg of a 1-of-2 safety function / LSODA", ours, peer, speedup=10)
