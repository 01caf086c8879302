"""What the files of an Open-PSA model define, and which definition a name refers to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..._base.errors import ModelError, unknown
from ..._base.text import listed
from ..input_file import InputFile, shortened
from .source import cycle_through
from .tags import Tag, root_of

GATE, HOUSE_EVENT, BASIC_EVENT = "define-gate", "define-house-event", "define-basic-event"
PARAMETER, GROUP = "define-parameter", "define-CCF-group"
_ROOTS = ("opsa-mef", "open-psa")
_CONTAINERS = ("define-fault-tree", "define-component")
#: These use fault trees, and don't change them.
_EVENT_TREES = ("define-event-tree", "define-initiating-event", "define-rule")
#: The kind of thing that each definition's name must be unique among.
_NAMESPACES = {
    **dict.fromkeys((GATE, HOUSE_EVENT, BASIC_EVENT), "event"),
    PARAMETER: "parameter",
    GROUP: "group",
}
#: A private name holds those of all its containers.
_DEEPEST_CONTAINER = 100


@dataclass(eq=False, slots=True)
class Definition:
    #: A private one has the path of its containers in front, as in ``plant.pump.motor``.
    name: str
    tag: Tag
    #: That path, with a dot at its end.
    scope: str
    namespace: str
    #: The common-cause group that it is a member of.
    group: "Definition | None" = None


class Names:
    def __init__(self, files: Sequence[InputFile]) -> None:
        self._files = files
        self.event_trees: list[Tag] = []
        self._by_name: dict[tuple[str, str], Definition] = {}
        self._by_path: dict[tuple[str, str], Definition] = {}
        for file in files:
            if (root := root_of(file)).kind not in _ROOTS:
                problem = f"the outermost element is {shortened(root.kind)}, not 'opsa-mef'"
                raise root.fault(f"{problem}; give a model in the format Open-PSA")
            self._add(_definitions(root))
            self.event_trees += (tag for tag in root.children if tag.kind in _EVENT_TREES)

    def _add(self, definitions: Sequence[Definition]) -> None:
        for new in definitions:
            path = new.scope + new.tag["name"]
            for table, key in ((self._by_name, new.name), (self._by_path, path)):
                if (first := table.setdefault((new.namespace, key), new)) is not new:
                    raise new.tag.place.defined_twice(key, first.tag.place)

    def all(self, namespace: str) -> dict[str, Definition]:
        return {name: each for (kind, name), each in self._by_name.items() if kind == namespace}

    def has(self, namespace: str, name: str) -> bool:
        return (namespace, name) in self._by_name

    def find(self, namespace: str, reference: Tag, scope: str) -> Definition:
        """The name is sought in its own container, then among the public names, then as a path."""
        name = reference["name"]
        found = (
            self._by_path.get((namespace, scope + name))
            or self._by_name.get((namespace, name))
            or self._by_path.get((namespace, name))
        )
        if found is not None:
            return found
        if self._add_neighbour_with(namespace, name, reference):
            return self._by_name[namespace, name]
        error = unknown(namespace, name, self.all(namespace))
        raise reference.fault(f"{error} (if another file defines it, read the two together)")

    @cached_property
    def _neighbours(self) -> dict[str, list[Definition]]:
        """The files of data that are named after the only one, as ``x-data.xml`` is after ``x.xml``."""
        file, *others = self._files
        starts = tuple(file.path.stem + mark for mark in "-_.")
        found = {}
        for path in [] if others else sorted(file.path.parent.iterdir()):
            is_named_so = path.name.startswith(starts) and path.suffix.lower() == ".xml"
            if is_named_so and path.name != file.path.name and path.is_file():
                root = root_of(replace(file, path=path))
                if root.kind in _ROOTS and all(tag.kind != GATE for tag in root.descendants()):
                    found[path.name] = _definitions(root)
        return found

    def _add_neighbour_with(self, namespace: str, name: str, reference: Tag) -> bool:
        defined = {
            neighbour: {(each.namespace, each.name) for each in definitions}
            for neighbour, definitions in self._neighbours.items()
        }
        chosen = next((each for each in defined if (namespace, name) in defined[each]), None)
        if chosen is None:
            return False
        if len(rivals := [each for each in defined if defined[each] & defined[chosen]]) > 1:
            problem = f"{name!r} isn't defined here, and {listed(rivals)} define the same names"
            raise reference.fault(f"{problem}; give this file together with the one that you mean")
        self._add(self._neighbours[chosen])
        return True


def cyclic(definitions: list[Definition]) -> ModelError:
    return definitions[0].tag.fault(cycle_through([each.name for each in definitions]))


def _definitions(root: Tag) -> list[Definition]:
    found = []
    outermost = (tag for tag in root.children if tag.kind not in _EVENT_TREES)
    containers: list[tuple[Iterator[Tag], str, str]] = [(outermost, "", "public")]
    while containers:
        tags, scope, role = containers[-1]
        for tag in tags:
            if tag.kind in _NAMESPACES:
                found.append(_definition(tag, _NAMESPACES[tag.kind], scope, role))
                if tag.kind == GROUP:
                    found += _members(found[-1], _role(tag, role))
                continue
            if tag.kind != "model-data" and tag.kind not in _CONTAINERS:
                raise tag.unsupported("keep only fault trees, their data and common-cause groups")
            if len(containers) > _DEEPEST_CONTAINER:
                raise tag.fault(f"this is nested over {_DEEPEST_CONTAINER} deep; flatten it")
            inner = f"{scope}{tag['name']}." if tag.kind in _CONTAINERS else scope
            containers.append((iter(tag.children), inner, _role(tag, role)))
            break
        else:
            containers.pop()
    return found


def _definition(tag: Tag, namespace: str, scope: str, role: str) -> Definition:
    name = scope + tag["name"] if _role(tag, role) == "private" else tag["name"]
    return Definition(name, tag, scope, namespace)


def _role(tag: Tag, inherited: str) -> str:
    if (role := tag.attributes.get("role", inherited)) not in ("public", "private"):
        raise tag.fault(f"the role is {shortened(role)}; give public or private")
    return role


def _members(group: Definition, role: str) -> list[Definition]:
    tags = [tag for part in group.tag.children if part.kind == "members" for tag in part.children]
    return [replace(_definition(tag, "event", group.scope, role), group=group) for tag in tags]
