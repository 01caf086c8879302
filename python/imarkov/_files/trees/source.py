"""What the caller says about a fault tree, where its parts are defined, and what is read."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..._base.durations import TimeUnit
from ..._base.errors import ModelError
from ..._base.messages import Message
from ..._base.text import MOST_LISTED
from ..._trees.elements import Element
from ..._trees.tree import FAILED
from ..input_file import InputFile, shortened
from .estimates import Stretch

T = TypeVar("T", bound=Hashable)


class Request(NamedTuple):
    stretch: Stretch
    ranges: Mapping[str, tuple[float, float]]
    constants: Mapping[str, float]
    top: str | None


class Place(NamedTuple):
    file: InputFile
    line: int

    def fault(self, problem: str | Message | ModelError) -> ModelError:
        return self.file.fault(problem, self.line)

    def defined_twice(self, name: str, first: "Place") -> ModelError:
        where = f"line {first.line}" if first.file is self.file else first.file.place(first.line)
        return self.fault(f"{shortened(name)} is already defined, at {where}; rename or remove one")

    def in_place_of_failed(self, taken: Iterable[str]) -> str:
        """A name for an element that is called `FAILED`, and isn't the top."""
        name, taken = FAILED, {FAILED, *taken}
        while name in taken:
            name += "_event"
        self.file.caution(f"{FAILED!r} names the top event, so this one is {name!r}", self.line)
        return name


class FaultTree(NamedTuple):
    top: Element
    others: Sequence[Element]
    time_unit: TimeUnit | None
    #: Where each named element is defined.
    places: Mapping[str, Place]

    def place_of(self, error: ModelError) -> Place | None:
        """That of the element which a system's refusal starts by naming."""
        named = re.match(r"\w+ '(.*?)': ", str(error))
        return self.places.get(named[1]) if named else None


def inputs_first(
    roots: Iterable[T],
    inputs_of: Callable[[T], Sequence[T]],
    cyclic: Callable[[list[T]], ModelError],
) -> dict[T, Sequence[T]]:
    """The inputs of all that the `roots` depend on, each listed after its own inputs."""
    done: dict[T, Sequence[T]] = {}
    path: dict[T, Sequence[T]] = {}
    unvisited: list[Iterator[T]] = [iter(roots)]
    while unvisited:
        for each in unvisited[-1]:
            if each in done:
                continue
            if each in path:
                raise cyclic([*path][[*path].index(each) :])
            if inputs := inputs_of(each):
                path[each] = inputs
                unvisited.append(iter(inputs))
                break
            done[each] = inputs
        else:
            unvisited.pop()
            if path:
                finished, inputs = path.popitem()
                done[finished] = inputs
    return done


def cycle_through(names: Sequence[str]) -> str:
    steps = [*map(shortened, names[:MOST_LISTED]), *(["..."] if names[MOST_LISTED:] else [])]
    return f"{steps[0]} depends on itself: {' -> '.join([*steps, steps[0]])}; break the cycle"
