"""Rewards that are ranges and parameters, and discount factors.

Expected values are closed forms, or come from backward induction in rationals over all corners.
"""

import math
import pickle
import random
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pandas as pd
import pytest

import imarkov as im
from checks import assert_encloses, assert_identical, assert_precise, refused

inf = math.inf
SIZE, STEPS = 3, 4


def decay(rate=(1, 2), **options):
    """It is on for 1 / rate in all."""
    return im.ContinuousChain.from_transitions([("on", "off", rate)], initial="on", **options)


def idle(**options):
    return im.DiscreteChain.from_transitions([("x", "x", 1)], initial="x", **options)


def random_amount(rng, p, q):
    """An amount, and all the values that it has at corners, given those of p and q."""
    a, b = sorted(rng.sample([k / 4 for k in range(-12, 13) if k], 2))
    x, y = Fraction(a), Fraction(b)
    return rng.choice(
        [
            (a, lambda p, q: [x]),
            ((a, b), lambda p, q: [x, y]),
            (a * p + b, lambda p, q: [x * p + y]),
            (a * p * (1 - q) + b * q, lambda p, q: [x * p * (1 - q) + y * q]),
        ]
    )


def random_case(seed):
    """A chain whose states each choose between two targets, with a reward and its extreme amounts."""
    rng = random.Random(seed)
    p, q = im.Parameter(-0.3, 0.7), im.Parameter(0.1, 1.9)
    corners = [(Fraction(a), Fraction(b)) for a in (p.low, p.high) for b in (q.low, q.high)]
    moves = [
        (*rng.sample(range(SIZE), 2), *sorted(rng.sample(range(1, 8), 2))) for _ in range(SIZE)
    ]
    triples = [
        triple
        for x, (y, z, a, b) in enumerate(moves)
        for triple in [(x, y, (a / 8, b / 8)), (x, z, (1 - b / 8, 1 - a / 8))]
    ]
    first, second = ([random_amount(rng, p, q) for _ in range(SIZE)] for _ in range(2))
    given = [im.Reward({x: amount for x, (amount, _) in enumerate(own)}) for own in (first, second)]
    reward = given[0] / 3 - (0.5, 2) * given[1]
    rates = [
        [
            a / 3 - scale * b
            for corner in corners
            for a, b, scale in product(one(*corner), other(*corner), (Fraction(1, 2), 2))
        ]
        for (_, one), (_, other) in zip(first, second, strict=True)
    ]
    entries = (p - q) * im.Jumps(None, 0)
    on_entry = [a - b for a, b in corners]
    chain = im.DiscreteChain.from_transitions(triples, states=range(SIZE))
    return chain, moves, reward, rates, entries, on_entry


def induction(moves, best, terminal, rates=None, on_entry=(0,), factor=1):
    values = [best(each) for each in terminal]
    for _ in range(STEPS):

        def worth(x, y, values=values):
            return factor * values[y] + (best(on_entry) if y == 0 and x != 0 else 0)

        values = [
            (best(rates[x]) if rates else 0)
            + best(Fraction(k, 8) * worth(x, y) + Fraction(8 - k, 8) * worth(x, z) for k in ends)
            for x, (y, z, *ends) in enumerate(moves)
        ]
    return values


@pytest.mark.parametrize("seed", range(12))
def test_random_rewards_have_the_bounds_of_induction_over_all_corners(seed):
    chain, moves, reward, rates, entries, on_entry = random_case(seed)
    exact = [induction(moves, best, rates) for best in (min, max)]
    assert_encloses(chain.expectation(reward, STEPS, atol=1e-12), *exact, rtol=1e-14)
    factor = random.Random(seed).choice([1, 0.3, 1 / 1.06])
    nothing = [[0]] * SIZE
    exact = [induction(moves, f, nothing, rates, on_entry, Fraction(factor)) for f in (min, max)]
    found = chain.accumulated(reward + entries, STEPS, discount_factor=factor, atol=1e-12)
    assert_encloses(found, *exact, rtol=1e-14)


PRICE = im.Parameter(4, 6, "price")


@pytest.mark.parametrize(
    "reward",
    [
        {"on": (4, 6)},
        {"on": [4, 6]},
        {"on": PRICE},
        {"on": 2 * (PRICE - 1) - PRICE + 2},
        [(4, 6), 0],
        np.array([PRICE, 0]),
        pd.Series({"on": (4, 6), "off": 0}),
        pd.DataFrame({"upper": [6], "lower": [4]}, index=["on"]),
        lambda state: (4, 6) if state == "on" else 0,
        (4, 6) * im.Reward("on"),
        im.Reward("on") * PRICE,
        -im.Reward({"on": (-6, -4)}),
        im.Reward({"on": (7, 8)}) - im.Reward({"on": (2, 3)}),
        (-3, -2) * im.Reward({"on": -2}),
        (2, 3) * (im.Reward({"on": 5}) - im.Reward({"on": 3})),
    ],
)
def test_every_way_to_write_a_range_has_the_same_bounds(reward):
    assert_encloses(decay().accumulated(reward), 2, 6)
    stored = pickle.loads(pickle.dumps(decay(rewards={"cost": reward})))
    assert_encloses(stored.accumulated("cost"), 2, 6)
    assert_encloses(decay().accumulated(stored.rewards["cost"]), 2, 6)


def test_a_precise_chain_has_two_sides_again_in_every_query():
    chain = im.DiscreteChain.from_matrix([[0.5, 0.5], [0.5, 0.5]], initial=0)
    f = {0: (2, 4), 1: PRICE}
    assert_encloses(chain.expectation(f, [0, 1, inf]), [2, 3, 3], [4, 5, 5])
    assert_encloses(chain.time_average(f, [2, inf]), [2.5, 3], [4.5, 5])
    assert_encloses(chain.posterior(f, 1, [(1, {0: 0.25, 1: 0.75})]), 3.5, 5.5)
    assert_encloses(chain.homogeneous().expectation(f, 1), 3, 5)
    assert 3 - 1e-6 < chain.lower_expectation(f, 1) <= 3
    assert 5 <= chain.upper_expectation(f, 1) < 5 + 1e-6


@pytest.mark.parametrize(
    "f",
    [
        lambda late, early: PRICE if (late, early) == (1, 0) else 0,
        {(1, 0): (4, 6)},
        {1: {0: (4, 6)}},
    ],
)
def test_a_joint_function_may_be_uncertain(f):
    chain = im.DiscreteChain.from_matrix([[0.5, 0.5], [0, 1]], initial=0)
    assert_encloses(chain.joint_expectation(f, [2, 1]), 1, 1.5)


@pytest.mark.parametrize("amount", [(4, 6), PRICE])
def test_a_jump_may_earn_an_uncertain_amount(amount):
    assert_encloses(decay().accumulated(amount * im.Jumps("on", "off")), 4, 6)
    assert_encloses(decay().accumulated(-2 * (im.Jumps("on", None) * amount)), -12, -8)


@pytest.mark.parametrize(
    "part", [im.Reward({"on": 0.1}), im.Reward({"on": (1, 2)}), im.Jumps("on", "off") / 3]
)
def test_a_parameter_that_occurs_twice_is_one_number(part):
    assert_precise(decay().accumulated(PRICE * part - PRICE * part), 0)


def test_an_amount_that_just_reaches_zero_keeps_its_sign():
    covered = im.Parameter(0.25, 1)
    assert_encloses(decay().accumulated((1 - covered) * im.Reward({"on": 4}) / 3), 0, 1)


def test_many_parameters_in_one_amount_need_no_list_of_corners():
    parts = sum(im.Parameter(1, 2) * im.Reward("on") for _ in range(60))
    assert_encloses(decay(1).expectation(im.Parameter(-1, 3) * parts, 0), -120, 360)


def test_a_range_with_equal_ends_costs_nothing_more():
    assert_identical(decay().accumulated({"on": (3, 3)}, 2), decay().accumulated({"on": 3}, 2))


def test_amounts_of_one_sign_that_floats_cannot_hold_need_no_second_run():
    exact, third = decay().accumulated({"on": 0.25}, 2), decay().accumulated(im.Reward("on") / 3, 2)
    assert third.converged and third.evaluations < 1.5 * exact.evaluations


def test_each_witness_attains_the_bound_of_its_side():
    found = decay().accumulated({"on": (4, 6)}, witness=True, discount_factor=math.exp(-1))
    for witness, rate, cost in [(found.lower_witness, 2, 4), (found.upper_witness, 1, 6)]:
        assert witness.converged and witness.value == pytest.approx(cost / (rate + 1))
        assert witness[0][1][0, 1] == pytest.approx(rate)


def test_tuples_that_are_states_stay_states():
    chain = im.ContinuousChain.from_transitions([((1, 2), (3, 4), 1)], initial=(1, 2))
    assert_precise(chain.accumulated((1, 2)), 1)
    assert_encloses(chain.accumulated((3, 4) * im.Reward((1, 2))), 3, 4)
    assert_encloses(chain.accumulated({(1, 2): (3, 4)}), 3, 4)
    with refused("(1, 2)", "itself"):
        chain.expectation(lambda state: state, 1)


def test_phases_and_their_jumps_have_amounts_of_their_own():
    def phase(cost):
        return im.DiscreteChain.from_matrix(np.eye(2), initial=0, rewards={"cost": cost})

    swap = im.DiscreteChain.from_matrix(
        [[0, 1], [1, 0]], rewards={"cost": (10, 20) * im.Jumps(0, 1)}
    )
    mission = im.PhasedChain([(phase({0: (1, 2)}), 2), swap, (phase({1: PRICE}), 3)])
    assert_encloses(mission.accumulated("cost", 5), 2 + 10 + 12, 4 + 20 + 18)
    assert_encloses(mission.expectation("cost", [0, 4]), [1, 4], [2, 6])
    assert_encloses(mission.nominal().accumulated("cost", 5), 2 + 10 + 15, 4 + 20 + 15)


def test_phases_with_equal_ranges_agree():
    first, second = (idle(rewards={"cost": {"x": (1, 2)}}) for _ in range(2))
    mission = im.PhasedChain([(first, 1), (second, 1), (idle(), 1)])
    assert_encloses(mission.accumulated(mission.rewards["cost"], 3), 3, 6)


def test_the_ranges_of_two_chains_are_independent():
    first, second = (idle(rewards={"cost": {"x": (1, 2)}}) for _ in range(2))
    assert_encloses(first.accumulated(im.Reward("cost") - second.rewards["cost"], 1), -1, 1)


def test_lumping_keeps_the_amounts_that_a_block_shares():
    rewards = {"cost": im.Reward({"a": (1, 2), "b": (1, 2)}) + PRICE * im.Jumps(None, "c")}
    rewards["odd"] = {"a": (1, 2), "b": (1, 3)}
    triples = [("a", "b", 1), ("a", "c", 1), ("b", "c", 1)]
    chain = im.ContinuousChain.from_transitions(triples, initial="a", rewards=rewards)
    lumped = chain.lump({"a": "up", "b": "up", "c": "down"})
    assert_encloses(lumped.accumulated("cost"), 5, 8)
    assert_encloses(lumped.with_parameters(price=0).accumulated("cost"), 1, 2)
    with refused("'a'", "'b'"):
        lumped.accumulated("odd")


def test_a_stored_parameter_can_be_changed_and_swept():
    chain = decay(im.Parameter(1, 2, "rate"), rewards={"cost": {"on": PRICE}})
    assert [parameter.name for parameter in chain.parameters] == ["rate", "price"]
    assert_encloses(chain.with_parameters(price=(8, 10)).accumulated("cost"), 4, 10)
    assert_precise(chain.nominal().accumulated("cost"), Fraction(10, 3))
    swept = chain.across({"price": [2, (8, 10)], "rate": [1, 4]}).accumulated("cost")
    assert_encloses(swept, [[2, 0.5], [8, 2]], [[2, 0.5], [10, 2.5]])


def test_a_given_reward_follows_the_changes_to_its_chain():
    rate = im.Parameter(1, 2, "rate")
    wear = rate * im.Reward("on")
    changed = decay(rate).with_parameters(rate=3).with_parameters(rate=8)
    for chain in (
        changed,
        changed.lump({"on": "on", "off": "off"}),
        im.PhasedChain([(changed, inf)]),
    ):
        assert_precise(chain.accumulated(wear), 1)
    assert_precise(decay(rate).across({"rate": [4, 8]}).accumulated(wear), [1, 1])
    with refused("rate", "different values"):
        im.PhasedChain([(changed, 1), (decay(rate).nominal(), 1)]).accumulated(wear, 2)
    with refused("two parameters are named 'rate'"):
        changed.accumulated({"on": im.Parameter(1, 2, "rate")})


def test_a_system_takes_uncertain_costs_and_a_factor():
    rate = im.Parameter(1, 2, "rate")
    system = im.System(im.Component("unit", failure=rate))
    assert_encloses(system.accumulated((4, 6) * im.Reward(im.Not("failed"))), 2, 6)
    assert_precise(
        system.with_parameters(rate=8).accumulated(rate * im.Reward(im.Not("failed"))), 1
    )
    found = system.accumulated(im.Not("failed"), 1e3, discount_factor=0.5)
    assert_encloses(found, *(1 / (rate + mpmath.log(2)) for rate in (2, 1)), rtol=1e-15)


def test_a_controller_picks_another_action_on_each_side():
    process = im.DiscreteDecisions.from_transitions(
        [("x", "safe", "x", 1), ("x", "bold", "x", 1)],
        initial="x",
        rewards={"gain": im.ActionReward({"safe": PRICE, "bold": (1, 9)})},
    )
    best = process.maximise().accumulated("gain", discount_factor=0.75)
    assert_encloses(best, 16, 36)
    assert (best.lower_policy["x"], best.upper_policy["x"]) == ("safe", "bold")
    assert_encloses(process.minimise().accumulated("gain", 2), 2, 12)
    assert_encloses(process.with_parameters(price=10).maximise().time_average("gain", inf), 10, 10)
    assert_encloses(process.under({"x": "bold"}).accumulated("gain", 2), 2, 18)
    by_rule = im.ActionReward(lambda state, action: (-1, 2) if action == "bold" else 0)
    assert_encloses(process.maximise().accumulated(by_rule, 3, atol=1e-9), 0, 6)


@pytest.mark.parametrize("is_stored", [False, True])
def test_sensitivity_ranks_the_unknowns_of_a_cost_beside_the_rates(is_stored):
    def cost():
        return im.Reward({"on": (2, 6)}) + im.Parameter(0, 10, "fee") * im.Jumps("on", "off")

    chain = decay(
        im.Parameter(1, 2, "rate", nominal=1), rewards={"cost": cost()} if is_stored else {}
    )
    ranking = im.sensitivity(lambda c: c.accumulated("cost" if is_stored else cost()), chain)
    ranges = f"ranges of {'cost' if is_stored else 'the reward'}"
    assert ranking.names == ["fee", ranges, "rate"]
    assert_encloses(ranking.bounds, 1, 16)
    assert_precise(ranking.nominal, 9)
    for name, alone, known in [("fee", (4, 14), (6, 11)), (ranges, (7, 11), (2, 14))]:
        assert_encloses(ranking[name].alone, *alone)
        assert_encloses(ranking[name].known, *known)


@pytest.mark.parametrize("reward", [{"on": (-1, 1)}, {"on": (0, 1), "off": (-1, 0)}])
def test_an_unbounded_total_must_keep_one_sign_within_its_ranges(reward):
    with refused("both signs"):
        decay().accumulated(reward)
    assert decay().accumulated(reward, discount_factor=0.5).converged


@pytest.mark.parametrize(
    ("ask", "mentions"),
    [
        (lambda: decay().expectation({"on": (2, 1)}, 1), ["'on'", "(2, 1)", "lower first"]),
        (lambda: decay().expectation({"on": (0, inf)}, 1), ["'on'", "finite"]),
        (lambda: decay().expectation({"on": (1, 2, 3)}, 1), ["'on'", "pair"]),
        (lambda: decay().expectation({"on": (1, 2), "off": math.nan}, 1), ["'off'", "nan"]),
        (lambda: decay().expectation([[1, 2], [3, 4]], 1), ["shape"]),
        (lambda: decay().accumulated(PRICE * im.Reward({"on": PRICE})), ["price", "itself"]),
        (lambda: decay().lower_operator({"on": (1, 2)}), ["'on'", "uncertain"]),
        (lambda: (2, 1) * im.Jumps("on", "off"), ["(2, 1)"]),
        (lambda: im.Reward("on") / PRICE, ["price", "inverse"]),
        (lambda: decay(im.Parameter(1, 2, "price"), rewards={"c": {"on": PRICE}}), ["'price'"]),
        (lambda: decay().accumulated("on", discount_rate=0.1, discount_factor=0.9), ["only one"]),
        (lambda: decay().accumulated("on", discount_factor=1.06), ["1.06"]),
        (lambda: decay().accumulated("on", discount_factor=0), ["discount_factor is 0"]),
    ],
)
def test_a_fault_is_refused_with_its_place(ask, mentions):
    with refused(*mentions):
        ask()


@pytest.mark.parametrize("factor", [1 / 1.06, 1e-300, 1 - 2**-8])
def test_a_factor_holds_as_it_is_given_at_a_fine_tolerance(factor):
    exact = Fraction(factor)
    found = idle().accumulated({"x": 1}, [1, 30, inf], discount_factor=factor, rtol=1e-11)
    assert_precise(found, [1, (1 - exact**30) / (1 - exact), 1 / (1 - exact)])
    found = decay().accumulated("on", discount_factor=factor, rtol=1e-11)
    assert_encloses(found, *(1 / (rate - mpmath.log(factor)) for rate in (2, 1)))


@pytest.mark.parametrize("typed", ["0.9999", "0.99999", "0.999999", repr(1 - 2**-30)])
def test_a_factor_holds_as_a_decimal_and_as_a_float(typed):
    options = {"discount_factor": float(typed), "rtol": 1e-4}
    found = idle().accumulated({"x": 1}, [1, 30, inf], **options)
    for exact in (Fraction(typed), Fraction(float(typed))):
        assert_precise(found, [1, (1 - exact**30) / (1 - exact), 1 / (1 - exact)])


@pytest.mark.parametrize("factor", [1 - 2**-53, 1 - 1e-13, 5e-324])
def test_a_factor_that_keeps_too_few_digits_of_its_rate_is_refused(factor):
    with refused("discount_rate"):
        idle().accumulated({"x": 1}, 3, discount_factor=factor)


def test_the_ends_of_a_difference_keep_their_order_through_lumping():
    profit = im.Reward({"on": 10}) - im.Reward({"on": (1, 4), "off": (-2, 0)})
    chain = decay(rewards={"profit": profit})
    for each in (chain, chain.lump(lambda state: state)):
        for name, ends in {"profit_lower": (6, 0), "profit_upper": (9, 2)}.items():
            assert dict(zip(each.states, each.rewards[name], strict=True)) == {
                "on": ends[0],
                "off": ends[1],
            }


def test_a_factor_keeps_rare_totals_and_zeros_with_both_signs():
    triples = [("ok", "gain", 2e-25), ("ok", "loss", 1e-25), ("ok", "end", 1)]
    chain = im.ContinuousChain.from_transitions([*triples, ("gain", "end", 1), ("loss", "end", 1)])
    found = chain.accumulated({"gain": 1, "loss": -1}, discount_factor=0.5, atol=1e-40)
    assert_precise(found.at("ok"), mpmath.mpf(1e-25) / (1 + mpmath.log(2)) ** 2, rtol=1e-20)
    assert abs(found.at("end").lower) <= 1e-40 and abs(found.at("end").upper) <= 1e-40
