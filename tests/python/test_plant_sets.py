"""Every kind of set on a stiff plant of equal components.

Its value grows with the number that are down, so each best and worst row is known.
"""

import numpy as np
import pytest

import imarkov as im
from checks import assert_encloses
from lumped import LIFE, Group, Plant, exact

Chain = im.ContinuousChain

SIZE, FAILURE, REPAIR = 9, 2**-6, 2**4
PLANT = Plant(Group(SIZE, FAILURE, REPAIR))
FAILED, LUMP_FAILED = PLANT.down >= 4, PLANT.lump_down >= 4
LOW, HIGH = 3 / 4 * PLANT.rates, 5 / 4 * PLANT.rates

# The total rates of failure and of repair, by the number that are down.
COUNTS = np.arange(SIZE + 1)
UP, DOWN = (SIZE - COUNTS) * FAILURE, COUNTS * REPAIR


def birth_death(up, down):
    return np.diag(up[:-1], 1) + np.diag(down[1:], -1)


def precise():
    return Chain.from_matrix(PLANT.rates), PLANT.lumped(), PLANT.lumped()


def intervals():
    return Chain.from_intervals(LOW, HIGH), *PLANT.extremes()


def factor():
    return Chain.from_matrix(PLANT.rates, factor=4), PLANT.lumped(1 / 4, 4), PLANT.lumped(4, 1 / 4)


def exit_rates():
    low, high = 7 / 8 * (UP + DOWN), 9 / 8 * (UP + DOWN)
    chain = Chain.from_intervals(LOW, HIGH, exit_rates=(low[PLANT.down], high[PLANT.down]))
    # The limits bind on repairs, which are far faster, and on failures where nothing is down.
    fewest, most = (UP * np.where(COUNTS, *ends) for ends in [(3 / 4, 7 / 8), (5 / 4, 9 / 8)])
    return chain, birth_death(fewest, high - fewest), birth_death(most, low - most)


def vertices():
    factors = [(1, 1), (1 / 2, 3 / 2), (2, 3 / 4)]
    matrices = [a * PLANT.failures + b * PLANT.repairs for a, b in factors]
    return Chain.from_vertices(matrices), PLANT.lumped(*factors[1]), PLANT.lumped(*factors[2])


def parameters():
    failure = im.Parameter(FAILURE / 2, 2 * FAILURE)
    repair = im.Parameter(3 / 4 * REPAIR, 3 / 2 * REPAIR)
    moves = [
        (x, x ^ 1 << k, repair if x >> k & 1 else failure)
        for x in range(1 << SIZE)
        for k in range(SIZE)
    ]
    chain = Chain.from_transitions(moves, states=range(1 << SIZE))
    return chain, PLANT.lumped(1 / 2, 3 / 2), PLANT.lumped(2, 3 / 4)


def constraints():
    is_failure = PLANT.failures.toarray() > 0
    limits = {
        x: (1.0 * is_failure[[x]], [9 / 8 * UP[PLANT.down[x]]]) for x in range((1 << SIZE) - 1)
    }
    chain = Chain.from_constraints(LOW, HIGH, limits)
    return chain, PLANT.lumped(3 / 4, 5 / 4), PLANT.lumped(9 / 8, 3 / 4)


def ball_keeping_zeros():
    shift = FAILURE / 2
    chain = Chain.from_ball(PLANT.rates, 2 * shift, keep_zeros=True)
    return chain, birth_death(UP - shift, DOWN + shift), birth_death(UP + shift, DOWN - shift)


def ball():
    # Half the radius goes from the least welcome move to a jump to the most welcome state.
    shift = 2**-22
    best, worst = birth_death(UP - shift, DOWN), birth_death(UP, DOWN - shift)
    best[1:, 0] += shift
    worst[:-1, -1] += shift
    return Chain.from_ball(PLANT.rates, 2 * shift), best, worst


KINDS = [
    precise,
    intervals,
    factor,
    exit_rates,
    vertices,
    parameters,
    constraints,
    ball_keeping_zeros,
    ball,
]
every_kind = pytest.mark.parametrize("kind", KINDS)


@every_kind
def test_unreliability_from_the_start(kind):
    chain, *extremes = kind()
    values = [exact(rates, LIFE, LUMP_FAILED, until=LUMP_FAILED)[0] for rates in extremes]
    assert_encloses(chain.hitting_probability(FAILED, within=LIFE, initial=0), *values)


@every_kind
def test_downtime_from_the_start(kind):
    chain, *extremes = kind()
    values = [exact(rates, LIFE, reward=LUMP_FAILED)[0] for rates in extremes]
    assert_encloses(chain.accumulated(FAILED, LIFE, initial=0), *values)


# A linear program in every row is too slow for all states at this size.
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind is not constraints])
def test_downtime_from_every_state(kind):
    chain, *extremes = kind()
    values = [exact(rates, LIFE, reward=LUMP_FAILED)[PLANT.lump] for rates in extremes]
    assert_encloses(chain.accumulated(FAILED, LIFE, rtol=1e-4), *values)
