"""Users' arrays and matrices, copied into the forms that the core takes."""

from collections.abc import Collection
from typing import NamedTuple, TypeAlias, TypeGuard, TypeVar, cast

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .._core import order_by_source
from . import limits
from .errors import ModelError
from .scalars import number

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Integers: TypeAlias = NDArray[np.integer]
#: The numbers of states, as the core takes them.
Indices: TypeAlias = NDArray[np.int32]


ColumnsT = TypeVar("ColumnsT", bound=NamedTuple)


class Ends(NamedTuple):
    """The two ends of each of some intervals."""

    low: Floats
    high: Floats


class Pattern(NamedTuple):
    """Where a square sparse matrix has entries, by row. A position may be listed twice."""

    offsets: NDArray[np.int64]
    targets: NDArray[np.int32]

    @classmethod
    def of(cls, size: int, sources: Integers, targets: Integers) -> tuple["Pattern", Integers]:
        """The pattern of entries in any order, and the order that sorts them into it."""
        order = order_by_source(sources.astype(np.uint32), size).view(np.intp)
        offsets = np.zeros(size + 1, np.int64)
        np.cumsum(np.bincount(sources, minlength=size), out=offsets[1:])
        return cls(offsets, targets[order].astype(np.int32, copy=False)), order

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def sources(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.offsets))

    def pair_keys(self) -> NDArray[np.int64]:
        return pair_keys(self.sources(), self.targets, self.size)


class Matrix(NamedTuple):
    """A precise square matrix."""

    pattern: Pattern
    entries: Floats

    def sparse(self) -> "sp.csr_array[np.float64]":
        """A view for SciPy."""
        (offsets, targets), size = self.pattern, self.pattern.size
        indptr = offsets.astype(np.int32) if len(targets) <= np.iinfo(np.int32).max else offsets
        return sp.csr_array((self.entries, targets, indptr), shape=(size, size))


def floats(what: str, given: object) -> Floats:
    """A new array of real numbers."""
    if isinstance(given, range):
        limits.ENTRIES.check(what, limits.length_of(given))
    try:
        if _has_masked(given):
            problem = "masked entries"
        elif (array := np.asarray(given)).dtype.kind in "biuf":
            return array.astype(np.float64)
        elif array.dtype == object:
            entries = [number(f"an entry of {what}", entry) for entry in array.flat]
            return np.array(entries).reshape(array.shape)
        else:
            problem = f"entries of type {array.dtype}"
    except ModelError:
        raise
    except (TypeError, ValueError, OverflowError):
        problem = "rows of unequal length, or entries that aren't numbers"
    raise ModelError(f"{what} has {problem}; give a regular array of real numbers")


def _has_masked(given: object) -> bool:
    """NumPy forgets the masks of the arrays in a list."""
    if isinstance(given, list | tuple) and given and not isinstance(given[0], float | int):
        return any(map(np.ma.is_masked, given))
    return bool(np.ma.is_masked(given))


def sparse_or_floats(what: str, given: object) -> "Floats | sp.csr_array[np.float64]":
    """A sparse matrix as it is, in whichever format, and anything else as `floats`."""
    return cast("sp.csr_array[np.float64]", given) if sp.issparse(given) else floats(what, given)


def matrix(what: str, given: object) -> Matrix:
    """A new matrix with sorted, distinct positions."""
    source = sparse_or_floats(what, given)
    shape = source.shape
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        raise ModelError(f"{what} has shape {shape}; give a square matrix, a row for each state")
    limits.STATES.check(what, shape[0])
    if isinstance(source, np.ndarray):
        blocks = [sp.csr_array(source[rows]) for rows in limits.pieces(*shape)]
        result = blocks[0] if len(blocks) == 1 else sp.csr_array(sp.vstack(blocks, "csr"))
    elif source.format == "csr":
        parts = (floats(what, source.data), source.indices.copy(), source.indptr.copy())
        result = sp.csr_array(parts, shape=shape)
    else:
        # Converted before repeated entries are added, so that small integers can't overflow.
        entries = source.tocoo()
        result = sp.csr_array((floats(what, entries.data), (entries.row, entries.col)), shape=shape)
    result.sum_duplicates()
    pattern = Pattern(result.indptr.astype(np.int64), result.indices.astype(np.int32, copy=False))
    return Matrix(pattern, result.data)


def aligned(lower: Matrix, upper: Matrix) -> tuple[Pattern, Floats, Floats]:
    """The entries of two matrices on the union of their patterns."""
    size = lower.pattern.size
    if all(np.array_equal(lower.pattern[part], upper.pattern[part]) for part in (0, 1)):
        return lower.pattern, lower.entries, upper.entries
    keys = [lower.pattern.pair_keys(), upper.pattern.pair_keys()]
    union = np.union1d(*keys)
    low, high = np.zeros((2, len(union)))
    low[np.searchsorted(union, keys[0])] = lower.entries
    high[np.searchsorted(union, keys[1])] = upper.entries
    return Pattern.of(size, union // size, union % size)[0], low, high


def concatenated(first: ColumnsT, *others: ColumnsT) -> ColumnsT:
    """Named tuples of columns, one after another."""
    return first._make(map(np.concatenate, zip(first, *others, strict=True)))


def pair_keys(sources: Integers, targets: Integers, size: int) -> NDArray[np.int64]:
    """One number for each pair of a source and a target, among `size` states."""
    return sources.astype(np.int64) * size + targets


def ranks_of(keys: Integers) -> NDArray[np.int32]:
    """For each entry, how many earlier ones have the same key."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), np.int32)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


def is_array(value: object) -> TypeGuard[Collection[object]]:
    """Whether `value` has an entry for each state. A tuple doesn't: it may be a state."""
    return isinstance(value, list | np.ndarray | range) or getattr(value, "ndim", 0) > 0
