"""The checks of a row's sum that only a whole matrix allows.

A diagonal of rates adds nothing to a set, so it must agree with the rest of its row.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from .. import _core
from .._base.arrays import Floats, Mask, Matrix, Pattern
from .._base.errors import Cause, ModelError, caused_by
from .._input.matrices import can_sum_to
from .kinds import IntervalSet

#: Wide enough for numbers that were written with six digits, or summed in single precision. It
#: only tells rows from columns, and a diagonal from a slip; the core judges the rest.
_TOLERANCE = 1e-5


def check_sums(matrix: Matrix, states: Sequence[Hashable], *, discrete: bool) -> None:
    """Refuse a transposed matrix, and a diagonal of rates that doesn't balance its row."""
    sparse, ones = matrix.sparse(), np.ones(len(states))
    diagonal = sparse.diagonal()
    if not discrete and not diagonal.any():
        return
    with np.errstate(all="ignore"):
        total, scale = (1.0, 1.0) if discrete else (0.0, np.abs(diagonal))
        rows, columns = np.asarray(sparse @ ones), np.asarray(sparse.T @ ones)
        row_fits, column_fits = (
            np.abs(sums - total) <= _TOLERANCE * scale for sums in (rows, columns)
        )
    # The core names entries that are negative or not finite, and discrete rows that don't sum to 1.
    if not discrete and not np.isfinite(diagonal).all():
        x = int(np.argmin(np.isfinite(diagonal)))
        is_only_fault = np.count_nonzero(~np.isfinite(sparse[[x]].data)) == 1
        if is_only_fault:
            raise ModelError(
                f"state {states[x]!r}: the diagonal entry is {diagonal[x]}; give a finite number"
            )
    if not np.isfinite(rows).all():
        return
    if row_fits.all():
        if not discrete and (state := _core.unbalanced_state(matrix, diagonal)) is not None:
            raise caused_by(
                Cause.ROW_SUM,
                f"state {states[state]!r}: its row sums to {rows[state]:.6g}, not 0, which is more "
                "than its digits can have lost by rounding; add the rate that is missing, "
                "or give a zero diagonal",
            )
        return
    x = int(np.argmin(row_fits))
    found = f"state {states[x]!r}: its row sums to {rows[x]:.12g}, not {total:g}"
    if column_fits.all():
        raise ModelError(f"{found}, but the columns do; rows are sources, so pass the transpose")
    if not discrete:
        raise caused_by(
            Cause.ROW_SUM,
            f"{found}; a matrix of rates needs zero row sums or a zero diagonal, "
            "and probabilities belong in a DiscreteChain",
        )


def check_diagonals(rows: IntervalSet, states: Sequence[Hashable], *, is_matrix: bool) -> None:
    """Refuse a diagonal that no row can have, and a range of them that some rows leave.

    A negative entry from a state to itself is a diagonal, and in a matrix that has one so is a
    zero. A positive one is a self-loop. A precise diagonal beside intervals is their nominal total.
    """
    if rows.discrete or not (is_matrix or rows.low.min(initial=0) < 0):
        return
    size, sources, targets = rows.pattern.size, rows.pattern.sources(), rows.pattern.targets
    is_diagonal = (sources == targets) & ((rows.low < 0) | (rows.high < 0))
    loops = (sources == targets) & ~is_diagonal & (rows.high > 0)
    if not is_diagonal.any():
        stays = np.count_nonzero(loops & (rows.low > 0))
        if is_matrix and 1 < size == stays and can_sum_to(1, sources, rows.low, rows.high):
            raise ModelError(
                f"state {states[0]!r}: its diagonal is positive, as is every other, and the "
                "rows can sum to 1; probabilities belong in a DiscreteChain, or give zeros there"
            )
        return
    is_move = sources != targets
    if not (np.isfinite(rows.high[is_move]) & (rows.low[is_move] >= 0)).all():
        # The core names that entry.
        return
    stated = np.bincount(sources[is_diagonal], minlength=size) > 0
    stated |= is_matrix & (np.bincount(sources[loops], minlength=size) == 0)
    least, most = (
        np.bincount(sources[is_move], end[is_move], size) for end in (rows.low, rows.high)
    )
    # Scaling a whole matrix swaps the ends of its diagonal.
    ends = [
        -np.bincount(sources[is_diagonal], end[is_diagonal], size) for end in (rows.low, rows.high)
    ]
    slowest, fastest = np.minimum(*ends), np.maximum(*ends)
    if np.array_equal(rows.low, rows.high):
        diagonal = -np.where(stated, slowest, least)
        return check_sums(_with_diagonal(rows, is_move, diagonal), states, discrete=False)

    def fault(at_fault: Mask, problem: str) -> None:
        for x in np.flatnonzero(stated & at_fault)[:1]:
            raise ModelError(
                f"state {states[x]!r}: its diagonal lies in [{0 - fastest[x]:g}, "
                f"{0 - slowest[x]:g}], and its rates sum to between {least[x]:g} and {most[x]:g}, "
                f"so {problem}"
            )

    overlaps = (slowest <= most * (1 + _TOLERANCE)) & (fastest >= least * (1 - _TOLERANCE))
    fault(
        ~overlaps,
        "no row has that diagonal; rows are sources, so check for a transpose, or give zeros there",
    )
    if rows.exit_rates is not None:
        least, most = np.maximum(least, rows.exit_rates.low), np.minimum(most, rows.exit_rates.high)
    is_narrower = (slowest > least * (1 + _TOLERANCE)) | (fastest < most * (1 - _TOLERANCE))
    fault(
        is_narrower & (slowest < fastest),
        "the diagonal rules out some rows; if it should, give its range as exit_rates of "
        "from_intervals, and otherwise give zeros there",
    )


def _with_diagonal(rows: IntervalSet, is_move: Mask, diagonal: Floats) -> Matrix:
    every = np.arange(len(diagonal), dtype=np.int32)
    sources = np.concatenate([rows.pattern.sources()[is_move], every])
    pattern, order = Pattern.of(
        len(every), sources, np.append(rows.pattern.targets[is_move], every)
    )
    return Matrix(pattern, np.append(rows.low[is_move], diagonal)[order])
