"""Feeds mutated text to a parser, and saves each input that gets neither a model nor a ModelError.

    python tests/fuzz/run.py TARGET FOLDER [--minutes 10]

It needs atheris, and Linux. FOLDER keeps the corpus between runs, and the findings. An input that
takes too much time or memory is a finding too. The exit code is 1 if there is any.
"""

import argparse
import ast
import os
import random
import re
import resource
import signal
import sys
import time
import traceback
import warnings
import zlib
from contextlib import suppress
from pathlib import Path

import atheris

import seeds

with atheris.instrument_imports(include=["imarkov"], enable_loader_override=False):
    import imarkov as im
    from imarkov._command import commands, spelling
    from imarkov._files import formats, prism  # noqa: F401 (imported to be instrumented)
    from imarkov._files.parts import reader  # noqa: F401
    from imarkov._files.prism_language import child, explorer
    from imarkov._files.trees import formats as tree_formats  # noqa: F401

MOST_SECONDS, MOST_BYTES = 5, 2 << 30
#: The time that argparse takes is quadratic in the number of words.
MOST_WORDS = 100
#: One input in so many has a short stretch repeated, to find deep nesting and quadratic scans.
STRETCH_ONE_IN, REPEATS = 200, 5000
#: The first byte of an input picks the options of `read`.
OPTIONS = [{}, {"kind": "rates"}, {"relative": 0.1}, {"time_unit": "h"}, {"rounded": 0.1}]
OPTIONS += [{"kind": "probabilities", "radius": 0.1}]
TREE_OPTIONS = [{}, {"factor": 3}, {"relative": 1}, {"time_unit": "y"}, {"top": "g", "crews": 1}]
TREE_OPTIONS += [{"ranges": {"x": (0, 0.5)}}, {"constants": "x=0.5", "ranges": {"a": (0.1, 1)}}]


def read_files(suffixes, contents, **options):
    """Reads the first of some files, of which the others are left out if they are empty."""
    for old in Path().iterdir():
        old.unlink()
    for suffix, content in zip(suffixes, contents, strict=False):
        if content or suffix == suffixes[0]:
            Path("model" + suffix).write_bytes(content)
    im.read("model" + suffixes[0], **options)


def tables(data, options):
    read_files([".csv"], [data], **options)


def drn(data, options):
    read_files([".drn"], [data], **options)


def explicit(data, options):
    read_files(seeds.EXPLICIT_FILES, data.split(b"\f"), **options)


def galileo(data, options):
    read_files([".dft"], [data], **options)


def open_psa(data, options):
    read_files([".xml", "-data.xml"], data.split(b"\f"), **options)


def parts(data, options):
    Path("parts.csv").write_bytes(data)
    im.components("parts.csv", time_unit=options.get("time_unit"))


def language(data, options):
    """A PRISM program, or else the words of a command line."""
    command, *words = data.decode(errors="replace").split("\n")
    if command in commands.QUERIES:
        with suppress(SystemExit):
            args = PARSER.parse_args([command, "model.csv", *words[:MOST_WORDS]])
            commands.QUERIES[command].arguments(CHAIN, args)
            spelling.NameFinder(CHAIN).initial(args.initial or "up")
    else:
        program, _, constants = data.partition(b"\f")
        constants = constants.decode(errors="replace")
        read_files([".prism"], [program], constants=constants, max_states=100, **options)


PARSER = commands.parser()
CHAIN = im.ContinuousChain.from_transitions(
    [("up", "down", 1), ("down", (2, True), 1)], labels={"broken": {"down"}}
)
TARGETS = {
    "tables": (tables, seeds.TABLES),
    "drn": (drn, seeds.DRN),
    "explicit": (explicit, seeds.EXPLICIT),
    "galileo": (galileo, seeds.GALILEO),
    "open-psa": (open_psa, seeds.OPEN_PSA),
    "parts": (parts, seeds.PARTS),
    "language": (language, seeds.LANGUAGE + seeds.COMMANDS),
}

SOURCES = {
    "tables": ["tables/*.py", "definitions.py"],
    "drn": ["drn.py", "definitions.py"],
    "explicit": ["explicit*.py", "headers.py"],
    "galileo": ["trees/galileo*.py"],
    "open-psa": ["trees/*.py"],
    "parts": ["parts/*.py", "tables/units.py"],
    "language": ["prism_language/*.py"],
}


def explore_in_this_process():
    """The fuzzer can't see into a child process. The limits on work shrink to keep inputs quick."""

    def answer(file):
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(child._MOST_FRAMES)
        try:
            return child._answer(file.text(), prism._constants(file), file.max_states)
        finally:
            sys.setrecursionlimit(usual)

    prism._answer_of_child, explorer._LEAST_BUDGET = answer, 1000


def stretched(data):
    """`data`, or now and then with a part repeated. The same input always gives the same."""
    if not data or (checksum := zlib.crc32(data)) % STRETCH_ONE_IN:
        return data
    draw = random.Random(checksum)
    start = draw.randrange(len(data))
    return data[:start] + data[start : start + draw.randint(1, 4)] * REPEATS + data[start:]


def dictionary(target):
    """The words and signs in the parsers' strings, which coverage can't find inside a pattern."""
    folder = Path(im.__file__).parent / "_files"
    words = set()
    for path in (path for pattern in SOURCES[target] for path in folder.glob(pattern)):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(text := node.value, str):
                is_prose = ";" in text or ", " in text or text.rstrip().endswith(".")
                words.update(() if is_prose else re.findall(r"@?\w{2,}|[^\w\s\\]{1,3}", text))
    return "".join(
        '"\\x' + word.encode().hex(" ").replace(" ", "\\x") + '"\n' for word in sorted(words)
    )


class TooSlow(BaseException):
    """Not an `Exception`, so that no parser can catch it."""


class Fuzzing:
    def __init__(self, target, options, findings, minutes):
        self.target, self.options, self.findings = target, options, findings
        self.end, self.inputs, self.places = time.process_time() + 60 * minutes, 0, set()
        signal.signal(signal.SIGPROF, self.give_up)

    def give_up(self, *_):
        raise TooSlow

    def __call__(self, data):
        text, options = stretched(data[1:]), self.options[sum(data[:1]) % len(self.options)]
        try:
            signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
            with suppress(im.ModelError):
                self.target(text, options)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # noqa: BLE001 (a panic in the core is no Exception)
            self.save(error, text, options)
        signal.setitimer(signal.ITIMER_PROF, 0)
        self.inputs += 1
        if time.process_time() > self.end:
            print(f"{self.inputs:,} inputs, {len(self.places)} findings", flush=True)
            os._exit(bool(self.places))

    def save(self, error, text, options):
        """Only the first input that fails on a line of the package."""
        frames = traceback.extract_tb(error.__traceback__)
        last = next((f for f in reversed(frames) if "imarkov" in f.filename), frames[-1])
        place = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
        if place not in self.places:
            self.places.add(place)
            (self.findings / place).write_bytes(text)
            report = [f"{options}\n", *traceback.format_exception(error, limit=-12)]
            (self.findings / f"{place}.txt").write_text("".join(report), errors="replace")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=10, help="of processor time")
    args = parser.parse_args()
    target, texts = TARGETS[args.target]
    corpus, findings, scratch = folders = [
        args.folder.resolve() / args.target / name for name in ("corpus", "findings", "scratch")
    ]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        (corpus / f"seed-{number}").write_bytes(b"\0" + text.encode())
    (words := corpus.with_name("dictionary")).write_text(dictionary(args.target))
    os.chdir(scratch)
    explore_in_this_process()
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", im.ModelWarning)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    flags = [str(corpus), f"-dict={words}", f"-artifact_prefix={findings}/", "-max_len=1500"]
    # The fuzzer's own limits are in real time, which a busy machine stretches.
    flags += ["-report_slow_units=1200"]
    options = TREE_OPTIONS if target in (galileo, open_psa) else OPTIONS
    atheris.Setup([sys.argv[0], *flags], Fuzzing(target, options, findings, args.minutes))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
