"""From what a file holds to a model."""

from collections.abc import Container, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, cast

import numpy as np

from .._base.arrays import Floats, Mask, Matrix, Pattern
from .._base.durations import SECONDS, TimeUnit
from .._base.errors import ModelError
from .._base.messages import Message, Option
from .._base.refusals import NamedRefusals
from .._base.scalars import LARGEST_INPUT
from .._base.states import States
from .._input.actions import Choices
from .._input.labelled import columns_by_name, per_state
from .._input.matrices import checked_absorbing, is_in_percent, with_advice
from .._input.options import ChainOptions
from .._input.parameters import Expression
from .._input.reward_structures import InStates, OnActions, RewardStructure
from .._models.decisions import decision_model, with_stays
from .._models.model import Model
from .._models.reward_ends import SUFFIXES, EndName
from .._models.state_space import Unusable
from .._sets.kinds import BallSet, IntervalSet
from .._sets.rounded import checked_step, rounding_to, step_of_percentages, with_zeros
from .._sets.row_sums import check_diagonals, check_sums
from .._sets.transitions import check_transitions, warn_of_unreachable
from .._sets.widening import precise_set, widened
from .contents import Contents
from .input_file import InputFile
from .processes import choice_sets, long_chain, on_choices, parametric_rows
from .rewards import Widened, rewards_of
from .tables.units import scaled

_PERCENT = 0.01


class Widening(NamedTuple):
    relative: float | None = None
    factor: float | None = None
    radius: object = None
    rounded: float | None = None
    keep_zeros: bool = False

    @property
    def asked(self) -> list[str]:
        ways = ("relative", "factor", "radius", "rounded")
        return [way for way in ways if getattr(self, way) is not None]

    def check(self) -> None:
        if len(asked := self.asked) > 1:
            raise ModelError(f"give {asked[0]} or {asked[1]}, not both")
        if self.keep_zeros and asked != ["radius"]:
            raise ModelError("keep_zeros applies only with a radius")


def assembled(
    contents: Contents, file: InputFile, widening: Widening, given: ChainOptions
) -> Model:
    """The model of `contents`, widened, and with the `given` names beside the file's."""
    if not file.has_actions:
        contents = contents.chain_if_no_choice()
    if file.states is not None:
        try:
            contents = contents.reordered(States(file.states))
        except ModelError as error:
            raise file.fault(f"states= doesn't match the file: {error}") from None
    states = States(contents.states)
    contents = replace(contents, states=states.names)
    contents = _in_fractions(contents)
    contents, time_unit, is_converted = _in_unit(contents, file)
    _, _, low, high, lines = contents.entries
    if widening.asked and (low != high).any():
        problem = f"this value is an interval, but {widening.asked[0]} widens only a precise model"
        raise file.fault(problem, lines[np.argmax(low != high)])

    choices = None
    if contents.choices is not None:
        choices = with_stays(states, contents.choices.actions, contents.choices.owners)
    chain = contents if choices is None else long_chain(contents, choices)
    with with_advice(may_round=contents.is_hand_written and widening.rounded is None):
        with _naming(file, chain):
            by_row = _by_row(contents, states, choices, file, widening)
            rows = (
                parametric_rows(contents, choices)
                if contents.expressions
                else _set(chain, widening, *by_row)
            )
        options = given.copy()
        options["time_unit"] = time_unit
        options.setdefault("initial", contents.initial())
        own_labels, own_rewards = (columns_by_name(k, given.get(k)) for k in ("labels", "rewards"))
        own = {*own_labels, *own_rewards}
        labels, rewards = _names(chain, file, states, widening, own, is_converted=is_converted)
        if choices is not None:
            rewards = {name: on_choices(reward, choices) for name, reward in rewards.items()}
        options["labels"] = {**labels, **own_labels}
        options["rewards"] = {**rewards, **own_rewards}
        with _naming(file, chain):
            if choices is None:
                model = Model.of(rows, states, options, discrete=chain.discrete)
            else:
                model = decision_model(choice_sets(rows, choices), options, discrete=chain.discrete)
    is_start_given = given.get("initial") is not None
    if contents.is_hand_written and is_start_given and model.law and not isinstance(rows, BallSet):
        graph = rows if choices is None else precise_set(_highest(contents), discrete=False)
        warn_of_unreachable(graph, states, model.law.states)
    return model


def _highest(contents: Contents) -> Matrix:
    """The high ends of the entries between states, under any action."""
    entries = contents.entries
    pattern, order = Pattern.of(len(contents.states), contents.source_states, entries.targets)
    return Matrix(pattern, entries.high[order])


def _by_row(
    contents: Contents, states: States, choices: Choices | None, file: InputFile, widening: Widening
) -> tuple[Mask, Floats]:
    """Which rows of the chain or the long chain are fixed as absorbing, and the radius of each."""
    fixed, radii = np.zeros(len(states), bool), np.zeros(len(states))
    if file.absorbing is not None:
        fixed = checked_absorbing(file.absorbing, states, _highest(contents))
    if widening.radius is not None:
        radii = per_state("the radius", widening.radius, states) * ~fixed
    if choices is None or contents.choices is None:
        return fixed, radii
    owners = contents.choices.owners
    stays = np.arange(len(owners), len(choices.owners))
    if contents.discrete:
        moves = contents.entries.sources[contents.entries.high != 0]
        check_transitions(np.concatenate([moves, stays]), choices)
    around = len(states), len(stays)
    return np.pad(fixed[owners], around), np.pad(radii[owners], around)


def _set(
    contents: Contents, widening: Widening, fixed: Mask, radii: Floats
) -> IntervalSet | BallSet:
    discrete, is_matrix, states = contents.discrete, contents.is_matrix, contents.states
    sources, targets, low, high, _ = contents.entries
    pattern, order = Pattern.of(len(states), sources, targets)
    rows = IntervalSet(discrete, pattern, low[order], high[order])
    precise = Matrix(pattern, rows.low)
    if widening.rounded is not None:
        written_step = checked_step(widening.rounded)
        step: float | Floats
        if discrete and np.all(np.equal(contents.scale, _PERCENT)):
            step = step_of_percentages(written_step, low)
        elif np.ndim(contents.scale) and not is_matrix:
            step = written_step * np.asarray(contents.scale)[order]
        else:
            step = written_step * np.max(contents.scale)
        listed = with_zeros(precise) if is_matrix else precise
        return rounding_to(listed, step, fixed, discrete=discrete)
    if is_matrix and np.array_equal(low, high):
        check_sums(precise, states, discrete=discrete)
    check_diagonals(rows, states, is_matrix=is_matrix)
    if not widening.asked:
        return rows
    if not discrete:
        precise = Matrix(pattern, np.where(pattern.sources() == pattern.targets, 0, rows.low))
    if widening.radius is not None:
        return BallSet(discrete, precise, radii, widening.keep_zeros) if radii.any() else rows
    if not discrete:
        # Self-loops may earn rewards, so they are widened too. Negative ones are diagonals.
        precise = Matrix(pattern, np.maximum(precise.entries, rows.low))
    return widened(precise, widening.relative, widening.factor, discrete=discrete)


@contextmanager
def _naming(file: InputFile, contents: Contents) -> Iterator[None]:
    """Names the file in a refusal, and the line if the core names a state or a transition."""
    try:
        with NamedRefusals(contents.states):
            yield
    except ModelError as problem:
        raise file.fault(problem, _line(contents, problem._states)) from None


def _line(contents: Contents, at_fault: tuple[int, ...]) -> int | None:
    if not at_fault:
        return None
    sources, targets, low, high, lines = contents.entries
    here = np.ones(len(lines), bool)
    for column, state in zip((sources, targets), at_fault, strict=False):
        # A long chain has the transition of a choice to its own state on the diagonal.
        here &= column == (state if (here & (column == state)).any() else at_fault[0])
    largest = 1 if contents.discrete else LARGEST_INPUT
    odd = here & ((low < 0) | (low > high) | (high > largest))
    return next(iter(lines[odd if odd.any() else here]), None)


def _scaled(contents: Contents, factor: Fraction) -> Contents:
    low, high = (scaled(end, factor) for end in (contents.entries.low, contents.entries.high))
    entries = contents.entries._replace(low=low, high=high)
    expressions = {
        at: cast(Expression, each * float(factor)) for at, each in contents.expressions.items()
    }
    scale = contents.scale * float(factor)
    return replace(contents, entries=entries, scale=scale, expressions=expressions)


def _in_fractions(contents: Contents) -> Contents:
    sources, _, low, high, _ = contents.entries
    is_typed = contents.is_hand_written and not contents.expressions
    if contents.discrete and is_typed and is_in_percent(sources, low, high):
        return _scaled(contents, Fraction(1, 100))
    return contents


def _in_unit(contents: Contents, file: InputFile) -> tuple[Contents, TimeUnit | None, bool]:
    """The contents in the caller's unit or else the file's, that unit, and whether they changed."""
    stated, asked = contents.unit_seconds, file.time_unit
    if asked is None:
        return contents, next((unit for unit in SECONDS if SECONDS[unit] == stated), None), False
    if stated is None or stated == SECONDS[asked]:
        return contents, asked, False
    if contents.discrete:
        raise file.fault(
            Message(
                f"its probabilities are for steps of another length than 1 {asked}, and can't be "
                "converted; leave out ",
                Option("time_unit"),
            )
        )
    return _scaled(contents, SECONDS[asked] / stated), asked, True


def _names(
    contents: Contents,
    file: InputFile,
    states: States,
    widening: Widening,
    own: Container[Hashable],
    *,
    is_converted: bool,
) -> tuple[dict[Hashable, Mask], dict[Hashable, RewardStructure | Unusable]]:
    """The file's labels and rewards. The formats keep their names apart, but a chain doesn't.

    The caller's `own` names replace the file's, but a reward with intervals makes way for them.
    """
    labels: dict[Hashable, Mask] = {}
    rewards: dict[Hashable, RewardStructure | Unusable] = {}

    def is_taken(name: Hashable) -> bool:
        return name in rewards or name in labels or states.find(name) is not None

    def free(name: Hashable, kind: str, reserved: Container[Hashable] = ()) -> Hashable:
        while is_taken(name) or name in reserved:
            file.caution(f"the name {name!r} is taken; the {kind} is '{name}_{kind}'")
            name = f"{name}_{kind}"
        return name

    for name, mask in contents.labels.items():
        # The mark of the start states is no loss beside a state of its name.
        if name != "init" or states.find(name) is None:
            labels[free(name, "label")] = mask
    how = Widened.NOT
    if widening.asked:
        how = Widened.BY_ENTRY if widening.radius is None else Widened.BY_ROW
    named_ends: dict[Hashable, RewardStructure] = {}
    for name, as_written, ends in rewards_of(contents, how):
        reward = _after_conversion(as_written) if is_converted else as_written
        has_ends = bool(ends) and not isinstance(reward, Unusable)
        rewards[whole := free(name, "reward", own if has_ends else ())] = reward
        if has_ends:
            # The ends of a reward that was renamed keep their names, and so are listed.
            kind = EndName if whole == name else str
            for suffix, end in zip(SUFFIXES, ends, strict=True):
                named_ends.setdefault(kind(f"{name}{suffix}"), end)
    rewards |= {
        name: end for name, end in named_ends.items() if not (is_taken(name) or name in own)
    }
    return labels, rewards


def _after_conversion(reward: RewardStructure | Unusable) -> RewardStructure | Unusable:
    """A cost per hour should grow with the unit, and a count of machines should not."""
    if isinstance(reward, Unusable):
        return reward
    if not any(part.f.any() for part in reward.parts if isinstance(part, InStates | OnActions)):
        return reward
    return Unusable(
        "the file's rates were converted to another unit of time, and nothing says whether this "
        "reward is per unit of time too; read the file in its own unit, or give the reward "
        "again in rewards=",
        is_in_file=True,
    )
