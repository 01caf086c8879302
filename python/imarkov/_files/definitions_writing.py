"""Writing the rows that `definitions.py` reads."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from .._base.arrays import Floats, Indices
from .._base.errors import ModelError
from .._input.reward_structures import Between, InStates, OnActions, OnTransitions, RewardStructure
from .._models.model import Model
from .._models.rounded_rewards import reward_rates, weighted_sum
from .cells import written_names
from .definitions import TAG, TYPES

#: The cells of one row of a file.
Row: TypeAlias = Sequence[object]


def defining_rows(
    model: Model,
    *,
    list_states: bool,
    time_unit: bool = True,
    initial: bool = True,
    without: Collection[Hashable] = (),
) -> Iterator[Row]:
    """All that defines `model` beside its transitions, but for what its format holds already.

    That is the unit of time or the start where they are False, and the names in `without`.
    """
    names, unusable = written_names(model.state_names), model.space.unusable
    for name in (name for name, why in unusable.items() if why.is_in_file):
        raise ModelError(f"writing would lose {name!r}: {unusable[name].reason}")
    labels = {name: mask for name, mask in model.space.labels.items() if name not in without}
    rewards = {name: r for name, r in model.space.rewards.items() if name not in without}
    rows: list[Iterable[Row]] = [
        [["time unit", model.space.time_unit]] if time_unit and model.space.time_unit else [],
        _states(model.state_names, names, always=list_states),
        _initial(model, names) if initial else [],
        [["unusable", *written_names([name]), why.reason] for name, why in unusable.items()],
        *(
            [["label", name, names[x]] for x in np.flatnonzero(mask).tolist()] or [["label", name]]
            for name, mask in zip(written_names(list(labels)), labels.values(), strict=True)
        ),
        *(
            list(_reward(name, reward, names)) or [["reward", name]]
            for name, reward in zip(written_names(list(rewards)), rewards.values(), strict=True)
        ),
    ]
    return ([f"{TAG}{kind}", *cells] for part in rows for kind, *cells in part)


def _states(states: Sequence[Hashable], names: list[str], *, always: bool) -> Iterator[Row]:
    kinds = {kind: _type_of(kind) for kind in set(map(type, states))}
    if always or any(kinds.values()):
        yield from (["state", name, *kinds[type(s)]] for s, name in zip(states, names, strict=True))
    if len(kinds) == 1:
        (kind,) = kinds
        variables = getattr(kind, "_variables", getattr(kind, "_fields", ()))
        yield from (["variable", name] for name in written_names(variables))


def _type_of(kind: type) -> list[str]:
    families = {"float": (float, np.floating), "bool": (bool, np.bool_)}
    return [name for name in TYPES if issubclass(kind, families[name])]


def _initial(model: Model, names: list[str]) -> Iterator[Row]:
    if (law := model.law) is None:
        return
    if model.starts_in_one_state:
        yield ["initial", names[law.states[0]]]
    else:
        for x, low, high in zip(law.states, law.low.tolist(), law.high.tolist(), strict=True):
            yield ["initial", names[x], *([low] if low == high else [low, high])]


def _reward(name: str, reward: RewardStructure, names: list[str]) -> Iterator[Row]:
    reward = reward.in_detail()
    for kind, part_type in [("reward", InStates), ("action reward", OnActions)]:
        amounts = reward_rates(reward, len(names), part_type).nearest
        yield from ([kind, name, names[x], float(amounts[x])] for x in np.flatnonzero(amounts))
    for group, (weight, part, _) in enumerate(reward.terms):
        if isinstance(part, Between):
            yield ["jumps", name, group, float(weight)]
            for kind, mask in [("jumps from", part.source), ("jumps to", part.target)]:
                yield from ([kind, name, group, names[x]] for x in np.flatnonzero(mask))
        elif isinstance(part, OnTransitions):
            amounts = weighted_sum([(weight, part.amounts)], len(part.amounts)).nearest
            columns: list[Floats | Indices] = [
                part.sources,
                part.targets,
                amounts,
                *([] if part.ranks is None else [part.ranks]),
            ]
            for x, y, *rest in zip(*(column.tolist() for column in columns), strict=True):
                yield ["transition reward", name, names[x], names[y], *rest]
