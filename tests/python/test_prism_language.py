"""Programs in the PRISM language. Expected values follow from PRISM's manual, by hand."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings

import imarkov as im
from checks import assert_consistent, assert_encloses, assert_identical, assert_precise, refused
from files import damaged, read_text
from imarkov._files.prism_language import Fault
from imarkov._files.prism_language.explorer import Explorer
from imarkov._files.prism_language.grammar import parsed
from programs import random_program

PROGRAM = """// A ctmc of a queue
ctmc
const int N;
const double mu;
module queue
  n : [0..N] init 0;
  [arrive] n < N -> 1.5 : (n' = n + 1);
  [serve] n > 0 -> mu : (n' = n - 1);
endmodule
label "full" = n = N;
rewards "cost" true : n; [serve] true : 5; endrewards
"""


@pytest.mark.parametrize("constants", [{"N": 2, "mu": 3.0}, "N=2,mu=3"])
def test_a_prism_program_keeps_each_actions_reward_when_widened(capfd, constants):
    chain = read_text(PROGRAM, ".sm", constants=constants, relative=0.2)
    expected = im.ContinuousChain.from_matrix([[0, 1.5, 0], [3, 0, 1.5], [0, 3, 0]], 0.2, initial=0)
    cost = im.Reward([0, 1, 2]) + 5 * (im.Jumps(1, 0) + im.Jumps(2, 1))
    assert [state.n for state in chain.states] == [0, 1, 2]
    assert_identical(chain.probability("full", 2), expected.probability(2, 2))
    assert_identical(chain.accumulated("cost", 2), expected.accumulated(cost, 2))
    assert capfd.readouterr() == ("", "")


def test_a_prism_program_may_have_intervals():
    chain = read_text(PROGRAM.replace("1.5", "[1, 2]"), ".prism", constants="N=1,mu=3")
    assert (chain.lower_operator("full")[0], chain.upper_operator("full")[0]) == (1, 2)


def test_actions_with_one_source_and_target_share_their_rewards():
    text = PROGRAM.replace("endmodule", "[drop] n > 0 -> 1 : (n' = n - 1);\nendmodule")
    chain = read_text(text, ".sm", constants="N=1,mu=3")
    # Three of the four jumps per unit of time in state 1 earn 5.
    assert_consistent(chain.accumulated("cost", 2), chain.accumulated([0, 16], 2))


def test_a_discrete_prism_program():
    text = "dtmc module m s:[0..1]; [] s=0 -> 0.25:(s'=1) + 0.75:true; endmodule\n"
    chain = read_text(text + "rewards [] true : 2; endrewards", ".pm")
    np.testing.assert_array_equal(chain.lower_operator({(1,)}), [0.25, 1])
    assert_precise(chain.accumulated("reward", 2), 3.5)


@pytest.mark.parametrize(
    ("text", "constants", "mentions"),
    [
        (PROGRAM, "N=2", ["'mu'", "constants"]),
        (PROGRAM, "N=2,mu=1,nu=1", ["nu"]),
        (PROGRAM.replace("init 0;", "init 0"), "N=2,mu=1", ["line 7"]),
        (PROGRAM.replace("\nctmc", "\nmdp"), "N=2,mu=1", ["declare a ctmc"]),
    ],
)
def test_a_broken_prism_program_is_refused_with_the_cause(text, constants, mentions):
    with refused("model.sm", *mentions):
        read_text(text, ".sm", constants=constants)


def program(commands, *, before="", after="", model="ctmc", variables="x : [0..3];", **options):
    """One module, whose first command is on line 4."""
    text = f"{model} {before}\nmodule m\n{variables}\n{commands}\nendmodule\n{after}"
    return read_text(text, ".prism", **options)


def weight(chain, source, target):
    """The rate or the probability of a transition."""
    return chain.upper_operator({target})[list(chain.states).index(source)]


NUMBERS = {
    "10+-2^2": 14,
    "10+-(x+2)^2": 14,
    "(x+2)^3^2": 64,
    "2*(x+3)^2": 18,
    "(x+2.0)^-1": 0.5,
    "(x+22)/8": 2.75,
    "1/2": 0.5,
    "8/(x+2)/2": 2,
    "8/((x+4)/2)": 4,
    "5-x-2-1": 2,
    "5-(x+2-1)": 4,
    "2--1-x": 3,
    "mod(x-1, 3)": 2,
    "mod(-7, 3)": 2,
    "5+round(x-1.5)": 4,
    "round(x+2.5)": 3,
    "5+floor(x-0.5)+ceil(x+0.5)": 5,
    "func(max, x, 1, 2.5) + min(3, x+1)": 3.5,
    "pow(x+9.0, 0.5)": 3,
    "log(x+8, 2)": 3,
    "x=1 ? 1 : x=0 ? 2 : 3": 2,
    "(x=0 ? 1 : 2) + 3": 4,
    "x=0 ? 1 : 2 + 3": 1,
    "x=0 ? 7 : 1/x": 7,
    "floor(0.3/0.1)": 2,
    "1 - 0.999999999999": 1e-12,
    "1 - pow(1 - 1e-20, 2)": 2e-20,
    ".5e1": 5,
    "+2*+3": 6,
    "min(x+2) + max(0.5)": 2.5,
    "10^-3": 0.001,
    "pow(2, x-2)": 0.25,
    "1 - (1 - 10^-20)": 1e-20,
    "6*10^23": 6e23,
    "mod(2^(x+5), 7) + mod((x+8)/2, 3)": 5,
    "5 % 2": 1,
    "2*(x+5)%3 + 1": 5,
    "1 + 1/(1 + (2/x)^2)": 1,
    "1 + 1/(1 + x^-2)": 1,
    "1 + 1/(1 + 2.0^(x+2000))": 1,
    "min(3, 1/x) + max(-1, -1/x)": 2,
}
TRUTHS = {
    "!x=2": True,
    "!x=0 | x=0": True,
    "!x=1 & x=1": False,
    "x=0 <=> x<1": True,
    "x=0 | x=1 <=> x=1": False,
    "x=1 => x=1 <=> x=2": True,
    "x=0 | x=1 & x=2": True,
    "x=1 & x=1 => x=2": True,
    "(x=1 => x=1) => x=1": False,
    "x=1 => (x=1 => x=1)": True,
    "x<1 = x<2": True,
    "x=1 = false": True,
    "x=0 ? false : x=1 | true": False,
    "x=0 | 1/x>2": True,
    "x+0.1+0.2 = 0.3": False,
    "x>-1": True,
    "1/x > 1e308 & -1/x < -1e308": True,
    "0/x > 1 | 0/x <= 1": False,
    "(x-2)^2001 < 0 & (x-2)^2000 > 0": True,
}


def test_expressions_have_prisms_precedence_and_arithmetic():
    rewards = [f'rewards "{text}" true : {text}; endrewards' for text in NUMBERS]
    labels = [f'label "{text}" = {text};' for text in TRUTHS]
    chain = program("", after="\n".join(rewards + labels))
    assert {text: chain.rewards[text][0] for text in NUMBERS} == NUMBERS
    assert {text: chain.labels[text][0] for text in TRUTHS} == TRUTHS


def test_guards_and_rates_use_the_same_precedence():
    chain = program("[] !x=2 & (x=0 <=> x<1) -> 10+-(x+1)^2 : (x'=x+1);")
    assert [weight(chain, (x,), (x + 1,)) for x in (0, 1)] == [11, 14]
    assert len(chain.states) == 3


REFUSALS = {
    "[] true -> 1 : (x'=x+1);": ["state (x=3)", "'x' would become 4", "[0..3]"],
    "[] true -> 1 : (x'=x-1);": ["state (x=0)", "-1"],
    "[] true -> 1 : (x'=9);": ["would become 9"],
    "[] true -> 1/0 : (x'=1);": ["divides by zero"],
    "[] x<3 -> 1/(2-x) : (x'=x+1);": ["state (x=2)", "divides by zero"],
    "[] true -> 0/x : true;": ["rate is nan", "divides by zero"],
    "[] min(1, 0/x) > 0 -> true;": ["min", "divides by zero"],
    "[] floor(1/x) > 0 -> true;": ["divides by zero"],
    "[] true -> (x'=0/x);": ["divides by zero"],
    "[] true -> x-1 : (x'=1) + 2 : (x'=1);": ["rate is -1"],
    "[] true -> 1e308*(x+10) : true;": ["rate is inf"],
    "[] true -> 1e308*(x+10)*0 : true;": ["rate is nan"],
    "[] true -> 1e-999 : true;": ["1e-999"],
    "[] true -> [2, 1] : true;": ["[2, 1]", "low end first"],
    "[] true -> log(x, 2) : true;": ["log(0, 2)"],
    "[] true -> pow(x-1, 0.5) : true;": ["not a real number"],
    "[] true -> (x'=2^(x-1));": ["0.5", "floor"],
    "[] true -> (x'=mod(3^(x+39), 2));": ["too large"],
    "[] true -> 9^9^9^9 : true;": ["too large"],
    "[] true -> mod(1, x) : true;": ["divisor"],
    "[] true -> 5.5 % 2 : true;": ["mod", "floor"],
    "[] x=1 => x=1 => x=1 -> true;": ["brackets"],
    "[] true -> (x'=(x+2)/2);": ["state (x=1)", "1.5", "floor"],
    '[] "typo" -> true;': ["no label", "typo"],
    "[] x -> true;": ["guard", "bool"],
    "[] y=0 -> true;": ["'y'"],
    "[] true -> exp(1) : true;": ["'exp'"],
    "[] true -> floor(1, 2) : true;": ["floor takes 1"],
    "[] true -> (x'=1) & (x'=2);": ["two new values"],
    "[] true -> 2 : (x'=1) + 3 (x'=2);": ["expected"],
    "/* [] true -> true;": ["never closed"],
}


@pytest.mark.parametrize("command", REFUSALS)
def test_a_faulty_command_is_refused_with_its_line(command):
    with refused("line 4", *REFUSALS[command]):
        program(command)


@pytest.mark.parametrize(
    ("parts", "mentions"),
    [
        ({"variables": "x : [0..3] init 4;"}, ["line 3", "starts at 4"]),
        ({"variables": "x : [0..7/2];"}, ["line 3", "floor"]),
        ({"after": 'label "a" = !"a";'}, ["itself"]),
        ({"variables": "x : [0..3]; y : [0..x];"}, ["depends on a variable"]),
        ({"variables": "x : [0..3] init 0;", "after": "init x=1 endinit"}, ["init of its own"]),
        ({"after": "init x>5 endinit"}, ["no state"]),
        ({"before": "const x = 1;"}, ["'x'", "taken"]),
        ({"before": "formula f = g; formula g = f;", "after": 'label "a" = f;'}, ["itself"]),
        ({"after": "module n [] true -> (x'=1); endmodule"}, ["only the module 'm'"]),
        ({"after": "module n = m [y=z] endmodule"}, ["'x'", "taken"]),
        ({"after": 'label "a" = true; label "a" = false;'}, ["'a'", "taken"]),
        ({"after": 'label "init" = x=1;'}, ["built in"]),
        ({"after": 'rewards "r" endrewards rewards "r" endrewards'}, ["'r'", "taken"]),
        ({"after": "rewards [typo] true : 1; endrewards"}, ["'typo'"]),
        ({"after": "rewards\ntrue : 1/x; endrewards"}, ["line 7", "divides by zero"]),
        ({"after": "module n endmodule system m endsystem"}, ["'n'", "missing"]),
        ({"after": "system m || m ||| m endsystem"}, ["brackets"]),
        ({"before": "dtmc"}, ["earlier line"]),
        ({"model": "pta"}, ["PTA"]),
    ],
)
def test_a_faulty_declaration_is_refused(parts, mentions):
    with refused(*mentions):
        program("", **parts)


@pytest.mark.parametrize(
    ("commands", "mention"),
    [
        ("[] x=0 -> 0.4:(x'=1);\n[] x=0 -> 0.8:(x'=2) + 0.8:(x'=1);", "sum to 0.4"),
        ("[] x=0 -> 0.9999995:(x'=1);", "sum to 0.9999995"),
        ("[] x=0 -> 0.5:(x'=1) + 0.499:(x'=2) + 0.000999:(x'=3);", "sum to 0.999999"),
        ("[] x=0 -> (x'=1) + (x'=2);", "sum to 2"),
        ("[] x=0 -> [0.1,0.2]:(x'=1) + [0.1,0.7]:(x'=2);", "sum to [0.2, 0.9]"),
        ("[] x=0 -> 1.5:(x'=1) + -0.5:(x'=1);", "probability is 1.5"),
        ("<> x=0 -> 1:(x'=1);", "ctmc"),
    ],
)
def test_each_command_of_a_discrete_chain_must_be_a_distribution(commands, mention):
    with refused("line 4", mention):
        program(commands, model="dtmc")


def test_rounding_does_not_spoil_a_distribution():
    thirds = "[] x=0 -> 0.3333333:(x'=1) + 0.3333333:(x'=2) + 0.3333333:(x'=3);"
    rest = "[] x=1 -> 0.9*x:(x'=0) + 0.1*x:(x'=2) + 1-0.9*x-0.1*x:(x'=3);"
    chain = program(thirds + rest, model="dtmc")
    assert weight(chain, (0,), (1,)) == pytest.approx(1 / 3)
    assert weight(chain, (1,), (3,)) == 0


@pytest.mark.parametrize(
    "probabilities", [["0.047619"] * 21, np.array([0.1, 0.9], np.float32).tolist()]
)
def test_six_decimals_and_single_precision_are_rounding(probabilities):
    updates = "+".join(f"{p}:(x'={i + 1})" for i, p in enumerate(probabilities))
    chain = program(f"[] x=0 -> {updates};", model="dtmc", variables="x:[0..21];")
    assert weight(chain, (0,), (1,)) == pytest.approx(float(probabilities[0]), rel=2e-6)


def test_a_whole_number_will_do_for_an_integer():
    variables, before = "x : [0..N/2] init 2^3;", "const N = 32/2;"
    chain = program("[] mod(x, 2)=0 -> (x'=x/2);", variables=variables, before=before)
    assert chain.states == ((8,), (4,), (2,), (1,))


def test_an_update_without_a_rate_has_rate_one():
    chain = program("[] x=0 -> (x'=1) + 2:(x'=2) + true + (x'=3);")
    assert [weight(chain, (0,), (x,)) for x in (1, 2, 3)] == [1, 2, 1]


def test_the_keywords_that_storm_leaves_free_may_be_names():
    text = """ctmc const double global = 2; formula formula = label < 1;
    module system label : [0..1]; [system] formula -> global : (label'=1); endmodule
    label "deadlock" = formula;"""
    chain = read_text(text, ".sm")
    assert weight(chain, (0,), (1,)) == 2
    assert list(chain.labels["deadlock"]) == [True, False]


def test_a_label_may_be_used_in_an_expression_and_is_never_renamed():
    after = 'module n = m [x=y] endmodule label "free" = !"busy"; label "busy" = x+y > 0;'
    assert program('[] "free" -> (x\'=x+1);', after=after).states == ((0, 0), (1, 0), (0, 1))


def test_the_reward_of_a_state_is_earned_in_a_deadlock():
    assert_precise(program("", after="rewards true : 3; endrewards").accumulated("reward", 2), 6)


def test_what_cannot_happen_is_no_fault():
    commands = "[] r>0 -> 1/r : (x'=1); [] true -> (3-x) : (x'=x+1); [never] true -> (x'=9);"
    blocker = "module n [never] false -> true; endmodule"
    assert len(program(commands, before="const double r=0;", after=blocker).states) == 4


def test_every_variable_is_in_the_state_in_the_order_of_declaration():
    variables = "b : bool init true; y : [-2..1] init -1; x : [0..2]; z : int init -7;"
    chain = program("<> x=0 -> 2:(x'=1)&(z'=z*9);", variables=variables, after="global g:[5..6];")
    assert chain.states == ((5, True, -1, 0, -7), (5, True, -1, 1, -63))
    assert chain.initial.b is True and chain.initial.y == -1
    assert weight(chain, *chain.states) == 2


def test_unnamed_rewards_count_by_position():
    rewards = 'rewards x=0:1; endrewards rewards "r" x=0:2; endrewards rewards x=0:3; endrewards'
    found = program("", after=rewards).rewards
    assert {name: found[name][0] for name in found} == {"reward1": 1, "r": 2, "reward3": 3}


@pytest.mark.parametrize("model", ["dtmc", "ctmc"])
def test_only_states_have_a_reward_at_an_instant(model):
    rewards = 'rewards "r" x=0 : 2; [] x=0 : 3; endrewards'
    chain = program("[] true -> 1:(x'=1);", model=model, after=rewards)
    assert_precise(chain.expectation("r", 0), 2)
    assert_precise(chain.accumulated("r", until={(1,)}), 5)


def test_parallel_actions_keep_their_own_rewards_when_widened():
    commands = "[a] x=0 -> 1:(x'=1); [b] x=0 -> 1:(x'=1);"
    chain = program(commands, after="rewards [a] true : 1; endrewards", relative=0.5)
    assert_encloses(chain.accumulated("reward", until={(1,)}), 0.25, 0.75)


def test_overlapping_discrete_commands_are_equally_likely():
    commands = "[a] x=0 -> 0.5:(x'=1) + 0.5:(x'=2); [b] x=0 -> (x'=2);"
    chain = program(commands, model="dtmc", after="rewards [a] true:8; [] true:1; endrewards")
    assert weight(chain, (0,), (2,)) == 0.75
    assert list(chain.labels["deadlock"]) == [False, True, True]
    assert_precise(chain.accumulated("reward", 5), 4)


def test_a_renaming_is_simultaneous_and_reaches_into_formulas():
    before = "const a = 2; const b = 3; formula free = x=0 & y=0;"
    copy = "module n = m [x=y, y=x, a=b, go=run] endmodule"
    chain = program("[go] free -> a:(x'=x+1);", before=before, after=copy)
    assert [weight(chain, (0, 0), target) for target in chain.states[1:]] == [2, 3]
    assert chain.states == ((0, 0), (1, 0), (0, 1))


def with_renamed_formulas(rate, renaming):
    before = "formula f = x+2; formula g = y+5; formula twice = 2*f;"
    copy = f"module n = m [{renaming}] endmodule"
    return program(f"[] x=0 -> {rate}:(x'=1);", before=before, after=copy)


def test_a_formula_may_be_renamed():
    chain = with_renamed_formulas("f", "x=y, f=g")
    assert [weight(chain, (0, 0), target) for target in ((1, 0), (0, 1))] == [2, 5]


@pytest.mark.parametrize(("rate", "renaming"), [("f", "x=y, y=x, f=g"), ("twice", "x=y, f=g")])
def test_a_renamed_formula_with_two_readings_is_refused(rate, renaming):
    with refused("line 6", "renamed or expanded first"):
        with_renamed_formulas(rate, renaming)


@pytest.mark.parametrize(
    ("system", "rates"),
    [
        ("m || n || o", {(1, 1, 1): 30}),
        ("m ||| n ||| o", {(1, 0, 0): 2, (0, 1, 0): 3, (0, 0, 1): 5}),
        ("(m ||| n) |[a]| o", {(1, 0, 1): 10, (0, 1, 1): 15}),
        ("(m || n)/{a} || o", {(1, 1, 0): 6, (0, 0, 1): 5}),
        ("m{a<-b} || n || o{a<-b}", {(1, 0, 1): 10, (0, 1, 0): 3}),
        ("(m{a<-b} |[b]| n) ||| o", {(0, 1, 0): 3, (0, 0, 1): 5}),
    ],
)
def test_a_system_decides_which_modules_move_together(system, rates):
    others = "module n = m [x=y, p=q] endmodule module o = m [x=z, p=r] endmodule"
    before, after = "const p=2; const q=3; const r=5;", f"{others} system {system} endsystem"
    chain = program("[a] x=0 -> p:(x'=1);", before=before, after=after)
    found = {state: weight(chain, (0, 0, 0), state) for state in chain.states[1:]}
    assert {state: rate for state, rate in found.items() if rate} == rates


def test_synchronised_commands_cannot_both_update_a_global_variable():
    with refused("both update 'g'"):
        copy = "module n = m [x=y] endmodule"
        program("[a] g=0 -> (g'=1);", before="global g:[0..2];", after=copy)


def test_init_may_allow_several_start_states_in_a_huge_space():
    variables = "x:[0..3]; n:int; " + " ".join(f"b{i}:bool;" for i in range(60))
    clear = "formula clear = !(" + "|".join(f"b{i}" for i in range(60)) + ");"
    init = "init n=-5 & clear & (x=0 | x*x=4) endinit"
    chain = program("[] x<3 -> (x'=x+1);", variables=variables, before=clear, after=init)
    assert {state[:3]: law for state, law in chain.initial.items()} == {
        (0, -5, False): (0, 1),
        (2, -5, False): (0, 1),
    }


@pytest.mark.parametrize(
    ("condition", "starts"),
    [
        ("x>=0 & x<2 & 0=y", [(0, 0), (1, 0)]),
        ("(x=-7 | x=10^9) & y=2*x", [(-7, -14), (10**9, 2 * 10**9)]),
        ("x>0 & x<3 & y=mod(5, x)", [(1, 0), (2, 1)]),
        ("min(x, y)>=0 & x+y=1", [(0, 1), (1, 0)]),
        ("x*x<=1 & (x>0 ? y=3 : !(y!=x))", [(-1, -1), (0, 0), (1, 3)]),
    ],
)
def test_init_finds_a_few_start_states_in_wide_ranges(condition, starts):
    chain = program("", variables="x:int; y:int;", after=f"init {condition} endinit")
    assert list(chain.states) == starts


def random_condition(choose):
    def number(depth):
        forms = ["({}+{})", "({}-{})", "{}*{}", "{}/{}", "-{}", "max(x,y/2)", "({})^2", "{}/-3"]
        if not depth:
            return choose(["x", "y", "x", "y", "3", "0.1", "mod(x,3)", "round(y/4)"])
        form = choose([*forms, f"({truth(depth - 1)} ? {{}} : {{}})"])
        return form.format(number(depth - 1), number(depth - 1))

    def truth(depth):
        return (
            number(depth) + choose(["<", "<=", "=", "!=", ">=", ">"]) + number(choose([0, depth]))
        )

    return f"{choose(['', '!'])}({truth(2)} {choose(['&', '|', '=>', '<=>'])} {truth(1)})"


def test_init_finds_every_state_that_satisfies_it():
    def explored(condition, after):
        text = f"ctmc module m x:[-9..9]; y:[-20..20]; endmodule init {condition} endinit {after}"
        return Explorer(parsed(text), "", 1000).explore()

    for seed in range(200):
        condition = f"{random_condition(random.Random(seed).choice)} | x=0 & y=0"
        everywhere = explored("true", f'label "start" = {condition};')
        assert explored(condition, "")["starts"] == sum(everywhere["labels"]), condition


def with_constants(constants):
    before = "const int N; const double p; const bool b; const int K = 1;"
    return program("[] b & x<N -> p : (x'=x+1);", before=before, constants=constants)


@pytest.mark.parametrize(
    "constants",
    [
        " N = 2 , p = 1/4, b = true ",
        {"N": np.int64(2), "p": Fraction(1, 4), "b": np.True_},
        {"N": 2.0, "p": "2.5E-1", "b": True},
    ],
)
def test_constants_may_be_text_or_any_kind_of_number(constants):
    chain = with_constants(constants)
    assert (len(chain.states), weight(chain, (0,), (1,))) == (3, 0.25)


@pytest.mark.parametrize(
    ("constants", "mention"),
    [
        ("N=2.5,p=1,b=true", "'N'"),
        ("N=2,p=0,5,b=true", "N=16,p=0.1"),
        ("N=1:3,p=1,b=true", "one value"),
        ("N=2,N=3,p=1,b=true", "twice"),
        ("N=2,p=1,b=1", "'b'"),
        ("N=2,p=1,b=true,K=2", "defines it"),
        ({"N": 2, "p": (1, 2, 3), "b": True}, "'p'"),
        ({"N": 2, "p": math.nan, "b": True}, "'p'"),
    ],
)
def test_a_constant_that_cannot_be_used_is_refused(constants, mention):
    with refused(mention):
        with_constants(constants)


def test_long_expressions_are_read_and_endless_ones_are_refused():
    cases = " ".join(f"x={i} ? {i + 1} :" for i in range(300, -1, -1))
    chain = program(f"[] {'|'.join(['x=0'] * 500)} -> {cases} 0 : (x'=1);")
    assert weight(chain, (0,), (1,)) == 1
    with refused("nested"):
        program("[] " + "(" * 100_000)
    doubling = " ".join(f"formula f{i + 1} = f{i} + f{i};" for i in range(99))
    with refused("1,000,000 characters"):
        program("[] f99 > 0 -> true;", before=f"formula f0 = x; {doubling}")
    many = " ".join(f"formula g{i} = f17 + {i};" for i in range(100))
    with refused("20,000,000 characters"):
        least = f"min({', '.join(f'g{i}' for i in range(100))})"
        program(f"[] {least} > 0 -> true;", before=f"formula f0 = x; {doubling} {many}")


EVERYTHING = """ctmc const int N = 2; formula f = x<N; global g : bool;
module m x:[0..N]; [a] f & !g -> [1,2]:(x'=x+1) + 2^x/3:true; <> x>0 -> (g'=true); endmodule
module n = m [x=y] endmodule system (m |[a]| n){a<-b} endsystem init x=0 & y<2 endinit
label "l" = mod(x,2)=0 ? g : true; rewards "r" g : floor(x/2); [b] true : 1; endrewards"""


@settings(max_examples=300)
@given(damaged(EVERYTHING))
def test_a_damaged_program_is_explored_or_refused(text):
    try:
        assert Explorer(parsed(text), "", 1000).explore()["size"] > 0
    except Fault as fault:
        assert 0 <= fault.line <= text.count("\n") + 1


@pytest.mark.parametrize(("seed", "model"), list(itertools.product(range(4), ["dtmc", "ctmc"])))
def test_storm_finds_the_same_states_transitions_and_rewards(tmp_path, seed, model):
    stormpy = pytest.importorskip("stormpy")
    (path := tmp_path / "random.prism").write_text(random_program(seed, model))
    chain = im.read(path)
    storms = stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)
    built = stormpy.build_model[float](storms, options=stormpy.BuilderOptions(build_full=True))
    variables = {v.name: v for v in built.state_valuations.get_all_variables()}
    names = ("x", "xb", "y", "yb", "z", "zb")
    columns = [built.state_valuations.get_values_states(variables[name]) for name in names]
    states = list(zip(*columns, strict=True))
    assert sorted(states) == sorted(chain.states)

    matrix = np.zeros((len(states),) * 2)
    for x in range(len(states)):
        for entry in built.transition_matrix.get_row(x):
            matrix[x, entry.column] = entry.value
    reward, exits = built.reward_models["r"], matrix.sum(axis=1)
    earned = np.array(reward.state_rewards) + exits * reward.state_action_rewards
    f = np.random.default_rng(seed).random(len(states))
    step = matrix @ f - (exits * f if model == "ctmc" else 0)
    ours = chain.lower_operator(dict(zip(states, f, strict=True)))
    assert dict(zip(chain.states, ours, strict=True)) == pytest.approx(
        dict(zip(states, step, strict=True))
    )
    expected = chain.accumulated(dict(zip(states, earned, strict=True)), 2)
    assert tuple(chain.accumulated("r", 2)) == pytest.approx(tuple(expected), rel=1e-5)
