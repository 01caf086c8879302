"""Phased missions and proof tests."""

import math
import pickle

import mpmath
import numpy as np
import pytest

import imarkov as im
import models
import oracles
from checks import assert_digits, assert_encloses, assert_identical, assert_precise, refused
from sets import example

inf = math.inf
LIFE = 10 * models.PROOF_TEST_INTERVAL
SLOW, FAST = mpmath.mpf(1) / 4, mpmath.mpf(1) / 2


def unit(**options):
    return im.ContinuousChain.from_transitions([("up", "down", (0.25, 0.5))], **options)


def renewed(repeat, jump=None):
    """A unit that is made as good as new after each 2 units of time."""
    return im.PhasedChain([(unit(initial="up"), 2), jump or {"down": "up"}], repeat=repeat)


def down_after(t):
    return [-mpmath.expm1(-rate * t) for rate in (SLOW, FAST)]


def test_duration_adds_up_phases_and_repeats():
    assert im.PhasedChain([(unit(), 2), {"down": "up"}, (unit(), 0.5)], repeat=3).duration == 7.5
    assert renewed(inf).duration == inf


@pytest.mark.parametrize(
    "jump",
    [
        lambda: {"down": "up"},
        lambda: lambda state: "up",
        lambda: im.DiscreteChain.from_transitions([("down", "up", 1)]),
    ],
    ids=["dict", "callable", "chain"],
)
def test_a_jump_has_happened_by_its_own_time(jump):
    bounds = renewed(3, jump()).probability("down", [1, 2, 3.5, 6])
    exact = [down_after(t) for t in (1, 0, 1.5, 0)]
    assert_encloses(bounds, *zip(*exact, strict=True))


def test_an_imprecise_jump_widens_the_bounds():
    repair = [("down", "up", (1 / 2, 3 / 4)), ("down", "down", (1 / 4, 1 / 2))]
    chain = renewed(1, im.DiscreteChain.from_transitions(repair))
    low, high = down_after(2)
    assert_encloses(chain.probability("down", 2), low / 4, high / 2)


def test_a_jump_counts_for_jumps():
    bounds = renewed(3).accumulated(im.Jumps("down", "up"), 6)
    assert_encloses(bounds, *(3 * p for p in down_after(2)))


def test_a_jump_can_reach_a_target():
    chain = im.PhasedChain([(unit(initial="up"), 2), {"up": "down"}, (unit(), 1)])
    low, high = down_after(1)
    assert_encloses(chain.hitting_probability("down", within=[1, 2]), [low, 1], [high, 1])


def test_a_renewal_does_not_undo_a_hit():
    assert_encloses(renewed(3).hitting_probability("down", within=5), *down_after(5))


@pytest.mark.parametrize("repeat", [4, inf])
def test_the_time_average_over_whole_periods_is_that_of_one(repeat):
    exact = [1 + mpmath.expm1(-2 * rate) / (2 * rate) for rate in (SLOW, FAST)]
    assert_encloses(renewed(repeat).time_average({"down"}, 8), *exact)


def test_endless_repeats_give_a_mean_time_to_failure():
    # Renewing a working exponential unit changes nothing.
    assert_encloses(renewed(inf).hitting_time("down"), 2, 4)
    assert_precise(renewed(inf).hitting_probability("down"), 1)


def test_endless_repeats_have_no_limit():
    with refused():
        renewed(inf).probability("down", inf)


def test_a_time_past_the_end_is_refused():
    with refused("6.5"):
        renewed(3).probability("down", 6.5)


def test_phases_match_states_by_name_and_borrow_the_labels_that_they_lack():
    first = unit(initial="up", labels={"broken": {"down"}})
    chain = im.PhasedChain([(first, 1), (unit(states=["down", "up"]), 2)])
    assert_encloses(chain.probability("broken", 3), *down_after(3))


def test_with_initial_none_gives_an_answer_per_state():
    low, high = down_after(1)
    assert_encloses(renewed(2).with_initial(None).probability("down", 1), [low, 1], [high, 1])


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_phases_of_different_sets_compose_like_the_oracle(time):
    first, second = example(f"{time} sparse ball"), example(f"{time} parameters")
    short = 1 if first.discrete else 0.25
    moves = [0, 0, 3, 1]
    phases = [(first.chain, 2 * short), dict(enumerate(moves)), (second.chain, short)]
    chain, f = im.PhasedChain(phases, repeat=2), np.array([0.5, -1, 2, 0.25])

    def oracle(ends, **rewards):
        for _ in range(2):
            ends = oracles.backward(second.model, ends, short, **rewards)
            ends = [[side[y] for y in moves] for side in ends]
            ends = oracles.backward(first.model, ends, 2 * short, **rewards)
        return ends

    assert_encloses(chain.expectation(f, 6 * short), *oracle((f, f)))
    assert_encloses(chain.accumulated(f, 6 * short), *oracle((0 * f, 0 * f), reward=f))


def test_a_discount_runs_on_across_phases():
    bounds = renewed(2).accumulated({"up"}, 4, discount_rate=0.5)
    period = [-mpmath.expm1(-2 * (rate + 0.5)) / (rate + 0.5) for rate in (FAST, SLOW)]
    assert_encloses(bounds, *(total * (1 + mpmath.exp(-1)) for total in period))


def test_two_times_on_either_side_of_a_renewal_are_independent():
    bounds = renewed(2).joint_expectation(lambda a, b: a == b == "down", [1, 3])
    assert_encloses(bounds, *(p**2 for p in down_after(1)))


def test_a_jump_to_an_unknown_state_is_refused():
    with refused("dwon"):
        renewed(1, {"up": "dwon"})


def test_a_negative_duration_is_refused():
    with refused("-2"):
        im.PhasedChain([(unit(), -2)])


def test_a_phased_chain_pickles():
    chain = renewed(3)
    copy = pickle.loads(pickle.dumps(chain))
    assert_identical(copy.probability("down", 5), chain.probability("down", 5))


def fixed(undetected, detected, beta, repair, periods=10):
    chain = models.safety_function(periods=periods)
    return chain.with_parameters(undetected=undetected, detected=detected, beta=beta, repair=repair)


# The safety function's figures were computed by a plain floating-point script.
@pytest.mark.parametrize(
    ("values", "pfd", "pfh", "mttf"),
    [
        ((1e-6, 3e-6, 0.05, 1 / 8), "4.882918e-4", "1.854468e-7", "3058460"),
        ((1e-6 / 3, 1e-6, 0.02, 1 / 4), "6.417186e-5", "2.379827e-8", "12308143"),
        ((3e-6, 9e-6, 0.1, 1 / 24), "3.056971e-3", "1.235274e-6", "690080.9"),
    ],
    ids=["nominal", "best corner", "worst corner"],
)
def test_the_safety_function_at_constant_parameters(values, pfd, pfh, mttf):
    chain = fixed(*values)
    assert_digits(chain.time_average("failed", LIFE), pfd, pfd)
    assert_digits(chain.time_average(im.Jumps(None, "failed"), LIFE), pfh, pfh)
    assert_digits(fixed(*values, periods=inf).hitting_time("failed"), mttf, mttf)


def test_the_safety_function_with_parameters_shared_within_a_row():
    chain = models.safety_function()
    pfd = chain.time_average("failed", chain.duration)
    assert_digits(pfd, "6.41687e-5", "3.05818e-3")
    assert_digits(chain.time_average(im.Jumps(None, "failed"), LIFE), "2.37981e-8", "1.23539e-6")
    assert pfd.below(1e-3) is im.Verdict.UNDECIDED
    assert pfd.below(1e-2) is im.Verdict.HOLDS


def test_the_safety_function_mean_time_covers_its_constant_corners():
    lower, upper = models.safety_function(periods=inf).hitting_time("failed")
    assert 0.9 * 690080.9 < lower <= 690081
    assert 12308142 <= upper < 1.1 * 12308143


def test_a_last_phase_that_oscillates_is_refused_as_such():
    mix, swap = map(im.DiscreteChain.from_matrix, [[[0.5, 0.5]] * 2, [[0, 1], [1, 0]]])
    with refused("last phase", "time_average"):
        im.PhasedChain([(mix, 1), (swap, inf)]).probability({0}, inf, initial=0)
