"""The interval of each transition, from its value, its ends, its error factor or its margin."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Floats, Mask
from ..._base.messages import Message
from ..input_file import InputFile, shortened
from .grid import Grid, distinct, each, is_blank, is_dash
from .header import Header
from .headings import Role, empty_cell
from .measures import CONVERSION_ADVICE, Measured, UnitsByRow, in_one_unit
from .notes import Notes
from .numbers import PLUS_MINUS, Column, less_margin, read_columns
from .units import NO_UNIT, PERCENT, Unit, duration, per, read_unit

#: How far a value may lie outside its ends, after both were converted.
CONVERSION_SLACK = 1e-12
_RATE_FORM = "a rate; write it as in 1/h, per year or FIT"


def says_none(cell: object) -> bool:
    return is_dash(cell) or str(cell).strip().lower() == "n/a"


class ValueColumns(NamedTuple):
    """The columns that together give one quantity."""

    header: Header[Any]
    #: Where each role stands, and the numbers of those that have any.
    at: Mapping[Role, int]
    values: Mapping[Role, Column]
    grid: Grid
    #: The rows that have the quantity.
    kept: Mask
    notes: Notes
    are_times: bool = False


class Intervals:
    """The `low` and `high` end of each row, per or in `time`, and the `scale` of its cells."""

    def __init__(self, rows: ValueColumns, file: InputFile) -> None:
        self._columns, self._rows, self._file = rows.header, rows, file
        self._lines = rows.grid.lines[rows.kept]
        by_row = self._row_units()
        self.measured = {role: self._measure(role, by_row) for role in rows.values}
        self._share_units()
        margin = self.measured.get(Role.MARGIN)
        is_relative = margin.units.where(lambda unit: unit == PERCENT) if margin else False
        percentages = margin.low.copy() if margin else np.zeros(0)
        if margin:
            margin.filled &= ~is_relative
        absolute = [values for role, values in self.measured.items() if role is not Role.FACTOR]
        self.time = in_one_unit(absolute, rows.notes, file)
        #: Those that the values state themselves.
        self.times = {unit.time for values in absolute for unit in values.units.units} - {None}

        self._take_value_and_ends()
        if factor := self.measured.get(Role.FACTOR):
            is_plain = factor.units.where(lambda unit: unit == NO_UNIT) & (factor.low >= 1)
            self._refuse(factor.filled & ~is_plain, "an error factor is a plain number from 1")
            value = self._value_beside(factor.filled)
            self._include(factor.filled, value.low / factor.high, value.high * factor.high)
        if margin:
            given = margin.filled | is_relative & ~np.isnan(percentages)
            value = self._value_beside(given)
            self._refuse(
                given & is_relative & value.units.where(lambda unit: unit.is_percent),
                "a margin in % of a percentage is ambiguous; give the two ends",
            )
            width = np.abs(np.where(is_relative, value.high * (percentages / 100), margin.high))
            self._include(given, less_margin(value.low, width), value.high + width)

    def cap_at_certainty(self) -> None:
        """A factor or a margin may take a probability past 1, or past 100 if it is in percent."""
        if {Role.FACTOR, Role.MARGIN} & self.measured.keys() and Role.VALUE in self.measured:
            largest = np.nanmax(self.measured[Role.VALUE].high, initial=0)
            np.minimum(self.high, 1 if largest <= 1 else max(largest, 100), out=self.high)

    def _refuse(self, at_fault: Mask, problem: str | Message) -> None:
        for line in self._lines[at_fault][:1]:
            raise self._file.fault(problem, line)

    def _row_units(self) -> UnitsByRow:
        if Role.UNIT not in self._rows.at:
            return UnitsByRow.none(len(self._lines))
        column = self._rows.at[Role.UNIT]
        cells, codes = distinct(self._rows.grid.cells[self._rows.kept, column])
        units, is_of_time = [NO_UNIT], self._columns.headings[column].name & {"time", "per"}

        def read(text: str) -> Unit | None:
            if self._rows.are_times:
                return duration(text)
            # Elsewhere "8, h" is more likely a mean time than a rate.
            return read_unit(text) or (per(text.strip().lower()) if is_of_time else None)

        for code, cell in enumerate(cells):
            if not (unit := NO_UNIT if is_blank(cell) or is_dash(cell) else read(str(cell))):
                name = self._columns.name(column)
                form = "time; write it as in h or days" if self._rows.are_times else _RATE_FORM
                self._refuse(
                    codes == code,
                    Message(
                        f"{shortened(cell)} in the column {name} is no unit of {form}, or give ",
                        self._columns.ignoring(column),
                        " if the column holds no units",
                    ),
                )
            units.append(unit or NO_UNIT)
        return UnitsByRow(units, codes + 1)

    def _measure(self, role: Role, by_row: UnitsByRow) -> Measured:
        rows, column = self._rows, self._rows.values[role]
        unreadable = rows.kept & column.filled & ~column.readable
        if role is Role.MARGIN and unreadable.any():
            bare = [PLUS_MINUS.sub("", c) if isinstance(c, str) else c for c in column.cells]
            cells = [np.fromiter(bare, object)]
            times = [0] if rows.are_times else []
            (column,) = read_columns(cells, self._file.decimal, rows.grid.usual_mark, times)
            unreadable &= ~column.readable
        for row in np.flatnonzero(unreadable)[~each(column.cells[unreadable], says_none)][:1]:
            raise self._file.fault(column.problem(row), rows.grid.lines[row])
        title = self._columns.headings[self._rows.at[role]]
        heading = title.unit
        is_relative = role is Role.MARGIN and title.words & {"relative", "rel"}
        if is_relative and PERCENT not in (heading, *column.units):
            column.low, column.high, heading = 100 * column.low, 100 * column.high, PERCENT
        if role is Role.FACTOR or (role is Role.MARGIN and PERCENT in (heading, *column.units)):
            by_row = UnitsByRow.none(len(self._lines))
        return Measured(column, rows.kept, heading, by_row, self._lines, self._file)

    def _share_units(self) -> None:
        """A heading without a unit has that of the others, if they agree."""
        at, headings = self._rows.at, self._columns.headings
        roles = [role for role in self.measured if role is not Role.FACTOR]
        stated = {headings[at[role]].unit for role in roles if role is not Role.MARGIN} - {NO_UNIT}
        if len({unit.time for unit in stated} - {None}) > 1 and self._file.time_unit is None:
            units = " and ".join(sorted(map(str, stated)))
            problem = f"the columns of values have different units, {units}; "
            raise self._columns.fault(Message(problem, CONVERSION_ADVICE))
        if len(stated) != 1:
            return
        unit = stated.pop()
        for role in roles:
            # Ends in percent may be multipliers of the value, and a margin in percent is one.
            if headings[at[role]].unit == NO_UNIT and (unit != PERCENT or role is not Role.VALUE):
                relative = role is Role.MARGIN and PERCENT in self.measured[role].units.units
                if not relative:
                    self.measured[role].inherit(unit)

    def _take_value_and_ends(self) -> None:
        value, lower, upper = map(self.measured.get, (Role.VALUE, Role.LOWER, Role.UPPER))
        first = value or lower
        assert first is not None
        self.low, self.high, self.scale = first.low.copy(), first.high.copy(), first.scale.copy()
        if lower and upper:
            self._refuse(upper.filled & ~lower.filled, empty_cell(Role.LOWER))
            self._refuse(lower.filled & ~upper.filled, empty_cell(Role.UPPER))
            if value:
                self._check_inside(value, lower, upper)
            self.low[lower.filled] = lower.low[lower.filled]
            self.high[upper.filled] = upper.high[upper.filled]
        self._refuse(np.isnan(self.low), empty_cell(Role.VALUE))

    def _check_inside(self, value: Measured, lower: Measured, upper: Measured) -> None:
        names = [self._columns.name(self._rows.at[role]) for role in self.measured]
        slack = CONVERSION_SLACK * np.abs(value.high)
        is_outside = (value.low < lower.low - slack) | (value.high > upper.high + slack)
        self._refuse(
            is_outside & (lower.low <= upper.high),
            f"the value under {names[0]} lies outside its ends, under {names[1]} and {names[2]}; "
            "give the ends themselves in the same unit, not multipliers or differences",
        )
        in_percent = [v.units.where(lambda unit: unit.is_percent) for v in (value, upper)]
        self._refuse(
            value.filled & (upper.high >= 1) & in_percent[1] & ~in_percent[0],
            f"the percentages under {names[1]} and {names[2]} may be ends or multipliers; give "
            f"the ends in the unit of {names[0]}",
        )

    def _value_beside(self, given: Mask) -> Measured:
        value = self.measured.get(Role.VALUE)
        lack = "an error factor or a margin needs a value beside it; fill in the rate"
        self._refuse(given & ~value.filled if value else given, lack)
        return value or self.measured[Role.LOWER]

    def _include(self, rows: Mask, low: Floats, high: Floats) -> None:
        """Where a row gives its range in several ways, the interval holds them all."""
        self._refuse(rows & (self.low > self.high), "the lower end is above the upper; swap them")
        self.low[rows] = np.minimum(self.low, low)[rows]
        self.high[rows] = np.maximum(self.high, high)[rows]
