"""The objects of a JSON text, each with its line."""

import json
import json.decoder
import json.scanner
import re
from bisect import bisect
from decimal import Decimal
from typing import Any, TypeVar

from .. import Fault

T = TypeVar("T")

_KINDS = {str: "a string", list: "a list", bool: "true or false"}


class Node(dict[str, object]):
    line = 0

    def only(self, *known: str) -> "Node":
        """Refuses a key that isn't `known`, since it may change the model."""
        for key in self:
            if key not in (*known, "comment") and not key.startswith("x-"):
                raise self.unsupported(f"the key {key[:40]!r}")
        return self

    def unsupported(self, what: str) -> Fault:
        return Fault(f"{what} isn't supported; export the model as .drn with Storm", self.line)

    def needed(self, key: str) -> object:
        if key not in self:
            raise Fault(f"this object lacks {key!r}", self.line)
        return self[key]

    def part(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.needed(key) if default is None else self.get(key, default)
        if not isinstance(value, kind):
            raise Fault(f"{key!r} must be {_KINDS.get(kind, 'an object')}", self.line)
        return value

    def nodes(self, key: str) -> list["Node"]:
        """A list of objects, which is empty if it is left out."""
        found = self.part(key, list, [])
        if not all(isinstance(item, Node) for item in found):
            raise Fault(f"{key!r} must be a list of objects", self.line)
        return found

    def by_name(self, key: str) -> dict[str, "Node"]:
        named: dict[str, Node] = {}
        for node in self.nodes(key):
            if named.setdefault(name := node.part("name", str), node) is not node:
                raise Fault(f"the name {name!r} is already taken", node.line)
        return named


def root_of(text: str) -> Node:
    """Numbers are decimals, which keep all their digits."""
    breaks = [match.start() for match in re.finditer("\n", text)]

    def parse_object(place: tuple[str, int], *rest: object) -> tuple[Node, int]:
        pairs, end = json.decoder.JSONObject(place, *rest)  # type: ignore[attr-defined]
        node = Node(pairs)
        node.line = bisect(breaks, place[1] - 1) + 1
        if len(node) < len(pairs):
            raise Fault("this object has one key twice; keep one of them", node.line)
        return node, end

    decoder: Any = json.JSONDecoder(object_pairs_hook=list, parse_float=Decimal, parse_int=Decimal)
    # Only the scanner in Python lets a parser of objects learn their positions.
    decoder.parse_object = parse_object
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        root = decoder.decode(text)
    except json.JSONDecodeError as error:
        problem = f"this isn't JSON, at column {error.colno}: {error.msg.removesuffix(' at')}"
        raise Fault(problem, error.lineno) from None
    except ArithmeticError:
        raise Fault("a number is beyond what a double can hold") from None
    if not isinstance(root, Node) or "jani-version" not in root:
        raise Fault("this JSON has no 'jani-version', so it isn't a JANI model")
    return root
