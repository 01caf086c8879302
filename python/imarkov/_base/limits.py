"""Limits on sizes, so that a short input can't ask for more memory than a workstation has."""

from collections.abc import Collection, Iterable, Iterator, Sized
from itertools import islice
from typing import NamedTuple, TypeVar, cast

from .errors import ModelError

T = TypeVar("T")

#: Ctrl-C can't stop a loop that runs within Python's or NumPy's own code, so long ones are cut up.
_PIECE = 100_000


class Limit(NamedTuple):
    most: int
    #: What is counted, in the plural.
    things: str
    remedy: str

    def check(self, what: str, count: int) -> None:
        if count > self.most:
            raise ModelError(
                f"{what} has {count:,} {self.things}, and the limit is {self.most:,}; {self.remedy}"
            )

    def checked(self, what: str, values: Iterable[T]) -> Collection[T]:
        """The same values. Those that have no length, and may be endless, are put in a list."""
        if isinstance(values, Sized):
            self.check(what, length_of(values))
            return cast("Collection[T]", values)
        found, rest = list[T](), iter(values)
        while piece := list(islice(rest, _PIECE)):
            found += piece
            if len(found) > self.most:
                raise ModelError(
                    f"{what} has more {self.things} than the limit of {self.most:,}; {self.remedy}"
                )
        return found


STATES = Limit(30_000_000, "states", "make the model smaller")
TIMES = Limit(10_000_000, "times", "ask for fewer")
PHASES = Limit(1_000_000, "phases", "list one cycle, and give repeat")
POINTS = Limit(10_000_000, "points", "split it")
#: The core has the same limit for one query.
ANSWERS = Limit(50_000_000, "answers", "give an initial law, or fewer times or points")
LIKELIHOODS = Limit(400_000_000, "likelihoods", "use one object for observations that are equal")
#: For a range or an iterator in any other place.
ENTRIES = Limit(100_000_000, "entries", "give fewer")


def length_of(values: Sized) -> int:
    """As `len`, which fails for a very long range."""
    if isinstance(values, range):
        return (values[-1] - values[0]) // values.step + 1 if values else 0
    return len(values)


def pieces(length: int, work_each: int = 1) -> Iterator[slice]:
    """Slices that cover `length` items, each of which is short work."""
    size = max(_PIECE // max(work_each, 1), 1)
    return (slice(start, start + size) for start in range(0, length, size))
