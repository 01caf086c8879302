"""A fault tree as a flat table, so that no depth needs recursion."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .._base.durations import TimeUnit
from .._base.errors import ModelError
from .._input.parameters import Expression, Parameter, check_names
from .components import Behaviour, Channels, Component, GivenChain, Wear
from .elements import AtLeast, Dependency, Element, Priority, Rule, as_element
from .quantities import Quantity

#: The name that the top event has in every system.
FAILED = "failed"


class Node(NamedTuple):
    """An element, with the numbers of its inputs in place of them."""

    kind: type[Element]
    name: str | None
    inputs: tuple[int, ...]
    #: What a component does.
    behaviour: Behaviour | None = None
    #: How many failures an `AtLeast` needs.
    needed: int = 0
    is_strict: bool = False
    #: That of a `Dependency`.
    probability: Quantity = 1.0

    def parameters(self) -> Iterator[Parameter]:
        quantities: list[object] = [self.probability]
        match self.behaviour:
            case Channels() as group:
                quantities = [*group, *(test.coverage for test in group.tests)]
            case Wear(scale=scale):
                quantities = [scale]
            case GivenChain(model=model):
                quantities = list(model.matrices.parameters)
        for quantity in quantities:
            if isinstance(quantity, Expression):
                yield from (parameter for product in quantity._terms for parameter in product)


@dataclass(frozen=True, eq=False)
class Tree:
    #: Inputs come before their gates, and components in the order of their first appearance.
    nodes: tuple[Node, ...]
    top: int
    #: The node of each name, and of `FAILED`.
    by_name: dict[str, int]
    parameters: tuple[Parameter, ...]
    #: That of the components which have one.
    time_unit: TimeUnit | None

    @property
    def events(self) -> tuple[str, ...]:
        """`FAILED`, and the name of each component and gate."""
        names = (node.name for node in self.nodes if node.name and not issubclass(node.kind, Rule))
        return tuple(dict.fromkeys([FAILED, *names]))

    @classmethod
    def of(cls, top: object, others: Iterable[object] = ()) -> "Tree":
        roots = [as_element(top), *(x if isinstance(x, Element) else as_element(x) for x in others)]
        numbers: dict[Element, int] = {}
        nodes: list[Node] = []
        for element in _inputs_first(roots):
            numbers[element] = len(nodes)
            nodes.append(_node(element, tuple(numbers[each] for each in element._inputs)))
        parameters = tuple(dict.fromkeys(p for node in nodes for p in node.parameters()))
        by_name = _by_name(nodes, numbers[roots[0]])
        check_names(parameters)
        return cls(tuple(nodes), numbers[roots[0]], by_name, parameters, _time_unit(numbers))


def _inputs_first(roots: list[Element]) -> Iterator[Element]:
    seen: set[Element] = set()
    path: list[tuple[Element | None, Iterator[Element]]] = [(None, iter(roots))]
    while path:
        element, inputs = path[-1]
        if (unseen := next((each for each in inputs if each not in seen), None)) is not None:
            seen.add(unseen)
            path.append((unseen, iter(unseen._inputs)))
            continue
        path.pop()
        if element is not None:
            yield element


def _node(element: Element, inputs: tuple[int, ...]) -> Node:
    node = Node(type(element), element.name, inputs)
    match element:
        case Component():
            return node._replace(behaviour=element._behaviour)
        case AtLeast():
            return node._replace(needed=element._count)
        case Priority():
            return node._replace(is_strict=element._is_strict)
        case Dependency():
            return node._replace(probability=element._probability)
    return node


def _time_unit(elements: Iterable[Element]) -> TimeUnit | None:
    stated = {x._time_unit: x for x in elements if isinstance(x, Component) and x._time_unit}
    if len(stated) > 1:
        (unit, one), (other_unit, other), *_ = stated.items()
        raise ModelError(
            f"the rates of {one.name!r} are per {unit}, and those of {other.name!r} per "
            f"{other_unit}; build them with the same time_unit"
        )
    return next(iter(stated), None)


def _by_name(nodes: list[Node], top: int) -> dict[str, int]:
    found: dict[str, int] = {}
    for number, node in enumerate(nodes):
        if node.name is not None and found.setdefault(node.name, number) != number:
            raise ModelError(
                f"two components or gates are named {node.name!r}; create it once and use that "
                "object everywhere, or rename one"
            )
    if found.setdefault(FAILED, top) != top:
        raise ModelError(f"{FAILED!r} names the top event, and also a part of it; rename that part")
    return found
