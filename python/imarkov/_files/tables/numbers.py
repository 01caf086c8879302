"""The values in the cells of a table: numbers with either decimal mark, ranges, and their units."""

import datetime
import math
import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Mask
from ..._base.errors import ModelError
from ..._base.scalars import interval_ends, number
from ..input_file import shortened
from ..scanning import scan_numbers
from .grid import Cells, Quantity, check_computed, distinct, is_blank
from .units import NO_UNIT, PERCENT, Unit, duration, per, period, plain_text, read_unit, scaled

_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,4})?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
#: Either a decimal fraction or some thousands.
_DOUBTFUL = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_DIGITS = r"[-+]?[.,]?\d(?:[\d.,'’]|\s(?=\d{3}(?!\d)))*(?:e[-+]?\d+)?"
_QUANTITY = re.compile(rf"({_DIGITS})(?:\s?/\s?({_DIGITS}))?\s?(.*)")
_TIMES_TEN = re.compile(r"(?<=\d)\s?[x*]\s?10\s?(?:\^\s?|(?=-\d))")
_BETWEEN = re.compile(r" to | - |\.{2,3}|[–—]|(?<=[\d%]) ?- ?(?=[\d.])")
PLUS_MINUS = re.compile(r"±|\+ ?/? ?-")
_SHARED_EXPONENT = re.compile(
    r"\(?[0.,]*[1-9][\d.,]* ?(([-–]|to|\.\.) ?[\d.,]+\)? ?(e|x ?10\^?)|± ?[\d.,]+\)? ?x ?10\^?)-\d.*"
)
_LONGEST = 400
#: A total may be rounded to three or four digits.
_TOTAL_TOLERANCE = 1e-3
#: Eight roundings: those of a value and of its margin, as each is read and scaled.
_MARGIN_ROUNDING = 8 * 2.0**-53


class Value(NamedTuple):
    low: float
    high: float
    unit: Unit = NO_UNIT


class Numbers:
    """Reads the values of one table, which share a decimal mark."""

    def __init__(
        self, stated: str | None, usual: str, shown: set[str], *, of_times: bool = False
    ) -> None:
        """The marks are the caller's, that of the format, and those that cells show beyond doubt."""
        self._stated, self._of_times = stated, of_times
        self.mark = stated or (usual if not shown else min(shown) if len(shown) == 1 else None)

    def read(self, cell: object) -> Value:
        check_computed(cell)
        if isinstance(cell, Quantity) and cell.unit.is_duration == self._of_times:
            return Value(cell.number, cell.number, cell.unit)
        if isinstance(cell, Quantity):
            cell = str(cell)
        if isinstance(cell, datetime.timedelta) and self._of_times:
            return Value(cell.total_seconds(), cell.total_seconds(), duration("s") or NO_UNIT)
        if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
            raise ModelError(
                f"the cell holds the date or time {cell}, as a spreadsheet makes of 1/4 or 1.4; "
                "format the cell as a number and type the value again"
            )
        if isinstance(cell, tuple | list):
            return Value(*interval_ends("the value", cell))
        if not isinstance(cell, str | bool):
            point = number("the value", cell)
            return Value(point, point)
        if len(text := plain_text(str(cell))) > _LONGEST:
            raise ModelError(f"{shortened(cell)} is too long for a number; shorten it")
        if self._of_times and (unit := period(text)):
            return Value(1, 1, unit)
        if _SHARED_EXPONENT.fullmatch(text):
            problem = f"in {shortened(cell)} the exponent may be that of one number or of both"
            raise ModelError(f"{problem}; write it with each")
        text = _TIMES_TEN.sub("e", text)
        text = re.sub(r"(?<![\d.,])10 ?\^ ?", "1e", text)
        if (value := self._quantity(text) or self._range(text)) is None:
            raise ModelError(
                f"{shortened(cell)} is not a number; write it as 0.25, 2.5e-1 or 1/4, a range as "
                f"0.2 - 0.3, and a unit as {'h or days' if self._of_times else '1/h or FIT'}"
            )
        return value

    def exactly(self, cell: object) -> float:
        """A single number without a unit."""
        low, high, unit = self.read(cell)
        if low != high or unit.time:
            raise ModelError(f"{shortened(cell)} is not a plain number")
        return scaled(np.array([low]), unit.scale).item()

    def _range(self, text: str) -> Value | None:
        if len(parts := PLUS_MINUS.split(text)) == 2:
            return _around(*map(self._quantity, parts))
        if bracketed := re.fullmatch(r"[\[(](.*?)[\])](.*)", text):
            inside, unit = bracketed.groups()
            separator = next((mark for mark in (";", ", ", ",") if mark in inside), None)
            parts = inside.split(separator) if separator else _BETWEEN.split(inside)
            parts[-1] += unit
        else:
            parts = _BETWEEN.split(text)
        if len(parts) != 2:
            return None
        low, high = map(self._quantity, parts)
        if low is None or high is None or low.unit not in (NO_UNIT, high.unit):
            return None
        return Value(low.low, high.high, high.unit)

    def _quantity(self, text: str) -> Value | None:
        """A number or a fraction, and perhaps a unit."""
        if not (match := _QUANTITY.fullmatch(text.strip())):
            return None
        top, bottom, rest = match.groups()
        if self._of_times:
            unit = duration(rest) if rest else NO_UNIT
        else:
            # "1/8 h" is a rate, but "8 h" is a mean time.
            unit = (per(rest) if bottom else None) or read_unit(rest) if rest else NO_UNIT
        digits, divisor = self._digits(top), self._digits(bottom or "1")
        if not unit or not digits or not divisor or re.match(r"1?e|10", rest):
            return None
        if not float(divisor):
            raise ModelError(f"{shortened(text)} divides by zero")
        value = float(digits) / float(divisor)
        if not value and Decimal(digits):
            raise ModelError(f"{shortened(text)} is too small to tell from 0; use other units")
        return None if math.isnan(value) else Value(value, value, unit)

    def _digits(self, text: str) -> str | None:
        """`text` with a decimal point and no grouping."""
        doubtful = _DOUBTFUL.fullmatch(text)
        if doubtful and doubtful[1] != self.mark:
            if not self._stated:
                raise ModelError(
                    f"in {text!r} the {doubtful[1]!r} could mark decimals or thousands; "
                    "give the table's decimal mark as decimal, or rewrite the number"
                )
        elif _PLAIN.fullmatch(text):
            return text.replace(",", ".")
        grouped = _GROUPED.fullmatch(text)
        return grouped and text.replace(grouped[1], "").replace(",", ".")


def _around(centre: Value | None, margin: Value | None) -> Value | None:
    if centre is None or margin is None or margin.low < 0:
        return None
    if margin.unit == PERCENT:
        if centre.unit.is_percent:
            raise ModelError("a margin in % of a percentage is ambiguous; write the two ends")
        width, unit = centre.low * (margin.low / 100), centre.unit
    elif NO_UNIT in (centre.unit, margin.unit) or centre.unit == margin.unit:
        width, unit = margin.low, centre.unit.joined(margin.unit)
    else:
        return None
    return Value(float(less_margin(centre.low, width)), centre.low + width, unit)


def less_margin(value: float | Floats, width: float | Floats) -> Floats:
    """A low end. Where over half of `value` cancels, it gives way so as to hold the typed one."""
    low = value - width
    cancels = (low > 0) & (low < width)
    return np.where(cancels, np.maximum(low - _MARGIN_ROUNDING * value, 0), low)


class Column:
    """The values of many cells, as written. They are NaN where a cell is blank or unreadable."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        scanned = scan_numbers(cells)
        self.low = scanned.values
        self._marks = scanned.marks
        self._is_doubtful = scanned.is_doubtful
        self.high = self.low.copy()
        self.filled: Mask = np.ones(len(cells), bool)
        others = distinct(cells[np.isnan(self.low)])[0]
        #: The distinct texts that are no plain numbers.
        self._texts = [cell for cell in others if isinstance(cell, str)]
        #: Each cell's own unit, as an index into `units`.
        self.unit_of, self.units = np.zeros(len(cells), np.int64), [NO_UNIT]

    def marks(self) -> set[str]:
        """The decimal marks that the cells show beyond doubt."""
        shown = {chr(mark) for mark in b".," if (self._marks[~self._is_doubtful] == mark).any()}
        for text in self._texts:
            if _QUANTITY.match(text) and not _DOUBTFUL.search(text):
                shown.update(re.findall(r"\d([.,])\d", text))
        return shown

    def grouping_marks(self) -> set[str]:
        """The decimal marks of numbers such as 1,234.5, which show what both marks mean."""
        grouped = (_GROUPED.fullmatch(text.strip()) for text in self._texts)
        return {match[3][0] for match in grouped if match and match[1] in ".," and match[3]}

    def read_rest(self, numbers: Numbers) -> None:
        """Read the cells that are no plain numbers, each distinct one once."""
        self._numbers = numbers
        is_rest = np.isnan(self.low) | self._is_doubtful & (self._marks != ord(numbers.mark or " "))
        cells, codes = distinct(self.cells[is_rest])
        values = [self._or_nan(cell) for cell in cells]
        units = {unit: None for unit in (NO_UNIT, *(value.unit for value in values))}
        self.units, index = list(units), {unit: i for i, unit in enumerate(units)}
        self.low[is_rest] = np.array([value.low for value in values])[codes]
        self.high[is_rest] = np.array([value.high for value in values])[codes]
        self.unit_of[is_rest] = np.array([index[value.unit] for value in values], np.int64)[codes]
        self.filled[is_rest] = np.array([not is_blank(cell) for cell in cells], bool)[codes]

    def _or_nan(self, cell: object) -> Value:
        try:
            return self._numbers.read(cell)
        except ModelError:
            return Value(math.nan, math.nan)

    @property
    def readable(self) -> Mask:
        return ~np.isnan(self.low)

    def problem(self, at: int) -> str:
        """Why a filled cell is unreadable."""
        try:
            self._numbers.read(self.cells[at])
        except ModelError as error:
            return str(error)
        return f"{shortened(self.cells[at])} is not a number"


def read_columns(
    cells: Sequence[Cells], stated: str | None, usual: str, times: Collection[int] = ()
) -> list[Column]:
    """Columns that share a decimal mark: the `stated` one, or that of their cells, or the `usual`.

    Those at the positions `times` hold lengths of time.
    """
    columns = [Column(column) for column in cells]
    shown = set().union(*(column.marks() for column in columns))
    proved = set().union(*(column.grouping_marks() for column in columns))
    if stated is None and len(proved) == 1 and shown <= proved:
        stated = min(proved)
    for i, column in enumerate(columns):
        column.read_rest(Numbers(stated, usual, shown, of_times=i in times))
    return columns


def is_number(cell: object) -> bool:
    """Whether `cell` holds a value under some decimal mark."""
    try:
        return not math.isnan(Numbers(".", ".", set()).read(cell).low)
    except ModelError:
        return False


def is_close(total: Floats, expected: Floats) -> Mask:
    """Whether a total, which may be rounded, is the `expected` sum."""
    return np.isclose(total, expected, rtol=_TOTAL_TOLERANCE, atol=0)
