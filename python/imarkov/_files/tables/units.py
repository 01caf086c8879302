"""The units in which tables give their values: a scale, a unit of time, or both."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.durations import SECONDS
from ..._base.errors import ModelError
from ..scanning import shift_point

_HOUR, _DAY, _YEAR = (Fraction(SECONDS[unit]) for unit in ("h", "d", "y"))
#: The seconds in each unit of time, by its spellings.
_TIMES = {
    spelling: seconds
    for spellings, seconds in {
        "ms millisecond milliseconds": Fraction(1, 1000),
        "s sec secs second seconds": Fraction(1),
        "min mins minute minutes": _HOUR / 60,
        "h hr hrs hour hours": _HOUR,
        "d day days": _DAY,
        "wk week weeks": 7 * _DAY,
        "mo month months": _YEAR / 12,
        "y a yr yrs year years annum": _YEAR,
    }.items()
    for spelling in spellings.split()
}
COUNTS = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}


class Unit(NamedTuple):
    """A number in this unit stands for `scale` times itself, per `time`."""

    scale: Fraction = Fraction(1)
    #: The seconds in it, or its name if that isn't known.
    time: Fraction | str | None = None
    #: Whether the number is a multiple of `time` instead, as a mean time is.
    is_duration: bool = False

    @property
    def is_percent(self) -> bool:
        return self.scale == PERCENT.scale

    def joined(self, other: "Unit") -> "Unit":
        """What two statements about one number come to. A scale that both give counts once."""
        scales = {self.scale, other.scale} - {1}
        if len(scales) > 1 or (self.time and other.time and self != other):
            raise ModelError(f"it has two units, {self} and {other}; keep one")
        timed = self if self.time else other
        return timed._replace(scale=scales.pop() if scales else Fraction(1))

    def to(self, seconds: Fraction | None) -> Fraction:
        """The factor that takes a number to the unit of so many `seconds`, if there is one."""
        if seconds is None or not isinstance(self.time, Fraction):
            return self.scale
        return self.scale * (self.time / seconds if self.is_duration else seconds / self.time)

    def __str__(self) -> str:
        if name := next((name for name, unit in _NAMED.items() if unit == self), None):
            return {"fit": "FIT", "fpmh": "per million hours"}.get(name, name)
        time = next((name for name, seconds in _TIMES.items() if seconds == self.time), self.time)
        if self.is_duration:
            return str(time)
        return f"{float(self.scale):g}" + (f"/{time}" if time else "")


NO_UNIT, PERCENT = Unit(), Unit(Fraction(1, 100))
_SCALES = {
    **dict.fromkeys(("%", "percent", "per cent", "pct"), PERCENT),
    **dict.fromkeys(("‰", "per mille", "permille"), Unit(Fraction(1, 1000))),
    "ppm": Unit(Fraction(1, 10**6)),
}
_NAMED = {
    **dict.fromkeys(("fit", "fits"), Unit(Fraction(1, 10**9), _HOUR)),
    "fpmh": Unit(Fraction(1, 10**6), _HOUR),
}
_PER_TIME = {
    "hz": Fraction(1),
    "hourly": _HOUR,
    "daily": _DAY,
    "weekly": _TIMES["week"],
    "monthly": _TIMES["month"],
    **dict.fromkeys(("annual", "annualised", "annualized", "yearly", "p.a."), _YEAR),
}


def _either(words: dict[str, object] | list[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_POWER = r"(?:1(?:\.0+)?)?e[-+]?\d{1,2}|10\s?\^\s?[-+]?\d{1,2}|10-\d{1,2}"
_COUNT = rf"{_POWER}|[1-9]\d{{0,2}}(?:[ ,.']\d{{3}}){{1,4}}|[1-9]\d{{0,12}}|{_either([*COUNTS])}"
_UNIT = re.compile(
    rf"""(?:
        (?P<named>{_either([*_NAMED])})
      | (?: (?P<scale>{_either([*_SCALES])}) | (?:[x*]\s?)?(?P<power>{_POWER}) )? \s*
        (?: (?P<adverb>{_either([*_PER_TIME])})
          | (?:1\s?/|/|per\b) \s* \(? (?P<count>{_COUNT})? \s* (?:(?:operating|calendar)\s|[a-z]+-(?=[a-z]))?
            (?P<time>[^\W\d]+) (?(count)\)?)
          | (?P<inverse>{_either([*_TIMES])}) \s?\^?\s?-1
        )?
    )(?![^\W_])""",
    re.VERBOSE,
)
#: Where a unit can begin: not inside a word or a number.
_START = re.compile(r"(?<![\w.,^-])[\w*]|[%‰/]")
_SUPERSCRIPTS = re.compile("[⁻⁺⁰¹²³⁴-⁹]+")


def plain_text(text: str) -> str:
    """`text` in lower case, with one spelling for signs, exponents and spaces."""
    text = unicodedata.normalize("NFKC", _SUPERSCRIPTS.sub(r"^\g<0>", text)).lower()
    text = re.sub(r"\N{MINUS SIGN}|(?<=[e^])\N{EN DASH}", "-", text).replace("**", "^")
    return " ".join(re.sub("[×·⋅]", "x", text).replace("\N{FRACTION SLASH}", "/").split())


def units_in(text: str) -> tuple[list[Unit], str]:
    """The units in `plain_text`, and what is left without them."""
    units, rest, done = [], "", 0
    for start in _START.finditer(text):
        match = _UNIT.match(text, start.start()) if start.start() >= done else None
        if match and (unit := _unit(match)):
            units.append(unit)
            before = re.sub(r"\bin $", "", text[done : match.start()])
            rest, done = f"{rest}{before} ", match.end()
    return units, rest + text[done:]


def read_unit(text: str) -> Unit | None:
    """The unit that `text` is, such as 'FIT', '[1/h]' or 'failures per million hours'."""
    units, rest = units_in(plain_text(text))
    is_all = re.fullmatch(r"[\s()\[\]]*+(failures?|events?|f)?[\s()\[\]]*", rest)
    return units[0] if len(units) == 1 and is_all else None


def per(time: str) -> Unit | None:
    """The unit of a rate, from the bare name of a unit of time."""
    return Unit(time=_TIMES[time]) if time in _TIMES else None


def duration(text: str) -> Unit | None:
    """The unit of a length of time that `text` is, such as 'hours' or '[d]'."""
    name = plain_text(text).strip("()[]. ")
    return Unit(time=_TIMES[name], is_duration=True) if name in _TIMES else None


def period(adverb: str) -> Unit | None:
    """The unit of which a word such as 'monthly' means one."""
    time = (
        None if adverb == "hz" else _PER_TIME.get(adverb.removesuffix("ly"), _PER_TIME.get(adverb))
    )
    return Unit(time=time, is_duration=True) if time else None


def _unit(match: re.Match[str]) -> Unit | None:
    if match["named"]:
        return _NAMED[match["named"]]
    scale = _SCALES.get(match["scale"], NO_UNIT).scale
    if match["power"]:
        scale = _number(match["power"])
        # "rate x 1e6" may hold millions, or rates that were multiplied by a million.
        if scale >= 1:
            return None
    time: Fraction | str | None = _PER_TIME.get(match["adverb"]) or _TIMES.get(match["inverse"])
    if word := match["time"]:
        # An unknown word is a unit of its own, such as a cycle, unless it may hide a scale.
        hides_scale = word in COUNTS or (word[0] in "kmg" and word[1:] in _TIMES)
        if word not in _TIMES and (hides_scale or len(word) < (2 if match["count"] else 3)):
            return None
        time, scale = _TIMES.get(word, word), scale / _number(match["count"] or "1")
    return None if (unit := Unit(scale, time)) == NO_UNIT else unit


def _number(text: str) -> Fraction:
    if re.fullmatch(_POWER, text):
        return Fraction(10) ** int(re.findall(r"[-+]?\d+", text)[-1])
    return Fraction(COUNTS.get(text) or int(re.sub(r"\D", "", text)))


def scaled(values: Floats, scale: Fraction) -> Floats:
    """The products. A power of ten only moves the decimal point."""
    if scale == 1:
        return values
    places = len(str(scale.numerator)) - len(str(scale.denominator))
    if scale == Fraction(10) ** places:
        return shift_point(values, places)
    with np.errstate(over="ignore"):
        return values * float(scale.numerator) / float(scale.denominator)
