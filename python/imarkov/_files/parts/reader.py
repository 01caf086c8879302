"""From a list of parts to components."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._base.errors import ModelError
from ..._base.scalars import LARGEST_INPUT
from ..._input.parameters import Parameter
from ..._trees.components import Component, ProofTest, voting
from ..compression import format_of
from ..input_file import InputFile
from ..tables import frame, text, workbook
from ..tables.grid import Grid
from ..tables.unread import check_unheaded
from ..trees.estimates import Estimate
from .columns import PARTS, PartColumns
from .headings import Field
from .quantities import Quantities
from .rows import PartRows, lacks_failure

if TYPE_CHECKING:
    from pandas import DataFrame

_GRIDS = {
    **dict.fromkeys(text.SUFFIXES, text.grid_of),
    **dict.fromkeys(workbook.SUFFIXES, workbook.grid_of),
}
#: A rate and its mean time may each be rounded to two digits.
_RECIPROCAL_TOLERANCE = 0.05


def parts_in_file(file: InputFile) -> dict[str, Component]:
    if (suffix := format_of(file.path)) not in _GRIDS:
        raise file.fault(f"the suffix {suffix!r} names no table; use one of {', '.join(_GRIDS)}")
    if file.sheet is not None and suffix not in workbook.SUFFIXES:
        raise file.fault("sheet applies only to workbooks")
    return _parts(*_GRIDS[suffix](file, PARTS))


def parts_in_frame(table: "DataFrame", file: InputFile) -> dict[str, Component]:
    if file.sheet is not None or file.encoding is not None:
        raise ModelError("sheet and encoding apply only to files")
    grid, file, expressions = frame.grid_of(table, file, PARTS)
    for row, _ in expressions:
        problem = "a cell holds an expression; give numbers, or build this Component yourself"
        raise file.fault(problem, grid.lines[row])
    return _parts(replace(grid, is_frame=True), file)


def _parts(grid: Grid, file: InputFile) -> dict[str, Component]:
    columns = PartColumns(grid, file)
    rows = PartRows(columns, file)
    check_unheaded(columns, rows.values, rows.grid, rows.kept, file)
    columns.check_unread(rows.kept)
    quantities = Quantities(columns, rows, file)
    parts = {}
    for name, row in rows.rows.items():
        given = {field: x[row] for field, x in quantities.by_field.items() if row in x}
        try:
            parts[name] = _component(name, given)
        except ModelError as error:
            raise file.fault(error, rows.grid.lines[row]) from None
        parts[name]._time_unit = quantities.time_unit
    return parts


def _component(name: str, given: Mapping[Field, Estimate]) -> Component:
    def parameter(estimate: Estimate | None, ending: str = "") -> Parameter | None:
        return estimate and Parameter(estimate.low, estimate.high, name + ending, estimate.nominal)

    rate, chance = _rate(given, Field.RATE, Field.MTTF), given.get(Field.PROBABILITY)
    detected = parameter(given.get(Field.DETECTED), ".detected")
    repair, test = parameter(_rate(given, Field.REPAIR, Field.MTTR), ".repair"), _test(name, given)
    if rate and chance and not (rate.high and chance.high):
        rate, chance = (None, chance) if chance.high else (rate, None)
    if chance and (rate or detected):
        raise ModelError(
            f"{name!r} has both a rate and a probability; empty one of the cells, or give a way to "
            "fail a row of its own"
        )
    if detected is not None:
        undetected = parameter(rate) or 0
        return voting(
            name, 1, 1, undetected=undetected, detected=detected, repair=repair, test=test
        )
    if not (rate or chance):
        raise ModelError(lacks_failure(name))
    return Component(name, parameter(rate), repair, probability=parameter(chance), test=test)


def _rate(given: Mapping[Field, Estimate], rate: Field, mean_time: Field) -> Estimate | None:
    """Where a row has both, they must agree, and the range holds both of theirs."""
    stated, time = given.get(rate), given.get(mean_time)
    if time is None:
        return stated
    if time.low < 1 / LARGEST_INPUT:
        raise ModelError(f"the {mean_time.name} can be 0; give a time above 0, or empty the cell")
    implied = Estimate(1 / time.nominal, 1 / time.high, 1 / time.low)
    if stated is None:
        return implied
    is_within = stated.low <= implied.nominal <= stated.high
    if not (
        is_within or math.isclose(stated.nominal, implied.nominal, rel_tol=_RECIPROCAL_TOLERANCE)
    ):
        raise ModelError(
            f"the {rate.value} is {stated.nominal:g}, but the {mean_time.name} makes it "
            f"{implied.nominal:g}; correct one, or empty its cell"
        )
    if implied.low == implied.high:
        return stated
    return stated._replace(low=min(stated.low, implied.low), high=max(stated.high, implied.high))


def _test(name: str, given: Mapping[Field, Estimate]) -> ProofTest | None:
    every, coverage = given.get(Field.INTERVAL), given.get(Field.COVERAGE)
    offset = given.get(Field.OFFSET, Estimate.exactly(0.0))
    if every is None:
        if offset.high or (coverage and 0 < coverage.nominal < 1):
            raise ModelError(
                f"{name!r} has an offset or a coverage, but no test interval; fill it in"
            )
        return None
    if not (every.is_plain and offset.is_plain):
        raise ModelError("a test's interval and offset can't be ranges; give one number for each")
    if not (every.nominal and offset.nominal <= every.nominal):
        raise ModelError(
            f"the test interval is {every.nominal:g}, and the offset {offset.nominal:g}; give an "
            "interval above 0 that holds the offset, or empty both cells for no test"
        )
    if coverage is None or coverage.is_plain:
        return ProofTest(every.nominal, offset.nominal, 1 if coverage is None else coverage.nominal)
    found = Parameter(coverage.low, coverage.high, f"{name}.coverage", coverage.nominal)
    return ProofTest(every.nominal, offset.nominal, found)
