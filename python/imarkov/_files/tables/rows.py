"""Which rows below the headings are transitions.

A row is passed over only if it is plainly something else: blank, a comment, a note or a total.
"""

from collections.abc import Collection, Hashable

import numpy as np

from ..._base.arrays import Floats, Integers, Mask, pair_keys
from ..._base.errors import ModelError
from ..._input.totals import TOTAL
from ..input_file import InputFile, shortened
from .columns import NUMERIC, Columns, heads_names
from .comments import comments_in
from .grid import Cells, distinct, is_blank, is_dash
from .headings import Role, empty_cell
from .names import BLANK, Pairs
from .numbers import Column, is_close, read_columns

_SECOND_TABLE = (
    "a second table starts here, which may add to the first or replace it; join the two under "
    "one row of headings, or move one to another file or sheet"
)


class Rows:
    """The body of a table without its comments, as `grid`, in which `kept` marks the transitions."""

    def __init__(self, columns: Columns, file: InputFile, declared: Collection[Hashable]) -> None:
        """`declared` are names that are known to be states, however they look."""
        self._columns, self._file = columns, file
        is_comment, is_full = comments_in(columns, file)
        self.grid = columns.body.rows(~is_comment) if is_comment.any() else columns.body
        #: The text around the transitions, with its lines.
        self.notes = columns.titles.texts() + columns.body.rows(is_comment & ~is_full).texts()
        #: The rows of text, and those that repeat the headings.
        self._is_break = np.zeros(len(self.grid), bool)

        roles = [role for role in NUMERIC if role in columns.at]
        cells = [self.grid.cells[:, columns.at[role]] for role in roles]
        read = read_columns(cells, file.decimal, self.grid.usual_mark)
        self.values: dict[Role, Column] = dict(zip(roles, read, strict=True))
        sources, targets = columns.at[Role.FROM], columns.at[Role.TO]
        # A view of just those two columns, in that order.
        names = self.grid.cells[:, sources :: targets - sources][:, :2]
        self.pairs = Pairs(names, self.grid, declared)

        self._has_number = np.any([column.readable for column in read], axis=0)
        self._says_total = self.pairs.odd(TOTAL.fullmatch)
        self.kept: Mask = self._has_number & (self.pairs.codes[:, 1] != BLANK)
        self._drop_totals()
        self._drop_footnote()
        self._check_others()
        self.grid.check_shown(file, self.kept)
        self.lines = self.grid.lines[self.kept]
        if not len(self.lines):
            raise columns.fault("there are no transitions below the headings")
        self._repeat_sources(comments_before=np.cumsum(is_comment, dtype=np.int64)[~is_comment])
        self._check_parts()
        if problem := self.pairs.first_problem(self.kept):
            raise self._fault(*problem)
        self._check_total_targets()

    def cells(self, column: int) -> Cells:
        """Those of the transitions, in one column."""
        cells = self.grid.cells[:, column]
        return cells if self.kept.all() else cells[self.kept]

    def _fault(self, problem: str, row: int) -> ModelError:
        return self._file.fault(problem, self.grid.lines[row])

    @property
    def _amounts(self) -> Floats:
        """The numbers that a total adds up."""
        return next(iter(self.values.values())).low

    def _running_sums(self) -> Floats:
        """For each row, the sum of the transitions above it."""
        terms = np.where(self.kept, np.nan_to_num(self._amounts), 0)
        return np.append(0, np.cumsum(terms)[:-1])

    def _drop_totals(self) -> None:
        """Those that say so, and name no state: their other cell is void, or a name of their own."""
        if not self._says_total.any():
            return
        is_void = (self.pairs.codes == BLANK) | self._says_total | self.pairs.odd(is_dash)
        self.kept &= ~(is_void.all(axis=1) & self._says_total.any(axis=1))
        stands_alone = (self.pairs.uses(self.kept) == 1).all(axis=1)
        adds_up = is_close(self._amounts, self._running_sums())
        self.kept &= ~(self._says_total[:, 0] & stands_alone & adds_up)

    def _drop_footnote(self) -> None:
        """Commas split a last line such as 'Source: Handbook, 5th edition, 2015' into a transition."""
        *_, before, last = [0, 0, *np.flatnonzero(self.kept)[-2:]]
        if before and last > before + 1 and self._is_sentence(last):
            self.kept[last] = self._has_number[last] = (self.pairs.uses(self.kept)[last] > 1).any()

    def _is_sentence(self, row: int) -> bool:
        first = self.grid.cells[row, self._columns.at[Role.FROM]]
        return not self.grid.is_frame and ": " in str(first)

    def _check_others(self) -> None:
        """Refuse each other row that isn't plainly a note, a total or the headings again."""
        if self.kept.all():
            return
        sums, counts = self._running_sums(), np.cumsum(self.kept)
        names_state = self.pairs.uses(self.kept).max(axis=1) > 0
        others, last_total = np.flatnonzero(~self.kept), 0
        for row in others[(self.grid.cells[others] != "").any(axis=1)].tolist():
            cells, says_total = self.grid.cells[row], self._says_total[row]
            if all(map(is_blank, cells)):
                continue
            adds_up = is_close(self._amounts[row], sums[row] - sums[[0, last_total]])
            # Without the word, it takes several terms to tell a sum from a value that repeats.
            terms = counts[row] - counts[[0, last_total]] + self.kept[0]
            is_long = (terms > 1) & ~self.grid.is_frame
            is_total = says_total[0] or (adds_up & (is_long | says_total[1])).any()
            if not self._has_number[row] and heads_names(cells, self._file):
                self._check_repeat(row)
            elif is_total and not names_state[row]:
                last_total = row
            elif self._has_number[row] or names_state[row] or self._is_unfinished(row):
                raise self._fault(self._lack(row), row)
            else:
                self.notes += self.grid.rows(slice(row, row + 1)).texts()
                self._is_break[row] = True

    def _is_unfinished(self, row: int) -> bool:
        """Whether a row has both names, and touches the table or has one word, as 'tbd', for a value."""
        is_adjacent = row == 0 or self.kept[row - 1 : row + 2].any()
        has_word = any(len(str(column.cells[row]).split()) == 1 for column in self.values.values())
        has_names = (self.pairs.codes[row] != BLANK).all()
        return bool(has_names and (is_adjacent or has_word) and not self._is_sentence(row))

    def _lack(self, row: int) -> str:
        for column in self.values.values():
            if column.filled[row] and not column.readable[row]:
                return column.problem(row)
        is_empty = self.pairs.codes[row] == BLANK
        if self._says_total[row].any() and is_empty.any():
            return "this looks like a total, but isn't the sum of the rows above; mend or remove it"
        return empty_cell(Role.TO if is_empty[1] else next(iter(self.values)))

    def _check_repeat(self, row: int) -> None:
        """Headings that come again are those of a new page, if nothing parts it from the last."""
        if not self.kept[row:].any():
            return
        again, first = (
            [str(cell).strip(" #") for cell in cells]
            for cells in (self.grid.cells[row], self._columns.cells)
        )
        if again != first or (self.kept[:row].any() and not self.kept[row - 1]):
            raise self._fault(_SECOND_TABLE, row)
        self._is_break[row] = True

    def _repeat_sources(self, comments_before: Integers) -> None:
        """A blank source is that of the transition above, if no text or comment comes between."""
        sources, rows = self.pairs.codes[:, 0], np.arange(len(self.grid))
        if not (lacking := self.kept & (sources == BLANK)).any():
            return
        above = np.maximum.accumulate(np.where(self.kept & ~lacking | self._is_break, rows, -1))
        follows = (above >= 0) & self.kept[above] & (comments_before[above] == comments_before)
        for row in rows[lacking & (~follows | self.grid.is_frame)][:1]:
            raise self._fault(empty_cell(Role.FROM), row)

        sums, counts = self._running_sums(), np.cumsum(self.kept)
        ends_table = is_close(self._amounts, sums) & (counts > 2)
        ends_source = is_close(self._amounts, sums - sums[above]) & (counts - counts[above] > 1)
        is_new = self.pairs.uses(self.kept)[:, 1] == 1
        for row in rows[lacking & is_new & (ends_table | ends_source)][:1]:
            remedy = "remove it if it is a total, and otherwise fill in its 'from' cell"
            raise self._fault(f"this row holds the sum of those above; {remedy}", row)
        sources[lacking] = sources[above[lacking]]

    def _check_parts(self) -> None:
        """Parts of the table that have a transition in common are two tables."""
        if not len(breaks := np.flatnonzero(self._is_break)):
            return
        part = np.searchsorted(breaks, np.flatnonzero(self.kept))
        sources, targets = self.pairs.codes[self.kept].T
        pairs = pair_keys(sources, targets, len(self.pairs.names))
        if Role.ACTION in self._columns.at:
            actions, codes = distinct(self.cells(self._columns.at[Role.ACTION]))
            pairs = pair_keys(np.unique(pairs, return_inverse=True)[1], codes, len(actions))
        _, first, group = np.unique(pairs, return_index=True, return_inverse=True)
        for later in part[part != part[first[group]]][:1]:
            raise self._fault(_SECOND_TABLE, breaks[later - 1])

    def _check_total_targets(self) -> None:
        """A target named 'total' may be a state, unless it holds its source's sum throughout."""
        if not (totals := self.kept & self._says_total[:, 1]).any():
            return
        sources, rest = self.pairs.codes[:, 0], self.kept & ~totals
        sums = np.bincount(sources[rest], self._amounts[rest], len(self.pairs.names)).astype(float)
        if is_close(self._amounts[totals], sums[sources[totals]]).all():
            row = int(np.argmax(totals))
            name = shortened(self.pairs.names[self.pairs.codes[row, 1]])
            raise self._fault(
                f"the rows to {name} hold the sums of the others; remove them if they are totals, "
                "or list it in states= if it is a state",
                row,
            )
