"""One of PRISM's or Storm's explicit files: comments, a first line, and lines of numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Indices, pair_keys
from .contents import Entries
from .input_file import InputFile, numbered_lines, shortened
from .scanning import scan_explicit

_COUNTS = re.compile(r"[0-9]{1,30}(\s+[0-9]{1,30}){1,2}")
_MOST_CHOICES = 1 << 31


class Listing(NamedTuple):
    entries: Entries
    #: For each entry, which of its state's choices it belongs to, from 0.
    choices: Indices
    #: For each entry, the place of its action in `action_names`. The first name is empty.
    actions: Indices
    action_names: list[str]

    def choice_keys(self) -> NDArray[np.int64]:
        """A number for the choice of each entry, which means the same in every file."""
        return pair_keys(self.entries.sources, self.choices, _MOST_CHOICES)


class Header:
    """The comments at the top of a file, and the first line after them."""

    def __init__(self, file: InputFile) -> None:
        self.file, self.text, self.comments = file, file.text(), ""
        self.line, self.first = 1, ""
        self.rest = numbered_lines(self.text)
        for line, text in self.rest:
            self.line = line
            if not text.startswith("#") or text == "#DECLARATION":
                self.first = text
                break
            self.comments += text + "\n"

    def body(self) -> Iterator[tuple[int, str]]:
        return (line for line in self.rest if not line[1].startswith("#"))

    def counts(self, form: str) -> list[int]:
        if not _COUNTS.fullmatch(self.first):
            raise self.file.fault(f"expected {form}, but found {shortened(self.first)}", self.line)
        return [int(count) for count in self.first.split()]

    def listing(self, indices: int, *, after: int, promised: int | None = None) -> Listing:
        with self.file.scanning():
            scanned = scan_explicit(self.text, after, indices)
        actions = scanned.actions
        if promised not in (None, len(actions)):
            problem = f"the header promises {promised:,} entries, but {len(actions):,} follow"
            raise self.file.fault(f"{problem}; the file is cut short or was edited", self.line)
        return Listing(Entries.of(scanned.entries), scanned.choices, actions, scanned.action_names)
