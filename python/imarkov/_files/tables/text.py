"""Tables in delimited text."""

import re
from dataclasses import replace
from math import inf

import charset_normalizer
import numpy as np

from ..contents import Contents
from ..input_file import InputFile
from ..scanning import split_rows
from .grid import MOST_TITLE_ROWS, Grid, Sought
from .sheet import CHAIN, read_sheet

SUFFIXES = (".csv", ".tsv", ".txt")
#: Each delimiter, with the decimal mark that usually goes with it.
_DELIMITERS = {",": ".", ";": ",", "\t": ".", "|": "."}
#: What spreadsheets save text in.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OPENING = 100_000
#: The start of what `write` saves: its headings, its line ends, and a float at the end of a row.
_WRITTEN = re.compile(
    r"from,to,(rate|probability|lower (rate|probability),upper \2)\r\n"
    r"(?s:.*?),\d+(\.\d+(e[-+]\d+)?|e[-+]\d+)\r\n"
)


def read(file: InputFile) -> Contents:
    return read_sheet(*grid_of(file, CHAIN))


def grid_of(file: InputFile, sought: Sought) -> tuple[Grid, InputFile]:
    text = decoded(file)
    delimiter, title_rows = _delimiter(text, file, sought)
    grid = replace(
        _grid(text, delimiter, title_rows, file),
        usual_mark=_DELIMITERS[delimiter],
        is_written=bool(_WRITTEN.match(text[:_OPENING])),
        may_have_hashes="#" in text,
    )
    return grid, file


def _delimiter(text: str, file: InputFile, sought: Sought) -> tuple[str, int]:
    """The one that makes a table of the text, and how many rows stand above that."""
    starts = {}
    for delimiter in _DELIMITERS:
        starts[delimiter] = _first_rows(text, delimiter)
        if (header := sought.header(starts[delimiter], file)) is not None:
            return delimiter, header
    # Decimal commas make a matrix look as if commas split it too, so those come last.
    for delimiter, rows in reversed(starts.items()):
        if (top := sought.block(rows)) is not None:
            return delimiter, top
    raise file.fault(sought.lack, 1)


def decoded(file: InputFile) -> str:
    if file.encoding:
        return file.text().removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")
    # Names may look like nothing in any language, so no reading is too odd, and the order decides.
    readings = charset_normalizer.from_bytes(
        file.data(), cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False
    )
    if not readings:
        raise file.fault("this is no text in UTF-8, UTF-16 or cp1252; give its encoding", 1)
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))


def _first_rows(text: str, delimiter: str) -> list[list[str]]:
    rows = split_rows(text, delimiter, MOST_TITLE_ROWS, MOST_TITLE_ROWS)
    return [row.tolist() for row in np.split(rows.cells, np.cumsum(rows.widths))[:-1]]


def _grid(text: str, delimiter: str, title_rows: int, file: InputFile) -> Grid:
    with file.scanning():
        rows = split_rows(text, delimiter, title_rows, len(text))
    cells, widths, lines = rows.cells, rows.widths, rows.lines
    if widths.min() == widths.max():
        return Grid(cells.reshape(len(lines), -1), lines, np.zeros(len(lines), bool))
    grid = Grid.blank(lines, widths.max(), len(cells), file)
    grid.cells[np.arange(widths.max()) < widths[:, None]] = cells
    return grid
