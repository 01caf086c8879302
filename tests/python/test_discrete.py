"""Discrete time, and functions of several times."""

import functools
import itertools
import math
import time
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import sparse

import imarkov as im
import models
import oracles
from checks import assert_digits, assert_encloses, assert_precise, refused
from polytopes import interval_model

Chain = im.DiscreteChain

TINY = {
    "two states": (np.array([[2, 3], [1, 4]]) / 8, np.array([[5, 6], [4, 7]]) / 8, 3),
    "three states": (
        np.array([[1, 0, 2], [0, 2, 3], [4, 0, 0]]) / 8,
        np.array([[4, 3, 5], [0, 5, 6], [8, 4, 0]]) / 8,
        2,
    ),
}


def over_all_histories(model, table, times):
    """The least and greatest expectation over every map from histories to extreme rows."""
    states, steps = range(len(model)), times[-1]

    def value(policy, path):
        if len(path) > steps:
            return Fraction(table[tuple(path[t] for t in times)])
        return sum(p * value(policy, (*path, y)) for y, p in enumerate(policy[path]))

    def values(start):
        tails = (tail for k in range(steps) for tail in itertools.product(states, repeat=k))
        histories = [(start, *tail) for tail in tails]
        for rows in itertools.product(*(model.rows[history[-1]] for history in histories)):
            yield value(dict(zip(histories, rows, strict=True)), (start,))

    per_start = [list(values(start)) for start in states]
    return [*map(min, per_start)], [*map(max, per_start)]


@pytest.mark.parametrize("name", TINY)
def test_one_time_equals_enumeration_of_history_dependent_choices(name):
    lower, upper, steps = TINY[name]
    f = np.random.default_rng(0).normal(size=len(lower))
    exact = over_all_histories(interval_model(True, lower, upper), f, [steps])
    assert_encloses(Chain.from_intervals(lower, upper).expectation(f, steps), *exact)


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("two states", [1, 2, 3]),
        ("two states", [0, 3]),
        ("two states", [1, 3]),
        ("three states", [0, 1, 2]),
    ],
)
def test_several_times_equal_enumeration_of_history_dependent_choices(name, times):
    lower, upper, _ = TINY[name]
    table = np.random.default_rng(1).normal(size=[len(lower)] * len(times))
    exact = over_all_histories(interval_model(True, lower, upper), table, times)
    assert_encloses(Chain.from_intervals(lower, upper).joint_expectation(table, times), *exact)


def test_the_tutorial_example_after_two_steps():
    # De Bock and Krak 2018.
    assert_encloses(models.tutorial(initial="a").probability("b", 2), 0.52, 0.78, rtol=1e-15)


def test_the_epidemic_reaches_person_6_before_person_4():
    # Published in De Bock, Erreygers and Krak 2021.
    bounds = models.epidemic().hitting_probability("6 is sick", within=39, avoid="4 is sick")
    assert_digits(bounds, "0.1374", "0.2553")


def test_a_deadline_counts_steps_from_zero():
    chain = Chain.from_transitions([(0, 0, (3 / 5, 4 / 5)), (0, 1, (1 / 5, 2 / 5))], initial=0)
    bounds = chain.hitting_probability(1, within=[0, 1, 2])
    assert_encloses(bounds, [0, 1 / 5, 9 / 25], [0, 2 / 5, 16 / 25], rtol=1e-15)


@pytest.mark.parametrize("within", [0, 3, math.inf])
def test_a_state_in_both_target_and_avoid_counts_as_reached(within):
    bounds = models.tutorial(initial="b").hitting_probability("b", within, avoid={"a", "b"})
    assert_precise(bounds, 1)


def test_rounding_is_inside_the_bounds_after_many_steps():
    # Entries of 50 bits sum to 1 exactly, yet every product rounds.
    rng = np.random.default_rng(2)
    lower = rng.integers(2**46, 2**48, (3, 3)) / 2**50
    upper = lower + rng.integers(2**48, 2**49, (3, 3)) / 2**50
    f = rng.normal(size=3)
    exact = oracles.expectation(interval_model(True, lower, upper), f, 60)
    assert_encloses(Chain.from_intervals(lower, upper).expectation(f, 60, rtol=1e-11), *exact)


def test_a_tiny_probability_keeps_its_digits():
    steps = [(x, x + 1, (2**-25, 2**-24)) for x in range(3)] + [(x, x, (0, 1)) for x in range(3)]
    bounds = Chain.from_transitions(steps, initial=0).probability(3, 3)
    assert_encloses(bounds, 2**-75, 2**-72)
    assert bounds.lower_error <= 1e-6 * 2**-75


def test_a_polytope_bound_sees_below_an_lp_tolerance():
    # The cut binds only 1e-11 inside the interval, and the values differ by only 1e-11.
    cut = 1 / 2 - 2**-36
    lower, upper = np.diag([0.0, 1, 1]), np.array([[0, 1 / 2, 1], [0, 1, 0], [0, 0, 1]])
    chain = Chain.from_constraints(lower, upper, {0: ([[0, 1, 0]], [cut])}, initial=0)
    assert_encloses(chain.probability(1, 1, rtol=1e-12), 0, cut)
    bounds = chain.expectation([0, 1 + 2**-36, 1], 1, atol=1e-13)
    assert_encloses(bounds, 1, 1 + Fraction(cut) / 2**36)


@pytest.mark.parametrize("steps", [2.5, -1])
@pytest.mark.parametrize(
    "query",
    [
        lambda chain, t: chain.probability("b", t),
        lambda chain, t: chain.hitting_probability("b", within=t),
        lambda chain, t: chain.accumulated({"b"}, t),
        lambda chain, t: chain.joint_expectation(np.eye(2), [t, 4]),
    ],
    ids=["probability", "hitting_probability", "accumulated", "joint_expectation"],
)
def test_a_fractional_or_negative_step_count_is_refused(query, steps):
    with refused(str(steps)):
        query(models.tutorial(), steps)


def test_a_joint_function_receives_state_names_in_time_order():
    # From a, b then a has probability [0.4, 0.6] times [0.1, 0.3].
    chain = models.tutorial(initial="a")
    bounds = chain.joint_expectation(lambda first, second: (first, second) == ("b", "a"), [1, 2])
    assert_encloses(bounds, 0.04, 0.18, rtol=1e-14)


def test_a_joint_table_needs_an_axis_per_time():
    with refused():
        models.tutorial().joint_expectation(np.eye(2), [1, 2, 3])


@pytest.mark.parametrize("build", [models.tutorial, models.healthy_and_sick])
def test_too_many_times_are_refused_before_any_work(build):
    chain, start = build(), time.perf_counter()
    with refused():
        chain.joint_expectation(lambda *states: 1.0, list(range(1, 61)))
    assert time.perf_counter() - start < 1


def power(matrix, f, steps, reward=None, discount_rate=0):
    """The value of a precise chain, by squaring in 60 digits. Its diagonal is what is left."""
    n = len(matrix)
    with mpmath.workdps(60):
        step = mpmath.eye(n + 1)
        for x, row in enumerate(matrix):
            row = [mpmath.mpf(p) * (x != y) for y, p in enumerate(row)]
            row[x] = 1 - sum(row)
            for y, p in enumerate(row):
                step[x, y] = p * mpmath.exp(-mpmath.mpf(discount_rate))
            step[x, n] = 0 if reward is None else reward[x]
        return [*map(oracles.rational, step**steps * mpmath.matrix([*f, 1]))][:n]


def lazy(moves):
    return moves + np.diag(1 - moves.sum(axis=1))


SLOW = lazy(np.array([[0, 2.0**-30, 0], [2.0**-29, 0, 2.0**-70], [0, 2.0**-31, 0]]))
STIFF = lazy(np.array([[0, 2.0**-28, 0], [1 / 8, 0, 2.0**-28], [0, 0, 0]]))
#: A cycle of three states that slips once in a billion steps, beside a cycle of two that leaks.
NEARLY_PERIODIC = lazy(
    np.array(
        [
            [0, 1 - 2.0**-30, 0, 0, 0],
            [0, 0, 1, 0, 0],
            [1, 0, 0, 0, 0],
            [0, 0, 0, 0, 1],
            [2.0**-29, 0, 0, 1 - 2.0**-29, 0],
        ]
    )
)
FEW_EVALUATIONS = 50_000


@pytest.mark.parametrize("matrix", [SLOW, STIFF, NEARLY_PERIODIC], ids=["slow", "stiff", "cycles"])
def test_a_billion_steps_of_a_precise_chain_equal_a_matrix_power(matrix):
    chain, f = Chain.from_matrix(matrix), np.eye(len(matrix))[2]
    times = [10**5 + 1, 10**9 - 20, 10**9 - 1, 10**9]
    bounds = chain.expectation(f, times)
    assert_precise(bounds, [power(matrix, f, t) for t in times], rtol=1e-15)
    assert bounds.evaluations < FEW_EVALUATIONS
    for discount_rate in [0, 1e-9, 0.5]:
        bounds = chain.accumulated(f, 10**9, discount_rate=discount_rate)
        assert_precise(bounds, power(matrix, 0 * f, 10**9, f, discount_rate), rtol=1e-15)
        assert bounds.evaluations < FEW_EVALUATIONS


def test_jump_rewards_over_a_billion_steps_of_a_nearly_periodic_chain():
    reward = im.Jumps(0, 0) + 2 * im.Jumps(4, 0)
    bounds = Chain.from_matrix(NEARLY_PERIODIC).accumulated(reward, 10**9, discount_rate=1e-9)
    each_step = [2.0**-30, 0, 0, 0, 2.0**-28]
    assert_precise(bounds, power(NEARLY_PERIODIC, [0] * 5, 10**9, each_step, 1e-9), rtol=1e-15)


def test_a_rare_event_within_a_billion_steps_has_the_extreme_probabilities():
    # The chain is monotone, so the best rows never change.
    bounds = Chain.from_matrix(STIFF, factor=2).hitting_probability(2, within=10**9)
    moves = STIFF - np.diag(np.diag(STIFF))
    ends = [lazy(np.triu(moves) * factor + np.tril(moves) / factor) for factor in (1 / 2, 2)]
    assert_encloses(bounds, *(power(end, [0, 0, 1], 10**9) for end in ends), rtol=1e-14)
    assert bounds.evaluations < FEW_EVALUATIONS


@pytest.mark.parametrize("steps", [10**6, 10**9])
def test_an_abrupt_change_of_row_in_a_long_horizon_is_crossed(steps):
    # State 0 may wait, or leave at once for 1. That fades, and is soon worth less than waiting.
    fade = 2.0**-16
    transitions = [(0, 0, (0, 1)), (0, 1, (0, 1)), (1, 1, 1 - fade), (1, 2, fade), (2, 2, 1)]
    bounds = Chain.from_transitions(transitions, initial=0).expectation([1 / 2, 1, 0], steps)
    with mpmath.workdps(60):
        least = oracles.rational((1 - mpmath.mpf(fade)) ** min(steps - 1, 10**7))
    assert_encloses(bounds, least if steps < 10**7 else 0, 1, rtol=1e-12)
    assert bounds.evaluations < FEW_EVALUATIONS


def test_a_long_horizon_of_a_large_sparse_chain_has_the_product_form():
    parts = [(2.0**-k, 2.0**-12) for k in range(22, 32)]
    # One part at most moves in a step, so each has its own law, and the mean is their sum.
    moves = functools.reduce(sparse.kronsum, (sparse.csr_array([[0, a], [b, 0]]) for a, b in parts))
    chain = Chain.from_matrix(moves + sparse.diags_array(1 - moves.sum(axis=1)), initial=0)
    bounds = chain.accumulated([state.bit_count() for state in range(1024)], 10**9)
    exact = sum(power([[0, a], [b, 0]], [0, 0], 10**9, [0, 1])[0] for a, b in parts)
    assert_precise(bounds, exact, rtol=1e-15)
    assert bounds.evaluations < FEW_EVALUATIONS
