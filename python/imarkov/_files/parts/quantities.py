"""The numbers of each part, with their ranges, in one unit of time."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ..._base.arrays import Floats, Mask
from ..._base.durations import SECONDS, TimeUnit
from ..._base.scalars import LARGEST_INPUT
from ..input_file import InputFile
from ..tables.grid import each
from ..tables.headings import Role
from ..tables.intervals import Intervals, ValueColumns, says_none
from ..tables.notes import check_spread
from ..tables.numbers import Column
from ..tables.units import Unit, plain_text, read_unit, scaled
from ..trees.estimates import Estimate
from .columns import PartColumns
from .headings import FAILURES, FRACTIONS, NAME, PER_DEMAND, TIMES, Field, PartRole
from .rows import PartRows

_SAYING = (Role.VALUE, Role.LOWER, Role.UPPER)
#: What a column without a field of its own also says about a detected rate.
_SHARED = (Role.FACTOR, Role.UNIT)


class Quantities:
    """The estimates of each field, by row."""

    def __init__(self, columns: PartColumns, rows: PartRows, file: InputFile) -> None:
        self._columns, self._rows, self._file = columns, rows, file
        self._unit: TimeUnit = file.time_unit or "h"
        self.by_field: dict[Field, dict[int, Estimate]] = {field: {} for field in Field}
        #: A column of each kind: those that state a unit of time, and those that need one.
        self._examples: dict[bool, int] = {}
        self._failures = [field for field in FAILURES if self._own(field)]
        taken = np.zeros(len(rows.grid), bool)
        for field in filter(self._own, list(Field)[1:]):
            given = self._rows_with(field)
            if field in FAILURES:
                self._read(field, given & ~taken, self._own(None) | self._own(field))
                self._read(field, given & taken, self._own(field))
                taken |= given
            else:
                bare = self._own(None) if field is Field.DETECTED else {}
                shared = {aspect: role for aspect, role in bare.items() if aspect in _SHARED}
                self._read(field, given, shared | self._own(field))
        self._check_units()
        ends = [(x.low, x.high) for field in FAILURES for x in self.by_field[field].values()]
        low, high = np.reshape(ends, (-1, 2)).T
        check_spread(rows.notes, low, high, file)

    @property
    def time_unit(self) -> TimeUnit | None:
        return self._unit if True in self._examples else self._file.time_unit

    def _own(self, field: Field | None) -> dict[Role, PartRole]:
        return {
            role.aspect: role for role in self._columns.at if role.field is field and role != NAME
        }

    def _rows_with(self, field: Field) -> Mask:
        roles = self._own(field)
        if self._failures[:1] == [field] and len(self._failures) == 1:
            roles = self._own(None) | roles
        given = np.zeros(len(self._rows.grid), bool)
        for aspect in roles.keys() & _SAYING:
            column = self._rows.values[roles[aspect]]
            given |= column.filled & ~each(column.cells, says_none)
        return given & self._rows.kept

    def _read(self, field: Field, given: Mask, roles: Mapping[Role, PartRole]) -> None:
        self._check_complete(field, roles)
        if field is Field.RATE and (on_demand := given & self._per_demand(roles, given)).any():
            self._read(Field.PROBABILITY, on_demand, roles)
            given = given & ~on_demand
        if not given.any():
            return
        at = {aspect: self._columns.at[role] for aspect, role in roles.items()}
        numeric = (aspect for aspect in Role if aspect in roles and aspect is not Role.UNIT)
        values: dict[Role, Column] = {
            aspect: self._rows.values[roles[aspect]] for aspect in numeric
        }
        notes = self._rows.notes if field is Field.RATE else []
        grid, first = self._rows.grid, at[next(iter(values))]
        file = replace(self._file, time_unit=None if field in FRACTIONS else self._unit)
        intervals = Intervals(
            ValueColumns(self._columns, at, values, grid, given, notes, field in TIMES), file
        )
        is_timed = isinstance(intervals.time, Fraction)
        if field not in FRACTIONS:
            self._examples.setdefault(is_timed, first)
        elif intervals.time not in (None, PER_DEMAND.time):
            problem = f"the column {self._columns.name(first)} has a unit of time"
            raise self._columns.fault(f"{problem}; remove it, or head the column 'failure rate'")
        unit = Unit(time=intervals.time, is_duration=field in TIMES)
        factor = unit.to(Fraction(SECONDS[self._unit]))
        ends = (*_stated(intervals), intervals.low, intervals.high)
        rows = np.flatnonzero(given).tolist()
        for row, *numbers in zip(rows, *(scaled(x, factor).tolist() for x in ends), strict=True):
            self.by_field[field][row] = self._estimate(field, row, first, *numbers)

    def _check_complete(self, field: Field, roles: Mapping[Role, PartRole]) -> None:
        ends = roles.keys() & {Role.LOWER, Role.UPPER}
        if len(ends) == 1 or not (ends or Role.VALUE in roles):
            lone = self._columns.name(self._columns.at[roles[next(iter(ends or roles))]])
            lack = "the other end" if ends else repr(field.value)
            raise self._columns.fault(f"the column {lone} has none with {lack} beside it; add that")

    def _per_demand(self, roles: Mapping[Role, PartRole], given: Mask) -> Mask:
        """The rows whose "rate" is a probability."""
        found = np.zeros(len(given), bool)
        for aspect in roles.keys() & _SAYING:
            column = self._rows.values[roles[aspect]]
            found |= np.array([unit.time == PER_DEMAND.time for unit in column.units])[
                column.unit_of
            ]
        if Role.UNIT in roles:
            cells = self._rows.grid.cells[:, self._columns.at[roles[Role.UNIT]]]
            is_doubtful = each(cells, lambda cell: plain_text(str(cell)) in ("/d", "1/d", "per d"))
            for line in self._rows.grid.lines[is_doubtful & given][:1]:
                raise self._file.fault("the d in the unit is a day or a demand; write it out", line)
            found |= each(cells, lambda cell: read_unit(str(cell)) == PER_DEMAND)
        return found

    def _estimate(self, field: Field, row: int, column: int, *numbers: float) -> Estimate:
        least, greatest, low, high = numbers
        most = 1 if field in FRACTIONS else LARGEST_INPUT
        # An error factor or a margin may take a probability past 1, but no cell may.
        written = high if math.isnan(greatest) else greatest
        if 0 <= low <= high <= LARGEST_INPUT and written <= most:
            return Estimate.between(low, min(high, most), least if least == greatest else math.nan)
        if low > high:
            remedy = "give the lower end first"
        else:
            remedy = "give 0 to 1, or 0% to 100%" if most == 1 else "give a finite number from 0"
        value = f"{low:g}" if low == high else f"{low:g} to {high:g}"
        problem = f"the column {self._columns.name(column)} gives {value}; {remedy}"
        raise self._file.fault(problem, self._rows.grid.lines[row])

    def _check_units(self) -> None:
        if len(self._examples) > 1:
            lacking, timed = (self._columns.name(self._examples[x]) for x in (False, True))
            raise self._columns.fault(
                f"the column {lacking} has no unit of time, but {timed} has; put one in its "
                "heading, as in 'MTTR (h)' or 'failure rate (1/h)'"
            )


def _stated(intervals: Intervals) -> tuple[Floats, Floats]:
    """The ends of what the column of values holds, or NaN."""
    if (value := intervals.measured.get(Role.VALUE)) is None:
        return (np.full(len(intervals.low), math.nan),) * 2
    return value.low, value.high
