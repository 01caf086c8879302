"""Components from a list of parts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from .._base.docstrings import documented
from .._base.durations import TimeUnit, checked_unit
from .._base.errors import ModelError
from .._input.aliases import Labelled
from .._input.labelled import is_frame
from .._trees.components import Component


@documented()
def components(
    table: str | os.PathLike[str] | Labelled,
    *,
    time_unit: TimeUnit | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> dict[str, Component]:
    """The components in a list of parts, which has a row for each.

    A part has a name, and a failure rate, an MTTF or a probability. It may have a range or an error
    factor, a repair time, and a test interval. Its rate becomes a parameter with its name.

    Parameters
    ----------
    table : str, os.PathLike or Labelled
        A .csv, .tsv or .xlsx file, or a data frame.
    time_unit : TimeUnit, optional
        The unit to which rates and times are converted: hours by default. A list that states no
        units is taken as it stands.
        $TimeUnit
    sheet : str, optional
        The sheet of a workbook, if several hold a list.
    columns : Mapping[str, str], optional
        The heading of the column for each role that isn't recognised, as in ``{"mttr": "MDT"}``.
        The roles are "name", "rate", "mttf", "probability", "detected rate", "repair rate",
        "mttr", "test interval", "offset" and "coverage". Those of the failure's range and unit are
        "lower", "upper", "error factor", "±" and "unit", and for another quantity they are spelled
        as in "lower mttr" and "mttr unit".
    ignore : Iterable[str], optional
        The headings of columns that don't bear on the components.
    decimal : {".", ","}, optional
        The decimal mark, where a number such as 1,234 leaves it in doubt.
    encoding : str, optional
        That of a text file, unless it is UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    dict[str, Component]
        In the order of the rows. A `System` of them has their unit of time.

    Raises
    ------
    ModelError
        If the list is invalid, or has a column that could change the answer and isn't used.
    OSError
        If the file can't be read.

    Warns
    -----
    ModelWarning
        If a row that may be a part is skipped.

    Examples
    --------
    >>> import imarkov as im
    >>> with open("parts.csv", "w") as file:
    ...     for row in ["name,failure rate (FIT),error factor", "pump,2000,2", "valve,500,"]:
    ...         print(row, file=file)
    >>> parts = im.components("parts.csv")
    >>> im.System(parts["pump"] | parts["valve"]).parameters[0]
    Parameter(1e-06, 4e-06, name='pump', nominal=2e-06)
    """
    from .._files.input_file import InputFile, as_headings
    from .._files.parts.reader import parts_in_file, parts_in_frame

    file = InputFile(
        Path(table) if isinstance(table, str | os.PathLike) else Path(),
        kind=None,
        encoding=encoding,
        decimal=decimal,
        sheet=sheet,
        time_unit=checked_unit(time_unit),
        columns=columns,
        ignore=as_headings(ignore),
    )
    if is_frame(table):
        return parts_in_frame(table, file)
    if not isinstance(table, str | os.PathLike):
        raise ModelError(f"the table is a {type(table).__name__}; give a path or a data frame")
    return parts_in_file(file)
