"""What all ways to run a sweep share: the checks of its grid, and the report of how it ended."""

import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from .._base import limits
from .._base.errors import ModelError, ToleranceWarning, warn
from .._base.progress import Progress
from .._base.states import as_list
from .._base.text import shown
from .._results.partial_sweep import PartialSweep
from .._results.sweep import Sweep, SweepError, SweepGrid


def checked_grid(grid: Mapping[str, Iterable[object]]) -> SweepGrid:
    if not isinstance(grid, Mapping) or not grid or not all(isinstance(n, str) for n in grid):
        raise ModelError("the grid must be a dict from one or more names to lists of values")
    axes = {}
    for name, values in grid.items():
        if isinstance(values, str | set | frozenset) or not np.iterable(values):
            raise ModelError(f"the grid has {values!r} for {name!r}; give a list of values")
        axes[name] = limits.POINTS.checked("the grid", values)
        if not len(axes[name]):
            raise ModelError(f"the grid has no values for {name!r}; give at least one")
    limits.POINTS.check("the grid", math.prod(map(len, axes.values())))
    return {name: as_list(axis) for name, axis in axes.items()}


def completed(
    answers: PartialSweep, fill: Callable[[Progress | None], None], progress: bool | None
) -> Sweep:
    """The sweep that a user gets, once `fill` has added the missing points to `answers`."""
    bar = Progress(forced=bool(progress), points=answers.count) if progress is not False else None
    try:
        fill(bar)
    except KeyboardInterrupt as interrupt:
        interrupt.result = answers.result()  # type: ignore[attr-defined]
        interrupt.add_note("The finished points are in this exception's `result`.")
        raise
    finally:
        if bar:
            bar.close()
    result = answers.result()
    if result.failures:
        point, error = result.failures[0]
        raise SweepError(
            f"{len(result.failures):,} of {answers.count:,} points failed, the first at "
            f"{', '.join(f'{name}={shown(value)}' for name, value in point.items())} "
            f"({type(error).__name__}: {error}); the others are in this exception's `result`",
            result,
        ) from error
    if answers.unconverged:
        problem = (
            f"the bounds are valid, but missed the tolerance at {answers.unconverged:,} points"
        )
        if answers.reasons:
            problem += f", because {', or '.join(sorted(answers.reasons))}"
        warn(ToleranceWarning(f"{problem}; see lower_error and upper_error"))
    return result
