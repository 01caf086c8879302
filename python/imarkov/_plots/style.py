"""What all pictures share.

They draw `ends`: an array whose first axis has the lower and the upper bound. If these haven't
converged, it then has the inner ends of the stretches in which the two exact bounds lie.
"""

from collections.abc import Hashable, Sequence
from typing import TypedDict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from .._base.arrays import Floats
from .._base.text import shown
from .axes import MOST_NAMES

#: The width and the height of a new figure, in inches.
WIDTH, HEIGHT = 6.4, 4
_LONGEST_TEXT = 80
_ERROR_LABEL = "error (not converged)"
#: An axis gets a log scale only if its values span this factor.
_LEAST_LOG_SPAN = 10


class SeriesStyle(TypedDict):
    """How one set of bounds is told from the others."""

    color: str
    label: str | None


class Hatching(TypedDict):
    hatch: str
    facecolor: str
    edgecolor: str
    lw: float
    label: str | None


def new_axes(width: float = WIDTH, height: float = HEIGHT) -> Axes:
    # Importing pyplot picks a backend, which a caller with a figure of its own may not want.
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def literal_text(label: object) -> str:
    """`label` as matplotlib should show it: no formula, and not hidden from the legend."""
    text = shown(label)
    text = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "..."
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def name_ticks(axis: Axis, names: Sequence[Hashable], title: str) -> None:
    """Every name, or some evenly spaced ones if they are many."""
    places = range(0, len(names), 1 if len(names) <= MOST_NAMES else len(names) // 10)
    axis.set_ticks(places, [literal_text(names[place]) for place in places])
    axis.set_label_text(title)


def error_hatching(ax: Axes, colour: str) -> Hatching:
    """The style of what lies between an unconverged bound and the exact one."""
    label = None if _ERROR_LABEL in ax.get_legend_handles_labels()[1] else _ERROR_LABEL
    return Hatching(hatch="////", facecolor="none", edgecolor=colour, lw=0, label=label)


def is_geometric(x: Floats) -> bool:
    """Whether `x` is spaced more evenly on a log scale."""
    x = np.unique(x)
    if len(x) < 3 or x[0] <= 0 or x[-1] < _LEAST_LOG_SPAN * x[0]:
        return False
    linear, logarithmic = (np.diff(v).max() / (v[-1] - v[0]) for v in (x, np.log(x)))
    return bool(logarithmic < linear)
