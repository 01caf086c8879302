"""What the command does only for fault trees."""

import csv
import json
import sys
from argparse import Namespace
from collections import Counter
from itertools import islice
from typing import Any, TypeVar

from .._base.errors import ModelError
from .._base.text import shown
from .._files.cells import written_names
from .._reports.measures import is_constant
from .._results.cut_sets import counted
from .._results.importance import EventImportance, Importance
from .._systems.system import System
from .._trees.components import Component
from .._trees.elements import Rule
from . import report

T = TypeVar("T")

_MOST_IN_TABLE = 20


def facts(system: System) -> dict[str, object]:
    """None of them needs the product chain."""
    nodes = system._tree.nodes
    kinds = Counter(node.kind for node in nodes)
    components = kinds.pop(Component, 0)
    return {
        "top": nodes[system._tree.top].name,
        "time_unit": system.time_unit,
        "components": components,
        "gates": {kind.__name__: n for kind, n in kinds.items() if not issubclass(kind, Rule)},
        "rules": {kind.__name__: n for kind, n in kinds.items() if issubclass(kind, Rule)},
        "crews": system.crews,
        "parameters": [parameter.name for parameter in system.parameters],
        "intervals": sum(parameter.low < parameter.high for parameter in system.parameters),
        "events": list(system.events),
    }


def needed_time(model: object, given: T | None) -> T | float:
    if given is not None:
        return given
    if not (isinstance(model, System) and is_constant(model._tree)):
        raise ModelError("the answer depends on the time; give it with --time")
    return 0.0


def cut_sets(system: System, args: Namespace) -> None:
    if args.first is not None and args.first < 0:
        raise ModelError(f"--first is {args.first}; give a whole number from 0")
    found = system.cut_sets(args.max_order)
    most = _MOST_IN_TABLE if args.first is None and args.format == "table" else args.first
    listed = map(sorted, islice(found, most if most is None else min(most, sys.maxsize)))
    if args.format == "json":
        print(json.dumps({"count": found.count, "cut_sets": [*listed]}))
    elif args.format == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows(map(written_names, listed))
    else:
        print(f"{counted(found.count)} cut set{'s' * (found.count != 1)}")
        for names in listed:
            print("{" + ", ".join(map(shown, names)) + "}")
        if most < found.count:
            print(f"... and {counted(found.count - most)} more")


def importance(system: System, args: Namespace, options: dict[str, Any]) -> None:
    figure = report.new_figure(args.plot) if args.plot else None
    time = needed_time(system, args.time)
    found = (system.homogeneous() if args.homogeneous else system).importance(time, **options)
    try:
        _print_importance(found, args.format)
    finally:
        if figure is not None:
            found.plot(figure.add_subplot())
            report.save_figure(figure, args.plot)


def _print_importance(found: Importance, form: str) -> None:
    if form == "table":
        return print(found)
    ends = [f"{side}_{name}" for name in EventImportance._fields for side in ("lower", "upper")]
    names = written_names(list(found)) if form == "csv" else found
    records = [
        [name, *(float(end) for bounds in event for end in bounds)]
        for name, event in zip(names, found.values(), strict=True)
    ]
    if form == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows([["event", *ends], *records])
    else:
        results = [
            dict(zip(["event", *ends], map(report.jsonable, x), strict=True)) for x in records
        ]
        print(json.dumps({"query": "importance", "converged": found.converged, "results": results}))
