"""Tables in data frames."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np

from ..._base.messages import Message
from ..._base.states import as_list, is_missing
from ..._input.parameters import Expression
from ..contents import Contents
from ..input_file import InputFile
from .columns import Columns, find_header
from .grid import Cells, Grid, Sought, each
from .headings import ADVICE, Role
from .sheet import is_tag, read_sheet

if TYPE_CHECKING:
    from pandas import DataFrame

#: The line of the headings. Those of the rows follow it.
_HEADINGS = 1
_TRANSITIONS = Sought(find_header, Message("it has no columns of sources and targets; ", ADVICE))


@dataclass(frozen=True)
class InputFrame(InputFile):
    #: The label of each row.
    index: Sequence[Hashable] = ()

    def place(self, line: int | None = None) -> str:
        if line is None or line == _HEADINGS:
            return "the frame"
        return f"the frame, row {self.index[line - _HEADINGS - 1]!r}"


def read(frame: "DataFrame", file: InputFile) -> tuple[Contents, InputFile]:
    """The contents, and a file that names the rows."""
    grid, file, symbolic = grid_of(frame, file, _TRANSITIONS)
    # A frame that has definitions was read from a saved table, and holds that table's text.
    is_saved = bool(each(grid.cells[:, 0], is_tag).any())
    grid = replace(grid, is_frame=not is_saved, may_have_hashes=is_saved)

    expressions = _in_values(symbolic, grid, file) if symbolic else {}
    contents = read_sheet(grid, file)
    return _with_expressions(contents, expressions, file) if expressions else contents, file


def grid_of(
    frame: "DataFrame", file: InputFile, sought: Sought
) -> tuple[Grid, InputFile, dict[tuple[int, int], Expression]]:
    """The cells, a file that names their rows, and the expressions by row and column."""
    index = as_list(getattr(frame, "index", range(len(frame))))
    file = InputFrame(**vars(file), index=index)
    if any(getattr(getattr(frame, "index", None), "names", ())):
        frame = frame.reset_index(allow_duplicates=True)
    headings = [" ".join(map(str, h)) if isinstance(h, tuple) else h for h in frame.columns]
    if sought.header([headings], file) is None:
        raise file.fault(sought.lack)

    lines = np.arange(len(index) + 1) + _HEADINGS
    grid = Grid.blank(lines, len(headings), len(headings) * len(index), file)
    grid.cells[0] = headings
    symbolic: dict[tuple[int, int], Expression] = {}
    for i, name in enumerate(frame.columns):
        column = frame.iloc[:, i] if hasattr(frame, "iloc") else frame[name]
        grid.cells[1:, i], found = _cells(column.to_list())
        symbolic |= {(row + 1, i): expression for row, expression in found.items()}
    return grid, file, symbolic


def _cells(values: list[object]) -> tuple[Cells, dict[int, Expression]]:
    """A column with its missing values blank and its expressions 1, and those by row."""
    expressions = {}
    for row, value in enumerate(values if set(map(type, values)) - {str, int} else ()):
        if isinstance(value, Expression):
            values[row], expressions[row] = 1.0, value
        elif getattr(value, "ndim", 0) and isinstance(value, Iterable):
            values[row] = as_list(value)
        elif not isinstance(value, tuple) and is_missing(value):
            values[row] = ""
    return np.fromiter(values, object, len(values)), expressions


def _in_values(
    symbolic: dict[tuple[int, int], Expression], grid: Grid, file: InputFile
) -> dict[int, Expression]:
    """The expressions in the column of values, by line. Those in unread columns are blanked."""
    columns, expressions = Columns(grid, 0, file), {}
    for (row, i), expression in symbolic.items():
        if i == columns.at.get(Role.VALUE):
            expressions[int(grid.lines[row])] = expression
        elif i in columns.at.values():
            problem = f"the column {columns.name(i)} holds an expression; only a rate can be one"
            raise file.fault(problem, grid.lines[row])
        else:
            grid.cells[row, i] = ""
    return expressions


def _with_expressions(
    contents: Contents, by_line: dict[int, Expression], file: InputFile
) -> Contents:
    """Each expression stands in for its 1, in the unit to which that was brought."""
    low, high, lines = (
        contents.entries.low.copy(),
        contents.entries.high.copy(),
        contents.entries.lines,
    )
    expressions = {}
    for at in np.flatnonzero(np.isin(lines, list(by_line))).tolist():
        if low[at] != high[at]:
            raise file.fault("it has both an expression and a range; keep one", lines[at])
        expressions[at] = cast(Expression, by_line[lines[at]] * float(low[at]))
        low[at], high[at] = 0, 1
    entries = contents.entries._replace(low=low, high=high)
    return replace(contents, entries=entries, expressions=expressions)
