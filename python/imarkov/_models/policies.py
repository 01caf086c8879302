"""The chain under a policy."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from .._base import limits
from .._base.arrays import Indices, Mask
from .._base.durations import duration
from .._base.errors import ModelError, reworded
from .._input.actions import Choices
from .._input.labelled import by_name
from .._input.reward_structures import OnChoices, OnOutcomes
from .._sets.kinds import Phase, PhasedSet
from .control import Control, omission
from .decisions import sets_of
from .model import Model
from .phase_names import PhaseNames
from .state_space import StateSpace, Unusable

_FORM = "give {state: action}, or a list of (duration, policy) pairs"


def under_policy(model: Model, policy: object) -> Model:
    """The chain under ``{state: action}``, or under a function of the state."""
    sets = sets_of(model)
    picks, omitted = _picks(sets.choices, policy)
    rows = sets.under(picks, discrete=model.discrete)
    chain = Model.build(rows, _space(model, Control(sets.choices, picks)), discrete=model.discrete)
    if omitted.any():
        control = Control(sets.choices, picks, chain.core.reached_among(omitted))
        control.check_starts(model.law.states if model.law else None)
        space = _space(model, control)
        chain = replace(chain, space=space, names=PhaseNames([space]))
    return replace(chain, initial=model.initial, law=model.law, replaced=model.replaced)


def under_schedule(model: Model, pieces: Sequence[object]) -> Model:
    """The phased chain under ``(duration, policy)`` pairs."""
    sets, phases, spaces = sets_of(model), [], []
    if not pieces:
        raise ModelError(f"the policy is empty; {_FORM}")
    for i, piece in enumerate(limits.PHASES.checked("the policy", pieces)):
        if not isinstance(piece, tuple | list) or len(piece) != 2:
            raise ModelError(f"piece {i} of the policy is {piece!r}; {_FORM}")
        try:
            picks, omitted = _picks(sets.choices, piece[1])
            if omitted.any():
                raise omission(sets.choices, int(np.argmax(omitted)), "has a choice")
            length = duration("the duration", piece[0], model.space.time_unit)
        except ModelError as error:
            raise reworded(error, before=f"piece {i}: ") from None
        phases.append(Phase(sets.under(picks, discrete=model.discrete), length))
        spaces.append(_space(model, Control(sets.choices, picks)))
    names = PhaseNames(spaces, range(len(spaces)))
    chain = Model.build(
        PhasedSet(tuple(phases), 1), _timeless(model), names, discrete=model.discrete
    )
    return replace(chain, initial=model.initial, law=model.law, replaced=model.replaced)


def _picks(choices: Choices, policy: object) -> tuple[Indices, Mask]:
    """The choice of each state, and the states with several that the `policy` leaves out."""
    picks, omitted = choices.firsts, choices.counts > 1
    named: Mapping[Hashable, object] | None = by_name("the policy", policy)
    if named is None and callable(policy):
        states = (choices.states.names[x] for x in np.flatnonzero(omitted).tolist())
        named = {state: policy(state) for state in states}
    if named is None:
        raise ModelError(f"the policy is a {type(policy).__name__}; {_FORM}")
    own = choices.find(named, named.values())
    picks[choices.owners[own]], omitted[choices.owners[own]] = own, False
    return picks, omitted


def _space(model: Model, control: Control) -> StateSpace:
    given = model.space
    rewards = {**given.rewards, **given.unusable}
    return StateSpace(given.states, given.labels, rewards, given.time_unit, control)


def _timeless(model: Model) -> StateSpace:
    """The names that mean one thing whatever the policy."""
    given = model.space
    varies = Unusable("it depends on the actions, which change with time; a query takes it")
    rewards = {
        name: varies
        if any(isinstance(part, OnChoices | OnOutcomes) for part in reward.parts)
        else reward
        for name, reward in given.rewards.items()
    }
    return StateSpace(given.states, given.labels, {**rewards, **given.unusable}, given.time_unit)
