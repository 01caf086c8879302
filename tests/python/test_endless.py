"""Phases that repeat for ever, against closed forms and plain chains."""

import itertools
import math

import mpmath as mp
import numpy as np
import pytest

import imarkov as im
from checks import assert_consistent, assert_encloses

inf = math.inf
#: What is left of mpmath's 60 digits, and of the model's last bits, in a float.
DIGITS = 1e-13


def endless(*phases):
    return im.PhasedChain(list(phases), repeat=inf)


def generator(rates, states):
    matrix = mp.zeros(states)
    for source, target, rate in rates:
        matrix[source, target] += rate
        matrix[source, source] -= rate
    return matrix


def one_cycle(rates, states, length, reward, moves):
    """The transition matrix of a precise cycle, and what it earns from each state."""
    extended = generator(rates, states + 1)
    extended[:states, states] = mp.matrix(reward)
    run = mp.expm(extended * length)
    jump = mp.zeros(states)
    for state in range(states):
        jump[state, moves.get(state, state)] = 1
    return run[:states, :states] * jump, run[:states, states]


@mp.workdps(60)
def mean_time(rates, states, length, moves):
    """To the last state, from the first."""
    matrix, earned = one_cycle(rates, states, length, [1] * (states - 1) + [0], moves)
    last = states - 1
    return float(mp.lu_solve(mp.eye(last) - matrix[:last, :last], earned[:last, 0])[0])


@mp.workdps(60)
def long_run(rates, states, length, reward, moves):
    matrix, earned = one_cycle(rates, states, length, reward, moves)
    balance = (matrix - mp.eye(states)).T
    balance[0, :] = mp.ones(1, states)
    law = mp.lu_solve(balance, mp.matrix([1] + [0] * (states - 1)))
    return float((law.T * earned)[0] / length)


def wear(stages, rate):
    return [(stage, stage + 1, rate) for stage in range(stages - 1)]


@pytest.mark.parametrize("rates", [(5e-5, 2e-4), (1e-16, 3e-16)])
def test_a_mean_time_keeps_its_digits_however_many_cycles_it_takes(rates):
    # With the slow rates it takes 1e49 cycles.
    renewal = dict.fromkeys(range(1, 4), 0)
    chain = endless((im.ContinuousChain.from_transitions(wear(5, rates)), 8760), renewal)
    longest, shortest = (mean_time(wear(5, rate), 5, 8760, renewal) for rate in rates)
    assert_encloses(chain.hitting_time({4}, initial=0), shortest, longest, rtol=1e-10)


def test_the_average_of_a_rare_event_has_no_floor_to_its_error():
    rates = (1e-14, 3e-14)
    chain = endless((im.ContinuousChain.from_transitions(wear(2, rates)), 730), {1: 0})
    least, most = (long_run(wear(2, rate), 2, 730, [0, 1], {1: 0}) for rate in rates)
    assert_encloses(chain.time_average({1}, inf, initial=0), least, most, rtol=DIGITS)


def test_a_long_line_of_wear_that_is_renewed_at_its_end_takes_little_work():
    renewal, last = {18: 0, 19: 0}, [0] * 19 + [1]
    precise = endless((im.ContinuousChain.from_transitions(wear(20, 1e-4)), 8760), renewal)
    exact = long_run(wear(20, 1e-4), 20, 8760, last, renewal)
    assert_encloses(precise.time_average(last, inf, initial=0), exact, exact, rtol=DIGITS)
    chain = endless((im.ContinuousChain.from_transitions(wear(20, (5e-5, 2e-4))), 8760), renewal)
    bounds = chain.time_average(last, inf, initial=0)
    assert bounds.converged and bounds.lower < exact < bounds.upper
    assert bounds.evaluations < 50_000


def test_an_average_over_two_ends_is_the_chance_of_one():
    rates = [(0, 1, (1e-7, 4e-7)), (1, 2, (1e-5, 1e-4)), (0, 3, (1e-6, 2e-6))]
    chain = endless((im.ContinuousChain.from_transitions(rates), 8760), {1: 0})

    @mp.workdps(60)
    def accident(sticking, demand, retiring):
        precise = [(0, 1, sticking), (1, 2, demand), (0, 3, retiring)]
        matrix, _ = one_cycle(precise, 4, 8760, [0] * 4, {1: 0})
        return float(matrix[0, 2] / (matrix[0, 2] + matrix[0, 3]))

    least, most = accident(1e-7, 1e-5, 2e-6), accident(4e-7, 1e-4, 1e-6)
    assert_encloses(chain.time_average({2}, inf, initial=0), least, most, rtol=DIGITS)


@pytest.mark.parametrize("order", [1, -1])
def test_a_process_that_can_wait_leaves_in_the_last_instant_before_a_repair(order):
    # From 1 it wins at the rate 1 or loses at the rate 1/4, and 2 loses at the rate 9. The later it
    # sets out, the less time there is to come to 2, so the odds tend to 4 to 1.
    rates = [(0, 1, (0, 1)), (1, 3, 1), (1, 4, 0.25), (1, 2, 5), (2, 4, 9)]
    chain = endless(*[(im.ContinuousChain.from_transitions(rates), 1), {1: 0, 2: 0}][::order])
    bounds = chain.hitting_probability({3}, initial=0)
    assert_encloses(bounds, 0, 0.8, rtol=DIGITS)
    assert bounds.evaluations < 300_000


def test_jumps_in_the_last_instant_can_earn_without_bound():
    # Each jump to 1 earns, and risks the end only for the time that is left until the repair.
    phase = im.ContinuousChain.from_transitions([(0, 1, (0, 1)), (1, 2, 1)])
    bounds = endless((phase, 1), {1: 0}).accumulated(im.Jumps({0}, {1}), inf, initial=0)
    assert_encloses(bounds, 0, inf)


def test_a_row_that_leaves_a_group_may_earn_by_its_mass_that_stays():
    swap, risk = [[0, 1, 0], [1, 0, 0], [0, 0, 1]], [[0.5, 0, 0.5], [1, 0, 0], [0, 0, 1]]
    chain = endless((im.DiscreteChain.from_vertices([swap, risk]), 1))
    assert_encloses(chain.accumulated(im.Jumps({0}, {0}), inf, initial=0), 0, 1)


def test_a_long_run_of_jumps_within_one_phase_is_as_rare_as_it_should_be():
    # All 39 jumps have to come between two renewals.
    chain = endless(
        (im.ContinuousChain.from_transitions(wear(40, 1)), 4), dict.fromkeys(range(39), 0)
    )
    with mp.workdps(60):
        through = mp.gammainc(39, 0, 4, regularized=True)
        lived = 4 * (1 - through) + 39 * mp.gammainc(40, 0, 4, regularized=True)
        exact = float(lived / through)
    assert_encloses(chain.hitting_time({39}, initial=0), exact, exact, rtol=DIGITS)


def random_intervals(rng, states, discrete):
    """Sparse rows, of which many transitions may vanish, and two states that are never left."""
    upper = rng.choice([0, 0, 0.05, 0.15], (states, states)) * (1 - np.eye(states))
    upper[-2:] = 0
    lower = upper * rng.choice([0, 0, 0.5], upper.shape)
    if discrete:
        return im.DiscreteChain.from_intervals(lower, upper + np.eye(states))
    return im.ContinuousChain.from_intervals(lower, upper)


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_one_phase_that_repeats_is_the_plain_chain(seed, discrete):
    rng = np.random.default_rng(seed)
    plain = random_intervals(rng, 6, discrete)
    chain, reward = endless((plain, 3)), rng.choice([0.0, 0.0, 1.0, 2.0], 6)
    for ask in [
        lambda chain: chain.time_average(reward, inf),
        lambda chain: chain.hitting_probability({5}),
        lambda chain: chain.accumulated(reward, inf, until={4, 5}),
        lambda chain: chain.accumulated(im.Jumps({0, 1}, {2, 3, 4}), inf),
        lambda chain: chain.accumulated(reward, inf, discount_rate=1e-12),
    ]:
        bounds = ask(chain)
        assert bounds.converged
        assert_consistent(bounds, ask(plain))


def test_a_long_phase_with_a_period_keeps_its_classes_apart():
    ring = im.DiscreteChain.from_transitions(
        [(x, (x + 1) % 3, 1) for x in range(3)], states=range(4)
    )
    for steps, chances in [(3000, [1, 0, 0, 1]), (3001, [1, 1, 1, 1])]:
        bounds = endless((ring, steps), {0: 3}).hitting_probability({3})
        assert_encloses(bounds, chances, chances)


def test_seven_channels_with_imperfect_tests_take_a_few_trials():
    channels, needed = 7, 3
    states = list(itertools.product([0, 1], repeat=channels))

    def system(rate):
        failures = [
            (state, (*state[:i], 1, *state[i + 1 :]), rate)
            for state in states
            for i in range(channels)
            if not state[i]
        ]
        return im.ContinuousChain.from_transitions(failures, states=states, initial=states[0])

    def chance(before, after):
        return math.prod(
            [[1, 0], [0.75, 0.25]][old][new] for old, new in zip(before, after, strict=True)
        )

    test = im.DiscreteChain.from_matrix(
        [[chance(x, y) for y in states] for x in states], states=states
    )
    chain = endless((system((1e-6, 3e-6)), 8760), test)
    bounds = chain.time_average(lambda state: sum(state) >= needed, inf)

    @mp.workdps(30)
    def unavailability(rate):
        # The channels are independent, and each works after a test with the chance `working`.
        working = 0.75 / (1 - 0.25 * mp.exp(-mp.mpf(rate) * 8760))

        def failed(time):
            down = 1 - working * mp.exp(-rate * time)
            counts = range(needed, channels + 1)
            return sum(
                math.comb(channels, k) * down**k * (1 - down) ** (channels - k) for k in counts
            )

        return float(mp.quad(failed, [0, 8760]) / 8760)

    assert_encloses(bounds, unavailability(1e-6), unavailability(3e-6), rtol=DIGITS)
    assert bounds.evaluations < 10_000
