"""The statements of a Galileo file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..input_file import InputFile, shortened
from .source import Place

_WORD = r"""(?:[^\s;"/]|/(?![/*]))++"""
_TOKEN = re.compile(
    rf"""[;\n] | "[^"\n]*+"? | //[^\n]* | /\*.*?(?:\*/|\Z)
    | [A-Za-z]++[ \t]*+=[ \t]*+(?:"[^"\n]*+"|{_WORD}) | {_WORD}""",
    re.VERBOSE | re.DOTALL,
)


class Statement(NamedTuple):
    place: Place
    #: As they are written, so that a name in quotes is no keyword.
    words: list[str]


def statements(file: InputFile) -> Iterator[Statement]:
    words: list[str] = []
    line = start = 1
    for token in _TOKEN.findall(file.text()):
        if token == "\n":
            line += 1
        elif token == ";":
            if words:
                yield Statement(Place(file, start), words)
            words = []
        elif token[0] == "/" and token[1:2] in ("/", "*"):
            if token[1] == "*" and not token[2:].endswith("*/"):
                raise file.fault("this comment has no end; close it with */", line)
            line += token.count("\n")
        elif token[0] == '"' and (len(token) < 3 or token[-1] != '"'):
            raise file.fault(f"{shortened(token)} is no name; put one between two quotes", line)
        else:
            start = start if words else line
            words.append(token)
    if words:
        raise file.fault("the file ends within this statement; end it with a semicolon", start)


def unquoted(word: str) -> str:
    return word[1:-1] if word[0] == '"' else word
