"""One query at every point of a grid, on threads, processes or a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from functools import partial

from .._base.docstrings import documented
from .._base.errors import ModelError
from .._base.scalars import whole
from .._queries.sweeping import checked_grid, completed
from .._results.bounds import Bounds
from .._results.partial_sweep import PartialSweep
from .._results.sweep import Sweep
from .workers import DaskClient, run_points


@documented()
def sweep(
    query: Callable[..., Bounds],
    grid: Mapping[str, Iterable[object]],
    executor: Executor | DaskClient | None = None,
    *,
    chunk_size: int | None = None,
    progress: bool | None = None,
    resume: Sweep | None = None,
) -> Sweep:
    """The bounds ``query(**point)`` at each point of `grid`.

    Where only the parameters of one chain vary, `Chain.across` gives the same result sooner.

    Parameters
    ----------
    query : Callable[..., Bounds]
        It takes the names of the grid as keywords.
    grid : Mapping[str, Iterable]
        The values of each name. Every combination of them is a point.
    executor : concurrent.futures.Executor or distributed.Client, optional
        By default, a thread for each core. Each query runs on one thread unless it asks for more.
    chunk_size : int, optional
        The number of points that a worker gets at a time.
    progress : bool, optional
        Whether to draw a progress bar. By default long work draws one in a terminal or notebook.
    resume : Sweep, optional
        An unfinished sweep of the same grid. Only its missing points are computed.

    Returns
    -------
    Sweep

    Raises
    ------
    SweepError
        After every point has been tried, if some failed. Its ``result`` holds the rest, as does
        that of a `KeyboardInterrupt`.

    Warns
    -----
    ToleranceWarning
        Once, if some points missed their tolerance.

    Examples
    --------
    $swept_pump
    >>> result
    repair  lower       upper
    0.5     0.0196077   0.0384614
    1       0.00990099  0.0196079
    2       0.00497512  0.009901
    """
    if not callable(query):
        raise ModelError(f"the query is {query!r}; give a function of the grid's names")
    answers = PartialSweep(checked_grid(grid), resume)
    size = None if chunk_size is None else whole("chunk_size", chunk_size)
    return completed(answers, partial(run_points, query, answers, executor, size), progress)
