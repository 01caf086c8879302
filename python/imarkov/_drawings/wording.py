"""What each element of a fault tree does, in words and numbers."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple

from .._base.durations import TimeUnit, duration
from .._base.text import shown
from .._input.parameters import Expression, Parameter
from .._results.printing import given_range, rounded
from .._sets.kinds import PhasedSet
from .._trees import elements
from .._trees.components import Channels, GivenChain, Wear
from .._trees.quantities import Quantity
from .._trees.tree import Node
from .entries import entries

#: The range of an expression in more parameters than this is taken term by term, which is wider.
_MOST_PARAMETERS_AT_CORNERS = 8
_NOMINAL_DIGITS = 4
_MOST_STATES_LISTED = 30

_KINDS = {
    elements.Or: "OR",
    elements.And: "AND",
    elements.Xor: "XOR",
    elements.Negation: "NOT",
    elements.PriorityAnd: "priority AND",
    elements.PriorityOr: "priority OR",
    elements.Spare: "spare",
    elements.Dependency: "dependency",
    elements.InSequence: "in sequence",
    elements.Exclusive: "exclusive",
}


class Input(NamedTuple):
    """One number that describes an element."""

    what: str
    #: Its value or range, and then its nominal value.
    range: str
    nominal: str = ""
    unit: str = ""
    #: In terms of parameters, if it has any.
    formula: str = ""

    def __str__(self) -> str:
        return f"{self.what} {self.range} {self.unit}".rstrip()


def kind_of(node: Node, inputs: int) -> str:
    """What sort of element it is, if it is shown with so many `inputs`."""
    match node.behaviour:
        case Channels(needed, count) if count > 1:
            return f"{needed}oo{count} group" + (", staggered" * node.behaviour.is_staggered)
        case Channels():
            return "component"
        case Wear():
            return "Weibull life"
        case GivenChain(model):
            return f"chain of {len(model.state_names):,} states"
    if node.kind is elements.AtLeast:
        return f"at least {node.needed} of {inputs}"
    return "strict " * node.is_strict + _KINDS[node.kind]


class Wording(NamedTuple):
    #: The parameter that is in force in place of each of the tree's own.
    current: Mapping[Parameter, Parameter]
    time_unit: TimeUnit | None

    def inputs(self, node: Node) -> Iterator[Input]:
        match node.behaviour:
            case Channels() as group:
                yield from self._of_channels(group)
            case Wear(shape, scale):
                yield self._input("Weibull shape", shape)
                yield self._input("Weibull scale", scale, self.time_unit or "")
            case GivenChain() as given:
                yield from self._of_chain(given)
            case None if node.probability != 1:
                yield self._input("probability", node.probability)

    @property
    def _rate_unit(self) -> str:
        return f"/{self.time_unit}" if self.time_unit else ""

    def _of_chain(self, given: GivenChain) -> Iterator[Input]:
        names, matrices = given.model.state_names, given.model.matrices.replacing(self.current)
        if isinstance(matrices, PhasedSet) or len(names) > _MOST_STATES_LISTED:
            yield Input("transitions", "not listed")
            return
        states = [shown(name) + " (failed)" * bool(given.failed[x]) for x, name in enumerate(names)]
        for x, y, low, high in entries(matrices, len(names)):
            yield Input(f"{states[x]} → {states[y]}", given_range(low, high), unit=self._rate_unit)

    def _of_channels(self, group: Channels) -> Iterator[Input]:
        time, rate = self.time_unit or "", self._rate_unit
        is_plain = group.size == 1 and 0 in (group.undetected, group.detected)
        has_common_cause = group.size > 1
        quantities = [
            ("failure rate" if is_plain else "undetected rate", group.undetected, rate),
            ("failure rate" if is_plain else "detected rate", group.detected, rate),
            ("β", group.beta if has_common_cause and group.undetected != 0 else 0, ""),
            ("β detected", group.beta_detected if has_common_cause and group.detected else 0, ""),
            ("dormancy", group.dormancy, ""),
            ("probability", group.probability, ""),
            ("stages", group.stages if group.stages > 1 else 0, ""),
            ("repair rate", group.repair or 0, rate),
        ]
        given = [self._input(*each) for each in quantities if each[1] != 0]
        yield from given or [self._input("probability", 0)]
        for i, test in enumerate(group.tests, 1):
            name = "test" if len(group.tests) == 1 else f"test {i}"
            every, offset = (duration(name, each, self.time_unit) for each in test[:2])
            yield Input(f"{name} every", shown(every), unit=time)
            if offset:
                yield Input(f"{name} first at", shown(offset), unit=time)
            if test.coverage != 1:
                yield self._input(f"{name} coverage", test.coverage)

    def _input(self, what: str, quantity: Quantity, unit: str = "") -> Input:
        if not isinstance(quantity, Expression):
            return Input(what, given_range(quantity, quantity), unit=unit)
        low, high = self.range_of(quantity)
        nominal = _value(quantity, {p: self.current[p].nominal for p in _parameters(quantity)})
        is_named = all(p.name is not None for p in _parameters(quantity))
        return Input(
            what,
            given_range(low, high),
            rounded(nominal, _NOMINAL_DIGITS) if low < high else "",
            unit,
            shown(quantity) if is_named else "",
        )

    def range_of(self, expression: Quantity) -> tuple[float, float]:
        """It is affine in each parameter, so its extremes are at corners."""
        if not isinstance(expression, Expression):
            return expression, expression
        ends = {p: (self.current[p].low, self.current[p].high) for p in _parameters(expression)}
        if len(ends) <= _MOST_PARAMETERS_AT_CORNERS:
            corners = (dict(zip(ends, each, strict=True)) for each in product(*ends.values()))
            values = [_value(expression, corner) for corner in corners]
            return min(values), max(values)
        low = high = 0.0
        for monomial, coefficient in expression._terms.items():
            term = [float(coefficient)]
            for parameter in monomial:
                term = [pick(a * b for a in term for b in ends[parameter]) for pick in (min, max)]
            low, high = low + term[0], high + term[-1]
        return low, high


def _parameters(expression: Expression) -> list[Parameter]:
    return list(dict.fromkeys(p for monomial in expression._terms for p in monomial))


def _value(expression: Expression, values: Mapping[Parameter, float]) -> float:
    terms = expression._terms.items()
    return float(sum(Fraction(a) * prod(Fraction(values[p]) for p in m) for m, a in terms))
