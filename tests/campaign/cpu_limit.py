"""Limits on processor time, which mean the same on a loaded machine as on an idle one."""

import signal
from contextlib import contextmanager

#: Code that ignores its limit for this many seconds ends the process.
_GRACE_SECONDS = 10


class OutOfTime(Exception):
    """The limit has passed. It stops a query as Ctrl-C would."""


def _interrupt(*_):
    raise OutOfTime


@contextmanager
def cpu_limit(seconds):
    before = signal.signal(signal.SIGPROF, _interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds + _GRACE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGPROF, before)
