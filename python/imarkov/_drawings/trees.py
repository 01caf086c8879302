"""A fault tree from the top down, with its rules as dashed links."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._trees import elements
from .._trees.components import Channels
from .._trees.tree import FAILED, Node, Tree
from .drawing import Drawing, graphviz
from .excerpts import Branch, Excerpt, Room
from .style import FONT, INK, MARK_FILL, PAGE, RULE_INK, SMALL_TYPE, name_lines, small_lines
from .symbols import HEIGHT, WIDTH, Symbol
from .wording import Wording, kind_of

if TYPE_CHECKING:
    from graphviz import Digraph

#: What Graphviz lays out in a second or so.
ROOM = Room(links=150, depth=20)
_MOST_DETAILS = 12
#: Leaves no gap between a link and a symbol.
_JOINED = {"headclip": "false", "tailclip": "false"}
_GATES = {
    elements.Or: (Symbol.OR, "OR"),
    elements.And: (Symbol.AND, "AND"),
    elements.Xor: (Symbol.SPECIAL_OR, "XOR"),
    elements.Negation: (Symbol.NOT, "<br/><br/>NOT"),
    elements.PriorityAnd: (Symbol.PRIORITY_AND, "PAND"),
    elements.PriorityOr: (Symbol.SPECIAL_OR, "POR"),
    elements.Spare: (Symbol.SPARE, "SPARE"),
}
#: The elements whose inputs are numbered.
ORDERED = (elements.Priority, elements.Spare, elements.InSequence)


def draw_tree(tree: Tree, part: Excerpt, wording: Wording | None) -> Drawing:
    """With `wording`, each component shows its numbers."""
    graph = graphviz().Digraph(
        "tree",
        graph_attr={**PAGE, "nodesep": "0.2", "ranksep": "0.55"},
        node_attr={**FONT, "shape": "plain"},
        edge_attr={**FONT, "fontsize": str(SMALL_TYPE), "color": INK, "dir": "none"},
    )
    symbols = {}
    for number, branch in part.branches.items():
        node, key = tree.nodes[number], f"n{number}"
        inputs = len(branch.inputs) + branch.hidden
        details = [str(each) for each in wording.inputs(node)] if wording else []
        details[_MOST_DETAILS:] = ["…"] if details[_MOST_DETAILS:] else []
        if issubclass(node.kind, elements.Rule):
            _add_rule(graph, key, node, branch, details)
        else:
            symbols[key], word = _symbol(node, inputs)
            name = node.name or (FAILED if number == tree.top else None)
            details += ["strict"] * node.is_strict
            graph.node(key, _event(name, details, word))
            _add_inputs(graph, key, node, branch)
        if branch.hidden:
            symbols[f"{key}more"] = Symbol.TRANSFER
            graph.node(f"{key}more", _event(None, [], f"<br/><br/><br/>{branch.hidden:,} more"))
            graph.edge(f"{key}:s", f"{key}more:n", **_JOINED)
    if not part.is_whole:
        others = f", and {part.hidden_roots:,} rules or other gates" if part.hidden_roots else ""
        note = f"Cut off: the inputs at each triangle{others} are not shown."
        graph.attr(
            label=f'<<table border="0" cellpadding="5" bgcolor="{MARK_FILL}"><tr><td>{note}</td></tr></table>>'
        )
    return Drawing(graph.source, symbols)


def _symbol(node: Node, inputs: int) -> tuple[Symbol, str]:
    """The symbol, and the word in it."""
    match node.behaviour:
        case Channels(needed, count) if count > 1:
            return Symbol.BASIC_EVENT, f"{needed}oo{count}"
        case None if node.kind is elements.AtLeast:
            return Symbol.OR, f"{node.needed}/{inputs}"
        case None:
            return _GATES[node.kind]
    return Symbol.BASIC_EVENT, " "


def _event(name: str | None, details: list[str], word: str) -> str:
    """The label of a box with a name, over the place of a symbol."""
    rows = []
    if name is not None or details:
        text = name_lines(name or "") + small_lines(details)
        rows.append(f'<td border="1" color="{INK}" bgcolor="white" cellpadding="4">{text}</td>')
    font = f'<font point-size="{SMALL_TYPE}">{word}</font>'
    rows.append(f'<td width="{WIDTH}" height="{HEIGHT}">{font}</td>')
    cells = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="0">{cells}</table>>'


def _add_inputs(graph: Digraph, key: str, gate: Node, branch: Branch) -> None:
    for place, each in enumerate(branch.inputs, 1):
        label = f" {place}" if issubclass(gate.kind, ORDERED) else None
        graph.edge(f"{key}:s", f"n{each}:n", label, **_JOINED)


def _add_rule(graph: Digraph, key: str, rule: Node, branch: Branch, details: list[str]) -> None:
    """It goes below its inputs. A dependency's arrows lead from the trigger to the dependents."""
    kind = kind_of(rule, len(rule.inputs))
    text = kind + small_lines(details)
    if rule.name is not None:
        text = name_lines(rule.name) + small_lines([kind, *details])
    style = {"color": RULE_INK, "fontcolor": RULE_INK}
    graph.node(key, f"<{text}>", shape="box", style="dashed,rounded", height="0.3", **style)
    for place, each in enumerate(branch.inputs, 1):
        label, direction = f" {place}" if issubclass(rule.kind, ORDERED) else None, "none"
        if rule.kind is elements.Dependency:
            label, direction = (" trigger", "forward") if place == 1 else (None, "back")
        graph.edge(
            f"n{each}:s", key, label, style="dashed", dir=direction, arrowsize="0.7", **style
        )
