"""Typical code of a user, which must pass ``mypy --strict`` and run."""

import datetime
import math
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Unpack, assert_type

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

import imarkov as im
from imarkov.typing import Event, QueryOptions, Rate, Values


class Plant(NamedTuple):
    working: int


FAIL, REPAIR = im.Parameter(0.01, 0.02, name="fail"), im.Parameter(0.5, 2, name="repair")


def rule(state: Plant) -> Iterator[tuple[Plant, Rate]]:
    if state.working > 0:
        yield Plant(state.working - 1), state.working * FAIL
    if state.working < 2:
        yield Plant(state.working + 1), (0.5, 1)


def risk(chain: im.Chain, event: Event, **options: Unpack[QueryOptions]) -> float:
    return float(chain.hitting_probability(event, within=24, **options).upper)


def build() -> None:
    rates = np.array([[0, 0.01], [1, 0]])
    names = ["up", "down"]
    by_pair = {("up", "down"): 0.01, ("down", "up"): 1.0}
    nested = {"up": {"down": 0.01}, "down": {"up": 1.0}}
    chain = im.ContinuousChain.from_matrix(rates, relative=0.2, states=names, time_unit="h")
    assert_type(chain, im.ContinuousChain)
    im.ContinuousChain.from_matrix(sp.csr_array(rates), initial=0)
    im.ContinuousChain.from_matrix(pd.DataFrame(rates, names, names))
    im.ContinuousChain.from_matrix(nested, rewards={"cost": {"down": 50}, "output": [1, 0.5]})
    im.ContinuousChain.from_matrix({"up": {"down": 0.01}, "down": {"up": 1}})
    im.ContinuousChain.from_transitions({("up", "down"): (0.01, 0.02), ("down", "up"): (1, 1)})
    im.ContinuousChain.from_intervals(rates, 2 * rates, exit_rates=(0, [1, 2]))
    im.ContinuousChain.from_constraints(rates, 2 * rates, {0: ([[0, 1]], [0.015])})
    im.ContinuousChain.from_vertices([rates, 2 * rates])
    im.ContinuousChain.from_transitions(by_pair, labels={"failed": {"down"}})
    im.ContinuousChain.from_transitions([("up", "down", (0.01, 0.02)), ("down", "up", 1 * REPAIR)])
    im.ContinuousChain.from_paths([[("up", 700), ("down", 12.5), ("up", 300)]])
    im.ContinuousChain.from_counts(by_pair, time_spent={"up": 3450, "down": 41})
    im.DiscreteChain.from_paths([["a", "a", "b"]], confidence=0.9, allowed=[("a", "b")])
    assert_type(im.DiscreteChain.from_ball([[0.5, 0.5], [0, 1]], [0.1, 0]), im.DiscreteChain)

    plant = im.ContinuousChain.explore(Plant(2), rule, rewards={"output": lambda s: s.working})
    assert risk(plant, lambda state: state.working == 0, rtol=1e-3) < 1
    assert_type(plant.lump(lambda state: state.working > 0), im.ContinuousChain)
    tested = im.PhasedChain([(chain, datetime.timedelta(days=1)), {"down": "up"}], repeat=2)
    assert_type(tested.sample_times(), NDArray[np.float64])
    assert_type(tested.homogeneous(), im.HomogeneousChain)


def ask(pump: im.ContinuousChain) -> None:
    bounds = pump.probability("down", 24, witness=True)
    assert_type(bounds, im.Bounds)
    assert_type(bounds.lower, float | NDArray[np.float64])
    assert_type(bounds.below(0.1), im.Verdict | NDArray[np.object_])
    assert_type(bounds.to_pandas(), pd.DataFrame)
    lower, upper = bounds
    assert_type(upper - lower, Values)
    assert bounds.below(0.1) is im.Verdict.HOLDS
    if isinstance(witness := bounds.upper_witness, im.Witness):
        assert_type(witness.initial, dict[Hashable, float] | None)
        assert_type(witness[0][0], float)

    costs, start = {"down": 50}, {"up": 0.9, "down": 0.1}
    pump.expectation(costs, np.linspace(0, 1, 3), initial=start)
    pump.expectation(pd.Series(costs), [1, 2.5], initial={"up": 0.5, "down": (0.25, 0.5)})
    pump.probability(im.Not({"up"}), range(3), initial=pump.initial)
    pump.accumulated(50 * im.Reward("down") + im.Jumps(None, "down") / 2, 24)
    pump.time_average([0, 1.5], math.inf)
    pump.posterior("down", 2, [(1, {"down": 0.9, "up": 0.05}), (2, "up")])
    pump.joint_expectation(lambda x, y: x == y, [1, 2])
    pump.joint_expectation([[0, 0.5], [1, 0]], [1, 2])
    pump.with_parameters({"fail": 0.01, "repair": (1, 2)})
    pump.with_parameters({FAIL: 0.01}, repair=(1, 2))


def study(pump: im.ContinuousChain) -> None:
    def unavailability(repair: float) -> im.Bounds:
        return pump.with_parameters(repair=repair).probability("down", 24)

    with ThreadPoolExecutor(1) as pool:
        result = im.sweep(unavailability, {"repair": np.array([1.0, 2.0])}, pool)
    assert_type(result.at(repair=1), im.Sweep)
    pumps = pump.across({"fail": [0.01, (0.01, 0.02)], "repair": np.array([1.0, 2.0])})
    assert_type(pumps.hitting_time("down", threads=2), im.Sweep)
    assert_type(pumps.homogeneous(), im.ChainGrid)
    ranking = im.sensitivity(lambda chain: chain.hitting_time("down"), pump)
    assert_type(ranking["fail"].share, float)


def files(folder: Path) -> None:
    """Never run. A file's chain or system can be asked and written without a check."""
    model = im.read(folder / "plant.dft", factor=3, ranges={"pump": (1e-6, 3e-6)})
    assert_type(model.probability("failed", 24), im.Bounds | Any)
    model.write(folder / "plant.drn")
    if isinstance(model, im.Decisions):
        best: im.DecisionBounds = model.maximise().hitting_time("failed")
        print(best.policy)
    assert_type(im.components(folder / "parts.csv")["pump"], im.Component)


def costs(pump: im.ContinuousChain) -> None:
    price, ranges = im.Parameter(1, 2), {"down": (40, 60)}
    counts, prices = {"down": 2}, {"down": price}
    pump.time_average(im.Reward(counts) + im.Reward(prices), 1)
    cost = im.Reward({"up": 1, "down": price}) + (1, 2) * im.Jumps("up", "down")
    pump.accumulated(cost + price * im.Reward(ranges), discount_factor=1 / 1.06)


def comparisons(new: im.Chain, old: im.System) -> None:
    assert_type(im.compare(new, old).accumulated("down", 24, rtol=1e-2), im.Bounds)


def mistakes(pump: im.ContinuousChain) -> None:
    """Never run. Under ``--strict`` a line that mypy accepts fails for its needless comment."""
    pump.probability("down", "24")  # type: ignore[arg-type]
    pump.probability("down", 24, rtoll=1e-3)  # type: ignore[call-arg]
    pump.probability("down", 24, threads="2")  # type: ignore[arg-type]
    pump.probability(["up", "down"], 24)  # type: ignore[list-item]
    pump.expectation({"down": "50"}, 24)  # type: ignore[dict-item]
    im.ContinuousChain.from_transitions([("up", "down")])  # type: ignore[list-item]
    im.ContinuousChain.from_matrix([[0.0]], time_unit="hours")  # type: ignore[arg-type]
    pump.across({"fail": 0.01})  # type: ignore[dict-item]
    pump.probability("down", 24).lower.upper()  # type: ignore[union-attr]


def main() -> None:
    transitions = [("up", "down", FAIL), ("down", "up", REPAIR)]
    pump = im.ContinuousChain.from_transitions(transitions, initial="up")
    build()
    ask(pump)
    study(pump)
    costs(pump)
