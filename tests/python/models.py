"""Reference models, shared by the tests and the benchmarks."""

import itertools
import math

import numpy as np
from scipy import sparse

import imarkov as im

FALLING_SICK, RECOVERING = (1 / 52, 3 / 52), (1 / 2, 2)


def healthy_and_sick(**options):
    """Erreygers and De Bock 2017."""
    transitions = [("healthy", "sick", FALLING_SICK), ("sick", "healthy", RECOVERING)]
    return im.ContinuousChain.from_transitions(transitions, **options)


def power_network(years_per_unit=1):
    """Troffaes, Gledhill, Škulj and Blake 2015. A state names the lines that work."""
    repair = (730, 1460)
    per_year = [
        ("AB", "A", (0.32, 0.37)),
        ("AB", "B", (0.32, 0.37)),
        ("AB", "F", (0.19, 0.24)),
        ("A", "AB", repair),
        ("A", "F", (0.51, 0.61)),
        ("B", "AB", repair),
        ("B", "F", (0.51, 0.61)),
        ("F", "A", repair),
        ("F", "B", repair),
    ]
    transitions = [(x, y, (a * years_per_unit, b * years_per_unit)) for x, y, (a, b) in per_year]
    return im.ContinuousChain.from_transitions(transitions, initial="AB")


def steerable():
    """Erreygers and De Bock 2021: the upper limit of b is far above its long-run average."""
    transitions = [("a", "b", 1), ("b", "a", 10), ("b", "c", (1, 100)), ("c", "b", (1, 100))]
    return im.ContinuousChain.from_transitions(transitions, initial="a")


def switching_rate(rate=(1 / 2, 2)):
    """0 → 1 → 2. Being in 1 at a given time calls for a first rate that is slow, then fast."""
    return im.ContinuousChain.from_transitions([(0, 1, rate), (1, 2, rate)], initial=0)


def parallel_jobs(count):
    """Each job passes through two stages at a rate of its own. "second" is that all are in their second."""
    rates = [im.Parameter(1 / 2, 2, f"rate {i}") for i in range(count)]
    moves = [
        (stages, (*stages[:i], stages[i] + 1, *stages[i + 1 :]), rates[i])
        for stages in itertools.product(range(3), repeat=count)
        for i in range(count)
        if stages[i] < 2
    ]
    labels = {"second": {(1,) * count}}
    return im.ContinuousChain.from_transitions(moves, initial=(0,) * count, labels=labels)


def tutorial(**options):
    """The two states of De Bock and Krak's 2018 tutorial."""
    transitions = [
        ("a", "a", (0.4, 0.6)),
        ("a", "b", (0.4, 0.6)),
        ("b", "a", (0.1, 0.3)),
        ("b", "b", (0.7, 0.9)),
    ]
    return im.DiscreteChain.from_transitions(transitions, **options)


def epidemic():
    """De Bock, Erreygers and Krak 2021. Bit k - 1 of a state says whether person k is sick."""
    contacts = np.zeros((8, 8))
    for a, b in [(1, 2), (2, 3), (3, 4), (3, 5), (4, 5), (5, 6), (6, 7), (6, 8), (7, 8)]:
        contacts[a - 1, b - 1] = contacts[b - 1, a - 1] = 1
    sick = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)
    sick_next = np.where(sick, 0.8, 1 - 0.5 ** (sick @ contacts))[:, None, :]
    matrix = np.where(sick, sick_next, 1 - sick_next).prod(axis=2)
    labels = {f"{k + 1} is sick": sick[:, k] for k in range(8)}
    return im.DiscreteChain.from_contamination(matrix, 0.01, labels=labels, initial=1)


PROOF_TEST_INTERVAL = 8760
SAFETY_PARAMETERS = {  # (low, high, nominal), per hour
    "undetected": (1e-6 / 3, 3e-6, 1e-6),
    "detected": (1e-6, 9e-6, 3e-6),
    "beta": (0.02, 0.1, 0.05),
    "repair": (1 / 24, 1 / 4, 1 / 8),
}


def safety_rule(undetected, detected, beta, repair):
    """A state counts the channels: (working, in repair, failed but testable, untestable)."""
    failures = [(1, detected, beta / 2), (2, 0.9 * undetected, beta), (3, 0.1 * undetected, beta)]

    def moved(state, source, target, count):
        return tuple(n + count * ((k == target) - (k == source)) for k, n in enumerate(state))

    def rule(state):
        working, in_repair = state[:2]
        if working:
            for kind, rate, common in failures:
                yield moved(state, 0, kind, 1), working * (1 - common) * rate
                yield moved(state, 0, kind, working), common * rate
        if in_repair:
            yield moved(state, 1, 0, 1), in_repair * repair

    return rule


def proof_test(state):
    working, in_repair, testable, untestable = state
    return working, in_repair + testable, 0, untestable


def safety_function(needed=1, channels=2, periods=10):
    """`needed` of `channels`, proof-tested yearly, with the label "failed"."""
    parameters = {
        name: im.Parameter(low, high, name=name, nominal=nominal)
        for name, (low, high, nominal) in SAFETY_PARAMETERS.items()
    }
    chain = im.ContinuousChain.explore(
        (channels, 0, 0, 0),
        safety_rule(**parameters),
        labels={"failed": lambda state: state[0] < needed},
    )
    return im.PhasedChain([(chain, PROOF_TEST_INTERVAL), proof_test], repeat=periods)


REPAIR_SCALES = (1, 1, 1e-3, 1e-3, 1e-6, 1e-6)
FAILURE_PER_REPAIR = 1 / 32


def three_time_scales():
    """The rates of six independent components. Bit k of a state says that component k is down."""
    rates = np.zeros((64, 64))
    for state, (k, repair) in itertools.product(range(64), enumerate(REPAIR_SCALES)):
        rates[state, state ^ 1 << k] = repair if state >> k & 1 else repair * FAILURE_PER_REPAIR
    return rates


def random_rows(n, per_row, seed=0):
    """A sparse matrix with distinct random successors, no self-loops, and rows that sum to 1."""
    rng = np.random.default_rng(seed)
    # One successor from each band of offsets keeps them distinct without a search.
    band = (n - 1) // per_row
    targets = rng.integers(0, band, (n, per_row), dtype=np.int32)
    targets += 1 + band * np.arange(per_row, dtype=np.int32)
    targets += np.arange(n, dtype=np.int32)[:, None]
    targets %= n
    targets.sort(axis=1)
    weights = rng.uniform(0.1, 1, (n, per_row))
    weights /= weights.sum(axis=1, keepdims=True)
    starts = per_row * np.arange(n + 1, dtype=np.int32)
    return sparse.csr_array((weights.ravel(), targets.ravel(), starts), shape=(n, n))


def queue(n, arrival, service):
    """The rates of a birth-death queue with n states."""
    diagonals = [np.full(n - 1, float(service)), np.full(n - 1, float(arrival))]
    return sparse.csr_array(sparse.diags(diagonals, offsets=[-1, 1]))


def queue_emptying_times(n, arrival, service):
    """Mean times to state 0: the way down from k takes a geometric sum over the states above."""
    above = np.arange(n - 1, 0, -1)
    steps = -np.expm1(above * math.log(arrival / service)) / (service - arrival)
    return np.concatenate([[0], np.cumsum(steps)])


def tandem(n, arrival=0.9, first=1.0, second=1.1):
    """The rates of two queues in series. State n i + j has i in the first and j in the second."""
    up, same = sparse.diags([np.ones(n - 1)], offsets=[1]), sparse.identity(n)
    moves = [(arrival, up, same), (first, up.T, up), (second, same, up.T)]
    return sparse.csr_array(sum(rate * sparse.kron(a, b, format="csr") for rate, a, b in moves))


def endless_query(discrete):
    """A function of query options that would compute for minutes."""
    n = 20_000
    f = np.random.default_rng(0).random(n)
    if discrete:
        ring = sparse.csr_array(sparse.diags([0.5] * 3, offsets=[0, 1, 1 - n], shape=(n, n)))
        chain = im.DiscreteChain.from_matrix(ring, relative=0.2)
        return lambda **options: chain.expectation(f, 10**7, **options)
    chain = im.ContinuousChain.from_matrix(random_rows(n, 5), relative=0.2)
    return lambda **options: chain.expectation(f, 3, **{"rtol": 0, "atol": 1e-10} | options)


def plant_rates(components):
    """The rates of failure and of repair of unlike components."""
    rng = np.random.default_rng(1)
    return [10 ** rng.uniform(low, high, components) for low, high in [(-6, -3), (-2, 0)]]


def plant(components, down, switching=False, rates=None):
    """Components with two repair crews that serve by priority. Returns the rates and the failures.

    Bit k of a state says that component k is down, and the plant has failed while `down` or more
    are. With `switching`, each failure is followed by a switch-over at 1,000 an hour, in the upper
    half of the states, during which one failure fewer is enough.
    """
    if rates is None:
        rates = plant_rates(components)
    n = 1 << components
    states = np.arange(n << switching, dtype=np.int32)
    is_settled, offset = states < n, n * switching
    waiting = np.zeros(len(states), int)
    moves = [(states[~is_settled], states[~is_settled] - n, 1e3)]
    for k, (failure, repair) in enumerate(zip(*rates, strict=True)):
        is_down = states >> k & 1 == 1
        working, served = states[~is_down], states[is_down & is_settled & (waiting < 2)]
        moves += [(working, working | 1 << k | offset, failure), (served, served ^ 1 << k, repair)]
        waiting += is_down
    sources, targets = (np.concatenate([move[end] for move in moves]) for end in (0, 1))
    entries = np.concatenate([np.full(len(move[0]), move[2]) for move in moves])
    matrix = sparse.csr_array((entries, (sources, targets)), shape=(len(states),) * 2)
    return matrix, waiting + ~is_settled >= down
