"""`largest` against boundaries that are known in closed form."""

import math
from datetime import timedelta

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imarkov as im

UNIT = im.ContinuousChain.from_transitions([("up", "down", (1e-5, 3e-5))], initial="up")
#: The time at which the worst unreliability is 0.1.
B10 = float(-mpmath.log(1 - mpmath.mpf(0.1)) / 3e-5)


def unreliability(t):
    return UNIT.hitting_probability("down", within=t)


def exactly(value):
    return im.Bounds(value, value, 0.0, 0.0, True, 0)


class Counted:
    def __init__(self, query):
        self.query, self.tried = query, []

    def __call__(self, x):
        self.tried.append(x)
        return self.query(x)


@pytest.mark.parametrize("between", [(0, 1e4), (1, 1e5), (0, 1e7), (3000, 4000)])
def test_a_b10_life_is_proved_and_close_in_few_queries(between):
    query = Counted(unreliability)
    life = im.largest(query, below=0.1, between=between)
    assert type(life) is float and unreliability(life).below(0.1) is im.Verdict.HOLDS
    assert B10 * (1 - 3e-6) < life < B10
    assert len(set(query.tried)) == len(query.tried) <= 11


def test_above_uses_the_lower_bound():
    life = im.largest(lambda t: UNIT.probability("up", t), above=0.9, between=(0, 1e5))
    assert B10 * (1 - 3e-6) < life < B10


def test_a_test_interval_is_found_without_trying_zero():
    def average(every):
        tested = im.PhasedChain([(UNIT, every), {"down": "up"}], repeat=math.inf)
        return tested.time_average("down", math.inf)

    exact = mpmath.findroot(lambda x: 1 + mpmath.expm1(-x) / x - 0.01, 0.02) / 3e-5
    assert exact * (1 - 3e-6) < im.largest(average, below=0.01, between=(0, 87600)) < exact


def test_the_high_end_is_returned_after_one_query_if_the_claim_holds_there():
    query = Counted(unreliability)
    assert im.largest(query, below=0.1, between=(0, 100)) == 100
    assert query.tried == [100]


def test_a_looser_tolerance_takes_fewer_queries():
    tight, loose = (Counted(lambda x: exactly(float(x > 3))) for _ in range(2))
    assert 3 * (1 - 1e-9) <= im.largest(tight, below=0.5, between=(1, 10), rtol=1e-9) <= 3
    assert 3 * (1 - 1e-2) <= im.largest(loose, below=0.5, between=(1, 10), rtol=1e-2) <= 3
    assert len(loose.tried) < 15 < len(tight.tried) < 45


def test_a_discrete_chain_is_asked_for_whole_numbers_and_gets_the_last():
    coin = im.DiscreteChain.from_transitions(
        [("up", "down", (0.001, 0.002)), ("up", "up", (0.998, 0.999))], initial="up"
    )
    query = Counted(lambda n: coin.probability("down", n))
    steps = im.largest(query, below=0.5, between=(0, 10**6), step=1)
    assert steps == math.floor(math.log(0.5) / math.log(0.998))
    assert {type(n) for n in query.tried} == {int} and len(query.tried) < 14


def test_the_ends_of_the_range_move_in_to_multiples_of_the_step():
    assert im.largest(unreliability, below=0.1, between=(1, 3000), step=730) == 2920
    assert im.largest(unreliability, below=0.1, between=(0.1, 0.3), step=0.1) == 0.3


@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3), st.floats(0.001, 0.999), st.integers(1, 5))
def test_a_monotone_claim_is_bracketed_on_any_range(low, width, part, power):
    edge = low + part * width

    def query(x):
        return exactly(math.copysign(abs(x - edge) ** power, x - edge))

    x = im.largest(query, below=0, between=(low, low + width))
    assert 0 < edge - x <= 1e-6 * abs(x) + 1e-12 * width
    if math.ceil(low) < edge:
        assert im.largest(query, below=0, between=(low, low + width), step=1) == min(
            math.ceil(edge) - 1, math.floor(low + width)
        )


@given(st.floats(0.3, 30), st.floats(0.05, 0.9))
def test_on_a_sawtooth_the_claim_holds_at_the_result_and_fails_just_beyond(period, limit):
    query = Counted(lambda x: exactly(x % period / period))
    x = im.largest(query, below=limit, between=(0, 100))
    assert x % period / period < limit
    beyond = [each for each in query.tried if each > x]
    assert all(each % period / period >= limit for each in beyond)
    assert x == 100 or min(beyond) <= x * (1 + 1e-6)


def test_a_claim_that_holds_only_in_the_middle_is_found():
    x = im.largest(lambda x: exactly(abs(x - 5)), below=1, between=(0, 10))
    assert 6 * (1 - 1e-6) <= x < 6


def test_a_claim_that_holds_only_at_the_low_end_gives_that():
    assert im.largest(lambda x: exactly(math.inf if x else 0.0), below=1, between=(0, 10)) == 0


def test_every_entry_of_an_array_must_meet_the_limit():
    life = im.largest(lambda t: unreliability([t, 2 * t]), below=0.1, between=(0, 1e5))
    assert B10 * (1 - 3e-6) < 2 * life < B10


def test_the_limit_may_be_a_timedelta():
    def life(rate):
        chain = im.ContinuousChain.from_transitions([(0, 1, rate)], initial=0, time_unit="h")
        return chain.hitting_time(1)

    rate = im.largest(life, above=timedelta(days=10), between=(1e-6, 1))
    assert (1 - 3e-6) / 240 < rate < 1 / 240


def test_a_claim_that_is_never_proved_says_how_close_it_came():
    with pytest.raises(im.ModelError, match=r"below 1e-09 at any of 12 .* is 0.00299\d+, at 100;"):
        im.largest(unreliability, below=1e-9, between=(100, 200))


def test_wide_bounds_warn_once_and_only_if_they_decide_the_result():
    def wide(x):
        return im.Bounds(0.0, x + 1, 0.0, 1.0, False, 0)

    with pytest.warns(im.ToleranceWarning, match="may hold further") as caught:
        assert im.largest(wide, below=3, between=(0, 10)) == pytest.approx(2, rel=1e-6)
    assert len(caught) == 1

    def unconverged(t):
        return UNIT.hitting_probability("down", within=t, rtol=1e-20)

    assert im.largest(unconverged, below=0.1, between=(0, 1e4), step=1) == math.floor(B10)
    with pytest.warns(im.ToleranceWarning, match="missed the tolerance"):
        unconverged(1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"below": None}, "either below= or above="),
        ({"above": 0.1}, "either below= or above="),
        ({"below": math.nan}, "limit is nan"),
        ({"between": (2, 1)}, "the lower first"),
        ({"between": (0, math.inf)}, "two finite numbers"),
        ({"between": 5}, "two finite numbers"),
        ({"between": (timedelta(1), timedelta(2))}, "give a number"),
        ({"step": 0}, "step is 0"),
        ({"between": (1, 2), "step": 5}, "no multiple of 5"),
        ({"rtol": 0}, "rtol is 0"),
        ({"query": lambda t: unreliability(t).upper}, "gave a float"),
        ({"query": lambda t: unreliability([])}, "no bounds"),
        ({"query": UNIT}, "give a function"),
    ],
)
def test_bad_arguments_are_refused(changes, message):
    with pytest.raises(im.ModelError, match=message):
        im.largest(**{"query": unreliability, "below": 0.1, "between": (0, 1e5)} | changes)
