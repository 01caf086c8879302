"""Checks seeds in other processes, so that a case that kills one is reported like any other."""

import multiprocessing
import signal
import time
import traceback
from collections import deque
from dataclasses import replace
from multiprocessing.connection import wait

import families
from records import Record
from shrinking import shrunk
from verdicts import FAILURES, Outcome, Verdict, answer, verdict


def check(seed, limit, shrink, search_seconds=None):
    """The record of one case. `limit` and `shrink` are seconds of processor time."""
    start = time.process_time()
    case = replace(families.case(seed), search_seconds=search_seconds)
    try:
        found = verdict(case, limit)
    except Exception:  # noqa: BLE001 (one broken judge mustn't end a long run)
        found = Verdict(Outcome.CRASH, f"in the judge: {traceback.format_exc()}")
    seconds = time.process_time() - start
    may_shrink = found.outcome in (Outcome.UNCONVERGED, Outcome.CRASH) and seconds < shrink
    if may_shrink and (simpler := shrunk(case, found, shrink)) != case:
        case, found = simpler, answer(simpler, limit)[1]
    return _record(seed, case, found, seconds)


def checked(seeds, jobs, limit, shrink, search_seconds=None):
    """Yields the record of each seed, as it comes."""
    shares = [deque() for _ in range(jobs)]
    for seed in seeds:
        shares[seed // families.QUESTIONS_PER_CHAIN % jobs].append(seed)
    running = {}

    def start(share):
        if share:
            receiver, sender = multiprocessing.Pipe(duplex=False)
            arguments = share, sender, limit, shrink, search_seconds
            process = multiprocessing.Process(target=_work, args=arguments, daemon=True)
            process.start()
            sender.close()
            running[receiver] = process, share

    for share in shares:
        start(share)
    while running:
        for receiver in wait(running):
            process, share = running[receiver]
            try:
                record = receiver.recv()
            except EOFError:
                del running[receiver]
                process.join()
                if share:
                    yield _death(share.popleft(), process.exitcode)
                    start(share)
            else:
                share.popleft()
                yield record


def _work(seeds, sender, *limits):
    # Ctrl-C is for the parent, which reports what it has and then ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for seed in seeds:
        sender.send(check(seed, *limits))


def _death(seed, exit_code):
    deaf = exit_code == -signal.SIGVTALRM
    cause = "it couldn't be interrupted" if deaf else f"the process ended with the code {exit_code}"
    return _record(seed, families.case(seed), Verdict(Outcome.CRASH, cause), seconds=0)


def _record(seed, case, found, seconds):
    report = ""
    if found.outcome in FAILURES:
        comments = "".join(f"# {line}\n" for line in found.detail.splitlines())
        report = comments + case.program()
    kinds = families.family_of(seed), case.query, case.set_kind, case.reading, case.states
    return Record(seed, found.outcome, round(seconds, 4), *kinds, report)
