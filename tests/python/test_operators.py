"""Rows long enough for the vectorised kernels, with ties and zeros, against linear programs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

import imarkov as im
from models import random_rows
from polytopes import ball_minimum, box
from sets import chain_class

N = 19
both_times = pytest.mark.parametrize("discrete", [False, True], ids=["continuous", "discrete"])
both_forms = pytest.mark.parametrize(
    "form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"]
)


def random_problem(discrete, seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 5, (N, N)) * (rng.random((N, N)) < 0.6) + np.eye(N)[::-1]
    matrix = weights / weights.sum(axis=1, keepdims=True)
    if not discrete:
        np.fill_diagonal(matrix, 0)
        matrix[0] = 0
        matrix -= np.diag(matrix.sum(axis=1))
    return matrix, rng.integers(-3, 4, N) / 3


@both_times
@both_forms
@pytest.mark.parametrize("keep_zeros", [False, True])
def test_ball_equals_a_linear_program_from_tiny_to_huge_radii(discrete, form, keep_zeros):
    centre, f = random_problem(discrete, 0)
    radii = np.geomspace(5, 1e-3, N)
    chain = chain_class(discrete).from_ball(form(centre), radii, keep_zeros=keep_zeros)
    expected = [ball_minimum(discrete, x, centre[x], radii[x], keep_zeros, f) for x in range(N)]
    np.testing.assert_allclose(chain.lower_operator(f), expected, rtol=0, atol=1e-12)


@both_times
@both_forms
def test_intervals_equal_a_linear_program(discrete, form):
    centre, f = random_problem(discrete, 1)
    upper = 1.5 * np.maximum(centre, 0)
    lower = upper * np.random.default_rng(1).choice([0, 0.5], (N, N))
    chain = chain_class(discrete).from_intervals(form(lower), form(upper))
    expected = [box(discrete, x, lower[x], upper[x]).minimum(f) for x in range(N)]
    np.testing.assert_allclose(chain.lower_operator(f), expected, rtol=0, atol=1e-12)


@both_forms
def test_one_pair_of_exit_rates_bounds_every_row(form):
    rates = random_rows(N, 9).toarray()
    f = np.random.default_rng(2).integers(-3, 4, N) / 3
    lower, upper = rates / 4, 2 * rates
    chain = im.ContinuousChain.from_intervals(form(lower), form(upper), exit_rates=(0.9, 1.1))
    expected = [
        box(False, x, lower[x], upper[x]).cut([unit, -unit], [-0.9, 1.1]).minimum(f)
        for x, unit in enumerate(np.eye(N))
    ]
    np.testing.assert_allclose(chain.lower_operator(f), expected, rtol=0, atol=1e-12)


@both_times
def test_a_long_polytope_row_equals_a_linear_program(discrete):
    centre, f = random_problem(discrete, 3)
    lower, upper = np.maximum(centre, 0) / 2, 1.5 * np.maximum(centre, 0)
    a = np.random.default_rng(3).normal(size=(4, N))
    a[:, 5] = 0
    b = a @ centre[5] + 0.01
    chain = chain_class(discrete).from_constraints(lower, upper, {5: (a, b)})
    expected = box(discrete, 5, lower[5], upper[5]).cut(a, b).minimum(f)
    assert chain.lower_operator(f)[5] == pytest.approx(expected, abs=1e-9)


@given(
    lower=arrays(float, (5, 5), elements=st.floats(0, 1e3, allow_subnormal=False)),
    width=arrays(float, (5, 5), elements=st.floats(0, 1e3, allow_subnormal=False)),
    f=arrays(float, 5, elements=st.floats(-1, 1)),
)
def test_rate_intervals_take_the_worse_end_of_each_entry(lower, width, f):
    # A positive diagonal is refused where the rows could be probabilities.
    lower, width = (ends * (1 - np.eye(5)) for ends in (lower, width))
    rise = f - f[:, None]
    expected = np.minimum(lower * rise, (lower + width) * rise).sum(axis=1)
    chain = im.ContinuousChain.from_intervals(lower, lower + width)
    np.testing.assert_allclose(chain.lower_operator(f), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    "build",
    [
        lambda rows: im.ContinuousChain.from_ball(rows, 0.25),
        lambda rows: im.DiscreteChain.from_ball(rows, 0.25),
        lambda rows: im.DiscreteChain.from_contamination(rows, 0.125),
    ],
    ids=["continuous ball", "discrete ball", "contamination"],
)
def test_sets_that_reach_every_state_stay_sparse(build):
    # A dense copy would need 320 GB. Each set can move a mass of 1/8 to any state.
    n = 200_000
    rows = random_rows(n, 2)
    f = np.zeros(n)
    f[0] = 1
    elsewhere = (rows @ f == 0) & (f == 0)
    np.testing.assert_allclose(build(rows).upper_operator(f)[elsewhere], 0.125, rtol=1e-12)
