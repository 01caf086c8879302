"""A chain, a decision process or a system from a file."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeAlias, Unpack

from .._base.docstrings import documented
from .._base.durations import checked_unit
from .._base.errors import ModelError
from .._base.messages import Message, Option
from .._base.scalars import whole
from .._base.states import States
from .._chains.decisions import ContinuousDecisions, DiscreteDecisions
from .._chains.plain import ContinuousChain, DiscreteChain
from .._input.aliases import ByState, Interval, Labelled
from .._input.labelled import by_name
from .._input.options import CHAIN_KEYWORDS, ChainOptions
from .._input.parameters import Parameter
from .._sets.transitions import MOST_STATES
from .._systems.system import System

#: A decision process lacks the queries of a chain. If `read` named it, a type checker would refuse
#: every query of a file's chain that has no ``isinstance`` before it.
_AnyDecisions: TypeAlias = Any


@documented(CHAIN_KEYWORDS)
def read(
    path: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    kind: Literal["rates", "probabilities"] | None = None,
    relative: float | None = None,
    factor: float | None = None,
    radius: float | ByState | None = None,
    keep_zeros: bool = False,
    rounded: float | None = None,
    absorbing: Iterable[Hashable] | None = None,
    constants: Mapping[str, float | str | Interval | Parameter] | str | None = None,
    ranges: Mapping[str, Interval] | Labelled | None = None,
    top: str | None = None,
    crews: int | None = None,
    max_states: int = MOST_STATES,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    **options: Unpack[ChainOptions],
) -> ContinuousChain | DiscreteChain | System | _AnyDecisions:
    """The chain, the decision process or the fault tree in a file.

    A chain or a decision process is in a table (.csv, .tsv, .xlsx), a .tra or .drn file, or a
    PRISM-language or JANI model. A fault tree is in the format Galileo (.dft) or Open-PSA (.xml).

    Parameters
    ----------
    path : str, os.PathLike or a list of them
        Its suffix decides the format, and may be followed by .gz, .bz2 or .xz. The files beside a
        .tra file are read with it. Only an Open-PSA model may be spread over a list of files.
    kind : {"rates", "probabilities"}, optional
        What the file holds, where it doesn't say.
    relative, factor, rounded : float, optional
        Widen a precise model, as `ContinuousChain.from_matrix` does. In a fault tree the first two
        widen each event's failure rate or probability.
    radius : float or ByState, optional
        Widen a precise model, as `ContinuousChain.from_ball` does.
    keep_zeros : bool, default False
        With a radius, whether to forbid the transitions that the file lacks.
    absorbing : Iterable[Hashable], optional
        The states that are never left. A matrix may lack their rows.
    constants : Mapping[str, float or Interval or Parameter] or str, optional
        Values for the undefined constants of a PRISM-language model: a dict, or ``"N=16,p=0.1"``.
        One with a range, as in ``"p=0.1..0.2"``, becomes a `Parameter` of its name.
        In a fault tree, values for its parameters and house events.
    ranges : Mapping[str, Interval], optional
        In a fault tree, the range of an event's failure rate or probability, of a repair rate such
        as ``"pump.repair"``, or of one of the file's parameters. Nothing widens it further.
    top : str, optional
        The top event of a fault tree, where the file has several or another is wanted.
    crews : int, optional
        How many repairs of a fault tree's components can go on at once. All can by default.
    max_states : int, default 2,000,000
        The most states that a PRISM-language model may reach.
    sheet : str, optional
        The sheet of a workbook, if several hold a table of transitions.
    columns : Mapping[str, str], optional
        The heading of a table's column for each role that the reader asks about, as in
        ``{"lower": "p05"}``. The roles are "from", "to", "action", "rate" or "probability",
        "lower", "upper", "error factor", "±" and "unit".
    ignore : Iterable[str], optional
        The headings of a table's columns that don't bear on the model.
    decimal : {".", ","}, optional
        A table's decimal mark, where a number such as 1,234 leaves it in doubt.
    encoding : str, optional
        That of a text file. A table in UTF-8, UTF-16 or Windows-1252 needs none.
    states : Iterable[Hashable], optional
        The order of the states.
    labels : Mapping[Hashable, Event], optional
        Added to those of the file.
    rewards : Mapping[Hashable, Function], optional
        Added to those of the file.
    initial : InitialDistribution, optional
        If it is given at all, it replaces that of the file. So an explicit None makes queries
        answer for every start state.
    time_unit : TimeUnit, optional
        The unit to which the file's rates are converted, or which they have if it states none.
        $TimeUnit

    Returns
    -------
    ContinuousChain, DiscreteChain, ContinuousDecisions, DiscreteDecisions or System
        A continuous model for rates and a discrete one for probabilities. It is a decision process
        if some state has several actions. A fault tree gives a `System`.

    Raises
    ------
    ModelError
        If the file is invalid, or leaves its meaning in doubt. The message names the line.
    OSError
        If the file can't be read.

    Warns
    -----
    ModelWarning
        If the file probably has a slip, such as two spellings of one state.

    Examples
    --------
    >>> import imarkov as im
    >>> with open("pump.csv", "w") as file:
    ...     for row in ["from,to,rate (1/h)", "up,down,0.01", "down,up,1"]:
    ...         print(row, file=file)
    >>> im.read("pump.csv", factor=3, initial="up").hitting_time("down")
    [33.3333, 300.001] h

    Each event of a fault tree has a parameter of its name.

    >>> with open("pumps.dft", "w") as file:
    ...     print("toplevel pumps; pumps and a b; a lambda=0.01; b lambda=0.02;", file=file)
    >>> im.read("pumps.dft", factor=2).parameters[0]
    Parameter(0.005, 0.02, name='a', nominal=0.01)
    """
    from .._files.assembly import Widening
    from .._files.input_file import InputFile, as_headings
    from .._files.trees.formats import is_tree, read_tree

    paths = _paths(path)
    widening = Widening(relative, factor, radius, rounded, keep_zeros)
    widening.check()
    states = options.get("states")
    file = InputFile(
        paths[0],
        kind=kind,
        encoding=encoding,
        decimal=decimal,
        sheet=sheet,
        constants=by_name("constants", constants) or constants,
        is_widened=bool(widening.asked),
        max_states=whole("max_states", max_states),
        time_unit=checked_unit(options.get("time_unit")),
        columns=columns,
        ignore=as_headings(ignore),
        states=None if states is None else States(states).names,
        absorbing=list(absorbing) if isinstance(absorbing, Iterator) else absorbing,
    )
    if not is_tree(paths[0]):
        from .._files.formats import read_model

        _refuse(paths[0], "applies only to fault trees", ranges=ranges, top=top, crews=crews)
        model = read_model(file, widening, options)
        if model.space.control is not None:
            return DiscreteDecisions(model) if model.discrete else ContinuousDecisions(model)
        return DiscreteChain(model) if model.discrete else ContinuousChain(model)
    _refuse(
        paths[0],
        "doesn't apply to a fault tree",
        kind=kind,
        radius=radius,
        rounded=rounded,
        absorbing=absorbing,
        max_states=None if max_states == MOST_STATES else max_states,
        sheet=sheet,
        columns=columns,
        ignore=ignore,
        decimal=decimal,
        **{name: True for name in options if name != "time_unit"},
    )
    files = [replace(file, path=each) for each in paths]
    tree = read_tree(files, relative=relative, factor=factor, ranges=ranges, top=top)
    try:
        return System(tree.top, others=tree.others, crews=crews, time_unit=tree.time_unit)
    except ModelError as error:
        raise (tree.place_of(error) or file).fault(error) from None


def _paths(given: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[Path]:
    from .._files.compression import format_of
    from .._files.trees.formats import OPEN_PSA

    paths = [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))
    if not paths:
        raise ModelError("the list of files is empty; give one or more")
    for path in paths:
        if len(paths) > 1 and format_of(path) != OPEN_PSA:
            raise ModelError(f"{path}: only Open-PSA files are read together; give it alone")
    return paths


def _refuse(path: Path, reason: str, /, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise ModelError(Message(f"{path}: ", Option(name), f" {reason}"))
