"""A program as it is written."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .composition import Process, System
from .expressions import Expression


class Definition(NamedTuple):
    """A constant, which has a type and may lack a value; or a formula or a label."""

    name: str
    type: str | None
    value: Expression | None
    line: int


class Declaration(NamedTuple):
    name: str
    type: str
    ends: tuple[Expression, Expression] | None
    start: Expression | None
    line: int


class Update(NamedTuple):
    #: A rate or a probability: one expression, or the ends of an interval.
    weight: list[Expression]
    assignments: list[tuple[str, Expression]]
    line: int
    #: In JANI, the name of each reward that this outcome earns, and the amount.
    earnings: tuple[tuple[str, Expression], ...] = ()


class Command(NamedTuple):
    action: str
    guard: Expression
    updates: list[Update]
    #: Its place in its module, from 1.
    number: int
    line: int
    #: In JANI, the rate of the whole command, whose weights are then probabilities.
    rate: Expression | None = None


class Module(NamedTuple):
    name: str
    variables: list[Declaration]
    commands: list[Command]
    #: For a copy of another module: that module, and the names that change.
    base: str | None
    renaming: dict[str, str]
    line: int


class RewardItem(NamedTuple):
    #: None for a reward of states, and "" for that of the commands without an action.
    action: str | None
    guard: Expression
    value: Expression
    line: int


class Rewards(NamedTuple):
    name: str
    items: list[RewardItem]
    line: int


@dataclass
class Program:
    type: str = ""
    constants: list[Definition] = field(default_factory=list)
    formulas: list[Definition] = field(default_factory=list)
    #: The text of each formula.
    texts: dict[str, str] = field(default_factory=dict)
    labels: list[Definition] = field(default_factory=list)
    globals: list[Declaration] = field(default_factory=list)
    modules: list[Module] = field(default_factory=list)
    rewards: list[Rewards] = field(default_factory=list)
    initial: Expression | None = None
    #: JANI lists the parties themselves.
    system: System | Process | None = None
