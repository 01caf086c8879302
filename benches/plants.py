"""Models that are large, stiff and imprecise at once, from their start state."""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

import imarkov as im
import models
from harness import Row, Skip, benchmark, in_fresh_process, timed, with_peak_memory
from peers import assert_agree, load_case

LIFE = 1e5
BYTES_PER_TRANSITION = 50
VECTORS = 60
FRACTIONS_OF_THE_TIME = [0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1]

# Storm's work grows with the horizon, and the whole life would take it many minutes.
STORM_HORIZON = 1e3


@dataclass(frozen=True)
class Study:
    """`model` returns the rates, the failed states and the start. `products` is the target."""

    label: str
    model: Callable
    width: dict
    query: Callable
    products: int

    def prepared(self, rates, failed, start):
        """A function that answers the query on the model, with some options."""
        chain = im.ContinuousChain.from_matrix(rates, initial=start, **self.width)
        return functools.partial(self.query, chain, failed)


def workstations():
    case = load_case("cluster_N32")
    return case.matrix(), case.event("!minimum"), case.initial


def crews(components):
    return *models.plant(components, 6), 0


def switching(components):
    return *models.plant(components, 4, switching=True), 0


def unreliability(chain, failed, horizon=LIFE, **options):
    return chain.hitting_probability(failed, within=horizon, **options)


def average(chain, failed, **options):
    return chain.time_average(failed, LIFE, **options)


FIFTH = {"relative": 0.2}
STUDIES = [
    Study("cluster of 38,676", workstations, FIFTH, unreliability, 8000),
    Study("crews, 1,048,576", functools.partial(crews, 20), FIFTH, unreliability, 400),
    Study("switch-overs, 16,384", functools.partial(switching, 13), {"factor": 3}, average, 45_000),
    Study("switch-overs, 131,072", functools.partial(switching, 16), FIFTH, average, 25_000),
]


def product_time(rates):
    vector = np.random.default_rng(0).random(rates.shape[0])
    return timed(lambda: rates @ vector)[0]


def time_to_a_digit(answer, whole_time):
    """The first time limit, of those tried, at which both errors are within a tenth."""
    for fraction in FRACTIONS_OF_THE_TIME:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", im.ToleranceWarning)
            bounds = answer(threads=1, max_seconds=fraction * whole_time)
        if bounds.lower_error <= bounds.lower / 10 and bounds.upper_error <= bounds.upper / 10:
            break
    return fraction * whole_time


@benchmark
def plants():
    for study in reversed(STUDIES):
        rates, failed, start = study.model()
        answer = study.prepared(rates, failed, start)
        one, bounds = timed(lambda answer=answer: answer(threads=1))
        two, again = timed(lambda answer=answer: answer(threads=2))
        assert bounds.converged
        assert [*bounds] == [*again]
        yield Row(f"{study.label} / a product", one, product_time(rates), cost=study.products)
        yield Row(f"{study.label}, two threads / one", two, one, speedup=1.5)
        yield Row(f"{study.label}, a digit / six", time_to_a_digit(answer, one), one, cost=0.1)


def memory_of(study, model):
    """To build the chain and answer the query, beyond the nominal matrix."""
    return with_peak_memory(lambda: study.prepared(*model)(threads=1))[0]


@benchmark
def plant_memory():
    for study in reversed(STUDIES):
        rates, *_ = model = study.model()
        peak = in_fresh_process(memory_of, study, model)
        allowed = BYTES_PER_TRANSITION * rates.nnz + VECTORS * 8 * rates.shape[0]
        label = f"{study.label} / 50 B a transition, 60 vectors"
        yield Row(label, peak, allowed, cost=1, unit="B")


def storm_unreliability(rates, failed, start):
    """Build the precise chain in Storm, and return a function that computes its unreliability."""
    try:
        import stormpy
    except ImportError:
        raise Skip("stormpy is not installed") from None
    n, entries = rates.shape[0], sparse.coo_array(rates)
    builder = stormpy.datastructures.SparseMatrixBuilder[float](
        rows=n, columns=n, entries=entries.nnz
    )
    builder.add_next_values(entries.row.tolist(), entries.col.tolist(), entries.data.tolist())
    labels = stormpy.models.StateLabeling(n)
    for name, states in [("init", [start]), ("failed", np.flatnonzero(failed).tolist())]:
        labels.add_label(name)
        labels.set_states(name, stormpy.datastructures.BitVector(n, states))
    parts = stormpy.models.SparseModelComponents[float](
        builder.build(), labels, rate_transitions=True
    )
    model = stormpy.models.SparseCtmc[float](parts)
    formula = stormpy.parse_property(f'P=? [F<={STORM_HORIZON} "failed"]')
    return lambda: stormpy.model_checking(model, formula).get_value_vector()[start]


@benchmark
def plant_in_storm():
    rates, failed, start = workstations()
    peer, expected = timed(storm_unreliability(rates, failed, start))
    precise = im.ContinuousChain.from_matrix(rates, initial=start)
    assert_agree(unreliability(precise, failed, STORM_HORIZON), [expected] * 2, rtol=0, atol=1e-6)
    answer = STUDIES[0].prepared(rates, failed, start)
    ours, bounds = timed(lambda: answer(STORM_HORIZON, threads=1))
    assert bounds.lower < expected < bounds.upper
    yield Row("cluster of 38,676, unreliability at 1,000 h / stormpy, precise", ours, peer)
