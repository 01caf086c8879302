"""Continuous time, at finite horizons."""

import os

import numpy as np
from scipy.linalg import expm
from scipy.sparse.linalg import expm_multiply

import imarkov as im
import models
from harness import Row, Skip, benchmark, in_fresh_process, timed, with_peak_memory
from peers import assert_agree, generator, load_case, lower_rate_operator, runge_kutta_bounds

Chain = im.ContinuousChain


@benchmark
def cluster():
    case = load_case("cluster_N16")
    chain, rates, failed = case.chain(relative=0.2), case.matrix(), case.event("!minimum")
    operator = lower_rate_operator(rates, 0.2)
    peer, expected = timed(lambda: runge_kutta_bounds(operator, failed.astype(float), 20))

    ours, bounds = timed(lambda: chain.probability(failed, 20))
    assert_agree(bounds, expected[:, case.initial], rtol=1e-4)
    yield Row("cluster, 10,132 states, from its start / RK45", ours, peer, speedup=5)

    everywhere = chain.with_initial(None)
    ours, bounds = timed(lambda: everywhere.probability(failed, 20))
    assert_agree(bounds, expected, rtol=1e-3)
    yield Row("cluster, from every state / RK45", ours, peer, speedup=2)
    yield Row("the same, evaluations / their limit", bounds.evaluations, 30_000, cost=1, unit="")


def random_problem(n):
    """Every exit rate is 1, so the horizon is λt."""
    return models.random_rows(n, 10), np.random.default_rng(1).random(n)


@benchmark
def precise():
    rates, f = random_problem(100_000)
    chain, scaled = Chain.from_matrix(rates), 100 * generator(rates)
    ours, bounds = timed(lambda: chain.expectation(f, 100))
    peer, expected = timed(lambda: expm_multiply(scaled, f))
    assert_agree(bounds, [expected, expected], rtol=2e-6)
    yield Row("precise, n = 100,000, horizon 100 / expm_multiply", ours, peer, speedup=1)


@benchmark
def threads():
    if (os.cpu_count() or 1) < 2:
        raise Skip("needs two cores")
    rates, f = random_problem(100_000)
    precise, uncertain = Chain.from_matrix(rates), Chain.from_matrix(rates, relative=0.2)
    queries = {
        "precise": lambda threads: precise.expectation(f, 100, threads=threads),
        "intervals": lambda threads: uncertain.expectation(f, 3, rtol=1e-3, threads=threads),
    }
    for name, query in queries.items():
        one, serial = timed(lambda query=query: query(1))
        two, parallel = timed(lambda query=query: query(2))
        assert_agree(parallel, [*serial], rtol=0)
        yield Row(f"two threads, {name}, n = 100,000 / one thread", two, one, speedup=1.6)


@benchmark
def two_states():
    chain, f = models.healthy_and_sick(), np.array([0.0, 1.0])
    (slow, fast), (late, soon) = models.FALLING_SICK, models.RECOVERING
    best, worst = (np.array([[-a, a], [b, -b]]) for a, b in [(slow, soon), (fast, late)])
    ours, bounds = timed(lambda: chain.expectation(f, 1))
    peer, _ = timed(lambda: expm(worst))
    assert_agree(bounds, [expm(best) @ f, expm(worst) @ f], rtol=2e-6)
    yield Row("two states, both bounds / one expm", ours, peer, cost=3)


def large_query(n):
    """Seconds per evaluation, and the bytes needed to build the chain and answer."""
    rates, f = random_problem(n)

    def build_and_answer():
        chain = Chain.from_matrix(rates, relative=0.2)
        return timed(lambda: chain.expectation(f, 1, rtol=0, atol=1e-2))

    peak, (seconds, bounds) = with_peak_memory(build_and_answer)
    nominal = expm_multiply(generator(rates), f)
    assert np.all((bounds.lower <= nominal) & (nominal <= bounds.upper))
    return seconds / bounds.evaluations, peak


@benchmark
def million():
    n = 1_000_000
    small, _ = in_fresh_process(large_query, n // 10)
    large, peak = in_fresh_process(large_query, n)
    budget = 50 * 10 * n + 30 * 8 * n
    yield Row(
        "million states, memory / 50 B a transition + 30 vectors", peak, budget, cost=1, unit="B"
    )
    # Cache misses make even a plain sparse product grow faster than its size.
    yield Row("million states, one evaluation / ten at 100,000", large, 10 * small, cost=2)
