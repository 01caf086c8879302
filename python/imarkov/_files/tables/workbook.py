"""Tables in workbooks."""

import io
import re
import warnings
import zipfile
from contextlib import closing
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np

from ..._base.errors import unknown
from ..._base.extras import require
from ..._base.text import listed
from ..contents import Contents
from ..input_file import InputFile
from .grid import MOST_TITLE_ROWS, Formula, Grid, Merge, Quantity, Sought
from .sheet import CHAIN, read_sheet
from .units import PERCENT, Unit, duration, read_unit

SUFFIXES = (".xlsx", ".xlsm")
#: The name of the one sheet that `write` saves.
SHEET = "transitions"
_MOST_UNPACKED_BYTES = 1 << 29
#: A percent sign in a number format that is neither quoted nor escaped.
_PERCENT_FORMAT = re.compile(r'(?:"[^"]*"|\\.|[^"\\%])*%')


@dataclass
class _Sheet:
    #: The cells that aren't empty, by row and then by column, both from 1.
    rows: dict[int, dict[int, object]] = field(default_factory=dict)
    hidden: set[int] = field(default_factory=set)
    #: The first column and row of each range of merged cells, then the last ones.
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)

    #: Whether it doesn't state its size, as `write` doesn't and spreadsheet programs do.
    is_streamed: bool = False

    def first_rows(self) -> list[list[object]]:
        rows = (self.rows.get(line, {}) for line in range(1, MOST_TITLE_ROWS + 1))
        return [[row.get(i, "") for i in range(1, max(row, default=0) + 1)] for row in rows]


def read(file: InputFile) -> Contents:
    return read_sheet(*grid_of(file, CHAIN))


def grid_of(file: InputFile, sought: Sought) -> tuple[Grid, InputFile]:
    """The one sheet with a table, and the file with that sheet's name."""
    sheets = _sheets(file)
    if file.sheet is not None and file.sheet not in sheets:
        raise replace(file, sheet=None).fault(unknown("sheet", file.sheet, sheets))
    starts = {n: sheet.first_rows() for n, sheet in sheets.items() if file.sheet in (None, n)}
    found = [name for name, rows in starts.items() if sought.header(rows, file) is not None]
    found = found or [name for name, rows in starts.items() if sought.block(rows) is not None]
    if not found:
        raise file.fault(sought.lack)
    if len(found) > 1:
        raise file.fault(f"the sheets {listed(found)} each hold a table; give the sheet")
    file = replace(file, sheet=found[0])
    is_written = list(sheets) == [SHEET] and sheets[SHEET].is_streamed
    return replace(_grid(sheets[found[0]], file), is_written=is_written), file


def _sheets(file: InputFile) -> dict[str, _Sheet]:
    openpyxl = require("openpyxl", "xlsx", "reading a workbook")
    data = io.BytesIO(file.data())
    try:
        if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > _MOST_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over {_MOST_UNPACKED_BYTES >> 20} MiB")
        # The warnings are about styles and extensions, which hold no values.
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),
            closing(openpyxl.load_workbook(data, read_only=True, data_only=True)) as book,
        ):
            return {sheet.title: _parsed(book, sheet) for sheet in book.worksheets}
    except Exception as error:  # noqa: BLE001 (a damaged archive can raise nearly anything)
        problem = f"the workbook can't be read ({error}); save it again as .xlsx or as CSV"
        raise file.fault(problem) from None


def _parsed(book: Any, sheet: Any) -> _Sheet:
    """Only openpyxl's own parser streams a sheet and still shows formulas, merges and hidden rows."""
    reader = require("openpyxl.worksheet._reader", "xlsx", "reading a workbook")
    read_only = require("openpyxl.cell.read_only", "xlsx", "reading a workbook")

    class Parser(reader.WorkSheetParser):  # type: ignore[misc, name-defined]
        def parse_cell(self, element: Any) -> Any:
            cell = super().parse_cell(element)
            is_lacking = cell["value"] is None and element.get("t") != "str"
            if is_lacking and (formula := element.find(reader.FORMULA_TAG)) is not None:
                cell["value"] = Formula(formula.text or "...")
            return cell

    @cache
    def style_of(number: int) -> tuple[str, bool]:
        """The number format of a style, and whether it strikes out."""
        cell = read_only.ReadOnlyCell(sheet, 1, 1, None, style_id=number)
        return cell.number_format, bool(cell.font.strike)

    found = _Sheet(is_streamed=sheet.max_row is None)
    with sheet._get_source() as xml:
        dates = {"date_formats": book._date_formats, "epoch": book.epoch}
        parser = Parser(xml, sheet._shared_strings, data_only=True, **dates)
        for line, cells in parser.parse():
            row = {}
            for cell in (cell for cell in cells if cell["value"] is not None):
                number_format, is_struck = style_of(cell["style_id"])
                row[cell["column"]] = _as_shown(cell["value"], number_format)
                if is_struck:
                    found.hidden.add(line)
            if row:
                found.rows[line] = row
            if parser.row_dimensions.get(str(line), {}).get("hidden") in ("1", "true"):
                found.hidden.add(line)
    found.merged = [cells.bounds for cells in getattr(parser.merged_cells, "mergeCell", ())]
    return found


def _as_shown(value: object, number_format: str) -> object:
    """A number with the percent sign or the unit that its format shows."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if _PERCENT_FORMAT.match(number_format):
        return Quantity(float(Decimal(repr(value)).scaleb(2)), PERCENT)
    return Quantity(value, unit) if (unit := _unit_in(number_format)) else value


@cache
def _unit_in(number_format: str) -> Unit | None:
    literals = re.findall(r'"([^"]*)"|\\(.)', number_format.partition(";")[0])
    text = "".join(quoted or escaped for quoted, escaped in literals)
    return read_unit(text) or duration(text)


def _grid(sheet: _Sheet, file: InputFile) -> Grid:
    """Without the columns that are empty, and with one empty row for each run of them."""
    columns = np.array(sorted({column for row in sheet.rows.values() for column in row}))
    lines = np.array(sorted({*sheet.rows, *(line - 1 for line in sheet.rows if line > 1)}))
    position = {column: i for i, column in enumerate(columns.tolist())}
    places = [
        (at, position[column], cell)
        for at, line in enumerate(lines.tolist())
        for column, cell in sheet.rows.get(line, {}).items()
    ]
    grid = Grid.blank(lines, len(columns), len(places), file)
    for at, column, cell in places:
        grid.cells[at, column] = cell
    grid.hidden[:] = np.isin(lines, list(sheet.hidden))
    merges = np.zeros(grid.cells.shape, np.int8)
    for left, top, right, bottom in sheet.merged:
        if (cell := sheet.rows.get(top, {}).get(left)) is not None:
            # Text across an otherwise empty row is a title.
            right = left if len(sheet.rows[top]) == 1 else right
            down = slice(*np.searchsorted(lines, [top, bottom + 1]))
            across = slice(*np.searchsorted(columns, [left, right + 1]))
            has_cells = (grid.cells[down] != "").any(axis=1)
            grid.cells[down, across][has_cells] = cell
            merges[down, across] = Merge.FROM_ABOVE
            merges[down.start, across] = Merge.FROM_LEFT
            merges[down.start, across.start] = Merge.OWN
    return replace(grid, merges=merges) if sheet.merged else grid
