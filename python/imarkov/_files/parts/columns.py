"""Which column of a list of parts has which role. One that may matter and has none is refused."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ..._base.arrays import Mask
from ..._base.messages import Message, Option
from ..._base.spelling import folded
from ..input_file import InputFile, shortened
from ..tables.grid import (
    MOST_TITLE_ROWS,
    Cells,
    Formula,
    Grid,
    Quantity,
    Sought,
    distinct,
    is_blank,
)
from ..tables.header import Header, given_roles
from ..tables.headings import Heading, Role
from ..tables.numbers import Numbers, is_number
from ..tables.units import duration, read_unit
from .headings import (
    FAILURES,
    NAME,
    ROLES,
    TIMES,
    Field,
    PartRole,
    as_time,
    name_rank,
    role_of,
    suggested,
)

_ADVICE = Message(
    "the headings are 'name', and 'failure rate', 'MTTF' or 'probability'; name other ones as in ",
    Option("columns", {"name": "Bauteil", "rate": "Ausfallrate"}),
)
_COUNTS = {"quantity", "qty", "count"}
#: Even text under one of these words bears on the model.
_TELLING = re.compile(
    r"\b(voting|architecture|redundan\w+|[mk]oon|distribution|repairable|tested|scenario|variant)\b"
)
#: Numbers under a heading with one of these words, or those of notes and costs, do not.
_HARMLESS = re.compile(
    r"\b(year|date|page|rev|revision|model|type|serial|location|manufacturer|supplier|vendor"
    r"|drawing|mass|weight)\b"
)
_NUMBERING = {"no", "nr", "number", "pos", "position", "index", "row", "line", "unnamed", "0"}


def heads_parts(cells: Sequence[object], file: InputFile) -> bool:
    given = given_roles(file, ROLES)
    roles = {given.get(folded(cell)) or suggested(cell) for cell in cells} - {None}
    return NAME in roles and len(roles) > 1


def _find_header(rows: Sequence[Sequence[object]], file: InputFile) -> int | None:
    return next(
        (at for at, row in enumerate(rows[:MOST_TITLE_ROWS]) if heads_parts(row, file)), None
    )


PARTS = Sought(_find_header, Message("found no row of headings; ", _ADVICE))


class PartColumns(Header[PartRole]):
    def __init__(self, grid: Grid, file: InputFile) -> None:
        header = _find_header(grid.cells[:MOST_TITLE_ROWS].tolist(), file)
        if header is None:
            raise file.fault(PARTS.lack, 1)
        super().__init__(grid, header, file)
        given = given_roles(file, ROLES)
        self._find_names(grid.rows(slice(header + 1, None)))
        self._join_rows(grid, header)
        self._take_given(given)
        self._find_values()
        if not any(role.field in (*FAILURES, Field.DETECTED) for role in self.numeric):
            raise self.fault(Message("no column says how the parts fail; ", _ADVICE))
        for role in self.numeric:
            self._read_unit(role)

    @property
    def numeric(self) -> list[PartRole]:
        return [role for role in self.at if role != NAME and role.aspect is not Role.UNIT]

    def _find_names(self, body: Grid) -> None:
        """Of "tag" and "component", the names are in the one that repeats none."""

        def unlikeliness(column: int) -> tuple[bool, bool, int | None]:
            cells = [cell for cell in body.cells[:, column] if not is_blank(cell)]
            are_numbers = sum(str(cell).strip().isdigit() for cell in cells) * 2 > len(cells)
            repeats = len(set(map(str, cells))) < len(cells)
            return not cells or are_numbers, repeats, name_rank(self.headings[column])

        given = given_roles(self._file, ROLES)
        chosen = [i for i, cell in enumerate(self.cells) if given.get(folded(cell)) == NAME]
        free = (i for i in self.unread if folded(self.cells[i]) not in given)
        likely = sorted((i for i in free if suggested(self.cells[i]) == NAME), key=unlikeliness)
        self._assign(NAME, chosen or likely[:1])
        if NAME not in self.at:
            raise self.fault(Message("no column is left for the names; ", _ADVICE))

    def _find_values(self) -> None:
        found: dict[PartRole, list[int]] = defaultdict(list)
        for i in self.unread:
            role = role_of(self.headings[i])
            # "units" may count parts.
            if role and (role.aspect is not Role.UNIT or not self._holds_only_digits(i)):
                found[role].append(i)
        fields = {i: role.field for role, columns in found.items() for i in columns if role.field}
        fields |= {i: role.field for role, i in self.at.items() if role.field and role != NAME}
        for role in [role for role in found if role.field is None and len(found[role]) > 1]:
            # Each of several columns "unit" goes with the quantity on its left.
            for i in found.pop(role):
                left = max((each for each in fields if each < i), default=None)
                found[role._replace(field=None if left is None else fields[left])].append(i)
        if not set(fields.values()) & set(FAILURES) and self._has_bare_rate(found):
            for aspect in (Role.VALUE, Role.LOWER, Role.UPPER):
                found[PartRole(Field.RATE, aspect)] += found.pop(PartRole(None, aspect), [])
        found.pop(PartRole(None), None)
        for role, columns in found.items():
            if role in self.at:
                self._ignored.update(columns)
            else:
                self._assign(role, columns)

    def _has_bare_rate(self, found: dict[PartRole, list[int]]) -> bool:
        """Whether a unit shows that a "value", or a "lower" and an "upper", are those of a rate."""
        bare = [i for role, columns in found.items() if role.field is None for i in columns]
        has_units = PartRole(None, Role.UNIT) in {*found, *self.at}
        return has_units or any(self.headings[i].unit.time for i in bare)

    def _holds_only_digits(self, column: int) -> bool:
        return all(str(cell).strip().isdigit() for cell in self.sample(column))

    def _read_unit(self, role: PartRole) -> None:
        column = self.at[role]
        heading = self.headings[column]
        if self.holds_times(role) and not heading.unit.is_percent:
            heading = self.headings[column] = as_time(heading)
            is_unclear = heading.has_unread_scale
        else:
            is_unclear = heading.has_unread_scale and role.aspect is not Role.FACTOR
        if is_unclear:
            form = "(h) or (days)" if self.holds_times(role) else "(1/h) or (FIT)"
            problem = f"the unit in the heading {self.name(column)} isn't understood"
            raise self.fault(f"{problem}; write it as in {form}")

    def holds_times(self, role: PartRole) -> bool:
        failures = {each.field for each in self.at if each.field in FAILURES}
        is_of_times = role.field in TIMES if role.field else failures == {Field.MTTF}
        return is_of_times and role.aspect is not Role.FACTOR

    def check_unread(self, kept: Mask) -> None:
        """Refuse a column without a role that could change the answer."""
        last = max(i for i, heading in enumerate(self.headings) if heading.text)
        for i in (i for i in self.unread if i <= last):
            cells = self.body.cells[kept, i]
            if (cell := _telling_cell(self.headings[i], cells[cells != ""])) is None:
                continue
            remedy = Message("give it a role, as in ", self.choosing({"rate": i}))
            if self.headings[i].name & _COUNTS:
                remedy = Message("list each part in a row of its own, or multiply its rate")
            problem = f"the column {self.name(i)} holds {shortened(cell)}, which isn't used"
            raise self.fault(Message(f"{problem}; ", remedy, ", or give ", self.ignoring(i)))


def _telling_cell(heading: Heading, cells: Cells) -> object:
    """A cell which shows that a column matters, if there is one."""
    found = [cell for cell in distinct(cells)[0] if not is_blank(cell)]
    words = " ".join(heading.order)
    is_id = name_rank(heading) is not None or heading.name <= _NUMBERING
    if not found or (is_id and (len(found) == len(cells) or name_rank(heading) is not None)):
        return found[0] if found and not heading.text and not all(map(_is_whole, found)) else None
    if _TELLING.search(words):
        return found[0]
    if heading.is_note or heading.is_cost or (_HARMLESS.search(words) and len(heading.order) < 3):
        return None
    if heading.name & _COUNTS:
        return next((cell for cell in found if str(cell).strip() not in ("1", "1.0")), None)
    return next(filter(_is_measure, found), None)


def _is_whole(cell: object) -> bool:
    return not _is_measure(cell) or str(cell).strip().isdigit()


def _is_measure(cell: object) -> bool:
    if isinstance(cell, Formula | Quantity) or is_number(cell):
        return True
    if isinstance(cell, str) and (read_unit(cell) or (len(cell) > 1 and duration(cell))):
        return True
    try:
        Numbers(".", ".", set(), of_times=True).read(cell)
    except ValueError:
        return False
    return True
