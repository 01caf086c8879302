"""Dynamic fault trees in the Galileo format, as Storm and DFTCalc write it."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ..._base.errors import ModelError, reworded, unknown
from ..._base.messages import Message, Option
from ..._trees import elements
from ..._trees.elements import Element
from ..._trees.quantities import Quantity
from ..._trees.tree import FAILED
from ..input_file import InputFile, shortened
from . import events
from .estimates import Estimate
from .galileo_events import Numbers, basic_event, setting
from .galileo_text import Statement, statements, unquoted
from .source import FaultTree, Place, Request, cycle_through, inputs_first

_SPARES = {"csp": "csp", "hsp": "hsp", "wsp": "wsp", "spare": "wsp"}
_RULES: dict[str, Callable[..., Element]] = {
    "fdep": elements.Dependency,
    "pdep": elements.Dependency,
    "seq": elements.InSequence,
    "mutex": elements.Exclusive,
}
_GATES: dict[str, Callable[..., Element]] = {
    "and": elements.And,
    "or": elements.Or,
    **{
        keyword + ending: partial(gate, strict=ending in ("-excl", "<"))
        for keyword, gate in (("pand", elements.PriorityAnd), ("por", elements.PriorityOr))
        for ending in ("", "-incl", "<=", "-excl", "<")
    },
    **dict.fromkeys(_SPARES, elements.Spare),
    **_RULES,
}
_VOTING = re.compile(r"vot([0-9]{1,9})|([0-9]{1,9})of([0-9]{1,9})")
_INSPECTION = re.compile(r"[0-9]*insp.*")


def read(file: InputFile, request: Request) -> FaultTree:
    text = _Definitions(file)
    top = text.top(request.top)
    inputs = inputs_first([top, *text.keywords], text.inputs, text.cyclic)
    names = {name: name for name in text.statements}
    if FAILED in names and top != FAILED:
        names[FAILED] = text.statements[FAILED].place.in_place_of_failed(names)

    declared = text.parameter_values(request)
    numbers, waits = Numbers(declared), _waits(text, inputs)
    basic = {
        name: basic_event(names[name], statement, numbers, waits[name])
        for name, statement in text.statements.items()
        if name not in text.keywords
    }
    uses = [use for name in basic if name in inputs for use in events.uses_of(basic[name], request)]
    for name, keyword in text.keywords.items():
        if keyword == "pdep":
            place, words = text.statements[name]
            chance = numbers.value(setting(words[1])[1], place)
            uses.append(events.Use(names[name], place, chance, most=1))
    quantities = events.quantities(uses, request, declared, numbers.absorbed)

    built: dict[str, Element] = {}
    for name, below in inputs.items():
        if name in basic:
            built[name] = events.element(basic[name], quantities)
        else:
            built[name] = text.gate(name, names[name], [built[x] for x in below], quantities)
    used = {top}.union(*inputs.values())
    others = [built[name] for name in text.keywords if name not in used]
    places = {names[name]: text.statements[name].place for name in built}
    return FaultTree(built[top], others, file.time_unit, places)


class _Definitions:
    """What the statements of a file define."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._toplevel: tuple[str, Place] | None = None
        self.parameters: dict[str, Place] = {}
        self.statements: dict[str, Statement] = {}
        #: That of each gate and rule.
        self.keywords: dict[str, str] = {}
        for statement in statements(file):
            self._add(statement)

    def _add(self, statement: Statement) -> None:
        place, words = statement
        name = unquoted(words[0])
        if len(words) < 2:
            raise place.fault(f"{shortened(name)} stands alone; give it a gate or attributes")
        if words[0].lower() in ("toplevel", "param"):
            self._declare(words[0].lower(), [*map(unquoted, words[1:])], place)
            return
        if (first := self.statements.setdefault(name, statement)) is not statement:
            raise place.defined_twice(name, first.place)
        keyword = words[1].lower()
        if keyword == "pdep":
            raise place.fault("pdep has no probability; write it as in pdep=0.2")
        if keyword in _GATES or _VOTING.fullmatch(keyword):
            self.keywords[name] = keyword
        elif _INSPECTION.fullmatch(keyword):
            remedy = "give the components a ProofTest in Python"
            raise place.fault(f"the inspection {shortened(words[1])} isn't supported; {remedy}")
        elif "=" not in keyword:
            raise place.fault(unknown("gate", words[1], [*_GATES, "2of3", "vot2"]))
        elif setting(keyword)[0] == "pdep":
            self.keywords[name] = "pdep"

    def _declare(self, keyword: str, names: list[str], place: Place) -> None:
        if len(names) > 1:
            raise place.fault(f"{keyword} takes one name; end it with a semicolon")
        if keyword == "param":
            self.parameters[names[0]] = place
        elif self._toplevel is not None:
            raise place.defined_twice(keyword, self._toplevel[1])
        else:
            self._toplevel = names[0], place

    def top(self, chosen: str | None) -> str:
        name, place = (chosen, None) if chosen is not None else self._toplevel or (None, None)
        if name is None:
            raise self._file.fault('there is no top event; name it, as in toplevel "System";')
        if name not in self.statements:
            raise self._file.fault(
                unknown("top event", name, self.statements), place and place.line
            )
        if self.keywords.get(name) in _RULES:
            problem = f"the top event {name!r} is a rule, which never fails; choose a gate"
            raise self.statements[name].place.fault(problem)
        return name

    def inputs(self, name: str) -> list[str]:
        """A rule that is listed under a gate is no input of it."""
        if name not in self.keywords:
            return []
        place, words = self.statements[name]
        listed = [*map(unquoted, words[2:])]
        for each in listed:
            if each not in self.statements:
                if any("=" in word or word in _GATES for word in words[2:]):
                    raise place.fault("this statement runs into the next; end it with a semicolon")
                raise place.fault(unknown("event", each, self.statements))
        inputs = [each for each in listed if self.keywords.get(each) not in _RULES]
        if self.keywords[name] in _RULES and inputs != listed:
            raise place.fault(f"the rule {name!r} lists a rule, which never fails; remove that")
        return inputs

    def cyclic(self, names: list[str]) -> ModelError:
        return self.statements[names[0]].place.fault(cycle_through(names))

    def parameter_values(self, request: Request) -> dict[str, Estimate]:
        for name in request.constants:
            if name not in self.parameters:
                error = unknown("parameter", name, self.parameters)
                raise self._file.fault(reworded(error, before="constants has the "))
        values = {}
        for name, place in self.parameters.items():
            if name in request.ranges:
                nominal = request.constants.get(name, float("nan"))
                value = Estimate.between(*request.ranges[name], nominal)
            elif name in request.constants:
                value = Estimate.exactly(request.constants[name])
            else:
                problem = f"the parameter {name!r} has no value; give it in "
                raise place.fault(Message(problem, Option("constants"), " or ", Option("ranges")))
            values[name] = value._replace(source=name)
        return values

    def gate(
        self, name: str, new_name: str, inputs: list[Element], quantities: Mapping[str, Quantity]
    ) -> Element:
        keyword, (place, words) = self.keywords[name], self.statements[name]
        try:
            if keyword in ("fdep", "pdep") and not inputs:
                raise ModelError(f"{name!r} has no inputs; give a trigger and its dependents")
            if keyword == "pdep":
                return elements.Dependency(*inputs, probability=quantities[new_name], name=new_name)
            if keyword in _GATES:
                return _GATES[keyword](*inputs, name=new_name)
            return _voting(keyword, len(words) - 2, inputs, new_name)
        except ModelError as error:
            raise place.fault(error) from None


def _voting(keyword: str, listed: int, inputs: list[Element], name: str) -> Element:
    needed, _, total = keyword.removeprefix("vot").partition("of")
    if total and int(total) != listed:
        raise ModelError(f"{name!r} is {keyword}, but has {listed} inputs; make them agree")
    # As in Storm, one that needs all that it lists is an AND, even if it lists a rule.
    if int(needed) == listed:
        return elements.And(*inputs, name=name)
    return elements.AtLeast(int(needed), *inputs, name=name)


def _waits(text: _Definitions, inputs: Mapping[str, Sequence[str]]) -> dict[str, set[str]]:
    """For each element, the keywords of the spare gates under which it can wait."""
    waits: dict[str, set[str]] = defaultdict(set)
    if _SPARES.keys().isdisjoint(text.keywords.values()):
        return waits
    repaired: set[str] = set()
    for name, below in inputs.items():
        attributes = [] if below else text.statements[name].words[1:]
        is_repaired = any(word.lower().startswith("repair") for word in attributes)
        if is_repaired or not repaired.isdisjoint(below):
            repaired.add(name)
    for name, below in reversed([*inputs.items()]):
        keyword = text.keywords.get(name)
        if keyword in _RULES:
            continue
        for position, each in enumerate(below):
            waits[each] |= waits[name]
            if keyword in _SPARES and (position or each in repaired):
                waits[each].add(_SPARES[keyword])
    return waits
