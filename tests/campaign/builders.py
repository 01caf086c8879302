"""Functions that the source of a case may call. A failure is printed with those that it needs."""

import numpy as np
import scipy.sparse as sp


def copy_reached(x, y, copy, copies):
    """The state that a copy of x enters in place of y. `copies` is prime, so this is one to one."""
    if x == y:
        return y * copies + copy
    return y * copies + ((1 + (5 * x + 3 * y) % (copies - 1)) * copy + x + 1) % copies


def split(matrix, copies):
    """Each state becomes several copies that behave alike."""
    entries, each = sp.coo_array(matrix), np.arange(copies)
    pairs = list(zip(entries.row.tolist(), entries.col.tolist(), strict=True))
    sources = np.array([x * copies + each for x, _ in pairs], int).ravel()
    targets = np.array([copy_reached(x, y, each, copies) for x, y in pairs], int).ravel()
    size = entries.shape[0] * copies
    return sp.csr_array((np.repeat(entries.data, copies), (sources, targets)), (size, size))


def split_transitions(transitions, copies):
    return [
        (x * copies + copy, copy_reached(x, y, copy, copies), value)
        for x, y, value in transitions
        for copy in range(copies)
    ]


def split_constraints(constraints, copies):
    return {
        x * copies + copy: (np.repeat(weights, copies, axis=1), bounds)
        for x, (weights, bounds) in constraints.items()
        for copy in range(copies)
    }


def split_event(event, copies):
    return {x * copies + copy for x in event for copy in range(copies)}


def split_moves(moves, copies):
    return {x * copies + i: y * copies + i for x, y in moves.items() for i in range(copies)}


def kronecker_sum(matrices):
    """The rates of independent components. The state of the last one changes fastest."""
    total = sp.csr_array((1, 1))
    for matrix in matrices:
        total = sp.kronsum(sp.csr_array(matrix), total, format="csr")
    return total


def combined(operation, functions):
    """A function of all the components, from a function of each."""
    total = np.array(functions[0])
    for function in functions[1:]:
        total = operation.outer(total, function).ravel()
    return total


def queue(states, arrival, service):
    rates = [np.full(states - 1, float(service)), np.full(states - 1, float(arrival))]
    return sp.csr_array(sp.diags(rates, offsets=[-1, 1]))


def random_graph(states, degree, decades, seed):
    """A ring with random chords, whose rates span some `decades`."""
    rng = np.random.default_rng(seed)
    sources = np.repeat(np.arange(states), degree)
    ahead = rng.integers(1, states, len(sources))
    ahead[::degree] = 1
    rates = 10 ** rng.uniform(-decades, 0, len(sources))
    return sp.csr_array((rates, (sources, (sources + ahead) % states)), (states, states))


def weighted_caps(rates, weights):
    """Constraints that no row has a greater weighted sum than it has in `rates`."""
    rows = enumerate(rates.toarray())
    return {x: ([weights * (row > 0)], [weights @ row]) for x, row in rows}


def stepwise(rates):
    """Probabilities in proportion to `rates`, where each state stays with at least a half."""
    moves = rates / (2 * rates.sum(axis=1).max())
    return sp.csr_array(moves + sp.diags(1 - moves.sum(axis=1)))


def renewal(states, first, coverage):
    """The states from `first` on return to state 0 with the probability `coverage`."""
    renewed = np.where(np.arange(states) < first, 0.0, coverage)
    returns = sp.csr_array((renewed, (np.arange(states), np.zeros(states, int))), (states, states))
    return sp.csr_array(returns + sp.diags(1 - renewed))


def random_function(states, seed):
    return np.random.default_rng(seed).random(states)


def shuffled(array):
    """A vector or a matrix, with its states in another order."""
    order = np.random.default_rng(0).permutation(array.shape[0])
    return array[order] if array.ndim == 1 else sp.csr_array(array)[order][:, order]
