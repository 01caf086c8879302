"""Reading the rows that define what a format has no place for: labels, rewards and the start.

Each row stands alone. It has its kind after `TAG`, and then the cells that `KINDS` lists; those in
brackets may be left out. `definitions_writing.py` writes them.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._base.arrays import Floats, Pattern
from .._base.durations import SECONDS, checked_unit
from .._base.errors import ModelError, unknown
from .._base.spelling import appearance
from .._base.states import States
from .._input.aliases import InitialDistribution, Interval
from .._input.factors import checked_ends
from .._input.reward_structures import Between, OnTransitions
from .._models.parallel_transitions import amounts_on_entries
from .._sets.kinds import IntervalSet
from .cells import name_of_cell
from .contents import Contents, FileReward
from .input_file import InputFile, mask_of, shortened
from .valuations import valuation_type

TAG = "#: "
KINDS = {
    "time unit": "unit",
    "state": "state [type]",
    "variable": "name",
    "initial": "[state] [lower] [upper]",
    "label": "name [state]",
    "reward": "name [state] [amount] [upper]",
    "action reward": "name state amount [upper]",
    "transition reward": "name source target amount [rank] [upper]",
    "jumps": "name group amount [upper]",
    "jumps from": "name group state",
    "jumps to": "name group state",
    "unusable": "name reason",
}
#: The types of name that a cell doesn't show.
TYPES: dict[str, Callable[[str], Hashable]] = {
    "float": float,
    "bool": {"True": True, "False": False}.__getitem__,
}
_NUMBERS = {"lower", "upper", "amount", "rank", "group"}
#: More transitions than this never join the same two states.
_MOST_PARALLEL = 1_000_000
#: The cells of a row after its kind, which decides whether each is a name or a number.
_Fields: TypeAlias = list[Any]


class _TransitionReward(NamedTuple):
    source: int
    target: int
    ends: tuple[float, float]
    #: Which of the parallel transitions earns it; None if all do.
    rank: float | None


@dataclass
class _Reward:
    #: Both have a row of low ends and a row of high ends.
    states: Floats
    actions: Floats
    transitions: list[_TransitionReward] = field(default_factory=list)
    unusable: str | None = None
    amounts: dict[float, tuple[float, float]] = field(default_factory=dict)
    ends: dict[tuple[float, str], list[int]] = field(default_factory=lambda: defaultdict(list))


class Definitions:
    """Collects the defining rows of a file, and applies them to the rest of its contents."""

    def __init__(self, file: InputFile, read_number: Callable[[object], float]) -> None:
        self._file, self._read_number = file, read_number
        self._rows: list[tuple[int, str, _Fields]] = []
        #: The listed states as the cells spell them, each with its real name.
        self.states: dict[Hashable, Hashable] = {}

    def add(self, line: int, cells: list[object]) -> None:
        tag, *given = cells
        kind = " ".join(str(tag).split()).removeprefix(TAG).lower()
        while given and not str(given[-1]).strip():
            given.pop()
        try:
            if kind not in KINDS:
                raise unknown("kind of definition", kind, KINDS)
            fields = KINDS[kind].split()
            if not sum("[" not in name for name in fields) <= len(given) <= len(fields):
                raise ModelError(f"after {TAG}{kind} come the cells: {', '.join(fields)}")
            values: _Fields = [
                self._cell(name.strip("[]"), cell) for name, cell in zip(fields, given)
            ]
            if kind == "state":
                self._declare(*values)
        except ModelError as error:
            raise self._file.fault(error, line) from None
        self._rows.append((line, kind, values))

    def _cell(self, field: str, cell: object) -> Hashable:
        if field not in _NUMBERS:
            return name_of_cell(cell)
        if field == "rank" and not str(cell).strip():
            return None
        number = self._read_number(cell)
        if field == "rank" and not (0 <= number < _MOST_PARALLEL and number % 1 == 0):
            raise ModelError(f"the rank {shortened(cell)} doesn't count parallel transitions")
        return number

    def _declare(self, spelled: Hashable, kind: str | None = None) -> None:
        try:
            self.states[spelled] = spelled if kind is None else TYPES[kind](str(spelled))
        except (KeyError, ValueError):
            raise ModelError(f"{shortened(spelled)} is no name of the type {kind!r}") from None

    def _of(self, kind: str) -> list[_Fields]:
        return [values for _, found, values in self._rows if found == kind]

    def applied(self, contents: Contents) -> Contents:
        # A state that a person added to the transitions comes after the listed ones.
        spelled = States(
            dict.fromkeys([*self.states, *contents.states]) if self.states else contents.states
        )
        contents = contents.reordered(spelled) if self.states else contents
        names = self._real_names(spelled)
        size = len(names)
        labels: dict[Hashable, list[int]] = {}
        rewards: dict[Hashable, _Reward] = defaultdict(
            lambda: _Reward(np.zeros((2, size)), np.zeros((2, size)))
        )
        law: dict[Hashable, tuple[float, ...]] = {}
        for line, kind, values in self._rows:
            try:
                match kind, values:
                    case "time unit", [unit]:
                        seconds = Fraction(SECONDS[checked_unit(unit) or "s"])
                        if contents.unit_seconds not in (None, seconds):
                            raise ModelError("the values state another unit of time; keep one")
                        contents.unit_seconds = seconds
                    case "unusable", [name, reason]:
                        rewards[name].unusable = str(reason)
                    case "initial", [state, *ends]:
                        law[names[spelled.index(state)]] = tuple(ends)
                    case "label", [name, *state]:
                        labels.setdefault(name, []).extend(map(spelled.index, state))
                    case "state" | "variable" | "initial", _:
                        pass
                    case "action reward" | "transition reward", _ if contents.choices:
                        raise ModelError(
                            "this doesn't say which action earns it; give a column headed 'reward'"
                        )
                    case _, [name, *rest]:
                        _earn(rewards[name], kind, rest, spelled)
            except ModelError as error:
                raise self._file.fault(error, line) from None

        self._warn_of_twins([*labels, *rewards])
        contents = replace(contents, states=names)
        contents.stated_initial = _law(law) if self._of("initial") else contents.initial()
        contents.has_initial = True
        contents.labels.pop("init", None)
        contents.labels |= {name: mask_of(size, members) for name, members in labels.items()}
        contents.rewards = [earned for earned in contents.rewards if earned.name not in rewards]
        contents.rewards += [self._earned(n, reward, contents) for n, reward in rewards.items()]
        return contents

    def _warn_of_twins(self, names: list[Hashable]) -> None:
        seen: dict[str, Hashable] = {}
        for name in names:
            if (twin := seen.setdefault(appearance(name), name)) != name:
                problem = f"{name!r} and {twin!r} are read as two names"
                return self._file.caution(f"{problem}; spell them alike if they are one")

    def _real_names(self, spelled: States) -> Sequence[Hashable]:
        names = [self.states.get(s, s) for s in spelled.names] if self.states else spelled.names
        if variables := tuple(str(name) for (name,) in self._of("variable")):
            valuation = valuation_type(variables)
            for name in names:
                if not isinstance(name, tuple) or len(name) != len(variables):
                    problem = f"the state {name!r} lacks a value for each of the variables"
                    raise self._file.fault(f"{problem} {', '.join(variables)}")
            return list(map(valuation, names))
        return names

    def _earned(self, name: Hashable, reward: _Reward, contents: Contents) -> FileReward:
        size, jumps = len(contents.states), []
        for group, amounts in reward.amounts.items():
            ends = (mask_of(size, reward.ends[group, end]) for end in ("jumps from", "jumps to"))
            jumps.append((Between(*ends), amounts))
        if {group for group, _ in reward.ends} - reward.amounts.keys():
            raise self._file.fault(f"some jumps of the reward {name!r} lack their amount")
        return FileReward(
            name,
            reward.states,
            entries=_on_entries(reward, contents) if reward.transitions else None,
            actions=None if contents.choices else reward.actions,
            jumps=tuple(jumps),
            unusable=reward.unusable,
        )


def _law(ends: dict[Hashable, tuple[float, ...]]) -> InitialDistribution | None:
    """One state alone is certain. Among several, one without a probability may have any."""
    if list(ends.values()) == [()]:
        return next(iter(ends))
    law: dict[Hashable, Interval] = {}
    for state, given in ends.items():
        low, high = (given[0], given[-1]) if given else (0, 1)
        law[state] = low if len(given) == 1 else (low, high)
    return law or None


def _earn(reward: _Reward, kind: str, values: _Fields, states: States) -> None:
    match kind, values:
        case "reward", []:
            pass
        case "reward", [state, amount, *upper]:
            reward.states[:, states.index(state)] += _ends(amount, *upper)
        case "action reward", [state, amount, *upper]:
            reward.actions[:, states.index(state)] += _ends(amount, *upper)
        case "transition reward", [source, target, amount, *rest]:
            x, y, rank = states.index(source), states.index(target), rest[0] if rest else None
            reward.transitions.append(_TransitionReward(x, y, _ends(amount, *rest[1:]), rank))
        case "jumps", [group, amount, *upper]:
            reward.amounts[group] = _ends(amount, *upper)
        case "jumps from" | "jumps to", [group, state]:
            reward.ends[group, kind].append(states.index(state))
        case _:
            raise ModelError("the reward lacks its amount")


def _ends(amount: float, upper: float | None = None) -> tuple[float, float]:
    return (amount, amount) if upper is None else checked_ends("the amount", (amount, upper))


def _on_entries(reward: _Reward, contents: Contents) -> Floats:
    """The ends of what the listed transitions pay on each of the file's entries."""
    sources, targets, low, high, _ = contents.entries
    pattern, order = Pattern.of(len(contents.states), sources, targets)
    rows, amounts = IntervalSet(contents.discrete, pattern, low, high), np.zeros((2, len(low)))
    for has_rank in (False, True):
        if listed := [row for row in reward.transitions if (row.rank is not None) == has_rank]:
            x, y, ends, ranks = map(np.array, zip(*listed, strict=True))
            for end, earned in enumerate(ends.T):
                part = OnTransitions(
                    contents.states, x, y, earned, ranks.astype(int) if has_rank else None
                )
                amounts[end, order] += amounts_on_entries(part, rows)
    return amounts
