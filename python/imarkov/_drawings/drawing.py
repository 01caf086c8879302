"""A graph in the DOT language, and the pictures that Graphviz makes of it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from .._base.docstrings import documented
from .._base.errors import ModelError
from .._base.extras import require
from .._base.text import listed
from .._files.output import replacing
from .symbols import Symbol, background

_SOURCE_SUFFIXES, _PICTURE_SUFFIXES = (".dot", ".gv"), (".svg", ".pdf", ".png")
#: In dots per inch. Graphviz's own 96 are too few for print.
_PNG_RESOLUTION = 144


def graphviz() -> ModuleType:
    return require("graphviz", "draw", "draw")


@documented()
class Drawing:
    """A picture of a chain or of a fault tree, as `Chain.draw` gives it. A notebook shows it.

    Attributes
    ----------
    source : str
        The graph in Graphviz's DOT language.

    Examples
    --------
    $pump
    >>> "0.01 to 0.02" in pump.draw().source
    True
    """

    def __init__(self, source: str, symbols: Mapping[str, Symbol]) -> None:
        self.source = source
        #: The symbol at the foot of each node that has one.
        self._symbols = symbols

    def __repr__(self) -> str:
        return "<Drawing: show it in a notebook, or save it with draw(path)>"

    def _repr_svg_(self) -> str:
        return self._picture("svg").decode()

    def _save(self, path: str | os.PathLike[str]) -> None:
        target = Path(path)
        suffix = target.suffix.lower()
        if suffix not in (known := _PICTURE_SUFFIXES + _SOURCE_SUFFIXES):
            raise ModelError(
                f"can't draw to {str(target)!r}; end its name in one of {listed(known)}"
            )
        content = self.source.encode() if suffix in _SOURCE_SUFFIXES else self._picture(suffix[1:])
        with replacing(target) as draft:
            draft.write_bytes(content)

    def _picture(self, file_format: str) -> bytes:
        """Graphviz has no shapes for gates. So a first run finds where they go, to be painted in."""
        lines = [f"dpi={_PNG_RESOLUTION}"] if file_format == "png" else []
        if self._symbols:
            layout = json.loads(_dot(self.source, "json0"), strict=False)
            lines.append(f"_background={background(layout['objects'], self._symbols)}")
        return _dot("\n".join([self.source.rstrip().removesuffix("}"), *lines, "}"]), file_format)


def _dot(source: str, file_format: str) -> bytes:
    package = graphviz()
    try:
        return bytes(package.pipe("dot", file_format, source.encode(), quiet=True))
    except package.ExecutableNotFound:
        raise FileNotFoundError(
            "a picture needs Graphviz's program dot, which isn't on the PATH; install Graphviz, "
            "or save the source as a .dot file"
        ) from None
