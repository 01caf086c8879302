"""What all drawings share: colours, type, and names that stay text."""

import html
import textwrap
from collections.abc import Iterable

from .._base.text import shown

INK, FAINT_INK, RULE_INK = "#26323f", "#5b6775", "#9a5b00"
GATE_FILL, COMPONENT_FILL, MARK_FILL = "#dce9f7", "#f1f3f5", "#ffe9b8"
FONT = {"fontname": "Arial,Helvetica,sans-serif", "fontsize": "11", "fontcolor": INK}
#: The limit on passes keeps the layout of a tangled graph to seconds.
PAGE = {**FONT, "pad": "0.1", "nslimit": "2"}
SMALL_TYPE = 9
#: In characters. A name that needs more lines is cut short.
_LINE_LENGTH, _MOST_LINES = 22, 5


def literal(text: str) -> str:
    """`text` for an HTML-like label, in which Graphviz also expands such escapes as ``\\N``."""
    return html.escape(text).replace("\\", "\\\\")


def name_lines(name: object) -> str:
    """A name on a few short lines."""
    text = shown(name)[: 2 * _LINE_LENGTH * _MOST_LINES]
    lines = textwrap.wrap(text, _LINE_LENGTH, max_lines=_MOST_LINES, placeholder="…")
    return "<br/>".join(map(literal, lines)) or " "


def small_lines(lines: Iterable[str]) -> str:
    """Lines of small print, to follow a name."""
    font = f'<font point-size="{SMALL_TYPE}" color="{FAINT_INK}">'
    return "".join(f"<br/>{font}{literal(line)}</font>" for line in lines)
