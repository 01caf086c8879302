"""The options that every query takes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypedDict

from .._base.docstrings import Keyword
from .._input.aliases import InitialDistribution

DEFAULT_RTOL = 1e-6
#: A search over constant unknowns gains digits far more slowly than a solver does.
HOMOGENEOUS_RTOL = 1e-3
#: So small that the relative tolerance decides, even for rare events.
DEFAULT_ATOL = 1e-30


class QueryOptions(TypedDict, total=False):
    """The keyword options of every query."""

    initial: InitialDistribution | None
    rtol: float
    atol: float
    threads: int | None
    max_seconds: float | None
    progress: bool | None
    witness: bool


#: Options for the queries in this context that don't give their own.
DEFAULT_OPTIONS: ContextVar[QueryOptions | None] = ContextVar("imarkov_options", default=None)
#: Set once the caller has given up on the queries in this context, which Ctrl-C doesn't reach.
CANCELLED: ContextVar[threading.Event | None] = ContextVar("imarkov_cancelled", default=None)
#: Off where the caller reports for many queries at once.
WARN_IF_WIDE = ContextVar("imarkov_warn_if_wide", default=True)


@contextmanager
def without_warnings() -> Iterator[None]:
    """Keeps the queries within from warning of their tolerance."""
    token = WARN_IF_WIDE.set(False)
    try:
        yield
    finally:
        WARN_IF_WIDE.reset(token)


QUERY_KEYWORDS = (
    Keyword(
        "initial",
        "InitialDistribution | None",
        None,
        """Where the chain starts, in place of its own initial distribution.
        $InitialDistribution""",
    ),
    Keyword(
        "rtol",
        "float",
        DEFAULT_RTOL,
        f"""Each error should be at most ``atol + rtol * scale``, where the scale is the distance
        from the value to the nearer end of its possible range. A homogeneous chain has the
        default {HOMOGENEOUS_RTOL}.""",
    ),
    Keyword("atol", "float", DEFAULT_ATOL, "The absolute part of that tolerance."),
    Keyword(
        "threads",
        "int | None",
        None,
        "None is one for each core. The number never changes a result.",
    ),
    Keyword(
        "max_seconds",
        "float | None",
        None,
        """After this long the query warns, and returns the valid bounds that it has. None is no
        limit.""",
    ),
    Keyword(
        "progress",
        "bool | None",
        None,
        "Whether to draw a progress bar. With None, long work draws one in a terminal or notebook.",
    ),
    Keyword(
        "witness",
        "bool",
        False,
        """Whether to find a `Witness` for each bound: a schedule of matrices that attains it.
        Limits, `joint_expectation`, `posterior` and the one-sided queries have none.""",
    ),
)
