"""PRISM's explicit files and Storm's older ones: a .tra file, and the files beside it."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from .._base.arrays import Indices, Mask
from .contents import Contents, Entries, FileChoices
from .explicit_rewards import read_rewards
from .headers import Header, Listing
from .input_file import InputFile, shortened
from .neighbours import Neighbours
from .valuations import valuation_type

IS_DISCRETE = {
    "dtmc": True,
    "idtmc": True,
    "mdp": True,
    "imdp": True,
    "ctmc": False,
    "ictmc": False,
}
#: Probabilities that were rounded for an export miss their sum by less than this.
_SUM_TOLERANCE = 1e-3
_INDEX = r"([0-9]{1,30})"


def read(file: InputFile) -> Contents:
    header = Header(file)
    from_storm = header.first.isalpha()
    named = re.search(r"Transitions \((\w+)\)", header.comments)
    model = header.first if from_storm else named[1] if named else ""
    if model and model.lower() not in IS_DISCRETE:
        raise file.fault(
            f"the model type {shortened(model)} is not a DTMC, a CTMC or an MDP", header.line
        )
    if from_storm:
        indices = 3 if model.lower().endswith("mdp") else 2
        listing = header.listing(indices, after=header.line)
        entries = listing.entries
        size = 1 + int(max(entries.sources.max(initial=-1), entries.targets.max(initial=-1)))
    else:
        counts = header.counts("the numbers of states and transitions")
        size, indices = counts[0], len(counts)
        listing = header.listing(indices, after=header.line, promised=counts[-1])
        entries = listing.entries
    file.check_size(size, len(entries.lines), header.line)
    entries.check_states(size, file)

    stated = IS_DISCRETE.get(model.lower(), True if indices == 3 else None)
    if stated is None and file.kind is None and _can_only_be_rates(entries):
        stated = False
    remedy = "start the file with '# Transitions (CTMC)' or '# Transitions (DTMC)'"
    contents = Contents(file.is_discrete(stated, remedy, header.line), range(size), entries)
    if indices == 3:
        contents.choices, choice_of = _choices(listing, file)
        contents.entries = entries._replace(sources=choice_of)
        # The choices tell the entries apart.
        listing = listing._replace(actions=np.zeros_like(listing.actions))
    del header
    neighbours = Neighbours(file.path)
    if path := neighbours.with_suffix(".sta"):
        contents.states = _states(Header(replace(file, path=path)), size)
    if path := neighbours.with_suffix(".lab"):
        contents.labels = _labels(Header(replace(file, path=path)), size)
    files = neighbours.reward_files()
    contents.rewards = read_rewards(file, files, listing, size, indices, from_storm=from_storm)
    if indices == 3 and not from_storm:
        # PRISM repeats the reward of a choice on each of its transitions.
        contents.rewards = [earned.on_actions_if_even(choice_of) for earned in contents.rewards]
    return contents


def action_name(text: str) -> Hashable:
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,8}", text) else text


def _choices(listing: Listing, file: InputFile) -> tuple[FileChoices, Indices]:
    """The choices, and that of each entry. One without an action is named by its index."""
    _, firsts, choice_of = np.unique(listing.choice_keys(), return_index=True, return_inverse=True)
    codes = np.zeros(len(firsts), np.int32)
    codes[choice_of[listing.actions != 0]] = listing.actions[listing.actions != 0]
    differs = (listing.actions != 0) & (listing.actions != codes[choice_of])
    if listing.choices.any() and differs.any():
        problem = "another line gives this choice another action; name them alike, or renumber it"
        raise file.fault(problem, listing.entries.lines[np.argmax(differs)])
    known = list(map(action_name, listing.action_names))
    pairs = zip(codes.tolist(), listing.choices[firsts].tolist(), strict=True)
    names = [known[code] if code else index for code, index in pairs]
    return FileChoices.named(listing.entries.sources[firsts], names), choice_of.astype(np.int32)


def _can_only_be_rates(entries: Entries) -> bool:
    """Some value is above 1 and most rows miss 1 and 100, so these aren't probabilities."""
    rows = np.unique(entries.sources)
    low, high = (np.bincount(entries.sources, end)[rows] for end in (entries.low, entries.high))

    def most_rows_miss(total: float) -> bool:
        return bool(
            np.mean((low > (1 + _SUM_TOLERANCE) * total) | (high < (1 - _SUM_TOLERANCE) * total))
            > 0.5
        )

    return (
        bool((entries.high > 1 + _SUM_TOLERANCE).any())
        and most_rows_miss(1)
        and most_rows_miss(100)
    )


def _state(header: Header, line: int, text: str, pattern: str, size: int) -> tuple[int, str]:
    """The number at the start of a line about one state, and the rest."""
    if not (match := re.fullmatch(_INDEX + pattern, text)):
        raise header.file.fault(f"can't read {shortened(text)} as a line about a state", line)
    if (state := int(match[1])) >= size:
        raise header.file.fault(f"there is no state {state}; the {size} states count from 0", line)
    return state, match[2]


def _states(header: Header, size: int) -> Sequence[Hashable]:
    fault = header.file.fault
    if not re.fullmatch(r"\(.*\)", header.first):
        raise fault("expected the names of the variables, as in (x,b)", header.line)
    variables = tuple(name.strip() for name in header.first[1:-1].split(","))
    valuation, value = valuation_type(variables), cache(_value)
    states: dict[Hashable, int] = {}
    for line, text in header.body():
        state, values = _state(header, line, text, r"\s*:\s*\((.*)\)", size)
        name = valuation(map(value, values.split(",")))
        if len(name) != len(variables):
            raise fault(f"there are {len(name)} values for {len(variables)} variables", line)
        if state != len(states) or states.setdefault(name, state) != state:
            raise fault(f"expected state {len(states)}, with values of its own", line)
    if len(states) != size:
        raise fault(f"it lists {len(states):,} states, but the .tra file has {size:,}")
    return list(states)


def _value(text: str) -> Hashable:
    text = text.strip()
    if re.fullmatch(r"-?[0-9]{1,30}", text):
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _labels(header: Header, size: int) -> dict[Hashable, Mask]:
    fault, names = header.file.fault, dict[str, str]()
    if header.first == "#DECLARATION":
        pattern = r"((?:\s.*)?)"
        for _, text in header.rest:
            if text == "#END":
                break
            names.update((name, name) for name in text.split())
        else:
            raise fault("the #DECLARATION has no #END", header.line)
    else:
        pattern, declaration = r"\s*:(.*)", _INDEX + r'="([^"]*)"'
        if re.sub(declaration, "", header.first).strip():
            raise fault('expected the labels, as in 0="init" 1="goal"', header.line)
        names = dict(declared := re.findall(declaration, header.first))
        if len(set(names.values())) < len(declared):
            raise fault("two labels have the same name or number", header.line)
    members: dict[str, list[int]] = {name: [] for name in names.values()}
    for line, text in header.body():
        state, keys = _state(header, line, text, pattern, size)
        for key in keys.split():
            if key not in names:
                raise fault(f"the label {shortened(key)} isn't declared at the top", line)
            members[names[key]].append(state)
    return header.file.masks(members, size)
