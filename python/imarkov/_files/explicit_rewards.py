"""The files of rewards beside a .tra file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .._base.arrays import Floats, Integers, Mask, pair_keys, ranks_of
from .contents import FileReward
from .headers import Header, Listing
from .input_file import InputFile
from .neighbours import RewardFile


class _Ambiguous(Exception):
    """The files don't determine a reward."""


def read_rewards(
    file: InputFile,
    files: Iterable[RewardFile],
    model: Listing,
    size: int,
    indices: int,
    *,
    from_storm: bool,
) -> list[FileReward]:
    """The rewards of `model`, whose lines have `indices` whole numbers before the value."""
    rewards = []
    for name, parts in _by_name(file, files, size).items():
        reward = FileReward(name, np.zeros((2, size)))
        try:
            _check_ownership(parts)
            for reward_file, header in parts:
                found = _listing(header, size, 1 if reward_file.for_states else indices, from_storm)
                if reward_file.for_states:
                    reward = reward._replace(states=_in_states(header.file, found, size))
                else:
                    reward = reward._replace(entries=_in_entries(header.file, found, model, size))
        except _Ambiguous as doubt:
            reward = reward._replace(unusable=str(doubt))
        rewards.append(reward)
    return rewards


def _by_name(
    file: InputFile, files: Iterable[RewardFile], size: int
) -> dict[str, list[tuple[RewardFile, Header]]]:
    """A file without a name in its comments takes that of its twin, if that has one."""
    opened, twin_titles = [], dict[str, str]()
    for reward_file in files:
        header = Header(replace(file, path=reward_file.path))
        if reward_file.rival is not None and header.first.split()[:1] != [str(size)]:
            continue
        title = re.search(r'Reward structure:? "(.+)"', header.comments)
        if title:
            twin_titles.setdefault(reward_file.default_name, title[1])
        opened.append((reward_file, header, title))
    named = defaultdict(list)
    for reward_file, header, title in opened:
        default = reward_file.default_name
        name = title[1] if title else twin_titles.get(default, default)
        named[name].append((reward_file, header))
    return named


def _check_ownership(parts: list[tuple[RewardFile, Header]]) -> None:
    remedy = "move the files of each export to a folder of their own"
    seen: dict[bool, RewardFile] = {}
    for reward_file, _ in parts:
        if reward_file.rival is not None:
            raise _Ambiguous(
                f"{reward_file.path.name} may belong to {reward_file.rival.name}; {remedy}"
            )
        if (other := seen.setdefault(reward_file.for_states, reward_file)) is not reward_file:
            raise _Ambiguous(
                f"{other.path.name} and {reward_file.path.name} both define it; {remedy}"
            )


def _listing(header: Header, size: int, indices: int, from_storm: bool) -> Listing:
    if from_storm:
        found = header.listing(indices, after=0)
    else:
        counts = header.counts("the numbers of states and rewards")
        if counts[0] != size:
            problem = f"it is for {counts[0]:,} states, but the .tra file has {size:,}"
            raise header.file.fault(problem, header.line)
        found = header.listing(indices, after=header.line, promised=counts[-1])
    found.entries.check_states(size, header.file)
    _, _, low, high, lines = found.entries
    if (low > high).any():
        raise header.file.fault("the ends of this interval are swapped", lines[low > high][0])
    return found


def _repeated(file: InputFile, line: int) -> Exception:
    return file.fault("an earlier line gives a reward for the same place; join the two", line)


def _in_states(file: InputFile, found: Listing, size: int) -> Floats:
    states, _, low, high, lines = found.entries
    if (again := ranks_of(found.entries.pair_keys(size)) > 0).any():
        raise _repeated(file, lines[again][0])
    amounts = np.zeros((2, size))
    amounts[:, states] = low, high
    return amounts


def _in_entries(file: InputFile, found: Listing, model: Listing, size: int) -> Floats:
    """The amount for each of the model's entries.

    Parallel entries are told apart by their actions, if the file of rewards names any, and
    otherwise by their order.
    """
    lines = found.entries.lines
    keys, wanted = model.entries.pair_keys(size), found.entries.pair_keys(size)
    if model.choices.any() or found.choices.any():
        both = np.concatenate([model.choice_keys(), found.choice_keys()])
        targets = np.concatenate([model.entries.targets, found.entries.targets])
        by_choice = pair_keys(np.unique(both, return_inverse=True)[1], targets, size)
        keys, wanted = np.split(by_choice, [len(keys)])
    by_action = found.actions.any() and model.actions.any()
    if by_action:
        numbers = {name: number for number, name in enumerate(model.action_names)}
        theirs = np.array([numbers.get(name, len(numbers)) for name in found.action_names])
        _, places = np.unique(np.concatenate([keys, wanted]), return_inverse=True)
        actions = np.concatenate([model.actions, theirs[found.actions]])
        keys, wanted = np.split(places * (len(numbers) + 1) + actions, [len(keys)])

    order = np.argsort(keys, kind="stable")
    first, last = (np.searchsorted(keys[order], wanted, side) for side in ("left", "right"))
    if (first == last).any():
        raise file.fault("the .tra file has no such transition", lines[first == last][0])
    at = first + ranks_of(wanted)
    if (at >= last).any():
        raise _repeated(file, lines[at >= last][0])
    amounts, is_listed = np.zeros((2, len(keys))), np.zeros(len(keys), bool)
    amounts[:, order[at]] = found.entries.low, found.entries.high
    is_listed[order[at]] = True

    # What remains are the parallel entries that outnumber their lines of rewards.
    first_parallel = order[np.searchsorted(keys[order], keys)]

    def count_among_parallel(holds: Mask) -> Integers:
        return np.bincount(first_parallel[holds], minlength=len(keys))[first_parallel]

    left_out = ~is_listed & is_listed[first_parallel]
    # Lines of one action, or of none, only add up, so a single reward is for them all.
    has_one_line = count_among_parallel(is_listed) == 1
    has_one_action = count_among_parallel(model.actions != model.actions[first_parallel]) == 0
    shared = left_out & has_one_line & has_one_action
    amounts[:, shared] = amounts[:, first_parallel[shared]]
    in_doubt = count_among_parallel(left_out & ~shared) > 0
    if in_doubt.any():
        _check_first_actions_earn(file, model, in_doubt, is_listed | shared)
    return amounts


def _check_first_actions_earn(file: InputFile, model: Listing, in_doubt: Mask, earns: Mask) -> None:
    """PRISM omits rewards of zero, and gives a line that it imports to the first parallel action.

    That is followed unless the rest of the model speaks against it: an action gets a reward
    although it has no name or earns nothing elsewhere, or gets none although it earns elsewhere.
    """
    actions = model.actions
    unrewarded = np.append(actions[~in_doubt & ~earns], 0)
    rewarded = actions[~in_doubt & earns]
    odd = in_doubt & np.where(earns, np.isin(actions, unrewarded), np.isin(actions, rewarded))
    if odd.any():
        state, target = model.entries.sources[odd][0], model.entries.targets[odd][0]
        raise _Ambiguous(
            f"{file.path.name} doesn't say which of the actions from state {state} to state "
            f"{target} earn it; end each of its lines with the action, or read the PRISM program"
        )
