"""Dynamic fault trees against Storm, and shared repair crews. Each rate is within a factor of 3."""

import math
import multiprocessing
import time

import imarkov as im
import models
import reference_data
from harness import Row, Skip, benchmark, in_fresh_process, timed, with_peak_memory

#: Each tree, and how many times faster than Storm its bounds should come.
TREES = {"storm/hecs_3_2_2_np": 30, "dftcalc/ftpp_standard": 1, "dftcalc/ftpp_large": 1}
STORM_SECONDS = 25

COMPONENTS, CREWS, LIFE = 25, 2, 1e5
CREW_SECONDS, CREW_BYTES = 30, 2e9


def storm_unreliability(path):
    """Its seconds, reading included, and its one number."""
    import stormpy
    import stormpy.dft

    start = time.perf_counter()
    tree = stormpy.dft.prepare_for_analysis(stormpy.dft.load_dft_galileo_file(path))
    (value,) = stormpy.dft.analyze_dft(tree, stormpy.parse_property('Pmax=? [F<=1 "failed"]'))
    return time.perf_counter() - start, value


def within_limit(path):
    """Storm's seconds and its number, or the limit and None."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(storm_unreliability, [path]).get(STORM_SECONDS)
        except multiprocessing.TimeoutError:
            return STORM_SECONDS, None


@benchmark
def dynamic_trees():
    if reference_data.folder() is None:
        raise Skip(reference_data.MISSING)
    try:
        import stormpy.dft  # noqa: F401 (only to see that it is there)
    except ImportError:
        raise Skip("stormpy isn't installed") from None
    for name, speedup in TREES.items():
        path = str(reference_data.folder().parent / "public" / "trees" / f"{name}.dft")
        ours, bounds = timed(
            lambda path=path: im.read(path, factor=3).hitting_probability("failed", 1)
        )
        theirs, value = within_limit(path)
        assert bounds.converged and (value is None or bounds.lower < value < bounds.upper)
        label = f"{name}, unreliability" + (", Storm unfinished" if value is None else "")
        yield Row(label, ours, theirs, speedup=speedup)


def plant_with_crews(down, query, t):
    """The seconds and the bytes of building the plant and asking it."""

    def ask():
        rates = zip(*models.plant_rates(COMPONENTS), strict=True)
        units = [
            im.Component(f"unit {i}", (failure / 3, failure * 3), (repair / 3, repair * 3))
            for i, (failure, repair) in enumerate(rates)
        ]
        plant = im.System(im.AtLeast(down, *units), crews=CREWS)
        return getattr(plant, query)("failed", t, rtol=1e-3)

    start = time.perf_counter()
    memory, bounds = with_peak_memory(ask)
    assert bounds.converged
    return time.perf_counter() - start, memory


@benchmark
def shared_crews():
    """No peer solves 33 million states, so the targets are fixed amounts."""
    queries = {
        "unreliability": ("hitting_probability", LIFE),
        "long run": ("time_average", math.inf),
    }
    for down in (3, 6):
        for name, query in queries.items():
            seconds, memory = in_fresh_process(plant_with_crews, down, *query)
            label = f"{COMPONENTS} components, {CREWS} crews, {down} down, {name}"
            yield Row(label, seconds, CREW_SECONDS, cost=1)
            yield Row(f"{label}, memory", memory, CREW_BYTES, cost=1, unit="B")
