"""The possible states of long records, beside those of a tenth of each."""

from functools import partial

import numpy as np
from scipy import sparse

import imarkov as im
from harness import Row, benchmark, in_fresh_process, timed, with_peak_memory

#: Linear work has the ratio 10.
LINEAR = 13
#: Ten times the states no longer fit a cache. Quadratic work would have the ratio 100.
LINEAR_IN_STATES = 20


def watched_machine(length):
    """Three states of wear, and a sensor with three symbols whose error rate is uncertain."""
    rng = np.random.default_rng(0)
    matrix = np.array([[0.9, 0.08, 0.02], [0.05, 0.85, 0.1], [0.15, 0.05, 0.8]])
    emissions = 0.7 * np.eye(3) + 0.1
    symbols = [np.column_stack([0.98 * column, 1.02 * column]) for column in emissions.T]
    moves, shown = (
        (rng.random((length, 1, 1)) > table.cumsum(axis=1)[:, :2]).sum(axis=2).tolist()
        for table in (matrix, emissions)
    )
    state, observations = 0, []
    for time in range(length):
        observations.append((time, symbols[shown[time][state]]))
        state = moves[time][state]
    return im.DiscreteChain.from_contamination(matrix, 0.005, initial=0), matrix, observations


def tracked_walk(length, states):
    """A walk on a ring, and a sensor that shows its place to within a few states."""
    rng = np.random.default_rng(0)
    step = sparse.eye_array(states, k=1) + sparse.eye_array(states, k=1 - states)
    centre = (sparse.eye_array(states) + 2 * step + step.T) / 4
    places = rng.choice([0, 1, 1, -1], length).cumsum() + rng.normal(0, 1, length)
    distances = (np.arange(states) - places[:, None] + states / 2) % states - states / 2
    chain = im.DiscreteChain.from_intervals(0.98 * centre, 1.02 * centre, initial=0)
    return chain, centre, list(enumerate(np.exp(-(distances**2) / 2) + 1e-3, 1))


def states_of(chain, observations, reading):
    return chain.sequences(observations, reading).states


def peak_memory(length, reading):
    chain, _, observations = watched_machine(length)
    return with_peak_memory(partial(states_of, chain, observations, reading))[0]


def seconds(chain, member, observations, reading):
    """The Viterbi path of a `member` of the set must keep to the states."""
    taken, states = timed(partial(states_of, chain, observations, reading))
    distinct = {id(each): each for _, each in observations}
    middles = {key: each.reshape(len(each), -1).mean(axis=1) for key, each in distinct.items()}
    precise = im.DiscreteChain.from_matrix(member, initial=0)
    path = next(iter(precise.sequences([(t, middles[id(each)]) for t, each in observations])))
    assert all(state in possible for state, possible in zip(path, states, strict=True))
    return taken


@benchmark
def possible_states():
    for reading in ("any", "markov"):
        lengths = [10_000, 100_000, 1_000_000]
        times = [seconds(*watched_machine(length), reading) for length in lengths]
        sizes = [in_fresh_process(peak_memory, length, reading) for length in lengths]
        for i in (1, 2):
            label = f"states of {lengths[i]:,} observations, {reading} / a tenth"
            yield Row(f"{label}: time", times[i], times[i - 1], cost=LINEAR)
            yield Row(f"{label}: memory", sizes[i], sizes[i - 1], cost=LINEAR, unit="B")


@benchmark
def sparse_sequences():
    for reading in ("any", "markov"):
        large, small = (seconds(*tracked_walk(1000, states), reading) for states in (5000, 500))
        yield Row(
            f"1,000 observations of 5,000 states, {reading} / 500 states",
            large,
            small,
            cost=LINEAR_IN_STATES,
        )
