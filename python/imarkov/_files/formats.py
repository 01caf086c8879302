"""The readers and the writers. The suffix of a path decides its format."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from .._base.durations import checked_unit
from .._base.errors import ModelError
from .._base.states import States
from .._input.options import ChainOptions
from .._models.model import Model
from . import drn, drn_writing, explicit, prism
from .assembly import Widening, assembled
from .compression import format_of, uncompressed_name
from .contents import Contents
from .input_file import InputFile, as_headings
from .output import replacing
from .tables import frame, text, workbook, writing

if TYPE_CHECKING:
    from pandas import DataFrame

_READERS: dict[str, Callable[[InputFile], Contents]] = {
    **dict.fromkeys(text.SUFFIXES, text.read),
    **dict.fromkeys(workbook.SUFFIXES, workbook.read),
    ".tra": explicit.read,
    ".drn": drn.read,
    **dict.fromkeys((".prism", ".pm", ".sm", ".nm"), prism.read),
    ".jani": prism.read_jani,
}
_WRITERS: dict[str, Callable[[Model, Path], None]] = {
    ".csv": writing.write_text,
    ".xlsx": writing.write_workbook,
    ".drn": drn_writing.write,
}
_OWN_OPTIONS = {
    "constants": ("PRISM-language models and JANI", {prism.read, prism.read_jani}),
    "sheet": ("workbooks", {workbook.read}),
    **dict.fromkeys(("decimal", "columns", "ignore"), ("tables", {text.read, workbook.read})),
}


def read_model(file: InputFile, widening: Widening, options: ChainOptions) -> Model:
    reader = _READERS.get(format_of(file.path))
    if reader is None:
        raise file.fault(_unknown_suffix(uncompressed_name(file.path), _READERS))
    for option, (formats, readers) in _OWN_OPTIONS.items():
        if getattr(file, option) is not None and reader not in readers:
            raise file.fault(f"{option} applies only to {formats}")
    return assembled(reader(file), file, widening, options)


def model_of_frame(
    table: "DataFrame",
    columns: Mapping[str, str] | None,
    ignore: Iterable[str] | None,
    options: ChainOptions,
    *,
    discrete: bool,
    has_actions: bool = False,
) -> Model:
    """The model in a data frame with the headings of a table."""
    states = options.get("states")
    file = InputFile(
        Path(),
        kind="probabilities" if discrete else "rates",
        time_unit=checked_unit(options.get("time_unit")),
        columns=columns,
        ignore=as_headings(ignore),
        states=None if states is None else States(states).names,
        has_actions=has_actions,
    )
    return assembled(*frame.read(table, file), Widening(), options)


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    path = Path(path)
    if (writer := _WRITERS.get(path.suffix.lower())) is None:
        raise ModelError(f"{path}: {_unknown_suffix(path, _WRITERS)}")
    with replacing(path) as draft:
        writer(model, draft)


def _unknown_suffix(path: Path, known: Mapping[str, object]) -> str:
    if known is _READERS and path.suffix in (".lab", ".sta", ".srew", ".trew", ".rew"):
        return "this file has no transitions; give the .tra file, and it is read with that"
    return f"the suffix {path.suffix!r} names no known format; use one of {', '.join(known)}"
