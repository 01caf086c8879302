"""Labelled data with a source and a target: frames, dicts of rows, and dicts or series over pairs."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._base.arrays import Floats, Matrix, floats, matrix
from .._base.errors import ModelError
from .._base.scalars import number
from .._base.spelling import folded
from .._base.states import States, as_list, is_missing
from .labelled import (
    SOURCE_WORDS,
    TARGET_WORDS,
    as_pandas,
    by_name,
    check_distinct,
    counts_from_zero,
    in_order,
    is_frame,
    is_reversed,
    is_series,
    only_counts,
)
from .totals import is_total, without_totals

if TYPE_CHECKING:
    from pandas import DataFrame

#: A larger table with a total came from no cross-tabulation.
_MOST_TOTALLED_STATES = 5_000
#: The heading that pandas gives to the names of the rows, when it reads them as a column.
_UNNAMED_INDEX = "Unnamed: 0"


class NamedMatrix(NamedTuple):
    """A matrix with a name for each row and each column. They needn't be the same."""

    rows: list[Hashable]
    columns: list[Hashable]
    entries: "sp.coo_array[np.float64]"

    def on(self, what: str, states: States) -> Matrix:
        """The matrix with its rows and columns in the order of `states`."""
        rows, columns = states.indices_in(what, self.rows), states.indices_in(what, self.columns)
        places = rows[self.entries.row], columns[self.entries.col]
        return matrix(what, sp.coo_array((self.entries.data, places), shape=(len(states),) * 2))


def states_of(rows: list[Hashable], columns: list[Hashable]) -> list[Hashable]:
    """Those of a matrix, in order. Absorbing ones may have no row; the columns then give the order."""
    first, second = (columns, rows) if set(rows) < set(columns) else (rows, columns)
    return list(dict.fromkeys(first + second))


def named_matrix(what: str, given: object, states: States | None) -> NamedMatrix | None:
    """None for a matrix without names."""
    if sp.issparse(given):
        return None
    if is_frame(given := as_pandas(given)):
        return _from_frame(what, given, states)
    if isinstance(given, list | tuple):
        given = _by_source(what, given, states)
    if (named := by_pair(what, given)) is None:
        return None
    triples = list(triples_of(what, named))
    targets = list(dict.fromkeys(target for _, target, _ in triples))
    if _is_nested(named):
        sources = list(named)
    else:
        # Pairs can't list a row that is empty.
        sources = targets = list(dict.fromkeys(state for x, y, _ in triples for state in (x, y)))
    values = np.array([number(f"{what} at {x!r} -> {y!r}", value) for x, y, value in triples])
    rows = States(sources).indices(source for source, _, _ in triples)
    columns = States(targets or sources).indices(target for _, target, _ in triples)
    entries = sp.coo_array((values, (rows, columns)), shape=(len(sources), len(targets)))
    if len(sources) <= _MOST_TOTALLED_STATES and any(map(is_total, sources + targets)):
        return _from_table(what, sources, targets, entries.toarray(), states)
    return NamedMatrix(sources, targets, entries)


def by_pair(what: str, given: object) -> Mapping[Hashable, object] | None:
    """As `by_name`, with the source first in the keys of a series."""
    if is_series(given) and given.index.nlevels == 2 and is_reversed(given.index.names):
        given = given.swaplevel()
    return by_name(what, given)


def triples_of(
    what: str, named: Mapping[Hashable, object]
) -> Iterable[tuple[Hashable, Hashable, object]]:
    """The entries of ``{source: {target: value}}`` or of ``{(source, target): value}``."""
    nested = _is_nested(named)
    for key, value in named.items():
        if nested:
            row = by_name(f"the row {key!r} of {what}", value) or {}
            yield from ((key, target, entry) for target, entry in row.items())
        elif isinstance(key, tuple) and len(key) == 2:
            yield key[0], key[1], value
        else:
            raise ModelError(
                f"{what} has the key {key!r}; use (source, target) pairs, or give each source a "
                "dict of its targets"
            )


def _is_labelled_row(row: object) -> bool:
    return isinstance(row, Mapping) or is_series(row)


def _is_nested(named: Mapping[Hashable, object]) -> bool:
    return all(map(_is_labelled_row, named.values()))


def _by_source(what: str, rows: Collection[object], states: States | None) -> object:
    """A list of rows whose entries have names, as a dict of them."""
    if not any(map(_is_labelled_row, rows)):
        return rows
    states = states or States(range(len(rows)))
    if len(rows) != len(states):
        raise ModelError(f"there are {len(states)} states, but {what} has {len(rows)} rows")
    own = [getattr(row, "name", None) for row in rows]
    sources = own if set(own) == set(states.names) else states.names
    ordered = (floats(what, in_order(what, row, states, default=0.0)) for row in rows)
    return {x: dict(zip(states.names, row)) for x, row in zip(sources, ordered, strict=True)}


def _from_frame(what: str, frame: "DataFrame", states: States | None) -> NamedMatrix | None:
    cells = np.asarray(frame.to_numpy())
    columns: list[Hashable] = as_list(frame.columns)
    rows: list[Hashable] = as_list(getattr(frame, "index", range(len(cells))))
    words = {str(name).lower() for name in columns} - {str(name).lower() for name in rows}
    if words & SOURCE_WORDS and words & TARGET_WORDS:
        raise ModelError(
            f"{what} has a row for each transition; pivot it to a row for each source and a "
            "column for each target, or give rates to from_transitions"
        )
    axes = [getattr(getattr(frame, axis, None), "name", None) for axis in ("index", "columns")]
    if _UNNAMED_INDEX in columns and not isinstance(next(iter(cells.flat), ""), str):
        raise ModelError(f"{what} has a column {_UNNAMED_INDEX!r}; read it with index_col=0")
    if cells.size and all(isinstance(cell, str) for cell in cells[:, 0]):
        axes[0], rows, columns, cells = columns[0], cells[:, 0].tolist(), columns[1:], cells[:, 1:]
    if counts_from_zero(columns) and states is not None and only_counts(rows, states):
        return None
    rows, columns = _reconciled(what, rows, columns)
    if cells.dtype == object:
        cells = np.where(np.vectorize(is_missing, [bool])(cells), np.nan, cells)
    if is_reversed(axes):
        rows, columns, cells = columns, rows, cells.T
    return _from_table(what, rows, columns, floats(what, cells), states)


def _reconciled(
    what: str, rows: list[Hashable], columns: list[Hashable]
) -> tuple[list[Hashable], list[Hashable]]:
    """Headings may have been read as text where the index wasn't, and one side may be unlabelled."""
    for labels in (rows, columns):
        check_distinct(what, labels)
    spelled: dict[Hashable, Hashable] = {str(name): name for name in rows}
    known = set(rows)
    columns = [name if name in known else spelled.get(name, name) for name in columns]
    if known.isdisjoint(columns) and len(rows) == len(columns):
        if counts_from_zero(rows):
            return columns, columns
        if counts_from_zero(columns):
            return rows, rows
        if set(rows) == set(range(len(rows))):
            raise ModelError(
                f"{what} has named columns, but rows that are numbered out of order; name them too"
            )
    by_spelling = {folded(name): name for name in known.difference(columns)}
    for name in (name for name in columns if name not in known):
        if (twin := by_spelling.get(folded(name))) is not None:
            raise ModelError(
                f"{what} has the row {twin!r} but the column {name!r}; spell them alike"
            )
    return rows, columns


def _from_table(
    what: str, rows: list[Hashable], columns: list[Hashable], table: Floats, states: States | None
) -> NamedMatrix:
    kept = without_totals(what, rows, columns, table, set(states.names if states else ()))
    rows, columns = list(compress(rows, kept[0])), list(compress(columns, kept[1]))
    table = table[np.ix_(*kept)]
    for x, y in np.argwhere(np.isnan(table))[:1]:
        raise ModelError(
            f"transition {rows[x]!r} -> {columns[y]!r}: {what} has no value here (nan); fill it "
            "in, with 0 if there is no such transition"
        )
    return NamedMatrix(rows, columns, sp.coo_array(table))
