"""The headings of a table, and the roles that its columns are given."""

from collections.abc import Mapping, Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np

from ..._base.errors import ModelError, unknown
from ..._base.messages import Message, Option
from ..._base.spelling import folded
from ..input_file import InputFile
from .grid import Grid, is_blank, is_dash
from .headings import heading_of
from .numbers import is_number
from .units import NO_UNIT, per, read_unit

#: How many of a column's cells show what it holds.
SAMPLE = 200


class AnyRole(Protocol):
    @property
    def value(self) -> str:
        """What ``columns=`` calls it."""


RoleT = TypeVar("RoleT", bound=AnyRole)


def given_roles(file: InputFile, roles: Mapping[str, RoleT]) -> dict[str, RoleT]:
    """Which of the `roles` the caller gives to each of some headings."""
    for name in file.columns or {}:
        if name not in roles:
            raise ModelError(f"in columns=, {name!r} is no role; use {', '.join(map(repr, roles))}")
    return {folded(heading): roles[name] for name, heading in (file.columns or {}).items()}


class Header(Generic[RoleT]):
    """The headings of a table, the rows around them, and where each role stands."""

    titles: Grid
    body: Grid

    def __init__(self, grid: Grid, header: int, file: InputFile) -> None:
        self._file, self.line = file, int(grid.lines[header])
        self.cells = grid.cells[header]
        self.headings = [heading_of(cell) for cell in self.cells]
        self.at: dict[RoleT, int] = {}
        self._ignored = {i for heading in file.ignore or () for i in self._named(heading)}

    def fault(self, problem: str | Message | ModelError) -> ModelError:
        return self._file.fault(problem, self.line)

    def name(self, column: int) -> str:
        return repr(self.headings[column].text)

    def choosing(self, roles: Mapping[str, int]) -> Option:
        """The option that gives these roles to these columns."""
        return Option("columns", {role: self.headings[i].text for role, i in roles.items()})

    def ignoring(self, *columns: int) -> Option:
        """The option that sets these columns aside."""
        return Option("ignore", [self.headings[i].text for i in columns])

    @property
    def unread(self) -> list[int]:
        """The columns without a role that the caller hasn't set aside."""
        taken = self._ignored.union(self.at.values())
        return [i for i in range(len(self.headings)) if i not in taken]

    def sample(self, column: int) -> list[object]:
        """Some of the cells of a column that aren't empty."""
        cells = self.body.cells[:, column]
        first = [cell for cell in cells[:SAMPLE] if not is_blank(cell)]
        return first or list(cells[np.flatnonzero(cells != "")[:SAMPLE]])

    def _named(self, heading: object) -> list[int]:
        spellings = zip(self.cells, self.headings, strict=True)
        return [
            i
            for i, (a, b) in enumerate(spellings)
            if folded(heading) in (folded(a), folded(b.text))
        ]

    def _assign(self, role: RoleT, columns: list[int]) -> None:
        if len(columns) > 1:
            first, second = map(self.name, columns[:2])
            raise self.fault(
                Message(
                    f"the columns {first} and {second} have the same role; pick one with ",
                    self.choosing({role.value: columns[0]}),
                    ", set the other aside with ",
                    Option("ignore"),
                    ", or remove it",
                )
            )
        if columns:
            self.at[role] = columns[0]

    def _take_given(self, given: Mapping[str, RoleT]) -> None:
        """Follow the caller's `columns` and `ignore`."""
        for heading in (*(self._file.columns or {}).values(), *(self._file.ignore or ())):
            if not (columns := self._named(heading)):
                known = [heading.text for heading in self.headings if heading.text]
                raise self.fault(unknown("column", heading, known))
            if role := given.get(folded(heading)):
                self._assign(role, columns)
            else:
                self._ignored.update(columns)

    def _join_rows(self, grid: Grid, header: int) -> None:
        """Take in a row of groups above the headings, and rows of units or ends below them.

        The columns of names must have their roles, and no others.
        """
        below = header + 1
        if header and self._extends_headings(grid.cells[header - 1]):
            groups = [heading_of(cell) for cell in grid.cells[header - 1]]
            for i, group in enumerate(groups):
                is_telling = group.discrete is not None or group.unit != NO_UNIT or group.is_aside
                if is_telling and not group.is_unclear:
                    self._join(i, group.text)
        while below < min(len(grid), header + 3) and self._extends_headings(grid.cells[below]):
            for i, cell in enumerate(grid.cells[below]):
                if isinstance(cell, str) and not is_dash(cell):
                    self._join(i, f"({cell})" if per(cell.strip()) else cell)
            below += 1
        self.titles, self.body = grid.rows(slice(header)), grid.rows(slice(below, None))

    def _extends_headings(self, cells: Sequence[object]) -> bool:
        def names_nothing(i: int) -> bool:
            text = folded(cells[i]).strip("()[]:")
            return text in ("", "unit", "units", "state", folded(self.cells[i])) or is_dash(text)

        def is_value(cell: object) -> bool:
            return not isinstance(cell, str) or (is_number(cell) and not read_unit(cell))

        return all(map(names_nothing, self.at.values())) and not any(map(is_value, cells))

    def _join(self, column: int, text: str) -> None:
        own = self.headings[column].text
        if text.strip() and text.strip() != own and column not in self.at.values():
            self.headings[column] = heading_of(f"{own} {text}")
