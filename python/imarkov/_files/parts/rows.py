"""Which rows of a list are parts. Another row is passed over only if it is plainly none."""

import numpy as np

from ..._base.arrays import Mask
from ..._base.errors import ModelError
from ..._base.spelling import canonical
from ..._input.totals import TOTAL
from ..input_file import InputFile, shortened
from ..tables.grid import check_computed, has_hash, is_blank
from ..tables.intervals import says_none
from ..tables.numbers import is_close, read_columns
from .columns import PartColumns, heads_parts
from .headings import NAME


class PartRows:
    """The body of a list as `grid`, in which `kept` marks the parts."""

    def __init__(self, columns: PartColumns, file: InputFile) -> None:
        self._columns, self._file, self.grid = columns, file, columns.body
        #: The text around the parts, with its lines.
        self.notes = columns.titles.texts()
        roles = columns.numeric
        cells = [self.grid.cells[:, columns.at[role]] for role in roles]
        times = {i for i, role in enumerate(roles) if columns.holds_times(role)}
        read = read_columns(cells, file.decimal, self.grid.usual_mark, times)
        self.values = dict(zip(roles, read, strict=True))
        self._has_number = np.any([column.readable for column in read], axis=0)
        self.kept: Mask = np.zeros(len(self.grid), bool)
        #: The row of each part.
        self.rows: dict[str, int] = {}
        for row in np.flatnonzero((self.grid.cells != "").any(axis=1)).tolist():
            try:
                self._take(row)
            except ModelError as error:
                raise file.fault(error, self.grid.lines[row]) from None
        self.grid.check_shown(file, self.kept)
        if not self.rows:
            raise columns.fault("there are no parts below the headings")

    def _take(self, row: int) -> None:
        cells = self.grid.cells[row]
        filled = [cell for cell in cells if not is_blank(cell)]
        if not filled:
            return
        name = _name(cells[self._columns.at[NAME]])
        if has_hash(filled[0]) and not self.grid.is_frame and self._is_comment(row, name):
            return
        if TOTAL.fullmatch(name or str(filled[0]).strip()):
            return
        if "total" in name.lower() and self._has_number[row] and self._is_sum(row):
            return
        if not self._has_number[row]:
            self._pass_over(row, name, len(filled))
        elif not name or says_none(name):
            if not self._is_sum(row):
                raise ModelError("this row has no name; fill it in, or remove the row")
        elif name in self.rows:
            first = self._file.place(self.grid.lines[self.rows[name]])
            raise ModelError(f"{shortened(name)} is also listed at {first}; rename or remove one")
        else:
            self.rows[name], self.kept[row] = row, True

    def _is_comment(self, row: int, name: str) -> bool:
        """A # in front of the name comments a part out, but one in a column of ids doesn't."""
        if not self._has_number[row]:
            self._note(row)
        elif has_hash(name) or not str(self.grid.cells[row, 0]).strip()[1:2].isalnum():
            problem = "this row is skipped as a comment; remove the # if it is a part"
            self._file.caution(problem, self.grid.lines[row])
        else:
            return False
        return True

    def _is_sum(self, row: int) -> bool:
        filled = (column.low for column in self.values.values() if column.readable[row])
        has_terms = len(self.rows) > 1
        return has_terms and all(
            is_close(low[row], np.nansum(low[self.kept], keepdims=True)) for low in filled
        )

    def _pass_over(self, row: int, name: str, filled: int) -> None:
        """A row without numbers is the headings again, a title, a note or an unfinished part."""
        cells = self.grid.cells[row]
        if heads_parts(cells, self._file):
            is_same = all(
                str(a).strip() == str(b).strip() for a, b in zip(cells, self._columns.cells)
            )
            if not is_same and self._has_number[row:].any():
                raise ModelError(
                    "a second table starts here; join the two under one row of headings"
                )
            return
        touches = row == 0 or self._has_number[row - 1 : row + 2].any() or self.grid.is_frame
        unread = [column for column in self.values.values() if column.filled[row]]
        has_word = any(len(str(column.cells[row]).split()) == 1 for column in unread)
        if name and ": " not in name and (touches or has_word):
            if unread and not says_none(unread[0].cells[row]):
                raise ModelError(unread[0].problem(row))
            if filled > 1 or self.grid.is_frame:
                raise ModelError(lacks_failure(name))
            problem = f"{shortened(name)} has no numbers, and is skipped as a title"
            self._file.caution(problem, self.grid.lines[row])
        self._note(row)

    def _note(self, row: int) -> None:
        self.notes += self.grid.rows(slice(row, row + 1)).texts()


def lacks_failure(name: str) -> str:
    return f"{shortened(name)} has no failure rate or probability; fill it in, or remove the row"


def _name(cell: object) -> str:
    """A spreadsheet holds whole numbers as floats."""
    check_computed(cell)
    return canonical(str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell))
