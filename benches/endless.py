"""Mean times and long runs under proof tests that repeat for ever."""

import math
from functools import reduce

import numpy as np
import scipy.sparse as sp
from scipy.linalg import expm

import imarkov as im
from harness import Row, benchmark, timed
from peers import assert_agree, generator

CHANNELS, DOWN_TO_FAIL, YEAR, COVERAGE = 5, 4, 8760, 0.9
#: What a channel can be. The last is a fault that only an overhaul finds.
WORKING, UNDETECTED, DETECTED, LATENT = CONDITIONS = range(4)


def channel(index):
    rates, weakness = np.zeros((4, 4)), 1 + 0.3 * index
    rates[WORKING, [UNDETECTED, DETECTED, LATENT]] = weakness * np.array([2e-6, 2e-5, 2e-7])
    rates[[DETECTED, LATENT], WORKING] = 1 / 12, 1.5e-5
    return sp.csr_array(rates)


def plant():
    """Its rates, its yearly test, and the states in which it has failed."""
    test = np.eye(len(CONDITIONS))
    test[UNDETECTED, [WORKING, UNDETECTED]] = COVERAGE, 1 - COVERAGE
    rates = reduce(sp.kronsum, map(channel, range(CHANNELS)))
    down = reduce(np.add.outer, [np.array(CONDITIONS) != WORKING] * CHANNELS, 0).ravel()
    return sp.csr_array(rates), reduce(np.kron, [test] * CHANNELS), down >= DOWN_TO_FAIL


def one_year(drift, test, reward):
    """The dense transition matrix of a year and its test, and what the year earns."""
    flow = expm(YEAR * np.block([[drift, reward[:, None]], [np.zeros((1, len(reward) + 1))]]))
    return flow[:-1, :-1] @ test, flow[:-1, -1]


def mean_time(drift, test, failed):
    working = np.ix_(~failed, ~failed)
    matrix, lived = one_year(drift[working], test[working], np.ones(sum(~failed)))
    return np.linalg.solve(np.eye(len(lived)) - matrix, lived)[0]


def long_run(drift, test, failed):
    matrix, downtime = one_year(drift, test, failed / YEAR)
    balance = matrix.T - np.eye(len(matrix))
    balance[0] = 1
    return np.linalg.solve(balance, np.eye(len(matrix))[0]) @ downtime


@benchmark
def proof_tested():
    rates, test, failed = plant()

    def tested(**widening):
        year = im.ContinuousChain.from_matrix(rates, initial=0, **widening)
        return im.PhasedChain([(year, YEAR), im.DiscreteChain.from_matrix(test)], repeat=math.inf)

    chain, nominal, drift = tested(relative=0.5), tested(), generator(rates).toarray()
    for name, ask, precisely in [
        ("MTTF", lambda chain: chain.hitting_time(failed), mean_time),
        ("long-run PFDavg", lambda chain: chain.time_average(failed, math.inf), long_run),
    ]:
        ours, bounds = timed(lambda ask=ask: ask(chain))
        peer, value = timed(lambda precisely=precisely: precisely(drift, test, failed))
        assert_agree(ask(nominal), [value] * 2, rtol=1e-5)
        assert bounds.converged and bounds.lower < value < bounds.upper
        yield Row(f"{name} of 1,024 proof-tested states / dense expm, nominal", ours, peer)
