"""One question at every point of a grid of parameters, in one call to the core."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .._base import limits
from .._base.arrays import Floats, floats
from .._base.errors import ModelError
from .._base.progress import Progress
from .._base.refusals import NamedRefusals
from .._input.parameters import Parameter, by_key, replacement
from .._models.model import Model
from .._results.partial_sweep import Form, PartialSweep
from .._results.sweep import Sweep, SweepGrid
from .._results.values import NUMBERS
from .homogeneous import core_model, core_parameters
from .options import DEFAULT_RTOL, HOMOGENEOUS_RTOL, QueryOptions
from .questions import Question
from .solving import core_options, law_of, with_defaults
from .sweeping import completed
from .tolerance import SHORTFALLS

Varied: TypeAlias = _core.Family | _core.Homogeneous


class Reading(NamedTuple):
    """What the set at a point stands for: all its processes, or its constant chains."""

    #: The model in a form to which the core can give any ranges of its parameters.
    varied: Callable[[Model, Question], Varied]
    default_rtol: float


def _family(model: Model, _: Question) -> _core.Family:
    matrices = model.matrices
    return matrices.family({parameter: i for i, parameter in enumerate(matrices.parameters)})


def _constant(model: Model, question: Question) -> _core.Homogeneous:
    parameters = core_parameters(model, question)
    return core_model(model, {each: parameters[each] for each in model.matrices.parameters})


GENERAL = Reading(_family, DEFAULT_RTOL)
HOMOGENEOUS = Reading(_constant, HOMOGENEOUS_RTOL)


class ParameterAxes(NamedTuple):
    """A grid in numbers. The parameters that it leaves alone come last, with one range each."""

    grid: SweepGrid
    #: For each axis, a row with the ends of each range.
    ranges: list[Floats]
    #: The axis of each of the model's parameters.
    axis_of: dict[Parameter, int]


def parameter_axes(parameters: Sequence[Parameter], grid: SweepGrid) -> ParameterAxes:
    varied = by_key(parameters, grid)
    ranges = {parameter: _ranges(parameter, values) for parameter, values in varied.items()}
    ranges |= {p: np.array([[p.low, p.high]]) for p in parameters if p not in varied}
    axes = {parameter: axis for axis, parameter in enumerate(ranges)}
    return ParameterAxes(grid, list(ranges.values()), axes)


def _ranges(parameter: Parameter, values: list[object]) -> Floats:
    """A long list of valid numbers, or of valid pairs, is checked without a loop."""
    with suppress(ModelError):
        ends = floats("the values", values)
        ends = np.column_stack([ends, ends]) if ends.ndim == 1 else ends
        if ends.shape[1:] == (2,) and np.isfinite(ends).all() and (ends[:, 0] <= ends[:, 1]).all():
            return ends
    checked = (replacement(parameter, value) for value in values)
    return np.array([(each.low, each.high) for each in checked])


def ask_across(
    model: Model,
    reading: Reading,
    axes: ParameterAxes,
    question: Question,
    options: QueryOptions,
    resume: Sweep | None,
) -> Sweep:
    """The sweep that a user gets, as if each point had been asked by itself."""
    options = QueryOptions(rtol=reading.default_rtol) | with_defaults(options)
    if question.is_witnessed(options):
        raise ModelError(
            "a sweep keeps no witnesses; leave out witness, or ask for it at one point, after "
            "with_parameters"
        )
    law, times, states = law_of(model, options), question.times.axis, model.space.states
    start_states = states if law is None else None
    shape = tuple(len(axis) for axis in (times, start_states) if axis is not None)
    form = Form(shape, times, start_states, model.space.time_unit, question.unit)

    limits.ANSWERS.check("the sweep", math.prod(map(len, axes.grid.values())) * math.prod(shape))
    answers = PartialSweep({name: values.copy() for name, values in axes.grid.items()}, resume)
    missing = answers.missing()
    axis_of = axes.axis_of
    in_matrices = [axis_of[parameter] for parameter in model.matrices.parameters]
    in_query = [(own, axis_of[p]) for p, own in question.parameters.items() if p in axis_of]
    batch = _core.Batch(axes.ranges, in_matrices, in_query, missing, math.prod(shape))
    refusals = NamedRefusals(states.names)

    def fill(bar: Progress | None) -> None:
        def report(_round: int, fraction: float, _bounds: str | None) -> None:
            if bar:
                bar.count(answers.count - round((1 - fraction) * len(missing)))

        try:
            with refusals:
                varied = reading.varied(model, question)
                settings = core_options(options, law, question.only, report)
                batch.answer(varied, question.query, question.times.values, settings)
        finally:
            _add(answers, batch.take(), form, refusals)

    return completed(answers, fill, options.get("progress"))


def _add(answers: PartialSweep, found: _core.Outcomes, form: Form, refusals: NamedRefusals) -> None:
    for point, refusal in found.failures:
        answers.add(point, refusals.error(refusal))
    numbers = found.numbers.reshape(len(found.answered), len(NUMBERS), *form.shape)
    answers.add_all(found.answered, form, numbers)
    answers.tally(found.evaluations, found.unconverged, [SHORTFALLS[stop] for stop in found.stops])
