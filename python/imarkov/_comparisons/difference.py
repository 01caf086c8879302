"""One query on the difference of two models."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .. import _core
from .._base.errors import ModelError, reworded
from .._base.refusals import NamedRefusals
from .._chains.chain import Chain
from .._input.parameters import Parameter
from .._queries.options import HOMOGENEOUS_RTOL, QueryOptions
from .._queries.solving import call, shaped_bounds, with_defaults
from .._queries.tolerance import warn_if_wide
from .._results.bounds import Bounds, ParameterValues
from .._systems.modular import NO_STATES
from .designs import Design, Request, SharedParameters, design_of

_ROLES = ("new", "old")


def difference(
    chains: Sequence[Chain], request: Request, options: QueryOptions, only: _core.Side | None
) -> Bounds:
    """The bounds on the answer of the first of the two `chains` minus that of the second."""
    options = QueryOptions(rtol=HOMOGENEOUS_RTOL) | with_defaults(options)
    if options.get("witness") and only is None:
        raise ModelError(
            "a comparison has no witness; give its lower_parameters or upper_parameters to each "
            "model's with_parameters, and ask that"
        )
    shared = SharedParameters()
    new, old = designs = [
        _in_role(role, chain, request, shared, options)
        for role, chain in zip(_ROLES, chains, strict=True)
    ]
    _check_starts(new, old)
    names = _names(designs)
    listed = [shared.objects[key] for key in names]
    job = partial(new.core.minus, old.core, listed, new.times.values)
    has_same_states = new.states.names == old.states.names
    found = call(job, new.states if has_same_states else NO_STATES, None, options, only)
    bounds = shaped_bounds(found.bounds, new.times, None if new.has_start else new.states)

    def by_name(points: list[list[float] | None]) -> ParameterValues:
        table = np.array([point or [math.nan] * len(names) for point in points])
        columns = table.T.reshape(len(names), *np.shape(bounds.lower))
        return {
            name: values if values.ndim else float(values)
            for name, values in zip(names.values(), columns, strict=True)
        }

    warn_if_wide(bounds, only)
    return replace(
        bounds,
        lower_parameters=by_name(found.lower_parameters),
        upper_parameters=by_name(found.upper_parameters),
    )


def _in_role(
    role: str, chain: Chain, request: Request, shared: SharedParameters, options: QueryOptions
) -> Design:
    try:
        with NamedRefusals():
            return design_of(chain, request, shared, options)
    except ModelError as error:
        raise reworded(error, before=f"in the {role} model, ") from None


def _check_starts(new: Design, old: Design) -> None:
    if new.has_start != old.has_start:
        role = _ROLES[new.has_start]
        raise ModelError(
            f"only the {role} model has no initial distribution; give it one with with_initial"
        )
    if not new.has_start and list(new.states.names) != list(old.states.names):
        raise ModelError(
            "the models have other states, or another order of them, and no initial distribution; "
            "give initial="
        )


def _names(designs: Sequence[Design]) -> dict[Hashable, str | Parameter]:
    """What a result calls each parameter. Two that have one name and two ranges get their roles."""
    names: dict[Hashable, str | Parameter] = {}
    for role, design, other in zip(_ROLES, designs, designs[::-1], strict=True):
        keys = {each.name: SharedParameters.key(each) for each in other.parameters if each.name}
        for each in design.parameters:
            key = SharedParameters.key(each)
            is_ambiguous = each.name and keys.get(each.name, key) != key
            names[key] = f"{each.name} ({role})" if is_ambiguous else each.name or each
    return names
