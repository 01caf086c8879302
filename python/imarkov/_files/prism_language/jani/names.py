"""JANI's expressions as PRISM's, and what the names in them stand for."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import reduce
from itertools import count

from .. import Fault
from ..expressions import Expression
from .nodes import Node

_BINARY = {
    **{sign: sign for sign in ("+", "-", "*", "/", "=", "<", ">", "pow", "min", "max")},
    "≠": "!=",
    "≤": "<=",
    "≥": ">=",
    "%": "mod",
    "⇒": "=>",
    "∧": "&",
    "\N{LOGICAL OR}": "|",
}
_UNARY = {"¬": "!", "floor": "floor", "ceil": "ceil"}
_NUMBERS = {"e": math.e, "π": math.pi}
#: Functions that call each other can double an expression at each step.
_MOST_CALLS = 200_000


def atom(value: object, line: int) -> Expression:
    return Expression(str(value), (), line)


def joined(sign: str, parts: Iterable[Expression], line: int) -> Expression:
    """All of `parts` with "&", or any with "|"."""
    empty = atom("true" if sign == "&" else "false", line)
    return reduce(lambda left, right: Expression(sign, (left, right), line), parts, empty)


@dataclass(frozen=True)
class Names:
    """Those of a model, an automaton or a call of a function."""

    #: What each constant, variable and argument is in the program.
    values: dict[str, Expression] = field(default_factory=dict)
    #: The name in the program of each transient variable.
    transients: dict[str, str] = field(default_factory=dict)
    #: Each function, and the names of its body.
    functions: dict[str, tuple[Node, "Names"]] = field(default_factory=dict)
    calls: Iterator[int] = field(default_factory=count)
    #: The functions that are being written out.
    callers: tuple[str, ...] = ()

    def inner(self) -> "Names":
        return Names({**self.values}, {**self.transients}, {**self.functions}, self.calls)

    def of(self, node: Node, key: str) -> Expression:
        return self.expression(node.needed(key), node.line)

    def wrapped(self, node: Node, key: str, default: str) -> Expression:
        """A guard, a probability or the like, which has its expression under "exp"."""
        if key not in node:
            return atom(default, node.line)
        return self.of(node.part(key, Node).only("exp"), "exp")

    def expression(self, value: object, line: int) -> Expression:
        match value:
            case bool():
                return atom(str(value).lower(), line)
            case Decimal():
                size = atom(value.copy_abs(), line)
                return Expression("~", (size,), line) if value < 0 else size
            case str() if value in self.values:
                return self.values[value]._replace(line=line)
            case str() if value in self.transients:
                problem = f"the transient variable {value!r} is read, which isn't supported"
                raise Fault(f"{problem}; write out its value here", line)
            case str():
                raise Fault(f"{value[:40]!r} is not a variable or a constant", line)
            case Node() if "op" in value:
                return self._operation(value, value.part("op", str))
            case Node() if "distribution" in value:
                raise value.unsupported("sampling from a distribution")
            case Node() if (name := str(value.get("constant"))) in _NUMBERS:
                return atom(_NUMBERS[name], line)
        raise Fault(f"expected an expression, but found {str(value)[:40]}", line)

    def _operation(self, node: Node, sign: str) -> Expression:
        def applied(symbol: str, *operands: Expression) -> Expression:
            return Expression(symbol, operands, node.line)

        if sign in _BINARY:
            return applied(_BINARY[sign], self.of(node, "left"), self.of(node, "right"))
        if sign in _UNARY:
            return applied(_UNARY[sign], self.of(node, "exp"))
        if sign == "ite":
            return applied("?", *(self.of(node, key) for key in ("if", "then", "else")))
        if sign == "call":
            return self._called(node)
        if sign not in ("abs", "sgn", "trc"):
            raise node.unsupported(f"the operator {sign[:40]!r}")
        x, zero, one = self.of(node, "exp"), atom(0, node.line), atom(1, node.line)
        if_negative, otherwise = {
            "abs": (applied("~", x), x),
            "sgn": (applied("~", one), applied("?", applied(">", x, zero), one, zero)),
            "trc": (applied("ceil", x), applied("floor", x)),
        }[sign]
        return applied("?", applied("<", x, zero), if_negative, otherwise)

    def _called(self, call: Node) -> Expression:
        if (name := call.part("function", str)) not in self.functions:
            raise Fault(f"there is no function {name!r}", call.line)
        if name in self.callers:
            raise call.unsupported(f"the recursive function {name!r}")
        if next(self.calls) > _MOST_CALLS:
            raise Fault(f"written out, the functions make over {_MOST_CALLS:,} calls", call.line)
        function, outer = self.functions[name]
        parameters, given = function.by_name("parameters"), call.part("args", list)
        if len(parameters) != len(given):
            raise Fault(f"the function {name!r} takes {len(parameters)} argument(s)", call.line)
        arguments = zip(parameters, (self.expression(x, call.line) for x in given), strict=True)
        body = replace(outer, values=outer.values | dict(arguments), callers=(*self.callers, name))
        return body.of(function, "body")
