"""Registering, timing and reporting benchmarks.

A benchmark is a generator of Rows. It checks that both sides agree before it yields one.
"""

import math
import multiprocessing
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BENCHMARKS = {}

_SECONDS_PER_TIMING = 1.0
_STATUS = Path("/proc/self/status")
_RESET_PEAK = "5"
_LINE = "{:<66} {:>9} {:>9} {:>8} {:>14}  {}"


class Skip(Exception):
    """The benchmark cannot run here; the message says why."""


@dataclass(frozen=True)
class Row:
    """With `speedup` the ratio is peer / ours, with `cost` ours / peer; each is a target."""

    label: str
    ours: float
    peer: float
    speedup: float | None = None
    cost: float | None = None
    unit: str = "s"

    def __str__(self):
        if self.cost is not None:
            ratio, target = self.ours / self.peer, f"cost <= {self.cost:g}"
            verdict = "met" if ratio <= self.cost else "MISSED"
        elif self.speedup is not None:
            ratio, target = self.peer / self.ours, f"speedup >= {self.speedup:g}"
            verdict = "met" if ratio >= self.speedup else "MISSED"
        else:
            ratio, target, verdict = self.peer / self.ours, "speedup", "no target"
        amounts = (_amount(value, self.unit) for value in (self.ours, self.peer))
        return _LINE.format(self.label, *amounts, f"{ratio:.2f}", target, verdict)


def benchmark(function):
    BENCHMARKS[function.__name__] = function
    return function


def timed(call):
    """The best time over about a second of calls, and the answer. A slow call runs once."""
    best, deadline = math.inf, time.perf_counter() + _SECONDS_PER_TIMING
    while True:
        start = time.perf_counter()
        answer = call()
        end = time.perf_counter()
        best = min(best, end - start)
        if end > deadline:
            return best, answer


def in_fresh_process(function, *arguments):
    """Freed memory is used again unseen, so each measurement needs a process of its own."""
    if not _STATUS.exists():
        raise Skip("measuring memory needs Linux")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def with_peak_memory(call):
    """The most bytes that the process held beyond what it held before the call, and the answer."""
    Path("/proc/self/clear_refs").write_text(_RESET_PEAK)
    before = _memory("VmRSS")
    answer = call()
    return _memory("VmHWM") - before, answer


def report(benchmarks):
    """Print the table as it is measured. Returns whether every benchmark ran or was skipped."""
    print(_LINE.format("benchmark", "imarkov", "peer", "ratio", "target", ""), flush=True)
    sound = True
    for function in benchmarks:
        try:
            for row in function():
                print(row, flush=True)
        except Skip as reason:
            print(f"{function.__name__}: skipped, {reason}", flush=True)
        except Exception:  # noqa: BLE001 (one failure should not hide the other measurements)
            print(f"{function.__name__}: FAILED", flush=True)
            traceback.print_exc()
            sound = False
    return sound


def _memory(field):
    line = next(line for line in _STATUS.read_text().splitlines() if line.startswith(field))
    return 1024 * int(line.split()[1])


def _amount(value, unit):
    prefixes = [(1e9, "G"), (1e6, "M"), (1, ""), (1e-3, "m"), (1e-6, "u")]
    size, prefix = next((entry for entry in prefixes if value >= entry[0]), (1e-9, "n"))
    return f"{value / size:.3g} {prefix}{unit}"
