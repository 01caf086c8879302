"""A JANI model as a program: an automaton is a module, and an edge is a command."""

from collections import Counter
from decimal import Decimal

from .. import Fault
from ..expressions import Expression
from ..program import Command, Declaration, Definition, Module, Program, Update
from .names import Names, atom, joined
from .network import Locations, instances_of, process_of
from .nodes import Node, root_of
from .transients import Transients

_TYPES = {"bool": "bool", "int": "int", "real": "double"}
_WIDEST = {"lower-bound": -(2**31), "upper-bound": 2**31 - 1}
_MODEL_KEYS = (
    *("jani-version", "name", "metadata", "type", "features", "actions", "constants", "variables"),
    *("restrict-initial", "properties", "automata", "system", "functions"),
)
_AUTOMATON_KEYS = (
    *("name", "variables", "restrict-initial", "locations", "initial-locations", "edges"),
    "functions",
)


def translated(text: str) -> Program:
    return _Translator(root_of(text)).program


class _Translator:
    def __init__(self, root: Node) -> None:
        if root["jani-version"] != 1:
            raise root.unsupported(f"version {root['jani-version']} of JANI")
        if (model_type := root.part("type", str)) not in ("dtmc", "ctmc", "mdp"):
            raise Fault(f"the model type {model_type[:40].upper()} is not a dtmc, a ctmc or an mdp")
        root.only(*_MODEL_KEYS)
        self.program, self._transients = Program(model_type), Transients()
        #: What the start states satisfy, beside having the variables' initial values.
        self._restrictions: list[Expression] = []
        system, names = root.part("system", Node).only("elements", "syncs"), Names()
        instances = instances_of(system, root.by_name("automata"))
        holders = [root, *instances.values()]
        self._uses = Counter(name for node in holders for name in node.by_name("variables"))
        self._uses.update(list(constants := root.by_name("constants")))

        names.values.update({name: _named(name, node) for name, node in constants.items()})
        self.program.globals = self._declare(root, names, "")
        for name, node in constants.items():
            value = names.of(node, "value") if "value" in node else None
            self.program.constants.append(Definition(name, _type(node), value, node.line))
        for name, automaton in instances.items():
            self.program.modules.append(self._module(name, automaton, names.inner()))
        self.program.system = process_of(system, self.program.modules)
        self.program.labels = self._transients.labels()
        self.program.rewards = self._transients.rewards()
        self._settle_starts(root.line)

    def _declare(self, holder: Node, names: Names, prefix: str) -> list[Declaration]:
        """The variables and functions of the model, or of an automaton."""
        names.functions.update(
            (name, (f, names)) for name, f in holder.by_name("functions").items()
        )
        declarations = []
        for written, node in holder.by_name("variables").items():
            node.only("name", "type", "transient", "initial-value")
            name = prefix + written if self._uses[written] > 1 else written
            start = names.of(node, "initial-value") if "initial-value" in node else None
            if node.part("transient", bool, False):
                names.values.pop(written, None)
                names.transients[written] = name
                self._transients.declare(Definition(name, _type(node), start, node.line))
            elif (stated := _type(node)) == "double":
                raise node.unsupported(f"the real variable {written!r}, which isn't transient,")
            else:
                names.transients.pop(written, None)
                names.values[written] = _named(name, node)
                declarations.append(Declaration(name, stated, _ends(node, names), start, node.line))
        self._restrictions.append(names.wrapped(holder, "restrict-initial", "true"))
        return declarations

    def _module(self, name: str, automaton: Node, names: Names) -> Module:
        line = automaton.only(*_AUTOMATON_KEYS).line
        variables, locations = (
            self._declare(automaton, names, f"{name}_"),
            Locations(name, automaton),
        )
        starts = [locations.holds(x, line) for x in automaton.part("initial-locations", list)]
        if not starts:
            raise Fault(f"the automaton {name!r} has no initial location", line)
        if len(locations.numbers) > 1:
            ends = atom(0, line), atom(len(locations.numbers) - 1, line)
            start = starts[0].operands[1] if len(starts) == 1 else None
            variables.append(Declaration(locations.variable, "int", ends, start, line))
            self._restrictions += [] if start else [joined("|", starts, line)]
        for location, node in automaton.by_name("locations").items():
            is_here = locations.holds(location, node.only("name", "transient-values").line)
            for assignment in node.nodes("transient-values"):
                if (written := _target(assignment)) not in names.transients:
                    raise Fault(f"{written!r} is not a transient variable", assignment.line)
                value = names.of(assignment, "value")
                self._transients.set_in(names.transients[written], name, is_here, value)
        edges = enumerate(automaton.nodes("edges"), 1)
        commands = [self._command(number, edge, names, locations) for number, edge in edges]
        return Module(name, variables, commands, None, {}, line)

    def _command(self, number: int, edge: Node, names: Names, locations: Locations) -> Command:
        edge.only("location", "action", "rate", "guard", "destinations", "assignments")
        if ("rate" in edge) != (self.program.type == "ctmc"):
            raise Fault("each edge of a ctmc needs a rate, and no other edge has one", edge.line)
        if not (destinations := edge.nodes("destinations")):
            raise Fault("this edge has no destination", edge.line)
        rate = names.wrapped(edge, "rate", "1") if "rate" in edge else None
        if rate and (rates := _own_rates(edge, names)):
            weights, rate = rates, None
        else:
            weights = [names.wrapped(node, "probability", "1") for node in destinations]
        updates = []
        for weight, node in zip(weights, destinations, strict=True):
            node.only("location", "probability", "assignments")
            changes, earnings = locations.move(node.needed("location"), node.line), []
            for assignment in edge.nodes("assignments") + node.nodes("assignments"):
                written, value = _target(assignment), names.of(assignment, "value")
                if written in names.transients:
                    earnings += self._transients.set_on_edge(names.transients[written], value)
                else:
                    changes.append((names.of(assignment, "ref").symbol, value))
            updates.append(Update([weight], changes, node.line, tuple(earnings)))
        conditions = (
            locations.holds(edge.needed("location"), edge.line),
            names.wrapped(edge, "guard", "true"),
        )
        guard = joined("&", conditions, edge.line)
        return Command(edge.part("action", str, ""), guard, updates, number, edge.line, rate)

    def _settle_starts(self, line: int) -> None:
        """Unless the initial values give one state, they join the restrictions."""
        lists = [self.program.globals, *(module.variables for module in self.program.modules)]
        conditions = [condition for condition in self._restrictions if condition.symbol != "true"]
        if not conditions and all(d.start for declarations in lists for d in declarations):
            return
        for declarations in lists:
            conditions += [
                Expression("=", (atom(d.name, d.line), d.start), d.line)
                for d in declarations
                if d.start
            ]
            declarations[:] = [d._replace(start=None) for d in declarations]
        self.program.initial = joined("&", conditions, line)


def _own_rates(edge: Node, names: Names) -> list[Expression]:
    """The rate of each destination, if each probability is that divided by the edge's rate."""
    rate, rates = edge.part("rate", Node)["exp"], []
    for node in edge.nodes("destinations"):
        share = node.part("probability", Node, Node()).get("exp")
        if not isinstance(share, Node) or (share.get("op"), share.get("right")) != ("/", rate):
            return []
        rates.append(names.of(share, "left"))
    return rates


def _named(name: str, node: Node) -> Expression:
    if not (name[:1].isalpha() or name[:1] == "_") or name in ("true", "false"):
        raise Fault(f"the name {name!r} could be taken for a value; rename it", node.line)
    return atom(name, node.line)


def _type(declaration: Node) -> str:
    stated = declaration.needed("type")
    if isinstance(stated, Node):
        stated = stated.needed("base" if stated.get("kind") == "bounded" else "kind")
    if str(stated) not in _TYPES:
        raise declaration.unsupported(f"the type {str(stated)[:40]!r} of {declaration['name']!r}")
    return _TYPES[str(stated)]


def _ends(variable: Node, names: Names) -> tuple[Expression, Expression] | None:
    if not isinstance(stated := variable["type"], Node):
        return None
    low, high = (
        names.expression(stated.get(key, Decimal(end)), stated.line) for key, end in _WIDEST.items()
    )
    return low, high


def _target(assignment: Node) -> str:
    if assignment.only("ref", "value", "index").get("index", 0) != 0:
        raise assignment.unsupported("an assignment with an index other than 0")
    if isinstance(assignment.get("ref"), Node):
        raise assignment.unsupported("an assignment to an element of an array")
    return assignment.part("ref", str)
