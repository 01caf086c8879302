"""The states and transitions of a chain, with a frame for each distinct phase."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from .._base.limits import Limit
from .._base.text import MOST_LISTED, shown
from .._input.parameters import Expression
from .._models.model import Model
from .._results.printing import given_range
from .._sets.kinds import NO_MONOMIAL, MatrixSet, ParametricSet, PhasedSet
from .drawing import Drawing, graphviz
from .entries import entries
from .style import COMPONENT_FILL, FAINT_INK, FONT, INK, PAGE, literal, name_lines, small_lines

if TYPE_CHECKING:
    from graphviz import Digraph

_REMEDY = "lump the chain, or draw a smaller one like it"
_STATES = Limit(100, "states", _REMEDY)
_TRANSITIONS = Limit(300, "transitions", _REMEDY)
_FRAMES = Limit(24, "distinct phases", "draw the chains of the phases one by one")
#: In characters. A longer expression is left out, and its range stays.
_LONGEST_EXPRESSION = 40
_MOST_LABELS = 3


class _Frame(NamedTuple):
    """One set of matrices, however many phases use it."""

    matrices: MatrixSet
    title: str = ""
    is_jump: bool = False


class _Arrow(NamedTuple):
    source: int
    target: int
    label: str


def draw_chain(model: Model) -> Drawing:
    _STATES.check("the drawing", len(model.state_names))
    frames = _frames(model)
    _FRAMES.check("the drawing", len(frames))
    arrows = [list(_arrows(frame, model)) for frame in frames]
    _TRANSITIONS.check("the drawing", sum(map(len, arrows)))

    graph = graphviz().Digraph(
        "chain",
        graph_attr={**PAGE, "rankdir": "LR", "label": _caption(model)},
        node_attr={**FONT, "shape": "box", "style": "rounded,filled", "color": INK},
        edge_attr={**FONT, "fontsize": "10", "color": FAINT_INK, "arrowsize": "0.7"},
    )
    graph.node_attr["fillcolor"] = COMPONENT_FILL
    first_run = next(i for i, frame in enumerate(frames) if not frame.is_jump)
    # Graphviz stacks frames from the bottom up.
    for i, frame in reversed(list(enumerate(frames))):
        with graph.subgraph(name=f"cluster{i}" if frame.title else None) as part:
            part.attr(label=frame.title, labeljust="l", style="rounded", color=FAINT_INK)
            _add_frame(part, f"p{i}s", model, frame, arrows[i])
            if i == first_run:
                _add_starts(part, f"p{i}s", model)
    return Drawing(graph.source, {})


def _add_frame(
    graph: Digraph, prefix: str, model: Model, frame: _Frame, arrows: list[_Arrow]
) -> None:
    touched = {state for arrow in arrows for state in (arrow.source, arrow.target)}
    for x, name in enumerate(model.state_names):
        if x in touched or not frame.is_jump:
            labels = [shown(label) for label, mask in model.space.labels.items() if mask[x]]
            labels[_MOST_LABELS:] = ["…"] if labels[_MOST_LABELS:] else []
            graph.node(f"{prefix}{x}", f"<{name_lines(name)}{small_lines(labels)}>")
    if frame.is_jump and not arrows:
        graph.node(f"{prefix}none", "nothing changes", shape="plain", style="")
    for source, target, label in arrows:
        style = "dashed" if frame.is_jump else None
        graph.edge(f"{prefix}{source}", f"{prefix}{target}", f"<{label}>", style=style)


def _add_starts(graph: Digraph, prefix: str, model: Model) -> None:
    if (law := model.law) is None:
        return
    graph.node("start", "", shape="point", width="0.1", fillcolor=INK)
    for x, low, high in zip(law.states, law.low, law.high, strict=True):
        graph.edge("start", f"{prefix}{x}", None if low == 1 else given_range(low, high))


def _caption(model: Model) -> str:
    unit, matrices = model.space.time_unit, model.matrices
    if model.discrete:
        caption = "probabilities per step" + (f" of 1 {unit}" if unit else "")
    else:
        caption = "rates" + (f" per {unit}" if unit else "")
    if isinstance(matrices, PhasedSet) and matrices.repeat != 1:
        often = "for ever" if math.isinf(matrices.repeat) else f"{shown(matrices.repeat)} times"
        caption += f"; the phases run {often}"
    return caption


def _frames(model: Model) -> list[_Frame]:
    if not isinstance(model.matrices, PhasedSet):
        return [_Frame(model.matrices)]
    unit = f" {model.space.time_unit}" if model.space.time_unit else ""
    uses: dict[tuple[MatrixSet, bool], list[str]] = defaultdict(list)
    for i, (matrices, time) in enumerate(model.matrices.phases):
        if time is None:
            uses[matrices, True].append(f"phase {i}: a jump")
        else:
            length = "ever" if math.isinf(time) else shown(time) + unit
            uses[matrices, False].append(f"phase {i}: for {length}")
    for lines in uses.values():
        if rest := lines[MOST_LISTED:]:
            lines[MOST_LISTED:] = [f"and {len(rest):,} more"]
    return [
        _Frame(matrices, "".join(rf"{line}\l" for line in lines), is_jump)
        for (matrices, is_jump), lines in uses.items()
    ]


def _arrows(frame: _Frame, model: Model) -> Iterator[_Arrow]:
    expressions = _expressions(frame.matrices)
    for x, y, low, high in entries(frame.matrices, len(model.state_names)):
        if x != y or not frame.is_jump:
            lines = [*expressions.get((x, y), ()), given_range(low, high)]
            yield _Arrow(x, y, "<br/>".join(f" {literal(line)} " for line in lines))


def _expressions(matrices: MatrixSet) -> dict[tuple[int, int], list[str]]:
    """The text of each transition that is a short expression in named parameters."""
    if not isinstance(matrices, ParametricSet):
        return {}
    terms = matrices.terms
    pairs = zip(terms.pattern.sources().tolist(), terms.pattern.targets.tolist(), strict=True)
    sums: dict[tuple[int, int], Expression | float] = defaultdict(float)
    unspelled = set()
    for pair, coefficient, index in zip(pairs, terms.first.tolist(), terms.indices, strict=True):
        factors = [] if index == NO_MONOMIAL else terms.monomials[index]
        parameters = [matrices.parameters[p] for p in factors]
        if index == NO_MONOMIAL or any(p.name is None for p in parameters):
            unspelled.add(pair)
        sums[pair] += math.prod(parameters, start=coefficient)
    texts = {pair: shown(total) for pair, total in sums.items() if isinstance(total, Expression)}
    return {
        pair: [text]
        for pair, text in texts.items()
        if pair not in unspelled and len(text) <= _LONGEST_EXPRESSION
    }
