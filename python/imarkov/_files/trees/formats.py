"""Which reader a fault tree needs, and what the caller asks of it."""

import math
from collections.abc import Sequence
from pathlib import Path

from ..._base.errors import ModelError
from ..._base.scalars import interval_ends, number
from ..._input.labelled import by_name
from ..._sets.widening import checked_widening, one_minus
from ..compression import format_of
from ..input_file import InputFile, shortened
from . import galileo, open_psa
from .estimates import Stretch
from .source import FaultTree, Request

GALILEO, OPEN_PSA = ".dft", ".xml"
_TRUTHS = {"true": 1.0, "false": 0.0}


def is_tree(path: Path) -> bool:
    return format_of(path) in (GALILEO, OPEN_PSA)


def read_tree(
    files: Sequence[InputFile],
    *,
    relative: float | None,
    factor: float | None,
    ranges: object,
    top: str | None,
) -> FaultTree:
    if not isinstance(top, str | None):
        raise ModelError(f"top is {top!r}; give the name of a gate")
    request = Request(_stretch(relative, factor), _ranges(ranges), _constants(files[0]), top)
    if format_of(files[0].path) == GALILEO:
        return galileo.read(files[0], request)
    return open_psa.read(files, request)


def _stretch(relative: float | None, factor: float | None) -> Stretch:
    relative, factor = checked_widening(relative, factor)
    return Stretch(1.0, one_minus(relative), 1 + relative) if relative else Stretch(factor or 1.0)


def _ranges(given: object) -> dict[str, tuple[float, float]]:
    if (named := {} if given is None else by_name("ranges", given)) is None:
        raise ModelError(f"ranges is {given!r}; give a dict such as {{'pump': (1e-6, 3e-6)}}")
    ranges = {}
    for name, value in named.items():
        low, high = ranges[str(name)] = interval_ends(f"the range of {name!r}", value)
        if not -math.inf < low <= high < math.inf:
            raise ModelError(
                f"the range of {name!r} is {value!r}; give finite ends, the lower first"
            )
    return ranges


def _constants(file: InputFile) -> dict[str, float]:
    if isinstance(file.constants, str):
        settings = (each.partition("=") for each in file.constants.split(",") if each.strip())
        return {name.strip(): _constant(name.strip(), value) for name, _, value in settings}
    if not hasattr(given := file.constants or {}, "items"):
        raise file.fault("give the constants as a dict, or as text such as 'N=16,p=0.1'")
    return {str(name): _constant(name, value) for name, value in given.items()}


def _constant(name: object, value: object) -> float:
    try:
        if not isinstance(value, str):
            result = number("a constant", value)
        elif (result := _TRUTHS.get(value.strip().lower(), math.nan)) not in (0, 1):
            result = float(value)
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        problem = f"the constant {name!r} is {shortened(value)}"
        raise ModelError(f"{problem}; give one finite number, True or False")
    return result
