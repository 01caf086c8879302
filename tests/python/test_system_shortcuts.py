"""Systems on which a tempting shortcut is wrong, and safety functions with known figures."""

import math

import mpmath
import pytest

import imarkov as im
from checks import assert_consistent, assert_digits, assert_encloses, assert_precise
from system_oracle import Design, Gate, Part, Product

YEAR = 8760
LIFE = 10 * YEAR


def failed_by(rate, t=1):
    return -mpmath.expm1(-mpmath.mpf(rate) * t)


def test_a_first_failure_does_not_split_over_and():
    rates = im.Parameter(0.125, 1), im.Parameter(1, 8)
    others = im.Parameter(0.125, 1), im.Parameter(1, 8)
    design = Design(Gate("both", "And", (Part("a", *rates), Part("b", *others))))
    system, oracle = design.system(), Product(design)
    exact = oracle.chain.hitting_probability(oracle.where(lambda failed: "both" in failed), 8)
    assert_consistent(system.hitting_probability("failed", 8), exact)
    assert system.hitting_probability("a", 8).lower ** 2 > 10 * exact.lower


def test_the_average_of_a_tested_pair_is_not_the_product_of_their_averages():
    a, b = (im.Component(name, 3e-6, test=im.ProofTest(YEAR)) for name in "ab")
    exact = mpmath.quad(lambda t: failed_by("3e-6", t) ** 2, [0, YEAR]) / YEAR
    system = im.System(a & b)
    assert_precise(system.time_average("failed", LIFE), exact)
    assert system.time_average("a", LIFE).upper ** 2 < 0.76 * exact


@pytest.mark.parametrize("rtol", [0.5, 1e-6])
def test_a_long_run_average_lets_one_module_watch_another(rtol):
    cycle = [(0, 1, (0.1, 10)), (1, 2, 1), (2, 0, 0.01)]
    a = im.Component.from_chain("a", im.ContinuousChain.from_transitions(cycle, initial=0), {1})
    system = im.System(a & im.Component("b", 0.1, 0.1))
    moves = [((x, b), (y, b), rate) for x, y, rate in cycle for b in (0, 1)]
    moves += [((x, b), (x, 1 - b), 0.1) for x in range(3) for b in (0, 1)]
    product = im.ContinuousChain.from_transitions(moves, initial=(0, 0))
    exact = product.time_average({(1, 1)}, math.inf)
    assert_digits(exact, "0.00281", "0.00685")
    assert_consistent(system.time_average("failed", math.inf, rtol=rtol), exact)
    constant = system.homogeneous().time_average("failed", math.inf, rtol=rtol)
    assert_encloses(constant, 1 / mpmath.mpf(222), 1 / mpmath.mpf("202.2"))


def test_xor_goes_beyond_its_corners_unless_the_rates_are_constant():
    system = im.System(im.Component("a", (1 / 3, 3)) ^ im.Component("b", 0.7))
    assert_digits(system.probability("failed", 1), "0.250", "0.700")
    b = failed_by("0.7")
    corners = sorted(a + b - 2 * a * b for a in (failed_by(1 / 3), failed_by(3)))
    assert_encloses(system.homogeneous().probability("failed", 1), *corners)


def test_a_shared_constant_has_one_value_in_all_modules():
    rate = im.Parameter(0.25, 2, name="rate")
    system = im.System(im.Component("a", rate) & ~im.Component("b", rate)).homogeneous()
    found = system.probability("failed", 1)
    assert_encloses(found, failed_by(2) * (1 - failed_by(2)), 0.25)
    assert found.upper_parameters["rate"] == pytest.approx(math.log(2), rel=0.1)


def test_a_priority_and_is_greatest_inside_the_box():
    def in_order(a, b):
        return failed_by(b) - b * failed_by(a + b) / (a + b)

    system = im.System(im.PriorityAnd(im.Component("a", (1, 9)), im.Component("b", (1, 9))))
    best = mpmath.findroot(lambda b: mpmath.diff(lambda x: in_order(9, x), b), 2.5)
    assert_encloses(
        system.homogeneous().probability("failed", 1), in_order(1, 9), in_order(9, best)
    )
    assert max(in_order(a, b) for a in (1, 9) for b in (1, 9)) < 0.8 * in_order(9, best)


def test_a_dependency_onto_a_priority_and_leaves_the_order_open():
    trigger, a, b = (im.Component(name, 1) for name in ("trigger", "a", "b"))
    system = im.System(im.PriorityAnd(a, b), others=[im.Dependency(trigger, a, b)])
    assert_digits(system.probability("failed", 1), "0.231189", "0.547927")


@pytest.mark.parametrize(("dormancy", "figure"), [(0, "0.2642"), (0.5, "0.3426"), (1, "0.3996")])
def test_a_spare_waits_at_its_dormancy(dormancy, figure):
    """The figures are Storm's."""
    pair = im.Spare(im.Component("a", 1), im.Component("b", 1, dormancy=dormancy))
    assert_digits(im.System(pair).probability("failed", 1), figure, figure)


def one_of_two():
    beta = im.Parameter(0.02, 0.1, name="beta", nominal=0.05)
    group = im.voting(
        "group",
        1,
        2,
        undetected=im.Parameter(1e-6 / 3, 3e-6, name="undetected", nominal=1e-6),
        detected=im.Parameter(1e-6, 9e-6, name="detected", nominal=3e-6),
        beta=beta,
        beta_detected=beta / 2,
        repair=im.Parameter(1 / 24, 1 / 4, name="repair", nominal=1 / 8),
        test=im.ProofTest(YEAR, coverage=0.9),
    )
    return im.System(group)


FAILURES = im.Jumps(None, "failed")


@pytest.mark.parametrize(
    ("reward", "nominal", "constant", "general"),
    [
        ("failed", "4.882918e-4", ("6.417186e-5", "3.056971e-3"), ("6.41687e-5", "3.05818e-3")),
        (FAILURES, "1.854468e-7", ("2.379827e-8", "1.235274e-6"), ("2.37981e-8", "1.23539e-6")),
    ],
    ids=["PFDavg", "PFH"],
)
def test_a_safety_function_has_the_figures_of_its_chain(reward, nominal, constant, general):
    """They come from a chain that counts the channels, built by hand."""
    system = one_of_two()
    assert_digits(system.nominal().time_average(reward, LIFE), nominal, nominal)
    assert_digits(system.homogeneous().time_average(reward, LIFE), *constant)
    assert_digits(system.time_average(reward, LIFE), *general)


def test_a_safety_function_has_the_mean_time_of_its_chain():
    system = one_of_two()
    assert_digits(system.nominal().hitting_time("failed"), "3058460", "3058460")
    assert_digits(system.homogeneous().hitting_time("failed"), "690080.9", "12308143")


@pytest.mark.parametrize(
    ("channels", "undetected", "detected", "beta", "coverage", "standard", "figure"),
    [
        (1, 5e-8, 4.5e-7, 0, 1, 2.2e-4, "2.2293e-4"),
        (2, 5e-8, 4.5e-7, 0.02, 1, 4.5e-6, "4.4646e-6"),
        (2, 5e-6, 0, 0.1, 0.9, 6.0e-3, "5.6288e-3"),
    ],
)
def test_pfd_is_near_the_table_of_the_standard(
    channels, undetected, detected, beta, coverage, standard, figure
):
    """IEC 61508-6, Annex B, has approximate formulas. Each figure is that of the exact chain."""
    rates = {"undetected": undetected, "detected": detected, "repair": 1 / 8}
    test = im.ProofTest(YEAR, coverage=coverage)
    group = im.voting("group", 1, channels, beta=beta, beta_detected=beta / 2, test=test, **rates)
    found = im.System(group).time_average("failed", LIFE)
    assert_digits(found, figure, figure)
    assert found.upper == pytest.approx(standard, rel=0.07)


@pytest.mark.parametrize("reading", [lambda system: system, im.System.homogeneous])
@pytest.mark.filterwarnings("ignore::imarkov.ToleranceWarning")
def test_a_probability_that_two_draws_share_is_not_only_tried_at_its_ends(reading):
    chance = im.Parameter(0.125, 0.875)
    a, b = (im.Component(name, probability=chance) for name in "ab")
    system = im.System(im.PriorityOr(a, b, strict=True) | im.Component("c", 1))
    least, greatest = (1 - (1 - p * (1 - p)) * failed_by(1) for p in (0.125, 0.5))
    found = reading(system).time_average("failed", 1)
    assert_encloses(found, least, greatest, converged=None)
