"""Times at which to plot a system with proof tests."""

import math
from fractions import Fraction

import numpy as np

from .._base import limits
from .._base.arrays import Floats
from .._base.durations import TimeUnit, duration
from .._base.errors import ModelError
from .._base.scalars import whole
from .._input.aliases import Duration
from .._trees.components import Channels
from .._trees.tree import Tree

_MOST_TESTS = 100_000
#: A time that floats can't hold has several readings, and all are within this part of it.
_READINGS = 1e-12


def sample_times(tree: Tree, points: int, until: Duration | None, unit: TimeUnit | None) -> Floats:
    """Evenly spaced times, with that of each test and one just before it."""
    limits.TIMES.check("the sample", points := whole("points", points))
    end = math.inf if until is None else duration("until", until, unit)
    if not 0 <= end < math.inf:
        raise ModelError(f"until is {end}; give a finite time, since a system runs for ever")
    tests: set[Fraction] = set()
    for first, every in _timings(tree, unit):
        if len(tests) + end / every > _MOST_TESTS:
            raise ModelError(f"over {_MOST_TESTS:,} tests can't be drawn; lower until")
        tests.update(first + every * k for k in range(int(end / every) + 1))
    times = [float(time) for time in tests if time]
    before = [math.nextafter(t, 0) if t.is_integer() else t * (1 - _READINGS) for t in times]
    sample = np.concatenate([np.linspace(0, end, points), times, before])
    return np.unique(sample[sample <= end])


def _timings(tree: Tree, unit: TimeUnit | None) -> set[tuple[Fraction, Fraction]]:
    """The first time of each test from 0, and its interval."""
    timings = set()
    for group in (node.behaviour for node in tree.nodes if isinstance(node.behaviour, Channels)):
        for test in group.tests:
            offset, every = (
                Fraction(str(duration("a test", time, unit))) for time in (test.offset, test.every)
            )
            turns = range(group.size if group.is_staggered else 1)
            timings |= {((offset + every * turn / group.size) % every, every) for turn in turns}
    return timings
