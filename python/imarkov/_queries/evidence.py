"""Observations in numbers."""

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from .._base import limits
from .._base.arrays import Floats, floats
from .._base.durations import duration
from .._base.errors import ModelError, reworded
from .._base.scalars import interval_ends
from .._input.labelled import by_name, is_frame, is_series
from .._input.observations import as_sequence
from .._models.state_space import StateSpace


class Likelihood(NamedTuple):
    low: Floats
    #: None for a precise sensor.
    high: Floats | None = None


class Evidence(NamedTuple):
    #: The distinct likelihoods.
    likelihoods: list[Likelihood]
    #: The time of each observation, and the index of its likelihood.
    times: list[float]
    seen: list[int]


def rereadable(observations: object) -> object:
    """Each model and each phase reads the observations, and an iterator gives them only once."""
    return list(observations) if isinstance(observations, Iterator) else observations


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
                evidence.likelihoods.append(_likelihood(space, likelihood))
            except ModelError as error:
                raise reworded(error, before=f"observation {i}, at time {time:g}: ") from None
        evidence.times.append(time)
        evidence.seen.append(known[id(likelihood)])
    return evidence


def _likelihood(space: StateSpace, given: object) -> Likelihood:
    """A function of the states, in which a ``(low, high)`` pair may stand for a number."""
    states = space.states
    if isinstance(given, np.ndarray) and given.shape == (len(states), 2):
        low, high = floats("the likelihood", given).T
        return Likelihood(np.ascontiguousarray(low), np.ascontiguousarray(high))
    named = by_name("the function", given, states)
    if named is None and callable(given) and states.find(given) is None:
        named = {state: given(state) for state in states.names}
        # A state that is a tuple is no pair, and `function` says so.
        if any(value is state and _is_pair(value) for state, value in named.items()):
            return Likelihood(space.function(given))
        given = named
    elif named is None and (isinstance(given, list) or is_frame(given)):
        values = (
            given if isinstance(given, list) else [*(by_name("the function", given) or {}).values()]
        )
        if len(values) == len(states) and any(map(_is_pair, values)):
            named = dict(zip(states.names, values, strict=True))
    if named is not None and any(map(_is_pair, named.values())):
        return _of_ranges(space, named)
    return Likelihood(space.function(given))


def _is_pair(value: object) -> bool:
    return isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0


def _of_ranges(space: StateSpace, named: Mapping[Hashable, object]) -> Likelihood:
    low, high = np.zeros((2, len(space.states)))
    for state, value in named.items():
        x = space.states.index(state)
        low[x], high[x] = interval_ends(f"state {state!r}: the likelihood", value)
    return Likelihood(low, high)
