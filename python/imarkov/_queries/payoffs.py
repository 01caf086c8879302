"""The core's query about a function or a reward, which is an exact sum and may be uncertain."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

import numpy as np

from .._base.arrays import Floats
from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._core import Query
from .._input.factors import Factors
from .._input.parameters import check_names
from .._input.reward_structures import (
    Between,
    InStates,
    OnActions,
    OnChoices,
    OnOutcomes,
    OnTransitions,
    Part,
    Term,
)
from .._models.model import Model
from .._models.phase_names import PhaseReward
from .._models.summands import (
    ActionAmounts,
    FloatReward,
    JumpPhase,
    JumpsBetween,
    ListedJumps,
    Summand,
    Unknowns,
)
from .fixing import FIXING

#: In place of a zero for each state.
_NO_RATES = np.zeros(0)


class Payoffs:
    """Makes the queries of one question about a `model`, which share their parameters."""

    def __init__(self, model: Model) -> None:
        self._model, self._unknowns = model, Unknowns()
        #: The core's object for each parameter so far.
        self.parameters = self._unknowns.parameters

    def of_function(
        self, query_of: Callable[[Floats], Query], f: Sequence[Term[Floats]], size: int
    ) -> Query:
        if len(f) == 1 and f[0].is_plain:
            return query_of(f[0].part)
        terms = [term.with_part(FloatReward(term.part, [], [])) for term in f]
        return self._sum(query_of(np.zeros(size)), terms)

    def of_reward(
        self, query_of: Callable[[FloatReward], Query], reward: PhaseReward, size: int
    ) -> Query:
        terms = _packed(reward.running.terms)
        if reward.at_jumps:
            nothing = [JumpPhase(phase, []) for phase in reward.at_jumps]
            terms = [term.with_part(term.part._replace(jump_phases=nothing)) for term in terms]
        plain = next((i for i, term in enumerate(terms) if term.is_plain), None)
        first = FloatReward(_NO_RATES, [], []) if plain is None else terms.pop(plain).part
        for phase, own in reward.at_jumps.items():
            for term in _packed(own.terms):
                at_jump = [JumpPhase(phase, term.part.jumps)]
                terms.append(term.with_part(FloatReward(_NO_RATES, [], [], at_jump)))
        query = query_of(first if len(first.rates) else first._replace(rates=np.zeros(size)))
        return self._sum(query, terms) if terms else query

    def _sum(self, query: Query, terms: Iterable[Term[FloatReward]]) -> Query:
        with NamedRefusals(self._model.state_names):
            summands = list(map(self._summand, terms))
            if self.parameters:
                check_names(dict.fromkeys([*self._model.parameters, *self.parameters]))
            return query.plus(summands)

    def _summand(self, term: Term[FloatReward]) -> Summand:
        weight, factors = term.weight, self._model.current(term.factors)
        if factors and (fixing := FIXING.get()):
            weight, factors = fixing.applied(weight, factors, self._model.parameters)
        return self._unknowns.summand(Term(weight, term.part, factors))


def _packed(terms: Sequence[Term[Part]]) -> list[Term[FloatReward]]:
    """Terms with the same weight and factors share a reward, as far as that needs no addition."""
    packed: list[Term[FloatReward]] = []
    on_jumps: list[Term[Part]] = []
    for term in terms:
        match term.part:
            case InStates(f) | OnActions(f):
                if len(terms) == 1 or f.any():
                    packed.append(term.with_part(FloatReward(f, [], [])))
            case OnChoices(choices, f):
                amounts = ActionAmounts(choices.owners, choices.actions, None, f)
                packed.append(term.with_part(FloatReward(_NO_RATES, [], [amounts])))
            case _:
                on_jumps.append(term)
    if not on_jumps:
        return packed
    rewards: dict[tuple[Fraction, Factors], FloatReward] = {
        (term.weight, term.factors): term.part for term in reversed(packed)
    }
    for weight, part, factors in on_jumps:
        if (reward := rewards.get((weight, factors))) is None:
            reward = rewards[weight, factors] = FloatReward(_NO_RATES, [], [])
            packed.append(Term(weight, reward, factors))
        _add_jumps(reward, part)
    return packed


def _add_jumps(reward: FloatReward, part: Part) -> None:
    match part:
        case Between(source, target):
            reward.jumps.append(JumpsBetween(source, target, 1.0))
        case OnTransitions(ranks=None):
            reward.jumps.append(ListedJumps(part.sources, part.targets, part.amounts))
        case OnOutcomes(choices, sources, targets, amounts):
            ends = choices.owners[sources], choices.actions[sources], targets
            reward.by_action.append(ActionAmounts(*ends, amounts))
        case _:
            raise ModelError(
                "the reward is earned on a self-loop, or on one of several actions with the "
                "same source and target, at an uncertain rate; constant unknowns, witnesses "
                "and phases can't follow that, so give those actions targets of their own"
            )
