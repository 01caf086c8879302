"""Writing a chain as a table: its transitions, and below them its definitions."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain as concatenated
from itertools import islice
from pathlib import Path

import numpy as np

from ..._base.arrays import Indices
from ..._base.errors import ModelError
from ..._base.extras import require
from ..._base.limits import pieces
from ..._base.states import ordered
from ..._models.model import Model
from ..cells import written_names
from ..definitions_writing import Row, defining_rows
from ..output import transitions
from .grid import first_uses
from .names import ODD
from .sheet import DETAIL
from .workbook import SHEET

_MOST_SHEET_ROWS = 1 << 20
_UNITS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "y": "year"}


def write_text(model: Model, path: Path) -> None:
    _save_text(_rows(model), _names(model), path)


def write_workbook(model: Model, path: Path) -> None:
    _save_workbook(_rows(model), _names(model), path, SHEET)


def _names(model: Model) -> Iterable[object]:
    return concatenated(model.state_names, model.space.labels, model.space.listed_rewards)


def _save_text(rows: Iterable[Sequence[object]], names: Iterable[object], path: Path) -> None:
    # Without a byte-order mark, a spreadsheet garbles accented names.
    plain = all(str(name).isascii() for name in names)
    with path.open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)


def _save_workbook(
    rows: Iterable[Sequence[object]], names: Iterable[object], path: Path, title: str | None = None
) -> None:
    openpyxl = require("openpyxl", "xlsx", "writing a workbook")
    rows = list(islice(rows, _MOST_SHEET_ROWS + 1))
    if len(rows) > _MOST_SHEET_ROWS:
        raise ModelError(f"a sheet can't hold over {_MOST_SHEET_ROWS:,} rows; write a .csv file")
    for name in names:
        if openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE.search(str(name)) or "\r" in str(name):
            raise ModelError(f"a workbook can't hold the name {name!r}; write a .csv file")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)
    for row in rows:
        # Numbers go in as text marked numeric, since openpyxl would keep only 16 digits.
        cells = [openpyxl.cell.WriteOnlyCell(sheet, str(value)) for value in row]
        for cell, value in zip(cells, row, strict=True):
            cell.data_type = "s" if isinstance(value, str) else "n"
        sheet.append(
            [None if value == "" else cell for cell, value in zip(cells, row, strict=True)]
        )
    book.save(path)


#: Each saves some rows, given the names that stand in them.
TABLE_WRITERS: dict[str, Callable[[Iterable[Sequence[object]], Iterable[object], Path], None]] = {
    ".csv": _save_text,
    ".xlsx": _save_workbook,
}


def _rows(model: Model) -> Iterator[Row]:
    """All of one width."""
    sources, targets, low, high, _ = transitions(model)
    names, word = (
        written_names(model.state_names),
        "probability" if model.discrete else "rate",
    )
    word += f" (per {_UNITS[model.space.time_unit]})" if model.space.time_unit else ""
    precise = np.array_equal(low, high)
    headings = ["from", "to", *([word] if precise else [f"lower {word}", f"upper {word}"])]
    pairs = np.column_stack([sources, targets])
    values = np.column_stack([low] if precise else [low, high])

    definitions = list(
        defining_rows(model, list_states=not _shows_states(model, pairs), time_unit=False)
    )
    width = max([len(headings), *map(len, definitions)])
    padding = [""] * (width - len(headings))
    yield headings + [f"{DETAIL} {i + 1}" for i in range(len(padding))]
    for piece in pieces(len(pairs), work_each=len(headings)):
        for (x, y), ends in zip(pairs[piece].tolist(), values[piece].tolist(), strict=True):
            yield [names[x], names[y], *ends, *padding]
    for row in [[], *definitions] if definitions else ():
        yield [*row, *[""] * (width - len(row))]


def _shows_states(model: Model, pairs: Indices) -> bool:
    """Whether the transitions alone bring back all the states, in order."""
    used, _ = first_uses(pairs.ravel(), len(model.state_names))
    if len(used) < len(model.state_names):
        return False
    if any(isinstance(state, str) and ODD.fullmatch(state) for state in model.state_names):
        return False
    seen = [model.state_names[x] for x in used.tolist()]
    return list(ordered(seen, None)[0].names) == list(model.state_names)
