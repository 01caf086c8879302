"""Models that run in turn, with jumps between them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._base.arrays import Matrix, Pattern
from .._base.durations import TimeUnit, duration
from .._base.errors import ModelError, reworded
from .._base.scalars import number
from .._base.states import States
from .._base.text import listed
from .._input.labelled import by_name
from .._input.parameters import Parameter, check_names
from .._sets.kinds import IntervalSet, LumpedSet, MatrixSet, Phase, PhasedSet
from .._sets.widening import precise_set
from .model import Model
from .phase_names import phase_names
from .state_space import StateSpace


class Run(NamedTuple):
    """A phase that takes time."""

    model: Model
    duration: object


def phased_model(phases: Sequence[object], repeat: float) -> Model:
    """Each of `phases` is a `Run`, or else a jump: a discrete model, a dict or a callable."""
    runs = {i: phase.model for i, phase in enumerate(phases) if isinstance(phase, Run)}
    if not runs:
        raise ModelError("the phases must be a list with at least one (chain, duration) pair")
    first = next(iter(runs.values()))
    blank = StateSpace(first.space.states, time_unit=shared_unit(runs.values(), "phases"))
    sets = []
    for i, phase in enumerate(phases):
        try:
            sets.append(_phase(phase, blank))
        except ModelError as error:
            raise reworded(error, before=f"phase {i}: ") from None
    matrices = PhasedSet(tuple(sets), number("repeat", repeat))

    running = {i: model.space for i, model in runs.items()}
    jumps = {i: phase.space for i, phase in enumerate(phases) if isinstance(phase, Model)}
    space, names = phase_names(blank, running, jumps)
    model = Model.build(matrices, space, names, discrete=first.discrete)
    model = replace(model, initial=first.initial, law=first.law)
    models = (*runs.values(), *(phase for phase in phases if isinstance(phase, Model)))
    return _with_distinct_names(model.inheriting(dict.fromkeys(models)))


def shared_unit(models: Iterable[Model], what: str) -> TimeUnit | None:
    units = list(dict.fromkeys(model.space.time_unit for model in models if model.space.time_unit))
    if len(units) > 1:
        raise ModelError(f"the {what} have the units of time {listed(units)}; build them in one")
    return units[0] if units else None


def _with_distinct_names(model: Model) -> Model:
    """Phases often come from one chain, with a parameter fixed at another value in each."""
    uses = Counter(parameter.name for parameter in model.parameters)
    clashing = (p for p in model.parameters if p.name is not None and uses[p.name] > 1)
    model = model.replacing({p: Parameter(p.low, p.low) for p in clashing if p.low == p.high})
    check_names(model.parameters, "or give each phase a parameter with a name of its own")
    return model


def _phase(phase: object, space: StateSpace) -> Phase:
    states = space.states
    if isinstance(phase, Run):
        matrices = renumbered(phase.model, states)
        return Phase(matrices, duration("the duration", phase.duration, space.time_unit))
    if isinstance(phase, Model):
        return Phase(renumbered(phase, states), None)
    return Phase(_deterministic_jump(phase, states), None)


def _deterministic_jump(jump: object, states: States) -> IntervalSet:
    targets = np.arange(len(states), dtype=np.int32)
    if (moves := by_name("the jump", jump)) is not None:
        targets[states.indices(moves)] = states.indices(moves.values())
    elif callable(jump):
        targets[:] = [states.index(jump(state)) for state in states.names]
    else:
        raise ModelError(
            f"{jump!r} is not a phase; give a (chain, duration) pair, or as a jump a dict, "
            "a callable or a DiscreteChain"
        )
    one_in_each_row = Pattern(np.arange(len(states) + 1, dtype=np.int64), targets)
    return precise_set(Matrix(one_in_each_row, np.ones(len(states))), discrete=True)


def renumbered(model: Model, states: States) -> MatrixSet:
    """The set of `model`, numbered as `states` are."""
    positions = [states.index(state) for state in model.state_names]
    if len(positions) < len(states):
        missing = states.names[min(set(range(len(states))) - set(positions))]
        raise ModelError(f"it lacks the state {missing!r}; build every chain with the same states=")
    return (
        model.matrices if positions == sorted(positions) else LumpedSet(model.matrices, positions)
    )
