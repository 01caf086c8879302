"""How a study of sensitivity reaches the unknowns that only a query's reward has."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction

from .._input.factors import Complement, Factors, Range, unknown_of
from .._input.parameters import Parameter


class Fixing:
    """Gives the unknowns with some `names` their nominal values, and notes the names that it meets.

    A query may make its reward anew each time, so they are known by name. All the ranges of one
    reward have one name.
    """

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self.met: dict[str, None] = {}

    def applied(
        self, weight: Fraction, factors: Factors, of_chain: Collection[Parameter]
    ) -> tuple[Fraction, Factors]:
        """The same product with the fixed factors in its weight. The chain fixes its own."""
        kept = []
        for factor in factors:
            unknown = unknown_of(factor)
            name = None if unknown in of_chain else _name(unknown)
            if name is not None:
                self.met[name] = None
            if name not in self._names:
                kept.append(factor)
                continue
            value = unknown.middle if isinstance(unknown, Range) else Fraction(unknown.nominal)
            weight *= 1 - value if isinstance(factor, Complement) else value
        return weight, tuple(kept)

    @contextmanager
    def in_force(self) -> Iterator[None]:
        token = FIXING.set(self)
        try:
            yield
        finally:
            FIXING.reset(token)


FIXING: ContextVar[Fixing | None] = ContextVar("fixing", default=None)


def _name(unknown: Parameter | Range) -> str | None:
    if isinstance(unknown, Parameter):
        return unknown.name
    return f"ranges of {'the reward' if unknown.reward is None else unknown.reward}"
