"""Guaranteed bounds for Markov chains whose rates or probabilities lie in a set.

Build a `ContinuousChain` or a `DiscreteChain`, or `read` one from a file. Every `Chain` answers the
same queries, and each query returns `Bounds`. `imarkov.typing` explains the types in signatures.

Examples
--------
>>> import imarkov as im
>>> pump = im.ContinuousChain.from_transitions(
...     [("up", "down", (0.01, 0.02)), ("down", "up", (0.5, 1))], initial="up"
... )
>>> pump.probability("down", 24)
[0.00990099, 0.0384614]
"""

from importlib.metadata import version

from . import typing as typing
from ._base.errors import ModelError, ModelWarning, ToleranceWarning
from ._chains.across import ChainGrid
from ._chains.chain import Chain
from ._chains.controller import Controller
from ._chains.decisions import ContinuousDecisions, Decisions, DiscreteDecisions
from ._chains.homogeneous import HomogeneousChain
from ._chains.phased import PhasedChain
from ._chains.plain import ContinuousChain, DiscreteChain
from ._comparisons.comparison import Comparison, compare
from ._drawings.drawing import Drawing
from ._input.parameters import Expression, Parameter
from ._input.rewards import ActionReward, Jumps, Not, Reward
from ._reading.models import read
from ._reading.parts import components
from ._results.bounds import Bounds, Verdict
from ._results.cut_sets import CutSets
from ._results.importance import EventImportance, Importance
from ._results.policies import DecisionBounds, Policy, Schedule
from ._results.sensitivity import Effect, Sensitivity
from ._results.sequences import Sequences
from ._results.sweep import Sweep, SweepError
from ._results.witness import Witness
from ._studies.largest import largest
from ._studies.sensitivity import sensitivity
from ._studies.sweep import sweep
from ._systems.system import System
from ._trees.components import Component, ProofTest, Weibull, voting
from ._trees.elements import (
    And,
    AtLeast,
    Dependency,
    Element,
    Exclusive,
    InSequence,
    Or,
    PriorityAnd,
    PriorityOr,
    Spare,
    Xor,
)

__version__ = version("imarkov")

__all__ = [
    "ActionReward",
    "And",
    "AtLeast",
    "Bounds",
    "Chain",
    "ChainGrid",
    "Comparison",
    "Component",
    "ContinuousChain",
    "ContinuousDecisions",
    "Controller",
    "CutSets",
    "DecisionBounds",
    "Decisions",
    "Dependency",
    "DiscreteChain",
    "DiscreteDecisions",
    "Drawing",
    "Effect",
    "Element",
    "EventImportance",
    "Exclusive",
    "Expression",
    "HomogeneousChain",
    "Importance",
    "InSequence",
    "Jumps",
    "ModelError",
    "ModelWarning",
    "Not",
    "Or",
    "Parameter",
    "PhasedChain",
    "Policy",
    "PriorityAnd",
    "PriorityOr",
    "ProofTest",
    "Reward",
    "Schedule",
    "Sensitivity",
    "Sequences",
    "Spare",
    "Sweep",
    "SweepError",
    "System",
    "ToleranceWarning",
    "Verdict",
    "Weibull",
    "Witness",
    "Xor",
    "compare",
    "components",
    "largest",
    "read",
    "sensitivity",
    "sweep",
    "voting",
]
