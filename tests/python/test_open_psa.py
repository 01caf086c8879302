"""Open-PSA files, against truth tables, closed forms and, where it is installed, SCRAM."""

import shutil
import subprocess
from itertools import product
from math import exp, log, prod, sqrt
from xml.etree import ElementTree

import pytest
from pytest import approx
from scipy import stats

import imarkov as im
from files import read_files, read_text

TIME, HOURS = "<system-mission-time/>", 1000


def tag(kind, *children, **attributes):
    """A child that is a number stands for a float."""
    inner = "".join(x if isinstance(x, str) else f'<float value="{x!r}"/>' for x in children)
    return f"<{kind}{''.join(f' {k}={str(v)!r}' for k, v in attributes.items())}>{inner}</{kind}>"


def events(names):
    return [tag("event", name=name) for name in names]


def gate(name, formula, **attributes):
    return tag("define-gate", formula, name=name, **attributes)


def basic(name, expression, **attributes):
    return tag("define-basic-event", expression, name=name, **attributes)


def parameter(name, expression=None, **attributes):
    if expression is None:
        return tag("parameter", name=name)
    return tag("define-parameter", expression, name=name, **attributes)


def model(*definitions):
    """Its nth definition is on the line n + 1."""
    return tag("opsa-mef", tag("define-fault-tree", *(f"\n{x}" for x in definitions), name="tree"))


def single(expression, *more):
    return model(gate("top", *events("a")), basic("a", expression), *more)


def read(text, **options):
    return read_text(text, ".xml", **options)


def nominal(text, t=HOURS, **options):
    bounds = read(text, **options).nominal().probability("failed", t)
    assert bounds.lower == approx(bounds.upper, rel=2e-6)
    return approx(bounds.upper, rel=1e-5, abs=1e-15)


def ranges(text, **options):
    found = read(text, **options).parameters
    return {p.name: approx((p.low, p.nominal, p.high), rel=1e-9, abs=0) for p in found}


CHANCES = {"a": 0.1, "b": 0.25, "c": 0.6}
A, B, C = events("abc")


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        (tag("and", A, B, C), lambda a, b, c: a and b and c),
        (tag("or", A, tag("and", B, tag("not", C))), lambda a, b, c: a or (b and not c)),
        (tag("atleast", A, B, C, min=2), lambda *x: sum(x) >= 2),
        (tag("atleast", A, B, min=0), lambda *_: True),
        (tag("xor", A, B, C), lambda *x: sum(x) % 2),
        (tag("nand", A, B), lambda a, b, _: not (a and b)),
        (tag("nor", A, B), lambda a, b, _: not (a or b)),
        (tag("iff", A, B), lambda a, b, _: a == b),
        (tag("imply", A, B), lambda a, b, _: b or not a),
        (tag("cardinality", A, B, C, min=1, max=2), lambda *x: 1 <= sum(x) <= 2),
        (tag("cardinality", A, B, C, min=0, max=1), lambda *x: sum(x) <= 1),
        (tag("and", A, tag("constant", value="true")), lambda a, *_: a),
        (tag("constant", value="false"), lambda *_: False),
        (tag("basic-event", name="b"), lambda _, b, __: b),
    ],
)
def test_each_connective_has_its_truth_table(formula, truth):
    expected = sum(
        prod(
            p if is_failed else 1 - p for p, is_failed in zip(CHANCES.values(), state, strict=True)
        )
        for state in product((False, True), repeat=3)
        if truth(*state)
    )
    data = [basic(name, chance) for name, chance in CHANCES.items()]
    assert nominal(model(gate("top", formula), *data)) == expected


LIVES = [
    (tag("exponential", 1e-3, TIME), 1 - exp(-1)),
    (tag("exponential", 1e-4, tag("mul", 20, TIME)), 1 - exp(-2)),
    (tag("exponential", 1e-3, tag("div", TIME, 4)), 1 - exp(-0.25)),
    (tag("exponential", 1e-3, 24), 1 - exp(-0.024)),
    (tag("mul", 0.3, tag("exponential", 1e-3, TIME)), 0.3 * (1 - exp(-1))),
    (tag("GLM", 0.5, 1e-3, 3e-3, TIME), 0.25 + 0.25 * exp(-4)),
    (tag("GLM", 0.5, 1e-3, 3e-3, 500), 0.25 + 0.25 * exp(-2)),
    (tag("Weibull", 2000, 3, 0, TIME), 1 - exp(-1 / 8)),
    (tag("Weibull", 2000, 3, 0, tag("mul", 2, TIME)), 1 - exp(-1)),
    (tag("Weibull", 2000, 3, 500, 1500), 1 - exp(-1 / 8)),
    (tag("periodic-test", 1e-3, 300, 0, TIME), 1 - exp(-0.1)),
    (tag("periodic-test", 1e-3, 300, 150, TIME), 1 - exp(-0.25)),
    # One test, at 800 h. What it finds is then under repair, or has failed anew after that.
    (
        tag("periodic-test", 1e-3, 1e-2, 800, 800, TIME),
        1 - exp(-1) - (1 - exp(-0.8)) * (exp(-0.2) - exp(-2)) / 0.9,
    ),
    (tag("div", tag("sub", tag("add", 1, 2, 4), 3, 1), tag("pow", 2, 3), 2), 3 / 16),
    (tag("min", tag("sqrt", 0.25), tag("exp", tag("neg", 1)), tag("mean", 1, 2)), exp(-1)),
    (tag("ite", tag("lt", 2, 1), 0.1, tag("abs", -0.2)), 0.2),
]


@pytest.mark.parametrize(("expression", "expected"), LIVES)
def test_each_expression_has_its_closed_form(expression, expected):
    assert nominal(single(expression)) == expected
    assert nominal(single(expression), HOURS / 24, time_unit="d") == expected


SPREAD = log(3) / stats.norm.ppf(0.95)


@pytest.mark.parametrize(
    ("deviate", "law"),
    [
        (
            tag("lognormal-deviate", 0.01, 3, 0.95),
            stats.lognorm(SPREAD, 0, 0.01 / sqrt(exp(SPREAD**2))),
        ),
        (tag("lognormal-deviate", -5, 0.5), stats.lognorm(0.5, 0, exp(-5))),
        (tag("normal-deviate", 0.1, 0.01), stats.norm(0.1, 0.01)),
        (tag("gamma-deviate", 2, 0.01), stats.gamma(2, 0, 0.01)),
        (tag("beta-deviate", 2, 30), stats.beta(2, 30)),
    ],
)
def test_a_deviate_gives_its_mean_and_its_central_ninety_percent(deviate, law):
    assert ranges(single(deviate)) == {"a": (law.ppf(0.05), law.mean(), law.ppf(0.95))}


def test_a_bounded_deviate_gives_its_whole_range_which_widening_never_narrows():
    uniform = single(tag("uniform-deviate", 0.1, 0.5))
    assert ranges(uniform) == {"a": (0.1, 0.3, 0.5)}
    assert ranges(uniform, factor=2) == {"a": (0.1, 0.3, 0.6)}
    assert ranges(uniform, factor=2, ranges={"a": (0.2, 0.35)}) == {"a": (0.2, 0.3, 0.35)}
    histogram = tag("histogram", 0, tag("bin", 0.2, 3), tag("bin", 0.4, 1))
    assert ranges(single(histogram)) == {"a": (0, 0.15, 0.4)}


def test_a_range_is_kept_to_probabilities_and_holds_the_mean():
    assert ranges(single(tag("normal-deviate", 0.5, 1))) == {"a": (0, 0.5, 1)}
    (skewed,) = read(single(tag("lognormal-deviate", 0.01, 1000, 0.95))).parameters
    assert skewed.nominal == skewed.high == 0.01


def two_rates(first, second, *more):
    lives = (basic(n, tag("exponential", x, TIME)) for n, x in (("a", first), ("b", second)))
    return model(gate("top", tag("and", A, B)), *lives, *more)


def test_a_parameter_is_shared_while_all_its_uses_are_multiples_of_it():
    x, defined = parameter("x"), parameter("x", 1e-3)
    shared = two_rates(x, parameter("y"), defined, parameter("y", tag("mul", 2, x)))
    assert ranges(shared, factor=2) == {"x": (5e-4, 1e-3, 2e-3)}
    assert nominal(shared, constants={"x": 2e-3}) == (1 - exp(-2)) * (1 - exp(-4))
    assert ranges(shared, ranges={"b": (1, 3)}) == {"x": (1e-3,) * 3, "b": (1, 2, 3)}
    summed = two_rates(x, tag("add", x, 1e-3), defined)
    expected = {"a": (0, 1e-3, 4e-3), "b": (1e-3, 2e-3, 5e-3)}
    assert ranges(summed, ranges={"x": (0, 4e-3)}) == expected


def test_a_shared_parameter_that_is_computed_has_its_own_value():
    text = two_rates(parameter("x"), parameter("x"), parameter("x", tag("mul", 4, 5e-4)))
    assert nominal(text) == (1 - exp(-2)) ** 2


def test_a_range_is_for_the_event_where_a_parameter_has_its_name():
    text = two_rates(parameter("a"), parameter("a"), parameter("a", 1e-3))
    assert ranges(text, ranges={"a": (1, 3)}) == {"a": (1, 2, 3), "b": (1e-3,) * 3}


def test_units_are_converted_to_hours_unless_the_file_seems_to_do_so():
    fit, life = parameter("x", 500, unit="fit"), parameter("y", 2, unit="years")
    text = two_rates(tag("mul", 2, parameter("x")), tag("div", 1, parameter("y")), fit, life)
    assert ranges(text) == {"a": (1e-6,) * 3, "b": (1 / 17520,) * 3}
    assert ranges(text, constants={"y": 1}, time_unit="y")["b"] == (1,) * 3
    for rate in (tag("mul", parameter("x"), 1e-9), tag("add", parameter("x"), 5)):
        with pytest.raises(im.ModelError, match="line 3: a parameter in years or FIT is converted"):
            read(two_rates(rate, 1, fit))


def test_a_house_event_is_sure_and_can_be_set():
    house = tag("define-house-event", tag("constant", value="true"), name="b")
    text = model(gate("top", tag("and", A, B)), basic("a", 0.1), house)
    assert ranges(text, factor=2) == {"a": (0.05, 0.1, 0.2), "b": (1, 1, 1)}
    assert (nominal(text), nominal(text, constants="b=false")) == (0.1, 0)


def group(kind, factors, distribution=0.1):
    members = tag("members", *(tag("basic-event", name=name) for name in "abc"))
    levels = tag("factors", *(tag("factor", x, level=level) for level, x in factors.items()))
    parts = (members, tag("distribution", distribution), levels)
    defined = tag("define-CCF-group", *parts, name="pumps", model=kind)
    return model(gate("top", tag("atleast", A, B, C, min=2)), defined)


GROUPS = [
    ("beta-factor", {3: 0.2}, (0.8, 0, 0.2)),
    ("MGL", {2: 0.2, 3: 0.3}, (0.8, 0.07, 0.06)),
    ("MGL", {2: 0.2}, (0.8, 0.1, 0)),
    ("alpha-factor", {1: 0.8, 2: 0.15, 3: 0.05}, (0.64, 0.12, 0.12)),
    ("phi-factor", {1: 0.7, 2: 0.2, 3: 0.1}, (0.7, 0.2, 0.1)),
]


@pytest.mark.parametrize(("kind", "factors", "shares"), GROUPS)
@pytest.mark.parametrize(("life", "total"), [(0.1, 0.1), LIVES[0]])
def test_each_set_of_a_group_fails_with_its_share(kind, factors, shares, life, total):
    one, two, three = (share * total for share in shares)
    works = (1 - three) * (1 - two) ** 3 * (1 - 3 * one**2 + 2 * one**3)
    assert nominal(group(kind, factors, life)) == 1 - works


def test_a_group_has_one_parameter_and_its_members_have_none():
    text = group("beta-factor", {3: 0.2})
    assert ranges(text, ranges={"pumps": (0.05, 0.3)}) == {"pumps": (0.05, 0.1, 0.3)}
    with pytest.raises(im.ModelError, match="'a' is in the common-cause group 'pumps'"):
        read(text, ranges={"a": 0.2})


def private_motors():
    def part(name, chance):
        inner = gate(name, *events(["motor"]), role="public"), basic("motor", chance)
        return tag("define-component", *inner, name=name, role="private")

    top = tag("and", *events(["pump", "fan", "tree.fan.motor"]))
    return model(gate("top", top), part("pump", 0.1), part("fan", 0.3))


def test_private_names_belong_to_their_components():
    assert ranges(private_motors()) == {"tree.pump.motor": (0.1,) * 3, "tree.fan.motor": (0.3,) * 3}


@pytest.mark.skipif(not shutil.which("scram"), reason="SCRAM isn't installed")
@pytest.mark.parametrize(
    "text",
    [
        *(single(expression) for expression, _ in LIVES),
        single(tag("periodic-test", 1e-3, 1e-2, 300, 100, TIME)),
        *(group(kind, factors, LIVES[0][0]) for kind, factors, _ in GROUPS),
        private_motors(),
    ],
    ids=lambda _: "",
)
def test_the_nominal_value_is_that_of_scram(text, tmp_path):
    (path := tmp_path / "model.xml").write_text(text)
    flags = ["--probability", "true", "--ccf", "true", "--mission-time", str(HOURS)]
    answer = subprocess.run(["scram", *flags, path], capture_output=True, check=True).stdout
    assert nominal(text) == float(
        ElementTree.fromstring(answer).find(".//sum-of-products").get("probability")
    )


def test_one_of_several_tops_must_be_chosen():
    text = model(gate("x", A), gate("y", B), basic("a", 0.1), basic("b", 0.2))
    with pytest.raises(im.ModelError, match="'x', 'y' are each a top event; .* top='x'"):
        read(text)
    assert nominal(text, top="y") == 0.2


def test_an_event_tree_is_passed_over_only_if_a_top_is_chosen():
    text = single(0.1).replace("</opsa-mef>", '<define-event-tree name="e"/></opsa-mef>')
    with pytest.raises(im.ModelError, match="<define-event-tree> isn't supported; .* give its top"):
        read(text)
    assert nominal(text, top="top") == 0.1


TREE = model(gate("top", A))


def data(chance):
    return tag("opsa-mef", tag("model-data", basic("a", chance)))


def test_a_model_may_be_in_several_files(tmp_path):
    for name, text in {"x.xml": TREE, "y.xml": data(0.2)}.items():
        (tmp_path / name).write_text(text)
    assert im.read([tmp_path / "y.xml", tmp_path / "x.xml"]).parameters[0].nominal == 0.2
    with pytest.raises(im.ModelError, match="line 2: unknown event 'a'"):
        im.read(tmp_path / "x.xml")
    with pytest.raises(im.ModelError, match="only Open-PSA files are read together"):
        im.read([tmp_path / "x.xml", tmp_path / "y.dft"])


def test_a_neighbour_named_after_the_file_is_read_only_if_it_alone_has_what_is_lacking():
    files = {"x.xml": TREE, "x-data.xml": data(0.2), "x2.xml": data(0.3), "x-v2.xml": single(0.4)}
    assert read_files(files | {"x-report.xml": "<report/>"}).parameters[0].nominal == 0.2
    assert read_files(files | {"x.xml": single(0.1)}).parameters[0].nominal == 0.1
    with pytest.raises(im.ModelError, match="'x-data.xml', 'x_old.xml' define the same names"):
        read_files(files | {"x_old.xml": data(0.5)})


def test_depth_needs_no_recursion():
    deep = range(10_000)
    named = model(*(gate(f"g{i}", *events([f"g{i + 1}"])) for i in deep), basic("g10000", 0.1))
    nested = model(gate("top", "<not>" * len(deep) + A + "</not>" * len(deep)), basic("a", 0.1))
    links = (parameter(f"p{i}", parameter(f"p{i + 1}")) for i in deep)
    linked = single(parameter("p0"), *links, parameter("p10000", 0.1))
    negated = single("<neg>" * len(deep) + '<float value="0.1"/>' + "</neg>" * len(deep))
    assert [nominal(text) for text in (named, nested, linked, negated)] == [0.1] * 4


@pytest.mark.parametrize(
    "declaration",
    [
        '<!ENTITY x "aaaa"><!ENTITY y "&x;&x;&x;&x;">',
        '<!ENTITY y SYSTEM "other.xml">',
        '<!ENTITY % y SYSTEM "other.dtd">',
        '<!ATTLIST float value CDATA "0.5">',
    ],
)
def test_a_declaration_that_could_change_the_text_is_refused(declaration):
    with pytest.raises(im.ModelError, match="line 1: .* isn't supported"):
        read(f"<!DOCTYPE opsa-mef [{declaration}]>" + single(0.1))


def test_labels_attributes_a_doctype_and_a_stated_encoding_are_accepted(tmp_path):
    remarks = tag("label", "Pumpe für Öl") + tag(
        "attributes", tag("attribute", name="x", value="1")
    )
    opening = '<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE opsa-mef SYSTEM "mef.dtd">'
    text = model(
        gate("top", remarks + tag("event", name="é")),
        basic("é", remarks + '<float value=" 0.1 "/>'),
    )
    (path := tmp_path / "model.xml").write_text(opening + text, "latin-1")
    assert im.read(path).parameters[0].name == "é"


@pytest.mark.parametrize(
    ("definition", "problem"),
    [
        (gate("a", tag("or", *events(["top"]))), None),
        (basic("a", 0.1) + gate("a", A), "'a' is already defined"),
        (gate("a", B), "unknown event 'b'"),
        (gate("a", tag("or")), "<or> is empty"),
        (gate("a", tag("pand", tag("constant", value="1"))), "<pand> isn't supported"),
        (gate("a", tag("atleast", B, min=2)) + basic("b", 0.1), "min is 2"),
        (gate("a", tag("not", B, B)) + basic("b", 0.1), "holds 2 elements; give it 1"),
        (tag("define-event-tree", name="e"), "<define-event-tree> isn't supported"),
        (tag("define-substitution", name="e"), "<define-substitution> isn't supported"),
        (tag("define-basic-event", name="a"), "'a' has no probability"),
        (tag("define-basic-event", 0.1), "has no name"),
        (basic("a", 1.5), "has the value 1.5"),
        (basic("a", tag("float", value="0,1")), "the value is '0,1'"),
        (basic("a", tag("div", 1, 0)), "<div> has no finite value"),
        (basic("a", tag("extern-function", 1, name="f")), "<extern-function> isn't supported"),
        (basic("a", tag("mul", 1e-5, TIME)), "depends on the mission time"),
        (basic("a", tag("sub", 1, LIVES[0][0])), "depends on the mission time"),
        (basic("a", tag("Weibull", 10, 2, 5, TIME)), "starts after time 0"),
        (basic("a", tag("periodic-test", 1e-3, 10, 20, TIME)), "the first test within it"),
        (basic("a", tag("periodic-test", *[0.5] * 10, TIME)), "a test that takes time"),
        (basic("a", parameter("p")) + parameter("p", parameter("p")), "'p' depends on itself"),
        ("<define-gate>", "this isn't XML"),
    ],
)
def test_a_fault_is_refused_with_its_line(definition, problem):
    expected = f"line 3: .*{problem}" if problem else "line 2: .*'top' -> 'a' -> 'top'"
    with pytest.raises(im.ModelError, match=expected):
        read(model(gate("top", A), definition))
