"""The set that observed transitions support."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, Mask, Matrix, Pattern
from .._base.errors import ModelError, ModelWarning, warn
from .._base.refusals import NamedRefusals
from .._base.scalars import number
from .._base.states import States, ordered
from .._base.text import MOST_LISTED, listed
from .._core import confidence_intervals
from .._input.allowed import allowed_moves
from .._input.matrices import absorbing_names
from .._input.observations import Counts, indices_of_seen
from .kinds import EstimatedSet, IntervalSet, MatrixSet, Observed, PooledSet

_DEFAULT_STRENGTH = 2.0


class Estimator(NamedTuple):
    """The options that say how counts become a set, as the user gave them."""

    strength: float | None
    confidence: float | None
    absorbing: object
    allowed: object


class Learnt(NamedTuple):
    matrices: MatrixSet
    states: States
    #: What may not have been meant. It is told once the set has proved valid.
    doubts: list[str]

    def warn(self) -> None:
        for doubt in self.doubts:
            warn(ModelWarning(doubt))


def learnt(data: Counts, estimator: Estimator, names: Iterable[Hashable] | None) -> Learnt:
    """The set that `data` supports, and its states in order."""
    states = ordered(list(data.seen), names)[0]
    observed = _observed(data, estimator, states, is_ordered=names is not None)
    matrices: MatrixSet
    if estimator.confidence is None:
        given = _DEFAULT_STRENGTH if estimator.strength is None else estimator.strength
        matrices = EstimatedSet(observed, number("strength", given))
    elif estimator.strength is None:
        matrices = _confidence_set(observed, number("confidence", estimator.confidence), states)
    else:
        raise ModelError("give strength or confidence, not both: a confidence set has no prior")
    doubts = [*data.doubts(states, observed.absorbing), *_never_left(observed, estimator, states)]
    return Learnt(matrices, states, doubts)


def _observed(data: Counts, estimator: Estimator, states: States, *, is_ordered: bool) -> Observed:
    sources, targets = (states.indices(pair[end] for pair in data.counts) for end in (0, 1))
    pattern, order = Pattern.of(len(states), sources, targets)
    counts = Matrix(pattern, np.fromiter(data.counts.values(), np.float64)[order])

    def refuse_moves(are_wrong: Mask, problem: str) -> None:
        for at in np.flatnonzero(are_wrong & _are_moves(counts))[:1]:
            source, target = states.names[pattern.sources()[at]], states.names[pattern.targets[at]]
            raise ModelError(
                f"{data.place(source, target)}: the transition {source!r} -> {target!r} was seen, "
                + problem.format(source=repr(source))
            )

    absorbing, allowed = np.zeros(len(states), bool), None
    never_left = absorbing_names(estimator.absorbing, states)
    absorbing[indices_of_seen("absorbing", never_left, states)] = True
    refuse_moves(
        absorbing[pattern.sources()],
        "but {source} is listed as absorbing; drop the one or the other",
    )
    if estimator.allowed is not None:
        allowed = allowed_moves(estimator.allowed, states, never_left, is_ordered=is_ordered)
        is_allowed = np.isin(pattern.pair_keys(), allowed.pair_keys())
        refuse_moves(~is_allowed, "but isn't allowed; add it to allowed=, or correct the data")
        absorbing |= np.diff(allowed.offsets) == 0
    if data.time_spent is None:
        return Observed(counts, None, absorbing, allowed)
    times = np.array([data.time_spent.get(state, 0) for state in states.names], np.float64)
    times[absorbing] = math.inf
    _check_watched(times, counts, states)
    return Observed(counts, times, times == math.inf, allowed)


def _are_moves(counts: Matrix) -> Mask:
    are_moves: Mask = (counts.pattern.sources() != counts.pattern.targets) & (counts.entries > 0)
    return are_moves


def _totals(counts: Matrix, which: Mask) -> Floats:
    """The sum of some counts in each row."""
    totals = np.bincount(
        counts.pattern.sources()[which], counts.entries[which], counts.pattern.size
    )
    return totals.astype(np.float64)


def _check_watched(times: Floats, counts: Matrix, states: States) -> None:
    for x in np.flatnonzero(times == 0)[:1]:
        state, remedy = states.names[x], "give the time for which it was watched"
        if not _totals(counts, _are_moves(counts))[x]:
            remedy = f"give absorbing={ {state} } if it is never left, or {remedy}, or leave it out"
        raise ModelError(
            f"state {state!r}: no time was spent in it, so nothing bounds its rates; {remedy}"
        )


def _confidence_set(observed: Observed, confidence: float, states: States) -> MatrixSet:
    with NamedRefusals(states.names):
        offsets, targets, low, high = confidence_intervals(observed, confidence)
    kind = PooledSet if (targets == len(states)).any() else IntervalSet
    return kind(observed.time_spent is None, Pattern(offsets, targets), low, high)


def _never_left(observed: Observed, estimator: Estimator, states: States) -> list[str]:
    """Of the states that look absorbing, but that the set lets move."""
    if observed.allowed is not None or len(states) == 1:
        return []
    counts = observed.counts
    are_free = ~observed.absorbing & (_totals(counts, _are_moves(counts)) == 0)
    if estimator.strength == 0:
        are_free &= (observed.time_spent is None) & (_totals(counts, counts.entries > 0) == 0)
    names = [states.names[x] for x in np.flatnonzero(are_free)[: MOST_LISTED + 1]]
    if not names:
        return []
    state, was, it = ("state", "was", "it") if len(names) == 1 else ("states", "were", "they")
    advice = f"give absorbing={{{listed(names)}}} if {it} can't, or list the moves in allowed="
    return [
        f"the {state} {listed(names)} {was} never seen to move, so {it} may go anywhere; {advice}"
    ]
