"""Which column of a table of transitions has which role."""

from collections.abc import Iterable, Sequence

from ..._base.messages import Message
from ..._base.spelling import folded
from ..._base.text import listed
from ..input_file import InputFile
from .grid import MOST_TITLE_ROWS, Grid, Merge
from .header import Header, given_roles
from .headings import ADVICE, Heading, Role, heading_of
from .numbers import is_number
from .units import NO_UNIT

_ROLES = {role.value: role for role in Role} | dict.fromkeys(("probability", "value"), Role.VALUE)
NUMERIC = (Role.VALUE, Role.LOWER, Role.UPPER, Role.FACTOR, Role.MARGIN)


def heads_names(cells: Sequence[object], file: InputFile) -> bool:
    """Whether a row heads both the sources and the targets."""
    given = given_roles(file, _ROLES)
    roles = {given.get(folded(cell)) or heading_of(cell).role for cell in cells}
    return {Role.FROM, Role.TO} <= roles


def find_header(rows: Iterable[Sequence[object]], file: InputFile) -> int | None:
    numbered = zip(range(MOST_TITLE_ROWS), rows, strict=False)
    return next((at for at, cells in numbered if heads_names(cells, file)), None)


class Columns(Header[Role]):
    def __init__(self, grid: Grid, header: int, file: InputFile) -> None:
        super().__init__(grid, header, file)
        self._find_names()
        self._join_rows(grid, header)
        self._find_values()
        self._drop_echoes()

    def _suggesting(self, role: Role) -> list[int]:
        return [i for i in self.unread if self.headings[i].role is role]

    def _find_names(self) -> None:
        for heading, role in given_roles(self._file, _ROLES).items():
            if role in (Role.FROM, Role.TO):
                self._assign(role, self._named(heading))
        found = {role: self._suggesting(role) for role in (Role.FROM, Role.TO)}
        is_doubled = all(len(columns) > 1 for columns in found.values())
        for role, columns in found.items():
            # Beside "from", a "source" is where the figures come from.
            literal = [i for i in columns if role.value in self.headings[i].name]
            if role not in self.at:
                self._assign(role, columns if is_doubled else literal or columns)
            if role not in self.at:
                raise self.fault(Message(f"no column is left for {role.value!r}; ", ADVICE))

    def _find_values(self) -> None:
        self._take_given(given_roles(self._file, _ROLES))
        for role in (*NUMERIC, Role.UNIT, Role.ACTION):
            if is_given := role in self.at:
                self._ignored.update(self._suggesting(role))
            else:
                self._assign(role, self._candidates(role))
            if role in NUMERIC and role in self.at:
                self._check_unit(role, is_given=is_given)
        self._check_complete()

    def _check_unit(self, role: Role, *, is_given: bool) -> None:
        """The caller can vouch for strange words in a heading, but a scale must be understood."""
        heading, name = self.headings[self.at[role]], self.name(self.at[role])
        if not heading.is_unclear or (is_given and not heading.has_unread_scale):
            return
        problem = f"the unit in the heading {name} isn't understood; write it as in (1/h) or (FIT)"
        if heading.has_unread_scale:
            raise self.fault(problem)
        reading = "as they stand" if heading.unit == NO_UNIT else f"in {heading.unit}"
        choice = self.choosing({role.value: self.at[role]})
        raise self.fault(Message(f"{problem}, or to take the numbers {reading}, give ", choice))

    def _drop_echoes(self) -> None:
        """Merged cells may repeat a whole transition, or run from its value into its error factor."""
        if (merges := self.body.merges) is None:
            return
        cells, read = self.body.cells, list(self.at.values())
        for i in (self.at[role] for role in (Role.FACTOR, Role.MARGIN) if role in self.at):
            cells[merges[:, i] == Merge.FROM_LEFT, i] = ""
        is_echo = merges[:, read] == Merge.FROM_ABOVE
        cells[is_echo.any(axis=1) & (is_echo | (cells[:, read] == "")).all(axis=1)] = ""

    def _candidates(self, role: Role) -> list[int]:
        columns = self._suggesting(role)
        if role is Role.VALUE:
            # "rate type" holds words, and a "mean" beside a "rate" may be that of anything.
            numeric = [i for i in columns if any(map(is_number, self.sample(i)))]
            plain = [i for i in columns if not self.headings[i].qualifiers]
            columns = numeric or plain or columns[:1]
            named = [i for i in columns if self.headings[i].discrete is not None]
            return named or columns
        if role in (Role.LOWER, Role.UPPER):
            value = self.headings[self.at[Role.VALUE]] if Role.VALUE in self.at else Heading("")
            headings = ((i, self.headings[i]) for i in columns)
            return [
                i
                for i, heading in headings
                if heading.discrete is not None or heading.qualifiers <= value.qualifiers
            ]
        if role is Role.UNIT:
            # "units" may count machines.
            return [i for i in columns if not all(str(cell).isdigit() for cell in self.sample(i))]
        return columns

    def _check_complete(self) -> None:
        ends = [role for role in (Role.LOWER, Role.UPPER) if role in self.at]
        if len(ends) == 1 or not (ends or Role.VALUE in self.at):
            found = listed([heading.text for heading in self.headings if heading.text])
            raise self.fault(Message(f"a column of values is missing among {found}; ", ADVICE))

    def stated_kind(self) -> bool | None:
        """Whether the headings say that time is discrete."""
        kinds = {self.headings[self.at[role]].discrete for role in NUMERIC if role in self.at}
        given = self._file.columns or {}
        if kinds <= {None} and ("rate" in given or "probability" in given):
            kinds = {None if self._file.kind else "probability" in given}
        if len(kinds := kinds - {None}) > 1:
            raise self.fault("the headings mix rates and probabilities; use one of the two")
        return next(iter(kinds), None)
