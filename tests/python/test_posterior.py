"""Hidden chains: filtering, smoothing and prediction."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest

import imarkov as im
import models
import oracles
import sets
from checks import assert_consistent, assert_digits, assert_encloses, assert_precise, refused

POSITIVE_TEST = [0.05, 0.9]
RATES = [[-1.5, 1, 0.5], [0.25, -0.5, 0.25], [2, 0, -2]]
PROBABILITIES = [[0.5, 0.25, 0.25], [0.125, 0.75, 0.125], [0.5, 0, 0.5]]


def forward_backward(step, law, f, t, observations):
    """The precise posterior at 60 digits. `step(gap)` is the transition matrix."""

    def weighted(values):
        now, weights = 0, mpmath.matrix([law])
        for time, factor in sorted([*observations, (t, values)], key=lambda pair: pair[0]):
            weights, now = weights * step(time - now), time
            weights = mpmath.matrix([[w * mpmath.mpf(v) for w, v in zip(weights, factor)]])
        return sum(weights)

    return weighted(f) / weighted([1] * len(law))


def precise(discrete):
    matrix = mpmath.matrix(PROBABILITIES if discrete else RATES)
    steps = {}

    def step(gap):
        if gap not in steps:
            steps[gap] = matrix**gap if discrete else mpmath.expm(matrix * gap)
        return steps[gap]

    return sets.chain_class(discrete).from_matrix(PROBABILITIES if discrete else RATES), step


def excess(model, f, level, t, observations):
    """The least expectation of (f - level) times the likelihoods, from each start state."""
    events = sorted([*observations, (t, None)], key=lambda pair: pair[0])
    values, now = ([1] * len(f),) * 2, events[-1][0]
    for time, likelihood in reversed(events):
        low, high = oracles.backward(model, values, now - time)
        factors = [Fraction(v) - level for v in f] if likelihood is None else likelihood
        products = [
            [
                Fraction(c) * v
                for c in (factor if isinstance(factor, tuple) else [factor])
                for v in ends
            ]
            for factor, *ends in zip(factors, low, high)
        ]
        values, now = ([*map(min, products)], [*map(max, products)]), time
    return oracles.backward(model, values, now)[0]


def test_two_positive_tests_give_the_computed_posterior():
    chain = models.healthy_and_sick(initial="healthy")
    bounds = chain.posterior("sick", 2, [(1, POSITIVE_TEST), (2, POSITIVE_TEST)], rtol=1e-8)
    assert_digits(bounds, "0.3207769", "0.8873354")


@pytest.mark.parametrize("discrete", [False, True])
def test_a_precise_chain_agrees_with_forward_backward_at_every_time(discrete):
    chain, step = precise(discrete)
    rng = np.random.default_rng(1)
    observations = [(time, rng.random(3).tolist()) for time in [7, 0, 1, 3, 3, 4, 12, 9, 10]]
    law, f, times = [0.25, 0.25, 0.5], [1, -2, 0.5], [15, 0, 2, 3, 12, 8]
    bounds = chain.posterior(f, times, observations, initial=law)
    assert_precise(bounds, [forward_backward(step, law, f, t, observations) for t in times])
    each = chain.posterior(f, 3, observations)
    assert_precise(
        each, [forward_backward(step, x, f, 3, observations) for x in np.eye(3).tolist()]
    )


@pytest.mark.parametrize("t", [0, 1, 2, 3])
def test_a_tiny_imprecise_chain_agrees_with_enumerating_every_process(t):
    """A process picks an end of the interval for each history, so there are 2 ** 7."""
    rises = [[Fraction(1, 4), Fraction(1, 2)], [Fraction(5, 8), Fraction(7, 8)]]
    likelihoods = {1: [0.25, 0.75], 2: [0.5, 0.125]}
    histories = [(0, *rest) for k in range(3) for rest in itertools.product((0, 1), repeat=k)]
    posteriors = []
    for picks in itertools.product((0, 1), repeat=len(histories)):
        rise = {history: rises[history[-1]][pick] for history, pick in zip(histories, picks)}
        mass = [0, 0]
        for path in ((0, *rest) for rest in itertools.product((0, 1), repeat=3)):
            steps = [rise[path[:k]] if path[k] else 1 - rise[path[:k]] for k in (1, 2, 3)]
            seen = [Fraction(values[path[time]]) for time, values in likelihoods.items()]
            mass[path[t]] += math.prod(steps + seen)
        posteriors.append(mass[1] / sum(mass))
    chain = im.DiscreteChain.from_intervals(
        [[1 / 2, 1 / 4], [1 / 8, 5 / 8]], [[3 / 4, 1 / 2], [3 / 8, 7 / 8]], initial=0
    )
    assert_encloses(chain.posterior({1}, t, likelihoods), min(posteriors), max(posteriors))


@pytest.mark.parametrize("t", [1, 2])
@pytest.mark.parametrize("least", [0, 0.25])
def test_imprecise_sensors_agree_with_enumerating_every_process(t, least):
    """A process picks an end for each of 3 rows and 6 likelihoods. Some avoid the evidence."""
    rises = [[Fraction(1, 4), Fraction(1, 2)], [Fraction(5, 8), Fraction(7, 8)]]
    sensors = {1: [(least, 0.5), (0.5, 0.75)], 2: [(least, 1), (least / 2, 0.25)]}
    paths = list(itertools.product((0, 1), repeat=2))
    posteriors = []
    for start, *rise in itertools.product(rises[0], *rises):
        for first in itertools.product(*sensors[1]):
            for second in itertools.product(*sensors[2] * 2):
                mass = [0, 0]
                for (x, y), last in zip(paths, second):
                    steps = (start if x else 1 - start) * (rise[x] if y else 1 - rise[x])
                    mass[(x, y)[t - 1]] += steps * Fraction(first[x]) * Fraction(last)
                posteriors += [mass[1] / sum(mass)] if any(mass) else []
    chain = im.DiscreteChain.from_intervals(
        [[1 / 2, 1 / 4], [1 / 8, 5 / 8]], [[3 / 4, 1 / 2], [3 / 8, 7 / 8]], initial=0
    )
    phased = im.PhasedChain([(chain, 1), (chain, 1)]).with_initial(0)
    for model in (chain, phased):
        assert_encloses(model.posterior({1}, t, sensors), min(posteriors), max(posteriors))


def test_an_imprecise_sensor_has_several_forms_and_serves_every_reading():
    """The chain is in 1 with a probability from 1/4 to 1/2, so the odds run from 1/3 to 3."""
    p = im.Parameter(0.25, 0.5, "p")
    chain = im.DiscreteChain.from_transitions([(0, 0, 1 - p), (0, 1, p)], initial=0)
    sensor = [(0.25, 0.75), 0.75]
    frame = pd.DataFrame({"upper": [0.75, 0.75], "lower": [0.75, 0.25]}, index=[1, 0])
    table = np.array([[0.25, 0.75], [0.75, 0.75]])
    for form in (sensor, dict(enumerate(sensor)), sensor.__getitem__, table, frame):
        assert_encloses(chain.posterior({1}, 1, [(1, form)]), 0.25, 0.75)
    assert_encloses(chain.homogeneous().posterior({1}, 1, [(1, sensor)]), 0.25, 0.75)
    named = im.DiscreteChain.from_matrix([[0.5, 0.5]] * 2, states=[(0, 1), (1, 2)], initial=(0, 1))
    unlabelled = frame.sort_index().reset_index(drop=True)
    assert_encloses(named.posterior({(1, 2)}, 1, [(1, unlabelled)]), 0.5, 0.75)
    with refused("the state itself"):
        named.posterior({(1, 2)}, 1, [(1, lambda state: state)])
    swept = chain.across({"p": [0.5]}).posterior({1}, 1, [(1, sensor)])
    assert (swept.lower[0], swept.upper[0]) == pytest.approx((0.5, 0.75), rel=1e-5)
    with refused("state 0", "time 1", "swap"):
        chain.posterior({1}, 1, [(1, {0: (0.75, 0.25)})])


@pytest.mark.parametrize("kind", sets.KINDS)
def test_the_excess_changes_sign_inside_the_reported_enclosure(kind):
    example, f = sets.example(kind), np.array([0, 1, 0.25, -0.5])
    unit = 1 if example.discrete else 0.125
    observations = [(unit, [0.5, 1, 0.25, 0]), (3 * unit, [0.125, 0.5, 1, 0.25])]
    assert_sign_changes(example, f, 2 * unit, observations)


@pytest.mark.parametrize(
    "kind", ["discrete precise", "discrete vertices", "discrete sparse ball", "continuous precise"]
)
def test_the_excess_changes_sign_there_with_imprecise_sensors_too(kind):
    example, f = sets.example(kind), np.array([0, 1, 0.25, -0.5])
    unit = 1 if example.discrete else 0.125
    sensors = [[(0.25, 0.5), 1, (0, 0.25), 0], [(0.5, 1), 0.5, 1, (0.25, 2)], [(0, 1), 1, 1, 0.5]]
    assert_sign_changes(example, f, 2 * unit, list(zip([unit, 2 * unit, 3 * unit], sensors)))


def assert_sign_changes(example, f, t, observations):
    bounds = example.chain.posterior(f, t, observations, initial=0)
    assert bounds.converged
    for sign, end, error in [
        (1, bounds.lower, bounds.lower_error),
        (-1, bounds.upper, bounds.upper_error),
    ]:
        outer = Fraction(sign * end)
        before, after = (
            excess(example.model, sign * f, level, t, observations)[0]
            for level in (outer, outer + Fraction(error) + Fraction(1, 10**20))
        )
        assert before >= -oracles.ACCURACY and after < 0


@pytest.mark.parametrize("discrete", [False, True])
def test_ten_thousand_observations_do_not_underflow(discrete):
    chain, step = precise(discrete)
    symbols = [[0.01, 0.002, 0.03], [0.02, 0.01, 0.001]]
    drawn = np.random.default_rng(2).integers(0, 2, 10_000)
    observations = [(time, symbols[symbol]) for time, symbol in enumerate(drawn.tolist(), 1)]
    for t in (3, 10_000):
        exact = forward_backward(step, [1, 0, 0], [0, 1, 0], t, observations)
        assert_precise(chain.posterior({1}, t, observations, initial=0), exact)


def test_an_imprecise_filter_forgets_its_distant_past():
    chain = models.healthy_and_sick(initial="healthy")
    tests = [(week, POSITIVE_TEST if week % 7 < 2 else [0.95, 0.1]) for week in range(1, 10_004)]
    long, short = (chain.posterior("sick", n, tests[:n]) for n in (10_003, 203))
    assert long.converged and 0 < long.lower < long.upper < 1
    assert tuple(long) == pytest.approx(tuple(short), rel=3e-6)


def test_the_work_for_every_time_of_a_record_is_linear_in_its_length():
    chain = precise(discrete=True)[0]

    def work(length):
        observations = [(time, [0.5, 0.25, 1]) for time in range(length)]
        return chain.posterior({1}, range(length), observations, initial=0).evaluations

    assert work(1000) < 12 * work(100)


def test_without_observations_it_is_the_expectation():
    chain = models.healthy_and_sick()
    assert_consistent(chain.posterior("sick", [0, 1], []), chain.probability("sick", [0, 1]))


def test_rare_evidence_keeps_its_digits():
    """Reaching state 5 has a probability of about 1e-62."""
    rates = np.diag([1e-12] * 5, 1) + np.diag([1.0] * 5, -1)
    generator = mpmath.matrix(rates.tolist())
    for x in range(6):
        generator[x, x] = -sum(generator[x, :])
    law, seen = [1, 0, 0, 0, 0, 0], [(2, [0, 0, 0, 0, 0, 1])]
    f = [0, 0, 1, 0, 0, 0]
    exact = forward_backward(lambda gap: mpmath.expm(generator * gap), law, f, 1, seen)
    chain = im.ContinuousChain.from_matrix(rates, initial=0)
    assert_precise(chain.posterior(f, 1, seen), exact, rtol=1e-12)


@pytest.mark.parametrize("event", [{1}, {0}])
def test_a_posterior_near_either_end_keeps_its_digits(event):
    chain = im.DiscreteChain.from_matrix([[0.5, 0.5], [0, 1]], initial=0)
    bounds = chain.posterior(event, 1, [(1, [1, 2.0**-30])])
    rare = Fraction(1, 2**30 + 1)
    assert_precise(bounds, rare if event == {1} else 1 - rare)
    assert bounds.upper - bounds.lower < 2e-15


def test_surviving_a_thousand_lifetimes_does_not_underflow():
    """Both states die at the same rate, so survival says nothing about which one it is."""
    chain = im.ContinuousChain.from_transitions(
        [("a", "b", 1), ("b", "a", 3), ("a", "dead", 1), ("b", "dead", 1)], initial="a"
    )
    assert_precise(chain.posterior("b", 1000, [(1000, im.Not("dead"))]), Fraction(1, 4))


def test_a_start_state_that_the_evidence_all_but_rules_out_gets_its_own_answer():
    chain = im.DiscreteChain.from_matrix([[1, 0, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]])
    observations = [(time, [1, 2.0**-40, 3 * 2.0**-40]) for time in range(1, 101)]
    assert_precise(chain.posterior({2}, 1, observations), [0, 0.75, 0.75])


@pytest.mark.parametrize("unit", [5e-324, 2.0**330])
def test_only_the_ratios_of_a_likelihood_matter(unit):
    chain = im.DiscreteChain.from_matrix(np.eye(2), initial=[0.5, 0.5])
    assert_precise(chain.posterior({1}, 1, [(1, [unit, 3 * unit])]), 0.75)


def test_a_rare_initial_state_keeps_its_digits():
    chain = im.DiscreteChain.from_matrix(np.eye(3), initial=[1, 2.0**-70, 3 * 2.0**-70])
    assert_precise(chain.posterior({2}, 0, [(0, im.Not(0))]), 0.75)


@pytest.mark.parametrize("discrete", [False, True])
def test_evidence_that_a_process_can_avoid_still_gives_sharp_bounds(discrete):
    """Whenever the process leaves, it ends in 2 and 3 in the proportions that state 1 allows."""
    stay = [(0, 0, (0, 1))] if discrete else []
    chain = sets.chain_class(discrete).from_transitions(
        [*stay, (0, 1, (0, 0.5)), (1, 2, (0.25, 0.5)), (1, 3, (0.5, 0.75))], initial=0
    )
    assert_encloses(chain.posterior({2}, 3, [(3, {2, 3})]), 0.25, 0.5)


def test_a_shared_rate_that_may_vanish_cancels_from_the_posterior():
    rate = im.Parameter(0, 1)
    chain = im.ContinuousChain.from_transitions([(0, 1, rate), (0, 2, 3 * rate)], initial=0)
    assert_precise(chain.posterior({1}, 1, [(1, {1, 2})]), 0.25)


def test_an_initial_set_may_give_the_evidence_no_probability():
    chain = im.DiscreteChain.from_matrix([[1, 0, 0], [0, 0.25, 0.75], [0, 0, 1]])
    bounds = chain.posterior({2}, 1, [(1, {1, 2})], initial={0: (0, 1), 1: (0, 1)})
    assert_precise(bounds, 0.75)


def test_a_state_that_was_seen_is_certain():
    bounds = models.healthy_and_sick().posterior("sick", 1, [(1, "sick")])
    assert bounds.lower.tolist() == bounds.upper.tolist() == [1, 1]


def test_phases_and_their_jumps_are_part_of_the_record():
    chain, step = precise(discrete=False)
    phased = im.PhasedChain([(chain, 1), {2: 0}], repeat=3)
    reset = mpmath.matrix([[1, 0, 0], [0, 1, 0], [1, 0, 0]])
    first, second = mpmath.diag([0.5, 1, 0.25]), mpmath.diag([1, 0.125, 0.5])
    before = mpmath.matrix([[1, 0, 0]]) * step(1) * reset * first * step(0.5)
    after = step(0.5) * reset * step(0.75) * second * mpmath.ones(3, 1)
    bounds = phased.posterior({2}, 1.5, [(1, [0.5, 1, 0.25]), (2.75, [1, 0.125, 0.5])], initial=0)
    assert_precise(bounds, before[2] * after[2] / (before * after)[0])
    with refused("impossible", "time 2.0"):
        phased.posterior({0}, 1, [(2, {2})], initial=0)


def test_impossible_evidence_names_the_observation():
    wear = im.ContinuousChain.from_transitions([("new", "worn", (0, 1))])
    with refused("impossible", "time 3.0"):
        wear.posterior("new", 1, [(2, "worn"), (3, "new"), (4, "new")], initial="new")
    with refused("state 'worn'", "impossible", "initial"):
        wear.posterior("new", 1, [(2, "new")])
    with refused("impossible", "time 2.0"):
        wear.posterior("new", 1, [(2, [0, 0])])
    swap = im.DiscreteChain.from_matrix([[0, 1], [1, 0]], initial=0)
    with refused("impossible"):
        swap.posterior({0}, 1, [(10**9, {1})])


@pytest.mark.parametrize(
    ("t", "observations", "mentions"),
    [
        (1, [(1, [-1, 1])], ["'healthy'", "negative"]),
        (1, [(1, [1, math.nan])], ["'sick'", "finite"]),
        (1, [(1, [1, 1, 1])], ["observation 0", "2 states"]),
        (1, [(1, "sik")], ["observation 0", "'sick'"]),
        (1, [(-1, "sick")], ["negative"]),
        (1, (1, "sick"), ["(time, likelihood)"]),
        (1, None, ["(time, likelihood)"]),
        (math.inf, [(1, "sick")], ["finite"]),
    ],
)
def test_bad_observations_are_refused(t, observations, mentions):
    with refused(*mentions):
        models.healthy_and_sick().posterior("sick", t, observations)


@pytest.mark.parametrize("options", [{"max_seconds": 0}, {"rtol": 1e-30, "atol": 0}])
def test_a_tolerance_out_of_reach_gives_valid_bounds_and_a_warning(options):
    chain, step = precise(discrete=False)
    observations = [(time, [0.5, 0.25, 1]) for time in range(3000)]
    with pytest.warns(im.ToleranceWarning):
        bounds = chain.posterior({1}, 0.5, observations, initial=0, **options)
    exact = forward_backward(step, [1, 0, 0], [0, 1, 0], 0.5, observations)
    assert_encloses(bounds, exact, exact, converged=False)


def test_a_posterior_that_runs_out_of_time_says_so():
    chain, _ = precise(discrete=False)
    observations = [(time, [0.5, 0.25, 1]) for time in range(3000)]
    with pytest.warns(im.ToleranceWarning, match="max_seconds ran out.*raise max_seconds"):
        chain.posterior({1}, 0.5, observations, initial=0, max_seconds=0)


def test_a_bound_that_only_vanishing_evidence_approaches_is_still_reached():
    """A process that leaves 0 at the very end has had no time to go on from 1 to 2.

    Leaving only at the very start gives the other bound.
    """
    chain = im.ContinuousChain.from_transitions([(0, 1, (0, 1)), (1, 2, 1)], initial=0)
    bounds = chain.posterior([0, 1, 2], 1, [(1, {1, 2})])
    assert_encloses(bounds, 1, 2 - mpmath.exp(-1))


def test_rare_evidence_after_billions_of_holding_times_keeps_its_digits():
    """In the long run a state's odds against state 0 are its rate in over its rate out."""
    chain = im.ContinuousChain.from_transitions(
        [(0, 1, 1e-6), (1, 0, 3600), (0, 2, 2e-6), (2, 0, 1000)], initial=0
    )
    odds = Fraction(1e-6) / 3600, Fraction(2e-6) / 1000
    bounds = chain.posterior({1}, 1e6, [(5e5, {1, 2}), (1e6, {1, 2})])
    assert_precise(bounds, odds[0] / sum(odds))
    assert bounds.evaluations < 10**7


@pytest.mark.parametrize(("units", "repair"), [(6, 0.1), (6, 100), (9, 10)])
def test_twelve_inspections_of_a_stiff_plant_agree_with_its_count_of_failed_units(units, repair):
    """The units are alike, so the best rows depend on their count alone."""

    def ask(transitions, down):
        alarm = np.where(down > 0, 0.9, 0.05)
        seen = [(730 * month, 1 - alarm if month % 4 else alarm) for month in range(1, 13)]
        chain = im.ContinuousChain.from_transitions(transitions, states=range(len(down)), initial=0)
        return chain.posterior(1.0 * (down >= 2), 730 * 12, seen)

    fails, mends = np.array([2**-13, 2**-12]), np.array([1, 2]) * repair
    states, counts = range(2**units), range(units)
    flips = [(x, x ^ 1 << k, tuple(mends if x >> k & 1 else fails)) for x in states for k in counts]
    rises = [(n, n + 1, tuple((units - n) * fails)) for n in counts]
    falls = [(n + 1, n, tuple((n + 1) * mends)) for n in counts]
    plant = ask(flips, np.array([x.bit_count() for x in states]))
    assert_consistent(plant, ask(rises + falls, np.arange(units + 1)))
    assert plant.converged and plant.evaluations < 300_000


@pytest.mark.parametrize("t", [2, 4])
def test_a_posterior_across_changes_of_row_is_cheap_and_brackets_the_exact_one(t):
    example, f = sets.example("continuous dense intervals"), np.array([1, 0.75, 0, 0.875])
    observations = [(1, [0.5, 1, 0.25, 0]), (2, [0.125, 0.5, 1, 0.25])]
    bounds = example.chain.posterior(f, t, observations, initial=0, rtol=1e-8)
    assert bounds.converged and bounds.evaluations < 200_000
    levels = [Fraction(bounds.lower) + Fraction(error) for error in (0, bounds.lower_error)]
    before, after = (excess(example.model, f, level, t, observations)[0] for level in levels)
    assert before >= 0 > after


def test_evidence_that_the_start_state_has_hardly_had_time_for_still_converges():
    a, b, c = im.Parameter(0.6, 2), im.Parameter(0.9, 3), im.Parameter(0, 1)
    rows = [
        {1: b, 2: (1 - c) * a, 3: a + b, 4: c * a},
        {0: 2 * a, 3: 2 * a, 4: (1 - c) * b},
        {0: (1 - c) * b, 4: b},
        {0: 2 * a, 1: a, 2: a, 4: c * a},
        {0: 2 * a, 1: a + b, 2: (1 - c) * a, 3: 2 * a},
    ]
    transitions = [(x, y, rate) for x, row in enumerate(rows) for y, rate in row.items()]
    chain = im.ContinuousChain.from_transitions(transitions, initial=0)
    seen = [(7.34e-6, [0, 1, 1, 0.2, 1])]
    assert chain.posterior([0, 0, 0, -1e6, -1], 8.59e-3, seen).converged


def test_a_state_that_may_wait_for_ever_has_the_bound_of_the_state_that_it_leads_to():
    """The best process leaves 1 at the very start or never, and then hurries until the time 1/2."""
    chain = im.ContinuousChain.from_transitions([(1, 2, (0, 10)), (2, 0, (1, 2))], initial=1)
    bounds = chain.posterior({0}, 0.5, [(8, {0})])
    early, late = 1 - mpmath.exp(-1), mpmath.exp(-1) * (1 - mpmath.exp(-7.5))
    assert_encloses(bounds, 0, early / (early + late))


def test_a_long_run_is_not_cut_once_the_evidence_can_no_longer_be_avoided():
    """After a million holding times the chance of 2 is its rate in over the sum of the rates."""
    chain = im.ContinuousChain.from_transitions(
        [(0, 1, (0, 1)), (1, 2, (1, 3)), (2, 1, 1)], initial=0
    )
    bounds = chain.posterior({2}, 1e6, [(1, {1, 2})])
    assert_encloses(bounds, 0.5, 0.75)
    assert bounds.evaluations < 10**6


def test_a_state_that_may_stay_or_go_anywhere_keeps_its_exact_sign():
    """The extreme processes leave 0 at the very time of the observation, for 1 or for 2."""
    rates = [[0, 0, 0], [0, 0, 1], [0, 1, 0]]
    chain = im.ContinuousChain.from_ball(rates, [1, 0, 0], keep_zeros=False)
    bounds = chain.posterior({2}, 1, [(0.5, {1, 2})], initial=0)
    assert_encloses(bounds, (1 - mpmath.exp(-1)) / 2, (1 + mpmath.exp(-1)) / 2)


def test_a_posterior_over_too_many_phases_is_refused():
    chain = im.PhasedChain([(models.healthy_and_sick(), 1)] * 1000, math.inf)
    with refused("more phases than the limit"):
        chain.posterior("sick", 1, [(9e8, "sick")])


def test_a_step_that_takes_a_negative_value_to_exactly_zero_keeps_that_sign():
    """From 0 the process misses the evidence in 2, or else has odds of 9 to 1 on state 1."""
    rows = [[0.0625, 0.5625, 0.375], [0, 0, 1]]
    chain = im.DiscreteChain.from_vertices([[row, [0, 1, 0], [0, 0, 1]] for row in rows])
    bounds = chain.posterior({1}, 1, [(1, {0, 1})], initial=0)
    assert_encloses(bounds, Fraction(9, 10), Fraction(9, 10))


def test_evidence_whose_least_probability_fades_away_costs_little():
    """Only a process that stays in 1 meets it, which one does for certain."""
    chain = im.ContinuousChain.from_intervals([[0, 0], [0, 0]], [[0, 0], [1, 0]])
    bounds = chain.posterior([2, -2], 1, [(1e9, {1})], initial={0: 0.5, 1: 0.5})
    assert_encloses(bounds, -2, -2)
    assert bounds.evaluations < 10**5


def test_a_run_whose_values_have_already_cancelled_still_gets_a_finer_grid():
    fast = im.ContinuousChain.from_intervals(
        [[0, 0, 659340], [11220, 0, 0], [458541, 0, 0]],
        [[0, 117000, 660660], [37400, 0, 183000], [918000, 78678.6, 0]],
    )
    jump = im.DiscreteChain.from_intervals(
        [[0.0063, 0, 0], [0.7511, 0, 0.0747], [0, 0.02797, 0]],
        [[1, 1, 0.4], [0.7519, 0, 0.2489], [0.0272, 0.02803, 0.9459]],
    )
    slow = im.ContinuousChain.from_intervals(
        [[0, 0, 0], [0, 0, 0], [259000, 107000, 0]],
        [[0, 17700, 103000], [2740, 0, 1860], [259259, 1070000, 0]],
    )
    unit = 2**-17
    chain = im.PhasedChain([(fast, 5 * unit), jump, (slow, 48 * unit)], repeat=3)
    seen = [(5 * unit, [1, 1, 0]), (72.875 * unit, [0.2, 0.2, 1]), (111 * unit, [0.2, 1, 1])]
    assert chain.posterior([0.7, 0.1, -0.7], 58 * unit, seen, rtol=1e-9).converged
