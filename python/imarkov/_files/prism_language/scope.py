"""What the names in a program stand for."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple, cast

from . import Fault
from .expressions import Expression
from .grammar import RANGE
from .polynomials import Range
from .program import Declaration, Definition, Module, Program, Rewards
from .terms import STEPWISE, Term, applied, check_type, literal, range_fault

#: What PRISM's ``int`` holds.
_INT_RANGE = (-(2**31), 2**31 - 1)
#: Compiling takes about a second, and 100 MB, for each million characters.
_MOST_CHARACTERS = 20_000_000


class Variable(NamedTuple):
    name: str
    type: str
    low: int
    high: int
    start: int
    #: None for a global variable.
    module: str | None
    #: A state is one integer, in which this variable, less `low`, takes the bits from `shift` on.
    shift: int

    @property
    def width(self) -> int:
        return (self.high - self.low).bit_length()


@contextmanager
def on_line(line: int) -> Iterator[None]:
    """Gives `line` to a fault that has none yet."""
    try:
        yield
    except Fault as fault:
        fault.line = fault.line or line
        raise


def check_size(characters: int, line: int) -> None:
    if characters > _MOST_CHARACTERS:
        problem = f"with its formulas and copies, the program exceeds {_MOST_CHARACTERS:,}"
        raise Fault(f"{problem} characters", line)


def check_distinct(parts: Iterable[Definition | Declaration | Module | Rewards]) -> None:
    seen = set()
    for part in parts:
        if part.name in seen:
            raise Fault(f"the name {part.name!r} is already taken", part.line)
        seen.add(part.name)


class Scope:
    """The constants, formulas and variables of a program, whose modules have their copies made."""

    def __init__(self, program: Program, given: Mapping[str, Expression]) -> None:
        self.modules = {module.name: _copied(module, program) for module in program.modules}
        declared: list[tuple[Declaration, Module | None]] = [(d, None) for d in program.globals]
        for module in self.modules.values():
            declared += [(declaration, module) for declaration in module.variables]
        check_distinct(program.modules)
        check_distinct([*program.constants, *program.formulas, *(d for d, _ in declared)])

        self._formulas = {formula.name: formula for formula in program.formulas}
        quoted = [label._replace(name=f'"{label.name}"') for label in program.labels]
        self._labels = {label.name: label for label in quoted}
        self._constants = _with_values(program.constants, given)
        #: The constants with a range, which terms call r0, r1 and so on.
        self.ranged = [name for name, value in given.items() if value.symbol == RANGE]
        self.positions = {d.name: position for position, (d, _) in enumerate(declared)}
        self._types = [declaration.type for declaration, _ in declared]
        #: None marks a definition while it is being expanded.
        self._expanded: dict[tuple[str, str | None, bool], Term | None] = {}
        self._characters = 0
        self.ranges = {
            own.name: self._range(own) for own in program.constants if own.name in self.ranged
        }
        self.variables: list[Variable] = []
        for declaration, owner in declared:
            if program.initial is not None and declaration.start is not None:
                problem = f"{declaration.name!r} has an init of its own beside init ... endinit"
                raise Fault(f"{problem}; keep one of them", declaration.line)
            self.variables.append(self._variable(declaration, owner))

    def typed(
        self, expression: Expression, wanted: str, what: str, module: Module | None = None
    ) -> Term:
        """An expression of `module`, or of none, which must have the type `wanted`.

        Whatever decides the states or the transitions is computed in doubles, as PRISM does. The
        constant parts of rates and rewards are exact, so that 1 - 0.999999999 loses no digits.
        """
        with on_line(expression.line):
            term = self._term(expression, module, wanted == "double")
            if term.ranged:
                raise range_fault(term.ranged, what)
            return check_type(term, wanted, what)

    def weight(
        self, expression: Expression, module: Module | None, what: str = "a rate or a probability"
    ) -> Term:
        """A rate, a probability or a reward, which alone may hold constants with a range."""
        with on_line(expression.line):
            term = self._term(expression, module, True)
            return check_type(term, "double", what)

    def _range(self, own: Definition) -> Range:
        name, stated, value, line = own
        if stated == "bool":
            raise Fault(f"{name!r} is a bool, so it can't have a range; give true or false", line)
        given = cast(Expression, self._constants[name].value).operands
        low, high = (self.typed(end, "double", f"the range of {name!r}").value for end in given)
        if low is None or high is None or low > high:
            raise Fault(f"the range of {name!r} must be two finite numbers, the lower first", line)
        nominal = None if value is None else self._term(value, None, True).value
        return Range(float(low), float(high), None if nominal is None else float(nominal), line)

    def constant_texts(self) -> dict[str, str]:
        """The value of each constant that has one, as PRISM writes it."""
        texts = {}
        for name, definition in self._constants.items():
            # A fault counts only in a constant that the program uses.
            with suppress(Fault):
                if (term := self._defined(definition, None, False)).value is not None:
                    texts[name] = term.source.lower()
        return texts

    def _term(self, expression: Expression, module: Module | None, exact: bool) -> Term:
        written, operands, line = expression
        symbol = written if module is None else module.renaming.get(written, written)
        with on_line(line):
            if operands:
                exact = exact and symbol not in STEPWISE
                terms = [self._term(operand, module, exact) for operand in operands]
                return applied(symbol, terms, exact=exact)
            if symbol in self.positions:
                position = self.positions[symbol]
                return Term(self._types[position], f"v{position}", varies=True)
            if symbol in self._formulas:
                return self._formula(self._formulas[symbol], written, module, exact)
            if definition := self._constants.get(symbol) or self._labels.get(symbol):
                return self._defined(definition, None, exact)
            if symbol.startswith('"'):
                raise Fault(f"the program defines no label {symbol}")
            if symbol.isidentifier() and symbol not in ("true", "false"):
                raise Fault(f"{symbol!r} is not a variable, a constant or a formula")
            return literal(symbol, exact=exact)

    def _formula(
        self, formula: Definition, written: str, module: Module | None, exact: bool
    ) -> Term:
        """PRISM expands formulas first, so a renaming reaches into them.

        Only Storm renames the formulas themselves, which is read where the order doesn't matter.
        """
        if module is None or not module.renaming:
            return self._defined(formula, None, exact)
        term = self._defined(formula, module, exact)
        is_renamed_twice = formula.name != written and term != self._defined(formula, None, exact)
        holds_renamed = any(
            name in module.renaming and name in self._formulas for name in _symbols(formula.value)
        )
        if is_renamed_twice or holds_renamed:
            problem = f"{formula.name!r} depends on whether formulas are renamed or expanded first"
            raise Fault(f"{problem}; rename only what the formulas use", module.line)
        return term

    def _defined(self, definition: Definition, module: Module | None, exact: bool) -> Term:
        name, stated, value, line = definition
        if name in self.ranged:
            return Term(str(stated), f"r{self.ranged.index(name)}", ranged=name)
        key = (name, module.name if module else None, exact)
        if key not in self._expanded and value is not None:
            self._expanded[key] = None
            with on_line(line):
                term = self._term(value, module, exact and stated != "int")
                if stated is not None:
                    term = _as_constant(term, name, stated)
            self._expanded[key] = term
            self._characters += len(term.source)
            check_size(self._characters, line)
        if (known := self._expanded[key]) is None:
            raise Fault(f"{name!r} is defined in terms of itself", line)
        return known

    def _variable(self, declaration: Declaration, module: Module | None) -> Variable:
        name, stated, ends, start, line = declaration

        def value(expression: Expression, what: str) -> int:
            term = self.typed(expression, stated, f"{what} of {name!r}", module)
            if term.value is None:
                cause = "depends on a variable" if term.varies else "divides by zero or overflows"
                raise Fault(f"{what} of {name!r} {cause}", line)
            return cast(int, term.value)

        low, high = (0, 1) if stated == "bool" else _INT_RANGE
        first = 0
        if ends is not None:
            low, high = (value(end, "the range") for end in ends)
            first = low
        if start is not None:
            first = value(start, "the init")
        if not low <= first <= high:
            raise Fault(f"{name!r} starts at {first}, outside its range [{low}..{high}]", line)
        shift = self.variables[-1].shift + self.variables[-1].width if self.variables else 0
        return Variable(name, stated, low, high, first, module.name if module else None, shift)


def _symbols(expression: Expression | None) -> Iterator[str]:
    pending = [] if expression is None else [expression]
    while pending:
        symbol, operands, _ = pending.pop()
        pending += operands
        yield symbol


def _as_constant(term: Term, name: str, stated: str) -> Term:
    if term.varies:
        raise Fault(f"the constant {name!r} depends on a variable; make it a formula")
    return check_type(term, stated, f"the constant {name!r}")._replace(type=stated)


def _with_values(
    constants: list[Definition], given: Mapping[str, Expression]
) -> dict[str, Definition]:
    def moved(expression: Expression, line: int) -> Expression:
        operands = tuple(moved(operand, line) for operand in expression.operands)
        return Expression(expression.symbol, operands, line)

    result = {definition.name: definition for definition in constants}
    for name, value in given.items():
        if name not in result:
            raise Fault(f"a value is given for {name!r}, but the program has no such constant")
        if result[name].value is not None and value.symbol != RANGE:
            problem = f"a value is given for {name!r}, but the program defines it"
            raise Fault(f"{problem}; remove one of the two, or give a range", result[name].line)
        result[name] = result[name]._replace(value=moved(value, result[name].line))
    if missing := [repr(name) for name, definition in result.items() if definition.value is None]:
        raise Fault(f"no value is given for {', '.join(missing)}; give them as constants")
    return result


def _copied(module: Module, program: Program) -> Module:
    """A copy gets the variables and commands of its base. Its expressions are renamed on use."""
    if module.base is None:
        return module
    base = next((m for m in program.modules if m.name == module.base and m.base is None), None)
    if base is None:
        raise Fault(f"{module.base!r} is not a module that is written out", module.line)
    new = module.renaming
    variables = [d._replace(name=new.get(d.name, d.name), line=module.line) for d in base.variables]
    commands = [c._replace(action=new.get(c.action, c.action)) for c in base.commands]
    return module._replace(variables=variables, commands=commands)
