"""The command that checks PRISM's properties."""

import csv
import json
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from .._base.errors import ModelError
from .._base.text import aligned_table, shown
from .._chains.chain import Chain
from .._chains.holder import ModelHolder
from .._core import Side
from .._files.cells import written_names
from .._properties.checking import Answer, Checker
from .._properties.statements import Statements
from .._queries.options import QueryOptions
from .._results.bounds import Verdict
from .._results.values import NUMBERS
from . import decisions, report

_REFUSED = 2
#: One of the constants in a list; the commas within parentheses belong to its value.
_SETTING = re.compile(r"(?:\([^()]*\)|[^,])+")
_COLUMNS = ("property", "state", *NUMBERS, "converged", "verdict", "refused")
_TABLE_COLUMNS = ("property", "state", "lower", "upper", "verdict")

Record = dict[str, object]


def run(
    args: Namespace,
    load: Callable[[Namespace], ModelHolder],
    options: dict[str, Any],
    complain: Callable[[ModelError], None],
) -> int:
    """Print every answer, and return the exit code of a refusal or else of the worst verdict."""
    statements = Statements.of(args.properties)
    own = statements.declared
    settings = _SETTING.findall(",".join(args.const))
    for_properties = [each for each in settings if each.partition("=")[0].strip() in own]
    args.const = [each for each in settings if each not in for_properties]
    model = load(args)
    if args.homogeneous:
        if not isinstance(model, Chain):
            raise decisions.refusal("--homogeneous", args)
        model = model.homogeneous()
    checker = Checker(model, statements, ",".join(for_properties), cast("QueryOptions", options))
    records: list[Record] = []
    for statement in statements.properties:
        try:
            found = _records(checker.answer(statement), args.format)
            records += ({"property": statement.title, **record} for record in found)
        except ModelError as error:
            complain(error)
            records.append({"property": statement.title, "refused": str(error)})
    verdicts = [Verdict(record["verdict"]) for record in records if "verdict" in record]
    _print(records, args.format)
    is_refused = any("refused" in record for record in records)
    return _REFUSED if is_refused else report.exit_code(verdicts)


def _records(answer: Answer, form: str) -> Iterator[Record]:
    """One for each start state, or for the initial law, without a bound that isn't asked for."""
    bounds, side, verdicts = answer
    columns: dict[str, Any]
    if form == "table":
        cells = zip(*bounds._rows(), strict=True)
        columns = dict(zip([*dict(bounds.axes), "lower", "upper"], cells, strict=True))
    else:
        columns = {name: np.ravel(getattr(bounds, name)).tolist() for name in NUMBERS}
        columns["converged"] = [bounds.converged] * np.size(bounds.lower)
        if bounds.states is not None:
            columns["state"] = written_names(bounds.states) if form == "csv" else bounds.states
    if verdicts is not None:
        columns["verdict"] = [verdict.value for verdict in np.array(verdicts, object).ravel()]
    if side is not None:
        other = "upper" if side == Side.LOWER else "lower"
        columns = {name: values for name, values in columns.items() if not name.startswith(other)}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _print(records: list[Record], form: str) -> None:
    if form == "json":
        results = [{key: report.jsonable(x) for key, x in record.items()} for record in records]
        print(json.dumps({"query": "check", "results": results}))
    elif form == "csv":
        writer = csv.DictWriter(sys.stdout, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(records)
    else:
        rows = [row | {"verdict": "refused"} if "refused" in row else row for row in records]
        headings = [name for name in _TABLE_COLUMNS if any(name in row for row in rows)]
        lines = [[shown(row.get(name, "")) for name in headings] for row in rows]
        print(aligned_table([headings, *lines]))
