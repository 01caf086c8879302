"""All that defines a chain. Files are read into it and written from it, and queries ask it."""

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from .. import _core
from .._base.errors import ModelError
from .._base.refusals import NamedRefusals
from .._base.states import States
from .._input.aliases import InitialDistribution
from .._input.factors import Factor, Factors
from .._input.options import ChainOptions
from .._input.parameters import Parameter, check_names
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
    #: What stands for each parameter that the model once had, since a query's reward may still name
    #: it. None where its phases or actions disagree.
    replaced: Mapping[Parameter, Parameter | None] = field(default_factory=dict)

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
        model = cls.build(matrices, space, discrete=discrete).with_initial(options.get("initial"))
        if space.rewards:
            check_names(model.parameters)
        return model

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

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """Those of the matrices, and then those that only rewards have."""
        rewards = (reward for space in self._spaces for reward in space.rewards.values())
        of_rewards = (parameter for reward in rewards for parameter in reward.parameters)
        return tuple(dict.fromkeys([*self.matrices.parameters, *of_rewards]))

    @property
    def _spaces(self) -> Iterable[StateSpace]:
        return dict.fromkeys([self.space, *self.names.spaces, *self.names.jumps.values()])

    @property
    def starts_in_one_state(self) -> bool:
        """Whether the initial law was given as a state."""
        return self.space.states.find(self.initial) is not None

    def with_initial(self, initial: InitialDistribution | None) -> "Model":
        law = None if initial is None else parse_law(initial, self.space.states)
        # A dict or an array may be changed later, but a state may be known by its identity.
        kept = initial if self.space.states.find(initial) is not None else copy.copy(initial)
        return Model(
            self.matrices,
            self.core,
            self.discrete,
            self.space,
            self.names,
            kept,
            law,
            self.replaced,
        )

    def replacing(self, changes: dict[Parameter, Parameter]) -> "Model":
        """The same with other parameters in place of some, in its matrices and its rewards."""
        if not changes:
            return self
        matrices, core = self.matrices, self.core
        if not changes.keys().isdisjoint(matrices.parameters):
            core = _built(matrices := matrices.replacing(changes), self.space)
        new = {space: space.replacing(changes) for space in self._spaces}
        spaces, space_of, jumps = self.names
        jumps = {phase: new[space] for phase, space in jumps.items()}
        names = PhaseNames([new[space] for space in spaces], space_of, jumps)
        replaced = after_changes(self.replaced, changes)
        space = new[self.space]
        return Model(matrices, core, self.discrete, space, names, self.initial, self.law, replaced)

    def inheriting(self, sources: Iterable["Model"]) -> "Model":
        """The same, knowing which parameters were replaced in the models that it was made of."""
        replaced: dict[Parameter, Parameter | None] = {}
        for old, new in (pair for source in sources for pair in source.replaced.items()):
            if old not in self.parameters:
                replaced[old] = new if replaced.get(old, new) is new else None
        return replace(self, replaced=replaced) if replaced else self

    def current(self, factors: Factors) -> Factors:
        """The `factors` of a reward, with this model's parameters in place of their former selves."""

        def own(factor: Factor) -> Factor:
            if not isinstance(factor, Parameter):
                return factor
            if (new := self.replaced.get(factor, factor)) is None:
                raise ModelError(
                    f"the reward has the parameter {factor}, to which the phases or actions give "
                    "different values; store the reward on each of their chains, in rewards="
                )
            return new

        return tuple(map(own, factors))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "core"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        vars(self)["core"] = _built(self.matrices, self.space)


def after_changes(
    replaced: Mapping[Parameter, Parameter | None], changes: Mapping[Parameter, Parameter]
) -> dict[Parameter, Parameter | None]:
    """What stands for each former parameter, once some current ones are replaced too."""
    return {**{old: new and changes.get(new, new) for old, new in replaced.items()}, **changes}


def _built(matrices: MatrixSet, space: StateSpace) -> _core.Chain:
    with NamedRefusals(space.states.names):
        return matrices.build()
