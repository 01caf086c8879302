"""Which parameter makes the bounds wide."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from .._base.docstrings import documented
from .._base.errors import ModelError
from .._chains.holder import ModelHolder
from .._queries.fixing import Fixing
from .._results.bounds import Bounds
from .._results.sensitivity import Effect, Sensitivity, share_of_width, width

ChainT = TypeVar("ChainT", bound=ModelHolder)


@documented()
def sensitivity(query: Callable[[ChainT], Bounds], chain: ChainT) -> Sensitivity:
    """Rank the named parameters of `chain` by how much of the width of a query each explains.

    A parameter's share is the part of the width that goes when it is fixed at its nominal value:
    what measuring it would gain. The named parameters of the query's reward are ranked too, and so
    are the plain ranges of each reward, together, with their midpoints as nominal values.

    Parameters
    ----------
    query : Callable[[Chain], Bounds]
        It must give one pair of bounds. It runs twice for each parameter, and twice more.
    chain : Chain or Decisions
        For constant unknowns, pass ``chain.homogeneous()``.

    Returns
    -------
    Sensitivity

    Raises
    ------
    ModelError
        If there is nothing to rank, or the query's bounds are arrays.

    Examples
    --------
    $ranked_pump
    >>> ranking
    parameter  share of width  bounds from it alone     bounds once known
    repair     71.0%           [0.00744416, 0.0291261]  [0.00990099, 0.0196079]
    fail       35.3%           [0.00990099, 0.0196079]  [0.00744416, 0.0291261]
    all uncertain: [0.00497512, 0.0384614]; all nominal: [0.0147783, 0.0147784]
    """
    if not callable(query) or not isinstance(chain, ModelHolder):
        raise ModelError(
            "give a function from a chain to Bounds, and then the chain, as in "
            "sensitivity(lambda c: c.probability('down', t=1), chain)"
        )
    nominal = {p.name: p.nominal for p in chain.parameters if p.name is not None}
    names = dict.fromkeys(nominal)

    def fixing(fixed: Sequence[str]) -> Bounds:
        own, in_rewards = {name: nominal[name] for name in fixed if name in nominal}, Fixing(fixed)
        with in_rewards.in_force():
            bounds = query(chain.with_parameters(own))
        names.update(in_rewards.met)
        return _single(bounds)

    overall, effects, ranked = fixing([]), [], list(names)
    if not ranked:
        raise ModelError(
            "the chain has no named parameters to rank; write its uncertain values as "
            "Parameter(low, high, name=...)"
        )
    for name in ranked:
        alone, known = fixing([other for other in ranked if other != name]), fixing([name])
        effects.append(Effect(name, share_of_width(overall, known), alone, known))
    effects.sort(key=lambda effect: (-effect.share, -width(effect.alone)))
    return Sensitivity(tuple(effects), overall, fixing(ranked))


def _single(bounds: object) -> Bounds:
    if not isinstance(bounds, Bounds):
        raise ModelError(f"the query gave a {type(bounds).__name__}; return the Bounds of a query")
    if np.ndim(bounds.lower):
        raise ModelError(
            f"the query gave bounds of shape {np.shape(bounds.lower)}; ask for one time, and give "
            "an initial law or use .at(state)"
        )
    return bounds
