"""The answers of a sweep so far. Each point keeps its own times, and its states their names."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._base import limits
from .._base.arrays import Floats, Integers
from .._base.durations import TimeUnit
from .._base.errors import ModelError
from .._base.states import States
from .bounds import Bounds
from .shortfall import Shortfall
from .sweep import Point, Sweep, SweepGrid, shared_times
from .values import NUMBERS, Values

#: A point's bounds, or why it has none.
Outcome: TypeAlias = Bounds | BaseException


class Form(NamedTuple):
    """What the numbers of a point's answer stand for."""

    shape: tuple[int, ...]
    times: Floats | None
    states: States | None
    time_unit: TimeUnit | None
    unit: TimeUnit | None

    @classmethod
    def of(cls, bounds: Bounds) -> "Form":
        shape = getattr(bounds.lower, "shape", ())
        return cls(shape, bounds.times, bounds._states, bounds.time_unit, bounds.unit)


def check_resumable(earlier: Sweep | None, grid: SweepGrid) -> None:
    if not isinstance(earlier, Sweep | None):
        kind = type(earlier).__name__
        raise ModelError(f"resume is a {kind}; give the `result` of the exception that was raised")
    if earlier is not None and repr(earlier.grid) != repr(grid):
        raise ModelError("the sweep to resume has another grid; give the same one")


class PartialSweep:
    """The answers so far, in flat order."""

    def __init__(self, grid: SweepGrid, earlier: Sweep | None) -> None:
        self.grid, self.shape = grid, tuple(map(len, grid.values()))
        self.count = math.prod(self.shape)
        self.unconverged = self._evaluations = 0
        #: Why points missed their tolerance.
        self.reasons: set[str] = set()
        self._first: Form | None = None
        self._numbers = _unanswered(self.count, len(NUMBERS))
        self._times: Floats | None = None
        #: The earliest point so far, whose order of states the result has.
        self._earliest = self.count
        self._states: States | None = None
        self._failures: dict[int, BaseException] = {}
        check_resumable(earlier, grid)
        if earlier is not None and not np.isnan(earlier.lower).all():
            rest = np.shape(earlier.lower)[len(grid) :]
            self._numbers = np.stack([getattr(earlier, n).reshape(-1, *rest) for n in NUMBERS], 1)
            self._first = Form.of(earlier)._replace(shape=rest)
            self._evaluations = earlier.evaluations
            self.unconverged = earlier._unconverged
            self._earliest, self._states = -1, earlier._states
            if earlier.times is not None:
                times = np.broadcast_to(earlier.times, (*self.shape, rest[0]))
                self._times = times.reshape(self.count, -1).copy()

    def missing(self) -> NDArray[np.int64]:
        is_missing = np.isnan(self._numbers.reshape(self.count, -1)).any(1)
        return np.flatnonzero(is_missing).astype(np.int64, copy=False)

    def points(self, indices: Sequence[int]) -> list[Point]:
        places = np.unravel_index(np.array(indices, np.intp), self.shape)
        axes = zip(self.grid.values(), places, strict=True)
        columns = [[values[i] for i in place.tolist()] for values, place in axes]
        return [dict(zip(self.grid, point, strict=True)) for point in zip(*columns, strict=True)]

    def add(self, index: int, outcome: Outcome) -> None:
        if isinstance(outcome, BaseException):
            self._failures[index] = outcome
            return
        if self._first is None:
            limits.ANSWERS.check("the sweep", self.count * np.size(outcome.lower))
        numbers = outcome.lower, outcome.upper, outcome.lower_error, outcome.upper_error
        try:
            self._store(index, index, Form.of(outcome), numbers)
        except ModelError as error:
            self._failures[index] = error
            return
        shortfalls = () if outcome.converged else (outcome._shortfall,)
        self.tally(outcome.evaluations, len(shortfalls), shortfalls)

    def add_all(self, indices: Integers, form: Form, numbers: Floats) -> None:
        """Answers of one `form`. The `numbers` have an axis for the points, then for `NUMBERS`."""
        if not len(indices):
            return
        try:
            self._store(indices, int(indices.min()), form, numbers)
        except ModelError as error:
            self._failures |= dict.fromkeys(indices.tolist(), error)

    def tally(
        self, evaluations: int, unconverged: int, shortfalls: Iterable[Shortfall | None]
    ) -> None:
        """Counts the work of some points, and those that missed their tolerance."""
        self._evaluations += evaluations
        self.unconverged += unconverged
        for shortfall in filter(None, shortfalls):
            self.reasons.add(shortfall.reason)

    def _store(
        self, where: int | Integers, earliest: int, form: Form, numbers: Sequence[Values] | Floats
    ) -> None:
        if self._first is None:
            self._first = form
            self._numbers = _unanswered(*self._numbers.shape, *form.shape)
            if form.times is not None:
                self._times = _unanswered(self.count, len(form.times))
        self._numbers[where] = _aligned(numbers, form, self._first)
        if self._times is not None:
            self._times[where] = form.times
        if earliest < self._earliest:
            self._earliest, self._states = earliest, form.states

    def result(self) -> Sweep:
        first, states, values = self._first, self._states, self._numbers
        if states is not None and first is not None and first.states is not None:
            values = values[..., first.states.indices(states.names)]
        shape = (*self.shape, *values.shape[2:])
        lower, upper, lower_error, upper_error = (
            values[:, i].reshape(shape).copy() for i in range(len(NUMBERS))
        )
        times = self._times
        if times is not None:
            times = shared_times(times.reshape(*self.shape, times.shape[1]))
        failed = sorted(self._failures)
        errors = [self._failures[index] for index in failed]
        return Sweep(
            lower,
            upper,
            lower_error,
            upper_error,
            converged=not self.unconverged and not len(self.missing()),
            evaluations=self._evaluations,
            times=times,
            _states=states,
            time_unit=None if first is None else first.time_unit,
            unit=None if first is None else first.unit,
            grid=self.grid,
            _unconverged=self.unconverged,
            failures=list(zip(self.points(failed), errors, strict=True)),
        )


def _unanswered(points: int, *shape: int) -> Floats:
    numbers = np.empty((points, *shape))
    for piece in limits.pieces(points, math.prod(shape)):
        numbers[piece] = np.nan
    return numbers


def _aligned(
    numbers: Sequence[Values] | Floats, form: Form, first: Form
) -> Sequence[Values] | Floats:
    """`numbers` of some `form`, with the states in the order of `first`."""
    if form.shape != first.shape or (form.times is None) != (first.times is None):
        problem = f"its bounds have shape {form.shape}, but another's {first.shape} over other axes"
        raise ModelError(f"{problem}; give the chain an initial state, and as many times")
    if (form.time_unit, form.unit) != (first.time_unit, first.unit):
        raise ModelError("its unit of time is not that of another point; use one unit")
    if form.states is None or first.states is None or form.states.names == first.states.names:
        return numbers
    if None in (order := list(map(form.states.find, first.states.names))):
        lacking = first.states.names[order.index(None)]
        problem = f"it lacks the state {lacking!r}, which another point has"
        raise ModelError(f"{problem}; give the chain an initial state")
    return np.array(numbers)[..., np.array(order)]
