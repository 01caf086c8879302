"""The optical link, lumped chains, long records of observations and logs of events."""

import math
from functools import partial

import numpy as np
import pandas as pd

import imarkov as im
import optical
from harness import Row, benchmark, in_fresh_process, timed, with_peak_memory
from peers import assert_agree


def euler_limits(states, channels, width, load, f):
    """The published procedure for any policy: steps of 1 / (4λ) until the spread is 1e-3 of the value."""
    narrow, wide, empty = np.array(states).T
    shared = channels // width - wide - empty
    gaps = shared * width - narrow
    position = {state: x for x, state in enumerate(states)}
    # A move that leaves the states has the rate 0, so it may as well stay.
    moves = [(0, 1, -1), (0, -1, 1), (1, 0, -1), (1, 0, 0), (-1, 0, 1), (-1, 0, 0)]
    targets = np.array(
        [
            [
                position.get(tuple(map(sum, zip(s, move, strict=True))), x)
                for x, s in enumerate(states)
            ]
            for move in moves
        ]
    )
    takes_wide, takes_narrow = load * (empty > 0), load * (empty + gaps > 0)
    opens = takes_narrow * (gaps == 0), takes_wide
    alone = np.maximum(0, 2 * shared - narrow), np.minimum(shared, gaps // (width - 1))
    step = 1 / (4 * (takes_wide + takes_narrow + narrow + wide).max())

    def lower(v):
        while np.ptp(v) > 1e-3 * abs(v.max() + v.min()) / 2:
            for _ in range(16):
                gain = v[targets] - v
                drift = (
                    takes_wide * gain[0]
                    + wide * gain[1]
                    + takes_narrow * gain[3]
                    + narrow * gain[5]
                )
                for (low, high), lead in [(opens, gain[2] - gain[3]), (alone, gain[4] - gain[5])]:
                    drift += np.minimum(low * lead, high * lead)
                v = v + step * drift
        return (v.max() + v.min()) / 2

    return lower(f), -lower(-f)


@benchmark
def optical_link():
    link = 80, 4, 28
    chain = optical.reduced(*link)
    for event in optical.EVENTS:
        f = chain.labels[event].astype(float)
        peer, expected = timed(partial(euler_limits, chain.states, *link, f))
        averaging, average = timed(partial(chain.time_average, event, math.inf))
        limiting, limit = timed(partial(chain.probability, event, math.inf))
        assert average.converged and limit.converged
        assert_agree(limit, expected, rtol=5e-3)
        assert limit.lower <= average.lower + average.lower_error
        assert limit.upper >= average.upper - average.upper_error
        label = f"80 channels, {event}, {{}} / Euler to 1e-3"
        yield Row(label.format("long-run average"), averaging, peer, speedup=10)
        yield Row(label.format("limit"), limiting, peer)


def blocking(channels, load):
    def build_and_answer():
        chain = optical.reduced(channels, 4, load)
        seconds, answers = timed(lambda: [chain.time_average(e, math.inf) for e in optical.EVENTS])
        assert all(bounds.converged for bounds in answers)
        return seconds, len(chain.states)

    peak, (seconds, states) = with_peak_memory(build_and_answer)
    return seconds, peak, states


@benchmark
def wide_optical_link():
    small_time, small_peak, few = in_fresh_process(blocking, 80, 28)
    time, peak, many = in_fresh_process(blocking, 160, 56)
    assert many == 35_301
    label = "160 channels, both blockings, {} / as many states at 80"
    yield Row(label.format("time"), time, small_time * many / few)
    yield Row(label.format("memory"), peak, small_peak * many / few, unit="B")


@benchmark
def lumped():
    link = 64, 4, 22, "random"
    detailed, direct = optical.detailed(*link), optical.reduced(*link)
    chain = detailed.lump(partial(optical.counts, channels=64, width=4))
    ours, bounds = timed(lambda: chain.probability("wide blocked", 1, rtol=1e-4))
    peer, expected = timed(lambda: direct.probability("wide blocked", 1, rtol=1e-4))
    assert_agree(bounds, [*expected], rtol=2e-4)
    yield Row("64 channels at t = 1, lumped / written with parameters", ours, peer)


def forward_filter(matrix, likelihoods):
    law = np.eye(len(matrix))[0]
    for likelihood in likelihoods:
        law = law @ matrix * likelihood
        law /= law.sum()
    return law


@benchmark
def posterior():
    rng = np.random.default_rng(0)
    matrix, symbols = rng.dirichlet(np.ones(10), 10), list(rng.random((4, 10)))
    likelihoods = [symbols[i] for i in rng.integers(0, 4, 100_000)]
    record = list(enumerate(likelihoods, 1))
    chain = im.DiscreteChain.from_matrix(matrix, relative=0.1, initial=0)
    ours, bounds = timed(lambda: chain.posterior({1}, len(record), record))
    peer, law = timed(lambda: forward_filter(matrix, likelihoods))
    assert bounds.converged and bounds.lower < law[1] < bounds.upper
    yield Row("filter, 100,000 observations / precise NumPy filter", ours, peer)
    # Far from the end of a record an imprecise chain's smoothed bounds are vacuous, and so cheap.
    chain = im.DiscreteChain.from_matrix(matrix, initial=0)
    short, _ = timed(lambda: chain.posterior({1}, range(1_000), record[:1_000]))
    long, bounds = timed(lambda: chain.posterior({1}, range(10_000), record[:10_000]))
    assert bounds.converged
    yield Row(
        "precise smoothing at 10,000 times / ten records of 1,000", long, 10 * short, cost=1.5
    )


def shuffled_log(rows, units):
    """Each unit moves among eight states, at times within five years."""
    rng = np.random.default_rng(0)
    seconds = rng.choice(5 * 365 * 86_400, rows, replace=False)
    return pd.DataFrame(
        {
            "unit": rng.integers(0, units, rows),
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(seconds, unit="s"),
            "state": rng.integers(0, 8, rows),
        }
    )


def sort_and_crosstab(log):
    """Only the counts: this checks nothing, and doesn't add up the times."""
    log = log.sort_values(["unit", "since"])
    continues = log["unit"].to_numpy()[1:] == log["unit"].to_numpy()[:-1]
    states = log["state"].to_numpy()
    return pd.crosstab(states[:-1][continues], states[1:][continues])


@benchmark
def event_log():
    numbered, end = shuffled_log(1_000_000, 100_000), pd.Timestamp("2025-01-01")
    named = numbered.assign(
        unit="unit " + numbered["unit"].astype(str), state="grade " + numbered["state"].astype(str)
    )
    options = {"id": "unit", "time": "since", "state": "state", "end": end, "time_unit": "d"}
    for names, log in [("integers", numbered), ("strings", named)]:
        ours, chain = timed(partial(im.ContinuousChain.from_log, log, **options, confidence=0.95))
        peer, counts = timed(partial(sort_and_crosstab, log))
        log = log.sort_values("since")
        stays = log.groupby("unit")["since"].shift(-1).fillna(end) - log["since"]
        days = (stays / pd.Timedelta(days=1)).groupby(log["state"]).sum()
        expected = im.ContinuousChain.from_counts(counts, days, confidence=0.95)
        first = {chain.states[0]}
        np.testing.assert_allclose(chain.upper_operator(first), expected.upper_operator(first))
        yield Row(f"from_log, a million rows of {names} / sort and crosstab", ours, peer, cost=3)
