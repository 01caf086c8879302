"""How much each basic event matters to a system's failure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.docstrings import documented
from .._base.errors import unknown
from .._base.extras import require
from .._base.text import aligned_table, shown
from .bounds import Bounds
from .printing import MOST_ROWS, html_table
from .values import NUMBERS, at_state

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_TITLES = {
    "probability": "probability of the event",
    "birnbaum": "Birnbaum importance",
    "achievement": "risk achievement worth",
    "reduction": "risk reduction worth",
}


@documented()
class EventImportance(NamedTuple):
    """The importance of one event, where Q is the probability that the system is failed.

    Attributes
    ----------
    probability : Bounds
        That the event itself is failed.
    birnbaum : Bounds
        Q with the event failed, less Q with it working.
    achievement : Bounds
        The risk achievement worth (RAW): Q with the event failed, divided by Q.
    reduction : Bounds
        The risk reduction worth (RRW): Q, divided by Q with the event working.

    Examples
    --------
    $ranked_events
    >>> importance["power"].birnbaum
    [0.9599999, 0.99000001]
    """

    probability: Bounds
    birnbaum: Bounds
    achievement: Bounds
    reduction: Bounds


@documented()
class Importance(Mapping[str, EventImportance]):
    """The `EventImportance` of each event by its name, as `System.importance` gives it.

    The events that can contribute most come first: they are in the order of the greatest Birnbaum
    importance times the greatest probability.

    Examples
    --------
    $ranked_events
    >>> list(importance)
    ['a', 'b', 'power']
    """

    def __init__(self, nodes: Mapping[str, Sequence[int]], measures: Sequence[Bounds]) -> None:
        """`measures` has arrays over the events, for each attribute of `EventImportance`."""
        #: The nodes of the tree that each event stands for.
        self._nodes, self._measures = nodes, measures
        probability, birnbaum, *_ = measures
        greatest = np.maximum(-birnbaum.lower, birnbaum.upper) * probability.upper
        names = list(nodes)
        self._places = {names[i]: i for i in np.argsort(-greatest, kind="stable").tolist()}

    @property
    def converged(self) -> bool:
        """Whether all the bounds meet their tolerance.

        Returns
        -------
        bool

        Examples
        --------
        $ranked_events
        >>> importance.converged
        True
        """
        return all(bounds.converged for bounds in self._measures)

    def __getitem__(self, name: str) -> EventImportance:
        place = self._places[name]

        def own(bounds: Bounds) -> Bounds:
            numbers = (at_state(getattr(bounds, field), place) for field in NUMBERS)
            lower, upper, lower_error, upper_error = numbers
            return replace(
                bounds, lower=lower, upper=upper, lower_error=lower_error, upper_error=upper_error
            )

        return EventImportance(*map(own, self._measures))

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def to_pandas(self) -> DataFrame:
        """Both bounds of each measure as a table.

        Returns
        -------
        pandas.DataFrame
            It is indexed by event.

        Examples
        --------
        $ranked_events
        >>> importance.to_pandas()[["lower_birnbaum", "upper_birnbaum"]].round(4)
               lower_birnbaum  upper_birnbaum
        event
        a               0.099           0.198
        b               0.099           0.198
        power           0.960           0.990
        """
        pandas = require("pandas", "pandas", "to_pandas")
        frame: DataFrame = pandas.DataFrame(
            [[end for bounds in event for end in bounds] for event in self.values()],
            pandas.Index(list(self), name="event"),
            [f"{side}_{measure}" for measure in _TITLES for side in ("lower", "upper")],
        )
        return frame

    def plot(
        self, ax: Axes | None = None, *, measure: str = "birnbaum", log: bool | None = None
    ) -> Axes:
        """Draw the range of one measure for each of the 20 events that it ranks highest.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        measure : str, default "birnbaum"
            An attribute of `EventImportance`.
        log : bool, optional
            Whether the values get a log scale. By default they do if they span several decades.

        $plot_result

        Examples
        --------
        $ranked_events
        >>> [label.get_text() for label in importance.plot().get_yticklabels()]
        ['power', 'a', 'b']
        """
        if measure not in _TITLES:
            raise unknown("measure", measure, _TITLES)
        require("matplotlib", "plot", "plot")
        from .._plots.ranking import draw_ranking

        bars = {name: getattr(event, measure)._ends() for name, event in self.items()}
        return draw_ranking(bars, ax, log=log, quantity=_TITLES[measure])

    def _rows(self) -> list[list[str]]:
        first = islice(self.items(), MOST_ROWS)
        return [[shown(name), *(bounds._interval() for bounds in event)] for name, event in first]

    def _notes(self) -> list[str]:
        notes = [f"... and {len(self) - MOST_ROWS:,} more rows"] if len(self) > MOST_ROWS else []
        return notes if self.converged else [*notes, "(not converged)"]

    def __repr__(self) -> str:
        return "\n".join([aligned_table([["event", *_TITLES], *self._rows()]), *self._notes()])

    def _repr_html_(self) -> str:
        return html_table(["event", *_TITLES], self._rows(), self._notes())
