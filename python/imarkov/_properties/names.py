"""What the names in a property stand for, and so its numbers, events and rewards."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Mapping
from functools import cached_property
from itertools import repeat
from typing import cast

import numpy as np

from .._base.errors import ModelError, unknown
from .._base.messages import Message, Option
from .._files.input_file import shortened
from .._files.prism_language import Fault
from .._files.prism_language.arithmetic import FUNCTIONS, NOT_FINITE, Number
from .._files.prism_language.expressions import Expression
from .._files.prism_language.grammar import RANGE, given_constants
from .._files.prism_language.program import Definition
from .._files.prism_language.terms import STEPWISE, Term, applied, check_type, literal
from .._files.valuations import Valuation
from .._input.aliases import Event
from .._input.rewards import Not
from .._models.model import Model
from .._models.state_space import StateSpace
from .grammar import declaration
from .statements import LONGEST_STATEMENT

_TYPES = {bool: "bool", int: "int", float: "double"}


def _values_of(constants: object) -> dict[str, Expression]:
    """From a dict, or a text such as ``T=10,p=0.1``."""
    if isinstance(constants, Mapping):
        for name, value in constants.items():
            if not isinstance(value, numbers.Number | np.bool_ | str):
                raise ModelError(f"the constant {name!r} is {shortened(value)}; give one value")
        spelled = {"True": "true", "False": "false"}
        constants = ",".join(f"{k}={spelled.get(str(v), v)}" for k, v in constants.items())
    if not isinstance(constants, str | None):
        raise ModelError("give the constants as a dict, or as text such as 'T=10,p=0.1'")
    try:
        return given_constants(constants or "")
    except Fault as fault:
        raise ModelError(fault.problem) from None


class Names:
    """Those that the properties declare, and those of the model.

    A system has no `model`: it knows only its events, and finds them without listing its states.
    """

    def __init__(
        self, model: Model | None, declared: Mapping[str, Definition], constants: object
    ) -> None:
        self._space, self._declared = model.space if model else None, dict(declared)
        self._ranged = [each.name for each in model.parameters] if model else []
        for name, value in _values_of(constants).items():
            if name not in self._declared or self._declared[name].value is not None:
                problem = (
                    f"a value is given for {name!r}, but the properties leave no such constant"
                )
                raise ModelError(f"{problem} undefined; give the model's own constants to read")
            if value.symbol == RANGE:
                raise ModelError(
                    f"{name!r} is given a range; a property's constant takes one value"
                )
            self._declared[name] = self._declared[name]._replace(value=value)
        #: None marks a definition while it is being expanded.
        self._expanded: dict[tuple[str, bool], Term | None] = {}
        #: The variable or the quoted label that each name in a term's source stands for.
        self._inputs: dict[str, str] = {}
        self._types: dict[str, str] = {}

    def number(self, expression: Expression, what: str) -> Number:
        """Decimals and their quotients are exact."""
        term = check_type(self._term(expression, exact=True), "double", what)
        if term.value is None:
            raise Fault(
                f"{what} depends on the state" if term.varies else f"in {what}, {NOT_FINITE}"
            )
        return term.value

    def event(self, expression: Expression) -> Event:
        term = check_type(self._term(expression, exact=False), "bool", "a condition")
        if self._space is None:
            return self._combination(expression)
        if term.source in self._inputs and self._inputs[term.source].startswith('"'):
            # A label may differ from phase to phase, which its mask can't.
            return self._inputs[term.source][1:-1]
        code = compile(term.source, "<property>", "eval")
        used = [name for name in code.co_names if name in self._inputs]
        holds = eval(f"lambda _, {', '.join(used)}: {term.source}", dict(FUNCTIONS))
        size, columns = len(self._space.states), [self._column(self._inputs[x]) for x in used]
        try:
            return np.fromiter(map(holds, repeat(None, size), *columns), bool, size)
        except (ArithmeticError, ValueError):
            raise Fault(f"in some state, {NOT_FINITE}") from None

    def reward(self, expression: Expression | None) -> Hashable:
        """The name of a reward that is given by its name or its number, or else of the first."""
        space = self._space
        if space is None or not (space.rewards or space.unusable):
            raise Fault("the model has no rewards; for the time to an event, use T")
        names = list(space.listed_rewards)
        if expression is not None and expression.symbol.startswith('"'):
            name, known = expression.symbol[1:-1], [*names, *space.unusable]
            # The readers rename a reward that has the name of a label.
            renamed = f"{name}_reward" if name in space.labels else name
            if renamed not in known and space.named_reward(renamed) is None:
                raise unknown("reward", name, known)
            return renamed
        if space.unusable:
            problem = "some rewards can't be used, so their order is in doubt"
            raise Fault(f'{problem}; name the reward, as in R{{"{[*names, *space.unusable][0]}"}}')
        position = 1 if expression is None else self.number(expression, "the reward's number")
        if position % 1 or not 1 <= position <= len(names):
            raise Fault(f"there is no reward {position}; give a name, or 1 to {len(names)}")
        return names[int(position) - 1]

    def _term(self, expression: Expression, *, exact: bool) -> Term:
        symbol, operands, _ = expression
        if operands:
            exact = exact and symbol not in STEPWISE
            term = applied(symbol, [self._term(x, exact=exact) for x in operands], exact=exact)
            if len(term.source) > LONGEST_STATEMENT:
                problem = f"written out, a condition takes over {LONGEST_STATEMENT:,} characters"
                raise Fault(f"{problem}; simplify it")
            return term
        if symbol in self._declared:
            if self._is_of_model(symbol):
                raise Fault(f"both the model and the properties define {symbol}; rename one")
            return self._defined(self._declared[symbol], exact=exact)
        if symbol in self._definitions:
            formula = declaration(f"formula {symbol} = {self._definitions[symbol]}")
            return self._defined(formula, exact=exact)
        if symbol.startswith('"'):
            return self._input(symbol, "bool")
        if symbol in self._variables:
            if symbol not in self._types:
                self._types[symbol] = self._type_of(symbol)
            return self._input(symbol, self._types[symbol])
        if symbol in self._ranged:
            raise Fault(f"the constant {symbol!r} has a range; in a property, write a number")
        if symbol.isidentifier() and symbol not in ("true", "false"):
            known = [*self._variables, *self._definitions, *self._declared]
            error = unknown("variable or constant", symbol, known)
            raise ModelError(f"{error} (a label is written in double quotes)")
        return literal(symbol, exact=exact)

    def _defined(self, definition: Definition, *, exact: bool) -> Term:
        name, stated, value, _ = definition
        if value is None:
            advice = Option("constants", {name: 1})
            raise ModelError(Message(f"no value is given for {name!r}; give one, as in ", advice))
        if (key := (name, exact)) not in self._expanded:
            self._expanded[key] = None
            try:
                term = self._term(value, exact=exact and stated != "int")
            finally:
                del self._expanded[key]
            if stated is not None:
                if term.varies:
                    raise Fault(f"the constant {name!r} depends on the state; make it a formula")
                term = check_type(term, stated, f"the constant {name!r}")._replace(type=stated)
            self._expanded[key] = term
        if (known := self._expanded[key]) is None:
            raise Fault(f"{name} is defined in terms of itself")
        return known

    def _is_of_model(self, symbol: str) -> bool:
        is_label = self._space is not None and symbol[1:-1] in self._space.labels
        is_name = symbol in self._variables or symbol in self._definitions
        return is_label if symbol.startswith('"') else is_name

    def _input(self, symbol: str, of_type: str) -> Term:
        """No word of a property gets into the source of a term."""
        source = f"v{symbol.encode(errors='backslashreplace').hex()}"
        self._inputs[source] = symbol
        return Term(of_type, source, varies=True)

    @cached_property
    def _state_type(self) -> type:
        kinds = set(map(type, self._space.states.names)) if self._space else set()
        return kinds.pop() if len(kinds) == 1 else object

    @cached_property
    def _definitions(self) -> dict[str, str]:
        """The text of each constant and formula of a PRISM program."""
        kind = self._state_type
        return dict(kind._definitions) if issubclass(kind, Valuation) else {}

    @cached_property
    def _variables(self) -> tuple[str, ...]:
        """Those of a PRISM model, or the fields of states that are named tuples."""
        kind = self._state_type
        return kind._variables if issubclass(kind, Valuation) else getattr(kind, "_fields", ())

    def _column(self, symbol: str) -> list[object]:
        space = cast("StateSpace", self._space)
        if symbol.startswith('"'):
            return list(space.event(symbol[1:-1]).tolist())
        position = self._variables.index(symbol)
        return [state[position] for state in cast("list[Valuation]", space.states.names)]

    def _type_of(self, variable: str) -> str:
        column = self._column(variable)
        types = {_TYPES.get(kind) for kind in set(map(type, column))}
        if types == {"int", "double"}:
            return "double"
        if len(types) > 1 or None in types:
            problem = f"the variable {variable!r} has values such as {shortened(column[0])}"
            raise Fault(f"{problem}, not all numbers or all Booleans; define a label")
        return str(types.pop())

    def _combination(self, expression: Expression) -> Event:
        """A Boolean combination of a system's events, in the form that its modules can answer."""
        symbol, operands, _ = expression
        if (truth := self._term(expression, exact=False).value) is not None:
            return Not(frozenset()) if truth else frozenset()
        if not operands:
            value = self._declared[symbol].value if symbol in self._declared else None
            return symbol[1:-1] if value is None else self._combination(value)
        if symbol not in ("!", "|", "&", "=>"):
            raise Fault(f"{symbol} isn't supported between a system's events; use !, &, | and =>")
        left, *right = map(self._combination, operands)
        if symbol == "!":
            return Not(left)
        if symbol == "&":
            return Not(frozenset(map(Not, (left, *right))))
        return frozenset((left if symbol == "|" else Not(left), *right))
