"""Each query in numbers: its events as masks, its functions as arrays, and its times."""

import math
from collections.abc import Mapping, Sequence, Sized
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from .._base import limits
from .._base.arrays import Floats, Mask
from .._base.durations import TimeUnit, durations
from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._base.scalars import number
from .._base.states import States
from .._core import Parameter as CoreParameter
from .._core import Query, Side
from .._input.aliases import Event, Function, Times
from .._input.joint_functions import joint_terms
from .._input.parameters import Parameter
from .._models.model import Model
from .._models.parallel_transitions import SplitChain, tells_actions_apart, with_copied_states
from .._models.phase_names import PhaseReward
from .._models.state_space import StateSpace
from .._sets.kinds import IntervalSet
from .evidence import evidence_of, rereadable
from .options import QueryOptions
from .payoffs import Payoffs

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
    #: The core's object for each parameter of the query's function or reward.
    parameters: Mapping[Parameter, CoreParameter] = {}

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
    times, payoffs, size = times_of("t", t, model), Payoffs(model), len(model.space.states)
    functions = (space.function_terms(f) for space in model.names.spaces)
    queries = [payoffs.of_function(Query.expectation, each, size) for each in functions]
    return Question(_by_phase(model, queries), times, only, parameters=payoffs.parameters)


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
    query = _accumulated(model, Payoffs(model), clock, _masks(model, target))
    return Question(query, AskedTimes([math.inf]), unit=model.space.time_unit)


def accumulated(
    model: Model,
    reward: Function,
    t: Times,
    until: Event | None,
    discount_rate: float,
    discount_factor: float | None,
    *,
    may_split: bool,
) -> Question:
    times, payoffs = times_of("t", t, model), Payoffs(model)
    rewards, stops = model.names.rewards(reward), _optional_masks(model, until)
    larger = None
    if may_split and (split := _split(model, rewards)):
        model = larger = _model_of(split, model)
        rewards = model.names.rewards(split.reward)
        stops = [None if stop is None else stop[split.originals] for stop in stops]
    rate = number("discount_rate", discount_rate)
    factor = None if discount_factor is None else number("discount_factor", discount_factor)
    query = _accumulated(model, payoffs, rewards, stops, rate, factor)
    return Question(query, times, split_model=larger, parameters=payoffs.parameters)


def time_average(model: Model, reward: Function, t: Times, *, may_split: bool) -> Question:
    times, payoffs, rewards = times_of("t", t, model), Payoffs(model), model.names.rewards(reward)
    larger = None
    if may_split and (split := _split(model, rewards)):
        model = larger = _model_of(split, model)
        rewards = model.names.rewards(split.reward)
    size = len(model.space.states)
    query = _by_phase(model, [payoffs.of_reward(Query.time_average, r, size) for r in rewards])
    return Question(query, times, split_model=larger, parameters=payoffs.parameters)


def joint_expectation(model: Model, f: object, t: Times) -> Question:
    times, states = times_of("times", t, model).values, model.space.states
    with NamedRefusals(states.names):
        # Refuses a table that is too large, before it is made.
        size = model.core.joint_entries(len(times))
    _JOINT_TIMES.check("the joint expectation", len(times))
    order, payoffs = np.argsort(times, kind="stable"), Payoffs(model)
    terms = joint_terms(f, states, len(times))
    in_time_order = [term.with_part(term.part.transpose(order).ravel()) for term in terms]
    # The query holds its own times, and has one answer.
    query_of = partial(Query.joint_expectation, times=sorted(times))
    query = payoffs.of_function(query_of, in_time_order, size)
    return Question(query, AskedTimes([]), parameters=payoffs.parameters)


def posterior(model: Model, f: Function, t: Times, observations: object) -> Question:
    times, payoffs, size = times_of("t", t, model), Payoffs(model), len(model.space.states)
    functions = [space.function_terms(f) for space in model.names.spaces]
    seen = rereadable(observations)
    queries = [
        payoffs.of_function(partial(Query.posterior, evidence=evidence_of(space, seen)), own, size)
        for own, space in zip(functions, model.names.spaces, strict=True)
    ]
    return Question(_by_phase(model, queries), times, parameters=payoffs.parameters)


def _masks(model: Model, event: Event) -> list[Mask]:
    """What `event` means in each distinct space of names."""
    return [space.event(event) for space in model.names.spaces]


def _optional_masks(model: Model, event: Event | None) -> Sequence[Mask | None]:
    return [None] * len(model.names.spaces) if event is None else _masks(model, event)


def _accumulated(
    model: Model,
    payoffs: Payoffs,
    rewards: list[PhaseReward],
    stops: Sequence[Mask | None],
    discount_rate: float = 0.0,
    discount_factor: float | None = None,
) -> Query:
    total = partial(Query.accumulated, discount_rate=discount_rate, discount_factor=discount_factor)
    queries = [
        payoffs.of_reward(partial(total, until=stop), reward, len(model.space.states))
        for reward, stop in zip(rewards, stops, strict=True)
    ]
    return _by_phase(model, queries)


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
