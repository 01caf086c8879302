"""Evaluation counts: a measure of speed that has no noise."""

import math

import numpy as np
import pytest

import imarkov as im
import models
import optical
from checks import assert_consistent


def test_healthy_and_sick_at_1e_9_takes_at_most_500():
    # Erreygers and De Bock 2017 need 3,437 steps for one bound at 1e-3.
    bounds = models.healthy_and_sick().probability("sick", 1, rtol=0, atol=1e-9)
    assert 0 < bounds.evaluations <= 500


def test_the_cluster_from_its_initial_state_takes_at_most_16_000(load_case):
    case = load_case("cluster_N16")
    assert case.chain(relative=0.2).probability(case.event("!minimum"), 20).evaluations <= 16_000


def test_a_model_whose_best_rows_keep_changing_takes_at_most_3_000():
    chain = im.ContinuousChain.from_matrix(models.random_rows(2000, 5), relative=0.2)
    bounds = chain.expectation(np.random.default_rng(1).random(2000), 3, rtol=0, atol=1e-6)
    assert max(bounds.lower_error.max(), bounds.upper_error.max()) <= 1e-6
    assert bounds.evaluations <= 3_000


def test_the_cluster_from_every_state_takes_at_most_45_000(load_case):
    case = load_case("cluster_N16")
    chain = case.chain(relative=0.2).with_initial(None)
    assert chain.probability(case.event("!minimum"), 20).evaluations <= 45_000


@pytest.mark.parametrize(("radius", "most"), [(0.02, 1_000), (0.5, 2_000)])
def test_a_dense_ball_takes_a_few_dozen_steps(radius, most):
    n, rng = 1000, np.random.default_rng(0)
    rates = rng.random((n, n)) * 2 / n * (1 - np.eye(n))
    bounds = im.ContinuousChain.from_ball(rates, radius).expectation(rng.random(n), 2)
    assert bounds.evaluations <= most


def test_the_limit_on_a_link_of_32_channels_takes_at_most_35_000():
    assert optical.reduced(32, 4, 11).probability("wide blocked", math.inf).evaluations <= 35_000


def test_a_precise_chain_needs_only_one_sum():
    rates, f = models.random_rows(200, 5), np.random.default_rng(1).random(200)
    precise = im.ContinuousChain.from_matrix(rates).expectation(f, 100)
    # One Poisson sum of mean 100 has under 200 terms that matter; four would need over 500.
    assert precise.evaluations <= 400


def test_many_times_cost_one_pass():
    rates = models.queue(200, 1, 2)
    chain = im.ContinuousChain.from_matrix(rates, relative=0.2, initial=199)
    times = np.linspace(5, 100, 20)
    separately = sum(chain.expectation(np.arange(200), t).evaluations for t in times)
    assert chain.expectation(np.arange(200), times).evaluations <= separately / 3


@pytest.mark.parametrize("query", ["probability", "time_average", "hitting_probability"])
def test_a_sawtooth_costs_at_most_40_times_its_last_time(query):
    chain = models.safety_function()
    ask = getattr(chain, query)
    sawtooth = ask("failed", chain.sample_times())
    assert sawtooth.converged
    assert sawtooth.evaluations <= 40 * ask("failed", chain.duration).evaluations


def test_many_step_counts_cost_no_more_than_the_last():
    chain = models.tutorial()
    last = chain.probability("b", 20).evaluations
    assert chain.probability("b", range(21)).evaluations <= 2 * last


QUERIES_IN_YEARS = {
    "transient": lambda chain, year: (chain.probability("F", year / 512), 1),
    "deadline": lambda chain, year: (chain.hitting_probability("F", within=year), 1),
    "stiff": lambda chain, year: (chain.time_average({"F"}, 1000 * year), 1),
    "jumps": lambda chain, year: (chain.accumulated(im.Jumps(None, "F"), 10 * year), 1),
    "discount": lambda chain, year: (chain.accumulated({"F"}, discount_rate=1 / year), year),
    "race": lambda chain, year: (chain.hitting_probability("F", avoid="A"), 1),
    "mean time": lambda chain, year: (chain.hitting_time("F"), year),
    "long run": lambda chain, year: (chain.time_average({"F"}, math.inf), 1),
    "limit": lambda chain, year: (chain.probability("F", math.inf), 1),
}


@pytest.mark.parametrize("year", [1e-9, 1e9])
@pytest.mark.parametrize("query", QUERIES_IN_YEARS)
def test_the_time_unit_changes_no_answer_and_hardly_the_work(query, year):
    plain, _ = QUERIES_IN_YEARS[query](models.power_network(), 1)
    scaled, unit = QUERIES_IN_YEARS[query](models.power_network(1 / year), year)
    assert [scaled.lower / unit, scaled.upper / unit] == pytest.approx([*plain], rel=1.1e-6, abs=0)
    assert scaled.evaluations <= 1.5 * plain.evaluations + 20


def test_a_looser_tolerance_costs_less_and_agrees():
    chain = models.switching_rate()
    loose, tight = (chain.probability(1, 1, rtol=rtol) for rtol in (1e-2, 1e-9))
    assert_consistent(loose, tight)
    assert loose.evaluations < tight.evaluations
