"""What rewards on actions come to, in a decision process and under one of its policies."""

from dataclasses import dataclass

import numpy as np

from .._base.arrays import Indices, Mask
from .._base.errors import ModelError
from .._base.scalars import number
from .._base.text import listed
from .._input.actions import STAY, Choices
from .._input.reward_structures import OnActions, OnChoices, OnOutcomes, OnTransitions, Part
from .._input.rewards import GivenActions


@dataclass(frozen=True, eq=False)
class Control:
    choices: Choices
    #: The choice of each state, once a policy has made them.
    picks: Indices | None = None
    #: For each state, one without an action that the policy may lead to from there, or else −1.
    gaps: Indices | None = None

    def resolved(self, part: GivenActions | OnChoices | OnOutcomes) -> Part:
        """The `part` over the choices, or under the policy over the states."""
        own = self._by_choice(part) if isinstance(part, GivenActions) else part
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

    def _by_choice(self, given: GivenActions) -> OnChoices:
        choices, f = self.choices, np.zeros(len(self.choices.owners))
        if callable(given.amounts):
            for choice, name in enumerate(map(choices.name, range(len(f)))):
                if name.action is not STAY:
                    amount = given.amounts(name.state, name.action)
                    f[choice] = number(f"state {name!r}: the reward", amount)
            return OnChoices(choices, f)
        pairs: list[tuple[object, object, float]] = []
        for key, given_amount in given.amounts.items():
            amount = number(f"the reward of {key!r}", given_amount)
            if isinstance(key, tuple) and len(key) == 2 and not self._is_only_an_action(key):
                pairs.append((*key, amount))
            else:
                f[choices.taking(key)] = amount
        if pairs:
            states, actions, amounts = zip(*pairs, strict=True)
            f[choices.find(states, actions)] = amounts
        return OnChoices(choices, f)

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
