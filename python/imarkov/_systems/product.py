"""The product chain of a system, with names for its states and a label for each event."""

from collections.abc import Hashable, Sequence

from .. import _core
from .._base.arrays import Mask, Pattern
from .._base.durations import TimeUnit
from .._base.refusals import NamedRefusals
from .._base.states import States
from .._input.parameters import Parameter
from .._models.model import Model
from .._models.state_space import StateSpace
from .._sets.kinds import MatrixSet, ParametricSet, ParametricTerms, Phase, PhasedSet
from .._trees.components import GivenChain
from .._trees.tree import Tree
from .translation import CoreSystem

#: The state that a chain leaves at time 0, if components may be failed from the start.
_PRELUDE = (("system", "not started"),)


class _SpaceWithPrelude(StateSpace):
    """Its last state is the `_PRELUDE`. No event holds there, since no time is spent there."""

    def event(self, event: object) -> Mask:
        mask = super().event(event).copy()
        mask[-1] = False
        return mask


def product_model(
    system: CoreSystem, tree: Tree, parameters: Sequence[Parameter], time_unit: TimeUnit | None
) -> Model:
    events = tree.events
    with NamedRefusals():
        product = system.core.product([tree.by_name[name] for name in events])
    unnamed = [*system.intervals, *[(0.0, 1.0)] * product.choices]
    listed = (*parameters, *(Parameter(low, high) for low, high in unnamed))
    sets = [_set(terms, listed, discrete=i > 0) for i, terms in enumerate(product.matrices)]
    phases = tuple(Phase(sets[matrix], time) for matrix, time in product.phases)
    is_plain = len(phases) == 1 and product.repeat == 1
    matrices: MatrixSet = sets[0] if is_plain else PhasedSet(phases, product.repeat)

    remarks = [_remark(tree, node, words) for node, words in product.remarks]
    names: list[Hashable] = [tuple(remarks[i] for i in own) for own in product.remarks_of_states]
    has_prelude = product.first_state == len(names)
    names += [_PRELUDE] * has_prelude
    labels = dict(zip(events, product.failed, strict=True))
    space = (_SpaceWithPrelude if has_prelude else StateSpace)(
        States(names), labels, time_unit=time_unit
    )
    return Model.build(matrices, space, discrete=False).with_initial(names[product.first_state])


def _set(terms: _core.Terms, parameters: tuple[Parameter, ...], *, discrete: bool) -> ParametricSet:
    pattern = Pattern(terms.offsets, terms.targets)
    own = ParametricTerms(
        discrete, pattern, terms.first, terms.second, terms.indices, terms.monomials
    )
    return ParametricSet(own, parameters)


def _remark(tree: Tree, number: int, words: str) -> tuple[str, Hashable]:
    """A component or gate, and its state. One that follows a chain has that chain's states."""
    node = tree.nodes[number]
    name = node.name or f"{node.kind.__name__} {number}"
    if isinstance(node.behaviour, GivenChain):
        return name, node.behaviour.model.state_names[int(words)]
    return name, words
