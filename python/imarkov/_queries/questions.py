"""Each query in numbers: its events as masks, its functions as arrays, and its times."""

import math
from collections.abc import Callable, Iterator, Sequence, Sized
from functools import partial
from itertools import product
from typing import NamedTuple, cast

import numpy as np

from .._base import limits
from .._base.arrays import Floats, Mask, floats
from .._base.durations import TimeUnit, durations
from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._base.scalars import number
from .._base.states import States
from .._core import Query, Side
from .._input.aliases import Event, Function, Times
from .._input.named_matrices import over_histories
from .._models.model import Model
from .._models.parallel_transitions import SplitChain, tells_actions_apart, with_copied_states
from .._models.phase_names import PhaseReward
from .._models.rounded_rewards import Enclosure, FloatReward
from .._models.state_space import StateSpace
from .._sets.kinds import IntervalSet
from .evidence import evidence_of
from .options import QueryOptions

#: NumPy's arrays can have no more axes. Only a chain of one state gets so far.
_JOINT_TIMES = limits.Limit(32, "times", "ask for fewer")


class AskedTimes(NamedTuple):
    values: list[float]
    #: The same, if the answer has an axis for them.
    axis: Floats | None = None


class Question(NamedTuple):
    """A query in numbers, which any chain over the same states and phases can answer."""

    query: Query
    times: AskedTimes
    #: The one bound that is wanted, if not both.
    only: Side | None = None
    #: The model with copies of some states that must answer instead, if the reward needs one.
    split_model: Model | None = None
    #: The unit of the answer, if that is a time.
    unit: TimeUnit | None = None

    def is_witnessed(self, options: QueryOptions) -> bool:
        """Whether witnesses are wanted. One side alone is a bare number, and has no room for one."""
        return bool(options.get("witness")) and self.only is None


def times_of(what: str, t: object, model: Model) -> AskedTimes:
    return times_in(what, t, model.space.time_unit)


def times_in(what: str, t: object, unit: TimeUnit | None) -> AskedTimes:
    if isinstance(t, float | int):
        return AskedTimes([number(what, t)])
    if t is None:
        raise ModelError(f"{what} is None; give a time, or math.inf")
    if isinstance(t, range | list | tuple) or getattr(t, "ndim", 0) > 0:
        limits.TIMES.check(what, limits.length_of(cast("Sized", t)))
    times = durations(what, t, unit)
    if times.ndim > 1:
        raise ModelError(f"{what} has shape {times.shape}; give one time or a flat sequence")
    return AskedTimes(times.ravel().tolist(), times if times.ndim else None)


def expectation(model: Model, f: Function, t: Times, only: Side | None = None) -> Question:
    times = times_of("t", t, model)
    queries = [_of_function(Query.expectation, s.rounded_function(f)) for s in model.names.spaces]
    return Question(_by_phase(model, queries), times, only)


def probability(model: Model, event: Event, t: Times) -> Question:
    times = times_of("t", t, model)
    queries = [Query.expectation(mask.astype(np.float64)) for mask in _masks(model, event)]
    return Question(_by_phase(model, queries), times)


def hitting_probability(
    model: Model, target: Event, within: Times, avoid: Event | None
) -> Question:
    times = times_of("within", within, model)
    events = zip(_masks(model, target), _optional_masks(model, avoid), strict=True)
    queries = [Query.hitting_probability(reached, avoided) for reached, avoided in events]
    return Question(_by_phase(model, queries), times)


def hitting_time(model: Model, target: Event) -> Question:
    """The time until the target is the reward that 1 in every state accumulates by then."""
    clock = model.names.rewards(np.ones(len(model.space.states)))
    query = _accumulated(model, clock, _masks(model, target), discount_rate=0.0)
    return Question(query, AskedTimes([math.inf]), unit=model.space.time_unit)


def accumulated(
    model: Model,
    reward: Function,
    t: Times,
    until: Event | None,
    discount_rate: float,
    *,
    may_split: bool,
) -> Question:
    times = times_of("t", t, model)
    rewards, stops = model.names.rewards(reward), _optional_masks(model, until)
    larger = None
    if may_split and (split := _split(model, rewards)):
        model = larger = _model_of(split, model)
        rewards = model.names.rewards(split.reward)
        stops = [None if stop is None else stop[split.originals] for stop in stops]
    query = _accumulated(model, rewards, stops, number("discount_rate", discount_rate))
    return Question(query, times, split_model=larger)


def time_average(model: Model, reward: Function, t: Times, *, may_split: bool) -> Question:
    times, rewards = times_of("t", t, model), model.names.rewards(reward)
    larger = None
    if may_split and (split := _split(model, rewards)):
        model = larger = _model_of(split, model)
        rewards = model.names.rewards(split.reward)
    queries = [_of_reward(Query.time_average, each, model) for each in rewards]
    return Question(_by_phase(model, queries), times, split_model=larger)


def joint_expectation(model: Model, f: object, t: Times) -> Question:
    times, states = times_of("times", t, model).values, model.space.states
    with NamedRefusals(states.names):
        # Refuses a table that is too large, before it is made.
        model.core.joint_entries(len(times))
    _JOINT_TIMES.check("the joint expectation", len(times))
    shape = (len(states),) * len(times)
    if callable(f):
        histories = product(states.names, repeat=len(times))
        table = floats("the function", [f(*history) for history in histories])
        table = table.reshape(shape) if table.ndim == 1 else table
    else:
        table = over_histories("the function", f, states, len(times))
    if table.shape != shape:
        raise ModelError(f"the function has shape {table.shape}; give it the shape {shape}")
    in_time_order = table.transpose(np.argsort(times, kind="stable"))
    # The query holds its own times, and has one answer.
    return Question(Query.joint_expectation(in_time_order.ravel(), sorted(times)), AskedTimes([]))


def posterior(model: Model, f: Function, t: Times, observations: object) -> Question:
    times = times_of("t", t, model)
    functions = [space.rounded_function(f) for space in model.names.spaces]
    seen = list(observations) if isinstance(observations, Iterator) else observations
    queries = [
        _of_function(partial(Query.posterior, evidence=evidence_of(space, seen)), function)
        for function, space in zip(functions, model.names.spaces, strict=True)
    ]
    return Question(_by_phase(model, queries), times)


def _masks(model: Model, event: Event) -> list[Mask]:
    """What `event` means in each distinct space of names."""
    return [space.event(event) for space in model.names.spaces]


def _optional_masks(model: Model, event: Event | None) -> Sequence[Mask | None]:
    return [None] * len(model.names.spaces) if event is None else _masks(model, event)


def _accumulated(
    model: Model, rewards: list[PhaseReward], stops: Sequence[Mask | None], discount_rate: float
) -> Query:
    queries = [
        _of_reward(
            partial(Query.accumulated, until=stop, discount_rate=discount_rate), reward, model
        )
        for reward, stop in zip(rewards, stops, strict=True)
    ]
    return _by_phase(model, queries)


def _of_function(query_of: Callable[[Floats], Query], f: Enclosure) -> Query:
    """The query about a function that floats may be unable to hold."""
    query = query_of(f.down)
    return query if f.is_exact else query.up_to(query_of(f.up))


def _of_reward(
    query_of: Callable[[FloatReward], Query], reward: PhaseReward, model: Model
) -> Query:
    """The same for a reward."""
    down, up = reward.rounded_both_ways(len(model.space.states))
    query = query_of(down)
    return query if up is None else query.up_to(query_of(up))


def _by_phase(model: Model, queries: list[Query]) -> Query:
    """One query, from that in each of the model's distinct spaces of names."""
    if len(queries) == 1:
        return queries[0]
    return Query.by_phase([queries[i] for i in model.names.space_of])


def _split(model: Model, rewards: list[PhaseReward]) -> SplitChain | None:
    """Copies of the states, if the reward needs them and the set can have them."""
    reward = rewards[0].running
    if tells_actions_apart(reward) and isinstance(model.matrices, IntervalSet):
        return with_copied_states(model.matrices, reward)
    return None


def _model_of(split: SplitChain, given: Model) -> Model:
    space = StateSpace(States(range(len(split.originals))))
    return Model.build(split.rows, space, discrete=given.discrete)
