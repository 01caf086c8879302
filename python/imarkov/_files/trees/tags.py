"""An XML file as nested tags that know their lines. No entity is expanded, and nothing is fetched."""

from xml.parsers import expat

from ..._base.errors import ModelError
from ..input_file import InputFile, shortened
from .source import Place

#: These describe their parent, and have no bearing on it.
_REMARKS = ("label", "attributes")


class Tag:
    __slots__ = ("attributes", "children", "file", "kind", "line")

    def __init__(self, kind: str, attributes: dict[str, str], file: InputFile, line: int) -> None:
        self.kind, self.attributes, self.file, self.line = kind, attributes, file, line
        self.children: list[Tag] = []

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)

    def fault(self, problem: str | ModelError) -> ModelError:
        return self.file.fault(problem, self.line)

    def unsupported(self, remedy: str = "remove it") -> ModelError:
        return self.fault(f"<{shortened(self.kind)[1:-1]}> isn't supported here; {remedy}")

    def __getitem__(self, attribute: str) -> str:
        if not (value := self.attributes.get(attribute, "").strip()):
            raise self.fault(f'<{self.kind}> has no {attribute}; give it {attribute}="..."')
        return value

    def count(self, attribute: str) -> int:
        text = self[attribute]
        if not (text.isascii() and text.isdecimal() and len(text) < 10):
            raise self.fault(f"{attribute} is {shortened(text)}; give a whole number")
        return int(text)

    def truth(self) -> bool:
        if (text := self["value"]) not in ("true", "false", "1", "0"):
            raise self.fault(f"the value is {shortened(text)}; give true or false")
        return text in ("true", "1")

    def check_children(self, *counts: int) -> None:
        if len(self.children) not in counts:
            wanted = " or ".join(map(str, counts))
            raise self.fault(f"<{self.kind}> holds {len(self.children)} elements; give it {wanted}")

    def descendants(self) -> list["Tag"]:
        """Each comes before its own children."""
        found = self.children.copy()
        for tag in found:
            found += tag.children
        return found


def root_of(file: InputFile) -> Tag:
    parser = expat.ParserCreate()
    document = Tag("", {}, file, 0)
    open_tags = [document]

    def start(kind: str, attributes: dict[str, str]) -> None:
        tag = Tag(kind, attributes, file, parser.CurrentLineNumber)
        if kind not in _REMARKS or len(open_tags) == 1:
            open_tags[-1].children.append(tag)
        open_tags.append(tag)

    def refuse_entity(name: str, *_: object) -> None:
        problem = f"the entity {shortened(name)} isn't supported; write its text in its place"
        raise file.fault(problem, parser.CurrentLineNumber)

    def refuse_default(_: str, attribute: str, __: str, default: str | None, ___: int) -> None:
        if default is not None:
            problem = f"a default for {shortened(attribute)} isn't supported; remove the DOCTYPE"
            raise file.fault(problem, parser.CurrentLineNumber)

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_tags.pop()
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.AttlistDeclHandler = refuse_default
    try:
        parser.Parse(file.text() if file.encoding else file.data(), True)
    except expat.ExpatError as error:
        problem = f"this isn't XML: {expat.ErrorString(error.code)}, in column {error.offset + 1}"
        raise file.fault(problem, error.lineno) from None
    except ModelError:
        raise
    except (LookupError, ValueError) as error:
        raise file.fault(f"{error}; save the file as UTF-8, or give its encoding", 1) from None
    return document.children[0]
