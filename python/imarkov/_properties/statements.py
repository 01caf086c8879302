"""The text of some properties, cut into declarations and properties.

A property is cut out before it is parsed, so that one that is refused doesn't cost the others.
"""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .._base.errors import ModelError, reworded
from .._files.input_file import InputFile
from .._files.prism_language import Fault
from .._files.prism_language.program import Definition
from .._files.prism_language.tokens import TOKEN
from .._files.tables.text import decoded
from .grammar import declaration

_MOST_CHARACTERS = 1_000_000
#: A condition is evaluated in every state, and labels that use each other can double it at each step.
LONGEST_STATEMENT = 50_000
_DEEPEST_NESTING = 100
#: How much of a property a message quotes.
_LONGEST_QUOTE = 80
_DECLARING = ("const", "label", "formula")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
#: No property ends so.
_FILE_NAME = re.compile(r"[^\[\n]*\.[A-Za-z]+")


class Statement(NamedTuple):
    """A declaration or a property, on one line and without comments."""

    text: str
    #: That of a property such as ``"safe": P>0.9 [...]``, whose `text` leaves it out.
    name: str | None
    is_declaration: bool
    #: How many brackets are open at most.
    depth: int
    #: The file and the line, if it comes from a file.
    place: str | None

    @property
    def title(self) -> str:
        return self.name or self.text

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        quote = self.title[:_LONGEST_QUOTE] + "..." * (len(self.title) > _LONGEST_QUOTE)
        before = f"{self.place}: {quote}: " if self.place else f"{quote}: "
        try:
            if self.depth > _DEEPEST_NESTING:
                raise Fault(f"it has over {_DEEPEST_NESTING} levels of brackets; simplify it")
            if len(self.text) > LONGEST_STATEMENT:
                raise Fault(f"it has over {LONGEST_STATEMENT:,} characters; simplify it")
            yield
        except Fault as fault:
            raise ModelError(before + fault.problem) from None
        except ModelError as error:
            raise reworded(error, before=before) from None
        except (RecursionError, SyntaxError):
            problem = "it is nested too deeply, or has too many operators in a row; simplify it"
            raise ModelError(before + problem) from None


class Statements(NamedTuple):
    #: The constants, formulas and labels, by their names.
    declared: dict[str, Definition]
    properties: list[Statement]
    is_file: bool

    @classmethod
    def of(cls, given: object) -> "Statements":
        """Those of a text, or of the file that it names."""
        if not isinstance(given, str | os.PathLike):
            problem = f"the properties are a {type(given).__name__}"
            raise ModelError(f"{problem}; give their text, or the path of their file")
        if isinstance(given, str) and not (_FILE_NAME.fullmatch(given) or os.path.isfile(given)):
            file, text = None, given
        else:
            file = InputFile(Path(given), None)
            _check_size(file.place(), file.path.stat().st_size)
            text = decoded(file)
        _check_size(file.place() if file else "the text", len(text))
        found = list(_cut(io.StringIO(text, newline=None).read(), file))
        declared = _declared([each for each in found if each.is_declaration])
        properties = [each for each in found if not each.is_declaration]
        if not properties:
            problem = 'there is no property; write one such as P=? [ F "goal" ]'
            raise file.fault(problem) if file else ModelError(problem)
        _check_names(properties)
        return cls(declared, properties, file is not None)


def _check_size(what: str, characters: int) -> None:
    if characters > _MOST_CHARACTERS:
        raise ModelError(f"{what} has over {_MOST_CHARACTERS:,} characters; split the properties")


def _declared(declarations: list[Statement]) -> dict[str, Definition]:
    definitions: dict[str, Definition] = {}
    for statement in declarations:
        with statement.named_in_errors():
            new = declaration(statement.text)
            if definitions.setdefault(new.name, new) is not new:
                raise Fault(f"the name {new.name} is already taken; rename one of them")
    return definitions


def _check_names(properties: list[Statement]) -> None:
    texts: dict[str, str] = {}
    for each in properties:
        if texts.setdefault(each.title, each.text) != each.text:
            with each.named_in_errors():
                raise Fault("an earlier property has this name; rename one of them")


class _Token(NamedTuple):
    text: str
    is_sign: bool
    is_after_blank: bool
    line: int


def _tokens(text: str, file: InputFile | None) -> Iterator[_Token]:
    line, is_after_blank = 1, False
    for match in TOKEN.finditer(text):
        if match["unclosed"] is not None:
            problem = "a comment is never closed; end it with */"
            raise file.fault(problem, line) if file else ModelError(problem)
        if match.lastgroup != "blank":
            yield _Token(match[0], match.lastgroup == "sign", is_after_blank, line)
        is_after_blank = match.lastgroup == "blank"
        line += match[0].count("\n")


def _cut(text: str, file: InputFile | None) -> Iterator[Statement]:
    held: list[_Token] = []
    depth = deepest = 0
    for token in (*_tokens(text, file), _Token(";", True, False, 0)):
        if held and (token.text == ";" or (depth <= 0 and _is_boundary(held, token))):
            yield _statement(held, deepest, file)
            held, depth, deepest = [], 0, 0
        if token.text != ";":
            held.append(token)
            depth += (token.text in _OPENING) - (token.text in _CLOSING)
            deepest = max(deepest, depth)


def _is_boundary(held: list[_Token], token: _Token) -> bool:
    """Whether a new statement starts at `token`, though no semicolon says so."""
    last = held[-1]
    may_end = last.text in ("]", ")") or not last.is_sign
    may_start = token.text in ("!", "(") or not token.is_sign
    is_apart = last.text == "]" or token.line > last.line
    return may_end and may_start and is_apart and held[0].text not in _DECLARING


def _statement(held: list[_Token], depth: int, file: InputFile | None) -> Statement:
    name, place = None, file.place(held[0].line) if file else None
    if len(held) > 2 and held[0].text.startswith('"') and held[1].text == ":":
        name, held = held[0].text[1:-1], held[2:]
    text = "".join(" " * token.is_after_blank + token.text for token in held).lstrip()
    return Statement(text, name, held[0].text in _DECLARING, depth, place)
