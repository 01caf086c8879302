"""Random questions about a small chain, each with the oracle's way to answer it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from flint import fmpq

from cases import ONE_SIDED
from exact import Ceilings, NoAnswer, dot, rational
from extreme_rows import laws
from judges import AtMost, Exactly, WithSign
from timelines import Earnings

_TOLERANCES = [*[{}] * 5, {"rtol": 1e-2}, {"rtol": 1e-9}, {"atol": 1e-4}]


@dataclass(frozen=True)
class Question:
    query: str
    arguments: str
    times: list
    #: Takes a timeline, a time and a sign. It gives a function that takes extreme initial laws,
    #: and says where the least value of that sign times the question lies.
    oracle: Callable
    #: The oracle for one constant chain, where that differs.
    constant_oracle: Callable | None = None
    #: The arguments with the absolute value of the reward, if its values of both signs may cancel.
    uncancelled: str | None = None
    #: Whether the answer keeps one sign, so that no scale of a tolerance exceeds its size.
    keeps_sign: bool = True


class Asker:
    """Draws one question about `chain`. `horizon` names the method that draws its times."""

    def __init__(self, rng, chain, horizon, needs_initial=False):
        self.rng, self.chain, self.style = rng, chain, replace(chain.style, rng=rng)
        self.states, self._horizon = range(self.style.states), getattr(self, horizon)
        self.options = dict(rng.choice(_TOLERANCES))
        #: The extreme initial laws behind each entry of an answer.
        self.starts = self._starts(rng.randrange(needs_initial, 4))

    # Horizons. Each gives times, and their source.

    def unbounded(self):
        return [math.inf], "inf"

    def finite(self):
        times = [self.chain.time(self.rng) for _ in range(self.rng.choice([1, 1, 2]))]
        return times, str(times)

    def many_steps(self):
        steps = self.rng.randint(1, 10) * 10 ** self.rng.randint(3, 8) - self.rng.randrange(2)
        return [steps], str(steps)

    def curve(self):
        end = self.chain.time(self.rng)
        if self.style.discrete:
            end = end if self.chain.repeat else max(end, 200)
            times = range(0, end + 1, max(end // 200, 1))
            return list(times), str(times)
        # With phases the times are exact, since one that misses a jump by rounding counts as on it.
        count = self.rng.choice([33, 257] if self.chain.repeat else [21, 201, 201])
        return np.linspace(0, end, count).tolist(), f"np.linspace(0, {end}, {count})"

    # Queries.

    def expectation(self):
        f = self._function()
        return self._expectation("expectation", self.style.vector(f), f)

    def one_sided_expectation(self):
        f, query = self._function(signs=(1,)), self.rng.choice(ONE_SIDED)
        return self._expectation(query, self.style.vector(f), f)

    def probability(self):
        event = self._event()
        indicator = [int(x in event) for x in self.states]
        return self._expectation("probability", self.style.event(event), indicator)

    def hitting_probability(self):
        target, (times, within) = self._event(), self._horizon()
        avoid = self.rng.choice([set(), self._event()])
        entries = {(x, y): 1 for x in self.states for y in target}
        earnings = Earnings(jumps=entries, stopped=target | avoid)

        def least(timeline, time, sign):
            values = timeline.total(time, earnings.times(sign))
            return type(values)(sign if x in target else v for x, v in enumerate(values))

        arguments = f"{self.style.event(target)}, {within}{self._keyword('avoid', avoid)}"
        return Question("hitting_probability", arguments, times, _from_values(least))

    def hitting_time(self):
        target = self._event()
        earnings = Earnings(rates=[1] * len(self.states), stopped=target)
        oracle = _from_values(lambda timeline, t, sign: timeline.total(t, earnings.times(sign)))
        return Question("hitting_time", self.style.event(target), [math.inf], oracle)

    def accumulated(self):
        (times, t), until = self._horizon(), self.rng.choice([set(), self._event()])
        discount = self.rng.choice([0, self.style.rate() / 8])
        mixed = [(1, -1)] * 2 if discount or times != [math.inf] else []
        signs = self.rng.choice([(1,), (-1,), *mixed])
        reward, absolute, earnings = self._reward(signs)
        earnings = earnings._replace(stopped=until, discount=discount)
        oracle = _from_values(lambda timeline, t, sign: timeline.total(t, earnings.times(sign)))
        rest = f"{t}{self._keyword('until', until)}, discount_rate={discount}"
        question = Question("accumulated", f"{reward}, {rest}", times, oracle)
        if len(signs) == 1:
            return question
        uncancelled = f"{absolute}, {rest}" if earnings.may_cancel else None
        return replace(question, uncancelled=uncancelled, keeps_sign=False)

    def time_average(self):
        (times, t), signs = self._horizon(), self.rng.choice([(1,), (1, -1)])
        reward, absolute, earnings = self._reward(signs)
        question = Question("time_average", f"{reward}, {t}", times, _average(earnings))
        # Without jumps the scale is the distance to an end of the range, in which nothing cancels.
        uncancelled = f"{absolute}, {t}" if earnings.jumps and earnings.may_cancel else None
        return replace(question, uncancelled=uncancelled, keeps_sign=len(signs) == 1)

    def joint_expectation(self):
        table = [self._function() for _ in self.states]
        first, second = sorted(self.chain.time(self.rng) for _ in range(2))

        def least(timeline, _, sign):
            rows = [[sign * rational(v) for v in row] for row in table]
            inner = [timeline.carry(row, first, second)[x] for x, row in enumerate(rows)]
            return timeline.carry(inner, None, first)

        question = Question(
            "joint_expectation", f"{table}, {[first, second]}", [second], _from_values(least)
        )
        return replace(question, keeps_sign=_keeps_sign(table))

    def posterior(self):
        f, time = self._function(), self.chain.time(self.rng)
        weights = self.rng.choice([[1.0, 0.5, 1e-3], [1.0, 1.0, 0.2, 0.0]])
        seen = [
            (self.chain.time(self.rng), [self.rng.choice(weights) for _ in f])
            for _ in range(self.rng.randint(1, 3))
        ]
        record = ", ".join(f"({at}, {self.style.vector(likelihood)})" for at, likelihood in seen)
        arguments = f"{self.style.vector(f)}, {time}, [{record}]"
        return Question(
            "posterior", arguments, [time], _posterior(f, seen), keeps_sign=_keeps_sign(f)
        )

    # Their parts.

    def _expectation(self, query, written, f):
        times, t = self._horizon()
        question = partial(Question, query, f"{written}, {t}", times, keeps_sign=_keeps_sign(f))
        if times == [math.inf]:
            return question(_limit(f), constant_oracle=_average(Earnings(f)))

        def least(timeline, time, sign):
            return timeline.carry([sign * rational(v) for v in f], None, time)

        return question(_from_values(least))

    def _starts(self, kind):
        units = [[[int(x == y) for y in self.states]] for x in self.states]
        if kind < 2:
            self.options |= {"initial": 0} if kind else {}
            return units[:1] if kind else units
        rare = [self.rng.choice([0, 1e-12, 1e-3, 1 / 16, 1 / 8]) for _ in self.states[1:]]
        lower = upper = [1 - sum(rare), *rare]
        if kind == 3:
            lower = [0.1, *(p * self.rng.choice([0, 0.5]) for p in rare)]
            upper = [1.0, *(2 * p for p in rare)]
        elif self.rng.random() < 0.3:
            # An even start can hide a period.
            lower = upper = [0.5, 0.5, *[0] * len(rare[1:])]
        self.options["initial"] = {
            x * self.style.copies: low if low == high else (low, high)
            for x, (low, high) in enumerate(zip(lower, upper, strict=True))
            if high
        }
        return [laws(lower, upper)]

    def _event(self):
        return set(self.rng.sample(self.states, self.rng.randint(1, len(self.states) // 2)))

    def _keyword(self, name, event):
        return f", {name}={self.style.event(event)}" if event else ""

    def _function(self, signs=(1, -1)):
        sizes = self.rng.choice(
            [[0, 1], [0, 0, 1, 2], [0.1, 0.7, 3], [0, 1e-9, 1, 1e6], [1, 1.001]]
        )
        return [self.rng.choice(signs) * float(self.rng.choice(sizes)) + 0 for _ in self.states]

    def _reward(self, signs):
        """Its source, the source of its absolute value, and its earnings."""
        rng, style = self.rng, self.style
        jumps = [
            (rng.choice(signs) * rng.choice([1, 2.5]), self._event(), self._event())
            for _ in range(rng.choice([0, 0, 1, 2]))
        ]
        # A move within a lumped block, or between copies of a state, is no jump to the oracle.
        if style.copies > 1 or any(example.kind == "lumped" for example in self.chain.examples):
            jumps = [jump for jump in jumps if not jump[1] & jump[2]]
        rates = [0.0] * len(self.states) if jumps and rng.random() < 0.5 else self._function(signs)
        amounts = {}
        for amount, sources, targets in jumps:
            for pair in ((x, y) for x in sources for y in targets):
                amounts[pair] = amounts.get(pair, 0) + rational(amount)

        def written(size):
            terms = [
                f"{size(c)} * im.Jumps({style.event(a)}, {style.event(b)})" for c, a, b in jumps
            ]
            function = style.vector([*map(size, rates)])
            return " + ".join([f"im.Reward({function})", *terms]) if jumps else function

        return written(float), written(abs), Earnings(rates, amounts)


def _keeps_sign(values):
    return not np.min(values) < 0 < np.max(values)


def _least_mean(starts, values):
    return min(dot(law, values) for law in starts) + fmpq(0)


def _from_values(least):
    """The oracle of a question whose `least(timeline, time, sign)` has a value for each state."""

    def oracle(timeline, time, sign):
        values = least(timeline, time, sign)
        known = AtMost if isinstance(values, Ceilings) else Exactly
        return lambda starts: known(_least_mean(starts, values))

    return oracle


def _average(earnings):
    return _from_values(lambda timeline, time, sign: timeline.average(time, earnings.times(sign)))


def _limit(f):
    def oracle(timeline, _, sign):
        late = timeline.late_values([sign * rational(v) for v in f])

        def limit(starts):
            first, *others = (_least_mean(starts, values) for values in late)
            if any(map(Exactly(first).compare, others)):
                raise NoAnswer
            return Exactly(first)

        return limit

    return oracle


def _posterior(f, seen):
    """Posterior - claim has the sign of the least expectation of (f - claim) * likelihoods."""

    def oracle(timeline, time, sign):
        earlier = [observation for observation in seen if observation[0] <= time]
        later = [observation for observation in seen if observation[0] > time]

        def back(values, start, end, observations):
            for at, likelihood in sorted(observations, reverse=True):
                values = timeline.carry(values, at, end)
                values, end = [v * rational(w) for v, w in zip(values, likelihood, strict=True)], at
            return timeline.carry(values, start, end)

        @cache
        def future(direction):
            """The least or the greatest likelihood of the later observations."""
            end = max([time, *dict(later)])
            return [abs(v) for v in back([direction] * len(f), time, end, later)]

        def least_weighted(starts, gaps):
            values = [gap * future(1 if gap > 0 else -1)[x] for x, gap in enumerate(gaps)]
            return _least_mean(starts, back(values, None, time, earlier))

        def posterior(starts):
            if not (likeliest := -least_weighted(starts, [-1] * len(f))):
                raise NoAnswer
            scale = likeliest * rational(max(map(abs, f)) or 1)
            return WithSign(
                lambda claim: (
                    least_weighted(starts, [sign * rational(v) - claim for v in f]) / scale
                )
            )

        return posterior

    return oracle
