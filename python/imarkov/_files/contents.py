"""What a file holds, whatever its format."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats, Indices, Mask, pair_keys, ranks_of
from .._base.states import States
from .._input.aliases import InitialDistribution
from .._input.factors import Factors
from .._input.parameters import Expression
from .._input.reward_structures import Between
from .input_file import InputFile
from .scanning import ScannedEntries

ArrayT = TypeVar("ArrayT", Floats, Mask)


class Entries(NamedTuple):
    """Intervals at positions in a matrix, and the line of each; 0 where there is none."""

    sources: Indices
    targets: Indices
    low: Floats
    high: Floats
    lines: Indices

    @classmethod
    def of(cls, scanned: ScannedEntries) -> "Entries":
        return cls(scanned.sources, scanned.targets, scanned.low, scanned.high, scanned.lines)

    def check_states(self, size: int, file: InputFile) -> None:
        if (outside := np.maximum(self.sources, self.targets) >= size).any():
            at = int(np.argmax(outside))
            state = max(self.sources[at], self.targets[at])
            problem = f"there is no state {state}; the {size} states count from 0"
            raise file.fault(problem, self.lines[at])

    def pair_keys(self, size: int) -> NDArray[np.int64]:
        return pair_keys(self.sources, self.targets, size)


class FileReward(NamedTuple):
    """A reward of a model file. Each array has a row of low ends and a row of high ends."""

    name: Hashable
    #: Earned for time in each state. It alone has a value at one time, as in PRISM's ``I=t``.
    states: Floats
    #: Earned at each of the file's entries. Parallel entries may earn different amounts.
    entries: Floats | None = None
    #: Earned at each step from a state of a discrete chain.
    actions: Floats | None = None
    #: Why the reward can't be used.
    unusable: str | None = None
    #: Why it can't be used if a state that earns on its entries has uncertain rates.
    only_precise: str | None = None
    #: Earned at the jumps between events, with the ends of each amount.
    jumps: tuple[tuple[Between, tuple[float, float]], ...] = ()
    #: If it is a further part of the reward before it, the weight and the parameters that multiply it.
    multiplier: tuple[Fraction, Factors] | None = None

    def on_actions_if_even(self, choice_of: Indices) -> "FileReward":
        """As a reward of the choices, if each one's entries earn the same."""
        if self.entries is None:
            return self
        amounts = np.zeros((2, choice_of.max(initial=-1) + 1))
        amounts[:, choice_of] = self.entries
        if not np.array_equal(amounts[:, choice_of], self.entries):
            return self
        return self._replace(entries=None, actions=amounts)


class FileChoices(NamedTuple):
    """The pairs of a state and an action in a decision process. A state may have none."""

    owners: Indices
    #: The name of each one's action. Those of one state differ.
    actions: Sequence[Hashable]

    @classmethod
    def named(cls, owners: Indices, names: Sequence[Hashable]) -> "FileChoices":
        """The second choice of a state that has the name "a" becomes "a#2"."""
        numbers: dict[Hashable, int] = {}
        codes = np.fromiter((numbers.setdefault(name, len(numbers)) for name in names), np.int64)
        ranks, actions = ranks_of(pair_keys(owners, codes, len(numbers))), list(names)
        mark = "#" * (1 + max((str(name).count("#") for name in numbers), default=0))
        for choice in np.flatnonzero(ranks).tolist():
            actions[choice] = f"{names[choice]}{mark}{ranks[choice] + 1}"
        return cls(owners, actions)


@dataclass
class Contents:
    discrete: bool
    states: Sequence[Hashable]
    entries: Entries
    labels: dict[Hashable, Mask] = field(default_factory=dict)
    rewards: list[FileReward] = field(default_factory=list)
    #: Whether the file states its initial law, which may be None. Otherwise "init" marks it.
    has_initial: bool = False
    stated_initial: InitialDistribution | None = None
    #: The seconds in the unit of time of the entries, if the file states it.
    unit_seconds: Fraction | None = None
    #: What the numbers as written were multiplied by to give the entries: 0.01 for percentages.
    scale: float | Floats = 1.0
    #: Whether a person typed the names of the states, and so may have mistyped one.
    is_hand_written: bool = False
    #: Whether the entries that aren't listed were written as zeros.
    is_matrix: bool = False
    #: Those of a decision process. The sources of the entries, and the columns of each reward's
    #: `actions`, then number these, and not the states.
    choices: FileChoices | None = None
    #: The entries that depend on parameters, by position. The ends of each are 0 and 1.
    expressions: dict[int, Expression] = field(default_factory=dict)

    def initial(self) -> InitialDistribution | None:
        """Several start states allow any law over them, and all of them mean none in particular."""
        if self.has_initial:
            return self.stated_initial
        starts = [self.states[x] for x in np.flatnonzero(self.labels.get("init", [])).tolist()]
        if len(starts) == 1:
            return starts[0]
        return dict.fromkeys(starts, (0, 1)) if 0 < len(starts) < len(self.states) else None

    @property
    def source_states(self) -> Indices:
        sources = self.entries.sources
        return sources if self.choices is None else self.choices.owners[sources]

    def chain_if_no_choice(self) -> "Contents":
        """The chain that a decision process is if no state has several actions."""
        if self.choices is None or np.bincount(owners := self.choices.owners).max(initial=0) > 1:
            return self

        def by_state(earned: FileReward) -> FileReward:
            if earned.actions is None:
                return earned
            actions = np.zeros_like(earned.states)
            actions[:, owners] = earned.actions
            return earned._replace(actions=actions)

        entries = self.entries._replace(sources=self.source_states)
        rewards = list(map(by_state, self.rewards))
        return replace(self, entries=entries, rewards=rewards, choices=None)

    def reordered(self, wanted: States) -> "Contents":
        """The same in the order of `wanted`, which may have more states."""
        position, names = wanted.indices(self.states), list(wanted.names)
        # The file's own names may know their variables.
        for x, state in zip(position.tolist(), self.states, strict=True):
            names[x] = state if isinstance(state, tuple) and type(names[x]) is tuple else names[x]

        def moved(values: ArrayT) -> ArrayT:
            result = np.zeros((*values.shape[:-1], len(wanted)), values.dtype)
            result[..., position] = values
            return result

        def moved_reward(earned: FileReward) -> FileReward:
            actions = earned.actions
            if actions is not None and self.choices is None:
                actions = moved(actions)
            jumps = tuple(
                (Between(moved(events.source), moved(events.target)), ends)
                for events, ends in earned.jumps
            )
            return earned._replace(states=moved(earned.states), actions=actions, jumps=jumps)

        sources, targets, *rest = self.entries
        if (choices := self.choices) is None:
            sources = position[sources]
        else:
            choices = choices._replace(owners=position[choices.owners])
        return replace(
            self,
            states=names,
            entries=Entries._make((sources, position[targets], *rest)),
            choices=choices,
            labels={name: moved(mask) for name, mask in self.labels.items()},
            rewards=list(map(moved_reward, self.rewards)),
        )
