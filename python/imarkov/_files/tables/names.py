"""The states that the cells of a table name."""

import datetime
import re
from collections.abc import Callable, Collection, Hashable

import numpy as np

from ..._base.arrays import Integers, Mask
from ..._base.errors import ModelError
from ..._base.states import can_name
from ..._input.totals import TOTAL
from ..cells import name_of_cell, read_name
from ..input_file import shortened
from .grid import Cells, Grid, check_computed, distinct, first_uses, is_blank

#: What may stand in place of a state: a missing value, a total, a dash or a ditto mark.
ODD = re.compile(f'nan|<na>|nat|n/?a|null|{TOTAL.pattern}|[-–—"]{{1,2}}', re.IGNORECASE)
BLANK = -1
_WHOLE_FLOAT = re.compile(r"-?\d{1,15}[.,]0+")


def name_in(cell: object, grid: Grid, what: str = "a state") -> Hashable:
    """The state or the action that a cell names."""
    if type(cell) is str and not grid.is_frame and "#" not in cell:
        return read_name(cell)
    check_computed(cell)
    if grid.is_frame:
        if not can_name(cell):
            raise ModelError(f"{cell!r} can't be {what}; use a number, a string or a tuple")
        return cell
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        raise ModelError(
            f"{what} is the date or time {cell}; format its cell as text and type the name again"
        )
    return name_of_cell(cell)


class Pairs:
    """The source and the target of each row, as `codes` into `names`, or `BLANK`."""

    def __init__(self, cells: Cells, grid: Grid, declared: Collection[Hashable]) -> None:
        """`cells` has two columns. `declared` are names that are states, however they look."""
        found, codes = distinct(cells)
        if not grid.is_frame:
            found = with_integers(found)
        numbers: dict[Hashable, int] = {}

        def number(cell: object) -> int:
            if is_blank(cell):
                return BLANK
            try:
                return numbers.setdefault(name_in(cell, grid), len(numbers))
            except ModelError as error:
                # It matters only if its row is a transition.
                return numbers.setdefault(error, len(numbers))

        self.codes = np.fromiter(map(number, found), np.int64, len(found))[codes].reshape(-1, 2)
        self.names = list(numbers)
        # Nothing but transitions stands in what `write` saves, and all its names are meant.
        is_written = grid.is_written and (self.codes != BLANK).all()
        self._odd = {
            code: name
            for name, code in ({} if is_written else numbers).items()
            if isinstance(name, str) and ODD.fullmatch(name) and name not in declared
        }

    def odd(self, test: Callable[[str], object]) -> Mask:
        """The cells that may be no state, and whose text passes `test`."""
        return np.isin(self.codes, [code for code, name in self._odd.items() if test(name)])

    def uses(self, rows: Mask) -> Integers:
        """For each cell, how often its name stands in `rows`."""
        named = self.codes[rows].ravel()
        return np.bincount(named[named != BLANK], minlength=len(self.names) + 1)[self.codes]

    def first_problem(self, rows: Mask) -> tuple[str, int] | None:
        """What is wrong with a name in `rows`, and its row."""
        errors = [code for code, name in enumerate(self.names) if isinstance(name, ModelError)]
        is_missing = self.odd(lambda name: not TOTAL.fullmatch(name))
        for row, end in np.argwhere((np.isin(self.codes, errors) | is_missing) & rows[:, None])[:1]:
            if isinstance(name := self.names[self.codes[row, end]], ModelError):
                return str(name), row
            remedy = "fill it in, or list it in states= if it is a state"
            return f"{shortened(name)} marks a missing value; {remedy}", row
        return None

    def numbered(self, rows: Mask) -> tuple[list[Hashable], Integers]:
        """The states of `rows` in order of appearance, and the numbers of each row's two."""
        codes = self.codes[rows]
        used, _ = first_uses(codes.ravel(), len(self.names))
        numbers = np.zeros(len(self.names), np.int32)
        numbers[used] = np.arange(len(used))
        return [self.names[code] for code in used.tolist()], numbers[codes]


def with_integers(cells: list[object]) -> list[object]:
    """Programs write 1.0 for 1. Beside 1.1 it is a name of its own."""
    texts = [
        cell.strip() for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)
    ]
    if not texts or not all(map(_WHOLE_FLOAT.fullmatch, texts)):
        return cells
    return [re.split("[.,]", cell)[0] if isinstance(cell, str) else cell for cell in cells]
