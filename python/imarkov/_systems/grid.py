"""A system at every point of a grid of its parameters."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, Self

from .._base.errors import ModelError
from .._chains.across import ChainGrid
from .._chains.chain import Chain
from .._input.aliases import ParameterGrid
from .._queries.across import parameter_axes
from .._queries.sweeping import checked_grid
from .._results.bounds import Bounds
from .._results.partial_sweep import check_resumable
from .._results.sweep import Sweep
from .._results.values import Values
from .._studies.sweep import sweep


def _at_each_point(name: str) -> Callable[..., Sweep]:
    def query(grid: SystemGrid, *arguments: Any, **options: Any) -> Sweep:
        if options.get("witness"):
            raise ModelError("a sweep keeps no witnesses; ask for one after with_parameters")
        progress = options.pop("progress", None)

        def at(**point: Any) -> Bounds:
            bounds: Bounds = getattr(grid._system.with_parameters(point), name)(
                *arguments, **options
            )
            return bounds

        return sweep(at, grid._axes.grid, progress=progress, resume=grid._resume)

    query.__doc__ = getattr(ChainGrid, name).__doc__
    return query


class SystemGrid(ChainGrid):
    """Asks each point by itself, since a system's modules are no one model."""

    def __init__(self, system: Chain, grid: ParameterGrid, resume: Sweep | None) -> None:
        self._axes = parameter_axes(system.parameters, checked_grid(grid))
        check_resumable(resume, self._axes.grid)
        self._system, self._resume = system, resume

    expectation = _at_each_point("expectation")
    probability = _at_each_point("probability")
    hitting_probability = _at_each_point("hitting_probability")
    hitting_time = _at_each_point("hitting_time")
    accumulated = _at_each_point("accumulated")
    time_average = _at_each_point("time_average")
    joint_expectation = _at_each_point("joint_expectation")
    posterior = _at_each_point("posterior")

    def lower_expectation(self, *arguments: Any, **options: Any) -> Values:
        return self.expectation(*arguments, **options).lower

    def upper_expectation(self, *arguments: Any, **options: Any) -> Values:
        return self.expectation(*arguments, **options).upper

    def homogeneous(self) -> Self:
        result = copy.copy(self)
        result._system = self._system.homogeneous()
        return result
