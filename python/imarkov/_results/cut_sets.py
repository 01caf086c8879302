"""The minimal cut sets of a fault tree, which stay in a decision diagram until they are listed."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from .._base.docstrings import documented
from .._base.text import MOST_LISTED

if TYPE_CHECKING:
    from .. import _core

T = TypeVar("T")

#: A larger count is printed with an exponent.
_MOST_IN_FULL = 10**18


@documented()
class CutSets(AbstractSet[frozenset[str]]):
    """A set of minimal cut sets, as `System.cut_sets` gives it. Each is a frozenset of names.

    They are made one at a time as you iterate, the smallest first. ``len`` and ``in`` don't list
    them, so they are quick for any number.

    Examples
    --------
    $pumps_and_power
    >>> cut_sets = system.cut_sets()
    >>> [sorted(each) for each in cut_sets]
    [['power'], ['a', 'b']]
    >>> len(cut_sets), {"a", "b"} in cut_sets
    (2, True)
    """

    def __init__(self, core: _core.CutSets, names: Sequence[str]) -> None:
        self._core, self._names = core, names
        self._numbers = {name: number for number, name in enumerate(names)}

    @property
    def count(self) -> int:
        """How many there are. Unlike ``len``, it may be above ``sys.maxsize``.

        Returns
        -------
        int

        Examples
        --------
        >>> import imarkov as im
        >>> parts = [im.Component(f"part {i}", probability=0.1) for i in range(80)]
        >>> im.System(im.AtLeast(40, *parts)).cut_sets().count
        107507208733336176461620
        """
        return int(self._core.count, 16)

    def __len__(self) -> int:
        if (count := self.count) > sys.maxsize:
            raise OverflowError(
                f"{counted(count)} cut sets are too many for len or a list; use .count, or take "
                "some with max_order or itertools.islice"
            )
        return count

    def __bool__(self) -> bool:
        return self.count > 0

    def __iter__(self) -> Iterator[frozenset[str]]:
        return (self._named(events) for events in self._core)

    def __contains__(self, names: object) -> bool:
        if not isinstance(names, AbstractSet | list | tuple):
            return False
        if not all(isinstance(name, str) and name in self._numbers for name in names):
            return False
        return self._core.contains([self._numbers[name] for name in set(names)])

    def __repr__(self) -> str:
        first = [
            "{" + ", ".join(map(repr, sorted(each))) + "}" for each in islice(self, MOST_LISTED)
        ]
        sets = ", ".join(first + ["..."] * (self.count > MOST_LISTED))
        return f"<{counted(self.count)} cut set{'s' * (self.count != 1)}{': ' * bool(self)}{sets}>"

    @classmethod
    def _from_iterable(cls, members: Iterable[T]) -> frozenset[T]:
        """What ``&``, ``|`` and ``-`` give."""
        return frozenset(members)

    def _likeliest(self, weights: Mapping[str, float], count: int) -> list[frozenset[str]]:
        """Those with the greatest product of their events' `weights`."""
        found = self._core.most_likely([weights[name] for name in self._names], count)
        return [self._named(events) for events in found]

    def _named(self, events: Iterable[int]) -> frozenset[str]:
        return frozenset(self._names[event] for event in events)


def counted(count: int) -> str:
    """Text for a count of any size."""
    return f"{count:,}" if count < _MOST_IN_FULL else f"about {Decimal(count):.2e}"
