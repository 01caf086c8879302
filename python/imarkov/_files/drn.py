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
from .contents import Contents, Entries, FileReward
from .definitions import TAG, Definitions
from .explicit import IS_DISCRETE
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


def read(file: InputFile) -> Contents:
    text = file.text()
    sections, last = _sections(file, text)
    line, model = sections.get("@type", (1, ""))
    if model.lower() not in IS_DISCRETE:
        raise file.fault(f"the @type is {shortened(model)}; only DTMC and CTMC are chains", line)
    discrete = file.is_discrete(IS_DISCRETE[model.lower()], line=line)
    for section in ("@parameters", "@placeholders"):
        if sections.get(section, (0, ""))[1]:
            problem = f"the model has {section}; give them values in Storm, and export it again"
            raise file.fault(problem, sections[section][0])
    with file.scanning():
        scanned = scan_drn(text, last)
    header = text[: end.start() if (end := re.search(r"(?m)^[^\S\n]*@model\s*$", text)) else 0]
    entries = Entries.of(scanned.entries)
    body = _Body(header, sections.get("@reward_models", (0, ""))[1])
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
    if len(body.reward_names) * size > len(text):
        raise file.fault("the states don't list the @reward_models", sections["@reward_models"][0])
    writer = _writer(text, header)
    rewards = body.rewards(entries, discrete=discrete, has_ten_digits=writer == "storm")
    if writer == "storm":
        entries = outward_entries(entries, discrete=discrete)
    has_choices = model.lower().endswith("mdp")
    rewards = [_as_written_by(writer, reward, entries, has_choices) for reward in rewards]
    contents = Contents(discrete, states, entries, labels, rewards)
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


class _Body:
    """What the lines other than transitions say about the states."""

    def __init__(self, header: str, reward_models: str) -> None:
        self.reward_names = reward_models.split()
        # A reward without a name is listed as an empty one, so only the spaces show its place.
        spaced = re.search(r"(?m)^[ \t]*@reward_models[ \t]*\n([^@\n]*)", header)
        self._spaced_names: list[str] | None = spaced[1].split(" ") if spaced else [""]
        self.lines: list[int] = []
        self.labels: dict[str, list[int]] = defaultdict(list)
        self.names: dict[int, Hashable] = {}
        self._exits: dict[int, tuple[float, float]] = {}
        self._earned: dict[str, dict[int, list[tuple[float, float]]]] = {"state": {}, "action": {}}
        self._acting = -1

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
        elif keyword != "action" or state < 0:
            raise ModelError(f"expected a state, an action or a transition, not {shortened(text)}")
        elif self._acting == state:
            raise ModelError(
                f"state {state} has several choices, so this is a decision process and not a "
                "chain; fix one choice for each state"
            )
        else:
            self._acting = state
        if len(tokens) > 2 or text[-1] == "]":
            self._read_details(keyword, state, tokens[2 if keyword == "state" else 1 :])

    def _read_details(self, keyword: str, state: int, tokens: list[str]) -> None:
        for token in tokens:
            if token[0] == "[":
                if state in self._earned[keyword]:
                    raise ModelError("this line has two lists of rewards")
                self._earned[keyword][state] = self._amounts(token)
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
        size = len(self.lines)
        sums = np.array(
            [np.bincount(entries.sources, end, size) for end in (entries.low, entries.high)]
        ).T
        if discrete and not (listed := np.bincount(entries.sources, minlength=size)).all():
            state = int(np.argmin(listed))
            problem = f"state {state} has no transitions; give it the self-loop '{state} : 1'"
            raise file.fault(problem, self.lines[state])
        states, exits = list(self._exits), np.array(list(self._exits.values())).reshape(-1, 2)
        fits = np.isclose(sums[states], exits, rtol=_EXIT_RATE_TOLERANCE, atol=0).all(axis=1)
        if not discrete and not fits.all():
            state = states[np.argmin(fits)]
            problem = f"the rates of state {state} don't sum to its exit rate"
            raise file.fault(f"{problem}; a transition is lost or edited", self.lines[state])

    def rewards(
        self, entries: Entries, *, discrete: bool, has_ten_digits: bool
    ) -> list[FileReward]:
        staying, acting = np.zeros((2, len(self.reward_names), 2, len(self.lines)))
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
