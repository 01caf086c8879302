"""A sheet of cells, whether it comes from a text file, a workbook or a data frame."""

import enum
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ..._base.arrays import Integers, Mask
from ..._base.errors import ModelError
from ..._base.messages import Message
from ..input_file import InputFile
from ..scanning import distinct_cells
from .units import Unit

#: Text, numbers or other objects. An empty cell holds "".
Cells: TypeAlias = NDArray[np.object_]

#: How far down a sheet its headings may stand.
MOST_TITLE_ROWS = 100
#: Filling out short rows may add this many cells.
_MOST_PADDING = 50_000_000
_DASHES = {"-", "--", "–", "—"}
#: What a spreadsheet shows for a formula that failed, in any language, or a cell that is too narrow.
_ERROR = re.compile(r"#(N/?[A-Z]|[^\W\d_]{3,9}(/0)?[!?]|##+)")


@dataclass(frozen=True)
class Quantity:
    """A workbook's number as its format shows it: in percent, or beside a unit."""

    number: float
    unit: Unit

    def __str__(self) -> str:
        return f"{self.number:g} {self.unit}"


class Merge(enum.IntEnum):
    """How a cell got its content."""

    OWN = 0
    FROM_LEFT = 1
    FROM_ABOVE = 2


@dataclass(frozen=True)
class Formula:
    """A workbook's formula that was saved without its value."""

    text: str

    def __str__(self) -> str:
        return f"={self.text}"


@dataclass(frozen=True)
class Grid:
    cells: Cells
    #: The line, or the number in its sheet, of each row.
    lines: NDArray[np.int32]
    #: The rows that a workbook hides or strikes out.
    hidden: Mask
    #: The `Merge` of each cell, if some are merged.
    merges: NDArray[np.int8] | None = None
    #: The decimal mark that usually goes with the format.
    usual_mark: str = "."
    #: Whether it is laid out exactly as `write` does, so that every name is meant.
    is_written: bool = False
    #: False where a search of the whole file has shown that no cell has a #.
    may_have_hashes: bool = True
    #: Whether its cells are Python's objects. Then names are kept as they are, and never repeated.
    is_frame: bool = False

    @classmethod
    def blank(cls, lines: Integers, width: int, filled: int, file: InputFile) -> "Grid":
        """Room for so many `filled` cells."""
        if width * len(lines) > filled + _MOST_PADDING:
            raise file.fault(
                f"it has {len(lines):,} rows and {width:,} columns, but only {filled:,} cells; "
                "remove what stands far beside the table"
            )
        cells = np.full((len(lines), width), "", object)
        return cls(cells, np.array(lines, np.int32), np.zeros(len(lines), bool))

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, picked: slice | Mask) -> "Grid":
        cells, lines, hidden = self.cells[picked], self.lines[picked], self.hidden[picked]
        merges = None if self.merges is None else self.merges[picked]
        return replace(self, cells=cells, lines=lines, hidden=hidden, merges=merges)

    def starting_with(self, test: Callable[[str], object]) -> tuple[Mask, Integers]:
        """The rows whose first filled cell has a # and passes `test`, and each row's first column."""
        columns = np.zeros(len(self), np.int64)
        if not self.may_have_hashes:
            return np.zeros(len(self), bool), columns
        empty = np.flatnonzero(self.cells[:, 0] == "")
        columns[empty] = (self.cells[empty] != "").argmax(axis=1)
        leading = self.cells[np.arange(len(self)), columns]
        return each(leading, lambda cell: has_hash(cell) and test(cell.lstrip())), columns

    def texts(self) -> list[tuple[int, str]]:
        """The line and the text of each row that has any."""
        joined = (" ".join(str(cell) for cell in row if not is_blank(cell)) for row in self.cells)
        return [(line, text) for line, text in zip(self.lines.tolist(), joined) if text]

    def check_shown(self, file: InputFile, used: Mask) -> None:
        for line in self.lines[used & self.hidden][:1]:
            raise file.fault(
                "this row is hidden or has a cell struck out, so it may or may not be meant; show it "
                "plainly, or delete it",
                line,
            )


class Sought(NamedTuple):
    """How to find a kind of table among the first rows of a sheet."""

    #: The row of its headings.
    header: Callable[[Sequence[Sequence[object]], InputFile], int | None]
    #: What to say if there is no such table.
    lack: Message
    #: The first row of a form without headings, which counts only if there are none.
    block: Callable[[Sequence[Sequence[object]]], int | None] = lambda _: None


def is_blank(cell: object) -> bool:
    return isinstance(cell, str) and not cell.strip()


def is_dash(cell: object) -> bool:
    return isinstance(cell, str) and cell.strip() in _DASHES


def is_error(cell: object) -> bool:
    return isinstance(cell, str) and bool(_ERROR.fullmatch(cell.strip()))


def has_hash(cell: object) -> TypeGuard[str]:
    return isinstance(cell, str) and cell.lstrip()[:1] == "#" and not is_error(cell)


def check_computed(cell: object) -> None:
    if isinstance(cell, Formula):
        raise ModelError(
            f"the formula {cell} was saved with an empty value; open the workbook in a spreadsheet "
            "program and save it again"
        )
    if is_error(cell):
        raise ModelError(
            f"a cell holds the spreadsheet's error {str(cell).strip()}; mend its formula"
        )


def distinct(cells: Cells) -> tuple[list[object], NDArray[np.int64]]:
    """The distinct cells in order of appearance, and which of them each cell is."""
    found = distinct_cells(cells)
    return cells.flat[found.firsts].tolist(), found.codes


def first_uses(codes: Integers, count: int) -> tuple[Integers, Integers]:
    """Which of `count` codes occur, in order of appearance, and where each first does."""
    firsts = np.full(count, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    used = np.argsort(firsts)[: np.count_nonzero(firsts < len(codes))]
    return used, firsts[used]


def each(cells: Cells, test: Callable[[object], object]) -> Mask:
    """Whether each cell passes `test`."""
    found, codes = distinct(cells)
    return np.fromiter(map(test, found), bool, len(found))[codes]
