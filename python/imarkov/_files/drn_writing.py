"""Writing Storm's DRN format. What it has no place for goes in comments, which Storm skips."""

import json
import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, Integers, Mask, Pattern
from .._input.labelled import counts_from_zero
from .._input.reward_structures import Between, InStates, OnActions, OnTransitions, RewardStructure
from .._models.model import Model
from .._models.parallel_transitions import amounts_on_entries, tells_actions_apart
from .._models.rounded_rewards import reward_rates
from .._sets.kinds import IntervalSet
from . import output
from .cells import written_names
from .contents import Entries
from .definitions import TAG
from .definitions_writing import Row, defining_rows
from .drn import DEFINITION, NAME, SIGNATURE
from .input_file import mask_of

_WORD = re.compile(r"[\w\-.]+")


def write(model: Model, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in _lines(model))


class _StormReward(NamedTuple):
    """What a reward pays in each state: for time in it, and for any jump from it."""

    per_time: Floats
    per_jump: Floats


def _lines(model: Model) -> Iterator[str]:
    size = len(model.state_names)
    entries = _with_self_loops(output.transitions(model), size)
    precise = np.array_equal(entries.low, entries.high)
    labels = {name: mask for name, mask in model.space.labels.items() if _can_label(name, mask)}
    given = output.rewards(model)
    rewards = _rewards(given, model, entries)

    yield SIGNATURE
    held = {*labels, *(name for name in rewards if given[name].is_array)}
    yield from (DEFINITION + json.dumps(row) for row in _definitions(model, held))
    yield f"@type: {'DTMC' if model.discrete else 'CTMC'}"
    yield f"@value_type: {'double' if precise else 'double-interval'}"
    yield from ("@parameters", "", "@reward_models", " ".join(rewards))
    yield from ("@nr_states", str(size), "@nr_choices", str(size), "@model")

    def value(low: float, high: float, separator: str = ", ") -> str:
        return repr(low) if precise else f"[{low!r}{separator}{high!r}]"

    def amounts(columns: list[Floats], state: int) -> list[str]:
        # Storm writes the rewards of an interval model as intervals, but reads only numbers.
        return [repr([float(column[state]) for column in columns])] if columns else []

    per_time = [reward.per_time for reward in rewards.values()]
    per_jump = [reward.per_jump for reward in rewards.values()]
    marks, names = _marks(model, labels), _names(model.state_names)
    offsets = np.searchsorted(entries.sources, np.arange(size + 1)).tolist()
    targets, lows, highs = entries.targets.tolist(), entries.low.tolist(), entries.high.tolist()
    for state in range(size):
        row = slice(offsets[state], offsets[state + 1])
        # Storm ends an exit rate at the first space.
        total = value(sum(lows[row]), sum(highs[row]), ",")
        exit_rate = [] if model.discrete else [f"!{total}"]
        yield " ".join(["state", str(state), *exit_rate, *amounts(per_time, state), *marks[state]])
        if names is not None:
            yield NAME + json.dumps(names[state])
        yield " ".join(["\taction 0", *amounts(per_jump, state)])
        for target, low, high in zip(targets[row], lows[row], highs[row], strict=True):
            yield f"\t\t{target} : {value(low, high)}"


def _definitions(model: Model, held: Collection[Hashable]) -> Iterator[Row]:
    """What the format can't hold. It has one start state, and the names in `held`."""
    if model.initial is None:
        yield [f"{TAG}initial"]
    has_law = not model.starts_in_one_state
    yield from defining_rows(model, list_states=False, initial=has_law, without=held)


def _marks(model: Model, labels: Mapping[Hashable, Mask]) -> list[list[str]]:
    """The labels of each state as they are written, with "init" for the start states."""
    size = len(model.state_names)
    marks: list[list[str]] = [[] for _ in range(size)]
    starts = range(size) if model.law is None else model.law.states
    for label, mask in {**labels, "init": mask_of(size, starts)}.items():
        written = str(label) if _WORD.fullmatch(str(label)) else f'"{label}"'
        for state in np.flatnonzero(mask).tolist():
            marks[state].append(written)
    return marks


def _names(states: Sequence[Hashable]) -> list[str] | None:
    """None if the states are the numbers that the format gives them."""
    return None if counts_from_zero(states) else written_names(states)


def _with_self_loops(entries: Entries, size: int) -> Entries:
    """Storm needs a transition from every state."""
    idle = np.flatnonzero(np.bincount(entries.sources, minlength=size) == 0)
    at, ones = np.searchsorted(entries.sources, idle), np.ones(len(idle))
    added: Iterator[tuple[Floats | Integers, Floats | Integers]] = zip(
        entries, (idle, idle, ones, ones, idle), strict=True
    )
    return Entries._make(np.insert(column, at, more) for column, more in added)


def _can_label(name: Hashable, mask: Mask) -> bool:
    is_text = isinstance(name, str) and re.fullmatch(r'[^"\[\]]+', name) and name.isprintable()
    return bool(is_text and name != "init" and mask.any())


def _rewards(
    given: Mapping[Hashable, RewardStructure], model: Model, entries: Entries
) -> dict[str, _StormReward]:
    """The rewards that Storm can use. It reads none that has a range."""
    rewards, size = {}, len(model.state_names)
    pattern = Pattern.of(size, entries.sources, entries.targets)[0]
    rows = IntervalSet(model.discrete, pattern, entries.low, entries.high)
    for name, reward in given.items():
        if not (isinstance(name, str) and _WORD.fullmatch(name)):
            continue
        if tells_actions_apart(reward) or not reward.is_precise:
            continue
        amounts = np.zeros(len(entries.low))
        if model.discrete:
            per_time = reward_rates(reward, size, InStates)
            amounts += reward_rates(reward, size, OnActions).nearest[entries.sources]
        else:
            per_time = reward_rates(reward, size, InStates, OnActions)
        for weight, part, _ in reward.terms:
            if isinstance(part, Between | OnTransitions):
                amounts += float(weight) * amounts_on_entries(part, rows)
        per_jump = np.zeros(size)
        per_jump[entries.sources] = amounts
        if np.array_equal(per_jump[entries.sources], amounts):
            rewards[name] = _StormReward(per_time.nearest, per_jump)
    return rewards
