"""A system of components under a fault tree."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Self

from .._base.arrays import Floats
from .._base.docstrings import documented
from .._base.durations import TimeUnit, checked_unit
from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._base.scalars import whole
from .._chains.across import ChainGrid
from .._chains.chain import Chain
from .._chains.homogeneous import HomogeneousChain
from .._chains.phased import PhasedChain
from .._chains.plain import ContinuousChain
from .._input.aliases import Duration, ParameterGrid
from .._input.parameters import Parameter
from .._input.rewards import Not
from .._models.model import Model, after_changes
from .._queries.options import QueryOptions
from .._queries.questions import Question
from .._results.bounds import Bounds
from .._results.sweep import Sweep
from .._sets.kinds import PhasedSet
from .._trees.elements import Element
from .._trees.tree import Tree
from . import sampling
from .analysis import Analyses
from .events import Subject, subject_of
from .grid import SystemGrid
from .modular import Setting
from .product import product_model
from .queries import ModularQueries
from .translation import translated


@documented()
class System(Analyses, ModularQueries):
    """Components under a fault tree. Its queries are those of any `Chain`.

    The event ``"failed"`` is the failure of the top, and each named gate or component is an event
    too. A system means its product `chain`, but answers from its independent modules wherever
    that is exact. Questions about single states, jumps or witnesses need that chain, and so do
    `states`, `labels`, `with_initial` and `lump`.

    Parameters
    ----------
    top : Element
        The gate or component whose failure is that of the system.
    others : Iterable[Element], optional
        Rules such as `Dependency`, and any gates that aren't under the top.
    crews : int, optional
        How many repairs can go on at once. Components are served in the order of their first
        appearance, and a crew leaves a later one for an earlier. By default no repair waits.
    time_unit : TimeUnit, optional
        That of the rates and the test intervals.
        $TimeUnit

    Raises
    ------
    ModelError
        If two elements have one name, a value is out of its range, or the meaning is in doubt.

    Examples
    --------
    >>> import imarkov as im
    >>> a, b = (im.Component(name, failure=(1e-4, 3e-4), repair=0.1) for name in "ab")
    >>> power = im.Component("power", failure=(1e-6, 2e-6))
    >>> plant = im.System((a & b) | power, time_unit="h")
    >>> plant
    <System of 3 components>
    >>> plant.hitting_probability("failed", within=8760)
    [0.0104497, 0.0325872]
    """

    def __init__(
        self,
        top: Element | Not,
        *,
        others: Iterable[Element] = (),
        crews: int | None = None,
        time_unit: TimeUnit | None = None,
    ) -> None:
        tree = Tree.of(top, [others] if isinstance(others, Element) else others)
        self._time_unit = checked_unit(time_unit) or tree.time_unit
        if tree.time_unit not in (None, self._time_unit):
            raise ModelError(
                f"time_unit is {time_unit!r}, but the components' rates are per "
                f"{tree.time_unit!r}; leave it out, or build them with this time_unit"
            )
        self._tree, self._parameters, self._is_homogeneous = tree, tree.parameters, False
        self._replaced: dict[Parameter, Parameter | None] = {}
        self._crews = None if crews is None else whole("crews", crews)
        self._translate()

    def _translate(self) -> None:
        self._translation = translated(self._tree, self._parameters, self._crews, self._time_unit)

    def __getstate__(self) -> dict[str, object]:
        return {k: v for k, v in vars(self).items() if k not in ("_translation", "_model")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._translate()

    def __copy__(self) -> Self:
        result = type(self).__new__(type(self))
        vars(result).update(self.__getstate__(), _translation=self._translation)
        return result

    def __repr__(self) -> str:
        count = sum(node.behaviour is not None for node in self._tree.nodes)
        constant = ", homogeneous" if self._is_homogeneous else ""
        return f"<System of {count:,} component{'s' * (count != 1)}{constant}>"

    @property
    def events(self) -> tuple[str, ...]:
        """The names that queries know.

        Returns
        -------
        tuple[str, ...]
            ``"failed"``, and then those of the components and gates.

        Examples
        --------
        $two_units
        >>> im.System((a & b).named("both")).events
        ('failed', 'a', 'b', 'both')
        """
        return self._tree.events

    @property
    def crews(self) -> int | None:
        """How many repairs can go on at once.

        Returns
        -------
        int or None
            None if no repair waits.

        Examples
        --------
        $two_units
        >>> im.System(a & b, crews=1).crews
        1
        """
        return self._crews

    @property
    def time_unit(self) -> TimeUnit | None:
        return self._time_unit

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self._parameters

    @property
    def duration(self) -> float:
        return math.inf

    def sample_times(self, points: int = 200, until: Duration | None = None) -> Floats:
        return sampling.sample_times(self._tree, points, until, self._time_unit)

    def across(self, grid: ParameterGrid, *, resume: Sweep | None = None) -> ChainGrid:
        return SystemGrid(self, grid, resume)

    def homogeneous(self) -> Self:
        result = copy.copy(self)
        result._is_homogeneous = True
        return result

    def chain(self) -> Chain:
        """The product chain that the system means, with a label for each of its `events`.

        A state is a tuple of ``(name, state)`` pairs, for the components and dynamic gates that
        aren't as new. It has at most two million states.

        Returns
        -------
        Chain
            A `PhasedChain` if there are proof tests or components that may start failed, and
            otherwise a `ContinuousChain`. That of a homogeneous system is a `HomogeneousChain`.

        Raises
        ------
        ModelError
            If it is too large, or has a `Weibull` life.

        Examples
        --------
        $two_units
        >>> im.System(a & b).chain().states
        ((), (('a', 'down'),), (('b', 'down'),), (('a', 'down'), ('b', 'down')))
        """
        return self._with_model(self._model)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the product `chain`, as `ContinuousChain.write` does.

        Parameters
        ----------
        path : str or os.PathLike
            Its suffix decides the format.

        Raises
        ------
        ModelError
            If the chain has phases or uncertain parameters, which no such file can hold.

        Examples
        --------
        $two_units
        >>> im.System(a & b).write("pair.drn")
        >>> len(im.read("pair.drn").states)
        4
        """
        if isinstance(self._model.matrices, PhasedSet):
            raise ModelError(
                "a file can't hold a system with proof tests, or with components that may start "
                "failed; keep its fault tree, or the code that builds it"
            )
        ContinuousChain(self._model).write(path)

    @cached_property
    def _model(self) -> Model:  # type: ignore[override]
        model = product_model(self._translation, self._tree, self._parameters, self._time_unit)
        return replace(model, replaced=self._replaced)

    @property
    def _listed_model(self) -> None:
        return None

    def _with_model(self, model: Model) -> Chain:  # type: ignore[override]
        kind = PhasedChain if isinstance(model.matrices, PhasedSet) else ContinuousChain
        chain = kind.__new__(kind)
        Chain.__init__(chain, model)
        return HomogeneousChain(chain) if self._is_homogeneous else chain

    def _replacing(self, changes: dict[Parameter, Parameter]) -> Self:
        result = copy.copy(self)
        result._parameters = tuple(changes.get(old, old) for old in self._parameters)
        result._replaced = after_changes(self._replaced, changes)
        core, intervals, is_rigid = self._translation
        if is_rigid:
            result._translate()
            return result
        with NamedRefusals():
            core = core.with_ranges([*((p.low, p.high) for p in result._parameters), *intervals])
        result._translation = self._translation._replace(core=core)
        return result

    def _subject(self, event: object) -> Subject | None:
        core = self._translation.core
        return subject_of(event, core.homogeneous() if self._is_homogeneous else core, self._tree)

    def _setting(self) -> Setting:
        return Setting(self._parameters, self._is_homogeneous, self._time_unit)

    def _may_split(self, options: QueryOptions) -> bool:
        """Only the rewards in a file can tell transitions between the same states apart."""
        return False

    def _ask(self, question: Question, options: QueryOptions) -> Bounds:
        return self.chain()._ask(question, options)
