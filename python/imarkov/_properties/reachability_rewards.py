"""PRISM's reward until a goal, which is infinite wherever the goal may be missed.

`accumulated` gives the same if every run that misses the goal earns without end. So a reward of 1 is
added in the *lost* states, where PRISM's value is infinite whatever nature does, which changes none
of PRISM's values. What remains is a *free loop*: a way to stay among the other states for ever, and
earn nothing. There is none if, from every state, the least reward until the goal is above zero when
reaching the goal earns 1 as well. For a run that misses the goal then always has that much to come.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from .._base.errors import ModelError
from .._core import Side
from .._input.aliases import Event, Function
from .._input.rewards import Jumps, Reward
from .._queries.options import QueryOptions, without_warnings
from .._sets.kinds import PhasedSet

if TYPE_CHECKING:
    from .._chains.holder import ModelHolder

#: These queries only have to tell 0, 1 and infinity from other values.
_ROUGH_RTOL = 1e-2
_REMEDY = "accumulated(reward, until=goal) gives what is really collected"


def infinite_on_missing(
    holder: ModelHolder, aim: Side, name: Hashable, goal: Event, options: QueryOptions
) -> Function:
    """A reward whose total until `goal` is PRISM's value for the reward `name`."""
    rough: QueryOptions = {**options, "rtol": _ROUGH_RTOL, "atol": 0.0, "witness": False}
    with without_warnings():
        if np.all(holder._asked(Side.LOWER).hitting_probability(goal, **rough).lower == 1):
            return name
        if isinstance(holder._model.matrices, PhasedSet):
            problem = "R [ F ] isn't supported where a chain with phases may miss the goal"
            raise ModelError(f"{problem}; {_REMEDY}")
        anywhere, rough["initial"] = holder.with_initial(None), None
        is_lost = np.isinf(anywhere._asked(aim).hitting_time(goal, **rough).lower)
        reward = Reward(name) + Reward(is_lost.astype(float))
        probe = reward + Jumps(None, goal)
        least = anywhere._asked(Side.LOWER).accumulated(probe, until=goal, **rough).lower
    is_free = (least <= 0) & ~holder._model.space.event(goal)
    if is_free.any():
        state = holder.states[int(np.argmax(is_free))]
        raise ModelError(
            f"R [ F ] isn't supported with a loop of zero reward: from the state {state!r} a run "
            f"may miss the goal for ever and earn nothing; give the loop a reward, or note that "
            f"{_REMEDY}"
        )
    return reward
