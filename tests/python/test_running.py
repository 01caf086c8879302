"""Threads, interruption, time limits, progress, pickling and forking."""

import itertools
import math
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import imarkov as im
import models
from checks import assert_consistent, assert_identical
from sets import chain_class

both_times = pytest.mark.parametrize("discrete", [False, True], ids=["continuous", "discrete"])
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and fork")
cut_short = pytest.mark.filterwarnings("ignore::imarkov.ToleranceWarning")


@contextmanager
def python_process(script):
    command = [sys.executable, "-c", textwrap.dedent(script)]
    folder = Path(__file__).parent
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@both_times
@pytest.mark.parametrize(
    "query",
    [
        lambda chain, f, **options: chain.expectation(f, 2, rtol=1e-3, **options),
        lambda chain, f, **options: chain.hitting_time(f > 0.8, **options),
    ],
    ids=["expectation", "hitting_time"],
)
def test_the_thread_count_changes_no_bit(discrete, query):
    n = 20_000
    chain = chain_class(discrete).from_matrix(models.random_rows(n, 5), relative=0.2)
    f = np.random.default_rng(0).random(n)
    serial = query(chain, f, threads=1)
    for threads in (2, 3):
        assert_identical(query(chain, f, threads=threads), serial)


def test_one_chain_serves_several_python_threads():
    chain, times = models.power_network(), [0.001, 0.01, 0.1, 1] * 2
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda t: chain.probability("F", t), times))
    for t, answer in zip(times, answers, strict=True):
        assert_identical(answer, chain.probability("F", t))


@cut_short
def test_other_python_threads_run_during_a_query():
    query, ticks = models.endless_query(discrete=False), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(query, max_seconds=0.5, threads=1)
        while not running.done():
            time.sleep(0.001)
            ticks += 1
    # Releasing the lock only to check for signals would allow about ten ticks.
    assert ticks > 25
    assert not np.all(running.result().converged)


@posix_only
@both_times
def test_ctrl_c_stops_a_query_within_a_fifth_of_a_second(discrete):
    script = f"""
        import signal, time, models
        signal.signal(signal.SIGINT, signal.default_int_handler)
        query = models.endless_query({discrete})
        try:
            print("started", flush=True)
            query()
        except KeyboardInterrupt:
            print(time.time(), models.tutorial().probability("b", 0).upper[1])
    """
    with python_process(script) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.4)
        sent = time.time()
        process.send_signal(signal.SIGINT)
        stopped, next_answer = map(float, process.communicate(timeout=10)[0].split())
    assert stopped - sent < 0.2
    assert next_answer == 1


def cut_rows(states, cuts):
    rng = np.random.default_rng(0)
    centre = (1 - np.eye(states)) / states
    weights = rng.normal(size=(cuts, states))
    constraints = {
        x: (weights, weights @ (centre[x] - np.eye(states)[x]) + 0.02) for x in range(states)
    }
    return im.ContinuousChain.from_constraints(centre / 2, centre * 2, constraints)


def linked_parameters():
    product = math.prod(1 + im.Parameter(1, 2) for _ in range(10))
    product *= math.prod(im.Parameter(1, 2) for _ in range(6))
    return im.ContinuousChain.from_transitions([(0, 1, product), (0, 2, product)])


def endless_rule():
    return im.ContinuousChain.explore(0, lambda _: itertools.repeat((1, 0)))


@posix_only
@pytest.mark.parametrize("build", [lambda: cut_rows(100, 20), linked_parameters, endless_rule])
def test_ctrl_c_stops_building(build):
    """In processor time, which a busy machine doesn't stretch."""
    usual = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        start = time.process_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            build()
        assert time.process_time() - start < 0.5
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)


class Interrupted:
    """An object within whose code Ctrl-C arrives."""

    def __float__(self):
        raise KeyboardInterrupt

    __hash__ = __float__


@pytest.mark.parametrize(
    "transition", [(0, 1, Interrupted()), (0, Interrupted(), 1)], ids=["value", "state"]
)
def test_ctrl_c_within_an_object_is_not_taken_for_bad_input(transition):
    with pytest.raises(KeyboardInterrupt):
        im.ContinuousChain.from_transitions([transition])


@cut_short
def test_max_seconds_is_not_spent_on_counting_a_billion_phases():
    phased, start = im.PhasedChain([(models.tutorial(), 1)] * 2000, math.inf), time.process_time()
    assert not phased.probability("b", 1e9, max_seconds=0.1).converged
    assert time.process_time() - start < 1


@posix_only
def test_ctrl_c_ends_the_queries_that_a_sweep_has_started():
    script = """
        import signal, imarkov as im, models
        query = models.endless_query(False)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            im.sweep(lambda point: query(), {"point": [0]})
        except KeyboardInterrupt:
            print("stopped")
    """
    # Python waits for the sweep's threads before it exits.
    with python_process(script) as process:
        assert process.communicate(timeout=10)[0] == "stopped\n"


@pytest.mark.skipif(sys.platform != "linux", reason="counts the threads in /proc")
def test_no_pool_is_kept_for_each_number_of_threads():
    chain = im.DiscreteChain.from_matrix(models.random_rows(2000, 6))
    before = len(os.listdir("/proc/self/task"))
    for threads in range(20, 1, -1):
        chain.probability(0, 1, threads=threads)
    # The threads of a pool that is dropped end in their own time.
    deadline = time.monotonic() + 10
    while len(os.listdir("/proc/self/task")) > before + 2:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@both_times
def test_max_seconds_returns_promptly_with_a_warning(discrete):
    query, start = models.endless_query(discrete), time.perf_counter()
    with pytest.warns(im.ToleranceWarning):
        bounds = query(max_seconds=0.2)
    assert time.perf_counter() - start < 1
    assert not np.all(bounds.converged)
    assert np.all((bounds.lower >= 0) & (bounds.lower <= bounds.upper) & (bounds.upper <= 1))


@cut_short
@pytest.mark.parametrize("max_seconds", [1e-6, 0.02, 0.2])
def test_bounds_cut_short_are_still_valid(max_seconds):
    query = models.endless_query(discrete=False)
    assert_consistent(query(max_seconds=max_seconds), query(atol=1e-2))


@cut_short
@pytest.mark.parametrize(
    "query",
    [
        lambda chain, **options: chain.hitting_time(0, **options),
        lambda chain, **options: chain.time_average({0}, math.inf, **options),
        lambda chain, **options: chain.probability(0, math.inf, **options),
        lambda chain, **options: chain.accumulated({0}, 20, **options),
    ],
    ids=["hitting_time", "long run", "limit", "accumulated"],
)
def test_every_query_stays_valid_with_no_time_at_all(query):
    chain = im.ContinuousChain.from_matrix(models.random_rows(200, 4), relative=0.2, initial=1)
    hurried, patient = query(chain, max_seconds=1e-6), query(chain, rtol=1e-3)
    assert hurried.lower <= patient.lower + patient.lower_error
    assert hurried.upper >= patient.upper - patient.upper_error


@cut_short
def test_progress_draws_a_bar_on_stderr(capfd):
    models.endless_query(discrete=False)(max_seconds=0.3, progress=True)
    output = capfd.readouterr()
    assert "%" in output.err
    assert output.out == ""


@cut_short
@pytest.mark.parametrize("options", [{}, {"progress": False}], ids=["default", "off"])
def test_nothing_is_drawn_outside_a_terminal(capfd, options):
    models.endless_query(discrete=False)(max_seconds=0.3, **options)
    assert capfd.readouterr() == ("", "")


def test_pickling_keeps_names_even_when_given_as_lambdas():
    chain = models.healthy_and_sick(
        labels={"ill": lambda state: state == "sick"},
        rewards={"cost": lambda state: len(state)},
        initial={"healthy": (0.5, 1), "sick": (0, 0.5)},
    )
    copy = pickle.loads(pickle.dumps(chain))
    assert_identical(copy.probability("ill", 1), chain.probability("ill", 1))
    assert_identical(copy.accumulated("cost", 1), chain.accumulated("cost", 1))


def test_bounds_pickle():
    bounds = models.healthy_and_sick().probability("sick", [1, 2])
    assert_identical(pickle.loads(pickle.dumps(bounds)).at("sick"), bounds.at("sick"))


@posix_only
def test_a_forked_child_can_use_threads_after_its_parent_has():
    script = """
        import os, signal, numpy as np, imarkov as im, models
        chain = im.DiscreteChain.from_matrix(models.random_rows(50_000, 5), relative=0.2)
        f = np.random.default_rng(0).random(50_000)
        parent = chain.expectation(f, 5, threads=2).lower
        if os.fork() == 0:
            signal.alarm(10)
            os._exit(0 if np.array_equal(chain.expectation(f, 5, threads=2).lower, parent) else 1)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    with python_process(script) as process:
        assert process.communicate(timeout=30)[0] == "0\n"
