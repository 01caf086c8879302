"""Hitting without a deadline, long-run averages and limits."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import imarkov as im
import models
import oracles
from checks import assert_digits, assert_encloses, assert_precise, refused
from polytopes import ball, interval_model, model_of
from sets import chain_class

Continuous, Discrete = im.ContinuousChain, im.DiscreteChain
inf = math.inf
both_times = pytest.mark.parametrize("discrete", [False, True], ids=["continuous", "discrete"])


def random_fragile_chain(discrete, seed):
    """Four states, where most transitions can vanish and the graph may fall apart."""
    rng = np.random.default_rng(seed)
    lower, upper = np.zeros((4, 4)), np.zeros((4, 4))
    for x, count in enumerate(rng.permutation([1, 2, 2, 3])):
        targets = rng.choice(4, count, replace=False)
        centre = rng.permutation({1: [1], 2: [1 / 4, 3 / 4], 3: [1 / 4, 1 / 4, 1 / 2]}[count])
        lower[x, targets] = centre * rng.choice([0, 0, 1 / 2], count) if count > 1 else 1
        upper[x, targets] = np.minimum(centre * rng.choice([5 / 4, 4], count), 1)
    chain = chain_class(discrete).from_intervals(lower, upper)
    return chain, interval_model(discrete, lower, upper), rng.choice([0, 0, 1, 2.5], 4)


@both_times
@pytest.mark.parametrize("seed", range(20))
def test_zero_low_ends_agree_with_enumeration_of_stationary_policies(discrete, seed):
    chain, model, reward = random_fragile_chain(discrete, seed)
    every = {"method": oracles.every_policy}
    assert_encloses(chain.hitting_probability(3), *oracles.hitting_probability(model, {3}, **every))
    assert_encloses(
        chain.hitting_probability(3, avoid=0),
        *oracles.hitting_probability(model, {3}, avoid={0}, **every),
    )
    assert_encloses(chain.hitting_time(3), *oracles.hitting_time(model, {3}, **every))
    assert_encloses(
        chain.accumulated(reward, until=3), *oracles.accumulated(model, reward, until={3}, **every)
    )
    assert_encloses(
        chain.time_average(reward, inf), *oracles.time_average(model, reward, inf, **every)
    )


@both_times
@pytest.mark.parametrize("keep_zeros", [False, True])
@pytest.mark.parametrize("radius", [1 / 4, 1 / 2, 1])
def test_a_ball_that_can_cut_transitions_agrees_with_the_oracle(discrete, radius, keep_zeros):
    centre = np.array([[6, 1, 1, 0], [2, 4, 0, 2], [0, 0, 8, 0], [0, 4, 0, 4]]) / 8
    centre -= np.eye(4) * (not discrete)
    chain = chain_class(discrete).from_ball(centre, radius, keep_zeros=keep_zeros)
    rows = [ball(discrete, x, centre[x], radius, keep_zeros) for x in range(4)]
    model, reward = model_of(discrete, rows), [1, 0, 0.5, 2]
    assert_encloses(chain.hitting_probability(3), *oracles.hitting_probability(model, {3}))
    assert_encloses(chain.hitting_time({2, 3}), *oracles.hitting_time(model, {2, 3}))
    assert_encloses(chain.time_average(reward, inf), *oracles.time_average(model, reward, inf))


def test_a_low_end_of_zero_allows_never_arriving():
    chain = Discrete.from_transitions([(0, 0, (1 / 2, 1)), (0, 1, (0, 1 / 2))], initial=0)
    assert_encloses(chain.hitting_probability(1), 0, 1)
    assert_encloses(chain.hitting_time(1), 2, inf)


@pytest.mark.parametrize(
    "build",
    [
        lambda: Discrete.from_transitions([(0, 0, (0, 1 / 2)), (0, 1, (0, 1)), (0, 2, (0, 1))]),
        lambda: Continuous.from_intervals(
            np.zeros((3, 3)), [[0, 1, 1], [0, 0, 0], [0, 0, 0]], exit_rates=([0.5, 0, 0], [1, 0, 0])
        ),
    ],
    ids=["discrete", "exit rates"],
)
def test_a_set_can_be_unavoidable_although_each_transition_is_optional(build):
    # State 0 is left at a rate, or with a probability, between 1/2 and 1.
    chain = build().with_initial(0)
    assert_precise(chain.hitting_probability({1, 2}), 1)
    assert_encloses(chain.hitting_probability(1), 0, 1)
    assert_encloses(chain.hitting_time({1, 2}), 1, 2)


def test_a_slow_leak_does_not_stop_the_iteration_early():
    leak = (1e-7, 2e-7)
    transitions = [(0, 1, (0.9999996, 0.9999998)), (0, 2, leak), (0, 3, leak), (1, 0, 1)]
    bounds = Discrete.from_transitions(transitions, initial=0).hitting_probability(2)
    assert_encloses(bounds, Fraction(1, 3), Fraction(2, 3), rtol=1e-9)


def test_any_risk_of_missing_the_target_makes_the_mean_infinite():
    chain = Continuous.from_transitions([(0, 1, (1, 2)), (0, 2, 1e-9)], initial=0)
    assert_precise(chain.hitting_time(1), inf)


def test_four_redundant_channels_last_5e20_hours():
    failures = [(down, down + 1, (4 - down) * 1e-6) for down in range(4)]
    repairs = [(down, down - 1, down / 8) for down in range(1, 5)]
    bounds = Continuous.from_transitions(failures + repairs, initial=0).hitting_time(4)
    # The birth-death recursion in rationals, for the decimal 1e-6.
    assert_precise(bounds, 488298177322918750000, rtol=1e-14)


def test_a_long_queue_empties_in_the_closed_form_time():
    n = 20_000
    chain = Continuous.from_matrix(models.queue(n, 1, 2), relative=0.25)
    bounds = chain.hitting_time(0, initial=n - 1)
    fast, slow = (models.queue_emptying_times(n, *r)[-1] for r in [(0.75, 2.5), (1.25, 1.5)])
    assert_encloses(bounds, fast, slow, rtol=1e-11)


def test_a_large_well_mixed_chain_satisfies_the_hitting_time_equation():
    n = 3000
    rates = models.random_rows(n, 6).tocoo()
    target = np.arange(n) % 100 == 0
    bounds = Continuous.from_matrix(rates, relative=0.2).hitting_time(target)
    for times, sign in [(bounds.lower, -1), (bounds.upper, 1)]:
        flow = rates.data * (times[rates.col] - times[rates.row])
        drift = np.bincount(rates.row, flow + sign * 0.2 * np.abs(flow))
        np.testing.assert_allclose(drift[~target], -1, atol=3e-6 * times.max())
        assert np.all(times[target] == 0)


def periodic_chain():
    transitions = [(0, 1, (1 / 4, 1 / 2)), (0, 2, (1 / 2, 3 / 4)), (1, 0, 1), (2, 0, 1)]
    return Discrete.from_transitions(transitions, initial=0)


def test_a_periodic_chain_has_a_long_run_average():
    assert_encloses(periodic_chain().time_average({1}, inf), 1 / 8, 1 / 4)


def test_a_periodic_chain_has_no_limit_and_says_what_to_ask():
    with refused("time_average"):
        periodic_chain().probability(1, inf)


def test_a_start_that_mixes_the_phases_of_a_period_evenly_has_a_limit():
    assert_encloses(periodic_chain().probability(1, inf, initial=[1 / 2, 1 / 2, 0]), 1 / 8, 1 / 4)
    cycle = Discrete.from_transitions([(0, 1, 1), (1, 2, 1), (2, 0, 1)])
    assert_precise(cycle.probability(0, inf, initial=[1 / 3] * 3), Fraction(1, 3))
    with refused("multiples of 3 steps"):
        cycle.probability(0, inf, initial=[0.333, 0.333, 0.334])


def test_bounds_hold_every_limit_point_of_an_oscillation_within_the_tolerance():
    swap, excess = Discrete.from_transitions([(0, 1, 1), (1, 0, 1)]), 2.0**-30
    bounds = swap.probability(0, inf, initial=[1 / 2 + excess, 1 / 2 - excess])
    assert_precise(bounds, 1 / 2 - excess)
    assert_precise(bounds, 1 / 2 + excess)


def test_a_slow_way_into_a_cycle_evens_out_its_phases():
    def entering(chance):
        return Discrete.from_transitions(
            [(0, 0, 1 - chance), (0, 1, chance), (1, 2, 1), (2, 1, 1)], initial=0
        )

    # An odd number of steps precede the entry with the probability 1 / (2 - chance).
    bounds = entering(2.0**-30).probability(1, inf)
    assert_precise(bounds, 1 / (2 - Fraction(1, 2**30)))
    assert_precise(bounds, 1 - 1 / (2 - Fraction(1, 2**30)))
    with refused("multiples of 2 steps", "state 1"):
        entering(1 / 2).probability(1, inf)


def test_a_process_that_can_wait_before_a_cycle_picks_its_phase():
    chain = Discrete.from_transitions([(0, 0, (0, 1)), (0, 1, (0, 1)), (1, 2, 1), (2, 1, 1)])
    assert_encloses(chain.expectation([1, 0, 2], inf, initial=0), 0, 2)


def test_a_long_cycle_is_refused_from_outside_it_without_being_unrolled():
    n = 5000
    ring = [(x, (x + 1) % n, 1) for x in range(n)]
    with refused(f"multiples of {n} steps"):
        Discrete.from_transitions([*ring, (n, 0, 1)], initial=n).probability(7, inf)


def test_a_discrete_limit_that_takes_a_billion_steps_is_a_ratio_of_extreme_probabilities():
    rare = (1e-9, 2e-9)
    transitions = [(0, 0, (0, 1)), (0, 1, rare), (1, 0, rare), (1, 1, (0, 1))]
    bounds = Discrete.from_transitions(transitions, initial=0).probability(1, inf)
    assert_encloses(bounds, 1 / 3, 2 / 3, rtol=1e-14)
    assert bounds.evaluations < 100_000


@pytest.mark.parametrize("query", ["expectation", "time_average"])
def test_an_end_component_that_may_be_left_beside_absorbing_states(query):
    chain = Continuous.from_transitions([(1, 2, (0, 1)), (3, 1, 1)], states=range(4))
    assert_encloses(getattr(chain, query)([3, 3, 0, 1], inf), [3, 0, 0, 0], [3, 3, 0, 3])


@pytest.mark.parametrize("query", ["expectation", "time_average"])
def test_an_end_of_the_range_is_exact_however_many_jumps_lead_there(query):
    loop = [(1, 2, (3e6, 6e6)), (2, 1, (5e5, 2e6)), (1, 3, (1e-12, 6e-12))]
    chain = Continuous.from_transitions([(0, 3, (0, 3e-12)), *loop], states=range(4))
    assert_encloses(getattr(chain, query)([2, 3, 3, 1], inf), [1] * 4, [2, 1, 1, 1])


def test_a_limit_of_zero_downstream_of_a_state_that_may_wait_is_exact():
    chain = Continuous.from_transitions([(0, 1, (0, 1)), (1, 2, 3)])
    bounds = chain.probability(1, inf)
    # The best process leaves 0 from one moment on, and is in 1 with a chance of 3^(-3/2) at most.
    assert_encloses(bounds, [0, 0, 0], [3**-1.5, 0, 0], rtol=1e-14)


def test_an_average_needs_no_bias_for_the_states_that_the_best_process_leaves():
    loops = [(0, 1, (1e6, 4e6)), (1, 0, 2e6), (1, 3, (1e-12, 3e-12)), (3, 0, (5e5, 1e6))]
    chain = Continuous.from_transitions([*loops, (3, 2, 3e-12), (2, 3, (0, 2e6))], initial=0)
    bounds = chain.time_average([3, 2, 1, 0], inf)
    assert bounds.converged and bounds.lower <= 1 <= bounds.lower + bounds.lower_error


def test_huge_mean_times_beyond_a_target_leave_the_others_tight():
    # Below the target the queue drifts toward it, and above it away.
    n, target = 201, 20
    bounds = Continuous.from_matrix(models.queue(n, 2, 1)).hitting_time(target)
    below = [target - x - Fraction(1, 2**x) + Fraction(1, 2**target) for x in range(target)]
    above = itertools.accumulate(2 ** (n - x) - 1 for x in range(target + 1, n))
    assert_precise(bounds, [*below, 0, *above])


def test_two_time_scales_give_the_ratio_of_the_slow_rates():
    fast = [(0, 1, 1), (1, 0, 1), (2, 3, 1), (3, 2, 1)]
    slow = [(1, 2, (1e-9, 2e-9)), (2, 1, (3e-9, 4e-9))]
    bounds = Continuous.from_transitions(fast + slow, initial=0).time_average({2, 3}, inf)
    assert_encloses(bounds, 1 / 5, 2 / 5, rtol=1e-14)


def test_the_limit_and_the_long_run_average_differ():
    # Erreygers and De Bock 2021 give 0.091 and 0.703; more digits from a floating-point script.
    chain = models.steerable()
    assert chain.time_average({"b"}, inf).upper == pytest.approx(0.09082652, rel=1.1e-6)
    assert chain.probability("b", inf).upper == pytest.approx(0.70270500, rel=1.1e-6)


def test_the_healthy_and_sick_limit_is_a_ratio_of_extreme_rates():
    bounds = models.healthy_and_sick().probability("sick", inf)
    assert_encloses(bounds, Fraction(1, 105), Fraction(3, 29), rtol=1e-15)


def test_a_discrete_limit_is_a_ratio_of_extreme_probabilities():
    assert_encloses(models.tutorial().probability("b", inf), 0.4 / 0.7, 0.6 / 0.7, rtol=1e-14)


def test_a_sequence_of_times_may_end_in_the_limit():
    bounds = models.tutorial(initial="a").probability("b", [2, inf])
    assert_encloses(bounds, [0.52, 4 / 7], [0.78, 6 / 7], rtol=1e-14)


@both_times
@pytest.mark.parametrize("query", ["expectation", "time_average"])
def test_long_run_answers_depend_on_the_start_in_a_reducible_chain(discrete, query):
    split = [(0, 1, (1 / 4, 1 / 2)), (0, 2, (1 / 2, 3 / 4))]
    chain = chain_class(discrete).from_transitions(split)
    # Either way, 1 wins the race with odds between 1:3 and 1:1.
    assert_encloses(getattr(chain, query)({1}, inf), [1 / 4, 1, 0], [1 / 2, 1, 0])
    assert not chain.is_ergodic()


def test_a_limit_can_use_a_transition_that_may_vanish():
    chain = Continuous.from_transitions([(0, 1, (0, 1))])
    assert_encloses(chain.probability(1, inf), [0, 1], [1, 1])


def test_ergodicity_means_that_limits_forget_the_start():
    assert models.healthy_and_sick().is_ergodic()
    assert models.switching_rate().is_ergodic()
    assert Continuous.from_transitions([(0, 1, (0, 1)), (1, 0, (0, 1))]).is_ergodic()
    assert not Continuous.from_transitions([(0, 1, (0, 1))]).is_ergodic()
    assert not periodic_chain().is_ergodic()


@pytest.mark.parametrize(
    ("query", "published", "computed"),
    [
        (
            lambda chain: chain.probability("F", inf),
            ("6.513e-5", "1.647e-4"),
            ("6.5126517e-5", "1.6469619e-4"),
        ),
        (
            lambda chain: chain.accumulated({"F"}, 10),
            ("6.512e-4", "1.647e-3"),
            ("6.512428e-4", "1.6468486e-3"),
        ),
        (
            lambda chain: chain.accumulated(im.Jumps(None, "F"), 10),
            ("1.902", "2.405"),
            ("1.9015703", "2.4047617"),
        ),
    ],
    ids=["limit", "downtime", "failures"],
)
def test_the_power_network_matches_its_published_table(query, published, computed):
    # Erreygers and De Bock 2021; the longer figures are from a plain floating-point script.
    bounds = query(models.power_network())
    assert_digits(bounds, *published)
    assert_digits(bounds, *computed)


def test_the_power_network_mean_time_to_failure():
    # Computed by a plain floating-point script.
    assert_digits(models.power_network().hitting_time("F"), "4.160177", "5.259278")
