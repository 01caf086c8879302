"""The search over constant unknowns: one matrix, with parameters shared by all states."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from time import monotonic

import numpy as np

from .. import _core
from .._base.arrays import Integers
from .._base.errors import ModelError
from .._base.scalars import number
from .._input.parameters import Parameter, check_names
from .._models.initial_laws import ParsedLaw
from .._models.model import Model
from .._results.bounds import Bounds, ParameterValues, Witnesses
from .._results.shortfall import Shortfall
from .._results.witness import Witness
from .._sets.choices import PolicySet
from .._sets.kinds import (
    NO_MONOMIAL,
    IntervalSet,
    LumpedSet,
    MatrixSet,
    ParametricSet,
    ParametricTerms,
    Phase,
    PhasedSet,
)
from .options import DEFAULT_RTOL, HOMOGENEOUS_RTOL, QueryOptions
from .questions import AskedTimes, Question
from .solving import bounds_of, call, solve, with_defaults
from .witnesses import along_times

#: The core splits a few intervals at most, so a larger set isn't worth listing term by term.
_MOST_TERMS = 100_000
#: A search uses all of `max_seconds`, so the witnesses of what it found get this much more.
_WITNESS_SECONDS = 0.1
#: The index of the best chain for an entry of the answer that has none yet.
_NOT_FOUND = -1


def not_lumped(model: Model) -> Model:
    """`model`, if its unknowns can be constant."""
    if model.matrices.is_lumped:
        raise ModelError(
            "a lumped chain can't be homogeneous, since a block's rates change with the state "
            "inside it; ask the detailed chain's homogeneous(), or let the lumped rates vary"
        )
    return model


def solve_homogeneous(
    model: Model, question: Question, law: ParsedLaw | None, options: QueryOptions
) -> Bounds:
    """The bounds over the constant chains in the set, with the best ones that were found."""
    options = QueryOptions(rtol=HOMOGENEOUS_RTOL) | with_defaults(options)
    states, witnessed = model.space.states, question.is_witnessed(options)
    if witnessed and law is None:
        raise ModelError(
            "each start state has its own worst constant matrix; give initial= with witness"
        )

    parameters = core_parameters(model, question)

    def search(settings: _core.Options) -> _core.HomogeneousBounds:
        if witnessed:
            model.core.check_witnessed(question.query, question.times.values)
        return core_model(model, parameters).answer(question.query, question.times.values, settings)

    started = monotonic()
    found = call(search, states, law, options, question.only)
    bounds = bounds_of(found.bounds, question, states, law)
    members = found.members
    # `_NOT_FOUND` indexes the last row.
    points = np.array([*(each.parameter_values for each in members), [np.nan] * len(parameters)])

    def parameters_at(best: Integers) -> ParameterValues:
        columns = points[best].T.reshape(len(parameters), *np.shape(bounds.lower))
        return {
            parameter.name or parameter: values if values.ndim else float(values)
            for parameter, values in zip(parameters, columns, strict=True)
        }

    bounds = replace(
        bounds,
        lower_parameters=parameters_at(found.lower_members),
        upper_parameters=parameters_at(found.upper_members),
    )
    if not witnessed:
        return bounds
    fine = options | QueryOptions(rtol=min(options["rtol"], DEFAULT_RTOL))
    shortfalls = [bounds._shortfall]

    def witness(member: int, time: float, side: _core.Side) -> Witness | None:
        """A precise chain is its own witness."""
        if member == _NOT_FOUND:
            shortfalls.append(Shortfall.TIME_LIMIT)
            return None
        if (seconds := options.get("max_seconds")) is not None:
            left = number("max_seconds", seconds) + _WITNESS_SECONDS - (monotonic() - started)
            fine["max_seconds"] = max(left, 0)
        precise = replace(model, core=members[member].chain)
        values = dict(zip(parameters, members[member].parameter_values, strict=True))
        fixed = [
            (old, _core.Parameter(values[p], values[p])) for p, old in question.parameters.items()
        ]
        asked = question._replace(query=question.query.replacing(fixed), times=AskedTimes([time]))
        own = solve(precise, asked, law, fine)
        chosen = own.lower_witness if side == _core.Side.LOWER else own.upper_witness
        assert not isinstance(chosen, tuple)
        if chosen is None or not chosen.converged:
            shortfalls.append(own._shortfall)
        return chosen

    def witnesses(best: Integers, side: _core.Side) -> Witnesses:
        pairs = zip(best.tolist(), question.times.values, strict=True)
        return along_times([witness(member, time, side) for member, time in pairs], question)

    lower = witnesses(found.lower_members, _core.Side.LOWER)
    upper = witnesses(found.upper_members, _core.Side.UPPER)
    shortfall = next(filter(None, shortfalls), None)
    return replace(bounds, lower_witness=lower, upper_witness=upper, _shortfall=shortfall)


def core_parameters(model: Model, question: Question) -> dict[Parameter, _core.Parameter]:
    """The core's object for each parameter of the model, and then for the question's others."""
    parameters = {each: _core.Parameter(each.low, each.high) for each in model.parameters}
    parameters.update(question.parameters)
    check_names(parameters)
    return parameters


def core_model(model: Model, parameters: Mapping[Parameter, _core.Parameter]) -> _core.Homogeneous:
    """Each distinct set once, so that the phases that share it share its unknowns.

    Its members list the `parameters`, which include those of the matrices.
    """
    matrices = model.matrices
    phased = (
        matrices if isinstance(matrices, PhasedSet) else PhasedSet((Phase(matrices, math.inf),), 1)
    )
    distinct: dict[Hashable, _core.UnknownMatrix] = {}

    def unknown(rows: MatrixSet) -> _core.UnknownMatrix:
        plain, order = _renumbered(rows)
        # Changing a parameter copies a set, so a chain used twice is known by its contents.
        contents = (plain.terms, plain.parameters) if isinstance(plain, ParametricSet) else plain
        key = contents, None if order is None else tuple(order)
        if key in distinct:
            return distinct[key]
        if isinstance(plain, PolicySet):
            plain.check_shares_no_parameters()
        if (terms := _splittable(plain)) is None:
            matrix = _core.UnknownMatrix.within(model.core if rows is matrices else rows.build())
        else:
            own = [parameters[each] for each in plain.parameters]
            matrix = _core.UnknownMatrix.parametric(terms.core, own)
            matrix = matrix if order is None else matrix.renumbered(order)
        return distinct.setdefault(key, matrix)

    unknowns = [unknown(phase.matrices) for phase in phased.phases]
    return _core.Homogeneous(list(parameters.values()), unknowns, phased.durations, phased.repeat)


def _renumbered(rows: MatrixSet) -> tuple[MatrixSet, list[int] | None]:
    """The set under any renumbering of its states, and the new number of each state."""
    if not isinstance(rows, LumpedSet):
        return rows, None
    plain, order = _renumbered(rows.detailed)
    return plain, rows.block_of if order is None else [rows.block_of[x] for x in order]


def _splittable(rows: MatrixSet) -> ParametricTerms | None:
    """The terms of a set whose unknowns the core can split into boxes."""
    if isinstance(rows, ParametricSet):
        return rows.terms
    if not isinstance(rows, IntervalSet) or not rows.is_box:
        return None
    if len(rows.low) > _MOST_TERMS or np.array_equal(rows.low, rows.high):
        return None
    indices = np.full(len(rows.low), NO_MONOMIAL)
    return ParametricTerms(rows.discrete, rows.pattern, rows.low, rows.high, indices, [])
