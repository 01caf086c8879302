"""PRISM's properties: what they mean, how they are written, and which are refused."""

import csv
import json
import math
import re
import shlex
from collections import namedtuple
from fractions import Fraction
from pathlib import Path

import pytest

import imarkov as im
from imarkov._command.main import main

HOLDS, FAILS, UNDECIDED = im.Verdict.HOLDS, im.Verdict.FAILS, im.Verdict.UNDECIDED

#: From n = 0, each step goes up with a probability from 1/4 to 1/2, and stays otherwise.
WALK = """dtmc
const int N; const double half = 0.5; formula far = n >= N;
module walk
  n : [0..N]; odd : bool;
  [] !far -> [0.25, half] : (n' = n + 1) & (odd' = !odd) + [half, 0.75] : true;
  [] far -> true;
endmodule
label "top" = far;
rewards "steps" true : 1; endrewards
rewards "top" far : 3; endrewards
"""
PROPERTIES = """// The café's walk
const int k; const double p = 1/5;
label "moved" = n > 0;

"soon": Pmax=? [ F<=k "moved" ];
P>=p [ X "moved" ]  /* no semicolon */
R{"steps"}min=?
  [ F "top" ]
"""
PUMP = im.ContinuousChain.from_transitions(
    [("up", "down", (1, 2))], rewards={"cost": {"up": 3}}, initial="up"
)
GAME = im.DiscreteDecisions.from_transitions(
    [
        *[("start", "safe", "won", 0.625), ("start", "safe", "lost", 0.375)],
        *[("start", "bold", "won", (0.5, 0.875)), ("start", "bold", "lost", (0.125, 0.5))],
    ],
    initial="start",
)


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    (path := tmp_path_factory.mktemp("walk") / "walk.pm").write_text(WALK)
    with pytest.warns(im.ModelWarning, match="the reward is 'top_reward'"):
        return im.read(path, constants={"N": 2})


def assert_encloses(bounds, lower, upper):
    assert bounds.lower <= lower and upper <= bounds.upper
    assert tuple(bounds) == pytest.approx((lower, upper), rel=1e-5)


@pytest.mark.parametrize(
    ("text", "lower", "upper"),
    [
        ("P=? [ X odd ]", 1 / 4, 1 / 2),
        ("Pmax=? [ F<=2 n=1 ]", 7 / 16, 3 / 4),
        ("Pmin=? [ F<3 n=1 ]", 7 / 16, 3 / 4),
        ("P=? [ F[0,2] n=1 ]", 7 / 16, 3 / 4),
        ("P=? [ F<=N (n=1) ]", 7 / 16, 3 / 4),
        ("P=? [ F<=max(N,1) (n=1) ]", 7 / 16, 3 / 4),
        ('P=? [ F=2 "top" ]', 1 / 16, 1 / 4),
        ("P=? [ F[N,N] far ]", 1 / 16, 1 / 4),
        ("P=? [ G<=2 n=0 ]", 1 / 4, 9 / 16),
        ('P=? [ G !"top" ]', 0, 0),
        ('P=? [ n=0 U "top" ]', 0, 0),
        ('P=? [ true U<=2 "top" & !odd ]', 1 / 16, 1 / 4),
        ('P=? [ ("init" | odd) U<=2 n/N > half ]', 1 / 16, 1 / 4),
        ("P=? [ F false ]", 0, 0),
        ('S=? [ "top" => odd ]', 0, 0),
        ("LRA=? [ mod(n, 2) = 0 ]", 1, 1),
        ('T=? [ F "top" ]', 4, 8),
        ('R=? [ F "top" ]', 4, 8),
        ("R=? [ C<=3 ]", 3, 3),
        ("R=? [ C ]", math.inf, math.inf),
        ("R{2}=? [ I=2 ]", 3 / 16, 3 / 4),
        ('R{"top"}max=? [ S ]', 3, 3),
        ('Rmin{"top"}=? [ LRA ]', 3, 3),
    ],
)
def test_a_property_has_its_closed_form(walk, text, lower, upper):
    assert_encloses(walk.check(text), lower, upper)


def test_in_continuous_time_a_strict_bound_is_the_same():
    for bound in ("<=0.5", "<1/2", "[0,0.5]", "=0.5"):
        found = PUMP.check(f'P=? [ F{bound} "down" ]')
        assert_encloses(found, -math.expm1(-0.5), -math.expm1(-1))


def test_rewards_in_continuous_time():
    assert_encloses(PUMP.check('R=? [ F "down" ]'), 1.5, 3)
    assert_encloses(PUMP.check("R=? [ I=2 ]"), 3 * math.exp(-4), 3 * math.exp(-2))


def test_always_is_a_complement_that_is_rounded_outward():
    for p in (1e-30, 1e-17, 0.1, 0.3, 0.7):
        chain = im.DiscreteChain.from_transitions([(0, 1, p), (0, 0, 1 - p)], labels={"bad": {1}})
        hit, kept = chain.hitting_probability("bad", 1), chain.check('P=? [ G<=1 !"bad" ]')
        lower, upper, error = (Fraction(x[0]) for x in (*kept, kept.lower_error))
        assert lower <= 1 - Fraction(hit.upper[0]) and 1 - Fraction(hit.lower[0]) <= upper
        assert lower + error >= 1 - Fraction(hit.upper[0]) + Fraction(hit.upper_error[0])


def test_always_keeps_the_controllers_aim_and_policies():
    best = GAME.check('Pmax=? [ G !"lost" ]')
    assert_encloses(best, 0.625, 0.875)
    assert (best.policy, best.upper_policy) == ({"start": "safe"}, {"start": "bold"})
    assert_encloses(GAME.check('Pmin=? [ G !"lost" ]'), 0.5, 0.625)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ('P>=0.49 [ F "won" ]', HOLDS),
        ('P>=0.6 [ F "won" ]', FAILS),
        ('P<0.88 [ F "won" ]', HOLDS),
        ('P<=0.87 [ F "won" ]', FAILS),
        ('Pmax>=0.6 [ F "won" ]', HOLDS),
        ('Pmax>=0.7 [ F "won" ]', FAILS),
        ('Pmaxmax>=0.7 [ F "won" ]', HOLDS),
        ('P>=1 [ F "won" | "lost" ]', HOLDS),
        ('P<1 [ F "won" | "lost" ]', FAILS),
        ('P>0 [ F "won" & "lost" ]', FAILS),
        ('P<=0 [ F "won" & "lost" ]', HOLDS),
        ('P>0 [ G !"lost" ]', HOLDS),
        ('P>=1 [ G !("won" & "lost") ]', HOLDS),
        ('T>1e300 [ F "won" ]', HOLDS),
        ('T<=1e300 [ F "won" ]', FAILS),
    ],
)
def test_a_threshold_is_for_every_policy_and_process(text, verdict):
    assert GAME.check(text) is verdict


def test_a_threshold_within_the_error_is_undecided():
    assert PUMP.check(f'P>={-math.expm1(-1)} [ F<=1 "down" ]') is UNDECIDED


def test_a_threshold_is_not_rounded():
    assert GAME.check('P<1 - 1e-20 [ F "start" ]') is FAILS
    assert GAME.check('P>1 - 1e-20 [ F "start" ]') is HOLDS


def test_several_starts_are_all_covered_and_no_start_gives_each():
    either = GAME.with_initial({"start": (0, 1), "won": (0, 1)})
    assert_encloses(either.check('Pmax=? [ F "won" ]'), 0.625, 1)
    assert either.check('P>=0.9 [ F "won" ]') is FAILS
    assert list(GAME.with_initial(None).check('P>0.4 [ F "won" ]')) == [HOLDS, HOLDS, FAILS]


def test_a_reward_until_a_goal_that_may_be_missed_is_infinite():
    fork = [("a", "goal", (0.5, 1)), ("a", "sink", (0, 0.5))]
    chain = im.DiscreteChain.from_transitions(fork, rewards={"r": {"a": 2}}, initial="a")
    assert_encloses(chain.accumulated("r", until="goal"), 2, 2)
    assert_encloses(chain.check('R=? [ F "goal" ]'), 2, math.inf)


def test_giving_up_is_no_way_to_minimise_a_reward():
    moves = [("a", "pay", "goal", 1), ("a", "quit", "sink", 1)]
    names = {"rewards": {"r": im.ActionReward({"pay": 5})}, "initial": "a"}
    best = im.DiscreteDecisions.from_transitions(moves, **names).check('Rmin=? [ F "goal" ]')
    assert_encloses(best, 5, 5)
    assert best.policy == {"a": "pay"}
    idle = im.DiscreteDecisions.from_transitions([*moves, ("a", "wait", "a", 1)], **names)
    assert_encloses(idle.check('Rmax=? [ F "goal" ]'), math.inf, math.inf)
    with pytest.raises(im.ModelError, match="loop of zero reward: from the state 'a'"):
        idle.check('Rmin=? [ F "goal" ]')


def test_a_system_answers_without_its_product_chain():
    parts = [im.Component(f"c{i}", failure=(0.01, 0.02)) for i in range(40)]
    system = im.System(im.Or(*parts))
    assert_encloses(system.check('P=? [ G<=1 !"failed" ]'), math.exp(-0.8), math.exp(-0.4))
    both = system.check('label "two" = "c0" & "c1"; P=? [ F=1 "two" ]')
    assert_encloses(both, math.expm1(-0.01) ** 2, math.expm1(-0.02) ** 2)
    implied = system.check('P=? [ F=1 !"c0" => "c1" ]')
    assert_encloses(implied, -math.expm1(-0.02), -math.expm1(-0.04))
    for text, problem in [("R=? [ S ]", "no rewards"), ('P=? [ F<1 "c0" ]', "use <=t")]:
        with pytest.raises(im.ModelError, match=problem):
            system.check(text)


def test_phases_and_constant_unknowns_are_checked():
    phased = im.PhasedChain([(PUMP, 0.25), (PUMP, 0.25)])
    for model in (phased, PUMP.homogeneous()):
        found = model.check('P=? [ G<=0.5 "up" ]', rtol=1e-6)
        assert_encloses(found, math.exp(-1), math.exp(-0.5))


def test_the_fields_of_named_tuples_are_variables():
    State = namedtuple("State", "level name")
    chain = im.DiscreteChain.from_transitions([(State(0, "a"), State(1.5, "b"), 1)])
    assert list(chain.check("P=? [ F=0 level > 1 ]").lower) == [0, 1]
    with pytest.raises(im.ModelError, match="'name' has values such as 'a'"):
        chain.check("P=? [ F name = 1 ]")


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r"), ("cp1252", "\n")],
)
def test_a_file_gives_its_results_in_order(walk, tmp_path, encoding, newline):
    (path := tmp_path / "walk.props").write_text(PROPERTIES, encoding, newline=newline)
    for found in (walk.check(path, {"k": 2}), walk.check(str(path), "k=2")):
        assert list(found) == ["soon", 'P>=p [ X "moved" ]', 'R{"steps"}min=? [ F "top" ]']
        soon, verdict, steps = found.values()
        assert_encloses(soon, 7 / 16, 3 / 4)
        assert_encloses(steps, 4, 8)
        assert verdict is HOLDS


def test_a_file_of_one_property_gives_a_dict_and_errors_name_its_line(tmp_path):
    (path := tmp_path / "one.csl").write_text('P>0 [ F "down" ]')
    assert PUMP.check(path) == {'P>0 [ F "down" ]': HOLDS}
    path.write_text('// one\n\n"typo": P>0 [ F "dwon" ]')
    with pytest.raises(im.ModelError, match=r"one.csl, line 3: typo: .*did you mean 'down'"):
        PUMP.check(path)
    with pytest.raises(FileNotFoundError):
        PUMP.check(str(tmp_path / "none.props"))


DOUBLING = "".join(f'label "a{i + 1}" = "a{i}" & "a{i}";' for i in range(60))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("P=? [ F P>0.5 [ X odd ] ]", "nested operator"),
        ('R=? [ F R{"steps"}<2 [ C ] ]', "nested operator"),
        ("filter(max, P=? [ F odd ])", "a filter"),
        ('P=? [ F odd {"init"} ]', "a filter"),
        ("P=? [ G F odd ]", "LTL"),
        ("P=? [ (F odd) & (G far) ]", "LTL"),
        ("P=? [ odd U far U odd ]", "LTL"),
        ("P=? [ !(odd U far) ]", "LTL"),
        ("P=? [ odd W far ]", "weak until"),
        ("P=? [ odd R far ]", "release"),
        ("multi(Pmax=? [ F odd ], P>0 [ F far ])", "multi-objective"),
        ("quantile(A, P>0.5 [ F<=A odd ])", "quantile"),
        ("E [ F odd ]", "path quantifiers"),
        ("<<1>> Pmax=? [ F odd ]", "coalition"),
        ("P=? [ F odd || F far ]", "conditional"),
        ('P=? [ F{"steps"}<=2 odd ]', "bound on a reward"),
        ('R{"steps"}/{"top"}=? [ S ]', "ratio of rewards"),
        ("R=? [ F<=2 odd ]", "time bound on F"),
        ("1 - P=? [ F odd ]", "several results"),
        ("P>0 [ F odd ] & P>0 [ F far ]", "several results"),
        ("P=? [ F[1,2] odd ]", "starts after 0"),
        ("P=? [ F>0 odd ]", "starts after 0"),
        ("P=? [ odd U[2,2] far ]", "starts after 0"),
        ("P=? [ F[2,1] odd ]", "holds no time"),
        ("P=? [ F<0 odd ]", "holds no time"),
        ("P=? [ F<=1.5 odd ]", "whole number of steps"),
        ("P=? [ F<=n odd ]", "depends on the state"),
        ("P=? [ F<=1/0 odd ]", "divides by zero"),
        ("P>=90 [ F odd ]", "give a probability"),
        ("P=? [ F n ]", "must be of type bool"),
        ("P=? [ F floor(1/n) > 0 ]", "divides by zero"),
        ("P=? [ F top ]", "double quotes"),
        ('P=? [ F "tpo" ]', "did you mean 'top'"),
        ('R{"init"}=? [ C ]', "unknown reward 'init'"),
        ("R{3}=? [ C ]", "no reward 3"),
        ("P=? [ odd ]", "expected U"),
        ("P=? [ F odd", "never closed"),
        ("P=? [ F odd ] /* more", "never closed"),
        ("P=? [ F odd ]]", "expected the end"),
        pytest.param(f"P=? [ F {'odd|' * 13000}odd ]", "has over 50,000", id="wide"),
        ("n = 1", "expected an operator"),
        ("// nothing", "no property"),
        ("const k; P=? [ F<=k odd ]", "no value is given for 'k'"),
        ("const k = k; P=? [ F<=k odd ]", "in terms of itself"),
        ("const k = 1; const k = 2; P=? [ F odd ]", "already taken"),
        ("const k = 1 P=? [ F odd ]", "expected ';'"),
        ("const N = 3; P=? [ F n=N ]", "both the model and the properties"),
        ('label "top" = odd; P=? [ F "top" ]', "both the model and the properties"),
        ('"a": P=? [ F odd ]; "a": P=? [ F far ]', "earlier property has this name"),
        pytest.param(f"P=? [ F {'(' * 5000}odd{')' * 5000} ]", "levels of brackets", id="deep"),
        pytest.param(f"P=? [ F {'!' * 5000}odd ]", "operators in a row", id="long"),
        pytest.param(f'label "a0" = odd; {DOUBLING} P=? [ F "a60" ]', "50,000", id="doubling"),
        pytest.param(" " * 1_000_001, "1,000,000 characters", id="large"),
    ],
)
def test_what_no_query_means_is_refused_by_name(walk, text, problem):
    with pytest.raises(im.ModelError, match=re.escape(problem)):
        walk.check(text)


@pytest.mark.parametrize(
    ("check", "problem"),
    [
        (lambda: GAME.check('P=? [ F "won" ]'), "depends on the policy"),
        (lambda: PUMP.check('P=? [ X "up" ]'), "continuous time"),
        (lambda: PUMP.check('P=? [ G "up" ]', witness=True), "G has no witness"),
        (lambda: PUMP.check('P=? [ F "up" ]', {"T": 1}), "no such constant"),
        (lambda: PUMP.check('const T; P=? [ F<=T "up" ]', {"T": (1, 2)}), "give one value"),
        (lambda: PUMP.check('const T; P=? [ F<=T "up" ]', "T=1..2"), "takes one value"),
        (lambda: PUMP.check(['P=? [ F "up" ]']), "are a list"),
    ],
)
def test_what_the_model_or_the_options_rule_out_is_refused(check, problem):
    with pytest.raises(im.ModelError, match=problem):
        check()


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("walk.pm").write_text(WALK.replace('rewards "top"', 'rewards "height"'))
    Path("walk.props").write_text(PROPERTIES, "utf-8")
    return lambda line: (main(["check", "walk.pm", *shlex.split(line)]), *capsys.readouterr())


def test_the_command_shares_its_constants_and_shows_the_bound_that_is_asked_for(run):
    code, out, _ = run("walk.props --const N=2,k=2 --format json")
    soon, moved, steps = json.loads(out)["results"]
    assert code == 0 and moved["verdict"] == "holds"
    assert "lower" not in soon and soon["upper"] == pytest.approx(3 / 4)
    assert "upper" not in steps and steps["lower"] == pytest.approx(4)


def test_the_command_answers_the_others_when_one_property_is_refused(run):
    code, out, error = run("walk.props --const N=2")
    assert (
        code == 2 and "line 5: soon: no value is given for 'k'" in error and "--const k=" in error
    )
    assert [line.split()[-1] for line in out.splitlines()][:3] == ["verdict", "refused", "holds"]


@pytest.mark.parametrize(("limit", "code"), [(0.2, 0), (0.3, 1), (0.25, 3)])
def test_the_commands_exit_code_is_the_worst_verdict(run, limit, code):
    assert run(f"'P>=0 [ F odd ]; P>={limit} [ X odd ]' --const N=2")[0] == code


def test_a_constant_with_a_range_widens_the_model_and_has_no_value_in_a_property(run):
    Path("walk.pm").write_text(
        "ctmc const double r; module m x : bool; [] !x -> r : (x'=true); endmodule"
    )
    code, out, error = run("'T=? [ F x ]; P=? [ F<=1/r x ]' --const r=2..4 --format json")
    time, _ = json.loads(out)["results"]
    assert (time["lower"], time["upper"]) == pytest.approx((1 / 4, 1 / 2))
    assert code == 2 and "the constant 'r' has a range" in error


def test_the_command_lists_every_start_state(run):
    _, out, _ = run("'P>=1 [ X far ]' --const N=1 --all-states --format csv")
    rows = [(row["state"], row["verdict"]) for row in csv.DictReader(out.splitlines())]
    assert rows == [("(0, False)", "fails"), ("(1, True)", "holds")]
