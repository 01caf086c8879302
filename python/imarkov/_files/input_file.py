"""A file that is being read: what the caller says about it, its text, and errors that name it."""

import codecs
import io
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._base.arrays import Mask
from .._base.durations import TimeUnit
from .._base.errors import ModelError, ModelWarning, reworded, warn
from .._base.messages import Message
from .._sets.transitions import MOST_STATES
from .compression import expanded
from .scanning import RefusalsByLine

#: How many states a file may have beyond two for each transition, so that it can't claim billions.
_MOST_IDLE_STATES = 100_000
_MOST_LABEL_BYTES = 250_000_000
#: How much of a cell or a line a message quotes.
_LONGEST_QUOTE = 40
_IS_DISCRETE = {"rates": False, "probabilities": True}


@dataclass(frozen=True)
class InputFile:
    """A file, and what the caller says about it."""

    path: Path
    kind: str | None
    encoding: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    constants: Mapping[Hashable, object] | Mapping[str, object] | str | None = None
    max_states: int = MOST_STATES
    time_unit: TimeUnit | None = None
    columns: Mapping[str, str] | None = None
    ignore: Sequence[str] | None = None
    states: Sequence[Hashable] | None = None
    absorbing: object = None
    is_widened: bool = False
    #: Whether the caller wants a decision process, or a chain. None takes what the file holds.
    has_actions: bool | None = None

    def __post_init__(self) -> None:
        if self.kind not in (None, *_IS_DISCRETE):
            raise ModelError(f"kind is {self.kind!r}; give 'rates' or 'probabilities'")
        if self.decimal not in (None, ".", ","):
            raise ModelError(f"decimal is {self.decimal!r}; give '.' or ','")
        if not isinstance(self.columns, Mapping | None):
            raise ModelError(f"columns is {self.columns!r}; give a dict such as {{'lower': 'p05'}}")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ModelError(f"unknown encoding {self.encoding!r}; try 'cp1252'") from None

    def place(self, line: int | None = None) -> str:
        if self.sheet is not None:
            return f"{self.path}, sheet {self.sheet!r}" + (f", row {line}" if line else "")
        return f"{self.path}" + (f", line {line}" if line else "")

    def fault(self, problem: str | Message | ModelError, line: int | None = None) -> ModelError:
        error = problem if isinstance(problem, ModelError) else ModelError(problem)
        return reworded(error, before=f"{self.place(line)}: ")

    def caution(self, problem: str, line: int | None = None) -> None:
        warn(ModelWarning(f"{self.place(line)}: {problem}"))

    def data(self) -> bytes:
        try:
            return expanded(self.path)
        except ModelError as error:
            raise self.fault(error) from None

    def text(self) -> str:
        try:
            return io.TextIOWrapper(io.BytesIO(self.data()), self.encoding or "utf-8-sig").read()
        except UnicodeDecodeError as error:
            problem = (
                f"this isn't {error.encoding} text; save the file as UTF-8, or give its encoding, "
                "such as cp1252 or utf-16"
            )
            raise self.fault(problem, error.object.count(b"\n", 0, error.start) + 1) from None

    def scanning(self) -> RefusalsByLine:
        """A block that names the file in the refusals of the core's scanners."""
        return RefusalsByLine(self.fault)

    def is_discrete(self, stated: bool | None, remedy: str = "", line: int | None = None) -> bool:
        """Reconciles what the file states with the caller's `kind`."""
        asked = _IS_DISCRETE.get(self.kind or "", stated)
        if asked is None:
            problem = "nothing says whether the values are rates or probabilities"
            raise self.fault(f"{problem}; {remedy}, or give kind 'rates' or 'probabilities'", line)
        if stated not in (None, asked):
            held = "probabilities" if stated else "rates"
            raise self.fault(f"the file holds {held}, not {self.kind}", line)
        return asked

    def check_size(self, size: int, entries: int, line: int | None = None) -> None:
        if not 0 < size <= 2 * entries + _MOST_IDLE_STATES:
            problem = f"{size:,} states can't go with {entries:,} transitions"
            raise self.fault(f"{problem}; number the states from 0, without gaps", line)

    def masks(self, labels: Mapping[str, Sequence[int]], size: int) -> dict[Hashable, Mask]:
        if len(labels) * size > _MOST_LABEL_BYTES:
            problem = (
                f"{len(labels):,} labels on {size:,} states take over {_MOST_LABEL_BYTES:,} bytes"
            )
            raise self.fault(f"{problem}; export only those that you need")
        return {name: mask_of(size, members) for name, members in labels.items()}


def as_headings(given: Iterable[str] | None) -> list[str] | None:
    if given is None:
        return None
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def mask_of(size: int, members: Sequence[int]) -> Mask:
    mask = np.zeros(size, bool)
    mask[list(members)] = True
    return mask


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines with something on them, found lazily so that a header costs no pass over a file."""
    for number, match in enumerate(re.finditer(r".*\n|.+", text), 1):
        if line := match[0].strip():
            yield number, line


def shortened(text: object) -> str:
    """`text` in quotes, short enough for a message."""
    return repr(text if len(text := str(text)) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")
