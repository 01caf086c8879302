"""The names of the states, and their order."""

import numbers
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from functools import cached_property
from itertools import chain
from typing import TypeGuard, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from . import limits
from .errors import ModelError, check_nesting, unknown

T = TypeVar("T")

#: An `int` is real too, but far quicker to test for.
_REAL = (int, numbers.Real)
_NEVER_MISSING = {str, int, bool, np.str_, np.int32, np.int64}


class States:
    """State names, in matrix order."""

    def __init__(self, names: Iterable[Hashable], *, distinct: bool = False) -> None:
        if isinstance(names, str | AbstractSet) and not hasattr(names, "mapping"):
            raise ModelError(f"states is a {type(names).__name__}; give a list, in matrix order")
        if not isinstance(names, Iterable):
            raise ModelError(f"states is {names!r}; give a list of names")
        if isinstance(names, Mapping) and _are_positions(names.values()):
            names = sorted(names, key=names.__getitem__)
        names = limits.STATES.checked("the chain", names)
        names = as_list(names) if isinstance(names, np.ndarray) else names
        self.names: Sequence[Hashable] = names if isinstance(names, range) else tuple(names)
        if not self.names:
            raise ModelError("the chain has no states; give a transition, or list them in states=")
        if isinstance(names, range):
            return
        if (at := first_missing(self.names)) is not None:
            raise ModelError(
                f"{self.names[at]!r} marks a missing value, and can't be a state; fill it in, or "
                "leave out what is missing"
            )
        if not distinct and len(self._positions) < len(self):
            twice = Counter(self.names).most_common(1)[0][0]
            raise ModelError(f"the state {twice!r} is listed twice; give each its own name")

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        positions: dict[Hashable, int] = {}
        try:
            for piece in limits.pieces(len(self)):
                positions.update(zip(self.names[piece], range(len(self))[piece], strict=True))
            return positions
        except TypeError as error:
            raise ModelError(f"a state is of an {error}; use a tuple or a string") from None

    def __len__(self) -> int:
        return len(self.names)

    def find(self, state: object) -> int | None:
        """The position of `state`, if it is one."""
        if isinstance(self.names, range):
            if isinstance(state, _REAL) and state % 1 == 0:
                whole = int(cast("float", state))
                return self.names.index(whole) if whole in self.names else None
            return None
        try:
            return self._positions.get(state)
        except TypeError:
            return None

    def index(self, state: object) -> int:
        if (position := self.find(state)) is None:
            raise unknown("state", state, self.names)
        return position

    def indices(self, states: Iterable[object]) -> NDArray[np.int32]:
        return np.fromiter(map(self.index, states), np.int32)

    def indices_in(self, what: str, states: Iterable[object]) -> NDArray[np.int32]:
        """The `indices` of the states that `what` names. An error says where the name stood."""
        try:
            return self.indices(states)
        except ModelError as error:
            raise ModelError(f"{what} names an {error}") from None


def _are_positions(values: Collection[object]) -> bool:
    """Whether these are the integers from 0, in some order."""
    return set(map(repr, values)) == set(map(repr, range(len(values))))


def as_list(values: Iterable[T]) -> list[T]:
    """The entries as Python's own objects, but for times, which NumPy would make bare integers."""
    is_time = isinstance(values, np.ndarray) and values.dtype.kind in "mM"
    if hasattr(values, "tolist") and not is_time:
        return list(values.tolist())
    return list(limits.ENTRIES.checked("a sequence", values))


def is_missing(value: object) -> bool:
    """Whether `value` is None, NaN, NaT, NA or masked, or a tuple with one of the last four."""
    if isinstance(value, tuple | frozenset):
        check_nesting("a name", value)
    return _is_or_has_missing(value)


def _is_or_has_missing(value: object) -> bool:
    if isinstance(value, tuple):
        return any(entry is not None and _is_or_has_missing(entry) for entry in value)
    if value is None or value is np.ma.masked or type(value).__name__ == "NAType":
        return True
    differs = value != value  # noqa: PLR0124 (what marks NaN and NaT, of any type)
    return isinstance(differs, bool | np.bool_) and bool(differs)


def first_missing(names: Sequence[object]) -> int | None:
    """The position of the first missing value. Most lists are cleared by their types alone."""
    kinds = set(map(type, names))
    if all(issubclass(kind, tuple) for kind in kinds):
        kinds = set(map(type, chain.from_iterable(cast("Sequence[tuple[object, ...]]", names))))
    if kinds <= _NEVER_MISSING:
        return None
    return next((at for at, name in enumerate(names) if is_missing(name)), None)


def can_name(name: object) -> TypeGuard[Hashable]:
    """Whether `name` can be a state."""
    try:
        hash(name)
    except TypeError:
        return False
    return not is_missing(name)


def ordered(
    seen: Sequence[Hashable], states: Iterable[Hashable] | None
) -> tuple[States, NDArray[np.int32]]:
    """The states in order, and the position of each of the distinct names `seen`.

    Without `states`, integers are sorted and other names keep their places.
    """
    if states is not None:
        names = States(states)
        return names, names.indices(seen)
    seen = _with_integers(seen)
    if (order := _integers_sorted(seen)) is None:
        return States(seen, distinct=True), np.arange(len(seen), dtype=np.int32)
    return States([seen[i] for i in order], distinct=True), np.argsort(order).astype(np.int32)


def _with_integers(seen: Sequence[Hashable]) -> Sequence[Hashable]:
    """Floats that are all whole were integers, before they shared an array with rates or NaN."""
    kinds = {kind for kind in set(map(type, seen)) if issubclass(kind, float | np.floating)}
    values = cast("Sequence[float]", seen)
    if not kinds or not all(state.is_integer() for state in values if type(state) in kinds):
        return seen
    return [int(state) if type(state) in kinds else state for state in values]


def _integers_sorted(seen: Sequence[Hashable]) -> list[int] | None:
    """The order in which integers are sorted and other states keep their places, if any move."""
    integral: set[type] = {
        kind for kind in set(map(type, seen)) if issubclass(kind, numbers.Integral)
    }
    if not integral:
        return None
    places = [i for i, state in enumerate(seen) if type(state) in integral]
    integers = [cast("int", seen[i]) for i in places]
    fit = max(map(abs, map(int, integers))) < 2**63
    ranked = np.array(places)[np.argsort(np.array(integers, np.int64 if fit else object))]
    if np.array_equal(ranked, places):
        return None
    order = np.arange(len(seen))
    order[places] = ranked
    return list(order.tolist())
