"""Least values in exact rationals, or in hundreds of bits where time passes. Nothing uses imarkov.

Each state has a list of choices. A choice is a vector `[*drift, gain]`, and the state's value
changes by the least product of a choice with `[*values, 1]`.
"""

import itertools
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

#: Terms of the exponential series over one short step.
_TERMS = 5
#: The bits that are kept, beyond those that the horizon and the size of the values use up.
_SPARE_BITS = 384
#: Slopes tie if they differ in no more bits than these, beyond the rounding of the steps.
_TIE_BITS = 60
#: Only a walk with more bits than these in its count of steps ends early when it comes to rest.
_ETERNAL_BITS = 300
_MOST_CYCLE_POLICIES = 30
#: A fainter probability can't be told from 0 beside a vanishing discount, or in floating point.
_FAINT, _UNDERFLOW = arb(2) ** -200, arb(1e-260)
#: Less than this counts as 0, since a value that has decayed for ages has too many digits.
_NEGLIGIBLE = arb(2) ** -4000


class Undecided(Exception):
    """The oracle gave up on this question."""


class BeyondFloats(Undecided):
    """The answer turns on a probability that is too small for a float."""


class Unfinished(Undecided):
    """No policy that was found is as good as the bounds say, but a better one may exist."""


class NoAnswer(Exception):
    """The question has no answer, so it is right to refuse it."""


class Ceilings(list):
    """The values of one policy, which are no less than the least values."""


class Leg(NamedTuple):
    """A stretch of time, or a number of steps, with the same choices throughout."""

    choices: list
    discrete: bool
    time: object


class _Watch(NamedTuple):
    """How closely a policy is watched for a better row."""

    #: A switch is placed within 2^-switch_bits mean holding times, and costs the square of that.
    switch_bits: int
    looks_per_doubling: int
    most_looks: int


_QUICK = _Watch(switch_bits=40, looks_per_doubling=2, most_looks=2_000)
_CLOSE = _Watch(switch_bits=72, looks_per_doubling=64, most_looks=100_000)
_WATCH = ContextVar("watch", default=_QUICK)


@contextmanager
def closely():
    """Finds switches of row with more care. A late or missed one makes a least value too high."""
    token = _WATCH.set(_CLOSE)
    try:
        yield
    finally:
        _WATCH.reset(token)


def rational(number):
    return fmpq(*number.as_integer_ratio()) if isinstance(number, float) else fmpq(number)


def dot(row, values):
    return sum(p * v for p, v in zip(row, values, strict=True))


def decay(exponent):
    """`exp(-exponent)`."""
    with ctx.workprec(_SPARE_BITS):
        return _as_rational(arb(-rational(exponent)).exp().mid())


def discounted(choices, rate):
    """Policy iteration. A vanishing `rate` gives totals and averages with no graph analysis."""
    rows, spans = _stacked(choices)
    # Whole numbers compare in the same order, with no common divisors to find.
    table, policy = fmpq_mat(rows).numer_denom()[0], [span[0] for span in spans]
    while True:
        matrix = -fmpq_mat([rows[k][:-1] for k in policy])
        for x in range(len(policy)):
            matrix[x, x] += rate
        values = matrix.solve(fmpq_mat([rows[k][-1:] for k in policy])).entries()
        slopes = (table * fmpq_mat([[v] for v in [*values, 1]]).numer_denom()[0]).entries()
        if (better := _improved(policy, spans, slopes, tie=0)) == policy:
            return values
        policy = better


def carry(legs, values):
    """The least values at the start of `legs`, given those at their end."""
    if not legs:
        return values
    with ctx.workprec(_bits(legs) + _size(values)):
        column = _column(values)
        for leg in reversed(legs):
            column, _ = _Walk(leg, column).finish()
    return [*map(_as_rational, column.entries()[:-1])]


def check_reach(legs, values, targets):
    """Gives up if, on the way to the least `values`, one of `targets` is entered only faintly."""
    with ctx.workprec(_bits(legs) + _size(values)):
        rows = _least_map(legs, values).tolist()
    chances = [sum(row[y] for y in targets).mid() for row in rows]
    _check_faintness(lambda least: [chance > least for chance in chances])


def repeated(legs, rate):
    """Policy iteration on whole cycles of `legs`, each discounted by a vanishing `rate`.

    A late switch costs something in every cycle, so the values count as the least only if a close
    look finds them twice running. Any others are `Ceilings`.
    """
    size, values = _size([1 / rate]), [0] * len(legs[0].choices)
    # The values are as large as 1 / rate, solving for them loses as many bits again, and a better
    # row may gain as little as `rate`.
    with ctx.workprec(_bits(legs) + 3 * size):
        for _ in range(_MOST_CYCLE_POLICIES):
            cycle = _least_map(legs, values, lost_bits=size)
            before, values = values, _over_cycles(cycle, rate)
            # The least change in the values may lead to a large one, so only a repeat will do.
            if values == before:
                break
        _check_faintness(partial(_fate, cycle))
    are_least = values == before and _WATCH.get() is _CLOSE
    return (list if are_least else Ceilings)(map(_as_rational, values))


def _over_cycles(cycle, rate):
    """The values of the policy whose matrix for one cycle is `cycle`."""
    system = (_identity(cycle.nrows()) * (1 + rate) - cycle).mid().tolist()[:-1]
    matrix, gains = arb_mat([r[:-1] for r in system]), -arb_mat([r[-1:] for r in system])
    return matrix.solve(gains, algorithm="approx").mid().entries()


def _least_map(legs, values, lost_bits=0):
    """The matrix that takes `[*values, 1]` back through `legs`, under the best policy for them."""
    column, product = _column(values), _identity(len(values) + 1)
    for leg in reversed(legs):
        column, steps = _Walk(leg, column, lost_bits).finish()
        for step in steps:
            product = (step * product).mid()
    return product


def _fate(cycle, least):
    """How many closed classes the entries above `least` make, and which states earn for ever.

    Fainter entries that change neither have only a faint effect on the values.
    """
    rows = cycle.tolist()[:-1]
    # What a discount takes goes to one more state.
    links = [[*(p > least for p in row[:-1]), 1 - sum(row[:-1]) > _FAINT] for row in rows]
    links = np.array([*links, [False] * cycle.nrows()]) | np.eye(cycle.nrows(), dtype=bool)
    leads_to = np.linalg.matrix_power(links, len(rows))
    recurs = (leads_to <= leads_to.T).all(axis=1)
    earns = np.array([*(abs(row[-1]) > least for row in rows), False])
    return len(np.unique(leads_to[recurs], axis=0)), (leads_to @ (recurs & earns)).tolist()


def _check_faintness(graph):
    """`graph(least)` is what follows from the probabilities above `least`."""
    if graph(_UNDERFLOW) != graph(0):
        raise BeyondFloats
    if graph(_FAINT) != graph(0):
        raise Undecided


class _Walk:
    """Follows each policy back through a leg while it is best, by powers of one short step."""

    def __init__(self, leg, column, lost_bits=0):
        """The last `lost_bits` of the values in `column` are noise."""
        self.rows, self.spans = _stacked(leg.choices)
        self.table, self.column = arb_mat(fmpq_mat(self.rows)).mid(), column
        self.discrete, self.largest = leg.discrete, arb(_largest(self.rows)).mid()
        self.watch = _WATCH.get()
        bits = _horizon_bits(leg) + self.watch.switch_bits
        self.left = int(leg.time) if leg.discrete else 1 << bits
        self.short_step = fmpq(1) if leg.discrete else leg.time / self.left
        self.noise = arb(2) ** (_TIE_BITS + lost_bits + self.left.bit_length() - ctx.prec)
        self.policy, self.powers = [span[0] for span in self.spans], {}
        self.steps, self.looks = [], 0

    def finish(self):
        """The values at the start of the leg, and the matrices that led to them."""
        self._choose()
        since_switch = 0
        while self.left and not self.is_at_rest:
            size = min(self._stride(since_switch), self.left).bit_length() - 1
            if self._step_unless_it_switches(size):
                since_switch += 1 << size
                continue
            for smaller in reversed(range(size)):
                self._step_unless_it_switches(smaller)
            self._take(0, self._moved(0))
            self._choose()
            since_switch = 0
        return self.column, self.steps

    def _choose(self):
        """Breaks ties by what is best a short step later, since one wrong step can open a path."""
        self.policy = self._best(self.column)
        for _ in () if self.discrete else self.spans:
            before, self.policy = self.policy, self._best(self._moved(0))
            if self.policy == before:
                break

    def _stride(self, since_switch):
        """One short step shows whether a tie was broken rightly. After it, the strides grow."""
        if not since_switch:
            return 1
        holding_time = 0 if self.discrete else 1 << self.watch.switch_bits
        patience = self.watch.looks_per_doubling * (2 if self.discrete else 1)
        return max(max(since_switch, holding_time // 4) // patience, 1)

    def _step_unless_it_switches(self, size):
        moved = self._moved(size)
        stays_best = self._best(moved) == self.policy
        if stays_best:
            self._take(size, moved)
        return stays_best

    def _take(self, size, moved):
        self.column, self.left = moved, self.left - (1 << size)
        self.steps.append(self.powers[tuple(self.policy)][size])

    def _moved(self, size):
        """The values after 2^size short steps."""
        if (policy := tuple(self.policy)) not in self.powers:
            drift = fmpq_mat([*(self.rows[k] for k in policy), [0] * len(self.rows[0])])
            terms = 1 if self.discrete else _TERMS
            self.powers[policy] = [_series(arb_mat(drift) * self.short_step, terms)]
        powers = self.powers[policy]
        while len(powers) <= size:
            powers.append((powers[-1] * powers[-1]).mid())
        return (powers[size] * self.column).mid()

    def _best(self, column):
        self.looks += 1
        if self.looks > self.watch.most_looks:
            raise Undecided
        slopes = (self.table * column).mid().entries()
        tie = self.noise * self.largest * max(map(abs, column.entries()))
        best = _improved(self.policy, self.spans, slopes, tie)
        self.is_at_rest = self.left >> _ETERNAL_BITS and all(abs(slopes[k]) <= tie for k in best)
        return best


def _stacked(choices):
    """All the choices in one list, and the range of each state's."""
    ends = [0, *itertools.accumulate(map(len, choices))]
    return [row for own in choices for row in own], [*map(range, ends, ends[1:])]


def _improved(policy, spans, slopes, tie):
    best = (min(span, key=slopes.__getitem__) for span in spans)
    return [new if slopes[new] + tie < slopes[old] else old for old, new in zip(policy, best)]


def _largest(rows):
    return max(map(abs, itertools.chain(*rows)))


def _horizon_bits(leg):
    """The bits in the number of jumps that the fastest choice could make."""
    fastest = max(abs(row[x]) for x, own in enumerate(leg.choices) for row in own)
    return int(leg.time * fastest + 1).bit_length()


def _size(values):
    """The bits in the whole part of the largest."""
    return int(max(map(abs, values)) + fmpq(1)).bit_length()


def _bits(legs):
    return _SPARE_BITS + 2 * max(map(_horizon_bits, legs))


def _as_rational(value):
    return fmpq(0) if abs(value) < _NEGLIGIBLE else value.fmpq()


def _column(values):
    return arb_mat([[value] for value in [*values, 1]]).mid()


def _identity(size):
    return arb_mat(size, size, 1)


def _series(matrix, terms):
    """The first terms of the exponential."""
    total = term = _identity(matrix.nrows())
    for k in range(1, terms + 1):
        term = term * matrix / k
        total += term
    return total.mid()
