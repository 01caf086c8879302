"""A table with sources down the side and targets along the top. Either may lack its names."""

import re
from collections.abc import Hashable, Iterable
from fractions import Fraction
from itertools import compress

import numpy as np

from ..._base.arrays import Mask
from ..._base.errors import ModelError, unknown
from ..._base.states import States
from ..._input.labelled import SOURCE_WORDS, TARGET_WORDS
from ..._input.matrices import absorbing_mask, absorbing_names, can_sum_to, check_rows
from ..._input.named_matrices import states_of
from ..._input.totals import without_totals
from ..contents import Contents, Entries
from ..input_file import InputFile, shortened
from .grid import Cells, Formula, Grid, is_blank, is_dash
from .headings import Heading, heading_of, kinds_in
from .layout import Layout, is_content, probe, spelled
from .measures import Measured, UnitsByRow, in_one_unit
from .names import name_in
from .notes import check_spread
from .numbers import Column, is_number, read_columns


def read(grid: Grid, layout: Layout, file: InputFile) -> Contents:
    corner = _corner(grid, layout, file)
    block = _Block(grid, layout, file)
    (column,) = read_columns([block.cells.ravel()], file.decimal, grid.usual_mark)
    inside = block.trim(column)
    for at in np.flatnonzero(inside & column.filled & ~column.readable).tolist():
        if not is_dash(column.cells[at]):
            raise file.fault(column.problem(at), block.lines[at // block.cells.shape[1]])

    picked = inside & column.readable & ((column.low != 0) | (column.high != 0))
    if not picked.any():
        raise file.fault("this looks like a matrix, but it holds no value other than 0", block.line)
    rows, columns = np.nonzero(picked[inside].reshape(len(block.sources), len(block.targets)))
    no_units = UnitsByRow.none(len(rows))
    lines = block.lines[np.flatnonzero(picked) // block.cells.shape[1]]
    values, notes = Measured(column, picked, corner.unit, no_units, lines, file), block.notes
    if can_sum_to(100, rows, values.low, values.high):
        # Their sums show that the values are in percent, whatever a title calls them.
        notes = [(line, re.sub("(?i)%|per ?cent", "", text)) for line, text in notes]
    time = in_one_unit([values], notes, file)
    check_spread(notes, values.low, values.high, file)
    states = States(states_of(block.sources, block.targets))
    try:
        every = States(dict.fromkeys([*states.names, *(file.states or ())]))
        check_rows("the matrix", block.sources, every, file.absorbing)
    except ModelError as error:
        raise file.fault(error, block.line) from None
    sources, targets = states.indices(block.sources)[rows], states.indices(block.targets)[columns]
    entries = Entries(sources, targets, values.low, values.high, values.lines)

    # Those who publish probabilities in percent often call them rates.
    stated = None if corner.unit.is_percent and (sources == targets).any() else corner.discrete
    if stated is None and file.kind is None:
        stated = _kind(entries, " ".join(text for _, text in block.notes), is_timed=bool(time))
    remedy = "put 'rate' or 'probability' in the corner of the matrix"
    return Contents(
        file.is_discrete(stated, remedy, block.line),
        states.names,
        entries,
        unit_seconds=time if isinstance(time, Fraction) else None,
        scale=values.scale,
        is_hand_written=True,
        is_matrix=True,
    )


def _corner(grid: Grid, layout: Layout, file: InputFile) -> Heading:
    """It heads all the values. It, or the row above it, may also say where the sources stand."""
    top, side = layout
    text = "" if side is None else str(grid.cells[top, side])
    if side is not None and _has_sources_on_top(grid, top, side):
        problem = "the sources seem to stand along the top; transpose the matrix"
        raise file.fault(f"{problem}, or write 'from' in its corner", grid.lines[top])
    words = "|".join(SOURCE_WORDS | TARGET_WORDS)
    direction = rf"(?i)(?<!\W)\W*+(?<![a-z])({words})(?![a-z])(\W*+state)?"
    corner = heading_of(re.sub(direction, " ", text))
    if corner.is_unclear and (corner.discrete is not None or corner.has_unread_scale):
        problem = f"the unit in {shortened(text)} isn't understood"
        raise file.fault(f"{problem}; write it as in (1/h), (FIT) or (%)", grid.lines[top])
    return corner


def _has_sources_on_top(grid: Grid, top: int, side: int) -> bool:
    """The cell below the corner heads the side. The corner does too, unless that cell does."""

    def directions(cell: object) -> list[bool]:
        words = re.findall("[a-z]+", str(cell).lower())
        return [word in SOURCE_WORDS for word in words if word in SOURCE_WORDS | TARGET_WORDS]

    above = grid.cells[max(top - 1, 0) : top, side + 1 :]
    if any(heading_of(cell).name - {"state"} == {"from"} for cell in above.flat):
        return True
    below = grid.cells[top + 1]
    heads_side = directions(below[side]) if len(probe(below)) == 1 else []
    return (heads_side or directions(grid.cells[top, side]))[:1] == [False]


class _Block:
    """The `cells` of a matrix, with the `lines` of its rows, its names, and the `notes` around it."""

    def __init__(self, grid: Grid, layout: Layout, file: InputFile) -> None:
        self._grid, self._side, self._file = grid, layout.side, file
        self.line = int(grid.lines[layout.top])
        is_headed = np.array([not is_blank(cell) for cell in grid.cells[layout.top]])
        is_beside = np.ones(len(is_headed), bool)
        if (side := layout.side) is not None:
            # Titles may stand on the far side of the sources.
            is_beside[slice(side + 1) if is_headed[side + 1 :].any() else slice(side, None)] = False
        self._headed, self._unheaded = is_beside & is_headed, is_beside & ~is_headed
        top = grid.cells[layout.top, self._headed]

        body, names = grid.rows(slice(layout.top + 1, None)), set(map(spelled, top))
        is_row = np.array([self._is_row(cells, names) for cells in body.cells], bool)
        if has_top := layout.side is not None or _are_names(top, int(is_row.sum())):
            self.targets = self._names(top, [self.line] * len(top))
        else:
            body, is_row = grid.rows(slice(layout.top, None)), np.append(True, is_row)
            self.targets = list(file.states or range(len(top)))
        self._check_rest(body, is_row)
        body.check_shown(file, is_row)
        self.notes = grid.rows(slice(layout.top)).texts() + body.rows(~is_row).texts()
        body = body.rows(is_row)
        self.cells, self.lines = body.cells[:, self._headed], body.lines
        if layout.side is None:
            self.sources = self._implied_sources(has_top=has_top)
        else:
            self.sources = self._names(body.cells[:, layout.side], body.lines)
            self.targets = _as_spelled_in(self.sources, self.targets)

    def _is_row(self, cells: Cells, names: set[str]) -> bool:
        """Whether a row has values, or the name of a target and so should have."""
        values = probe(cells[self._headed])
        has_values = any(is_number(cell) or isinstance(cell, Formula) for cell in values)
        has_name = self._side is not None and spelled(cells[self._side]) in names
        is_sentence = self._side is not None and ": " in str(cells[self._side])
        return is_content(cells) and (has_values and not is_sentence or has_name)

    def _names(self, cells: Iterable[object], lines: Iterable[int]) -> list[Hashable]:
        names: dict[Hashable, None] = {}
        for cell, line in zip(cells, lines, strict=True):
            try:
                if is_blank(cell):
                    raise ModelError("this row of the matrix has no name; give it its source's")
                if (name := name_in(cell, self._grid)) in names:
                    raise ModelError(f"the matrix names {name!r} twice; keep one")
            except ModelError as error:
                raise self._file.fault(error, line) from None
            names[name] = None
        return list(names)

    def _implied_sources(self, *, has_top: bool) -> list[Hashable]:
        """Rows without names follow the targets, and may leave out all the absorbing states."""
        (height, width), sources = self.cells.shape, self.targets
        if height < len(sources):
            try:
                is_fixed = absorbing_mask(self._file.absorbing, States(sources))
            except ModelError as error:
                raise self._file.fault(error, self.line) from None
            sources = [name for name, fixed in zip(sources, is_fixed, strict=True) if not fixed]
        if (len(sources), len(self.targets)) != (height, width):
            remedy = "name the sources in a first column" if has_top else "name its states"
            raise self._file.fault(
                f"as a matrix this has {height} rows and {width} columns, for "
                f"{len(self.targets)} states; {remedy} or, if it lists transitions, give it the "
                "headings 'from', 'to' and 'rate'",
                self.line,
            )
        return sources

    def _check_rest(self, body: Grid, is_row: Mask) -> None:
        """Refuse numbers under no heading, and more rows after the text that follows the matrix."""
        rest = body.cells[:, self._unheaded]
        for row in np.flatnonzero(is_row & (rest != "").any(axis=1)):
            for cell in filter(is_number, rest[row]):
                raise self._file.fault(
                    f"{shortened(cell)} stands under no heading; give its column a state's name "
                    "or, if a comma split a number, put that in quotes",
                    body.lines[row],
                )
        is_text = ~is_row & np.array([is_content(cells) for cells in body.cells], bool)
        has_ended = np.cumsum(is_text & (np.cumsum(is_row) > 0)) > 0
        for line in body.lines[is_row & has_ended][:1]:
            problem = "a second table starts here; move it to another file or sheet"
            raise self._file.fault(problem, line)

    def trim(self, values: Column) -> Mask:
        """Drop the names of totals, notes and ignored columns, and return which cells remain."""
        file, line = self._file, self.line
        absorbing = absorbing_names(file.absorbing, States(self.targets))
        states = {*(file.states or ()), *absorbing}
        ignored = {spelled(heading) for heading in file.ignore or ()}
        for heading in ignored - set(map(spelled, self.targets + self.sources)):
            raise file.fault(unknown("column", heading, self.targets), line)

        def remaining(names: list[Hashable], others: list[Hashable]) -> Mask:
            known = states.union(others)
            is_note = (name not in known and heading_of(name).is_aside for name in names)
            is_ignored = (spelled(name) in ignored for name in names)
            is_dropped: Mask = np.fromiter(is_note, bool) | np.fromiter(is_ignored, bool)
            return ~is_dropped

        # Every row has numbers, so one named 'source' is no citation.
        origins = [name for name in self.sources if spelled(name) in SOURCE_WORDS]
        rows = remaining(self.sources, self.targets + origins)
        columns = remaining(self.targets, self.sources)
        table = values.high.reshape(self.cells.shape)[np.ix_(rows, columns)]
        names = list(compress(self.sources, rows)), list(compress(self.targets, columns))
        try:
            rows[rows], columns[columns] = without_totals("the matrix", *names, table, states)
        except ModelError as error:
            raise file.fault(error, line) from None
        self.sources = list(compress(self.sources, rows))
        self.targets = list(compress(self.targets, columns))
        return np.outer(rows, columns).ravel()


def _as_spelled_in(sources: list[Hashable], targets: list[Hashable]) -> list[Hashable]:
    """Headings are often in capitals. Names that differ only so are one, unless one side has both."""
    spellings = {spelled(name): name for name in sources}
    if len(spellings) < len(sources) or len(set(map(spelled, targets))) < len(targets):
        return targets
    return [
        spellings.get(spelled(name), name) if isinstance(name, str) else name for name in targets
    ]


def _are_names(top: Cells, rows_below: int) -> bool:
    """Whether the first row of a matrix without a side holds names, though they may be numbers."""
    if not all(map(is_number, top)):
        return True
    counting = ([str(i) for i in range(start, start + len(top))] for start in (0, 1))
    is_whole = all(spelled(cell).isdigit() for cell in top)
    is_counting = len(top) > 2 and list(map(spelled, top)) in counting
    return (is_whole and rows_below == len(top)) or (is_counting and rows_below != len(top) - 1)


def _kind(entries: Entries, notes: str, *, is_timed: bool) -> bool | None:
    """Whether time is discrete, where the diagonal or else the titles leave no doubt."""
    sources, targets, low, high, _ = entries
    if (low[sources == targets] < 0).any():
        return False
    if (sources == targets).any():
        return True
    if len(said := kinds_in(notes)) == 1:
        return said.pop()
    may_be_probabilities = any(can_sum_to(total, sources, low, high) for total in (1, 100))
    return None if may_be_probabilities or not (is_timed or (high > 1).any()) else False
