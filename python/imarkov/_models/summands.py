"""Rewards in the core's form: arrays, each times an exact weight and some factors."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from .._base.arrays import Ends, Floats, Indices, Mask
from .._base.refusals import NamedRefusals
from .._core import Parameter as CoreParameter
from .._core import Query
from .._input.factors import Complement, Range
from .._input.parameters import Parameter
from .._input.reward_structures import Term
from .rounded_rewards import hexadecimal, weighted_sum


class JumpsBetween(NamedTuple):
    """What each jump from one set of states to another earns."""

    sources: Mask
    targets: Mask
    amount: float


class ListedJumps(NamedTuple):
    """What each of some transitions earns."""

    sources: Indices
    targets: Indices
    amounts: Floats


JumpRewards: TypeAlias = list[JumpsBetween | ListedJumps]


class JumpPhase(NamedTuple):
    """What a jump between phases earns in place of the usual reward."""

    #: Its index among the phases.
    phase: int
    jumps: JumpRewards


class ActionAmounts(NamedTuple):
    """What some actions of some states earn: in place of their state's rate, or else on reaching `targets`."""

    states: Indices
    actions: Indices
    targets: Indices | None
    amounts: Floats


class FloatReward(NamedTuple):
    """A reward as the core takes it."""

    #: What each state earns in a unit of time.
    rates: Floats
    jumps: JumpRewards
    by_action: list[ActionAmounts]
    jump_phases: Sequence[JumpPhase] = ()


class Summand(NamedTuple):
    """A reward times a weight, some parameters, some ranges, and one minus some ranges."""

    weight: str
    parameters: list[CoreParameter]
    ranges: list[CoreParameter]
    complements: list[CoreParameter]
    reward: FloatReward


class Unknowns:
    """The core's object for each parameter and each range of some terms."""

    def __init__(self) -> None:
        self.parameters: dict[Parameter, CoreParameter] = {}
        self._ranges: dict[Range, CoreParameter] = {}

    def summand(self, term: Term[FloatReward]) -> Summand:
        summand = Summand(hexadecimal(term.weight), [], [], [], term.part)
        for factor in term.factors:
            if isinstance(factor, Parameter):
                summand.parameters.append(self.parameters.setdefault(factor, _in_core(factor)))
            elif isinstance(factor, Complement):
                summand.complements.append(self._ranges.setdefault(factor.of, _in_core(factor.of)))
            else:
                summand.ranges.append(self._ranges.setdefault(factor, _in_core(factor)))
        return summand


def _in_core(unknown: Parameter | Range) -> CoreParameter:
    return CoreParameter(unknown.low, unknown.high)


def ends_of(terms: Sequence[Term[Floats]], size: int) -> Ends:
    """The extremes of each entry of a sum, rounded outward; or the nearest floats if it is precise."""
    if not any(term.factors for term in terms):
        nearest = weighted_sum([(term.weight, term.part) for term in terms], size).nearest
        return Ends(nearest, nearest)
    unknowns = Unknowns()
    with NamedRefusals():
        summands = [unknowns.summand(t.with_part(FloatReward(t.part, [], []))) for t in terms]
        return Ends(*Query.extremes(size, summands))
