"""What a heading says about its column."""

import enum
import re
from dataclasses import dataclass
from functools import lru_cache

from ..._base.messages import Message, Option
from ..._input.labelled import SOURCE_WORDS, TARGET_WORDS
from .numbers import PLUS_MINUS
from .units import NO_UNIT, Unit, per, plain_text, units_in

ADVICE = Message(
    "the headings are 'from', 'to', and 'rate' or 'lower rate' and 'upper rate', with "
    "'probability' for 'rate' in discrete time; name other ones as in ",
    Option("columns", {"from": "von"}),
)
_LONGEST = 100
_WORD = re.compile(r"\w+|±")


class Role(enum.Enum):
    FROM = "from"
    TO = "to"
    ACTION = "action"
    VALUE = "rate"
    LOWER = "lower"
    UPPER = "upper"
    FACTOR = "error factor"
    MARGIN = "±"
    UNIT = "unit"


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text))


_NAMES = {Role.FROM: SOURCE_WORDS, Role.TO: TARGET_WORDS}
#: These name a state only beside the word "state".
_STATE_NAMES = {Role.FROM: _words("start current"), Role.TO: _words("end")}
_ACTIONS = [_words("action"), _words("actions")]
#: The headings of CRAAM's tables.
_RUN_TOGETHER = {"idstatefrom": "from", "idaction": "action", "idstateto": "to"}
_ENDS = {
    Role.LOWER: _words("lower low lo min minimum lb"),
    Role.UPPER: _words("upper high hi max maximum ub"),
}
_KINDS = {
    False: _words("rate rates lambda λ intensity"),
    True: _words("probability probabilities prob"),
}
_END_WORDS, _KIND_WORDS = (frozenset().union(*table.values()) for table in (_ENDS, _KINDS))
_CENTRES = _words("value mean median nominal typical estimate est")
_FILLERS = _CENTRES | _words("state states transition bound limit best point ci confidence of the")
_FACTORS = [_words("error factor"), _words("ef"), _words("uncertainty factor")]
_UNITS = [_words(text) for text in ("unit", "units", "uom", "time unit")]
#: A column under one of these words is no part of the model.
_COSTS = _words("cost costs price reward")
_NOTES = _words("note notes comment comments remark remarks description source reference ref")
_IDS = _words("id no nr index code")
#: Numbers under such a heading bear on the values, in a way that it doesn't say. Matched without
#: points, and with a space around each word.
_SPREAD = re.compile(
    r"fa[ck]t[oe]u?r|uncertain|toler|deviat|varia[nt]|percentile|quantile|confiden|worst|±"
    r"| (err(or)?|tol|ef|ci|[lu]cl|s[de]|st(de?|andard)(dev|err|v)?|sigma|σ|cv|margin|spread|range"
    r"|multiplier|scale|exponent)\d* "
)
#: Left over beside the unit, these may change the size of the numbers. A year doesn't.
_SCALING = re.compile(
    r"\b(?!(19|20)\d\d\b)\d|\bx\d|[/^]|\b(per|x|times|hundreds?|thousands?|[mb]illions?|mio"
    r"|log\d*|ln|ppb|bps|mt[bt][fr])\b"
)
_QUANTILE = re.compile(r"(?<![\w.^-])(\d{1,2}([.,]\d+)? *(%|th\b)|[pq] ?\d\d\b)")
_BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
#: Beside "rate", a unit of time alone says what it is per; but "(min)" is an end.
_BARE_TIME = re.compile(r"(?<=[(\[])(?:1 )?(?!min\b)(\w+)(?=[)\]])|\bin (\w+)|\b(?!min)(h|\w\w+)$")
_KNOWN = _FILLERS | _END_WORDS | _KIND_WORDS | _words("failure failures events repairs p q mu μ ±")


@dataclass(frozen=True)
class Heading:
    text: str
    #: Without the unit and the percentile.
    words: frozenset[str] = frozenset()
    #: Those of them that stand outside brackets.
    name: frozenset[str] = frozenset()
    unit: Unit = NO_UNIT
    #: Whether it seems to give a scale that wasn't understood.
    has_unread_scale: bool = False
    #: Whether it speaks of uncertainty.
    is_spread: bool = False
    #: The `words` as they are written.
    order: tuple[str, ...] = ()

    @property
    def discrete(self) -> bool | None:
        kinds = [discrete for discrete, words in _KINDS.items() if words & self.words]
        return kinds[0] if len(kinds) == 1 else None

    @property
    def is_unclear(self) -> bool:
        """Whether it has a scale, or words in brackets that could be a unit, that weren't understood.

        Probabilities show a wrong scale by their sums.
        """
        is_strange = self.words - self.name - _KNOWN or "in" in self.name
        return not self.discrete and (self.has_unread_scale or bool(is_strange))

    @property
    def is_cost(self) -> bool:
        return bool(self.name & _COSTS)

    @property
    def is_note(self) -> bool:
        return bool(self.name & _NOTES)

    @property
    def is_aside(self) -> bool:
        return self.is_cost or bool(self.name & (_NOTES | _IDS) and not self.words & _END_WORDS)

    @property
    def qualifiers(self) -> frozenset[str]:
        """The words that say what is measured, as 'failure' in 'lower failure rate'."""
        return self.name - _FILLERS - _END_WORDS - _KIND_WORDS

    @property
    def role(self) -> Role | None:
        """The role that the heading suggests. Other columns decide whether it gets it."""
        for role, words in _NAMES.items():
            words = words | _STATE_NAMES[role] if "state" in self.name else words
            if (own := self.name - _words("state states name node transition")) and own <= words:
                return role
        if self.name - _words("name id") in _ACTIONS:
            return Role.ACTION
        if self.is_aside:
            return None
        plain = self.words - _FILLERS - _KIND_WORDS
        if plain in _FACTORS:
            return Role.FACTOR
        if "±" in plain:
            return Role.MARGIN
        if plain in _UNITS:
            return Role.UNIT
        if ends := [role for role, words in _ENDS.items() if words & self.words]:
            return ends[0] if len(ends) == 1 else None
        if self.is_spread:
            return None
        is_bare = not self.qualifiers and (self.words & _CENTRES or self.unit.time)
        return Role.VALUE if self.discrete is not None or is_bare else None


def empty_cell(role: Role) -> str:
    return f"the {role.value!r} cell is empty; fill it in, or remove the row"


def kinds_in(text: str) -> set[bool]:
    """Whether time is discrete, by each word of `text` that says."""
    return {discrete for discrete, telling in _KINDS.items() if telling & _words(text.lower())}


def heading_of(cell: object) -> Heading:
    if not isinstance(cell, str) or len(cell) > _LONGEST:
        return Heading(str(cell)[:_LONGEST])
    return _parsed(cell.strip())


@lru_cache(4096)
def _parsed(cell: str) -> Heading:
    # Words may be joined by capitals or underscores, but the k of kHz is no word.
    text = plain_text(re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", cell.lstrip("'#")))
    text = _RUN_TOGETHER.get(text, text)
    text = PLUS_MINUS.sub(" ± ", re.sub(r"best[ -]fit", "best", text)).replace("%", " %")
    text, quantiles = _QUANTILE.subn(" ", text)
    units, rest = units_in(" ".join(text.split()))
    if _words(rest) & _KIND_WORDS:
        rest = _BARE_TIME.sub(lambda match: _taken(match, units), rest)
    times, scales = {u.time for u in units} - {None}, {u.scale for u in units} - {1}
    has_prefix = re.search(r"\b[kmgμ](hz|fit)\b|μ/|1/rate", text)
    return Heading(
        cell,
        words=_words(rest),
        order=tuple(_WORD.findall(rest)),
        name=_words(_BRACKETS.sub(" ", rest)),
        unit=Unit(min(scales, default=NO_UNIT.scale), next(iter(times), None)),
        has_unread_scale=len(times) > 1
        or len(scales) > 1
        or bool(_SCALING.search(rest) or has_prefix),
        is_spread=bool(
            quantiles or _SPREAD.search(" " + re.sub(r"[^\w±]", " ", rest.replace(".", "")) + " ")
        ),
    )


def _taken(match: re.Match[str], units: list[Unit]) -> str:
    """Moves a match of `_BARE_TIME` to `units`, if it is a unit of time."""
    if unit := per(match[match.lastindex or 0]):
        units.append(unit)
    return " " if unit else match[0]
