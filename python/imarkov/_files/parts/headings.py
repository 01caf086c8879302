"""What a heading in a list of parts says about its column."""

import enum
import re
from dataclasses import replace
from typing import NamedTuple

from ..tables.headings import Heading, Role, heading_of
from ..tables.units import NO_UNIT, Unit, duration


class Field(enum.Enum):
    NAME = "name"
    RATE = "rate"
    MTTF = "mttf"
    PROBABILITY = "probability"
    DETECTED = "detected rate"
    REPAIR = "repair rate"
    MTTR = "mttr"
    INTERVAL = "test interval"
    OFFSET = "offset"
    COVERAGE = "coverage"


FAILURES = (Field.RATE, Field.MTTF, Field.PROBABILITY)
TIMES = (Field.MTTF, Field.MTTR, Field.INTERVAL, Field.OFFSET)
FRACTIONS = (Field.PROBABILITY, Field.COVERAGE)
ASPECTS = (Role.LOWER, Role.UPPER, Role.FACTOR, Role.MARGIN, Role.UNIT)
PER_DEMAND = Unit(time="demand")


class PartRole(NamedTuple):
    #: None for a column such as "error factor", which goes with each row's failure.
    field: Field | None
    aspect: Role = Role.VALUE

    @property
    def value(self) -> str:
        if self.field is None or self.aspect is Role.VALUE:
            return str((self.field or self.aspect).value)
        words = [self.field.value, self.aspect.value]
        return " ".join(reversed(words) if self.aspect in (Role.LOWER, Role.UPPER) else words)


NAME = PartRole(Field.NAME)
ROLES = {
    role.value: role
    for role in (
        *map(PartRole, Field),
        *(PartRole(None, aspect) for aspect in ASPECTS),
        *(PartRole(field, aspect) for field in list(Field)[1:] for aspect in ASPECTS),
    )
}

#: From the likeliest.
_NAMES = ("name", "tag", "component", "part", "event", "item", "equipment", "device", "id")
_WITH_NAMES = {"basic", "no", "nr", "number", "code", "components", "parts", "element"}
_RATE = "(rates?|lambda|λ)"
#: The words of each field's heading, without those of its aspect and its unit.
_FIELDS = {
    field: re.compile(pattern)
    for field, pattern in {
        Field.RATE: rf"(dangerous )?(undetected )?(fail(ure)? )?({_RATE} ?)+(d?u)?|failures|fr|du",
        Field.MTTF: r"mt[tb]f ?d?|time (to|between) failures?",
        Field.PROBABILITY: r"(fail(ure)? )?prob(ability)?( failure)?( on demand)?",
        Field.DETECTED: rf"(dangerous )?detected (failure )?{_RATE}|{_RATE} ?dd|dd",
        Field.REPAIR: rf"(repair|restoration) {_RATE}( mu| μ)?|mu|μ|repairs",
        Field.MTTR: r"mttr|mrt|(repair|restoration) time|time to (repair|restore|restoration)",
        Field.INTERVAL: r"(proof )?test (interval|period)|p?ti|t1",
        Field.OFFSET: r"(proof )?(test )?offset|(time to )?first test",
        Field.COVERAGE: r"(proof )?(test )?coverage|ptc",
    }.items()
}
_FILLERS = re.compile(
    r"\b(mean|median|nominal|typical|estimate|est|value|best|point|bound|limit|of|the|in)\b"
)
_ASPECTS = {
    aspect: re.compile(pattern)
    for aspect, pattern in {
        Role.FACTOR: r"\b((error|uncertainty) factor|ef)\b",
        Role.MARGIN: r"±",
        Role.UNIT: r"^time units?$|\b(units?|uom)\b",
        Role.LOWER: r"\b(lower|low|lo|min|minimum|lb)\b",
        Role.UPPER: r"\b(upper|high|hi|max|maximum|ub)\b",
    }.items()
}
#: Beside a unit of time, such a word may multiply it.
_COUNT = re.compile(r"x?\d.*|(hundred|thousand|[mb]illion)s?|mio|[km]h(rs?)?")
_MINUTES = re.compile(r"([(\[]|\bin )min\b")


def name_rank(heading: Heading) -> int | None:
    """How surely the column holds the names: 0 is surest."""
    if not heading.name <= {*_NAMES, *_WITH_NAMES}:
        return None
    return next((rank for rank, word in enumerate(_NAMES) if word in heading.name), None)


def as_time(heading: Heading) -> Heading:
    """The heading of a column of times, with their unit. A bare "min" is the lower end."""
    words = _without_minutes(heading)
    units = {unit for word in words if word != "min" and (unit := duration(word))}
    if len(words) < len(heading.order):
        units.add(duration("min") or NO_UNIT)
    # "MTTR / h" is a time in hours.
    if heading.unit.time and "/" in heading.text and "1/" not in heading.text:
        units.add(heading.unit._replace(is_duration=True))
    elif heading.unit != NO_UNIT:
        return replace(heading, has_unread_scale=True)
    is_scaled = any(unit.scale != 1 for unit in units) or any(map(_COUNT.fullmatch, words))
    is_unread = len(units) > 1 or is_scaled
    return replace(heading, unit=min(units, default=NO_UNIT), has_unread_scale=is_unread)


def _without_minutes(heading: Heading) -> list[str]:
    words = list(heading.order)
    if _MINUTES.search(heading.text.lower()) and "min" in words:
        del words[len(words) - 1 - words[::-1].index("min")]
    return words


def role_of(heading: Heading) -> PartRole | None:
    """Every word must be understood, since "safe failure rate" is no rate of ours."""
    untimed = [
        word
        for word in _without_minutes(heading)
        if word == "min" or not (duration(word) or _COUNT.fullmatch(word))
    ]
    for words, fields in ((untimed, TIMES), (heading.order, _FIELDS.keys() - set(TIMES))):
        aspect, rest = _aspect(" ".join(words))
        # A heading may give a symbol too, as in "Mean time to repair (MTTR)".
        for field in (field for field in _FIELDS if field in fields):
            if rest and not _says_more(_FIELDS[field], rest):
                is_chance = field is Field.RATE and heading.unit.time == PER_DEMAND.time
                return _unless_spread(heading, Field.PROBABILITY if is_chance else field, aspect)
    if rest or not (heading.order or heading.unit.time):
        return None
    if aspect is Role.VALUE:
        return _unless_spread(heading, Field.RATE if heading.unit.time else None, aspect)
    return PartRole(None, aspect)


def _unless_spread(heading: Heading, field: Field | None, aspect: Role) -> PartRole | None:
    return None if heading.is_spread and aspect is Role.VALUE else PartRole(field, aspect)


def _says_more(field: re.Pattern[str], words: str) -> bool:
    return not re.fullmatch(f"(?:{field.pattern})(?: (?:{field.pattern}))?", words)


def _aspect(words: str) -> tuple[Role, str]:
    """The aspect that some words name, and the words that are left."""
    found = next((aspect for aspect, told in _ASPECTS.items() if told.search(words)), Role.VALUE)
    rest = words if found is Role.VALUE else _ASPECTS[found].sub(" ", words)
    return found, " ".join(_FILLERS.sub(" ", rest).split())


def suggested(cell: object) -> PartRole | None:
    heading = heading_of(cell)
    return NAME if name_rank(heading) is not None else role_of(heading)
