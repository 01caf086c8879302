"""The two ends of a reward with ranges, which are named NAME_lower and NAME_upper."""

from collections.abc import Hashable

import numpy as np

from .._input.factors import Complement, Range, unknown_of
from .._input.reward_structures import (
    InStates,
    OnActions,
    OnChoices,
    Part,
    RewardStructure,
    Term,
    detail_of,
)
from .rounded_rewards import weighted_sum

SUFFIXES = ("_lower", "_upper")


class EndName(str):
    """The name of an end that a file gave. It is kept as any reward is, but isn't listed."""

    __slots__ = ()


def whole_of(name: object) -> Hashable | None:
    """The name of the reward whose end `name` would be."""
    return name.rpartition("_")[0] if isinstance(name, str) and name.endswith(SUFFIXES) else None


def end_of(reward: RewardStructure, *, is_high: bool) -> RewardStructure | None:
    """The least or greatest value of each amount, if one array of pairs is all that is uncertain."""
    uncertain = [term for term in reward.terms if term.factors]
    position = unknown_of(uncertain[0].factors[0]) if uncertain else None
    if not isinstance(position, Range) or not position.is_position:
        return None
    arrays: list[Term[InStates | OnActions | OnChoices]] = []
    for weight, part, factors in uncertain:
        if (
            not isinstance(part, InStates | OnActions | OnChoices)
            or type(part) is not type(uncertain[0].part)
            or detail_of(part)
            or factors not in ((position,), (Complement(position),))
        ):
            return None
        arrays.append(Term(weight, part, factors))
    slopes = [(t.weight if t.factors == (position,) else -t.weight, t.part.f) for t in arrays]
    is_at_one = (weighted_sum(slopes, len(arrays[0].part.f)).up > 0) == is_high
    terms: list[Term[Part]] = [term for term in reward.terms if not term.factors]
    for weight, array, factors in arrays:
        is_kept = is_at_one == (factors == (position,))
        terms.append(Term(weight, array._replace(f=np.where(is_kept, array.f, 0.0))))
    return RewardStructure(terms)
