"""The maximal state sequences of a hidden chain, which are listed only as far as they are read."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from .._base.arrays import Floats, is_array
from .._base.docstrings import documented
from .._base.extras import require
from .._base.states import States
from .._base.text import MOST_LISTED, listed, with_unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .. import _core


@documented()
class Sequences:
    """The maximal state sequences, as `Chain.sequences` gives them. Each is a tuple of states.

    They are made one at a time as you iterate, since there may be exponentially many. The first
    has the greatest product of upper probabilities. `states` and ``in`` don't list them.

    Examples
    --------
    $pump
    >>> alarm = {"down": (0.8, 0.9), "up": 0.02}
    >>> found = pump.sequences([(24, alarm), (48, "up")])
    >>> found
    <Sequences at 2 times, 1 of them undecided: {'up', 'down'}, {'up'}>
    >>> next(iter(found)), ("down", "down") in found
    (('down', 'up'), False)
    """

    def __init__(
        self, core: _core.Sequences, states: States, time_unit: str | None, *, is_exact: bool
    ) -> None:
        self._core, self._states, self._time_unit = core, states, time_unit
        self._is_exact = is_exact
        #: The distinct sets of the states' positions, and the index of each time's.
        self._sets, self._set_of = core.states()

    @property
    def times(self) -> Floats:
        """The distinct times of the observations, in order. A sequence has a state for each.

        Returns
        -------
        numpy.ndarray

        Examples
        --------
        $pump
        >>> pump.sequences([(48, "up"), (24, "down")]).times.tolist()
        [24.0, 48.0]
        """
        return np.array(self._core.times)

    @property
    def states(self) -> tuple[frozenset[Hashable], ...]:
        """For each of the `times`, the states that a maximal sequence may have then.

        Not every way to pick one from each is maximal.

        Returns
        -------
        tuple[frozenset, ...]

        Examples
        --------
        $pump
        >>> alarm = {"down": (0.8, 0.9), "up": 0.02}
        >>> [sorted(each) for each in pump.sequences([(24, alarm), (48, "up")]).states]
        [['down', 'up'], ['up']]
        """
        return self._named_sets

    @property
    def exact(self) -> bool:
        """Whether the states and sequences are known to be only the maximal ones, and near-ties.

        Otherwise there may be others among them. None is ever missing.

        Returns
        -------
        bool

        Examples
        --------
        $pump
        >>> pump.sequences([(24, {"down": 0.9, "up": 0.05})]).exact
        True
        """
        return self._is_exact

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the possible states over time, darker where only one is left.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.

        $plot_result

        Examples
        --------
        $pump
        >>> pump.sequences([(24, "down"), (48, "up")]).plot().get_ylabel()
        'state'
        """
        require("matplotlib", "plot", "plot")
        from .._plots.sequences import draw_states

        title = with_unit("time", self._time_unit)
        return draw_states(self.times, self._sets, self._set_of, self._states.names, title, ax)

    def __iter__(self) -> Iterator[tuple[Hashable, ...]]:
        # Unlike a generator, a map can go on after Ctrl-C.
        return map(self._named, self._core)

    def __contains__(self, sequence: object) -> bool:
        if not (isinstance(sequence, tuple) or is_array(sequence)):
            return False
        if len(sequence) != len(self._set_of):
            return False
        known = [x for x in map(self._states.find, sequence) if x is not None]
        return self._core.contains(known)

    def __repr__(self) -> str:
        count = len(self._set_of)
        undecided = sum(len(self._sets[index]) > 1 for index in self._set_of)
        first = ["{" + listed(self._named(self._sets[i])) + "}" for i in self._set_of[:MOST_LISTED]]
        sets = ", ".join(first + ["..."] * (count > MOST_LISTED))
        times = f"{count:,} time{'s' * (count != 1)}"
        return f"<Sequences at {times}, {undecided:,} of them undecided: {sets}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("Sequences can't be pickled; pass on its states, or a list of some")

    @cached_property
    def _named_sets(self) -> tuple[frozenset[Hashable], ...]:
        distinct = [frozenset(self._named(positions)) for positions in self._sets]
        return tuple(map(distinct.__getitem__, self._set_of))

    def _named(self, positions: list[int]) -> tuple[Hashable, ...]:
        return tuple(map(self._states.names.__getitem__, positions))
