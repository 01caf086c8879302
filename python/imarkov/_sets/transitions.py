"""From transitions between named states to a set over numbered ones."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .. import _core
from .._base.arrays import Floats, Indices, Matrix, Pattern, concatenated
from .._base.errors import ModelError, ModelWarning, check_nesting, warn
from .._base.refusals import NamedRefusals
from .._base.states import States, ordered
from .._base.text import MOST_LISTED, listed
from .._input.actions import Choices
from .._input.aliases import AnyName
from .._input.labelled import is_reversed, is_series
from .._input.named_matrices import by_pair, triples_of
from .._input.parameters import Expression, Monomial, Parameter, check_names, split_terms
from .kinds import NO_MONOMIAL, IntervalSet, ParametricSet, ParametricTerms, core_time
from .row_sums import check_diagonals

if TYPE_CHECKING:
    from pandas import DataFrame, Series


#: How many states a rule or a program may reach, unless the caller allows more.
MOST_STATES = 2_000_000


def as_frame(series: "Series") -> "DataFrame":
    """A series over pairs, under the headings of a table. Its name may hold a unit."""
    if series.index.nlevels != 2:
        raise ModelError("a series of transitions needs an index of sources and targets")
    roles = ["to", "from"] if is_reversed(series.index.names) else ["from", "to"]
    return series.rename_axis(roles).to_frame()


def _as_triples(transitions: object) -> Iterable[object]:
    if (named := by_pair("the transitions", transitions)) is not None:
        return triples_of("the transitions", named)
    if not isinstance(transitions, Iterable):
        raise ModelError("the transitions must be a list of (source, target, value) triples")
    first = list(islice(rest := iter(transitions), 1))
    for record in first:
        if is_reversed(_fields(record)):
            raise ModelError(
                "the fields of the transitions name the target before the source; give the "
                "source first, or give the data frame itself"
            )
    return chain(first, rest)


def _fields(record: object) -> Iterable[object]:
    """The names in a row of a frame, a named tuple or a NumPy record."""
    if is_series(record):
        return list(record.index)
    in_dtype = getattr(getattr(record, "dtype", None), "names", None)
    return getattr(record, "_fields", in_dtype) or ()


def listed_set(
    transitions: object, states: Iterable[Hashable] | None, *, discrete: bool
) -> tuple[IntervalSet | ParametricSet, States]:
    """The set of triples, or of a dict over pairs, and its states in order."""
    with NamedRefusals():
        collected = _core.collect(_as_triples(transitions))
    return _numbered(collected, states, discrete=discrete)


def explored_set(
    starts: Sequence[object],
    rule: Callable[[AnyName], object],
    max_states: int,
    states: Iterable[Hashable] | None,
    *,
    discrete: bool,
) -> tuple[IntervalSet | ParametricSet, States]:
    """The set of the transitions that `rule` reaches from `starts`, and its states in order."""
    with NamedRefusals():
        collected = _core.explore(starts, rule, max_states, core_time(discrete=discrete))
    return _numbered(collected, states, discrete=discrete)


class Columns(NamedTuple):
    """Transitions between numbered states. The ends of one that is an expression mean nothing."""

    sources: Indices
    targets: Indices
    low: Floats
    high: Floats


def _numbered(
    collected: _core.Collected, order: Iterable[Hashable] | None, *, discrete: bool
) -> tuple[IntervalSet | ParametricSet, States]:
    states, position = ordered(collected.states, order)
    rows = _set(*_columns(collected, position), len(states), discrete=discrete)
    if isinstance(rows, IntervalSet):
        check_diagonals(rows, states.names, is_matrix=False)
    return rows, states


def long_set(
    collected: _core.Collected, position: Indices, choices: Choices, *, discrete: bool
) -> IntervalSet | ParametricSet:
    """The set with a row for each choice after those of the states, given the `position` of each name.

    The choices that no transition has are those of states that stay.
    """
    columns, expressions = _columns(collected, position)
    size, listed = len(choices.states), int(position.max(initial=0)) + 1
    if discrete:
        stays = np.arange(max(listed, size), size + len(choices.owners), dtype=np.int32)
        loops = Columns(stays, choices.owners[stays - size], *np.ones((2, len(stays))))
        columns = concatenated(columns, loops)
        has_mass = columns.high != 0
        has_mass[list(expressions)] = True
        check_transitions(columns.sources[has_mass] - size, choices)
    return _set(columns, expressions, size + len(choices.owners), discrete=discrete)


def check_transitions(sources: Indices, choices: Choices) -> None:
    """Refuse one of the `choices` of a discrete process that is the source of no transition."""
    if not (counts := np.bincount(sources, minlength=len(choices.owners))).all():
        name = choices.name(int(np.argmin(counts)))
        raise ModelError(
            f"state {name.state!r}: the action {name.action!r} has no transitions; give it "
            "probabilities that sum to 1, or leave it out"
        )


def _columns(
    collected: _core.Collected, position: Indices
) -> tuple[Columns, dict[int, Expression]]:
    """The transitions between the `position` of each name, and those that are expressions."""
    expressions: dict[int, Expression] = {}
    for at, value in collected.others:
        if not isinstance(value, Expression):
            check_nesting("the value of a transition", value)
            source, target = (
                collected.states[ends[at]] for ends in (collected.sources, collected.targets)
            )
            raise ModelError(
                f"transition {source!r} -> {target!r}: the value is {value!r}; give a number, a "
                "(low, high) pair or an expression in Parameters"
            )
        expressions[at] = value
    sources, targets = position[collected.sources], position[collected.targets]
    return Columns(sources, targets, collected.low, collected.high), expressions


def _set(
    columns: Columns, expressions: dict[int, Expression], size: int, *, discrete: bool
) -> IntervalSet | ParametricSet:
    if expressions:
        return parametric_set(columns, expressions, size, discrete=discrete)
    pattern, by_row = Pattern.of(size, columns.sources, columns.targets)
    return IntervalSet(discrete, pattern, columns.low[by_row], columns.high[by_row])


def parametric_set(
    columns: Columns, expressions: dict[int, Expression], size: int, *, discrete: bool
) -> ParametricSet:
    """The set in which the transitions at some positions are `expressions`."""
    sources, targets, low, high = columns
    # A term is the index of its monomial, and its coefficient in two parts.
    monomials: dict[Monomial, int] = {}
    terms_of: dict[Expression, list[tuple[int, float, float]]] = {}
    for expression in dict.fromkeys(expressions.values()):
        terms_of[expression] = [
            (monomials.setdefault(monomial, len(monomials)), head, tail)
            for monomial, head, tail in split_terms(expression)
        ]

    positions = list(expressions)
    is_expression = np.zeros(len(sources), bool)
    is_expression[positions] = True
    counts = np.ones(len(sources), np.int64)
    counts[positions] = [len(terms_of[expression]) for expression in expressions.values()]
    as_intervals = np.column_stack([np.full(len(low), NO_MONOMIAL), low, high])
    terms = np.repeat(as_intervals, counts, axis=0)
    terms[np.repeat(is_expression, counts)] = [
        term for expression in expressions.values() for term in terms_of[expression]
    ]
    pattern, order = Pattern.of(size, np.repeat(sources, counts), np.repeat(targets, counts))

    parameters: dict[Parameter, int] = {}
    factors = [[parameters.setdefault(p, len(parameters)) for p in m] for m in monomials]
    check_names(parameters)
    indices, heads, tails = terms[order].T.copy()
    table = ParametricTerms(discrete, pattern, heads, tails, indices.astype(np.int64), factors)
    return ParametricSet(table, tuple(parameters))


def warn_of_unreachable(
    rows: IntervalSet | ParametricSet, states: States, starts: Sequence[int]
) -> None:
    """Warn of states that no listed transition leads to from `starts`."""
    # It brings in all of SciPy's linear algebra, which nothing else in the package needs.
    from scipy.sparse import csgraph

    pattern = rows.pattern if isinstance(rows, IntervalSet) else rows.terms.pattern
    # The search starts from one more state, which leads to the starts.
    targets = np.concatenate([pattern.targets, starts], dtype=np.int32, casting="same_kind")
    with_root = Pattern(np.append(pattern.offsets, len(targets)), targets)
    graph, root = Matrix(with_root, np.ones(len(targets))).sparse(), pattern.size
    is_lost = np.ones(root + 1, bool)
    is_lost[csgraph.breadth_first_order(graph, root, return_predecessors=False)] = False
    if lost := [states.names[x] for x in np.flatnonzero(is_lost)[: MOST_LISTED + 1]]:
        problem = f"no transitions lead from the initial state to {listed(lost)}"
        warn(ModelWarning(f"{problem}; check the spelling"))
