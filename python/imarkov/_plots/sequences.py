"""The picture of the states that maximal sequences pass through."""

from collections.abc import Hashable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.patches import Patch

from .._base.arrays import Floats, Integers
from .style import name_ticks, new_axes

#: More times or states than this share a cell, which shows whatever any of them has.
_MOST_COLUMNS, _MOST_ROWS = 400, 200
_NONE, _ONLY, _SEVERAL = range(3)
_LABELS = {_ONLY: "the only state", _SEVERAL: "one of several"}


def draw_states(
    times: Floats,
    sets: Sequence[Sequence[int]],
    set_of: Sequence[int],
    names: Sequence[Hashable],
    time_title: str,
    ax: Axes | None,
) -> Axes:
    """The time `i` has the states with the positions ``sets[set_of[i]]``."""
    ax = ax or new_axes()
    rows, columns = _cuts(len(names), _MOST_ROWS), _cuts(len(times), _MOST_COLUMNS)
    row_of = np.repeat(np.arange(len(rows) - 1), np.diff(rows))
    kinds = np.full((len(sets), len(rows) - 1), _NONE, np.int8)
    for kind, positions in zip(kinds, sets, strict=True):
        kind[row_of[positions]] = _ONLY if len(positions) == 1 else _SEVERAL
    table = np.maximum.reduceat(kinds[set_of], columns[:-1]).T
    palette = ListedColormap([to_rgba("C0", alpha) for alpha in (0, 1, 0.35)])
    mesh = ax.pcolormesh(
        _edges(times)[columns], rows - 0.5, table, cmap=palette, vmin=_NONE, vmax=_SEVERAL
    )
    mesh.set_rasterized(True)
    name_ticks(ax.yaxis, names, "state")
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlabel(time_title)
    keys = [Patch(facecolor=palette(kind), label=label) for kind, label in _LABELS.items()]
    ax.legend(handles=keys, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    return ax


def _cuts(count: int, most: int) -> Integers:
    """The ends of at `most` so many even groups of `count` things."""
    groups = min(count, most)
    return np.arange(groups + 1) * count // groups


def _edges(times: Floats) -> Floats:
    """Each time's cell reaches halfway to its neighbours."""
    halves = np.diff(times) / 2 if len(times) > 1 else np.array([0.5])
    inner = times[:-1] + np.diff(times) / 2
    return np.concatenate([[times[0] - halves[0]], inner, [times[-1] + halves[-1]]])
