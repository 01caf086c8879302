"""Checks random queries against independent oracles, and counts the outcomes by kind.

Case i has the seed S + i, so `--seed SEED --cases 1` replays one. The exit status is 1 if a bound
is on the wrong side, a query crashes, or a result misses its tolerance anywhere but at the limits
of floating point or of the search over constants. Each failure is printed as a script.
"""

import argparse
import contextlib
import os
import signal
import sys
from pathlib import Path

import families
import records
import workers
from verdicts import FAILURES

#: How long a search over constants goes on, by the clock, if it is allowed to end with a gap.
_SEARCH_SECONDS = 0.1


def parsed():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the first seed")
    add("--cases", type=int, default=2000, help="how many seeds")
    add("--family", action="append", choices=families.FAMILIES, help="skip the seeds of others")
    add("--jobs", type=int, default=1, help="how many processes")
    add("--limit", type=float, default=10, help="processor seconds for one query")
    add("--shrink", type=float, default=1, help="processor seconds for simplifying one failure")
    add("--no-clock", action="store_true", help="let searches finish, so that load changes nothing")
    add("--log", type=Path, help="add each outcome to this file, and skip the seeds that it has")
    add("--report", type=Path, nargs="+", metavar="LOG", help="only add up these logs")
    return parser.parse_args()


def run(arguments):
    """The records of the run, also if Ctrl-C or a request to terminate cuts it short."""
    done = records.read([arguments.log] if arguments.log else [])
    seeds = set(range(arguments.seed, arguments.seed + arguments.cases))
    seeds = sorted(seeds - {record.seed for record in done})
    if arguments.family:
        seeds = [seed for seed in seeds if families.family_of(seed) in arguments.family]
    limits = arguments.limit, arguments.shrink, None if arguments.no_clock else _SEARCH_SECONDS
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open(arguments.log or os.devnull, "a", 1) as log, contextlib.suppress(KeyboardInterrupt):
        for record in workers.checked(seeds, arguments.jobs, *limits):
            done.append(record)
            log.write(record.line())
            show(record)
    return done


def show(record):
    if record.report:
        print(f"# Seed {record.seed}, {record.family}: {record.outcome}", flush=True)
        print(record.report, end="\n\n", flush=True)


def main():
    arguments = parsed()
    if arguments.report:
        done = records.read(arguments.report)
        for record in done:
            show(record)
    else:
        done = run(arguments)
    print(records.summary(done))
    return not done or any(record.outcome in FAILURES for record in done)


if __name__ == "__main__":
    sys.exit(main())
