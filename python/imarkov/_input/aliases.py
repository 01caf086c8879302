"""The forms in which users give things. `imarkov.typing` shows them, with their meanings."""

import datetime
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Mask
from .parameters import Expression

#: A state or another name, as a user's own function, dict or set has it. Only the user knows its
#: type, and none of those can be declared with a wider one.
AnyName: TypeAlias = Any


class Labelled(Protocol):
    """A series or a data frame. pandas is optional, so they are known by what they can do."""

    @property
    def to_numpy(self) -> Callable[..., object]: ...


class Sparse(Protocol):
    """A sparse matrix of SciPy."""

    def tocoo(self) -> object: ...


Reals: TypeAlias = NDArray[np.floating | np.integer | np.bool_]
Interval: TypeAlias = float | tuple[float, float]
Rate: TypeAlias = Interval | Expression
Amount: TypeAlias = Interval | Expression

#: One number for each state.
ByState: TypeAlias = Sequence[float] | Reals | Mapping[AnyName, float] | Labelled

# A type checker takes every abstract container for `Hashable`, and may drop it from a union with
# that. So these three list the concrete containers.
Event: TypeAlias = (
    Hashable
    | set[AnyName]
    | Callable[[AnyName], object]
    | list[bool]
    | Mask
    | dict[AnyName, bool]
    | Labelled
)


class Amounts(Protocol):
    """A dict whose values are of any one kind of `Amount`."""

    def items(self) -> Iterable[tuple[AnyName, Amount]]: ...


Function: TypeAlias = (
    Event | list[float] | list[int] | list[Amount] | Reals | dict[AnyName, Amount] | Amounts
)

InitialDistribution: TypeAlias = (
    Hashable
    | Sequence[float]
    | Reals
    | Mapping[AnyName, Interval]
    | dict[AnyName, Interval]
    | Labelled
)

JointFunction: TypeAlias = (
    Callable[..., Amount]
    | Sequence[object]
    | Reals
    | Sparse
    | Mapping[AnyName, Amount | ByState]
    | Labelled
)

Duration: TypeAlias = float | np.floating | np.integer | datetime.timedelta | np.timedelta64
Times: TypeAlias = Duration | Sequence[Duration] | Reals | NDArray[np.timedelta64] | Labelled

MatrixLike: TypeAlias = (
    Sequence[ByState] | Reals | Sparse | Mapping[AnyName, float | ByState] | Labelled
)
Transitions: TypeAlias = (
    Iterable[tuple[Hashable, Hashable, Rate]]
    | Mapping[AnyName, Rate | Mapping[AnyName, Rate]]
    | Labelled
)
AllowedTransitions: TypeAlias = (
    Iterable[tuple[Hashable, Hashable]] | Mapping[AnyName, Iterable[Hashable]] | MatrixLike
)
ActionTransitions: TypeAlias = (
    Iterable[tuple[Hashable, Hashable, Hashable, Rate]]
    | Mapping[AnyName, Mapping[AnyName, Mapping[AnyName, Rate]]]
    | Labelled
)
_Stationary: TypeAlias = Mapping[AnyName, Hashable] | Callable[[AnyName], Hashable] | Labelled
PolicyLike: TypeAlias = _Stationary | Sequence[tuple[Duration, _Stationary]]
ParameterRanges: TypeAlias = Mapping[AnyName, Interval] | Labelled
ParameterGrid: TypeAlias = Mapping[str, Iterable[Interval] | Reals]
ExitRates: TypeAlias = (
    tuple[float | ByState, float | ByState] | Mapping[AnyName, Interval] | Labelled
)
Blocks: TypeAlias = (
    Callable[[AnyName], Hashable]
    | Mapping[AnyName, Hashable]
    | Sequence[Hashable]
    | NDArray[np.generic]
    | Labelled
)
_Likelihood: TypeAlias = Function | Mapping[AnyName, Interval] | Sequence[Interval]
Observations: TypeAlias = (
    Iterable[tuple[Duration, _Likelihood]] | Mapping[AnyName, _Likelihood] | Labelled
)
