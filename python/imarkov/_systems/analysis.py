"""What a system tells beyond a chain's queries: its cut sets, its events' importance, its report."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from .._base.docstrings import documented
from .._base.durations import duration
from .._base.scalars import whole
from .._chains.chain import Chain
from .._drawings.drawing import Drawing
from .._drawings.excerpts import excerpt
from .._drawings.trees import ROOM, draw_tree
from .._drawings.wording import Wording
from .._files.output import replacing
from .._input.aliases import Duration
from .._queries.options import DEFAULT_ATOL, DEFAULT_RTOL, QueryOptions
from .._queries.solving import call
from .._queries.tolerance import SHORTFALLS, warn_if_wide
from .._reports import request
from .._reports.page import page
from .._results.bounds import Bounds
from .._results.cut_sets import CutSets
from .._results.importance import EventImportance, Importance
from .._trees.tree import Tree
from .basic_events import event_names
from .modular import NO_STATES
from .translation import CoreSystem

if TYPE_CHECKING:
    from .. import _core
    from .system import System


@documented()
class Analyses(Chain):
    """The methods of `System` that look at its fault tree."""

    _tree: Tree
    _translation: CoreSystem

    def cut_sets(self, max_order: int | None = None) -> CutSets:
        """The minimal sets of basic events whose failures fail the system while all else works.

        A basic event is a component or a voting group. A module that dynamic gates or rules tie
        together counts as one, under the name of its gate or else under a description such as
        ``"Spare(a, b)"``.

        Parameters
        ----------
        max_order : int, optional
            The most events in a set.

        Returns
        -------
        CutSets

        Raises
        ------
        ModelError
            If the decision diagram is too large.

        Examples
        --------
        $pumps_and_power
        >>> system.cut_sets()
        <2 cut sets: {'power'}, {'a', 'b'}>
        >>> system.cut_sets(max_order=1)
        <1 cut set: {'power'}>
        """
        order = None if max_order is None else whole("max_order", max_order)
        job = partial(self._translation.core.cut_sets, self._tree.top, order)
        found = call(job, NO_STATES, None, {})
        return CutSets(found, event_names(self._tree, found.events))

    def importance(
        self,
        t: Duration,
        *,
        rtol: float = DEFAULT_RTOL,
        atol: float = DEFAULT_ATOL,
        threads: int | None = None,
        max_seconds: float | None = None,
        progress: bool | None = None,
    ) -> Importance:
        """How much each basic event matters to the system's being failed at the time `t`.

        The events are those of `cut_sets`, except that components which share crews are one module.
        The bounds cover every combination of the probabilities that the events can have by
        themselves. A test at `t` has already happened, so ask for the instant before it.

        Parameters
        ----------
        t : Duration
            $Duration
        rtol, atol, threads, max_seconds, progress : optional
            As for `probability`.

        Returns
        -------
        Importance

        $query_failures

        Examples
        --------
        $pumps_and_power
        >>> system.importance(0)["a"].birnbaum
        [0.0989999, 0.198001]
        """
        options = QueryOptions(
            rtol=rtol, atol=atol, threads=threads, max_seconds=max_seconds, progress=progress
        )
        time = duration("t", t, self.time_unit)
        job = partial(self._translation.core.importance, self._tree.top, time)
        found = call(job, NO_STATES, None, options)
        measures = [_over_events(getattr(found, measure)) for measure in EventImportance._fields]
        names = event_names(self._tree, found.events)
        if wide := [bounds for bounds in measures if not bounds.converged]:
            warn_if_wide(wide[0], None)
        return Importance(dict(zip(names, found.events, strict=True)), measures)

    def report(
        self,
        path: str | os.PathLike[str],
        t: Duration | None = None,
        *,
        sil: int | None = None,
        limit: float | None = None,
        measure: str | None = None,
        title: str = "Reliability report",
        tried: int = 12,
        rtol: float = 1e-3,
        max_seconds: float | None = None,
    ) -> None:
        """Write one self-contained HTML page for an assessor.

        It has the result, the tree, the inputs, the curve, the main contributors, and what to
        measure next. A section that the system can't give says why. Without Graphviz's program
        ``dot``, the tree is an outline.

        Parameters
        ----------
        path : str or os.PathLike
            An existing file is replaced only by a complete one.
        t : Duration, optional
            The length of the mission. A tree of constant probabilities needs none.
        sil : int, optional
            A safety integrity level from 1 to 4, whose target in low demand mode is checked.
        limit : float, optional
            In place of `sil`, a value that the measure should be below.
        measure : str, optional
            "average" is PFDavg, and the default with any test or repair. Only it gets a safety
            integrity level. "probability" is that of being failed at `t`, and the default for
            constant probabilities, or with NOT or XOR. Otherwise it is "unreliability".
        title : str, default "Reliability report"
            The heading.
        tried : int, default 12
            For how many parameters to find what measuring them would gain. Each costs one query.
        rtol : float, default 0.001
            The relative tolerance of each query.
        max_seconds : float, optional
            The limit on the time of each query.

        Raises
        ------
        ModelError
            If an argument is invalid.
        ModuleNotFoundError
            If Jinja2 or matplotlib isn't installed.
        OSError
            If the file can't be written.

        Warns
        -----
        ToleranceWarning
            If the main result is wider than the tolerance asks. The page marks any other that is.

        Examples
        --------
        >>> import pathlib
        >>> import imarkov as im
        >>> valve = im.Component("valve", failure=(1e-7, 1e-6), test=im.ProofTest(8760))
        >>> im.System(valve, time_unit="h").report("valve.html", 87600, sil=2)
        >>> "The target of SIL 2 is met." in pathlib.Path("valve.html").read_text("utf-8")
        True
        """
        system = cast("System", self)
        asked = request.Request(
            request.checked_time(system, t),
            request.checked_measure(system, measure, sil),
            request.checked_claim(limit, sil),
            request.checked_count(tried),
            request.checked_options(rtol, max_seconds),
        )
        with replacing(Path(path)) as draft:
            draft.write_text(page(system, asked, title), "utf-8")

    def _drawing(self) -> Drawing:
        return draw_tree(self._tree, excerpt(self._tree, ROOM), self._wording())

    def _wording(self) -> Wording:
        current = dict(zip(self._tree.parameters, self.parameters, strict=True))
        return Wording(current, self.time_unit)


def _over_events(answer: _core.Bounds) -> Bounds:
    numbers = (answer.lower, answer.upper, answer.lower_error, answer.upper_error)
    shortfall = SHORTFALLS[answer.stop]
    return Bounds(*numbers, answer.converged, answer.evaluations, _shortfall=shortfall)
