"""A program as Python functions of its variables, which are called v0, v1 and so on."""

from collections import defaultdict
from collections.abc import Iterable

from . import Fault
from .composition import Party, composed
from .program import Command, Module, Program, Update
from .scope import Scope, check_distinct, check_size, on_line
from .terms import Level, Term


class Translation:
    """The source of these functions:

    - ``values(state)`` unpacks a state into its variables, which the others take;
    - ``choices`` lists the numbers of an action and of one of `commands`, and the outcomes, for each
      enabled command or set of synchronised commands. An outcome is the ends of its weight, and a
      change in the state;
    - ``labels`` and ``state_rewards`` give a value for each label and for each reward;
    - ``action_rewards_K`` gives a value for each reward, if action number K earns anything;
    - ``is_start`` says if a state satisfies ``init ... endinit``, if the program has that.

    They call `FUNCTIONS`, `Earning`, and the explorer's ``checked``, ``distribution``,
    ``synchronised``, ``outside`` and ``finite``.
    """

    def __init__(self, program: Program, scope: Scope) -> None:
        self.lines: list[str] = []
        #: For each line of the source, the line of the program that it comes from.
        self.origins: list[int] = []
        #: The line of each command, and what a decision process calls it.
        self.commands: list[tuple[int, str]] = []
        #: The source of the condition in ``init ... endinit``.
        self.initial: str | None = None
        #: Whether the change in some outcome is an `Earning`.
        self.has_earnings = False
        self._reward_numbers = {rewards.name: at for at, rewards in enumerate(program.rewards)}
        self._program, self._scope, self._size = program, scope, 0
        self._parameters = [f"v{position}" for position in range(len(scope.variables))]
        alphabets = {
            name: dict.fromkeys(command.action for command in module.commands)
            for name, module in scope.modules.items()
        }
        self._process = composed(program.system, alphabets)
        self.actions = {action: number for number, action in enumerate(self._process)}
        self._values()
        self._choices()
        self._labels()
        self._rewards(alphabets.values())
        if program.initial is not None:
            self.initial = scope.typed(program.initial, "bool", "init ... endinit").source
            self._define("is_start")
            self._write(1, f"return {self.initial}", program.initial.line)

    def _write(self, depth: int, text: str, origin: int = 0) -> None:
        self._size += len(text)
        check_size(self._size, origin)
        self.lines.append(" " * depth + text)
        self.origins.append(origin)

    def _define(self, name: str) -> None:
        self._write(0, f"def {name}({', '.join(self._parameters)}):")

    def _values(self) -> None:
        self._write(0, "def values(state): return (")
        for variable in self._scope.variables:
            field = f"(state >> {variable.shift} & {2**variable.width - 1})"
            self._write(1, f"{field} + {variable.low}," if variable.low else f"{field},")
        self._write(0, ")")

    def _choices(self) -> None:
        parties = [(action, party) for action, found in self._process.items() for party in found]
        alone = defaultdict[tuple[str, str], list[str]](list)
        for action, party in parties:
            if len(party) == 1:
                alone[party[0]].append(action)
        self._define("choices")
        self._write(1, "found = []")
        for module in self._scope.modules.values():
            for command in module.commands:
                for action in alone[module.name, command.action]:
                    self._command(1, module, command, "found", action)
        for action, party in parties:
            if len(party) > 1:
                self._synchronisation(action, party)
        self._write(1, "return found")

    def _synchronisation(self, action: str, party: Party) -> None:
        members = []
        for name, own_action in party:
            module = self._scope.modules[name]
            members.append((module, [c for c in module.commands if c.action == own_action]))
        _check_one_writer(members)
        # A command may count on its partners' guards to keep its updates in range.
        self._write(1, "if (True")
        for module, commands in members:
            self._write(2, "and (False")
            for command in commands:
                self._write(3, f"or {self._guard(module, command).within(Level.OR)}", command.line)
            self._write(2, ")")
        self._write(1, "):")
        self._write(2, "offers = []")
        for module, commands in members:
            self._write(2, "offers.append(offer := [])")
            for command in commands:
                self._command(2, module, command, "offer", action)
        self._write(2, "found += synchronised(offers)", members[0][1][0].line)

    def _guard(self, module: Module, command: Command) -> Term:
        return self._scope.typed(command.guard, "bool", "a guard", module)

    def _command(self, depth: int, module: Module, command: Command, to: str, action: str) -> None:
        guard = self._guard(module, command).within(Level.AND)
        if command.rate is not None:
            guard += f" and (rate := {self._scope.weight(command.rate, module).source})"
        self._write(depth, f"if {guard}:", command.line)
        self._write(depth + 1, "outcomes = []")
        for update in command.updates:
            with on_line(update.line):
                outcome = f"(low, high, {self._effect(module, update)})"
            self._write(depth + 1, self._weight(module, update), update.line)
            # An update that can't happen may leave its variables' ranges.
            self._write(depth + 1, f"if low or high: outcomes.append({outcome})", update.line)
        if command.rate is not None:
            scaled = "[(rate * p, rate * p, change) for p, _, change in distribution(outcomes)]"
            self._write(depth + 1, f"outcomes = {scaled}", command.line)
        choice = f"({self.actions[action]}, {len(self.commands)}, outcomes)"
        self.commands.append((command.line, action or f"{module.name}.{command.number}"))
        self._write(
            depth + 1, f"if outcomes := checked(outcomes): {to}.append({choice})", command.line
        )

    def _weight(self, module: Module, update: Update) -> str:
        if len(update.weight) == 1:
            return f"low = high = {self._scope.weight(update.weight[0], module).source}"
        what = "an end of an interval"
        ends = (self._scope.typed(end, "double", what, module).source for end in update.weight)
        return f"low, high = {', '.join(ends)}"

    def _effect(self, module: Module, update: Update) -> str:
        change, amounts = self._change(module, update), dict[int, str]()
        for name, amount in update.earnings:
            if (number := self._reward_numbers[name]) in amounts:
                raise Fault(f"{name!r} gets two new values at once")
            amounts[number] = (
                f"{number}: finite({self._scope.weight(amount, None, 'a reward').source})"
            )
        self.has_earnings |= bool(amounts)
        return f"Earning({change}, {{{', '.join(amounts.values())}}})" if amounts else change

    def _change(self, module: Module, update: Update) -> str:
        """What `update` adds to the packed state. The changes of partners simply add up."""
        changes: dict[str, str] = {}
        for written, expression in update.assignments:
            name = module.renaming.get(written, written)
            if (position := self._scope.positions.get(name)) is None:
                raise Fault(f"{name!r} is not a variable")
            variable = self._scope.variables[position]
            if variable.module not in (None, module.name):
                raise Fault(f"only the module {variable.module!r} may update {name!r}")
            if name in changes:
                raise Fault(f"{name!r} gets two new values at once")
            term = self._scope.typed(expression, variable.type, f"the new {name!r}", module)
            new = term.source
            if term.value is None or not variable.low <= term.value <= variable.high:
                fits = f"{variable.low} <= (new := {new}) <= {variable.high}"
                new = f"new if {fits} else outside({position}, new)"
            changes[name] = f"(({new}) - v{position} << {variable.shift})"
        return " + ".join(changes.values()) or "0"

    def _labels(self) -> None:
        check_distinct(self._program.labels)
        self._define("labels")
        self._write(1, "return (")
        for name, _, value, line in self._program.labels:
            if name == "init" or value is None:
                raise Fault(f"the label {name!r} is built in; choose another name", line)
            self._write(2, self._scope.typed(value, "bool", "a label").source + ",", line)
        self._write(1, ")")

    def _rewards(self, alphabets: Iterable[Iterable[str]]) -> None:
        structures = self._program.rewards
        check_distinct(rewards for rewards in structures if rewards.name)
        known = {None, "", *self.actions}.union(*alphabets)
        items = [item for rewards in structures for item in rewards.items]
        for item in items:
            if item.action not in known:
                raise Fault(f"no command has the action {item.action!r}", item.line)
        self._earnings("state_rewards", None)
        for action in {item.action for item in items if item.action in self.actions}:
            self._earnings(f"action_rewards_{self.actions[action]}", action)

    def _earnings(self, function: str, action: str | None) -> None:
        structures = self._program.rewards
        self._define(function)
        self._write(1, f"totals = [0.0] * {len(structures)}")
        for number, rewards in enumerate(structures):
            for item in rewards.items:
                if item.action == action:
                    guard = self._scope.typed(item.guard, "bool", "a reward's guard").source
                    value = self._scope.weight(item.value, None, "a reward").source
                    self._write(1, f"if {guard}: totals[{number}] += finite({value})", item.line)
        self._write(1, "return totals")


def _check_one_writer(members: list[tuple[Module, list[Command]]]) -> None:
    writers: dict[str, str] = {}
    for module, commands in members:
        for update in (update for command in commands for update in command.updates):
            for written, _ in update.assignments:
                name = module.renaming.get(written, written)
                if writers.setdefault(name, module.name) != module.name:
                    raise Fault(f"two synchronised commands both update {name!r}", update.line)
