"""Unbounded time on chains that are large enough to be eliminated by fronts."""

import itertools
import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import imarkov as im
import models
from checks import assert_encloses

SPREAD = 1 / 8
SLOW, FAST = 1 - Fraction(SPREAD), 1 + Fraction(SPREAD)


def banded_mean_times(rows, band):
    """Gaussian elimination. A row maps targets to rates, and those beyond the last row end."""
    n = len(rows)
    matrix = [{y: -rate for y, rate in row.items() if y < n} for row in rows]
    for x, row in enumerate(rows):
        matrix[x][x] = sum(row.values())
    times = [Decimal(1)] * n
    for k, pivot_row in enumerate(matrix):
        later = [(y, entry) for y, entry in pivot_row.items() if y > k]
        for x in range(k + 1, min(k + band + 1, n)):
            if factor := matrix[x].pop(k, 0) / pivot_row[k]:
                times[x] -= factor * times[k]
                for y, entry in later:
                    matrix[x][y] = matrix[x].get(y, 0) - factor * entry
    for k in reversed(range(n)):
        onward = sum(entry * times[y] for y, entry in matrix[k].items() if y > k)
        times[k] = (times[k] - onward) / matrix[k][k]
    return times


def extreme_filling_times(rates, n, sign):
    """Policy iteration in 90 digits, for the least of `sign` times the mean time."""
    nominal = [
        {y: Decimal(rate) for y, rate in enumerate(row) if rate} for row in rates.toarray()[:-n]
    ]
    policy, spread = nominal, Decimal(SPREAD)
    with localcontext(prec=90):
        while True:
            times = banded_mean_times(policy, n) + [Decimal(0)] * n
            better = [
                {
                    y: rate * (1 + spread if sign * (times[y] - times[x]) < 0 else 1 - spread)
                    for y, rate in row.items()
                }
                for x, row in enumerate(nominal)
            ]
            if better == policy:
                return [Fraction(time) for time in times]
            policy = better


@pytest.mark.parametrize("arrival", [7 / 8, 1 / 32], ids=["busy", "quiet"])
def test_a_tandem_queue_fills_as_policy_iteration_in_90_digits_says(arrival):
    n = 22
    rates = models.tandem(n, arrival, 1, 9 / 8)
    chain = im.ContinuousChain.from_matrix(rates, relative=SPREAD)
    expected = [extreme_filling_times(rates, n, sign) for sign in (1, -1)]
    assert_encloses(chain.hitting_time(np.arange(n * n) >= n * (n - 1)), *expected)


def independent_queues(lengths, arrival):
    """The first queue's length changes fastest as the states are counted."""
    first, *others = (models.queue(n, arrival, 1) for n in lengths)
    for other in others:
        first = sparse.kronsum(first, other, format="csr")
    return first


def filling_times(n, arrival, service):
    """Of one queue: the way up from k takes one arrival, and the way up from k - 1 per service."""
    steps = itertools.accumulate(range(n - 1), lambda t, _: (1 + service * t) / arrival, initial=0)
    steps = list(steps)
    return [sum(steps[k + 1 :]) for k in range(n)]


@pytest.mark.parametrize("lengths", [(100, 100), (14, 14, 14)], ids=["plane", "cube"])
@pytest.mark.parametrize("arrival", [7 / 8, 1 / 4], ids=["busy", "quiet"])
def test_one_of_several_independent_queues_fills_as_it_does_alone(lengths, arrival):
    n, copies = lengths[0], math.prod(lengths[1:])
    chain = im.ContinuousChain.from_matrix(independent_queues(lengths, arrival), relative=SPREAD)
    bounds = chain.hitting_time(np.arange(n * copies) % n == n - 1)
    soonest = filling_times(n, Fraction(arrival) * FAST, SLOW)
    latest = filling_times(n, Fraction(arrival) * SLOW, FAST)
    assert_encloses(bounds, soonest * copies, latest * copies)


def test_the_long_run_length_of_two_independent_queues_is_twice_that_of_one():
    n, arrival = 100, Fraction(7, 8)

    def mean_length(load):
        return sum(k * load**k for k in range(n)) / sum(load**k for k in range(n))

    rates = independent_queues((n, n), arrival)
    chain = im.ContinuousChain.from_matrix(rates, relative=SPREAD, initial=0)
    bounds = chain.time_average(sum(divmod(np.arange(n * n), n)), math.inf)
    loads = arrival * SLOW / FAST, arrival * FAST / SLOW
    assert_encloses(bounds, *(2 * mean_length(load) for load in loads))


def test_a_tandem_queue_that_takes_1e40_to_fill_needs_at_most_40_evaluations():
    # A round that fails takes about 30 of them, and an iterative solution hundreds.
    n = 100
    chain = im.ContinuousChain.from_matrix(models.tandem(n, 0.45), relative=0.1, initial=0)
    bounds = chain.hitting_time(np.arange(n * n) >= n * (n - 1))
    assert bounds.converged
    assert bounds.upper > 1e40
    assert bounds.evaluations <= 40
