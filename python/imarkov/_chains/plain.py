"""Chains in continuous and discrete time, and the ways to build them."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Self, Unpack

from .._base.arrays import Floats, Matrix, aligned
from .._base.docstrings import documented
from .._base.durations import TimeUnit
from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._base.scalars import whole
from .._base.states import States
from .._core import Side
from .._input.aliases import (
    AnyName,
    ByState,
    Event,
    ExitRates,
    Function,
    InitialDistribution,
    MatrixLike,
    Rate,
    Transitions,
)
from .._input.labelled import by_name, is_frame, is_series, per_state
from .._input.matrices import checked_absorbing, is_in_percent, on_states, with_advice
from .._input.options import CHAIN_KEYWORDS, ChainOptions
from .._models.model import Model
from .._queries.solving import apply_operator, is_ergodic
from .._sets.constraints import exit_ranges, linear_constraints
from .._sets.kinds import BallSet, ContaminationSet, IntervalSet, MatrixSet, VertexSet
from .._sets.rounded import checked_step, rounding_to, step_of_percentages, with_zeros
from .._sets.row_sums import check_diagonals, check_sums
from .._sets.transitions import MOST_STATES, as_frame, explored_set
from .._sets.widening import precise_set, widened
from .estimators import Estimators
from .homogeneous import HomogeneousChain


@documented(CHAIN_KEYWORDS)
class PlainChain(Estimators):
    """A chain with one set of matrices: what continuous and discrete chains share."""

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            name = type(self).__name__
            raise TypeError(f"build a chain with a class method, such as {name}.from_matrix")
        super().__init__(model)

    @classmethod
    def _of(cls, matrices: MatrixSet, states: States, options: ChainOptions) -> Self:
        return cls(Model.of(matrices, states, options, discrete=cls._discrete))

    @classmethod
    def _precise(
        cls, given: Mapping[str, object], options: ChainOptions
    ) -> tuple[States, list[Matrix]]:
        states, matrices = on_states(given, options.get("states"))
        matrices = [cls._in_fractions(matrix) for matrix in matrices]
        for matrix in matrices:
            check_sums(matrix, states.names, discrete=cls._discrete)
        return states, matrices

    @classmethod
    def _in_fractions(cls, matrix: Matrix) -> Matrix:
        pattern, entries = matrix
        if cls._discrete and is_in_percent(pattern.sources(), entries, entries):
            return Matrix(pattern, entries / 100)
        return matrix

    @classmethod
    def from_matrix(
        cls,
        M: MatrixLike,
        relative: float | None = None,
        factor: float | None = None,
        *,
        rounded: float | None = None,
        absorbing: Iterable[Hashable] | None = None,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The matrix `M` itself, or the matrices near it in one of three ways.

        With `relative` and `factor`, zeros stay zero, and in discrete time a non-zero diagonal
        takes up the rest of its row.

        Parameters
        ----------
        M : MatrixLike
            Rates, or probabilities, which may be in percent.
            $MatrixLike
        relative : float, optional
            Each transition lies within this fraction of its entry; 0.2 is 20%.
        factor : float, optional
            Each transition lies within this factor of its entry.
        rounded : float, optional
            The step to which the entries were rounded. Each lies within half of it, zeros too.
        absorbing : Iterable[Hashable], optional
            The states that are never left. Their rows may be missing.
        $options

        $built_chain

        Examples
        --------
        >>> import imarkov as im
        >>> rates = [[-0.01, 0.01], [1, -1]]
        >>> pump = im.ContinuousChain.from_matrix(rates, factor=3, states=["up", "down"])
        >>> pump.hitting_time("down", initial="up")
        [33.3333, 300.001]
        """
        states, (given,) = on_states({"the matrix": M}, options.get("states"), absorbing)
        fixed, precise = checked_absorbing(absorbing, states, given), cls._in_fractions(given)
        with with_advice(may_round=rounded is None):
            if rounded is None:
                check_sums(precise, states.names, discrete=cls._discrete)
                with NamedRefusals(states.names):
                    rows = widened(precise, relative, factor, discrete=cls._discrete)
            elif relative is None and factor is None:
                step = checked_step(rounded)
                step = step if precise is given else step_of_percentages(step, precise.entries)
                rows = rounding_to(with_zeros(precise), step, fixed, discrete=cls._discrete)
            else:
                raise ModelError("give one of relative, factor and rounded, not several")
            del given, precise
            return cls._of(rows, states, options)

    @classmethod
    def from_intervals(
        cls,
        lower: MatrixLike,
        upper: MatrixLike,
        exit_rates: ExitRates | None = None,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The matrices with each entry between those of `lower` and `upper`.

        Parameters
        ----------
        lower, upper : MatrixLike
            A negative diagonal of rates must agree with the rest of its row.
            $MatrixLike
        exit_rates : ExitRates, optional
            In continuous time, the range of each row's total.
            $ExitRates
        $options

        $built_chain

        Examples
        --------
        >>> import imarkov as im
        >>> pump = im.ContinuousChain.from_intervals([[0, 0.01], [0.5, 0]], [[0, 0.02], [1, 0]])
        >>> pump.probability(1, 24, initial=0)
        [0.00990099, 0.0384614]
        """
        return cls.from_constraints(lower, upper, {}, exit_rates, **options)

    @classmethod
    def from_constraints(
        cls,
        lower: MatrixLike,
        upper: MatrixLike,
        constraints: Mapping[AnyName, tuple[MatrixLike | ByState, float | ByState]],
        exit_rates: ExitRates | None = None,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The intervals of `from_intervals`, cut by linear constraints within rows.

        Parameters
        ----------
        lower, upper : MatrixLike
            $MatrixLike
        constraints : Mapping[Hashable, tuple[MatrixLike, ByState]]
            ``{state: (A, b)}`` requires ``A @ row <= b`` of that state's row. `A` has a column for
            each state. In continuous time a row's own entry is minus its exit rate.
        exit_rates : ExitRates, optional
            In continuous time, the range of each row's total.
            $ExitRates
        $options

        $built_chain

        Examples
        --------
        The rate to state 1 is at most twice that to state 2.

        >>> import imarkov as im
        >>> lower = [[0, 1, 1], [0, 0, 0], [0, 0, 0]]
        >>> upper = [[0, 5, 5], [0, 0, 0], [0, 0, 0]]
        >>> race = im.ContinuousChain.from_constraints(lower, upper, {0: ([[0, 1, -2]], [0])})
        >>> race.hitting_probability(1, initial=0)
        [0.166666, 0.666667]
        """
        states, ends = on_states({"lower": lower, "upper": upper}, options.get("states"))
        exits = None if exit_rates is None else exit_ranges(exit_rates, states)
        rows = IntervalSet(
            cls._discrete, *aligned(*ends), exits, linear_constraints(constraints, states)
        )
        del ends
        check_diagonals(rows, states.names, is_matrix=True)
        with with_advice(may_round=False):
            return cls._of(rows, states, options)

    @classmethod
    def from_ball(
        cls,
        M: MatrixLike,
        radius: float | ByState,
        keep_zeros: bool = False,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The rows within `radius` of those of `M` in absolute sum, diagonal included.

        Parameters
        ----------
        M : MatrixLike
            $MatrixLike
        radius : float or ByState
            One number, or one for each state.
        keep_zeros : bool, default False
            Whether to forbid the transitions that `M` lacks.
        $options

        $built_chain

        Examples
        --------
        >>> import imarkov as im
        >>> weather = im.DiscreteChain.from_ball([[0.8, 0.2], [0.5, 0.5]], radius=0.1)
        >>> weather.probability(1, 7, initial=0)
        [0.214238, 0.357065]
        """
        states, (centre,) = cls._precise({"the matrix": M}, options)
        radii = per_state("the radius", radius, states)
        if not radii.any():
            return cls._of(precise_set(centre, discrete=cls._discrete), states, options)
        return cls._of(BallSet(cls._discrete, centre, radii, bool(keep_zeros)), states, options)

    @classmethod
    def from_vertices(
        cls,
        matrices: Iterable[MatrixLike] | Mapping[str, MatrixLike],
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The matrices with each row in the convex hull of that row in `matrices`.

        Parameters
        ----------
        matrices : Iterable[MatrixLike]
            One or more scenarios, in a list or as the values of a dict.
            $MatrixLike
        $options

        $built_chain

        Examples
        --------
        >>> import imarkov as im
        >>> dry, wet = [[0.9, 0.1], [0.6, 0.4]], [[0.7, 0.3], [0.4, 0.6]]
        >>> im.DiscreteChain.from_vertices([dry, wet]).probability(1, 7, initial=0)
        [0.142825, 0.428478]
        """
        keyed: Iterable[tuple[object, object]] = ()
        if isinstance(matrices, Mapping):
            keyed = matrices.items()
        elif isinstance(matrices, Iterable) and not is_frame(matrices):
            keyed = enumerate(matrices)
        if not (given := {f"vertex {key!r}": vertex for key, vertex in keyed}):
            raise ModelError("there are no vertices; give a list of one or more matrices")
        states, vertices = cls._precise(given, options)
        return cls._of(VertexSet(cls._discrete, tuple(vertices)), states, options)

    @classmethod
    def from_transitions(
        cls,
        transitions: Transitions,
        *,
        columns: Mapping[str, str] | None = None,
        ignore: Iterable[str] | None = None,
        **options: Unpack[ChainOptions],
    ) -> Self:
        """The chain of some transitions between named states. Parallel transitions add up.

        Without `states`, integers are sorted and other names keep their first appearance.

        Parameters
        ----------
        transitions : Transitions
            $Transitions
        columns : Mapping[str, str], optional
            For a data frame, the heading of the column for some roles, as in `read`.
        ignore : Iterable[str], optional
            For a data frame, the headings of the columns that don't bear on the model.
        $options

        $built_chain

        Warns
        -----
        ModelWarning
            If a state can't be reached from `initial`, which usually points to a typo.

        Examples
        --------
        $pump
        >>> pump
        <ContinuousChain of 2 states from 'up'>
        """
        given: object = transitions
        if is_series(given) and isinstance(heading := given.name, str):
            given, columns = as_frame(given), columns or {"value": heading}
        if is_frame(given):
            from .._files.formats import model_of_frame

            return cls(model_of_frame(given, columns, ignore, options, discrete=cls._discrete))
        if columns is not None or ignore is not None:
            raise ModelError("columns and ignore apply only to a data frame")
        return cls(Model.of_transitions(given, options, discrete=cls._discrete))

    @classmethod
    def explore(
        cls,
        initial: InitialDistribution,
        rule: Callable[[AnyName], Iterable[tuple[Hashable, Rate]]],
        max_states: int = MOST_STATES,
        *,
        states: Iterable[Hashable] | None = None,
        labels: Mapping[AnyName, Event] | None = None,
        rewards: Mapping[AnyName, Function] | None = None,
        time_unit: TimeUnit | None = None,
    ) -> Self:
        """The chain of the states that a rule reaches from `initial`.

        Parameters
        ----------
        initial : InitialDistribution
            A state or ``{state: probability}``, which becomes the chain's initial distribution.
        rule : Callable[[Hashable], Iterable[tuple[Hashable, Rate]]]
            ``rule(state)`` yields a ``(target, value)`` pair for each transition from that state. A
            value is a number, a ``(low, high)`` pair or an `Expression`. Zeros aren't followed.
        max_states : int, default 2,000,000
            Reaching more states than this is an error.
        $options

        $built_chain

        Examples
        --------
        >>> import imarkov as im
        >>> def rule(length):
        ...     if length < 10:
        ...         yield length + 1, (0.8, 0.9)
        ...     if length > 0:
        ...         yield length - 1, 1
        >>> queue = im.ContinuousChain.explore(0, rule)
        >>> queue.expectation(lambda length: length, 100)
        [2.96581, 3.96831]
        """
        options = ChainOptions(
            states=states, labels=labels, rewards=rewards, initial=initial, time_unit=time_unit
        )
        law = by_name("the initial law", initial)
        starts = [initial] if law is None else list(law)
        limit = whole("max_states", max_states)
        rows, found = explored_set(starts, rule, limit, states, discrete=cls._discrete)
        return cls._of(rows, found, options)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the chain as a table (.csv, .xlsx) or in Storm's format (.drn).

        Numbers are written exactly, and an existing file is replaced only by a complete one. Each
        format holds the labels, the rewards, the initial distribution and the unit of time.

        Parameters
        ----------
        path : str or os.PathLike
            Its suffix decides the format.

        Raises
        ------
        ModelError
            If an interval for each transition can't describe the set, or the suffix is unknown.
        OSError
            If the file can't be written.

        Examples
        --------
        $pump
        >>> pump.write("pump.csv")
        >>> im.read("pump.csv")
        <ContinuousChain of 2 states from 'up'>
        """
        from .._files.formats import write_model

        write_model(self._model, path)

    def lower_operator(self, f: Function) -> Floats:
        """The lower rate or transition operator applied to `f`, in plain floating point.

        Parameters
        ----------
        f : Function
            $Function

        Returns
        -------
        numpy.ndarray
            For each state, the least product of one of its rows with `f`. It isn't rounded outward.

        Examples
        --------
        $pump
        >>> pump.lower_operator("down")
        array([ 0.01, -1.  ])
        """
        return apply_operator(self._model, f, Side.LOWER)

    def upper_operator(self, f: Function) -> Floats:
        """The upper rate or transition operator applied to `f`, in plain floating point.

        Parameters
        ----------
        f : Function
            $Function

        Returns
        -------
        numpy.ndarray
            For each state, the greatest product of one of its rows with `f`. It isn't rounded
            outward.

        Examples
        --------
        $pump
        >>> pump.upper_operator("down")
        array([ 0.02, -0.5 ])
        """
        return apply_operator(self._model, f, Side.UPPER)

    def is_ergodic(self) -> bool:
        """Whether the limits of the bounds exist, and are the same from every start state.

        Returns
        -------
        bool

        Examples
        --------
        $pump
        >>> pump.is_ergodic()
        True
        """
        return is_ergodic(self._model)

    def homogeneous(self) -> HomogeneousChain:
        return HomogeneousChain(self)


@documented()
class ContinuousChain(PlainChain):
    """A set of chains in continuous time, given by their rates.

    Build one with a class method, such as `from_transitions` or `from_matrix`. Its queries are
    those of any `Chain`.

    Examples
    --------
    $pump
    >>> pump.probability("down", 24)
    [0.00990099, 0.0384614]
    """

    _discrete = False


@documented(CHAIN_KEYWORDS)
class DiscreteChain(PlainChain):
    """A set of chains in discrete time, given by their probabilities.

    Build one with a class method, such as `from_transitions` or `from_matrix`. Its queries are
    those of any `Chain`, with times that are whole numbers of steps.

    Examples
    --------
    >>> import imarkov as im
    >>> weather = im.DiscreteChain.from_intervals(
    ...     [[0.7, 0.1], [0.4, 0.4]], [[0.9, 0.3], [0.6, 0.6]], states=["sun", "rain"]
    ... )
    >>> weather.probability("rain", 7, initial="sun")
    [0.142825, 0.428478]
    """

    _discrete = True

    @classmethod
    def from_contamination(
        cls, M: MatrixLike, epsilon: float | ByState, **options: Unpack[ChainOptions]
    ) -> Self:
        """The rows ``(1 - epsilon) * M + epsilon * anything``.

        Parameters
        ----------
        M : MatrixLike
            A sparse one stays sparse.
            $MatrixLike
        epsilon : float or ByState
            The probability that a step goes anywhere at all: one number, or one for each state.
        $options

        $built_chain

        Examples
        --------
        >>> import imarkov as im
        >>> weather = im.DiscreteChain.from_contamination([[0.8, 0.2], [0.5, 0.5]], epsilon=0.1)
        >>> weather.probability(1, 7, initial=0)
        [0.246549, 0.383522]
        """
        states, (centre,) = cls._precise({"the matrix": M}, options)
        rows = ContaminationSet(centre, per_state("epsilon", epsilon, states))
        return cls._of(rows, states, options)
