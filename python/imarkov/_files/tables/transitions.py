"""A table with a row for each transition."""

from collections.abc import Collection, Hashable
from fractions import Fraction

import numpy as np

from ..._base.arrays import Indices
from ..._base.spelling import appearance
from ..._base.states import ordered
from ..._input.matrices import can_sum_to
from ..contents import Contents, Entries
from ..input_file import InputFile
from .actions import choices_in, rewards_in
from .columns import Columns
from .grid import Grid
from .intervals import Intervals, ValueColumns
from .notes import check_spread
from .rows import Rows
from .unread import check_alternatives, check_ranges, check_unheaded, check_units


def read(grid: Grid, header: int, file: InputFile, declared: Collection[Hashable]) -> Contents:
    """The table under the row `header`. `declared` are names that are known to be states."""
    columns = Columns(grid, header, file)
    stated = columns.stated_kind()
    rows = Rows(columns, file, declared)
    check_unheaded(columns, rows.values, rows.grid, rows.kept, file)
    check_alternatives(columns, rows)
    intervals = Intervals(_values(columns, rows), file)
    if not intervals.times:
        check_units(columns, rows, file)
    check_ranges(columns, rows, intervals, file)
    check_spread(rows.notes, intervals.low, intervals.high, file)

    seen, places = rows.pairs.numbered(rows.kept)
    states, position = ordered(seen, None)
    sources, targets = position[places].T.copy()
    entries = Entries(sources, targets, intervals.low, intervals.high, rows.lines)
    stated_discrete = bool(stated) or file.kind == "probabilities"
    choices, choice_of = choices_in(columns, rows, entries, file, discrete=stated_discrete)
    between_states, entries = entries, entries._replace(sources=choice_of)
    # Values per unit of time are rates, unless they sum as probabilities do.
    if stated is None and file.kind is None and intervals.time:
        stated = None if can_sum_to(1, entries.sources, entries.low, entries.high) else False
    if stated is False and file.kind is None and _look_like_probabilities(entries, sources):
        raise columns.fault(
            "each state has a self-loop, and its values sum to 1; head probabilities with "
            "'probability', or give kind 'rates'"
        )
    remedy = "put 'rate' or 'probability' in the headings"
    discrete = file.is_discrete(stated, remedy, columns.line)
    if discrete and len(intervals.times) > 1:
        raise columns.fault("probabilities for steps of different lengths can't be converted")
    if discrete:
        intervals.cap_at_certainty()
    _warn_of_twins(file, list(states.names), between_states)
    seconds = intervals.time if isinstance(intervals.time, Fraction) else None
    return Contents(
        discrete,
        states.names,
        entries,
        rewards=[]
        if choices is None
        else rewards_in(columns, rows, choice_of, len(states), file, discrete=discrete),
        unit_seconds=seconds,
        scale=intervals.scale,
        is_hand_written=True,
        choices=choices,
    )


def _values(columns: Columns, rows: Rows) -> ValueColumns:
    return ValueColumns(columns, columns.at, rows.values, rows.grid, rows.kept, rows.notes)


def _look_like_probabilities(entries: Entries, source_states: Indices) -> bool:
    sources, targets, low, high, _ = entries
    if not (stays := (source_states == targets) & (low > 0)).any() or stays.all():
        return False
    return bool(np.isin(sources, sources[stays]).all()) and can_sum_to(1, sources, low, high)


def _warn_of_twins(file: InputFile, states: list[Hashable], entries: Entries) -> None:
    """Names that look alike are two states, but a slip if one is a dead end or unreached."""
    exits, arrivals = (
        np.bincount(end, minlength=len(states)) for end in (entries.sources, entries.targets)
    )
    is_passed_through = (exits > 0) & (arrivals > 0)
    if is_passed_through.all():
        return
    seen: dict[str, int] = {}
    for x, state in enumerate(states):
        twin = seen.setdefault(appearance(state), x) if isinstance(state, str) else x
        if twin != x and not is_passed_through[[x, twin]].all():
            line = entries.lines[np.argmax((entries.sources == x) | (entries.targets == x))]
            problem = f"{state!r} and {states[twin]!r} are read as two states"
            return file.caution(f"{problem}; spell them alike if they are one", line)
