"""The queries of a controller."""

from __future__ import annotations

import math
from typing import Unpack

from .._base.docstrings import documented
from .._core import Side
from .._input.aliases import Event, Function, Times
from .._models.model import Model
from .._queries import questions
from .._queries.decisions import optimum
from .._queries.options import QUERY_KEYWORDS, QueryOptions
from .._queries.questions import Question
from .._results.policies import DecisionBounds


@documented(QUERY_KEYWORDS)
class Controller:
    """Picks the actions of a decision process, to make each answer as great or as small as it can be.

    `Decisions.maximise` and `Decisions.minimise` give one. Its queries are those of a `Chain`.

    Examples
    --------
    $machine
    >>> machine.maximise().hitting_time("broken")
    [inf, inf]
    """

    def __init__(self, model: Model, goal: Side) -> None:
        self._model, self._is_maximising = model, goal == Side.UPPER

    def __repr__(self) -> str:
        aim = "maximises" if self._is_maximising else "minimises"
        return f"<Controller that {aim} over {len(self._model.state_names):,} states>"

    def expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> DecisionBounds:
        """The expectation of `f` at the finite time `t`.

        Parameters
        ----------
        f : Function
            $Function
        t : Times
            $Times
        $options

        $controller_result

        Examples
        --------
        $machine
        >>> machine.maximise().expectation({"new": 100, "worn": 40}, 10)
        [94.5454, 97.1429]
        """
        return self._ask(questions.expectation(self._model, f, t), options)

    def probability(
        self, event: Event, t: Times, **options: Unpack[QueryOptions]
    ) -> DecisionBounds:
        """The probability of `event` at the finite time `t`.

        Parameters
        ----------
        event : Event
            $Event
        t : Times
            $Times
        $options

        $controller_result

        Examples
        --------
        $machine
        >>> machine.maximise().probability("broken", 10)
        [0.0800927, 0.446725]
        """
        return self._ask(questions.probability(self._model, event, t), options)

    def hitting_probability(
        self,
        target: Event,
        within: Times = math.inf,
        avoid: Event | None = None,
        **options: Unpack[QueryOptions],
    ) -> DecisionBounds:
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

        $controller_result

        Examples
        --------
        $machine
        >>> machine.maximise().hitting_probability("broken", within=10)
        [0.264241, 0.778934]
        """
        return self._ask(questions.hitting_probability(self._model, target, within, avoid), options)

    def hitting_time(self, target: Event, **options: Unpack[QueryOptions]) -> DecisionBounds:
        """The mean time to reach `target`. It is infinite where the target may be missed.

        Parameters
        ----------
        target : Event
            $Event
        $options

        $controller_result

        Examples
        --------
        $machine
        >>> machine.minimise().hitting_time("broken")
        [6.99999, 20.0001]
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
    ) -> DecisionBounds:
        """The reward collected by time `t`, or on reaching `until` if that comes first.

        In discrete time the reward is collected at the times 0 to t - 1. Over unbounded time an
        undiscounted reward must keep one sign.

        Parameters
        ----------
        reward : Function
            What is earned in each unit of time. It may hold `Jumps`, and an `ActionReward`.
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

        $controller_result

        Examples
        --------
        $machine
        >>> machine.minimise().accumulated(cost, discount_rate=0.05)
        [16.3265, 53.3334]
        """
        model = self._model
        question = questions.accumulated(
            model, reward, t, until, discount_rate, discount_factor, may_split=False
        )
        return self._ask(question, options)

    def time_average(
        self, reward: Function, t: Times, **options: Unpack[QueryOptions]
    ) -> DecisionBounds:
        """The reward per unit of time up to `t`. With ``math.inf``, the long-run average.

        Parameters
        ----------
        reward : Function
            What is earned in each unit of time. It may hold `Jumps`, and an `ActionReward`.
            $Function
        t : Times
            $Times
        $options

        $controller_result

        Examples
        --------
        $machine
        >>> machine.minimise().time_average(cost, math.inf)
        [1.11111, 2.72728]
        """
        return self._ask(questions.time_average(self._model, reward, t, may_split=False), options)

    def _ask(self, question: Question, options: QueryOptions) -> DecisionBounds:
        return optimum(
            self._model, Side.UPPER if self._is_maximising else Side.LOWER, question, options
        )
