"""The picture of the events that one measure of importance ranks highest."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from .._base.arrays import Floats
from .bounds import draw_bounds
from .ranges import MOST_ROOMY_ROWS
from .style import new_axes

#: In inches: the height of a figure without bars, and what each bar adds.
_FRAME_HEIGHT, _BAR_HEIGHT = 1.0, 0.3


def draw_ranking(
    bars: Mapping[str, Floats], ax: Axes | None, *, log: bool | None, quantity: str
) -> Axes:
    """`bars` has the ends for each event."""
    names = sorted(bars, key=lambda name: (-bars[name][1], -bars[name][0]))[:MOST_ROOMY_ROWS]
    # Converged bounds are their own inner ends.
    most_ends = max(map(len, bars.values()), default=2)
    ends = np.array([np.resize(bars[name], most_ends) for name in names]).T
    if ax is None:
        ax = new_axes(height=_FRAME_HEIGHT + _BAR_HEIGHT * len(names))
    title = "event" if len(names) == len(bars) else f"event ({len(names)} of {len(bars):,})"
    return draw_bounds(
        [(title, names)], ends, ax, label=None, log=log, limit=None, quantity=quantity
    )
