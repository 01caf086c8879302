"""What single outcomes earn, which only a JANI model can say."""

from array import array
from collections.abc import Sequence

from . import Fault
from .parametric import ParametricRewards
from .weights import Outcome


class Earning:
    """A change of the packed state, with the amounts of rewards by their numbers.

    It stands in for the change in an outcome, so that synchronisation adds both up.
    """

    def __init__(self, change: int, amounts: dict[int, float]) -> None:
        self.change, self.amounts = change, {k: amount for k, amount in amounts.items() if amount}

    def __add__(self, other: "Earning | int") -> "Earning":
        if not isinstance(other, Earning):
            return Earning(self.change + other, self.amounts)
        if self.amounts.keys() & other.amounts.keys():
            raise Fault("two synchronised edges set one transient variable; set it on only one")
        return Earning(self.change + other.change, self.amounts | other.amounts)

    __radd__ = __add__


def recorded(
    outcomes: Sequence[tuple[float, float, Earning | int]],
    count: int,
    table: "array[float] | ParametricRewards",
) -> list[Outcome]:
    """The outcomes with plain changes. `table` gets the `count` rewards of each."""
    plain = []
    for low, high, change in outcomes:
        earning = change if isinstance(change, Earning) else Earning(change, {})
        table.fromlist([earning.amounts.get(number, 0) for number in range(count)])
        plain.append((low, high, earning.change))
    return plain
