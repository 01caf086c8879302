"""Schedules that attain the bounds, each evaluated again with SciPy."""

import math
import pickle

import numpy as np
import pytest

import imarkov as im
import models
import sets
from checks import refused
from schedules import assert_in_set, dense, evaluate, hitting_times, stationary_law

F = np.array([0.3, 1.0, 0.0, 0.6])
LAST, SECOND = np.arange(4) == 3, np.arange(4) == 1
ENTERING_LAST = np.outer(~LAST, LAST)


def assert_attained(bounds, value_of, rtol=1e-6):
    for witness, bound, inward in [
        (bounds.lower_witness, bounds.lower, 1),
        (bounds.upper_witness, bounds.upper, -1),
    ]:
        value, scale = value_of(witness), np.abs(bound)
        assert witness.converged
        assert np.all(np.abs(value - witness.value) <= witness.error + 1e-11 * scale + 1e-15)
        assert np.all(inward * (value - bound) >= -1e-11 * scale - 1e-15)
        assert np.all(inward * (value - bound) <= rtol * scale + 1e-15)


@pytest.mark.parametrize("kind", sets.KINDS)
def test_finite_witnesses_of_every_set_are_in_it_and_attain_the_bounds(kind):
    example = sets.example(kind)
    chain, t, discrete = example.chain, example.horizon, example.discrete
    reward = im.Reward(F) + 2 * im.Jumps(None, 3)
    for bounds, terms in [
        (chain.expectation(F, t, witness=True), {"f": F}),
        (
            chain.hitting_probability(3, t, avoid=1, witness=True),
            {"f": LAST, "stopped": LAST | SECOND},
        ),
        (
            chain.accumulated(reward, t, until=1, discount_rate=0.3, witness=True),
            {"rates": F, "costs": 2 * ENTERING_LAST, "stopped": SECOND, "discount": 0.3},
        ),
        (chain.time_average(F, t, witness=True), {"rates": F / t}),
    ]:
        assert_attained(bounds, lambda witness, terms=terms: evaluate(witness, discrete, **terms))
        for witness in (bounds.lower_witness, bounds.upper_witness):
            assert math.fsum(duration for duration, _ in witness) == pytest.approx(t, rel=1e-15)
            for _, matrix in witness:
                assert_in_set(matrix, example)


@pytest.mark.parametrize("kind", sets.KINDS)
def test_one_matrix_attains_the_bounds_over_unbounded_time(kind):
    example = sets.example(kind)
    chain, discrete = example.chain, example.discrete
    average = chain.time_average(F, math.inf, witness=True)
    assert_attained(average, lambda witness: stationary_law(witness[0][1], discrete) @ F)
    times = chain.hitting_time(3, witness=True)
    assert_attained(times, lambda witness: hitting_times(witness[0][1], discrete, LAST))
    for bounds, terms in [
        (
            chain.hitting_probability(3, avoid=1, witness=True),
            {"f": LAST, "stopped": LAST | SECOND},
        ),
        (chain.accumulated(F, discount_rate=0.3, witness=True), {"rates": F, "discount": 0.3}),
    ]:
        assert_attained(
            bounds,
            lambda witness, terms=terms: evaluate([(2000, witness[0][1])], discrete, **terms),
        )
    for ((duration, matrix),) in (average.lower_witness, times.upper_witness):
        assert duration == math.inf
        assert_in_set(matrix, example)


def test_the_switching_rate_speeds_up_at_the_exact_moment():
    witness = models.switching_rate().probability(1, 1, witness=True).upper_witness
    (wait, slow), (_, fast) = witness.by_name()
    assert (slow, fast) == ({(0, 1): 0.5, (1, 2): 0.5}, {(0, 1): 2, (1, 2): 0.5})
    # From there on, starting in 0 is worth as much as starting in 1.
    assert wait == pytest.approx(1 - math.log(4) / 1.5, abs=3e-3)
    assert witness.to_pandas().values.tolist()[-1] == [wait, 0, 1, 2]
    assert "0.629519" in repr(witness)
    assert pickle.loads(pickle.dumps(witness)).value == witness.value


def test_a_witness_leaves_a_loop_that_ties_with_the_way_out():
    transitions = [(0, 1, (0, 1)), (1, 0, (0, 1)), (1, 2, (0, 1e-9)), (2, 3, 1), (2, 4, 3)]
    chain = im.ContinuousChain.from_transitions(transitions, initial=0)
    reaching = chain.hitting_probability(3, witness=True)
    assert reaching.lower_witness.value == 0
    assert reaching.upper_witness.value == pytest.approx(1 / 4)
    ending = chain.hitting_time({3, 4}, witness=True)
    assert ending.lower_witness.value == pytest.approx(1e9 + 1.25, rel=1e-6)
    assert ending.upper_witness.value == math.inf


def test_only_an_infinite_value_attains_an_infinite_bound():
    # The loop that earns for ever is entered so slowly that a large discount hides it.
    transitions = [(0, 1, (0, 1)), (0, 2, (0, 1e-9)), (1, 3, 1)]
    chain = im.ContinuousChain.from_transitions(transitions, initial=0)
    bounds = chain.accumulated({1: 1, 2: 1e-6}, witness=True)
    assert bounds.upper == bounds.upper_witness.value == math.inf


def test_a_phased_witness_has_its_jumps_in_place():
    chain = models.safety_function(periods=3)
    t, failed = 2.5 * models.PROOF_TEST_INTERVAL, chain.labels["failed"]
    bounds = chain.time_average("failed", t, witness=True)
    assert_attained(bounds, lambda witness: evaluate(witness, False, rates=failed / t)[0])
    assert [duration for duration, _ in bounds.upper_witness].count(0) == 2


def test_a_stiff_witness_switches_just_before_the_end():
    bounds = models.steerable().probability("b", 1e9, witness=True)
    # By then the start is forgotten, so a short first piece gives the same value.
    assert_attained(
        bounds, lambda w: evaluate([(min(d, 300), q) for d, q in w], False, f=[0, 1, 0])[0]
    )
    assert bounds.upper_witness.value == pytest.approx(0.70270500, rel=2e-6)


def test_a_stiff_witness_keeps_the_digits_of_a_rare_event():
    chain = im.ContinuousChain.from_matrix(models.three_time_scales(), relative=0.2, initial=0)
    bounds = chain.probability(63, 1e8, witness=True)
    assert bounds.upper_witness.value == pytest.approx(bounds.upper, rel=1e-6, abs=0)
    assert bounds.lower_witness.value == pytest.approx(bounds.lower, rel=1e-6, abs=0)


def test_a_long_discrete_witness_merges_its_steps():
    bounds = models.tutorial(initial="a").probability("b", 10**8, witness=True)
    assert [duration for duration, _ in bounds.upper_witness] == [10**8]
    assert dense(bounds.upper_witness[0][1]) == pytest.approx(np.array([[0.4, 0.6], [0.1, 0.9]]))


def test_each_time_has_a_witness_and_at_picks_its_value():
    chain, times = models.healthy_and_sick(), [2, 0, math.inf]
    bounds = chain.time_average("sick", times, witness=True).at("sick")
    assert [sum(d for d, _ in witness) for witness in bounds.lower_witness] == times
    assert [w.value for w in bounds.lower_witness] == pytest.approx(bounds.lower, rel=1e-6)
    assert bounds.lower_witness[0].initial == {"sick": 1}


def test_a_witness_names_the_initial_law_that_it_takes_from_a_set():
    law = {"healthy": (0.5, 0.75), "sick": (0.25, 0.5)}
    bounds = models.healthy_and_sick().probability("sick", 1, initial=law, witness=True)
    assert bounds.lower_witness.initial == {"healthy": 0.75, "sick": 0.25}
    assert_attained(bounds, lambda w: evaluate(w, False, f=[0, 1]) @ list(w.initial.values()))


def test_queries_without_a_witness_say_so():
    chain = models.healthy_and_sick(initial="healthy")
    assert chain.probability("sick", 1).lower_witness is None
    with refused("limit", "finite t"):
        chain.probability("sick", [1, math.inf], witness=True)
    with refused("leave out witness"):
        chain.joint_expectation(np.eye(2), [1, 2], witness=True)
    with refused("leave out witness"):
        chain.posterior("sick", 1, [(2, "sick")], witness=True)
    with refused("for ever"):
        models.safety_function(periods=math.inf).hitting_time("failed", witness=True)


def test_a_witness_that_time_cuts_short_is_warned_of():
    with pytest.warns(im.ToleranceWarning, match="max_seconds"):
        bounds = models.endless_query(discrete=True)(witness=True, max_seconds=0.05)
    assert bounds.lower_witness is None


def test_a_witness_of_very_many_steps_switches_at_the_right_one():
    # In steps of 1e-8 of its time, this is the job that waits a little and then hurries.
    lower, upper = np.diag([0.5e-8] * 2, 1), np.diag([2e-8] * 2, 1) + np.eye(3)
    job = im.DiscreteChain.from_intervals(lower, upper, initial=0)
    bounds = job.probability(1, 10**8, witness=True)
    (wait, _), *_ = witness = bounds.upper_witness
    law = np.eye(3)[0]
    for steps, matrix in witness:
        law = law @ np.linalg.matrix_power(matrix.toarray(), steps)
    # The manual's continuous job switches at 1 - log(4) / 1.5.
    assert wait / 1e8 == pytest.approx(1 - math.log(4) / 1.5, abs=3e-3)
    assert law[1] == pytest.approx(bounds.upper, rel=2e-6) and bounds.evaluations < 10**6
