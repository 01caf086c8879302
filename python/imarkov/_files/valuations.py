"""States that are the values of a model's variables."""

from collections.abc import Hashable
from functools import lru_cache
from typing import ClassVar, TypeAlias

Definitions: TypeAlias = tuple[tuple[str, str], ...]


class Valuation(tuple[Hashable, ...]):
    """A state of a PRISM model: a tuple whose entries are also attributes, named as its variables.

    Examples
    --------
    >>> import imarkov as im
    >>> with open("queue.sm", "w") as file:
    ...     print("ctmc module m n : [0..2]; [] n < 2 -> 1 : (n' = n + 1); endmodule", file=file)
    >>> [state.n for state in im.read("queue.sm").states]
    [0, 1, 2]
    """

    __slots__ = ()
    _variables: ClassVar[tuple[str, ...]]
    #: The other names that a property may use: each constant and formula, with its PRISM text.
    _definitions: ClassVar[Definitions]

    def __reduce__(self) -> tuple[object, ...]:
        # A named tuple whose class is made at run time couldn't be pickled.
        return _restored, (self._variables, tuple(self), self._definitions)


@lru_cache
def valuation_type(variables: tuple[str, ...], definitions: Definitions = ()) -> type[Valuation]:
    def entry(i: int) -> property:
        return property(lambda state: state[i])

    entries = {name: entry(i) for i, name in enumerate(variables) if not name.startswith("_")}
    fixed = {"__slots__": (), "_variables": variables, "_definitions": definitions}
    return type("Valuation", (Valuation,), {**entries, **fixed})


def _restored(
    variables: tuple[str, ...], values: tuple[Hashable, ...], definitions: Definitions = ()
) -> Valuation:
    return valuation_type(variables, definitions)(values)
