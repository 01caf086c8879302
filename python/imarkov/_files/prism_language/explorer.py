"""The reachable states of a program, breadth first, with their transitions, labels and rewards."""

import math
import traceback
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, Literal, NoReturn, TypeAlias, TypedDict

from . import Fault
from .arithmetic import FUNCTIONS, NOT_FINITE
from .earnings import Earning, recorded
from .grammar import given_constants
from .parametric import ParametricRewards, ParametricWeights
from .polynomials import Terms, Weight, exactly, unknown
from .program import Program
from .scope import Scope
from .starts import candidates
from .translation import Translation
from .weights import CHECKS, Outcome

#: The numbers of an action and of a command, and the outcomes.
Choice: TypeAlias = tuple[int, int, list[Outcome]]

RewardTable: TypeAlias = Literal["state_rewards", "action_rewards", "outcome_rewards"]

#: Limits on work, as multiples of `max_states`, which counts as at least `_LEAST_BUDGET` for them.
_TRANSITIONS_PER_STATE, _TRIALS_PER_STATE, _LEAST_BUDGET = 50, 5, 1_000_000
_VALUES_PER_STATE = 100
_FILE_NAME = "<program>"
#: The option that lifts those limits.
_LIMIT = "max_states"


class Explored(TypedDict):
    """Tables are flat, with a row for each state, choice or outcome."""

    #: "dtmc", "ctmc" or "mdp".
    type: str
    #: The value of each constant and the text of each formula.
    definitions: dict[str, str]
    #: The line of each, and what a decision process calls it.
    commands: list[tuple[int, str]]
    #: The name and the type of each.
    variables: list[tuple[str, str]]
    label_names: list[str]
    reward_names: list[str]
    size: int
    #: The start states come first.
    starts: int
    values: "array[int]"
    labels: "array[int]"
    state_rewards: "array[float]"
    #: The state, the command and the number of outcomes. A deadlock has no choice.
    choices: "array[int]"
    #: Empty if no action earns anything.
    action_rewards: "array[float]"
    targets: "array[int]"
    low: "array[float]"
    high: "array[float]"
    #: Empty unless single outcomes earn something.
    outcome_rewards: "array[float]"
    #: The `Range` of each constant that has one.
    ranges: dict[str, tuple[float, float, float | None, int]]
    polynomials: list[Terms]
    #: Which of those is the weight of each outcome, or else -1. Empty without ranges.
    polynomial_numbers: "array[int]"
    #: For each table of rewards, the position of each amount that is one of those, and then which.
    polynomial_rewards: dict[RewardTable, "array[int]"]


class Explorer:
    def __init__(self, program: Program, constants: str, max_states: int) -> None:
        self._program = program
        scope = Scope(self._program, given_constants(constants))
        self._scope, self._variables = scope, scope.variables
        self._translation = Translation(self._program, scope)
        self._parametric = ParametricWeights(scope.ranges)
        self._max_states, self._budget = max_states, max(max_states, _LEAST_BUDGET)
        #: The variables of the state at hand, for messages.
        self._current: Sequence[int] = ()
        #: The names of the code that is compiled here, which no type checker can see.
        self._functions: dict[str, Any] = {
            **FUNCTIONS,
            **{f"r{at}": unknown(name) for at, name in enumerate(scope.ranged)},
            "exactly": exactly,
            "Earning": Earning,
            "checked": self._check(program.type),
            "distribution": self._check("dtmc"),
            "synchronised": self._synchronised,
            "outside": self._outside,
            "finite": _finite,
        }
        code = compile("\n".join(self._translation.lines), _FILE_NAME, "exec")
        exec(code, self._functions)  # noqa: S102, since `terms` lets no text of the program through

    def _check(self, model_type: str) -> Callable[[list[Outcome]], object]:
        if self._scope.ranged:
            return partial(self._parametric.checked, model_type)
        return CHECKS[model_type]

    def explore(self) -> Explored:
        program = self._program
        result = Explored(
            type=program.type,
            definitions=self._scope.constant_texts() | program.texts,
            commands=self._translation.commands,
            variables=[(variable.name, variable.type) for variable in self._variables],
            label_names=[label.name for label in program.labels],
            reward_names=[rewards.name for rewards in program.rewards],
            size=0,
            starts=0,
            values=array("q"),
            labels=array("b"),
            state_rewards=array("d"),
            choices=array("i"),
            action_rewards=array("d"),
            targets=array("i"),
            low=array("d"),
            high=array("d"),
            outcome_rewards=array("d"),
            ranges={name: (*known,) for name, known in self._scope.ranges.items()},
            polynomials=[],
            polynomial_numbers=self._parametric.of_outcomes,
            polynomial_rewards={},
        )
        try:
            states = self._start_states()
            result["starts"] = len(states)
            self._search(states, result)
            self._describe(states, result)
        except (Fault, ArithmeticError, ValueError) as error:
            raise self._located(error) from None
        result["polynomials"] = self._parametric.polynomials
        return result

    def _start_states(self) -> list[int]:
        if self._program.initial is None or self._translation.initial is None:
            return [self._packed([variable.start for variable in self._variables])]
        states, line, is_start = [], self._program.initial.line, self._functions["is_start"]
        ranges = [(variable.low, variable.high) for variable in self._variables]
        for trials, values in enumerate(candidates(self._translation.initial, ranges)):
            if values is not None and is_start(*values):
                states.append(values)
            if len(states) > self._max_states:
                raise self._too_many_states()
            if trials > _TRIALS_PER_STATE * self._budget:
                problem = f"{trials - 1:,} trials don't find all the states of init ... endinit"
                raise Fault(f"{problem}; narrow the ranges, or raise ", line, _LIMIT)
        if not states:
            raise Fault("no state satisfies init ... endinit", line)
        return [self._packed(values) for values in sorted(states)]

    def _packed(self, values: Sequence[int]) -> int:
        pairs = zip(values, self._variables, strict=True)
        return sum((value - variable.low) << variable.shift for value, variable in pairs)

    def _search(self, states: list[int], result: Explored) -> None:
        """Extends `states` to all that they reach."""
        values_of, choices_of = self._functions["values"], self._functions["choices"]
        actions = self._translation.actions.values()
        earners = [self._functions.get(f"action_rewards_{action}") for action in actions]
        any_earner, nothing = any(earners), [0.0] * len(self._program.rewards)
        targets, lows, highs = result["targets"], result["low"], result["high"]
        choices, action_rewards = result["choices"], self._table("action_rewards", result)
        has_ranges, commands = bool(self._scope.ranged), self._translation.commands
        has_earnings = self._translation.has_earnings
        outcome_rewards = self._table("outcome_rewards", result)
        most_transitions = _TRANSITIONS_PER_STATE * self._budget
        values_each = len(self._variables) + len(self._program.labels) + len(nothing)
        most_values = _VALUES_PER_STATE * self._budget
        numbers = {state: number for number, state in enumerate(states)}

        for source, state in enumerate(states):
            self._current = values = values_of(state)
            for action, command, outcomes in choices_of(*values):
                choices.fromlist([source, command, len(outcomes)])
                if any_earner:
                    earner = earners[action]
                    action_rewards.fromlist(earner(*values) if earner else nothing)
                if has_ranges:
                    outcomes = self._parametric.recorded(outcomes, commands[command][0])
                if has_earnings:
                    outcomes = recorded(outcomes, len(nothing), outcome_rewards)
                for low, high, change in outcomes:
                    successor = state + change
                    if (target := numbers.get(successor)) is None:
                        target = numbers[successor] = len(states)
                        states.append(successor)
                    targets.append(target)
                    lows.append(low)
                    highs.append(high)
            if len(states) > self._max_states:
                raise self._too_many_states()
            amounts = len(result["action_rewards"]) + len(result["outcome_rewards"])
            if len(states) * values_each + amounts > most_values:
                problem = f"the variables, labels and rewards have over {most_values:,} values"
                raise Fault(f"{problem}; raise ", option=_LIMIT)
            if len(targets) > most_transitions:
                raise Fault(
                    f"there are over {most_transitions:,} transitions; raise ", option=_LIMIT
                )

    def _describe(self, states: list[int], result: Explored) -> None:
        values_of, labels_of = self._functions["values"], self._functions["labels"]
        rewards_of, rewards = self._functions["state_rewards"], self._table("state_rewards", result)
        result["size"] = len(states)
        for state in states:
            self._current = values = values_of(state)
            result["values"].extend(values)
            result["labels"].extend(labels_of(*values))
            rewards.fromlist(rewards_of(*values))

    def _table(self, name: RewardTable, result: Explored) -> "array[float] | ParametricRewards":
        """What takes the amounts for this table."""
        if not self._scope.ranged:
            return result[name]
        table = ParametricRewards(result[name], self._parametric)
        result["polynomial_rewards"][name] = table.places
        return table

    def _synchronised(self, offers: list[list[Choice]]) -> list[Choice]:
        """Each way to take one command from each module. Their weights multiply."""
        found, count = [], 0
        for (action, command, joint), *partners in product(*offers):
            for _, _, outcomes in partners:
                if (count := count + len(joint) * len(outcomes)) > 2 * self._budget:
                    raise Fault("this action has too many outcomes; raise ", option=_LIMIT)
                joint = [
                    (low * other_low, high * other_high, change + other_change)
                    for other_low, other_high, other_change in outcomes
                    for low, high, change in joint
                ]
            found.append((action, command, joint))
        return found

    def _outside(self, position: int, value: int) -> NoReturn:
        name, _, low, high, *_ = self._variables[position]
        problem = f"{name!r} would become {value}, outside its range [{low}..{high}]"
        raise Fault(f"{problem}; add a guard, or widen the range")

    def _too_many_states(self) -> Fault:
        problem = f"the program has over {self._max_states:,} states"
        return Fault(f"{problem}; bound its variables, or raise ", option=_LIMIT)

    def _located(self, error: Exception) -> Fault:
        """`error` with the state at hand, and with the line that was being evaluated."""
        fault = error if isinstance(error, Fault) else Fault(NOT_FINITE)
        problem, line = fault.problem, fault.line
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_filename == _FILE_NAME:
                line = self._translation.origins[number - 1]
        if not self._current:
            return Fault(problem, line, fault.option)
        state = ", ".join(
            f"{variable.name}={('false', 'true')[value] if variable.type == 'bool' else value}"
            for variable, value in zip(self._variables, self._current, strict=True)
        )
        return Fault(f"in state ({state}), {problem}", line, fault.option)


def _finite(reward: Weight) -> Weight:
    if not math.isfinite(reward):
        raise Fault(f"the reward is {reward}, so {NOT_FINITE}")
    return reward
