"""A chain as the oracle sees it: the extreme rows of each phase, and how long each lasts."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from flint import fmpq

import exact
from exact import Leg, rational

#: Discounts that change no finite value visibly, and that turn an infinite one into a huge one.
_VANISHING_RATE, _VANISHING_PER_CYCLE = fmpq(1, 2**1200), fmpq(1, 2**500)
#: Values from here up stand for infinity.
INFINITE = 2**600
#: Over cycles, values below the first are finite, and those above the second stand for infinity.
_FINITE_OVER_CYCLES, _INFINITE_OVER_CYCLES = 2**250, 2**350
#: A time by which every chain that is drawn has come to rest, unless it oscillates.
_ETERNITY = fmpq(2**500)


class Phase(NamedTuple):
    #: The extreme rows of each state.
    rows: list
    #: None for a jump.
    duration: float | None


class Earnings(NamedTuple):
    """What is earned in each state and on each transition, until the process is stopped."""

    rates: list | None = None
    #: `{(source, target): amount}`
    jumps: dict | None = None
    stopped: frozenset = frozenset()
    discount: float = 0.0

    @property
    def may_cancel(self):
        """Whether there are both gains and losses."""
        amounts = [*(self.rates or ()), *(self.jumps or {}).values()]
        return any(amount < 0 for amount in amounts) and any(amount > 0 for amount in amounts)

    def times(self, sign):
        return self._replace(
            rates=self.rates and [sign * rate for rate in self.rates],
            jumps=self.jumps and {pair: sign * amount for pair, amount in self.jumps.items()},
        )

    def between_phases(self):
        """A jump takes no time, and staying in place is no transition."""
        moves = {(x, y): amount for (x, y), amount in (self.jumps or {}).items() if x != y}
        return Earnings(jumps=moves, stopped=self.stopped)


_NOTHING = Earnings()


@dataclass(frozen=True)
class Timeline:
    discrete: bool
    phases: list
    repeat: float = 1

    @property
    def states(self):
        return range(len(self.phases[0].rows))

    @property
    def finite_length(self):
        """The length of one run through the phases, without one that lasts for ever."""
        return sum(rational(time or 0) for _, time in self.phases if time != math.inf)

    def carry(self, values, start, end, earnings=_NOTHING):
        """The least values at `start`, given those at `end`. `None` is before the jumps at 0."""
        return exact.carry(self._legs(start, end, earnings), values)

    def total(self, time, earnings):
        """The least earnings up to `time`."""
        if time != math.inf:
            return self.carry([0] * len(self.states), None, time, earnings)
        if self.repeat == math.inf:
            totals = self._over_cycles(earnings)
            if any(_FINITE_OVER_CYCLES < abs(v) < _INFINITE_OVER_CYCLES for v in totals):
                raise exact.Undecided
            return type(totals)(v * INFINITE if abs(v) > _FINITE_OVER_CYCLES else v for v in totals)
        values, legs = self._in_last_phase(earnings), self._legs(None, self.finite_length, earnings)
        if legs and (infinite := [x for x, v in enumerate(values) if abs(v) >= INFINITE]):
            exact.check_reach(legs, values, infinite)
        return exact.carry(legs, values)

    def average(self, time, earnings):
        if time != math.inf:
            return [v / rational(time) for v in self.total(time, earnings)]
        if self.repeat == math.inf:
            rate, totals = _VANISHING_PER_CYCLE / self.finite_length, self._over_cycles(earnings)
            return type(totals)(rate * v for v in totals)
        gains = [_VANISHING_RATE * v for v in self._in_last_phase(earnings)]
        return self.carry(gains, None, self.finite_length)

    def late_values(self, values):
        """The least expectations at a very late time, and at each step of any period after it."""
        choices = _choices(self.phases[-1].rows, self.discrete, _NOTHING)
        late = [exact.carry([Leg(choices, self.discrete, _ETERNITY)], values)]
        for _ in self.states if self.discrete else ():
            late.append(exact.carry([Leg(choices, True, 1)], late[-1]))
        return [self.carry(each, None, self.finite_length) for each in late]

    def _in_last_phase(self, earnings):
        choices = _choices(self.phases[-1].rows, self.discrete, earnings)
        return exact.discounted(choices, _VANISHING_RATE)

    def _over_cycles(self, earnings):
        cycle = replace(self, repeat=1)._legs(None, self.finite_length, earnings)
        return exact.repeated(cycle, _VANISHING_PER_CYCLE)

    def _legs(self, start, end, earnings):
        """What happens after `start` and up to `end`."""
        now, end, legs = fmpq(0), rational(end), []
        cycles = itertools.count() if self.repeat == math.inf else range(self.repeat)
        for rows, time in (phase for _ in cycles for phase in self.phases):
            if now > end:
                break
            if time is None:
                if start is None or rational(start) < now:
                    legs.append(Leg(_choices(rows, True, earnings.between_phases()), True, 1))
                continue
            later = now + rational(time) if time < math.inf else end + 1
            if (length := min(later, end) - max(now, rational(start or 0))) > 0:
                legs.append(Leg(_choices(rows, self.discrete, earnings), self.discrete, length))
            now = later
        return legs


def _choices(rows, discrete, earnings):
    rates, jumps, stopped, discount = earnings
    kept = exact.decay(discount) if discrete and discount else None

    def choice(x, row):
        gain = rational(rates[x] if rates else 0)
        if jumps:
            gain += sum(q * jumps[x, y] for y, q in enumerate(row) if (x, y) in jumps)
        drift = [kept * p for p in row] if kept else list(row)
        drift[x] -= 1 if discrete else sum(row) + rational(discount)
        return [*drift, gain]

    idle = [[fmpq(0)] * (len(rows) + 1)]
    return [idle if x in stopped else [choice(x, r) for r in own] for x, own in enumerate(rows)]
