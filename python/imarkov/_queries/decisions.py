"""One question put to a controller."""

from dataclasses import replace
from functools import partial

from .. import _core
from .._base.errors import ModelError
from .._models.decisions import sets_of
from .._models.model import Model
from .._results.policies import DecisionBounds, FoundPolicies
from .options import QueryOptions
from .questions import Question
from .solving import bounds_of, call, law_of
from .tolerance import warn_if_wide


def optimum(
    model: Model, goal: _core.Side, question: Question, options: QueryOptions
) -> DecisionBounds:
    """The answer that a user gets, with a warning if it missed the tolerance."""
    if options.get("witness"):
        raise ModelError("a controller has no witness; ask the chain under its policy for one")
    sets, space, law = sets_of(model), model.space, law_of(model, options)
    job = partial(sets.core.answer, goal, question.query, question.times.values)
    found = call(job, space.states, law, options, question.only)
    bounds = bounds_of(found.bounds, question, space.states, law)
    warn_if_wide(bounds, question.only)
    has_axis, unit = question.times.axis is not None, space.time_unit
    lower, upper = (
        FoundPolicies(sets.choices, side, has_axis, model.discrete, unit)
        for side in (found.lower, found.upper)
    )
    return DecisionBounds(
        **vars(replace(bounds, time_unit=unit, unit=question.unit)),
        _lower_policies=lower,
        _upper_policies=upper,
        _is_maximised=goal == _core.Side.UPPER,
    )
