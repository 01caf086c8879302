"""A tree in the core's numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.durations import TimeUnit, duration
from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._input.parameters import Expression, Parameter, split_terms
from .._sets.kinds import NO_MONOMIAL, IntervalSet, ParametricSet
from .._trees.components import Channels, GivenChain, Wear
from .._trees.quantities import Quantity
from .._trees.tree import Node, Tree

#: A number, or each product's parameters with its coefficient in two parts.
Products = float | list[tuple[list[int], float, float]]


class CoreSystem(NamedTuple):
    core: _core.System
    #: The plain intervals of the components' own chains, which the core numbers after the tree's
    #: parameters.
    intervals: list[tuple[float, float]]
    #: Whether it holds a chain that must be built again when a parameter changes.
    is_rigid: bool


class _CoreChannels(NamedTuple):
    needed: int
    size: int
    undetected: Products
    detected: Products
    beta: Products
    beta_detected: Products
    repair: Products | None
    tests: list[tuple[float, float, Products]]
    is_staggered: bool
    probability: Products
    dormancy: Products
    stages: int


def translated(
    tree: Tree, parameters: Sequence[Parameter], crews: int | None, time_unit: TimeUnit | None
) -> CoreSystem:
    """The system in which the `parameters` take the places of those of the `tree`."""
    translator = _Translator(tree, parameters, time_unit)
    with NamedRefusals():
        for node in tree.nodes:
            translator.add(node)
        core = _core.System(translator.built, tree.top, crews)
    return CoreSystem(core, translator.intervals, translator.is_rigid)


class _Translator:
    def __init__(
        self, tree: Tree, parameters: Sequence[Parameter], time_unit: TimeUnit | None
    ) -> None:
        self._tree, self._time_unit = tree, time_unit
        self._numbers = {parameter: i for i, parameter in enumerate(tree.parameters)}
        self._current = dict(zip(tree.parameters, parameters, strict=True))
        self.built = _core.FaultTree([(each.low, each.high) for each in parameters])
        self.intervals: list[tuple[float, float]] = []
        self.is_rigid = False

    def add(self, node: Node) -> None:
        name = node.name or ""
        match node.behaviour:
            case Channels() as group:
                self.built.channels(name, self._channels(name, group))
            case Wear(shape, scale):
                self.built.weibull(name, shape, self._products(scale))
            case GivenChain() as given:
                self._add_chain(node, given)
            case None:
                kind, chance = node.kind.__name__, self._products(node.probability)
                self.built.combine(name, kind, node.inputs, node.needed, node.is_strict, chance)

    def _products(self, quantity: Quantity) -> Products:
        if isinstance(quantity, Parameter):
            return [([self._numbers[quantity]], 1.0, 0.0)]
        if not isinstance(quantity, Expression):
            return quantity
        return [([self._numbers[p] for p in m], *parts) for m, *parts in split_terms(quantity)]  # type: ignore[misc]

    def _channels(self, name: str, group: Channels) -> _CoreChannels:
        products, unit = self._products, self._time_unit
        tests = [
            (
                duration(f"the test interval of {name!r}", test.every, unit),
                duration(f"the offset of a test of {name!r}", test.offset, unit),
                products(test.coverage),
            )
            for test in group.tests
        ]
        return _CoreChannels(
            group.needed,
            group.size,
            products(group.undetected),
            products(group.detected),
            products(group.beta),
            products(group.beta_detected),
            None if group.repair is None else products(group.repair),
            tests,
            group.is_staggered,
            products(group.probability),
            products(group.dormancy),
            group.stages,
        )

    def _add_chain(self, node: Node, given: GivenChain) -> None:
        name, law, rows = node.name or "", given.model.law, given.model.matrices
        assert law is not None
        has_terms = isinstance(rows, ParametricSet) or (
            isinstance(rows, IntervalSet) and rows.is_box
        )
        if has_terms and np.array_equal(law.low, law.high):
            assert isinstance(rows, ParametricSet | IntervalSet)
            start = list(zip(law.states, (law.low / law.low.sum()).tolist(), strict=True))
            return self.built.rates(name, self._transitions(rows), start, given.failed.tolist())
        for other in self._tree.nodes if rows.parameters else ():
            if other is not node and (shared := set(rows.parameters) & set(other.parameters())):
                raise ModelError(
                    f"component {name!r} has phases or a kind of set that can't share the "
                    f"parameter {min(map(str, shared))}; give it a parameter of its own"
                )
        self.is_rigid |= bool(rows.parameters)
        chain = rows.replacing(self._current).build() if rows.parameters else given.model.core
        return self.built.chain(name, chain, law.core, given.failed.tolist())

    def _transitions(self, rows: ParametricSet | IntervalSet) -> list[tuple[int, int, Products]]:
        if isinstance(rows, IntervalSet):
            pattern, first, second = rows.pattern, rows.low, rows.high
            indices, monomials = np.full(len(first), NO_MONOMIAL), []
        else:
            terms = rows.terms
            pattern, first, second, indices = (
                terms.pattern,
                terms.first,
                terms.second,
                terms.indices,
            )
            numbers = [self._numbers[parameter] for parameter in rows.parameters]
            monomials = [[numbers[p] for p in monomial] for monomial in terms.monomials]
        columns = (pattern.sources(), pattern.targets, first, second, indices)
        sums: dict[tuple[int, int], list[tuple[list[int], float, float]]] = {}
        for x, y, a, b, index in zip(*(column.tolist() for column in columns), strict=True):
            if x != y:
                term = self._interval(a, b) if index == NO_MONOMIAL else (monomials[index], a, b)
                sums.setdefault((x, y), []).append(term)
        return [(x, y, products) for (x, y), products in sums.items()]

    def _interval(self, low: float, high: float) -> tuple[list[int], float, float]:
        if low == high:
            return [], low, 0.0
        self.intervals.append((low, high))
        return [self.built.parameter(low, high)], 1.0, 0.0
