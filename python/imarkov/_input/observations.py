"""Observed paths and tables of counts, reduced to what an estimate needs."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._base import limits
from .._base.arrays import Indices, Mask
from .._base.durations import TimeUnit, duration, durations
from .._base.errors import ModelError, reworded
from .._base.scalars import LARGEST_INPUT
from .._base.states import States, as_list, can_name
from .labelled import by_name, is_frame
from .matrices import on_states
from .named_matrices import named_matrix
from .totals import without_total


@dataclass
class Counts:
    """All that an estimate needs from the data. `seen` lists every state, in order of appearance."""

    seen: dict[Hashable, None]
    counts: Mapping[tuple[Hashable, Hashable], float]
    time_spent: Mapping[Hashable, float] | None

    def place(self, source: Hashable, target: Hashable) -> str:
        """Where the data have this transition."""
        return f"the count {self.counts[source, target]:g}"

    def doubts(self, states: States, absorbing: Mask) -> Iterable[str]:
        """How the data may have been meant otherwise than they were read."""
        return ()


@dataclass
class _PathCounts(Counts):
    #: The states that each path visits.
    visits: list[list[Hashable]]

    def place(self, source: Hashable, target: Hashable) -> str:
        return next(
            f"path {i}, entry {j}"
            for i, visited in enumerate(self.visits)
            for j, move in enumerate(pairwise(visited), 1)
            if move == (source, target)
        )


def counts_of_paths(paths: object, unit: TimeUnit | None, *, discrete: bool) -> Counts:
    """Count the transitions in `paths`, and in continuous time the time spent in each state."""
    seen: dict[Hashable, None] = {}
    counts: Counter[tuple[Hashable, Hashable]] = Counter()
    stays: dict[Hashable, list[float]] = {}
    visits = []
    item = "states" if discrete else "(state, time spent) pairs"
    for i, given in enumerate(as_sequence("paths", paths, "a list of paths")):
        path = as_sequence(
            f"path {i}", given, f"a list of {item}, and write a single path as [path]"
        )
        sojourns = [] if discrete else [_sojourn(i, j, pair, unit) for j, pair in enumerate(path)]
        visited = _checked_states(i, path if discrete else [state for state, _ in sojourns])
        visits.append(visited)
        for piece in limits.pieces(len(visited)):
            seen.update(dict.fromkeys(visited[piece]))
            counts.update(pairwise(visited[piece.start : piece.stop + 1]))
        for state, time in sojourns:
            stays.setdefault(state, []).append(time)
    if not seen:
        raise ModelError(f"the paths are empty; give a list of paths, each a list of {item}")
    time_spent = None if discrete else {state: math.fsum(t) for state, t in stays.items()}
    return _PathCounts(seen, counts, time_spent, visits)


def indices_of_seen(what: str, names: Iterable[object], states: States) -> Indices:
    """The numbers of the states that the option `what` names, and that the data may lack."""
    try:
        return states.indices_in(what, names)
    except ModelError as error:
        raise reworded(error, after=" (list in states= any that the data lack)") from None


def as_sequence(what: str, given: object, remedy: str) -> list[object]:
    """The entries of anything that has them in an order."""
    if (
        is_frame(given)
        or isinstance(given, str | bytes | Mapping | set | frozenset)
        or not isinstance(given, Iterable)
    ):
        shown = repr(given) if np.isscalar(given) else f"a {type(given).__name__}"
        raise ModelError(f"{what} is {shown}; give {remedy}")
    return as_list(given)


def _sojourn(
    path: int, position: int, pair: object, unit: TimeUnit | None
) -> tuple[Hashable, float]:
    place = f"path {path}, entry {position}"
    if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
        raise ModelError(
            f"{place} is {pair!r}; give a (state, time spent) pair, and write a single path as [path]"
        )
    time = duration(f"{place}: the time spent in {pair[0]!r}", pair[1], unit)
    if not (0 <= time <= LARGEST_INPUT or time == math.inf):
        raise ModelError(
            f"{place}: the time spent in {pair[0]!r} is {time}; give 0 to 1e100, or inf"
        )
    return pair[0], time


def _checked_states(path: int, visited: list[object]) -> list[Hashable]:
    try:
        if all(map(can_name, set(visited))):
            return visited
    except TypeError:
        pass
    position, state = next(entry for entry in enumerate(visited) if not can_name(entry[1]))
    raise ModelError(
        f"path {path}, entry {position}: {state!r} can't be a state; use a number, a string or a "
        "tuple, and split a path where a value is missing"
    )


def counts_of_table(
    counts: object,
    time_spent: object,
    names: Iterable[Hashable] | None,
    absorbing: object,
    unit: TimeUnit | None,
) -> Counts:
    """Read a table of counts, with names or without. A state may lack a row, if it never moved."""
    what, states = "the table of counts", None if names is None else States(names)
    if (table := named_matrix(what, counts, states)) is not None:
        rows, columns, entries = table
        seen = dict.fromkeys(rows + columns)
    else:
        states, (square,) = on_states({what: counts}, names, absorbing)
        rows = columns = list(states.names)
        entries, seen = square.sparse().tocoo(), dict.fromkeys(rows)
    places = zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True)
    by_pair = {(rows[x], columns[y]): count for x, y, count in places}
    times = None
    if time_spent is not None:
        known = {*seen, *(states.names if states else ())}
        times = without_total(_times_spent(time_spent, states, unit), known)
    return Counts(seen | dict.fromkeys(times or ()), by_pair, times)


def _times_spent(
    given: object, states: States | None, unit: TimeUnit | None
) -> dict[Hashable, float]:
    if (named := by_name("time_spent", given, states)) is not None:
        return {s: duration(f"the time spent in {s!r}", time, unit) for s, time in named.items()}
    if states is None:
        raise ModelError(
            "the counts are by name; give time_spent as {state: time}, or give states="
        )
    if (times := durations("time_spent", given, unit)).shape != (len(states),):
        raise ModelError(
            f"time_spent has shape {times.shape}; give a time for each of the {len(states)} states"
        )
    return dict(zip(states.names, times.tolist(), strict=True))
