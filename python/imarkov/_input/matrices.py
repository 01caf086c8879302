"""Users' matrices, named or not, on one list of states."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import scipy.sparse as sp

from .._base import limits
from .._base.arrays import Floats, Integers, Mask, Matrix, matrix, sparse_or_floats
from .._base.errors import Cause, ModelError, reworded
from .._base.messages import Message, Option
from .._base.states import States
from .named_matrices import named_matrix, states_of

#: By what fraction the rows of a coarsely rounded matrix may miss their sum.
_ROUNDED_SUM_TOLERANCE = 0.05


def on_states(
    given: Mapping[str, object], names: Iterable[Hashable] | None, absorbing: object = None
) -> tuple[States, list[Matrix]]:
    """The states, and each of the `given` matrices in their order. The keys say what each is.

    The states are `names`, or else those of the first matrix that has any.
    """
    states = None if names is None else States(names)
    named = {what: named_matrix(what, value, states) for what, value in given.items()}
    labelled = {what: table for what, table in named.items() if table is not None}
    if states is None and labelled:
        first = next(iter(labelled.values()))
        states = States(states_of(first.rows, first.columns))
    matrices = []
    for what, value in given.items():
        if states is not None and what in labelled:
            matrices.append(labelled[what].on(what, states))
            check_rows(what, labelled[what].rows, states, absorbing)
            continue
        matrices.append(matrix(what, _with_absorbing_rows(what, value, states, absorbing)))
        size = matrices[-1].pattern.size
        if states is not None and len(states) != size:
            raise ModelError(f"there are {len(states)} states, but {what} has {size} rows")
        states = states or States(range(size))
        for other, table in labelled.items():
            if not table.rows == table.columns == list(states.names):
                raise ModelError(
                    f"{what} has no names, and {other} has them in another order than the states; "
                    "give names to both"
                )
    assert states is not None
    return states, matrices


def absorbing_names(absorbing: object, states: States) -> list[Hashable]:
    """The option `absorbing`, which is one state or several."""
    is_one = isinstance(absorbing, str) or states.find(absorbing) is not None
    if is_one or not isinstance(absorbing, Iterable):
        return [] if absorbing is None else [absorbing]
    names = list(limits.STATES.checked("absorbing", absorbing))
    is_mask = len(names) > 2 and all(isinstance(name, bool | np.bool_) for name in names)
    if is_mask or isinstance(absorbing, Mapping) or getattr(absorbing, "dtype", None) == bool:
        raise ModelError("absorbing is a mask or a dict; give a set of states")
    return names


def absorbing_mask(absorbing: object, states: States) -> Mask:
    mask = np.zeros(len(states), bool)
    mask[states.indices_in("absorbing", absorbing_names(absorbing, states))] = True
    return mask


def checked_absorbing(absorbing: object, states: States, given: Matrix) -> Mask:
    """The `absorbing_mask`, once it is checked against the entries that lead out of each state."""
    mask = absorbing_mask(absorbing, states)
    if mask.any():
        pattern, entries = given
        sources, targets = pattern.sources(), pattern.targets
        for at in np.flatnonzero(mask[sources] & (sources != targets) & (entries != 0))[:1]:
            source, target = states.names[sources[at]], states.names[targets[at]]
            raise ModelError(
                f"transition {source!r} -> {target!r}: it is {entries[at]:g}, but {source!r} is "
                "listed as absorbing; drop the one or the other"
            )
    return mask


def check_rows(what: str, rows: Iterable[Hashable], states: States, absorbing: object) -> None:
    """A row that is missing may be a slip of spelling, so the state must be said to be absorbing."""
    covered = absorbing_mask(absorbing, states)
    covered[[x for x in map(states.find, rows) if x is not None]] = True
    if not covered.all():
        state = states.names[int(np.argmin(covered))]
        raise ModelError(
            Message(
                f"{what} has no row for the state {state!r}; check its spelling, add the row, "
                "or if the state is never left give ",
                Option("absorbing", {state}, "from_matrix or read"),
            )
        )


def _with_absorbing_rows(
    what: str, given: object, states: States | None, absorbing: object
) -> object:
    """A matrix without names may leave out the rows of all its absorbing states."""
    if absorbing is None:
        return given
    table = sparse_or_floats(what, given)
    if table.ndim != 2 or not 0 < table.shape[0] < table.shape[1]:
        return table
    size = table.shape[1]
    moving = np.flatnonzero(~absorbing_mask(absorbing, states or States(range(size))))
    if len(moving) != table.shape[0] or moving[-1] >= size:
        return table
    listed = sp.coo_array(table)
    return sp.coo_array((listed.data, (moving[listed.row], listed.col)), shape=(size, size))


def is_in_percent(sources: Integers, low: Floats, high: Floats) -> bool:
    """Whether these probabilities are in percent."""
    return bool(high.max(initial=0) > 1) and can_sum_to(100, sources, low, high)


def can_sum_to(total: float, sources: Integers, low: Floats, high: Floats) -> bool:
    """Whether every row that has entries can sum to about `total`."""
    least, most = np.bincount(sources, low) / total, np.bincount(sources, high) / total
    return bool(
        ((least <= 1 + _ROUNDED_SUM_TOLERANCE) & (most >= 1 - _ROUNDED_SUM_TOLERANCE))[
            most != 0
        ].all()
    )


@contextmanager
def with_advice(*, may_round: bool) -> Iterator[None]:
    """Adds to a complaint about a row's numbers the likely cause in a published matrix."""
    try:
        yield
    except ModelError as error:
        if error._cause is Cause.PROBABILITY_ABOVE_ONE:
            raise reworded(error, after=", and percentages must be divided by 100") from None
        if error._cause is Cause.ROW_SUM and may_round:
            advice = "; if the entries were rounded, give the step, as in "
            raise reworded(error, after=Message(advice, Option("rounded", 1e-4))) from None
        raise
