"""A property as it is written. What no query can answer is refused here, by its name."""

import re
from itertools import accumulate
from typing import NamedTuple

from .._core import Side
from .._files.prism_language import Fault
from .._files.prism_language.arithmetic import FUNCTIONS
from .._files.prism_language.expressions import Expression, expression
from .._files.prism_language.program import Definition
from .._files.prism_language.tokens import Tokens

_AIMS = {"min": Side.LOWER, "max": Side.UPPER}
_OPERATOR = re.compile(r"(P|R|S|T|LRA)((?:min|max){0,2})")
_SUFFIX = re.compile(r"(?:min|max){1,2}")
_RELATIONS = ("<", "<=", ">=", ">")
_TEMPORAL = ("F", "G", "X", "U", "W", "R")

_FILTER = "a filter isn't supported; choose the start with initial, or ask for every start state"
_NESTED = (
    "a nested operator isn't supported; check the inner one for every start state, and make a "
    "label of its result"
)
_LTL = "an LTL formula isn't supported; use one of F, G, X and U, on conditions on the state"
_COMBINED = "an expression of several results isn't supported; check each operator by itself"
_QUANTIFIER = "the path quantifiers A and E aren't supported; use P>=1 or P>0"
#: By the word that a property starts with.
_REFUSED_STARTS = {
    "filter": _FILTER,
    "multi": "a multi-objective property isn't supported; check each objective by itself",
    "quantile": "a quantile isn't supported; search for the bound with largest",
    "A": _QUANTIFIER,
    "E": _QUANTIFIER,
    "<": "a coalition of players isn't supported; use min or max for the one controller",
}
#: By what follows a complete formula, within its brackets.
_REFUSED_ENDS = {
    "{": _FILTER,
    "W": "weak until, W, isn't supported; a W b is the complement of !b U (!a & !b)",
    "R": "release, R, isn't supported; a R b is the complement of !a U !b",
    "U": _LTL,
}


class TimeBound(NamedTuple):
    """The times from `first`, or from 0, to `last`, or without end."""

    first: Expression | None = None
    last: Expression | None = None
    is_strict: bool = False


class Formula(NamedTuple):
    """What stands in an operator's brackets."""

    #: F, which stands for U too, G, X, S, C or I.
    symbol: str
    bound: TimeBound = TimeBound()
    condition: Expression | None = None
    #: What must hold until the condition does.
    meanwhile: Expression | None = None


class Property(NamedTuple):
    #: P, which stands for S and LRA too, R or T.
    operator: str
    #: The name or the number of a reward.
    reward: Expression | None
    #: The controller's, and then nature's, as far as they are given.
    aims: tuple[Side, ...]
    #: None for ``=?``.
    threshold: tuple[str, Expression] | None
    formula: Formula


def declaration(text: str) -> Definition:
    """A constant, a formula, or a label, whose name keeps its quotes."""
    tokens, stated, value = Tokens(text), None, None
    word = tokens.take()
    if word == "const":
        stated = tokens.take() if tokens.peek() in ("int", "double", "bool") else "int"
    if word == "label" and tokens.kind != "string":
        raise tokens.unexpected("a name in double quotes")
    name = tokens.take() if word == "label" else tokens.name()
    if stated is None or tokens.kind != "end":
        tokens.expect("=")
        value = expression(tokens)
    if tokens.kind != "end":
        raise tokens.unexpected("';'")
    return Definition(name, stated, value, 0)


def parsed(text: str) -> Property:
    tokens, words = Tokens(text), list(iter(Tokens(text).take, ""))
    if not (head := _OPERATOR.fullmatch(tokens.peek())):
        if tokens.peek() in _REFUSED_STARTS:
            raise Fault(_REFUSED_STARTS[tokens.peek()])
        if "[" in words and any(map(_OPERATOR.fullmatch, words[: words.index("[")])):
            raise Fault(_COMBINED)
        raise tokens.unexpected('an operator P, R, S, T or LRA, as in P=? [ F "goal" ]')
    tokens.take()
    operator, suffix = head.groups()
    reward = _reward(tokens) if operator == "R" else None
    if not suffix and _SUFFIX.fullmatch(tokens.peek()):
        suffix = tokens.take()
    aims = tuple(_AIMS[word] for word in re.findall("min|max", suffix))
    threshold = _threshold(tokens)
    tokens.expect("[")
    _check_flat(words[tokens.position :])
    if operator in ("S", "LRA"):
        operator, formula = "P", Formula("S", condition=expression(tokens))
    else:
        formula = _path(tokens) if operator == "P" else _collection(tokens, operator)
    if tokens.peek() in _REFUSED_ENDS:
        raise Fault(_REFUSED_ENDS[tokens.peek()])
    tokens.expect("]")
    if tokens.kind != "end":
        is_stray = tokens.peek() in ("]", ")", "}", ",")
        raise tokens.unexpected("the end of the property") if is_stray else Fault(_COMBINED)
    return Property(operator, reward, aims, threshold, formula)


def _check_flat(rest: list[str]) -> None:
    """Refuses the forms that would otherwise show only as a fault in an expression."""
    inside = rest[: _closing(rest)]
    pairs = list(zip(["[", *inside], inside, strict=False))
    if any(word == "[" and before not in _TEMPORAL for before, word in pairs):
        raise Fault(_NESTED)
    if ("|", "|") in pairs:
        raise Fault("a conditional property, with ||, isn't supported; for 'or' write one |")
    if any(before in _TEMPORAL and word in ("{", "^") for before, word in pairs):
        raise Fault("a bound on a reward isn't supported; bound the time, as in F<=10")
    depths = accumulate((word == "(") - (word == ")") for word in inside)
    is_until_inside = any(w == "U" and depth for w, depth in zip(inside, depths, strict=True))
    if is_until_inside or any(word in ("F", "G", "X") for word in inside[1:]):
        raise Fault(_LTL)


def _closing(words: list[str]) -> int:
    """Where the square bracket that is open before `words` closes."""
    depth = 1
    for at, word in enumerate(words):
        depth += (word == "[") - (word == "]")
        if depth == 0:
            return at
    raise Fault("its [ is never closed; add a ]")


def _reward(tokens: Tokens) -> Expression | None:
    if not tokens.accept("{"):
        return None
    reward = expression(tokens)
    tokens.expect("}")
    if tokens.peek() == "/":
        raise Fault("a ratio of rewards isn't supported; check each reward by itself")
    return reward


def _threshold(tokens: Tokens) -> tuple[str, Expression] | None:
    if tokens.accept("=", "?"):
        return None
    if tokens.peek() not in _RELATIONS:
        raise tokens.unexpected("=?, or a threshold such as >=0.9")
    return tokens.take(), expression(tokens)


def _path(tokens: Tokens) -> Formula:
    if tokens.accept("X"):
        return Formula("X", condition=expression(tokens))
    if tokens.peek() in ("F", "G"):
        return Formula(tokens.take(), _bound(tokens), expression(tokens))
    meanwhile = expression(tokens)
    if tokens.peek() in ("W", "R"):
        raise Fault(_REFUSED_ENDS[tokens.peek()])
    if not tokens.accept("U"):
        raise tokens.unexpected("U, or F, G or X before the condition")
    return Formula("F", _bound(tokens), expression(tokens), meanwhile)


def _collection(tokens: Tokens, operator: str) -> Formula:
    """When a reward, or the time, is collected."""
    if tokens.accept("F"):
        if tokens.peek() in (*_RELATIONS, "=", "["):
            raise Fault(f"a time bound on F isn't supported under {operator}; use accumulated")
        return Formula("F", condition=expression(tokens))
    if operator == "T":
        raise tokens.unexpected("F")
    if tokens.accept("S") or tokens.accept("LRA"):
        return Formula("S")
    if tokens.accept("I", "="):
        return Formula("I", TimeBound(last=expression(tokens)))
    if tokens.accept("C"):
        return Formula("C", TimeBound(last=expression(tokens) if tokens.accept("<=") else None))
    raise tokens.unexpected("F, C, C<=t, I=t or S")


def _bound(tokens: Tokens) -> TimeBound:
    if tokens.accept("["):
        first = expression(tokens)
        tokens.expect(",")
        last = expression(tokens)
        tokens.expect("]")
        return TimeBound(first, last)
    if tokens.peek() not in (*_RELATIONS, "="):
        return TimeBound()
    relation = tokens.take()
    # In F<=T (x=1), the brackets belong to the condition.
    is_name = tokens.kind == "word" and tokens.peek(1) == "("
    if is_name and tokens.peek() not in (*FUNCTIONS, "func"):
        time = Expression(tokens.take(), (), 0)
    else:
        time = expression(tokens)
    is_strict = relation in ("<", ">")
    return TimeBound(
        None if "<" in relation else time, None if ">" in relation else time, is_strict
    )
