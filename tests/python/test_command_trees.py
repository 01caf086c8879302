"""The imarkov command on fault trees."""

import csv
import json
import math
import shlex
import shutil
from pathlib import Path

import pytest
from pytest import approx

import imarkov as im
from imarkov._command.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"
COOLING = im.read(EXAMPLES / "cooling.dft", factor=2)
TRAINS = im.read(EXAMPLES / "trains.xml")
REPAIRED = "toplevel T; T and a b; a lambda=1 repair=2; b lambda=1 repair=2;"
#: Its product chain has 2 ** 60 states.
WIDE = f"toplevel T; T or {' '.join(f'e{i}' for i in range(60))};" + "".join(
    f"e{i} lambda=0.01 repair=1;" for i in range(60)
)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    for name in ("cooling.dft", "trains.xml", "pump.csv"):
        shutil.copy(EXAMPLES / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("repaired.dft").write_text(REPAIRED)
    Path("wide.dft").write_text(WIDE)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def answer(run, line):
    code, out, err = run(f"{line} --format json")
    assert (code, err) == (0, "")
    return json.loads(out)


def ends(run, line):
    (result,) = answer(run, line)["results"]
    return result["lower"], result["upper"]


@pytest.mark.parametrize(
    ("line", "query"),
    [
        ("probability failed -t 900", lambda: COOLING.probability("failed", 900)),
        ("probability not:pumps -t 900", lambda: COOLING.probability(im.Not("pumps"), 900)),
        ("expectation s1,s2 -t 900", lambda: COOLING.probability({"s1", "s2"}, 900)),
        ("hitting-time sensors", lambda: COOLING.hitting_time("sensors")),
        ("time-average failed -t 900", lambda: COOLING.time_average("failed", 900)),
        ("probability failed --top pumps -t 900", lambda: COOLING.probability("pumps", 900)),
        (
            "hitting-probability failed -t 900 --homogeneous",
            lambda: COOLING.homogeneous().hitting_probability("failed", 900),
        ),
        (
            "probability failed -t 900 --range pump=1e-5..9e-5 --range s1=0",
            lambda: COOLING.with_parameters(pump=(1e-5, 9e-5), s1=0).probability("failed", 900),
        ),
    ],
)
def test_a_query_answers_as_its_method_does(run, line, query):
    command, rest = line.split(" ", 1)
    assert ends(run, f"{command} cooling.dft {rest} --factor 2") == approx(tuple(query()), rel=1e-5)


def test_crews_and_entries_have_the_values_of_a_birth_and_death_chain(run):
    """With one crew the weights of 0, 1 and 2 failures are 1, 1 and 1/2, and with two the last is 1/4."""
    assert ends(run, "time-average repaired.dft failed") == approx((1 / 9, 1 / 9), rel=1e-5)
    assert ends(run, "time-average repaired.dft failed --crews 1") == approx((0.2, 0.2), rel=1e-5)
    assert ends(run, "time-average repaired.dft T --entries") == approx((4 / 9, 4 / 9), rel=1e-5)


def test_a_large_tree_is_described_and_asked_without_its_product(run):
    facts = answer(run, "describe wide.dft --factor 2")
    assert (facts["components"], facts["gates"], facts["intervals"]) == (60, {"Or": 1}, 60)
    expected = 1 - math.exp(-0.6)
    assert ends(run, "hitting-probability wide.dft failed -t 1") == approx([expected] * 2, rel=1e-5)
    assert run("probability wide.dft not:failed -t 0..5:6 --plot wide.png")[0] == 0
    assert Path("wide.png").stat().st_size


def test_only_a_tree_of_constant_probabilities_needs_no_time(run):
    assert ends(run, "probability trains.xml failed") == tuple(TRAINS.probability("failed", 0))
    for line in ("probability cooling.dft failed", "importance cooling.dft"):
        assert run(line)[::2] == (
            2,
            "imarkov: error: the answer depends on the time; give it with --time\n",
        )


def test_with_adds_a_file(run):
    tree, data = Path("trains.xml").read_text().split("<model-data>")
    Path("a.xml").write_text(f"{tree}</opsa-mef>")
    Path("b.xml").write_text(f"<opsa-mef><model-data>{data}")
    assert ends(run, "probability a.xml failed --with b.xml") == tuple(
        TRAINS.probability("failed", 0)
    )


def test_convert_writes_the_product_chain(run):
    assert run("convert repaired.dft product.drn")[0] == 0
    assert tuple(im.read("product.drn").time_average("failed", math.inf)) == approx(
        (1 / 9, 1 / 9), rel=1e-5
    )


def test_cut_sets_are_counted_and_listed(run):
    pairs = [sorted([a, b]) for a in ("pump-a", "valve-a") for b in ("pump-b", "valve-b")]
    found = answer(run, "cut-sets trains.xml")
    assert found["count"] == 5
    assert sorted(found["cut_sets"]) == sorted([["tank"], *pairs])
    assert run("cut-sets trains.xml --max-order 1 --format csv")[1] == "tank\n"
    assert run("cut-sets trains.xml --first 1")[1].endswith("{tank}\n... and 4 more\n")


def test_importance_is_that_of_the_method(run):
    expected = TRAINS.importance(0)
    rows = list(
        csv.DictReader(run("importance trains.xml --format csv --plot a.svg")[1].splitlines())
    )
    assert [row["event"] for row in rows] == list(expected)
    assert float(rows[0]["upper_birnbaum"]) == expected[rows[0]["event"]].birnbaum.upper
    assert answer(run, "importance trains.xml")["results"][0]["event"] == rows[0]["event"]
    assert Path("a.svg").stat().st_size


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("draw cooling.dft out.dot", "standby"),
        ("draw pump.csv out.dot", "worn"),
        ("report trains.xml out.html --title Injection", "Injection"),
    ],
)
def test_a_file_is_written_and_replaced_only_by_force(run, line, text):
    assert run(line)[0] == 0
    assert text in Path(line.split()[2]).read_text("utf-8")
    assert "give --force" in run(line)[2]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("probability cooling.dft pmups -t 1", "did you mean 'pumps'"),
        ("describe cooling.dft --range pump", "as in pump=1e-6..3e-6"),
        ("describe cooling.dft --range pump=a..b", "give a number"),
        ("describe cooling.dft --initial up", "leave out --initial"),
        ("describe cooling.dft --radius 0.1", "--radius doesn't apply"),
        ("describe pump.csv --range up=1", "--range applies only to fault trees"),
        ("cut-sets pump.csv", "needs a fault tree"),
        ("convert cooling.dft out.csv --factor 2", "can't hold the parameter pump"),
    ],
)
def test_a_mistake_is_named_in_one_line(run, line, problem):
    code, out, err = run(line)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert problem in err
