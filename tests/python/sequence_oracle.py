"""Maximal sequences by comparing every pair, in rationals. Nothing here uses imarkov.

A process makes one choice for each row and each likelihood that it can tell apart: by the whole
past, or by the time and the state. The choices are independent, so the least ratio of two sequences'
probabilities is a product, over the choices, of least ratios at vertices.
"""

import itertools
import math
from fractions import Fraction
from functools import cache


def after_step(laws, rows):
    """Points whose hull is that of the laws one step later. `rows[x]` lists the vertices of x."""
    return list(
        {
            tuple(
                sum(p * row[y] for p, row in zip(law, picks, strict=True)) for y in range(len(law))
            )
            for law in laws
            for picks in itertools.product(*(r if p else r[:1] for p, r in zip(law, rows)))
        }
    )


def maximal(starts, moves, sensors, reading):
    """`starts` lists laws of the first state, and `moves[k][x]` the rows that leave x after the time
    k. `sensors[k][x]` has the two ends of a likelihood."""
    states = range(len(sensors[0]))

    def vertices(k, source):
        return moves[k - 1][source] if k else starts

    @cache
    def extreme(pick, k, source, target):
        return Fraction(pick(row[target] for row in vertices(k, source)))

    @cache
    def least_ratio(k, source, rival, own):
        return min(Fraction(row[rival]) / row[own] for row in vertices(k, source) if row[own])

    def known(sequence, k):
        """What a choice may depend on, once `k` states have passed."""
        return sequence[:k] if reading == "any" else sequence[:k][-1:]

    def factors(x, y):
        for k in range(len(y)):
            if known(x, k) == known(y, k):
                yield least_ratio(k, y[k - 1] if k else None, x[k], y[k])
            else:
                yield extreme(min, k, x[k - 1], x[k]) / extreme(max, k, y[k - 1], y[k])
            if known(x, k + 1) != known(y, k + 1):
                yield Fraction(sensors[k][x[k]][0]) / Fraction(sensors[k][y[k]][1])

    def most(y):
        moved = (extreme(max, k, y[k - 1] if k else None, y[k]) for k in range(len(y)))
        return math.prod(moved) * math.prod(Fraction(sensors[k][y[k]][1]) for k in range(len(y)))

    possible = [y for y in itertools.product(states, repeat=len(sensors)) if most(y)]
    # Likely rivals come first, only to save time.
    possible.sort(key=most, reverse=True)
    return {y for y in possible if not any(math.prod(factors(x, y)) > 1 for x in possible)}
