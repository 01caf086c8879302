"""Shows that a change to the code changes no bit of any result.

`record FILE` answers a broad set of queries and stores a digest of each result, with its count of
evaluations. `compare FILE` answers the same queries again, and names those that differ. Results
don't depend on the clock or on the number of threads, so any difference comes from the code.
"""

import argparse
import contextlib
import hashlib
import json
import math
import re
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import families
import imarkov as im
from builders import queue
from cpu_limit import OutOfTime, cpu_limit

_NUMBERS = ("lower", "upper", "lower_error", "upper_error", "converged", "evaluations")

#: A random query that takes longer than this while recording is left out.
_MOST_SECONDS = 0.25


def random_queries(count):
    """The campaign's cases."""
    for seed in range(count):
        case = families.case(seed)
        yield f"{case.reading}/{families.family_of(seed)}/{case.query}/{seed}", case.ask


def _random_rows(states, per_row):
    rng = np.random.default_rng(states)
    sources = np.repeat(np.arange(states), per_row)
    targets = (sources + rng.integers(1, states, len(sources))) % states
    matrix = sp.csr_array((rng.uniform(0.1, 1, len(sources)), (sources, targets)))
    return sp.csr_array(matrix / matrix.sum(axis=1)[:, None])


def _components(count):
    """Independent components whose repair rates lie on several time scales."""
    rates = np.zeros((2**count, 2**count))
    for state in range(2**count):
        for k in range(count):
            rates[state, state ^ 1 << k] = 10.0 ** (2 - k) / (1 if state >> k & 1 else 32)
    return rates


def large_chains():
    """Chains that reach the vectorised, threaded, implicit and Krylov paths, with a horizon."""
    for cls, time in ((im.ContinuousChain, 0.5), (im.DiscreteChain, 12)):
        sparse, dense = _random_rows(300, 6), _random_rows(40, 120).toarray()
        kind = cls.__name__
        yield f"{kind}-threaded", cls.from_matrix(_random_rows(2500, 5), relative=0.2), time
        yield f"{kind}-precise", cls.from_matrix(sparse), time
        yield f"{kind}-dense-ball", cls.from_ball(dense, 0.1), time
        yield f"{kind}-sparse-ball", cls.from_ball(sparse, 0.05), time
        yield f"{kind}-ball-with-zeros", cls.from_ball(sparse, 0.05, keep_zeros=True), time
        yield f"{kind}-vertices", cls.from_vertices([dense, dense[::-1, ::-1]]), time
    exits = im.ContinuousChain.from_intervals(0.5 * sparse, 2 * sparse, exit_rates=(0.9, 1.1))
    yield "exit-rates", exits, 0.3
    yield "contamination", im.DiscreteChain.from_contamination(sparse, 0.1), 12
    for relative in (0, 0.1):
        stiff = im.ContinuousChain.from_matrix(_components(5), relative=relative)
        yield f"stiff-{relative}", stiff, 1e6
    yield "long-queue", im.ContinuousChain.from_matrix(queue(200, 1.0, 3.0), relative=0.1), 20


def large_queries():
    for name, chain, time in large_chains():
        states = len(chain.states)
        f = np.random.default_rng(0).random(states)
        last = {states - 1}
        reward = im.Reward(f) + im.Jumps({0, 1}, set(range(2, states)))
        questions = {
            "expectation": partial(chain.expectation, f, [time // 2, time]),
            "within": partial(chain.hitting_probability, last, time),
            "jumps": partial(chain.accumulated, reward, time, discount_rate=0.1 / time),
            "hitting_time": partial(chain.hitting_time, last),
            "discounted": partial(chain.accumulated, reward, math.inf, discount_rate=0.1),
            "long_run": partial(chain.time_average, f, math.inf),
            "limit": partial(chain.expectation, f, math.inf),
        }
        for query, ask in questions.items():
            yield f"large/{name}/{query}", partial(ask, initial=0, rtol=1e-4)


def digest(ask):
    """Sums up every bit of what `ask` returns."""
    try:
        bounds = ask(progress=False)
    except im.ModelError:
        return "refused"
    parts = [getattr(bounds, name) for name in _NUMBERS]
    for found in (bounds.lower_witness, bounds.upper_witness):
        for witness in found if isinstance(found, tuple) else filter(None, [found]):
            parts += [witness.value, witness.error, witness.converged]
            parts += [part for length, matrix in witness for part in (length, matrix.toarray())]
    for parameters in filter(None, (bounds.lower_parameters, bounds.upper_parameters)):
        parts += parameters.values()
    data = b"".join(np.asarray(part, dtype=float).tobytes() for part in parts)
    return f"{hashlib.sha256(data).hexdigest()[:16]} after {bounds.evaluations} evaluations"


def record(queries):
    digests = {}
    for name, ask in queries:
        seconds = _MOST_SECONDS * (8 if "large/" in name else 1)
        with contextlib.suppress(OutOfTime), cpu_limit(seconds):
            digests[name] = digest(ask)
    return digests


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--cases", type=int, default=1000, help="how many random questions")
    parser.add_argument("--only", default="", help="a regular expression for the names to run")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    everything = (*random_queries(arguments.cases), *large_queries())
    queries = [(name, ask) for name, ask in everything if re.search(arguments.only, name)]
    if arguments.action == "record":
        digests = record(queries)
        arguments.file.write_text(json.dumps(digests, indent=0))
        print(f"recorded {len(digests)} of {len(queries)} queries")
        return 0
    recorded = json.loads(arguments.file.read_text())
    found = {name: digest(ask) for name, ask in queries if name in recorded}
    changed = [name for name in found if found[name] != recorded[name]]
    for name in changed[:20]:
        print(f"{name}: was {recorded[name]}, is {found[name]}")
    print(f"{len(changed)} of {len(found)} results changed")
    return bool(changed) or not found


if __name__ == "__main__":
    sys.exit(main())
