"""The crate's imports go one way, and its code and the methods chapter refer to each other."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCE, METHODS = ROOT / "src", ROOT / "docs" / "methods"

#: Each may import only from those before it.
LAYERS = [
    *("error", "numeric", "runtime", "sets", "model", "query"),
    *("certify", "propose", "solve", "system", "decisions", "python"),
]
USE = re.compile(r"^\s*(pub(?:\([^)]*\))? )?use ([^;]+);", re.MULTILINE)
PATH_IN_CODE = re.compile(r"\b(?:crate|super)(?:::\w+)+")


def read(path):
    return path.read_text(encoding="utf-8")


def modules():
    """The code of each module, without comments or tests, by its path in the crate."""
    found = {}
    for file in SOURCE.rglob("*.rs"):
        parts = file.relative_to(SOURCE).with_suffix("").parts
        if not any(part.startswith("test") or part.endswith("tests") for part in parts):
            code = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", read(file))[0]
            code = re.sub(r"//.*|pub\(in [\w:]+\)(?! use)", "", code)
            # The list of what the extension exports is a module of its own, inside its file.
            code = code.partition("#[pymodule]")[0]
            found[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = code
    return found


def expanded(tree):
    """The paths in a `use` with braces."""
    if not (group := re.search(r"([\w:]*)\{([^{}]*)\}", tree)):
        return [re.sub(r" as \w+|\s", "", path) for path in tree.split(",") if path.strip()]
    members = ",".join(
        group[1] + member.strip() for member in group[2].split(",") if member.strip()
    )
    return expanded(tree[: group.start()] + members + tree[group.end() :])


class Crate:
    def __init__(self, code):
        self.code = code
        #: For each module, where the names that it imports come from.
        self.imported = {
            module: {
                path[-1]: path
                for _, tree in USE.findall(text)
                for path in (self.absolute(module, each) for each in expanded(tree))
                if path
            }
            for module, text in code.items()
        }

    def absolute(self, module, path):
        """`path` from the crate's root, or nothing if it is outside the crate."""
        parts = path.removesuffix("::self").split("::")
        if parts[0] == "crate":
            return tuple(parts[1:])
        if parts[0] != "super" and (*module, parts[0]) not in self.code:
            return ()
        while parts[0] == "super":
            module, parts = module[:-1], parts[1:]
        return (*module, *parts)

    def home(self, path):
        """The module that defines the item at `path`."""
        depth = max(depth for depth in range(len(path) + 1) if path[:depth] in self.code)
        origin = self.imported[path[:depth]].get(path[depth]) if depth < len(path) else None
        return self.home(origin) if origin else path[:depth]

    def needs(self, module):
        """The modules whose items `module` uses. Passing a name on is no use of it."""
        text = self.code[module]
        trees = [tree for public, tree in USE.findall(text) if not public]
        paths = [path for tree in trees for path in expanded(tree)]
        paths += PATH_IN_CODE.findall(USE.sub("", text))
        inside = filter(None, (self.absolute(module, path) for path in paths))
        return {self.home(path) for path in inside} - {module}

    def upward_imports(self):
        for module in filter(None, self.code):
            passed_on = {self.home(path) for path in self.imported[module].values()}
            for other in self.needs(module) | passed_on:
                if LAYERS.index(other[0]) > LAYERS.index(module[0]):
                    yield f"{'::'.join(module)} imports {'::'.join(other)}"

    def check_acyclic(self):
        graphlib.TopologicalSorter({module: self.needs(module) for module in self.code}).prepare()


def test_each_folder_of_the_crate_imports_only_from_those_before_it():
    assert not list(Crate(modules()).upward_imports())


def test_no_files_of_the_crate_import_each_other_in_a_circle():
    Crate(modules()).check_acyclic()


@pytest.mark.parametrize(
    "line",
    [
        "use crate::propose::effort::End;",
        "use crate::{numeric::Lanes, Witnesses};",
        "use super::super::solve::Witnesses;",
        "fn f() { crate::propose::effort::in_rounds() }",
    ],
)
def test_an_import_of_a_later_folder_is_noticed(line):
    code = modules()
    code["certify", "answers"] += line
    assert len(list(Crate(code).upward_imports())) == 1


def test_a_circle_of_imports_is_noticed():
    code = modules()
    code["model", "graph"] += "use super::Model;"
    with pytest.raises(graphlib.CycleError):
        Crate(code).check_acyclic()


def test_no_two_types_of_the_crate_share_a_name():
    code = "\n".join(text for module, text in modules().items() if module[:1] != ("python",))
    names = re.findall(r"^(?:pub(?:\(\w+\))? | )?(?:struct|enum|trait) (\w+)", code, re.MULTILINE)
    assert len(names) > len(LAYERS) and not [name for name in names if names.count(name) > 1]


def chapter():
    return "\n".join(map(read, METHODS.glob("*.md")))


def cited(text):
    unwrapped = re.sub(r"\s*\n\s*(?://[/!]?)?\s*", " ", text)
    return set(re.findall(r'Lemma "([^"]+)"', unwrapped))


def test_the_code_cites_each_lemma_of_the_methods_chapter_and_no_other():
    lemmas = re.findall(r"^#+ Lemma: (.+)$", chapter(), re.MULTILINE)
    assert len(lemmas) == len(set(lemmas))
    assert cited("\n".join(map(read, SOURCE.rglob("*.rs")))) == set(lemmas)
    assert cited(chapter()) <= set(lemmas)


def test_the_ledger_has_each_rounding_constant():
    code = "\n".join(map(read, (SOURCE / "numeric" / "rounding").glob("*.rs")))
    constants = set(re.findall(r"^pub\(crate\) const ([A-Z_]+):", code, re.MULTILINE))
    listed = set(re.findall(r"^\| `([A-Z_]+)`", chapter(), re.MULTILINE))
    assert constants and constants <= listed
