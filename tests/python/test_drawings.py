"""What the drawing of a chain or of a fault tree shows."""

import math
import re
import sys

import pytest

import imarkov as im
from pictures import AWKWARD_NAMES, needs_dot, texts

PUMP = im.ContinuousChain.from_transitions(
    [("up", "down", (0.01, 0.02)), ("down", "up", 0.5)], initial="up", time_unit="h"
)


def arrows(chain):
    """The label of each arrow, by its phase and the numbers of its states."""
    found = re.findall(r"p(\d+)s(\d+) -> p\d+s(\d+) \[label=< (.*) >", chain.draw().source)
    return {tuple(map(int, numbers)): label for *numbers, label in found}


def test_each_transition_shows_its_range_as_it_was_typed():
    assert (
        arrows(PUMP) == arrows(PUMP.homogeneous()) == {(0, 0, 1): "0.01 to 0.02", (0, 1, 0): "0.5"}
    )
    assert "start -> p0s0" in PUMP.draw().source and "rates per h" in PUMP.draw().source


def test_a_range_is_rounded_outward():
    chain = im.ContinuousChain.from_transitions([(0, 1, (2 / 3, 4 / 3))])
    assert arrows(chain) == {(0, 0, 1): "0.6666 to 1.334"}


def test_an_expression_is_shown_with_its_current_range():
    fail = im.Parameter(1, 2, "fail")
    chain = im.ContinuousChain.from_transitions([(0, 1, 2 * fail)]).with_parameters(fail=(3, 4))
    assert arrows(chain) == {(0, 0, 1): "2 * fail <br/> 6 to 8"}


def test_any_kind_of_set_shows_the_extremes_of_each_entry():
    ball = im.DiscreteChain.from_ball([[0.9, 0.1], [0, 1]], 0.1)
    assert list(arrows(ball).values()) == ["0.85 to 0.95", "0.05 to 0.15", "0 to 0.05", "0.95 to 1"]
    three = im.ContinuousChain.from_transitions([("a", "c", 1), ("b", "c", 3), ("a", "b", 7)])
    assert arrows(three.lump({"a": "up", "b": "up", "c": "down"})) == {(0, 0, 1): "1 to 3"}


def test_phases_that_share_a_chain_share_a_frame_and_a_jump_shows_only_its_moves():
    phased = im.PhasedChain([(PUMP, 8760), {"down": "up"}, (PUMP, 24)], repeat=math.inf)
    assert arrows(phased) == arrows(PUMP) | {(1, 1, 0): "1"}
    for text in ("phase 0: for 8760 h", "phase 1: a jump", "phase 2: for 24 h", "run for ever"):
        assert text in phased.draw().source


def test_a_phase_in_another_order_of_states_is_drawn_by_name():
    other = im.ContinuousChain.from_transitions([("down", "up", 3)])
    assert arrows(im.PhasedChain([(PUMP, 1), (other, 1)]))[1, 1, 0] == "3"


@needs_dot
def test_the_names_of_states_labels_and_parameters_stay_text():
    rates = [(name, "end", im.Parameter(1, 2, f"p{name}")) for name in AWKWARD_NAMES]
    labels = {f"l{name}": {name} for name in AWKWARD_NAMES}
    chain = im.ContinuousChain.from_transitions([*rates, ("two\nlines", (1, 2), 1)], labels=labels)
    expected = {prefix + name for name in AWKWARD_NAMES for prefix in ("", "p", "l")}
    assert expected | {r"two\nlines", "(1, 2)"} <= set(texts(chain.draw()._repr_svg_()))


@needs_dot
@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.gv", b"digraph")],
)
def test_the_suffix_decides_the_format(name, start, tmp_path):
    PUMP.draw(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert len(list(tmp_path.iterdir())) == 1


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(im.ModelError, match=r"'\.svg', '\.pdf'"):
        PUMP.draw(tmp_path / "pump.txt")


def test_without_the_program_only_the_source_is_saved(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert PUMP.draw(tmp_path / "a.dot").source == (tmp_path / "a.dot").read_text("utf-8")
    with pytest.raises(FileNotFoundError, match="install Graphviz"):
        PUMP.draw(tmp_path / "a.svg")


def test_without_the_package_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "graphviz", None)
    with pytest.raises(ModuleNotFoundError, match=r"\[draw\]"):
        PUMP.draw()


def test_a_large_chain_is_refused():
    line = im.ContinuousChain.from_transitions((i, i + 1, 1) for i in range(100))
    with pytest.raises(im.ModelError, match="101 states, and the limit is 100"):
        line.draw()
    pairs = [(i, j, 1) for i in range(20) for j in range(20) if i != j]
    with pytest.raises(im.ModelError, match="380 transitions, and the limit is 300"):
        im.ContinuousChain.from_transitions(pairs).draw()
