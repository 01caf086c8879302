"""Times at and beside the ends of phases, and a last phase that never ends."""

import math
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, product

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imarkov as im
from checks import assert_digits, assert_encloses, assert_precise, refused

inf = math.inf
C, D = im.ContinuousChain, im.DiscreteChain
RATES = (1e-7, 4e-7)


def before(t):
    return math.nextafter(t, 0)


def valve(repeat):
    sticks = C.from_transitions([("ok", "stuck", RATES)], initial="ok")
    return im.PhasedChain([(sticks, 8760), {"stuck": "ok"}], repeat=repeat)


def stuck_after(t):
    return [-mpmath.expm1(-mpmath.mpf(rate) * t) for rate in RATES]


def counter(durations, repeat):
    """Nothing moves, but a jump after each phase counts it."""
    states = range(len(durations) * repeat + 1)
    idle = C.from_transitions([], states=states).with_initial(0)
    step = {x: x + 1 for x in states[:-1]}
    return im.PhasedChain([p for d in durations for p in [(idle, d), step]], repeat=repeat)


def ended_by(chain, t):
    return round(chain.expectation(list(chain.states), t).lower)


def test_the_instant_before_a_proof_test_has_the_peak():
    bounds = valve(1).probability("stuck", before(8760))
    assert_digits(bounds, "8.756e-4", "3.498e-3")
    assert bounds.below(1e-3) is im.Verdict.UNDECIDED


@pytest.mark.parametrize(("repeat", "year"), [(10, 1), (10, 7), (10, 10), (inf, 1), (inf, 300)])
def test_the_instant_before_a_test_is_before_it_in_every_query(repeat, year):
    chain, test = valve(repeat), 8760.0 * year
    peak = stuck_after(mpmath.mpf(before(test)) - 8760 * (year - 1))
    assert_encloses(chain.probability("stuck", before(test)), *peak)
    assert_precise(chain.probability("stuck", test), 0)
    repaired = chain.joint_expectation(lambda a, b: (a, b) == ("stuck", "ok"), [before(test), test])
    assert_encloses(repaired, *peak)
    assert_precise(chain.posterior("stuck", before(test), [(test - 1, "stuck")]), 1)
    assert_precise(chain.posterior("ok", test, [(before(test), "stuck")]), 1)
    repairs = chain.accumulated(im.Jumps("stuck", "ok"), before(test))
    assert_encloses(repairs, *((year - 1) * p for p in stuck_after(8760)))


def test_the_instant_before_a_test_has_its_witness_and_its_constant_reading():
    peak = stuck_after(before(8760))
    witness = valve(2).probability("stuck", before(8760), witness=True).upper_witness
    assert [duration for duration, _ in witness] == [before(8760)]
    assert_encloses(valve(2).homogeneous().probability("stuck", before(8760)), *peak)


def test_the_instant_after_an_exact_end_is_past_it():
    with refused("past the end"):
        valve(2).probability("stuck", math.nextafter(17520, inf))


@pytest.mark.parametrize(("durations", "repeat"), [([0.1] * 3, 1), ([0.1], 3)])
def test_three_phases_of_a_tenth_end_at_three_tenths(durations, repeat):
    chain = counter(durations, repeat)
    assert [ended_by(chain, t) for t in (0.3, 0.1 + 0.1 + 0.1, chain.duration)] == [3, 3, 3]
    assert ended_by(chain, before(0.3)) == 2


def test_months_end_at_their_fractions_of_a_year():
    chain = counter([1 / 12], 24)
    for month in range(1, 25):
        readings = [month / 12, month * (1 / 12)]
        assert [ended_by(chain, t) for t in readings] == [month, month]
        assert ended_by(chain, before(min(readings))) == month - 1


@given(st.lists(st.decimals("0.001", "999", places=3), min_size=1, max_size=4), st.integers(1, 6))
def test_every_natural_reading_of_an_end_is_that_end_and_less_is_before_it(typed, repeat):
    durations = [float(d) for d in typed]
    chain = counter(durations, repeat)
    sums = [[0, *accumulate(terms)] for terms in (typed, map(Fraction, durations), durations)]
    for ended in range(1, len(typed) * repeat + 1):
        cycles, phase = divmod(ended, len(typed))
        readings = {float(cycles * s[-1] + s[phase]) for s in sums}
        readings |= {cycles * float(s[-1]) + float(s[phase]) for s in sums}
        assert {ended_by(chain, t) for t in readings} == {ended}
        assert ended_by(chain, before(min(readings))) == ended - 1
    assert ended_by(chain, float(repeat * sum(typed, Decimal(0)))) == len(typed) * repeat


def test_a_time_that_is_both_ends_of_a_phase_is_refused():
    with refused("phase 2", "too short"):
        ended_by(counter([1e9, 1e-9], 1), 1e9)


def test_times_that_would_name_the_ends_of_a_phase_in_reverse_are_refused():
    """The first is a reading of only the short phase's end, and the second of only its start."""
    for time in (before(1.98), math.nextafter(1.98, inf)):
        with refused("phase 4", "too short"):
            ended_by(counter([0.04, 0.29, 1e-20], 7), time)


def test_sample_times_have_each_test_and_the_instant_before_it():
    times = valve(3).sample_times(2).tolist()
    assert times == [0, before(8760), 8760, before(17520), 17520, before(26280), 26280]
    tenths = counter([0.1], 8)
    counts = [ended_by(tenths, t) for t in tenths.sample_times(2)]
    assert counts == [0, 0, *np.repeat(range(1, 8), 2), 8]


def test_sample_times_end_at_any_reading_of_the_end():
    chain = counter([0.7, 0.1], 1)
    assert chain.duration < 0.8
    assert chain.sample_times(until=0.8)[-1] == 0.8
    with refused("past the end"):
        chain.sample_times(until=0.81)


def wears(rates, **names):
    return C.from_transitions([("up", "down", rates)], **names).with_initial("up")


def burn_in(later):
    return im.PhasedChain([(wears((1, 2)), 0.5), (later, inf)])


def test_a_last_phase_without_end_answers_at_finite_times_and_at_infinity():
    chain = burn_in(wears((0.25, 0.5)))
    assert chain.duration == inf
    pairs = [(mpmath.mpf(1), mpmath.mpf(0.25)), (mpmath.mpf(2), mpmath.mpf(0.5))]
    low, high = ([-mpmath.expm1(-a / 2 - 2 * b), 1] for a, b in pairs)
    assert_encloses(chain.probability("down", [2.5, inf]), low, high)
    means = [-mpmath.expm1(-a / 2) / a + mpmath.exp(-a / 2) / b for a, b in reversed(pairs)]
    assert_encloses(chain.hitting_time("down"), *means)
    assert_encloses(chain.homogeneous().hitting_time("down"), *means)
    assert_precise(chain.posterior("down", 3, [(2, "down")]), 1)
    assert chain.sample_times(2, until=1).tolist() == [0, before(0.5), 0.5, 1]


def test_the_limit_and_the_average_remember_where_the_first_phases_left_the_process():
    chain = burn_in(wears(0))
    down = [-mpmath.expm1(-rate / 2) for rate in (1, 2)]
    for reading in (chain, chain.homogeneous()):
        assert_encloses(reading.probability("down", inf), *down)
        assert_encloses(reading.time_average({"down"}, inf), *down)


def test_nines_survive_a_last_phase_without_end():
    chain = im.PhasedChain([(wears((1e-9, 2e-9)), 1), (wears(0), inf)])
    up = [mpmath.exp(-mpmath.mpf(rate)) for rate in (2e-9, 1e-9)]
    assert_encloses(chain.probability("up", inf), *up)


@pytest.mark.parametrize(("lost", "lower"), [((0, 1), 1), ((0.5, 1), inf)])
def test_a_mean_time_is_finite_only_for_processes_that_keep_clear_of_a_dead_end(lost, lower):
    states = ["up", "down", "lost"]
    risky = C.from_transitions([("up", "down", 1), ("up", "lost", lost)], initial="up")
    chain = im.PhasedChain([(risky, 2), (wears(1, states=states), inf)])
    assert_encloses(chain.hitting_time("down"), lower, inf)
    assert_encloses(chain.accumulated([-1, -1, -1], until="down"), -inf, -lower)


def test_a_total_may_change_sign_between_phases_but_not_in_the_last():
    def life(last):
        phases = [(wears(0, rewards={"gain": {"up": -3}}), 2), (wears((1, 2), rewards=last), inf)]
        return im.PhasedChain(phases)

    assert_encloses(life({"gain": {"up": 8}}).accumulated("gain"), -6 + 4, -6 + 8)
    with refused("both signs"):
        life({"gain": {"up": 8, "down": -1}}).accumulated("gain")


def test_discounted_values_that_nearly_cancel_still_meet_the_tolerance():
    odds = [("start", "win", 0.5 + 2**-20), ("start", "lose", 0.5 - 2**-20)]
    stays = [("win", "lose", 0.25), ("lose", "win", 0.25)]
    later = C.from_transitions(stays, states=["start", "win", "lose"]).with_initial("start")
    chain = im.PhasedChain([D.from_transitions(odds), (later, inf)])
    assert_precise(chain.accumulated({"win": 1, "lose": -1}, discount_rate=0.5), 2**-19)


def test_a_periodic_last_phase_has_no_limit_only_if_the_process_can_enter_it():
    moves = [("a", "b", 1), ("b", "a", 1), ("rest", "rest", 1)]
    swap = D.from_transitions(moves).with_initial("rest")
    chain = im.PhasedChain([(swap, 1), (swap, inf)])
    assert_precise(chain.probability("a", inf), 0)
    with refused("state 'a'", "last phase is periodic", "oscillates"):
        chain.probability("a", inf, initial="a")


def test_one_side_alone_is_carried_back_too():
    for first, rate in [((1, 2), 2), (1, 1)]:
        chain = im.PhasedChain([(wears(first), 0.5), (wears(0), inf)])
        assert chain.upper_expectation({"down"}, inf) == pytest.approx(-math.expm1(-rate / 2))


def test_a_dead_end_is_avoided_through_a_stiff_phase():
    moves = [("up", "down", (1e-4, 2e-4)), ("up", "lost", (0, 1))]
    moves += [
        ("up", "spare", (1e5, 2e5)),
        ("spare", "up", (1e5, 2e5)),
        ("spare", "down", (0, 2e-4)),
    ]
    first = C.from_transitions(moves, initial="up")
    later = C.from_transitions([("up", "down", 2e-4), ("spare", "down", 2e-4)], states=first.states)
    assert_encloses(
        im.PhasedChain([(first, 8760), (later, inf)]).hitting_time("down"), 1 / Fraction(2e-4), inf
    )


def test_only_the_last_of_phases_that_run_once_may_be_infinite():
    with refused("phase 0", "inf", "last"):
        im.PhasedChain([(wears(1), inf), {"down": "up"}])
    with refused("phase 1", "inf", "repeat is 2"):
        im.PhasedChain([(wears(1), 1), (wears(1), inf)], repeat=2)


def test_a_chain_without_phases_lasts_for_ever_and_is_sampled_evenly():
    chain = im.DiscreteChain.from_matrix([[0.5, 0.5], [0, 1]])
    for reading in (chain, chain.homogeneous()):
        assert reading.duration == math.inf
        assert reading.sample_times(4, until=10).tolist() == [0, 3, 7, 10]
        with refused("until is inf"):
            reading.sample_times()


@pytest.mark.parametrize("count", [3, 1000])
def test_a_total_at_any_reading_of_an_end_is_the_total_at_that_end(count):
    chain = im.PhasedChain([(wears(0), 0.1)] * count)
    for time in (count / 10, list(accumulate([0.1] * count))[-1]):
        total = chain.accumulated([1, 2], time)
        assert Fraction(total.lower) <= count * Fraction(0.1) <= Fraction(total.upper)


@pytest.mark.parametrize("rate", [1, 3, 1234.5])
def test_a_total_at_an_end_holds_its_value_for_the_typed_durations(rate):
    for tenths, count in product(range(1, 100, 3), range(2, 30)):
        time = float(Fraction(tenths * count, 10))
        chain = im.PhasedChain([(wears(0), tenths / 10)], repeat=count)
        total = chain.accumulated([rate, 2 * rate], time)
        assert Fraction(total.lower) <= Fraction(rate) * Fraction(time) <= Fraction(total.upper)
