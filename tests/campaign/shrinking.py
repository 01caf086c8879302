"""Simplifies the source of a failing case, for as long as it still fails in the same way.

A judge knows only the case that was drawn, so this serves the failures that need none.
"""

import re
import time
from dataclasses import replace

from verdicts import answer

#: A number that stands by itself, with a point or an exponent. Whole numbers name states.
_FLOAT = re.compile(r"(?<![\w.])\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]?\d+)")


def shrunk(case, verdict, seconds):
    """The simplest form of `case` that is found within `seconds` of processor time."""
    deadline = time.process_time() + seconds

    def still_fails(candidate):
        left = deadline - time.process_time()
        if left <= 0:
            return False
        found = answer(candidate, left)[1]
        return found.outcome == verdict.outcome and _gist(found) == _gist(verdict)

    # A reward whose signs may cancel is written twice, and its two forms must stay alike.
    parts = ["chain"] if case.uncancelled else ["chain", "arguments"]
    for name in list(case.options):
        candidate = replace(case, options={k: v for k, v in case.options.items() if k != name})
        case = candidate if still_fails(candidate) else case
    for simplify in (_to_zero, _to_one_digit):
        for part in parts:
            for number in reversed([*_FLOAT.finditer(getattr(case, part))]):
                source, simpler = getattr(case, part), simplify(float(number[0]))
                source = source[: number.start()] + simpler + source[number.end() :]
                if float(simpler) != float(number[0]):
                    candidate = replace(case, **{part: source})
                    case = candidate if still_fails(candidate) else case
    return case


def _to_zero(_):
    return "0"


def _to_one_digit(number):
    return repr(float(f"{number:.1g}"))


def _gist(verdict):
    """The message without its numbers."""
    return re.sub(r"[\d.,e+-]+|inf", "", verdict.detail)
