"""The constant reading: one matrix, and parameters shared by all states."""

import itertools
import math
import pickle

import mpmath
import numpy as np
import pytest
from scipy.linalg import expm
from scipy.optimize import minimize

import imarkov as im
import models
import sets
from checks import assert_encloses, assert_identical, assert_spans, refused
from constant_models import answers, matrix_of, questions, random_model
from schedules import assert_in_set, dense, evaluate

may_miss = pytest.mark.filterwarnings("ignore::imarkov.ToleranceWarning")
RATES = [im.Parameter(0.5, 2 + i / 8, f"rate {i}") for i in range(5)]


def shared_rate():
    return models.switching_rate(im.Parameter(1 / 2, 2, name="rate"))


def assert_inside(inner, outer):
    assert np.all(outer.lower <= inner.lower)
    assert np.all(inner.upper <= outer.upper)


@pytest.mark.parametrize("rtol", [1e-3, 1e-6])
def test_the_switching_rate_peaks_inside_its_range(rtol):
    bounds = shared_rate().homogeneous().probability(1, 1, rtol=rtol)
    assert_encloses(bounds, 2 / mpmath.e**2, 1 / mpmath.e)
    assert bounds.upper_error <= rtol / math.e
    assert bounds.lower_parameters == {"rate": 2}
    assert bounds.upper_parameters["rate"] == pytest.approx(1, abs=1e-3)


def test_each_time_and_start_state_has_its_own_best_rate():
    times = np.array([0, 0.25, 0.8, 1.5, 3])
    bounds = shared_rate().with_initial(None).homogeneous().probability(1, times)
    rates = np.linspace(0.5, 2, 1501)[:, None]
    stay = np.exp(-rates * times)
    assert_spans(bounds, np.stack([rates * times * stay, stay, 0 * stay], axis=2), 1e-6)
    best = bounds.at(0).upper_parameters["rate"]
    assert best[1:] == pytest.approx([2, 1 / 0.8, 1 / 1.5, 0.5], rel=0.05)


@pytest.mark.parametrize(
    ("reward", "corners"),
    [
        ("failed", (6.417186e-5, 3.056971e-3)),
        (im.Jumps(None, "failed"), (2.379827e-8, 1.235274e-6)),
    ],
)
def test_the_safety_function_is_best_and_worst_at_its_corners(reward, corners):
    chain = models.safety_function().homogeneous()
    bounds = chain.time_average(reward, chain.duration)
    assert_encloses(bounds, *corners, rtol=5e-7)
    assert bounds.upper_error <= 1e-3 * bounds.upper
    worst = chain.with_parameters(**bounds.upper_parameters).time_average(reward, chain.duration)
    assert worst.upper == pytest.approx(corners[1], rel=2e-6)


def test_the_safety_functions_mean_time_with_tests_for_ever():
    bounds = models.safety_function(periods=math.inf).homogeneous().hitting_time("failed")
    assert_encloses(bounds, 690080.9, 12308143, rtol=1e-7)


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_grid_of_constants_fills_the_bounds_of_every_query(seed, discrete):
    transitions, f = random_model(seed, discrete)
    a, b = im.Parameter(0.2, 0.8, name="a"), im.Parameter(0.3, 0.9, name="b")
    chain = sets.chain_class(discrete).from_transitions(list(transitions(a, b)), initial=0)

    def at(a, b):
        return answers(matrix_of(transitions(a, b), discrete), discrete, f)

    grid = itertools.product(np.linspace(0.2, 0.8, 21), np.linspace(0.3, 0.9, 21))
    values = np.array([at(*point) for point in grid])
    both = zip(questions(chain.homogeneous(), f), questions(chain, f), strict=True)
    for i, (constant, general) in enumerate(both):
        assert_spans(constant, values[:, i], 5e-3)
        assert_inside(constant, general)
        assert at(**constant.lower_parameters)[i] <= constant.lower + constant.lower_error + 1e-12
        assert at(**constant.upper_parameters)[i] >= constant.upper - constant.upper_error - 1e-12


@may_miss
@pytest.mark.parametrize("kind", [kind for kind in sets.KINDS if "parameters" not in kind])
def test_every_set_has_a_real_matrix_at_the_inner_end(kind):
    example, f = sets.example(kind), np.array([0.3, 1.0, 0.0, 0.6])
    chain, t, discrete = example.chain.with_initial(0), example.horizon, example.discrete
    bounds = chain.homogeneous().expectation(f, t, rtol=0.02, witness=True)
    ((_, least),), ((_, most),) = bounds.lower_witness, bounds.upper_witness
    assert_in_set(least, example)
    assert_in_set(most, example)
    low, high = (evaluate([(t, matrix)], discrete, f=f)[0] for matrix in (least, most))
    assert bounds.lower - 1e-13 <= low <= bounds.lower + bounds.lower_error + 1e-13
    assert bounds.upper + 1e-13 >= high >= bounds.upper - bounds.upper_error - 1e-13


@may_miss
@pytest.mark.parametrize("kind", ["continuous vertices", "discrete vertices"])
def test_gradients_find_what_a_general_optimiser_does(kind):
    example, f = sets.example(kind), np.array([0.3, 0.9, 0.1, 0.6])
    corners = np.array([rows.vertices() for rows in example.row_sets], float)

    def value(shares, i, sign):
        a, b = shares.reshape(2, 4, 1)
        matrix = a * corners[:, 0] + (1 - a) * (b * corners[:, 1] + (1 - b) * corners[:, 2])
        return sign * answers(matrix, example.discrete, f)[i]

    for i, bounds in enumerate(questions(example.chain.with_initial(0).homogeneous(), f)):
        found = (minimize(value, [0.5] * 8, (i, sign), bounds=[(0, 1)] * 8) for sign in (1, -1))
        least, most = (abs(result.fun) for result in found)
        assert bounds.lower - 1e-12 <= least <= most <= bounds.upper + 1e-12
        assert bounds.lower + bounds.lower_error <= least * (1 + 1e-3)
        assert bounds.upper - bounds.upper_error >= most * (1 - 1e-3)


@pytest.mark.parametrize("kind", [kind for kind in sets.KINDS if "parameters" not in kind])
def test_unbounded_time_leaves_independent_rows_no_gap(kind):
    chain = sets.example(kind).chain
    constant, general = chain.homogeneous().hitting_time(3), chain.hitting_time(3)
    assert_encloses(constant, general.lower, general.upper, rtol=1e-6)


def test_a_constant_chains_limit_is_its_long_run_average():
    # Erreygers and De Bock 2021; a chain that may vary reaches 0.703.
    bounds = models.steerable().homogeneous().probability("b", math.inf)
    assert_encloses(bounds, 1 / 111, 0.09082652, rtol=1e-7)


def test_a_periodic_chain_has_its_average_for_a_limit_beside_finite_times():
    # It alternates, so it is in state 0 at the even times and for half of the time.
    flip = im.DiscreteChain.from_matrix([[0, 1], [1, 0]], initial=0).homogeneous()
    shares = np.array([0, 0.5, 1])
    assert_encloses(flip.probability({0}, [3, math.inf, 4]), shares, shares)


@pytest.mark.parametrize("first", [(0.5, 2), im.Parameter(0.5, 2, name="first")])
def test_a_few_intervals_are_split_like_parameters_and_beside_them(first):
    chain = im.ContinuousChain.from_transitions([(0, 1, first), (1, 2, (0.5, 2))], initial=0)
    a, b = np.linspace(0.5 + 1e-6, 2 - 1e-6, 2001)[:, None], np.array([0.5, 2])
    values = a * np.exp(-a) * np.expm1(a - b) / (a - b)
    assert_spans(chain.homogeneous().probability(1, 1), values.ravel(), 1e-5)


def test_intervals_of_probabilities_are_split_too():
    transitions = [(0, 0, (0, 1)), (0, 1, (0.1, 0.9)), (1, 2, 1)]
    chain = im.DiscreteChain.from_transitions(transitions, initial=0)
    # Stay twice, then move: p (1 - p)² is greatest at 1/3.
    assert_encloses(chain.homogeneous().probability(1, 3), 0.009, 4 / 27, rtol=1e-14)


def test_a_chain_used_in_two_phases_has_one_matrix():
    def leaving(**names):
        return im.ContinuousChain.from_transitions([("in", "out", (0.1, 3))], **names)

    idle = im.ContinuousChain.from_transitions([], states=["in", "out"]).with_initial("in")
    one, other, swap = leaving(states=["out", "in"]), leaving(), {"in": "out", "out": "in"}
    same, apart = (
        im.PhasedChain([(idle, 1), (one, 1), swap, (second, 1)]).homogeneous().probability("in", 3)
        for second in (one, other)
    )
    assert_encloses(same, -math.expm1(-3) * math.exp(-3), 1 / 4, rtol=1e-14)
    assert apart.upper == pytest.approx(-math.expm1(-3) * math.exp(-0.1), rel=1e-3)


def test_a_gap_that_stays_is_reported_as_the_error():
    ball = im.ContinuousChain.from_ball(
        [[0, 1.25, 0], [0, 0, 1.25], [0, 0, 0]], 1.5, True, initial=0
    )
    with pytest.warns(im.ToleranceWarning, match="valid"):
        bounds = ball.homogeneous().probability(1, 1, witness=True)
    assert not bounds.converged
    assert bounds.upper == ball.probability(1, 1).upper
    attained = expm(dense(bounds.upper_witness[0][1]))[0, 1]
    assert bounds.upper - bounds.upper_error == pytest.approx(attained, rel=1e-6)


@pytest.mark.parametrize("seconds", [0, 0.05])
def test_a_search_that_time_cuts_short_keeps_valid_bounds(seconds):
    with pytest.warns(im.ToleranceWarning, match="max_seconds"):
        bounds = models.parallel_jobs(6).homogeneous().probability("second", 1, max_seconds=seconds)
    assert_encloses(bounds, (2 / mpmath.e**2) ** 6, mpmath.e**-6, converged=False)


def test_a_monotone_model_costs_a_few_general_bounds():
    rates = [im.Parameter(1, 2, name=f"rate {i}") for i in range(6)]
    chain = im.ContinuousChain.from_transitions([(i, i + 1, rates[i % 6]) for i in range(12)])
    constant, general = (c.probability(12, 5, initial=0) for c in (chain.homogeneous(), chain))
    assert set(constant.upper_parameters.values()) == {2}
    assert constant.evaluations < 10 * general.evaluations


def test_threads_and_pickling_change_nothing():
    chain = shared_rate().homogeneous()
    twin = pickle.loads(pickle.dumps(chain))
    assert_identical(chain.probability(1, 1, threads=1), twin.probability(1, 1, threads=3))


def test_what_has_no_constant_reading_is_refused():
    chain = shared_rate()
    with refused("lumped", "detailed"):
        chain.lump(lambda state: state == 1).homogeneous()
    with refused("lumped", "detailed"):
        chain.homogeneous().lump(lambda state: state == 1)
    with refused("initial="):
        chain.with_initial(None).homogeneous().probability(1, 1, witness=True)
    with refused("rtol"):
        chain.homogeneous().probability(1, 1, rtol=-1)


def test_a_remainder_keeps_the_decimal_behind_the_rest_of_its_row():
    # As a float, the first interval leaves only 1.99996e-12 for the second.
    p = im.Parameter(0.25, 0.75)
    rare = [(0, 0, (0.999999999998, 1)), (0, 1, (0, 1))]
    then = [(1, 2, p), (1, 4, 1 - p), (2, 3, 1 - p), (2, 4, p), (3, 4, 1)]
    chain = im.DiscreteChain.from_transitions(rare + then, initial=0)
    assert 2e-12 / 4 <= chain.homogeneous().probability({3}, 3, rtol=1e-6).upper < 5.01e-13


def test_a_set_of_initial_laws_converges_on_a_curve_from_time_zero():
    chain = im.ContinuousChain.from_transitions([(1, 0, (0, 1 / 2))])
    laws = {0: (0.75, 1), 1: (0, 0.25)}
    bounds = chain.homogeneous().hitting_probability({1}, [0, 0, 1], initial=laws)
    assert bounds.converged
    assert_encloses(bounds, [0] * 3, [0.25] * 3)


@may_miss
def test_a_mixed_member_is_valued_under_its_best_initial_law():
    """The chance to be in 1 after two steps is p (1 - p), which peaks between the two rows."""
    matrices = [[[1 - p, p, 0], [0, 0, 1], [0, 0, 1]] for p in (0.125, 0.75)]
    chain = im.DiscreteChain.from_vertices(matrices, initial={0: (0.5, 0.75), 2: (0.25, 0.5)})
    bounds = chain.homogeneous().probability(1, 2)
    assert bounds.upper - bounds.upper_error == pytest.approx(0.75 / 4, rel=1e-4)
    assert bounds.upper - bounds.upper_error <= 0.75 / 4 <= bounds.upper


def test_five_interior_optima_are_found_and_proved():
    """Each job is in its second stage with the chance rate * exp(-rate)."""
    jobs = [((i, stage), (i, stage + 1), rate) for i, rate in enumerate(RATES) for stage in (0, 1)]
    start = {(i, 0): 1 / 5 for i in range(5)}
    chain = im.ContinuousChain.from_transitions(jobs, initial=start).homogeneous()
    bounds = chain.probability({(i, 1) for i in range(5)}, 1)
    least = sum(rate.high * mpmath.exp(-rate.high) for rate in RATES) / 5
    assert_encloses(bounds, least, 1 / mpmath.e, rtol=1e-15)


def test_a_product_of_interior_optima_is_too():
    bounds = models.parallel_jobs(4).homogeneous().probability("second", 1)
    assert_encloses(bounds, (2 / mpmath.e**2) ** 4, mpmath.e**-4)


def test_a_parameter_of_a_reward_is_one_with_that_of_the_rates():
    """The mean time in the second stage is 1 / rate, so the reward comes to 1 + cost / rate."""
    chain, cost = shared_rate().homogeneous(), im.Parameter(1, 2, "cost")
    reward = {1: chain.parameters[0] + cost}
    bounds = chain.accumulated(reward, witness=True)
    assert_encloses(bounds, 1.5, 5)
    assert bounds.upper_parameters == {"rate": 0.5, "cost": 2}
    assert bounds.upper_witness.value == pytest.approx(5, rel=1e-6)
    swept = chain.across({"rate": [(0.5, 1), (1, 2)]}).accumulated(reward)
    assert swept.lower == pytest.approx([2, 1.5], rel=1e-3)
    assert swept.upper == pytest.approx([5, 3], rel=1e-3)


def test_only_the_last_input_of_priority_gates_needs_a_search():
    """Four parts must all fail before the last of three. The corners are extreme for those four."""
    early = [im.Component(f"a{i}", failure=(0.5, 4)) for i in range(4)]
    late = [im.Component(f"b{i}", failure=(0.5, 4)) for i in range(3)]
    inner = im.PriorityAnd(early[2] & early[3], im.And(*late))
    system = im.System(im.PriorityAnd(early[0] & early[1], inner)).homogeneous()
    bounds = system.probability("failed", 2)

    times = (np.arange(2000) + 0.5) / 1000

    def chance(early, late):
        failed = 1 - np.exp(-np.outer(late, times))
        density = failed.prod(axis=0) * (np.array(late)[:, None] * (1 / failed - 1)).sum(axis=0)
        return 2 * np.mean((1 - np.exp(-early * times)) ** 4 * density)

    grid = itertools.combinations_with_replacement(np.geomspace(0.5, 4, 19), 3)
    assert_spans(bounds, [chance(early, late) for late in grid for early in (0.5, 4)], 2e-3)


def test_a_gap_that_general_bounds_close_quickly_is_not_left_to_polynomials():
    """Wide ranges and a long memory make each polynomial dear here, and a poor guide."""
    a, b, c = im.Parameter(0.03, 0.1), im.Parameter(0, 0.1), im.Parameter(0, 1)
    rows = {
        0: {1: a, 2: 2 * a, 4: b},
        1: {3: (1 - c) * b, 4: 2 * a},
        2: {0: a, 1: a + b, 3: a},
        3: {1: b, 2: (1 - c) * a},
        4: {0: (1 - c) * b, 1: 2 * a, 3: 2 * a},
    }
    moves = [(x, y, chance) for x, row in rows.items() for y, chance in row.items()]
    stays = [(x, x, 1 - sum(row.values())) for x, row in rows.items()]
    chain = im.DiscreteChain.from_transitions(moves + stays).homogeneous()
    bounds = chain.accumulated({2: -1, 4: 1}, discount_rate=0.0125)
    assert bounds.converged and bounds.evaluations < 1e6
