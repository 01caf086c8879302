"""One question put to the core: its options, its progress bar and its result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from .. import _core
from .._base.arrays import Floats
from .._base.progress import Progress
from .._base.refusals import NamedRefusals
from .._base.scalars import number, whole
from .._base.states import States
from .._input.aliases import Function
from .._models.initial_laws import ParsedLaw, parse_law
from .._models.model import Model
from .._results.bounds import Bounds
from .._results.values import Values
from .options import CANCELLED, DEFAULT_ATOL, DEFAULT_OPTIONS, DEFAULT_RTOL, QueryOptions
from .questions import AskedTimes, Question
from .tolerance import SHORTFALLS, warn_if_wide
from .witnesses import along_times, witness_of

T = TypeVar("T")
#: How a kind of chain finds the bounds for a question, converged or not.
Solver: TypeAlias = Callable[[Model, Question, ParsedLaw | None, QueryOptions], Bounds]


def ask(model: Model, question: Question, options: QueryOptions, solver: Solver) -> Bounds:
    """The answer that a user gets, with a warning if it missed the tolerance."""
    space, law = model.space, law_of(model, options)
    bounds = solver(question.split_model or model, question, law, options)
    warn_if_wide(bounds, question.only)
    if question.split_model is not None and law is None:
        bounds = _of_originals(bounds, space.states)
    return bounds if space.time_unit is None else bounds._in_units(space.time_unit, question.unit)


def law_of(model: Model, options: QueryOptions) -> ParsedLaw | None:
    initial = options.get("initial")
    law = model.law if initial is None else parse_law(initial, model.space.states)
    if control := model.space.control:
        control.check_starts(law.states if law else None)
    return law


def solve(model: Model, question: Question, law: ParsedLaw | None, options: QueryOptions) -> Bounds:
    """The bounds over all processes in the set."""
    states = model.space.states
    query, times = question.query, question.times.values
    if not question.is_witnessed(options):
        answer = call(partial(model.core.answer, query, times), states, law, options, question.only)
        return bounds_of(answer, question, states, law)
    found = call(partial(model.core.witnessed, query, times), states, law, options)
    bounds = bounds_of(found.bounds, question, states, law)
    return replace(
        bounds,
        lower_witness=along_times([witness_of(each, model) for each in found.lower], question),
        upper_witness=along_times([witness_of(each, model) for each in found.upper], question),
        _shortfall=bounds._shortfall or SHORTFALLS[found.stop],
    )


def _of_originals(bounds: Bounds, states: States) -> Bounds:
    """The bounds from the `states` that a user gave, which come before their copies."""

    def first(values: Values) -> Floats:
        return np.asarray(values)[..., : len(states)]

    return replace(
        bounds,
        lower=first(bounds.lower),
        upper=first(bounds.upper),
        lower_error=first(bounds.lower_error),
        upper_error=first(bounds.upper_error),
        _states=states,
    )


def apply_operator(model: Model, f: Function, side: _core.Side) -> Floats:
    job = partial(model.core.operator, side, model.space.function(f))
    return call(job, model.space.states, None, {})


def is_ergodic(model: Model) -> bool:
    return call(model.core.is_ergodic, model.space.states, None, {})


def call(
    job: Callable[[_core.Options], T],
    states: States,
    law: ParsedLaw | None,
    options: QueryOptions,
    only: _core.Side | None = None,
) -> T:
    """Run `job` under `options`, with names in its errors."""
    options = with_defaults(options)
    progress = options.get("progress")
    bar = Progress(forced=bool(progress)) if progress or progress is None else None
    try:
        with NamedRefusals(states.names):
            return job(core_options(options, law, only, bar))
    finally:
        if bar:
            bar.close()


def with_defaults(options: QueryOptions) -> QueryOptions:
    """`options`, which must all be known, and those of the context that they don't replace."""
    if stray := options.keys() - QueryOptions.__optional_keys__:
        known = ", ".join(QueryOptions.__annotations__)
        raise TypeError(f"unknown option {min(stray)!r}; the options are {known}")
    defaults = DEFAULT_OPTIONS.get()
    return defaults | options if defaults else options


def core_options(
    options: QueryOptions,
    law: ParsedLaw | None,
    only: _core.Side | None,
    report: Callable[[int, float, str | None], None] | None,
) -> _core.Options:
    rtol = number("rtol", options.get("rtol", DEFAULT_RTOL))
    atol = number("atol", options.get("atol", DEFAULT_ATOL))
    if (threads := options.get("threads")) is not None:
        threads = whole("threads", threads)
    if (seconds := options.get("max_seconds")) is not None:
        seconds = number("max_seconds", seconds)
    start = None if law is None else law.core
    cancelled = CANCELLED.get()

    def watch(round_: int, fraction: float, bounds: str | None) -> None:
        if cancelled and cancelled.is_set():
            raise KeyboardInterrupt
        if report:
            report(round_, fraction, bounds)

    return _core.Options(start, rtol, atol, only, threads, seconds, watch)


def bounds_of(
    answer: _core.Bounds, question: Question, states: States, law: ParsedLaw | None
) -> Bounds:
    """The core's flat `answer`, in the shape that `question` asks for."""
    return shaped_bounds(answer, question.times, states if law is None else None)


def shaped_bounds(answer: _core.Bounds, asked: AskedTimes, state_axis: States | None) -> Bounds:
    """The same, with an axis for the start states if there is no initial law."""
    flat = [answer.lower, answer.upper, answer.lower_error, answer.upper_error]
    times = asked.axis
    shaped: Sequence[Values] = flat
    if state_axis is not None and times is not None:
        shaped = [values.reshape(len(times), len(state_axis)) for values in flat]
    elif state_axis is None and times is None:
        shaped = [values.item() for values in flat]
    lower, upper, lower_error, upper_error = shaped
    converged = answer.converged
    shortfall = None if converged else SHORTFALLS[answer.stop]
    return Bounds(
        lower,
        upper,
        lower_error,
        upper_error,
        converged,
        answer.evaluations,
        times,
        state_axis,
        _shortfall=shortfall,
    )
