"""Systems as users build them: their names, parameters, errors and sizes."""

import math
import pickle
from datetime import timedelta

import mpmath
import numpy as np
import pytest

import imarkov as im
from checks import assert_consistent


def assert_encloses(bounds, lower, upper):
    """Each exact bound lies between the bound and the bound plus its error."""
    slack = 1e-13
    assert bounds.converged
    assert (
        bounds.lower <= lower * (1 + slack)
        and lower * (1 - slack) <= bounds.lower + bounds.lower_error
    )
    assert (
        bounds.upper >= upper * (1 - slack)
        and upper * (1 + slack) >= bounds.upper - bounds.upper_error
    )


def failed_by(rate, t=1):
    return -math.expm1(-rate * t)


def pair():
    return im.Component("a", failure=(1, 2)), im.Component("b", failure=(3, 4), repair=(5, 6))


def test_pairs_become_named_parameters():
    group = im.voting(
        "g", 1, 2, undetected=(1, 2), beta=(0, 0.1), test=im.ProofTest(1, 0, (0.5, 1))
    )
    system = im.System(im.Or(*pair(), group))
    names = ["a", "b", "b.repair", "g.undetected", "g.beta", "g.coverage"]
    assert [parameter.name for parameter in system.parameters] == names


def test_new_ranges_change_the_copy_and_its_chain_alone():
    system = im.System(im.And(*pair()))
    changed = system.with_parameters(a=(5, 7))
    for model in (changed, changed.chain(), system.chain().with_parameters(a=(5, 7))):
        assert_encloses(model.probability("a", 1), failed_by(5), failed_by(7))
    assert_encloses(system.probability("a", 1), failed_by(1), failed_by(2))
    assert_encloses(system.nominal().probability("a", 1), failed_by(1.5), failed_by(1.5))


def test_events_are_names_elements_complements_and_sets():
    a, c = im.Component("a", failure=(1, 2)), im.Component("c", probability=(0.1, 0.2))
    system = im.System((a & c).named("both"))
    either = [1 - math.exp(-1) * 0.9, 1 - math.exp(-2) * 0.8]
    for event in ({"a", "c"}, a | c, {a, im.Not(im.Not("c"))}, im.Not(im.Not(a) & ~c)):
        assert_encloses(system.probability(event, 1), *either)
    assert_encloses(system.probability(im.Not("a"), 1), math.exp(-2), math.exp(-1))
    assert_encloses(system.probability(lambda state: "c" in dict(state), 1), 0.1, 0.2)
    with pytest.raises(im.ModelError, match="unknown event 'boht'; did you mean 'both'"):
        system.probability("boht", 1)


def test_a_small_reliability_keeps_its_digits():
    system = im.System(im.Component("a", (1, 2)) | im.Component("b", (1, 2)))
    assert_encloses(system.probability(im.Not("failed"), 10), math.exp(-40), math.exp(-20))


def test_no_event_holds_before_the_start():
    system = im.System(im.Component("a", probability=0.75) | im.Component("b", 1.0))
    assert_encloses(system.chain().hitting_probability(im.Not("failed"), 1), 0.25, 0.25)
    assert_encloses(system.hitting_probability("failed", 1, avoid=im.Not("a")), 0.75, 0.75)
    assert system.accumulated(im.Jumps(None, "a"), 1).upper < 1e-12


def test_one_parameter_may_be_the_probability_of_several_components_in_a_module():
    p = im.Parameter(0.1, 0.9, name="p")
    a, b = (im.Component(name, probability=p) for name in "ab")
    system = im.System(a & b & im.Component("c", 1, 1))
    for model in (system, system.homogeneous()):
        assert_encloses(
            model.hitting_probability("failed", 1), 0.01 * failed_by(1), 0.81 * failed_by(1)
        )
    # Only a alone fails it, with the chance p (1 - p), which is greatest in the middle.
    alone = im.System(im.PriorityOr(a, b, strict=True) | im.Component("never", 0))
    with pytest.warns(im.ToleranceWarning):
        bounds = alone.time_average("failed", 1)
    assert bounds.lower <= 0.09 and bounds.upper - bounds.upper_error <= 0.25 <= bounds.upper
    with pytest.raises(im.ModelError, match="component 'b'.*a parameter of its own"):
        system.chain()


def test_times_and_test_intervals_may_be_timedeltas():
    valve = im.Component("valve", failure=1e-3, test=im.ProofTest(timedelta(days=2)))
    bounds = im.System(valve, time_unit="h").probability("failed", timedelta(days=3))
    assert_encloses(bounds, failed_by(1e-3, 24), failed_by(1e-3, 24))
    assert bounds.time_unit == "h"


def test_sample_times_have_each_test_and_the_instant_before():
    group = im.voting("g", 1, 2, undetected=1, test=im.ProofTest(4), staggered=True)
    times = im.System(group).sample_times(2, until=5).tolist()
    assert times == [0, math.nextafter(2, 0), 2, math.nextafter(4, 0), 4, 5]


def test_a_system_is_pickled_swept_and_ranked():
    system = im.System(im.And(*pair()), crews=1).with_parameters(a=(2, 3))
    bounds = system.probability("failed", 1)
    assert tuple(pickle.loads(pickle.dumps(system)).probability("failed", 1)) == tuple(bounds)
    grid = system.across({"a": [(2, 3), 4]}).probability("failed", 1)
    assert grid.lower[0] == bounds.lower and grid.lower[1] > bounds.lower
    ranking = im.sensitivity(lambda model: model.probability("a", 1), system)
    assert ranking[0].name == "a" and ranking[0].share > 0.99


def test_tests_that_coincide_never_drift_apart():
    # Both work only in the microseconds after the start and after each common test. In floats, three
    # times 0.1 isn't 0.3.
    a, b = (
        im.Component(name, failure=1e9, test=im.ProofTest(every))
        for name, every in [("a", 0.1), ("b", 0.3)]
    )
    exact = 101 / (2e9 * 30.05)
    assert_encloses(im.System(~a & ~b).time_average("failed", 30.05, rtol=1e-4), exact, exact)


def test_the_long_run_of_many_tested_components_needs_no_product():
    # In the middle of each cycle, half of them start anew.
    parts = [
        im.Component(f"c{i}", (1e-4, 3e-4), test=im.ProofTest(0.1 if i % 2 else 0.2))
        for i in range(40)
    ]

    def exact(rate):
        half = mpmath.mpf(rate) * 20 / 10
        return float(1 - (1 + mpmath.exp(-half)) / 2 * -mpmath.expm1(-2 * half) / (2 * half))

    with mpmath.workdps(30):
        ends = exact(1e-4), exact(3e-4)
    system = im.System(im.Or(*parts))
    assert_encloses(system.time_average("failed", math.inf), *ends)
    assert_encloses(system.homogeneous().time_average("failed", math.inf), *ends)


def test_in_the_long_run_what_no_test_finds_has_failed():
    hidden = im.Component("hidden", (1e-6, 2e-6), test=im.ProofTest(1, coverage=0.9))
    worn = im.Component("worn", im.Weibull(2, 1e3))
    valve = im.Component("valve", (0.1, 0.2), test=im.ProofTest(1))
    ends = (1 + math.expm1(-rate) / rate for rate in (0.1, 0.2))
    assert_encloses(im.System(hidden & worn & valve).time_average("failed", math.inf), *ends)
    assert_encloses(im.System(hidden | worn & valve).time_average("failed", math.inf), 1, 1)


def test_a_slow_repair_is_waited_for_before_the_late_cycle():
    # The Weibull life, which is long over, leaves no product chain to fall back on.
    slow = im.Component("slow", (0.01, 0.02), repair=0.03)
    valve = im.Component("valve", 0.5, test=im.ProofTest(1), repair=2)
    system = im.System(slow & valve & im.Component("worn", im.Weibull(2, 1)))
    alone = im.System(valve).time_average("failed", math.inf, rtol=1e-11).lower
    bounds = system.time_average("failed", math.inf, rtol=1e-4)
    assert_encloses(bounds, alone / 4, alone * 2 / 5)


def test_a_restriction_holds_for_a_chain_that_may_start_failed():
    rates = [("down", "up", 0), ("up", "down", 1)]
    chain = im.ContinuousChain.from_transitions(rates, initial={"down": 0.25, "up": 0.75})
    first = im.Component("first", probability=0.5)
    second = im.Component.from_chain("second", chain, failed="down")
    system = im.System(second, others=[im.InSequence(first, second)])
    assert_encloses(system.probability("failed", 0), 0.125, 0.125)


def test_a_weibull_life_has_its_closed_forms():
    life = im.Component("w", failure=im.Weibull(shape=2.5, scale=(4e4, 7e4)))
    system = im.System(life | im.Component("x", failure=1e-5))

    def survival(scale):
        return lambda t: mpmath.exp(-((t / scale) ** 2.5) - t * 1e-5)

    assert_encloses(system.probability("failed", 2e4), *(1 - survival(s)(2e4) for s in (7e4, 4e4)))
    means = (mpmath.quad(survival(scale), [0, 1e5, 1e6]) for scale in (4e4, 7e4))
    assert_encloses(system.hitting_time("failed"), *means)


MATRIX = [[-1, 1], [2, -2]]
RATE = im.Parameter(0.5, 1.5, name="rate")
PLAIN = im.ContinuousChain.from_transitions([(0, 1, RATE), (1, 0, (1, 3))], initial=0)
CHAINS = {
    "parameters": PLAIN,
    "factor": im.ContinuousChain.from_matrix(MATRIX, factor=2, initial={0: 0.75, 1: 0.25}),
    "ball": im.ContinuousChain.from_ball(MATRIX, 0.5, initial=0),
    "vertices": im.ContinuousChain.from_vertices([MATRIX, [[-3, 3], [1, -1]]], initial=0),
    "set of laws": PLAIN.with_initial({0: (0.5, 0.9), 1: (0.1, 0.5)}),
    "phases": im.PhasedChain([(PLAIN, 0.75), {1: 0}], repeat=math.inf),
}


@pytest.mark.parametrize("kind", CHAINS)
def test_any_chain_is_a_component(kind):
    chain, other = CHAINS[kind], im.Component("other", failure=(1, 2))
    system = im.System(im.Component.from_chain("own", chain, {1}) | other)
    for changes in [{}, {"rate": (2, 3)}][: 1 + len(chain.parameters)]:
        for query in ("probability", "hitting_probability"):
            own = getattr(chain.with_parameters(changes), query)({1}, 1, rtol=1e-10)
            bounds = getattr(system.with_parameters(changes), query)("failed", 1)
            exact = [1 - (1 - own.lower) * math.exp(-1), 1 - (1 - own.upper) * math.exp(-2)]
            assert bounds.converged and list(bounds) == pytest.approx(exact, rel=2e-6)


def test_a_chain_of_gates_may_be_10000_deep():
    top = im.Component("c0", probability=(0.25, 0.5))
    low, high = 0.25, 0.5
    for i in range(1, 10_001):
        component = im.Component(f"c{i}", probability=(0.25, 0.5))
        top = top | component if i % 2 else top & component
        low, high = (p + q - p * q if i % 2 else p * q for p, q in [(low, 0.25), (high, 0.5)])
    system = pickle.loads(pickle.dumps(im.System(top)))
    assert_encloses(system.probability("failed", 0), low, high)


def test_a_sure_dependency_in_a_static_tree_ties_nothing_together():
    parts = [im.Component(f"p{i}", failure=0.1 + i / 100, repair=1) for i in range(60)]
    power = im.Component("power", failure=0.01)
    system = im.System(im.And(*parts), others=[im.Dependency(power, *parts)])
    assert_encloses(system.probability("failed", 2), failed_by(0.01, 2), failed_by(0.01, 2))


def counting_chain(size, crews, failure, repair, down):
    """Like components under shared crews need only be counted."""
    moves = [(k, k + 1, tuple((size - k) * rate for rate in failure)) for k in range(size)]
    moves += [(k + 1, k, tuple(min(k + 1, crews) * rate for rate in repair)) for k in range(size)]
    return im.ContinuousChain.from_transitions(
        moves, initial=0, labels={"failed": lambda k: k >= down}
    )


@pytest.mark.parametrize(
    ("query", "arguments"),
    [
        ("time_average", [math.inf]),
        ("probability", [math.inf]),
        ("probability", [100]),
        ("hitting_time", []),
    ],
)
def test_25_components_with_two_crews_agree_with_their_count(query, arguments):
    failure, repair = (1e-5, 2e-5), (0.1, 0.2)
    units = [im.Component(f"u{i}", failure, repair) for i in range(25)]
    bounds = getattr(im.System(im.AtLeast(2, *units), crews=2), query)(
        "failed", *arguments, rtol=1e-3
    )
    exact = getattr(counting_chain(25, 2, failure, repair, 2), query)(
        "failed", *arguments, rtol=1e-9
    )
    assert bounds.converged
    assert (
        bounds.lower <= exact.lower + exact.lower_error
        and exact.lower <= bounds.lower + bounds.lower_error
    )
    assert (
        bounds.upper >= exact.upper - exact.upper_error
        and exact.upper >= bounds.upper - bounds.upper_error
    )


def test_a_start_in_a_rare_state_is_truncated_too():
    units = [im.Component(f"u{i}", 1e-4, 1, probability=0.1 * (i == 3)) for i in range(19)]
    bounds = im.System(im.Or(*units), crews=3).probability("failed", 1, rtol=1e-3)
    # Three crews are all but always enough, so the units are all but independent.
    down = 1e-4 / 1.0001 * failed_by(1.0001)
    independent = 1 - (1 - down) ** 18 * (1 - down - 0.1 * math.exp(-1.0001))
    assert bounds.converged and list(bounds) == pytest.approx([independent] * 2, rel=1e-3)


def test_a_region_that_grows_in_rounds_reaches_the_same_bounds():
    units = [im.Component(f"u{i}", (1e-3, 2e-3), (0.1, 0.2)) for i in range(18)]
    system = im.System(im.AtLeast(4, *units), crews=2)
    bounds = system.probability("failed", 20, rtol=1e-2, max_seconds=1e4)
    exact = counting_chain(18, 2, (1e-3, 2e-3), (0.1, 0.2), 4).probability("failed", 20, rtol=1e-9)
    assert bounds.converged
    assert_consistent(bounds, exact)


def test_a_time_limit_leaves_valid_bounds():
    rates = np.linspace(0.1, 0.2, 40)
    units = [im.Component(f"u{i}", (rate, 2 * rate), 1) for i, rate in enumerate(rates)]
    with pytest.warns(im.ToleranceWarning, match="max_seconds"):
        bounds = im.System(im.Or(*units), crews=2).probability("failed", 50, max_seconds=0.05)
    assert 0 <= bounds.lower <= bounds.upper <= 1 and not bounds.converged


A, B, C = (im.Component(name, failure=1) for name in "abc")
FIXABLE = im.Component("r", failure=1, repair=1)
WORN = im.Component("w", failure=im.Weibull(2, 1))
P = im.Parameter(0, 1, name="p")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: im.Component("a"), "'a' can't fail"),
        (lambda: im.Component("a", failure=-1), "failure rate of 'a' is -1"),
        (lambda: im.Component("a", failure=(2, 1)), "lower end first"),
        (lambda: im.Component("a", probability=1.5), "from 0 to 1"),
        (lambda: im.Component("a", failure=math.nan), "failure rate of 'a' is nan"),
        (lambda: im.Component("a", im.Weibull(2, 1), repair=1), "never renewed"),
        (lambda: im.Component.from_chain("h", PLAIN.homogeneous(), 1), "the system's homogeneous"),
        (lambda: im.voting("g", 3, 2, undetected=1), "needs 3 of 2"),
        (lambda: im.AtLeast(3, A, B), "needs 3 failures, but has 2"),
        (lambda: im.And([A, B]), r"unpack it with \*"),
        (lambda: im.Or(A, im.Dependency(B, C)), "others="),
        (
            lambda: im.System(A | im.Component("a", failure=2)),
            "two components or gates are named 'a'",
        ),
        (lambda: im.System(A | im.Component("failed", failure=2)), "names the top event"),
        (lambda: im.System(A, crews=0), "crews is 0"),
        (lambda: im.System(im.Component("a", probability=2 * P)), "'a': the probability can be 2"),
        (
            lambda: im.System(im.Component("a", P)).with_parameters(p=-1),
            "'a': the failure rate can be -1",
        ),
        (
            lambda: im.System(im.Component("a", 1, test=im.ProofTest(0))),
            "'a': a test comes every 0",
        ),
        (lambda: im.System(im.Component("a", 1, test=im.ProofTest(1, 2))), "offset up to that"),
        (
            lambda: im.System(im.voting("g", 1, 500, detected=1)),
            "500 channels, and the limit is 100",
        ),
        (lambda: im.System(im.Spare(A, B) & im.Spare(A, C)), "'a': two spare gates"),
        (lambda: im.System(im.Spare(A, B, B)), "lists component 'b' twice"),
        (lambda: im.System(im.Spare(A, ~B)), "NOT and XOR can't be under"),
        (lambda: im.System(im.PriorityAnd(A, WORN)), "'w': a Weibull life"),
        (lambda: im.System(A | WORN).chain(), "'w': this needs a product chain"),
        (
            lambda: im.System(A, others=[im.Dependency(A, FIXABLE), im.Dependency(FIXABLE, A)]),
            "break the cycle",
        ),
        (lambda: im.System(A).probability("failed", -1), "time is negative"),
        (
            lambda: im.System(
                im.Or(*(im.Component(f"p{i}", probability=(0, 1)) for i in range(30)))
            ).chain(),
            "limit is 11",
        ),
    ],
)
def test_bad_input_is_refused_by_name(build, message):
    with pytest.raises(im.ModelError, match=message):
        build()


def test_python_s_own_logic_is_no_gate():
    with pytest.raises(TypeError, match=r"write \|, & and ~"):
        bool(A)
