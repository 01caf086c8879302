"""Checks that a witness lies in the set, has the value that it states, and attains its bound."""

import itertools
import math

import numpy as np

import extreme_rows
from exact import Undecided
from judges import SIDES, claim, reported
from timelines import Phase, Timeline

#: A witness is made of floats, so it may miss the set and the horizon by this share.
_ROUNDING = 1e-12
#: The oracle takes about a millisecond for each.
_MOST_PIECES = 50
_RANDOM_DIRECTIONS = 16


def listed(bounds, sign):
    """The witness for each time."""
    found = getattr(bounds, f"{SIDES[sign]}_witness")
    return found if isinstance(found, tuple) else (found,)


def faults(case, asker, question, bounds):
    for sign, side in SIDES.items():
        for i, witness in enumerate(listed(bounds, sign)):
            if witness is None:
                continue
            if len(witness) > _MOST_PIECES:
                raise Undecided
            timeline = _as_timeline(witness, asker.style.discrete)
            found = itertools.chain(
                _rows_outside(timeline, asker.chain.timeline, case.reading == "constant"),
                _wrong_values(witness, timeline, question, question.times[i], asker.starts),
                _short_of_bound(case, witness, bounds, sign, i),
            )
            yield from (f"{side}_witness[{i}] {fault}" for fault in found)


def _as_timeline(witness, discrete):
    def phase(duration, matrix):
        rows = np.maximum(matrix.toarray(), 0).tolist()
        are_probabilities = discrete or not duration
        return Phase([[extreme_rows.precise(r, are_probabilities)] for r in rows], duration or None)

    return Timeline(discrete, [phase(*piece) for piece in witness])


def _wrong_values(witness, timeline, question, time, starts):
    if time < math.inf and not math.isclose(timeline.finite_length, time, rel_tol=_ROUNDING):
        yield f"lasts {float(timeline.finite_length)}"
    if witness.initial:
        law = [witness.initial.get(x, 0.0) for x in timeline.states]
        if not _is_in_hull(law, starts[0]):
            yield f"starts from {law}"
        starts = [[extreme_rows.precise(law, True)]]
    value_from = question.oracle(timeline, time if time == math.inf else timeline.finite_length, 1)
    for own, (value, error) in zip(starts, _stated(witness), strict=True):
        known = value_from(own)
        slack = claim(error + _ROUNDING * abs(value)) if math.isfinite(value) else 0
        if known.compare(claim(value) - slack) < 0 or known.compare(claim(value) + slack) > 0:
            yield f"states {value!r} with the error {error!r}; it should be {known.describe(1)}"


def _short_of_bound(case, witness, bounds, sign, i):
    if not witness.converged or not case.keeps_sign:
        return
    for j, (value, stated) in enumerate(_stated(witness)):
        outer, error = reported(bounds, sign, i * np.size(witness.value) + j)
        # The witness of a constant chain is within the bound's error, even if that is wide.
        allowed = case.tolerance(value) + stated + (error if case.reading == "constant" else 0)
        if value != outer and not abs(value - outer) <= allowed:
            yield f"has the value {value!r}, but the bound is {outer!r}"


def _stated(witness):
    """The value from each start, with its error."""
    return zip(np.ravel(witness.value).tolist(), np.ravel(witness.error).tolist(), strict=True)


def _rows_outside(witness, chain, is_constant):
    """Each piece must lie in the set of the phase that it falls in."""
    cycles = itertools.count() if chain.repeat == math.inf else range(chain.repeat)
    phases = (phase for _ in cycles for phase in chain.phases)
    left = slack = 0
    for k, (rows, duration) in enumerate(witness.phases):
        # What is left of a phase may be rounding, or room for one more very short piece.
        if left <= slack and (duration is None or duration > left + slack):
            phase = next(phases)
            left = phase.duration or 0
            slack = _ROUNDING * left if left < math.inf else 0
        elif is_constant:
            yield f"changes its matrix within a phase, at piece {k}"
        if (duration is None) != (phase.duration is None) or (duration or 0) > left + slack:
            yield f"doesn't keep to the phases at piece {k}"
            return
        for x, (row,) in enumerate(rows):
            if not _is_in_hull(row, phase.rows[x]):
                yield f"leaves the set in state {x} of piece {k}, with {[*map(float, row)]}"
        left -= duration if duration and duration < math.inf else 0


def _is_in_hull(row, corners):
    """Whether no direction that is tried separates `row` from `corners`."""
    row, corners = np.array(row, float), np.array(corners, float)
    scales = corners.max(axis=0)
    tilts = np.random.default_rng(0).normal(size=(_RANDOM_DIRECTIONS, len(row)))
    tilts = np.vstack([tilts, tilts / np.where(scales, scales, 1), np.eye(len(row)), row * 0 + 1])
    directions = np.vstack([tilts, -tilts])
    slack = _ROUNDING * np.abs(directions) @ scales
    return np.all(directions @ row <= (directions @ corners.T).max(axis=1) + slack)
