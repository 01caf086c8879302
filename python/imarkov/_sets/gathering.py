"""Rows of several sets of intervals or parameters, as one such set."""

from collections.abc import Sequence
from typing import NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats, Indices, Integers, Pattern, concatenated
from .._input.parameters import Parameter
from .kinds import NO_MONOMIAL, IntervalSet, MatrixSet, ParametricSet, ParametricTerms


class _Terms(NamedTuple):
    """As in `ParametricTerms`, with the row that each is gathered into."""

    rows: Integers
    targets: Integers
    first: Floats
    second: Floats
    indices: NDArray[np.int64]


def gathered(
    sets: Sequence[MatrixSet],
    set_of: Indices,
    row_of: Indices,
    owners: Indices,
    skipped: int,
    discrete: bool,
) -> IntervalSet | ParametricSet | None:
    """The set that has, after `skipped` empty rows, row ``row_of[i]`` of ``sets[set_of[i]]`` for each i.

    That is a row of the state ``owners[i]``. There is none if some set can't be listed.
    """
    listed = [rows for rows in sets if _is_listed(rows)]
    if len(listed) < len(sets):
        return None
    parameters: dict[Parameter, int] = {}
    monomials: list[list[int]] = []
    parts = []
    for number, rows in enumerate(listed):
        places = np.flatnonzero(set_of == number)
        parts.append(_terms(rows, places, row_of[places], len(monomials)))
        if isinstance(rows, ParametricSet):
            numbers = [parameters.setdefault(p, len(parameters)) for p in rows.parameters]
            monomials += [[numbers[p] for p in monomial] for monomial in rows.terms.monomials]
    terms = concatenated(*parts)
    terms = _with_loops(terms, owners) if discrete else _without_loops(terms, owners)
    pattern, order = Pattern.of(skipped + len(owners), skipped + terms.rows, terms.targets)
    first, second = terms.first[order], terms.second[order]
    if not monomials:
        return IntervalSet(discrete, pattern, first, second)
    table = ParametricTerms(discrete, pattern, first, second, terms.indices[order], monomials)
    return ParametricSet(table, tuple(parameters))


def _is_listed(rows: MatrixSet) -> TypeGuard[IntervalSet | ParametricSet]:
    return isinstance(rows, ParametricSet) or (isinstance(rows, IntervalSet) and rows.is_box)


def _terms(
    rows: IntervalSet | ParametricSet, places: Integers, wanted: Indices, first_monomial: int
) -> _Terms:
    """Those of the `wanted` rows, which go to these `places`."""
    pattern = rows.pattern if isinstance(rows, IntervalSet) else rows.terms.pattern
    starts, lengths = pattern.offsets[wanted], np.diff(pattern.offsets)[wanted]
    at = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
    if isinstance(rows, IntervalSet):
        first, second, indices = rows.low[at], rows.high[at], np.full(len(at), NO_MONOMIAL)
    else:
        first, second, own = rows.terms.first[at], rows.terms.second[at], rows.terms.indices[at]
        indices = np.where(own == NO_MONOMIAL, NO_MONOMIAL, own + first_monomial)
    return _Terms(np.repeat(places, lengths), pattern.targets[at], first, second, indices)


def _with_loops(terms: _Terms, owners: Indices) -> _Terms:
    """An empty row of probabilities stays in its state, which may no longer have the row's number."""
    has_mass = (terms.first != 0) | (terms.second != 0)
    empty = np.flatnonzero(np.bincount(terms.rows[has_mass], minlength=len(owners)) == 0)
    ones = np.ones(len(empty))
    loops = _Terms(empty, owners[empty], ones, ones, np.full(len(empty), NO_MONOMIAL))
    return concatenated(terms, loops)


def _without_loops(terms: _Terms, owners: Indices) -> _Terms:
    """A rate to the state itself has no effect, and may be a negative diagonal."""
    moves = terms.targets != owners[terms.rows]
    return _Terms._make(column[moves] for column in terms)
