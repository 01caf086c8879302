"""A report as a tree of elements, for tests to look things up in."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

_NEVER_CLOSED = {"meta"}


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self._builder = source, TreeBuilder()
        self.feed(source[source.index("<html") :].rstrip())
        self.root = self._builder.close()

    def handle_starttag(self, tag, attributes):
        self._builder.start(tag, {name: value or "" for name, value in attributes})
        if tag in _NEVER_CLOSED:
            self._builder.end(tag)

    def handle_endtag(self, tag):
        assert self._builder.end(tag).tag == tag

    def handle_data(self, data):
        self._builder.data(data)

    def part(self, name):
        """The element with this id, if there is one."""
        return self.root.find(f".//*[@id='{name}']")

    def text(self, name):
        return text_of(self.part(name))

    def rows(self, name):
        rows = self.part(name).findall(".//tbody/tr")
        return [[text_of(cell) for cell in row] for row in rows]


def text_of(element):
    return " ".join("".join(element.itertext()).split())
