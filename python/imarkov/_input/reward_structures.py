"""Rewards over numbered states: exact sums of parts that are earned in states or on transitions."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Generic, NamedTuple, Self, TypeAlias, TypeVar

from .._base.arrays import Floats, Indices, Mask
from .._base.errors import ModelError
from .actions import Choices

Part_co = TypeVar("Part_co", covariant=True)


class InStates(NamedTuple):
    """Earns ``f[x]`` for each unit of time in x."""

    f: Floats


class OnActions(NamedTuple):
    """Earns as `InStates` does, but for what a state does, so it adds nothing to its value."""

    f: Floats
    #: The self-loops that earn it, if it stands for some.
    detail: "OnTransitions | None" = None


class Between(NamedTuple):
    """Earns 1 at each transition from one event to another."""

    source: Mask
    target: Mask


class OnTransitions(NamedTuple):
    """Earns an amount of its own at each listed transition. Like `OnActions`, it has no value."""

    #: The states that `sources` and `targets` number.
    states: Sequence[Hashable]
    sources: Indices
    targets: Indices
    amounts: Floats
    #: Which of the chain's parallel transitions earns each amount, from 0. None if all of them do.
    ranks: Indices | None = None
    #: The parallel transitions whose means the amounts are, if they are.
    detail: "OnTransitions | None" = None


class OnChoices(NamedTuple):
    """In a decision process, earns ``f[c]`` for each unit of time in which the choice c is in force."""

    choices: Choices
    f: Floats


class OnOutcomes(NamedTuple):
    """In a decision process, earns an amount of its own when a listed choice leads to a listed state."""

    choices: Choices
    sources: Indices
    targets: Indices
    amounts: Floats


Part: TypeAlias = InStates | OnActions | Between | OnTransitions | OnChoices | OnOutcomes


class Term(NamedTuple, Generic[Part_co]):
    #: Exact, so that arithmetic on rewards never rounds.
    weight: Fraction
    part: Part_co


def scaled_terms(terms: Iterable[Term[Part_co]], factor: Fraction) -> list[Term[Part_co]]:
    scaled = [Term(factor * weight, part) for weight, part in terms]
    if any(abs(weight) > sys.float_info.max for weight, _ in scaled):
        raise ModelError("a reward is scaled past the largest float; use a larger unit")
    return scaled


def detail_of(part: Part) -> OnTransitions | None:
    """The transitions from whose rates `part` was worked out, if it was."""
    return part.detail if isinstance(part, OnActions | OnTransitions) else None


class RewardStructure:
    """What a `Reward` comes to on the states of one chain. It holds arrays, not names."""

    def __init__(self, terms: Iterable[Term[Part]] = ()) -> None:
        self.terms = tuple(terms)

    @classmethod
    def of(cls, *parts: Part) -> Self:
        return cls(Term(Fraction(1), part) for part in parts)

    @property
    def is_by_state(self) -> bool:
        return all(isinstance(part, InStates) for _, part in self.terms)

    def in_detail(self) -> "RewardStructure":
        """The same reward in the form that stays right when the rates change."""
        return RewardStructure(Term(weight, detail_of(part) or part) for weight, part in self.terms)

    def __add__(self, other: "RewardStructure") -> "RewardStructure":
        return RewardStructure(self.terms + other.terms)

    def __sub__(self, other: "RewardStructure") -> "RewardStructure":
        return self + RewardStructure(scaled_terms(other.terms, Fraction(-1)))
