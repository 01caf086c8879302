"""Rewards over numbered states: exact sums of parts that are earned in states or on transitions."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Generic, NamedTuple, Self, TypeAlias, TypeVar

from .._base.arrays import Floats, Indices, Mask
from .._base.errors import ModelError
from .actions import Choices
from .factors import Complement, Factor, Factors, Range, product_of, unknown_of
from .parameters import Parameter

Part_co = TypeVar("Part_co", covariant=True)
T = TypeVar("T")


class InStates(NamedTuple):
    """Earns ``f[x]`` for each unit of time in x."""

    f: Floats


class OnActions(NamedTuple):
    """Earns as `InStates` does, but for what a state does, so it adds nothing to its value."""

    f: Floats
    #: The self-loops that earn it, if it stands for some.
    detail: OnTransitions | None = None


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
    detail: OnTransitions | None = None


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
    #: The uncertain numbers that multiply it too.
    factors: Factors = ()

    @property
    def is_plain(self) -> bool:
        return not self.factors and self.weight == 1

    def with_part(self, part: T) -> Term[T]:
        return Term(self.weight, part, self.factors)


def scaled_terms(
    terms: Iterable[Term[Part_co]], weight: Fraction, factors: Factors = ()
) -> list[Term[Part_co]]:
    scaled = [Term(weight * own, part, product_of(factors, others)) for own, part, others in terms]
    if any(abs(term.weight) > sys.float_info.max for term in scaled):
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

    @classmethod
    def between(cls, low: RewardStructure, high: RewardStructure) -> Self:
        """The reward each of whose amounts lies anywhere between those of two."""
        position = Range.position()
        return cls(low.times(Complement(position)).terms + high.times(position).terms)

    @property
    def parts(self) -> list[Part]:
        return [term.part for term in self.terms]

    @property
    def is_precise(self) -> bool:
        return not any(term.factors for term in self.terms)

    @property
    def is_array(self) -> bool:
        """Whether it is one number for each state."""
        return self.is_precise and all(isinstance(part, InStates) for part in self.parts)

    @property
    def parameters(self) -> list[Parameter]:
        """Each as often as it occurs."""
        return [p for term in self.terms for p in term.factors if isinstance(p, Parameter)]

    def by_factors(self) -> dict[Factors, RewardStructure]:
        """The precise reward that each product of factors multiplies."""
        groups: dict[frozenset[Factor], tuple[Factors, list[Term[Part]]]] = {}
        for weight, part, factors in self.terms:
            groups.setdefault(frozenset(factors), (factors, []))[1].append(Term(weight, part))
        return {factors: RewardStructure(terms) for factors, terms in groups.values()}

    def times(self, *factors: Factor) -> RewardStructure:
        return RewardStructure(scaled_terms(self.terms, Fraction(1), factors))

    def replacing(self, changes: Mapping[Parameter, Parameter]) -> RewardStructure:
        return self._with_factors(lambda p: changes.get(p, p) if isinstance(p, Parameter) else p)

    def with_own_ranges(self, name: Hashable = None) -> RewardStructure:
        """With ranges that no other reward has. Those under a `name` are equal in equal rewards."""
        keys: dict[Range, Hashable] = {}

        def own(factor: Factor) -> Factor:
            if isinstance(old := unknown_of(factor), Parameter):
                return factor
            key = keys.setdefault(old, object() if name is None else len(keys))
            new = old._replace(key=key, reward=old.reward if name is None else name)
            return Complement(new) if isinstance(factor, Complement) else new

        return self._with_factors(own)

    def _with_factors(self, other: Callable[[Factor], Factor]) -> RewardStructure:
        if self.is_precise:
            return self
        return RewardStructure(t._replace(factors=(*map(other, t.factors),)) for t in self.terms)

    def in_detail(self) -> RewardStructure:
        """The same reward in the form that stays right when the rates change."""
        return RewardStructure(t.with_part(detail_of(t.part) or t.part) for t in self.terms)

    def __add__(self, other: RewardStructure) -> RewardStructure:
        return RewardStructure(self.terms + other.terms)

    def __sub__(self, other: RewardStructure) -> RewardStructure:
        return self + RewardStructure(scaled_terms(other.terms, Fraction(-1)))
