"""The values of an Open-PSA model's expressions and parameters."""

import math
from collections.abc import Sequence

from ..._base.errors import ModelError, unknown
from .estimates import Estimate
from .events import Life
from .open_psa_names import Definition, Names, cyclic
from .operations import LIVES, Operations, Value, number
from .source import Request, inputs_first
from .tags import Tag

#: What a number in each unit is multiplied by, so that its times are in hours.
_TO_HOURS = {
    **dict.fromkeys(("bool", "int", "float", "demands", "hours", "hours-1"), 1.0),
    "years": 8760.0,
    "years-1": 1 / 8760,
    "fit": 1e-9,
}
#: A file that multiplies or divides by one of these converts a unit by itself.
_CONVERSIONS = (1e9, 8760.0, 365.0, 24.0)
_SAME_CONVERSION = 0.01


class Values:
    def __init__(self, names: Names, request: Request) -> None:
        self._names, self._constants = names, request.constants
        #: Where an event and a parameter have one name, a range is the event's.
        self._ranges = {x: ends for x, ends in request.ranges.items() if not names.has("event", x)}
        self.operations = Operations()
        #: Each parameter that has been used and is a number, in the unit that the file gives it.
        self.declared: dict[str, Estimate] = {}
        self._parameters: dict[Definition, Value] = {}
        #: The parameters and expressions whose values were converted to hours.
        self._converted: set[Tag] = set()

    def life(self, holder: Tag, scope: str) -> Life:
        """That which the one expression in `holder` gives."""
        value = self.of(holder, scope)
        return value if isinstance(value, Life) else Life(probability=self.number(holder, value))

    def number(self, holder: Tag, value: Value) -> Estimate:
        try:
            return number(value)
        except ModelError as error:
            raise holder.fault(error) from None

    def of(self, holder: Tag, scope: str) -> Value:
        holder.check_children(1)
        if (only := holder.children[0]).kind == "float":
            return self.operations.value(only, ())
        for parameter in inputs_first(self._unknown(holder, scope), self._inputs, cyclic):
            self._parameters[parameter] = self._parameter(parameter)
        return self._evaluated(holder, scope)

    def named(self, life: Life, name: str) -> Life:
        """The life with its rate or probability as a parameter, unless another has this `name`."""
        if self._names.has("parameter", name):
            return life
        if life.failure is None:
            return life._replace(probability=self._declare(name, life.probability))
        return life._replace(failure=self._declare(name, life.failure))

    def _declare(self, name: str, value: Estimate | None) -> Estimate:
        """The file's `value` of a parameter, or what the caller puts in its place."""
        ranges, constants = self._ranges, self._constants
        if name in constants:
            value = Estimate.exactly(constants[name])
        if name in ranges or value is None:
            value = Estimate.between(*ranges[name], math.nan if value is None else value.nominal)
        if value.source is None:
            value = value._replace(source=name, multiple=1.0)
        self.declared[name] = value
        return value

    def _is_set(self, name: str) -> bool:
        return name in self._ranges or name in self._constants

    def _unknown(self, holder: Tag, scope: str) -> list[Definition]:
        references = (tag for tag in holder.descendants() if tag.kind == "parameter")
        found = (self._names.find("parameter", tag, scope) for tag in references)
        return [parameter for parameter in found if parameter not in self._parameters]

    def _inputs(self, parameter: Definition) -> Sequence[Definition]:
        return self._unknown(parameter.tag, parameter.scope)

    def _parameter(self, parameter: Definition) -> Value:
        name, tag = parameter.name, parameter.tag
        unit = tag.attributes.get("unit", "float")
        if unit not in _TO_HOURS:
            raise tag.fault(unknown("unit", unit, _TO_HOURS))
        if not tag.children and self._is_set(name):
            value: Value | None = None
        else:
            tag.check_children(1)
            value = self._evaluated(tag, parameter.scope)
        if value is not None and not isinstance(value, Estimate):
            if self._is_set(name):
                raise tag.fault(f"{name!r} depends on time, so no number can take its place")
            return value
        to_hours = _TO_HOURS[unit]
        if value is not None and tag.children[0] in self._converted:
            self._converted.add(tag)
            value = value.times(1 / to_hours)
        elif to_hours != 1:
            self._converted.add(tag)
        return self._declare(name, value).times(to_hours)

    def _evaluated(self, holder: Tag, scope: str) -> Value:
        values: dict[Tag, Value] = {}
        for tag in reversed(holder.descendants()):
            if tag.kind == "parameter":
                values[tag] = self._referred_to(tag, scope)
                continue
            values[tag] = self.operations.value(tag, [values[each] for each in tag.children])
            if tag.kind not in LIVES and not self._converted.isdisjoint(tag.children):
                unconverted = [values[x] for x in tag.children if x not in self._converted]
                _check_units(tag, unconverted)
                self._converted.add(tag)
        return values[holder.children[0]]

    def _referred_to(self, reference: Tag, scope: str) -> Value:
        parameter = self._names.find("parameter", reference, scope)
        unit = parameter.tag.attributes.get("unit")
        if reference.attributes.get("unit", unit) != unit:
            problem = f"{parameter.name!r} has another unit here than in its definition"
            raise reference.fault(f"{problem}; make them agree")
        if parameter.tag in self._converted:
            self._converted.add(reference)
        return self._parameters[parameter]


def _check_units(operation: Tag, unconverted: Sequence[Value]) -> None:
    """Refuse arithmetic whose meaning changes when some of its arguments are converted to hours."""
    if operation.kind in ("mul", "div"):
        is_in_doubt = any(isinstance(x, Estimate) and _converts(x.nominal) for x in unconverted)
    else:
        is_in_doubt = bool(unconverted) or operation.kind not in (
            "add",
            "sub",
            "min",
            "max",
            "mean",
        )
    if is_in_doubt:
        raise operation.fault(
            f"a parameter in years or FIT is converted to hours, but <{operation.kind}> seems to "
            "expect it as it is written; remove its unit, or give all the numbers in hours"
        )


def _converts(factor: float) -> bool:
    return any(
        math.isclose(factor, each**power, rel_tol=_SAME_CONVERSION)
        for each in _CONVERSIONS
        for power in (1, -1)
    )
