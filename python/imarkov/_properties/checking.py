"""The query that a property means, and its answer."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from .._base.errors import ModelError
from .._core import Side
from .._files.prism_language.expressions import Expression
from .._input.aliases import Event
from .._input.rewards import Not
from .._queries.options import QueryOptions
from .._results.bounds import Bounds, Verdicts
from .._sets.kinds import PhasedSet
from . import ends
from .grammar import Formula, Property, TimeBound, parsed
from .names import Names
from .reachability_rewards import infinite_on_missing
from .statements import Statement, Statements

if TYPE_CHECKING:
    from .._chains.holder import ModelHolder


class Answer(NamedTuple):
    bounds: Bounds
    #: The bound that the property is about, if not both.
    side: Side | None
    verdict: Verdicts | None

    @property
    def result(self) -> Bounds | Verdicts:
        return self.bounds if self.verdict is None else self.verdict


def check(
    holder: ModelHolder, properties: object, constants: object, options: QueryOptions
) -> Bounds | Verdicts | dict[str, Bounds | Verdicts]:
    statements = Statements.of(properties)
    checker = Checker(holder, statements, constants, options)
    # A slip in the last property shouldn't have to wait for the answers to the others.
    for statement in statements.properties:
        with statement.named_in_errors():
            parsed(statement.text)
    results = {each.title: checker.answer(each).result for each in statements.properties}
    is_single = len(statements.properties) == 1 and not statements.is_file
    return results.popitem()[1] if is_single else results


class Checker:
    """Answers the properties of one text about one model."""

    def __init__(
        self, holder: ModelHolder, statements: Statements, constants: object, options: QueryOptions
    ) -> None:
        model = holder._listed_model
        self._holder, self._options = holder, options
        self._is_discrete = model is not None and model.discrete
        #: Whether anything can happen at a fixed time. A system's proof tests do.
        self._has_phases = model is None or isinstance(model.matrices, PhasedSet)
        self._has_controller = holder._asked(Side.LOWER) is not holder
        self._names = Names(model, statements.declared, constants)

    def answer(self, statement: Statement) -> Answer:
        with statement.named_in_errors():
            asked = parsed(statement.text)
            aim, side = self._aims(asked)
            if asked.threshold is None or side is None:
                return Answer(self._bounds(asked, aim), side, None)
            relation, written = asked.threshold
            limit = self._names.number(written, "the threshold")
            if asked.operator == "P" and not 0 <= limit <= 1:
                raise ModelError(f"the threshold is {float(limit):g}; give a probability")
            bounds = self._bounds(asked, aim)
            return Answer(bounds, side, ends.verdict(bounds, side, relation, limit))

    def _aims(self, asked: Property) -> tuple[Side, Side | None]:
        """The controller's and nature's. A threshold must hold against any that isn't given."""
        against = None
        if asked.threshold is not None:
            against = Side.LOWER if ">" in asked.threshold[0] else Side.UPPER
        if not self._has_controller:
            return Side.LOWER, asked.aims[-1] if asked.aims else against
        aim, side = (*asked.aims, against, against)[:2]
        if aim is None:
            raise ModelError("the answer depends on the policy; write min=? or max=?")
        return aim, side

    def _bounds(self, asked: Property, aim: Side) -> Bounds:
        if asked.operator == "P":
            return self._probability(asked.formula, aim)
        queries, formula, options = self._holder._asked(aim), asked.formula, self._options
        if asked.operator == "T":
            return queries.hitting_time(self._event(formula.condition), **options)
        name = self._names.reward(asked.reward)
        if formula.symbol == "S":
            return queries.time_average(name, math.inf, **options)
        if formula.symbol == "F":
            goal = self._event(formula.condition)
            reward = infinite_on_missing(self._holder, aim, name, goal, options)
            return queries.accumulated(reward, until=goal, **options)
        query = queries.expectation if formula.symbol == "I" else queries.accumulated
        return query(name, self._times(formula.bound)[1], **options)

    def _probability(self, formula: Formula, aim: Side) -> Bounds:
        queries, options = self._holder._asked(aim), self._options
        event = self._event(formula.condition)
        if formula.symbol == "S":
            return queries.time_average(event, math.inf, **options)
        if formula.symbol == "X":
            if not self._is_discrete:
                raise ModelError("X isn't supported in continuous time; use F or U")
            return queries.probability(event, 1, **options)
        first, last = self._times(formula.bound)
        is_free = formula.meanwhile is None or formula.meanwhile.symbol == "true"
        if first == last and is_free:
            return queries.probability(event, last, **options)
        if first > 0:
            problem = "a time interval that starts after 0 isn't supported"
            raise ModelError(f"{problem}; use <=t, or F[t,t] for a single time")
        if formula.symbol == "F":
            avoid = None if is_free else Not(self._event(formula.meanwhile))
            return queries.hitting_probability(event, last, avoid, **options)
        if options.get("witness"):
            raise ModelError("G has no witness; ask for one of its complement, F with !")
        opposite = self._holder._asked(Side.UPPER if aim == Side.LOWER else Side.LOWER)
        return ends.complement(opposite.hitting_probability(Not(event), last, **options))

    def _event(self, condition: Expression | None) -> Event:
        assert condition is not None
        return self._names.event(condition)

    def _times(self, bound: TimeBound) -> tuple[float, float]:
        """The first and the last time."""
        first = 0.0 if bound.first is None else self._time(bound.first)
        last = math.inf if bound.last is None else self._time(bound.last)
        if bound.is_strict and bound.first is not None:
            first = math.nextafter(first, math.inf)
        elif bound.is_strict and self._has_phases and not self._is_discrete:
            raise ModelError("<t isn't supported in a system or a chain with phases; use <=t")
        if first > last or (bound.is_strict and last == 0):
            raise ModelError("the time bound holds no time; give a later end")
        return first, last - 1 if bound.is_strict and self._is_discrete else last

    def _time(self, expression: Expression) -> float:
        time = float(self._names.number(expression, "the time bound"))
        if time < 0 or (self._is_discrete and time % 1):
            wanted = "a whole number of steps" if self._is_discrete else "a time"
            raise ModelError(f"the time bound is {time:g}; give {wanted} from 0")
        return time
