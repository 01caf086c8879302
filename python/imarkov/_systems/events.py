"""The events that a system's modules can answer for."""

from collections.abc import Set as AbstractSet
from typing import NamedTuple

from .. import _core
from .._base.errors import ModelError, check_nesting, unknown
from .._base.refusals import NamedRefusals
from .._input.rewards import Not
from .._trees.elements import Element, Rule
from .._trees.tree import Tree


class Subject(NamedTuple):
    """A system that has the event as one of its nodes."""

    core: _core.System
    node: int

    def combined(self, kind: str, inputs: list[int], needed: int = 0) -> "Subject":
        with NamedRefusals():
            return Subject(*self.core.with_event(kind, inputs, needed))


def subject_of(event: object, core: _core.System, tree: Tree) -> Subject | None:
    """None unless `event` is made of names and elements, with `Not` and sets."""
    is_negated = False
    while isinstance(event, Not):
        event, is_negated = event.event, not is_negated
    subject = None
    if isinstance(event, str):
        subject = Subject(core, _node(event, tree))
    elif isinstance(event, Element):
        subject = _of_element(event, core, tree)
    elif isinstance(event, AbstractSet) and event:
        check_nesting("the event", event)
        subject = _any_of(event, core, tree)
    return subject.combined("Negation", [subject.node]) if subject and is_negated else subject


def _node(name: str, tree: Tree) -> int:
    if name not in tree.by_name:
        raise unknown("event", name, tree.events)
    if issubclass(tree.nodes[node := tree.by_name[name]].kind, Rule):
        raise ModelError(f"{name!r} is a rule, which never fails; give a component or gate")
    return node


def _any_of(events: AbstractSet[object], core: _core.System, tree: Tree) -> Subject | None:
    nodes = []
    for event in events:
        if (subject := subject_of(event, core, tree)) is None:
            return None
        core = subject.core
        nodes.append(subject.node)
    first = Subject(core, nodes[0])
    return first if len(nodes) == 1 else first.combined("Or", sorted(nodes))


def _of_element(element: Element, core: _core.System, tree: Tree) -> Subject:
    """An element is known by its name, and a gate without one by its kind and its inputs."""
    given = Tree.of(element)
    known = {node: i for i, node in enumerate(tree.nodes) if node.name is None}
    numbers: list[int] = []
    for node in given.nodes:
        own = node._replace(inputs=tuple(numbers[i] for i in node.inputs))
        if node.name is not None:
            numbers.append(_node(node.name, tree))
        elif own in known:
            numbers.append(known[own])
        else:
            core, number = Subject(core, 0).combined(
                own.kind.__name__, list(own.inputs), own.needed
            )
            numbers.append(number)
    return Subject(core, numbers[given.top])
