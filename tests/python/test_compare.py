"""The difference of two models that share parameters."""

import datetime
import itertools
import math
import pickle
import runpy
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy.linalg import expm

import imarkov as im
import models
from checks import assert_encloses, assert_identical, assert_spans, refused
from constant_models import answers, matrix_of, questions, random_model

may_miss = pytest.mark.filterwarnings("ignore::imarkov.ToleranceWarning")
FAIL = im.Parameter(0.5, 2, "fail")


def part(rate, **options):
    return im.ContinuousChain.from_transitions([("up", "down", rate)], initial="up", **options)


def test_halving_a_rate_gains_most_inside_its_range():
    """The gain is p - p², where p = exp(-fail / 2)."""
    gain = im.compare(part(FAIL / 2), part(FAIL)).probability("up", 1, rtol=1e-7)
    assert_encloses(gain, mpmath.exp(-0.25) - mpmath.exp(-0.5), Fraction(1, 4))
    assert gain.lower_parameters == {"fail": 0.5}
    assert gain.upper_parameters["fail"] == pytest.approx(2 * math.log(2), rel=1e-3)


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_a_grid_of_constants_fills_the_bounds_of_every_query(seed, discrete):
    (new, f), (old, _) = random_model(seed, discrete), random_model(seed + 10, discrete)
    a, b = im.Parameter(0.2, 0.9, "a"), im.Parameter(0.3, 1, "b")
    kind = im.DiscreteChain if discrete else im.ContinuousChain
    chains = [kind.from_transitions(each(a, b), states=range(4), initial=0) for each in (new, old)]

    def differences(a, b):
        both = [answers(matrix_of(each(a, b), discrete), discrete, f) for each in (new, old)]
        return np.subtract(*both)

    grid = itertools.product(np.linspace(0.2, 0.9, 11), np.linspace(0.3, 1, 11))
    values = np.array([differences(*point) for point in grid])
    for i, bounds in enumerate(questions(im.compare(*chains), f, atol=1e-3)):
        assert_spans(bounds, values[:, i], 0.02)
        at_lowest = differences(**bounds.lower_parameters)[i]
        assert bounds.lower <= at_lowest <= bounds.lower + bounds.lower_error + 1e-12


def test_phases_stops_and_rewards_may_differ():
    """The new model is inspected twice, and a failure that it finds is mended."""
    cost = im.Parameter(1, 3, "cost")
    wear = im.ContinuousChain.from_transitions([(0, 1, FAIL), (1, 2, FAIL)], initial=0)
    mend = im.DiscreteChain.from_transitions([(1, 0, 1), (0, 0, 1), (2, 2, 1)])
    new = im.PhasedChain([(wear, 0.5), mend], repeat=3)
    reward = cost * im.Reward({1: 1}) + 2 * im.Jumps(1, 2)
    bounds = im.compare(new, wear).accumulated(reward, 1.25, until=2, discount_rate=0.1)

    def total(fail, cost, lengths):
        rates = np.array([[-fail, fail, 0], [0, -fail, cost + 2 * fail], [0, 0, 0.1]])
        law = np.array([1.0, 0, 0])
        for length in lengths:
            law = law @ expm((rates - 0.1 * np.eye(3)) * length)
            law = np.array([law[0] + law[1], 0, law[2]])
        return law[2]

    grid = itertools.product(np.linspace(0.5, 2, 61), (1, 3))
    values = [total(*point, [0.5, 0.5, 0.25]) - total(*point, [1.25]) for point in grid]
    assert_spans(bounds, values, 1e-3)


def test_a_stiff_mean_time_keeps_its_digits():
    """Of two units with one crew or two, a second failure comes after (3 f + r) / (2 f²) either way.
    With three, the second crew adds r (f + r) / (6 f³)."""
    f, r = im.Parameter(1e-7, 3e-7, "f"), im.Parameter(0.1, 0.2, "r")

    def units(crews):
        failures = [(k, k + 1, (3 - k) * f) for k in range(3)]
        repairs = [(k, k - 1, min(k, crews) * r) for k in (1, 2)]
        return im.ContinuousChain.from_transitions(failures + repairs, initial=0)

    def gain(f, r):
        f, r = Fraction(f), Fraction(r)
        return r * (3 * f + r) / (6 * f**3)

    assert_encloses(
        im.compare(units(2), units(1)).hitting_time(3), gain(3e-7, 0.1), gain(1e-7, 0.2)
    )


def test_the_hiv_cohort_has_its_published_figures_and_a_proved_benefit():
    """The four figures are from Briggs, Claxton and Sculpher (2006). The gains are those at the best corners."""
    study = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "hiv_cohort.py"))
    published = {"ONE_DRUG": (44663.4536, 7.9912066), "BOTH_DRUGS": (50601.6513, 8.9373889)}
    for name, (cost, life) in published.items():
        arm = study[name].nominal()
        assert_encloses(arm.accumulated("cost", 20, discount_factor=1 / 1.06), cost, cost, 2e-9)
        assert_encloses(arm.accumulated("life years", 20), life, life, 1e-8)
    gain = im.compare(study["BOTH_DRUGS"], study["ONE_DRUG"]).accumulated("net benefit", 20)
    assert_encloses(gain, 458.4, 5836.8, rtol=2e-4)
    assert gain.above(0) is im.Verdict.HOLDS


def test_each_time_and_start_state_has_its_own_parameters():
    new, old = (part(rate).with_initial(None) for rate in (FAIL / 2, FAIL))
    times = np.array([0.5, 1, 2])
    bounds = im.compare(new, old).probability("up", times)
    survival = np.exp(-np.linspace(0.5, 2, 301)[:, None] * times / 2)
    assert_spans(bounds, np.stack([survival - survival**2, 0 * survival], axis=2), 1e-4)
    assert bounds.at("up").upper_parameters["fail"] == pytest.approx([2, 1.386, 0.693], rel=0.1)


def test_plain_pairs_are_each_models_own():
    chain = part((0.5, 2))
    bounds = im.compare(chain, chain).expectation({"up": (1, 2)}, 1)
    widest = 2 * mpmath.exp(-0.5) - mpmath.exp(-2)
    assert_encloses(bounds, -widest, widest)


def test_intervals_of_probabilities_beside_a_shared_parameter():
    p = im.Parameter(0.1, 0.9, "p")

    def chain(first, rest):
        rows = [(0, 1, first), (0, 3, 1 - first), (1, 2, rest), (1, 3, (0, 1))]
        return im.DiscreteChain.from_transitions(rows, initial=0)

    bounds = im.compare(chain(p, (0.5, 0.6)), chain(p / 2, (0.7, 0.8))).probability(2, 2)
    assert_encloses(bounds, Fraction(1, 100), Fraction(9, 40), rtol=1e-14)


def test_a_name_with_one_range_is_one_parameter():
    twin = im.Parameter(0.5, 2, "fail")
    assert_identical(
        im.compare(part(twin / 2), part(FAIL)).probability("up", 1),
        im.compare(part(FAIL / 2), part(FAIL)).probability("up", 1),
    )
    better = part(FAIL).with_parameters(fail=(0.25, 1))
    bounds = im.compare(better, part(FAIL)).probability("up", 1)
    assert bounds.lower_parameters == {"fail (new)": 1, "fail (old)": 0.5}
    assert bounds.lower < 0


@may_miss
def test_equal_models_differ_by_rounding_alone():
    bounds = im.compare(part(FAIL), part(FAIL)).probability("up", 1)
    assert -1e-8 < bounds.lower <= 0 <= bounds.upper < 1e-8


def test_precise_models_that_nearly_agree_meet_the_tolerance_of_their_difference():
    bounds = im.compare(part(1.0), part(1 + 2**-20)).probability("up", 1)
    exact = mpmath.exp(-1) - mpmath.exp(-1 - mpmath.mpf(2) ** -20)
    assert_encloses(bounds, exact, exact)


def test_one_side_threads_units_and_pickling():
    comparison = im.compare(part(FAIL / 2, time_unit="h"), part(FAIL))
    bounds = comparison.expectation("up", 1)
    assert comparison.lower_expectation("up", 1) == bounds.lower
    assert comparison.upper_expectation("up", 1) == pytest.approx(bounds.upper, rel=1e-3)
    assert_identical(bounds, comparison.expectation("up", 1, threads=1))
    assert_identical(bounds, pickle.loads(pickle.dumps(comparison)).expectation("up", 1))
    timed = im.compare(part(FAIL / 2, time_unit="h"), part(FAIL, time_unit="h"))
    assert_identical(bounds, timed.expectation("up", datetime.timedelta(minutes=60)))
    assert timed.hitting_time("down").unit == "h"


def test_what_cannot_be_compared_is_refused():
    chain = part(FAIL)
    with refused("old model is a str"):
        im.compare(chain, "chain")
    with refused("'h'", "'d'"):
        im.compare(part(1, time_unit="h"), part(1, time_unit="d"))
    with refused("lumped"):
        im.compare(chain.lump({"up": 0, "down": 0}), chain)
    with refused("old model has no initial"):
        im.compare(chain, chain.with_initial(None)).probability("up", 1)
    with refused("in the old model", "'up'"):
        im.compare(chain, models.switching_rate()).probability("up", 1)
    with refused("no witness"):
        im.compare(chain, chain).probability("up", 1, witness=True)
    with refused("infinite in both"):
        im.compare(chain, chain).accumulated("down")


def test_an_infinite_mean_time_in_one_model_is_an_infinite_difference():
    bounds = im.compare(part(0, states=["up", "down"]), part(FAIL)).hitting_time("down")
    assert bounds.lower == bounds.upper == math.inf


def ring(rates, mended):
    """Any two neighbours fail it, except that the first two need a third if it is `mended`."""
    parts = [im.Component(f"c{i}", failure=rate) for i, rate in enumerate(rates)]
    cuts = [a & b for a, b in zip(parts, parts[1:] + parts[:1], strict=True)]
    return im.System(im.Or(cuts[0] & parts[3] if mended else cuts[0], *cuts[1:]))


def test_what_two_fault_trees_have_in_common_cancels():
    """The gain is the chance that the first two have failed, and no other cut set has."""
    rates = [im.Parameter(0.01, 0.09, f"rate {i}") for i in range(24)]
    bounds = im.compare(ring(rates, True), ring(rates, False)).hitting_probability("failed", 1)

    def gain(first_two, others):
        p, q = (1 - mpmath.exp(-mpmath.mpf(rate)) for rate in (first_two, others))
        row = mpmath.matrix([[1, 0]]) * mpmath.matrix([[1 - q, q], [1 - q, 0]]) ** 19
        return -(p**2) * (1 - q) ** 3 * (row[0] + row[1])

    assert_encloses(bounds, gain(0.09, 0.01), gain(0.01, 0.09))


def group(name, needed, size, every, undetected, beta, repair):
    test = im.ProofTest(every)
    return im.voting(name, needed, size, undetected=undetected, beta=beta, repair=repair, test=test)


@pytest.mark.parametrize("horizon", [87_600, math.inf])
def test_safety_functions_with_other_tests_are_compared_over_stiff_horizons(horizon):
    ranges = {"undetected": (1e-6, 3e-6), "beta": (0.02, 0.1), "repair": (1 / 16, 1 / 8)}
    shared = {name: im.Parameter(*ends, name) for name, ends in ranges.items()}
    new, old = (im.System(group("s", 1, 2, every, **shared)) for every in (4380, 8760))
    bounds = im.compare(new, old).time_average("failed", horizon)

    def difference(point):
        values = dict(zip(ranges, point, strict=True))
        both = (each.with_parameters(values).time_average("failed", horizon) for each in (new, old))
        return np.subtract(*(each.lower for each in both))

    assert_spans(bounds, [difference(point) for point in itertools.product(*ranges.values())], 1e-5)


def test_the_average_of_several_modules_allows_for_their_covariance():
    """Two tested parts in series fail together, which their averages alone don't show."""
    a, b = im.Parameter(0.05, 0.1, "a"), im.Parameter(0.1, 0.2, "b")
    others = [im.Component(f"x{i}", failure=1e-9, repair=1e3 + i) for i in range(7)]

    def system(every):
        first = im.Component("a", failure=a, test=im.ProofTest(1))
        second = im.Component("b", failure=b, test=im.ProofTest(every))
        return im.System(im.Or(first, second, *others))

    def average(a, b, every):
        times = (np.arange(4000) + 0.5) / 2000
        return 1 - np.exp(-a * (times % 1) - b * (times % every)).mean()

    bounds = im.compare(system(0.5), system(1)).time_average("failed", 2, atol=0.02)
    corners = [
        average(*at, 0.5) - average(*at, 1) for at in itertools.product((0.05, 0.1), (0.1, 0.2))
    ]
    assert bounds.lower <= min(corners) < max(corners) <= bounds.upper < 0


def test_a_system_is_compared_with_a_chain():
    system = im.System(im.Component("a", failure=FAIL) & im.Component("b", failure=FAIL))
    single = part(FAIL, labels={"failed": "down"})
    p = 1 - mpmath.exp(-2)
    assert_encloses(im.compare(system, single).probability("failed", 1), Fraction(-1, 4), p * p - p)
    assert_encloses(im.compare(system, single).hitting_time("failed"), Fraction(1, 4), 1)


def test_an_open_order_of_failures_is_one_choice_in_a_model():
    """Whatever the order, the exclusive OR with an even chance is an even chance."""
    a, b = (im.Component(name, failure=1) for name in "ab")
    trigger, even = im.Component("trigger", failure=1000), im.Component("even", probability=0.5)
    new = im.System(im.Xor(im.PriorityAnd(a, b), even), others=[im.Dependency(trigger, a, b)])
    bounds = im.compare(new, im.System(even)).probability("failed", 1, atol=1e-6)
    assert_encloses(bounds, 0, 0)


def test_a_systems_plain_intervals_are_its_own_in_its_product_chain_too():
    system = im.System(im.Component.from_chain("pump", part((1, 2)), failed="down"))
    bounds = im.compare(system, system).hitting_probability("failed", 1, avoid=set())
    widest = mpmath.exp(-1) - mpmath.exp(-2)
    assert_encloses(bounds, -widest, widest)


def test_a_parameter_in_many_modules_takes_a_few_polynomials():
    """Pairing the parts anew changes nothing."""
    rate = im.Parameter(0.05, 0.2, "rate")
    parts = [im.Component(f"c{i}", failure=rate) for i in range(8)]
    new, old = (
        im.System(im.Or(*(parts[i] & parts[i + step] for i in range(0, 8, 2)))) for step in (1, -1)
    )
    assert_encloses(im.compare(new, old).probability("failed", 1, atol=1e-6), 0, 0)
