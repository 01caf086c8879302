"""Rewards that tell apart the parallel transitions of a chain, or that its self-loops earn.

The core knows a jump only by its source and target. So each such transition gets a copy of its
target to itself. A copy has the rows and rewards of its state, so the copies of a state have one
value, and the larger chain has the bounds of the given one.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._base.arrays import Ends, Floats, Integers, Pattern, pair_keys, ranks_of
from .._base.errors import ModelError
from .._input.reward_structures import (
    Between,
    InStates,
    OnActions,
    OnTransitions,
    Part,
    RewardStructure,
)
from .._sets.kinds import IntervalSet


def _ranked_parts(reward: RewardStructure) -> list[OnTransitions]:
    return [p for p in reward.parts if isinstance(p, OnTransitions) and p.ranks is not None]


def tells_actions_apart(reward: RewardStructure) -> bool:
    return bool(_ranked_parts(reward))


def ranked_pairs(rewards: Iterable[RewardStructure], size: int) -> Integers:
    """The `pair_keys` at which some of the `rewards` tell parallel transitions apart."""
    ranked = (part for reward in rewards for part in _ranked_parts(reward))
    return np.concatenate(
        [np.zeros(0, int), *(pair_keys(p.sources, p.targets, size) for p in ranked)]
    )


def amounts_on_entries(part: Between | OnTransitions, rows: IntervalSet) -> Floats:
    """What `part` pays on each entry of `rows`."""
    sources, targets, size = rows.pattern.sources(), rows.pattern.targets, rows.pattern.size
    is_jump = rows.discrete | (sources != targets)
    if isinstance(part, Between):
        return np.asarray(part.source[sources] & part.target[targets] & is_jump, np.float64)
    pairs, listed = pair_keys(sources, targets, size), pair_keys(part.sources, part.targets, size)
    if part.ranks is None:
        return np.where(is_jump, _looked_up(pairs, listed, part.amounts), 0)
    ranks = ranks_of(pairs)
    count = 1 + int(max(ranks.max(initial=0), part.ranks.max(initial=0)))
    return _looked_up(pairs * count + ranks, listed * count + part.ranks, part.amounts)


class SplitChain(NamedTuple):
    """A set and its reward with copies of some states, which come after the given ones."""

    rows: IntervalSet
    reward: RewardStructure
    #: The given state that each state stands for.
    originals: Integers


def with_copied_states(rows: IntervalSet, reward: RewardStructure) -> SplitChain:
    rows = _with_absorbing_loops(rows)
    targets, size = rows.pattern.targets, rows.pattern.size
    pairs = rows.pattern.pair_keys()
    is_ranked = np.isin(pairs, ranked_pairs([reward], size))
    is_loop = rows.pattern.sources() == targets
    is_ranked_loop = is_ranked & is_loop
    if rows.constraints or (rows.exit_rates is not None and is_ranked_loop.any()):
        raise ModelError(
            "the reward is earned on a self-loop, or on one of several actions with the same "
            "source and target, which this set's constraints don't tell apart; give those "
            "actions targets of their own"
        )

    # Copy 0 is the state itself. A self-loop needs one more, as it has to leave its own copy:
    # the core ignores a rate of staying put, and may refuse a precise probability of it.
    rank = np.where(is_ranked, ranks_of(pairs), 0)
    extra_copies = np.zeros(size, np.int64)
    np.maximum.at(extra_copies, targets, rank + is_ranked_loop)
    first_extra = size + np.cumsum(extra_copies) - extra_copies
    originals = np.concatenate([np.arange(size), np.repeat(np.arange(size), extra_copies)])
    new_size, copy_number = len(originals), ranks_of(originals)

    # Each copy gets the row of its original. `entries` has the given entry behind each new one.
    lengths = np.diff(rows.pattern.offsets)[originals]
    new_sources = np.repeat(np.arange(new_size), lengths)
    entries = rows.pattern.offsets[originals][new_sources] + ranks_of(new_sources)
    has_effect = (rows.discrete | ~is_loop | is_ranked)[entries]
    new_sources, entries = new_sources[has_effect], entries[has_effect]
    skips_own_copy = is_ranked_loop[entries] & (rank[entries] >= copy_number[new_sources])
    target_copy, given_targets = rank[entries] + skips_own_copy, targets[entries]
    new_targets = np.where(
        target_copy == 0, given_targets, first_extra[given_targets] + target_copy - 1
    )

    pattern = Pattern.of(new_size, new_sources, new_targets)[0]
    larger = IntervalSet(rows.discrete, pattern, rows.low[entries], rows.high[entries])
    if rows.exit_rates is not None:
        slowest, fastest = (end[originals] for end in rows.exit_rates)
        larger = replace(larger, exit_rates=Ends(slowest, fastest))
    # Entries that are still parallel earn the same, and the core would add that up.
    once = np.unique(pair_keys(new_sources, new_targets, new_size), return_index=True)[1]

    def copied(part: Part) -> Part:
        if isinstance(part, Between | OnTransitions):
            amounts = amounts_on_entries(part, rows)[entries[once]]
            return OnTransitions(
                range(new_size), pattern.sources()[once], pattern.targets[once], amounts
            )
        # The `detail` of a steady reward lists the given states, and these rates never change.
        assert isinstance(part, InStates | OnActions)
        return OnActions(part.f[originals])

    terms = (term.with_part(copied(term.part)) for term in reward.terms)
    return SplitChain(larger, RewardStructure(terms), originals)


def _with_absorbing_loops(rows: IntervalSet) -> IntervalSet:
    """Lists the step by which a discrete state without transitions stays put, since it may earn."""
    sources, size = rows.pattern.sources(), rows.pattern.size
    absorbing = np.flatnonzero(np.bincount(sources, rows.high, size) == 0)
    if not rows.discrete or not len(absorbing):
        return rows
    pattern, order = Pattern.of(
        size, np.append(sources, absorbing), np.append(rows.pattern.targets, absorbing)
    )
    low, high = (np.append(end, np.ones(len(absorbing)))[order] for end in (rows.low, rows.high))
    return replace(rows, pattern=pattern, low=low, high=high)


def _looked_up(wanted: Integers, keys: Integers, amounts: Floats) -> Floats:
    """The total amount of each wanted key."""
    distinct, group = np.unique(keys, return_inverse=True)
    totals, at = np.bincount(group, amounts, len(distinct) + 1), np.searchsorted(distinct, wanted)
    return np.where(np.append(distinct, -1)[at] == wanted, totals[at], 0)
