"""Decision processes from transitions, rules and chains.

Their `Model` has the chain of each state's first action, and keeps all choices in its set.
"""

import numbers
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from .. import _core
from .._base.arrays import Indices
from .._base.errors import ModelError, reworded, unknown
from .._base.refusals import NamedRefusals
from .._base.states import States, can_name, ordered
from .._input.actions import STAY, ChoiceName, Choices
from .._input.aliases import AnyName
from .._input.labelled import columns_by_name
from .._input.options import ChainOptions
from .._input.parameters import check_names
from .._sets.choices import ChoiceSets, PolicySet
from .._sets.transitions import long_set
from .action_names import by_action, is_reward, names_of_chains, shared
from .control import Control
from .model import Model
from .phases import renumbered, shared_unit
from .reward_ends import EndName, whole_of
from .state_space import StateSpace

#: As for a chain's rule.
_TRANSITIONS_PER_STATE, _LEAST_STATES = 50, 1_000_000


def sets_of(model: Model) -> ChoiceSets:
    assert isinstance(model.matrices, PolicySet)
    return model.matrices.process


def decision_model(sets: ChoiceSets, options: ChainOptions, *, discrete: bool) -> Model:
    choices = sets.choices
    rows = PolicySet(sets, choices.firsts)
    return Model.of(rows, choices.states, options, Control(choices), discrete=discrete)


def listed_model(
    transitions: object, options: ChainOptions, starts: Sequence[Hashable] = (), *, discrete: bool
) -> Model:
    """The process of ``(source, action, target, value)`` tuples, or of dicts that nest those.

    The `starts` are states even if no transition names them.
    """
    names: dict[tuple[Hashable, Hashable], ChoiceName] = {}

    def triples() -> Iterator[tuple[ChoiceName, object, object]]:
        for transition in _flattened(transitions):
            try:
                source, action, target, value = transition
                name = names.get((source, action))
            except (TypeError, ValueError):
                form = (
                    "(source, action, target, value), with a state and an action that are hashable"
                )
                raise ModelError(f"{transition!r} is no transition; give {form}") from None
            yield name or names.setdefault((source, action), _named(source, action)), target, value

    with NamedRefusals():
        collected = _core.collect(triples())
    owner_of = (name.state if isinstance(name, ChoiceName) else name for name in collected.states)
    seen = {state: place for place, state in enumerate(starts)}
    places = np.fromiter((seen.setdefault(state, len(seen)) for state in owner_of), np.int32)
    states, position = ordered(list(seen), options.get("states"))
    is_choice = np.fromiter((isinstance(name, ChoiceName) for name in collected.states), bool)
    listed = list(names.values())
    choices = with_stays(states, [name.action for name in listed], position[places[is_choice]])

    long_position = position[places]
    long_position[is_choice] = len(states) + np.arange(len(listed))
    rows = long_set(collected, long_position, choices, discrete=discrete)
    return decision_model(ChoiceSets.of_long(choices, rows), options, discrete=discrete)


def _named(source: Hashable, action: Hashable) -> ChoiceName:
    if not can_name(action):
        raise ModelError(f"state {source!r}: {action!r} marks a missing action; give it a name")
    return ChoiceName(source, action)


def _flattened(transitions: object) -> Iterable[tuple[Hashable, Hashable, Hashable, object]]:
    if isinstance(transitions, Mapping):
        return (each for state, own in transitions.items() for each in _of_state(state, own))
    if not isinstance(transitions, Iterable):
        raise ModelError("the transitions must be a list of (source, action, target, value) tuples")
    return transitions


def _of_state(
    state: Hashable, given: object
) -> Iterator[tuple[Hashable, Hashable, Hashable, object]]:
    """From ``(action, target, value)`` triples, or a dict with the targets and values of each action."""
    form = "(action, target, value) triples, or a dict from actions to (target, value) pairs"
    try:
        if not isinstance(given, Mapping):
            yield from ((state, action, target, value) for action, target, value in given)  # type: ignore[attr-defined]
            return
        for action, moves in given.items():
            if not (pairs := list(moves.items() if isinstance(moves, Mapping) else moves)):
                raise ModelError(
                    f"state {state!r}: the action {action!r} has no transitions; give it some, "
                    "such as one to the state itself, or leave it out"
                )
            yield from ((state, action, target, value) for target, value in pairs)
    except (TypeError, ValueError) as error:
        if isinstance(error, ModelError):
            raise
        raise ModelError(f"state {state!r}: its transitions aren't {form}") from None


def with_stays(states: States, actions: Iterable[Hashable], owners: Indices) -> Choices:
    """The choices with these `actions` and `owners`, and then one for each state that has none."""
    numbers: dict[Hashable, int] = {}
    idle = np.flatnonzero(np.bincount(owners, minlength=len(states)) == 0).astype(np.int32)
    named = (numbers.setdefault(action, len(numbers)) for action in (*actions, *[STAY] * len(idle)))
    own = np.fromiter(named, np.int32)
    return Choices(states, tuple(numbers), np.concatenate([owners, idle]), own)


def explored(
    starts: Sequence[Hashable], rule: Callable[[AnyName], object], max_states: int
) -> Iterator[tuple[Hashable, Hashable, Hashable, object]]:
    """The transitions that a `rule` gives from the `starts` on. One of the value 0 leads nowhere new."""
    found, seen = list(starts), set(starts)
    room = _TRANSITIONS_PER_STATE * max(max_states, _LEAST_STATES)
    for state in found:
        moves = rule(state)
        # The rule's own errors are left as they are.
        moves = list(islice(moves, room + 1)) if isinstance(moves, Iterator) else moves
        for _, action, target, value in _of_state(state, moves):
            if (room := room - 1) < 0:
                raise ModelError(
                    f"the rule gave too many transitions, the last from {state!r}; see that it "
                    "ends, or raise max_states"
                )
            if _is_zero(value):
                target = state
            elif can_name(target) and target not in seen:
                seen.add(target)
                found.append(target)
            if len(found) > max_states:
                raise ModelError(
                    f"the rule reached more than max_states={max_states} states, the last being "
                    f"{target!r}; bound the states in the rule, or raise max_states"
                )
            yield state, action, target, value


def _is_zero(value: object) -> bool:
    ends = value if isinstance(value, tuple | list) else [value]
    return all(isinstance(end, numbers.Real) and end == 0 for end in ends)


def model_of_chains(
    chains: Mapping[Hashable, Model], allowed: Mapping[Hashable, object], options: ChainOptions
) -> Model:
    """Each action follows its chain, in the states where it is `allowed`, or else in all."""
    first = next(iter(chains.values()))
    given_states = options.get("states")
    states = first.space.states if given_states is None else States(given_states)
    sets = []
    for action, chain in chains.items():
        try:
            if not can_name(action):
                raise ModelError("this marks a missing value; give the action a name")
            sets.append(renumbered(chain, states))
        except ModelError as error:
            raise reworded(error, before=f"action {action!r}: ") from None
    check_names(dict.fromkeys(p for rows in sets for p in rows.parameters))
    for action in allowed.keys() - chains.keys():
        raise unknown("action", action, chains)

    meanings = names_of_chains(chains, states)
    own_labels, own_rewards = (
        columns_by_name(what, options.get(what)) for what in ("labels", "rewards")
    )
    own = {**own_labels, **own_rewards}
    meanings = {
        name: given
        for name, given in meanings.items()
        if name not in own and not (isinstance(name, EndName) and whole_of(name) in own)
    }
    labels: dict[Hashable, Any] = {
        name: shared(given, len(states)) for name, given in meanings.items() if not is_reward(given)
    }
    labels |= own_labels
    events, everywhere = StateSpace(states, labels), np.ones(len(states), bool)
    masks = [
        events.event(allowed[action]) if action in allowed else everywhere for action in chains
    ]
    if len(idle := np.flatnonzero(~np.any(masks, axis=0))):
        raise ModelError(f"state {states.names[idle[0]]!r}: no action is allowed; allow one")
    actions, owners = (each.astype(np.int32) for each in np.nonzero(masks))
    choices = Choices(states, tuple(chains), owners, actions)

    rewards: dict[Hashable, Any] = {
        name: by_action(given, choices) for name, given in meanings.items() if is_reward(given)
    }
    rewards |= own_rewards
    options = (
        ChainOptions(initial=first.initial) | options | ChainOptions(labels=labels, rewards=rewards)
    )
    options["time_unit"] = options.get("time_unit") or shared_unit(chains.values(), "actions")
    rows = ChoiceSets(choices, tuple(sets), actions, owners).joined(discrete=first.discrete)
    return decision_model(rows, options, discrete=first.discrete).inheriting(chains.values())
