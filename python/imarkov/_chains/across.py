"""A chain at every point of a grid of its parameters."""

from __future__ import annotations

import copy
from typing import Self

from .._base.docstrings import documented
from .._base.text import listed
from .._input.aliases import ParameterGrid
from .._models.model import Model
from .._queries.across import GENERAL, HOMOGENEOUS, ask_across, parameter_axes
from .._queries.homogeneous import not_lumped
from .._queries.options import QueryOptions
from .._queries.questions import Question
from .._queries.sweeping import checked_grid
from .._results.partial_sweep import check_resumable
from .._results.sweep import Sweep
from .queries import Queries


@documented()
class ChainGrid(Queries[Sweep]):
    """A chain at every point of a grid of its parameters, as `Chain.across` gives it.

    Its queries are those of any `Chain`. Each returns a `Sweep`, and fails, warns and stops on
    Ctrl-C as `sweep` does. `lower_expectation` and `upper_expectation` return an array in the
    sweep's shape.

    The points share the `threads`, each point has the whole of `max_seconds`, and the progress bar
    counts points. A sweep keeps no witnesses, so ``witness=True`` is refused.

    It is immutable, and can be pickled to pass it to another process.

    Examples
    --------
    $pump_with_parameters
    >>> pumps = pump.across({"fail": [0.01, (0.01, 0.1)], "repair": [0.5, 1, 2]})
    >>> pumps
    <ChainGrid of shape (2, 3) over 'fail', 'repair'>
    >>> pumps.probability("down", [1, 24]).upper.shape
    (2, 3, 2)
    """

    def __init__(self, model: Model, grid: ParameterGrid, resume: Sweep | None) -> None:
        super().__init__(model)
        self._axes = parameter_axes(model.parameters, checked_grid(grid))
        check_resumable(resume, self._axes.grid)
        self._resume, self._reading = resume, GENERAL

    def __repr__(self) -> str:
        grid = self._axes.grid
        return f"<ChainGrid of shape {tuple(map(len, grid.values()))} over {listed(list(grid))}>"

    def homogeneous(self) -> Self:
        """The same grid for constant unknowns, as in `Chain.homogeneous`.

        Returns
        -------
        ChainGrid

        Raises
        ------
        ModelError
            If the chain is lumped.

        Examples
        --------
        >>> import imarkov as im
        >>> rate = im.Parameter(0.5, 2, name="rate")
        >>> job = im.ContinuousChain.from_transitions([(1, 2, rate), (2, 3, rate)], initial=1)
        >>> jobs = job.across({"rate": [(0.5, 2), (2, 3)]})
        >>> jobs.homogeneous().probability(2, 1).upper.round(2)
        array([0.37, 0.27])
        """
        result = copy.copy(self)
        result._model, result._reading = not_lumped(self._model), HOMOGENEOUS
        return result

    def _may_split(self, options: QueryOptions) -> bool:
        """A chain with copies of some states would have no parameters to vary."""
        return False

    def _ask(self, question: Question, options: QueryOptions) -> Sweep:
        return ask_across(self._model, self._reading, self._axes, question, options, self._resume)
