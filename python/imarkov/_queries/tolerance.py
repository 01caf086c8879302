"""The warning for an answer that missed its tolerance."""

import numpy as np

from .._base.errors import ToleranceWarning, warn
from .._core import Side, Stop
from .._results.bounds import Bounds
from .._results.shortfall import Shortfall
from .options import WARN_IF_WIDE

SHORTFALLS = {
    Stop.CONVERGED: None,
    Stop.TIME_LIMIT: Shortfall.TIME_LIMIT,
    Stop.WORK_LIMIT: Shortfall.WORK_LIMIT,
    Stop.SEARCH_LIMIT: Shortfall.SEARCH_LIMIT,
    Stop.PRODUCT_LIMIT: Shortfall.PRODUCT_LIMIT,
    Stop.BREAKDOWN: Shortfall.BREAKDOWN,
    Stop.STALLED: Shortfall.STALLED,
}


def warn_if_wide(bounds: Bounds, only: Side | None) -> None:
    if (shortfall := bounds._shortfall) is None or not WARN_IF_WIDE.get():
        return
    if not bounds.converged:
        effort = f" after {bounds.evaluations:,} evaluations" if bounds.evaluations else ""
        problem = (
            f"the bounds are valid, but missed the tolerance because {shortfall.reason}: the "
            f"largest error is {_largest_error(bounds, only):.3g}{effort}; accept them"
        )
    elif any(witness is None for witness in bounds._witnesses()):
        problem = (
            f"the bounds meet the tolerance, but {shortfall.reason} before a witness was found, so "
            "it is None; do without it"
        )
    else:
        problem = (
            "the bounds meet the tolerance, but a witness isn't that close to its bound, because "
            f"{shortfall.reason}; see its value"
        )
    warn(ToleranceWarning(f"{problem}, or {shortfall.remedy}"))


def _largest_error(bounds: Bounds, only: Side | None) -> float:
    errors = {Side.LOWER: bounds.lower_error, Side.UPPER: bounds.upper_error}
    return max(float(np.max(error)) for side, error in errors.items() if only in (None, side))
