"""The actions of a decision process, by name and by number."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Indices, Integers, Mask, pair_keys
from .._base.errors import ModelError, unknown
from .._base.states import States
from .._base.text import listed

#: The one action of a state that has none, under which it stays.
STAY = None


class ChoiceName:
    """A pair of a state and an action, in messages. Each is one of a kind, so it is no user's state."""

    __slots__ = ("action", "state")

    def __init__(self, state: Hashable, action: Hashable) -> None:
        self.state, self.action = state, action

    def __repr__(self) -> str:
        return f"{self.state!r} under action {self.action!r}"


@dataclass(frozen=True, eq=False)
class Choices:
    """The pairs of a state and one of its actions. Every state has at least one."""

    states: States
    action_names: Sequence[Hashable]
    #: The state and the action of each.
    owners: Indices
    actions: Indices

    def name(self, choice: int) -> ChoiceName:
        state, action = self.owners[choice], self.actions[choice]
        return ChoiceName(self.states.names[state], self.action_names[action])

    @cached_property
    def counts(self) -> Integers:
        """How many each state has."""
        return np.bincount(self.owners, minlength=len(self.states))

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.int64], Indices]:
        """The keys of the pairs in increasing order, and the choice of each."""
        keys = pair_keys(self.owners, self.actions, len(self.action_names))
        order = np.argsort(keys, kind="stable").astype(np.int32)
        return keys[order], order

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {name: number for number, name in enumerate(self.action_names)}

    @property
    def firsts(self) -> Indices:
        """The first choice of each state."""
        return self._sorted[1].take(np.cumsum(self.counts) - self.counts)

    def of(self, state: int) -> list[Hashable]:
        """The names of the actions of a `state`."""
        keys, order = self._sorted
        first, end = np.searchsorted(keys, np.array([state, state + 1]) * len(self.action_names))
        names = (self.action_names[action] for action in self.actions[order[first:end]])
        return [name for name in names if name is not STAY]

    def number(self, action: object) -> int:
        try:
            return self._numbers[action]
        except (KeyError, TypeError):
            known = (name for name in self.action_names if name is not STAY)
            raise unknown("action", action, known) from None

    def is_action(self, name: object) -> bool:
        return isinstance(name, Hashable) and name in self._numbers

    def taking(self, action: object) -> Mask:
        """Which choices are of this `action`."""
        return np.asarray(self.actions == self.number(action))

    def find(self, states: Iterable[object], actions: Iterable[object]) -> Indices:
        """The choices of some pairs of names."""
        owners, numbers = self.states.indices(states), []
        for state, action in zip(owners.tolist(), actions, strict=True):
            if not self.is_action(action):
                raise self._lacking(state, action)
            numbers.append(self._numbers[action])
        return self.numbered(owners, np.array(numbers, np.int32))

    def numbered(self, owners: Indices, actions: Indices) -> Indices:
        """The choices of some pairs of numbers."""
        keys, order = self._sorted
        wanted = pair_keys(owners, actions, len(self.action_names))
        places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        if len(lacking := np.flatnonzero(keys[places] != wanted)):
            raise self._lacking(int(owners[lacking[0]]), self.action_names[actions[lacking[0]]])
        return order[places]

    def _lacking(self, state: int, action: object) -> ModelError:
        remedy = f"use one of {listed(own)}" if (own := self.of(state)) else "it has none"
        return ModelError(f"state {self.states.names[state]!r} has no action {action!r}; {remedy}")
