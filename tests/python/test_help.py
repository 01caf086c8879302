"""Every public object has help with its parameters, its result and an example that runs."""

import doctest
import enum
import inspect
import pydoc
import re
import typing

import matplotlib
import pytest
from matplotlib import pyplot

import imarkov as im
from checks import assert_identical
from imarkov._files.valuations import Valuation

#: Users get these from a query or a class method, and never call their constructors.
RESULTS = {im.Bounds, im.Effect, im.Sensitivity, im.Sweep, im.Verdict, im.Witness}
BUILT_ELSEWHERE = {
    im.Chain,
    im.ChainGrid,
    im.Comparison,
    im.ContinuousChain,
    im.DiscreteChain,
    im.Controller,
    im.ContinuousDecisions,
    im.DiscreteDecisions,
    im.Decisions,
    im.DecisionBounds,
    im.Policy,
    im.Schedule,
    im.CutSets,
    im.Sequences,
    im.Drawing,
    im.EventImportance,
    im.Importance,
    im.Element,
    im.Expression,
    Valuation,
}
WARNINGS = {im.ModelWarning, im.ToleranceWarning}

PUMP = im.ContinuousChain.from_transitions([("up", "down", im.Parameter(1, 2, "fail"))])


def own_bases(cls):
    return [base for base in cls.__mro__ if base.__module__.startswith("imarkov")]


def public_objects():
    """Each name in ``__all__``, and each method and property of those, where it is defined."""
    found = {name: getattr(im, name) for name in im.__all__} | {"Valuation": Valuation}
    for cls in filter(inspect.isclass, list(found.values())):
        for base in own_bases(cls):
            for name, member in vars(base).items():
                member = member.__func__ if isinstance(member, classmethod) else member
                if name[0] != "_" and (inspect.isfunction(member) or isinstance(member, property)):
                    found[f"{base.__name__}.{name}"] = member
    return found


OBJECTS = public_objects()
CALLED = {
    name: member
    for name, member in OBJECTS.items()
    if callable(member) and member not in RESULTS | BUILT_ELSEWHERE | WARNINGS
}


def help_of(name):
    """An override without a docstring shows that of the method which it overrides."""
    if OBJECTS[name].__doc__:
        return inspect.cleandoc(OBJECTS[name].__doc__)
    owner, member = name.split(".")
    cls = next(
        b for c in OBJECTS.values() if inspect.isclass(c) for b in c.__mro__ if b.__name__ == owner
    )
    inherited = (vars(base).get(member) for base in cls.__mro__)
    return next(inspect.cleandoc(each.__doc__) for each in inherited if each and each.__doc__)


def sections(text):
    summary, *rest = re.split(r"^(\w+)\n-{3,}\n", text, flags=re.MULTILINE)
    return {"summary": summary, **dict(zip(rest[::2], rest[1::2], strict=True))}


def described(section):
    """The names that have an entry in `section`, with a description below it."""
    entries = re.findall(r"^(\S.*?)(?: : .+)?\n {4}\S", section, flags=re.MULTILINE)
    return sorted(name.lstrip("*") for entry in entries for name in entry.split(", "))


def test_the_walk_finds_inherited_methods_class_methods_and_properties():
    assert {
        "Queries.probability",
        "Chain.across",
        "PlainChain.from_ball",
        "Bounds.states",
        "read",
    } <= OBJECTS.keys()


@pytest.mark.parametrize("name", OBJECTS)
def test_help_has_a_summary_and_no_placeholder(name):
    text = help_of(name)
    assert text.partition("\n\n")[0].endswith(".")
    assert "$" not in text


@pytest.mark.parametrize("name", CALLED)
def test_help_describes_each_parameter_and_no_other(name):
    parameters = sorted(inspect.signature(CALLED[name]).parameters.keys() - {"self", "cls"})
    assert described(sections(help_of(name)).get("Parameters", "")) == parameters


@pytest.mark.parametrize("name", [name for name in OBJECTS if not inspect.isclass(OBJECTS[name])])
def test_help_says_what_is_returned(name):
    function = getattr(OBJECTS[name], "fget", OBJECTS[name])
    returns_nothing = inspect.signature(function).return_annotation in (None, "None")
    assert bool({"Returns", "Yields"} & sections(help_of(name)).keys()) != returns_nothing


def test_help_describes_each_attribute_of_a_result():
    bounds = PUMP.probability("down", 1, witness=True)
    ranking = im.sensitivity(lambda chain: chain.probability("down", 1, initial="up"), PUMP)
    sweep = im.sweep(lambda t: PUMP.probability("down", t), {"t": [1]})
    results = [bounds, bounds.lower_witness, ranking, ranking[0], sweep, im.Verdict.HOLDS]
    assert set(map(type, results)) == RESULTS
    for result in results:
        if isinstance(result, enum.Enum):
            attributes = type(result).__members__
        else:
            attributes = getattr(result, "_fields", None) or vars(result)
        helps = (sections(inspect.getdoc(base)) for base in own_bases(type(result)))
        documented = [name for each in helps for name in described(each["Attributes"])]
        assert sorted(documented) == sorted(name for name in attributes if name[0] != "_")


@pytest.mark.parametrize("name", [*OBJECTS, "imarkov"])
def test_the_example_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    text = im.__doc__ if name == "imarkov" else help_of(name)
    example = doctest.DocTestParser().get_doctest(sections(text)["Examples"], {}, name, None, None)
    assert any(step.want for step in example.examples)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    failed = runner.run(example, out=report.append).failed
    pyplot.close("all")
    assert not failed, "".join(report)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (PUMP.probability, im.typing.QueryOptions),
        (PUMP.across({"fail": [1]}).probability, im.typing.QueryOptions),
        (im.DiscreteChain.from_contamination, im.typing.ChainOptions),
        (im.read, im.typing.ChainOptions),
    ],
)
def test_a_signature_lists_the_shared_options(function, options):
    names = list(inspect.signature(function).parameters)
    assert names[-len(options.__annotations__) :] == list(options.__annotations__)
    assert "**" not in pydoc.render_doc(function, renderer=pydoc.plaintext)


def test_the_defaults_that_help_shows_are_those_in_force():
    parameters = inspect.signature(PUMP.probability).parameters
    defaults = {name: parameters[name].default for name in im.typing.QueryOptions.__annotations__}
    for name, default in defaults.items():
        assert re.search(rf"{name} : .*, default {default}\n", PUMP.probability.__doc__)
    assert_identical(PUMP.probability("down", 1, **defaults), PUMP.probability("down", 1))


def test_each_type_in_a_signature_is_explained():
    for name in im.typing.__all__:
        assert re.search(rf"^{name}\n {{4}}\S", im.typing.__doc__, flags=re.MULTILINE)
    known = {
        *im.__all__,
        *im.typing.__all__,
        *dir(typing),
        "Axes",
        "DataFrame",
        "Executor",
        "PathLike",
        "None",
        *("BoundsT", "ChainT"),
    }
    for name in (name for name in OBJECTS if name in CALLED or isinstance(OBJECTS[name], property)):
        signature = inspect.signature(getattr(OBJECTS[name], "fget", OBJECTS[name]))
        annotations = [each.annotation for each in signature.parameters.values()]
        written = [
            each for each in (*annotations, signature.return_annotation) if isinstance(each, str)
        ]
        assert set(re.findall(r"\b[A-Z]\w+", " ".join(written))) <= known - {"Any"}, name


def test_a_traceback_shows_an_error_by_its_public_name():
    for kind in (im.ModelError, im.SweepError, im.ModelWarning, im.ToleranceWarning):
        assert f"{kind.__module__}.{kind.__qualname__}" == f"imarkov.{kind.__name__}"
