"""Time imarkov beside its peers, and print each ratio beside its target.

    python benches/ratios.py              # everything
    python benches/ratios.py cluster ball # some benchmarks
    python benches/ratios.py discrete     # one topic

The exit status is 1 if a benchmark fails, for instance because the two sides disagree.
A missed target is only reported, since timings depend on the machine.
"""

import argparse
import importlib
import sys
from pathlib import Path

import harness

TOPICS = [
    "constant",
    "comparisons",
    "continuous",
    "switching",
    "discrete",
    "decisions",
    "reliability",
    "aralia",
    "loop",
    "endless",
    "plants",
    "systems",
    "workflow",
    "learning",
    "sequences",
]

# The benchmarks time the same reference models that the tests check.
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "python"))


def main():
    for topic in TOPICS:
        importlib.import_module(topic)
    known = [*TOPICS, *harness.BENCHMARKS]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(known))
    names = parser.parse_args().names or TOPICS
    if unknown := [name for name in names if name not in known]:
        parser.error(f"unknown benchmark {unknown[0]!r}; choose from {', '.join(known)}")
    chosen = [f for name, f in harness.BENCHMARKS.items() if {name, f.__module__} & set(names)]
    return 0 if harness.report(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
