"""Decision processes in files and data frames, and at the command line."""

import bz2
import csv
import gzip
import io
import json
import lzma
import math
import shlex
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imarkov as im
import reference_data
from checks import refused
from files import assert_same_chain, damaged, read_files, read_text, workbook
from imarkov._command.main import main
from imarkov._files import compression

# From 0, "safe" wins with 0.6. "bold" wins with 0.3 to 0.6, loses with 0.2, and else tries again.
TABLE = """\
from,action,to,lower probability,upper probability,cost
0,safe,1,0.6,0.6,3
0,safe,2,0.4,0.4,3
0,bold,0,0.2,0.5,0
0,bold,1,0.3,0.6,0
0,bold,2,0.2,0.2,10
1,rest,1,1,1,
2,rest,2,1,1,
"""
ENTRIES = """\
0 0 1 0.6 safe
0 0 2 0.4 safe
0 1 0 [0.2,0.5] bold
0 1 1 [0.3,0.6] bold
0 1 2 0.2 bold
1 0 1 1 rest
2 0 2 1 rest
"""
COSTS = "0 0 1 3\n0 0 2 3\n0 1 2 10\n"
ROWS = "3 4 7\n0 0.6:1 0.4:2 safe\n0 [0.2,0.5]:0 [0.3,0.6]:1 0.2:2 bold\n1 1:1 rest\n2 1:2 rest\n"
DRN = """\
@type: MDP
@reward_models
cost
@nr_states
3
@model
state 0 [0]
\taction safe [3]
\t\t1 : 0.6
\t\t2 : 0.4
\taction bold [2]
\t\t0 : [0.2, 0.5]
\t\t1 : [0.3, 0.6]
\t\t2 : 0.2
state 1 [0]
\taction rest [0]
\t\t1 : 1
state 2 [0]
\taction rest [0]
\t\t2 : 1
"""
TREW = f'# Reward structure "cost"\n3 4 3\n{COSTS}'
FORMS = {
    "table": {"g.csv": TABLE},
    "table with blanks that repeat": {"g.csv": TABLE.replace("0,bold,1", ",,1")},
    "table in percent": {
        "g.csv": "Action;From;To;Probability;cost\nsafe;0;1;60;3\nbold;0;0;20 to 50;0\n"
        "safe;0;2;40;3\nbold;0;1;30 to 60;0\nbold;0;2;20;10\n"
    },
    "prism": {"g.tra": f"3 4 7\n{ENTRIES}", "g.trew": TREW},
    "prism rows": {"g.tra": ROWS, "g.trew": TREW},
    "storm": {"g.tra": f"mdp\n{ENTRIES}", "g.cost.trans.rew": COSTS},
    "drn": {"g.drn": DRN},
}
RATES = "from,action,to,rate (1/h)\nup,slow,down,1\nup,fast,down,4\ndown,mend,up,2\n"


def assert_ends(bounds, lower, upper):
    assert (bounds.lower, bounds.upper) == pytest.approx((lower, upper), rel=1e-5)
    assert bounds.lower <= lower * (1 + 1e-9)
    assert bounds.upper >= upper * (1 - 1e-9)


def assert_is_the_game(game):
    assert isinstance(game, im.DiscreteDecisions)
    assert game.actions(0) == ["safe", "bold"]
    assert_ends(game.maximise().hitting_probability(1), 0.6, 0.75)
    # Each try of "bold" costs 2 on average, and there are 1.25 to 2 tries.
    cheapest = game.minimise().accumulated("cost", until={1, 2})
    assert_ends(cheapest, 2.5, 3)
    assert (cheapest.lower_policy[0], cheapest.upper_policy[0]) == ("bold", "safe")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("states", [None, [2, 0, 1]])
def test_every_format_gives_the_same_process(form, states):
    assert_is_the_game(read_files(FORMS[form], initial=0, states=states))


def test_a_workbook_and_a_frame_give_the_same_process(tmp_path):
    rows = list(csv.reader(io.StringIO(TABLE)))
    assert_is_the_game(im.read(workbook(tmp_path / "g.xlsx", game=rows), initial=0))
    frame = pytest.importorskip("pandas").read_csv(io.StringIO(TABLE))
    assert_is_the_game(im.DiscreteDecisions.from_transitions(frame, initial=0))


def test_choices_without_a_name_or_with_the_same_one_are_told_apart():
    tra = read_text("1 3 3\n0 0 0 1 a\n0 1 0 1\n0 2 0 1 a\n", ".tra")
    actions = "".join(f"action {name}\n0 : 1\n" for name in ["a", "__NOLABEL__", "a"])
    drn = read_text(f"@type: MDP\n@nr_states\n1\n@model\nstate 0\n{actions}", ".drn")
    assert tra.actions(0) == drn.actions(0) == ["a", 1, "a#2"]


@pytest.mark.parametrize("kind", ["rate", "probability"])
@pytest.mark.parametrize(
    "widening",
    [
        {"relative": 0.2},
        {"factor": 1.5},
        {"rounded": 0.1},
        {"radius": 0.2},
        {"radius": {0: 0.3, 1: 0, 2: 0.1}, "keep_zeros": True},
    ],
)
def test_each_action_is_widened_as_its_chain_is(kind, widening):
    matrices = {
        "a": [[0.5, 0.5, 0], [0, 0.3, 0.7], [0.2, 0, 0.8]],
        "b": [[0, 0.4, 0.6], [0.9, 0.1, 0], [0.1, 0.3, 0.6]],
    }
    rows = {
        action: "".join(f"{x},{y},{p},{action}\n" for (x, y), p in np.ndenumerate(matrix) if p)
        for action, matrix in matrices.items()
    }
    headings = f"from,to,{kind},action\n"
    widening = widening | {"kind": "rates" if kind == "rate" else "probabilities"}
    process = read_text(headings + rows["a"] + rows["b"], **widening)
    for action, own in rows.items():
        expected = read_text(headings + own, **widening).expectation([1, 5, 2], 3)
        found = process.under(dict.fromkeys(range(3), action)).expectation([1, 5, 2], 3)
        np.testing.assert_allclose(found.lower, expected.lower, rtol=1e-5)
        np.testing.assert_allclose(found.upper, expected.upper, rtol=1e-5)


def test_a_table_of_rates_is_converted_and_defines_its_names():
    definitions = "#: initial,up\n#: label,broken,down\n#: reward,output,up,6\n"
    process = read_text(RATES + definitions, time_unit="min")
    assert_ends(process.minimise().hitting_time("broken"), 15, 15)
    assert_ends(read_text(RATES + definitions).maximise().time_average("output", math.inf), 4, 4)


def test_a_column_of_actions_that_only_names_transitions_is_a_note():
    split = "from,to,probability,action\n0,0,0.5,stay\n0,1,0.5,go\n1,0,1,back\n"
    assert_same_chain(read_text(split), im.DiscreteChain.from_matrix([[0.5, 0.5], [1, 0]]))
    assert isinstance(read_text(RATES.replace("fast", "slow")), im.ContinuousChain)
    assert_ends(read_text(RATES, ignore="action").hitting_time("down", initial="up"), 0.2, 0.2)


def test_a_frame_gives_the_kind_of_model_that_is_asked_for():
    frame = pytest.importorskip("pandas").read_csv(io.StringIO(RATES))
    with refused("'action'", "several actions", "ignore"):
        im.ContinuousChain.from_transitions(frame)
    with refused("no column of actions"):
        im.ContinuousDecisions.from_transitions(frame.drop(columns="action"))
    assert im.ContinuousDecisions.from_transitions(frame[1:]).actions("up") == ["fast"]
    frame = frame.set_axis(["from", "mode", "to", "rate"], axis=1)
    frame["rate"] = [1, 2 * im.Parameter(2, 4), 2]
    process = im.ContinuousDecisions.from_transitions(frame, columns={"action": "mode"})
    assert_ends(process.with_initial("up").minimise().hitting_time("down"), 1 / 8, 1 / 4)


def test_a_frame_with_expressions_keeps_its_rewards():
    p = im.Parameter(0.25, 0.5)
    rows = [(0, "try", 1, p, 0), (0, "try", 0, 1 - p, 1), (0, "buy", 1, 1, 2)]
    headings = ["from", "action", "to", "probability", "cost"]
    frame = pytest.importorskip("pandas").DataFrame(rows, columns=headings)
    process = im.DiscreteDecisions.from_transitions(frame, initial=0)
    assert_ends(process.minimise().accumulated("cost", until=1), 1, 2)


@pytest.mark.parametrize(
    ("form", "old", "new", "mentions"),
    [
        ("table", "0.4,0.4,3", "0.3,0.3,3", ["line 2", "'safe'", "0.9"]),
        ("table", "0,bold,1", "0,,1", ["line 5", "'action' cell is empty"]),
        ("table", "1,rest,1,1,1", "1,rest,1,0,0", ["'rest' has no transitions"]),
        ("table", "2,rest,2,1,1,", "#: action reward,r,0,1", ["line 8", "which action"]),
        ("prism", "[0.2,0.5]", "[0.5,0.2]", ["line 4", "'bold'", "swap"]),
        ("prism", "0.4 safe", "0.4 bold", ["line 2", "another action"]),
        ("prism", "0 1 2 10", "0 2 2 10", ["g.trew, line 5", "no such transition"]),
        ("prism", "0 1 2 0.2", "0 x 2 0.2", ["line 6", "choice's number"]),
        (
            "drn",
            "\t\t1 : 0.6\n\t\t2 : 0.4\n",
            "",
            ["line 7", "has the action 'safe' with no transitions"],
        ),
        ("drn", "2 : 0.2", "2 : 0.7", ["line 12", "'bold'"]),
        ("drn", "MDP", "DTMC", ["line 11", "several choices"]),
    ],
)
def test_a_broken_process_gets_the_line_and_the_cause(form, old, new, mentions):
    with refused(*mentions):
        read_files({name: text.replace(old, new) for name, text in FORMS[form].items()})


@pytest.mark.parametrize(
    ("table", "mention"),
    [
        (TABLE.replace("0.4,3", "0.4,"), "line 3"),
        (TABLE.replace("10", "high"), "line 6"),
        (TABLE.replace("probability", "rate"), "each jump or for each unit of time"),
        (TABLE.replace("0,bold,0", "0,bold,2"), "same target"),
    ],
)
def test_a_reward_in_doubt_is_refused_when_it_is_asked_for(table, mention):
    process = read_text(table, kind="rates" if "rate" in table else None)
    with refused("cost", mention):
        process.minimise().accumulated("cost", 1)


def test_two_spellings_of_an_action_get_a_warning():
    with pytest.warns(im.ModelWarning, match="line 5: 'Slow' and 'slow'"):
        read_text(RATES + "up,Slow,off,1\n")


@pytest.mark.parametrize("form", ["table", "prism", "prism rows", "storm", "drn"])
@settings(max_examples=60)
@given(data=st.data())
def test_a_damaged_process_loads_or_is_refused_by_name(form, data):
    files = FORMS[form]
    name = data.draw(st.sampled_from(list(files)))
    with warnings.catch_warnings(action="ignore", category=im.ModelWarning):
        try:
            assert len(read_files(files | {name: data.draw(damaged(files[name]))}).states) > 0
        except im.ModelError as error:
            assert any(name in str(error) for name in files)


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
@pytest.mark.parametrize("form", ["table", "prism", "drn"])
def test_a_compressed_file_is_read_with_its_neighbours(form, suffix, module, tmp_path):
    for name, text in FORMS[form].items():
        packed = module.compress(text.replace("\n", "\r\n").encode())
        (tmp_path / (name + suffix)).write_bytes(packed)
    path = tmp_path / (next(iter(FORMS[form])) + suffix)
    assert_is_the_game(im.read(path, initial=0))
    for broken in (path.read_bytes()[:-9], b"from,to,rate\n" * 9):
        path.write_bytes(broken)
        with refused(path.name, "can't be expanded"):
            im.read(path)


def test_a_compressed_tree_is_read_up_to_a_limit(tmp_path, monkeypatch):
    path = tmp_path / "t.dft.gz"
    path.write_bytes(gzip.compress(b"toplevel t; t and a b; a prob=0.5; b prob=0.2;"))
    assert_ends(im.read(path).probability("failed", 0), 0.1, 0.1)
    monkeypatch.setattr(compression, "_MOST_BYTES", 20)
    with refused("t.dft.gz", "expands to over 20 bytes"):
        im.read(path)


@pytest.fixture
def public():
    root = reference_data.folder()
    if root is None or not (folder := root.parent / "public" / "decisions").is_dir():
        pytest.skip(reference_data.MISSING)
    return folder


def test_exports_of_storm_and_prism_give_their_published_values(public):
    tiny = im.read(public / "storm/tiny-04.drn").minimise().hitting_probability("target")
    assert tiny.upper == pytest.approx(0.42857, abs=1e-5)
    robot = im.read(public / "prism/export/robot.prism.tra")
    assert_ends(robot.maximise().hitting_probability("goal1"), 0.49, 0.51)
    for reward in ("time", "move"):
        assert_ends(robot.minimise().accumulated(reward, until={"goal1", "goal2"}), 109 / 90, 1.225)
    grid = im.read(public / "intervalmdp/multiObj_robotIMDP.tra")
    assert grid.maximise().hitting_probability("reach").lower == pytest.approx(0.8946629826)


def test_the_machine_of_craam_agrees_with_value_iteration(public):
    path = public / "craam/machine_replacement_mdp.csv"
    sources, actions, targets, chances, rewards = np.loadtxt(path, delimiter=",", skiprows=1).T
    choices, values = (2 * sources + actions).astype(int), np.zeros(10)
    for _ in range(300):
        gains = chances * (rewards + 0.9 * values[targets.astype(int)])
        values = np.bincount(choices, gains).reshape(10, 2).max(axis=1)
    best = im.read(path).maximise().accumulated("reward", discount_rate=-math.log(0.9))
    np.testing.assert_allclose([best.lower, best.upper], [values, values], rtol=1e-5)


def test_the_machine_of_craam_with_uncertain_probabilities(public):
    frame = pytest.importorskip("pandas").read_csv(public / "craam/machine_replacement_mdp.csv")
    choices = [frame["idstatefrom"], frame["idaction"]]
    frame["cost"] = -(frame.pop("reward") * frame["probability"]).groupby(choices).transform("sum")
    frame["probability"] = [(max(p - 0.1, 0), min(p + 0.1, 1)) for p in frame["probability"]]
    machine = im.DiscreteDecisions.from_transitions(frame, initial=0)
    best = machine.minimise().accumulated("cost", discount_rate=-math.log(0.9))
    assert best.upper == pytest.approx(7.470028156)
    assert [state for state, action in best.policy.items() if action == 1] == [4, 5, 6, 7, 8]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.csv").write_text(TABLE.replace("bold", "=bold") + "#: initial,0\n")
    Path("r.csv").write_text(RATES)
    Path("c.csv").write_text("from,to,rate\n0,1,1\n")
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


@pytest.mark.parametrize(
    ("line", "lower", "upper"),
    [
        ("probability g.csv 1 -t 1 --minimise", 0.3, 0.6),
        ("expectation g.csv 1=10 -t 1 --minimize", 3, 6),
        ("hitting-probability g.csv 1 --maximise", 0.6, 0.75),
        ("hitting-time g.csv 1,2 --maximize", 1.25, 2),
        ("accumulated g.csv cost --until 1,2 --minimise", 2.5, 3),
        ("time-average r.csv down --entries -i up --maximise", 4 / 3, 4 / 3),
    ],
)
def test_each_query_command_takes_a_goal(run, line, lower, upper):
    (result,) = json.loads(run(line + " --format json")[1])["results"]
    assert (result["lower"], result["upper"]) == pytest.approx((lower, upper), rel=1e-5)


def test_the_command_saves_the_robust_policy_with_its_names_as_text(run):
    assert run("hitting-time g.csv 1,2 --maximise --policy p.csv")[0] == 0
    assert Path("p.csv").read_text() == "state,action\n0,'=bold\n1,rest\n2,rest\n"
    openpyxl = pytest.importorskip("openpyxl")
    # In one step "bold" loses with 0.3 and "safe" with 0.4. In two, "bold" may lose with 0.42.
    Path("g.csv").write_text(Path("g.csv").read_text().replace("0.2,0.2,10", "0.3,0.3,10"))
    assert run("probability g.csv 2 -t 2 --minimise --policy p.xlsx")[0] == 0
    rows = list(openpyxl.load_workbook("p.xlsx").active.values)
    assert rows[:3] == [
        ("state", "from", "until", "action"),
        ("0", 0, 1, "safe"),
        ("0", 1, 2, "'=bold"),
    ]


def test_the_command_describes_the_actions(run):
    facts = json.loads(run("describe g.csv --format json")[1])
    assert facts["actions"] == {"safe": 1, "=bold": 1, "rest": 2}
    assert [facts[name] for name in ("choices", "transitions", "intervals")] == [4, 7, 2]


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("hitting-time g.csv 1", "give --maximise or --minimise"),
        ("hitting-time g.csv 1 --maximise --minimise", "not allowed with"),
        ("hitting-time c.csv 1 --minimise", "leave out --minimise"),
        ("hitting-time c.csv 1 --policy p.csv", "leave out --policy"),
        ("hitting-time g.csv 1 --minimise --homogeneous", "--homogeneous doesn't apply"),
        ("hitting-time g.csv 1 --minimise --policy g.csv", "holds the model"),
        ("hitting-time g.csv 1 --minimise --policy p.txt", ".csv or .xlsx"),
        ("probability g.csv 1 -t 1 2 --minimise --policy p.csv", "one time"),
        ("posterior g.csv 1 -t 1 --seen 1 1 --minimise", "posterior doesn't apply"),
        ("convert g.csv g.drn", "convert doesn't apply"),
    ],
)
def test_the_command_refuses_what_a_model_lacks(run, line, mention):
    code, out, error = run(line)
    assert (code, out) == (2, "")
    assert mention in error
