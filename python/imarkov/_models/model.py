"""All that defines a chain. Files are read into it and written from it, and queries ask it."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from .. import _core
from .._base.refusals import NamedRefusals
from .._base.states import States
from .._input.aliases import InitialDistribution
from .._input.options import ChainOptions
from .._sets.kinds import MatrixSet
from .._sets.transitions import listed_set, warn_of_unreachable
from .control import Control
from .initial_laws import ParsedLaw, parse_law
from .phase_names import PhaseNames
from .state_space import StateSpace


@dataclass(frozen=True, eq=False)
class Model:
    """A set of matrices with the names of its states, and perhaps an initial law."""

    matrices: MatrixSet
    #: The core's chain of `matrices`.
    core: _core.Chain
    #: Whether time passes in steps.
    discrete: bool
    #: The names that mean one thing at all times.
    space: StateSpace
    #: The names in force in each phase.
    names: PhaseNames
    #: The initial law as it was given, and in numbers.
    initial: InitialDistribution | None = None
    law: ParsedLaw | None = None

    @classmethod
    def build(
        cls,
        matrices: MatrixSet,
        space: StateSpace,
        names: PhaseNames | None = None,
        *,
        discrete: bool,
    ) -> "Model":
        """A model without an initial law. Without `names`, those of `space` hold throughout."""
        core = _built(matrices, space)
        return cls(matrices, core, discrete, space, names or PhaseNames([space]))

    @classmethod
    def of(
        cls,
        matrices: MatrixSet,
        states: States,
        options: ChainOptions,
        control: Control | None = None,
        *,
        discrete: bool,
    ) -> "Model":
        """The model with the labels, rewards, initial law and unit that a user gives."""
        if stray := options.keys() - ChainOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(stray)!r}")
        labels, rewards = options.get("labels"), options.get("rewards")
        space = StateSpace(states, labels, rewards, options.get("time_unit"), control)
        return cls.build(matrices, space, discrete=discrete).with_initial(options.get("initial"))

    @classmethod
    def of_transitions(
        cls, transitions: object, options: ChainOptions, *, discrete: bool
    ) -> "Model":
        """The model of triples, whose names may be mistyped."""
        matrices, states = listed_set(transitions, options.get("states"), discrete=discrete)
        model = cls.of(matrices, states, options, discrete=discrete)
        if model.law is not None:
            warn_of_unreachable(matrices, states, model.law.states)
        return model

    @property
    def state_names(self) -> Sequence[Hashable]:
        return self.space.states.names

    @property
    def starts_in_one_state(self) -> bool:
        """Whether the initial law was given as a state."""
        return self.space.states.find(self.initial) is not None

    def with_initial(self, initial: InitialDistribution | None) -> "Model":
        law = None if initial is None else parse_law(initial, self.space.states)
        # A dict or an array may be changed later, but a state may be known by its identity.
        kept = initial if self.space.states.find(initial) is not None else copy.copy(initial)
        return Model(self.matrices, self.core, self.discrete, self.space, self.names, kept, law)

    def with_matrices(self, matrices: MatrixSet) -> "Model":
        return replace(self, matrices=matrices, core=_built(matrices, self.space))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "core"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        vars(self)["core"] = _built(self.matrices, self.space)


def _built(matrices: MatrixSet, space: StateSpace) -> _core.Chain:
    with NamedRefusals(space.states.names):
        return matrices.build()
