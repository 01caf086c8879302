"""Questions about columns without a role, where they look as if they should have one.

Headings come in any language, so it is mostly the cells that decide.
"""

import re
from collections.abc import Iterable
from itertools import permutations

import numpy as np

from ..._base.arrays import Floats, Mask
from ..._base.messages import Message, Option
from ..input_file import InputFile, shortened
from .columns import Columns
from .grid import Formula, Grid, check_computed, distinct, is_blank
from .header import SAMPLE, Header, RoleT
from .headings import Role
from .intervals import CONVERSION_SLACK, Intervals
from .numbers import PLUS_MINUS, Column, is_number, read_columns
from .rows import Rows
from .units import NO_UNIT, PERCENT, per, read_unit

#: Each pair of them is compared with the values.
_MOST_NUMERIC_COLUMNS = 100
#: No upper end is so many times its value.
_WIDEST_FACTOR = 1e4
#: Two multipliers count as reciprocal if their product is this near 1, as 0.3 and 3 are.
_RECIPROCAL_TOLERANCE = 0.1
_MULTIPLIER = re.compile(r"[x×*÷/]+ ?\d[\d.,]*")
_ALTERNATIVES = {"scenario", "variant", "version", "alternative"}


def check_unheaded(
    columns: Header[RoleT], numeric: Iterable[RoleT], grid: Grid, kept: Mask, file: InputFile
) -> None:
    """Text past the last heading is a note, unless a comma has split a number and moved the rest."""
    last = max(i for i, heading in enumerate(columns.headings) if heading.text)
    after_values = {columns.at[role] + 1 for role in numeric}.intersection(columns.unread)
    has_more = (grid.cells[:, last + 1 :] != "").any(axis=1)
    for row in np.flatnonzero(kept & has_more).tolist():
        cells = grid.cells[row]
        is_split = any(isinstance(cells[i], str) and cells[i].isdigit() for i in after_values)
        for cell in (cell for cell in cells[last + 1 :] if not is_blank(cell)):
            if is_split or is_number(cell) or PLUS_MINUS.match(str(cell).strip()):
                raise file.fault(
                    f"{shortened(cell)} stands under no heading; give its column one or, "
                    "if a comma split a name or a number, put that in quotes",
                    grid.lines[row],
                )


def check_alternatives(columns: Columns, rows: Rows) -> None:
    """Rows of different scenarios would add up."""
    for i in columns.unread:
        if columns.headings[i].name & _ALTERNATIVES and len(distinct(rows.cells(i))[0]) > 1:
            name = columns.name(i)
            raise columns.fault(
                Message(
                    f"the column {name} may tell several models apart; keep the rows of one, "
                    "or give ",
                    columns.ignoring(i),
                    " to add them all up",
                )
            )


def check_units(columns: Columns, rows: Rows, file: InputFile) -> None:
    """Ask about a column that holds units, beside values that have no unit of time."""
    for i in (i for i in columns.unread if not columns.headings[i].is_cost):
        texts = [cell for cell in distinct(rows.cells(i))[0][:SAMPLE] if isinstance(cell, str)]
        texts = [text.strip() for text in texts if re.search(r"[^\W\deE]", text)]
        found = [text for text in texts if _is_surely_unit(text)]
        # "daily" and "per demand" are ordinary notes too, and harmless if all rows share one.
        may_matter = len(texts) > 1 or file.time_unit
        if may_matter and not columns.headings[i].is_aside and all(map(_may_be_unit, texts)):
            found = texts
        if found:
            name = columns.name(i)
            raise columns.fault(
                Message(
                    f"the column {name} holds the unit {shortened(found[0])}; if that is the unit "
                    "of the values give ",
                    columns.choosing({"unit": i}),
                    ", and otherwise ",
                    columns.ignoring(i),
                )
            )


def _is_surely_unit(text: str) -> bool:
    unit = read_unit(text)
    return unit is not None and (unit.scale != 1 or "/" in text or text.startswith("per "))


def _may_be_unit(text: str) -> bool:
    return bool(read_unit(text) or per(text.lower()) or re.fullmatch(r"p[aeor]{2} \w+", text))


def check_ranges(columns: Columns, rows: Rows, intervals: Intervals, file: InputFile) -> None:
    """Ask about columns that may say how uncertain the values are."""
    suspects = [i for i in columns.unread if not columns.headings[i].is_aside]
    if not suspects:
        return
    cells = [rows.cells(i) for i in suspects]
    picked = np.unique(np.concatenate([np.flatnonzero(c != "")[:SAMPLE] for c in cells]))
    read = read_columns([column[picked] for column in cells], file.decimal, rows.grid.usual_mark)
    _check_formulas(columns, read)
    numeric = {i: column for i, column in zip(suspects, read, strict=True) if column.readable.any()}
    if len(numeric) > _MOST_NUMERIC_COLUMNS:
        raise columns.fault(
            Message(
                f"over {_MOST_NUMERIC_COLUMNS} columns of numbers have no role; remove them, "
                "or set them aside with ",
                Option("ignore"),
            )
        )

    low, high, scale = (a[picked] for a in (intervals.low, intervals.high, intervals.scale))
    lacks_ranges = list(intervals.measured) == [Role.VALUE]
    readings = {i: _readings(column, columns, i, scale) for i, column in numeric.items()}
    for below, above in permutations(numeric, 2):
        pairs = zip(readings[below], readings[above], strict=True)
        brackets = any(_bracket(lower, upper, low, high) for (lower, _), (_, upper) in pairs)
        if brackets or (lacks_ranges and _are_multipliers(numeric[below], numeric[above])):
            first, second = columns.name(below), columns.name(above)
            raise columns.fault(
                Message(
                    f"the columns {first} and {second} look like the ends of a range around the "
                    "values; if they are, give ",
                    columns.choosing({"lower": below, "upper": above}),
                    ", and otherwise ",
                    columns.ignoring(below, above),
                )
            )
    for i, column in zip(suspects, read, strict=True):
        holds_ranges = any(_bracket(*ends, low, high) for ends in readings.get(i, ()))
        is_spread = i in numeric and (columns.headings[i].is_spread or PERCENT in column.units)
        if holds_ranges or (lacks_ranges and (is_spread or _holds_margins(column))):
            name = columns.name(i)
            raise columns.fault(
                Message(
                    f"the column {name} may say how uncertain the values are, but not how; give "
                    "its role, which is 'error factor', '±', 'lower', 'upper' or 'rate', as in ",
                    columns.choosing({"±": i}),
                    ", or give ",
                    columns.ignoring(i),
                )
            )


def _check_formulas(columns: Columns, read: list[Column]) -> None:
    """Two columns of formulas without values may be the ends."""
    formulas = [next((c for c in column.cells if isinstance(c, Formula)), None) for column in read]
    if len(found := [formula for formula in formulas if formula]) > 1:
        try:
            check_computed(found[0])
        except ValueError as error:
            raise columns.fault(str(error)) from None


def _readings(
    column: Column, columns: Columns, i: int, scale: Floats
) -> list[tuple[Floats, Floats]]:
    """The ends of a column's cells in the unit of the values as written, and in their own."""
    own = np.array([float(unit.scale) for unit in column.units])[column.unit_of]
    if (heading := columns.headings[i].unit) != NO_UNIT:
        own = np.full(len(own), float(heading.scale))
    return [(column.low * factor, column.high * factor) for factor in (scale, own)]


def _bracket(below: Floats, above: Floats, low: Floats, high: Floats) -> bool:
    """Whether, in most of the rows that have both, two columns hold the interval between them."""
    given = ~np.isnan(below) & (above > 0) & (high > 0)
    slack = CONVERSION_SLACK * high
    holds = given & (below >= 0) & (below <= low + slack) & (above >= high - slack)
    holds &= above <= _WIDEST_FACTOR * high
    is_wider = holds & ((below < low - slack) | (above > high + slack))
    return bool(is_wider.any() and holds.sum() > given.sum() / 2)


def _are_multipliers(below: Column, above: Column) -> bool:
    """Whether two columns lie about evenly around 1 or 100%, or on either side of 0%."""
    given = below.readable & above.readable
    in_percent = PERCENT in below.units and PERCENT in above.units
    low, high = (column.low[given] / (100 if in_percent else 1) for column in (below, above))
    is_even = np.isclose(low * high, 1, rtol=_RECIPROCAL_TOLERANCE) | np.isclose(low + high, 2)
    around_one = (0 < low) & (low <= 1) & (high >= 1) & (is_even | in_percent)
    around_zero = (low <= 0) & (high >= 0) & (in_percent | (low == -high))
    return bool((around_one | around_zero).all() and (low < high).any() and low.any())


def _holds_margins(column: Column) -> bool:
    def is_margin(text: str) -> bool:
        return bool(PLUS_MINUS.match(text)) and is_number(PLUS_MINUS.sub("", text))

    texts = [cell.strip() for cell in column.cells if isinstance(cell, str)]
    return any(map(_MULTIPLIER.fullmatch, texts)) or any(map(is_margin, texts))
