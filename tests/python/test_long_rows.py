"""Polytopes whose rows are so long that floats guess their least corners."""

import numpy as np
import pytest
from scipy.optimize import linprog

import imarkov as im

STATES = 14


@pytest.mark.parametrize("whole", [False, True], ids=["generic", "with ties"])
@pytest.mark.parametrize("cuts", [1, 5, 40])
def test_three_steps_equal_those_of_a_linear_program(cuts, whole):
    rng = np.random.default_rng(cuts)
    weights, f = rng.normal(size=(STATES, cuts, STATES)), rng.normal(size=STATES)
    if whole:
        weights, f = weights.round(), f.round()
    bounds = np.ceil(16 * weights.mean(axis=2) + 0.5) / 16
    high = np.full((STATES, STATES), 0.25)
    constraints = dict(enumerate(zip(weights, bounds, strict=True)))
    chain = im.DiscreteChain.from_constraints(0 * high, high, constraints)

    expected = f
    for _ in range(3):
        programs = (
            linprog(expected, A, b, np.ones((1, STATES)), 1, (0, 0.25))
            for A, b in constraints.values()
        )
        expected = np.array([program.fun for program in programs])
    found = chain.expectation(f, 3, rtol=1e-10)
    assert found.converged
    np.testing.assert_allclose(found.lower, expected, rtol=0, atol=1e-9)
