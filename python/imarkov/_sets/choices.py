"""The sets of a decision process: one for each pair of a state and an action, which is a choice."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .. import _core
from .._base.arrays import Indices
from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._input.actions import Choices
from .._input.parameters import Parameter
from .gathering import gathered
from .kinds import MatrixSet


@dataclass(frozen=True, eq=False)
class ChoiceSets:
    """Each choice has the rows of one state of one of the `sets`.

    A set is over the states of the process, or else it is *long*: it goes on with a state for each
    choice, and the first ones are only targets.
    """

    choices: Choices
    sets: tuple[MatrixSet, ...]
    set_of: Indices
    row_of: Indices

    @classmethod
    def of_long(cls, choices: Choices, rows: MatrixSet) -> Self:
        count = len(choices.owners)
        row_of = len(choices.states) + np.arange(count, dtype=np.int32)
        return cls(choices, (rows,), np.zeros(count, np.int32), row_of)

    def joined(self, *, discrete: bool) -> Self:
        """With one long set where that can be listed, since its kernel is quicker."""
        size = len(self.choices.states)
        rows = gathered(self.sets, self.set_of, self.row_of, self.choices.owners, size, discrete)
        return self if rows is None else self.of_long(self.choices, rows)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(dict.fromkeys(p for rows in self.sets for p in rows.parameters))

    @cached_property
    def core(self) -> _core.Decisions:
        choices = self.choices
        with NamedRefusals(LongNames(choices)):
            chains = [rows.build() for rows in self.sets]
            return _core.Decisions(
                len(choices.states),
                chains,
                choices.owners,
                choices.actions,
                self.set_of,
                self.row_of,
            )

    def under(self, picks: Indices, *, discrete: bool) -> MatrixSet:
        """The set in which each state has the rows of the choice that it `picks`."""
        owners = self.choices.owners[picks]
        rows = gathered(self.sets, self.set_of[picks], self.row_of[picks], owners, 0, discrete)
        return rows or PolicySet(self, picks)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "core"}


@dataclass(frozen=True, eq=False)
class PolicySet(MatrixSet):
    """Each state has the rows of the choice that it `picks`."""

    process: ChoiceSets
    picks: Indices

    def build(self) -> _core.Chain:
        return self.process.core.under(self.process.choices.actions[self.picks])

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.process.parameters

    @property
    def is_lumped(self) -> bool:
        return any(rows.is_lumped for rows in self.process.sets)

    def replacing(self, changes: Mapping[Parameter, Parameter]) -> Self:
        sets = tuple(rows.replacing(changes) for rows in self.process.sets)
        return replace(self, process=replace(self.process, sets=sets))

    def family(self, numbers: Mapping[Parameter, int]) -> _core.Family:
        self.check_shares_no_parameters()
        return super().family(numbers)

    def check_shares_no_parameters(self) -> None:
        if self.parameters:
            raise ModelError(
                "this policy mixes actions that have parameters with other kinds of set, so its "
                "rows can't share their values; use with_parameters, or give the others intervals"
            )


class LongNames(Sequence[Hashable]):
    """The names of the states of a long set, which are made only for a message."""

    def __init__(self, choices: Choices) -> None:
        self._choices = choices

    def __len__(self) -> int:
        return len(self._choices.states) + len(self._choices.owners)

    def __getitem__(self, row):  # type: ignore[no-untyped-def]
        states = self._choices.states
        return states.names[row] if row < len(states) else self._choices.name(row - len(states))
