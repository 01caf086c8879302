"""Comparisons, and constant parameters whose extremes lie inside their ranges."""

import math
import runpy
from pathlib import Path

import numpy as np

import imarkov as im
import models
import reference_data
from harness import Row, Skip, benchmark, timed

RUNS = 10_000
EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "hiv_cohort.py"


def net_benefits(study, points):
    """The gain at each row of `points`, which has the six chances and then the risk ratio."""
    sources, targets = ([("ABCD").index(move[end]) for move in study["MOVED"]] for end in (0, 1))
    care = np.array([*study["CARE"].values(), 0])
    alive = care > 0

    def matrices(ratio):
        moves = np.zeros((len(points), 4, 4))
        moves[:, sources, targets] = points[:, :6] * ratio
        return moves + np.eye(4) * (1 - moves.sum(axis=2))[:, :, None]

    def arm(years_of_second_drug, untreated, treated):
        law, total = np.tile([1.0, 0, 0, 0], (len(points), 1)), 0
        for year in range(1, study["YEARS"] + 1):
            is_treated = year <= years_of_second_drug
            law = np.einsum("px,pxy->py", law, treated if is_treated else untreated)
            cost = care + study["FIRST_DRUG"] + study["SECOND_DRUG"] * is_treated
            total += law @ (alive * (study["WORTH_OF_A_YEAR"] - cost / study["INTEREST"] ** year))
        return total

    both = matrices(1), matrices(points[:, 6:])
    return arm(study["YEARS_OF_SECOND_DRUG"], *both) - arm(0, *both)


@benchmark
def hiv():
    study = runpy.run_path(str(EXAMPLE))
    parameters = [*study["CHANCES"].values(), study["RISK_RATIO"]]
    ends = np.array([(each.low, each.high) for each in parameters])
    points = np.random.default_rng(0).uniform(*ends.T, (RUNS, len(ends)))
    comparison = im.compare(study["BOTH_DRUGS"], study["ONE_DRUG"])
    ours, gain = timed(lambda: comparison.accumulated("net benefit", study["YEARS"]))
    in_turn, _ = timed(lambda: [net_benefits(study, point[None]) for point in points])
    at_once, sampled = timed(lambda: net_benefits(study, points))
    assert gain.converged
    assert 0 < gain.lower < sampled.min() < sampled.max() < gain.upper
    yield Row("HIV net benefit, proved / 10,000 NumPy runs of both arms", ours, in_turn, speedup=1)
    yield Row("The same / those runs as one array", ours, at_once, speedup=1)


@benchmark
def priority_gates():
    if (folder := reference_data.folder()) is None:
        raise Skip(reference_data.MISSING)
    path = folder.parent / "public" / "trees" / "dftcalc" / "cps.dft"
    ours, bounds = timed(lambda: im.read(path, factor=3).homogeneous().probability("failed", 1))
    assert bounds.converged
    yield Row("cps.dft, 12 constants within a factor of 3 / ten seconds", ours, 10, speedup=1)


@benchmark
def interior_optima():
    jobs = models.parallel_jobs(5).homogeneous()
    general, _ = timed(lambda: models.parallel_jobs(5).probability("second", 1))
    ours, bounds = timed(lambda: jobs.probability("second", 1))
    assert bounds.converged
    assert bounds.upper - bounds.upper_error <= math.exp(-5) <= bounds.upper
    yield Row("Five constants with interior optima, to 1e-3 / the general bounds", ours, general)
