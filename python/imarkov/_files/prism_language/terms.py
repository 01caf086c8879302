"""Expressions as Python source, checked for their types and with their constant parts folded.

The source holds only numbers, operators, the names in `FUNCTIONS`, ``exactly``, and numbered
variables and ranges. No word of the program gets into it.
"""

import math
import operator
from collections.abc import Callable, Sequence
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

from . import Fault
from .arithmetic import (
    FUNCTIONS,
    LARGEST_INTEGER,
    MOST_EXACT_BITS,
    Number,
    bits,
    exact_power,
    exact_quotient,
)

#: Formulas that use each other can double an expression at each step.
_MOST_CHARACTERS = 1_000_000
_MOST_DIGITS = 400


class Level(IntEnum):
    """How tightly Python binds. Needless brackets would soon reach its limit on nesting."""

    CONDITIONAL = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    SUM = 5
    PRODUCT = 6
    NEGATION = 7
    ATOM = 8


class Term(NamedTuple):
    type: str
    source: str
    level: Level = Level.ATOM
    #: None unless the term is constant.
    value: Number | None = None
    #: Whether it holds a variable. A term such as 1/0 has neither a variable nor a value.
    varies: bool = False
    #: A constant with a range that it holds, if any. Its value is then a polynomial.
    ranged: str | None = None

    def within(self, level: int) -> str:
        return self.source if self.level >= level else f"({self.source})"


_ARITHMETIC: dict[str, tuple[Level, Callable[[Number, Number], Number]]] = {
    "+": (Level.SUM, operator.add),
    "-": (Level.SUM, operator.sub),
    "*": (Level.PRODUCT, operator.mul),
}
_COMPARISONS: dict[str, tuple[str, Callable[[Number, Number], Number]]] = {
    "<": ("<", operator.lt),
    "<=": ("<=", operator.le),
    ">=": (">=", operator.ge),
    ">": (">", operator.gt),
    "=": ("==", operator.eq),
    "<=>": ("==", operator.eq),
    "!=": ("!=", operator.ne),
}
_ARITIES = {"floor": 1, "ceil": 1, "round": 1, "mod": 2, "log": 2, "pow": 2}
_SYNONYMS = {"^": "pow", "%": "mod"}
#: What these give jumps as their operands pass a threshold.
STEPWISE = {*_COMPARISONS, "floor", "ceil", "round", "mod", "%"}


def range_fault(name: str, place: str) -> Fault:
    return Fault(
        f"{name!r} has a range, so it may only be added, multiplied or divided by in a rate, a "
        f"probability or a reward, but here it is in {place}; give it one value, or use another "
        "constant here"
    )


def constant(of_type: str, value: Number) -> Term:
    if isinstance(value, Fraction) and bits(value) > MOST_EXACT_BITS:
        value = float(value)
    if of_type == "int" and not -LARGEST_INTEGER <= value <= LARGEST_INTEGER:
        raise Fault("this integer is too large; write its numbers with a decimal point")
    if not math.isfinite(value):
        raise OverflowError
    source = repr(float(value) if of_type == "double" else value)
    return Term(of_type, source, Level.NEGATION, value)


def literal(text: str, *, exact: bool) -> Term:
    if text in ("true", "false"):
        return constant("bool", text == "true")
    nearest = float(text)
    is_zero = not text.lower().partition("e")[0].strip("0.")
    if len(text) > _MOST_DIGITS or math.isinf(nearest) or (nearest == 0 and not is_zero):
        raise Fault(f"the number {text[:40]} is beyond what a double can hold")
    if text.isdigit():
        return constant("int", int(text))
    if not exact:
        return constant("double", nearest)
    return constant("double", Fraction(0 if is_zero else text))


def check_type(term: Term, wanted: str, what: str) -> Term:
    """`term`, if it has the type `wanted`.

    An int will do for a double. As in Storm, a double will do for an int, but only if it is whole.
    """
    if term.ranged and (term.type, wanted) == ("double", "int"):
        raise range_fault(term.ranged, f"{what}, which is an integer")
    if (term.type, wanted) == ("double", "int") and (term.value or 0) % 1 == 0:
        return _called("whole", "int", [term])
    if term.type != wanted and (term.type, wanted) != ("int", "double"):
        advice = "; use floor, ceil or round" if (term.type, wanted) == ("double", "int") else ""
        wanted = "a number" if wanted == "double" else f"of type {wanted}"
        raise Fault(f"{what} must be {wanted}, but is of type {term.type}{advice}")
    return term


def applied(symbol: str, operands: Sequence[Term], *, exact: bool = False) -> Term:
    """An operator or a function, applied to `operands`."""
    if symbol == "?":
        return _conditional(*operands)
    if ranged := _ranged(operands):
        if symbol not in (*_ARITHMETIC, "/", "~"):
            raise range_fault(
                ranged, "a comparison" if symbol in _COMPARISONS else f"an operand of {symbol}"
            )
        operands = list(map(_unrounded, operands))
    if symbol in ("!", "&", "|", "=>"):
        return _logical(symbol, operands)
    if symbol in _COMPARISONS:
        return _comparison(symbol, *operands)
    if symbol == "~" and len(operands) == 1:
        source = "-" + operands[0].within(Level.NEGATION)
        term = Term(_numeric_type("-", operands), source, Level.NEGATION)
        return _folded(term, operator.neg, operands)
    if symbol == "/":
        return _quotient(*operands, exact=exact)
    if symbol not in _ARITHMETIC:
        return _function(_SYNONYMS.get(symbol, symbol), operands, exact=exact)
    level, function = _ARITHMETIC[symbol]
    source = f"{operands[0].within(level)} {symbol} {operands[1].within(level + 1)}"
    return _folded(Term(_numeric_type(symbol, operands), source, level), function, operands)


def _ranged(operands: Sequence[Term]) -> str | None:
    return next((operand.ranged for operand in operands if operand.ranged), None)


def _unrounded(term: Term) -> Term:
    if not isinstance(term.value, Fraction):
        return term
    return term._replace(source=f"exactly{term.value.as_integer_ratio()}", level=Level.ATOM)


def _quotient(dividend: Term, divisor: Term, *, exact: bool) -> Term:
    _numeric_type("/", (dividend, divisor))
    if not divisor.value:
        return _called("quotient", "double", (dividend, divisor))
    source = f"{dividend.within(Level.PRODUCT)} / {divisor.within(Level.NEGATION)}"
    function = exact_quotient if exact else operator.truediv
    return _folded(Term("double", source, Level.PRODUCT), function, (dividend, divisor))


def _numeric_type(symbol: str, operands: Sequence[Term]) -> str:
    for operand in operands:
        check_type(operand, "double", f"an operand of {symbol}")
    return "int" if all(operand.type == "int" for operand in operands) else "double"


def _folded(term: Term, function: Callable[..., Number], operands: Sequence[Term]) -> Term:
    if len(term.source) > _MOST_CHARACTERS:
        raise Fault(f"with its formulas, this takes over {_MOST_CHARACTERS:,} characters")
    values = [operand.value for operand in operands]
    if None not in values:
        try:
            value = function(*values)
            if term.type != "int":
                return constant(term.type, value)
        except (ArithmeticError, Fault):
            # A guard may keep every state from evaluating this, as in r > 0 -> 1/r.
            pass
        else:
            return constant("int", value)
    return term._replace(
        varies=any(operand.varies for operand in operands), ranged=_ranged(operands)
    )


def _conditional(condition: Term, then: Term, otherwise: Term) -> Term:
    check_type(condition, "bool", "the condition before ?")
    both_bool = then.type == otherwise.type == "bool"
    result = "bool" if both_bool else _numeric_type("?", (then, otherwise))
    if condition.value is not None:
        return (then if condition.value else otherwise)._replace(type=result)
    source = f"{then.within(Level.OR)} if {condition.within(Level.OR)} else {otherwise.source}"
    term = Term(result, source, Level.CONDITIONAL)
    return _folded(term, lambda c, a, b: a if c else b, (condition, then, otherwise))


def _logical(symbol: str, operands: Sequence[Term]) -> Term:
    for operand in operands:
        check_type(operand, "bool", f"an operand of {symbol}")
    if symbol == "!":
        term = Term("bool", "not " + operands[0].within(Level.NOT), Level.NOT)
        return _folded(term, operator.not_, operands)
    left, right = operands
    if symbol == "=>":
        return _logical("|", (_logical("!", (left,)), right))
    word, level, decisive = ("or", Level.OR, True) if symbol == "|" else ("and", Level.AND, False)
    if left.value is not None:
        return left if left.value == decisive else right
    term = Term("bool", f"{left.within(level)} {word} {right.within(level)}", level)
    return _folded(term, operator.or_ if decisive else operator.and_, operands)


def _comparison(symbol: str, left: Term, right: Term) -> Term:
    of_truths = symbol == "<=>" or (symbol in ("=", "!=") and left.type == "bool")
    for operand in (left, right):
        check_type(operand, "bool" if of_truths else "double", f"an operand of {symbol}")
    sign, function = _COMPARISONS[symbol]
    source = f"{left.within(Level.SUM)} {sign} {right.within(Level.SUM)}"
    return _folded(Term("bool", source, Level.COMPARISON), function, (left, right))


def _function(name: str, arguments: Sequence[Term], *, exact: bool) -> Term:
    if name in ("min", "max"):
        return _extreme(name, arguments)
    if name not in _ARITIES:
        raise Fault(f"PRISM has no function {name!r}")
    if len(arguments) != _ARITIES[name]:
        raise Fault(f"{name} takes {_ARITIES[name]} argument(s)")
    _numeric_type(name, arguments)
    if name == "mod":
        arguments = [check_type(argument, "int", "an argument of mod") for argument in arguments]
    result = "int" if name in STEPWISE else "double"
    return _called(name, result, arguments, exact_power if exact and name == "pow" else None)


def _extreme(name: str, arguments: Sequence[Term]) -> Term:
    result = _numeric_type(name, arguments)
    if len(arguments) == 1:
        return arguments[0]
    return _called(name if result == "int" else f"real_{name}", result, arguments)


def _called(
    name: str, result: str, arguments: Sequence[Term], folding: Callable[..., Number] | None = None
) -> Term:
    source = f"{name}({', '.join(argument.source for argument in arguments)})"
    return _folded(Term(result, source), folding or FUNCTIONS[name], arguments)
