"""JANI models. Expected values follow from the format's specification by hand, or are Storm's."""

import itertools
import json
import math
from fractions import Fraction

import pytest

import imarkov as im
from checks import assert_consistent, assert_encloses, assert_precise, refused
from files import assert_entries, read_text
from imarkov._files.prism_language import Fault
from imarkov._files.prism_language.explorer import Explorer
from imarkov._files.prism_language.jani.model import translated
from programs import random_program


def op(left, sign, right):
    return {"op": sign, "left": left, "right": right}


def to(location, probability=1, **values):
    assignments = [{"ref": name, "value": value} for name, value in values.items()]
    return {"location": location, "probability": {"exp": probability}, "assignments": assignments}


def counter(name, most, **more):
    bounded = {"kind": "bounded", "base": "int", "lower-bound": 0, "upper-bound": most}
    return {"name": name, "type": bounded, **more}


def pump():
    """It fails at the rate lam, and one failure in four wrecks it, which costs 8."""
    down = {"name": "down", "transient-values": [{"ref": "stopped", "value": True}]}
    wrecked = {"name": "wrecked", "transient-values": [{"ref": "cost", "value": "fine"}]}
    failure = [to("down", 0.75), to("wrecked", 0.25, cost=8)]
    edges = [
        {"location": "up", "rate": {"exp": "lam"}, "destinations": failure},
        {"location": "down", "rate": {"exp": 2}, "destinations": [to("up")], "action": "fix"},
    ]
    locations = [{"name": "up"}, down, wrecked]
    return {
        "jani-version": 1,
        "name": "pump",
        "type": "ctmc",
        "constants": [{"name": "lam", "type": "real", "value": 4}, {"name": "fine", "type": "int"}],
        "variables": [
            {"name": "stopped", "type": "bool", "transient": True, "initial-value": False},
            {"name": "cost", "type": "real", "transient": True, "initial-value": 0.0},
        ],
        "automata": [
            {"name": "pump", "locations": locations, "initial-locations": ["up"], "edges": edges}
        ],
        "system": {"elements": [{"automaton": "pump"}], "syncs": [{"synchronise": ["fix"]}]},
    }


def read(model, constants="fine=0", **options):
    text = json.dumps(model, indent=1, ensure_ascii=False)
    return read_text(text, ".jani", constants=constants, **options)


def test_locations_are_a_variable_and_transient_variables_are_labels_and_rewards():
    chain = read(pump(), "fine=3")
    assert [state.pump_location for state in chain.states] == [0, 1, 2]
    assert_entries(chain, {((0,), (1,)): 3, ((0,), (2,)): 1, ((1,), (0,)): 2})
    assert chain.labels["stopped"].tolist() == [False, True, False]
    assert_precise(chain.accumulated("cost", until={(2,)}), 8)
    assert_precise(chain.time_average("cost", math.inf), 3)


def test_a_constant_may_have_a_range():
    chain = read(pump(), {"lam": (2, 8), "fine": 0})
    assert [(p.name, p.nominal) for p in chain.parameters] == [("lam", 4)]
    assert_encloses(chain.hitting_time({(2,)}), 2, 3.5)


def test_copies_of_an_automaton_have_their_own_variables_and_move_by_the_vectors():
    model = pump() | {"type": "mdp", "constants": []}
    raise_n = [to("l", 0.5, n=op("n", "+", 1)), to("l", 0.5)]
    edge = {"location": "l", "action": "a", "guard": {"exp": op("n", "<", 1)}}
    model["automata"][0] |= {
        "variables": [counter("n", 1, **{"initial-value": 0})],
        "locations": [{"name": "l"}],
        "initial-locations": ["l"],
        "edges": [
            edge | {"destinations": raise_n},
            edge | {"action": "b", "destinations": raise_n},
        ],
    }
    vectors = {"both": ["a", "a"], "first": ["a", None], "again": ["a", None]}
    syncs = [{"result": name, "synchronise": actions} for name, actions in vectors.items()]
    model["system"] = {"elements": [{"automaton": "pump"}] * 2, "syncs": syncs}
    process = read(model, None)
    assert sorted(process.actions((0, 0))) == ["again", "both", "first"]
    second = process.maximise().hitting_probability(lambda state: state.pump_2_n == 1)
    assert_precise(second, Fraction(2, 3))


def test_a_variable_without_an_initial_value_starts_wherever_the_restriction_allows():
    model = pump() | {"restrict-initial": {"exp": op("n", "≠", 1)}}
    model["variables"].append(counter("n", 2))
    model["automata"][0]["initial-locations"] = ["up", "wrecked"]
    assert set(read(model).initial) == {(0, 0), (0, 2), (2, 0), (2, 2)}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ({"op": "abs", "exp": -2.5}, 2.5),
        (op({"op": "trc", "exp": -2.5}, "+", op(7, "%", 4)), 1),
        (op(3, "-", {"op": "sgn", "exp": -0.5}), 4),
        (op(op(2, "pow", 3), "min", op(1, "/", 8)), 0.125),
        ({"op": "ite", "if": op(False, "⇒", op(2, "≤", 1)), "then": 5, "else": 6}, 5),
        ({"op": "call", "function": "twice", "args": [{"constant": "π"}]}, 6.283185307179586),
    ],
)
def test_operators_and_functions(expression, value):
    twice = {"name": "twice", "parameters": [{"name": "lam"}], "body": op(2, "*", "lam")}
    model = pump() | {"functions": [twice]}
    model["automata"][0]["edges"][1]["rate"]["exp"] = expression
    assert_entries(read(model), {((0,), (1,)): 3, ((0,), (2,)): 1, ((1,), (0,)): value})


@pytest.mark.parametrize(
    ("old", "new", "mentions"),
    [
        ('"ctmc"', '"ma"', ["MA"]),
        ('"ctmc"', '"dtmc"', ["rate"]),
        ('"jani-version"', '"version"', ["jani-version"]),
        ('"exp": 0.75', '"exp": 0.5', ["sum to 0.75"]),
        ('"exp": 0.75', '"exp": 0.75,', ["line", "JSON"]),
        ('"exp": 0.75', '"exp": 0.75, "exp": 1', ["twice"]),
        ('"exp": 2', '"exp": "cost"', ["'cost'", "transient"]),
        ('"exp": 2', '"exp": "mu"', ["'mu'"]),
        ('"exp": 2', '"exp": {"op": "sin", "exp": 1}', ["'sin'"]),
        ('"exp": 2', '"exp": {"distribution": "Uniform"}', ["distribution"]),
        ('"value": 8', '"value": 8, "index": 1', ["index"]),
        ('"type": "int"', '"type": "clock"', ["clock", "'fine'"]),
        ('"initial-value": 0.0', '"initial-value": 1', ["'cost'", "initial-value"]),
        ('"name": "up"', '"name": "up", "time-progress": {}', ["time-progress"]),
        ('"name": "up"', '"name": "on"', ["no location 'up'"]),
        ('"automaton": "pump"', '"automaton": "pump", "input-enable": ["fix"]', ["input-enable"]),
        ('"syncs"', '"x-syncs"', ["'syncs'"]),
    ],
)
def test_what_is_wrong_or_not_supported_is_refused_by_name(old, new, mentions):
    with refused("model.jani", *mentions):
        read_text(json.dumps(pump(), indent=1).replace(old, new), ".jani", constants="fine=0")


def test_a_refusal_names_the_line_of_its_object():
    text = json.dumps(pump()).replace('{"exp": 2}', '\n\n{"exp": "mu"}\n')
    with refused("line 3:"):
        read_text(text, ".jani", constants="fine=0")


def test_any_value_in_any_place_is_read_or_refused():
    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    scraps = [None, True, -1, 0.5, "", "cost", "lam", [], [[]], {}, [{}], float("nan"), {"op": "+"}]
    read_or_not = set()
    for node, key in list(places(model := pump())):
        kept = node[key]
        for scrap in scraps:
            node[key] = scrap
            try:
                Explorer(translated(json.dumps(model)), "fine=1", 100).explore()
                read_or_not.add(True)
            except Fault:
                read_or_not.add(False)
        node[key] = kept
    assert read_or_not == {True, False}


def converted(path):
    stormpy = pytest.importorskip("stormpy")
    program = stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)
    return str(program.to_jani([])[0])


@pytest.mark.parametrize(("seed", "kind"), list(itertools.product([0, 1], ["dtmc", "ctmc", "mdp"])))
def test_storms_conversion_of_a_program_gives_the_same_bounds(tmp_path, seed, kind):
    text = random_program(seed, kind) + ' formula f = x + y; label "far" = f > 2;'
    (path := tmp_path / "random.prism").write_text(text)
    models = [im.read(path, relative=0.1), read_text(converted(path), ".jani", relative=0.1)]
    assert len(models[0].states) == len(models[1].states)
    asked = [model.maximise() if kind == "mdp" else model for model in models]
    assert_consistent(*(model.probability("far", 3) for model in asked))
    assert_consistent(*(model.accumulated("r", 3) for model in asked))


def test_a_range_passes_through_storms_division_by_the_total_rate(tmp_path):
    (path := tmp_path / "race.sm").write_text(
        "ctmc const double a; module m x:[0..2]; [] x=0 -> a:(x'=1) + 1:(x'=2); endmodule"
    )
    chain = read_text(converted(path), ".jani", constants="a=1..3")
    assert_encloses(chain.hitting_probability({(1,)}), 0.5, 0.75)
