"""Under an initial law, states are dropped only at a proved cost."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import imarkov as im
import models
from checks import assert_encloses, assert_precise
from lumped import LIFE, Group, Plant, exact, fractions, stiff_plant

Chain = im.ContinuousChain

PLANT = stiff_plant()
FAILED, LUMP_FAILED = PLANT.down >= 3, PLANT.lump_down >= 3


def with_branch(rates, entry):
    """Three more states in a row, entered from state 0. The last leads back."""
    n = rates.shape[0]
    rates = sparse.lil_array(sparse.block_diag([rates, np.zeros((3, 3))]))
    rates[0, n], rates[n, n + 1], rates[n + 1, n + 2], rates[n + 2, 0] = entry, 1, 1, 2**-10
    return sparse.csr_array(rates)


@pytest.mark.parametrize("payoff", [2.0**50, -(2.0**50)], ids=["gain", "loss"])
@pytest.mark.parametrize("query", ["expectation", "accumulated"])
def test_a_rare_branch_with_a_huge_payoff_counts(query, payoff):
    def value(entry):
        rates, f = with_branch(PLANT.lumped(), entry).toarray(), np.r_[LUMP_FAILED, 0, 0, payoff]
        return exact(rates, LIFE, **{"final" if query == "expectation" else "reward": f})[0]

    rare = 2.0**-80
    assert abs(value(rare) / value(0) - 1) > 1
    chain = Chain.from_matrix(with_branch(PLANT.rates, rare), initial=0)
    assert_precise(getattr(chain, query)(np.r_[FAILED, 0, 0, payoff], LIFE), value(rare))


def test_a_branch_that_only_the_upper_bound_takes_counts():
    entries = 0, 2.0**-80
    low, high = (with_branch(PLANT.rates, entry) for entry in entries)
    values = [
        exact(
            with_branch(PLANT.lumped(), entry).toarray(), LIFE, 0, np.r_[LUMP_FAILED, 0, 0, 2**50]
        )
        for entry in entries
    ]
    bounds = Chain.from_intervals(low, high, initial=0).accumulated(
        np.r_[FAILED, 0, 0, 2**50], LIFE
    )
    assert_encloses(bounds, values[0][0], values[1][0])


def test_jumps_into_the_least_likely_state_are_counted():
    rates = PLANT.lumped()
    is_last = PLANT.lump_down == 10
    value = exact(rates, LIFE, reward=rates @ is_last)[0]
    chain = Chain.from_matrix(PLANT.rates, initial=0)
    assert_precise(chain.accumulated(im.Jumps(None, PLANT.down == 10), LIFE), value)


def test_a_start_of_tiny_weight_with_a_huge_payoff_counts():
    law = np.zeros(len(PLANT.states))
    law[[0, -1]] = 1 - 2**-50, 2**-50
    cost, lump_cost = (np.where(d == 10, 2.0**70, d) for d in (PLANT.down, PLANT.lump_down))
    values = [exact(q, LIFE, reward=lump_cost)[PLANT.lump] for q in PLANT.extremes()]
    bounds = PLANT.chain(initial=law).accumulated(cost, LIFE)
    assert_encloses(bounds, *np.array(values) @ fractions(law))


def with_island():
    """The plant, and 20,000 fast states that lead into it and can't be reached."""
    n = 20_000
    ways_in = sparse.csr_array((np.ones(n), (np.arange(n), np.arange(n) % len(FAILED))))
    rates = sparse.bmat([[PLANT.rates, None], [ways_in, 1e6 * models.random_rows(n, 3)]])
    return Chain.from_matrix(rates, relative=1 / 4, initial=0), np.ones(n, bool)


def test_unreachable_states_change_nothing_however_much_they_pay():
    chain, island = with_island()
    bounds = chain.time_average(np.r_[FAILED, 1e100 * island], LIFE)
    assert_encloses(bounds, *PLANT.unavailability(3, LIFE)[:, 0])


def test_an_unreachable_target_has_the_chance_0():
    chain, island = with_island()
    bounds = chain.hitting_probability(np.r_[np.zeros_like(FAILED), island], within=LIFE)
    assert_precise(bounds, 0)


def test_a_start_in_the_target_has_the_chance_1():
    assert_precise(PLANT.chain(initial=0b111).hitting_probability(FAILED, within=LIFE), 1)


def test_states_to_avoid_are_not_merged_with_the_target():
    rates = PLANT.lumped()
    target, avoid = PLANT.counts[:, 0] >= 3, PLANT.counts[:, 1] == 2
    chain = Chain.from_matrix(PLANT.rates, initial=0)
    bounds = chain.hitting_probability(target[PLANT.lump], within=LIFE, avoid=avoid[PLANT.lump])
    assert_precise(bounds, exact(rates, LIFE, target, until=target | avoid)[0])


def test_a_jump_between_phases_may_land_where_no_rate_leads_often():
    everything_fails = dict.fromkeys(range(len(FAILED)), len(FAILED) - 1)
    chain = PLANT.chain(initial=0)
    mission = im.PhasedChain([(chain, 1000), everything_fails, (chain, 1000)])
    totals = [exact(rates, 1000, reward=LUMP_FAILED) for rates in PLANT.extremes()]
    assert_encloses(mission.accumulated(FAILED, 2000), *(v[0] + v[-1] for v in totals))


def test_a_later_phase_may_reach_states_that_the_first_cannot():
    calm = Plant(Group(8, 0, 2**-3), PLANT.groups[1])
    mission = im.PhasedChain([(calm.chain(initial=0), 1000), (PLANT.chain(), 1000)])
    values = [
        exact(first, 1000, exact(second, 1000, LUMP_FAILED, until=LUMP_FAILED))[0]
        for first, second in zip(calm.extremes(), PLANT.extremes(), strict=True)
    ]
    assert_encloses(mission.hitting_probability(FAILED, within=2000), *values)


def test_arrivals_among_50_000_states_have_their_poisson_mean():
    n, times = 50_000, np.array([1, 30, 100])
    chain = Chain.from_matrix(models.queue(n, 1, 0), relative=1 / 4, initial=0)
    # The chance of reaching the last state is below 1e-10000.
    bounds = chain.expectation(np.arange(n), times)
    assert_encloses(bounds, fractions(3 / 4 * times), fractions(5 / 4 * times))


def walk(up, down, steps, absorbing=None):
    """The exact law of a lazy walk from 0, whose chances are in sixteenths."""
    law = np.zeros(steps + 2, object)
    law[0] = 1
    for _ in range(steps):
        rising, falling = up * law, down * law
        falling[0] = 0
        if absorbing is not None:
            rising[absorbing] = falling[absorbing] = 0
        law = 16 * law - rising - falling + np.roll(rising, 1) + np.roll(falling, -1)
    return law * Fraction(1, 16**steps)


def discrete_queue(n):
    def matrix(up, down):
        moves = models.queue(n, up / 16, down / 16)
        return moves + sparse.diags(1 - moves.sum(axis=1))

    return im.DiscreteChain.from_vertices([matrix(2, 6), matrix(3, 5)], initial=0)


@pytest.mark.parametrize("level", [5, 40])
def test_a_long_queue_in_discrete_time(level):
    n, times = 20_000, [50, 300]
    chain, is_long = discrete_queue(n), np.arange(n) >= level
    for bounds, absorbing in [
        (chain.probability(is_long, times), None),
        (chain.hitting_probability(is_long, within=times), level),
    ]:
        sides = [(2, 6), (3, 5)]
        values = [[walk(*side, t, absorbing)[level:].sum() for t in times] for side in sides]
        assert_encloses(bounds, *values)


def test_a_cost_that_grows_as_fast_as_its_chance_falls_counts_in_discrete_time():
    n, steps = 20_000, 300
    cost = 2.0 ** np.minimum(np.arange(n), 200)
    values = [walk(*side, steps) @ fractions(cost[: steps + 2]) for side in [(2, 6), (3, 5)]]
    assert_encloses(discrete_queue(n).expectation(cost, steps), *values)
