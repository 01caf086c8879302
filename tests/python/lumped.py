"""Large chains whose exact bounds are those of small precise ones.

Components of one group are interchangeable, so only the number that are down matters. Where more
components down is always worse, the bounds are attained at the extreme rates.
"""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from scipy import sparse

import imarkov as im

#: Each squaring costs one of these bits, which leaves far more than the checks resolve.
BITS = 224
ONE = 1 << BITS
#: Over a step of 2^-12 mean holding times, the series ends below 1e-55.
STEP_BITS, TERMS = 12, 13

fractions = np.vectorize(Fraction, otypes=[object])


def exact(rates, t, final=0, reward=0, until=False, discount_rate=0):
    """E[final(X_t) + the integral of reward] from each state, by squaring in fixed point."""
    n = len(rates)
    running = ~np.broadcast_to(until, n)
    generator = np.zeros((n + 1, n + 1), object)
    generator[:n, :n] = fractions(rates * running[:, None])
    generator[range(n), range(n)] -= generator[:n].sum(axis=1) + Fraction(discount_rate)
    generator[:n, n] = fractions(reward * running.astype(float))
    power = _exponential(tuple(map(tuple, generator * Fraction(t))))
    return (power @ np.append(fractions(np.ones(n, object) * final), 1))[:n] * Fraction(1, ONE)


@cache
def _exponential(rows):
    generator = np.array(rows, object)
    squarings = math.ceil(abs(generator).sum(axis=1).max()).bit_length() + STEP_BITS
    step = np.vectorize(int, otypes=[object])(generator * Fraction(ONE, 1 << squarings))
    power = term = np.identity(len(rows), object) * ONE
    for k in range(1, TERMS):
        term = (term @ step >> BITS) // k
        power = power + term
    for _ in range(squarings):
        power = power @ power >> BITS
    return power


@dataclass(frozen=True)
class Group:
    size: int
    failure: float
    repair: float


class Plant:
    """Independent components. Bit k of a state says that component k is down.

    A lump counts those that are down in each group.
    """

    def __init__(self, *groups):
        self.groups = groups
        members = [group for group in groups for _ in range(group.size)]
        self.states = np.arange(1 << len(members))
        is_down = self.states[:, None] >> np.arange(len(members)) & 1
        self.failures = self._flips((1 - is_down) * [member.failure for member in members])
        self.repairs = self._flips(is_down * [member.repair for member in members])
        self.rates = self.failures + self.repairs
        self.down = is_down.sum(axis=1)

        self._shape = [group.size + 1 for group in groups]
        parts = np.split(is_down, np.cumsum([group.size for group in groups])[:-1], axis=1)
        self.lump = np.ravel_multi_index([part.sum(axis=1) for part in parts], self._shape)
        self.counts = np.array(list(itertools.product(*map(range, self._shape))))
        self.lump_down = self.counts.sum(axis=1)

    def _flips(self, rates):
        sources, bits = np.nonzero(rates)
        places = sources, sources ^ 1 << bits
        return sparse.csr_array((rates[sources, bits], places), shape=(len(rates),) * 2)

    def chain(self, **options):
        """Every rate within a quarter, which keeps the ends exact."""
        return im.ContinuousChain.from_matrix(self.rates, relative=1 / 4, **options)

    def lumped(self, failure_factor=1, repair_factor=1):
        rates = np.zeros((len(self.counts),) * 2)
        for k, group in enumerate(self.groups):
            stride = math.prod(self._shape[k + 1 :])
            for x, down in enumerate(self.counts[:, k]):
                if down < group.size:
                    rates[x, x + stride] = (group.size - down) * group.failure * failure_factor
                if down > 0:
                    rates[x, x - stride] = down * group.repair * repair_factor
        return rates

    def extremes(self):
        """The best and the worst lumped rates of `chain`."""
        return self.lumped(3 / 4, 5 / 4), self.lumped(5 / 4, 3 / 4)

    def unreliability(self, down, t):
        """For each lump, the bounds on the chance that so many are ever `down` together."""
        failed = self.lump_down >= down
        return np.array([exact(rates, t, failed, until=failed) for rates in self.extremes()])

    def unavailability(self, down, t):
        """For each lump, the bounds on the share of time that so many are `down`."""
        totals = [exact(rates, t, reward=self.lump_down >= down) for rates in self.extremes()]
        return np.array(totals) / Fraction(t)


#: Seven and a half years, in hours.
LIFE = 2**16


def stiff_plant(pumps=8):
    """Pumps that fail yearly and take a shift to repair, and two links that return in seconds."""
    return Plant(Group(pumps, 2**-13, 2**-3), Group(2, 2**-4, 2**10))
