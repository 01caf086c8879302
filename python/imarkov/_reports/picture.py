"""The picture of a report's curve. No user's text is in it."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from .._base.durations import SECONDS, TimeUnit
from .._base.text import with_unit
from .._drawings.style import FAINT_INK, INK
from .._results.bounds import Bounds
from .curve import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: With more cycles of tests than this, the last one is shown again by itself.
_MOST_LEGIBLE_CYCLES = 4
#: From this many years on, time is shown in them.
_LEAST_YEARS = 2
_BAND, _AVERAGE, _LIMIT = "#2565a8", "#9a5b00", "#b3261e"
#: In inches.
_SIZE = (7.4, 3.1)
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "imarkov",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 7),
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": True,
    "axes.edgecolor": FAINT_INK,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
}


def picture(curve: Curve, quantity: str, average: Bounds | None, limit: float | None) -> str:
    """As SVG."""
    end = curve.times[-1]
    with style.context(["default", _STYLE]):
        figure = Figure(_SIZE, layout="constrained")
        if end > _MOST_LEGIBLE_CYCLES * curve.cycle:
            whole, last = figure.subplots(1, 2, sharey=True, width_ratios=(5, 2))
            _draw(whole, curve, 0, 0.6)
            _draw(last, curve, end - curve.cycle, 1.1)
            last.set_xlabel(f"{last.get_xlabel()}, the last cycle")
            last.locator_params("x", nbins=3)
        else:
            _draw(whole := figure.subplots(), curve, 0, 1.1)
        for ax in figure.axes:
            _mark_levels(ax, curve, average, limit)
        whole.set(ylabel=quantity, ylim=(0, None))
        entries = whole.get_legend_handles_labels()
        figure.legend(*entries, loc="outside upper right", ncols=4, frameon=False)
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text := io.StringIO(), format="svg", metadata=blank)
    return text.getvalue()


def _draw(ax: Axes, curve: Curve, start: float, width: float) -> None:
    unit, length = _axis_unit(curve.bounds.time_unit, curve.times[-1])
    kept = slice(max(int(np.searchsorted(curve.times, start)) - 1, 0), None)
    times = curve.times[kept] / length
    lower, upper = (np.asarray(side)[kept] for side in curve.bounds)
    ax.fill_between(times, lower, upper, color=_BAND, alpha=0.2, lw=0, label="proved bounds")
    for side in (lower, upper):
        ax.plot(times, side, color=_BAND, lw=width)
    if curve.nominal is not None:
        nominal = np.asarray(curve.nominal.upper)[kept]
        ax.plot(times, nominal, color=INK, lw=width * 0.8, label="nominal")
    ax.set(xlabel=with_unit("time", unit), xlim=(start / length, times[-1]))
    ax.locator_params("x", steps=[1, 2, 5, 10])
    ax.grid(alpha=0.25)


def _mark_levels(ax: Axes, curve: Curve, average: Bounds | None, limit: float | None) -> None:
    if average is not None:
        ax.axhline(float(average.lower), color=_AVERAGE, ls="--", lw=1)
        ax.axhline(float(average.upper), color=_AVERAGE, ls="--", lw=1, label="bounds on PFDavg")
    # A limit far above the curve would press it flat.
    if limit is not None and limit <= 2 * np.max(curve.bounds.upper):
        ax.axhline(limit, color=_LIMIT, ls=":", lw=1.5, label="target")


def _axis_unit(unit: TimeUnit | None, end: float) -> tuple[TimeUnit | None, float]:
    """The unit of the axis, and its length in that of the system."""
    if unit is not None and end >= _LEAST_YEARS * (year := SECONDS["y"] / SECONDS[unit]):
        return "y", year
    return unit, 1
