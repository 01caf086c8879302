"""The page: its template, and the words, numbers and pictures that go into it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

from .._base.extras import require
from .._base.text import shown
from .._drawings.excerpts import Room, excerpt
from .._drawings.trees import draw_tree
from .._drawings.wording import Input, kind_of
from .._input.parameters import Parameter
from .._results.bounds import Bounds
from .._results.cut_sets import counted
from .._results.printing import given_range, rounded, rounded_up
from .._trees.tree import Tree
from . import contributors, figures, integrity
from .curve import Curve
from .findings import Missing, findings
from .measures import Measure, is_constant
from .outline import outline
from .request import Request

if TYPE_CHECKING:
    from jinja2 import Template

    from .._systems.system import System

#: The tree is drawn in the first of these in which its type stays legible on a page.
_ROOMS = [Room(links, depth=8) for links in (60, 40, 28, 20, 14, 10, 6)]
#: In points.
_WIDEST_DRAWING = 850
_MOST_ELEMENTS_LISTED = 10_000


def page(system: System, request: Request, title: str) -> str:
    template = _template()
    require("matplotlib", "report", "report")
    from .picture import picture

    found, tree, measure = findings(system, request), system._tree, request.measure
    average = found.bounds if measure is Measure.AVERAGE else None
    average = average if isinstance(average, Bounds) else None
    svg = None
    if isinstance(found.curve, Curve):
        limit = request.claim and request.claim.limit
        svg = _inline(picture(found.curve, measure.curve_title, average, limit))
    drawing, elements = _drawing(tree), list(_elements(system))
    return template.render(
        **found._asdict(),
        **request._asdict(),
        title=title,
        system=system,
        is_constant=is_constant(tree),
        levels=average and integrity.Levels.of(average),
        drawing=drawing,
        outline=None if drawing and drawing.is_whole else outline(tree),
        elements=elements[:_MOST_ELEMENTS_LISTED],
        unlisted=len(elements[_MOST_ELEMENTS_LISTED:]),
        names=_parameter_names(system),
        inner_parameters=_inner_parameters(system, elements),
        picture=svg,
        version=version("imarkov"),
    )


def _template() -> Template:
    jinja2 = require("jinja2", "report", "report")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    environment.globals |= {"integrity": integrity, "contributors": contributors}
    environment.tests["missing"] = lambda value: isinstance(value, Missing)
    environment.filters |= {
        "shown": shown,
        "ends": figures.ends,
        "percentages": figures.percentages,
        "nominal": figures.upper_end,
        "rounded": rounded,
        "rounded_up": rounded_up,
        "range": lambda parameter: given_range(parameter.low, parameter.high),
        "counted": counted,
    }
    template: Template = environment.get_template("report.html")
    return template


class _Drawn(NamedTuple):
    svg: str
    is_whole: bool


def _drawing(tree: Tree) -> _Drawn | None:
    """None without Graphviz."""
    for room in _ROOMS:
        part = excerpt(tree, room)
        try:
            svg = _inline(draw_tree(tree, part, None)._repr_svg_())
        except (FileNotFoundError, ModuleNotFoundError):
            return None
        if float(re.findall(r'width="([\d.]+)pt"', svg)[0]) <= _WIDEST_DRAWING:
            break
    return _Drawn(svg, part.is_whole)


def _inline(svg: str) -> str:
    """Without the prologue of a file, and the numbers of nodes, which would show as tooltips."""
    return re.sub(r"<title>[^<]*</title>", "", svg[svg.index("<svg") :])


class _Element(NamedTuple):
    name: str
    kind: str
    inputs: list[Input]


def _elements(system: System) -> Iterator[_Element]:
    """Those that have numbers."""
    wording = system._wording()
    for node in system._tree.nodes:
        if inputs := list(wording.inputs(node)):
            yield _Element(node.name or "", kind_of(node, len(node.inputs)), inputs)


def _parameter_names(system: System) -> dict[Parameter, str]:
    """One without a name is known by the first element that has it."""
    tree = system._tree
    owners = {p: node.name or "a rule" for node in reversed(tree.nodes) for p in node.parameters()}
    return {
        current: f"(unnamed, in {owners[p]})" if p.name is None else p.name
        for p, current in zip(tree.parameters, system.parameters, strict=True)
    }


def _inner_parameters(system: System, elements: list[_Element]) -> list[Parameter]:
    """The named ones that are only seen within formulas."""
    listed = {each.formula for element in elements for each in element.inputs}
    return [p for p in system.parameters if p.name is not None and shown(p.name) not in listed]
