"""What to measure next: the parameters that make the bounds wide, within a set number of queries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._input.parameters import Parameter
from .._results.bounds import Bounds
from .._results.importance import Importance
from .._results.sensitivity import share_of_width
from .._trees.elements import Rule
from .._trees.tree import Tree

if TYPE_CHECKING:
    from .._systems.system import System


class Gain(NamedTuple):
    """What is gained once some parameters are known to have their nominal values."""

    parameters: Sequence[Parameter]
    share: float
    known: Bounds


class Priorities(NamedTuple):
    #: For single parameters, the greatest first.
    gains: list[Gain]
    #: For all the others at once. Fixing one of them leaves a larger set, so it gains no more.
    rest: Gain | None


def priorities(
    system: System,
    query: Callable[[System], Bounds],
    overall: Bounds,
    importance: Importance | None,
    most: int,
) -> Priorities:
    """Try the `most` parameters that look likeliest to matter, and then the others together."""

    def gain(parameters: Sequence[Parameter]) -> Gain:
        known = query(system.with_parameters({p: p.nominal for p in parameters}))
        return Gain(parameters, share_of_width(overall, known), known)

    ranked = _screened(system, importance)
    gains = sorted((gain([p]) for p in ranked[:most]), key=lambda each: -each.share)
    return Priorities(gains, gain(ranked[most:]) if ranked[most:] else None)


def _screened(system: System, importance: Importance | None) -> list[Parameter]:
    """The uncertain parameters, by the width that their events bring, and then by their own."""
    tree = system._tree
    weights = _weights(tree, importance)
    by_parameter = dict.fromkeys(tree.parameters, 0.0)
    for node, weight in zip(tree.nodes, weights, strict=True):
        for parameter in set(node.parameters()):
            by_parameter[parameter] += weight
    scores = {
        p: (weight * (p.high - p.low) / max(p.high, -p.low), p.high - p.low)
        for p, weight in zip(system.parameters, by_parameter.values(), strict=True)
        if p.low < p.high
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _weights(tree: Tree, importance: Importance | None) -> list[float]:
    """For each node, about how much width comes from the basic event that it is part of."""
    if importance is None:
        return [1.0] * len(tree.nodes)
    weights = [0.0] * len(tree.nodes)
    for name, event in importance.items():
        low, high = event.probability
        for number in importance._nodes[name]:
            weights[number] = float(high - low) * float(np.abs([*event.birnbaum]).max())
    # The second pass is for what only a rule ties to a module.
    for number, node in 2 * list(enumerate(tree.nodes))[::-1]:
        if issubclass(node.kind, Rule):
            weights[number] = max(weights[each] for each in node.inputs)
        for each in node.inputs:
            weights[each] = weights[each] or weights[number]
    return weights
