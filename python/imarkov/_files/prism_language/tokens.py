"""The words, numbers and signs of a program."""

import re
from collections.abc import Callable
from typing import TypeVar

from . import Fault

Item = TypeVar("Item")

TOKEN = re.compile(
    r"""(?P<blank>\s+ | //[^\n]* | /\*(?s:.*?)(?:\*/|(?P<unclosed>\Z)))
      | (?P<number>(?:[0-9]*\.[0-9]+ | [0-9]+(?:\.(?!\.))?) (?:[eE][-+]?[0-9]+)?)
      | (?P<word>[A-Za-z_][A-Za-z_0-9]*)
      | (?P<string>"[^"\n]*")
      | (?P<sign><=> | => | -> | <= | >= | != | \.\. | .)""",
    re.VERBOSE,
)
#: Storm lets the other keywords, such as ``system``, be names.
_RESERVED = {
    *("module", "endmodule", "rewards", "endrewards", "init", "endinit", "endsystem"),
    *("const", "true", "false"),
}


class Tokens:
    """A cursor over the tokens of a text."""

    def __init__(self, text: str) -> None:
        self._tokens: list[tuple[str, str, int]] = []
        self._at, line = 0, 1
        for match in TOKEN.finditer(text):
            if match["unclosed"] is not None:
                raise Fault("this comment is never closed", line)
            if match.lastgroup == "blank":
                line += match[0].count("\n")
            else:
                kind = "keyword" if match[0] in _RESERVED else str(match.lastgroup)
                self._tokens.append((kind, match[0], line))
        self._tokens.append(("end", "", self._tokens[-1][2] if self._tokens else 1))

    @property
    def kind(self) -> str:
        return self._tokens[self._at][0]

    @property
    def line(self) -> int:
        return self._tokens[self._at][2]

    @property
    def position(self) -> int:
        return self._at

    def text(self, start: int, stop: int) -> str:
        """The tokens between two positions, without comments."""
        return " ".join(text for _, text, _ in self._tokens[start:stop])

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)][1]

    def take(self) -> str:
        text = self.peek()
        self._at += self.kind != "end"
        return text

    def accept(self, *texts: str) -> bool:
        """Moves past `texts` if they all come next."""
        found = all(self.peek(ahead) == text for ahead, text in enumerate(texts))
        self._at += len(texts) * found
        return found

    def expect(self, *texts: str) -> None:
        for text in texts:
            if not self.accept(text):
                raise self.unexpected(repr(text))

    def name(self) -> str:
        if self.kind != "word":
            raise self.unexpected("a name")
        return self.take()

    def separated(self, separator: str, item: Callable[[], Item]) -> list[Item]:
        items = [item()]
        while self.accept(separator):
            items.append(item())
        return items

    def unexpected(self, wanted: str) -> Fault:
        found = "nothing more" if self.kind == "end" else repr(self.peek()[:40])
        return Fault(f"expected {wanted}, but found {found}", self.line)
