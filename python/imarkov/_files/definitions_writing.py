"""Writing the rows that `definitions.py` reads."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from .._base.arrays import Floats, Pattern, ranks_of
from .._base.errors import ModelError
from .._input.reward_structures import (
    Between,
    InStates,
    OnActions,
    OnTransitions,
    Part,
    RewardStructure,
    Term,
)
from .._models.model import Model
from .._models.parallel_transitions import amounts_on_entries
from .._models.summands import ends_of
from .._sets.kinds import IntervalSet
from . import output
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
    rewards = {name: r for name, r in output.rewards(model).items() if name not in without}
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
            list(_reward(name, reward, model, names)) or [["reward", name]]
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


def _reward(name: str, reward: RewardStructure, model: Model, names: list[str]) -> Iterator[Row]:
    terms = reward.in_detail().terms
    in_states = [t.with_part(t.part.f) for t in terms if isinstance(t.part, InStates)]
    on_actions = [t.with_part(t.part.f) for t in terms if isinstance(t.part, OnActions)]
    for kind, own in [("reward", in_states), ("action reward", on_actions)]:
        yield from ([kind, name, names[x], *ends] for x, ends in _amounts(own, len(names)))
    yield from _jumps(name, terms, names)
    if listed := [t.with_part(t.part) for t in terms if isinstance(t.part, OnTransitions)]:
        yield from _transitions(name, listed, model, names)


def _jumps(name: str, terms: Iterable[Term[Part]], names: list[str]) -> Iterator[Row]:
    """Uncertain terms for the same events are one amount. Precise ones stay apart, and so exact."""
    groups: dict[Hashable, tuple[Between, list[Term[Floats]]]] = {}
    for i, term in enumerate(terms):
        if isinstance(events := term.part, Between):
            key = (events.source.tobytes(), events.target.tobytes()) if term.factors else i
            groups.setdefault(key, (events, []))[1].append(term.with_part(np.ones(1)))
    for group, (events, own) in enumerate(groups.values()):
        for _, ends in _amounts(own, 1):
            yield ["jumps", name, group, *ends]
            for kind, mask in [("jumps from", events.source), ("jumps to", events.target)]:
                yield from ([kind, name, group, names[x]] for x in np.flatnonzero(mask))


def _transitions(
    name: str, terms: list[Term[OnTransitions]], model: Model, names: list[str]
) -> Iterator[Row]:
    """A row has a rank if its transition has a parallel one, or stays put in continuous time."""
    sources, targets, low, high, _ = output.transitions(model)
    rows = IntervalSet(model.discrete, Pattern.of(len(names), sources, targets)[0], low, high)
    pairs = rows.pattern.pair_keys()
    ranks = ranks_of(pairs)
    has_rank = np.isin(pairs, pairs[ranks > 0]) | ((sources == targets) & (not model.discrete))
    on_entries = [term.with_part(amounts_on_entries(term.part, rows)) for term in terms]
    for at, (amount, *upper) in _amounts(on_entries, len(pairs)):
        rank = [int(ranks[at])] if has_rank[at] else [""] * len(upper)
        ends = names[sources[at]], names[targets[at]]
        yield ["transition reward", name, *ends, amount, *rank, *upper]


def _amounts(terms: list[Term[Floats]], size: int) -> Iterator[tuple[int, list[float]]]:
    """Each entry of a sum that isn't 0, as its value or its two ends."""
    low, high = ends_of(terms, size)
    for at in np.flatnonzero((low != 0) | (high != 0)).tolist():
        yield at, list(dict.fromkeys([float(low[at]), float(high[at])]))
