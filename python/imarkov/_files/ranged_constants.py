"""The constants that a caller gives a program. Each that has a range becomes a parameter."""

import math
import numbers
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from .._base.arrays import Indices, Integers
from .._base.errors import ModelError
from .._base.scalars import interval_ends
from .._input.parameters import Expression, Parameter, expression_of
from .input_file import InputFile, shortened

if TYPE_CHECKING:
    from .prism_language.explorer import Explored


def constants_text(file: InputFile) -> str:
    """The caller's constants in PRISM's spelling, with a range as ``low..high``."""
    if file.constants is None or isinstance(file.constants, str):
        return file.constants or ""
    if not hasattr(file.constants, "items"):
        raise file.fault("give the constants as a dict, or as text such as 'N=16,p=0.1'")
    try:
        return ",".join(f"{name}={_text(name, value)}" for name, value in file.constants.items())
    except ModelError as error:
        raise file.fault(error) from None


def _text(name: object, value: object) -> str:
    what = f"the constant {name!r}"
    if isinstance(value, Parameter):
        return f"{value.low!r}..{value.high!r}"
    if isinstance(value, tuple) and len(value) == 2:
        if all(map(math.isfinite, ends := interval_ends(what, value))):
            return "..".join(map(repr, ends))
    elif isinstance(value, numbers.Real | Decimal | np.bool_ | str):
        text = str(value)
        if "=" not in text and text not in ("nan", "inf", "-inf"):
            return text.lower() if text in ("True", "False") else text
    remedy = "give one finite number, True or False, or a range as a (low, high) tuple"
    raise ModelError(f"{what} is {shortened(value)}; {remedy}")


class RangedConstants:
    """The parameter of each constant, or of its reciprocal if the program only divides by it."""

    def __init__(self, model: "Explored", file: InputFile) -> None:
        self._model, self._file, ranges = model, file, model["ranges"]
        self._used: set[str] = set()
        given = {} if isinstance(file.constants, str | None) else dict(file.constants.items())
        self._of_constants: dict[str, Parameter] = {}
        named: dict[Parameter, Parameter] = {}
        for name, (low, high, own, _) in ranges.items():
            if not isinstance(parameter := given.get(name), Parameter):
                is_within = own is not None and low <= own <= high
                parameter = Parameter(low, high, name, own if is_within else None)
            elif parameter.name is None:
                copy = Parameter(low, high, name, parameter.nominal)
                parameter = named.setdefault(parameter, copy)
            self._of_constants[name] = parameter
        self._factors: dict[Parameter, tuple[int, Parameter]] = {}
        self._made: dict[tuple[int, int], Expression] = {}

    def weights(self, rivals: Integers, lines: Indices) -> dict[int, Expression]:
        """The weight of each transition that depends on a range, shared among its `rivals`."""
        of_outcomes = np.asarray(self._model["polynomial_numbers"])
        positions = np.flatnonzero(of_outcomes >= 0)
        columns = (positions, of_outcomes[positions], rivals[positions], lines[positions])
        return {
            at: self.expression(number, share, line)
            for at, number, share, line in zip(*(each.tolist() for each in columns), strict=True)
        }

    def expression(self, number: int, divisor: int = 1, line: int | None = None) -> Expression:
        """The polynomial with this `number`, over a `divisor`."""
        if (number, divisor) not in self._made:
            try:
                self._made[number, divisor] = expression_of(
                    ([self._factor(name, power) for name, power in monomial], coefficient / divisor)
                    for monomial, coefficient in self._model["polynomials"][number]
                )
            except ModelError as error:
                raise self._file.fault(error, line) from None
        return self._made[number, divisor]

    def warn_of_unused(self) -> None:
        for name, (*_, line) in self._model["ranges"].items():
            if name not in self._used:
                problem = f"{name!r} has a range, but no reachable transition depends on it"
                self._file.caution(f"{problem}, and no reward", line)

    def _factor(self, name: str, power: int) -> Parameter:
        self._used.add(name)
        parameter = self._of_constants[name]
        if parameter not in self._factors:
            self._factors[parameter] = power, parameter if power > 0 else _reciprocal(parameter)
        first_power, factor = self._factors[parameter]
        if power != first_power:
            raise ModelError(
                f"{name!r} has a range, and is a divisor in one place but not in another; make "
                "the quotient a constant, and give each a range"
            )
        return factor


def _reciprocal(parameter: Parameter) -> Parameter:
    """Its ends are rounded outwards."""
    low, high = 1 / parameter.high, 1 / parameter.low
    if low > 1 / Fraction(parameter.high):
        low = math.nextafter(low, -math.inf)
    if high < 1 / Fraction(parameter.low):
        high = math.nextafter(high, math.inf)
    return Parameter(low, high, f"1/{parameter}", 1 / parameter.nominal)
