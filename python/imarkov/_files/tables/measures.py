"""Numbers as written, brought to one unit."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Indices, Integers, Mask
from ..._base.durations import SECONDS
from ..._base.errors import ModelError
from ..._base.messages import Message, Option
from ..input_file import InputFile, shortened
from .grid import first_uses
from .notes import Notes, check_groups, time_in
from .numbers import Column
from .units import NO_UNIT, Unit, scaled

#: More than anyone types; each costs a pass over the table.
_MOST_UNITS = 100
CONVERSION_ADVICE = Message("give the ", Option("time_unit"), " to convert them to, such as 'h'")


class UnitsByRow(NamedTuple):
    """The distinct units of some cells, and which of them each cell has."""

    units: list[Unit]
    codes: Integers

    @classmethod
    def none(cls, count: int) -> "UnitsByRow":
        return cls([NO_UNIT], np.zeros(count, np.int64))

    def where(self, test: Callable[[Unit], bool]) -> Mask:
        return np.fromiter(map(test, self.units), bool)[self.codes]


class Measured:
    """Some cells of a column, each with the unit that it, its row and its heading give it."""

    def __init__(
        self,
        column: Column,
        picked: Mask,
        heading: Unit,
        rows: UnitsByRow,
        lines: Indices,
        file: InputFile,
    ) -> None:
        self.low, self.high, self.lines = column.low[picked], column.high[picked], lines
        self.filled = ~np.isnan(self.low)
        #: What each number as written was multiplied by.
        self.scale = np.ones(len(lines))
        pairs = column.unit_of[picked] * len(rows.units) + rows.codes * self.filled
        if max(len(column.units), len(rows.units)) > _MOST_UNITS:
            raise file.fault(f"the values have over {_MOST_UNITS} units; use fewer")
        kinds, first = first_uses(pairs, len(column.units) * len(rows.units))
        codes = np.zeros(len(column.units) * len(rows.units), np.int64)
        codes[kinds] = np.arange(len(kinds))
        units = []
        for kind, at in zip(kinds.tolist(), first, strict=True):
            own, row = column.units[kind // len(rows.units)], rows.units[kind % len(rows.units)]
            try:
                units.append(own.joined(row).joined(heading))
            except ModelError as error:
                cell = shortened(column.cells[picked][at])
                raise file.fault(f"the value {cell}: {error}", lines[at]) from None
        self.units = UnitsByRow(units, codes[pairs])

    def inherit(self, unit: Unit) -> None:
        """Give `unit` to the cells that have none, or only a scale that it shares."""
        is_silent = (NO_UNIT, Unit(unit.scale))
        self.units.units[:] = [unit if own in is_silent else own for own in self.units.units]

    def convert(self, seconds: Fraction | None) -> None:
        """Apply the scales, and bring rates to the unit of so many `seconds`, if there is one."""
        for code, unit in enumerate(self.units.units):
            if (scale := unit.to(seconds)) != 1:
                here = self.units.codes == code
                is_point = np.array_equal(self.low[here], self.high[here], equal_nan=True)
                self.low[here] = scaled(self.low[here], scale)
                self.high[here] = self.low[here] if is_point else scaled(self.high[here], scale)
                self.scale[here] = float(scale)


def in_one_unit(
    measured: Sequence[Measured], notes: Notes, file: InputFile
) -> Fraction | str | None:
    """Scale all the values, and return their unit of time: its seconds, or an unknown name."""
    first_lines: dict[Unit, int] = {}
    for values in measured:
        counting = values.filled & (values.high != 0)
        codes, first = first_uses(values.units.codes[counting], len(values.units.units))
        for code, line in zip(codes, values.lines[counting][first], strict=True):
            first_lines.setdefault(values.units.units[code], line)
    timed = {unit.time: unit for unit in first_lines if unit.time}
    for unit, line in first_lines.items():
        if timed and not unit.time:
            problem = (
                f"this value has no unit of time, but others are in {next(iter(timed.values()))}"
            )
            raise file.fault(f"{problem}; give it one", line)
    asked = None if file.time_unit is None else Fraction(SECONDS[file.time_unit])
    if not timed:
        # A table of zeros still has the unit of its headings.
        time = next((u.time for values in measured for u in values.units.units if u.time), None)
        time = time or time_in(notes, set(first_lines), file)
    elif len(timed) == 1:
        time = next(iter(timed))
    elif asked is None:
        one, other, *_ = timed.values()
        problem = f"the values have different units, {one} and {other}"
        raise file.fault(Message(f"{problem}; ", CONVERSION_ADVICE), first_lines[other])
    else:
        time = asked
    for name in (name for name in timed if isinstance(name, str) and asked):
        problem = f"values per {name!r} can't be converted to {file.time_unit!r}"
        remedy = Message(
            "give them per unit of time or, for a chain, leave out ", Option("time_unit")
        )
        raise file.fault(Message(f"{problem}; ", remedy), first_lines[timed[name]])
    if timed:
        first, last = measured[0].lines[[0, -1]]
        check_groups((note for note in notes if first < note[0] < last), set(first_lines), file)
    for values in measured:
        values.convert(asked if len(timed) > 1 else None)
    return time
