"""What chains and decision processes hold: names, a start and parameters, and the copies with others."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack, cast

import numpy as np

from .._base.arrays import Floats, Mask
from .._base.docstrings import documented
from .._base.durations import TimeUnit
from .._base.errors import ModelError
from .._core import Side
from .._input import labelled
from .._input.aliases import (
    InitialDistribution,
    Interval,
    ParameterRanges,
)
from .._input.parameters import Parameter, replacements
from .._input.reward_structures import RewardStructure
from .._input.rewards import Reward
from .._models.model import Model
from .._models.state_space import StateSpace, Unusable
from .._properties import checking
from .._queries.options import QUERY_KEYWORDS, QueryOptions
from .._results.bounds import Bounds, Verdicts

if TYPE_CHECKING:
    from .chain import Chain
    from .controller import Controller

T = TypeVar("T")


@documented(QUERY_KEYWORDS)
class ModelHolder:
    """States with their labels and rewards, an initial distribution, and parameters."""

    _model: Model

    def __repr__(self) -> str:
        start = f" from {self.initial!r}" if self._model.starts_in_one_state else ""
        return f"<{type(self).__name__} of {len(self.states):,} states{start}>"

    @property
    def states(self) -> Sequence[Hashable]:
        """The names of the states, in matrix order.

        Returns
        -------
        Sequence[Hashable]

        Examples
        --------
        $pump
        >>> pump.states
        ('up', 'down')
        """
        return self._model.state_names

    @property
    def labels(self) -> Mapping[Hashable, Mask]:
        """The named events.

        Returns
        -------
        Mapping[Hashable, numpy.ndarray]
            Each label's mask over the states. Looking up one that differs by phase, or that lumping
            lost, raises `ModelError` with the reason.

        Examples
        --------
        >>> import imarkov as im
        >>> queue = im.ContinuousChain.from_transitions(
        ...     [(0, 1, 1.0), (1, 2, 1.0)], labels={"busy": lambda length: length > 0}
        ... )
        >>> queue.labels["busy"]
        array([False,  True,  True])
        """
        return _read_only(self._model.space.labels, self._model.space)

    @property
    def rewards(self) -> Mapping[Hashable, Floats | Reward]:
        """The named rewards.

        Returns
        -------
        Mapping[Hashable, numpy.ndarray or Reward]
            An array over the states, or a `Reward` if it counts jumps or is uncertain. Looking up one
            that the chain can't use raises `ModelError` with the reason.

        Examples
        --------
        >>> import imarkov as im
        >>> pump = im.ContinuousChain.from_transitions(
        ...     [("up", "down", 0.01)], rewards={"cost": {"down": 50}}
        ... )
        >>> pump.rewards["cost"]
        array([ 0., 50.])
        """
        space = self._model.space

        def shown(reward: RewardStructure) -> Floats | Reward:
            if not reward.is_array:
                return Reward._of(reward.with_own_ranges().terms)
            return space.function(reward)

        def unlisted(name: Hashable) -> Floats | Reward | None:
            return None if (reward := space.named_reward(name)) is None else shown(reward)

        listed = {name: shown(reward) for name, reward in space.listed_rewards.items()}
        return _read_only(listed, space, unlisted)

    @property
    def time_unit(self) -> TimeUnit | None:
        """The unit of the times and rates, or the length of a step, if it is known.

        Returns
        -------
        TimeUnit or None
            $TimeUnit

        Examples
        --------
        >>> import imarkov as im
        >>> im.ContinuousChain.from_transitions([("up", "down", 0.01)], time_unit="h").time_unit
        'h'
        """
        return self._model.space.time_unit

    @property
    def initial(self) -> InitialDistribution | None:
        """The initial distribution as it was given.

        Returns
        -------
        InitialDistribution or None
            With None, queries answer for every start state.

        Examples
        --------
        $pump
        >>> pump.initial
        'up'
        """
        model = self._model
        return model.initial if model.starts_in_one_state else copy.copy(model.initial)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters of the transitions and then of the named rewards, in order of appearance.

        Returns
        -------
        tuple[Parameter, ...]

        Examples
        --------
        $pump_with_parameters
        >>> [parameter.name for parameter in pump.parameters]
        ['fail', 'repair']
        """
        return self._model.parameters

    def with_initial(self, initial: InitialDistribution | None) -> Self:
        """A copy with another initial distribution.

        Parameters
        ----------
        initial : InitialDistribution or None
            With None, queries answer for every start state.
            $InitialDistribution

        Returns
        -------
        Chain
            A chain of the same kind.

        Examples
        --------
        $pump
        >>> pump.with_initial({"up": 0.9, "down": 0.1}).probability("down", 1)
        [0.0427167, 0.0750475]
        >>> pump.with_initial(None).probability("down", 1)
        state  lower       upper
        up     0.00629486  0.0155954
        down   0.370513    0.610116
        """
        return self._with_model(self._model.with_initial(initial))

    def with_parameters(
        self, values: ParameterRanges | None = None, /, **by_name: Interval
    ) -> Self:
        """A copy in which some parameters have a new value or range.

        That holds for its named rewards too, and for any reward that a query on it is given.

        Parameters
        ----------
        values : ParameterRanges, optional
            It serves the parameters without a name too.
            $ParameterRanges
        **by_name : Interval
            $Interval

        Returns
        -------
        Chain
            A chain of the same kind.

        Raises
        ------
        ModelError
            If the chain has no such parameter, or the new values give no valid matrix.

        Examples
        --------
        $pump_with_parameters
        >>> pump.with_parameters(fail=(0.03, 0.06)).hitting_time("down")
        [16.6666, 33.3334]
        """
        given = {} if values is None else labelled.by_name("values", values)
        if given is None:
            raise ModelError(f"values is a {type(values).__name__}; give a dict from parameters")
        wanted = dict([*given.items(), *by_name.items()])
        return self._replacing(replacements(self.parameters, wanted))

    def nominal(self) -> Self:
        """A copy with every parameter fixed at its nominal value.

        Returns
        -------
        Chain
            A chain of the same kind. Plain intervals stay as they are.

        Examples
        --------
        $pump_with_parameters
        >>> pump.nominal().hitting_time("down")
        [66.6666, 66.6667]
        """
        return self.with_parameters({parameter: parameter.nominal for parameter in self.parameters})

    def check(
        self,
        properties: str | os.PathLike[str],
        constants: Mapping[str, object] | str | None = None,
        **options: Unpack[QueryOptions],
    ) -> Bounds | Verdicts | dict[str, Bounds | Verdicts]:
        """Answer properties in PRISM's language, each by the query that has the same meaning.

        The operators are ``P`` with ``F``, ``G``, ``U`` or ``X``; ``S`` or ``LRA``; ``R`` with
        ``F``, ``C``, ``I`` or ``S``; and ``T``. The first ``min`` or ``max`` after an operator is
        the aim of a decision process's controller. A second one is nature's, but a result always
        has both bounds: ``lower`` is nature's min, and ``upper`` its max.

        Parameters
        ----------
        properties : str or os.PathLike
            Their text, or the path of their file. Either may declare constants and labels.
        constants : Mapping[str, object] or str, optional
            Values for the constants that the properties leave undefined, as in ``{"T": 10}``.
        $options

        Returns
        -------
        Bounds, Verdicts or dict
            `Bounds` for ``=?``. A threshold gives a `Verdict`: as in PRISM, it holds if it does for
            every policy and every process, and fails if it doesn't for some. A file, or several
            properties, give a dict in their order, by the name of each or else by its text.

        Raises
        ------
        ModelError
            If no query has the meaning of a property, as for nested operators, filters and LTL.

        Examples
        --------
        $pump
        >>> pump.check('P=? [ F[24,24] "down" ]')
        [0.00990099, 0.0384614]
        >>> pump.check('const double T; "rare": P<0.5 [ F<=T "down" ]; T=? [ F "down" ]', {"T": 8})
        {'rare': <Verdict.HOLDS: 'holds'>, 'T=? [ F "down" ]': [49.9999, 100.001]}
        """
        return checking.check(self, properties, constants, options)

    @property
    def _listed_model(self) -> Model | None:
        """None if the states are only listed when a query needs them."""
        return self._model

    def _asked(self, aim: Side) -> Chain | Controller:
        """What answers the queries, if any controller has this aim."""
        return cast("Chain", self)

    def _replacing(self, changes: dict[Parameter, Parameter]) -> Self:
        """A copy with other parameters in place of some."""
        return self._with_model(self._model.replacing(changes))

    def _with_model(self, model: Model) -> Self:
        """A chain of the same kind."""
        result = copy.copy(self)
        result._model = model
        return result


class _Named(dict[Hashable, T]):
    """Finds the names that aren't listed, and says why one that is unusable has no value."""

    unusable: Mapping[Hashable, Unusable]
    unlisted: Callable[[Hashable], T | None] | None

    def __missing__(self, name: Hashable) -> T:
        if name in self.unusable:
            raise ModelError(f"{name!r} has no value here: {self.unusable[name].reason}")
        if self.unlisted and (value := self.unlisted(name)) is not None:
            return value
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        if super().__contains__(name):
            return True
        return self.unlisted is not None and self.unlisted(name) is not None

    def get(self, name: Hashable, default: Any = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def _read_only(
    named_values: Mapping[Hashable, T],
    space: StateSpace,
    unlisted: Callable[[Hashable], T | None] | None = None,
) -> Mapping[Hashable, T]:
    for value in named_values.values():
        if isinstance(value, np.ndarray):
            value.setflags(write=False)
    shown = _Named(named_values)
    shown.unusable, shown.unlisted = space.unusable, unlisted
    return MappingProxyType(shown)
