"""Chains whose unknowns are constant."""

from __future__ import annotations

from typing import Self

from .._base.docstrings import documented
from .._input.aliases import ParameterGrid
from .._models.model import Model
from .._queries.homogeneous import not_lumped, solve_homogeneous
from .._queries.options import QueryOptions
from .._queries.questions import Question
from .._queries.solving import ask
from .._results.bounds import Bounds
from .._results.sweep import Sweep
from .across import ChainGrid
from .chain import Chain


@documented()
class HomogeneousChain(Chain):
    """The chains of a set whose matrix is constant, as `Chain.homogeneous` gives them.

    Its queries are those of any `Chain`, and `rtol` defaults to 1e-3. Each bound is proved, and a
    real constant chain comes within the bound's error of it. ``lower_parameters`` and
    ``upper_parameters`` hold that chain's parameters, and ``witness=True`` gives its matrices.

    A limit on its work ends the search, with valid bounds and a warning. `max_seconds` takes the
    place of that limit.

    Parameters
    ----------
    chain : Chain
        The set. It can't be a lumped one.

    Examples
    --------
    $pump_with_parameters
    >>> pump.homogeneous().probability("down", 24).upper_parameters
    {'fail': 0.02, 'repair': 0.5}
    """

    _is_homogeneous = True

    def __init__(self, chain: Chain) -> None:
        super().__init__(not_lumped(chain._model))

    def homogeneous(self) -> Self:
        return self

    def across(self, grid: ParameterGrid, *, resume: Sweep | None = None) -> ChainGrid:
        return super().across(grid, resume=resume).homogeneous()

    def _with_model(self, model: Model) -> Self:
        return super()._with_model(not_lumped(model))

    def _may_split(self, options: QueryOptions) -> bool:
        """The copies of a state wouldn't share their unknowns."""
        return False

    def _ask(self, question: Question, options: QueryOptions) -> Bounds:
        return ask(self._model, question, options, solve_homogeneous)
