"""What the command prints and draws."""

import csv
import json
import math
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._base.errors import ModelError
from .._base.extras import require
from .._base.text import aligned_table, shown
from .._chains.decisions import Decisions
from .._chains.plain import PlainChain
from .._files.cells import written_names
from .._files.output import replacing, transitions
from .._results.bounds import Bounds, Verdict
from .._results.values import NUMBERS
from .._sets.kinds import IntervalSet
from . import decisions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The exit code of each verdict, from the best to the worst.
_CODES = {Verdict.HOLDS: 0, Verdict.UNDECIDED: 3, Verdict.FAILS: 1}
#: How many names a description lists. Tuples are long, so it lists fewer of them.
_MOST_NAMES, _MOST_TUPLES = 12, 2


def facts(chain: PlainChain | Decisions) -> dict[str, object]:
    model, initial = chain._model, chain.initial
    found: dict[str, object] = {
        "time": "discrete" if model.discrete else "continuous",
        "time_unit": chain.time_unit,
        "states": len(chain.states),
    }
    if isinstance(chain, Decisions):
        found |= decisions.facts(chain)
    elif isinstance(model.matrices, IntervalSet):
        sources, targets, low, high, _ = transitions(model)
        moving = set(sources[sources != targets].tolist())
        found |= {"transitions": len(low), "intervals": int((low < high).sum())}
        found["absorbing"] = [s for x, s in enumerate(chain.states) if x not in moving]
    found["initial"] = list(initial) if isinstance(initial, dict) else initial
    found["labels"] = {name: int(mask.sum()) for name, mask in chain.labels.items()}
    found |= {"rewards": list(chain.rewards), "names": list(chain.states)}
    if model.space.unusable:
        found["unusable"] = list(model.space.unusable)
    return found


def describe(facts: Mapping[str, object], form: str) -> None:
    if form == "json":
        return print(json.dumps(facts))
    print(aligned_table([[name.replace("_", " "), _fact(value)] for name, value in facts.items()]))


def _fact(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name} ({count:,})" for name, count in value.items()]
    if not isinstance(value, list):
        return "none" if value is None else shown(value)
    most = _MOST_TUPLES if value and isinstance(value[0], tuple) else _MOST_NAMES
    more = f", and {len(value) - most:,} more" if len(value) > most else ""
    return ", ".join(map(shown, value[:most])) + more or "none"


def answer(bounds: Bounds, args: Namespace) -> int:
    """Print `bounds`, and return the exit code of the worst verdict."""
    limits = [(bounds.below, args.below), (bounds.above, args.above)]
    checks = [
        np.array(check(limit), object).ravel() for check, limit in limits if limit is not None
    ]
    rank = list(_CODES).index
    verdicts = [max(row, key=rank) for row in zip(*checks, strict=True)]
    worst = max(verdicts, key=rank, default=Verdict.HOLDS)
    extra = {"verdict": [verdict.value for verdict in verdicts]} if checks else {}
    if args.format == "table":
        headings, body = bounds._headings(), bounds._rows()
        lines = [[*cells, *words] for cells, *words in zip(body, *extra.values(), strict=True)]
        print(aligned_table([[*headings, *extra], *lines]))
        return _CODES[worst]

    axes: dict[str, Sequence[object]] = {name: list(labels) for name, labels in bounds.axes}
    if args.format == "csv" and "state" in axes:
        axes["state"] = written_names(axes["state"])
    columns = {name: np.ravel(getattr(bounds, name)).tolist() for name in NUMBERS} | extra
    headings = [*axes, *columns]
    pairs = zip(product(*axes.values()), zip(*columns.values(), strict=True), strict=True)
    records = [[*place, *values] for place, values in pairs]
    if args.format == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows([headings, *records])
    else:
        results = [dict(zip(headings, map(jsonable, cells), strict=True)) for cells in records]
        overall = {"verdict": worst.value} if checks else {}
        summary = {"query": args.command, "converged": bounds.converged, **overall}
        summary |= {"time_unit": bounds.time_unit} if bounds.time_unit else {}
        print(json.dumps({**summary, "results": results}))
    return _CODES[worst]


def exit_code(verdicts: Sequence[Verdict]) -> int:
    """That of the worst of them."""
    return _CODES[max(verdicts, key=list(_CODES).index, default=Verdict.HOLDS)]


def jsonable(value: object) -> object:
    """JSON has no infinite numbers, so they become text."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def new_figure(path: str) -> "Figure":
    """Made before the query, so that no long run ends in a picture that can't be saved."""
    figure: Figure = require("matplotlib.figure", "plot", "--plot").Figure(
        (7, 4), layout="constrained"
    )
    if Path(path).suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise ModelError(f"{path}: the suffix names no kind of picture; use .png, .svg or .pdf")
    if not Path(path).parent.is_dir():
        raise ModelError(f"{path}: there is no such folder; create it first")
    return figure


def save_plot(figure: "Figure", bounds: Bounds, args: Namespace, quantity: str) -> None:
    limit = args.below if args.below is not None else args.above
    bounds.plot(figure.add_subplot(), limit=limit, quantity=quantity)
    save_figure(figure, args.plot)


def save_figure(figure: "Figure", path: str) -> None:
    with replacing(Path(path)) as draft:
        figure.savefig(draft, dpi=150)
