"""What the command does only for decision processes."""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .._base.errors import ModelError
from .._chains.chain import Chain
from .._chains.controller import Controller
from .._chains.decisions import Decisions
from .._files.cells import written_names
from .._files.output import replacing
from .._files.tables.writing import TABLE_WRITERS
from .._input.actions import STAY
from .._models.decisions import sets_of
from .._results.policies import DecisionBounds
from .._sets.kinds import IntervalSet


def facts(process: Decisions) -> dict[str, object]:
    """Each action comes with the number of states that have it."""
    sets = sets_of(process._model)
    choices = sets.choices
    counts = dict(zip(choices.action_names, np.bincount(choices.actions).tolist(), strict=True))
    stays = counts.pop(STAY, 0)
    found: dict[str, object] = {
        "choices": len(choices.owners) - stays,
        "actions": {str(action): count for action, count in counts.items()},
    }
    if len(sets.sets) == 1 and isinstance(rows := sets.sets[0], IntervalSet):
        is_listed = np.zeros(rows.pattern.size, bool)
        is_listed[sets.row_of] = ~choices.taking(STAY) if stays else True
        found["transitions"] = int((is_listed[rows.pattern.sources()] & (rows.high > 0)).sum())
        found["intervals"] = int((rows.low < rows.high).sum())
    return found


def asked(model: Chain | Decisions, args: Namespace) -> Chain | Controller:
    """What answers the query: a chain itself, or the controller of a decision process."""
    if not isinstance(model, Decisions):
        if args.goal or args.policy:
            raise ModelError(
                f"no state of {args.file} has several actions; leave out --{args.goal or 'policy'}"
            )
        return model
    if not hasattr(Controller, args.command.replace("-", "_")):
        raise refusal(args.command, args)
    if args.homogeneous:
        raise refusal("--homogeneous", args)
    if args.goal is None:
        raise ModelError(f"{args.file} holds a decision process; give --maximise or --minimise")
    return model.maximise() if args.goal == "maximise" else model.minimise()


def refusal(what: str, args: Namespace) -> ModelError:
    return ModelError(f"{what} doesn't apply to a decision process, which {args.file} holds")


def policy_saver(args: Namespace) -> Callable[[DecisionBounds], None]:
    """Made before the query, so that no long run ends in a policy that can't be saved."""
    path, times = Path(args.policy), getattr(args, "time", None) or []
    if (write := TABLE_WRITERS.get(path.suffix.lower())) is None:
        raise ModelError(f"{path}: the suffix names no kind of table; use .csv or .xlsx")
    if not path.parent.is_dir():
        raise ModelError(f"{path}: there is no such folder; create it first")
    if path.exists() and os.path.samefile(path, args.file):
        raise ModelError(f"{path} holds the model; give --policy another file")
    if len(times) > 1 or any(".." in time for time in times):
        raise ModelError("each time has a policy of its own; give --policy with one time")

    def save(bounds: DecisionBounds) -> None:
        policy = bounds.policy
        assert not isinstance(policy, tuple)
        rows = list(policy._rows())
        states, actions = (list(dict.fromkeys(row[end] for row in rows)) for end in (0, -1))
        state_text, action_text = (
            dict(zip(names, written_names(names), strict=True)) for names in (states, actions)
        )
        cells = ([state_text[state], *ends, action_text[action]] for state, *ends, action in rows)
        with replacing(path) as draft:
            write([policy._headings(), *cells], [*states, *actions], draft)

    return save
