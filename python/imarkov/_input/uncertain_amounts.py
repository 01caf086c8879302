"""Amounts that are ranges or expressions, as exact sums of arrays times uncertain factors."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from .._base import limits
from .._base.arrays import Floats
from .._base.scalars import number
from .factors import Complement, Factors, Range, checked_ends
from .parameters import Expression, exact_terms
from .reward_structures import Term

_ONE = Fraction(1)
_LARGEST = 2.0**1023
_COLUMNS = limits.ENTRIES._replace(
    things="entries for its parameters", remedy="give (low, high) pairs in place of most"
)


def has_uncertain(amounts: Collection[object]) -> bool:
    """Whether an array has an expression or a tuple. A list in it would be a row."""
    if not isinstance(amounts, list) and getattr(amounts, "dtype", None) != np.dtype(object):
        return False
    return any(issubclass(kind, Expression | tuple) for kind in set(map(type, amounts)))


def amount_terms(
    amounts: Iterable[tuple[int, object]], size: int, what: Callable[[int], str], position: Range
) -> list[Term[Floats]]:
    """The `amounts` at some of `size` places. `position` says where each lies between its ends."""
    plain = np.zeros(size)
    columns = defaultdict[tuple[Fraction, Factors], dict[int, float]](dict)
    lows, highs = columns[_ONE, (Complement(position),)], columns[_ONE, (position,)]
    for at, amount in amounts:
        if isinstance(amount, float) or (type(amount) is int and abs(amount) < _LARGEST):
            plain[at] = amount
        elif isinstance(amount, tuple | list):
            lows[at], highs[at] = checked_ends(what(at), amount)
        elif isinstance(amount, Expression):
            for monomial, coefficient in exact_terms(amount):
                for weight, value in _in_floats(coefficient):
                    columns[weight, monomial][at] = value
        else:
            plain[at] = number(what(at), amount)
    if lows == highs:
        plain[list(lows)] = list(lows.values())
        lows.clear()
        highs.clear()
    used = {key: column for key, column in columns.items() if column}
    _COLUMNS.check("the reward", len(used) * size)
    terms = [Term(_ONE, plain)] if plain.any() or not used else []
    for (weight, factors), column in used.items():
        values = np.zeros(size)
        values[list(column)] = list(column.values())
        terms.append(Term(weight, values, factors))
    return terms


@lru_cache(1024)
def _in_floats(exact: Fraction) -> list[tuple[Fraction, float]]:
    """Distinct weights and floats whose products sum to `exact`. Most numbers share their weights."""
    if abs(exact) < _LARGEST and Fraction(head := float(exact)) == exact:
        return [(_ONE, head)]
    digits, weight, pieces = abs(exact.numerator), Fraction(1, exact.denominator), []
    while digits:
        digits, piece = divmod(digits, 2**53)
        pieces.append((weight, float(piece if exact > 0 else -piece)))
        weight *= 2**53
    return pieces
