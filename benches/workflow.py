"""Sweeps, and reading large files."""

import csv
import itertools
import tempfile
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp

import imarkov as im
import models
from harness import Row, Skip, benchmark, in_fresh_process, timed, with_peak_memory
from peers import assert_agree

MACHINES, CREWS, HORIZON = 20, 2, 100.0
GRID = {"fail": np.geomspace(1e-3, 1e-2, 50), "repair": np.linspace(0.1, 0.5, 40)}


def workshop_chain():
    """The number of broken machines. The workshop is short while at least three are broken."""
    fail, repair = im.Parameter(0, 1, "fail"), im.Parameter(0, 1, "repair")
    transitions = [(n, n + 1, (MACHINES - n) * fail) for n in range(MACHINES)]
    transitions += [(n, n - 1, min(n, CREWS) * repair) for n in range(1, MACHINES + 1)]
    return im.ContinuousChain.from_transitions(
        transitions, labels={"short": lambda n: n >= 3}, initial=0
    )


def around(rate):
    return 0.8 * rate, 1.2 * rate


def workshop():
    chain = workshop_chain()

    def query(fail, repair):
        ranges = {"fail": around(fail), "repair": around(repair)}
        return chain.with_parameters(**ranges).probability("short", HORIZON)

    return query


def workshop_by_lsoda(fail, repair):
    broken = np.arange(MACHINES + 1)
    up, down = (MACHINES - broken[:-1]) * fail, np.minimum(broken[1:], CREWS) * repair

    def drift(_, v):
        rise, change = v[1:] - v[:-1], np.zeros(len(v))
        spread = 0.2 * np.abs(rise)
        change[:-1] = up * (rise - spread)
        change[1:] -= down * (rise + spread)
        return change

    def lower(f):
        return solve_ivp(drift, (0, HORIZON), f, "LSODA", rtol=1e-6, atol=1e-12).y[0, -1]

    short = (broken >= 3).astype(float)
    return lower(short), -lower(-short)


@benchmark
def sweep():
    query, points = workshop(), list(itertools.product(*GRID.values()))
    ours, result = timed(lambda: im.sweep(query, GRID, progress=False))
    loop, looped = timed(lambda: [tuple(query(*point)) for point in points])
    peer, solved = timed(lambda: [workshop_by_lsoda(*point) for point in points])
    flat = [side.ravel() for side in result]
    assert_agree(flat, np.transpose(looped), rtol=0)
    assert_agree(flat, np.transpose(solved), rtol=1e-4)
    yield Row("sweep of 2,000 points, 21 states / plain loop", ours, loop, speedup=1.5)
    yield Row("sweep of 2,000 points, 21 states / loop of LSODA", ours, peer, speedup=30)


@benchmark
def across():
    chain = workshop_chain()
    grid = {name: [around(rate) for rate in rates.tolist()] for name, rates in GRID.items()}

    def plain_loop():
        points = itertools.product(*grid.values())
        chains = (chain.with_parameters(fail=fail, repair=repair) for fail, repair in points)
        return [tuple(each.probability("short", HORIZON)) for each in chains]

    options = {"threads": 2, "progress": False}
    ours, result = timed(lambda: chain.across(grid).probability("short", HORIZON, **options))
    loop, looped = timed(plain_loop)
    assert_agree([side.ravel() for side in result], np.transpose(looped), rtol=0)
    yield Row("across 2,000 points, 21 states, two cores / plain loop", ours, loop, speedup=2)


def write_explicit(folder, n):
    """A discrete chain with ten transitions a state, in PRISM's files and in Storm's."""
    matrix = models.random_rows(n, 10).sorted_indices().tocoo()
    columns = (matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist())
    body = "".join(f"{x} {y} {p!r}\n" for x, y, p in zip(*columns, strict=True))
    texts = {
        f"prism{n}.tra": f"# Transitions (DTMC)\n{n} {matrix.nnz}\n{body}",
        f"prism{n}.lab": '0="init"\n0: 0\n',
        f"storm{n}.tra": f"dtmc\n{body}",
        f"storm{n}.lab": "#DECLARATION\ninit\n#END\n0 init\n",
    }
    for name, text in texts.items():
        Path(folder, name).write_text(text)
    return Path(folder, f"prism{n}.tra")


def read_with_peak(path):
    peak, _ = with_peak_memory(lambda: im.read(path))
    return timed(lambda: im.read(path))[0], peak


@benchmark
def reading_scales():
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_explicit(folder, n) for n in (10_000, 100_000)]
        (small_time, small_peak), (time, peak) = (
            in_fresh_process(read_with_peak, p) for p in paths
        )
    label = "reading a million transitions, {} / ten of 100,000"
    yield Row(label.format("time"), time, 10 * small_time, cost=1.5)
    yield Row(label.format("memory"), peak, 10 * small_peak, cost=1.5, unit="B")


def write_table(folder, n):
    """The path of a table with ten intervals a state."""
    matrix = models.random_rows(n, 10).tocoo()
    columns = (matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist())
    rows = (f"s{x},s{y},{rate:.6g},{2 * rate:.6g}\n" for x, y, rate in zip(*columns, strict=True))
    (path := Path(folder, f"table{n}.csv")).write_text("from,to,lower,upper\n" + "".join(rows))
    return path


def split_by_csv(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


@benchmark
def reading_tables():
    with tempfile.TemporaryDirectory() as folder:
        small, large = (write_table(folder, n) for n in (10_000, 100_000))
        small_time, _ = timed(lambda: im.read(small, kind="rates"))
        ours, chain = timed(lambda: im.read(large, kind="rates"))
        peer, rows = timed(lambda: split_by_csv(large))
    first = [float(row[2]) for row in rows[1:11] if row[0] == "s0" != row[1]]
    assert_agree(chain.lower_operator(im.Not("s0"))[:1], [sum(first)], rtol=1e-12)
    yield Row("a table of a million rows / splitting it with csv.reader", ours, peer)
    yield Row("a table of a million rows / ten of 100,000", ours, 10 * small_time, cost=1.5)


@benchmark
def reading():
    try:
        import stormpy
    except ImportError:
        raise Skip("needs stormpy") from None
    n = 100_000
    with tempfile.TemporaryDirectory() as folder:
        path, drn = write_explicit(folder, n), Path(folder, "model.drn")
        ours, chain = timed(lambda: im.read(path))
        chain.write(drn)
        files = [Path(folder, f"storm{n}.{suffix}") for suffix in ("tra", "lab")]
        explicit, model = timed(lambda: stormpy.build_model_from_explicit(*files))
        from_drn, _ = timed(lambda: stormpy.build_model_from_drn[float](drn))
        our_drn, _ = timed(lambda: im.read(drn))
    f = np.linspace(0, 1, n)
    rows = range(0, n, 1000)
    step = [sum(e.value * f[e.column] for e in model.transition_matrix.get_row(x)) for x in rows]
    assert_agree(chain.lower_operator(f)[rows], step, rtol=1e-12)
    yield Row("a million transitions, PRISM / stormpy, explicit", ours, explicit, speedup=1)
    yield Row("a million transitions, PRISM / stormpy, DRN", ours, from_drn, speedup=1)
    yield Row("a million transitions, DRN / stormpy, DRN", our_drn, from_drn)
