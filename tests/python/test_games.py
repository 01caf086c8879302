"""A controller's bounds and policies, against exact enumeration and the backward equation."""

import math
from fractions import Fraction

import numpy as np
import pytest

import game_oracle as oracle

GAMES = 12
#: Rewards of both signs may cancel exactly, which no relative tolerance allows for.
ATOL = 1e-11
#: With it a step keeps a half.
HALVING = math.log(2)

both_times = pytest.mark.parametrize("discrete", [True, False], ids=["discrete", "continuous"])


def discounted(game):
    rules = (Fraction(1, 2), Fraction(1, 2)) if game.discrete else (1, Fraction(HALVING))
    return lambda rows, earned: oracle.total(rows, earned, {}, *rules)


#: The signs of the rewards, the query, and the exact value of one chain.
ENDLESS = {
    "hitting": (
        [1],
        lambda model, game: model.hitting_probability({3}, avoid={2}),
        lambda game: lambda rows, earned: oracle.hitting(rows, 3, 2),
    ),
    "mean time": (
        [1],
        lambda model, game: model.hitting_time({3}),
        lambda game: lambda rows, earned: oracle.total_until(rows, [1] * 4, 3),
    ),
    "gains": (
        [1],
        lambda model, game: model.accumulated(game.reward(), until={3}),
        lambda game: lambda rows, earned: oracle.total_until(rows, earned, 3),
    ),
    "losses": (
        [-1],
        lambda model, game: model.accumulated(game.reward()),
        lambda game: lambda rows, earned: oracle.total_until(rows, earned, None),
    ),
    "discounted": (
        [1, -1],
        lambda model, game: model.accumulated(game.reward(), discount_rate=HALVING, atol=ATOL),
        discounted,
    ),
    "average": (
        [1, -1],
        lambda model, game: model.time_average(game.reward(), math.inf, atol=ATOL),
        lambda game: oracle.average,
    ),
}


def controllers(process):
    return [(process.maximise(), max), (process.minimise(), min)]


def assert_within(bounds, side, exact, slack=1e-15):
    """The `exact` values lie between the bounds on one `side` and those plus their errors."""
    ends = np.array([bounds.lower, bounds.upper][side])
    errors = np.where(np.isinf(ends), 0, [bounds.lower_error, -bounds.upper_error][side])
    exact = np.array([float(value) for value in exact])
    room = slack * np.where(np.isinf(exact), 0, np.maximum(abs(exact), slack > 1e-15))
    assert (np.minimum(ends, ends + errors) <= exact + room).all(), (bounds, exact)
    assert (np.maximum(ends, ends + errors) >= exact - room).all(), (bounds, exact)


def check_endless(game, query):
    _, ask, value = ENDLESS[query]
    exact = oracle.by_policy(game, value(game))
    for controller, best in controllers(game.process()):
        bounds = ask(controller, game)
        for side, policy in enumerate([bounds.lower_policy, bounds.upper_policy]):
            by_state = zip(*(ends[side] for ends in exact.values()), strict=True)
            assert_within(bounds, side, list(map(best, by_state)))
            assert_within(bounds, side, exact[tuple(policy.values())][side])


@both_times
@pytest.mark.parametrize("query", ENDLESS)
def test_unbounded_optima_and_their_policies_match_all_pairs_of_strategies(query, discrete):
    for seed in range(GAMES):
        check_endless(oracle.random_game(seed, discrete, ENDLESS[query][0]), query)


def finite_queries(game, time, **options):
    """Each query, the values at time 0, the rules of the equation, and what the result is divided by."""
    f, reward, nothing = [3, -1, 2, 0], game.reward(), [0] * 4
    drain = Fraction(1, 2) if game.discrete else HALVING
    loose = {"atol": ATOL} | options
    yield lambda model: model.expectation(f, time, **options), f, {"earns": 0}, 1
    yield (
        lambda model: model.hitting_probability({3}, time, **options),
        [0, 0, 0, 1],
        {"earns": 0, "stop": 3},
        1,
    )
    yield lambda model: model.time_average(reward, time, **loose), nothing, {"earns": 1}, time
    yield (
        lambda model: model.accumulated(reward, time, until={2}, **loose),
        nothing,
        {"earns": 1, "stop": 2},
        1,
    )
    yield (
        lambda model: model.accumulated(reward, time, until={2}, discount_rate=HALVING, **loose),
        nothing,
        {"earns": 1, "stop": 2, "discount": drain},
        1,
    )


def check_finite(game, time, **options):
    slack = 1e-15 if game.discrete else 2e-10
    for ask, start, rules, divisor in finite_queries(game, time, **options):
        for controller, best in controllers(game.process()):
            bounds = ask(controller)
            for side, policy in enumerate([bounds.lower_policy, bounds.upper_policy]):
                players = best, [min, max][side]
                exact = oracle.after(game, start, time, *players, **rules)
                assert_within(
                    bounds, side, [Fraction(1) * value / divisor for value in exact], slack
                )
                attained = start
                for duration, piece in reversed(
                    policy if isinstance(policy, list) else [(time, policy)]
                ):
                    attained = oracle.after(
                        game, attained, duration, *players, **rules, policy=piece
                    )
                assert_within(
                    bounds, side, [Fraction(1) * value / divisor for value in attained], slack
                )


@pytest.mark.parametrize(("discrete", "time", "games"), [(True, 7, GAMES), (False, 2.5, 2)])
def test_finite_optima_and_their_schedules_solve_the_backward_equation(discrete, time, games):
    for seed in range(games):
        check_finite(oracle.random_game(seed, discrete, [1, -1]), time)


@pytest.mark.filterwarnings("ignore::imarkov.ToleranceWarning")
@pytest.mark.parametrize("signs", [[1], [-1], [1, -1]])
def test_finite_optima_hold_in_the_later_rounds_that_a_strict_tolerance_brings(signs):
    for seed in range(GAMES):
        check_finite(oracle.random_game(seed, True, signs), 7, rtol=1e-15, atol=0)
