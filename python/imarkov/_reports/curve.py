"""The bounds over time, and the times at which they are computed."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.durations import duration
from .._results.bounds import Bounds
from .._trees.components import Channels
from .request import Request

if TYPE_CHECKING:
    from .._systems.system import System

#: The points of a curve without tests. With tests it has about as many in each cycle, since the
#: work grows with the number of distinct places in the cycle.
_SMOOTH_POINTS, _POINTS_IN_A_CYCLE = 60, 24
#: A page can't tell more teeth apart, so the curve ends after these.
_MOST_TEETH = 500
#: Times that differ by less than this part are the two sides of one test.
_INSTANT = 1e-9
#: After so many mean times of repair, what a test has found is as good as repaired.
_REPAIRS_TO_SETTLE = 5


class Curve(NamedTuple):
    times: Floats
    bounds: Bounds
    #: None if nothing is uncertain.
    nominal: Bounds | None
    #: The longest interval of a test; infinite without any.
    cycle: float

    @property
    def peak(self) -> float:
        """The last time at which the upper bound is greatest, within its error."""
        upper = np.asarray(self.bounds.upper)
        return float(self.times[upper >= (upper - self.bounds.upper_error).max()][-1])


def curve(system: System, nominal: System | None, request: Request) -> Curve:
    groups = [n.behaviour for n in system._tree.nodes if isinstance(n.behaviour, Channels)]
    end, intervals = request.t, []
    for group in groups:
        for test in group.tests:
            intervals.append(duration("every", test.every, system.time_unit))
            end = min(end, _MOST_TEETH * intervals[-1] / (group.size if group.is_staggered else 1))
    cycle, wording = max(intervals, default=math.inf), system._wording()
    repairs = [wording.range_of(group.repair)[0] for group in groups if group.repair is not None]
    settling = _REPAIRS_TO_SETTLE / min(filter(None, repairs), default=math.nan)
    times = _times(system.sample_times(2, end), cycle, settling)

    def bounds(each: System) -> Bounds:
        return request.measure.curve(each, times, request.options)

    return Curve(times, bounds(system), None if nominal is None else bounds(nominal), cycle)


def _times(corners: Floats, cycle: float, settling: float) -> Floats:
    """Both sides of each test, the end of the repairs that follow it, and some times between."""
    corners = corners[: 2 * _MOST_TEETH + 1]
    is_tooth = np.diff(corners) > _INSTANT * corners[1:]
    starts, lengths = corners[:-1][is_tooth], np.diff(corners)[is_tooth]
    points = _POINTS_IN_A_CYCLE if len(starts) > 1 else _SMOOTH_POINTS
    parts = max(points // int(np.sum(starts < cycle)), 1)
    between = (starts + lengths * i / parts for i in range(1, parts))
    settled = (starts + settling)[settling < lengths / parts]
    return np.unique(np.concatenate([corners, *between, settled]))
