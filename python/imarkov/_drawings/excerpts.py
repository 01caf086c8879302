"""The part of a fault tree that fits in a picture or on a page."""

from collections import Counter, deque
from typing import NamedTuple

from .._trees.elements import And, Or
from .._trees.tree import Tree


class Room(NamedTuple):
    #: How many inputs may be shown in all, and how many levels.
    links: int
    depth: int


class Branch(NamedTuple):
    """The inputs of an element that are shown, and the number of its others."""

    inputs: list[int]
    hidden: int


class Excerpt(NamedTuple):
    #: The top, and then rules and gates that are under no other.
    roots: list[int]
    hidden_roots: int
    #: Each element that is shown, by its number in the tree.
    branches: dict[int, Branch]

    @property
    def is_whole(self) -> bool:
        return not self.hidden_roots and not any(each.hidden for each in self.branches.values())


def excerpt(tree: Tree, room: Room) -> Excerpt:
    """The whole tree if it fits, and otherwise its upper levels."""
    uses = Counter(each for node in tree.nodes for each in node.inputs)
    uses[tree.top] += 1
    whole = _upper_levels(tree, uses, room, room.links)
    # One wide gate shouldn't take all the room.
    return whole if whole.is_whole else _upper_levels(tree, uses, room, max(room.links // 3, 2))


def _upper_levels(tree: Tree, uses: Counter[int], room: Room, widest: int) -> Excerpt:
    others = [number for number in range(len(tree.nodes)) if not uses[number]]
    branches: dict[int, Branch] = {}
    roots, left = [], room.links
    for root in [tree.top, *others]:
        if left <= 0:
            break
        roots.append(root)
        left -= root != tree.top
        waiting = deque([(root, 1)])
        while waiting:
            number, depth = waiting.popleft()
            if number not in branches:
                inputs = _merged_inputs(tree, uses, number)
                kept = inputs[: min(widest, left)] if depth < room.depth else []
                branches[number] = Branch(kept, len(inputs) - len(kept))
                left -= len(kept)
                waiting.extend((each, depth + 1) for each in kept)
    return Excerpt(roots, 1 + len(others) - len(roots), branches)


def _merged_inputs(tree: Tree, uses: Counter[int], gate: int) -> list[int]:
    """Its inputs, where ``a | b | c`` is one gate of three, though Python builds two of two."""
    kind = tree.nodes[gate].kind
    inputs, waiting = [], list(reversed(tree.nodes[gate].inputs))
    while waiting:
        node = tree.nodes[number := waiting.pop()]
        if kind in (And, Or) and node.kind is kind and node.name is None and uses[number] == 1:
            waiting.extend(reversed(node.inputs))
        else:
            inputs.append(number)
    return inputs
