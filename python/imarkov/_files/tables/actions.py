"""The column of actions in a table of transitions, and the columns of rewards that go with it."""

from collections.abc import Hashable

import numpy as np

from ..._base.arrays import Indices, Integers, pair_keys
from ..._base.errors import ModelError
from ..._base.messages import Message, Option
from ..._base.spelling import appearance
from ..._input.matrices import can_sum_to
from ..._input.totals import TOTAL
from ..contents import Entries, FileChoices, FileReward
from ..input_file import InputFile
from .columns import Columns
from .grid import distinct, each, is_blank
from .headings import Role, empty_cell
from .names import BLANK, ODD, name_in, with_integers
from .numbers import read_columns
from .rows import Rows
from .units import NO_UNIT

_PER_JUMP_OR_TIME = (
    "beside rates, nothing says whether a column is earned at each jump or for each unit of time; "
    "give it in rewards=, as Jumps or as an ActionReward"
)


def choices_in(
    columns: Columns, rows: Rows, entries: Entries, file: InputFile, *, discrete: bool
) -> tuple[FileChoices | None, Indices]:
    """The choices of a decision process, and that of each entry. A chain has a row for each state."""
    if Role.ACTION not in columns.at:
        if file.has_actions:
            naming = Option("columns", {Role.ACTION.value: "choice"})
            raise columns.fault(
                Message(
                    "there is no column of actions; head one 'action', or name it as in ", naming
                )
            )
        return None, entries.sources
    names, codes = _actions(columns, rows)
    keys = pair_keys(entries.sources, codes + 1, len(names) + 1)
    _, firsts, by_key = np.unique(keys, return_index=True, return_inverse=True)
    is_asked = file.has_actions or Role.ACTION.value in (file.columns or {})
    if not is_asked:
        named = entries.sources[firsts[codes[firsts] != BLANK]]
        is_note = (
            discrete and _are_rows(entries.sources, entries) and not _are_rows(by_key, entries)
        )
        if is_note or np.bincount(named).max(initial=0) <= 1:
            return None, entries.sources
    if file.has_actions is False:
        column = columns.at[Role.ACTION]
        raise columns.fault(
            Message(
                f"the column {columns.name(column)} gives a state several actions, which a chain "
                "doesn't have; build a decision process, or if it only names the transitions give ",
                columns.ignoring(column),
            )
        )
    for row in np.flatnonzero(codes == BLANK)[:1]:
        raise file.fault(empty_cell(Role.ACTION), entries.lines[row])
    for code, name in enumerate(names):
        if isinstance(name, ModelError) and code in codes:
            raise file.fault(name, entries.lines[np.argmax(codes == code)])
    _warn_of_twins(names, codes, entries, file)
    # The choices are numbered in order of appearance.
    order = np.argsort(firsts)
    firsts = firsts[order]
    actions = [names[code] for code in codes[firsts].tolist()]
    return FileChoices(entries.sources[firsts], actions), np.argsort(order).astype(np.int32)[by_key]


def _are_rows(groups: Integers, entries: Entries) -> bool:
    """Whether the probabilities of each group can sum to 1, or to 100."""
    return any(can_sum_to(total, groups, entries.low, entries.high) for total in (1, 100))


def _actions(columns: Columns, rows: Rows) -> tuple[list[Hashable], Integers]:
    """The names, and each transition's code into them, or `BLANK`."""
    found, places = distinct(rows.cells(columns.at[Role.ACTION]))
    numbers: dict[Hashable, int] = {}

    def number(cell: object) -> int:
        is_odd = isinstance(cell, str) and ODD.fullmatch(cell.strip())
        if is_blank(cell) or (is_odd and not TOTAL.fullmatch(str(cell).strip())):
            return BLANK
        try:
            name = name_in(cell, rows.grid, "an action")
        except ModelError as error:
            # It doesn't matter if the column holds only notes.
            name = error
        return numbers.setdefault(name, len(numbers))

    cells = found if rows.grid.is_frame else with_integers(found)
    codes = np.fromiter(map(number, cells), np.int64, len(cells))[places]
    if (codes == BLANK).any():
        # A row with neither a source nor an action goes on with those above it.
        goes_on = each(rows.cells(columns.at[Role.FROM]), is_blank)
        goes_on &= np.fromiter(map(is_blank, found), bool, len(found))[places]
        codes = codes[np.maximum.accumulate(np.where(goes_on, 0, np.arange(len(codes))))]
    return list(numbers), codes


def _warn_of_twins(
    names: list[Hashable], codes: Integers, entries: Entries, file: InputFile
) -> None:
    seen: dict[str, int] = {}
    for code, name in enumerate(names):
        if isinstance(name, str) and (twin := seen.setdefault(appearance(name), code)) != code:
            problem = f"{name!r} and {names[twin]!r} are read as two actions"
            line = entries.lines[np.argmax(codes == code)]
            return file.caution(f"{problem}; spell them alike if they are one", line)


def rewards_in(
    columns: Columns, rows: Rows, choice_of: Indices, size: int, file: InputFile, *, discrete: bool
) -> list[FileReward]:
    """A reward for each column of costs, which is earned when an action leads to a target."""
    rewards = []
    for i in (i for i in columns.unread if columns.headings[i].is_cost):
        reward = FileReward(columns.headings[i].text, np.zeros((2, size)))
        # The values show the decimal mark.
        values = [rows.cells(columns.at[role]) for role in rows.values]
        column = read_columns([rows.cells(i), *values], file.decimal, rows.grid.usual_mark)[0]
        has_unit = np.array([unit != NO_UNIT for unit in column.units])[column.unit_of]
        is_unread = column.filled & (~column.readable | has_unit)
        # An amount in one row alone may be meant for that row, or for its whole action.
        is_gap = ~column.filled & (np.bincount(choice_of, column.filled) > 0)[choice_of]
        if not discrete:
            reward = reward._replace(unusable=_PER_JUMP_OR_TIME)
        elif (at_fault := is_unread | is_gap | (column.low > column.high)).any():
            place = file.place(int(rows.lines[np.argmax(at_fault)]))
            problem = (
                "its cell holds no plain amount; give one in each row of the action, or in none"
            )
            reward = reward._replace(unusable=f"{place}: {problem}")
        else:
            amounts = np.where(column.filled, [column.low, column.high], 0)
            reward = reward._replace(entries=amounts).on_actions_if_even(choice_of)
        rewards.append(reward)
    return rewards
