"""Uncertain rewards in files and on the command line. Expected values are worked by hand."""

import json
import math
import pickle
from fractions import Fraction

import pytest

import imarkov as im
from checks import assert_consistent, assert_encloses, assert_precise, refused
from files import read_files, read_text, round_trip
from imarkov._command.main import main

FORMATS = [".csv", ".xlsx", ".drn"]
TABLE = """from,to,rate,,,,
a,b,1
a,b,3
b,b,2
b,c,1
#: initial,a
#: reward,time,a,4,8
#: action reward,time,b,1,2
#: transition reward,all,a,b,1,,2
#: transition reward,ranked,a,b,4,1,8
#: transition reward,ranked,a,b,4,0
#: transition reward,ranked,b,b,0,0,1
#: jumps,entries,0,-3,-1
#: jumps from,entries,0,b
#: jumps to,entries,0,c
"""
TOTALS = {"time": (2, 4), "all": (1, 2), "ranked": (4, 9), "entries": (-3, -1)}
PROGRAM = """ctmc
const double lam = 1; const double cost = 5; const double life = 4;
module m
  x : [0..1];
  [fail] x = 0 -> lam : (x' = 1);
endmodule
rewards "plain" x = 0 : 1; endrewards
rewards "money"
  x = 0 : 0.1 * cost + 1;
  x = 0 : -0.1 * cost;
  [fail] true : 3 * cost + 8 / life;
endrewards
"""


def written(chain, suffix, folder):
    chain.write(path := folder / f"model{suffix}")
    return im.read(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_kind_of_definition_takes_a_range_and_is_written_again(suffix, tmp_path):
    typed = read_text(TABLE, ".csv")
    for chain in (typed, written(typed, suffix, tmp_path)):
        assert list(chain.rewards) == list(TOTALS)
        for name, ends in TOTALS.items():
            assert_encloses(chain.accumulated(name), *ends)
        assert_encloses(chain.expectation("time", 0), 4, 8)


def test_ranges_on_parallel_transitions_follow_uncertain_rates(tmp_path):
    # The second of the two has a share of up to 12/13, and the loop is taken up to 8 times.
    typed = read_text(TABLE, ".csv", factor=2)
    for chain in (typed, written(typed, ".csv", tmp_path)):
        assert_encloses(chain.accumulated("ranked"), 4, 4 + Fraction(4 * 12, 13) + 8, rtol=1e-14)


@pytest.mark.parametrize("suffix", FORMATS)
def test_arithmetic_on_ranges_is_written_outward(suffix, tmp_path):
    fee = im.Parameter(1, 3, "fee")
    cost = -im.Reward({"a": (1, 2)}) / 3 - fee * ((1, 2) * im.Jumps("a", "b"))
    chain = im.ContinuousChain.from_transitions([("a", "b", 1)], initial="a", rewards={"c": cost})
    with refused("fee", "nominal"):
        written(chain, suffix, tmp_path)
    back = written(chain.nominal(), suffix, tmp_path)
    assert_consistent(back.accumulated("c"), chain.nominal().accumulated("c"))
    back.write(path := tmp_path / "again.csv")
    (row,) = (line for line in path.read_text().splitlines() if line.startswith("#: reward"))
    low, high = (Fraction(float(cell)) for cell in row.split(",")[3:5])
    assert low < Fraction(-2, 3) and Fraction(-1, 3) < high


def test_a_definition_with_no_break_spaces_is_no_comment():
    chain = read_text(TABLE.replace("#: action reward", "#:\xa0action\xa0reward"), ".csv")
    assert_encloses(chain.accumulated("time"), *TOTALS["time"])


def test_swapped_ends_are_refused_by_line():
    with refused("line 7", "lower first"):
        read_text(TABLE.replace("a,4,8", "a,8,4"), ".csv")


def test_explicit_files_of_intervals_are_one_reward():
    files = {
        "m.tra": "2 2\n0 1 1\n1 1 1\n",
        "m.srew": "2 1\n0 [1,2]\n",
        "m.trew": "2 1\n0 1 [10,20]\n",
    }
    chain = read_files(files, initial=0, kind="probabilities")
    assert list(chain.rewards) == ["reward"]
    assert_encloses(chain.check("R=? [ C<=3 ]"), 11, 22)
    assert_precise(chain.check('R{"reward_upper"}=? [ C<=3 ]'), 22)


def test_a_column_of_costs_may_hold_intervals():
    table = 'from,action,to,probability,cost\na,x,a,1,"[1, 9]"\na,y,a,1,4\n'
    process = read_text(table, ".csv", initial="a")
    assert_encloses(process.minimise().accumulated("cost", 2), 2, 8)


def test_a_constant_with_a_range_is_a_parameter_of_the_rewards():
    chain = read_text(PROGRAM, ".sm", constants="lam=1..2,cost=2..4,life=2..8")
    assert [parameter.name for parameter in chain.parameters] == ["lam", "cost", "1/life"]
    assert_encloses(chain.accumulated("plain"), 0.5, 1)
    assert_encloses(chain.accumulated("money"), 0.5 + 6 + 1, 1 + 12 + 4)
    assert_precise(chain.expectation("money", 0), 1)
    assert_encloses(chain.with_parameters(cost=0, lam=1).check('R{"money"}=? [ C ]'), 2, 5)
    with refused("'life'", "holds 0"):
        read_text(PROGRAM, ".sm", constants="life=0..8")


def test_the_actions_of_a_program_earn_its_ranged_constants():
    commands = "[a] true -> 1 : true; [b] true -> 1 : true;"
    rewards = "rewards [a] true : c / 10; [b] true : 0.2; endrewards"
    text = f"mdp const double c; module m x : [0..1]; {commands} endmodule {rewards}"
    process = read_text(text, ".nm", constants={"c": (1, 3)})
    assert_encloses(process.maximise().accumulated("reward", 10), 10 * Fraction(0.2), 3)


def test_the_command_line_takes_ranges_and_a_factor(tmp_path, capsys):
    (path := tmp_path / "m.csv").write_text("from,to,rate\non,off,1\n")
    options = ["-i", "on", "--discount-factor", repr(math.exp(-1)), "--format", "json"]
    assert main(["accumulated", str(path), "on=4..6", *options]) == 0
    (found,) = json.loads(capsys.readouterr().out)["results"]
    assert (found["lower"], found["upper"]) == pytest.approx((2, 3))


def swap(cost="[1,3]", label="", **options):
    """Its states take turns. The first costs `cost`, and the other 1."""
    files = {"m.tra": "2 2\n0 1 1\n1 0 1\n", "m.srew": f"2 2\n0 {cost}\n1 1\n"}
    if label:
        files["m.lab"] = f'0="init" 1="{label}"\n0: 0 1\n'
    return read_files(files, initial=0, kind="probabilities", **options)


def test_the_ends_are_found_but_not_listed_or_written():
    chain = swap()
    for each in (chain, pickle.loads(pickle.dumps(chain)), round_trip(chain, ".csv")):
        assert list(each.rewards) == ["reward"]
        assert "reward_lower" in each.rewards and "other_lower" not in each.rewards
        assert list(each.rewards.get("reward_upper")) == [3, 1]


@pytest.mark.parametrize(
    "options",
    [{"rewards": {"reward": [5, 5]}}, {"labels": {"reward": {0}}}, {"label": "reward"}],
    ids=["given reward", "given label", "label in the file"],
)
def test_a_reward_with_intervals_makes_way_and_keeps_its_ends(options):
    with pytest.warns(UserWarning, match="reward_reward"):
        chain = swap(**options)
    assert_encloses(chain.accumulated("reward_reward", 2), 2, 4)
    assert_precise(chain.accumulated("reward_upper", 2), 4)


def test_one_end_may_survive_lumping_alone():
    lumped = swap().lump([0, 0])
    assert_precise(lumped.accumulated("reward_lower", 2), 2)
    with refused("'reward_upper' can't be used", "lumping"):
        lumped.accumulated("reward_upper", 2)


def test_negative_amounts_on_jumps_have_ends():
    chain = read_text(TABLE, ".csv")
    for name, total in zip(("entries_lower", "entries_upper"), TOTALS["entries"], strict=True):
        assert_precise(chain.accumulated(name), total)


def test_a_phase_does_not_borrow_the_end_of_another_reward():
    assert_precise(
        im.PhasedChain([(swap(), 2), (swap("[1,9]"), 2)]).accumulated("reward_upper", 4), 14
    )
    with refused("reward_upper"):
        im.PhasedChain([(swap(), 2), (swap("9"), 2)]).accumulated("reward_upper", 4)
