"""From the text of a program to its parts."""

from . import Fault
from .composition import system
from .expressions import Expression, expression
from .program import Command, Declaration, Definition, Module, Program, RewardItem, Rewards, Update
from .tokens import Tokens

RANGE = ".."
_MODEL_TYPES = {
    **dict.fromkeys(("dtmc", "probabilistic"), "dtmc"),
    **dict.fromkeys(("ctmc", "stochastic"), "ctmc"),
    **dict.fromkeys(("mdp", "nondeterministic"), "mdp"),
}
_OTHER_MODEL_TYPES = ("ma", "ctmdp", "pta", "pomdp", "popta", "smg", "csg", "tptg", "lts")


def parsed(text: str) -> Program:
    return _Parser(text).program


class _Parser:
    def __init__(self, text: str) -> None:
        self.program = Program()
        self._markovian_line = 0
        self._tokens = Tokens(text)
        while self._tokens.kind != "end":
            self._part()
        self.program.type = self.program.type or "mdp"
        if not self.program.modules:
            raise Fault("the program has no module")
        if self._markovian_line and self.program.type != "ctmc":
            raise Fault("a command with <> has rates, so it needs a ctmc", self._markovian_line)

    def _part(self) -> None:
        tokens = self._tokens
        word, line = tokens.peek(), tokens.line
        if word in _OTHER_MODEL_TYPES:
            raise Fault(f"the model type {word.upper()} is not a dtmc, a ctmc or an mdp", line)
        if word in _MODEL_TYPES and not self.program.type:
            self.program.type = _MODEL_TYPES[tokens.take()]
        elif tokens.accept("const"):
            stated = tokens.take() if tokens.peek() in ("int", "double", "bool") else "int"
            self.program.constants.append(self._definition(tokens.name(), stated))
        elif tokens.accept("rate") or tokens.accept("prob"):
            self.program.constants.append(self._definition(tokens.name(), "double"))
        elif tokens.accept("formula"):
            name, start = tokens.name(), tokens.position
            self.program.formulas.append(self._definition(name))
            self.program.texts[name] = tokens.text(start + 1, tokens.position - 1)
        elif tokens.accept("label"):
            self.program.labels.append(self._definition(self._title() or tokens.name()))
        elif tokens.accept("global"):
            self.program.globals.append(self._declaration())
        elif tokens.accept("module"):
            self.program.modules.append(self._module())
        elif tokens.accept("rewards"):
            self.program.rewards.append(Rewards(self._title(), self._reward_items(), line))
        elif self.program.initial is None and tokens.accept("init"):
            self.program.initial = expression(tokens)
            tokens.expect("endinit")
        elif self.program.system is None and tokens.accept("system"):
            self.program.system = system(tokens)
            tokens.expect("endsystem")
        elif word in (*_MODEL_TYPES, "init", "system"):
            raise Fault(f"{word!r} contradicts or repeats an earlier line; keep one of them", line)
        else:
            raise tokens.unexpected("a module, a constant, a formula, a label or rewards")

    def _title(self) -> str:
        return self._tokens.take()[1:-1] if self._tokens.kind == "string" else ""

    def _definition(self, name: str, stated: str | None = None) -> Definition:
        tokens = self._tokens
        line, value = tokens.line, None
        if stated is None or tokens.peek() != ";":
            tokens.expect("=")
            value = expression(tokens)
        tokens.expect(";")
        return Definition(name, stated, value, line)

    def _declaration(self) -> Declaration:
        tokens = self._tokens
        line, name, stated, ends = tokens.line, tokens.name(), "int", None
        tokens.expect(":")
        if tokens.accept("["):
            ends = self._ends("..")
        elif tokens.peek() in ("int", "bool"):
            stated = tokens.take()
        else:
            raise tokens.unexpected("a range, int or bool")
        start = expression(tokens) if tokens.accept("init") else None
        tokens.expect(";")
        return Declaration(name, stated, ends, start, line)

    def _ends(self, separator: str) -> tuple[Expression, Expression]:
        low = expression(self._tokens)
        self._tokens.expect(separator)
        high = expression(self._tokens)
        self._tokens.expect("]")
        return low, high

    def _module(self) -> Module:
        tokens = self._tokens
        line = tokens.line
        module = Module(tokens.name(), [], [], None, {}, line)
        if tokens.accept("="):
            module = module._replace(base=tokens.name(), renaming=self._renaming())
        else:
            while tokens.kind == "word":
                module.variables.append(self._declaration())
            while tokens.peek() in ("[", "<"):
                module.commands.append(self._command(len(module.commands) + 1))
        tokens.expect("endmodule")
        return module

    def _renaming(self) -> dict[str, str]:
        tokens, renaming = self._tokens, dict[str, str]()

        def pair() -> None:
            if (old := tokens.name()) in renaming:
                raise Fault(f"{old!r} is renamed twice", tokens.line)
            tokens.expect("=")
            renaming[old] = tokens.name()

        tokens.expect("[")
        tokens.separated(",", pair)
        tokens.expect("]")
        return renaming

    def _action(self, closing: str) -> str:
        action = "" if self._tokens.peek() == closing else self._tokens.name()
        self._tokens.expect(closing)
        return action

    def _command(self, number: int) -> Command:
        tokens = self._tokens
        line = tokens.line
        if tokens.take() == "<":
            self._markovian_line = line
            action = self._action(">")
        else:
            action = self._action("]")
        guard = expression(tokens)
        tokens.expect("->")
        updates = tokens.separated("+", self._update)
        tokens.expect(";")
        return Command(action, guard, updates, number, line)

    def _update(self) -> Update:
        tokens = self._tokens
        line = tokens.line
        if tokens.peek(2) == "'" or (tokens.peek() == "true" and tokens.peek(1) in (";", "+")):
            weight = [Expression("1", (), line)]
        else:
            weight = [*self._ends(",")] if tokens.accept("[") else [expression(tokens)]
            tokens.expect(":")
        return Update(weight, self._assignments(), line)

    def _assignments(self) -> list[tuple[str, Expression]]:
        return [] if self._tokens.accept("true") else self._tokens.separated("&", self._assignment)

    def _assignment(self) -> tuple[str, Expression]:
        tokens = self._tokens
        tokens.expect("(")
        name = tokens.name()
        tokens.expect("'", "=")
        value = expression(tokens)
        tokens.expect(")")
        return name, value

    def _reward_items(self) -> list[RewardItem]:
        tokens, items = self._tokens, []
        while not tokens.accept("endrewards"):
            line = tokens.line
            action = self._action("]") if tokens.accept("[") else None
            guard = expression(tokens)
            tokens.expect(":")
            items.append(RewardItem(action, guard, expression(tokens), line))
            tokens.expect(";")
        return items


def given_constants(text: str) -> dict[str, Expression]:
    """The values in a text such as ``N=16,p=0.1..0.2``. A range is the operator `RANGE`."""
    given: dict[str, Expression] = {}
    try:
        tokens = Tokens(text)
        while tokens.kind != "end":
            if (name := tokens.name()) in given:
                raise Fault(f"{name!r} is given twice")
            tokens.expect("=")
            given[name] = expression(tokens)
            if tokens.accept(RANGE):
                given[name] = Expression(RANGE, (given[name], expression(tokens)), 0)
            if tokens.kind != "end":
                tokens.expect(",")
    except Fault as fault:
        problem = f"can't read the constants {text[:80]!r}: {fault.problem}"
        raise Fault(f"{problem}; give one value or range for each, as in N=16,p=0.1..0.2") from None
    return given
