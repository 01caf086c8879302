"""What the drawing of a fault tree shows."""

import functools
import operator
import re
from datetime import timedelta
from xml.etree import ElementTree

import imarkov as im
from imarkov._drawings.style import COMPONENT_FILL, GATE_FILL
from pictures import AWKWARD_NAMES, needs_dot, texts

SVG = "{http://www.w3.org/2000/svg}"


def parts(*names):
    return [im.Component(name, failure=1e-3) for name in names]


def shown(system):
    return texts(system.draw()._repr_svg_())


def links(system):
    return re.findall(r"^\t(\S+) -> (\S+)(.*)", system.draw().source, re.MULTILINE)


@needs_dot
def test_each_gate_has_its_word_and_a_shared_element_is_there_once():
    a, b, c, d, e = parts(*"abcde")
    dynamic = im.PriorityAnd(a, b, name="in order") | im.PriorityOr(b, a) | im.Spare(d, e)
    words = shown(im.System(dynamic | (a & ~c) | (a ^ b) | im.AtLeast(2, a, b, c)))
    gates = ["OR", "PAND", "POR", "SPARE", "AND", "NOT", "XOR", "2/3"]
    assert sorted(word for word in words if word and word[0] not in "12f") == sorted(
        [*"abcde", "in order", *gates[:-1]]
    )
    assert {"failed", "2/3"} <= set(words)


@needs_dot
def test_each_symbol_is_painted_around_its_word():
    a, b, c = parts(*"abc")
    picture = ElementTree.fromstring(im.System((a & b) | c).draw()._repr_svg_())
    outlines = [
        path.get("d") for path in picture.iter(f"{SVG}path") if path.get("fill") == GATE_FILL
    ]
    boxes = []
    for outline in outlines:
        numbers = list(map(float, re.findall(r"-?[\d.]+", outline)))
        boxes.append((min(numbers[::2]), max(numbers[::2]), min(numbers[1::2]), max(numbers[1::2])))
    words = [each for each in picture.iter(f"{SVG}text") if each.text in ("AND", "OR")]
    assert len(words) == 2
    for word in words:
        x, y = float(word.get("x")), float(word.get("y"))
        assert any(left < x < right and top < y < foot for left, right, top, foot in boxes)


def test_a_run_of_one_operator_is_one_gate_unless_a_part_of_it_is_named_or_shared():
    a, b, c = parts(*"abc")
    assert len(links(im.System(a | b | c))) == 3
    assert len(links(im.System((a | b).named("pair") | c))) == 4
    pair = a | b
    assert len(links(im.System(pair | c | (pair & c)))) == 7


def test_rules_are_dashed_links():
    a, b, power = parts("a", "b", "power")
    system = im.System(a & b, others=[im.Dependency(power, a, b, probability=0.3)])
    dashed = [style for _, _, style in links(system) if "dashed" in style]
    assert len(dashed) == 3 and "trigger" in dashed[0]
    assert "probability 0.3" in system.draw().source


@needs_dot
def test_a_component_shows_its_current_numbers_and_their_units():
    rate = im.Parameter(1e-6, 2e-6, "rate")
    test = im.ProofTest(timedelta(days=365), offset=24, coverage=0.9)
    group = im.voting("sensors", 2, 3, undetected=2 * rate, beta=(0.02, 0.1), test=test)
    system = im.System(group, time_unit="h").with_parameters(rate=(3e-6, 4e-6))
    assert shown(system) == [
        *("sensors", "undetected rate 6e-6 to 8e-6 /h", "β 0.02 to 0.1", "test every 8760 h"),
        *("test first at 24 h", "test coverage 0.9", "2oo3"),
    ]


@needs_dot
def test_names_stay_text():
    gates = [im.Or(part, name=f"g{part.name}") for part in parts(*AWKWARD_NAMES)]
    rules = [
        im.Exclusive(*parts(f"1{name}", f"2{name}"), name=f"r{name}") for name in AWKWARD_NAMES
    ]
    expected = {prefix + name for name in AWKWARD_NAMES for prefix in ("", "g", "r")}
    assert expected <= set(shown(im.System(im.And(*gates), others=rules)))


@needs_dot
def test_a_deep_tree_is_cut_off_with_a_mark():
    (top,) = parts("first")
    for i, part in enumerate(parts(*map(str, range(10_000)))):
        top = top & part if i % 2 else top | part
    words = shown(im.System(top))
    assert "2 more" in words and "9999" in words and words[0].startswith("Cut off")


def test_a_wide_gate_says_how_many_inputs_are_left_out():
    system = im.System(functools.reduce(operator.or_, parts(*map(str, range(2000)))))
    assert len(links(system)) == 51 and "1,950 more" in system.draw().source


@needs_dot
def test_a_tree_at_the_limit_is_drawn_whole_with_every_symbol():
    picture = im.System(im.Or(*parts(*map(str, range(150))))).draw()._repr_svg_()
    # Each symbol is a stem and an outline.
    assert picture.count(f'fill="{COMPONENT_FILL}"') == 2 * 150 and "Cut off" not in picture
