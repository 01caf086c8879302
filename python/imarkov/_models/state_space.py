"""The names of a chain, and the events, functions and rewards that are written with them."""

import copy
import numbers
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from fractions import Fraction
from itertools import chain
from typing import NamedTuple, Self, TypeGuard

import numpy as np

from .._base import limits
from .._base.arrays import Floats, Mask, floats, is_array
from .._base.durations import TimeUnit, checked_unit
from .._base.errors import ModelError, check_nesting, unknown
from .._base.states import States, is_missing
from .._input.factors import Range
from .._input.labelled import by_name, columns_by_name, in_order
from .._input.parameters import Parameter
from .._input.reward_structures import (
    Between,
    InStates,
    OnActions,
    OnChoices,
    OnOutcomes,
    OnTransitions,
    Part,
    RewardStructure,
    Term,
    scaled_terms,
)
from .._input.rewards import GivenActions, GivenEvents, GivenFunction, GivenPart, Not, Reward
from .._input.uncertain_amounts import amount_terms, has_uncertain
from .control import Control
from .reward_ends import EndName, end_of, whole_of
from .rounded_rewards import reward_rates, weighted_sum

_ONE = Fraction(1)


class Unusable(NamedTuple):
    """In place of a label or a reward that the chain can't answer for: the reason."""

    reason: str
    #: Whether its file holds it rightly, so that writing the chain would lose it.
    is_in_file: bool = False


class StateSpace:
    """States, with the labels and rewards defined on them, and the unit of time."""

    def __init__(
        self,
        states: States,
        labels: object = None,
        rewards: object = None,
        time_unit: TimeUnit | None = None,
        control: Control | None = None,
    ) -> None:
        self.states, self.time_unit, self.control = states, checked_unit(time_unit), control
        self.labels: dict[Hashable, Mask] = {}
        self.rewards: dict[Hashable, RewardStructure] = {}
        self.unusable: dict[Hashable, Unusable] = {}
        for name, event in self._definitions("label", labels):
            self.labels[name] = self.event(event).copy()
        for name, given in self._definitions("reward", rewards):
            self.rewards[name] = reward = self.reward(given).with_own_ranges(name)
            for precise in reward.by_factors().values():
                self._check_finite(name, precise)

    @property
    def listed_rewards(self) -> dict[Hashable, RewardStructure]:
        """All but the ends of those that are there as a whole."""
        return {
            name: reward
            for name, reward in self.rewards.items()
            if not (isinstance(name, EndName) and whole_of(name) in self.rewards)
        }

    def replacing(self, changes: Mapping[Parameter, Parameter]) -> Self:
        """The same with other parameters in place of some."""
        result = copy.copy(self)
        result.rewards = {name: reward.replacing(changes) for name, reward in self.rewards.items()}
        return result

    def _check_finite(self, name: Hashable, reward: RewardStructure) -> None:
        rates = reward_rates(reward, len(self.states), InStates, OnActions).nearest
        if not np.isfinite(rates).all():
            x = int(np.argmin(np.isfinite(rates)))
            place = f"state {self.states.names[x]!r}: the reward {name!r} is {rates[x]}"
            raise ModelError(f"{place}; give a finite number")

    def _definitions(self, what: str, given: object) -> Iterable[tuple[Hashable, object]]:
        for name, value in columns_by_name(f"{what}s", given).items():
            check_nesting(f"the name of a {what}", name)
            if self.states.find(name) is not None or name in self.labels:
                raise ModelError(f"the {what} {name!r} has the name of a state or label; rename it")
            if not isinstance(value, Unusable):
                yield name, value
            elif not isinstance(name, EndName):
                self.unusable[name] = value

    def event(self, event: object) -> Mask:
        """The mask of `event`. It may be shared, so it must not be changed."""
        size = len(self.states)
        if (position := self.states.find(event)) is not None:
            mask = np.zeros(size, bool)
            mask[position] = True
            return mask
        if isinstance(event, Not):
            is_negated = False
            while isinstance(event, Not) and self.states.find(event) is None:
                event, is_negated = event.event, not is_negated
            return self.event(event) ^ is_negated
        if isinstance(event, AbstractSet):
            positions = {member: self.states.find(member) for member in event}
            mask = np.zeros(size, bool)
            mask[[x for x in positions.values() if x is not None]] = True
            for member in (member for member, x in positions.items() if x is None):
                check_nesting("the event", member)
                mask |= self.event(member)
            return mask
        if callable(event):
            return np.fromiter((_holds(event, state) for state in self.states.names), bool, size)
        if is_array(event) or isinstance(event, Mapping):
            return self._mask(in_order("the event", event, self.states, default=False))
        if _is_in(event, self.labels):
            return self.labels[event]
        if _is_in(event, self.rewards):
            raise ModelError(f"{event!r} is a reward, not an event; give a state or a label")
        if _is_in(event, self.unusable):
            raise ModelError(f"{event!r} can't be used: {self.unusable[event].reason}")
        if (whole := whole_of(event)) is not None and whole in self.unusable:
            raise ModelError(f"{event!r} can't be used: {self.unusable[whole].reason}")
        error = unknown("name", event, chain(self.labels, self.rewards, self.states.names))
        if isinstance(event, tuple):
            raise ModelError(f"{error} (a tuple is one state; write several as a set)")
        raise error

    def _mask(self, given: object) -> Mask:
        size = len(self.states)
        if np.ma.is_masked(given):
            raise ModelError("the event has masked entries; give True or False for each state")
        if isinstance(given, range):
            limits.ENTRIES.check("the event", limits.length_of(given))
        mask = np.asarray(given, dtype=object if isinstance(given, list) else None)
        boolean = mask.dtype == bool or all(isinstance(x, bool | np.bool_) for x in mask.flat)
        if not boolean or mask.shape != (size,):
            raise ModelError(
                f"an event given as a list or array needs one Boolean for each of the {size} "
                f"states, but this has shape {mask.shape}{'' if boolean else ' and other values'}"
                "; to list states, write a set such as {a, b}"
            )
        return mask.astype(bool)

    def function(self, f: object) -> Floats:
        """The values of a precise `f`. They may be shared, so they must not be changed."""
        terms = self.function_terms(f)
        for x in (x for term in terms if term.factors for x in np.flatnonzero(term.part).tolist()):
            raise ModelError(
                f"state {self.states.names[x]!r}: the function is uncertain, which only the "
                "function or reward of a query may be; give a number"
            )
        precise = [(weight, values) for weight, values, factors in terms if not factors]
        return weighted_sum(precise, len(self.states)).nearest

    def function_terms(self, f: object) -> list[Term[Floats]]:
        """`f` as an exact sum. Actions and transitions have no value at one time, as in PRISM."""
        if not isinstance(f, Reward | RewardStructure) and self.named_reward(f) is None:
            return self._values(f)
        if isinstance(f, Reward) and any(isinstance(t.part, GivenActions) for t in f._terms):
            raise ModelError("actions have no value at one time; use accumulated or time_average")
        terms = self.reward(f).terms
        if any(isinstance(term.part, Between) for term in terms):
            raise ModelError("jumps have no value at one time; use accumulated or time_average")
        return [term.with_part(term.part.f) for term in terms if isinstance(term.part, InStates)]

    def _values(self, f: object, position: Range | None = None) -> list[Term[Floats]]:
        size = len(self.states)
        if isinstance(f, numbers.Number):
            raise ModelError(
                f"the bare number {f} could be a state or a constant; write {{{f}}} for that "
                "state's indicator, or give a number for each state"
            )
        if (labelled := by_name("the function", f, self.states)) is not None:
            items: Iterable[tuple[int, object]] = (
                (self.states.index(state), value) for state, value in labelled.items()
            )
        elif is_array(f) and not has_uncertain(f):
            values = floats("the function", f)
            self._check_shape(values.shape)
            return [Term(_ONE, values)]
        elif is_array(f):
            self._check_shape((len(f),))
            items = enumerate(f)
        elif callable(f) and self.states.find(f) is None:
            items = _called(f, self.states.names)
        else:
            return [Term(_ONE, self.event(f).astype(np.float64))]
        names, position = self.states.names, position or Range.position()
        return amount_terms(items, size, lambda x: f"state {names[x]!r}: the function", position)

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if shape != (size := len(self.states),):
            problem = f"the function has shape {shape}"
            raise ModelError(f"{problem}; give one number for each of the {size} states")

    def named_reward(self, name: object) -> RewardStructure | None:
        """The reward of this name. Those of NAME_lower and NAME_upper are the ends of NAME's ranges."""
        if _is_in(name, self.rewards) and not isinstance(name, numbers.Number):
            return self.rewards[name]
        if not isinstance(name, str) or whole_of(name) is None:
            return None
        is_taken = (
            name in self.labels or name in self.unusable or self.states.find(name) is not None
        )
        whole = None if is_taken else self.rewards.get(whole_of(name))
        return whole and end_of(whole, is_high=name.endswith("_upper"))

    def reward(self, given: object, position: Range | None = None) -> RewardStructure:
        """`given` with arrays over these states in place of its names."""
        if (named := self.named_reward(given)) is not None:
            return named
        if isinstance(given, Reward):
            return self._resolved(given._terms)
        if isinstance(given, RewardStructure):
            return self._resolved(given.terms)
        return RewardStructure(t.with_part(InStates(t.part)) for t in self._values(given, position))

    def _resolved(self, given: Iterable[Term[GivenPart]]) -> RewardStructure:
        terms: list[Term[Part]] = []
        for term in given:
            weight, part, factors = term
            match part:
                case GivenFunction():
                    terms += scaled_terms(self.reward(*part).terms, weight, factors)
                case InStates(f):
                    terms.append(term.with_part(InStates(self.function(f))))
                case OnActions(f, loops):
                    loops = loops and self._renumbered(loops)
                    terms.append(term.with_part(OnActions(self.function(f), loops)))
                case GivenEvents() | Between():
                    masks = Between(self.event(part.source), self.event(part.target))
                    terms.append(term.with_part(masks))
                case OnTransitions():
                    terms.append(term.with_part(self._renumbered(part)))
                case GivenActions() | OnChoices() | OnOutcomes():
                    if self.control is None:
                        raise ModelError(
                            "the reward is on actions, which this chain doesn't have; ask a "
                            "decision process, or the chain that its under() gives"
                        )
                    terms += scaled_terms(self.control.resolved(part), weight, factors)
        return RewardStructure(terms)

    def _renumbered(self, part: OnTransitions) -> OnTransitions:
        if part.states is self.states.names:
            return part
        position = self.states.indices(part.states)
        sources, targets = position[part.sources], position[part.targets]
        detail = part.detail and self._renumbered(part.detail)
        return OnTransitions(self.states.names, sources, targets, part.amounts, part.ranks, detail)


def _called(
    f: Callable[[Hashable], object], states: Iterable[Hashable]
) -> Iterator[tuple[int, object]]:
    for x, state in enumerate(states):
        if (value := f(state)) is state and isinstance(state, tuple):
            raise ModelError(
                f"state {state!r}: the function returns the state itself; give a number, or a new "
                "(low, high) pair"
            )
        yield x, value


def _holds(predicate: Callable[[Hashable], object], state: Hashable) -> bool:
    """None is false, as from a function that returns nothing, but NaN and NA are no answer."""
    answer = predicate(state)
    if type(answer) is not bool and answer is not None and is_missing(answer):
        raise ModelError(f"state {state!r}: the event gives {answer!r}; give True or False")
    return bool(answer)


def _is_in(name: object, known: Mapping[Hashable, object]) -> TypeGuard[Hashable]:
    try:
        return name in known
    except TypeError:
        return False
