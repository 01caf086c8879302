"""Names for the basic events of cut sets and importance: components, and modules."""

from collections.abc import Sequence
from itertools import count

from .._base.text import MOST_LISTED
from .._trees.elements import And, Or
from .._trees.tree import FAILED, Tree

#: How many levels of gates the name of a module spells out.
_LEVELS = 2


def event_names(tree: Tree, events: Sequence[Sequence[int]]) -> list[str]:
    """Each event is one node, or several inputs of an AND or OR gate that depend on each other."""
    gates = _gates_by_inputs(tree) if any(len(nodes) > 1 for nodes in events) else {}
    names, taken = [], set(tree.by_name)
    for nodes in events:
        node = nodes[0] if len(nodes) == 1 else gates.get(frozenset(nodes))
        name = None if node is None else _own_name(tree, node)
        if name is None:
            text = _call(tree, "module", nodes, _LEVELS) if node is None else _text(tree, node)
            numbered = (text if i == 1 else f"{text} #{i}" for i in count(1))
            taken.add(name := next(each for each in numbered if each not in taken))
        names.append(name)
    return names


def _gates_by_inputs(tree: Tree) -> dict[frozenset[int], int]:
    """The AND and OR gates under the top."""
    gates, reached = {}, {tree.top}
    for number in range(tree.top, -1, -1):
        if number in reached:
            reached.update((node := tree.nodes[number]).inputs)
            if node.kind in (And, Or):
                gates[frozenset(node.inputs)] = number
    return gates


def _own_name(tree: Tree, number: int) -> str | None:
    return tree.nodes[number].name or (FAILED if number == tree.top else None)


def _text(tree: Tree, number: int, levels: int = _LEVELS) -> str:
    node = tree.nodes[number]
    return node.name or _call(tree, node.kind.__name__, node.inputs, levels)


def _call(tree: Tree, kind: str, inputs: Sequence[int], levels: int) -> str:
    texts = [_text(tree, each, levels - 1) for each in inputs[: MOST_LISTED if levels else 0]]
    return f"{kind}({', '.join(texts + ['...'] * (len(texts) < len(inputs)))})"
