"""One question put to a system's modules."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.durations import TimeUnit
from .._base.states import States
from .._input.parameters import Parameter
from .._queries.options import HOMOGENEOUS_RTOL, QueryOptions
from .._queries.questions import AskedTimes
from .._queries.solving import call, with_defaults
from .._queries.tolerance import SHORTFALLS
from .._results.bounds import Bounds, ParameterValues
from .._results.values import Values
from .events import Subject

NO_STATES = States([()])


class Setting(NamedTuple):
    """What an answer needs to know of its system."""

    parameters: Sequence[Parameter]
    is_homogeneous: bool
    time_unit: TimeUnit | None


def measured(
    subject: Subject,
    measure: _core.Measure,
    times: AskedTimes,
    setting: Setting,
    options: QueryOptions,
    only: _core.Side | None = None,
) -> Bounds:
    """The bounds, converged or not."""
    if setting.is_homogeneous:
        options = QueryOptions(rtol=HOMOGENEOUS_RTOL) | with_defaults(options)
    job = partial(subject.core.answer, measure, subject.node, times.values)
    found = call(job, NO_STATES, None, options, only)

    def shaped(values: Sequence[float]) -> Values:
        return float(values[0]) if times.axis is None else np.array(values, float)

    def by_parameter(points: list[list[float] | None]) -> ParameterValues | None:
        if not setting.is_homogeneous:
            return None
        return {
            parameter.name or parameter: shaped(
                [point[i] if point else math.nan for point in points]
            )
            for i, parameter in enumerate(setting.parameters)
        }

    answer = found.bounds
    numbers = (answer.lower, answer.upper, answer.lower_error, answer.upper_error)
    lower, upper, lower_error, upper_error = (shaped(each.tolist()) for each in numbers)
    return Bounds(
        lower,
        upper,
        lower_error,
        upper_error,
        answer.converged,
        answer.evaluations,
        times.axis,
        _shortfall=SHORTFALLS[answer.stop],
        lower_parameters=by_parameter(found.lower_parameters),
        upper_parameters=by_parameter(found.upper_parameters),
        time_unit=setting.time_unit,
        unit=setting.time_unit if measure == _core.Measure.HITTING_TIME else None,
    )
