"""Chains that run in turn, with jumps between them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Self, TypeAlias

from .._base import limits
from .._base.docstrings import documented
from .._input.aliases import AnyName, Duration, Labelled
from .._models.model import Model
from .._models.phases import Run, phased_model
from .chain import Chain
from .homogeneous import HomogeneousChain
from .plain import ContinuousChain, DiscreteChain, PlainChain

PhaseLike: TypeAlias = (
    tuple[ContinuousChain | DiscreteChain, Duration]
    | DiscreteChain
    | Mapping[AnyName, Hashable]
    | Callable[[AnyName], Hashable]
    | Labelled
)


@documented()
class PhasedChain(Chain):
    """Phases in turn, for proof tests and phased missions. Its queries are those of any `Chain`.

    Phases share states, matched by name, and the initial distribution is that of the first chain
    that runs. A jump takes no time, counts for `Jumps`, and has happened by its own time.

    Each phase uses its own labels and rewards, from its start until just before its end. A name
    that some phases lack serves there too, if all that define it agree.

    Parameters
    ----------
    phases : Iterable[PhaseLike]
        $PhaseLike
        The last phase may have the duration ``math.inf``.
    repeat : float, default 1
        How often the phases run; may be ``math.inf``. A time past the end is an error.

    Raises
    ------
    ModelError
        If no phase takes time, or the phases differ in their states or their units of time.

    Examples
    --------
    A yearly test finds and repairs a stuck valve.

    $tested_valve
    >>> tested.time_average("stuck", tested.duration)
    [0.00436723, 0.0130257]
    """

    def __init__(self, phases: Iterable[PhaseLike], repeat: float = 1) -> None:
        given = limits.PHASES.checked("the chain", phases) if isinstance(phases, Iterable) else []
        super().__init__(phased_model([_unwrapped(phase) for phase in given], repeat))

    @classmethod
    def _of(cls, model: Model) -> Self:
        chain = cls.__new__(cls)
        chain._model = model
        return chain

    def homogeneous(self) -> HomogeneousChain:
        return HomogeneousChain(self)


def _unwrapped(phase: object) -> object:
    """A phase with models in place of its chains. Anything else must be a jump of states."""
    if isinstance(phase, tuple | list) and len(phase) == 2 and isinstance(phase[0], PlainChain):
        return Run(phase[0]._model, phase[1])
    return phase._model if isinstance(phase, DiscreteChain) else phase
