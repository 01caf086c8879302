"""Transient variables: a Boolean is a label, and a number is a reward."""

from collections import defaultdict

from .. import Fault
from ..expressions import Expression
from ..program import Definition, RewardItem, Rewards
from .names import atom, joined


class Transients:
    def __init__(self) -> None:
        self._declared: dict[str, Definition] = {}
        #: For each variable, the condition of each location that sets it, and the value there.
        self._cases = defaultdict[str, list[tuple[Expression, Expression]]](list)
        self._setters: dict[str, str] = {}

    def declare(self, variable: Definition) -> None:
        if variable.value is None:
            raise Fault(
                f"the transient variable {variable.name!r} has no initial-value", variable.line
            )
        if self._declared.setdefault(variable.name, variable) is not variable:
            raise Fault(f"the name {variable.name!r} is already taken", variable.line)

    def set_in(self, name: str, automaton: str, is_here: Expression, value: Expression) -> None:
        is_rival = self._setters.setdefault(name, automaton) != automaton
        if is_rival or any(is_here is other for other, _ in self._cases[name][-1:]):
            problem = f"{name!r} is set twice, by one location or by those of two automata"
            raise Fault(f"{problem}; use two variables", value.line)
        self._cases[name].append((is_here, value))

    def set_on_edge(self, name: str, value: Expression) -> list[tuple[str, Expression]]:
        """What a destination earns. A Boolean holds only during the jump, so it marks no state."""
        _, stated, start, _ = self._declared[name]
        if stated == "bool":
            return []
        if start is None or start.operands or start.symbol.strip("0."):
            problem = f"{name!r} is set on an edge, and its initial-value may count in states too"
            raise Fault(f"{problem}; make that 0, and set it on each edge", value.line)
        return [(name, value)]

    def labels(self) -> list[Definition]:
        return [
            Definition(
                name,
                None,
                joined("|", (joined("&", case, line) for case in self._all(name)), line),
                line,
            )
            for name, stated, _, line in self._declared.values()
            if stated == "bool" and name in self._setters
        ]

    def rewards(self) -> list[Rewards]:
        return [
            Rewards(name, [RewardItem(None, *case, case[1].line) for case in self._all(name)], line)
            for name, stated, _, line in self._declared.values()
            if stated != "bool"
        ]

    def _all(self, name: str) -> list[tuple[Expression, Expression]]:
        """The cases, of which the last is that no location sets the variable."""
        _, _, start, line = self._declared[name]
        is_set = joined("|", (is_here for is_here, _ in self._cases[name]), line)
        return [*self._cases[name], (Expression("!", (is_set,), line), start or atom(0, line))]
