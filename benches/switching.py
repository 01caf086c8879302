"""Balls, the other sets that need a pivot, and queries whose best rows keep changing."""

import numpy as np

import imarkov as im
import models
from harness import Row, benchmark, timed
from peers import assert_agree, lower_rate_operator, runge_kutta_bounds

Rates, Steps = im.ContinuousChain, im.DiscreteChain


def dense_problem(n):
    """Every exit rate is near 1."""
    rng = np.random.default_rng(0)
    q, f = rng.random((n, n)) * 2 / n, rng.random(n)
    return q - np.diag(q.sum(axis=1)), f


def ball_operator(q, radius, f):
    """Krak's walk, for all rows at once."""
    order = np.argsort(-f)
    available = np.where(np.eye(len(f), dtype=bool), radius, q)[:, order]
    taken = np.diff(np.minimum(available.cumsum(axis=1), radius / 2), axis=1, prepend=0)
    return q @ f - taken @ (f[order] - f.min())


@benchmark
def ball():
    q, f = dense_problem(2000)
    for radius, cost in [(0.02, 1.5), (2, 4)]:
        chain = Rates.from_ball(q, radius)
        ours, values = timed(lambda chain=chain: chain.lower_operator(f))
        peer, _ = timed(lambda: q @ f)
        assert_agree(values, ball_operator(q, radius, f), rtol=0, atol=1e-11)
        yield Row(f"dense ball operator, n = 2,000, radius {radius} / Q @ f", ours, peer, cost=cost)


@benchmark
def ball_query():
    q, f = dense_problem(1000)
    for radius, cost in [(0.02, 4), (0.5, 15)]:
        chain = Rates.from_ball(q, radius)
        ours, bounds = timed(lambda chain=chain: chain.expectation(f, 2))
        peer, expected = timed(lambda chain=chain: runge_kutta_bounds(chain.lower_operator, f, 2))
        assert bounds.converged
        assert_agree(bounds, expected, rtol=1e-4)
        label = f"dense ball, n = 1,000, radius {radius} / RK45 on its operator"
        yield Row(label, ours, peer, cost=cost)


def sparse_sets(rows):
    """Each set with ten entries a row, with its query's time and reward."""
    n = rows.shape[0]
    halves = im.Jumps(set(range(n // 2)), set(range(n // 2, n)))
    blocks = np.arange(n) // 2
    exit_rates = Rates.from_intervals(0.8 * rows, 1.2 * rows, exit_rates=(0.95, 1.05))
    return {
        "ball": (Rates.from_ball(rows, 0.2), None),
        "ball that keeps zeros": (Rates.from_ball(rows, 0.2, keep_zeros=True), None),
        "exit rates": (exit_rates, None),
        "exit rates, lumped in pairs": (exit_rates.lump(lambda x: blocks[x]), None),
        "estimated rates": (Rates.from_counts(100 * rows, np.full(n, 100.0)), None),
        "intervals with jump rewards": (Rates.from_matrix(rows, relative=0.2), halves),
        "discrete intervals": (Steps.from_matrix(rows, relative=0.2), None),
        "discrete ball": (Steps.from_ball(rows, 0.2), None),
        "contamination": (Steps.from_contamination(rows, 0.1), None),
    }


@benchmark
def kernels():
    n = 100_000
    rows, rng = models.random_rows(n, 10), np.random.default_rng(1)

    def per_evaluation(chain, jumps):
        """The tolerance is so loose that every set takes the same kind of step."""
        f, options = rng.random(len(chain.states)), {"rtol": 0, "atol": 1e-2}
        time = 20 if isinstance(chain, Steps) else 1
        seconds, bounds = timed(
            lambda: (
                chain.accumulated(jumps, time, **options)
                if jumps
                else chain.expectation(f, time, **options)
            )
        )
        assert bounds.converged
        return seconds / bounds.evaluations

    intervals = per_evaluation(Rates.from_matrix(rows, relative=0.2), None)
    for name, (chain, jumps) in sparse_sets(rows).items():
        label = f"one evaluation, n = 100,000, {name} / intervals"
        yield Row(label, per_evaluation(chain, jumps), intervals, cost=5)


@benchmark
def switching_rows():
    n = 2000
    rates, f = models.random_rows(n, 5), np.random.default_rng(0).random(n)
    chain = Rates.from_matrix(rates, relative=0.2)
    ours, bounds = timed(lambda: chain.expectation(f, 3, atol=1e-6))
    peer, expected = timed(lambda: runge_kutta_bounds(lower_rate_operator(rates, 0.2), f, 3))
    assert bounds.converged
    assert_agree(bounds, expected, rtol=1e-3)
    yield Row("random, n = 2,000, from every state / RK45", ours, peer)
    yield Row("the same, evaluations / their limit", bounds.evaluations, 3000, cost=1, unit="")
