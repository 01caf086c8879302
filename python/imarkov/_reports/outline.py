"""A fault tree as a nested list, which needs no Graphviz and holds more than a picture."""

from collections import Counter
from typing import NamedTuple

from .._drawings.excerpts import Room, excerpt
from .._drawings.trees import ORDERED
from .._drawings.wording import kind_of
from .._trees.elements import Dependency
from .._trees.tree import FAILED, Tree

_ROOM = Room(links=600, depth=24)


class Item(NamedTuple):
    name: str | None
    kind: str
    inputs: list["Item"]
    is_ordered: bool = False
    #: How many inputs are cut off.
    hidden: int = 0
    #: Whether it is spelled out in another place.
    is_repeat: bool = False
    is_trigger: bool = False


class Outline(NamedTuple):
    roots: list[Item]
    hidden_roots: int


def outline(tree: Tree) -> Outline:
    part = excerpt(tree, _ROOM)
    items: dict[int, Item] = {}
    # An element is spelled out where it is nearest to the top, which keeps the nesting shallow.
    for number, branch in part.branches.items():
        node = tree.nodes[number]
        name = node.name or (FAILED if number == tree.top else None)
        kind = kind_of(node, len(branch.inputs) + branch.hidden)
        items[number] = Item(name, kind, [], issubclass(node.kind, ORDERED), branch.hidden)
    uses = Counter(each for branch in part.branches.values() for each in branch.inputs)
    unnamed = [number for number, item in items.items() if item.name is None and uses[number] > 1]
    for i, number in enumerate(unnamed, 1):
        items[number] = items[number]._replace(name=f"(gate {i})")
    seen = set(part.roots)
    for number, branch in part.branches.items():
        for place, each in enumerate(branch.inputs):
            item = items[each]
            if each in seen:
                item = Item(item.name, item.kind, [], is_repeat=True)
            seen.add(each)
            is_trigger = place == 0 and tree.nodes[number].kind is Dependency
            items[number].inputs.append(item._replace(is_trigger=is_trigger))
    return Outline([items[root] for root in part.roots], part.hidden_roots)
