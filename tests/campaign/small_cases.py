"""Cases that an exact oracle judges: small chains in each reading, and their split forms."""

import math
from dataclasses import dataclass, replace
from functools import partial

import constant_reading
import judges
import random_sets
import witnesses
from cases import Case
from small_chains import Shape, SmallChain
from small_questions import Asker

#: The oracle checks this many times of a curve. All of them must converge.
_JUDGED_TIMES = 2


@dataclass(frozen=True)
class Plan:
    """A shape of chain, with the horizon and the queries to ask of it."""

    shape: Shape
    horizon: str
    queries: tuple


_AT_A_TIME = ("expectation", "probability")
_OVER_TIME = ("hitting_probability", "accumulated", "time_average")
_TIMED, _FOR_EVER = (*_AT_A_TIME, *_OVER_TIME), ("hitting_time", *_OVER_TIME, "time_average")
_PHASED = Shape((2, 4), repeats=(1, 3, math.inf))
_EITHER = Shape((2, 4), repeats=(None, None, None, 3))

UNBOUNDED = Plan(Shape((3, 6)), "unbounded", _FOR_EVER)
LIMIT = Plan(Shape((2, 6)), "unbounded", _AT_A_TIME)
FINITE = Plan(Shape((2, 5)), "finite", (*_TIMED, "one_sided_expectation"))
CURVE = Plan(_EITHER, "curve", _TIMED)
MANY_STEPS = Plan(Shape((2, 6), discrete_share=1), "many_steps", _TIMED)
PHASED = Plan(_PHASED, "finite", _TIMED)
SETTLING = Plan(Shape((2, 4), repeats=(1,), settles=True), "unbounded", (*_FOR_EVER, "probability"))
ENDLESS = Plan(Shape((2, 6), repeats=(math.inf,)), "unbounded", _FOR_EVER)
JOINT = Plan(_EITHER, "finite", ("joint_expectation",))
POSTERIOR = Plan(_EITHER, "finite", ("posterior",))


def general(plans, rng, copies=1):
    plan = rng.choice(plans)
    chain = SmallChain(rng, plan.shape, copies)
    return lambda rng: _general_case(*_drawn(rng, chain, plan))


def split(plans, copies, rng):
    """A large chain of copies, which has the answers of the small one."""
    return general(plans, rng, rng.choice(copies))


def witnessed(plans, rng):
    plan = rng.choice(plans)
    chain = SmallChain(rng, plan.shape)
    # Neither a limit nor a one-sided query has a witness.
    plan = replace(plan, queries=_FOR_EVER if plan.horizon == "unbounded" else _TIMED)

    def case(rng):
        asker, question = _drawn(rng, chain, plan)
        return _with_witnesses(_general_case(asker, question), asker, question, "witness")

    return case


def constant(plans, rng):
    plan = rng.choice(plans)
    queries = _TIMED if plan is FINITE else plan.queries
    # Parameters are what sets this reading apart, so they come in every other chain.
    kinds = [random_sets.parameters] if rng.random() < 0.5 else None
    chain = SmallChain(rng, plan.shape, kinds=kinds, may_lump=False)

    def case(rng):
        has_witness = plan in (UNBOUNDED, FINITE, PHASED) and rng.random() < 0.5
        asker, question = _drawn(rng, chain, replace(plan, queries=queries), has_witness)
        asker.options.pop("rtol", None)
        search = constant_reading.Search(asker, question, _judged_times(asker, question))
        found = _case(asker, question, search.faults)
        found = replace(found, reading="constant", search_may_miss=search.may_miss())
        return _with_witnesses(found, asker, question, "constant") if has_witness else found

    return case


def _drawn(rng, chain, plan, needs_initial=False):
    asker = Asker(rng, chain, plan.horizon, needs_initial)
    return asker, getattr(asker, rng.choice(plan.queries))()


def _judged_times(asker, question):
    """Their places among the times of the question."""
    positive = [i for i, time in enumerate(question.times) if time]
    return asker.rng.sample(positive, min(len(positive), _JUDGED_TIMES))


def _general_case(asker, question):
    judged_times = _judged_times(asker, question)
    copies = 1 if "initial" in asker.options else asker.style.copies

    def knowledge(sign):
        for i in judged_times:
            least = question.oracle(asker.chain.timeline, question.times[i], sign)
            for j, starts in enumerate(asker.starts):
                first, known = (i * len(asker.starts) + j) * copies, least(starts)
                yield from ((entry, known) for entry in {first, first + copies - 1})

    return _case(asker, question, partial(judges.faults, knowledge))


def _case(asker, question, judge):
    chain = asker.chain
    states = chain.style.states * chain.style.copies
    if chain.style.copies > 1:
        asker.options["threads"] = 2
    case = Case(
        chain.source, question.query, question.arguments, asker.options, judge, chain.kind, states
    )
    return replace(case, keeps_sign=question.keeps_sign, uncancelled=question.uncancelled)


def _with_witnesses(case, asker, question, reading):
    case = replace(case, options=case.options | {"witness": True}, reading=reading)

    def judge(bounds):
        yield from case.judge(bounds)
        yield from witnesses.faults(case, asker, question, bounds)

    return replace(case, judge=judge)
