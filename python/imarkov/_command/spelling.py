"""Events, rewards, laws and times as they are typed on a command line."""

import re
import shlex
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import TypeVar

import numpy as np

from .._base.errors import ModelError, unknown
from .._base.messages import Option
from .._base.spelling import canonical
from .._chains.chain import Chain
from .._chains.decisions import Decisions
from .._input.aliases import Amount, Event, Function, InitialDistribution
from .._input.rewards import Jumps, Not
from .._systems.system import System
from .._trees.tree import FAILED

T = TypeVar("T")

#: The flags that aren't named as their options are.
_FLAGS = {"columns": "column", "ranges": "range", "constants": "const"}
_POINTS, _MOST_POINTS = 101, 1_000_000
#: A part of a list; the commas within parentheses belong to a state.
_PART = re.compile(r"(?:\([^()]*\)|[^,])+")


def _key(name: Hashable) -> str:
    """A name's `canonical` text. Within a tuple, spaces and the case of Booleans don't matter."""
    text = canonical(str(name))
    if text.startswith("("):
        text = re.sub(r"\s+|,(?=\s*\))", "", text).replace("True", "true").replace("False", "false")
    return text


def _number(what: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ModelError(f"{what} is {text!r}; give a number") from None


def _amount(what: str, text: str) -> Amount:
    """A number, or a range as ``low..high``."""
    low, dots, high = text.partition("..")
    return (_number(what, low), _number(what, high)) if dots else _number(what, text)


class NameFinder:
    """Finds a chain's states, labels and rewards, or a system's events, by their text."""

    def __init__(self, chain: Chain | Decisions) -> None:
        self._chain = chain

    @cached_property
    def _known(self) -> dict[str, Hashable]:
        chain = self._chain
        if isinstance(chain, System):
            return {_key(name): name for name in (FAILED, *chain.events)}
        defined = (*chain._model.space.unusable, *chain.labels, *chain.rewards)
        return {_key(name): name for name in (*defined, *chain.states)}

    def _name(self, text: str) -> Hashable:
        if _key(text) not in self._known:
            raise unknown("name", text.strip(), self._known)
        return self._known[_key(text)]

    def event(self, text: str) -> Event:
        is_negated = False
        while _key(text) not in self._known and text.startswith(("not:", "!")):
            text, is_negated = text.removeprefix("not:").removeprefix("!"), not is_negated
        parts = [text] if _key(text) in self._known else _PART.findall(text) or [text]
        names = {self._name(part) for part in parts}
        return Not(names) if is_negated else names

    def entries(self, text: str) -> Jumps:
        return Jumps(None, self.event(text))

    def reward(self, text: str) -> Function:
        if isinstance(self._chain, System):
            return self.event(text)
        if self._chain._model.space.named_reward(text) is not None:
            return text
        if not self._is_assignment(text):
            return self.event(text)
        amounts: dict[Hashable, Amount] = self._values(text, _amount)
        return amounts

    def observations(self, pairs: list[list[str]]) -> list[tuple[float, Function]]:
        return [(_number("the time", time), self.reward(seen)) for time, seen in pairs]

    def initial(self, text: str) -> InitialDistribution:
        return self._values(text, _number) if self._is_assignment(text) else self._name(text)

    def _is_assignment(self, text: str) -> bool:
        return "=" in text and _key(text.removeprefix("not:")) not in self._known

    def _values(self, text: str, read: Callable[[str, str], T]) -> dict[Hashable, T]:
        pairs = (part.rpartition("=") for part in _PART.findall(text))
        return {
            self._name(name or value): read(f"the value of {name!r}", value)
            for name, _, value in pairs
        }


def as_flags(option: Option) -> str:
    """An option of `read` as it is typed on a command line."""
    flag = "--" + _FLAGS.get(option.name, option.name.replace("_", "-"))
    if option.value is None:
        return flag
    values: Iterable[object] = [option.value]
    if isinstance(option.value, dict):
        values = (f"{key}={value}" for key, value in option.value.items())
    elif isinstance(option.value, list | set):
        values = option.value
    return " ".join(f"{flag} {shlex.quote(str(value))}" for value in values)


def column(text: str) -> tuple[str, str]:
    """A role and a heading."""
    role, equals, heading = text.partition("=")
    if not equals:
        raise ModelError(f"--column is {text!r}; give a role and a heading, as in lower=p05")
    return role.strip(), heading


def named_range(text: str) -> tuple[str, tuple[float, float]]:
    """A name, and one number or two."""
    name, _, value = text.rpartition("=")
    if not name:
        raise ModelError(f"--range is {text!r}; give a name and its ends, as in pump=1e-6..3e-6")
    low, dots, high = value.partition("..")
    what = f"an end of the range of {name!r}"
    return name.strip(), (_number(what, low), _number(what, high if dots else low))


def times(texts: list[str], *, discrete: bool) -> float | list[float]:
    """One time as a number, and several as a list."""
    found: list[float] = []
    for text in texts:
        first, dots, rest = text.partition("..")
        if not dots:
            found.append(_number("the time", text))
            continue
        last, _, count = rest.partition(":")
        ends = [_number(f"an end of the range {text}", end) for end in (first, last)]
        points = _number("the number of points", count or str(_POINTS))
        if not (np.isfinite(ends).all() and points.is_integer() and 2 <= points <= _MOST_POINTS):
            raise ModelError(
                f"the range {text} needs finite ends, and 2 to {_MOST_POINTS:,} points"
            )
        spread = np.linspace(ends[0], ends[1], int(points))
        found += (np.unique(spread.round()) if discrete else spread).tolist()
    return found if len(texts) > 1 or ".." in texts[0] else found[0]
