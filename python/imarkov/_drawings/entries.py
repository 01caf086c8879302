"""The range of each entry of a small set of matrices."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.arrays import Floats
from .._queries.solving import core_options
from .._sets.kinds import MatrixSet

#: A probability of staying is 1 less the others, so it is known to this many decimals.
_DECIMALS_OF_STAYING = 14


class Entry(NamedTuple):
    source: int
    target: int
    low: float
    high: float


def entries(matrices: MatrixSet, size: int) -> Iterator[Entry]:
    """Those that can be positive, in a set without phases."""
    chain = matrices.build()
    low, high = (_ends(chain, side, size) for side in (_core.Side.LOWER, _core.Side.UPPER))
    for x, y in np.argwhere(high > 0).tolist():
        yield Entry(x, y, max(low[x, y], 0), high[x, y])


def _ends(chain: _core.Chain, side: _core.Side, size: int) -> Floats:
    """One end of each entry. Every kind of set gives it, as its operator on an indicator."""
    options = core_options({"threads": 1}, None, None, None)
    ends = np.column_stack([chain.operator(side, f, options) for f in np.eye(size)])
    np.fill_diagonal(ends, ends.diagonal().round(_DECIMALS_OF_STAYING))
    return ends
