"""Input past a limit is refused before it takes memory."""

import itertools
import math
import pickle
import tracemalloc
from functools import reduce

import numpy as np
import pytest
import scipy.sparse as sp

import imarkov as im
from files import read_text
from imarkov._base import limits
from imarkov._files.prism_language import Fault, explorer
from imarkov._files.prism_language.grammar import parsed

C = im.ContinuousChain
RATE = im.Parameter(1, 2, name="rate")
PAIR = C.from_transitions([(0, 1, RATE), (1, 0, 1)])
WIDE = C.from_matrix(sp.csr_array((10_000, 10_000)))
HUGE = range(10**12)


def nested(depth, nest=lambda inner: (1, inner)):
    return reduce(lambda inner, _: nest(inner), range(depth), 0)


def at_rate(rate, chain=PAIR):
    return chain.probability(1, rate)


TOO_LARGE = {
    "axis of a sweep": lambda: im.sweep(at_rate, {"rate": range(10**9)}),
    "axis without a len": lambda: PAIR.across({"rate": range(10**30)}),
    "grid": lambda: im.sweep(at_rate, {"rate": range(10**7), "other": range(10**7)}),
    "answers across": lambda: PAIR.across({"rate": range(10**4)}).probability(1, range(10**4)),
    "answers of a sweep": lambda: im.sweep(lambda rate: at_rate(0, WIDE), {"rate": range(10**4)}),
    "times": lambda: PAIR.probability(1, HUGE),
    "repeated times": lambda: PAIR.probability(1, np.broadcast_to(1.0, 10**12)),
    "sampled times": lambda: PAIR.sample_times(10**12, until=1),
    "answers": lambda: WIDE.probability(1, range(10_000)),
    "answers of a posterior": lambda: WIDE.posterior(WIDE.states, range(10_000), []),
    "homogeneous answers": lambda: WIDE.homogeneous().probability(1, range(10_000)),
    "joint times": lambda: C.from_matrix([[0]]).joint_expectation(lambda *_: 1, range(100)),
    "likelihoods": lambda: WIDE.posterior({0}, 0, [(t, {0}) for t in range(50_000)]),
    "function": lambda: PAIR.expectation(HUGE, 1),
    "event": lambda: PAIR.probability(HUGE, 1),
    "initial law": lambda: PAIR.with_initial(HUGE),
    "states": lambda: C.from_transitions([(0, 1, 1)], states=range(10**9)),
    "sparse matrix": lambda: C.from_matrix(sp.coo_array((10**9, 10**9))),
    "absorbing states": lambda: C.from_matrix([[0]], absorbing=HUGE),
    "path": lambda: im.DiscreteChain.from_paths([HUGE]),
    "phases": lambda: im.PhasedChain(itertools.cycle([(PAIR, 1)])),
    "constraints": lambda: C.from_constraints(
        np.zeros((2, 2)), 1 - np.eye(2), {0: (np.ones((4000, 2)), np.ones(4000))}
    ),
}


@pytest.mark.parametrize("ask", TOO_LARGE.values(), ids=TOO_LARGE)
def test_what_is_too_large_is_refused_before_it_is_made(ask):
    tracemalloc.start()
    try:
        with pytest.raises(im.ModelError, match="limit"):
            ask()
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_a_limit_allows_its_own_number():
    limit = limits.Limit(3, "things", "give fewer")
    for given in (range, lambda count: iter(range(count))):
        assert list(limit.checked("it", given(3))) == [0, 1, 2]
        with pytest.raises(im.ModelError, match="give fewer"):
            limit.checked("it", given(4))


def test_too_many_corners_are_refused_at_once():
    product = math.prod(im.Parameter(1, 2) for _ in range(16))
    with pytest.raises(im.ModelError, match="make a product one parameter"):
        C.from_transitions([(x, x + step, product) for x in range(1000) for step in (1, 2)])


def test_a_program_is_refused_if_its_states_have_too_many_variables(monkeypatch):
    monkeypatch.setattr(explorer, "_LEAST_BUDGET", 1)
    idle = "".join(f"b{i} : bool;" for i in range(200))
    program = f"ctmc module m {idle} n : [0..9]; [] n < 9 -> (n' = n + 1); endmodule"
    assert len(read_text(program, ".prism").states) == 10
    with pytest.raises(Fault, match="over 1,000 values; raise max_states"):
        explorer.Explorer(parsed(program), "", max_states=10).explore()


TOO_DEEP = {
    "transitions": lambda name: C.from_transitions([(name, 1, 1)]),
    "states": lambda name: C.from_matrix([[0]], states=[name]),
    "explored": lambda name: C.explore(name, lambda _: []),
    "path": lambda name: im.DiscreteChain.from_paths([[name, 1]]),
    "label": lambda name: C.from_matrix([[0]], labels={name: {0}}),
    "event": lambda name: PAIR.probability(name, 1),
    "initial": lambda name: PAIR.with_initial(name),
    "function": lambda name: PAIR.expectation({name: 1}, 1),
    "jump": lambda name: im.PhasedChain([(PAIR, 1), {0: name}]),
    "value": lambda name: C.from_transitions([(0, 1, name)]),
    "option": lambda name: PAIR.probability(1, 1, rtol=name),
}


@pytest.mark.parametrize("nest", [lambda x: (1, x), lambda x: frozenset([x])], ids=["tuple", "set"])
@pytest.mark.parametrize("ask", TOO_DEEP.values(), ids=TOO_DEEP)
def test_a_name_that_is_nested_too_deep_is_refused(ask, nest):
    with pytest.raises(im.ModelError, match="nested over 200 levels"):
        ask(nested(2000, nest))


def test_the_deepest_name_works():
    chain = pickle.loads(pickle.dumps(C.from_transitions([(nested(200), 1, 1)])))
    assert "(1, (1," in repr(chain.probability(nested(200), 0))
    assert chain.probability(nested(200), 0, initial=nested(200)).lower == 1


def test_complements_and_rewards_may_be_nested_to_any_depth():
    assert PAIR.probability(nested(2001, im.Not), 0, initial=1).lower == 1
    reward = reduce(lambda inner, _: im.Reward(inner), range(2000), [3, 4])
    assert PAIR.expectation(reward, 0, initial=1).lower == 4
