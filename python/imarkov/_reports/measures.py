"""The figure by which a report judges a system."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING

from .. import _core
from .._base.errors import unknown
from .._input.aliases import Times
from .._queries.options import QueryOptions
from .._queries.solving import apply_operator
from .._results.bounds import Bounds
from .._sets.kinds import PhasedSet
from .._trees.components import Channels, GivenChain
from .._trees.elements import Negation, Xor
from .._trees.tree import FAILED, Node, Tree

if TYPE_CHECKING:
    from .._chains.chain import Chain


class Measure(enum.Enum):
    """Each value is its name, and then the name of the curve that goes with it."""

    AVERAGE = "PFDavg", "unavailability"
    UNRELIABILITY = "unreliability", "unreliability"
    PROBABILITY = "probability of failure", "probability of failure"

    def __init__(self, title: str, curve_title: str) -> None:
        self.title, self.curve_title = title, curve_title

    @classmethod
    def named(cls, name: object) -> Measure:
        by_name = {measure.name.lower(): measure for measure in cls}
        if not isinstance(name, str) or name not in by_name:
            raise unknown("measure", name, by_name)
        return by_name[name]

    @classmethod
    def suiting(cls, tree: Tree) -> Measure:
        if any(map(_may_recover, tree.nodes)):
            return cls.AVERAGE
        # Under NOT, a state that is passed on the way isn't what the tree's author asks about.
        if is_constant(tree) or any(node.kind in (Negation, Xor) for node in tree.nodes):
            return cls.PROBABILITY
        return cls.UNRELIABILITY

    def of(self, system: Chain, t: float, options: QueryOptions, event: str = FAILED) -> Bounds:
        if self is Measure.AVERAGE:
            return system.time_average(event, t, **options)
        return self.curve(system, t, options, event)

    def curve(self, system: Chain, t: Times, options: QueryOptions, event: str = FAILED) -> Bounds:
        if self is Measure.UNRELIABILITY:
            return system.hitting_probability(event, t, **options)
        return system.probability(event, t, **options)


def is_constant(tree: Tree) -> bool:
    """Whether its components have probabilities alone, so that time plays no part."""
    behaviours = (node.behaviour for node in tree.nodes if node.behaviour is not None)
    return all(
        isinstance(each, Channels)
        and each.undetected == each.detected == 0
        and each.repair is None
        and not each.tests
        for each in behaviours
    )


def _may_recover(node: Node) -> bool:
    match node.behaviour:
        case Channels(repair=repair, tests=tests):
            return bool(tests) or repair not in (None, 0)
        case GivenChain(model, failed):
            if isinstance(model.matrices, PhasedSet):
                return True
            return bool((apply_operator(model, failed, _core.Side.LOWER)[failed] < 0).any())
    return False
