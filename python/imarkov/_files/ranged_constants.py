"""The constants that a caller gives a program. Each that has a range becomes a parameter."""

import math
import numbers
from collections.abc import Mapping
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
    from .prism_language.polynomials import Terms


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


def expressions_of(
    model: "Explored", rivals: Integers, lines: Indices, file: InputFile
) -> dict[int, Expression]:
    """The weight of each transition that depends on a range, shared among its `rivals`."""
    of_outcomes = np.asarray(model["polynomial_numbers"])
    positions = np.flatnonzero(of_outcomes >= 0)
    keys = list(zip(of_outcomes[positions].tolist(), rivals[positions].tolist(), strict=True))
    parameters, made = _Parameters(model["ranges"], file), dict[tuple[int, int], Expression]()
    for (number, share), at in zip(keys, positions, strict=True):
        if (number, share) not in made:
            try:
                made[number, share] = parameters.expression(model["polynomials"][number], share)
            except ModelError as error:
                raise file.fault(error, lines[at]) from None
    for name, (*_, line) in model["ranges"].items():
        if name not in parameters.used:
            file.caution(f"{name!r} has a range, but no reachable transition depends on it", line)
    return {at: made[key] for at, key in zip(positions.tolist(), keys, strict=True)}


class _Parameters:
    """The parameter of each constant, or of its reciprocal if the program only divides by it."""

    def __init__(
        self, ranges: Mapping[str, tuple[float, float, float | None, int]], file: InputFile
    ) -> None:
        self.used: set[str] = set()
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

    def expression(self, terms: "Terms", divisor: int) -> Expression:
        return expression_of(
            ([self._factor(name, power) for name, power in monomial], coefficient / divisor)
            for monomial, coefficient in terms
        )

    def _factor(self, name: str, power: int) -> Parameter:
        self.used.add(name)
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
