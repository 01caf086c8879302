"""The outlines of the symbols of a fault tree, in the drawing commands of Graphviz's xdot."""

import enum
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from .style import COMPONENT_FILL, GATE_FILL, INK, MARK_FILL

#: The size of a symbol's place at the foot of a node, in points.
WIDTH, HEIGHT = 44, 44
_POINTS_PER_INCH = 72

#: From the middle of the foot of that place, with y upward.
Point: TypeAlias = tuple[float, float]
#: A start, and then two control points and an end for each cubic piece.
Curve: TypeAlias = list[Point]


def _lines(*corners: Point) -> Curve:
    return [corners[0], *(corner for corner in corners[1:] for _ in range(3))]


def _circle(y: float, radius: float) -> Curve:
    r, k = radius, radius * 0.5523
    right = [(k, r), (r, k), (r, 0), (r, -k), (k, -r), (0, -r)]
    return [(dx, y + dy) for dx, dy in [(0, r), *right, *((-dx, -dy) for dx, dy in right)]]


_DOME: Curve = [
    *_lines((-20, 18), (-20, 0), (20, 0), (20, 18)),
    *[(20, 30), (11, 38), (0, 38), (-11, 38), (-20, 30), (-20, 18)],
]
_SHIELD: Curve = [
    *[(-20, -5), (-10, 2), (10, 2), (20, -5)],
    *[(21, 16), (16, 30), (0, 38), (-16, 30), (-21, 16), (-20, -5)],
]
_BAR = _lines((-20, 5), (20, 5))
_ARC: Curve = [(-20, 0), (-10, 7), (10, 7), (20, 0), (10, 7), (-10, 7), (-20, 0)]
#: It joins a symbol to what is above it, and both its ends are painted over.
_STEM = _lines((0, HEIGHT + 2), (0, HEIGHT / 2))


class Symbol(enum.Enum):
    """Each value is a colour, and the curves that are filled with it."""

    AND = GATE_FILL, [_DOME]
    PRIORITY_AND = GATE_FILL, [_DOME, _BAR]
    OR = GATE_FILL, [_SHIELD]
    #: XOR, and a priority OR.
    SPECIAL_OR = GATE_FILL, [_SHIELD, _ARC]
    NOT = GATE_FILL, [_lines((-22, 0), (22, 0), (0, 34), (-22, 0)), _circle(36, 3)]
    SPARE = GATE_FILL, [_lines((-22, 0), (22, 0), (22, 36), (-22, 36), (-22, 0)), _BAR]
    BASIC_EVENT = COMPONENT_FILL, [_circle(21, 17)]
    TRANSFER = MARK_FILL, [_lines((-16, 17), (16, 17), (0, HEIGHT), (-16, 17))]


def background(nodes: Iterable[Mapping[str, str]], symbols: Mapping[str, Symbol]) -> str:
    """The commands that paint `symbols`, for `nodes` that Graphviz has laid out, as a DOT string."""

    def commands() -> Iterator[str]:
        yield f"c {len(INK)} -{INK}"
        for node in (node for node in nodes if node["name"] in symbols):
            x, middle = map(float, node["pos"].split(","))
            foot = middle - float(node["height"]) * _POINTS_PER_INCH / 2
            fill, curves = symbols[node["name"]].value
            yield f"C {len(fill)} -{fill}"
            for curve in (_STEM, *curves):
                points = (f"{x + dx:.2f} {foot + dy:.2f}" for dx, dy in curve)
                yield f"b {len(curve)} {' '.join(points)}"

    # Graphviz reads no more than 16 kB between two quotes.
    return " + ".join(f'"{command} "' for command in commands())
