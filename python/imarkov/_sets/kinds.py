"""The kinds of set, as plain, picklable data from which the core builds a chain."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.arrays import Ends, Floats, Mask, Matrix, Pattern
from .._input.parameters import Parameter

#: The index of the monomial of a term that has none, and is an interval.
NO_MONOMIAL = -1


def core_time(*, discrete: bool) -> _core.Time:
    return _core.Time.DISCRETE if discrete else _core.Time.CONTINUOUS


class Constraint(NamedTuple):
    """A bound on a weighted sum of the entries in the row of one state."""

    state: int
    #: Targets with their weights.
    weights: list[tuple[int, float]]
    bound: float


class MatrixSet(ABC):
    """A set of matrices over numbered states."""

    @abstractmethod
    def build(self) -> _core.Chain:
        """The core's chain of this set, which it checks."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return ()

    @property
    def is_lumped(self) -> bool:
        """Whether a row stands for several states, so that it may change though theirs don't."""
        return False

    def replacing(self, changes: Mapping[Parameter, Parameter]) -> Self:
        """The same set, with other parameters in place of some."""
        return self

    def family(self, numbers: Mapping[Parameter, int]) -> _core.Family:
        """What lets the core `build` the set for any ranges, listed by the parameters' `numbers`."""
        return _core.Family.fixed(self.build())


@dataclass(frozen=True, eq=False)
class IntervalSet(MatrixSet):
    discrete: bool
    pattern: Pattern
    low: Floats
    high: Floats
    exit_rates: Ends | None = None
    constraints: tuple[Constraint, ...] = ()

    def build(self) -> _core.Chain:
        time = core_time(discrete=self.discrete)
        ends = Ends(self.low, self.high)
        return _core.intervals(time, self.pattern, ends, self.exit_rates, self.constraints)

    @property
    def is_box(self) -> bool:
        """Whether nothing but its own interval limits an entry, apart from its row's sum."""
        return not self.constraints and self.exit_rates is None


@dataclass(frozen=True, eq=False)
class BallSet(MatrixSet):
    discrete: bool
    centre: Matrix
    radii: Floats
    keep_zeros: bool

    def build(self) -> _core.Chain:
        time = core_time(discrete=self.discrete)
        return _core.ball(time, self.centre, self.radii, keep_zeros=self.keep_zeros)


@dataclass(frozen=True, eq=False)
class ContaminationSet(MatrixSet):
    centre: Matrix
    epsilon: Floats

    def build(self) -> _core.Chain:
        return _core.contamination(self.centre, self.epsilon)


@dataclass(frozen=True, eq=False)
class VertexSet(MatrixSet):
    discrete: bool
    matrices: tuple[Matrix, ...]

    def build(self) -> _core.Chain:
        return _core.vertices(core_time(discrete=self.discrete), self.matrices)


class Observed(NamedTuple):
    """Counts, with what else is known of the chain."""

    counts: Matrix
    #: None in discrete time.
    time_spent: Floats | None
    absorbing: Mask
    allowed: Pattern | None


@dataclass(frozen=True, eq=False)
class EstimatedSet(MatrixSet):
    observed: Observed
    strength: float

    def build(self) -> _core.Chain:
        return _core.estimated(self.observed, self.strength)


@dataclass(frozen=True, eq=False)
class PooledSet(MatrixSet):
    """Intervals, of which those with the target one past the last state may go to any."""

    discrete: bool
    pattern: Pattern
    low: Floats
    high: Floats

    def build(self) -> _core.Chain:
        time = core_time(discrete=self.discrete)
        return _core.intervals(time, self.pattern, Ends(self.low, self.high), None, ())


@dataclass(frozen=True, eq=False)
class ParametricTerms:
    """The summands of every transition, shared by all copies that differ only in ranges.

    A term is a coefficient, in two parts, times `monomials[index]`, which lists parameters by
    position. With `NO_MONOMIAL` the two numbers are the ends of an interval.
    """

    discrete: bool
    pattern: Pattern
    first: Floats
    second: Floats
    indices: NDArray[np.int64]
    monomials: list[list[int]]

    @cached_property
    def core(self) -> _core.Parametric:
        return _core.Parametric(
            core_time(discrete=self.discrete),
            self.pattern,
            self.first,
            self.second,
            self.indices,
            self.monomials,
        )

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "core"}


@dataclass(frozen=True, eq=False)
class ParametricSet(MatrixSet):
    terms: ParametricTerms
    listed_parameters: tuple[Parameter, ...]

    def build(self) -> _core.Chain:
        return self.terms.core.chain([(p.low, p.high) for p in self.listed_parameters])

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.listed_parameters

    def replacing(self, changes: Mapping[Parameter, Parameter]) -> Self:
        return replace(
            self, listed_parameters=tuple(changes.get(p, p) for p in self.listed_parameters)
        )

    def family(self, numbers: Mapping[Parameter, int]) -> _core.Family:
        return _core.Family.parametric(self.terms.core, [numbers[p] for p in self.parameters])


@dataclass(frozen=True, eq=False)
class LumpedSet(MatrixSet):
    """Another set's states merged into blocks, or with one state a block, renumbered."""

    detailed: MatrixSet
    block_of: list[int]

    def build(self) -> _core.Chain:
        return _core.lump(self.detailed.build(), self.block_of)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.detailed.parameters

    @property
    def is_lumped(self) -> bool:
        return self.detailed.is_lumped or max(self.block_of) + 1 < len(self.block_of)

    def replacing(self, changes: Mapping[Parameter, Parameter]) -> Self:
        return replace(self, detailed=self.detailed.replacing(changes))

    def family(self, numbers: Mapping[Parameter, int]) -> _core.Family:
        if not self.parameters:
            return super().family(numbers)
        return _core.Family.lumped(self.detailed.family(numbers), self.block_of)


@dataclass(frozen=True, eq=False)
class BlockSet(MatrixSet):
    """The distinct rows of each block, which make the detailed set unnecessary."""

    discrete: bool
    #: Whether each block stands for several states.
    merged: Mask
    #: How many rows each block has.
    row_counts: NDArray[np.uint32]
    #: How many entries each row has.
    entry_counts: NDArray[np.uint32]
    targets: NDArray[np.uint32]
    #: The low and high end of each entry, then of each row's total.
    ends: Floats

    @classmethod
    def of(cls, detailed: _core.Chain, block_of: list[int]) -> Self | None:
        """None if the rows of `detailed` can't be listed."""
        if (rows := _core.block_rows(detailed, block_of)) is None:
            return None
        discrete = rows.time == _core.Time.DISCRETE
        return cls(
            discrete, rows.merged, rows.row_counts, rows.entry_counts, rows.targets, rows.ends
        )

    def build(self) -> _core.Chain:
        time = core_time(discrete=self.discrete)
        return _core.blocks(
            time, self.merged, self.row_counts, self.entry_counts, self.targets, self.ends
        )

    @property
    def is_lumped(self) -> bool:
        return bool(self.merged.any())


class Phase(NamedTuple):
    matrices: MatrixSet
    #: None for a jump.
    duration: float | None


@dataclass(frozen=True, eq=False)
class PhasedSet(MatrixSet):
    phases: tuple[Phase, ...]
    repeat: float

    def build(self) -> _core.Chain:
        built = {rows: rows.build() for rows in dict(self.phases)}
        chains = [built[phase.matrices] for phase in self.phases]
        return _core.phased(chains, self.durations, self.repeat)

    @property
    def durations(self) -> list[float | None]:
        return [phase.duration for phase in self.phases]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(dict.fromkeys(p for rows, _ in self.phases for p in rows.parameters))

    @property
    def is_lumped(self) -> bool:
        return any(rows.is_lumped for rows, _ in self.phases)

    def replacing(self, changes: Mapping[Parameter, Parameter]) -> Self:
        return self.mapped(lambda rows: rows.replacing(changes))

    def family(self, numbers: Mapping[Parameter, int]) -> _core.Family:
        distinct = {rows: i for i, rows in enumerate(dict(self.phases))}
        phases = [(distinct[rows], time) for rows, time in self.phases]
        return _core.Family.phased([rows.family(numbers) for rows in distinct], phases, self.repeat)

    def mapped(self, change: Callable[[MatrixSet], MatrixSet]) -> Self:
        """With each distinct set changed once, so that phases that shared one still do."""
        changed = {rows: change(rows) for rows in dict(self.phases)}
        return replace(self, phases=tuple(Phase(changed[rows], time) for rows, time in self.phases))
