"""Uncertain constants, and sums of their products."""

from __future__ import annotations

import decimal
import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import count
from typing import NoReturn, TypeAlias, TypeVar

import numpy as np

from .._base.errors import ModelError, unknown
from .._base.scalars import interval_ends, number
from .failure_data import poisson_rate

T = TypeVar("T")
KeyT = TypeVar("KeyT", bound=Hashable)
Monomial: TypeAlias = tuple["Parameter", ...]

# Coefficients keep far more digits than a float, so that `(total - a) * 0.7` cancels exactly.
_HIGH_PRECISION = decimal.Context(prec=60, traps=[])
_ONE = Decimal(1)
_MOST_TERMS = 2**16
_serials = count()
#: The functions of NumPy that come down to an expression's own operators.
_ARITHMETIC = {
    *("add", "subtract", "multiply", "divide", "negative", "positive", "power"),
    *("equal", "not_equal"),
}


class Expression:
    """A value computed from parameters with ``+``, ``-``, ``*``, and ``/`` by a number.

    It can be the value of a transition in ``from_transitions`` and ``explore``, or an amount of a
    `Reward`. It must be affine in each parameter: two may multiply each other, but not themselves.
    Anything else raises `ModelError`.

    Examples
    --------
    >>> import imarkov as im
    >>> fail, beta = im.Parameter(1e-6, 3e-6, "fail"), im.Parameter(0.02, 0.1, "beta")
    >>> 2 * (1 - beta) * fail
    <Expression -2 * fail * beta + 2 * fail>
    """

    __slots__ = ("_terms",)
    _terms: dict[Monomial, Decimal]

    def __add__(self, other: Expression | float) -> Expression | float:
        if (terms := _terms_of(other)) is None:
            return NotImplemented
        return _summed(terms.items(), self._terms)

    def __mul__(self, other: Expression | float) -> Expression | float:
        if (terms := _terms_of(other)) is None:
            return NotImplemented
        if len(terms) * len(self._terms) > _MOST_TERMS:
            raise ModelError(f"a product has over {_MOST_TERMS} terms; use fewer parameters in it")
        return _summed(
            (_product_of(left, right), _HIGH_PRECISION.multiply(a, b))
            for left, a in self._terms.items()
            for right, b in terms.items()
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Expression | float:
        return self * -1

    def __pos__(self) -> Expression:
        return self

    def __sub__(self, other: Expression | float) -> Expression | float:
        return self + -other

    def __rsub__(self, other: float) -> Expression | float:
        return -self + other

    def __truediv__(self, other: float) -> Expression | float:
        if isinstance(other, Expression):
            other.__rtruediv__(self)
        divisor = Decimal(number("the divisor", other))
        if not divisor or not divisor.is_finite():
            raise ModelError(f"can't divide {self} by {other}; give a finite divisor other than 0")
        return _summed(
            (monomial, _HIGH_PRECISION.divide(a, divisor)) for monomial, a in self._terms.items()
        )

    def __rtruediv__(self, other: object) -> NoReturn:
        raise ModelError(
            f"dividing by {self} isn't affine; make the rate itself the parameter, "
            "as in Parameter(1 / longest, 1 / shortest)"
        )

    def __pow__(self, power: int) -> Expression | float:
        if power < 0:
            self.__rtruediv__(1)
        if power not in (0, 1):
            raise ModelError(f"({self}) ** {power} isn't affine; make the power the parameter")
        return self if power else 1.0

    def __float__(self) -> NoReturn:
        raise ModelError(
            "a parameter has no single value, so it can't enter a matrix, or a function such as "
            "exp; give it to from_transitions or explore, and make the whole value the parameter"
        )

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, **options: object
    ) -> object:
        if ufunc.__name__ not in _ARITHMETIC:
            raise ModelError(
                f"{ufunc.__name__} of {self} isn't affine; make the whole value the parameter"
            )
        wrapped = (np.array(x, object) if isinstance(x, Expression) else x for x in inputs)
        return getattr(ufunc, method)(*wrapped, **options)

    def __str__(self) -> str:
        def spelled(monomial: Monomial, coefficient: Decimal) -> str:
            factors = [] if coefficient == 1 and monomial else [f"{float(coefficient):g}"]
            return " * ".join([*factors, *map(str, monomial)])

        return " + ".join(spelled(*term) for term in self._terms.items()).replace("+ -", "- ")

    def __repr__(self) -> str:
        return f"<Expression {self}>"


class Parameter(Expression):
    """A constant known only to lie between `low` and `high`.

    Within a row of the matrix, or an amount of a `Reward`, it takes one value, and in a
    `HomogeneousChain` one throughout. Each object is an unknown of its own. Arithmetic on
    parameters gives an `Expression`.

    Parameters
    ----------
    low, high : float
        The range; they may be equal.
    name : str, optional
        The name that `Chain.with_parameters` and results use.
    nominal : float, optional
        The best estimate; the midpoint by default.

    Raises
    ------
    ModelError
        If the range isn't finite, or doesn't hold the nominal value.

    Examples
    --------
    The two probabilities always sum to 1.

    >>> import imarkov as im
    >>> p = im.Parameter(0.45, 0.55, name="p")
    >>> coin = im.DiscreteChain.from_transitions([("toss", "heads", p), ("toss", "tails", 1 - p)])
    >>> coin.probability("tails", 1, initial="toss")
    [0.449999, 0.550001]
    """

    __slots__ = ("_name", "_nominal", "_range", "_serial")

    def __init__(
        self, low: float, high: float, name: str | None = None, nominal: float | None = None
    ) -> None:
        what = "a parameter" if name is None else f"parameter {name!r}"
        if not isinstance(name, str | None):
            raise ModelError(f"the name of a parameter is {name!r}; give a string")
        low, high = number(f"the low end of {what}", low), number(f"the high end of {what}", high)
        if not (math.isfinite(low) and math.isfinite(high) and low <= high):
            raise ModelError(f"{what} lies in [{low}, {high}]; give finite ends, the lower first")
        nominal = low + (high - low) / 2 if nominal is None else number("nominal", nominal)
        if not low <= nominal <= high:
            raise ModelError(f"{what} has nominal value {nominal}; give one in [{low}, {high}]")
        self._range, self._name, self._nominal = (low, high), name, nominal
        self._serial = next(_serials)
        self._terms = {(self,): _ONE}

    @classmethod
    def from_failures(
        cls, count: int, exposure: float, confidence: float = 0.9, name: str | None = None
    ) -> Parameter:
        """A constant rate, from the failures in service: the exact two-sided Poisson interval.

        This is Garwood's chi-squared interval, for a record that ends at a set time. Each end is
        wrong with a probability of at most ``(1 - confidence) / 2``. The nominal value is
        ``count / exposure``. With no failures it is ``0.5 / exposure``, since a nominal rate of 0
        would say that the part can't fail.

        Parameters
        ----------
        count : int
            The number of failures, from 0.
        exposure : float
            The time in service, summed over all units, in the model's unit of time.
        confidence : float, default 0.9
            With 0.9, the high end is the one-sided 95% limit. For the 70% limit, give 0.4.
        name : str, optional
            The name that `Chain.with_parameters` and results use.

        Returns
        -------
        Parameter

        Raises
        ------
        ModelError
            If a value is out of its range.

        Examples
        --------
        >>> import imarkov as im
        >>> rate = im.Parameter.from_failures(3, 2e6)
        >>> f"{rate.low:.3g} to {rate.high:.3g}, nominally {rate.nominal}"
        '4.09e-07 to 3.88e-06, nominally 1.5e-06'
        """
        low, high, nominal = poisson_rate(count, exposure, confidence)
        return cls(low, high, name, nominal)

    @property
    def low(self) -> float:
        """The least value.

        Returns
        -------
        float

        Examples
        --------
        >>> import imarkov as im
        >>> im.Parameter(1, 3).low
        1.0
        """
        return self._range[0]

    @property
    def high(self) -> float:
        """The greatest value.

        Returns
        -------
        float

        Examples
        --------
        >>> import imarkov as im
        >>> im.Parameter(1, 3).high
        3.0
        """
        return self._range[1]

    @property
    def name(self) -> str | None:
        """The name, if it has one.

        Returns
        -------
        str or None

        Examples
        --------
        >>> import imarkov as im
        >>> im.Parameter(1, 3, name="repair").name
        'repair'
        """
        return self._name

    @property
    def nominal(self) -> float:
        """The best estimate.

        Returns
        -------
        float

        Examples
        --------
        >>> import imarkov as im
        >>> im.Parameter(1, 3).nominal
        2.0
        """
        return self._nominal

    def __reduce__(self) -> tuple[object, ...]:
        return Parameter, (*self._range, self._name, self._nominal)

    def __str__(self) -> str:
        return repr(self) if self._name is None else self._name

    def __repr__(self) -> str:
        name = "" if self._name is None else f", name={self._name!r}"
        return f"Parameter({self.low!r}, {self.high!r}{name}, nominal={self._nominal!r})"


def _terms_of(value: object) -> dict[Monomial, Decimal] | None:
    if isinstance(value, Expression):
        return value._terms
    if not isinstance(value, float | int | numbers.Real):
        return None
    if not math.isfinite(value := number("a coefficient", value)):
        raise ModelError(f"a coefficient is {value}; give a finite number")
    return {(): Decimal(value)}


def _product_of(left: Monomial, right: Monomial) -> Monomial:
    if not (left and right):
        return left or right
    for parameter in left:
        if parameter in right:
            raise ModelError(
                f"{parameter} times itself isn't affine; make the product a parameter of its own"
            )
    return tuple(sorted(left + right, key=lambda parameter: parameter._serial))


def _summed(
    terms: Iterable[tuple[Monomial, Decimal]], start: Mapping[Monomial, Decimal] | None = None
) -> Expression | float:
    """The sum as an expression, or 0.0 where everything cancels."""
    total = dict(start or ())
    for monomial, coefficient in terms:
        if monomial in total:
            coefficient = _HIGH_PRECISION.add(total.pop(monomial), coefficient)
        if coefficient:
            total[monomial] = coefficient
    if not total:
        return 0.0
    result = Expression()
    result._terms = total
    return result


def expression_of(terms: Iterable[tuple[Iterable[Parameter], Fraction]]) -> Expression:
    """A sum of products of parameters, whose coefficients lose no digits to floats."""

    def term(factors: Iterable[Parameter], a: Fraction) -> tuple[Monomial, Decimal]:
        monomial: Monomial = ()
        for factor in factors:
            monomial = _product_of(monomial, (factor,))
        return monomial, _HIGH_PRECISION.divide(a.numerator, a.denominator)

    if isinstance(total := _summed(term(*given) for given in terms), Expression):
        return total
    zero = Expression()
    zero._terms = {(): Decimal(0)}
    return zero


def split_terms(expression: Expression) -> list[tuple[Monomial, float, float]]:
    """Each product of parameters, with its coefficient as the sum of two floats."""
    heads = ((monomial, a, float(a)) for monomial, a in expression._terms.items())
    return [(m, head, float(_HIGH_PRECISION.subtract(a, Decimal(head)))) for m, a, head in heads]


def exact_terms(expression: Expression) -> list[tuple[Monomial, Fraction]]:
    """Each product of parameters, with its coefficient."""
    return [(monomial, Fraction(a)) for monomial, a in expression._terms.items()]


def check_names(parameters: Iterable[Parameter], remedy: str = "or rename one") -> None:
    """Refuse two parameters with one name."""
    seen: set[str | None] = set()
    for parameter in parameters:
        if parameter.name is not None and parameter.name in seen:
            raise ModelError(
                f"two parameters are named {parameter.name!r}; "
                f"create it once and use that object everywhere, {remedy}"
            )
        seen.add(parameter.name)


def replacements(
    parameters: Iterable[Parameter], values: Mapping[Hashable, object]
) -> dict[Parameter, Parameter]:
    """A replacement for each parameter that `values` gives a number or a pair, by name or object."""
    return {old: replacement(old, value) for old, value in by_key(parameters, values).items()}


def by_key(parameters: Iterable[Parameter], values: Mapping[KeyT, T]) -> dict[Parameter, T]:
    """`values` by parameter, where each key is one of the `parameters` or its name."""
    known: dict[Hashable, Parameter] = {key: p for p in parameters for key in (p, p.name) if key}
    for key in values:
        if key not in known:
            raise unknown("parameter", key, (name for name in known if isinstance(name, str)))
    return {known[key]: value for key, value in values.items()}


def replacement(old: Parameter, value: object) -> Parameter:
    """The parameter that a number or a pair makes of `old`."""
    low, high = interval_ends(f"the value of parameter {str(old)!r}", value)
    nominal = old.nominal if low <= old.nominal <= high else None
    return Parameter(low, high, old.name, nominal)
