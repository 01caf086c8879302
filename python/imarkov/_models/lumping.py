"""States merged into blocks, with the names and the initial law that survive it."""

import math
from collections.abc import Hashable

import numpy as np

from .._base.arrays import Floats, Mask, is_array
from .._base.errors import ModelError
from .._base.states import States, as_list, can_name, ordered
from .._input.aliases import InitialDistribution
from .._input.labelled import in_order
from .._input.reward_structures import (
    Between,
    InStates,
    OnActions,
    OnTransitions,
    Part,
    RewardStructure,
    Term,
)
from .._sets.kinds import BlockSet, LumpedSet, MatrixSet, PhasedSet
from .model import Model
from .phase_names import PhaseNames
from .rounded_rewards import reward_rates
from .state_space import StateSpace, Unusable


def lumped(model: Model, block_of: object) -> Model:
    """The model on the blocks into which `block_of` puts its states."""
    partition = _Partition(model.space, block_of)
    matrices, space = partition.matrices(model), partition.space(model.space)
    names = partition.names(model.names) if isinstance(matrices, PhasedSet) else None
    on_blocks = Model.build(matrices, space, names, discrete=model.discrete)
    return on_blocks.with_initial(partition.initial(model)).inheriting([model])


class _Partition:
    """The blocks into which `block_of` puts the states of `space`."""

    def __init__(self, space: StateSpace, block_of: object) -> None:
        self._space = space
        seen: dict[Hashable, int] = {}
        numbers = np.empty(len(space.states), np.int64)
        for x, block in enumerate(_blocks(space.states, block_of)):
            if not can_name(block):
                raise ModelError(
                    f"state {space.states.names[x]!r}: its block is {block!r}; give a name, such "
                    "as a number, a string or a tuple"
                )
            numbers[x] = seen.setdefault(block, len(seen))
        self.blocks, position = ordered(list(seen), None)
        self._numbers = position[numbers]
        self._first_states = np.unique(self._numbers, return_index=True)[1]

    def matrices(self, model: Model) -> MatrixSet:
        block_of = self._numbers.tolist()

        def on_blocks(detailed: MatrixSet) -> MatrixSet:
            if not detailed.parameters:
                core = model.core if detailed is model.matrices else detailed.build()
                if listed := BlockSet.of(core, block_of):
                    return listed
            return LumpedSet(detailed, block_of)

        if isinstance(model.matrices, PhasedSet):
            return model.matrices.mapped(on_blocks)
        return on_blocks(model.matrices)

    def names(self, detailed: PhaseNames) -> PhaseNames:
        """The names of each phase, on the blocks."""
        spaces = [self.space(space) for space in detailed.spaces]
        jumps = {phase: self.space(space) for phase, space in detailed.jumps.items()}
        return PhaseNames(spaces, detailed.space_of, jumps)

    def space(self, detailed: StateSpace) -> StateSpace:
        """The blocks. Only the labels and rewards that are constant on each stay usable."""
        labels: dict[Hashable, Mask | Unusable] = dict(detailed.unusable)
        for name, mask in detailed.labels.items():
            on_blocks = mask[self._first_states]
            is_that_block = np.flatnonzero(on_blocks).tolist() == [self.blocks.find(name)]
            if varying := self._varying(mask):
                labels[name] = varying
            elif not is_that_block:
                labels[name] = on_blocks
        rewards = {name: self._reward(reward) for name, reward in detailed.rewards.items()}
        for name in (*labels, *rewards):
            if self.blocks.find(name) is not None:
                raise ModelError(
                    f"the block {name!r} has the name of a label or reward that means something "
                    "else; give the block another name"
                )
        return StateSpace(self.blocks, labels, rewards, detailed.time_unit)

    def initial(self, model: Model) -> InitialDistribution | None:
        """The law of the first block."""
        if (law := model.law) is None:
            return None
        blocks = [self.blocks.names[int(self._numbers[x])] for x in law.states]
        if model.starts_in_one_state:
            return blocks[0]
        parts: dict[Hashable, list[tuple[float, float]]] = {}
        for block, low, high in zip(blocks, law.low, law.high, strict=True):
            parts.setdefault(block, []).append((low, high))
        if np.array_equal(law.low, law.high):
            # Rescaled here, since sums don't show the rounding that explains a total beside 1.
            total = math.fsum(law.low)
            return {block: math.fsum(p for p, _ in pairs) / total for block, pairs in parts.items()}
        return {block: _outward_sum(pairs) for block, pairs in parts.items()}

    def _reward(self, reward: RewardStructure) -> RewardStructure | Unusable:
        """The reward on blocks, unless it tells apart two states of one."""
        terms = []
        for factors, precise in reward.by_factors().items():
            for weight, part, _ in self._with_one_state_term(precise).terms:
                if isinstance(on_blocks := self._part(part), Unusable):
                    return on_blocks
                terms.append(Term(weight, on_blocks, factors))
        return RewardStructure(terms)

    def _part(self, part: Part) -> Part | Unusable:
        first = self._first_states
        match part:
            case InStates(f):
                return self._varying(f) or InStates(f[first])
            case OnActions(f, loops):
                return self._varying(f) or OnActions(
                    f[first], loops and self._between_blocks(loops)
                )
            case Between(source, target):
                varying = self._varying(source) or self._varying(target)
                return varying or Between(source[first], target[first])
            case _:
                return Unusable(
                    "it is earned on single transitions, which lumping joins; write it with "
                    "Jumps between blocks, or ask the detailed chain"
                )

    def _between_blocks(self, loops: OnTransitions) -> OnTransitions:
        sources, targets = (
            self._numbers[end].astype(np.int32) for end in (loops.sources, loops.targets)
        )
        return loops._replace(states=self.blocks.names, sources=sources, targets=targets)

    def _with_one_state_term(self, reward: RewardStructure) -> RewardStructure:
        """With one term for the states, since a sum may be constant where its terms aren't."""
        total = reward_rates(reward, len(self._numbers), InStates)
        if not total.is_exact:
            return reward
        others = (term for term in reward.terms if not isinstance(term.part, InStates))
        return RewardStructure.of(InStates(total.nearest)) + RewardStructure(others)

    def _varying(self, values: Floats | Mask) -> Unusable | None:
        """Says so if some block has several values."""
        picked = values[self._first_states]
        if not (differs := picked[self._numbers] != values).any():
            return None
        x, names = int(np.argmax(differs)), self._space.states.names
        block = self._numbers[x]
        return Unusable(
            f"it tells {names[self._first_states[block]]!r} from {names[x]!r}, which lumping "
            f"joined in the block {self.blocks.names[block]!r}; keep them in different blocks"
        )


def _blocks(states: States, block_of: object) -> list[object]:
    if callable(block_of):
        return [block_of(state) for state in states.names]
    block_of = in_order("block_of", block_of, states, noun="block")
    if not is_array(block_of) or len(block_of) != len(states):
        given = f"{len(block_of)} entries" if is_array(block_of) else f"the value {block_of!r}"
        raise ModelError(
            f"block_of has {given}; give a function of the state, a {{state: block}} dict, or a "
            f"list with the block of each of the {len(states)} states"
        )
    return as_list(block_of)


def _outward_sum(pairs: list[tuple[float, float]]) -> tuple[float, float]:
    def rounded(terms: tuple[float, ...], direction: float) -> float:
        total = math.fsum(terms)
        lost = math.fsum((*terms, -total))
        return math.nextafter(total, direction * math.inf) if direction * lost > 0 else total

    lows, highs = zip(*pairs, strict=True)
    return rounded(lows, -1), min(rounded(highs, 1), 1.0)
