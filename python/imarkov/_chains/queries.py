"""The queries that every chain answers, and every grid of chains."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Generic, TypeVar, Unpack

from .._base.docstrings import documented
from .._core import Side
from .._input.aliases import Event, Function, JointFunction, Observations, Times
from .._models.model import Model
from .._queries import questions
from .._queries.options import QUERY_KEYWORDS, QueryOptions
from .._queries.questions import Question
from .._results.bounds import Bounds
from .._results.values import Values

BoundsT = TypeVar("BoundsT", bound=Bounds)


@documented(QUERY_KEYWORDS)
class Queries(ABC, Generic[BoundsT]):
    """Each query makes a question about the model, and a subclass says how that is answered."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> BoundsT:
        """The expectation of `f` at time `t`. With ``math.inf``, the limit of the bounds.

        Parameters
        ----------
        f : Function
            $Function
        t : Times
            $Times
        $options

        $query_result

        Examples
        --------
        $pump
        >>> pump.expectation({"up": 120, "down": -30}, 24)
        [114.23, 118.515]
        """
        return self._ask(questions.expectation(self._model, f, t), options)

    def probability(self, event: Event, t: Times, **options: Unpack[QueryOptions]) -> BoundsT:
        """The probability of `event` at time `t`. With ``math.inf``, the limit of the bounds.

        Parameters
        ----------
        event : Event
            $Event
        t : Times
            $Times
        $options

        $query_result

        Examples
        --------
        $pump
        >>> pump.probability("down", 24)
        [0.00990099, 0.0384614]
        >>> pump.probability("down", [1, 2], initial="down")
        time  lower     upper
        1     0.370513  0.610116
        2     0.141243  0.378322
        """
        return self._ask(questions.probability(self._model, event, t), options)

    def lower_expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> Values:
        """The ``lower`` of `expectation`, without the work for the other side.

        Parameters
        ----------
        f : Function
            $Function
        t : Times
            $Times
        $options

        Returns
        -------
        Values
            $Values

        $query_failures

        Examples
        --------
        $pump
        >>> round(pump.lower_expectation("down", 24), 4)
        0.0099
        """
        question = questions.expectation(self._model, f, t, Side.LOWER)
        return self._ask(question, options).lower

    def upper_expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> Values:
        """The ``upper`` of `expectation`, without the work for the other side.

        Parameters
        ----------
        f : Function
            $Function
        t : Times
            $Times
        $options

        Returns
        -------
        Values
            $Values

        $query_failures

        Examples
        --------
        $pump
        >>> round(pump.upper_expectation("down", 24), 4)
        0.0385
        """
        question = questions.expectation(self._model, f, t, Side.UPPER)
        return self._ask(question, options).upper

    def hitting_probability(
        self,
        target: Event,
        within: Times = math.inf,
        avoid: Event | None = None,
        **options: Unpack[QueryOptions],
    ) -> BoundsT:
        """The probability of reaching `target` by the time `within`, before `avoid`.

        Parameters
        ----------
        target : Event
            $Event
        within : Times, default math.inf
            $Times
        avoid : Event, optional
            The states that must not come first. A state in both events counts as reached.
        $options

        $query_result

        Examples
        --------
        $pump
        >>> pump.hitting_probability("down", within=24)
        [0.213372, 0.381217]
        """
        return self._ask(questions.hitting_probability(self._model, target, within, avoid), options)

    def hitting_time(self, target: Event, **options: Unpack[QueryOptions]) -> BoundsT:
        """The mean time to reach `target`. It is infinite where the target may be missed.

        Parameters
        ----------
        target : Event
            $Event
        $options

        $query_result

        Examples
        --------
        $pump
        >>> pump.hitting_time("down")
        [49.9999, 100.001]
        """
        return self._ask(questions.hitting_time(self._model, target), options)

    def accumulated(
        self,
        reward: Function,
        t: Times = math.inf,
        until: Event | None = None,
        discount_rate: float = 0,
        *,
        discount_factor: float | None = None,
        **options: Unpack[QueryOptions],
    ) -> BoundsT:
        """The reward collected by time `t`, or on reaching `until` if that comes first.

        In discrete time the reward is collected at the times 0 to t - 1. Over unbounded time an
        undiscounted reward must keep one sign.

        Parameters
        ----------
        reward : Function
            What is earned in each unit of time, or with `Jumps` at each transition.
            $Function
        t : Times, default math.inf
            $Times
        until : Event, optional
            Where the collecting stops. The jump into it counts.
        discount_rate : float, default 0
            What is earned at time s has the weight ``exp(-discount_rate * s)``.
        discount_factor : float, optional
            Or else the weight ``discount_factor ** s``. It lies above 0 and at most at 1: 6% in each
            unit of time is ``1 / 1.06``.
        $options

        $query_result

        Examples
        --------
        The hours of downtime in a day, and the present value of all downtime at 50 an hour:

        $pump
        >>> pump.accumulated("down", 24)
        [0.22782, 0.849113]
        >>> pump.accumulated({"down": 50}, discount_rate=0.001)
        [494.559, 1919.39]
        """
        question = questions.accumulated(
            self._model,
            reward,
            t,
            until,
            discount_rate,
            discount_factor,
            may_split=self._may_split(options),
        )
        return self._ask(question, options)

    def time_average(self, reward: Function, t: Times, **options: Unpack[QueryOptions]) -> BoundsT:
        """The reward per unit of time up to `t`. With ``math.inf``, the long-run average.

        Parameters
        ----------
        reward : Function
            What is earned in each unit of time, or with `Jumps` at each transition.
            $Function
        t : Times
            $Times
        $options

        $query_result

        Examples
        --------
        $pump
        >>> import math
        >>> pump.time_average("up", math.inf)
        [0.9615384, 0.99009901]
        """
        question = questions.time_average(
            self._model, reward, t, may_split=self._may_split(options)
        )
        return self._ask(question, options)

    def joint_expectation(
        self, f: JointFunction, times: Times, **options: Unpack[QueryOptions]
    ) -> BoundsT:
        """The expectation of a function of the states at several finite `times`.

        The bounds are exact over all processes in the set, and outer bounds for the Markov ones.

        Parameters
        ----------
        f : JointFunction
            $JointFunction
            It may have at most four million entries.
        times : Times
            The time of each of the function's arguments.
        $options

        Returns
        -------
        Bounds
            Floats if there is an initial distribution, and otherwise arrays over the start states.

        $query_failures

        Examples
        --------
        The probability of being down at two inspections in a row:

        $pump
        >>> pump.joint_expectation(lambda first, second: first == second == "down", [23, 24])
        [0.00366845, 0.0234659]
        """
        return self._ask(questions.joint_expectation(self._model, f, times), options)

    def posterior(
        self, f: Function, t: Times, observations: Observations, **options: Unpack[QueryOptions]
    ) -> BoundsT:
        """The expectation of `f` at the finite time `t`, given `observations` at any times.

        The bounds are exact over the processes in the set that give the observations a positive
        probability, and outer bounds for the Markov ones. It is an error if there is none.

        Parameters
        ----------
        f : Function
            $Function
        t : Times
            $Times
        observations : Observations
            $Observations
        $options

        $query_result

        Examples
        --------
        An alarm sounds for 90% of the pumps that are down, and for 5% of the others.

        $pump
        >>> alarm = {"down": 0.9, "up": 0.05}
        >>> pump.posterior("down", 24, [(24, alarm)])
        [0.152542, 0.418604]
        """
        return self._ask(questions.posterior(self._model, f, t, observations), options)

    @abstractmethod
    def _may_split(self, options: QueryOptions) -> bool:
        """Whether a chain with copies of some states may answer."""

    @abstractmethod
    def _ask(self, question: Question, options: QueryOptions) -> BoundsT:
        """The answer that a user gets."""
