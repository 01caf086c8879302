"""Galileo files. Expected values are closed forms, or those of the system that one would write."""

from math import exp

import pytest
from pytest import approx

import imarkov as im
from files import read_text

#: The chance that a unit rate has failed by the time 1.
Q = 1 - exp(-1)
UNITS = "a lambda=1; b lambda=1; c lambda=1;"


def read(text, **options):
    return read_text(text, ".dft", **options)


def unreliability(text, **options):
    bounds = read(text, **options).hitting_probability("failed", 1)
    return approx((bounds.lower, bounds.upper), rel=2e-6, abs=1e-12)


def ranges(system):
    return {p.name: approx((p.low, p.nominal, p.high), rel=1e-12) for p in system.parameters}


@pytest.mark.parametrize(
    ("gates", "expected"),
    [
        ("T and a b;", Q**2),
        ("T or a b;", 1 - exp(-2)),
        ("T 2of3 a b c;", 3 * Q**2 - 2 * Q**3),
        ("T vot2 a b c;", 3 * Q**2 - 2 * Q**3),
        ("T pand a b;", Q**2 / 2),
        ("T por a b;", (1 - exp(-2)) / 2),
        ("T csp a b;", 1 - 2 * exp(-1)),
        ("T hsp a b;", Q**2),
        ("T wsp a b;", Q**2),
        ("T and a b; F fdep a b;", Q),
        ("T and a b F; F fdep a b;", Q),
        ("T 2of3 a b F; F fdep a b;", Q),
        ("T vot3 a b F; F fdep a b;", Q),
        ("T or b; F pdep=0.25 a b;", 1 - exp(-1) * (1 - Q / 4)),
        ("T or b; S seq a b;", 1 - 2 * exp(-1)),
        ("T or b; M mutex a b;", (1 - exp(-2)) / 2),
        ("T or b; G and a c; F fdep G b;", 1 - exp(-1) * (1 - Q**2)),
    ],
)
def test_each_gate_and_rule(gates, expected):
    assert unreliability(f"toplevel T; {gates} {UNITS}") == (expected, expected)


@pytest.mark.parametrize(
    ("ending", "expected"), [("", Q), ("-incl", Q), ("<=", Q), ("-excl", 0), ("<", 0)]
)
@pytest.mark.parametrize("gate", ["pand", "por"])
def test_a_tie_counts_unless_the_gate_is_exclusive(gate, ending, expected):
    text = f"toplevel T; T {gate}{ending} X Y; X or a; Y or a; a lambda=1;"
    assert unreliability(text) == (expected, expected)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("prob=0.3", 0.3),
        ("lambda=0", 0),
        ("lambda=1 phases=2", 1 - 2 * exp(-1)),
        ("lambda=1 repair=3", (1 - exp(-4)) / 4),
        ("lambda=1 repair=0", Q),
        ("rate=2 shape=3", 1 - exp(-1 / 8)),
        ("lambda=1/2*3", 1 - exp(-1.5)),
    ],
)
def test_each_life(attributes, expected):
    bounds = read(f"toplevel a; a {attributes};").probability("failed", 1)
    assert (bounds.lower, bounds.upper) == approx((expected, expected), rel=2e-6, abs=1e-12)


@pytest.mark.parametrize("dormancy", [0.5, 3])
def test_a_spare_waits_at_its_dormancy(dormancy):
    bounds = read(f"toplevel T; T wsp a b; a lambda=1; b lambda=1 dorm={dormancy};").hitting_time(
        "T"
    )
    assert (bounds.lower, bounds.upper) == approx([1 / (1 + dormancy) + 1] * 2, rel=2e-6)


@pytest.mark.parametrize(
    "text",
    [
        "T csp a b; a lambda=1; b lambda=1 dorm=0.5;",
        "T hsp a b; a lambda=1; b lambda=1 dorm=0;",
        "T csp a G; G or b; a lambda=1; b lambda=1 dorm=1;",
        "T csp b a; a lambda=1; b lambda=1 dorm=1 repair=1;",
    ],
)
def test_a_dormancy_that_contradicts_its_gate_is_refused(text):
    with pytest.raises(im.ModelError, match="'b' has dorm=.*, but waits under .sp"):
        read(f"toplevel T; {text}")


def test_dormancy_is_free_for_a_primary_and_decides_between_unlike_gates():
    cold = 1 - 2 * exp(-1)
    assert unreliability("toplevel T; T csp a b; a lambda=1 dorm=1; b lambda=1;") == (cold, cold)
    shared = (
        "toplevel T; T and X Y; X {} a c; Y {} b c; a lambda=1; b lambda=1; c lambda=1 dorm=0.4;"
    )
    warm = read(shared.format("wsp", "wsp")).hitting_probability("failed", 1)
    assert unreliability(shared.format("csp", "hsp")) == (warm.lower, warm.upper)


def test_a_waiting_probability_holds_from_the_start_with_a_warning():
    with pytest.warns(im.ModelWarning, match="'b' has its prob from the start"):
        found = unreliability("toplevel T; T wsp a b; a lambda=1; b prob=0.5 dorm=0;")
    assert found == (Q / 2, Q / 2)


def test_comments_quotes_and_spaces_are_read_as_people_type_them():
    system = read(
        '\ufeff// a "note";\r\nTOPLEVEL "the top";/* two\nlines; */ "the top" AND\n  "a;//b" c//x\n;\n'
        '"a;//b" lambda = 1E-3; c Lambda="2";;'
    )
    assert set(system.events) >= {"the top", "a;//b", "c"}
    assert ranges(system) == {"a;//b": (1e-3,) * 3, "c": (2,) * 3}


def test_widening_moves_only_failures_and_stops_at_certainty():
    text = (
        "toplevel T; T or a b c d e; a lambda=6 repair=2; b prob=0.6; c prob=1; d prob=0;"
        "e rate=8 shape=2;"
    )
    fixed = {"a.repair": (2,) * 3, "c": (1,) * 3, "d": (0,) * 3}
    by_factor = {"a": (1.5, 6, 24), "b": (0.15, 0.6, 1), "e": (4, 8, 16)}
    assert ranges(read(text, factor=4)) == fixed | by_factor
    assert ranges(read(text, relative=0.5))["a"] == (3, 6, 9)
    single = read(text, factor=4, ranges={"a": (5, 9), "b": 0.1, "a.repair": (3, 5)})
    assert ranges(single) == fixed | by_factor | {
        "a": (5, 6, 9),
        "b": (0.1,) * 3,
        "a.repair": (3, 4, 5),
    }


def test_any_event_can_be_widened_after_reading():
    bounds = read(f"toplevel a; {UNITS}").with_parameters(a=(1, 2)).probability("failed", 1)
    assert (bounds.lower, bounds.upper) == approx((Q, 1 - exp(-2)), rel=2e-6)


def test_a_parameter_stays_shared_until_an_event_gets_its_own_range():
    text = "param x; param y; toplevel T; T and a b c; a lambda=x; b lambda=2*x; c lambda=y;"
    assert ranges(read(text, constants="x=1,y=3", factor=2)) == {"x": (0.5, 1, 2), "c": (1.5, 3, 6)}
    own = read(text, constants={"y": 3}, ranges={"x": (1, 3), "b": (7, 9)}, factor=2)
    assert ranges(own) == {"x": (1, 2, 3), "b": (7, 8, 9), "c": (1.5, 3, 6)}
    expected = Q * (1 - exp(-2)) * (1 - exp(-3))
    assert unreliability(text, constants="x=1,y=3") == (expected, expected)


def test_top_crews_and_time_unit_reach_the_system():
    system = read(f"toplevel T; T and G c; G or a b; {UNITS}", top="G", crews=2, time_unit="y")
    assert (system.crews, system.time_unit) == (2, "y")
    assert system.hitting_time("failed").upper == approx(0.5, rel=2e-6)


def test_an_inner_element_called_failed_is_renamed():
    with pytest.warns(im.ModelWarning, match="line 2: .* this one is 'failed_event'"):
        system = read("toplevel T; T and failed b;\nfailed lambda=1; b prob=0.5;")
    assert system.probability("failed_event", 1).upper == approx(Q, rel=2e-6)
    assert system.probability("failed", 1).upper == approx(Q / 2, rel=2e-6)


def test_a_chain_of_ten_thousand_gates_is_solved_and_a_cycle_of_them_is_named():
    gates = "".join(f"g{i} or g{i + 1};\n" for i in range(10_000))
    assert unreliability(f"toplevel g0; {gates} g10000 lambda=1;") == (Q, Q)
    with pytest.raises(im.ModelError, match="'g0' depends on itself: 'g0' -> 'g1' .* -> 'g0'"):
        read(f"toplevel g0; {gates} g10000 or g0;")


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("T and a x;", "unknown event 'x'"),
        ("T and a; a lambda=2;", "'a' is already defined, at line 1"),
        ("T and a; toplevel a;", "'toplevel' is already defined"),
        ("T and a\nU or a;", "runs into the next"),
        ("T and a", "ends within this statement"),
        ("T or X Y; X csp b a; Y csp b a; b lambda=1;", "two spare gates would start"),
        ("T nand a;", "unknown gate 'nand'"),
        ("T and;", "has no inputs"),
        ("T 2of3 a a;", "is 2of3, but has 2 inputs"),
        ("T vot3 a a;", "needs 3 failures"),
        ("T fdep a a;", "is a rule, which never fails"),
        ("T or a; F pdep=2 a T;", "give a probability"),
        ("T or a; I 2insp2 a;", "the inspection '2insp2' isn't supported"),
        ("T mean=1 stddev=2;", "lognormal"),
        ("T lamda=1;", "unknown attribute 'lamda'; did you mean 'lambda'"),
        ("T lambda=1 lambda=2;", "given twice"),
        ("T lambda=1 prob=0.5;", "prob can't go with lambda"),
        ("T rate=1;", "has no life"),
        ("T lambda=0,5;", "'0,5' is no number"),
        ("T lambda=nan;", "'nan' is no number"),
        ("T lambda=-1;", "has the value -1"),
        ("T lambda=1e999;", "has the value inf"),
        ("T lambda=1/0;", "has no finite value"),
        ("T lambda=1 phases=1.5;", "give a whole number"),
        ("T lambda=x; param x;", "'x' has no value; give it in constants or ranges"),
        ('T or "a;', "is no name"),
        ("T or a; /* b", "comment has no end"),
    ],
)
def test_a_fault_is_refused_with_its_line(line, problem):
    with pytest.raises(im.ModelError, match=f"model.dft, line 2: .*{problem}"):
        read(f"toplevel T; a lambda=1;\n{line}")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"radius": 0.1}, "radius doesn't apply"),
        ({"initial": None}, "initial doesn't apply"),
        ({"sheet": "a"}, "sheet doesn't apply"),
        ({"factor": 0.5}, "factor is 0.5"),
        ({"ranges": {"pmup": (1, 2)}}, "did you mean 'pump'"),
        ({"ranges": {"pump": (2, 1)}}, "the lower first"),
        ({"ranges": {"pump": (-1, 1)}}, "a finite number from 0"),
        ({"constants": "x=1"}, "unknown parameter 'x'"),
        ({"top": "x"}, "unknown top event 'x'"),
    ],
)
def test_an_option_that_does_not_fit_is_refused_by_name(options, problem):
    with pytest.raises(im.ModelError, match=problem):
        read("toplevel pump; pump lambda=1;", **options)


def test_the_options_of_trees_are_refused_for_a_chain():
    with pytest.raises(im.ModelError, match="crews applies only to fault trees"):
        read_text("from,to,rate\na,b,1", crews=1)
