"""Constants of a program that have a range. Expected values are closed forms."""

import math
import pickle
import re
from fractions import Fraction

import pytest

import imarkov as im
from checks import assert_consistent, assert_encloses, assert_precise, refused
from files import read_text
from programs import random_program

PAIR = """ctmc
const double lam = 2e-3;
const double cover = 0.9;
const double both = 2 * lam;
formula rate = n = 2 ? both : lam;
module units
  n : [0..2] init 2;
  [fail] n > 0 -> rate * cover : (n' = n - 1) + rate * (1 - cover) : (n' = 0);
  [] n = 1 -> 0.5 : (n' = 2);
endmodule
module stress
  [fail] true -> 3 : true;
endmodule
label "down" = n = 0;
rewards "failures" [fail] true : 1; endrewards
"""


def pair(lam, cover):
    triples = [(2, 1, 6 * lam * cover), (2, 0, 6 * lam * (1 - cover)), (1, 0, 3 * lam), (1, 2, 0.5)]
    return im.ContinuousChain.from_transitions(triples, initial=2)


def program(commands, constants, kind="dtmc", after="", **options):
    text = f"{kind}\nconst double p = 0.5; const double q = 0.5;\nmodule m x : [0..3];\n{commands}"
    return read_text(f"{text}\nendmodule {after}", ".prism", constants=constants, **options)


@pytest.mark.parametrize(
    "constants", [{"lam": (1e-3, 4e-3), "cover": (0.8, 0.85)}, "lam=1e-3..4/1000, cover=.8..0.85"]
)
def test_a_range_is_followed_through_constants_formulas_and_synchronisation(constants):
    chain = read_text(PAIR, ".sm", constants=constants)
    expected = pair(im.Parameter(1e-3, 4e-3), im.Parameter(0.8, 0.85))
    assert {p.name: p.nominal for p in chain.parameters} == {"lam": 2e-3, "cover": 0.825}
    assert_consistent(chain.hitting_time("down"), expected.hitting_time(0))
    failures = im.Jumps(2, 1) + im.Jumps(2, 0) + im.Jumps(1, 0)
    assert_consistent(chain.accumulated("failures", 50), expected.accumulated(failures, 50))
    constant = chain.homogeneous().probability("down", 50)
    assert_consistent(constant, expected.homogeneous().probability(0, 50))
    fixed = pickle.loads(pickle.dumps(chain)).with_parameters(lam=1 / 256, cover=0.5)
    assert_consistent(fixed.hitting_time("down"), pair(1 / 256, 0.5).hitting_time(0))


def test_a_parameter_is_used_as_it_is_and_may_stand_for_two_constants():
    command = "[] x=0 -> p/2 : (x'=1) + (1-q)/2 : (x'=2) + 1/2 + (q-p)/2 : (x'=3);"
    for given in (im.Parameter(0.25, 0.75, "bias"), im.Parameter(0.25, 0.75)):
        chain = program(command, {"p": given, "q": given})
        assert [p.name for p in chain.parameters] == [given.name or "p"]
        assert (chain.parameters[0] is given) == (given.name is not None)
        assert_precise(chain.probability({(3,)}, 1), 0.5)


def test_rival_commands_share_their_probability_and_keep_their_rewards():
    commands = "[a] x=0 -> p : (x'=1) + 1-p : (x'=2); [] x=0 -> (x'=3); [] x=0 -> (x'=3);"
    chain = program(commands, "p=0.25..0.75", after="rewards [a] true : 6; endrewards")
    assert_encloses(chain.probability({(1,)}, 1), Fraction(1, 12), Fraction(1, 4))
    assert_precise(chain.accumulated("reward", 5), 2)


def test_a_decision_process_has_the_parameter_in_each_action():
    commands = "[a] x=0 -> p : (x'=1) + 1-p : (x'=2); [b] x=0 -> 1-p : (x'=1) + p : (x'=2);"
    process = program(commands, "p=0.125..0.75", "mdp", "rewards [b] true : 2; endrewards")
    best = process.maximise().hitting_probability({(1,)})
    assert_encloses(best, 0.25, 0.875)
    assert_precise(process.with_parameters(p=0.75).maximise().probability({(1,)}, 3), 0.75)
    assert_precise(process.maximise().accumulated("reward", 3), 2)


def test_decimal_coefficients_cancel_exactly():
    command = "[] x=0 -> 0.1*p + 0.2*p - 0.3*p + 1e-20*p : (x'=1) + 1 - 1e-20*p : (x'=2);"
    chain = program(command, "p=0.5..1")
    assert_encloses(chain.probability({(1,)}, 1), Fraction(1, 2 * 10**20), Fraction(1, 10**20))


@pytest.mark.parametrize(
    ("command", "constants", "lower", "upper"),
    [
        ("p : (x'=1) + 0.3 : (x'=2) + 0.7-p : (x'=3)", "p=0.1..0.7", 0.1, 0.7),
        ("p : (x'=1) + 0.9 : (x'=2) + 0.1-p : (x'=3)", "p=0..0.1", 0, 0.1),
        ("10/p : (x'=1) + 1-10/p : (x'=2)", "p=10..20", 0.5, 1),
        ("p : (x'=1) + [0, 1] : (x'=2)", "p=0.1..0.2", 0.1, 0.2),
        ("(x>0 ? p : 1) * 0.3 : (x'=1) + 0.7*p : (x'=2) + 0.7*(1-p) : true", "p=0..1", 0.3, 0.3),
    ],
)
def test_probabilities_may_reach_their_limits(command, constants, lower, upper):
    chain = program(f"[] x=0 -> {command};", constants)
    assert_encloses(chain.probability({(1,)}, 1), lower, upper, rtol=1e-15)


def test_a_constant_that_is_only_a_divisor_gives_the_parameter_of_its_reciprocal():
    text = """ctmc const int mttf = 100; const double lam = 1 / (24 * mttf);
    module m x : [0..2]; [] x=0 -> lam : (x'=1); [] x=1 -> x/mttf : (x'=2); endmodule"""
    chain = read_text(text, ".sm", constants={"mttf": (30, 700)})
    (rate,) = chain.parameters
    assert (rate.name, rate.nominal) == ("1/mttf", 0.01)
    assert rate.low <= Fraction(1, 700) < math.nextafter(rate.low, 1)
    assert math.nextafter(rate.high, 0) < Fraction(1, 30) <= rate.high
    bounds = chain.hitting_time({(2,)})
    assert bounds.lower <= 750 and bounds.upper >= 17500
    assert (bounds.lower, bounds.upper) == pytest.approx((750, 17500))


@pytest.mark.parametrize(
    ("command", "mention"),
    [
        ("[] x < p -> 1 : (x'=1);", "comparison"),
        ("[] x=0 -> 1 : (x'=ceil(p));", "ceil"),
        ("[] x=0 -> 1 : (x'=2*p);", "the new 'x'"),
        ("[] x=0 -> [p, 1] : (x'=1);", "interval"),
        ("[] x=0 -> pow(p, 2) : (x'=1);", "pow"),
        ("[] x=0 -> p * (1 - p) : (x'=1);", "by itself"),
        ("[] x=0 -> 1 / (1 + p) : (x'=1);", "divisor"),
        ("[] x=0 -> 1 / p : (x'=1) + p : (x'=2);", "divisor in one place"),
        ("[] x=0 -> p - 0.3 : (x'=1) + 1 : (x'=1);", "narrow the range"),
        ("[a] x=0 -> p : (x'=1); endmodule module n [a] true -> p : true;", "by itself"),
        ("[a] x=0 -> p : (x'=1); endmodule module n [a] true -> [0, 1] : true;", "interval"),
        ("[] x=0 -> p : (x'=1); endmodule rewards x < p : 1; endrewards module n", "comparison"),
    ],
)
def test_a_range_that_parameters_cannot_express_is_refused_by_name_and_line(command, mention):
    with refused("'p'", "line 4", mention):
        program(command, {"p": (0.25, 0.75)}, "ctmc")


@pytest.mark.parametrize(
    ("weights", "constants", "mentions"),
    [
        ("p : (x'=1) + q : (x'=2)", "p=0.4..0.6", ["'p'", "sum to 0.9", "1 minus the others"]),
        ("p : (x'=1) + 1-p : (x'=2)", "p=0.4..1.5", ["'p'", "1.5", "narrow"]),
        ("p : (x'=1) + 1-p : (x'=2)", "p=0.6..0.4", ["'p'", "lower first"]),
        ("p : (x'=1) + 1-p : (x'=2)", {"p": (0, math.inf)}, ["'p'", "finite"]),
        ("p : (x'=1) + 1-p : (x'=2)", {"p": ("a", 1)}, ["'p'"]),
        ("1/p : (x'=1) + 1-1/p : (x'=2)", "p=0..2", ["'p'", "holds 0"]),
        ("1/p : (x'=1) + 1-1/p : (x'=2)", "p=-2..2", ["'p'", "holds 0"]),
    ],
)
def test_a_range_that_the_probabilities_do_not_allow_is_refused(weights, constants, mentions):
    with refused(*mentions):
        program(f"[] x=0 -> {weights};", constants)


def test_a_model_with_a_range_is_not_widened():
    with refused("widened"):
        program("[] x=0 -> p : (x'=1);", "p=1..2", "ctmc", relative=0.1)


def test_a_range_that_nothing_uses_is_warned_of():
    with pytest.warns(im.ModelWarning, match="'q' has a range"):
        assert not program("[] x=0 -> p : (x'=1);", "q=1..2", "ctmc").parameters


@pytest.mark.parametrize("kind", ["dtmc", "ctmc", "mdp"])
def test_a_random_program_with_its_parameters_fixed_is_the_program_with_those_values(kind):
    modules = random_program(1, kind).split("endmodule")
    for at, name in enumerate("pqr"):
        modules[at] = re.sub(r"\+1\)/4", f"+1)/4*{name}", modules[at])
    text = "endmodule".join(modules) + " const double p; const double q; const double r;"
    values = {"p": 0.5, "q": 0.75, "r": 0.25}
    precise = read_text(text, ".prism", constants=values)
    options = {"constants": dict.fromkeys(values, (0.125, 1)), "states": precise.states[::-1]}
    models = [precise, read_text(text, ".prism", **options).with_parameters(values)]
    asked = [model.maximise() if kind == "mdp" else model for model in models]
    assert_consistent(*(model.expectation(lambda s: s.x * s.y + s.zb, 3) for model in asked))
