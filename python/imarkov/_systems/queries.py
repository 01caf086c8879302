"""The queries that a system's modules answer. Its product chain answers the others."""

from __future__ import annotations

import math
from abc import abstractmethod
from typing import Unpack

from .._base.docstrings import documented
from .._base.durations import TimeUnit
from .._chains.chain import Chain
from .._core import Measure, Side
from .._input.aliases import Event, Function, Times
from .._queries.options import QUERY_KEYWORDS, QueryOptions
from .._queries.questions import times_in
from .._queries.solving import with_defaults
from .._queries.tolerance import warn_if_wide
from .._results.bounds import Bounds
from .._results.values import Values
from .events import Subject
from .modular import Setting, measured


def is_plain_total(
    t: Times,
    unit: TimeUnit | None,
    until: Event | None,
    discount_rate: float,
    discount_factor: float | None,
) -> bool:
    """Whether a total is an average times its time, as modules need it to be."""
    is_finite = math.inf not in times_in("t", t, unit).values
    return is_finite and until is None and discount_rate == 0 and discount_factor is None


@documented(QUERY_KEYWORDS)
class ModularQueries(Chain):
    """Each query has the help of the one that it overrides."""

    def expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> Bounds:
        found = self._measure(Measure.PROBABILITY, f, t, options)
        return found or super().expectation(f, t, **options)

    def probability(self, event: Event, t: Times, **options: Unpack[QueryOptions]) -> Bounds:
        found = self._measure(Measure.PROBABILITY, event, t, options)
        return found or super().probability(event, t, **options)

    def lower_expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> Values:
        found = self._measure(Measure.PROBABILITY, f, t, options, Side.LOWER)
        return found.lower if found else super().lower_expectation(f, t, **options)

    def upper_expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> Values:
        found = self._measure(Measure.PROBABILITY, f, t, options, Side.UPPER)
        return found.upper if found else super().upper_expectation(f, t, **options)

    def hitting_probability(
        self,
        target: Event,
        within: Times = math.inf,
        avoid: Event | None = None,
        **options: Unpack[QueryOptions],
    ) -> Bounds:
        found = avoid is None and self._measure(
            Measure.HITTING_PROBABILITY, target, within, options
        )
        return found or super().hitting_probability(target, within, avoid, **options)

    def hitting_time(self, target: Event, **options: Unpack[QueryOptions]) -> Bounds:
        found = self._measure(Measure.HITTING_TIME, target, math.inf, options)
        return found or super().hitting_time(target, **options)

    def accumulated(
        self,
        reward: Function,
        t: Times = math.inf,
        until: Event | None = None,
        discount_rate: float = 0,
        *,
        discount_factor: float | None = None,
        **options: Unpack[QueryOptions],
    ) -> Bounds:
        is_plain = is_plain_total(t, self.time_unit, until, discount_rate, discount_factor)
        found = is_plain and self._measure(Measure.TOTAL_TIME, reward, t, options)
        return found or super().accumulated(
            reward, t, until, discount_rate, discount_factor=discount_factor, **options
        )

    def time_average(self, reward: Function, t: Times, **options: Unpack[QueryOptions]) -> Bounds:
        found = self._measure(Measure.TIME_AVERAGE, reward, t, options)
        return found or super().time_average(reward, t, **options)

    def _measure(
        self,
        measure: Measure,
        event: object,
        t: Times,
        options: QueryOptions,
        only: Side | None = None,
    ) -> Bounds | None:
        """None if the question is about the states of the product chain."""
        given = with_defaults(options)
        if given.get("initial") is not None or (given.get("witness") and only is None):
            return None
        if (subject := self._subject(event)) is None:
            return None
        what = "within" if measure == Measure.HITTING_PROBABILITY else "t"
        times = times_in(what, t, self.time_unit)
        bounds = measured(subject, measure, times, self._setting(), options, only)
        warn_if_wide(bounds, only)
        return bounds

    @abstractmethod
    def _subject(self, event: object) -> Subject | None:
        """The event as a node, if it is one that modules can answer for."""

    @abstractmethod
    def _setting(self) -> Setting:
        """What an answer needs to know of the system."""
