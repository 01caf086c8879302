"""The automata of a JANI model: their copies, their locations, and how they synchronise."""

from collections import Counter

from .. import Fault
from ..composition import Process
from ..expressions import Expression
from ..program import Module
from .names import atom
from .nodes import Node


class Locations:
    """Those of an automaton. If it has several, a variable holds the position of the current one."""

    def __init__(self, name: str, automaton: Node) -> None:
        self.variable = f"{name}_location"
        self.numbers = {location: at for at, location in enumerate(automaton.by_name("locations"))}

    def move(self, location: object, line: int) -> list[tuple[str, Expression]]:
        if not isinstance(location, str) or location not in self.numbers:
            raise Fault(f"the automaton has no location {location!r}", line)
        return [(self.variable, atom(self.numbers[location], line))] * (len(self.numbers) > 1)

    def holds(self, location: object, line: int) -> Expression:
        for variable, number in self.move(location, line):
            return Expression("=", (atom(variable, line), number), line)
        return atom("true", line)


def instances_of(system: Node, automata: dict[str, Node]) -> dict[str, Node]:
    """The automata in their order. The copies of one are "a", "a_2" and so on."""
    instances, copies = dict[str, Node](), Counter[str]()
    for element in system.nodes("elements"):
        if element.only("automaton", "input-enable").get("input-enable"):
            raise element.unsupported("input-enable")
        if (written := element.part("automaton", str)) not in automata:
            raise Fault(f"there is no automaton {written!r}", element.line)
        copies[written] += 1
        if (
            name := f"{written}_{copies[written]}" if copies[written] > 1 else written
        ) in instances:
            raise Fault(f"the name {name!r} is already taken", element.line)
        instances[name] = automata[written]
    if not instances:
        raise Fault("the system has no automaton", system.line)
    return instances


def process_of(system: Node, modules: list[Module]) -> Process:
    """An edge with an action is taken only as a part of a synchronisation vector."""
    offered = {(module.name, command.action) for module in modules for command in module.commands}
    if "syncs" not in system and any(action for _, action in offered):
        problem = "edges have actions, but the system has no 'syncs' to say how they are taken"
        raise Fault(f"{problem}; add one for each action", system.line)
    process: Process = {"": [((module.name, ""),) for module in modules]}
    for vector in system.nodes("syncs"):
        actions = vector.only("synchronise", "result").part("synchronise", list)
        if len(actions) != len(modules) or not all(isinstance(a, str | None) for a in actions):
            raise Fault("'synchronise' needs an action or null for each automaton", vector.line)
        party = tuple(
            (m.name, action) for m, action in zip(modules, actions, strict=True) if action
        )
        if party and offered.issuperset(party):
            process.setdefault(vector.part("result", str, ""), []).append(party)
    return process
