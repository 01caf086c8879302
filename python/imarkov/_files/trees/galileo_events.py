"""The basic events of a Galileo file, and their numbers."""

import math
import re
from collections.abc import Mapping

from ..._base.errors import ModelError, unknown
from ..._base.scalars import whole
from ..input_file import shortened
from .estimates import NUMBER, Arithmetic, Estimate
from .events import BasicEvent, Life
from .galileo_text import Statement
from .source import Place

#: The attribute that gives each kind of life, and those that may go with it.
_LIVES = {
    "lambda": {"dorm", "repair", "phases"},
    "prob": {"dorm", "repair"},
    "shape": {"rate", "dorm"},
}
_ATTRIBUTES = ("lambda", "prob", "dorm", "repair", "phases", "rate", "shape")
_UNSUPPORTED = {
    **dict.fromkeys(("mean", "stddev"), "a lognormal life; give lambda, with phases for wear"),
    "interval": "inspections; give the component a ProofTest in Python",
    "cov": "coverage; write it with pdep",
    "res": "restoration; scale lambda instead",
    "repl": "replication; write each copy as an event",
}
#: The dormancy that a spare gate's keyword stands for.
_DORMANCY = {"csp": 0.0, "hsp": 1.0}


class Numbers(Arithmetic):
    """Reads products and quotients of numbers and declared parameters."""

    def __init__(self, parameters: Mapping[str, Estimate]) -> None:
        super().__init__()
        self._parameters = parameters
        self._values: dict[str, Estimate] = {}

    def value(self, text: str, place: Place) -> Estimate:
        if text not in self._values:
            self._values[text] = self._product(text, place)
        return self._values[text]

    def _product(self, text: str, place: Place) -> Estimate:
        first, *rest = re.split("([*/])", text)
        result = self._factor(first, place)
        for sign, factor in zip(rest[::2], rest[1::2], strict=True):
            operation = self.product if sign == "*" else self.quotient
            try:
                result = operation(result, self._factor(factor, place))
            except ArithmeticError:
                raise place.fault(f"{shortened(text)} has no finite value") from None
        return result

    def fixed(self, attribute: str, text: str, place: Place) -> float:
        value = self.value(text, place)
        self.absorbed.add(value.source)
        if not 0 < value.low == value.high < math.inf:
            raise place.fault(f"{attribute} is {shortened(text)}; give one number above 0")
        return value.nominal

    def _factor(self, text: str, place: Place) -> Estimate:
        if NUMBER.fullmatch(text):
            return Estimate.exactly(float(text))
        if text not in self._parameters:
            remedy = "write a number such as 1.5e-3, or declare it with param"
            raise place.fault(f"{shortened(text)} is no number or parameter; {remedy}")
        return self._parameters[text]


def setting(word: str) -> tuple[str, str]:
    """The two sides of ``lambda=0.5``."""
    attribute, _, value = word.partition("=")
    return attribute.rstrip().lower(), value.strip(' \t"')


def basic_event(name: str, statement: Statement, numbers: Numbers, waits: set[str]) -> BasicEvent:
    """The event, which can wait under spare gates with the keywords `waits`."""
    place = statement.place
    given = _attributes(statement)

    value = {attribute: numbers.value(text, place) for attribute, text in given.items()}.get
    failure, repair, dormancy = value("lambda") or value("rate"), value("repair"), value("dorm")
    life = Life(
        failure,
        probability=value("prob"),
        repair=repair and repair.unless_zero(),
        shape=numbers.fixed("shape", given["shape"], place) if "shape" in given else None,
    )
    if "phases" in given:
        phases = numbers.fixed("phases", given["phases"], place)
        try:
            life = life._replace(stages=whole("phases", phases))
        except ModelError as error:
            raise place.fault(error) from None
    if "lambda" in given:
        life = life._replace(dormancy=_dormancy(BasicEvent(name, place, life), dormancy, waits))
    elif waits and dormancy and dormancy.low != 1 and life.probability:
        problem = f"{name!r} has its prob from the start, even while it waits; dorm has no effect"
        place.file.caution(problem, place.line)
    return BasicEvent(name, place, life)


def _attributes(statement: Statement) -> dict[str, str]:
    place, words = statement
    given: dict[str, str] = {}
    for word in words[1:]:
        attribute, text = setting(word)
        if not text:
            remedy = "write it as in lambda=0.5, and end each statement with a semicolon"
            raise place.fault(f"{shortened(word)} is no attribute with a value; {remedy}")
        if attribute in _UNSUPPORTED:
            raise place.fault(f"{attribute}= isn't supported: it is for {_UNSUPPORTED[attribute]}")
        if attribute not in _ATTRIBUTES:
            raise place.fault(unknown("attribute", attribute, _ATTRIBUTES))
        if attribute in given:
            raise place.fault(f"{attribute} is given twice; remove one")
        given[attribute] = text
    kind = next((kind for kind in _LIVES if kind in given), None)
    if kind is None or (kind == "shape" and "rate" not in given):
        raise place.fault("this event has no life; give lambda, prob, or both rate and shape")
    if strays := given.keys() - _LIVES[kind] - {kind}:
        raise place.fault(f"{min(strays)} can't go with {kind}; remove one")
    return given


def _dormancy(event: BasicEvent, stated: Estimate | None, waits: set[str]) -> Estimate:
    """Gates with different keywords can't all be right about a spare, so then `dorm` decides."""
    keyword = min(waits) if len(waits) == 1 else ""
    meant = _DORMANCY.get(keyword)
    if stated is None:
        return Estimate.exactly(1.0 if meant is None else meant)
    can_fail = event.life.failure is not None and event.life.failure.high > 0
    if meant is not None and can_fail and not stated.low == stated.high == meant:
        raise event.place.fault(
            f"{event.name!r} has dorm={stated.nominal:g}, but waits under {keyword}, which means "
            f"dorm={meant:g}; tools differ on which counts, so change dorm or write wsp"
        )
    return stated
