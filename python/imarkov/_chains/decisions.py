"""Decision processes in continuous and discrete time, and the ways to build them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import ClassVar, Self, Unpack, cast

from .._base.docstrings import documented
from .._base.durations import TimeUnit
from .._base.errors import ModelError
from .._base.scalars import whole
from .._core import Side
from .._input.aliases import (
    ActionTransitions,
    AnyName,
    Event,
    Function,
    InitialDistribution,
    PolicyLike,
)
from .._input.labelled import by_name, is_frame
from .._input.options import CHAIN_KEYWORDS, ChainOptions
from .._models.decisions import explored, listed_model, model_of_chains, sets_of
from .._models.model import Model
from .._models.policies import under_policy, under_schedule
from .._sets.transitions import MOST_STATES
from .controller import Controller
from .holder import ModelHolder
from .phased import PhasedChain
from .plain import ContinuousChain, DiscreteChain, PlainChain


@documented(CHAIN_KEYWORDS)
class Decisions(ModelHolder):
    """A decision process: a controller picks an action, and then any row is picked from its set.

    Use it for annotations and ``isinstance``, and build a `ContinuousDecisions` or a
    `DiscreteDecisions`. A state without actions stays where it is.

    Examples
    --------
    $machine
    >>> isinstance(machine, im.Decisions)
    True
    >>> machine.minimise().time_average(cost, math.inf).policy["worn"]
    'replace'
    """

    _chain: ClassVar[type[ContinuousChain | DiscreteChain]]

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            name = type(self).__name__
            raise TypeError(f"build one with a class method, such as {name}.from_transitions")
        self._model = model

    @classmethod
    def from_transitions(
        cls,
        transitions: ActionTransitions,
        *,
        columns: Mapping[str, str] | None = None,
        ignore: Iterable[str] | None = None,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The process of some transitions between named states, under named actions.

        Parameters
        ----------
        transitions : ActionTransitions
            $ActionTransitions
        columns : Mapping[str, str], optional
            For a data frame, the heading of the column for each role, as in `read`.
        ignore : Iterable[str], optional
            For a data frame, the headings of the columns that don't bear on the model.
        $options

        $built_decisions

        Examples
        --------
        >>> import imarkov as im
        >>> game = im.DiscreteDecisions.from_transitions(
        ...     [
        ...         ("start", "safe", "won", 0.6),
        ...         ("start", "safe", "lost", 0.4),
        ...         ("start", "bold", "won", (0.5, 0.9)),
        ...         ("start", "bold", "lost", (0.1, 0.5)),
        ...     ],
        ...     initial="start",
        ... )
        >>> best = game.maximise().hitting_probability("won")
        >>> best.lower_policy, best.upper_policy
        ({'start': 'safe'}, {'start': 'bold'})
        """
        discrete = cls._chain._discrete
        if is_frame(transitions):
            from .._files.formats import model_of_frame

            return cls(
                model_of_frame(
                    transitions, columns, ignore, options, discrete=discrete, has_actions=True
                )
            )
        if columns is not None or ignore is not None:
            raise ModelError("columns and ignore apply only to a data frame")
        return cls(listed_model(transitions, options, discrete=discrete))

    @classmethod
    def explore(
        cls,
        initial: InitialDistribution,
        rule: Callable[[AnyName], object],
        max_states: int = MOST_STATES,
        *,
        states: Iterable[Hashable] | None = None,
        labels: Mapping[AnyName, Event] | None = None,
        rewards: Mapping[AnyName, Function] | None = None,
        time_unit: TimeUnit | None = None,
    ) -> Self:
        """The process of the states that a rule reaches from `initial`, under any actions.

        Parameters
        ----------
        initial : InitialDistribution
            A state, or a ``{state: probability}`` dict.
        rule : Callable[[Hashable], Iterable]
            Gives a state's ``(action, target, value)`` triples, or a dict with the ``(target, value)``
            pairs of each action. A value is a number, a ``(low, high)`` pair or an `Expression`.
        max_states : int, default 2,000,000
            It is an error if the rule reaches more.
        states, labels, rewards, time_unit : optional
            As in `from_transitions`.

        $built_decisions

        Examples
        --------
        >>> import imarkov as im
        >>> def serve(waiting):
        ...     for speed, rate in [("slow", 1), ("fast", 3)]:
        ...         yield speed, min(waiting + 1, 5), (0.8, 1.2)
        ...         yield speed, max(waiting - 1, 0), rate
        >>> queue = im.ContinuousDecisions.explore(0, serve)
        >>> cost = im.Reward(lambda waiting: waiting) + im.ActionReward({"fast": 4})
        >>> queue.minimise().time_average(cost, float("inf")).policy
        {0: 'slow', 1: 'slow', 2: 'fast', 3: 'fast', 4: 'fast', 5: 'fast'}
        """
        law = by_name("the initial law", initial)
        starts = [cast("Hashable", initial)] if law is None else list(law)
        options = ChainOptions(
            states=states, labels=labels, rewards=rewards, initial=initial, time_unit=time_unit
        )
        transitions = explored(starts, rule, whole("max_states", max_states))
        return cls(listed_model(transitions, options, starts, discrete=cls._chain._discrete))

    @classmethod
    def from_chains(
        cls,
        chains: Mapping[AnyName, ContinuousChain | DiscreteChain],
        allowed: Mapping[AnyName, Event] | None = None,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The process in which each action follows a chain of its own, with any kind of set.

        It has the chains' labels, and the first one's initial distribution. A reward that each chain
        defines is earned as the chain of the action says.

        Parameters
        ----------
        chains : Mapping[Hashable, ContinuousChain or DiscreteChain]
            The chain of each action. All have the same states.
        allowed : Mapping[Hashable, Event], optional
            The states in which an action may be taken. One that isn't named may be taken in all.
        $options

        $built_decisions

        Examples
        --------
        >>> import imarkov as im
        >>> wait = im.DiscreteChain.from_ball([[0.9, 0.1], [0, 1]], radius=0.1)
        >>> mend = im.DiscreteChain.from_matrix([[1, 0], [0.8, 0.2]])
        >>> plant = im.DiscreteDecisions.from_chains({"wait": wait, "mend": mend}, {"mend": {1}})
        >>> plant.actions(0), plant.actions(1)
        (['wait'], ['wait', 'mend'])
        """
        if not isinstance(chains, Mapping) or not chains:
            raise ModelError("give the chains as a dict with one for each action")
        for action, chain in chains.items():
            if not isinstance(chain, PlainChain) or chain._discrete != cls._chain._discrete:
                problem = f"action {action!r} has a {type(chain).__name__}"
                raise ModelError(f"{problem}; give a {cls._chain.__name__}")
        if not isinstance(allowed, Mapping | None):
            raise ModelError("give allowed as a dict from actions to the states that have them")
        models = {action: chain._model for action, chain in chains.items()}
        return cls(model_of_chains(models, allowed or {}, options))

    def actions(self, state: Hashable) -> list[Hashable]:
        """The actions among which the controller picks in a state.

        Parameters
        ----------
        state : Hashable
            Its name.

        Returns
        -------
        list
            Their names. It is empty for a state that only stays.

        Examples
        --------
        $machine
        >>> machine.actions("worn")
        ['run', 'replace']
        """
        return sets_of(self._model).choices.of(self._model.space.states.index(state))

    def maximise(self) -> Controller:
        """The controller who wants each answer as great as it can be.

        Returns
        -------
        Controller
            Its robust policy attains the lower bound.

        Examples
        --------
        $machine
        >>> machine.maximise().time_average(im.Not("broken"), math.inf)
        [1, 1]
        """
        return Controller(self._model, Side.UPPER)

    def minimise(self) -> Controller:
        """The controller who wants each answer as small as it can be.

        Returns
        -------
        Controller
            Its robust policy attains the upper bound.

        Examples
        --------
        $machine
        >>> machine.minimise().time_average(cost, math.inf)
        [1.11111, 2.72728]
        """
        return Controller(self._model, Side.LOWER)

    def under(self, policy: PolicyLike) -> ContinuousChain | DiscreteChain | PhasedChain:
        """The chain in which the actions follow a policy. Its queries take an `ActionReward` too.

        Parameters
        ----------
        policy : PolicyLike
            $PolicyLike

        Returns
        -------
        ContinuousChain, DiscreteChain or PhasedChain
            The last for a list, which ends when its durations do.

        Raises
        ------
        ModelError
            If a state lacks its action, or if the policy leaves out a state that has a choice and can
            be reached. In a list, it may leave out no state that has a choice.

        Examples
        --------
        $machine
        >>> machine.under({"worn": "run"}).time_average(cost, math.inf)
        [1.11111, 4.16667]
        """
        if isinstance(policy, list | tuple):
            return PhasedChain._of(under_schedule(self._model, policy))
        return self._chain(under_policy(self._model, policy))

    def _asked(self, aim: Side) -> Controller:
        return Controller(self._model, aim)


@documented()
class ContinuousDecisions(Decisions):
    """A decision process in continuous time, given by the rates under each action.

    The controller may change its action at any moment, and a reward on an action is earned for each
    unit of time in which that is taken.

    Examples
    --------
    $machine
    >>> machine
    <ContinuousDecisions of 3 states from 'new'>
    """

    _chain = ContinuousChain


@documented()
class DiscreteDecisions(Decisions):
    """A decision process in discrete time, given by the probabilities under each action.

    Examples
    --------
    >>> import imarkov as im
    >>> im.DiscreteDecisions.from_transitions([(0, "go", 1, 1), (0, "stay", 0, 1)])
    <DiscreteDecisions of 2 states>
    """

    _chain = DiscreteChain
