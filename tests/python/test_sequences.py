"""Maximal state sequences of a hidden chain."""

import itertools
import math
import os
import pickle
import signal
import time
from fractions import Fraction

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import linalg, sparse

import imarkov as im
import oracles
import sets
from checks import refused
from polytopes import box
from sequence_oracle import after_step, maximal

both_readings = pytest.mark.parametrize("reading", ["any", "markov"])
DISCRETE_KINDS = [kind for kind in sets.KINDS if kind.startswith("discrete")]
SYMBOLS = [[0.8, 0.2], [0.2, 0.8]]


def random_sensors(rng, times, states):
    """Ends in eighths, with zeros, and precise about half the time."""
    low = rng.integers(0, 7, (times, states)) / 8
    high = low + rng.integers(0, 2, (times, states)) * rng.integers(0, 2, (times, 1)) / 8
    high[:, 0] = np.maximum(high[:, 0], 1 / 8)
    return np.stack([low, high], axis=-1)


def random_hull(rng, states, vertices):
    """Rows in sixteenths, near each other, with zeros in some or all."""
    centre = rng.multinomial(12, rng.dirichlet(np.ones(states)))
    return (centre + rng.multinomial(4, rng.dirichlet(np.ones(states)), vertices)) / 16


def random_hulls(rng, states, vertices=2):
    matrices = np.stack([random_hull(rng, states, vertices) for _ in range(states)], axis=1)
    rows = [[[*map(Fraction, row)] for row in matrices[:, x]] for x in range(states)]
    return im.DiscreteChain.from_vertices(list(matrices)), rows


def random_laws(rng, states):
    points = random_hull(rng, states, 2)
    low, high = points.min(axis=0), points.max(axis=0)
    return dict(enumerate(zip(low, high, strict=True))), box(True, 0, low, high).vertices()


def assert_equals(found, expected):
    listed = list(found)
    assert sorted(listed) == sorted(expected)
    assert found.states == tuple(map(set, zip(*expected, strict=True)))
    everything = itertools.product(set().union(*found.states), repeat=len(found.times))
    assert {each for each in everything if each in found} == expected


def assert_as_enumerated(chain, times, sensors, reading, starts, moves, initial):
    expected = maximal(starts, moves, sensors, reading)
    observations = list(zip(times, sensors, strict=True))
    if expected:
        found = chain.sequences(observations, reading, initial=initial)
        assert_equals(found, expected)
        assert found.exact
    else:
        with refused("impossible"):
            chain.sequences(observations, reading, initial=initial)


def sticky(epsilon=0.02, **options):
    return im.DiscreteChain.from_contamination([[0.9, 0.1], [0.2, 0.8]], epsilon, **options)


def noisy_record(length):
    drawn = np.random.default_rng(0).random(length) < 0.15
    return [(t, SYMBOLS[int(t % 20 < 8) ^ flip]) for t, flip in enumerate(drawn.tolist())]


@both_readings
@pytest.mark.parametrize("kind", DISCRETE_KINDS)
def test_every_kind_of_set_agrees_with_enumeration(kind, reading):
    example, rng = sets.example(kind), np.random.default_rng([*kind.encode()])
    rows = example.model.rows
    for start in range(2):
        sensors = random_sensors(rng, 3, sets.N)
        assert_as_enumerated(
            example.chain, [1, 2, 3], sensors, reading, rows[start], [rows] * 2, start
        )


@both_readings
def test_hulls_with_zeros_and_sets_of_initial_laws_agree_with_enumeration(reading):
    rng = np.random.default_rng(1)
    for states, length in [(2, 6), (3, 4), (4, 3)] * 12:
        (chain, rows), (initial, laws) = random_hulls(rng, states), random_laws(rng, states)
        sensors = random_sensors(rng, length, states)
        moves = [rows] * (length - 1)
        assert_as_enumerated(chain, range(length), sensors, reading, laws, moves, initial)


@both_readings
def test_a_sparse_contaminated_chain_may_jump_to_states_that_it_does_not_list(reading):
    rng = np.random.default_rng(2)
    matrix = (np.eye(5) + 3 * np.roll(np.eye(5), 1, axis=1)) / 4
    chain = im.DiscreteChain.from_contamination(sparse.csr_array(matrix), 1 / 8)
    rows = [[[*map(Fraction, 7 / 8 * row + unit / 8)] for unit in np.eye(5)] for row in matrix]
    for _ in range(4):
        starts = after_step([[Fraction(1, 4), 0, Fraction(3, 4), 0, 0]], rows)
        sensors, initial = random_sensors(rng, 3, 5), {0: 0.25, 2: 0.75}
        assert_as_enumerated(chain, [1, 2, 3], sensors, reading, starts, [rows] * 2, initial)


def random_contamination(rng, states):
    matrix = np.array([random_hull(rng, states, 1)[0] for _ in range(states)])
    units = np.eye(states) / 8
    rows = [[[*map(Fraction, 7 / 8 * row + unit)] for unit in units] for row in matrix]
    return im.DiscreteChain.from_contamination(sparse.csr_array(matrix), 1 / 8), rows


@pytest.mark.parametrize("random_chain", [random_hulls, random_contamination])
def test_gaps_and_a_late_first_observation_agree_with_enumeration(random_chain):
    rng = np.random.default_rng(3)
    for _ in range(5):
        (chain, rows), (initial, laws) = random_chain(rng, 3), random_laws(rng, 3)
        sensors = random_sensors(rng, 3, 3)
        moves = [[after_step(row, rows) for row in rows], rows]
        assert_as_enumerated(
            chain, [1, 3, 4], sensors, "any", after_step(laws, rows), moves, initial
        )


def test_a_lumped_chain_answers_for_any_process_in_both_readings():
    """The blocks of a Markov chain have a memory."""
    example, rng = sets.example("discrete vertices"), np.random.default_rng(4)
    joined = [[[a, b, c + d] for a, b, c, d in rows] for rows in example.model.rows]
    rows = [joined[0], joined[1], joined[2] + joined[3]]
    lumped, has_differed = example.chain.lump([0, 1, 2, 2]), False
    for _ in range(4):
        sensors = random_sensors(rng, 3, 3)
        assert_as_enumerated(lumped, [1, 2, 3], sensors, "any", rows[0], [rows] * 2, 0)
        found = lumped.sequences(zip([1, 2, 3], sensors), "markov", initial=0)
        assert set(found) == maximal(rows[0], [rows] * 2, sensors, "any") and not found.exact
        has_differed |= set(found) != maximal(rows[0], [rows] * 2, sensors, "markov")
    assert has_differed


def test_the_published_example_has_160_sequences():
    """De Boom, De Bock, Van Camp and de Cooman (2014), at their peak. All is contaminated by 0.15."""

    def ends(p):
        return 0.85 * p, 0.85 * p + 0.15

    chain = im.DiscreteChain.from_contamination([[0.1, 0.9], [0.9, 0.1]], 0.15)
    chain = chain.with_initial({0: ends(0.5), 1: ends(0.5)})
    sensors = {"0": [ends(0.9), ends(0.1)], "1": [ends(0.1), ends(0.9)]}
    observations = [(t, sensors[symbol]) for t, symbol in enumerate("1100110011")]
    markov, general = (set(chain.sequences(observations, each)) for each in ("markov", "any"))
    assert len(markov) == 160 and markov < general


def test_continuous_time_agrees_with_the_signs_of_lower_expectations():
    """Every move has a positive lower probability, so this is Walley's maximality."""
    hulls = [
        [[-1, 1, 0], [-2, 0, 2], [-1.5, 0.75, 0.75]],
        [[1, -2, 1], [0.5, -1, 0.5], [1, -1.5, 0.5]],
        [[1, 0.5, -1.5], [0.5, 1, -1.5], [1, 1, -2]],
    ]
    chain = im.ContinuousChain.from_vertices(list(np.array(hulls).swapaxes(0, 1)), initial=1)
    model = oracles.Model(False, [[[*map(Fraction, row)] for row in rows] for rows in hulls])
    # With the first, the bounds on single probabilities would leave the state 2 in.
    for weights in ([1, 0.125, 0.625], [1, 0.125, 0.6875], [1, 0.25, 0.875]):

        def beats(x, y, weights=weights):
            gain = [weights[z] * ((z == x) - (z == y)) for z in range(3)]
            return oracles.expectation(model, gain, 0.5)[0][1] > 0

        expected = {(y,) for y in range(3) if not any(beats(x, y) for x in range(3) if x != y)}
        assert_equals(chain.sequences([(0.5, weights)]), expected)


def viterbi(law, matrices, likelihoods):
    """`matrices[k]` leads to the observation k."""
    best, paths = np.log(law @ matrices[0] * likelihoods[0]), [(x,) for x in range(len(law))]
    for matrix, likelihood in zip(matrices[1:], likelihoods[1:], strict=True):
        scores = best[:, None] + np.log(matrix * likelihood)
        best, paths = scores.max(0), [(*paths[x], y) for y, x in enumerate(scores.argmax(0))]
    return paths[best.argmax()]


@both_readings
def test_a_precise_continuous_chain_at_irregular_times_gives_viterbis_path(reading):
    rng = np.random.default_rng(5)
    rates, law = (
        np.array([[-1.5, 1, 0.5], [0.25, -0.5, 0.25], [2, 0, -2]]),
        np.array([0.5, 0.3, 0.2]),
    )
    gaps, likelihoods = rng.exponential(size=200), rng.random((200, 3))
    observations = list(zip(np.cumsum(gaps), likelihoods, strict=True))
    found = im.ContinuousChain.from_matrix(rates).sequences(
        observations[::-1], reading, initial=law
    )
    assert list(found) == [viterbi(law, [linalg.expm(rates * gap) for gap in gaps], likelihoods)]
    assert found.exact and found.times.tolist() == np.cumsum(gaps).tolist()


@both_readings
@pytest.mark.parametrize("kind", ["continuous dense intervals", "continuous sparse ball"])
def test_the_viterbi_path_of_every_member_is_there(kind, reading):
    example, rng = sets.example(kind), np.random.default_rng(6)
    likelihoods = rng.random((6, sets.N)) ** 4
    found = example.chain.sequences(zip(np.arange(1, 7) / 2, likelihoods), reading, initial=0)
    for _ in range(30):
        rates = np.array([rows[rng.integers(len(rows))] for rows in example.model.rows], float)
        steps = [np.maximum(linalg.expm(rates / 2), 1e-300)] * 6
        assert viterbi(np.eye(sets.N)[0], steps, likelihoods) in found
    assert len(list(found)) < sets.N**6 / 10


@both_readings
def test_phases_and_jumps_give_viterbis_path_with_each_phases_labels(reading):
    rng = np.random.default_rng(7)
    slow, fast = np.array([[-0.2, 0.2], [0.1, -0.1]]), np.array([[-3, 3], [1, -1]])
    swap = np.array([[0.1, 0.9], [0.8, 0.2]])
    first = im.ContinuousChain.from_matrix(slow, labels={"lit": {0}})
    second = im.ContinuousChain.from_matrix(fast, labels={"lit": {1}})
    phases = [(first, 1), im.DiscreteChain.from_matrix(swap), (second, 1)]
    chain = im.PhasedChain(phases, repeat=3).with_initial(0)
    a, b = linalg.expm(slow / 2), linalg.expm(fast / 2)
    times, matrices = [0.5, 1, 2.5, 3.5, 6], [a, a @ swap, b @ b @ a, a @ swap @ b]
    matrices.append(b @ a @ a @ swap @ b @ b)
    for likelihoods in rng.random((4, 5, 2)):
        found = chain.sequences(zip(times, likelihoods), reading)
        assert list(found) == [viterbi(np.array([1, 0]), matrices, likelihoods)]
    assert list(chain.sequences({0.5: "lit", 1: "lit", 2: "lit"}, reading)) == [(0, 1, 0)]


@both_readings
def test_ties_between_decimals_are_kept_and_a_small_difference_is_not(reading):
    """As floats, 0.1 * 0.9 is above 0.3 * 0.3."""
    chain = im.DiscreteChain.from_matrix([[0.1, 0.3, 0.6]] * 3, initial=0)

    def count(likelihood):
        return len(list(chain.sequences([(t, likelihood) for t in range(1, 6)], reading)))

    assert count([0.9, 0.3, 0.15]) == 3**5
    assert count([0.9, 0.3 + 1e-12, 0.15]) == 1


@both_readings
def test_observations_at_one_time_multiply(reading):
    chain, seen = sticky(initial=[0.5, 0.5]), {0: (0.5, 0.75), 1: 0.25}
    twice = chain.sequences([(1, seen), (0, [1, 4]), (1, seen), (2, [1, 2])], reading)
    once = chain.sequences({0: [1, 4], 1: {0: (0.25, 0.5625), 1: 0.0625}, 2: [1, 2]}, reading)
    assert twice.times.tolist() == [0, 1, 2] and list(twice) == list(once)


def test_without_an_initial_law_the_chain_may_start_anywhere():
    observations = noisy_record(6)
    each = [set(sticky().sequences(observations, initial=x)) for x in (0, 1)]
    assert set(sticky().sequences(observations)) == each[0] | each[1]


@both_readings
def test_a_state_that_was_far_behind_can_still_win(reading):
    """On the way its probability is 1e-200000 of the other's, so no rescaling would keep it."""
    chain = im.DiscreteChain.from_matrix(np.eye(2), initial=[0.5, 0.5])
    against, favour = [1, 1e-200], [1e-200, 1]
    record = [against] * 1000 + [favour] * 1000 + [[1, 1 + 1e-9]]
    assert list(chain.sequences(enumerate(record), reading)) == [(1,) * 2001]


def test_the_markov_states_of_a_long_record_are_those_of_its_pieces():
    """A state that is seen for certain cuts the record in two."""
    chain, piece = (
        sticky(0.05, initial=0),
        [{0}] + [likelihood for _, likelihood in noisy_record(49)],
    )
    short = chain.sequences(enumerate([*piece, {0}]), "markov")
    long = chain.sequences(enumerate([*piece * 200, {0}]), "markov")
    assert short.states == tuple(map(set, zip(*short, strict=True)))
    assert long.exact and long.states[:-1] == short.states[:-1] * 200
    assert 0 < sum(len(states) > 1 for states in short.states) < 25
    assert all(each in long for each in itertools.islice(long, 3))


def ring(states, **options):
    step = sparse.eye_array(states, k=1) + sparse.eye_array(states, k=1 - states)
    centre = (sparse.eye_array(states) + 2 * step + step.T) / 4
    return im.DiscreteChain.from_intervals(0.98 * centre, 1.02 * centre, **options)


@both_readings
def test_a_large_sparse_chain_has_the_sequences_of_the_part_that_it_can_reach(reading):
    rng = np.random.default_rng(8)
    near = rng.random((12, 25)) ** 4

    def found(size, kept):
        observations = list(enumerate(np.pad(near, [(0, 0), (0, size - 25)]), 1))
        return ring(size, initial=12).sequences(observations[kept], reading)

    every, some = slice(None), slice(1, None, 3)
    large = found(5000, every)
    assert list(found(25, every)) == list(large) and large.exact
    assert set(found(25, some)) <= set(found(5000, some))


def test_a_dense_chain_agrees_with_enumeration():
    rng = np.random.default_rng(9)
    centre = rng.multinomial(2**14, np.full(40, 1 / 40), 40) / 2**14
    low, high = centre - 2**-10, centre + 2**-10
    chain, likelihoods = im.DiscreteChain.from_intervals(low, high), rng.random((2, 40)) ** 0.1
    least, most = (np.outer(e[0] * likelihoods[0], likelihoods[1]) * e for e in (low, high))
    # Each end can be met, and at the second time the first move and likelihood are common.
    rivals = [np.delete(least, x, axis=0).max() for x in range(40)]
    expected = {
        (x, y)
        for x, y in np.ndindex(40, 40)
        if most[x, y] >= rivals[x]
        and high[x, y] * likelihoods[1, y] >= (low[x] * likelihoods[1]).max()
    }
    assert set(chain.sequences(enumerate(likelihoods, 1), initial=0)) == expected


def test_homogeneous_chains_and_systems_get_the_sequences_of_their_set():
    observations = noisy_record(8)
    general, constant = (c.sequences(observations) for c in (sticky(), sticky().homogeneous()))
    assert list(constant) == list(general) and general.exact and not constant.exact
    a, b = im.Component("a", failure=(0.1, 0.11)), im.Component("b", failure=(0.01, 0.02))
    found = im.System(a | b).sequences([(1, im.Not("failed")), (2, "failed")])
    assert list(found) == [((), (("a", "down"),))]


@both_readings
def test_impossible_evidence_is_refused_by_its_time(reading):
    chain = im.ContinuousChain.from_transitions([("up", "down", (1, 2))], initial="up")
    with refused("impossible", "time 2.5"):
        chain.sequences([(1, "down"), (2.5, "up"), (3, "down")], reading)


@pytest.mark.parametrize(
    ("observations", "mentions"),
    [
        ([], ["no observations"]),
        ([(0.5, [1, 1])], ["0.5", "whole number"]),
        ([(math.nan, [1, 1])], ["nan"]),
        ([(2, {1: (0.5, 0.25)})], ["state 1", "time 2", "swap"]),
        ([(2, {1: (0.5, math.nan)})], ["state 1", "time 2", "nan"]),
        ([(2, {1: (1, 2, 3)})], ["observation 0", "state 1", "pair"]),
    ],
)
def test_bad_observations_are_refused(observations, mentions):
    with refused(*mentions):
        sticky().sequences(observations)


def test_bad_options_and_sizes_are_refused():
    with refused("'constant'", "'markov'"):
        sticky().sequences(noisy_record(2), "constant")
    with refused("witness"):
        sticky().sequences(noisy_record(2), witness=True)
    chain, blind = ring(25_000), np.ones(25_000)
    with refused("2001 times", "limit"):
        chain.sequences([(t, blind) for t in range(2001)])
    with refused("25000 states", "long gap"):
        chain.sequences([(100, blind)])


@both_readings
def test_a_time_limit_leaves_more_sequences_and_warns(reading):
    chain = sets.example("continuous factor").chain.with_initial(0)
    observations = list(zip([1, 2, 3], np.random.default_rng(10).random((3, sets.N)) ** 4))
    with pytest.warns(im.ToleranceWarning, match="no maximal sequence is left out"):
        hurried = chain.sequences(observations, reading, max_seconds=0)
    assert not hurried.exact and set(chain.sequences(observations, reading)) < set(hurried)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_stops_the_queries_across_a_gap():
    chain, blind = ring(10_000), np.ones(10_000)
    usual = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        start = time.process_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            chain.sequences([(100, blind)], threads=1)
        assert time.process_time() - start < 0.5
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)


def test_a_result_prints_plots_and_tests_without_listing():
    names = ["$a^$", "_b"]
    chain = sticky(0.5, states=names, initial=names[0], time_unit="h")
    found = chain.sequences([(t, [1, 1]) for t in range(1000)])
    assert repr(found).startswith("<Sequences at 1,000 times, 999 of them undecided: {'$a^$'}, {")
    sequence = [names[0], *[names[1]] * 999]
    assert sequence in found and tuple(sequence) in found
    for other in (sequence[::-1], sequence[:-1], [*sequence[:-1], "c"], [*sequence, "c"], None):
        assert other not in found
    with pytest.raises(TypeError, match="states"):
        pickle.dumps(found)

    ax = found.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$a^\$", " _b"]
    assert ax.get_xlabel() == "time (h)"
    small = chain.sequences({0: [1, 1], 1: [1, 1], 3: "_b"}).plot(Figure().subplots())
    assert small.collections[0].get_array().tolist() == [[1, 2, 0], [0, 2, 1]]


def test_a_ratio_that_never_converges_takes_only_its_share_of_work():
    rates = [(0, 1, 0.1), (0, 2, (0, 1)), (1, 0, 1), (1, 2, 3), (2, 0, (0, 0.1))]
    chain = im.ContinuousChain.from_transitions(rates, initial=0)
    started = time.process_time()
    found = chain.sequences([(1, [1, 1, 1]), (2, [1, 1, 1])])
    assert time.process_time() - started < 3
    assert {(0, 0), (2, 2)} <= set(map(tuple, found))
