"""Judges `homogeneous()`, for which no oracle is exact.

Its least value is no less than that of the general reading, and no more than that of any one
constant chain. The chain that it reports must also come within the error of the bound.
"""

import math
from functools import partial

import numpy as np
from flint import fmpq

import extreme_rows
import judges
from exact import NoAnswer, rational
from judges import SIDES, Between

_MEMBERS = 3
#: The manual promises that the search finishes with this many unknowns, wherever its optimum is.
_FEW_UNKNOWNS = 2


class Search:
    """One question about the constant chains in a set."""

    def __init__(self, asker, question, judged_times):
        self.chain, self.question, self.starts = asker.chain, question, asker.starts
        self.oracle, self.judged_times = question.constant_oracle or question.oracle, judged_times
        self.members = [self._random_member(asker.rng) for _ in range(_MEMBERS)]

    def faults(self, bounds):
        yield from judges.faults(self._knowledge, bounds)
        if all(example.ranges or example.unknowns == 0 for example in self.chain.examples):
            yield from judges.faults(partial(self._reported_members, bounds), bounds)

    def may_miss(self):
        """Whether the manual allows the search to end with a gap."""
        examples = self.chain.examples
        if self.question.times == [math.inf]:
            if any(example.ranges and _may_vanish(example.rows) for example in examples):
                return True
            if not self.chain.repeat and not examples[0].ranges:
                # Rows are independent, so policy iteration finds a constant chain.
                return False
        counts = [example.unknowns for example in examples]
        return None in counts or sum(counts) > _FEW_UNKNOWNS

    def _knowledge(self, sign):
        for i in self.judged_times:
            timelines = [self.chain.timeline, *self.members]
            general, *members = (self.oracle(t, self.question.times[i], sign) for t in timelines)
            for j, starts in enumerate(self.starts):
                ceilings = [known for member in members for known in _if_any(member, starts)]
                yield i * len(self.starts) + j, Between([general(starts)], ceilings)

    def _reported_members(self, bounds, sign):
        """The value at the reported parameters, for the last start state."""
        found, j = getattr(bounds, f"{SIDES[sign]}_parameters"), len(self.starts) - 1
        for i in self.judged_times:
            entry = i * len(self.starts) + j
            point = {name: np.ravel(values)[entry].item() for name, values in found.items()}
            if not any(map(math.isnan, point.values())):
                member = self.oracle(self._at(point), self.question.times[i], sign)
                yield from ((entry, known) for known in _if_any(member, self.starts[j]))

    def _at(self, point):
        return self.chain.with_rows(
            [_rows_at(e, point) if e.ranges else e.rows for e in self.chain.examples]
        )

    def _random_member(self, rng):
        """A corner of the set, or a point on a line between two."""
        share = fmpq(rng.choice([0, 0, 1, 2, 3]), 4)

        def rows(example):
            if not example.ranges:
                pairs = (zip(*rng.choices(own, k=2), strict=True) for own in example.rows)
                return [[[p + share * (q - p) for p, q in pair]] for pair in pairs]
            ends = {name: rng.sample(ends, 2) for name, ends in example.ranges.items()}
            return _rows_at(example, {p: a + float(share) * (b - a) for p, (a, b) in ends.items()})

        return self.chain.with_rows([*map(rows, self.chain.examples)])


def _may_vanish(rows):
    """Whether some entry is 0 in one extreme row of its state, and positive in another."""
    entries = (entry for own in rows for entry in zip(*own, strict=True))
    return any(any(entry) and not all(entry) for entry in entries)


def _rows_at(example, point):
    """A parameter that the chain doesn't use is missing from `point`."""
    fixed = {name: (rational(point.get(name, 0)),) * 2 for name in example.ranges}
    return [extreme_rows.of_parameters(row, fixed) for row in example.expressions]


def _if_any(least, starts):
    """A member has no posterior if it rules the observations out."""
    try:
        return [least(starts)]
    except NoAnswer:
        return []
