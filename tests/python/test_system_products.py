"""Systems answer as their product chains do, whichever way they avoid building them.

A loose tolerance lets the modules' own answer through, and a tight one brings in the product.
"""

import itertools
import math
import random

import numpy as np
import pytest

import imarkov as im
from checks import assert_consistent
from random_systems import FAMILIES, random_design, replicated_design
from system_oracle import Product, TooLarge

pytestmark = pytest.mark.filterwarnings("ignore::imarkov.ToleranceWarning")

TIMES = [0, 0.75, 2]
QUESTIONS = [
    ("probability", TIMES),
    ("hitting_probability", [*TIMES, math.inf]),
    ("time_average", TIMES),
    ("time_average", math.inf),
    ("accumulated", 2.5),
    ("hitting_time",),
]
REFERENCE_RTOL = 1e-5


def ask(chain, question, event, rtol):
    name, *times = question
    return getattr(chain, name)(event, *times, rtol=rtol)


def usable(make_design, most_states):
    """The systems that the rules of the manual allow, with their oracles, if those are small."""
    for seed in itertools.count():
        design = make_design(seed)
        try:
            yield design.system(), Product(design, most_states)
        except (im.ModelError, TooLarge):
            continue


def of_family(family, count):
    return itertools.islice(usable(lambda seed: random_design(family, seed), 40), count)


def events(system, oracle, chance):
    """The top and one other event, each with its states in the oracle."""
    top, (a, b) = oracle.design.top.name, chance.sample(system.events[1:], 2)
    others = [
        (a, lambda failed: a in failed),
        (im.Not("failed"), lambda failed: top not in failed),
        ({a, b}, lambda failed: a in failed or b in failed),
        ({a, im.Not(b)}, lambda failed: a in failed or b not in failed),
    ]
    for event, holds in [("failed", lambda failed: top in failed), chance.choice(others)]:
        yield event, oracle.where(holds)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_general_reading_agrees_with_the_oracle(family):
    chance = random.Random(family)
    for system, oracle in of_family(family, 15):
        has_limit = not any(part.tests for part in oracle.parts)
        questions = QUESTIONS + [("probability", math.inf)] * has_limit
        for (event, states), question in itertools.product(
            events(system, oracle, chance), questions
        ):
            exact = ask(oracle.chain, question, states, REFERENCE_RTOL)
            for rtol in (0.5, chance.choice([1e-2, 1e-4])):
                assert_consistent(ask(system, question, event, rtol), exact)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_product_chain_agrees_with_the_oracle(family):
    for system, oracle in of_family(family, 15):
        for name in system.events[1:]:
            states = oracle.where(lambda failed, name=name: name in failed)
            exact = oracle.chain.probability(states, TIMES, rtol=REFERENCE_RTOL)
            assert_consistent(system.chain().probability(name, TIMES, rtol=REFERENCE_RTOL), exact)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_first_passage_with_states_to_avoid_agrees_with_the_oracle(family):
    for system, oracle in of_family(family, 8):
        top, part = oracle.design.top.name, oracle.parts[0].name
        failed = oracle.where(lambda names, top=top: top in names)
        working = oracle.where(lambda names, part=part: part not in names)
        for own, states in [
            (("failed", 2, im.Not(part)), (failed, 2, working)),
            ((im.Not(part), 2, "failed"), (working, 2, failed)),
        ]:
            exact = oracle.chain.hitting_probability(*states, rtol=REFERENCE_RTOL)
            assert_consistent(system.hitting_probability(*own, rtol=REFERENCE_RTOL), exact)


@pytest.mark.parametrize("family", FAMILIES)
def test_repairs_are_counted_as_in_the_oracle(family):
    for system, oracle in of_family(family, 8):
        failed = oracle.where(lambda names, top=oracle.design.top.name: top in names)
        exact = oracle.chain.accumulated(im.Jumps(failed, im.Not(failed)), 2.5, rtol=REFERENCE_RTOL)
        found = system.accumulated(im.Jumps("failed", im.Not("failed")), 2.5, rtol=REFERENCE_RTOL)
        assert_consistent(found, exact)


@pytest.mark.parametrize("family", FAMILIES)
def test_constant_bounds_hold_every_member_and_their_parameters_attain_them(family):
    chance = random.Random(family)
    for system, oracle in of_family(family, 8):
        for event, states in events(system, oracle, chance):
            for question in [("probability", 2), ("hitting_probability", 2), *QUESTIONS[3:]]:
                found = ask(system.homogeneous(), question, event, chance.choice([0.5, 1e-2]))
                drawn = {p.name: chance.uniform(p.low, p.high) for p in system.parameters}
                least, greatest, any_other = (
                    ask(member(oracle, values), question, states, REFERENCE_RTOL)
                    for values in (found.lower_parameters, found.upper_parameters, drawn)
                )
                for each in (least, greatest, any_other):
                    assert found.lower <= np.nextafter(each.lower + each.lower_error, math.inf)
                    assert found.upper >= np.nextafter(each.upper - each.upper_error, -math.inf)
                named = [*found.lower_parameters.values(), *found.upper_parameters.values()]
                assert not (found.converged and np.isnan(named).any())
                assert least.lower <= np.nextafter(found.lower + found.lower_error, math.inf)
                assert greatest.upper >= np.nextafter(found.upper - found.upper_error, -math.inf)


def member(oracle, values):
    """A search that has stopped early may have no values. Open orders have no names, and stay open."""
    given = {p.name: (p.low, values[p.name]) for p in oracle.chain.parameters if p.name}
    return oracle.chain.with_parameters(
        {name: low if math.isnan(value) else value for name, (low, value) in given.items()}
    )


def test_like_and_nearly_like_branches_are_merged_rightly():
    for system, oracle in itertools.islice(usable(replicated_design, 400), 8):
        failed = oracle.where(lambda names, top=oracle.design.top.name: top in names)
        for question in [("probability", 2), ("hitting_probability", 1.5), ("hitting_time",)]:
            assert_consistent(
                ask(system, question, "failed", 1e-3), ask(oracle.chain, question, failed, 1e-3)
            )


def counted_units(count, failure, repair, crews, holds):
    """The chain of how many of some like units are down."""

    def rule(down):
        if down < count:
            yield down + 1, tuple((count - down) * rate for rate in failure)
        if down:
            yield down - 1, tuple(min(down, crews) * rate for rate in repair)

    return im.ContinuousChain.explore(0, rule, labels={"failed": holds})


SHAPES = {
    "monotone": (lambda units: im.AtLeast(3, *units), lambda down: down >= 3),
    "exactly two": (
        lambda units: im.AtLeast(2, *units) & ~im.AtLeast(3, *units),
        lambda down: down == 2,
    ),
    "odd": (lambda units: im.Xor(*units), lambda down: down % 2 == 1),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("count", "crews"), [(7, 1), (22, 2)], ids=["whole", "cut off"])
def test_like_units_with_crews_agree_with_the_chain_of_their_count(shape, count, crews):
    failure, repair = (2**-10, 2**-9), (0.5, 1)
    top, holds = SHAPES[shape]
    units = [im.Component(f"unit {i}", failure, repair) for i in range(count)]
    system = im.System(top(units), crews=crews)
    counted = counted_units(count, failure, repair, crews, holds)
    for question in [("probability", 4), ("hitting_probability", 9), *QUESTIONS[3:]]:
        found = ask(system, question, "failed", 0.1)
        assert found.converged
        assert_consistent(found, ask(counted, question, "failed", REFERENCE_RTOL))
