"""What a capable user would write without imarkov, and checks that both sides agree."""

import numpy as np
from scipy import sparse
from scipy.integrate import solve_ivp

import reference_data
from harness import Skip


def load_case(name):
    if reference_data.folder() is None:
        raise Skip(reference_data.MISSING)
    return reference_data.load_case(name)


def assert_agree(ours, theirs, rtol, atol=0.0):
    """Compare two arrays, or Bounds with a (lower, upper) pair."""
    np.testing.assert_allclose([*ours], theirs, rtol=rtol, atol=atol)


def generator(rates):
    return sparse.csr_array(rates - sparse.diags_array(rates.sum(axis=1)))


def lower_rate_operator(rates, relative):
    """For rates within ±relative: the nominal drift, less each transition's worst deviation."""
    rates = sparse.coo_array(rates)
    edges, ones = np.arange(rates.nnz), np.ones(rates.nnz)

    def incidence(values, states):
        return sparse.csr_array((values, (edges, states)), shape=(rates.nnz, rates.shape[0]))

    nominal = generator(rates)
    rises = incidence(ones, rates.col) - incidence(ones, rates.row)
    deviations = incidence(relative * rates.data, rates.row).T.tocsr()
    return lambda v: nominal @ v - deviations @ np.abs(rises @ v)


def runge_kutta_bounds(lower_operator, f, t):
    def lower(f):
        options = {"t_eval": [t], "rtol": 1e-6, "atol": 1e-14}
        return solve_ivp(lambda _, v: lower_operator(v), (0, t), f, "RK45", **options).y[:, -1]

    return np.array([lower(f), -lower(-f)])


def lower_transition_operator(matrix, relative):
    """For rows of equal length within ±relative: spare mass goes to the lowest values first."""
    shape = matrix.shape[0], -1
    targets, weights = matrix.indices.reshape(shape), matrix.data.reshape(shape)

    def apply(v):
        order = np.argsort(v[targets], axis=1)
        room = 2 * relative * np.take_along_axis(weights, order, axis=1)
        given = np.clip(relative - (room.cumsum(axis=1) - room), 0, room)
        values = v[np.take_along_axis(targets, order, axis=1)]
        return (1 - relative) * (matrix @ v) + (given * values).sum(axis=1)

    return apply
