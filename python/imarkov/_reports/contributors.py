"""Which events and cut sets make up most of the probability of failure."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from .._results.bounds import Bounds
from .._results.cut_sets import CutSets
from .._results.importance import Importance

_MOST_LISTED = 10


class Ends(NamedTuple):
    lower: float
    upper: float


class ListedCutSet(NamedTuple):
    names: list[str]
    probability: Ends | None


def likeliest(cut_sets: CutSets, importance: Importance) -> list[ListedCutSet] | None:
    """None if shared crews make one module of events that the cut sets tell apart.

    Otherwise the events are modules, and bounds on their being all failed are products.
    """
    if importance.keys() != set(cut_sets._names):
        return None
    chances = {name: event.probability for name, event in importance.items()}
    upper = {name: float(chance.upper) for name, chance in chances.items()}

    def listed(names: list[str]) -> ListedCutSet:
        least = _product((float(chances[name].lower) for name in names), 0)
        return ListedCutSet(names, Ends(least, _product((upper[name] for name in names), 1)))

    return [listed(sorted(names)) for names in cut_sets._likeliest(upper, _MOST_LISTED)]


def smallest(cut_sets: CutSets) -> list[ListedCutSet]:
    return [ListedCutSet(sorted(names), None) for names in islice(cut_sets, _MOST_LISTED)]


def _product(probabilities: Iterable[float], towards: float) -> float:
    """Rounded `towards` 0 or 1."""
    first, *others = [*probabilities] or [1.0]
    for factor in others:
        first = math.nextafter(first * factor, towards) if first and factor else 0.0
    return first


def contribution(reduction: Bounds) -> Ends:
    """Fussell and Vesely's importance, which is 1 - 1 / RRW, rounded outward."""

    def end(worth: float, outward: float) -> float:
        if worth in (0, 1, math.inf):
            return 1 - 1 / worth if worth else -math.inf
        return math.nextafter(1 - math.nextafter(1 / worth, -outward), outward)

    lower, upper = map(float, reduction)
    return Ends(end(lower, -math.inf), min(end(upper, math.inf), 1))
