"""The queries on the difference of two models."""

from __future__ import annotations

import math
from functools import partial
from typing import NoReturn, Unpack

from .._base.docstrings import documented
from .._base.errors import ModelError
from .._chains.chain import Chain
from .._chains.queries import Queries
from .._core import Measure, Side
from .._input.aliases import Event, Function, JointFunction, Observations, Times
from .._models.model import Model
from .._queries import questions
from .._queries.evidence import rereadable
from .._queries.homogeneous import not_lumped
from .._queries.options import QUERY_KEYWORDS, QueryOptions
from .._queries.questions import Question
from .._results.bounds import Bounds
from .._results.values import Values
from .._systems.queries import is_plain_total
from .._systems.system import System
from .designs import OfModules, Request
from .difference import difference


@documented()
def compare(new: Chain, old: Chain) -> Comparison:
    """Ask by how much `new` exceeds `old`, whatever the parameters that they share.

    Each parameter is constant, and has one value in both models. So has a name that both give to
    parameters with the same range. All other unknowns are constant too, but each model has its own.

    Parameters
    ----------
    new, old : Chain
        Chains, phased chains or systems. Their states and phases may differ, but not their unit of
        time, and neither can be lumped.

    Returns
    -------
    Comparison

    Raises
    ------
    ModelError
        If the two can't be compared.

    Examples
    --------
    A quicker repair saves downtime at every rate of failure.

    >>> import imarkov as im
    >>> fail = im.Parameter(0.01, 0.05, "fail")
    >>> quick, slow = (
    ...     im.ContinuousChain.from_transitions(
    ...         [("up", "down", fail), ("down", "up", repair)], initial="up"
    ...     )
    ...     for repair in (1.0, 0.5)
    ... )
    >>> im.compare(quick, slow).accumulated("down", 100).below(0)
    <Verdict.HOLDS: 'holds'>
    """
    return Comparison(new, old)


@documented(QUERY_KEYWORDS)
class Comparison(Queries[Bounds]):
    """The difference of two models, as `compare` gives it. Its queries are those of any `Chain`.

    Each query bounds the answer of the new model minus that of the old. This is a constant reading:
    `rtol` defaults to 1e-3, and ``lower_parameters`` and ``upper_parameters`` hold the values that
    come within each bound's error of it. A limit on its work ends the search, with valid bounds and
    a warning. `max_seconds` takes the place of that limit.

    Examples
    --------
    $pump_with_parameters
    >>> mended = pump.with_parameters({"repair": 3})
    >>> im.compare(mended, pump).probability("up", 24).lower_parameters
    {'fail': 0.01, 'repair (new)': 3.0, 'repair (old)': 2.0}
    """

    def __init__(self, new: Chain, old: Chain) -> None:
        for role, chain in (("new", new), ("old", old)):
            if not isinstance(chain, Chain):
                raise ModelError(
                    f"the {role} model is a {type(chain).__name__}; give a chain or a system, such "
                    "as a decision process under a policy"
                )
            if not isinstance(chain, System):
                not_lumped(chain._model)
        if None not in (new.time_unit, old.time_unit) and new.time_unit != old.time_unit:
            raise ModelError(
                f"the new model's time is in {new.time_unit!r}, and the old one's in "
                f"{old.time_unit!r}; build or read both with one time_unit"
            )
        self._chains = new, old

    def __repr__(self) -> str:
        return "<Comparison of {!r} with {!r}>".format(*self._chains)

    def expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> Bounds:
        return self._compare(_expectation(f, t), options)

    def probability(self, event: Event, t: Times, **options: Unpack[QueryOptions]) -> Bounds:
        question = partial(questions.probability, event=event, t=t)
        return self._compare(Request(question, OfModules(Measure.PROBABILITY, event, t)), options)

    def lower_expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> Values:
        return self._compare(_expectation(f, t), options, Side.LOWER).lower

    def upper_expectation(self, f: Function, t: Times, **options: Unpack[QueryOptions]) -> Values:
        return self._compare(_expectation(f, t), options, Side.UPPER).upper

    def hitting_probability(
        self,
        target: Event,
        within: Times = math.inf,
        avoid: Event | None = None,
        **options: Unpack[QueryOptions],
    ) -> Bounds:
        question = partial(questions.hitting_probability, target=target, within=within, avoid=avoid)
        of_modules = OfModules(Measure.HITTING_PROBABILITY, target, within, "within")
        return self._compare(Request(question, of_modules if avoid is None else None), options)

    def hitting_time(self, target: Event, **options: Unpack[QueryOptions]) -> Bounds:
        question = partial(questions.hitting_time, target=target)
        request = Request(question, OfModules(Measure.HITTING_TIME, target, math.inf))
        bounds = self._compare(request, options)
        return bounds._in_units(bounds.time_unit, bounds.time_unit) if bounds.time_unit else bounds

    def accumulated(
        self,
        reward: Function,
        t: Times = math.inf,
        until: Event | None = None,
        discount_rate: float = 0,
        *,
        discount_factor: float | None = None,
        **options: Unpack[QueryOptions],
    ) -> Bounds:
        def question(model: Model) -> Question:
            return questions.accumulated(
                model, reward, t, until, discount_rate, discount_factor, may_split=False
            )

        unit = self._chains[0].time_unit
        is_plain = is_plain_total(t, unit, until, discount_rate, discount_factor)
        of_modules = OfModules(Measure.TOTAL_TIME, reward, t) if is_plain else None
        return self._compare(Request(question, of_modules), options)

    def time_average(self, reward: Function, t: Times, **options: Unpack[QueryOptions]) -> Bounds:
        question = partial(questions.time_average, reward=reward, t=t, may_split=False)
        return self._compare(Request(question, OfModules(Measure.TIME_AVERAGE, reward, t)), options)

    def joint_expectation(
        self, f: JointFunction, times: Times, **options: Unpack[QueryOptions]
    ) -> Bounds:
        return self._compare(Request(partial(questions.joint_expectation, f=f, t=times)), options)

    def posterior(
        self, f: Function, t: Times, observations: Observations, **options: Unpack[QueryOptions]
    ) -> Bounds:
        question = partial(questions.posterior, f=f, t=t, observations=rereadable(observations))
        return self._compare(Request(question), options)

    def _compare(self, request: Request, options: QueryOptions, only: Side | None = None) -> Bounds:
        bounds = difference(self._chains, request, options, only)
        unit = self._chains[0].time_unit or self._chains[1].time_unit
        return bounds if unit is None else bounds._in_units(unit, None)

    def _may_split(self, options: QueryOptions) -> NoReturn:
        raise NotImplementedError("each query is put to both models")

    def _ask(self, question: Question, options: QueryOptions) -> NoReturn:
        raise NotImplementedError("each query is put to both models")


def _expectation(f: Function, t: Times) -> Request:
    return Request(partial(questions.expectation, f=f, t=t), OfModules(Measure.PROBABILITY, f, t))
