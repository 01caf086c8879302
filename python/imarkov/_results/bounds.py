"""The result of a query."""

from __future__ import annotations

import enum
import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, NoReturn, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats, Mask
from .._base.docstrings import documented
from .._base.durations import TimeUnit, duration
from .._base.errors import ModelError
from .._base.extras import require
from .._base.states import States
from .._base.text import aligned_table, shown, with_unit
from .._input.aliases import Duration
from .._input.parameters import Parameter
from .._plots.axes import Axis, Labels
from .printing import MOST_ROWS, html_table, rounded_down, rounded_up
from .shortfall import Shortfall
from .values import NUMBERS, Values, at_state
from .witness import Witness

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

#: The witness of one bound, or a tuple with one for each time. None where there is none.
Witnesses: TypeAlias = Witness | tuple[Witness | None, ...] | None
#: The value of each parameter, by its name if it has one.
ParameterValues: TypeAlias = dict[str | Parameter, Values]


@documented()
class Verdict(enum.Enum):
    """Whether a claim holds for every process in the set.

    It has three values, so it can't be used as a Boolean. Compare it with ``is``.

    For ``check`` the claim is PRISM's, about all the processes at once, so one process can fail it.

    Attributes
    ----------
    HOLDS
        The claim holds for all of them.
    FAILS
        It holds for none of them.
    UNDECIDED
        The limit lies between the bounds.

    Examples
    --------
    $pump
    >>> pump.probability("down", 24).below(0.05) is im.Verdict.HOLDS
    True
    """

    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"

    def __bool__(self) -> NoReturn:
        raise TypeError("a verdict has three values; write `verdict is Verdict.HOLDS`")


#: One verdict, or an array of them in the shape of the bounds.
Verdicts: TypeAlias = Verdict | NDArray[np.object_]


@documented()
@dataclass(frozen=True, eq=False, repr=False)
class Bounds:
    """Guaranteed bounds, and how far they can be from the exact ones.

    With an initial distribution the numbers are floats; without one they are arrays over the start
    states. A sequence of times adds a first axis. ``lower, upper = bounds`` unpacks, and printing
    rounds outward.

    Attributes
    ----------
    lower : Values
        Never above the exact lower bound.
    upper : Values
        Never below the exact upper bound.
    lower_error : Values
        The exact lower bound is at most ``lower + lower_error``.
    upper_error : Values
        The exact upper bound is at least ``upper - upper_error``.
    converged : bool
        Whether the errors meet the tolerance.
    evaluations : int
        Applications of the operator to one vector, discarded work included.
    times : numpy.ndarray or None
        The times along the first axis, if the query had a sequence of them.
    lower_witness, upper_witness : Witnesses
        $Witnesses
    lower_parameters, upper_parameters : ParameterValues or None
        For a `HomogeneousChain`, the best chain that was found for each bound.
        $ParameterValues
    time_unit : TimeUnit or None
        The chain's unit of time.
    unit : TimeUnit or None
        The unit of the bounds themselves, if they are times.

    Examples
    --------
    $pump
    >>> bounds = pump.probability("down", 24)
    >>> bounds
    [0.00990099, 0.0384614]
    >>> lower, upper = bounds
    >>> round(upper, 4), bounds.converged
    (0.0385, True)
    """

    lower: Values
    upper: Values
    lower_error: Values
    upper_error: Values
    converged: bool
    evaluations: int
    times: Floats | None = None
    _states: States | None = field(default=None)
    # Why the bounds, or else their witnesses, missed the tolerance.
    _shortfall: Shortfall | None = field(default=None, kw_only=True)
    lower_witness: Witnesses = None
    upper_witness: Witnesses = None
    lower_parameters: ParameterValues | None = None
    upper_parameters: ParameterValues | None = None
    time_unit: TimeUnit | None = field(default=None, kw_only=True)
    unit: TimeUnit | None = field(default=None, kw_only=True)

    @property
    def states(self) -> Sequence[Hashable] | None:
        """The start states along the last axis.

        Returns
        -------
        Sequence[Hashable] or None
            None if the query had an initial distribution.

        Examples
        --------
        $pump
        >>> pump.with_initial(None).probability("down", 1).states
        ('up', 'down')
        """
        return None if self._states is None else self._states.names

    @property
    def axes(self) -> list[Axis]:
        """The name and the labels of each axis of the numbers.

        Returns
        -------
        list[tuple[str, Sequence]]

        Examples
        --------
        $pump
        >>> pump.with_initial(None).probability("down", [1, 2]).axes
        [('time', array([1., 2.])), ('state', ('up', 'down'))]
        """
        axes: list[tuple[str, Labels | None]] = [("time", self.times), ("state", self.states)]
        return [(name, labels) for name, labels in axes if labels is not None]

    @property
    def _time_axis(self) -> int:
        return len(self.axes) - 1 - (self._states is not None)

    def _labels_at(self, index: tuple[int, ...]) -> list[object]:
        """The label on each axis of one entry of the numbers."""
        return [labels[i] for (_, labels), i in zip(self.axes, index, strict=True)]

    def _witnesses(self) -> list[Witness | None]:
        """Those of both sides, at all times."""
        sides = (self.lower_witness, self.upper_witness)
        return [each for side in sides for each in (side if isinstance(side, tuple) else [side])]

    def _in_units(self, time_unit: TimeUnit, unit: TimeUnit | None) -> Bounds:
        for witness in self._witnesses():
            if witness is not None:
                witness.time_unit = time_unit
        return replace(self, time_unit=time_unit, unit=unit)

    def __iter__(self) -> Iterator[Values]:
        return iter((self.lower, self.upper))

    def at(self, state: Hashable) -> Self:
        """The bounds from one start state.

        Parameters
        ----------
        state : Hashable
            One of `states`.

        Returns
        -------
        Bounds
            Without the axis of states.

        Raises
        ------
        ModelError
            If the query had an initial distribution, or there is no such state.

        Examples
        --------
        $pump
        >>> pump.with_initial(None).probability("down", 1).at("down")
        [0.370513, 0.610116]
        """
        if self._states is None:
            raise ModelError(
                "these bounds are for an initial law; ask chain.with_initial(None) for every state"
            )
        x = self._states.index(state)
        return replace(
            self,
            lower=at_state(self.lower, x),
            upper=at_state(self.upper, x),
            lower_error=at_state(self.lower_error, x),
            upper_error=at_state(self.upper_error, x),
            lower_witness=_witnesses_at_state(self.lower_witness, x),
            upper_witness=_witnesses_at_state(self.upper_witness, x),
            lower_parameters=_parameters_at_state(self.lower_parameters, x),
            upper_parameters=_parameters_at_state(self.upper_parameters, x),
            _states=None,
        )

    def below(self, limit: Duration) -> Verdicts:
        """Whether the value is below `limit` for every process in the set.

        The claim holds if ``upper < limit``, and fails if ``lower >= limit``.

        Parameters
        ----------
        limit : float
            It may be a timedelta if the bounds are times with a unit.

        Returns
        -------
        Verdicts
            $Verdicts

        Examples
        --------
        $pump
        >>> pump.probability("down", 24).below(0.05)
        <Verdict.HOLDS: 'holds'>
        >>> pump.probability("down", 24).below(0.02)
        <Verdict.UNDECIDED: 'undecided'>
        """
        value = _checked(limit, self.unit)
        return verdict_of(self.upper < value, self.lower >= value)

    def above(self, limit: Duration) -> Verdicts:
        """Whether the value is above `limit` for every process in the set.

        The claim holds if ``lower > limit``, and fails if ``upper <= limit``.

        Parameters
        ----------
        limit : float
            It may be a timedelta if the bounds are times with a unit.

        Returns
        -------
        Verdicts
            $Verdicts

        Examples
        --------
        $pump
        >>> pump.hitting_time("down").above(200)
        <Verdict.FAILS: 'fails'>
        """
        value = _checked(limit, self.unit)
        return verdict_of(self.lower > value, self.upper <= value)

    def to_pandas(self) -> DataFrame:
        """The bounds and their errors as a table.

        Returns
        -------
        pandas.DataFrame
            It is indexed by time, start state or both, and has the unit of time in ``attrs``.

        Examples
        --------
        $pump
        >>> pump.probability("down", [1, 24]).to_pandas()[["lower", "upper"]].round(4)
               lower   upper
        time
        1.0   0.0063  0.0156
        24.0  0.0099  0.0385
        """
        pandas = require("pandas", "pandas", "to_pandas")
        levels = [
            pandas.Index(list(labels), name=name, tupleize_cols=False) for name, labels in self.axes
        ]
        index = (
            pandas.MultiIndex.from_product(levels) if len(levels) > 1 else next(iter(levels), None)
        )
        table: DataFrame = pandas.DataFrame({n: np.ravel(getattr(self, n)) for n in NUMBERS}, index)
        table.attrs["time_unit"] = self.time_unit
        return table

    def plot(
        self,
        ax: Axes | None = None,
        *,
        label: str | None = None,
        log: bool | None = None,
        limit: float | None = None,
        quantity: str | None = None,
    ) -> Axes:
        """Draw a band over time, or a range for each start state.

        Parameters
        ----------
        $bounds_plot_parameters

        $plot_result

        Examples
        --------
        $pump
        >>> ax = pump.probability("down", range(25)).plot(limit=0.03, quantity="unavailability")
        >>> ax.get_xlabel(), ax.get_ylabel()
        ('time', 'unavailability')
        """
        require("matplotlib", "plot", "plot")
        from .._plots.bounds import draw_bounds

        axes = self.axes
        if self.times is not None:
            name, times = axes[self._time_axis]
            axes[self._time_axis] = with_unit(name, self.time_unit), times
        title = with_unit(quantity or "bounds", self.unit)
        return draw_bounds(
            axes, self._ends(), ax, label=label, log=log, limit=limit, quantity=title
        )

    def _ends(self) -> Floats:
        """The two bounds and, if they haven't converged, how far in each exact one can be."""
        lower, upper = outer = np.array([self.lower, self.upper])
        if self.converged:
            return outer
        with np.errstate(invalid="ignore"):
            greatest_lower = np.fmin(lower + self.lower_error, upper)
            least_upper = np.fmax(upper - self.upper_error, lower)
        return np.array([lower, upper, greatest_lower, least_upper])

    def _headings(self) -> list[str]:
        sides = (with_unit(side, self.unit) for side in ("lower", "upper"))
        return [*(name for name, _ in self.axes), *sides]

    def _rows(self) -> Iterator[list[str]]:
        """The cells of a table of the bounds, which are rounded outward."""
        lower, upper = np.asarray(self.lower), np.asarray(self.upper)
        for index in np.ndindex(lower.shape):
            labels = [shown(label) for label in self._labels_at(index)]
            if self.time_unit and self.times is not None:
                labels[self._time_axis] += f" {self.time_unit}"
            yield [*labels, rounded_down(float(lower[index])), rounded_up(float(upper[index]))]

    def _notes(self) -> list[str]:
        hidden = np.size(self.lower) - MOST_ROWS
        notes = [f"... and {hidden:,} more rows"] if hidden > 0 else []
        return notes if self.converged else [*notes, "(not converged)"]

    def _interval(self) -> str:
        """The text of bounds that are floats."""
        return "[{}, {}]".format(*next(self._rows()))

    def __repr__(self) -> str:
        if np.ndim(self.lower) == 0:
            unit = [self.unit] if self.unit else []
            return " ".join([self._interval(), *unit, *self._notes()])
        table = aligned_table([self._headings(), *islice(self._rows(), MOST_ROWS)])
        return "\n".join([table, *self._notes()])

    def _repr_html_(self) -> str:
        return html_table(self._headings(), islice(self._rows(), MOST_ROWS), self._notes())


def _checked(limit: object, unit: TimeUnit | None) -> float:
    if math.isnan(value := duration("the limit", limit, unit)):
        raise ModelError("the limit is nan; give a number")
    return value


def verdict_of(holds: bool | Mask, fails: bool | Mask) -> Verdicts:
    by_code = np.array([Verdict.UNDECIDED, Verdict.HOLDS, Verdict.FAILS], dtype=object)
    verdicts: Verdicts = by_code[holds + 2 * fails]
    return verdicts


def _witnesses_at_state(witnesses: Witnesses, x: int) -> Witnesses:
    if isinstance(witnesses, tuple):
        return tuple(None if witness is None else witness._from_state(x) for witness in witnesses)
    return None if witnesses is None else witnesses._from_state(x)


def _parameters_at_state(parameters: ParameterValues | None, x: int) -> ParameterValues | None:
    if parameters is None:
        return None
    return {key: at_state(values, x) for key, values in parameters.items()}
