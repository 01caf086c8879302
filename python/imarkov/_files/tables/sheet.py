"""One sheet of cells, read as a list of transitions or as a matrix."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..._base.messages import Message
from ..contents import Contents, Entries
from ..definitions import TAG, Definitions
from ..input_file import InputFile
from . import matrix, transitions
from .columns import Columns, find_header
from .grid import MOST_TITLE_ROWS, Grid, Sought, each, is_blank
from .headings import ADVICE, Role
from .layout import find_layout
from .numbers import Numbers

CHAIN = Sought(
    find_header,
    Message("found no row of headings and no matrix; ", ADVICE),
    lambda rows: None if (layout := find_layout(rows)) is None else layout.top,
)
#: Heads a column that only definitions need, with its number.
DETAIL = "detail"


def read_sheet(grid: Grid, file: InputFile) -> Contents:
    first_rows = grid.cells[:MOST_TITLE_ROWS].tolist()
    header = find_header(first_rows, file)
    definitions = Definitions(file, Numbers(file.decimal, grid.usual_mark, set()).exactly)
    defining = dict(_definitions(grid, header, file)) if grid.may_have_hashes else {}
    # A tag alone in its row is a comment.
    defining = {row: cells for row, cells in defining.items() if any(map(str, cells[1:]))}
    for row, cells in defining.items():
        definitions.add(grid.lines[row], cells)
    if defining:
        is_definition = np.isin(np.arange(len(grid)), list(defining))
        grid.check_shown(file, is_definition)
        grid = grid.rows(~is_definition)
        first_rows = grid.cells[:MOST_TITLE_ROWS].tolist()
        header = find_header(first_rows, file)

    if header is None:
        if (layout := find_layout(first_rows)) is None:
            raise file.fault(CHAIN.lack, 1)
        if file.columns:
            raise file.fault("this is a matrix, to which columns doesn't apply")
        contents = matrix.read(grid, layout, file)
    elif definitions.states and not (grid.cells[header + 1 :] != "").any():
        contents = _without_transitions(Columns(grid, header, file), file)
    else:
        declared = {*(file.states or ()), *definitions.states}
        contents = transitions.read(grid, header, file, declared)
    return definitions.applied(contents) if defining else contents


def _definitions(
    grid: Grid, header: int | None, file: InputFile
) -> Iterator[tuple[int, list[object]]]:
    """Each defining row, and its cells. Those that start under 'from' move with their columns."""
    is_tagged, first_columns = grid.starting_with(is_tag)
    if header is not None:
        columns = Columns(grid, header, file)
        order, action = _as_written(columns), columns.at.get(Role.ACTION)
        is_under_from = each(grid.cells[:, order[0]], is_tag)
        for row in np.flatnonzero(is_under_from).tolist():
            # Only one that was typed runs through the column of actions.
            is_typed = action is not None and not is_blank(grid.cells[row, action])
            yield row, grid.cells[row, sorted(order) if is_typed else order].tolist()
        is_tagged &= ~is_under_from
    for row in np.flatnonzero(is_tagged).tolist():
        yield row, grid.cells[row, first_columns[row] :].tolist()


def is_tag(cell: object) -> bool:
    return isinstance(cell, str) and cell.lstrip().replace("\xa0", " ").startswith(TAG)


def _as_written(columns: Columns) -> list[int]:
    """The columns in the order in which `write` saves them, without those of notes."""
    roles = (Role.FROM, Role.TO, Role.VALUE, Role.LOWER, Role.UPPER)
    known = [columns.at[role] for role in roles if role in columns.at]
    headings = columns.headings
    details = [i for i, heading in enumerate(headings) if DETAIL in heading.name]
    known += sorted(details, key=lambda i: headings[i].text)
    others = range(known[0], len(headings))
    return known + [i for i in others if i not in known and not headings[i].is_aside]


def _without_transitions(columns: Columns, file: InputFile) -> Contents:
    indices, values = np.zeros(0, np.int32), np.zeros(0)
    entries = Entries(indices, indices, values, values, indices)
    contents = Contents(file.is_discrete(columns.stated_kind()), [], entries)
    time = columns.headings[columns.at.get(Role.VALUE, 0)].unit.time
    return contents if isinstance(time, str) else replace(contents, unit_seconds=time)
