"""The result of a sensitivity study."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from .._base.docstrings import documented
from .._base.errors import unknown
from .._base.extras import require
from .._base.text import aligned_table, shown, with_unit
from .._plots.axes import MOST_NAMES
from .bounds import Bounds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


@documented()
class Effect(NamedTuple):
    """What one parameter does to the bounds.

    Attributes
    ----------
    name : str
        The parameter's name, or for the pairs in a reward one such as ``"ranges of cost"``.
    share : float
        The part of the width that goes once this parameter is known to have its nominal value.
    alone : Bounds
        The bounds with this parameter alone uncertain, and the others at their nominal values.
    known : Bounds
        The bounds with this parameter at its nominal value, and the others uncertain.

    Examples
    --------
    $ranked_pump
    >>> effect = ranking["repair"]
    >>> round(effect.share, 2), effect.known
    (0.71, [0.00990099, 0.0196079])
    """

    name: str
    share: float
    alone: Bounds
    known: Bounds


@documented()
@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity:
    """The `Effect` of each named parameter, the largest share first.

    Iterate over it, or index it by rank or by name. Parameters interact, so shares needn't sum to
    1.

    Attributes
    ----------
    effects : tuple[Effect, ...]
        In order of rank.
    bounds : Bounds
        The bounds with every parameter uncertain.
    nominal : Bounds
        The bounds with every named parameter at its nominal value.

    Examples
    --------
    $ranked_pump
    >>> [(effect.name, round(effect.share, 2)) for effect in ranking]
    [('repair', 0.71), ('fail', 0.35)]
    """

    effects: tuple[Effect, ...]
    bounds: Bounds
    nominal: Bounds

    @property
    def names(self) -> list[str]:
        """The names of the parameters, in order of rank.

        Returns
        -------
        list[str]

        Examples
        --------
        $ranked_pump
        >>> ranking.names
        ['repair', 'fail']
        """
        return [effect.name for effect in self]

    @property
    def converged(self) -> bool:
        """Whether all the bounds behind the shares meet their tolerance.

        Returns
        -------
        bool

        Examples
        --------
        $ranked_pump
        >>> ranking.converged
        True
        """
        effects = (bounds for effect in self for bounds in (effect.alone, effect.known))
        return all(bounds.converged for bounds in (self.bounds, self.nominal, *effects))

    def __iter__(self) -> Iterator[Effect]:
        return iter(self.effects)

    def __len__(self) -> int:
        return len(self.effects)

    def __getitem__(self, key: int | str) -> Effect:
        if isinstance(key, str) and key not in self.names:
            raise unknown("parameter", key, self.names)
        return self.effects[self.names.index(key) if isinstance(key, str) else key]

    def to_pandas(self) -> DataFrame:
        """The shares and both kinds of bounds as a table.

        Returns
        -------
        pandas.DataFrame
            It is indexed by parameter.

        Examples
        --------
        $ranked_pump
        >>> ranking.to_pandas()[["share", "lower_known", "upper_known"]].round(4)
                    share  lower_known  upper_known
        parameter
        repair     0.7101       0.0099       0.0196
        fail       0.3525       0.0074       0.0291
        """
        pandas = require("pandas", "pandas", "to_pandas")
        frame: DataFrame = pandas.DataFrame(
            [(effect.share, *effect.alone, *effect.known) for effect in self],
            pandas.Index(self.names, name="parameter"),
            ["share", "lower_alone", "upper_alone", "lower_known", "upper_known"],
        )
        return frame

    def plot(
        self, ax: Axes | None = None, *, log: bool | None = None, quantity: str | None = None
    ) -> Axes:
        """Draw a tornado: each parameter's bounds alone, around the nominal value.

        Parameters
        ----------
        $plot_parameters

        $plot_result

        Examples
        --------
        $ranked_pump
        >>> [label.get_text() for label in ranking.plot().get_yticklabels()]
        ['all together', 'repair (71%)', 'fail (35%)']
        """
        require("matplotlib", "plot", "plot")
        from .._plots.tornado import draw_tornado

        bars = {"all together": self.bounds._ends()}
        bars |= {f"{e.name} ({e.share:.0%})": e.alone._ends() for e in self.effects[:MOST_NAMES]}
        title = with_unit(quantity or "bounds", self.bounds.unit)
        nominal = self.nominal._ends()
        return draw_tornado(bars, nominal, ax, converged=self.converged, log=log, quantity=title)

    def __repr__(self) -> str:
        rows = [[shown(e.name), f"{e.share:.1%}", repr(e.alone), repr(e.known)] for e in self]
        lines = [
            ["parameter", "share of width", "bounds from it alone", "bounds once known"],
            *rows,
        ]
        return (
            f"{aligned_table(lines)}\nall uncertain: {self.bounds!r}; all nominal: {self.nominal!r}"
        )


def width(bounds: Bounds) -> float:
    return 0.0 if bounds.lower == bounds.upper else float(bounds.upper - bounds.lower)


def share_of_width(overall: Bounds, known: Bounds) -> float:
    """The part of the width of `overall` that `known` has lost."""
    before, after = width(overall), width(known)
    # Bounds that differ only by their errors have no width to explain.
    if after >= before or (
        overall.converged and before <= overall.lower_error + overall.upper_error
    ):
        return 0.0
    return 1.0 if math.isinf(before) else 1 - after / before
