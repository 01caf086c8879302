"""Errors and warnings."""

import difflib
import enum
import inspect
import warnings
from collections.abc import Hashable, Iterable
from itertools import islice

from .docstrings import documented
from .messages import Message
from .spelling import folded
from .text import listed

#: Comparing a name with more than this would keep the user waiting for an error.
_MOST_NAMES_COMPARED = 20_000
#: Printing, comparing and pickling a name take a few frames of Python's stack for each level.
_DEEPEST_NESTING = 200
_NESTS = (tuple, frozenset, list, set)
_PACKAGE = __name__.partition(".")[0]


class Cause(enum.Enum):
    """What is wrong with a row, for a caller that knows where it came from and can advise."""

    ROW_SUM = enum.auto()
    PROBABILITY_ABOVE_ONE = enum.auto()


@documented()
class ModelError(ValueError):
    """Bad input. The message names the place, the value and the remedy.

    Parameters
    ----------
    message : str
        What is wrong.

    Examples
    --------
    $pump
    >>> pump.probability("dwon", 24)
    Traceback (most recent call last):
    ...
    imarkov.ModelError: unknown name 'dwon'; did you mean 'down'?
    """

    __module__ = "imarkov"

    _cause: Cause | None = None
    #: The number of the state at fault, or those of a transition's source and target.
    _states: tuple[int, ...] = ()

    def __init__(self, message: str | Message) -> None:
        super().__init__(str(message))
        self._message = Message(message)


@documented()
class ToleranceWarning(UserWarning):
    """The bounds are valid, but wider than the tolerance asks.

    Examples
    --------
    $pump
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=im.ToleranceWarning):
    ...     bounds = pump.probability("down", 24, rtol=1e-20)
    >>> bounds.converged
    False
    """

    __module__ = "imarkov"


@documented()
class ModelWarning(UserWarning):
    """The model is valid, but probably not what was meant.

    Examples
    --------
    >>> import warnings
    >>> import imarkov as im
    >>> mistyped = [("up", "down", 0.01), ("dwon", "up", 1)]
    >>> with warnings.catch_warnings(action="error", category=im.ModelWarning):
    ...     im.ContinuousChain.from_transitions(mistyped, initial="up")
    Traceback (most recent call last):
    ...
    imarkov.ModelWarning: no transitions lead from the initial state to 'dwon'; check the spelling
    """

    __module__ = "imarkov"


def caused_by(
    cause: Cause | None, message: str | Message, states: tuple[int, ...] = ()
) -> ModelError:
    """An error that says what is wrong, and in which `states`, apart from its words."""
    error = ModelError(message)
    error._cause, error._states = cause, states
    return error


def reworded(error: ModelError, *, before: str = "", after: str | Message = "") -> ModelError:
    """The same error, with more text around its message."""
    return caused_by(error._cause, Message(before, error._message, after), error._states)


def check_nesting(what: str, value: object) -> None:
    """Refuse a value that is too deep for Python to print or compare."""
    level = [value]
    for _ in range(_DEEPEST_NESTING + 1):
        # By identity, since a list may hold itself many times.
        if not (nests := {id(each): each for each in level if isinstance(each, _NESTS)}):
            return
        level = [inner for nest in nests.values() for inner in nest]
    raise ModelError(f"{what} is nested over {_DEEPEST_NESTING} levels deep; flatten it")


def unknown(what: str, name: object, known: Iterable[Hashable]) -> ModelError:
    """The error for a name that isn't among `known`, suggesting the nearest."""
    check_nesting(f"a {what}", name)
    by_text = {folded(other): other for other in islice(known, _MOST_NAMES_COMPARED)}
    typed = folded(name)
    if nearest := difflib.get_close_matches(typed, by_text):
        # Swapped letters are the commonest slip, but score no better than wrong ones.
        nearest.sort(key=lambda near: sorted(near) != sorted(typed))
        return ModelError(f"unknown {what} {name!r}; did you mean {by_text[nearest[0]]!r}?")
    if not by_text:
        return ModelError(f"unknown {what} {name!r}; this model has none")
    return ModelError(f"unknown {what} {name!r}; use one of {listed(list(by_text.values()))}")


def warn(warning: Warning) -> None:
    """Issue `warning` at the line that called into the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == _PACKAGE:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
