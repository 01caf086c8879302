"""Chains that are large, stiff and imprecise at once."""

from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from scipy import sparse

import imarkov as im
import models
import oracles
from checks import assert_digits, assert_encloses, assert_identical, assert_precise
from lumped import LIFE, Group, Plant, exact, fractions, stiff_plant

Chain = im.ContinuousChain

PLANT = stiff_plant()
FAILED, LUMP_FAILED = PLANT.down >= 3, PLANT.lump_down >= 3


def test_squaring_in_fixed_point_agrees_with_mpmath():
    rates = stiff_plant(pumps=1).lumped()
    final, reward = np.arange(6.0), np.arange(6.0) ** 2
    expected = oracles.matrix_exponential(rates, final, LIFE, reward)
    for ours, theirs in zip(exact(rates, LIFE, final, reward), expected, strict=True):
        assert abs(ours - oracles.rational(theirs)) < oracles.ACCURACY


# Each query on the plant, and the same on precise lumped rates.
QUERIES = {
    "hitting probability": (
        lambda chain: chain.hitting_probability(FAILED, within=LIFE),
        lambda rates: exact(rates, LIFE, LUMP_FAILED, until=LUMP_FAILED),
    ),
    "expectation": (
        lambda chain: chain.expectation(PLANT.down**2, LIFE),
        lambda rates: exact(rates, LIFE, PLANT.lump_down**2),
    ),
    "time average": (
        lambda chain: chain.time_average(FAILED, LIFE),
        lambda rates: exact(rates, LIFE, reward=LUMP_FAILED) / LIFE,
    ),
    "discounted reward of both signs": (
        lambda chain: chain.accumulated(1e6 * FAILED - 1, LIFE, discount_rate=2**-14),
        lambda rates: exact(rates, LIFE, reward=1e6 * LUMP_FAILED - 1, discount_rate=2**-14),
    ),
    "discounted jump into a stop": (
        lambda chain: chain.accumulated(im.Jumps(None, FAILED), LIFE, FAILED, 2**-14),
        lambda rates: exact(rates, LIFE, 0, rates @ LUMP_FAILED, LUMP_FAILED, 2**-14),
    ),
}


@cache
def exact_by_state(query):
    return np.array([QUERIES[query][1](rates) for rates in PLANT.extremes()])[:, PLANT.lump]


@pytest.mark.parametrize("start", [0, 0b0100000001])
@pytest.mark.parametrize("query", QUERIES)
def test_a_plant_from_one_state(query, start):
    bounds = QUERIES[query][0](PLANT.chain(initial=start))
    assert_encloses(bounds, *exact_by_state(query)[:, start])


@pytest.mark.parametrize("query", QUERIES)
def test_a_plant_from_a_law_that_reaches_far_out(query):
    law = np.zeros(len(PLANT.states))
    law[[0, 1, 0b1000000010, 0b11111, -1]] = 3 / 4, 1 / 8, 1 / 8 - 2**-19, 2**-20, 2**-20
    bounds = QUERIES[query][0](PLANT.chain(initial=law))
    assert_encloses(bounds, *exact_by_state(query) @ fractions(law))


@pytest.mark.parametrize("query", QUERIES)
def test_a_plant_from_every_state(query):
    assert_encloses(QUERIES[query][0](PLANT.chain()), *exact_by_state(query))


def test_a_plant_from_an_imprecise_law():
    chain = PLANT.chain(initial={0: (1 / 2, 1), 3: (0, 1 / 2)})
    lower, upper = exact_by_state("time average")
    assert_encloses(chain.time_average(FAILED, LIFE), lower[0], (upper[0] + upper[3]) / 2)


def test_an_availability_near_1_keeps_the_digits_of_its_complement():
    lower, upper = exact_by_state("time average")[:, 0]
    bounds = PLANT.chain(initial=0).time_average(~FAILED, LIFE, rtol=1e-4)
    assert_encloses(bounds, 1 - upper, 1 - lower)
    assert bounds.lower_error <= 1e-4 * upper


@pytest.mark.parametrize("initial", [0, None])
def test_the_discounted_number_of_failures(initial):
    rates = PLANT.lumped()
    value = exact(rates, LIFE, reward=rates @ LUMP_FAILED * ~LUMP_FAILED, discount_rate=2**-14)
    chain = Chain.from_matrix(PLANT.rates, initial=initial)
    bounds = chain.accumulated(im.Jumps(None, FAILED), LIFE, discount_rate=2**-14)
    assert_precise(bounds, value[PLANT.lump] if initial is None else value[0])


def test_times_across_eight_orders_in_one_query():
    times, chain = [2**-10, 1, 100, LIFE], PLANT.chain(initial=0)
    for bounds, oracle in [
        (chain.hitting_probability(FAILED, within=times), PLANT.unreliability),
        (chain.time_average(FAILED, times), PLANT.unavailability),
    ]:
        assert_encloses(bounds, *np.transpose([oracle(3, t)[:, 0] for t in times]))


def test_a_chance_below_1e_12_has_six_digits():
    plant = Plant(Group(12, 2**-13, 2**-3))
    lower, upper = plant.unreliability(7, LIFE)[:, 0]
    bounds = plant.chain(initial=0).hitting_probability(plant.down >= 7, within=LIFE)
    assert_encloses(bounds, lower, upper)
    assert lower < 1e-12
    assert bounds.lower_error <= 1e-6 * lower
    assert bounds.upper_error <= 1e-6 * upper


@pytest.mark.parametrize(
    ("failures", "repairs"),
    [
        pytest.param(2.0 ** -np.arange(9, 20), 2.0 ** np.arange(10, -12, -2), id="all different"),
        pytest.param(2.0 ** -np.arange(14, 25), np.arange(11) % 2 * 2.0**10, id="half unrepaired"),
        pytest.param(
            2.0 ** (4 - np.arange(10) % 3 * 10),
            2.0 ** (7 - np.arange(10) % 3 * 10),
            id="three time scales",
        ),
    ],
)
def test_unlike_components_match_the_product_of_their_closed_forms(failures, repairs):
    def three_down(failure_factor, repair_factor):
        law = np.array([1], object)
        for failure, repair in zip(failures, repairs, strict=True):
            p = oracles.two_state(failure * failure_factor, repair * repair_factor, LIFE)[0]
            law = np.append(law, 0) * (1 - p) + np.append(0, law) * p
        return law[3:].sum()

    plant = Plant(*(Group(1, *rates) for rates in zip(failures, repairs, strict=True)))
    bounds = plant.chain(initial=0).probability(plant.down >= 3, LIFE)
    assert_encloses(bounds, three_down(3 / 4, 5 / 4), three_down(5 / 4, 3 / 4))


def test_wear_without_repair():
    plant = Plant(Group(9, 2**-17, 0), Group(1, 2**-4, 2**10))
    chain, failed = plant.chain(initial=0), plant.down >= 7
    assert_encloses(chain.hitting_probability(failed, LIFE), *plant.unreliability(7, LIFE)[:, 0])
    assert_encloses(chain.time_average(failed, LIFE), *plant.unavailability(7, LIFE)[:, 0])


def test_a_commissioning_state_that_is_never_seen_again():
    def commissioned(rates, faulty):
        rates = sparse.lil_array(sparse.block_diag([rates, [[0]]]))
        rates[-1, 0], rates[-1, faulty] = 2**-9, 2**-13
        return sparse.csr_array(rates)

    best, worst = (commissioned(rates, PLANT.lump[3]).toarray() for rates in PLANT.extremes())
    low, high = (commissioned(PLANT.rates * factor, 3) for factor in (3 / 4, 5 / 4))
    chain = Chain.from_intervals(low, high, initial=len(FAILED))
    totals = [exact(q, LIFE, reward=np.append(LUMP_FAILED, 0))[-1] for q in (best, worst)]
    assert_encloses(chain.accumulated(np.append(FAILED, False), LIFE), *totals)


@pytest.mark.parametrize("initial", [0, None])
def test_nearly_decomposable_blocks(initial):
    # Every state of a block has the same slow rates to the next and the last, so blocks lump.
    count, size = 6, 256
    slow = models.queue(count, 2**-14, 2**-13)
    shuffle = sparse.csr_array(np.identity(size)[np.random.default_rng(0).permutation(size)])
    fast = sparse.block_diag([1e3 * models.random_rows(size, 5, seed) for seed in range(count)])
    rates = sparse.csr_array(fast + sparse.kron(slow, shuffle))
    block, last = np.arange(count * size) // size, np.arange(count) == count - 1
    up, down = np.triu(slow.toarray()), np.tril(slow.toarray())
    extremes = 3 / 4 * up + 5 / 4 * down, 5 / 4 * up + 3 / 4 * down
    totals = np.array([exact(q, LIFE, reward=last) for q in extremes])
    chain = Chain.from_matrix(rates, relative=1 / 4, initial=initial)
    assert_encloses(
        chain.accumulated(last[block], LIFE), *totals[:, block if initial is None else 0]
    )


# Nine components have hidden failures that only a test finds, and one returns in seconds.
LOOP = Plant(Group(9, 2**-16, 0), Group(1, 2**-4, 2**10))
MONTH, MONTHS = 730, 6


def proof_tested(**options):
    return im.PhasedChain([(LOOP.chain(**options), MONTH), lambda x: x & 1 << 9], repeat=MONTHS)


@pytest.mark.parametrize("initial", [0, None])
@pytest.mark.parametrize("query", ["hitting_probability", "accumulated"])
def test_a_loop_with_monthly_tests(query, initial):
    failed, after_test = LOOP.lump_down >= 3, LOOP.counts[:, 1]

    def value(rates):
        values = 0 * fractions(after_test.astype(float))
        for _ in range(MONTHS):
            if query == "accumulated":
                values = exact(rates, MONTH, values[after_test], reward=failed)
            else:
                values = exact(rates, MONTH, np.where(failed, 1, values[after_test]), until=failed)
        return values[LOOP.lump if initial is None else 0]

    bounds = getattr(proof_tested(initial=initial), query)(LOOP.down >= 3, MONTHS * MONTH)
    assert_encloses(bounds, *map(value, LOOP.extremes()))


def test_the_sawtooth_of_a_loop_repeats_each_month():
    phases = [1, 365, 729]
    tooth = [[exact(q, t, LOOP.lump_down >= 3)[0] for t in phases] for q in LOOP.extremes()]
    times = [month * MONTH + t for month in range(MONTHS) for t in phases]
    bounds = proof_tested(initial=0).probability(LOOP.down >= 3, times)
    # The fast component forgets the last month within the hour, to hundreds of digits.
    assert_encloses(bounds, *np.tile(tooth, MONTHS))


@pytest.mark.parametrize("limits", [(3, 5), (5, 3), (4, 2, 5)], ids=str)
def test_a_mission_whose_phases_fail_differently(limits):
    def value(rates):
        values = 0
        for limit in reversed(limits):
            failed = PLANT.lump_down >= limit
            values = exact(rates, MONTH, np.where(failed, 1, values), until=failed)
        return values[0]

    phases = [(PLANT.chain(initial=0, labels={"lost": PLANT.down >= n}), MONTH) for n in limits]
    bounds = im.PhasedChain(phases).hitting_probability("lost", within=len(limits) * MONTH)
    assert_encloses(bounds, *map(value, PLANT.extremes()))


@pytest.mark.parametrize("initial", [0, None])
def test_the_thread_count_changes_no_bit_of_a_plant(initial):
    rates, failed = models.plant(11 if initial == 0 else 10, 4, switching=True)
    chain = Chain.from_matrix(rates, relative=0.2, initial=initial)
    serial, *others = (chain.time_average(failed, 1e5, rtol=1e-3, threads=n) for n in (1, 2, 3))
    for other in others:
        assert_identical(other, serial)


@pytest.mark.parametrize("rtol", [0.5, 1e-2, 1e-9])
def test_a_plant_at_other_tolerances(rtol):
    bounds = PLANT.chain(initial=0).time_average(FAILED, LIFE, rtol=rtol)
    assert_encloses(bounds, *exact_by_state("time average")[:, 0])


@pytest.mark.filterwarnings("ignore::imarkov.ToleranceWarning")
@pytest.mark.parametrize("max_seconds", [1e-6, 0.003, 0.01, 0.03, 0.1])
@pytest.mark.parametrize("query", ["hitting_probability", "time_average"])
def test_a_plant_cut_short_anywhere_has_valid_bounds(query, max_seconds):
    ask = getattr(PLANT.chain(initial=0), query)
    bounds = ask(FAILED, LIFE, rtol=1e-10, max_seconds=max_seconds)
    assert_encloses(bounds, *exact_by_state(query.replace("_", " "))[:, 0], converged=None)


def test_the_progress_bar_shows_bounds_that_are_right_to_a_digit(monkeypatch):
    class ShownError(Exception):
        pass

    def stop_at_bounds(bar, text):
        if "within" in text:
            raise ShownError(text)

    monkeypatch.setattr("tqdm.tqdm.set_description_str", stop_at_bounds)
    plant = stiff_plant(pumps=11)
    # This would take long after its first round, so a report is due before the end.
    with pytest.raises(ShownError, match=r"round \d+, within \[.*\]") as shown:
        plant.chain(initial=0).time_average(plant.down >= 5, LIFE, rtol=1e-12, progress=True)
    low, high = map(Fraction, str(shown.value).partition("[")[2].rstrip("]").split(","))
    lower, upper = plant.unavailability(5, LIFE)[:, 0]
    assert 0.9 * lower <= low <= lower
    assert upper <= high <= 1.1 * upper


FAMILIES = {
    "priority crews": lambda k: models.plant(k, 4, True),
    "equal rates": lambda k: models.plant(k, 4, True, [np.full(k, 1e-4), np.full(k, 0.1)]),
    "wear": lambda k: models.plant(k, 6, True, [np.geomspace(1e-6, 1e-5, k), np.zeros(k)]),
}


@pytest.mark.parametrize("query", ["hitting_probability", "time_average"])
@pytest.mark.parametrize("family", FAMILIES)
def test_evaluations_have_no_cliff_as_a_plant_doubles(family, query):
    counts = []
    for components in range(7, 12):
        rates, failed = FAMILIES[family](components)
        ask = getattr(Chain.from_matrix(rates, relative=0.2, initial=0), query)
        counts.append(ask(failed, 1e5, rtol=1e-4).evaluations)
    assert np.all(np.divide(counts[1:], counts[:-1]) <= 3), counts
    # Uniformisation would take 1e8.
    assert max(counts) <= 20_000, counts


def test_one_digit_takes_a_fraction_of_the_evaluations_of_six():
    rates, failed = models.plant(11, 4, switching=True)
    chain = Chain.from_matrix(rates, relative=0.2, initial=0)
    rough, fine = (chain.time_average(failed, 1e5, rtol=rtol) for rtol in (0.1, 1e-6))
    assert rough.converged
    assert rough.evaluations <= fine.evaluations / 4


# The figures were computed by a separate floating-point prototype.
@pytest.mark.parametrize(
    ("plant", "lower", "upper"),
    [
        pytest.param((17, 6), "1.692886e-9", "1.384252e-7", id="17 components"),
        pytest.param((13, 4, True), "3.995228e-2", "2.510194e-1", id="13 with switch-overs"),
    ],
)
def test_unreliability_with_two_crews_matches_its_computed_bounds(plant, lower, upper):
    rates, failed = models.plant(*plant)
    chain = Chain.from_matrix(rates, relative=0.2, initial=0)
    assert_digits(chain.hitting_probability(failed, within=1e5), lower, upper)


def test_unavailability_within_a_factor_of_3_matches_its_computed_bounds():
    rates, failed = models.plant(13, 4, switching=True)
    chain = Chain.from_matrix(rates, factor=3, initial=0)
    assert_digits(chain.time_average(failed, 1e5), "2.957422e-11", "7.617314e-4")


@pytest.mark.parametrize(
    ("size", "query", "lower", "upper"),
    [
        ("N32", "hitting_probability", "2.7132328e-2", "9.0426657e-2"),
        ("N16", "probability", "9.222757e-7", "5.097026e-6"),
    ],
)
def test_the_cluster_over_its_life_matches_its_computed_bounds(
    load_case, size, query, lower, upper
):
    case = load_case(f"cluster_{size}")
    ask = getattr(case.chain(relative=0.2), query)
    assert_digits(ask(case.event("!minimum"), 1e5), lower, upper)


def test_an_unreliability_near_1_turns_to_that_end_without_a_finer_round(load_case):
    case = load_case("cluster_N16")
    chain = Chain.from_matrix(case.matrix(), factor=3, initial=case.initial)
    bounds = chain.hitting_probability(case.event("!minimum"), within=1e5)
    assert bounds.converged
    assert bounds.upper > 0.9999
    assert bounds.evaluations <= 100_000
