"""Building decision processes, their policies, and the chains under those."""

import itertools
import math
import pickle
from fractions import Fraction

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import imarkov as im
from checks import assert_consistent, assert_identical

MACHINE = [
    ("new", "run", "worn", (0.1, 0.2)),
    ("worn", "run", "broken", (0.1, 0.5)),
    ("worn", "replace", "new", 2),
    ("broken", "replace", "new", (0.2, 0.4)),
]
COST = 10 * im.Reward("broken") + im.ActionReward({("worn", "replace"): 30})
REPLACING = {"new": "run", "worn": "replace", "broken": "replace"}


def machine(**options):
    return im.ContinuousDecisions.from_transitions(MACHINE, **{"initial": "new"} | options)


def test_the_robust_policy_of_a_machine_has_its_closed_form():
    # Each cycle earns its cost over its length, at the kindest and at the harshest rates.
    best = machine().minimise().time_average(COST, math.inf)
    assert list(best) == pytest.approx([25 / (10 + 10 + 2.5), 15 / (5 + 0.5)], rel=1e-6)
    assert best.policy == best.upper_policy == REPLACING
    assert best.lower_policy == REPLACING | {"worn": "run"}


def test_a_rule_nested_dicts_and_chains_give_the_same_process():
    nested = {}
    for source, action, target, rate in MACHINE:
        nested.setdefault(source, {}).setdefault(action, {})[target] = rate
    chains = {
        name: im.ContinuousChain.from_transitions(
            [(x, y, rate) for x, action, y, rate in MACHINE if action == name], states=order
        )
        for name, order in [("run", list(nested)), ("replace", list(nested)[::-1])]
    }
    allowed = {"run": im.Not("broken"), "replace": im.Not("new")}
    expected = machine().minimise().accumulated(COST, discount_rate=0.1)
    for process in [
        im.ContinuousDecisions.from_transitions(nested, initial="new"),
        im.ContinuousDecisions.explore("new", nested.get),
        im.ContinuousDecisions.explore("new", lambda x: (t[1:] for t in MACHINE if t[0] == x)),
        im.ContinuousDecisions.from_chains(chains, allowed, initial="new"),
    ]:
        found = process.minimise().accumulated(COST, discount_rate=0.1)
        assert_consistent(found, expected)
        assert found.policy == expected.policy


def chains_of_every_kind(discrete):
    kind, random = [im.ContinuousChain, im.DiscreteChain][discrete], np.random.default_rng(3)

    def matrix():
        rows = random.dirichlet(np.ones(3), 3)
        return rows if discrete else rows - np.eye(3)

    def off_diagonal(rows):
        return rows if discrete else rows * (1 - np.eye(3))

    share, centre = im.Parameter(0.1, 0.4), off_diagonal(matrix())
    moves = [(x, (x + 1) % 3, share) for x in range(3)] + [
        (x, (x + 2) % 3, 1 - share) for x in range(3)
    ]
    cut = {0: ([[0, 1, -1]], centre[0, 1] - centre[0, 2])}
    return {
        "intervals": kind.from_matrix(matrix(), relative=0.3),
        "ball": kind.from_ball(matrix(), 0.3),
        "vertices": kind.from_vertices([matrix(), matrix()]),
        "polytope": kind.from_constraints(0.7 * centre, np.minimum(1.3 * centre, 1), cut),
        "parameters": kind.from_transitions(moves),
        "counts": kind.from_counts(
            random.integers(0, 9, (3, 3)) * (1 - np.eye(3)), None if discrete else [9] * 3
        ),
        "lumped": kind.from_transitions([(x, (x + 1) % 4, 1) for x in range(4)]).lump([0, 1, 2, 2]),
    }


@pytest.mark.parametrize("discrete", [True, False])
@pytest.mark.parametrize(
    "other", ["ball", "vertices", "polytope", "parameters", "counts", "lumped"]
)
def test_over_any_kinds_of_set_the_optimum_is_that_of_the_best_chain_under_a_policy(
    other, discrete
):
    chains = chains_of_every_kind(discrete)
    kind = [im.ContinuousDecisions, im.DiscreteDecisions][discrete]
    process = kind.from_chains(
        {"a": chains["ball"], "b": chains[other], "c": chains["intervals"]}, {"c": {0}}
    )
    reward = (
        im.Reward([1, 0, 2]) + im.ActionReward({(1, "a"): 0.5, "c": -0.25}) + im.Jumps({0, 1}, {0})
    )
    policies = [dict(enumerate(each)) for each in itertools.product("abc", "ab", "ab")]
    for ask in [
        lambda model: model.hitting_probability({2}, avoid={1}),
        lambda model: model.accumulated(reward, discount_rate=0.2),
        lambda model: model.time_average(reward, math.inf),
    ]:
        ends = np.array([[*ask(process.under(policy))] for policy in policies])
        assert np.allclose([*ask(process.maximise())], ends.max(axis=0), rtol=3e-6, atol=0)
        assert np.allclose([*ask(process.minimise())], ends.min(axis=0), rtol=3e-6, atol=0)
    best = process.maximise().accumulated(reward, 3)
    assert np.allclose(
        process.under(best.policy).accumulated(reward, 3).lower, best.lower, rtol=3e-6
    )


def test_each_action_earns_the_reward_of_its_own_chain():
    slow, fast = (
        im.ContinuousChain.from_transitions(
            [(0, 1, rate)], rewards={"fuel": {0: use}}, labels={"home": {1}}
        )
        for rate, use in [(1, 2), (4, 10)]
    )
    trip = im.ContinuousDecisions.from_chains({"slow": slow, "fast": fast}, initial=0)
    assert trip.minimise().accumulated("fuel", until="home").upper == pytest.approx(2)
    assert trip.under({0: "fast", 1: "fast"}).accumulated("fuel").upper == pytest.approx(2.5)


def test_the_chain_under_a_policy_is_an_ordinary_one_with_its_parameters(tmp_path):
    rate = im.Parameter(1, 2, name="rate")
    process = im.ContinuousDecisions.from_transitions(
        [(0, "go", 1, rate), (0, "wait", 0, 0), (1, "go", 2, 3 - rate)], initial=0
    )
    chain = process.under(process.minimise().hitting_time({2}).policy)
    assert type(chain) is im.ContinuousChain and chain.parameters == (rate,)
    assert list(chain.homogeneous().hitting_time({2})) == pytest.approx([4 / 3, 3 / 2], rel=1e-3)
    assert process.with_parameters(rate=1).minimise().hitting_time({2}).upper == pytest.approx(1.5)
    chain.nominal().write(tmp_path / "chain.csv")
    assert_consistent(
        im.read(tmp_path / "chain.csv").hitting_time({2}), chain.nominal().hitting_time({2})
    )


def test_each_of_several_times_has_a_policy_that_attains_its_bound():
    times = [20, 0, 1.1, 7.3, 1e4]
    process = machine(rewards={"cost": COST})
    best = process.minimise().accumulated("cost", times)
    for time, upper, policy in zip(times, best.upper, best.policy, strict=True):
        attained = process.under(policy).accumulated("cost", time, rtol=1e-9)
        assert attained.upper - attained.upper_error <= upper <= attained.upper * (1 + 1e-6)
    assert [type(policy) for policy in best.policy[:3]] == [im.Schedule, im.Policy, im.Policy]


def test_a_rare_failure_over_a_stiff_horizon_is_bounded_without_marching_to_its_end():
    moves = [(0, "run", 1, (1e-7, 2e-7)), (1, "wait", 0, 1), (1, "rush", 0, (9, 10))]
    moves += [(1, action, 2, 1e-6) for action in ("wait", "rush")]
    process = im.ContinuousDecisions.from_transitions(moves, initial=0)
    best = process.minimise().hitting_probability({2}, 1e9)
    assert best.policy[1] == "rush" and best.evaluations < 2e6
    assert_consistent(best, process.under({1: "rush"}).hitting_probability({2}, 1e9))


def test_a_probability_that_dies_out_keeps_its_digits():
    process = im.ContinuousDecisions.from_transitions(
        [(0, "slow", 1, 1), (0, "fast", 1, 2)], initial=0
    )
    best = process.minimise().probability(0, 20)
    assert best.lower <= math.exp(-40) <= best.upper and best.evaluations < 1e5
    assert machine().minimise().probability("broken", 1000).evaluations < 1e5


def test_a_settled_probability_does_not_make_waiting_look_as_good():
    process = im.ContinuousDecisions.from_transitions(
        [(0, "wait", 0, 0), (0, "go", 1, (1, 1.5))], initial=0
    )
    best = process.maximise().hitting_probability(1, [1e3, 1e8])
    assert best.lower_policy == best.upper_policy == ({0: "go"}, {0: "go"})


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("failure", "rtol"), [(2.0**-30, 1e-6), (2.0**-10, 1e-12)])
def test_no_action_earns_after_the_stop(failure, rtol, sign):
    process = im.DiscreteDecisions.from_transitions(
        [
            ("up", "run", "up", 1 - failure),
            ("up", "run", "down", failure),
            ("down", "wait", "down", 1),
            ("down", "repair", "up", 1),
        ],
        initial="up",
    )
    controller = process.maximise() if sign > 0 else process.minimise()
    total = controller.accumulated({"up": sign, "down": 0}, 100, until="down", rtol=rtol)
    exact = sign * sum((1 - Fraction(failure)) ** step for step in range(100))
    assert total.lower <= exact <= total.upper
    assert total.converged


def test_short_times_are_answered_beside_a_huge_one():
    controller = machine().minimise()
    together = controller.time_average(COST, [1, 10, 1e22])
    assert together.upper[:2] == pytest.approx(
        controller.time_average(COST, [1, 10]).upper, rel=2e-6
    )
    assert together.upper[2] == pytest.approx(15 / 5.5, rel=1e-6)


@pytest.mark.parametrize("aim", ["maximise", "minimise"])
def test_a_long_corridor_takes_few_rounds(aim):
    size = 3000
    moves = [(x, "back", max(x - 1, 0), 1) for x in range(size)]
    moves += [(x, "on", y, (0.4, 0.6)) for x in range(size) for y in (x, x + 1)]
    controller = getattr(im.DiscreteDecisions.from_transitions(moves, initial=0), aim)()
    if aim == "maximise":
        best, exact = controller.hitting_probability({size}), [1, 1]
    else:
        best, exact = controller.hitting_time({size}), [size / 0.6, size / 0.4]
    assert list(best) == pytest.approx(exact) and set(best.policy.values()) == {"on"}
    assert best.evaluations < size / 3


def test_a_set_of_initial_laws_is_nature_s():
    process = im.DiscreteDecisions.from_transitions(
        [(0, "a", 2, 1), (0, "b", 3, 1), (1, "a", 3, 1)], initial={0: (0.25, 0.5), 1: (0.5, 0.75)}
    )
    assert list(process.maximise().hitting_probability({2})) == pytest.approx([0.25, 0.5])


def test_a_time_limit_leaves_a_policy_that_attains_its_bound():
    with pytest.warns(im.ToleranceWarning, match="max_seconds"):
        best = (
            machine().minimise().accumulated(COST, [5, math.inf], discount_rate=0.1, max_seconds=0)
        )
    for time, upper, policy in zip([5, math.inf], best.upper, best.policy, strict=True):
        assert machine().under(policy).accumulated(COST, time, discount_rate=0.1).upper <= upper


def test_threads_change_no_bit_and_no_action():
    random = np.random.default_rng(0)
    rows = [random.dirichlet(np.ones(60), 60) for _ in range(3)]
    chains = [
        im.DiscreteChain.from_matrix(rows[0], 0.2),
        *(im.DiscreteChain.from_ball(each, 0.1) for each in rows[1:]),
    ]
    controller, f = (
        im.DiscreteDecisions.from_chains(dict(enumerate(chains))).maximise(),
        random.random(60),
    )
    for t in (9, math.inf):
        one, two = (
            controller.accumulated(f, t, discount_rate=0.1, threads=count) for count in (1, 2)
        )
        assert_identical(one, two)
        assert one.policy == two.policy


def test_a_process_and_its_results_are_pickled():
    best = pickle.loads(pickle.dumps(machine())).minimise().accumulated(COST, 20)
    copy = pickle.loads(pickle.dumps(best))
    assert_identical(copy, best)
    assert copy.policy == best.policy and len(copy.policy) == 2


def test_a_schedule_prints_exports_and_plots_its_names_as_text():
    matplotlib.use("agg")
    process = im.DiscreteDecisions.from_transitions(
        [("<s>", "$stay$", "<s>", 1), ("<s>", "_go", "end", 1)], time_unit="d"
    )
    schedule = process.maximise().accumulated(im.ActionReward({"$stay$": 1, "_go": 2}), 5).policy
    assert schedule.to_pandas().values.tolist() == [["<s>", 0, 4, "$stay$"], ["<s>", 4, 5, "_go"]]
    assert str(schedule).splitlines()[0].split("  ")[1] == "from (d)"
    assert "&lt;s&gt;" in schedule._repr_html_()
    legend = schedule.plot().get_legend().get_texts()
    assert [text.get_text().strip() for text in legend] == [r"\$stay\$", "_go"]
    pyplot.close("all")


def test_a_policy_may_leave_out_only_what_the_start_cannot_reach():
    moves = [
        (x, action, y, 1) for x in "ab" for action, y in [("stay", x), ("swap", "ba"[x == "b"])]
    ]
    process = im.DiscreteDecisions.from_transitions(moves, initial="a")
    chain = process.under({"a": "stay"})
    assert chain.probability("a", 3).lower == 1
    for attempt in [
        lambda: process.under({"a": "swap"}),
        lambda: chain.probability("a", 3, initial="b"),
        lambda: process.under([(2, {"a": "stay"})]),
    ]:
        with pytest.raises(im.ModelError, match="no action for the state 'b'"):
            attempt()


def discrete(*transitions):
    return im.DiscreteDecisions.from_transitions(transitions)


PUMP = im.ContinuousChain.from_transitions([("up", "down", 1)])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: discrete(("s", "a", "t", 0)), "state 's': the action 'a' has no transitions"),
        (
            lambda: im.ContinuousDecisions.explore("s", lambda _: {"a": []}),
            "'a' has no transitions",
        ),
        (lambda: discrete(("s", "a", "t", 0.5)), "'s' under action 'a'.*sum"),
        (lambda: discrete(("s", "a", "t", -1)), "'s' under action 'a' -> 't'"),
        (lambda: discrete(("s", "a", "t", "x")), "'s' under action 'a' -> 't': the value is 'x'"),
        (lambda: discrete(("s", "t", 1)), "give .source, action, target, value."),
        (lambda: discrete(("s", None, "t", 1)), "missing action"),
        (lambda: im.DiscreteDecisions.explore(0, lambda x: [("a", x + 1, 1)], 9), "max_states=9"),
        (
            lambda: machine().under({"worn": "mend"}),
            "'worn' has no action 'mend'; use one of 'run'",
        ),
        (lambda: machine().under({"new": "replace"}), "'new' has no action 'replace'"),
        (lambda: machine().under({"wron": "run"}), "did you mean 'worn'"),
        (lambda: machine().under("run"), "give .state: action."),
        (lambda: machine(rewards={"r": im.ActionReward({"repalce": 1})}), "did you mean 'replace'"),
        (lambda: machine().maximise().expectation(COST, 1), "actions have no value at one time"),
        (lambda: machine().maximise().probability("new", math.inf), "no limit at an infinite time"),
        (lambda: machine().maximise().accumulated(COST - im.Reward("new")), "both signs"),
        (lambda: machine().maximise().hitting_time("worn", witness=True), "no witness"),
        (
            lambda: discrete((0, "a", 1, 1), (0, "b", 0, 1)).maximise().probability({1}, 0.5),
            "whole",
        ),
        (lambda: PUMP.accumulated(im.ActionReward({"a": 1}), 1), "which this chain doesn't have"),
        (lambda: im.DiscreteDecisions.from_chains({"a": PUMP}), "give a DiscreteChain"),
        (lambda: im.ContinuousDecisions.from_chains({"a": PUMP}, {"a": "up"}), "'down': no action"),
        (
            lambda: im.ContinuousDecisions.from_chains({"a": PUMP}, {"b": "up"}),
            "unknown action 'b'",
        ),
    ],
)
def test_bad_input_is_refused_by_name(attempt, message):
    with pytest.raises(im.ModelError, match=message):
        attempt()
