"""Each side of a comparison, as the core takes it."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from .. import _core
from .._base.states import States
from .._chains.chain import Chain
from .._input.aliases import Times
from .._input.parameters import Parameter, check_names
from .._models.initial_laws import ParsedLaw
from .._models.model import Model
from .._queries.homogeneous import core_model
from .._queries.options import QueryOptions
from .._queries.questions import AskedTimes, Question, times_in
from .._queries.solving import law_of
from .._systems.modular import NO_STATES
from .._systems.system import System


class OfModules(NamedTuple):
    """A query as a system's modules would answer it, if its event is one of theirs."""

    measure: _core.Measure
    event: object
    times: Times
    #: The name of the argument that has those.
    what: str = "t"


class Request(NamedTuple):
    """A query, before it is put to either model."""

    question: Callable[[Model], Question]
    of_modules: OfModules | None = None


class SharedParameters:
    """The core's object for each parameter. Those with one name and one range are one."""

    def __init__(self) -> None:
        self.objects: dict[Hashable, _core.Parameter] = {}

    @staticmethod
    def key(parameter: Parameter) -> Hashable:
        if parameter.name is None:
            return parameter
        return parameter.name, parameter.low, parameter.high

    def of(self, parameters: Iterable[Parameter]) -> dict[Parameter, _core.Parameter]:
        """Those of one model."""
        found = {
            each: self.objects.setdefault(self.key(each), _core.Parameter(each.low, each.high))
            for each in parameters
        }
        check_names(found)
        return found


class Design(NamedTuple):
    core: _core.Design
    times: AskedTimes
    #: The parameters that a result lists.
    parameters: tuple[Parameter, ...]
    states: States
    #: Whether it has one answer at each time, and not one for each state.
    has_start: bool


def design_of(
    chain: Chain, request: Request, shared: SharedParameters, options: QueryOptions
) -> Design:
    asked = request.of_modules if options.get("initial") is None else None
    if isinstance(chain, System) and asked and (design := _of_system(chain, asked, shared)):
        return design
    model = chain._model
    question, law = request.question(model), law_of(model, options)
    listed = tuple(dict.fromkeys([*chain.parameters, *question.parameters]))
    # The product chain of a system has further ones, for plain intervals and for open orders.
    own = {each: _core.Parameter(each.low, each.high) for each in model.parameters}
    parameters = own | shared.of(listed)
    renamed = [(old, parameters[each]) for each, old in question.parameters.items()]
    core = _core.Design.of_chain(
        core_model(model, parameters), question.query.replacing(renamed), _core_law(law)
    )
    return Design(core, question.times, listed, model.space.states, law is not None)


def _core_law(law: ParsedLaw | None) -> _core.Law | None:
    return None if law is None else law.core


def _of_system(system: System, asked: OfModules, shared: SharedParameters) -> Design | None:
    if (subject := system._subject(asked.event)) is None:
        return None
    own = (_core.Parameter(low, high) for low, high in system._translation.intervals)
    parameters = [*shared.of(system.parameters).values(), *own]
    core = _core.Design.of_system(subject.core, asked.measure, subject.node, parameters)
    times = times_in(asked.what, asked.times, system.time_unit)
    return Design(core, times, system.parameters, NO_STATES, has_start=True)
