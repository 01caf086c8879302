"""`Chain.across`, beside `sweep` and beside closed forms."""

import datetime
import math
import multiprocessing
import signal
import warnings
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller

import mpmath
import numpy as np
import pytest

import imarkov as im
from checks import assert_encloses, assert_identical, refused
from imarkov._base.progress import Progress

A, B = im.Parameter(0.1, 0.2, "a"), im.Parameter(0.3, 0.5, "b")
UNVARIED = im.Parameter(0.4, 0.6)
#: Not in the order of the chains' parameters. At ``a=0`` a transition disappears.
GRID = {"b": [0.25, (0.1, 0.4)], "a": [(0.05, 0.3), 0, 0.125]}
NAMES = {
    "labels": {"bad": {"down"}},
    "rewards": {"cost": im.Reward({"down": 5}) + im.Jumps(None, "down") / 3},
}
STATES = ["new", "worn", "down"]
PUMP = im.ContinuousChain.from_transitions([("up", "down", A), ("down", "up", B)], initial="up")


def continuous(**options):
    transitions = [
        ("new", "worn", A * UNVARIED),
        ("new", "down", A * (1 - UNVARIED)),
        ("worn", "down", 2 * A),
        ("worn", "down", (0.01, 0.02)),
        ("down", "new", B),
    ]
    return im.ContinuousChain.from_transitions(transitions, **NAMES, **options)


def discrete():
    transitions = [
        *[("new", "worn", A), ("new", "new", 1 - A)],
        *[("worn", "down", UNVARIED), ("worn", "worn", 1 - UNVARIED)],
        *[("down", "new", B), ("down", "down", 1 - B)],
    ]
    return im.DiscreteChain.from_transitions(transitions, **NAMES)


def phased():
    """A phase that recurs, one with its states in another order, a plain one, and two jumps."""
    working = continuous(states=STATES)
    resting = im.ContinuousChain.from_transitions(
        [("down", "worn", 3 * B), ("worn", "new", 1)],
        states=STATES[::-1],
        labels={"bad": {"new", "worn"}},
    )
    plain = im.ContinuousChain.from_transitions(
        [("new", "down", (0.1, 0.2))], states=STATES, labels=NAMES["labels"]
    )
    test = im.DiscreteChain.from_transitions(
        [("down", "new", B), ("down", "down", 1 - B)], states=STATES
    )
    phases = [(working, 1), test, (resting, 0.5), (working, 1), {"worn": "new"}, (plain, 0.5)]
    return im.PhasedChain(phases, repeat=math.inf)


def lumped(chain):
    return chain.lump({"new": "up", "worn": "up", "down": "down"})


CHAINS = {
    "continuous": continuous,
    "in hours, from a law": lambda: continuous(time_unit="h", initial={"new": 0.5, "down": 0.5}),
    "discrete": discrete,
    "phased": phased,
    "lumped": lambda: lumped(continuous()),
    "lumped twice": lambda: lumped(discrete()).lump({"up": "fine", "down": "down"}),
    "lumped phases": lambda: lumped(phased()),
}
QUERIES = {
    "probability": methodcaller("probability", "down", 3),
    "times and a limit": methodcaller("probability", "down", [4, 0, math.inf, 2]),
    "no times": methodcaller("probability", "down", []),
    "label": methodcaller("probability", "bad", [1, 3], initial="down"),
    "expectation": methodcaller("expectation", {"down": -7}, 2, rtol=1e-3, atol=1e-9),
    "inexact function": methodcaller("expectation", im.Reward("down") / 3, 2),
    "hitting_probability": methodcaller("hitting_probability", "down", [2, math.inf]),
    "hitting_time": methodcaller("hitting_time", "down"),
    "jumps": methodcaller("accumulated", im.Jumps(None, "down"), 4),
    "discounted": methodcaller("accumulated", "down", discount_rate=0.5),
    "until": methodcaller("accumulated", im.Not("down"), 3, until="down"),
    "time_average": methodcaller("time_average", "cost", [3, math.inf]),
    "joint_expectation": methodcaller("joint_expectation", lambda x, y: x == y, [1, 3]),
    "posterior": methodcaller("posterior", "down", 1, [(2, {"down": 0.9})]),
}


def ending(run):
    """The sweep, finished or not, and the text of its error and warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result, messages = run(), []
        except im.SweepError as error:
            result, messages = error.result, [str(error)]
    return result, messages + [str(warning.message) for warning in caught]


def assert_same_sweep(first, second):
    assert type(first) is type(second) is im.Sweep
    assert_identical(first, second)
    assert first.lower.shape == second.lower.shape
    np.testing.assert_array_equal(first.times, second.times)
    for name in ("grid", "states", "converged", "time_unit", "unit", "failures"):
        assert repr(getattr(first, name)) == repr(getattr(second, name)), name


def assert_is_the_sweep(chain, grid, query):
    """Returns how both ended."""
    swept = ending(lambda: im.sweep(lambda **point: query(chain.with_parameters(**point)), grid))
    result, messages = ending(lambda: query(chain.across(grid)))
    assert_same_sweep(result, swept[0])
    assert messages == swept[1]
    return result, messages


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("chain", CHAINS)
def test_every_query_on_every_kind_of_chain_is_the_sweep_bit_for_bit(chain, query):
    result, _ = assert_is_the_sweep(CHAINS[chain](), GRID, QUERIES[query])
    # Phases that repeat have no limit, and at a=0 the evidence may be impossible.
    has_no_limit = "phase" in chain and query == "times and a limit"
    assert all(has_no_limit or (query, p["a"]) == ("posterior", 0) for p, _ in result.failures)


@pytest.mark.parametrize("query", ["label", "inexact function", "hitting_time", "jumps"])
@pytest.mark.parametrize("chain", ["in hours, from a law", "discrete", "phased"])
def test_constant_unknowns_are_the_sweep_bit_for_bit(chain, query):
    chain = CHAINS[chain]().with_initial("new").homogeneous()
    result, _ = assert_is_the_sweep(chain, {"b": [0.25], "a": [(0.1, 0.12), 0.3]}, QUERIES[query])
    assert not result.failures


def test_a_chain_from_a_file_can_be_a_phase(tmp_path):
    (path := tmp_path / "pump.csv").write_text("from,to,lower,upper\ndown,up,1,2\nup,down,0,1\n")
    chain = im.PhasedChain([(PUMP, 1), (im.read(path, kind="rates"), math.inf)])
    result, _ = assert_is_the_sweep(chain, GRID, methodcaller("time_average", "down", [2, 5]))
    assert result.converged


def test_times_may_be_timedeltas():
    pumps = continuous(time_unit="h").across(GRID)
    half_a_day = datetime.timedelta(hours=12)
    assert_same_sweep(pumps.probability("bad", half_a_day), pumps.probability("bad", 12))


def test_both_bounds_have_the_closed_form_of_two_states():
    grid = {"a": [(0.5, 2), (0, 1), (3, 3)], "b": np.array([[0.25, 1], [4, 8]])}

    def down(fail, repair):
        return fail * -mpmath.expm1(-mpmath.mpf(fail + repair)) / (fail + repair)

    lower = [[down(a[0], b[1]) for b in grid["b"].tolist()] for a in grid["a"]]
    upper = [[down(a[1], b[0]) for b in grid["b"].tolist()] for a in grid["a"]]
    assert_encloses(PUMP.across(grid).probability("down", 1), lower, upper, rtol=1e-15)


def test_constant_unknowns_have_their_closed_form_which_is_narrower():
    """With one rate r for both stages, the job is in the second at time 1 with r exp(-r)."""
    job = im.ContinuousChain.from_transitions([(1, 2, A), (2, 3, A)], initial=1)
    grid = {"a": [(0.5, 2), (2, 3)]}
    result = job.homogeneous().across(grid).probability(2, 1)
    at_1, at_2, at_3 = (rate * mpmath.exp(-rate) for rate in (1, 2, 3))
    assert_encloses(result, [at_2, at_3], [at_1, at_2], rtol=1e-15)
    assert_same_sweep(job.across(grid).homogeneous().probability(2, 1), result)
    assert (job.across(grid).probability(2, 1).upper > 1.05 * result.upper).all()


def test_one_side_alone_is_an_array_over_the_grid():
    for name in ("lower_expectation", "upper_expectation"):
        query = methodcaller(name, "down", 2)
        loop = [[query(PUMP.with_parameters(a=a, b=b)) for a in GRID["a"]] for b in GRID["b"]]
        assert query(PUMP.across(GRID)).tolist() == loop


def test_threads_change_no_bit_of_small_points_or_of_a_few_large_ones():
    size = 4000
    ring = [(x, (x + step) % size, rate) for x in range(size) for step, rate in [(1, A), (-7, B)]]
    large = im.ContinuousChain.from_transitions(ring)
    for chain, grid in [(PUMP, GRID), (large, {"a": [0.1, (0.2, 0.3), 1]})]:
        query = methodcaller("probability", chain.states[1], 1, atol=1e-4)
        expected, _ = assert_is_the_sweep(chain, grid, query)
        for threads in (1, 2, 3, 8):
            found = chain.across(grid).probability(chain.states[1], 1, atol=1e-4, threads=threads)
            assert_same_sweep(found, expected)


def test_failing_points_are_named_and_the_others_are_kept():
    grid = {"a": [0.5, 1.5, (-1, 0)], "b": [0.5]}
    result, (message,) = assert_is_the_sweep(discrete(), grid, QUERIES["label"])
    assert message.startswith("2 of 3 points failed, the first at a=1.5, b=0.5")
    assert [point["a"] for point, _ in result.failures] == [1.5, (-1, 0)]
    assert all(type(error) is im.ModelError for _, error in result.failures)
    assert "'new'" in str(result.failures[0][1])
    assert np.isnan(result.upper).all(axis=(1, 2)).tolist() == [False, True, True]


def test_the_result_of_a_failure_has_the_unit_of_a_hitting_time():
    result, _ = assert_is_the_sweep(
        continuous(time_unit="h"), {"a": [1, -1]}, QUERIES["hitting_time"]
    )
    assert (len(result.failures), result.unit) == (1, "h")


def test_resuming_computes_only_the_missing_points_and_matches_states_by_name():
    def elsewhere(a):
        """Another time marks the points that come from here."""
        return continuous(states=STATES[::-1]).with_parameters(a=1 / a).probability("down", 9)

    grid = {"a": [1, 0, 2]}
    earlier, _ = ending(lambda: im.sweep(elsewhere, grid))
    chain = continuous(states=STATES)
    result = chain.across(grid, resume=earlier).probability("down", 1)
    missing = chain.with_parameters(a=0).probability("down", 1)
    assert result.states == earlier.states
    assert result.upper.tolist() == [
        earlier.upper[0].tolist(),
        missing.upper[::-1].tolist(),
        earlier.upper[2].tolist(),
    ]
    assert result.evaluations == earlier.evaluations + missing.evaluations
    assert result.converged
    assert_same_sweep(chain.across(grid, resume=result).probability("down", 1), result)
    with pytest.raises(im.SweepError, match="shape"):
        chain.across(grid, resume=earlier).probability("down", [1, 2])
    with refused("another grid"):
        chain.across({"a": [1, 0]}, resume=earlier)
    with refused("resume is a dict"):
        chain.across(grid, resume=grid)


def test_missed_tolerances_get_one_warning_at_the_callers_line():
    query = methodcaller("probability", "down", 1, rtol=1e-30)
    result, (message,) = assert_is_the_sweep(PUMP, {"a": [1, 2, 3]}, query)
    assert "at 3 points" in message
    assert not result.converged
    with pytest.warns(im.ToleranceWarning) as caught:
        PUMP.across({"a": [1]}).probability("down", 1, rtol=1e-30)
    assert caught[0].filename == __file__


def slow_unless_a_is_0(values, homogeneous=False, **options):
    """At ``a=0`` nothing moves, and the answer is 1. At a range it would compute for minutes."""
    size = 20_000
    targets = np.random.default_rng(0).integers(size, size=(size, 3)).tolist()
    chain = im.ContinuousChain.from_transitions((x, y, A) for x in range(size) for y in targets[x])
    f = np.random.default_rng(1).random(size)
    f[0] = 1
    chains = (chain.homogeneous() if homogeneous else chain).across({"a": values})
    return chains.expectation(f, 3, initial=0, rtol=0, atol=1e-11, **options)


def test_each_point_has_the_whole_time_limit():
    with pytest.warns(im.ToleranceWarning, match="at 1 points, because max_seconds ran out"):
        result = slow_unless_a_is_0([(1, 2), 0], threads=1, max_seconds=0.5)
    assert result.lower[1] > 0.99


@pytest.mark.parametrize(
    ("threads", "homogeneous"), [(1, False), (2, False), (8, False), (2, True)]
)
def test_ctrl_c_stops_endless_points_and_keeps_the_finished_ones(threads, homogeneous, monkeypatch):
    def press_once_two_are_done(_, done):
        if done == 2:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Progress, "count", press_once_two_are_done)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            slow_unless_a_is_0([0, 0, (1, 2), (1, 3), (1, 4)], homogeneous, threads=threads)
    finally:
        signal.signal(signal.SIGINT, previous)
    result = caught.value.result
    assert np.isnan(result.lower).tolist() == [False, False, True, True, True]
    assert (result.lower[:2] > 0.99).all()
    assert (result.failures, result.converged) == ([], False)


def test_progress_counts_points_when_asked(capsys):
    PUMP.across(GRID).probability("down", 1)
    assert capsys.readouterr().err == ""
    PUMP.across(GRID).probability("down", 1, progress=True)
    assert "/6" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("grid", "mention"),
    [
        ({}, "dict"),
        ({A: [1]}, "names"),
        ({"c": [1]}, "unknown parameter 'c'"),
        ({"a": 1}, "list of values"),
        ({"a": []}, "no values for 'a'"),
        ({"a": [(1, 2), (2, 1)]}, "parameter 'a' lies in [2.0, 1.0]"),
        ({"a": [1, math.nan]}, "parameter 'a' lies in [nan, nan]"),
        ({"a": [1, (0, math.inf)]}, "finite ends"),
        ({"a": [(1, 2, 3)]}, "(low, high) pair"),
        ({"a": [[(1, 2), (3, 4)]]}, "give a number"),
        ({"a": ["1"]}, "parameter 'a' is '1'"),
        ({"a": [1, None]}, "is None"),
        ({"a": np.ma.array([1.0, 2.0], mask=[False, True])}, "is None"),
        ({"a": [B]}, "no single value"),
        ({"a": range(4000), "b": range(4000)}, "16,000,000 points"),
    ],
)
def test_a_bad_grid_is_refused_at_once(grid, mention):
    with refused(mention):
        PUMP.across(grid)


@pytest.mark.parametrize(
    ("query", "mention"),
    [
        (methodcaller("probability", "dwon", 1), "did you mean 'down'"),
        (methodcaller("probability", "down", 1, witness=True), "keeps no witnesses"),
        (methodcaller("probability", "down", 1, rtol=-1), "rtol"),
        (methodcaller("probability", "down", 1, threads=10**6), "threads"),
        (methodcaller("probability", "down", 1, initial="dwon"), "dwon"),
        (methodcaller("homogeneous"), "lumped chain"),
    ],
)
def test_what_no_point_could_answer_is_refused_once(query, mention):
    with pytest.raises(im.ModelError, match=mention) as caught:
        query(lumped(continuous()).across(GRID))
    assert type(caught.value) is im.ModelError


def test_an_unknown_option_is_a_type_error():
    with pytest.raises(TypeError, match="unknown option 'rtoll'"):
        PUMP.across(GRID).probability("down", 1, rtoll=1)


def test_later_changes_to_the_lists_reach_no_grid():
    values = [1, 2]
    pumps = PUMP.across({"a": values})
    values.append(3)
    pumps.hitting_time("down").grid["a"].append(4)
    assert pumps.hitting_time("down").grid == {"a": [1, 2]}


def test_batches_give_the_same_bits_in_another_process():
    batches = [phased().across(GRID), PUMP.homogeneous().across(GRID)]
    query = QUERIES["probability"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for batch, result in zip(batches, pool.map(query, batches), strict=True):
            assert_same_sweep(result, query(batch))
