"""The rewards of a model file, as those of a chain."""

import enum
from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, Integers, Mask, ranks_of
from .._input.reward_structures import (
    InStates,
    OnActions,
    OnTransitions,
    Part,
    RewardStructure,
    Term,
    scaled_terms,
)
from .._models.state_space import Unusable
from .contents import Contents, FileReward


class Widened(enum.Enum):
    """How the caller widens the file's precise model."""

    NOT = enum.auto()
    #: Each entry gets an interval of its own.
    BY_ENTRY = enum.auto()
    #: Each row gets a ball, in which parallel entries are one.
    BY_ROW = enum.auto()


class NamedReward(NamedTuple):
    #: It may not be this reward's alone.
    name: Hashable
    reward: RewardStructure | Unusable
    #: The low and the high end, if its values are intervals.
    ends: tuple[RewardStructure, ...] = ()


def rewards_of(contents: Contents, how: Widened) -> list[NamedReward]:
    rewards: list[NamedReward] = []
    for earned in contents.rewards:
        found = _ends(earned, contents, how)
        ends = () if isinstance(found, Unusable | RewardStructure) else found
        reward = (
            found
            if isinstance(found, Unusable | RewardStructure)
            else RewardStructure.between(*found)
        )
        if earned.multiplier is not None:
            earlier, ends = rewards.pop().reward, ()
            if isinstance(earlier, Unusable):
                reward = earlier
            elif not isinstance(reward, Unusable):
                reward = earlier + RewardStructure(scaled_terms(reward.terms, *earned.multiplier))
        rewards.append(NamedReward(earned.name, reward, ends))
    return rewards


def _ends(
    earned: FileReward, contents: Contents, how: Widened
) -> tuple[RewardStructure, RewardStructure] | RewardStructure | Unusable:
    """The low and the high end, or the reward itself if it is precise."""
    sources, _, low, high, _ = contents.entries
    uncertain = (low < high) | (how is not Widened.NOT)
    if earned.unusable:
        return Unusable(earned.unusable)
    if earned.only_precise and earned.entries is not None:
        earners = sources[earned.entries.any(axis=0)]
        if np.isin(earners, sources[uncertain]).any():
            return Unusable(earned.only_precise)
    tables = (earned.states, earned.entries, earned.actions, *(ends for _, ends in earned.jumps))
    least = _reward(earned, 0, contents, uncertain, how)
    if isinstance(least, Unusable) or all(t is None or np.array_equal(t[0], t[1]) for t in tables):
        return least
    most = _reward(earned, 1, contents, uncertain, how)
    return most if isinstance(most, Unusable) else (least, most)


def _reward(
    earned: FileReward, end: int, contents: Contents, uncertain: Mask, how: Widened
) -> RewardStructure | Unusable:
    parts: list[Part] = [InStates(earned.states[end])]
    if earned.actions is not None and earned.actions[end].any():
        parts.append(OnActions(earned.actions[end]))
    if earned.entries is not None and earned.entries[end].any():
        on_entries = _on_entries(earned.entries[end], contents, uncertain, how)
        if isinstance(on_entries, Unusable):
            return on_entries
        parts += on_entries
    jumps = (Term[Part](Fraction(ends[end]), events) for events, ends in earned.jumps)
    return RewardStructure.of(*parts) + RewardStructure(jumps)


def _on_entries(
    amounts: Floats, contents: Contents, uncertain: Mask, how: Widened
) -> list[Part] | Unusable:
    """The core knows a jump by its source and target, and a continuous chain has no self-loops.

    At precise rates, parallel entries earn their mean and a self-loop earns steadily. At uncertain
    ones they keep their own amounts, by rank.
    """
    sources, targets, rates, _, _ = contents.entries
    size, parts = len(contents.states), list[Part]()
    pairs, earns = contents.entries.pair_keys(size), amounts != 0

    def by_rank(picked: Mask) -> OnTransitions:
        listed = sources[picked], targets[picked], amounts[picked], ranks_of(pairs)[picked]
        return OnTransitions(contents.states, *listed)

    _, first, group = np.unique(pairs, return_index=True, return_inverse=True)
    loops = (sources == targets) & (not contents.discrete)

    def in_any_parallel(holds: Mask) -> Mask:
        return (np.bincount(group, holds) > 0)[group]

    mixed = in_any_parallel(amounts != amounts[first][group]) & ~loops
    # A ball moves the matrix, of which a self-loop is no part.
    varies = in_any_parallel(uncertain) & ~(loops & (how is Widened.BY_ROW))
    if (ranked := (loops | mixed) & varies & earns).any():
        if how is Widened.BY_ROW:
            return Unusable(
                "actions with the same source and target earn different amounts, and a ball "
                "doesn't say how it divides a change between them; widen with relative or factor"
            )
        parts.append(by_rank(ranked))
    if (steady := loops & ~varies & earns).any():
        earned = _sums_of_products(sources[steady], amounts[steady], rates[steady], size)
        parts.append(OnActions(earned, by_rank(steady)))
    if (averaged := mixed & ~varies & (np.bincount(group, rates)[group] > 0)).any():
        at = first[averaged[first]]
        weighted, total = (
            _sums_of_products(group[averaged], factors[averaged], rates[averaged], len(first))
            for factors in (amounts, np.ones_like(amounts))
        )
        means = weighted[group[at]] / total[group[at]]
        detail = by_rank(averaged & earns)
        parts.append(OnTransitions(contents.states, sources[at], targets[at], means, None, detail))
    if len(at := first[(earns & ~loops & ~mixed)[first]]):
        parts.append(OnTransitions(contents.states, sources[at], targets[at], amounts[at]))
    return parts


def _sums_of_products(groups: Integers, amounts: Floats, rates: Floats, count: int) -> Floats:
    """The sum of ``amounts * rates`` in each group, rounded once however its terms cancel."""
    sums = np.asarray(np.bincount(groups, amounts * rates, count), np.float64)
    several = ((np.bincount(groups, minlength=count) > 1) & np.isfinite(sums))[groups]
    exact = defaultdict[int, Fraction](Fraction)
    terms = (column[several].tolist() for column in (groups, amounts, rates))
    for group, amount, rate in zip(*terms, strict=True):
        exact[group] += Fraction(amount) * Fraction(rate)
    sums[list(exact)] = [float(total) for total in exact.values()]
    return sums
