"""What labels and rewards mean in each phase."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from .._base.arrays import Mask
from .._input.reward_structures import (
    Between,
    InStates,
    OnActions,
    OnTransitions,
    Part,
    RewardStructure,
    Term,
    detail_of,
)
from .reward_ends import EndName, whole_of
from .rounded_rewards import reward_rates
from .state_space import StateSpace, Unusable

Definition: TypeAlias = Mask | RewardStructure | Unusable


class PhaseReward(NamedTuple):
    """A reward while one phase is in force."""

    running: RewardStructure
    #: What the jumps that define it in their own way earn instead, by their index among the phases.
    at_jumps: dict[int, RewardStructure]


class PhaseNames(NamedTuple):
    """The names in force in each phase. A plain chain is one phase."""

    #: The distinct spaces.
    spaces: Sequence[StateSpace]
    #: The index of each running phase's space. It is not needed where there is one.
    space_of: Sequence[int] = ()
    #: The rewards that jumps define in their own way, by their index among the phases.
    jumps: Mapping[int, StateSpace] = {}

    def rewards(self, given: object) -> list[PhaseReward]:
        """What `given` means in each of the spaces."""
        found = []
        for space in self.spaces:
            running = space.reward(given)
            own = {i: _overlaid(space, jump).reward(given) for i, jump in self.jumps.items()}
            differing = {i: r for i, r in own.items() if not _same_transitions(r, running)}
            found.append(PhaseReward(running, differing))
        return found


def phase_names(
    blank: StateSpace, running: Mapping[int, StateSpace], jumps: Mapping[int, StateSpace]
) -> tuple[StateSpace, PhaseNames]:
    """The names that mean one thing throughout, and those of each phase.

    `running` and `jumps` have the spaces of the phases that are chains, by index. The results have
    the states and the unit of time of `blank`.
    """
    phases = dict(sorted({**running, **jumps}.items()))
    renumbered = {space: definitions_of(space, blank) for space in dict.fromkeys(phases.values())}
    common: dict[Hashable, Definition] = {}
    in_force: dict[StateSpace, dict[Hashable, Definition]] = {
        space: {} for space in running.values()
    }
    own: dict[int, dict[Hashable, Definition]] = {}
    for name in dict.fromkeys(name for names in renumbered.values() for name in names):
        given = {i: renumbered[s][name] for i, s in phases.items() if name in renumbered[s]}
        if isinstance(name, EndName) and any(
            whole_of(name) in names and name not in names for names in renumbered.values()
        ):
            # A phase with a reward of its own must not borrow the end of another's.
            continue
        meaning = _Meaning(given, list(running), len(blank.states))
        common[name] = meaning.throughout()
        for i, space in running.items():
            in_force[space][name] = meaning.during(i)
        for i, reward in meaning.at_jumps().items():
            own.setdefault(i, {})[name] = reward
    shared = _space_of(common, blank)
    own_spaces = {i: _space_of(definitions, blank) for i, definitions in own.items()}
    if all(names[name] is common[name] for names in in_force.values() for name in common):
        return shared, PhaseNames([shared], (), own_spaces)
    spaces = [_space_of(definitions, blank) for definitions in in_force.values()]
    position = {space: i for i, space in enumerate(in_force)}
    return shared, PhaseNames(spaces, [position[s] for s in running.values()], own_spaces)


class _Meaning:
    """What one name means, from the definitions that the phases have `given` it, by index."""

    def __init__(self, given: dict[int, Definition], running: list[int], size: int) -> None:
        self._given, self._size = given, size
        self._runs = {i: given[i] for i in running if i in given}
        self._jumps = {i: definition for i, definition in given.items() if i not in self._runs}
        # The phases that lack the name borrow it from running phases, or else from jumps.
        definers = self._runs or self._jumps
        self._borrowed, disagreement = next(iter(definers.values())), self._disagreement(definers)
        lacking = [i for i in running if i not in given]
        self._varies = self._disagreement(given)
        problem = self._unusable()
        if problem is None and lacking and (obstacle := disagreement or _tied_to_rates(definers)):
            problem = f"{obstacle}, and phase {lacking[0]} doesn't define it; define it there too"
        self._problem = Unusable(problem) if problem else None

    def throughout(self) -> Definition:
        if self._varies and not self._problem:
            return Unusable(f"{self._varies}; a query takes it, or look it up in a phase's chain")
        return self._problem or self._borrowed

    def during(self, phase: int) -> Definition:
        if self._varies and not self._problem:
            return self._runs.get(phase, self._borrowed)
        return self.throughout()

    def at_jumps(self) -> dict[int, RewardStructure]:
        if self._problem or not self._varies:
            return {}
        return {
            i: reward for i, reward in self._jumps.items() if isinstance(reward, RewardStructure)
        }

    def _disagreement(self, definitions: dict[int, Definition]) -> str | None:
        (first, definition), *others = definitions.items()
        for i, other in others:
            if not agree(definition, other, self._size):
                return f"phases {first} and {i} define it differently"
        return None

    def _unusable(self) -> str | None:
        """Why some definition could not be used as it was given."""
        for i, definition in self._given.items():
            if isinstance(definition, Unusable):
                return f"in phase {i}, {definition.reason}"
        kinds = {
            isinstance(definition, RewardStructure): i for i, definition in self._given.items()
        }
        if len(kinds) > 1:
            return f"it is a label in phase {kinds[False]} and a reward in phase {kinds[True]}"
        problems = (self._unusable_at_jump(i, own) for i, own in self._jumps.items())
        return next(filter(None, problems), None)

    def _unusable_at_jump(self, phase: int, own: Definition) -> str | None:
        """A jump may repeat what a running phase defines, since one chain often serves for both."""
        runs = list(self._runs.values())
        if not isinstance(own, RewardStructure):
            if not runs or any(agree(own, label, self._size) for label in runs):
                return None
            return (
                f"phase {phase} defines it in its own way, but a jump has the labels of the phase "
                "in force; define it in the phases that run"
            )
        rewards = [
            RewardStructure(),
            *(reward for reward in runs if isinstance(reward, RewardStructure)),
        ]
        if not any(_same_rates(own, reward, self._size) for reward in rewards):
            return (
                f"phase {phase} earns it for time in a state, but a jump takes no time; give that "
                "phase's reward with Jumps"
            )
        if _pays_for_staying(own) and not any(_same_transitions(own, r) for r in rewards):
            return (
                f"phase {phase} earns it for staying in a state, but a jump earns only where it "
                "changes the state; give Jumps between events that don't overlap"
            )
        return None


def _tied_to_rates(definitions: dict[int, Definition]) -> str | None:
    """Says so if a reward was worked out from its own phase's rates, and so fits no other."""
    for i, definition in definitions.items():
        if isinstance(definition, RewardStructure) and any(map(detail_of, definition.parts)):
            return f"phase {i} earns it on self-loops or parallel transitions of its own"
    return None


def _pays_for_staying(reward: RewardStructure) -> bool:
    def has_loop(part: Part) -> bool:
        if isinstance(part, OnTransitions):
            return bool(part.amounts[part.sources == part.targets].any())
        return isinstance(part, Between) and bool((part.source & part.target).any())

    return any(weight and has_loop(part) for weight, part, _ in reward.terms)


def agree(one: Definition, other: Definition, size: int) -> bool:
    if one is other:
        return True
    if isinstance(one, RewardStructure) and isinstance(other, RewardStructure):
        return _same_rates(one, other, size) and _same_transitions(one, other)
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    return False


def _same_rates(one: RewardStructure, other: RewardStructure, size: int) -> bool:
    precise = (one - other).by_factors().values()
    differences = (reward_rates(r, size, kind) for r in precise for kind in (InStates, OnActions))
    return not any(rates.down.any() or rates.up.any() for rates in differences)


def _same_transitions(one: RewardStructure, other: RewardStructure) -> bool:
    """Whether two rewards have the same terms for transitions, in the same order."""
    own, others = (
        [term for term in reward.terms if isinstance(term.part, Between | OnTransitions)]
        for reward in (one, other)
    )
    return len(own) == len(others) and all(
        (a.weight, a.factors) == (b.weight, b.factors) and _same_part(a.part, b.part)
        for a, b in zip(own, others, strict=True)
    )


def _same_part(one: Part, other: Part) -> bool:
    if type(one) is not type(other):
        return False
    fields = (
        Between._fields if isinstance(one, Between) else ("sources", "targets", "amounts", "ranks")
    )
    pairs = ((getattr(one, name), getattr(other, name)) for name in fields)
    return all(a is b or np.array_equal(a, b) for a, b in pairs)


def definitions_of(space: StateSpace, blank: StateSpace) -> dict[Hashable, Definition]:
    """The names of `space`, over the same states in the order of `blank`."""
    order = space.states.indices(blank.states.names)
    definitions: dict[Hashable, Definition] = dict(space.unusable)
    definitions |= {name: mask[order] for name, mask in space.labels.items()}
    for name, reward in space.rewards.items():
        terms = []
        for weight, part, factors in reward.terms:
            # Listed transitions carry the names of their states.
            if isinstance(part, InStates | OnActions):
                part = part._replace(f=part.f[order])
            elif isinstance(part, Between):
                part = Between(part.source[order], part.target[order])
            terms.append(Term(weight, part, factors))
        definitions[name] = blank.reward(RewardStructure(terms))
    return definitions


def _space_of(definitions: Mapping[Hashable, Definition], blank: StateSpace) -> StateSpace:
    rewards = {
        name: given for name, given in definitions.items() if isinstance(given, RewardStructure)
    }
    labels = {name: given for name, given in definitions.items() if name not in rewards}
    return StateSpace(blank.states, labels, rewards, blank.time_unit)


def _overlaid(space: StateSpace, jump: StateSpace) -> StateSpace:
    """The names of `space`, but the rewards of `jump` where it has its own."""
    result = copy.copy(space)
    kept = {
        name: reward
        for name, reward in space.rewards.items()
        if (whole_of(name) if isinstance(name, EndName) else name) not in jump.unusable
    }
    result.rewards, result.unusable = kept | jump.rewards, space.unusable | jump.unusable
    return result
