"""Which parameter makes the bounds wide."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from .._base.docstrings import documented
from .._base.errors import ModelError
from .._chains.holder import ModelHolder
from .._results.bounds import Bounds
from .._results.sensitivity import Effect, Sensitivity, share_of_width, width

ChainT = TypeVar("ChainT", bound=ModelHolder)


@documented()
def sensitivity(query: Callable[[ChainT], Bounds], chain: ChainT) -> Sensitivity:
    """Rank the named parameters of `chain` by how much of the width of a query each explains.

    A parameter's share is the part of the width that goes when it is fixed at its nominal value:
    what measuring it would gain.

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
        If the chain has no named parameters, or the query's bounds are arrays.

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
    if not nominal:
        raise ModelError(
            "the chain has no named parameters to rank; write its uncertain values as "
            "Parameter(low, high, name=...)"
        )

    def fixing(names: Sequence[str]) -> Bounds:
        return _single(query(chain.with_parameters({name: nominal[name] for name in names})))

    overall, effects = fixing([]), []
    for name in nominal:
        alone, known = fixing([other for other in nominal if other != name]), fixing([name])
        effects.append(Effect(name, share_of_width(overall, known), alone, known))
    effects.sort(key=lambda effect: (-effect.share, -width(effect.alone)))
    return Sensitivity(tuple(effects), overall, fixing(list(nominal)))


def _single(bounds: object) -> Bounds:
    if not isinstance(bounds, Bounds):
        raise ModelError(f"the query gave a {type(bounds).__name__}; return the Bounds of a query")
    if np.ndim(bounds.lower):
        raise ModelError(
            f"the query gave bounds of shape {np.shape(bounds.lower)}; ask for one time, and give "
            "an initial law or use .at(state)"
        )
    return bounds
