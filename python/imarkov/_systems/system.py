"""A system of components."""

from __future__ import annotations

from collections.abc import Iterable

from .._base.durations import TimeUnit
from .._trees.elements import Element
from .._trees.tree import Tree


class System:
    """Components under a fault tree."""

    def __init__(
        self,
        top: Element,
        *,
        others: Iterable[Element] = (),
        crews: int | None = None,
        time_unit: TimeUnit | None = None,
    ) -> None:
        self._tree = Tree.of(top, others)
        self.parameters, self.crews, self.time_unit = self._tree.parameters, crews, time_unit
