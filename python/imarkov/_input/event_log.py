"""A data frame with a row for each change of state, reduced to counts."""

import datetime
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arrays import Mask
from .._base.durations import TimeUnit
from .._base.errors import ModelError, unknown
from .._base.scalars import LARGEST_INPUT
from .._base.states import States, as_list, can_name
from .._core import LogCounts, Time, log_counts
from .labelled import check_distinct, is_series
from .log_times import Clock, Instants, on_one_clock, typed_times
from .observations import Counts


class Headings(NamedTuple):
    """Where a log has each thing, as the user gave it."""

    id: Hashable | None
    time: Hashable
    state: Hashable
    end: object


class _Columns(NamedTuple):
    """A log as the core takes it."""

    ids: NDArray[np.uint32]
    times: Instants
    states: NDArray[np.uint32]
    ends: Instants | None
    unit: float


class _Log:
    """The frame, which names a row in each refusal."""

    def __init__(self, frame: object, headings: Headings) -> None:
        if isinstance(frame, Mapping):
            try:
                frame = pd.DataFrame(dict(frame))
            except ValueError:
                raise ModelError("the log is a dict; give it columns of equal length") from None
        if not isinstance(frame, pd.DataFrame):
            raise ModelError(f"the log is a {type(frame).__name__}; give a pandas data frame")
        if not len(frame):
            raise ModelError("the log has no rows; give one for each change of state")
        self.frame, self.headings = frame, headings
        self.ids = None if headings.id is None else self.column(headings.id)
        self.times, self.states = self.column(headings.time), self.column(headings.state)
        if len(set(headings[:3])) < len(headings[:3]):
            raise ModelError("two of id, time and state name one column; give each its own")

    def has(self, heading: object) -> bool:
        return can_name(heading) and (heading in self.frame or heading in self.frame.index.names)

    def column(self, heading: object) -> "pd.Series[Any]":
        """A column, or a level of the index."""
        frame: Any = self.frame
        if not isinstance(heading, Hashable):
            raise ModelError(f"a {type(heading).__name__} names no column; give one heading")
        if not self.has(heading):
            raise unknown("column", heading, [*frame, *filter(None, frame.index.names)])
        values = frame[heading] if heading in frame else frame.index.get_level_values(heading)
        if values.ndim > 1:
            raise ModelError(f"the log has several columns {heading!r}; rename all but one")
        return pd.Series(values)

    def row(self, at: int) -> str:
        label = as_list(self.frame.index[at : at + 1])[0]
        return f"row {label!r}" + ("" if self.frame.index.is_unique else f" (position {at})")

    def who(self, at: int) -> str:
        return "the unit" if self.ids is None else f"{self.ids.name} {_cell(self.ids, at)!r}"

    def refuse(self, are_wrong: Any, column: "pd.Series[Any]", problem: str) -> None:
        for at in np.flatnonzero(are_wrong)[:1]:
            value = _cell(column, at)
            shown = repr(value) if isinstance(value, str) else value
            raise ModelError(f"{self.row(at)}: {column.name} is {shown}{problem}")

    def refuse_missing(self, are_missing: Any, column: "pd.Series[Any]") -> None:
        self.refuse(are_missing, column, ", a missing value; fill it in, or drop the row")

    def numbered(self, column: "pd.Series[Any]") -> tuple[NDArray[np.uint32], "pd.Index[Any]"]:
        """The number of each row's value, and the distinct values in order of appearance."""
        try:
            numbers, values = pd.factorize(column)
        except TypeError:
            problem = "; use a number, a string or a tuple"
            self.refuse([not can_name(value) for value in column], column, problem)
            raise
        self.refuse_missing(np.append(_missing(values), True)[numbers], column)
        if values.dtype.kind in "OU":
            self._check_spelling(column, numbers, [str(value).strip() for value in as_list(values)])
        return numbers.astype(np.uint32), values

    def _check_spelling(self, column: "pd.Series[Any]", numbers: Any, texts: list[str]) -> None:
        """Refuses blanks, and distinct values that read alike. `texts` has one for each number."""
        self.refuse_missing(np.array([not text for text in texts])[numbers], column)
        seen: dict[str, int] = {}
        for number, text in enumerate(texts):
            if (earlier := seen.setdefault(text, number)) != number:
                first, at = (int(np.argmax(numbers == each)) for each in (earlier, number))
                raise ModelError(
                    f"{self.row(at)}: {column.name} is {_cell(column, at)!r}, but {self.row(first)} "
                    f"has {_cell(column, first)!r}; write them alike if they are one, or else "
                    "rename one"
                )


def _missing(values: "pd.Series[Any] | pd.Index[Any]") -> Mask:
    """Floats with a mask may hold NaN too, which pandas doesn't count as missing."""
    if values.dtype.kind == "f":
        return np.isnan(values.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(pd.isna(values.array))


def _cell(column: "pd.Series[Any]", at: int | np.integer) -> object:
    return as_list(column.iloc[int(at) : int(at) + 1])[0]


@dataclass
class _LoggedCounts(Counts):
    log: _Log
    tally: LogCounts
    #: The states, by the numbers that the tally has for them.
    names: list[Hashable]

    def place(self, source: Hashable, target: Hashable) -> str:
        x, y = self.names.index(source), self.names.index(target)
        at = self.tally.rows[(self.tally.sources == x) & (self.tally.targets == y)][0]
        return f"{self.log.row(at)}, of {self.log.who(at)}"

    def doubts(self, states: States, absorbing: Mask) -> Iterator[str]:
        are_left = ~absorbing[states.indices(self.names)]

        def first(rows: list[int | None]) -> int | None:
            return min(
                (at for at in np.array(rows, object)[are_left] if at is not None), default=None
            )

        log, tally = self.log, self.tally
        gap, repeat, last = first(tally.gaps), first(tally.repeats), first(tally.last_entries)
        if gap is not None and repeat is not None:
            yield (
                f"{log.who(gap)} is taken to stay in its state for the steps that have no row, "
                f"after {log.row(gap)}, though {log.row(repeat)} shows that the log lists stays "
                "too; give a new id after steps that weren't watched, or drop the repeated rows"
            )
        elif last is not None and (self.time_spent is not None or gap is not None):
            yield (
                f"the last stay of {log.who(last)}, from {log.row(last)}, isn't counted, nor is "
                "any like it, which makes moves look more frequent than they are; give end=, the "
                "time at which watching stopped, or absorbing= for a state that is never left"
            )


def counts_of_log(
    frame: object,
    headings: Headings,
    names: Iterable[Hashable] | None,
    unit: TimeUnit | None,
    *,
    discrete: bool,
) -> tuple[Counts, Iterable[Hashable] | None]:
    """The counts, and the order of the states if `names` or a categorical column gives one."""
    log = _Log(frame, headings)
    states, distinct = log.numbered(log.states)
    seen = as_list(distinct)
    if names is not None:
        known = States(names)
        are_unknown = np.array([known.find(state) is None for state in seen])
        log.refuse(are_unknown[states], log.states, ", which states= lacks; list it there")
    elif isinstance(log.states.dtype, pd.CategoricalDtype):
        names = as_list(log.states.cat.categories)
    ids, clock = _ids_and_clock(log, unit, discrete=discrete)
    columns = _Columns(ids, clock.times, states, clock.ends, clock.unit)
    tally = log_counts(Time.DISCRETE if discrete else Time.CONTINUOUS, columns, len(seen))
    _check_consistent(log, tally)
    moves = zip(tally.sources.tolist(), tally.targets.tolist(), tally.counts.tolist(), strict=True)
    counts = {(seen[x], seen[y]): count for x, y, count in moves}
    stays = dict(zip(seen, tally.time_spent.tolist(), strict=True))
    if discrete:
        counts |= {(state, state): steps for state, steps in stays.items()}
    time_spent = None if discrete else stays
    return _LoggedCounts(dict.fromkeys(_sorted(seen)), counts, time_spent, log, tally, seen), names


def _sorted(states: list[Any]) -> list[Hashable]:
    """In an order that doesn't depend on that of the rows."""
    try:
        return sorted(states)
    except TypeError:
        return sorted(states, key=repr)


def _ids_and_clock(
    log: _Log, unit: TimeUnit | None, *, discrete: bool
) -> tuple[NDArray[np.uint32], Clock]:
    if log.ids is None:
        ids, distinct = np.zeros(len(log.times), np.uint32), pd.Index([None])
    else:
        ids, distinct = log.numbered(log.ids)
    log.refuse_missing(_missing(log.times), log.times)
    ends = None if log.headings.end is None else _ends(log, ids, distinct)
    clock = on_one_clock(log.times, ends, unit, discrete=discrete)
    if clock.times.dtype == np.float64:
        log.refuse(~(np.abs(clock.times) <= LARGEST_INPUT), log.times, "; give a time within 1e100")
    if ends is not None and clock.ends is not None:
        for at in np.flatnonzero(clock.times > clock.ends[ids])[:1]:
            raise ModelError(
                f"{log.row(at)}: {log.times.name} is {_cell(log.times, at)}, after the end at "
                f"{_cell(ends, ids[at])}; drop the row, or give a later end"
            )
        if clock.ends.max() > LARGEST_INPUT:
            raise ModelError(f"end is {clock.ends.max()}; give the time at which watching stopped")
    return ids, clock


def _ends(log: _Log, ids: NDArray[np.uint32], distinct: "pd.Index[Any]") -> "pd.Series[Any]":
    """For each id, from a column, a mapping or one time."""
    end: Any = log.headings.end
    if isinstance(end, str) and log.has(end):
        return _ends_in_column(log, log.column(end), ids, len(distinct))
    if log.has(end) and end not in log.headings[:3]:
        raise ModelError(f"end is {end!r}, a time but also a column; name the columns with text")
    if is_series(end) and _is_column(end, log):
        return _ends_in_column(log, end, ids, len(distinct))
    if isinstance(end, Mapping) or is_series(end):
        by_id = _as_series(dict(end)) if isinstance(end, Mapping) else end
        if not by_id.index.is_unique:
            check_distinct("end", as_list(by_id.index))
        places = by_id.index.get_indexer(distinct)
        for at in np.flatnonzero(np.append(_missing(by_id), True)[places][ids])[:1]:
            raise ModelError(f"{log.row(at)}: end has no time for {log.who(at)}; give one")
        return by_id.iloc[places]
    if isinstance(end, str):
        with suppress(ValueError):
            end = datetime.datetime.fromisoformat(end)
    if isinstance(end, str) or not pd.api.types.is_scalar(end) or pd.isna(end):
        shown = repr(end) if pd.api.types.is_scalar(end) else f"a {type(end).__name__}"
        raise ModelError(
            f"end is {shown}; give a time such as '2024-12-31', the name of a column, or "
            "{id: time}"
        )
    return _as_series([end]).repeat(len(distinct))


def _as_series(ends: Any) -> "pd.Series[Any]":
    try:
        series: pd.Series[Any] = pd.Series(ends)
    except (ValueError, TypeError, OverflowError) as error:
        raise ModelError(
            f"end has a time that pandas can't hold ({error}); give it in days or a finer unit"
        ) from None
    return series


def _is_column(end: "pd.Series[Any]", log: _Log) -> bool:
    """Whether a series has a value for each row, rather than for each id."""
    if end.index.name is not None and end.index.name == log.headings.id and end.index.is_unique:
        return False
    if end.index.equals(log.frame.index):
        return True
    is_indexed_by_id = log.ids is not None and log.frame.index.equals(pd.Index(log.ids))
    labels, rows = end.index.to_flat_index(), log.frame.index.to_flat_index()
    if not is_indexed_by_id and labels.isin(rows).any():
        raise ModelError(
            "end is a series that may be by row or by id; make it a column, or give .to_dict()"
        )
    return False


def _ends_in_column(
    log: _Log, column: "pd.Series[Any]", ids: NDArray[np.uint32], count: int
) -> "pd.Series[Any]":
    column = column.rename("end") if column.name is None else column
    log.refuse_missing(_missing(column), column)
    values, _ = pd.factorize(typed_times("end", column))
    firsts = np.full(count, len(ids))
    np.minimum.at(firsts, ids, np.arange(len(ids)))
    for at in np.flatnonzero(values != values[firsts][ids])[:1]:
        raise ModelError(
            f"{log.row(at)}: {column.name} is {_cell(column, at)}, but {log.row(firsts[ids[at]])} "
            f"gives {log.who(at)} another; give each id one end, when its watching stopped"
        )
    return column.iloc[firsts]


def _check_consistent(log: _Log, tally: LogCounts) -> None:
    if tally.clash is not None:
        first, second = tally.clash
        raise ModelError(
            f"{log.row(first)} and {log.row(second)} put {log.who(first)} in both "
            f"{_cell(log.states, first)!r} and {_cell(log.states, second)!r} at "
            f"{_cell(log.times, first)}; drop one, or give finer times"
        )
    if tally.uneven is not None:
        at, following = tally.uneven
        until = "the end" if following is None else log.row(following)
        raise ModelError(
            f"{log.row(at)}: from {_cell(log.times, at)} to {until} is no whole number of steps; "
            "use a ContinuousChain, or give periods, as from .dt.to_period('M'), or count the steps"
        )
