"""Which modules move together: ``system ... endsystem``, or else all in parallel."""

from collections.abc import Collection, Mapping
from functools import reduce
from typing import NamedTuple, TypeAlias

from . import Fault
from .tokens import Tokens

#: Modules that move together, each with its own name for the action.
Party: TypeAlias = tuple[tuple[str, str], ...]
#: The parties that can take each action. The action "" never synchronises.
Process: TypeAlias = dict[str, list[Party]]

_MOST_PARTIES = 100_000


class Component(NamedTuple):
    module: str
    line: int


class Parallel(NamedTuple):
    left: "System"
    right: "System"
    #: None for the actions that both sides have.
    synchronised: Collection[str] | None


class Renamed(NamedTuple):
    """Hiding an action is renaming it to ""."""

    inner: "System"
    actions: dict[str, str]


System: TypeAlias = Component | Parallel | Renamed


def system(tokens: Tokens) -> System:
    result, operators = _operand(tokens), list[Collection[str] | None]()
    while tokens.accept("|"):
        if tokens.accept("|", "|"):
            operators.append(set())
        elif tokens.accept("|"):
            operators.append(None)
        else:
            tokens.expect("[")
            operators.append(set(tokens.separated(",", tokens.name)))
            tokens.expect("]", "|")
        if operators[-1] != operators[0]:
            raise Fault("different parallel operators need brackets between them", tokens.line)
        result = Parallel(result, _operand(tokens), operators[0])
    return result


def _operand(tokens: Tokens) -> System:
    def new_name() -> tuple[str, str]:
        old = tokens.name()
        tokens.expect("<", "-")
        return old, tokens.name()

    line = tokens.line
    if tokens.accept("("):
        result = system(tokens)
        tokens.expect(")")
    else:
        result = Component(tokens.name(), line)
    while True:
        if tokens.accept("/", "{"):
            result = Renamed(result, dict.fromkeys(tokens.separated(",", tokens.name), ""))
        elif tokens.accept("{"):
            result = Renamed(result, dict(tokens.separated(",", new_name)))
        else:
            return result
        tokens.expect("}")


def composed(whole: System | Process | None, alphabets: Mapping[str, Collection[str]]) -> Process:
    """The process of modules that have the actions in `alphabets`."""
    if isinstance(whole, dict):
        return whole
    unused = dict(alphabets)

    def process(part: System) -> Process:
        if isinstance(part, Parallel):
            return _parallel(process(part.left), process(part.right), part.synchronised)
        if isinstance(part, Renamed):
            return _renamed(process(part.inner), part.actions)
        if part.module not in unused:
            raise Fault(f"the module {part.module!r} is unknown, or appears twice", part.line)
        return {action: [((part.module, action),)] for action in unused.pop(part.module)}

    if whole is None:
        return reduce(_parallel, (process(Component(module, 0)) for module in alphabets))
    result = process(whole)
    if unused:
        raise Fault(f"the module {next(iter(unused))!r} is missing from system ... endsystem")
    return result


def _parallel(
    left: Process, right: Process, synchronised: Collection[str] | None = None
) -> Process:
    if synchronised is None:
        synchronised = (left.keys() & right.keys()) - {""}
    result = {}
    for action in left | right:
        ours, theirs = left.get(action, []), right.get(action, [])
        if action not in synchronised:
            result[action] = ours + theirs
        elif len(ours) * len(theirs) <= _MOST_PARTIES:
            result[action] = [one + other for one in ours for other in theirs]
        else:
            raise Fault(f"modules can synchronise on {action!r} in over {_MOST_PARTIES:,} ways")
    return result


def _renamed(inner: Process, actions: Mapping[str, str]) -> Process:
    result: Process = {}
    for action, parties in inner.items():
        result.setdefault(actions.get(action, action), []).extend(parties)
    return result
