"""Decision processes of 100,000 states, with 3 actions and 10 successors each, within ±20%."""

import math

import numpy as np
from scipy import sparse

import imarkov as im
import models
from harness import Row, Skip, benchmark, in_fresh_process, timed, with_peak_memory
from peers import assert_agree

STATES, ACTIONS, SUCCESSORS, RELATIVE = 100_000, 3, 10, 0.2
STEPS, DISCOUNT = 100, 0.95


def matrices(states):
    return [models.random_rows(states, SUCCESSORS, seed) for seed in range(ACTIONS)]


def process(each):
    chains = (im.DiscreteChain.from_matrix(matrix, relative=RELATIVE) for matrix in each)
    return im.DiscreteDecisions.from_chains(dict(enumerate(chains)))


def events(states):
    """One state in a hundred is a goal, and one in twenty is to be avoided.

    With far fewer of those, the controller could nearly always avoid them for certain.
    """
    return np.arange(states) % 100 == 1, np.arange(states) % 20 == 2


def storm(each, formula):
    """Build the process in Storm, and return a function that maximises against both natures."""
    try:
        import stormpy
    except ImportError:
        raise Skip("stormpy is not installed") from None
    interval, states = stormpy.Interval, each[0].shape[0]
    by_state = np.arange(ACTIONS * states).reshape(ACTIONS, states).T.ravel()
    entries = sparse.vstack(each, "csr")[by_state].tocoo()
    builder = stormpy.datastructures.SparseMatrixBuilder[interval](
        rows=ACTIONS * states, columns=states, entries=entries.nnz, has_custom_row_grouping=True
    )
    values = [
        interval((1 - RELATIVE) * p, min((1 + RELATIVE) * p, 1)) for p in entries.data.tolist()
    ]
    groups = list(range(0, ACTIONS * states, ACTIONS))
    builder.add_next_values(entries.row.tolist(), entries.col.tolist(), values, groups)
    labels = stormpy.models.StateLabeling(states)
    for name, mask in [("init", np.arange(states) == 0), ("goal", events(states)[0])]:
        labels.add_label(name)
        labels.set_states(
            name, stormpy.datastructures.BitVector(states, np.flatnonzero(mask).tolist())
        )
    parts = stormpy.models.SparseModelComponents[interval](builder.build(), labels)
    model, modes = stormpy.models.SparseMdp[interval](parts), stormpy.UncertaintyResolutionMode
    return lambda: [
        stormpy.model_checking(
            model, stormpy.parse_property(formula), uncertainty_resolution_mode=mode
        ).get_value_vector()
        for mode in (modes.MINIMIZE, modes.MAXIMIZE)
    ]


@benchmark
def decisions_within():
    each, (goal, _) = matrices(STATES), events(STATES)
    peer, expected = timed(storm(each, f'Pmax=? [F<={STEPS} "goal"]'))
    controller = process(each).maximise()
    ours, bounds = timed(lambda: controller.hitting_probability(goal, STEPS))
    assert_agree(bounds, expected, rtol=2e-6)
    yield Row(f"{STEPS} steps of a controller's reachability / stormpy", ours, peer, speedup=15)


@benchmark
def decisions_ever():
    each, (goal, bad) = matrices(STATES), events(STATES)
    stays = sparse.diags_array(bad.astype(float))
    absorbed = [
        sparse.csr_array(sparse.diags_array(~bad * 1.0) @ matrix + stays) for matrix in each
    ]
    peer, expected = timed(storm(absorbed, 'Pmax=? [F "goal"]'))
    controller = process(each).maximise()
    ours, bounds = timed(lambda: controller.hitting_probability(goal, avoid=bad))
    # Storm stops when its iterates hardly change, which proves nothing.
    assert_agree(bounds, expected, rtol=1e-3)
    yield Row("a controller's unbounded reachability / stormpy", ours, peer, speedup=5)


@benchmark
def decisions_discounted():
    """Storm refuses a discount on intervals, so this is compared with the steps that it would take."""
    each, rewards = matrices(STATES), np.random.default_rng(1).random(STATES)
    controller, rate = process(each).maximise(), -math.log(DISCOUNT)
    steps = math.ceil(math.log(1e-6) / math.log(DISCOUNT))
    ours, bounds = timed(lambda: controller.accumulated(rewards, discount_rate=rate))
    peer, within = timed(lambda: controller.accumulated(rewards, steps, discount_rate=rate))
    assert_agree(bounds, [*within], rtol=1e-5)
    yield Row(f"a controller's discounted reward / {steps} of its own steps", ours, peer)


def memory_of_process(states):
    each, (goal, bad) = matrices(states), events(states)
    return with_peak_memory(lambda: process(each).maximise().hitting_probability(goal, avoid=bad))[
        0
    ]


@benchmark
def decisions_cost():
    small, large = (
        in_fresh_process(memory_of_process, states) for states in (STATES // 10, STATES)
    )
    yield Row(
        "memory of a decision process / ten times a tenth", large, 10 * small, cost=1.2, unit="B"
    )
    chain, (goal, bad) = im.DiscreteChain.from_matrix(matrices(STATES)[0], RELATIVE), events(STATES)
    controller = im.DiscreteDecisions.from_chains({"only": chain}).maximise()
    for within in (STEPS, math.inf):
        ours, peer = (
            timed(lambda model=model, within=within: model.hitting_probability(goal, within, bad))[
                0
            ]
            for model in (controller, chain)
        )
        yield Row(f"one action a state, within {within} steps / its chain", ours, peer, cost=1.5)
