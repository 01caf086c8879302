"""Sets that hold the true matrix with a given probability."""

import math
import pickle

import mpmath
import numpy as np
import pytest
from scipy import sparse, stats

import imarkov as im
from checks import assert_digits, assert_identical, refused
from estimates import assert_same_set, entries, public_table

C, D = im.ContinuousChain, im.DiscreteChain
COUNTS = np.array([[50, 7, 0], [3, 20, 1], [0, 0, 0]])
TIMES = np.array([120, 35.5, 0])


def clopper_pearson(counts, limits):
    steps, risk = counts.sum(axis=-1, keepdims=True), 0.05 / limits
    low = np.nan_to_num(stats.beta.ppf(risk, counts, steps - counts + 1))
    return low, np.nan_to_num(stats.beta.isf(risk, counts + 1, steps - counts), nan=1)


def garwood(counts, times, limits):
    risk = 0.05 / limits
    low, high = np.nan_to_num(stats.gamma.ppf(risk, counts)), stats.gamma.isf(risk, counts + 1)
    return low / times, high / times


def test_probabilities_are_scipys_clopper_pearson_intervals_with_bonferronis_correction():
    ends = [np.vstack([end, [0, 0, 1]]) for end in clopper_pearson(COUNTS[:2], limits=12)]
    chain = D.from_counts(COUNTS, confidence=0.95, absorbing=[2])
    np.testing.assert_allclose(entries(chain), entries(D.from_intervals(*ends)), rtol=1e-11)


def test_rates_are_scipys_poisson_intervals_with_bonferronis_correction():
    moves = ~np.eye(3, dtype=bool)[:2]
    expected = garwood(COUNTS[:2], TIMES[:2, None], limits=8)
    found = entries(C.from_counts(COUNTS, TIMES, confidence=0.95, absorbing=[2]))
    for end, exact in zip(found, expected, strict=True):
        np.testing.assert_allclose(end[:2][moves], exact[moves], rtol=1e-11)
        assert not end[2].any()


def test_only_the_allowed_transitions_share_the_risk():
    allowed = [(0, 1), (1, 0), (1, 2)]
    low, high = entries(D.from_counts(COUNTS, confidence=0.95, allowed=allowed))
    # The first row has two entries, of which one decides the other.
    expected = clopper_pearson(COUNTS[0, :2], limits=2 + 6)
    np.testing.assert_allclose([low[0, :2], high[0, :2]], expected, rtol=1e-11)
    assert high[0, 2] == 0 and low[2, 2] == 1
    low, high = entries(C.from_counts(COUNTS, TIMES, confidence=0.95, allowed=allowed))
    np.testing.assert_allclose([low[0, 1], high[0, 1]], garwood(7, 120, limits=6), rtol=1e-11)
    assert high[0, 2] == 0 and not high[2].any()


def binomial_tail(successes, failures, p):
    """The probability of so many successes or more, as the integral of a beta density."""
    scale = mpmath.log(mpmath.beta(successes, failures + 1))
    spread = p * min(mpmath.sqrt(mpmath.mpf(failures + 1) / successes / (successes + failures)), 1)
    points = sorted({max(p - each * spread, 0) for each in (0, 2, 6, 16, 48)})
    return mpmath.quad(
        lambda x: mpmath.exp((successes - 1) * mpmath.log(x) + failures * mpmath.log1p(-x) - scale),
        points,
        method="gauss-legendre",
    )


@pytest.mark.parametrize(
    ("moves", "stays"), [(1, 10**12), (25, 10**12), (10**6, 10**9), (10**12, 10**12), (300, 19)]
)
def test_the_ends_for_large_counts_are_just_outside_mpmaths(moves, stays):
    chain = D.from_counts([[stays, moves], [0, 0]], confidence=0.95, absorbing=[1])
    with mpmath.workdps(36):
        low, high = (mpmath.mpf(end[0, 1]) for end in entries(chain))
        risk, inward = (1 - mpmath.mpf(0.95)) / 2, mpmath.mpf(1e-12)
        assert binomial_tail(moves, stays, low) < risk
        assert binomial_tail(moves, stays, low * (1 + inward)) > risk
        # The tail of so many moves or fewer is what the next one leaves.
        assert 1 - binomial_tail(moves + 1, stays - 1, high) < risk
        assert 1 - binomial_tail(moves + 1, stays - 1, high * (1 - inward)) > risk


def test_no_move_in_many_steps_gives_the_closed_form():
    chain = D.from_counts([[10**12, 0], [0, 0]], confidence=0.95, allowed=[(0, 1)])
    low, high = (end[0, 1] for end in entries(chain))
    assert low == 0 and 1e-14 < high / -math.expm1(math.log(0.025) / 1e12) - 1 < 1e-12


#: With one unknown, Bonferroni's correction leaves no slack.
LIFE = np.array([[0.75, 0.25], [0, 1]])
CYCLE = np.array([[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.45, 0.05, 0.5]])
SWAP = np.array([[0.7, 0.3], [0.4, 0.6]])


def simulated(matrix, paths, horizon, discrete, repeats):
    """For each run, the counts and the times of paths from state 0. The rates are `matrix` - I."""
    rng, size = np.random.default_rng(0), len(matrix)
    counts, times = np.zeros((repeats, size, size)), np.zeros((repeats, size))
    runs = np.repeat(np.arange(repeats), paths)
    states, left = np.zeros(len(runs), int), np.full(len(runs), float(horizon))
    while len(runs):
        waits = np.ones(len(runs)) if discrete else rng.exponential(1, len(runs))
        np.add.at(times, (runs, states), np.minimum(waits, left))
        runs, states, left = (each[waits <= left] for each in (runs, states, left - waits))
        targets = (rng.random((len(runs), 1)) > matrix.cumsum(axis=1)[states, :-1]).sum(axis=1)
        np.add.at(counts, (runs, states, targets), 1)
        states = targets
    return zip(counts, times, strict=True)


def coverage(matrix, paths, horizon, discrete, repeats=200, **options):
    moves, covered = ~np.eye(len(matrix), dtype=bool), 0
    for counts, times in simulated(matrix, paths, horizon, discrete, repeats):
        data = (counts,) if discrete else (counts, times)
        low, high = entries(
            (D if discrete else C).from_counts(*data, allowed=matrix > 0, **options)
        )
        covered += ((low <= matrix) & (matrix <= high))[moves | discrete].all()
    return covered / repeats


@pytest.mark.parametrize("discrete", [True, False])
@pytest.mark.parametrize(
    ("matrix", "paths", "horizon", "repeats"),
    # Each has enough runs to put its coverage about three standard errors above the level, or more.
    [(SWAP, 1, 300, 1000), (CYCLE, 1, 60, 200), (LIFE, 40, 4, 1000), (CYCLE, 100, 3, 200)],
    ids=["one long path", "one short path", "censored lives", "many short paths"],
)
def test_the_simulated_coverage_reaches_the_level(matrix, paths, horizon, repeats, discrete):
    assert 0.8 <= coverage(matrix, paths, horizon, discrete, repeats, confidence=0.8) < 1


def test_a_set_without_confidence_mostly_misses_the_truth():
    assert coverage(SWAP, 1, 300, discrete=True) < 0.2


def ring(size):
    """Each state was seen to stay 900 times, and to move on 100 times."""
    places = np.tile(np.arange(size), 2), np.r_[np.arange(size), (np.arange(size) + 1) % size]
    return sparse.coo_array((np.repeat([900, 100], size), places))


@pytest.mark.parametrize("discrete", [True, False])
def test_the_unseen_targets_of_a_large_chain_share_one_bound(discrete):
    size = 5_000
    data = (ring(size),) if discrete else (ring(size), np.full(size, 1000))
    chain = (D if discrete else C).from_counts(*data, confidence=0.95)
    seen, targets = (2, size) if discrete else (1, size - 1)
    most = (seen * math.log(4) + math.log(size * (2 * targets + 1) / 0.05)) / 0.75 / 1000
    for unseen in [np.arange(size) == 7, np.arange(size) > 1]:
        assert chain.upper_operator(unseen)[0] == pytest.approx(most, rel=1e-12)
        assert chain.lower_operator(unseen)[0] == 0
    assert len(pickle.dumps(chain)) < 200 * size


def test_many_rare_targets_stay_within_their_shared_bound():
    rng, size = np.random.default_rng(0), 200
    row, counts, shares = (
        np.r_[0.8, np.full(size - 1, 0.2 / (size - 1))],
        np.zeros((size, size)),
        [],
    )
    for _ in range(30):
        counts[0] = rng.multinomial(400, row)
        chain = D.from_counts(counts, confidence=0.5, absorbing=range(1, size))
        shares.append(row[counts[0] == 0].sum() / chain.upper_operator(counts[0] == 0)[0])
    assert 0.3 < max(shares) < 1


@pytest.mark.parametrize("suffix", ["csv", "drn"])
@pytest.mark.parametrize("discrete", [True, False])
def test_a_confidence_set_is_saved_and_searched_like_any_intervals(discrete, suffix, tmp_path):
    data = (COUNTS,) if discrete else (COUNTS, TIMES)
    chain = (D if discrete else C).from_counts(*data, confidence=0.9, absorbing=[2], initial=0)
    chain.write(tmp_path / f"chain.{suffix}")
    np.testing.assert_array_equal(entries(im.read(tmp_path / f"chain.{suffix}")), entries(chain))
    general = chain.probability(2, 5)
    assert_identical(pickle.loads(pickle.dumps(chain)).probability(2, 5), general)
    # The worst rows are the same at all times, so constant ones reach the same bounds.
    assert [*chain.homogeneous().probability(2, 5)] == pytest.approx([*general], rel=2e-3)
    assert chain.lump([0, 0, 1]).probability(1, 5).upper > general.upper


def test_paths_give_the_set_of_their_counts():
    counts = {("a", "a"): 2, ("a", "b"): 1, ("b", "a"): 1}
    assert_same_set(
        D.from_paths([list("aabaa")], confidence=0.9), D.from_counts(counts, confidence=0.9)
    )


def test_the_default_risk_of_the_public_ratings():
    counts = public_table("credit/sp_2000_counts.csv", index_col=0)
    for options, expected in [({}, ("0.062", "0.076")), ({"confidence": 0.95}, ("0.008", "0.237"))]:
        chain = D.from_counts(counts, absorbing="D", initial="BBB", **options)
        assert_digits(chain.probability("D", 10), *expected)


@pytest.mark.parametrize(
    ("counts", "options", "mentions"),
    [
        (COUNTS, {"confidence": 95}, ["confidence is 95", "0.9 is 90%"]),
        (COUNTS, {"confidence": 1}, ["confidence is 1"]),
        (COUNTS, {"confidence": math.nan}, ["confidence is nan"]),
        (COUNTS, {"confidence": "95%"}, ["confidence", "give a number"]),
        (COUNTS, {"confidence": 0.9, "strength": 2}, ["strength or confidence"]),
        ({("a", "b"): 2.5}, {"confidence": 0.9}, ["'a' -> 'b'", "2.5", "whole number"]),
        ({("a", "b"): -1}, {"confidence": 0.9}, ["'a' -> 'b'", "-1"]),
        ({("a", "b"): 1e15, ("a", "a"): 1}, {"confidence": 0.9}, ["state 'a'", "total", "1e15"]),
    ],
)
def test_what_gives_no_confidence_is_refused(counts, options, mentions):
    with refused(*mentions):
        D.from_counts(counts, **options)
