"""Static fault trees in the Open-PSA Model Exchange Format."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from ..._base.durations import SECONDS
from ..._base.errors import reworded, unknown
from ..._base.messages import Message, Option
from ..._base.text import listed
from ..._trees.elements import Element, Or
from ..._trees.tree import FAILED
from ..input_file import InputFile
from . import common_causes, events
from .estimates import Estimate
from .events import BasicEvent, Life, Schedule
from .formulas import REFERENCES, Formulas
from .open_psa_names import GATE, HOUSE_EVENT, Definition, Names, cyclic
from .open_psa_values import Values
from .source import FaultTree, Request, inputs_first
from .tags import Tag


def read(files: Sequence[InputFile], request: Request) -> FaultTree:
    file, names = files[0], Names(files)
    references: dict[Definition, dict[Tag, Definition]] = {}

    def inputs_of(event: Definition) -> list[Definition]:
        if event.tag.kind != GATE:
            return []
        tags = (tag for tag in event.tag.descendants() if tag.kind in REFERENCES)
        references[event] = {tag: names.find("event", tag, event.scope) for tag in tags}
        return [*references[event].values()]

    roots = _roots(names, request.top, file)
    inputs = inputs_first(roots, inputs_of, cyclic)
    top = _only_top(roots, inputs.values(), file)
    for event in inputs:
        if event.name == FAILED and event is not top:
            event.name = event.tag.place.in_place_of_failed(names.all("event"))

    time_unit = file.time_unit or "h"
    leaves = [event for event in inputs if event not in references]
    built = _Leaves(names, request, file).elements(leaves, SECONDS[time_unit] / SECONDS["h"])
    formulas = Formulas()
    for gate in inputs:
        if gate in references:
            referred = {tag: built[each] for tag, each in references[gate].items()}
            built[gate] = formulas.gate(gate.tag, gate.name, referred)
    return FaultTree(built[top], (), time_unit, {each.name: each.tag.place for each in inputs})


def _roots(names: Names, top: str | None, file: InputFile) -> list[Definition]:
    defined = names.all("event")
    if top is not None:
        if top not in defined:
            raise file.fault(unknown("top event", top, defined))
        return [defined[top]]
    for tag in names.event_trees:
        problem = f"<{tag.kind}> isn't supported; to read one fault tree without it, give its "
        raise tag.place.fault(Message(problem, Option("top")))
    if not (gates := [each for each in defined.values() if each.tag.kind == GATE]):
        raise file.fault("there is no gate; read this together with the file of the fault tree")
    return gates


def _only_top(
    roots: Sequence[Definition], inputs: Iterable[Sequence[Definition]], file: InputFile
) -> Definition:
    used = set[Definition]().union(*inputs)
    tops = [gate for gate in roots if gate not in used]
    if len(tops) > 1:
        problem = f"the gates {listed([gate.name for gate in tops])} are each a top event"
        raise file.fault(Message(f"{problem}; choose one, as in ", Option("top", tops[0].name)))
    return tops[0]


class _Leaves:
    """Builds the house events, the basic events, and the members of common-cause groups."""

    def __init__(self, names: Names, request: Request, file: InputFile) -> None:
        self._names, self._request, self._file = names, request, file
        self._values = Values(names, request)

    def elements(self, leaves: Sequence[Definition], hours: float) -> dict[Definition, Element]:
        """With rates per so many `hours`."""
        request, values = self._request, self._values
        basic = [
            BasicEvent(leaf.name, leaf.tag.place, self._life(leaf))
            for leaf in leaves
            if leaf.group is None
        ]
        causes = self._causes([leaf for leaf in leaves if leaf.group is not None])
        basic += {event.name: event for each in causes.values() for event in each}.values()
        if hours != 1:
            basic = [event._replace(life=_per(hours, event.life)) for event in basic]
        self._check_constants({leaf.name for leaf in leaves if leaf.tag.kind == HOUSE_EVENT})
        uses = [use for event in basic for use in events.uses_of(event, request)]
        quantities = events.quantities(uses, request, values.declared, values.operations.absorbed)
        built = {event.name: events.element(event, quantities) for event in basic}
        return {
            leaf: built[leaf.name]
            if leaf.group is None
            else Or(*(built[cause.name] for cause in causes[leaf.name]), name=leaf.name)
            for leaf in leaves
        }

    def _life(self, leaf: Definition) -> Life:
        name, tag = leaf.name, leaf.tag
        if tag.kind == HOUSE_EVENT:
            tag.check_children(0, 1)
            stated = bool(tag.children) and tag.children[0].truth()
            if (truth := self._request.constants.get(name, float(stated))) not in (0, 1):
                raise tag.fault(f"the house event {name!r} is set to {truth}; give True or False")
            return Life(probability=Estimate.exactly(truth))
        if tag.children:
            return self._values.life(tag, leaf.scope)
        if name not in self._request.ranges:
            problem = f"{name!r} has no probability; give it one here, or in "
            raise tag.place.fault(Message(problem, Option("ranges")))
        return Life(probability=Estimate.between(*self._request.ranges[name]))

    def _causes(self, used: Sequence[Definition]) -> dict[str, list[BasicEvent]]:
        """The basic events that fail each of the `used` members of groups."""
        causes: dict[str, list[BasicEvent]] = {member.name: [] for member in used}
        members: dict[Definition | None, list[str]] = defaultdict(list)
        for event in self._names.all("event").values() if used else ():
            members[event.group].append(event.name)
        for group in dict.fromkeys(member.group for member in used if member.group):
            if ranged := [name for name in members[group] if name in self._request.ranges]:
                problem = f"{ranged[0]!r} is in the common-cause group {group.name!r}"
                raise group.tag.fault(f"{problem}; give the range to the group")
            for cause, failed in common_causes.expanded(group, members[group], self._values):
                for name in causes.keys() & failed:
                    causes[name].append(cause)
        for member in used:
            if not causes[member.name]:
                raise member.tag.fault(f"{member.name!r} can't fail; give a factor above 0")
        return causes

    def _check_constants(self, house_events: Collection[str]) -> None:
        known = [*self._values.declared, *house_events]
        for name in self._request.constants:
            if name not in known:
                error = unknown("parameter or house event", name, known)
                raise self._file.fault(reworded(error, before="constants has the "))


def _per(hours: float, life: Life) -> Life:
    """The same life, in a unit of time of so many `hours`."""
    test = life.test
    return life._replace(
        failure=life.failure and life.failure.times(hours if life.shape is None else 1 / hours),
        repair=life.repair and life.repair.times(hours),
        test=test and Schedule(test.every / hours, test.offset / hours),
    )
