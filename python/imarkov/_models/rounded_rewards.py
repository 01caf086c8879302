"""Rewards as floats.

A reward is an exact sum of terms, which floats may be unable to hold. Every answer grows with the
reward, so it lies between the answers for the reward rounded down and rounded up.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .._base.arrays import Floats, Indices, Mask
from .._base.errors import ModelError
from .._input.actions import Choices
from .._input.reward_structures import (
    Between,
    InStates,
    OnActions,
    OnChoices,
    OnOutcomes,
    OnTransitions,
    RewardStructure,
)


class JumpsBetween(NamedTuple):
    """What each jump from one set of states to another earns."""

    sources: Mask
    targets: Mask
    amount: float


class ListedJumps(NamedTuple):
    """What each of some transitions earns."""

    sources: Indices
    targets: Indices
    amounts: Floats


JumpRewards: TypeAlias = list[JumpsBetween | ListedJumps]


class JumpPhase(NamedTuple):
    """What a jump between phases earns in place of the usual reward."""

    #: Its index among the phases.
    phase: int
    jumps: JumpRewards


class ActionAmounts(NamedTuple):
    """What some actions of some states earn: in place of their state's rate, or else on reaching `targets`."""

    states: Indices
    actions: Indices
    targets: Indices | None
    amounts: Floats


class Enclosure(NamedTuple):
    """Exact numbers, rounded to floats in each way."""

    nearest: Floats
    down: Floats
    up: Floats

    @property
    def is_exact(self) -> bool:
        return self.down is self.up or np.array_equal(self.down, self.up, equal_nan=True)


class FloatReward(NamedTuple):
    """A reward as the core takes it."""

    #: What each state earns in a unit of time.
    rates: Floats
    jumps: JumpRewards
    by_action: list[ActionAmounts]
    jump_phases: Sequence[JumpPhase] = ()


def weighted_sum(terms: Sequence[tuple[Fraction, Floats]], size: int) -> Enclosure:
    if not terms or (len(terms) == 1 and terms[0][0] == 1):
        values = terms[0][1] if terms else np.zeros(size)
        return Enclosure(values, values, values)
    weights = [f"{weight.numerator:x}/{weight.denominator:x}" for weight, _ in terms]
    rounded = _core.weighted_sum(weights, [values for _, values in terms])
    return Enclosure(rounded.nearest, rounded.down, rounded.up)


def reward_rates(
    reward: RewardStructure, size: int, *kinds: type[InStates | OnActions]
) -> Enclosure:
    """What the parts of these kinds come to in each state."""
    terms = [(weight, part.f) for weight, part in reward.terms if isinstance(part, kinds)]
    return weighted_sum(terms, size)


def _choice_rates(reward: RewardStructure, choices: Choices) -> Enclosure:
    """What each of the `choices` earns in a unit of time, with what its state does."""
    terms = [
        (weight, part.f if isinstance(part, OnChoices) else part.f[choices.owners])
        for weight, part in reward.terms
        if isinstance(part, InStates | OnActions | OnChoices)
    ]
    return weighted_sum(terms, len(choices.owners))


def state_values(reward: RewardStructure, size: int) -> Enclosure:
    """The value of each state at one time. Actions and transitions have none, as in PRISM."""
    if any(isinstance(part, Between) for _, part in reward.terms):
        raise ModelError("jumps have no value at one time; use accumulated or time_average")
    return reward_rates(reward, size, InStates)


def rounded_both_ways(reward: RewardStructure, size: int) -> tuple[FloatReward, FloatReward | None]:
    """The reward rounded down, and rounded up if that differs."""
    rates = reward_rates(reward, size, InStates, OnActions)
    down, up, is_exact = (
        FloatReward(rates.down, [], []),
        FloatReward(rates.up, [], []),
        rates.is_exact,
    )
    if choices := next(
        (part.choices for _, part in reward.terms if isinstance(part, OnChoices)), None
    ):
        amounts = _choice_rates(reward, choices)
        down.by_action.append(ActionAmounts(choices.owners, choices.actions, None, amounts.down))
        up.by_action.append(ActionAmounts(choices.owners, choices.actions, None, amounts.up))
        is_exact = amounts.is_exact
    for weight, part in reward.terms:
        if isinstance(part, Between):
            amounts = weighted_sum([(weight, np.ones(1))], 1)
            down.jumps.append(JumpsBetween(part.source, part.target, amounts.down.item()))
            up.jumps.append(JumpsBetween(part.source, part.target, amounts.up.item()))
        elif isinstance(part, OnTransitions):
            if part.ranks is not None:
                raise ModelError(
                    "the reward is earned on a self-loop, or on one of several actions with the "
                    "same source and target, at an uncertain rate; constant unknowns, witnesses "
                    "and phases can't follow that, so give those actions targets of their own"
                )
            amounts = weighted_sum([(weight, part.amounts)], len(part.amounts))
            down.jumps.append(ListedJumps(part.sources, part.targets, amounts.down))
            up.jumps.append(ListedJumps(part.sources, part.targets, amounts.up))
        elif isinstance(part, OnOutcomes):
            amounts = weighted_sum([(weight, part.amounts)], len(part.amounts))
            ends = (
                part.choices.owners[part.sources],
                part.choices.actions[part.sources],
                part.targets,
            )
            down.by_action.append(ActionAmounts(*ends, amounts.down))
            up.by_action.append(ActionAmounts(*ends, amounts.up))
        else:
            continue
        is_exact &= amounts.is_exact
    return down, None if is_exact else up
