"""Policies, and the bounds that come with them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from .._base import limits
from .._base.arrays import Indices
from .._base.docstrings import documented
from .._base.durations import TimeUnit
from .._base.extras import require
from .._base.text import aligned_table, shown, with_unit
from .._input.actions import STAY, Choices
from .bounds import Bounds
from .printing import MOST_ROWS, html_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

    from .._core import Policy as CorePolicy

_POLICY_ENTRIES = limits.Limit(
    50_000_000, "actions, over all its pieces", "ask for a shorter time, or for an infinite one"
)


class _Shown:
    """What a policy and a schedule share: a table, and a picture."""

    def _headings(self) -> list[str]:
        raise NotImplementedError

    def _rows(self) -> Iterator[Sequence[object]]:
        raise NotImplementedError

    def _cells(self) -> tuple[list[list[str]], list[str]]:
        rows = [list(map(shown, row)) for row in islice(self._rows(), MOST_ROWS + 1)]
        return rows[:MOST_ROWS], ["..."] * (len(rows) > MOST_ROWS)

    def __str__(self) -> str:
        rows, notes = self._cells()
        return "\n".join([aligned_table([self._headings(), *rows]), *notes])

    def _repr_html_(self) -> str:
        return html_table(self._headings(), *self._cells())

    def _frame(self) -> DataFrame:
        pandas = require("pandas", "pandas", "to_pandas")
        frame: DataFrame = pandas.DataFrame(list(self._rows()), columns=self._headings())
        return frame


@documented()
class Policy(_Shown, dict[Hashable, Hashable]):
    """A dict with the action of each state that has any. It prints as a table.

    Examples
    --------
    $best_policy
    >>> policy["worn"]
    'replace'
    >>> print(policy)
    state   action
    new     run
    worn    replace
    broken  replace
    """

    def _headings(self) -> list[str]:
        return ["state", "action"]

    def _rows(self) -> Iterator[Sequence[object]]:
        return iter(self.items())

    def to_pandas(self) -> DataFrame:
        """The policy as a table.

        Returns
        -------
        pandas.DataFrame
            The columns are ``state`` and ``action``.

        Examples
        --------
        $best_policy
        >>> policy.to_pandas()["action"].tolist()
        ['run', 'replace', 'replace']
        """
        return self._frame()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the action of each state.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.

        $plot_result

        Examples
        --------
        $best_policy
        >>> policy.plot().get_ylabel()
        'action'
        """
        require("matplotlib", "plot", "plot")
        from .._plots.policies import draw_policy

        return draw_policy(self, ax)


@documented()
class Schedule(_Shown, list[tuple[float, Policy]]):
    """A policy that changes with time: a list of ``(duration, policy)`` pairs, in forward time.

    It prints a row for each state and each stretch of time in which that keeps its action.

    Examples
    --------
    A worn machine isn't worth replacing just before the end.

    $best_schedule
    >>> [(round(duration, 1), policy["worn"]) for duration, policy in schedule]
    [(16.2, 'replace'), (3.8, 'run')]
    """

    _time_unit: TimeUnit | None = None

    def _headings(self) -> list[str]:
        return ["state", *(with_unit(end, self._time_unit) for end in ("from", "until")), "action"]

    def _rows(self) -> Iterator[Sequence[object]]:
        ends = self._ends()
        for state in self[0][1] if self else ():
            first = 0
            for i, (_, policy) in enumerate(self):
                if i + 1 == len(self) or self[i + 1][1][state] != policy[state]:
                    yield state, ends[first], ends[i + 1], policy[state]
                    first = i + 1

    def _ends(self) -> list[float]:
        """The times from 0 between which each piece is in force."""
        return list(accumulate((duration for duration, _ in self), initial=0))

    def to_pandas(self) -> DataFrame:
        """The schedule as a table, with the rows that it prints.

        Returns
        -------
        pandas.DataFrame
            The columns are ``state``, ``from``, ``until`` and ``action``.

        Examples
        --------
        $best_schedule
        >>> schedule.to_pandas()["action"].tolist()
        ['run', 'replace', 'run', 'replace']
        """
        frame = self._frame().set_axis(["state", "from", "until", "action"], axis=1)
        frame.attrs["time_unit"] = self._time_unit
        return frame

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the action of each state over time, in a colour for each action.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.

        $plot_result

        Examples
        --------
        $best_schedule
        >>> schedule.plot().get_xlabel()
        'time'
        """
        require("matplotlib", "plot", "plot")
        from .._plots.policies import draw_schedule

        policies = [policy for _, policy in self]
        return draw_schedule(self._ends(), policies, with_unit("time", self._time_unit), ax)


Policies: TypeAlias = Policy | Schedule | tuple[Policy | Schedule, ...]
#: Each duration with the action of each state.
Pieces: TypeAlias = Sequence[tuple[float, Indices]]


@dataclass(eq=False)
class FoundPolicies:
    """The policy of one side at each time, which gets its names only once it is wanted."""

    choices: Choices
    found: Sequence[CorePolicy | Pieces]
    #: Whether the query had a sequence of times.
    has_axis: bool
    discrete: bool
    time_unit: TimeUnit | None

    @cached_property
    def named(self) -> Policies:
        policies = tuple(map(self._named, self._pieces()))
        return policies if self.has_axis else policies[0]

    def _pieces(self) -> list[Pieces]:
        counts = (
            len(each) if isinstance(each, Sequence) else each.piece_count() for each in self.found
        )
        _POLICY_ENTRIES.check("the policy", sum(counts) * len(self.choices.states))
        return [each if isinstance(each, Sequence) else each.pieces() for each in self.found]

    def _named(self, pieces: Pieces) -> Policy | Schedule:
        if len(pieces) == 1:
            return self._policy(pieces[0][1])
        schedule = Schedule(
            (int(duration) if self.discrete else duration, self._policy(actions))
            for duration, actions in pieces
        )
        schedule._time_unit = self.time_unit
        return schedule

    def _policy(self, actions: Indices) -> Policy:
        names = np.fromiter(self.choices.action_names, object)[actions].tolist()
        pairs = zip(self.choices.states.names, names, strict=True)
        return Policy(pair for pair in pairs if pair[1] is not STAY)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"found": self._pieces()}


@documented()
@dataclass(frozen=True, eq=False, repr=False)
class DecisionBounds(Bounds):
    """The `Bounds` of a controller, with the policies that attain them.

    `lower` is the controller's optimum when the rows are picked to make the value least, and `upper`
    when they are picked to make it greatest. For a sequence of times, each policy is a tuple.

    Examples
    --------
    $machine
    >>> best = machine.minimise().time_average(cost, math.inf)
    >>> best
    [1.11111, 2.72728]
    >>> machine.under(best.policy).time_average(cost, math.inf).below(3)
    <Verdict.HOLDS: 'holds'>
    """

    _lower_policies: FoundPolicies = field(kw_only=True)
    _upper_policies: FoundPolicies = field(kw_only=True)
    _is_maximised: bool = field(kw_only=True)

    @property
    def policy(self) -> Policies:
        """The robust policy, under which every process is proved to do as well as its bound.

        It is `lower_policy` when maximising, and `upper_policy` when minimising.

        Returns
        -------
        Policies
            $Policies

        Examples
        --------
        $machine
        >>> machine.minimise().time_average(cost, math.inf).policy
        {'new': 'run', 'worn': 'replace', 'broken': 'replace'}
        """
        return self.lower_policy if self._is_maximised else self.upper_policy

    @property
    def lower_policy(self) -> Policies:
        """A policy under which the exact lower bound is within `lower_error` of `lower`.

        Returns
        -------
        Policies
            $Policies

        Examples
        --------
        With the kindest rates, a worn machine may as well run until it breaks.

        $machine
        >>> machine.minimise().time_average(cost, math.inf).lower_policy["worn"]
        'run'
        """
        return self._lower_policies.named

    @property
    def upper_policy(self) -> Policies:
        """A policy under which the exact upper bound is within `upper_error` of `upper`.

        Returns
        -------
        Policies
            $Policies

        Examples
        --------
        $machine
        >>> machine.minimise().time_average(cost, math.inf).upper_policy["worn"]
        'replace'
        """
        return self._upper_policies.named
