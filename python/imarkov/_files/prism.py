"""Models in the PRISM language or in JANI, which a child process explores."""

import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.arrays import Floats, Indices, Integers, Mask, ranks_of
from .._base.limits import pieces
from .._base.messages import Message, Option
from .._input.factors import Range
from .._input.uncertain_amounts import amount_terms
from .contents import Contents, Entries, FileChoices, FileReward
from .input_file import InputFile
from .ranged_constants import RangedConstants, constants_text
from .reward_names import with_default_names
from .valuations import valuation_type

if TYPE_CHECKING:
    from .prism_language.explorer import Explored, RewardTable

_CHILD = "import sys; sys.path.append(sys.argv[1]); import prism_language.child as c; c.main()"
#: On Windows Ctrl-C can't interrupt a wait, so the wait is cut into short ones.
_WAIT_SECONDS = 0.02
_REWARD_TABLES: "tuple[RewardTable, ...]" = ("state_rewards", "action_rewards", "outcome_rewards")


class _Choices(NamedTuple):
    """The commands, alone or synchronised, that are enabled in each state."""

    owners: Indices
    commands: Indices
    #: The choice that each transition belongs to.
    of_entries: Integers
    #: How many each state has.
    counts: Integers


def read(file: InputFile) -> Contents:
    return _contents(_explored(file, is_jani=False), file)


def read_jani(file: InputFile) -> Contents:
    return _contents(_explored(file, is_jani=True), file)


def _contents(model: "Explored", file: InputFile) -> Contents:
    discrete = file.is_discrete(model["type"] != "ctmc")
    owners, commands, outcomes = np.asarray(model["choices"], np.int32).reshape(-1, 3).T
    of_entries = np.repeat(np.arange(len(owners)), outcomes)
    choices = _Choices(owners, commands, of_entries, np.bincount(owners, minlength=model["size"]))
    states, labels = _states(model), _labels(model, choices)
    entries, constants = _entries(model, choices), RangedConstants(model, file)
    # PRISM picks evenly among the enabled commands of a discrete chain.
    rivals = np.where(model["type"] == "dtmc", choices.counts[owners[of_entries]], 1)
    expressions = constants.weights(rivals, entries.lines)
    rewards = list(_rewards(model, choices, constants))
    constants.warn_of_unused()
    if expressions and file.is_widened:
        raise file.fault("only a precise model can be widened; give the other constants ranges too")
    if model["type"] == "mdp" and (file.has_actions or choices.counts.max() > 1):
        named = FileChoices(owners, _action_names(model, choices))
        return Contents(
            discrete, states, entries, labels, rewards, choices=named, expressions=expressions
        )
    entries = _chain_entries(entries, choices, rivals)
    rewards = [_chain_reward(reward, choices, discrete=discrete) for reward in rewards]
    return Contents(discrete, states, entries, labels, rewards, expressions=expressions)


def _entries(model: "Explored", choices: _Choices) -> Entries:
    """The transitions, with the choices as their sources."""
    lines = np.array([line for line, _ in model["commands"]], np.int32)[choices.commands]
    targets, low, high = np.asarray(model["targets"], np.int32), model["low"], model["high"]
    sources = choices.of_entries.astype(np.int32)
    return Entries(sources, targets, np.asarray(low), np.asarray(high), lines[sources])


def _rewards(
    model: "Explored", choices: _Choices, constants: RangedConstants
) -> Iterator[FileReward]:
    """The rewards, each followed by its parts that depend on ranges."""
    names = with_default_names(model["reward_names"])
    for column, name in enumerate(names):
        tables = {table: np.asarray(model[table])[column :: len(names)] for table in _REWARD_TABLES}
        yield _reward(name, choices, *tables.values())
        for table, places in model["polynomial_rewards"].items():
            positions, numbers = np.asarray(places).reshape(-1, 2).T
            rows, columns = np.divmod(positions, len(names))
            if not (is_own := columns == column).any():
                continue
            expressions = map(constants.expression, numbers[is_own].tolist())
            amounts = zip(rows[is_own].tolist(), expressions, strict=True)
            zeros = {key: np.zeros_like(values) for key, values in tables.items()}
            for weight, part, factors in amount_terms(
                amounts, len(zeros[table]), str, Range.position()
            ):
                reward = _reward(name, choices, *(zeros | {table: part}).values())
                yield reward._replace(multiplier=(weight, factors))


def _reward(
    name: str, choices: _Choices, in_states: Floats, in_choices: Floats, in_entries: Floats
) -> FileReward:
    """It has a column of `actions` for each choice."""
    if in_entries.any():
        in_choices, in_entries = _shared_and_own(in_entries, choices)
    entries, actions = (np.array([x] * 2) if x.any() else None for x in (in_entries, in_choices))
    return FileReward(name, np.array([in_states] * 2), entries, actions)


def _shared_and_own(amounts: Floats, choices: _Choices) -> tuple[Floats, Floats]:
    """What each choice earns whatever its outcome, and what the outcomes of the others earn."""
    first = amounts[np.searchsorted(choices.of_entries, np.arange(len(choices.owners)))]
    differ = np.bincount(choices.of_entries, amounts != first[choices.of_entries]) > 0
    return first * ~differ, amounts * differ[choices.of_entries]


def _action_names(model: "Explored", choices: _Choices) -> list[str]:
    """Choices of one state that have the same action are "a", "a#2" and so on."""
    distinct, of_commands = np.unique([name for _, name in model["commands"]], return_inverse=True)
    actions, names = of_commands[choices.commands], distinct.tolist()
    ranks = ranks_of(choices.owners.astype(np.int64) * len(names) + actions)
    return [
        f"{names[action]}#{rank + 1}" if rank else names[action]
        for action, rank in zip(actions.tolist(), ranks.tolist(), strict=True)
    ]


def _chain_entries(entries: Entries, choices: _Choices, rivals: Integers) -> Entries:
    sources = choices.owners[entries.sources]
    moves = entries._replace(sources=sources, low=entries.low / rivals, high=entries.high / rivals)
    # PRISM gives each deadlock a self-loop, which earns nothing.
    stuck = np.flatnonzero(choices.counts == 0).astype(np.int32)
    loops = Entries(stuck, stuck, np.ones(len(stuck)), np.ones(len(stuck)), np.zeros_like(stuck))
    both = [moves, loops]
    return Entries._make(np.concatenate(column) for column in zip(*both, strict=True))


def _chain_reward(reward: FileReward, choices: _Choices, *, discrete: bool) -> FileReward:
    if reward.actions is None and reward.entries is None:
        return reward
    deadlocks = int(np.count_nonzero(choices.counts == 0))
    # A discrete chain's only command earns at every step, wherever a widened row leads.
    is_sure = discrete & (choices.counts[choices.owners] == 1)
    in_choices = np.zeros(len(is_sure)) if reward.actions is None else reward.actions[0]
    in_steps = np.bincount(choices.owners, in_choices * is_sure, len(choices.counts))
    in_entries = (in_choices * ~is_sure)[choices.of_entries]
    if reward.entries is not None:
        in_entries += reward.entries[0]
    in_entries = np.pad(in_entries, (0, deadlocks))
    return reward._replace(actions=np.array([in_steps] * 2), entries=np.array([in_entries] * 2))


def _states(model: "Explored") -> list[Hashable]:
    variables = model["variables"]
    table = np.asarray(model["values"]).reshape(model["size"], len(variables))
    valuation = valuation_type(
        tuple(name for name, _ in variables), (*model["definitions"].items(),)
    )
    states: list[Hashable] = []
    for piece in pieces(len(table), len(variables)):
        columns = [
            (column.astype(bool) if stated == "bool" else column).tolist()
            for column, (_, stated) in zip(table[piece].T, variables, strict=True)
        ]
        states += map(valuation, zip(*columns, strict=True))
    return states or [()]


def _labels(model: "Explored", choices: _Choices) -> dict[Hashable, Mask]:
    size, names = model["size"], model["label_names"]
    masks = np.asarray(model["labels"]).reshape(size, len(names)).T.astype(bool, order="C")
    # As in Storm, a program may give "deadlock" a meaning of its own.
    labels = {"init": np.arange(size) < model["starts"], "deadlock": choices.counts == 0}
    labels |= zip(names, masks, strict=True)
    return {name: labels[name] for name in sorted(labels)}


def _explored(file: InputFile, *, is_jani: bool) -> "Explored":
    answer = _answer_of_child(file, is_jani=is_jani)
    if isinstance(answer, tuple):
        problem, line, option = answer
        raise file.fault(Message(problem, Option(option) if option else ""), line)
    return answer


def _answer_of_child(file: InputFile, *, is_jani: bool) -> "Explored | tuple[str, int, str | None]":
    """Explores in another process, which can crash, or be ended, without harm to this one."""
    if not sys.executable or getattr(sys, "frozen", False):
        raise file.fault("there is no Python to explore it with; export it as .tra from PRISM")
    request = pickle.dumps((file.text(), is_jani, constants_text(file), file.max_states))
    command = [sys.executable, "-S", "-P", "-c", _CHILD, str(Path(__file__).parent)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        child = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=output, stderr=log)
        with child:
            try:
                _send(request, child)
                while child.returncode is None:
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_WAIT_SECONDS)
            finally:
                child.kill()
                child.wait()
        output.seek(0)
        try:
            answer: Explored | tuple[str, int, str | None] = pickle.load(output)
        except (EOFError, pickle.UnpicklingError):
            raise file.fault(_crash(child.returncode, log)) from None
    return answer


def _send(request: bytes, child: "subprocess.Popen[bytes]") -> None:
    # A child that is already dead is reported by its exit code.
    with suppress(OSError):
        while request and child.stdin:
            request = request[child.stdin.write(request) :]


def _crash(code: int, log: IO[bytes]) -> str:
    log.seek(0)
    last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    cause = last_words or (signal.strsignal(-code) if code < 0 else f"exit code {code}")
    return (
        f"the process that explores the program ended early ({cause}); if memory ran out, make "
        "the model smaller"
    )
