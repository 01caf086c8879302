"""The families of cases, how often each is drawn, and the case that belongs to a seed."""

import random
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import closed_forms
import relations
import small_cases as small

#: Consecutive seeds put this many questions to one chain.
QUESTIONS_PER_CHAIN = 4
MOST_STATES = 5_000


class Family(NamedTuple):
    #: Its share of 1,000 chains. A dear family has a small one.
    weight: int
    #: Takes a generator and draws a chain. The result takes another, and draws a case about it.
    draw: Callable


def _general(*plans):
    return partial(small.general, plans)


_WITNESSED = (
    [small.UNBOUNDED] * 2 + [small.FINITE] * 2 + [small.PHASED, small.SETTLING, small.MANY_STEPS]
)
_SPLIT = [small.UNBOUNDED] * 3 + [small.FINITE] * 2 + [small.LIMIT, small.CURVE, small.PHASED]
_SPLIT += [small.ENDLESS, small.POSTERIOR]
_CONSTANT = [*_SPLIT, small.JOINT]

FAMILIES = {
    "unbounded": Family(327, _general(small.UNBOUNDED)),
    "limit": Family(70, _general(small.LIMIT)),
    "finite": Family(190, _general(small.FINITE)),
    "curve": Family(50, _general(small.CURVE)),
    "many steps": Family(30, _general(small.MANY_STEPS)),
    "phased": Family(100, _general(small.PHASED, small.PHASED, small.SETTLING)),
    "endless": Family(50, _general(small.ENDLESS)),
    "several times": Family(50, _general(small.JOINT, small.POSTERIOR, small.POSTERIOR)),
    "witness": Family(70, partial(small.witnessed, _WITNESSED)),
    "constant": Family(30, partial(small.constant, _CONSTANT)),
    "split": Family(15, partial(small.split, _SPLIT, [2, 3, 3, 7, 7, 31, 31, 101, 829])),
    "components": Family(3, partial(closed_forms.components, MOST_STATES)),
    "queue": Family(10, partial(closed_forms.queues, MOST_STATES)),
    "related": Family(5, partial(relations.related, MOST_STATES // 2)),
}


def family_of(seed):
    rng = random.Random(f"family {seed // QUESTIONS_PER_CHAIN}")
    return rng.choices(list(FAMILIES), [family.weight for family in FAMILIES.values()])[0]


def case(seed):
    questions = _chain(family_of(seed), seed // QUESTIONS_PER_CHAIN)
    return questions(random.Random(f"question {seed}"))


@lru_cache(maxsize=1)
def _chain(family, number):
    return FAMILIES[family].draw(random.Random(f"chain {number}"))
