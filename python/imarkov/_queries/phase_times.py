"""The times at which the phases of a model end."""

import numpy as np

from .._base import limits
from .._base.arrays import Floats
from .._base.durations import duration
from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._base.scalars import whole
from .._input.aliases import Duration
from .._models.model import Model

_MOST_SAMPLED_PHASES = 100_000


def total_duration(model: Model) -> float:
    return model.core.duration()


def sample_times(model: Model, points: int, until: Duration | None) -> Floats:
    """Evenly spaced times, with each end of a phase and the last time before it."""
    space, points = model.space, whole("points", points)
    limits.TIMES.check("the sample", points)
    end = total_duration(model) if until is None else duration("until", until, space.time_unit)
    if not 0 <= end < np.inf:
        raise ModelError(f"until is {end}; give a finite time within the chain's duration")
    with NamedRefusals(space.states.names):
        found = model.core.phase_ends(end, _MOST_SAMPLED_PHASES + 1)
    if len(found) > _MOST_SAMPLED_PHASES:
        raise ModelError(f"over {_MOST_SAMPLED_PHASES:,} phases can't be drawn; lower until")
    ends = np.array([each.time for each in found], float)
    just_before = np.array([each.just_before for each in found], float)
    even = np.linspace(0, end, points)
    if model.discrete:
        even, just_before = even.round(), ends - 1
    times = np.concatenate([even, ends, just_before])
    return np.unique(times[times <= end])
