"""What the tests of drawings and of reports share."""

import shutil
from xml.etree import ElementTree

import pytest

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot isn't installed")

#: Each means something in DOT, HTML, SVG, a template or matplotlib.
AWKWARD_NAMES = [
    *('say "hi"', "back\\", "\\N \\G \\l \\\\", "<b>bold</b>", "a & b", "&amp; &#65;", "x:y:n"),
    *("$x^$ $", "<script>f()</script>", "{{ 7 * 7 }}", "_under", "a -> b; }", "]]> -->", "Ünï β"),
]


def texts(svg):
    """The lines of text that a picture shows."""
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [each.text.replace("\xa0", " ").strip() for each in found if each.text]
