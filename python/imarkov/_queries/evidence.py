"""Observations in numbers."""

from collections.abc import Mapping
from typing import NamedTuple

from .._base import limits
from .._base.arrays import Floats
from .._base.durations import duration
from .._base.errors import ModelError, reworded
from .._input.labelled import is_series
from .._input.observations import as_sequence
from .._models.state_space import StateSpace


class Evidence(NamedTuple):
    #: The distinct likelihoods.
    likelihoods: list[Floats]
    #: The time of each observation, and the index of its likelihood.
    times: list[float]
    seen: list[int]


def evidence_of(space: StateSpace, observations: object) -> Evidence:
    form = "a list of (time, likelihood) pairs"
    if isinstance(observations, Mapping) or is_series(observations):
        observations = list(observations.items())
    pairs = as_sequence("observations", observations, form)
    distinct = {id(pair[-1]) for pair in pairs if isinstance(pair, tuple | list) and pair}
    limits.LIKELIHOODS.check("the evidence", len(distinct) * len(space.states))
    evidence = Evidence([], [], [])
    known: dict[int, int] = {}
    for i, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ModelError(f"observation {i} is {pair!r}; give {form}")
        time = duration(f"the time of observation {i}", pair[0], space.time_unit)
        likelihood = pair[1]
        # A long record repeats a few objects, and `pairs` keeps their identities from being reused.
        if id(likelihood) not in known:
            known[id(likelihood)] = len(evidence.likelihoods)
            try:
                evidence.likelihoods.append(space.function(likelihood))
            except ModelError as error:
                raise reworded(error, before=f"observation {i}, at time {time:g}: ") from None
        evidence.times.append(time)
        evidence.seen.append(known[id(likelihood)])
    return evidence
