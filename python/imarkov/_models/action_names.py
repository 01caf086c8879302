"""The labels and rewards of a decision process that has a chain for each action."""

from collections.abc import Hashable, Mapping

import numpy as np

from .._base.arrays import Mask
from .._base.states import States
from .._input.actions import Choices
from .._input.reward_structures import (
    InStates,
    OnActions,
    OnChoices,
    OnOutcomes,
    OnTransitions,
    Part,
    RewardStructure,
    Term,
)
from .model import Model
from .phase_names import Definition, agree, definitions_of
from .state_space import StateSpace, Unusable


def names_of_chains(
    chains: Mapping[Hashable, Model], states: States
) -> dict[Hashable, dict[Hashable, Definition]]:
    """For each name, what it means under the actions whose chains define it."""
    blank, meanings = StateSpace(states), dict[Hashable, dict[Hashable, Definition]]()
    for action, chain in chains.items():
        for name, definition in definitions_of(chain.space, blank).items():
            meanings.setdefault(name, {})[action] = definition
    return meanings


def is_reward(given: Mapping[Hashable, Definition]) -> bool:
    return any(isinstance(definition, RewardStructure) for definition in given.values())


def shared(given: Mapping[Hashable, Definition], size: int) -> Definition:
    """The definition on which the actions agree, or else why there is none."""
    (first, definition), *others = given.items()
    for action, other in others:
        if not agree(definition, other, size):
            return Unusable(f"the chains of {first!r} and {action!r} define it differently")
    return definition


def by_action(given: Mapping[Hashable, Definition], choices: Choices) -> Definition:
    """A reward that each action earns as its own chain says."""
    common = shared(given, len(choices.states))
    if lacking := [action for action in choices.action_names if action not in given]:
        return Unusable(
            f"the chain of {lacking[0]!r} doesn't define it; define it there too, or give it to "
            "from_chains in rewards="
        )
    if not isinstance(common, Unusable):
        return common
    terms: list[Term[Part]] = []
    for action, reward in given.items():
        if not isinstance(reward, RewardStructure):
            return common
        for weight, part, factors in reward.terms:
            if (own := _under(part, choices, action)) is None:
                return Unusable(f"{common.reason}, on jumps; give it to from_chains in rewards=")
            terms.append(Term(weight, own, factors))
    return RewardStructure(terms)


def _under(part: Part, choices: Choices, action: Hashable) -> Part | None:
    """The `part` as one that only this `action` earns, if it can be."""
    taken: Mask = choices.taking(action)
    if isinstance(part, InStates | OnActions):
        return OnChoices(choices, np.where(taken, part.f[choices.owners], 0))
    if not isinstance(part, OnTransitions) or part.ranks is not None:
        return None
    choice_of = np.full(len(choices.states), -1, np.int32)
    choice_of[choices.owners[taken]] = np.flatnonzero(taken)
    kept = choice_of[part.sources] >= 0
    return OnOutcomes(
        choices, choice_of[part.sources[kept]], part.targets[kept], part.amounts[kept]
    )
