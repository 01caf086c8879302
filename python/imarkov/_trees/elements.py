"""The gates of a fault tree, which combine failures, and the rules that tie its parts together."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Self

from .._base.docstrings import documented
from .._base.errors import ModelError
from .._base.scalars import whole
from .._input.aliases import Rate
from .._input.rewards import Not
from .quantities import Quantity, checked_probability


@documented()
class Element:
    """Something that is failed or not: a `Component`, or a gate over other elements.

    ``a | b``, ``a & b``, ``a ^ b`` and ``~a`` are the gates OR, AND, XOR and NOT over failures.
    An element that is used in several places is one and the same.

    Examples
    --------
    >>> import imarkov as im
    >>> a, b = im.Component("a", probability=0.5), im.Component("b", probability=0.5)
    >>> isinstance(a & ~b, im.Element)
    True
    """

    def __init__(self, inputs: Iterable[object], name: str | None) -> None:
        self._name = None if name is None else checked_name(name)
        self._inputs = tuple(map(as_element, inputs))

    @property
    def name(self) -> str | None:
        """The name by which queries know its failure.

        Returns
        -------
        str or None

        Examples
        --------
        >>> import imarkov as im
        >>> im.Component("pump", failure=1e-4).name
        'pump'
        """
        return self._name

    def named(self, name: str) -> Self:
        """A copy with this name.

        Parameters
        ----------
        name : str
            No other element of a system may have it.

        Returns
        -------
        Element

        Examples
        --------
        >>> import imarkov as im
        >>> a, b = im.Component("a", failure=1e-4), im.Component("b", failure=1e-4)
        >>> (a & b).named("pumps")
        <And 'pumps'>
        """
        result = copy.copy(self)
        result._name = checked_name(name)
        return result

    def __or__(self, other: Element | Not) -> Element:
        return Or(self, other)

    def __and__(self, other: Element | Not) -> Element:
        return And(self, other)

    def __xor__(self, other: Element | Not) -> Element:
        return Xor(self, other)

    def __ror__(self, other: Not) -> Element:
        return Or(other, self)

    def __rand__(self, other: Not) -> Element:
        return And(other, self)

    def __rxor__(self, other: Not) -> Element:
        return Xor(other, self)

    def __invert__(self) -> Element:
        return Negation([self], None)

    def __bool__(self) -> bool:
        raise TypeError("an element has no truth value; write |, & and ~ for or, and and not")

    def __repr__(self) -> str:
        name = "" if self._name is None else f" {self._name!r}"
        return f"<{type(self).__name__}{name}>"


class Negation(Element):
    """Is failed while its one input isn't."""


class Gate(Element):
    """An element with at least one input."""

    def __init__(self, *inputs: Element | Not, name: str | None = None) -> None:
        super().__init__(inputs, name)
        if not inputs:
            raise ModelError(f"{self!r} has no inputs; give one or more")


class Rule(Gate):
    """Changes how its inputs fail, and never fails itself. It goes in a system's `others`."""


@documented()
class Or(Gate):
    """Is failed while any input is: parts in series.

    Parameters
    ----------
    $gate_parameters

    Examples
    --------
    $two_coins
    >>> im.System(im.Or(a, b)).probability("failed", 0)
    [0.749999, 0.750001]
    """


@documented()
class And(Gate):
    """Is failed while all its inputs are: parts in parallel.

    Parameters
    ----------
    $gate_parameters

    Examples
    --------
    $two_coins
    >>> im.System(im.And(a, b)).probability("failed", 0)
    [0.249999, 0.250001]
    """


@documented()
class Xor(Gate):
    """Is failed while an odd number of its inputs are.

    Parameters
    ----------
    $gate_parameters

    Examples
    --------
    $two_coins
    >>> im.System(im.Xor(a, b)).probability("failed", 0)
    [0.499999, 0.500001]
    """


@documented()
class AtLeast(Gate):
    """Is failed while at least `count` of its inputs are.

    Parameters
    ----------
    count : int
        From 1 to the number of inputs. It counts failures, where `voting` counts what works.
    $gate_parameters

    Examples
    --------
    $two_coins
    >>> c = im.Component("c", probability=0.1)
    >>> im.System(im.AtLeast(2, a, b, c)).probability("failed", 0)
    [0.299999, 0.300001]
    """

    def __init__(self, count: int, *inputs: Element | Not, name: str | None = None) -> None:
        super().__init__(*inputs, name=name)
        self._count = whole(f"the count of {self!r}", count)
        if self._count > len(inputs):
            raise ModelError(
                f"{self!r} needs {count} failures, but has {len(inputs)} inputs; lower the count"
            )


class Priority(Gate):
    """A gate that looks at the order of its inputs' failures."""

    def __init__(
        self, *inputs: Element | Not, name: str | None = None, strict: bool = False
    ) -> None:
        super().__init__(*inputs, name=name)
        self._is_strict = bool(strict)


@documented()
class PriorityAnd(Priority):
    """Is failed while all its inputs are, if they failed from left to right.

    Parameters
    ----------
    $gate_parameters
    strict : bool, default False
        Whether failures at the same instant are out of order.

    Examples
    --------
    $two_units
    >>> im.System(im.PriorityAnd(a, b)).probability("failed", 1)
    [0.199788, 0.199789]
    """


@documented()
class PriorityOr(Priority):
    """Is failed while its first input is, if no other was failed before it.

    Parameters
    ----------
    $gate_parameters
    strict : bool, default False
        Whether another failure at the same instant counts as earlier.

    Examples
    --------
    $two_units
    >>> im.System(im.PriorityOr(a, b)).probability("failed", 1)
    [0.432332, 0.432333]
    """


@documented()
class Spare(Gate):
    """Uses one input at a time, from the left, and is failed while none is left to use.

    The others wait, and fail at their `dormancy` times their rate. Gates may share a spare, which
    serves the first to need it. An input that has been repaired waits in its turn.

    Parameters
    ----------
    $gate_parameters

    Examples
    --------
    $two_units
    >>> im.System(im.Spare(a, b)).hitting_time("failed")
    [1.99999, 2.00001]
    """


@documented()
class Dependency(Rule):
    """While `trigger` is failed, so are its `dependents`. Give it to `System` in ``others``.

    They fail just after the trigger, in an order that isn't known, so the bounds cover every order.

    Parameters
    ----------
    trigger : Element
        What they depend on.
    *dependents : Element
        Components or gates.
    probability : Rate, default 1
        The chance that a failure of the trigger takes the dependents with it, all together.
    name : str, optional
        For messages and drawings.

    Examples
    --------
    $two_units
    >>> power = im.Component("power", failure=1)
    >>> im.System(a & b, others=[im.Dependency(power, a, b)]).hitting_time("failed")
    [0.666666, 0.666667]
    """

    def __init__(
        self, trigger: Element, *dependents: Element, probability: Rate = 1, name: str | None = None
    ) -> None:
        super().__init__(trigger, *dependents, name=name)
        if not dependents:
            raise ModelError(f"{self!r} has no dependents; give one or more after the trigger")
        self._probability: Quantity = checked_probability(
            f"the probability of {self!r}", probability, name
        )


@documented()
class InSequence(Rule):
    """An input can't fail until the one on its left has. Give it to `System` in ``others``.

    Parameters
    ----------
    $gate_parameters

    Examples
    --------
    $two_units
    >>> im.System(b, others=[im.InSequence(a, b)]).hitting_time("failed")
    [1.99999, 2.00001]
    """


@documented()
class Exclusive(Rule):
    """An input can't fail while another is failed. Give it to `System` in ``others``.

    Parameters
    ----------
    $gate_parameters

    Examples
    --------
    $two_units
    >>> im.System(b, others=[im.Exclusive(a, b)]).hitting_probability("failed")
    [0.499999, 0.500001]
    """


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name:
        raise ModelError(f"the name of a component or gate is {name!r}; give a string")
    return name


def as_element(given: object) -> Element:
    """`given` as the input of a gate. The event `Not` of an element is its negation."""
    is_negated = False
    while isinstance(given, Not):
        given, is_negated = given.event, not is_negated
    if isinstance(given, Rule):
        raise ModelError(f"{given!r} never fails, so it is no input; give it to System in others=")
    if not isinstance(given, Element):
        advice = (
            "unpack it with *" if isinstance(given, list | tuple) else "give a Component or gate"
        )
        raise ModelError(f"an input is a {type(given).__name__}; {advice}")
    return ~given if is_negated else given
