"""The ways to learn a chain from data."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import ClassVar, Self, Unpack

from .._base import limits
from .._base.docstrings import documented
from .._base.durations import checked_unit
from .._base.errors import ModelError
from .._base.extras import require
from .._input.aliases import AllowedTransitions, AnyName, Duration, Labelled, MatrixLike, Times
from .._input.observations import Counts, counts_of_paths, counts_of_table
from .._input.options import CHAIN_KEYWORDS, ChainOptions
from .._models.model import Model
from .._sets.estimation import Estimator, learnt
from .chain import Chain


@documented(CHAIN_KEYWORDS)
class Estimators(Chain):
    """The class methods that take counts, paths or a log."""

    _discrete: ClassVar[bool]

    @classmethod
    def from_counts(
        cls,
        counts: MatrixLike,
        time_spent: Times | Mapping[AnyName, Duration] | None = None,
        strength: float | None = None,
        *,
        confidence: float | None = None,
        absorbing: Iterable[Hashable] | None = None,
        allowed: AllowedTransitions | None = None,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The set estimated from how often each transition was seen.

        A state's row is its counts divided by their total, or in continuous time by the time spent
        in it. Only with `confidence` does the set allow for sampling error. Without, it shows how
        much an answer depends on the prior, and often misses the true matrix.

        Parameters
        ----------
        counts : MatrixLike
            The totals of a cross-tabulation are dropped.
            $MatrixLike
        time_spent : ByState, optional
            The time spent in each state. Continuous time needs it, and discrete time refuses it.
        $estimator
        $options

        $built_chain

        Warns
        -----
        ModelWarning
            If a state was never seen to move, but may.

        Examples
        --------
        >>> import imarkov as im
        >>> pump = im.ContinuousChain.from_counts(
        ...     {("up", "down"): 7, ("down", "up"): 7}, {"up": 3000, "down": 41}, confidence=0.95
        ... )
        >>> pump.hitting_time("down", initial="up")
        [191.999, 1231.22]
        """
        if cls._discrete and time_spent is not None:
            raise ModelError(
                "a DiscreteChain takes no time_spent; use a ContinuousChain, or write strength="
            )
        if not cls._discrete and time_spent is None:
            raise ModelError("rates need the time spent in each state; give time_spent")
        states, absorbing = _reusable(options.get("states")), _reusable(absorbing)
        unit = checked_unit(options.get("time_unit"))
        data = counts_of_table(counts, time_spent, states, absorbing, unit)
        estimator = Estimator(strength, confidence, absorbing, allowed)
        return cls._learnt(data, estimator, states, options)

    @classmethod
    def from_paths(
        cls,
        paths: Iterable[Iterable[Hashable]],
        strength: float | None = None,
        *,
        confidence: float | None = None,
        absorbing: Iterable[Hashable] | None = None,
        allowed: AllowedTransitions | None = None,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The set estimated from observed `paths`, as `from_counts` does from their counts.

        Parameters
        ----------
        paths : Iterable[Iterable]
            A discrete path is a list of states. A continuous one is a list of
            ``(state, time spent)`` pairs, whose last time is how long that state was watched, or
            ``math.inf`` if it is absorbing.
        $estimator
        $options

        $built_chain

        Warns
        -----
        ModelWarning
            If a state was never seen to move, but may.

        Examples
        --------
        >>> import imarkov as im
        >>> week = ["sun", "sun", "rain", "sun", "sun", "rain", "rain"]
        >>> im.DiscreteChain.from_paths([week]).probability("rain", 1, initial="sun")
        [0.333333, 0.666667]
        """
        unit = checked_unit(options.get("time_unit"))
        data = counts_of_paths(paths, unit, discrete=cls._discrete)
        estimator = Estimator(strength, confidence, absorbing, allowed)
        return cls._learnt(data, estimator, options.get("states"), options)

    @classmethod
    def from_log(
        cls,
        frame: Labelled,
        *,
        id: Hashable | None,
        time: Hashable,
        state: Hashable,
        end: Hashable | Mapping[AnyName, Hashable] | Labelled | None = None,
        strength: float | None = None,
        confidence: float | None = None,
        absorbing: Iterable[Hashable] | None = None,
        allowed: AllowedTransitions | None = None,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The set estimated from a log with a row for each change of state, as in `from_counts`.

        A row says that a unit is in a state from its time until that of the unit's next row. So the
        times must be those of the changes, and not of visits at which a change was noticed.

        Parameters
        ----------
        frame : Labelled
            A data frame, whose rows may come in any order. A row may repeat a state.
        id : Hashable or None
            The column that tells the units apart, or None if there is only one unit.
        time : Hashable
            The column of times: numbers, or with `time_unit` also timestamps, dates or timedeltas.
            In discrete time they are whole steps apart, and may be periods.
        state : Hashable
            The column of states. They are sorted, unless it is categorical.
        end : Hashable or Mapping[Hashable, Hashable], optional
            When watching stopped: a time, the name of a column, or ``{id: time}``. Without it, each
            unit was watched until its last row.
        $estimator
        $options

        $built_chain

        Warns
        -----
        ModelWarning
            If a state was never seen to move, but may. If a unit's last stay has no end. If a
            discrete log repeats states, but skips steps.

        Examples
        --------
        >>> import imarkov as im
        >>> import pandas as pd
        >>> times = pd.to_datetime(["2024-01-01", "2024-03-01", "2024-03-03", "2024-02-01"])
        >>> states = ["up", "down", "up", "up"]
        >>> log = pd.DataFrame({"pump": [1, 1, 1, 2], "since": times, "status": states})
        >>> pump = im.ContinuousChain.from_log(
        ...     log, id="pump", time="since", state="status", end="2024-12-31", time_unit="d"
        ... )
        >>> pump.hitting_time("down", initial="up")
        [232.333, 697.001] d
        """
        require("pandas", "pandas", "from_log")
        from .._input.event_log import Headings, counts_of_log

        unit, headings = checked_unit(options.get("time_unit")), Headings(id, time, state, end)
        states = _reusable(options.get("states"))
        data, states = counts_of_log(frame, headings, states, unit, discrete=cls._discrete)
        estimator = Estimator(strength, confidence, absorbing, allowed)
        return cls._learnt(data, estimator, states, options)

    @classmethod
    def _learnt(
        cls,
        data: Counts,
        estimator: Estimator,
        states: Iterable[Hashable] | None,
        options: ChainOptions,
    ) -> Self:
        found = learnt(data, estimator, states)
        chain = cls(Model.of(found.matrices, found.states, options, discrete=cls._discrete))
        found.warn()
        return chain


def _reusable(names: Iterable[Hashable] | None) -> Iterable[Hashable] | None:
    """An iterator could be read only once."""
    return limits.STATES.checked("the chain", names) if isinstance(names, Iterator) else names
