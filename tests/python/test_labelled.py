"""Frames, series and dicts are matched by name, and missing values never become states."""

import datetime
import io
import math
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imarkov as im
from checks import assert_consistent, assert_encloses, assert_identical, assert_precise, refused
from files import assert_entries

C, D = im.ContinuousChain, im.DiscreteChain
STATES = ["ok", "worn", "down"]
P = np.array([[0.7, 0.2, 0.1], [0.3, 0.45, 0.25], [0.6, 0.05, 0.35]])
Q = P * (1 - np.eye(3))
F, RADII, LAW = np.array([1.0, 5, -2]), np.array([0.05, 0.1, 0.3]), np.array([0.5, 0.125, 0.375])
MASK, A, B = (
    np.array([False, True, False]),
    np.array([[0, 1, 2.0], [0, 1, 0]]),
    np.array([0.4, 0.25]),
)


class Plain:
    """Each argument by position."""

    def vector(self, values):
        return values

    matrix = vector

    def by_state(self, values):
        return dict(zip(STATES, values, strict=True))

    def constraint(self):
        return A, B


class Shuffled:
    """Each argument by name, in a form and an order of its own."""

    def __init__(self, draw):
        self.draw = draw

    def order(self, size=3):
        return self.draw(st.permutations(range(size)))

    def vector(self, values):
        series = pd.Series(list(values), STATES).iloc[self.order()]
        return self.draw(st.sampled_from([series, series.to_dict(), series.to_frame()]))

    def by_state(self, values):
        series = pd.Series(list(values), STATES).iloc[self.order()]
        return self.draw(st.sampled_from([series, series.to_dict()]))

    def matrix(self, values):
        frame = pd.DataFrame(values, STATES, STATES).iloc[self.order(), self.order()]
        pairs = frame.stack().iloc[self.order(9)]
        forms = [frame, frame.reset_index(), frame.to_dict("index"), pairs, pairs.to_dict()]
        return self.draw(st.sampled_from(forms))

    def constraint(self):
        frame = pd.DataFrame(A, ["first", "second"], STATES).iloc[self.order(2), self.order()]
        return frame, pd.Series(B, ["first", "second"]).iloc[self.order(2)]


def chain(**names):
    return C.from_matrix(Q, 0.2, states=STATES, **names)


NAMED = {"states": STATES}
BUILDS = {
    "matrix": lambda x: D.from_matrix(x.matrix(P), 0.2, **NAMED),
    "rounded": lambda x: D.from_matrix(x.matrix(P), rounded=0.05, **NAMED),
    "intervals": lambda x: C.from_intervals(x.matrix(Q / 2), x.matrix(Q), **NAMED),
    "exit rates": lambda x: C.from_intervals(
        Q / 2, 2 * Q, (x.vector(Q.sum(1)), x.vector(Q.sum(1) + RADII)), **NAMED
    ),
    "exit rates by state": lambda x: C.from_intervals(
        Q / 2, 2 * Q, (Q.sum(1),) * 2 if type(x) is Plain else x.vector(Q.sum(1)), **NAMED
    ),
    "constraints": lambda x: C.from_constraints(Q / 2, 2 * Q, {"ok": x.constraint()}, **NAMED),
    "ball": lambda x: C.from_ball(x.matrix(Q), x.vector(RADII), **NAMED),
    "contamination": lambda x: D.from_contamination(x.matrix(P), x.vector(RADII), **NAMED),
    "vertices": lambda x: C.from_vertices([x.matrix(Q), x.matrix(Q.T)], **NAMED),
    "counts": lambda x: C.from_counts(x.matrix(100 * Q), x.vector(1 / RADII), **NAMED),
    "initial": lambda x: chain(initial=x.vector(LAW)),
    "with_initial": lambda x: chain().with_initial(x.vector(LAW)),
    "explore": lambda x: C.explore(
        x.by_state(LAW), lambda state: x.by_state(Q[STATES.index(state)]), **NAMED
    ),
    "jump": lambda x: im.PhasedChain(
        [(chain(), 1), x.by_state(["worn", "ok", "ok"]), (chain(), 1)]
    ),
}
QUERIES = {
    "function": lambda x: chain().expectation(x.vector(F), 1),
    "event": lambda x: chain().probability(x.vector(MASK), 1),
    "complement": lambda x: chain().probability(im.Not(x.vector(MASK)), 1),
    "label": lambda x: chain(labels={"a": x.vector(MASK)}).probability("a", 1),
    "reward": lambda x: chain(rewards={"a": x.vector(F)}).time_average("a", 1),
    "sum": lambda x: chain().accumulated(
        im.Reward(x.vector(F)) + im.Jumps(None, x.vector(MASK)), 1, x.vector(MASK)
    ),
    "avoid": lambda x: chain().hitting_probability("down", 1, x.vector(MASK)),
    "initial": lambda x: chain().expectation(F, 1, initial=x.vector(LAW)),
    "joint": lambda x: chain().joint_expectation(x.matrix(P), [1, 2]),
    "joint at one time": lambda x: chain().joint_expectation(x.vector(F), [1]),
    "posterior": lambda x: chain().posterior(x.vector(F), 1, [(2, x.vector(LAW))], initial="ok"),
    "lump": lambda x: chain(initial=x.vector(LAW)).lump(x.vector([1, 0, 0])).probability(0, 1),
}


@pytest.mark.parametrize("argument", BUILDS)
@given(data=st.data())
def test_the_order_of_labelled_input_never_changes_a_chain(argument, data):
    found, expected = (BUILDS[argument](x) for x in (Shuffled(data.draw), Plain()))
    assert_consistent(found.expectation(F, 2), expected.expectation(F, 2))


@pytest.mark.parametrize("argument", QUERIES)
@given(data=st.data())
def test_the_order_of_labelled_input_never_changes_an_answer(argument, data):
    assert_consistent(QUERIES[argument](Shuffled(data.draw)), QUERIES[argument](Plain()))


@given(data=st.data())
def test_the_order_of_a_frames_rows_and_columns_never_changes_its_transitions(data):
    rows = [(STATES[x], STATES[y], Q[x, y], 2 * Q[x, y], "seen") for x, y in np.argwhere(Q)]
    frame = pd.DataFrame(rows, columns=["From", "To", "lower rate", "upper rate", "note"])
    frame = frame.iloc[Shuffled(data.draw).order(6), Shuffled(data.draw).order(5)]
    frame = data.draw(st.sampled_from([frame, frame.set_index(["To", "From"])]))
    assert_entries(C.from_transitions(frame), {row[:2]: row[2:4] for row in rows})


SWAPPED = pd.DataFrame([[0.1, 0.9], [0.6, 0.4]], ["up", "down"], ["down", "up"])
PUMP = {("up", "down"): 0.1, ("down", "up"): 0.4}


def test_a_frame_names_the_states():
    for built in [
        D.from_matrix(SWAPPED),
        D.from_matrix(100 * SWAPPED),
        D.from_intervals(SWAPPED, SWAPPED.iloc[::-1]),
        D.from_ball(SWAPPED, 0),
        D.from_vertices({"only": SWAPPED}),
        D.from_contamination(SWAPPED, 0),
        D.from_transitions(SWAPPED.to_dict("index")),
    ]:
        assert built.states == ("up", "down")
        assert_entries(built, PUMP)


def test_a_frame_that_only_counts_its_rows_is_taken_in_order():
    names = ["up", "down"]
    table = SWAPPED[names].to_numpy()
    assert_entries(D.from_matrix(pd.DataFrame(table), states=names), PUMP)
    assert_entries(D.from_matrix(pd.DataFrame(table, columns=names)), PUMP)
    as_text = pd.DataFrame([[0.1, 0.9], [0.6, 0.4]], columns=["1", "0"])
    assert_entries(D.from_matrix(as_text), {(0, 1): 0.1, (1, 0): 0.4})
    assert_identical(chain().expectation(pd.Series(F), 1), chain().expectation(F, 1))


def test_labels_and_rewards_may_be_the_columns_of_a_frame():
    table = pd.DataFrame({"cost": F}, STATES).iloc[::-1]
    assert_identical(chain(rewards=table).expectation("cost", 1), chain().expectation(F, 1))


def test_a_start_law_may_leave_out_a_state():
    seen = pd.Series(["down", "ok", "ok", "ok"]).value_counts(normalize=True)
    assert_precise(chain(initial=seen).expectation(F, 0), 0.25)
    ranges = pd.DataFrame({"upper": [1, 0.5], "lower": [0.5, 0]}, ["ok", "down"])
    assert_encloses(chain(initial=ranges).expectation(F, 0), -0.5, 1)


PATH = pd.Series(list("abacaba"))


@pytest.mark.parametrize("normalize", [False, "index"])
def test_the_totals_of_a_cross_tabulation_are_no_state(normalize):
    table = pd.crosstab(PATH[:-1].values, PATH[1:].values, margins=True, normalize=normalize)
    built = D.from_matrix(table) if normalize else D.from_counts(table, strength=0)
    assert_entries(built, {("a", "b"): 2 / 3, ("a", "c"): 1 / 3, ("b", "a"): 1, ("c", "a"): 1})


@pytest.mark.parametrize(
    "rearranged",
    [pd.DataFrame.stack, lambda t: t.sort_index().sort_index(axis=1), lambda t: t.to_dict("index")],
)
def test_totals_are_found_in_any_form(rearranged):
    table = pd.crosstab(pd.Series(list("aaab")), pd.Series(list("abba")), margins=True)
    learnt = D.from_counts(rearranged(table), strength=0)
    assert_entries(learnt, {("a", "b"): 2 / 3, ("b", "a"): 1})


def test_the_total_of_the_times_spent_is_no_state():
    learnt = C.from_counts({("a", "b"): 1}, pd.Series({"a": 10, "b": 20, "All": 30}), 0)
    assert learnt.states == ("a", "b")


def test_names_on_the_axes_say_which_are_sources():
    assert_entries(D.from_matrix(SWAPPED.T.rename_axis(index="to", columns="from")), PUMP)
    backward = pd.Series({("down", "up"): 0.1, ("up", "down"): 0.4}).rename_axis(["to", "from"])
    assert_entries(C.from_transitions(backward), PUMP)


def test_rows_in_a_list_may_have_labels():
    rows = [SWAPPED.loc["up"], SWAPPED.loc["down"].to_dict()]
    assert_entries(D.from_matrix(rows, states=["up", "down"]), PUMP)


def test_headings_that_were_read_as_text_match_numbered_rows():
    table = pd.read_csv(io.StringIO(",2,1\n1,3,0\n2,0,5"), index_col=0)
    assert_entries(C.from_matrix(table), {(1, 2): 3, (2, 1): 5})


def test_totals_under_another_name_are_a_question():
    table = pd.crosstab(PATH[:-1].values, PATH[1:].values, margins=True, margins_name="Gesamt")
    with refused("'Gesamt'", "states="):
        D.from_counts(table)
    assert D.from_counts(table, states=list("abc")).states == tuple("abc")


def test_an_absorbing_state_needs_no_row():
    table = SWAPPED.loc[["up"]]
    with refused("no row", "absorbing={'down'}"):
        D.from_matrix(table)
    for built in [
        D.from_matrix(table, absorbing={"down"}),
        D.from_matrix([[0.9, 0.1]], absorbing="down", states=["up", "down"]),
        D.from_counts(10 * table, strength=0, absorbing={"down"}),
        D.from_paths([["up"] * 10 + ["down"]], 0, absorbing={"down"}),
        C.from_counts({("up", "down"): 1}, {"up": 10}, 0, absorbing=["down"]),
    ]:
        assert_entries(built, {("up", "down"): 0.1})


def test_integers_that_shared_an_array_with_rates_are_sorted():
    frame = pd.DataFrame({"from": [2, 0], "to": [0, 1], "rate": [0.5, 0.25]})
    built = C.from_transitions(frame.values)
    assert [(type(state), state) for state in built.states] == [(int, 0), (int, 1), (int, 2)]


def test_a_frame_of_transitions_may_hold_units_pairs_and_parameters():
    rate = im.Parameter(100, 300, "rate")
    values = {"from": ["007", (1, 2)], "to": [(1, 2), "007"], "rate (FIT)": [rate, (1, 2)]}
    built = C.from_transitions(pd.DataFrame(values))
    assert (built.time_unit, built.parameters) == ("h", (rate,))
    assert_entries(built, {("007", (1, 2)): (1e-7, 3e-7), ((1, 2), "007"): (1e-9, 2e-9)})


def transitions(**columns):
    return pd.DataFrame({"from": ["a", "b"], "to": ["b", "a"], "rate": [1, 2], **columns}, [10, 11])


def test_unread_columns_of_a_frame_may_hold_anything():
    frame = transitions(cost=[im.Parameter(100, 300), 1], samples=[np.ones(2), np.ones(3)])
    assert_entries(C.from_transitions(frame), {("a", "b"): 1, ("b", "a"): 2})


MISREADS = {
    "misspelt": (
        lambda: chain().expectation(pd.Series({"Ok": 1, "worn": 0, "down": 0}), 1),
        "'Ok'",
    ),
    "misspelt mask": (lambda: chain().probability(pd.Series({"Ok": True}), 1), "'Ok'"),
    "repeated": (lambda: chain().expectation(pd.Series(F, ["ok", "ok", "down"]), 1), "twice"),
    "short radius": (lambda: C.from_ball(Q, {"ok": 1, "worn": 1}, **NAMED), "'down'"),
    "counted from 0": (
        lambda: C.from_matrix(Q, states=[1, 2, 3]).expectation(pd.Series(F), 1),
        "unknown state 0",
    ),
    "one end unnamed": (lambda: D.from_intervals(SWAPPED, SWAPPED.to_numpy()), "no names"),
    "other states": (lambda: D.from_matrix(SWAPPED, states=["on", "off"]), "unknown state"),
    "index read as a column": (
        lambda: D.from_counts(pd.read_csv(io.StringIO(",1,2\n1,9,1\n2,1,8"))),
        "index_col=0",
    ),
    "numbered rows, reordered": (
        lambda: D.from_counts(SWAPPED.reset_index(drop=True).iloc[::-1]),
        "out of order",
    ),
    "row and column spelt apart": (lambda: D.from_counts(SWAPPED.rename(str.upper)), "alike"),
    "transitions as a matrix": (lambda: D.from_counts(transitions()), "each transition"),
    "target first": (
        lambda: C.from_transitions(transitions()[["to", "from", "rate"]].to_records(index=False)),
        "source first",
    ),
    "gap": (lambda: C.from_matrix(SWAPPED.where(SWAPPED > 0.2)), "'up' -> 'down'"),
    "gap in a mask": (
        lambda: chain().probability(pd.Series([True, None, False], STATES, "boolean"), 1),
        "'worn'",
    ),
    "masked mask": (lambda: chain().probability(np.ma.array(MASK, mask=MASK), 1), "masked"),
    "masked row": (lambda: C.from_matrix([np.ma.array([0, 1], mask=[0, 1]), [1, 0]]), "masked"),
    "undecided predicate": (lambda: chain().probability(lambda state: math.nan, 1), "'ok'"),
    "left though absorbing": (lambda: D.from_matrix(SWAPPED, absorbing={"down"}), "'down' -> 'up'"),
    "no source": (lambda: C.from_transitions(transitions(**{"from": ["a", None]})), "row 11"),
    "no rate": (lambda: C.from_transitions(transitions(rate=[1, math.nan])), "row 11"),
    "bracketing columns": (lambda: C.from_transitions(transitions(p=[0.5, 1], q=[2, 4])), "'q'"),
    "rates as probabilities": (lambda: D.from_transitions(transitions()), "holds rates"),
    "no headings": (lambda: C.from_transitions(pd.DataFrame([[0, 1, 2]])), "'from'"),
    "exp of a parameter": (lambda: np.exp(im.Parameter(1, 2, "a")), "exp of a isn't affine"),
    "math of a parameter": (lambda: math.exp(im.Parameter(1, 2)), "parameter"),
    "matrix of parameters": (
        lambda: C.from_matrix([[0, im.Parameter(1, 2)], [0, 0]]),
        "from_transitions",
    ),
    "time as a rate": (lambda: C.from_transitions([(0, 1, np.timedelta64(8, "ns"))]), "timedelta"),
    "intervals in percent": (lambda: D.from_intervals(90 * P, 110 * P), "divided by 100"),
}


@pytest.mark.parametrize("mistake", MISREADS)
def test_what_cannot_be_matched_is_refused(mistake):
    call, mention = MISREADS[mistake]
    with refused(mention):
        call()


MISSING = [
    None,
    math.nan,
    np.float32("nan"),
    Decimal("nan"),
    pd.NA,
    pd.NaT,
    np.datetime64("NaT", "s"),
]
MISSING += [np.ma.masked, (1, math.nan)]
WITH_STATE = {
    "paths": lambda state: D.from_paths([["a", "b", "a", state, "a", "a"]], 0),
    "stays": lambda state: C.from_paths([[("a", 1), (state, 1)]]),
    "counts": lambda state: D.from_counts(
        pd.Series([1], pd.Index([("a", state)], tupleize_cols=False))
    ),
    "transitions": lambda state: C.from_transitions([("a", state, 1)]),
    "explore": lambda state: C.explore("a", lambda at: [(state, 1)] if isinstance(at, str) else []),
    "states": lambda state: C.from_matrix([[0, 1], [1, 0]], states=["a", state]),
    "blocks": lambda state: chain().lump(["a", "a", state]),
}


@pytest.mark.parametrize("builder", WITH_STATE)
@pytest.mark.parametrize("missing", MISSING, ids=repr)
def test_a_missing_value_is_never_a_state(builder, missing):
    with pytest.raises(im.ModelError, match="missing|can't be a state|hashable|give a name"):
        WITH_STATE[builder](missing)


def test_the_package_works_without_pandas():
    code = "import sys; sys.modules['pandas'] = None; import imarkov as im; "
    code += "assert im.DiscreteChain.from_matrix({'a': {'a': 1}}).states == ('a',)"
    subprocess.run([sys.executable, "-c", code], check=True)


GENERATOR = np.array([[-3.0, 1, 2], [0.5, -0.5, 0], [0, 4, -4]])


def test_a_diagonal_beside_intervals_must_agree_with_its_row():
    expected = C.from_matrix(GENERATOR, 0.1).probability(1, 1)
    nominal = np.diag(np.diag(GENERATOR))
    for ends in [
        (0.9 * GENERATOR, 1.1 * GENERATOR),
        [nominal + k * (GENERATOR - nominal) for k in (0.9, 1.1)],
    ]:
        assert_consistent(C.from_intervals(*ends).probability(1, 1), expected)
    with refused("state 0", "transpose"):
        C.from_intervals(0.9 * GENERATOR.T, 1.1 * GENERATOR.T)
    with refused("state 0", "DiscreteChain"):
        C.from_intervals(0.9 * P, 1.1 * P)
    with refused("state 0", "exit_rates"):
        C.from_intervals(GENERATOR - 0.1 * (GENERATOR != 0), GENERATOR + 0.1 * (GENERATOR != 0))
    with refused("'up'", "sums to"):
        C.from_transitions([("up", "down", 1), ("up", "up", -1.001)])


def test_each_entry_of_a_rounded_matrix_lies_within_half_a_step():
    thirds = [[0.33, 0.33, 0.33], [0, 0.5, 0.5], [0, 0, 1]]
    with refused("sum to 0.99", "rounded="):
        D.from_matrix(thirds)
    for built in [
        D.from_matrix(thirds, rounded=0.01, absorbing={2}),
        D.from_matrix(np.multiply(thirds, 100), rounded=1, absorbing={2}),
        D.from_matrix(np.multiply(thirds, 100), rounded=0.01, absorbing={2}),
    ]:
        assert_encloses(built.probability(0, 1), [0.33, 0, 0], [0.335, 0.005, 0], rtol=1e-12)
    # The diagonal says that the two rates sum to at most 0.25.
    rates = C.from_matrix([[-0.2, 0.1, 0.1], [0] * 3, [0] * 3], rounded=0.1, absorbing={1, 2})
    assert_encloses(rates.hitting_time({1, 2}, initial=0), 4, Fraction(20, 3), rtol=1e-14)
    with refused("1e-4"):
        D.from_matrix(thirds, rounded=4)


HOURLY = C.from_transitions([("up", "down", (1e-3, 2e-3))], initial="up", time_unit="h")
DAYS = [
    datetime.timedelta(days=1.5),
    np.timedelta64(36, "h"),
    np.timedelta64(36 * 3600 * 10**9, "ns"),
    pd.Timedelta(hours=36),
]


@pytest.mark.parametrize("time", DAYS, ids=repr)
def test_a_timedelta_is_measured_in_the_unit_of_the_chain(time):
    assert_identical(HOURLY.probability("down", time), HOURLY.probability("down", 36))
    for times in ([time, 1], pd.to_timedelta([time, pd.Timedelta(hours=1)])):
        assert_identical(HOURLY.probability("down", times), HOURLY.probability("down", [36, 1]))
    assert im.PhasedChain([(HOURLY, time)]).duration == 36
    assert HOURLY.hitting_time("down").above(time) is im.Verdict.HOLDS
    seen = [HOURLY.posterior("down", 1, [(at, "down")]) for at in (time, 36)]
    assert_identical(*seen)
    learnt = C.from_paths([[("up", time), ("down", math.inf)]], 0, time_unit="d")
    assert_entries(learnt, {("up", "down"): 1 / 1.5})
    swept = im.sweep(lambda t: HOURLY.probability("down", t), {"t": np.array([time])})
    assert swept.upper[0] == HOURLY.probability("down", 36).upper
    with refused("time_unit"):
        chain().probability("ok", time)


@pytest.mark.parametrize("time", [np.timedelta64(1, "Y"), np.datetime64(1, "ns"), pd.NaT], ids=repr)
def test_a_time_of_no_fixed_length_is_refused(time):
    with refused("t "):
        HOURLY.probability("down", time)


def test_the_unit_is_kept_and_shown():
    phased = im.PhasedChain([(HOURLY, 10)])
    derived = [HOURLY.lump(str), HOURLY.with_initial(None), HOURLY.homogeneous(), phased]
    assert {c.time_unit for c in derived} == {"h"}
    assert repr(HOURLY.hitting_time("down")).endswith("] h")
    curve = HOURLY.probability("down", [24, 48], witness=True)
    assert "24 h" in repr(curve) and "24 h" in curve._repr_html_()
    assert "time (h)" in repr(curve.lower_witness[0])
    assert curve.to_pandas().attrs["time_unit"] == "h"
    with refused("'h', 'd'"):
        im.PhasedChain([(HOURLY, 1), (C.from_transitions([("up", "down", 1)], time_unit="d"), 1)])
