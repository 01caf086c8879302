"""All the queries behind a report."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar, TypeVarTuple

from .._base.errors import ModelError
from .._drawings.excerpts import Room, excerpt
from .._queries.options import without_warnings
from .._results.bounds import Bounds
from .._results.cut_sets import CutSets
from .._results.importance import Importance
from .curve import Curve, curve
from .measures import Measure, is_constant
from .priorities import Priorities, priorities
from .request import Request

if TYPE_CHECKING:
    from .._systems.system import System

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

#: The top's inputs get a figure each, if there are no more than this.
_MOST_PARTS = 12


class Missing(NamedTuple):
    """In place of what the system can't give."""

    reason: str


class Findings(NamedTuple):
    """What makes no sense for a system is None."""

    bounds: Bounds | Missing
    nominal: Bounds | Missing | None
    #: The same measure for each input of the top gate.
    parts: dict[str, Bounds | Missing]
    curve: Curve | Missing | None
    #: The time at which the importance and the cut sets are rated.
    moment: float
    importance: Importance | Missing
    cut_sets: CutSets | Missing
    priorities: Priorities | Missing | None


def findings(system: System, request: Request) -> Findings:
    """Only the main figure warns of its tolerance. The page marks the others."""
    t, measure, options = request.t, request.measure, request.options
    rtol, seconds = options["rtol"], options.get("max_seconds")

    def measured(each: System) -> Bounds:
        return measure.of(each, t, options)

    bounds = _attempt(measured, system)
    is_uncertain = any(p.low < p.high for p in system.parameters)
    nominal = system.nominal() if is_uncertain else None
    with without_warnings():
        band = None if is_constant(system._tree) else _attempt(curve, system, nominal, request)
        # The end of the mission is often the instant after a test, when nothing is failed.
        moment = band.peak if measure is Measure.AVERAGE and isinstance(band, Curve) else t
        importance = _attempt(lambda: system.importance(moment, rtol=rtol, max_seconds=seconds))
        ranking: Priorities | Missing | None = None
        if is_uncertain and request.tried and isinstance(bounds, Bounds):
            weights = None if isinstance(importance, Missing) else importance
            ranking = _attempt(priorities, system, measured, bounds, weights, request.tried)
        return Findings(
            bounds,
            None if nominal is None else _attempt(measured, nominal),
            {name: _attempt(measure.of, system, t, options, name) for name in _parts(system)},
            band,
            moment,
            importance,
            _attempt(system.cut_sets),
            ranking,
        )


def _attempt(job: Callable[[*Arguments], T], *arguments: *Arguments) -> T | Missing:
    try:
        return job(*arguments)
    except ModelError as error:
        return Missing(str(error))


def _parts(system: System) -> list[str]:
    """The names of the top's inputs, if they are few and all have one."""
    tree = system._tree
    top = excerpt(tree, Room(links=3 * _MOST_PARTS, depth=2)).branches[tree.top]
    names = [name for each in top.inputs if (name := tree.nodes[each].name) is not None]
    return names if 1 < len(names) == len(top.inputs) + top.hidden <= _MOST_PARTS else []
