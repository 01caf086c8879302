"""The Boolean formulas of Open-PSA as gates."""

from collections.abc import Mapping

from ..._trees.components import Component
from ..._trees.elements import And, AtLeast, Element, Negation, Or, Xor
from .tags import Tag

REFERENCES = frozenset({"event", "gate", "basic-event", "house-event"})
_PLAIN = {"and": And, "or": Or, "xor": Xor}
_NEGATED = {"nand": And, "nor": Or, "iff": Xor}
_ARGUMENTS = {"not": 1, "iff": 2, "imply": 2}


class Formulas:
    def __init__(self) -> None:
        self._constants = {
            truth: Component(f"({truth})".lower(), probability=float(truth))
            for truth in (False, True)
        }

    def gate(self, definition: Tag, name: str, referred: Mapping[Tag, Element]) -> Element:
        """The gate of a `definition`, given what each reference in it is `referred` to."""
        definition.check_children(1)
        formula, built = definition.children[0], dict(referred)
        if formula in referred:
            return Or(referred[formula], name=name)
        for tag in reversed(definition.descendants()):
            if tag not in built:
                inputs = [built[each] for each in tag.children]
                built[tag] = self._connective(tag, inputs, name if tag is formula else None)
        return built[formula]

    def _connective(self, tag: Tag, inputs: list[Element], name: str | None) -> Element:
        kind = tag.kind
        if kind in _PLAIN and inputs:
            return _PLAIN[kind](*inputs, name=name)
        if kind == "constant":
            tag.check_children(0)
            return Or(self._constants[tag.truth()], name=name)
        if kind not in (*_PLAIN, *_NEGATED, *_ARGUMENTS, "atleast", "cardinality"):
            raise tag.unsupported("give an event, or a connective such as <and>")
        if kind in _ARGUMENTS:
            tag.check_children(_ARGUMENTS[kind])
        if not inputs:
            raise tag.fault(f"<{kind}> is empty; give it inputs")
        if kind == "not":
            return Negation(inputs, name)
        if kind == "imply":
            return Or(~inputs[0], inputs[1], name=name)
        if kind in _NEGATED:
            return Negation([_NEGATED[kind](*inputs)], name)
        return self._counting(tag, inputs, name)

    def _counting(self, tag: Tag, inputs: list[Element], name: str | None) -> Element:
        least = tag.count("min")
        most = min(tag.count("max"), len(inputs)) if tag.kind == "cardinality" else len(inputs)
        if least > most:
            raise tag.fault(f"min is {least}, but at most {most} inputs count; lower it")
        if least and most == len(inputs):
            return AtLeast(least, *inputs, name=name)
        enough = AtLeast(least, *inputs) if least else self._constants[True]
        too_many = [~AtLeast(most + 1, *inputs)] if most < len(inputs) else []
        return And(enough, *too_many, name=name)
