"""The decision process of a file, by way of a chain with a state for each choice.

That *long* chain lists the states, whose rows are empty, and then the choices. A choice's transition
to its own state is on the diagonal, so it is checked, widened and rewarded as a chain's is.
"""

from dataclasses import replace

import numpy as np

from .._base.arrays import Floats, Indices, Integers, Matrix, Pattern, ranks_of
from .._base.errors import ModelError
from .._input.actions import Choices
from .._input.reward_structures import (
    Between,
    InStates,
    OnActions,
    OnChoices,
    OnOutcomes,
    OnTransitions,
    Part,
    RewardStructure,
    Term,
)
from .._models.state_space import Unusable
from .._sets.choices import ChoiceSets, LongNames
from .._sets.kinds import BallSet, IntervalSet, ParametricSet
from .._sets.transitions import Columns, parametric_set
from .contents import Contents, FileReward

#: The most rows in all the balls of a process, each of which has one for every state.
_MOST_BALL_ROWS = 20_000_000
_PARALLEL = (
    "at an uncertain value, an action earns it on a self-loop in continuous time, or on one of "
    "several transitions to the same target; give those transitions targets of their own"
)


def long_chain(contents: Contents, choices: Choices) -> Contents:
    size, count = len(choices.states), len(choices.owners)
    sources, targets = contents.entries[:2]
    rows = sources + size
    entries = contents.entries._replace(
        sources=rows, targets=np.where(targets == choices.owners[sources], rows, targets)
    )

    def padded(earned: FileReward) -> FileReward:
        if earned.actions is None:
            return earned
        actions = np.zeros((2, size + count))
        actions[:, size : size + earned.actions.shape[1]] = earned.actions
        return earned._replace(actions=actions)

    rewards = list(map(padded, contents.rewards))
    return replace(
        contents, states=LongNames(choices), entries=entries, rewards=rewards, choices=None
    )


def _states_of(long_states: Integers, choices: Choices) -> Indices:
    every = np.arange(len(choices.states), dtype=np.int32)
    return np.concatenate([every, choices.owners])[long_states]


def parametric_rows(contents: Contents, choices: Choices | None) -> ParametricSet:
    """The set of a chain with expressions, or else the long set of a process with them."""
    columns, size = Columns(*contents.entries[:4]), len(contents.states)
    if choices is not None:
        idle = np.setdiff1d(np.arange(len(choices.owners), dtype=np.int32), columns.sources)
        stays = Columns(idle, choices.owners[idle], *np.ones((2, len(idle))))
        both = [columns, stays]
        columns = Columns._make(np.concatenate(column) for column in zip(*both, strict=True))
        columns, size = columns._replace(sources=columns.sources + size), size + len(choices.owners)
    return parametric_set(columns, contents.expressions, size, discrete=contents.discrete)


def choice_sets(rows: IntervalSet | BallSet | ParametricSet, choices: Choices) -> ChoiceSets:
    """The sets of the choices, from the set of the long chain."""
    if isinstance(rows, ParametricSet):
        return ChoiceSets.of_long(choices, rows)
    if isinstance(rows, BallSet):
        return _balls(rows, choices)
    sources, targets, low, high = rows.pattern.sources(), rows.pattern.targets, rows.low, rows.high
    if rows.discrete:
        size, has_mass = len(choices.states), np.bincount(sources, high != 0, rows.pattern.size) > 0
        stays = size + np.flatnonzero(~has_mass[size:]).astype(np.int32)
        sources, targets = np.append(sources, stays), np.append(targets, stays)
        low, high = (np.append(end, np.ones(len(stays))) for end in (low, high))
    else:
        moves = sources != targets
        sources, targets, low, high = sources[moves], targets[moves], low[moves], high[moves]
    pattern, order = Pattern.of(rows.pattern.size, sources, _states_of(targets, choices))
    return ChoiceSets.of_long(
        choices, replace(rows, pattern=pattern, low=low[order], high=high[order])
    )


def _balls(long: BallSet, choices: Choices) -> ChoiceSets:
    """A ball reaches every state of its matrix, so the k-th choices of all states share one."""
    size, owners = len(choices.states), choices.owners
    ranks = ranks_of(owners.astype(np.int64)).astype(np.int32)
    if size * (most := int(choices.counts.max())) > _MOST_BALL_ROWS:
        raise ModelError(
            f"{size:,} states with up to {most:,} actions are too many for a radius; widen with "
            "relative or factor"
        )
    pattern, entries = long.centre
    # It is built only so that a fault is reported with its action.
    IntervalSet(long.discrete, pattern, entries, entries).build()
    sources, targets = pattern.sources() - size, _states_of(pattern.targets, choices)
    radii = np.zeros((most, size))
    radii[ranks, owners] = long.radii[size:]
    by_rank, order = Pattern.of(most, ranks[sources], targets)

    def ball(listed: Integers, own_radii: Floats) -> BallSet:
        own, by_row = Pattern.of(size, owners[sources[listed]], targets[listed])
        return replace(long, centre=Matrix(own, entries[listed][by_row]), radii=own_radii)

    balls = map(ball, np.split(order, by_rank.offsets[1:-1]), radii)
    return ChoiceSets(choices, tuple(balls), ranks, owners)


def on_choices(reward: RewardStructure | Unusable, choices: Choices) -> RewardStructure | Unusable:
    """A reward of the long chain, as one of the process."""
    if isinstance(reward, Unusable):
        return reward
    size, terms = len(choices.states), list[Term[Part]]()
    for term in reward.terms:
        match part := term.part:
            case InStates() | Between():
                terms.append(term.with_part(part))
            case OnActions():
                terms.append(term.with_part(OnChoices(choices, part.f[size:])))
            case OnTransitions(ranks=None):
                ends = part.sources - size, _states_of(part.targets, choices)
                terms.append(term.with_part(OnOutcomes(choices, *ends, part.amounts)))
            case _:
                return Unusable(_PARALLEL)
    return RewardStructure(terms)
