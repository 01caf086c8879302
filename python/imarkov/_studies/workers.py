"""The points of a sweep, sent in chunks to threads, processes or a cluster."""

import math
import os
import pickle
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from contextvars import copy_context
from itertools import pairwise
from typing import Protocol, TypeAlias, cast

from .._base.errors import ModelError
from .._base.progress import Progress
from .._queries.options import CANCELLED, DEFAULT_OPTIONS, WARN_IF_WIDE
from .._results.bounds import Bounds
from .._results.partial_sweep import Outcome, PartialSweep
from .._results.sweep import Point

#: Takes a point's values by name.
PointQuery: TypeAlias = Callable[..., Bounds]

#: Enough that no worker waits long for the last chunk, and few enough that sending them is cheap.
_CHUNKS_PER_WORKER = 16
_LARGEST_CHUNK = 500


class DaskClient(Protocol):
    """What a sweep needs of a client of Dask, which is optional."""

    def get_executor(self, *, pure: bool) -> Executor: ...

    def nthreads(self) -> Mapping[str, int]: ...


def run_points(
    query: PointQuery,
    answers: PartialSweep,
    given: Executor | DaskClient | None,
    chunk_size: int | None,
    bar: Progress | None,
) -> None:
    """Add to `answers` the outcome of each point that it lacks."""
    missing, workers = answers.missing().tolist(), _usable_cores()
    threads, stop = 1, None
    with ExitStack() as stack:
        executor: Executor
        if given is None:
            threads = max(1, workers // max(len(missing), 1))
            executor, stop = ThreadPoolExecutor(workers), threading.Event()
            stack.callback(executor.shutdown, wait=False)
            stack.callback(stop.set)
        elif hasattr(given, "get_executor"):
            client = cast("DaskClient", given)
            workers = max(sum(client.nthreads().values()), workers)
            executor = client.get_executor(pure=False)
        elif hasattr(given, "submit"):
            executor = given
        else:
            raise ModelError(f"the executor is {given!r}; give an Executor or a dask Client")
        size = chunk_size or _chunk_size(len(missing), workers, is_local=given is None)

        pending: dict[Future[list[Outcome]], list[int]] = {}
        stack.callback(lambda: [future.cancel() for future in pending])
        # One point shows whether the answers will fit in memory, so the first goes by itself.
        first_end = min(chunk_size or 1, len(missing))
        ends = [0, *range(first_end, len(missing), size), len(missing)] if missing else []
        for start, end in pairwise(ends):
            chunk = missing[start:end]
            try:
                future = executor.submit(_work, query, answers.points(chunk), threads, stop)
            except RuntimeError as error:
                # The executor broke while work was being sent; what it finished still counts.
                (future := Future()).set_exception(error)
            pending[future] = chunk
        done = answers.count - len(missing)
        for future in as_completed(list(pending)):
            chunk = pending.pop(future)
            try:
                outcomes = future.result()
            except Exception as error:  # noqa: BLE001 (such as a worker that died)
                outcomes = [error] * len(chunk)
            for index, outcome in zip(chunk, outcomes, strict=True):
                answers.add(index, outcome)
            if bar:
                bar.count(done := done + len(chunk))


def _usable_cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return count or 1


def _chunk_size(points: int, workers: int, *, is_local: bool) -> int:
    balanced = points // (_CHUNKS_PER_WORKER * workers)
    # A chunk for another process carries the model, so even a small sweep should send few.
    least = 0 if is_local else math.isqrt(points // workers)
    return min(max(balanced, least, 1), _LARGEST_CHUNK)


def _work(
    query: PointQuery, points: list[Point], threads: int, stop: threading.Event | None
) -> list[Outcome]:
    """Runs on a worker. `stop` exists only where that is a thread of the caller's process."""

    def outcomes() -> Iterable[Outcome]:
        DEFAULT_OPTIONS.set({"threads": threads, "progress": False})
        WARN_IF_WIDE.set(False)
        CANCELLED.set(stop)
        for point in points:
            if stop and stop.is_set():
                return
            try:
                if not isinstance(bounds := query(**point), Bounds):
                    raise ModelError(f"the query returned a {type(bounds).__name__}, not Bounds")
                yield bounds
            except Exception as error:  # noqa: BLE001 (one point must not lose the others)
                yield error if stop else _portable(error)

    return copy_context().run(list, outcomes())


def _portable(error: Exception) -> Exception:
    """An exception that survives the way back, where it would otherwise take its chunk along."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:  # noqa: BLE001
        return RuntimeError(f"{type(error).__name__}: {error}")
    return error
