"""Many times in a phased chain, most of which are interpolated between a few passes."""

from fractions import Fraction
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest

import imarkov as im
import oracles
from checks import assert_encloses
from missions import Ask, Mission
from sets import example

FIELDS = ["lower", "upper", "lower_error", "upper_error"]
QUERIES = {
    "expectation": Ask(),
    "hitting": Ask(hitting=True),
    "discounted": Ask(earns=True, until=True, discount=0.25),
    "average": Ask(earns=True, average=True),
}

# A loose tolerance accepts an interpolation with a gap, and a tight one has to close it.
each_tolerance = pytest.mark.parametrize("rtol", [1e-2, 1e-5])


def assert_some_enclose(bounds, indices, exact):
    """`exact(i)` gives both sides at the time with index i."""
    assert bounds.converged
    for i in indices:
        at_one_time = SimpleNamespace(**{name: getattr(bounds, name)[i] for name in FIELDS})
        assert_encloses(at_one_time, *exact(i), converged=None)


@pytest.mark.parametrize("cycles", [10, 240])
def test_the_sawtooth_of_a_partly_tested_unit_has_its_closed_form(cycles):
    found, hidden = (1 / 64, 1 / 16), (1 / 4096, 1 / 1024)
    moves = [("up", "found", found), ("up", "hidden", hidden), ("found", "hidden", hidden)]
    unit = im.ContinuousChain.from_transitions(moves, initial="up")
    chain = im.PhasedChain([(unit, 2), {"found": "up"}], repeat=cycles)
    times = chain.sample_times()
    bounds = chain.probability({"found", "hidden"}, times)
    with mpmath.workdps(50):
        exact = [
            [-mpmath.expm1(-a * mpmath.mpf(t % 2) - b * mpmath.mpf(t)) for t in times]
            for a, b in zip(found, hidden, strict=True)
        ]
    assert_encloses(bounds, *exact)


@each_tolerance
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("query", QUERIES)
def test_random_missions_at_hundreds_of_times_agree_with_the_oracle(query, seed, rtol):
    mission, ask = Mission(seed, False, 2, signed=True), QUERIES[query]
    times = np.arange(1, 513) / 256 * mission.period
    bounds = ask.of(mission.chain, times, rtol=rtol, atol=rtol)
    assert_some_enclose(bounds, range(90, 512, 105), lambda i: mission.exact(ask, times[i]))


@each_tolerance
def test_long_discrete_phases_at_every_step_agree_with_the_oracle(rtol):
    first, second = example("discrete sparse ball"), example("discrete parameters")
    moves, f = [0, 0, 3, 1], np.array([0.5, 1, 2, 0.25])
    phases = [(first.chain, 2), dict(enumerate(moves)), (second.chain, 60)]
    chain = im.PhasedChain(phases, repeat=2)

    def total(t):
        cycle, offset = divmod(t, 62)
        ends = [[Fraction(0)] * 4] * 2
        for steps in [offset - 2] + [60] * cycle:
            ends = oracles.backward(second.model, ends, steps, reward=f)
            ends = [[side[y] for y in moves] for side in ends]
            ends = oracles.backward(first.model, ends, 2, reward=f)
        return ends

    assert_some_enclose(chain.accumulated(f, range(124), rtol=rtol), [20, 61, 85, 110], total)
