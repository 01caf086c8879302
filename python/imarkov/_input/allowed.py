"""The option `allowed`: the transitions that can happen, as pairs, as a mask or by source."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._base.arrays import Matrix, Pattern, is_array, matrix
from .._base.errors import ModelError
from .._base.states import States, as_list
from .labelled import SOURCE_WORDS, TARGET_WORDS, as_pandas, counts_from_zero, is_frame, is_series
from .matrices import check_rows
from .named_matrices import named_matrix
from .observations import indices_of_seen

_FORMS = "give (source, target) pairs, {source: [targets]}, or a square mask of Booleans"
_FLAGS = (bool, np.bool_)


def allowed_moves(given: object, states: States, absorbing: object, *, is_ordered: bool) -> Pattern:
    """The allowed transitions from one state to another.

    A mask without names needs states whose order the user chose, which `is_ordered` says.
    """
    given = as_pandas(given)
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise ModelError(f"allowed is {given!r}; {_FORMS}")
    if not (isinstance(given, Mapping) or hasattr(given, "to_numpy") or sp.issparse(given)):
        given = given if isinstance(given, np.ndarray) and given.ndim == 2 else as_list(given)
    if (pairs := _pairs(given, states)) is not None:
        ends = ((pair[end] for pair in pairs) for end in (0, 1))
        sources, targets = (indices_of_seen("allowed", names, states) for names in ends)
    else:
        pattern, entries = _mask(given, states, absorbing, is_ordered=is_ordered)
        sources, targets = pattern.sources()[entries != 0], pattern.targets[entries != 0]
    moves = sources != targets
    return Pattern.of(len(states), sources[moves], targets[moves])[0]


def _pairs(given: Any, states: States) -> list[Any] | None:
    """None for a mask."""
    if is_frame(given):
        return _pairs_in_columns(given)
    if isinstance(given, Mapping):
        return _pairs_by_source(given.items()) if all(map(_is_list, given.values())) else None
    if is_series(given):
        is_listing = given.dtype == object and given.index.nlevels == 1
        return _pairs_in_series(given, states) if is_listing else None
    if sp.issparse(given) or _is_mask(given, states):
        return None
    pairs = as_list(given)
    for pair in pairs:
        if not _is_pair(pair):
            raise ModelError(f"allowed has the entry {pair!r}; {_FORMS}")
    return pairs


def _is_list(entry: object) -> bool:
    is_flat = getattr(entry, "ndim", 1) > 0 and not is_series(entry)
    return (
        is_flat and isinstance(entry, Collection) and not isinstance(entry, str | bytes | Mapping)
    )


def _is_pair(entry: object) -> bool:
    return isinstance(entry, tuple | list | np.ndarray) and _is_list(entry) and len(entry) == 2


def _pairs_in_series(series: Any, states: States) -> list[Any]:
    """Its index has the sources, unless that only numbers a column of pairs."""
    labels, entries = as_list(series.index), as_list(series)
    for label, entry in zip(labels, entries, strict=True):
        if not _is_list(entry):
            raise ModelError(f"allowed has the entry {entry!r} at {label!r}; {_FORMS}")
    may_count = (
        series.index.dtype.kind in "iu" and str(series.index.name).lower() not in SOURCE_WORDS
    )
    if not (may_count and all(map(_is_pair, entries))):
        return _pairs_by_source(zip(labels, entries, strict=True))
    if any(states.find(label) is not None for label in labels):
        raise ModelError(
            "allowed is a series that may hold pairs, or the targets of each source; give "
            ".tolist() for pairs, or .to_dict() for targets"
        )
    return entries


def _pairs_in_columns(frame: Any) -> list[Any] | None:
    source, target = (
        [name for name in frame.columns if str(name).lower() in words]
        for words in (SOURCE_WORDS, TARGET_WORDS)
    )
    if len(frame.columns) == 2 and len(source) == len(target) == 1:
        return list(zip(as_list(frame[source[0]]), as_list(frame[target[0]]), strict=True))
    return None


def _pairs_by_source(rows: Iterable[tuple[Hashable, Any]]) -> list[Any]:
    pairs = [(source, target) for source, row in rows for target in row]
    if any(isinstance(y, _FLAGS) and not isinstance(x, _FLAGS) for x, y in pairs):
        raise ModelError(f"allowed has Booleans in place of a source's targets; {_FORMS}")
    return pairs


def _is_mask(rows: Any, states: States) -> bool:
    """Whether a list or an array is a mask. One with two columns may be pairs too."""
    if not len(rows) or not all(is_array(row) or isinstance(row, tuple) for row in rows):
        return False
    if any(len(row) != 2 for row in rows):
        return all(len(row) == len(rows) for row in rows)
    cells = [cell for row in rows for cell in as_list(row)]
    if not len(rows) == len(states) == 2 or not all(cell in (0, 1) for cell in cells):
        return False
    are_flags = all(isinstance(cell, _FLAGS) for cell in cells)
    if set(states.names) != {0, 1} or (are_flags and not isinstance(states.names[0], _FLAGS)):
        return True
    if not all(isinstance(row, tuple) for row in rows):
        raise ModelError("allowed may be two pairs or a mask; give pairs as a list of tuples")
    return False


def _mask(given: object, states: States, absorbing: object, *, is_ordered: bool) -> Matrix:
    if (table := named_matrix("allowed", given, states)) is not None:
        mask = table.on("allowed", states)
        if is_frame(given):
            check_rows("allowed", table.rows, states, absorbing)
    else:
        mask = matrix("allowed", given)
        if mask.pattern.size != len(states):
            raise ModelError(
                f"there are {len(states)} states, but allowed has {mask.pattern.size} rows"
            )
        if not (is_ordered or counts_from_zero(states.names)):
            raise ModelError(
                "allowed is a mask without names; give their order in states=, or give pairs"
            )
    for at in np.flatnonzero((mask.entries != 0) & (mask.entries != 1))[:1]:
        source = states.names[mask.pattern.sources()[at]]
        target = states.names[mask.pattern.targets[at]]
        raise ModelError(
            f"transition {source!r} -> {target!r}: allowed has {mask.entries[at]:g}; give True or "
            "False"
        )
    return mask
