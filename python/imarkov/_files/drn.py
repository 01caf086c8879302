"""Storm's DRN format, precise and interval."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from .._base.errors import ModelError
from .._base.scalars import number
from .cells import read_name
from .contents import Contents, Entries, FileChoices, FileReward
from .definitions import TAG, Definitions
from .explicit import IS_DISCRETE, action_name
from .input_file import InputFile, numbered_lines, shortened
from .reward_names import with_default_names
from .scanning import scan_drn
from .ten_digits import outward, outward_entries

_EXPORTER = re.compile(r"^//\s*(?:Exported|Written)\s+by\s+(\w+)", re.MULTILINE | re.IGNORECASE)
#: How the files of imarkov 0.1 start. They name no writer.
_FIRST_RELEASE = re.compile(
    r"@type: [CD]TMC\n@value_type: double(-interval)?\n@parameters\n\n@reward_models\n(.*\S)?\n"
    r"@nr_states\n\d+\n@nr_choices\n\d+\n@model\n"
)
_LOST_BY_PRISM = (
    "PRISM's DRN export keeps only the reward of each state's first transition; read the PRISM "
    "program, or export .tra and .trew files"
)
_AVERAGED_BY_STORM = (
    "Storm's DRN export averages the rewards of a state's actions, which is right only at precise "
    "rates; read the PRISM program, or PRISM's .tra and .trew files"
)
#: The format numbers its states, so their names go in comments, which Storm skips.
NAME = "// name: "
SIGNATURE = "// Written by imarkov"
#: Before each defining row, which is a list in JSON.
DEFINITION = "// imarkov: "
_BRACKETS = r"\[(?:[^\[\]]|\[[^\[\]]*\])*+\]"
_TOKEN = re.compile(rf'!?{_BRACKETS}|"[^"]*"|\S+')
_VALUE = re.compile(r"\[[^\[\]]*\]|[^,\s]+")
#: Exit rates are redundant, and older versions of Storm wrote six digits.
_EXIT_RATE_TOLERANCE = 1e-4
#: What Storm writes for a choice without an action.
_NO_ACTION = "__NOLABEL__"


def read(file: InputFile) -> Contents:
    text = file.text()
    sections, last = _sections(file, text)
    line, model = sections.get("@type", (1, ""))
    if model.lower() not in IS_DISCRETE:
        raise file.fault(f"the @type is {shortened(model)}; give a DTMC, a CTMC or an MDP", line)
    has_choices = model.lower().endswith("mdp")
    discrete = file.is_discrete(IS_DISCRETE[model.lower()], line=line)
    for section in ("@parameters", "@placeholders"):
        if sections.get(section, (0, ""))[1]:
            problem = f"the model has {section}; give them values in Storm, and export it again"
            raise file.fault(problem, sections[section][0])
    with file.scanning():
        scanned = scan_drn(text, last)
    header = text[: end.start() if (end := re.search(r"(?m)^[^\S\n]*@model\s*$", text)) else 0]
    entries = Entries.of(scanned.entries)
    body = _Body(header, sections.get("@reward_models", (0, ""))[1], has_choices=has_choices)
    for line, other in scanned.other_lines:
        try:
            body.read(line, other)
        except ModelError as error:
            raise file.fault(error, line) from None

    size, (line, promised) = len(body.lines), sections.get("@nr_states", (last, "missing"))
    if promised != str(size) or not size:
        problem = f"@nr_states is {shortened(promised)}, but {size:,} states follow"
        raise file.fault(f"{problem}; the file is cut short or was edited", line)
    entries.check_states(size, file)
    choices = None
    if len(body.owners) > size:
        choices = FileChoices.named(np.array(body.owners, np.int32), body.actions)
        choice_of = np.searchsorted(body.choice_lines, entries.lines).astype(np.int32) - 1
        entries = entries._replace(sources=choice_of)
    body.check_rows(file, entries, discrete=discrete)
    labels = file.masks(body.labels, size)
    if body.names and len(set(body.names.values())) != size:
        raise file.fault(
            f"its comments give {len(set(body.names.values())):,} distinct names for {size:,} "
            f"states; give each state a '{NAME}' line of its own, or delete them all"
        )
    states = list(body.names.values()) or range(size)
    if len(set(body.reward_names)) < len(body.reward_names):
        problem = "two of the @reward_models have the same name; rename one"
        raise file.fault(problem, sections["@reward_models"][0])
    if len(body.reward_names) * len(body.owners) > len(text):
        raise file.fault("the states don't list the @reward_models", sections["@reward_models"][0])
    writer = _writer(text, header)
    rewards = body.rewards(entries, discrete=discrete, has_ten_digits=writer == "storm")
    if writer == "storm":
        entries = outward_entries(entries, discrete=discrete)
    rewards = [_as_written_by(writer, reward, entries, has_choices) for reward in rewards]
    contents = Contents(discrete, states, entries, labels, rewards, choices=choices)
    return _defined(contents, header, file) if SIGNATURE in header else contents


def _defined(contents: Contents, header: str, file: InputFile) -> Contents:
    """With the definitions in the comments of a file that `write` saved."""
    definitions = Definitions(file, lambda cell: number("the value", cell))
    for line, text in numbered_lines(header):
        if text.startswith(DEFINITION):
            try:
                row = json.loads(text.removeprefix(DEFINITION))
            except (ValueError, RecursionError):
                row = None
            if not (isinstance(row, list) and row and str(row[0]).startswith(TAG)):
                raise file.fault("this definition is damaged; restore it, or delete it", line)
            definitions.add(line, row)
    return definitions.applied(contents)


def _writer(text: str, header: str) -> str:
    """The tool that wrote the file, or "" if it doesn't say."""
    if match := _EXPORTER.search(header):
        return match[1].lower()
    return "imarkov" if _FIRST_RELEASE.match(text) else ""


def _as_written_by(
    writer: str, reward: FileReward, entries: Entries, has_choices: bool
) -> FileReward:
    """The format has one reward for all the transitions of a state, where a program has many."""
    if writer == "imarkov":
        return reward
    if writer != "prism":
        return reward._replace(only_precise=_AVERAGED_BY_STORM)
    is_whole = has_choices or len(entries.sources) == reward.states.shape[1]
    on_transitions = reward.entries is not None or reward.actions is not None
    # A reward that is zero everywhere was on other transitions than the first ones.
    if not is_whole and (on_transitions or not reward.states.any()):
        return reward._replace(unusable=_LOST_BY_PRISM)
    return reward


def _sections(file: InputFile, text: str) -> tuple[dict[str, tuple[int, str]], int]:
    """The line and the text of each section of the header, and the line of @model."""
    sections: dict[str, tuple[int, list[str]]] = {}
    words: list[str] | None = None
    for line, content in numbered_lines(text):
        if content == "@model":
            return {
                name: (at, " ".join(said).strip()) for name, (at, said) in sections.items()
            }, line
        if content.startswith("@"):
            name, _, value = content.partition(":")
            sections[name.strip()] = (line, words := [value])
        elif not content.startswith("//"):
            if words is None:
                raise file.fault(f"expected @type, but found {shortened(content)}", line)
            words.append(content)
    raise file.fault("there is no @model line; the file is cut short, or isn't DRN")


@lru_cache(1024)
def _interval(text: str) -> tuple[float, float]:
    try:
        ends = [float(Fraction(end) if "/" in end else end) for end in text.strip("[]").split(",")]
    except (ValueError, ZeroDivisionError, OverflowError):
        ends = []
    if len(ends) not in (1, 2) or not -np.inf < ends[0] <= ends[-1] < np.inf:
        raise ModelError(f"expected a number or [low, high], but found {shortened(text)}")
    return ends[0], ends[-1]


@lru_cache(1024)
def _action(token: str) -> Hashable:
    return action_name(token.strip('"'))


class _Body:
    """What the lines other than transitions say about the states."""

    def __init__(self, header: str, reward_models: str, *, has_choices: bool) -> None:
        self._has_choices = has_choices
        self.reward_names = reward_models.split()
        # A reward without a name is listed as an empty one, so only the spaces show its place.
        spaced = re.search(r"(?m)^[ \t]*@reward_models[ \t]*\n([^@\n]*)", header)
        self._spaced_names: list[str] | None = spaced[1].split(" ") if spaced else [""]
        self.lines: list[int] = []
        #: For each choice, its state, its action and where it starts. Each state has a first one.
        self.owners: list[int] = []
        self.actions: list[Hashable] = []
        self.choice_lines: list[int] = []
        self.labels: dict[str, list[int]] = defaultdict(list)
        self.names: dict[int, Hashable] = {}
        self._exits: dict[int, tuple[float, float]] = {}
        self._earned: dict[str, dict[int, list[tuple[float, float]]]] = {"state": {}, "action": {}}
        #: How many actions the last state has had so far.
        self._count = 0

    def read(self, line: int, text: str) -> None:
        state = len(self.lines) - 1
        if text.startswith("//"):
            if text.startswith(NAME + '"') and state >= 0:
                try:
                    self.names[state] = read_name(json.loads(text.removeprefix(NAME)))
                except ValueError:
                    raise ModelError("the state's name isn't a string in quotes") from None
            return
        # Most lines need no more than a split, which is far quicker.
        tokens = _TOKEN.findall(text) if "[" in text or '"' in text else text.split() or [text]
        keyword = tokens[0]
        if keyword == "state":
            state += 1
            if len(tokens) < 2 or tokens[1] != str(state):
                raise ModelError(f"expected state {state}, since states are listed in order")
            self.lines.append(line)
            self._count = 0
            self._start_choice(state, line)
        elif keyword != "action" or state < 0:
            raise ModelError(f"expected a state, an action or a transition, not {shortened(text)}")
        else:
            if self._count:
                self._start_choice(state, line)
            if len(tokens) > 1 and tokens[1][0] != "[" and tokens[1] != _NO_ACTION:
                self.actions[-1] = _action(tokens[1])
            self._count += 1
        if len(tokens) > 2 or text[-1] == "]":
            self._read_details(keyword, state, tokens[2 if keyword == "state" else 1 :])

    def _start_choice(self, state: int, line: int) -> None:
        if self._count and not self._has_choices:
            raise ModelError(
                f"state {state} has several choices, which only a decision process has; make the "
                "@type MDP, or keep one choice"
            )
        self.owners.append(state)
        self.actions.append(self._count)
        self.choice_lines.append(line)

    def _read_details(self, keyword: str, state: int, tokens: list[str]) -> None:
        earner = state if keyword == "state" else len(self.owners) - 1
        for token in tokens:
            if token[0] == "[":
                if earner in self._earned[keyword]:
                    raise ModelError("this line has two lists of rewards")
                self._earned[keyword][earner] = self._amounts(token)
            elif keyword == "state" and token[0] == "!":
                self._exits[state] = _interval(token[1:])
            elif keyword == "state":
                self.labels[token.strip('"')].append(state)

    def _amounts(self, token: str) -> list[tuple[float, float]]:
        amounts = [_interval(value) for value in _VALUE.findall(token[1:-1])]
        if self._spaced_names is not None:
            self._name_rewards(self._spaced_names, len(amounts))
        if len(amounts) != len(self.reward_names) or token[-1] != "]":
            expected = len(self.reward_names)
            raise ModelError(f"{shortened(token)} doesn't give the {expected} @reward_models")
        return amounts

    def _name_rewards(self, spaced_names: list[str], count: int) -> None:
        """The first list of amounts shows how many rewards there are."""
        self._spaced_names = None
        listed = spaced_names[:count] if self.reward_names else [""] * count
        if len(listed) == count and [name for name in listed if name] == self.reward_names:
            self.reward_names = with_default_names(listed)

    def check_rows(self, file: InputFile, entries: Entries, *, discrete: bool) -> None:
        size = len(self.owners)
        sums = np.array(
            [np.bincount(entries.sources, end, size) for end in (entries.low, entries.high)]
        ).T
        if discrete and not (listed := np.bincount(entries.sources, minlength=size)).all():
            state = self.owners[choice := int(np.argmin(listed))]
            action = self.actions[choice]
            lacking = "has" if size == len(self.lines) else f"has the action {action!r} with"
            problem = f"state {state} {lacking} no transitions; give it the self-loop '{state} : 1'"
            raise file.fault(problem, self.choice_lines[choice])
        states, exits = list(self._exits), np.array(list(self._exits.values())).reshape(-1, 2)
        fits = np.isclose(sums[states], exits, rtol=_EXIT_RATE_TOLERANCE, atol=0).all(axis=1)
        if not discrete and not fits.all():
            state = states[np.argmin(fits)]
            problem = f"the rates of state {state} don't sum to its exit rate"
            raise file.fault(f"{problem}; a transition is lost or edited", self.lines[state])

    def rewards(
        self, entries: Entries, *, discrete: bool, has_ten_digits: bool
    ) -> list[FileReward]:
        staying, acting = (
            np.zeros((len(self.reward_names), 2, len(earners)))
            for earners in (self.lines, self.owners)
        )
        for table, earned in zip((staying, acting), self._earned.values(), strict=True):
            if earned and self.reward_names:
                table[..., list(earned)] = np.moveaxis(np.array([*earned.values()]), 0, -1)
        rewards = []
        for name, stay, act in zip(self.reward_names, staying, acting, strict=True):
            if has_ten_digits:
                stay, act = outward(stay), outward(act)
            if not act.any():
                rewards.append(FileReward(name, stay))
            elif discrete:
                rewards.append(FileReward(name, stay, actions=act))
            else:
                rewards.append(FileReward(name, stay, entries=act[:, entries.sources]))
        return rewards
