"""What rewards on actions come to, in a decision process and under one of its policies."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from .._base.arrays import Indices, Mask
from .._base.errors import ModelError
from .._base.text import listed
from .._input.actions import STAY, Choices
from .._input.reward_structures import OnActions, OnChoices, OnOutcomes, OnTransitions, Part, Term
from .._input.rewards import GivenActions
from .._input.uncertain_amounts import amount_terms


@dataclass(frozen=True, eq=False)
class Control:
    choices: Choices
    #: The choice of each state, once a policy has made them.
    picks: Indices | None = None
    #: For each state, one without an action that the policy may lead to from there, or else −1.
    gaps: Indices | None = None

    def resolved(self, part: GivenActions | OnChoices | OnOutcomes) -> list[Term[Part]]:
        """The `part` over the choices, or under the policy over the states."""
        if not isinstance(part, GivenActions):
            return [Term(Fraction(1), self._in_force(part))]
        choices, amounts = self.choices, self._by_choice(part)
        terms = amount_terms(
            amounts,
            len(choices.owners),
            lambda choice: f"state {choices.name(choice)!r}: the reward",
            part.position,
        )
        return [term.with_part(self._in_force(OnChoices(choices, term.part))) for term in terms]

    def _in_force(self, own: OnChoices | OnOutcomes) -> Part:
        if not _are_same(own.choices, self.choices):
            raise ModelError("the reward is on the actions of another model; give its name")
        if self.picks is None:
            return own
        if isinstance(own, OnChoices):
            return OnActions(own.f[self.picks])
        sources = self.choices.owners[own.sources]
        taken: Mask = self.picks[sources] == own.sources
        names = self.choices.states.names
        return OnTransitions(names, sources[taken], own.targets[taken], own.amounts[taken])

    def _by_choice(self, given: GivenActions) -> Iterable[tuple[int, object]]:
        choices, amount_of = self.choices, given.amounts
        if callable(amount_of):
            names = enumerate(map(choices.name, range(len(choices.owners))))
            return ((c, amount_of(n.state, n.action)) for c, n in names if n.action is not STAY)
        amounts: dict[int, object] = {}
        pairs: list[tuple[object, object, object]] = []
        for key, amount in amount_of.items():
            if isinstance(key, tuple) and len(key) == 2 and not self._is_only_an_action(key):
                pairs.append((*key, amount))
            else:
                amounts |= dict.fromkeys(np.flatnonzero(choices.taking(key)).tolist(), amount)
        if pairs:
            states, actions, own = zip(*pairs, strict=True)
            amounts |= zip(choices.find(states, actions).tolist(), own, strict=True)
        return amounts.items()

    def _is_only_an_action(self, key: tuple[object, object]) -> bool:
        is_pair = self.choices.states.find(key[0]) is not None and self.choices.is_action(key[1])
        if is_pair and self.choices.is_action(key):
            raise ModelError(
                f"{key!r} is both an action, and a state with an action; give a function"
            )
        return self.choices.is_action(key)

    def check_starts(self, starts: list[int] | None) -> None:
        """Refuse to start where the policy may come to a state that it leaves out."""
        if self.gaps is None:
            return
        own = self.gaps if starts is None else self.gaps[starts]
        if (gap := own.max()) >= 0:
            raise omission(self.choices, int(gap), "can be reached")


def omission(choices: Choices, state: int, why: str) -> ModelError:
    return ModelError(
        f"the policy gives no action for the state {choices.states.names[state]!r}, which {why}; "
        f"give it one of {listed(choices.of(state))}"
    )


def _are_same(one: Choices, other: Choices) -> bool:
    return one is other or (
        tuple(one.states.names) == tuple(other.states.names)
        and tuple(one.action_names) == tuple(other.action_names)
        and np.array_equal(one.owners, other.owners)
        and np.array_equal(one.actions, other.actions)
    )
