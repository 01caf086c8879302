"""Sets learnt from paths and from tables of counts."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import imarkov as im
from checks import assert_encloses, assert_identical, assert_precise, refused
from estimates import assert_same_set, entries

TRUTH = np.array([[0.5, 0.3, 0.2], [0.1, 0.6, 0.3], [0.4, 0.0, 0.6]])
LOG = [[("up", 3), ("down", 1), ("up", 5)], [("up", 2), ("slow", 2), ("slow", 2), ("down", 1)]]
PAIRS = [("a", "b"), ("a", "c"), ("b", "a")]


def never_left(states):
    return pytest.warns(im.ModelWarning, match=f"never seen to move.*absorbing=.{states}. ")


def simulate(length, seed=0):
    rng, path = np.random.default_rng(seed), [0]
    for draw in rng.random(length):
        path.append(int(np.searchsorted(TRUTH[path[-1]].cumsum(), draw)))
    return path, rng.exponential(1, length + 1).tolist()


def test_a_discrete_row_is_walleys_imprecise_dirichlet_model():
    with never_left("'c'"):
        chain = im.DiscreteChain.from_paths([list("aabab"), list("ac")], strength=1)
    assert chain.states == ("a", "b", "c")
    lower, upper = [Fraction(2, 5), 0, 0], [Fraction(3, 5), Fraction(1, 2), 1]
    assert_encloses(chain.probability("b", 1), lower, upper)


def test_continuous_rates_are_counts_plus_the_strength_over_the_time():
    low, high = entries(im.ContinuousChain.from_paths(LOG, states=["up", "slow", "down"]))
    moves = ~np.eye(3, dtype=bool)
    counts, time = np.array([[0, 1, 1], [0, 0, 1], [1, 0, 0]]), np.array([[10], [4], [2]])
    np.testing.assert_allclose(low[moves], (counts / time)[moves])
    np.testing.assert_allclose(high[moves], ((counts + 2) / time)[moves])
    # The imagined transitions are shared by the row, so its exit rate grows by them only once.
    np.testing.assert_allclose(-low.diagonal(), (counts.sum(axis=1) + 2) / time.ravel())


def test_the_continuous_set_is_the_limit_of_the_discrete_one_in_short_steps():
    steps = 20_000
    sampled = [[state for state, time in path for _ in range(time * steps)] for path in LOG]
    discrete = entries(im.DiscreteChain.from_paths(sampled))
    for probabilities, rates in zip(discrete, entries(im.ContinuousChain.from_paths(LOG))):
        np.testing.assert_allclose((probabilities - np.eye(3)) * steps, rates, rtol=1e-3)


@pytest.mark.parametrize("discrete", [False, True])
def test_the_set_holds_the_most_likely_matrix_and_shrinks_as_data_grows(discrete):
    widths = []
    for length in (100, 1_000, 10_000):
        path, times = simulate(length)
        counts = np.zeros((3, 3))
        np.add.at(counts, (path[:-1], path[1:]), 1)
        if discrete:
            chain, likeliest = im.DiscreteChain.from_paths([path]), counts / counts.sum(1)[:, None]
        else:
            chain = im.ContinuousChain.from_paths([zip(path, times)])
            likeliest = (counts - np.diag(counts.sum(1))) / np.bincount(path, times)[:, None]
        for f in np.random.default_rng(0).normal(size=(20, 3)):
            assert np.all(chain.lower_operator(f) <= likeliest @ f + 1e-12)
        low, high = entries(chain)
        widths.append((high - low).max())
    assert widths[0] > 5 * widths[1] > 25 * widths[2] > 0


def test_without_strength_the_estimate_is_precise():
    chain = im.DiscreteChain.from_paths([[0, 0, 1, 0, 1]], strength=0, initial=0)
    assert_precise(chain.probability(1, 1), Fraction(2, 3))


@pytest.mark.parametrize("strength", [0, 2])
def test_a_discrete_state_never_seen_may_go_anywhere(strength):
    with never_left("2"):
        chain = im.DiscreteChain.from_paths([[0, 1, 0]], strength, states=[0, 1, 2], initial=2)
    assert_encloses(chain.expectation([3, 7, 5], 1), 3, 7)


def test_a_continuous_state_never_seen_is_refused():
    with refused("'spare'", "no time", "absorbing={'spare'}"):
        im.ContinuousChain.from_paths(LOG, states=["up", "slow", "down", "spare"])


def test_an_infinite_last_time_makes_a_state_absorbing():
    lives = [[("up", time), ("dead", math.inf)] for time in (1, 3)]
    chain = im.ContinuousChain.from_paths(lives)
    assert_encloses(chain.probability("up", 1), [math.exp(-1), 0], [math.exp(-0.5), 0], rtol=1e-15)


def test_every_form_of_table_gives_the_chain_of_the_paths():
    states = ["up", "down", "slow"]
    counts = {("up", "down"): 1, ("down", "up"): 1, ("up", "slow"): 1, ("slow", "down"): 1}
    table, times = [[0, 1, 1], [1, 0, 0], [0, 1, 0]], {"slow": 4, "up": 10, "down": 2}
    expected = im.ContinuousChain.from_paths(LOG).probability("down", 1)
    for chain in [
        im.ContinuousChain.from_counts(counts, times),
        im.ContinuousChain.from_counts(table, [10, 2, 4], states=states),
        im.ContinuousChain.from_counts(sparse.dok_array(np.array(table)), times, states=states),
        pickle.loads(pickle.dumps(im.ContinuousChain.from_paths(LOG))),
    ]:
        assert_identical(chain.probability("down", 1), expected)


def test_a_cross_tabulation_is_read_by_name():
    pandas = pytest.importorskip("pandas")
    path = list("babac")
    chain = im.DiscreteChain.from_counts(pandas.crosstab(path[:-1], path[1:]), absorbing="c")
    expected = im.DiscreteChain.from_paths(
        [pandas.Series(path)], states=chain.states, absorbing="c"
    )
    assert_identical(chain.probability("b", 2), expected.probability("b", 2))


def test_many_states_stay_sparse():
    with never_left("99999"):
        chain = im.DiscreteChain.from_paths([np.arange(100_000)], strength=1, initial=0)
    assert_encloses(chain.probability(2, 2), 0.25, 1)


def test_a_state_that_only_stayed_is_warned_of_if_the_set_lets_it_move():
    steps, jumps = [list("abbb"), list("acc")], [[("a", 1), ("b", 2)]]
    for options in [{}, {"confidence": 0.9}]:
        with never_left("'b', 'c'") as caught:
            im.DiscreteChain.from_paths(steps, **options)
        with never_left("'b'"):
            im.ContinuousChain.from_paths(jumps, **options)
        assert [warning.filename for warning in caught] == [__file__]
        im.DiscreteChain.from_paths(steps, allowed=PAIRS, **options)
    assert entries(im.DiscreteChain.from_paths(steps, strength=0))[0][1, 1] == 1
    assert not entries(im.ContinuousChain.from_paths(jumps, strength=0))[1][1].any()


@pytest.mark.parametrize("discrete", [False, True])
def test_the_imagined_transitions_go_only_where_they_are_allowed(discrete):
    counts, times = np.array([[5.0, 3, 0, 0], [0, 0, 0, 0], [1, 0, 4, 2], [0, 0, 0, 0]]), [3] * 4
    targets = [[0, 1, 2], [1, 0], [2, 0, 1, 3], [3]]
    kind = im.DiscreteChain if discrete else im.ContinuousChain
    chain = kind.from_counts(counts, None if discrete else times, allowed=dict(enumerate(targets)))
    for f in np.random.default_rng(0).normal(size=(20, 4)):
        for x, row in enumerate(counts):
            corners = row + 2 * np.eye(4)[targets[x]]
            values = corners @ f / (row.sum() + 2) if discrete else corners @ (f - f[x]) / 3
            assert chain.lower_operator(f)[x] == pytest.approx(values.min(), abs=1e-13)
    assert_same_set(pickle.loads(pickle.dumps(chain)), chain)


def test_every_form_of_allowed_means_the_same():
    pandas = pytest.importorskip("pandas")
    states, mask = list("abc"), np.array([[0, 1, 1], [1, 0, 0], [0, 0, 0]], bool)
    frame = pandas.DataFrame(mask, states, states)
    paths = [list("aabac")]
    expected = im.DiscreteChain.from_paths(paths, allowed=PAIRS)
    assert entries(expected)[1][1, 2] == 0
    for allowed in [
        *(set(PAIRS), iter(PAIRS), np.array(PAIRS), list(map(list, PAIRS))),
        *({"a": ["b", "c"], "b": {"a"}}, dict.fromkeys(PAIRS, True)),
        *(frame.iloc[::-1, [1, 2, 0]], frame.stack(), frame.to_dict("index")),
        pandas.DataFrame(PAIRS, columns=["from", "to"])[["to", "from"]],
        pandas.MultiIndex.from_tuples(PAIRS),
        *(pandas.Series(PAIRS), pandas.Series({"a": ["b", "c"], "b": ["a"]})),
        pandas.DataFrame(PAIRS, columns=["from", "to"]).groupby("from")["to"].unique(),
    ]:
        assert_same_set(im.DiscreteChain.from_paths(paths, allowed=allowed), expected)
    for allowed in [
        mask,
        mask.astype(int).tolist(),
        sparse.csr_array(mask | np.eye(3, dtype=bool)),
    ]:
        assert_same_set(
            im.DiscreteChain.from_paths(paths, allowed=allowed, states=states), expected
        )


def test_a_series_of_two_targets_each_is_not_taken_for_pairs():
    pandas = pytest.importorskip("pandas")

    def chain(allowed, states):
        return im.DiscreteChain.from_paths([states[:1] * 2], allowed=allowed, states=states)

    named, numbered = pandas.Series({"a": ["b", "c"]}), pandas.Series({0: [1, 2]})
    assert_same_set(chain(named, list("abc")), chain(named.to_dict(), list("abc")))
    assert_same_set(chain(numbered.rename_axis("from"), [0, 1, 2]), chain({0: [1, 2]}, [0, 1, 2]))
    with refused(".tolist()", ".to_dict()"):
        chain(numbered, [0, 1, 2])
    with refused("the entry 'bc'"):
        chain(pandas.Series({"a": "bc"}, dtype=object), list("abc"))
    with refused("allowed names"):
        chain(pandas.Series([("a", "b", "c")]), list("abc"))


def test_two_numbered_states_tell_pairs_from_a_mask_by_their_types():
    def can_return(allowed):
        return entries(im.DiscreteChain.from_paths([[0, 1]], allowed=allowed))[1][1, 0] > 0

    assert can_return([[False, True], [True, True]]) and not can_return([(0, 1), (1, 1)])
    with refused("two pairs or a mask"):
        can_return([[0, 1], [1, 1]])


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        ({"allowed": [("a", "b")]}, ["path 1, entry 2", "'b' -> 'a'", "allowed="]),
        ({"allowed": []}, ["path 0, entry 1", "'a' -> 'b'"]),
        ({"absorbing": "b"}, ["path 1, entry 2", "'b' is listed as absorbing"]),
        ({"absorbing": "c"}, ["absorbing names", "'c'", "states="]),
        ({"allowed": PAIRS}, ["allowed names", "'c'", "states="]),
        ({"allowed": ("a", "b")}, ["the entry 'a'", "pairs"]),
        ({"allowed": True}, ["allowed is True"]),
        ({"allowed": np.ones((2, 2), bool)}, ["without names", "states="]),
        ({"allowed": np.ones((3, 3), bool)}, ["2 states", "3 rows"]),
        ({"allowed": {("a", "b"): 0.5}}, ["'a' -> 'b'", "0.5", "True or False"]),
    ],
)
def test_what_contradicts_the_data_is_refused(options, mentions):
    with refused(*mentions):
        im.DiscreteChain.from_paths([list("ab"), list("aba")], **options)


@pytest.mark.parametrize(
    ("build", "mentions"),
    [
        (lambda: im.DiscreteChain.from_paths(["sun", "rain"]), ["path 0", "[path]"]),
        (lambda: im.DiscreteChain.from_paths([0, 1, 0]), ["path 0", "[path]"]),
        (lambda: im.DiscreteChain.from_paths([]), ["empty"]),
        (lambda: im.DiscreteChain.from_paths([[0, math.nan]]), ["entry 1", "missing"]),
        (lambda: im.DiscreteChain.from_paths([[0, [1]]]), ["entry 1", "tuple"]),
        (lambda: im.DiscreteChain.from_paths([["a", "b"]], states=["a"]), ["'b'"]),
        (lambda: im.DiscreteChain.from_paths([[0, 1]], strength=-1), ["strength", "negative"]),
        (lambda: im.ContinuousChain.from_paths(LOG[0]), ["(state, time spent)", "[path]"]),
        (lambda: im.ContinuousChain.from_paths([[("a", 2), ("a", -1)]]), ["entry 1", "-1"]),
        (lambda: im.ContinuousChain.from_paths([[("a", math.inf), ("b", 1)]]), ["'a'", "leave"]),
        (lambda: im.ContinuousChain.from_counts([[0, 1], [1, 0]]), ["time_spent"]),
        (lambda: im.ContinuousChain.from_counts([[0, 1], [1, 0]], [1]), ["time_spent", "2 states"]),
        (lambda: im.ContinuousChain.from_counts({("a", "b"): 1}, [1, 2]), ["{state: time}"]),
        (lambda: im.DiscreteChain.from_counts([[0, 1], [1, 0]], 2), ["strength="]),
        (lambda: im.DiscreteChain.from_counts({("a", "b"): -1}), ["'a' -> 'b'", "negative"]),
        (lambda: im.DiscreteChain.from_counts({"a": 1}), ["(source, target)"]),
    ],
)
def test_bad_data_is_refused(build, mentions):
    with refused(*mentions):
        build()
