"""Small games in exact rationals, solved by listing both players' stationary strategies."""

import itertools
import math
import random
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.integrate import solve_ivp

import imarkov as im

EIGHTHS = [Fraction(i, 8) for i in range(9)]


@dataclass
class Game:
    discrete: bool
    size: int
    #: For each (state, action), the range of each target's probability or rate.
    ranges: dict
    #: What each (state, action) earns in a unit of time, and each (state, target) at a jump.
    rates: dict
    jumps: dict

    def process(self, **options):
        listed = [
            (x, action, y, (float(low), float(high)))
            for (x, action), row in self.ranges.items()
            for y, (low, high) in row.items()
        ]
        kind = im.DiscreteDecisions if self.discrete else im.ContinuousDecisions
        return kind.from_transitions(listed, states=range(self.size), **options)

    def reward(self):
        by_action = im.ActionReward({pair: float(rate) for pair, rate in self.rates.items()})
        return (
            by_action + sum(amount * im.Jumps({x}, {y}) for (x, y), amount in self.jumps.items())
            if self.jumps
            else by_action
        )

    def actions(self, state):
        return [action for x, action in self.ranges if x == state]

    def corners(self, state, action):
        row = self.ranges[state, action]
        if not self.discrete:
            return [
                dict(zip(row, ends, strict=True))
                for ends in dict.fromkeys(itertools.product(*row.values()))
            ]
        found = []
        for order in itertools.permutations(row):
            corner = {y: low for y, (low, _) in row.items()}
            for y in order:
                corner[y] += min(1 - sum(corner.values()), row[y][1] - row[y][0])
            found += [corner] * (corner not in found)
        return found

    def earning(self, state, action, row):
        counted = (y for y in row if self.discrete or y != state)
        return self.rates[state, action] + sum(
            row[y] * self.jumps.get((state, y), 0) for y in counted
        )


def random_game(seed, discrete, signs=(1,), size=4):
    """With low ends of 0, rewards of 0, loops and ties. The last state stays where it is."""
    chance = random.Random(f"{seed} {discrete}")
    ranges = {(size - 1, "a"): {size - 1: (1, 1)}}
    for x in range(size - 1):
        for action in "abc"[: chance.choice([1, 2, 2, 2, 3])]:
            targets = chance.sample(
                range(size), chance.choice([1, 2, 2, 3] if discrete else [1, 2])
            )
            cuts = [0, *sorted(chance.choices(EIGHTHS, k=len(targets) - 1)), 1]
            slack = chance.choice(EIGHTHS[:4])
            ranges[x, action] = {
                y: (max(high - low - slack, 0), min(high - low + slack, 1))
                for y, (low, high) in zip(targets, itertools.pairwise(cuts), strict=True)
            }

    def amount():
        return chance.choice([0, 0, 1, 2]) * chance.choice(signs)

    by_state = [amount() for _ in range(size)]
    depends_on_action = chance.random() < 0.7
    rates = {(x, a): amount() if depends_on_action else by_state[x] for x, a in ranges}
    pairs = chance.sample([*itertools.product(range(size), repeat=2)], chance.choice([0, 0, 3]))
    return Game(discrete, size, ranges, rates, {pair: amount() for pair in pairs})


def solved(equations):
    """The solution of ``{unknown: (coefficients, constant)}``, in which each sum equals its constant."""
    rows = {x: (dict(row), constant) for x, (row, constant) in equations.items()}
    for x in equations:
        row, constant = rows[x]
        pivot = Fraction(row.pop(x))
        rows[x] = row, constant = {y: value / pivot for y, value in row.items()}, constant / pivot
        for other, (own, own_constant) in rows.items():
            if other != x and (factor := own.pop(x, 0)):
                own.update({y: own.get(y, 0) - factor * value for y, value in row.items()})
                rows[other] = own, own_constant - factor * constant
    return {x: constant for x, (_, constant) in rows.items()}


def reach(rows):
    reached = [{x, *(y for y in row if row[y])} for x, row in enumerate(rows)]
    for _ in rows:
        reached = [set().union(*(reached[y] for y in own)) for own in reached]
    return reached


def total(rows, earned, given, kept=1, drain=0):
    """The values with ``drain v = earned + kept Q v``, apart from those that are `given`."""
    equations = {}
    for x in set(range(len(rows))) - set(given):
        moves = {y: kept * mass for y, mass in rows[x].items() if y != x and mass}
        row = {x: drain + sum(moves.values())} | {y: -m for y, m in moves.items() if y not in given}
        equations[x] = row, earned[x] + sum(m * given[y] for y, m in moves.items() if y in given)
    values = given | solved(equations)
    return [values[x] for x in range(len(rows))]


def recurrent(reached):
    return {x for x, own in enumerate(reached) if all(x in reached[y] for y in own)}


def hitting(rows, target, avoid):
    rows = [{} if x in {target, avoid} else row for x, row in enumerate(rows)]
    return total(rows, [0] * len(rows), {x: int(x == target) for x in recurrent(reach(rows))})


def total_until(rows, earned, stop):
    rows = [{} if x == stop else row for x, row in enumerate(rows)]
    earned = [0 if x == stop else rate for x, rate in enumerate(earned)]
    reached = reach(rows)
    closed = recurrent(reached)
    endless = {
        x: math.copysign(math.inf, earned[y])
        for x, own in enumerate(reached)
        for y in own & closed
        if earned[y]
    }
    return total(rows, earned, dict.fromkeys(closed, 0) | endless)


def average(rows, earned):
    """In a closed class it is what a return to one state earns, over the time that this takes."""
    reached, gains = reach(rows), {}
    for x in recurrent(reached):
        outside = dict.fromkeys({x, *(set(range(len(rows))) - reached[x])}, 0)

        def per_return(amounts, x=x, outside=outside):
            values = total(rows, amounts, outside)
            return amounts[x] + sum(mass * values[y] for y, mass in rows[x].items())

        gains[x] = Fraction(per_return(earned)) / per_return([1] * len(rows))
    return total(rows, [0] * len(rows), gains)


def by_policy(game, value):
    """For each policy, the least and the greatest `value` of a chain from each state."""
    states, found = range(game.size), {}
    for policy in itertools.product(*map(game.actions, states)):
        values = [
            value(rows, [game.earning(x, policy[x], rows[x]) for x in states])
            for rows in itertools.product(*(game.corners(x, policy[x]) for x in states))
        ]
        found[policy] = [
            [pick(column) for column in zip(*values, strict=True)] for pick in (min, max)
        ]
    return found


def drift(game, values, best, nature, *, earns, stop=None, discount=0, policy=None):
    """The right side of the game's backward equation. In discrete time `discount` is what a step loses."""

    def of_row(x, action, row):
        moved = sum(mass * (values[y] - values[x]) for y, mass in row.items())
        kept = 1 - discount if game.discrete else 1
        return earns * game.earning(x, action, row) + kept * moved - discount * values[x]

    def of_state(x):
        actions = [policy[x]] if policy else game.actions(x)
        return best(nature(of_row(x, a, row) for row in game.corners(x, a)) for a in actions)

    return [0 if x == stop else of_state(x) for x in range(game.size)]


def after(game, values, time, *players, **rules):
    """The values with more `time` to go: exact in discrete time, and else to about ten digits."""
    if game.discrete:
        for _ in range(time):
            values = [
                v + d for v, d in zip(values, drift(game, values, *players, **rules), strict=True)
            ]
        return values
    solution = solve_ivp(
        lambda _, v: drift(game, v, *players, **rules),
        (0, time),
        np.array(values, float),
        method="DOP853",
        rtol=1e-12,
        atol=1e-13,
    )
    return solution.y[:, -1]
