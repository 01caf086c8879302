"""Functions of the states at several times."""

from collections.abc import Hashable, Mapping
from fractions import Fraction
from itertools import product

import numpy as np
import scipy.sparse as sp

from .._base.arrays import Floats, floats
from .._base.errors import ModelError
from .._base.states import States
from .factors import Range
from .labelled import by_name, in_order, is_frame
from .named_matrices import by_pair, named_matrix, triples_of
from .reward_structures import Term
from .uncertain_amounts import amount_terms, has_uncertain

_WHAT = "the function"


def joint_terms(f: object, states: States, length: int) -> list[Term[Floats]]:
    """A function of `length` states, as a sum of arrays. Labelled data is 0 where it has no entry."""
    shape = (len(states),) * length
    if callable(f):
        values = [f(*history) for history in product(states.names, repeat=length)]
        if has_uncertain(values):
            return _terms(dict(enumerate(values)), states, shape)
        table = floats(_WHAT, values)
        table = table.reshape(shape) if table.ndim == 1 else table
    elif length == 1:
        given = in_order(_WHAT, f, states, default=0.0)
        if isinstance(given, list) and has_uncertain(given) and len(given) == len(states):
            return _terms(dict(enumerate(given)), states, shape)
        table = floats(_WHAT, given)
    elif (named := _by_history(f, length)) is not None:
        return _terms({_place(h, states, length): own for h, own in named.items()}, states, shape)
    elif length == 2 and (matrix := named_matrix(_WHAT, f, states)) is not None:
        table = matrix.on(_WHAT, states).sparse().toarray()
    else:
        table = floats(_WHAT, f)
    if table.shape != shape:
        raise ModelError(f"the function has shape {table.shape}; give it the shape {shape}")
    return [Term(Fraction(1), table)]


def _by_history(f: object, length: int) -> Mapping[Hashable, object] | None:
    """The values by their histories, unless `f` has no labels or is a precise matrix."""
    if is_frame(f):
        return None
    if length > 2:
        return by_name(_WHAT, f)
    if sp.issparse(f) or (named := by_pair(_WHAT, f)) is None:
        return None
    values: dict[Hashable, object] = {(x, y): value for x, y, value in triples_of(_WHAT, named)}
    return values if has_uncertain(list(values.values())) else None


def _place(history: Hashable, states: States, length: int) -> int:
    if not isinstance(history, tuple) or len(history) != length:
        raise ModelError(f"{_WHAT} has the key {history!r}; give tuples of {length} states")
    return int(np.ravel_multi_index(tuple(states.indices(history)), (len(states),) * length))


def _terms(
    values: Mapping[int, object], states: States, shape: tuple[int, ...]
) -> list[Term[Floats]]:
    def what(place: int) -> str:
        return f"{_WHAT} at {tuple(states.names[int(x)] for x in np.unravel_index(place, shape))!r}"

    terms = amount_terms(values.items(), len(states) ** len(shape), what, Range.position())
    return [term.with_part(term.part.reshape(shape)) for term in terms]
