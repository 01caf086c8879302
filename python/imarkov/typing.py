"""The types in the package's signatures, for annotating your own code.

A result's shape depends on the chain and the times, so its numbers are `Values`. Narrow them with
``float(bounds.lower)`` or ``numpy.asarray(bounds.lower)``.
"""

from ._base.arrays import Floats, Mask
from ._base.docstrings import expanded
from ._base.durations import TimeUnit
from ._chains.phased import PhaseLike
from ._input.aliases import (
    ActionTransitions,
    AllowedTransitions,
    Amount,
    AnyName,
    Blocks,
    ByState,
    Duration,
    Event,
    ExitRates,
    Function,
    InitialDistribution,
    Interval,
    JointFunction,
    Labelled,
    MatrixLike,
    Observations,
    ParameterGrid,
    ParameterRanges,
    PolicyLike,
    Rate,
    Times,
    Transitions,
)
from ._input.options import ChainOptions
from ._plots.axes import Axis
from ._queries.options import QueryOptions
from ._results.bounds import ParameterValues, Verdicts, Witnesses
from ._results.policies import Policies
from ._results.values import Values
from ._studies.workers import DaskClient

__all__ = [
    "ActionTransitions",
    "AllowedTransitions",
    "Amount",
    "AnyName",
    "Axis",
    "Blocks",
    "ByState",
    "ChainOptions",
    "DaskClient",
    "Duration",
    "Event",
    "ExitRates",
    "Floats",
    "Function",
    "InitialDistribution",
    "Interval",
    "JointFunction",
    "Labelled",
    "Mask",
    "MatrixLike",
    "Observations",
    "ParameterGrid",
    "ParameterRanges",
    "ParameterValues",
    "PhaseLike",
    "Policies",
    "PolicyLike",
    "QueryOptions",
    "Rate",
    "TimeUnit",
    "Times",
    "Transitions",
    "Values",
    "Verdicts",
    "Witnesses",
]

# An alias can't have a docstring of its own.
__doc__ = (__doc__ or "") + "".join(expanded(f"\n{name}\n    ${name}\n") for name in __all__)
