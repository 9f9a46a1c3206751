"""Call a function for each of many items: on threads, in processes or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

from sedtool.execution.cluster import cluster
from sedtool.execution.processes import can_fork, process_pool
from sedtool.execution.progress import progress
from sedtool.execution.threads import cores, thread_pool

T = TypeVar("T")
R = TypeVar("R")

# From this many short tasks on, processes repay the time that they take to start.
MANY_ITEMS = 200
# Many items are probably short, so workers get them in bundles. Each core gets enough bundles for
# all cores to finish together even if the items are long.
LARGEST_BUNDLE, BUNDLES_PER_CORE = 32, 32
# How many bundles wait for a worker at a time, so that memory stays flat.
QUEUED_PER_CORE, QUEUED_ON_A_CLUSTER = 4, 1024


def run_jobs(
    function: Callable[[T], R],
    items: Sequence[T],
    *,
    title: str | None = None,
    jobs: int | None = None,
    processes: bool = False,
    scheduler: str | None = None,
    on_result: Callable[[T, R], object] | None = None,
) -> list[R]:
    """Return `function(item)` for each item, in order. The first error stops the run.

    The calls run on `jobs` threads, by default one for each core. With `processes` they run in
    forked processes where forking is safe, and with a `scheduler` on that Dask cluster; both need a
    function that can be pickled. `title` shows progress. `on_result` is called in this thread as
    each item finishes.
    """
    jobs = jobs or cores()
    size = min(1 + len(items) // (jobs * BUNDLES_PER_CORE), LARGEST_BUNDLE)
    queued = QUEUED_PER_CORE * jobs
    workers: AbstractContextManager[Executor]
    if scheduler:
        workers, size, queued = cluster(scheduler), 1, QUEUED_ON_A_CLUSTER
    elif processes and items and can_fork():
        workers = process_pool(min(jobs, len(items)))
    else:
        workers = thread_pool(jobs)

    results: list = [None] * len(items)
    with (
        workers as executor,
        progress(title, len(items)) if title else nullcontext(lambda: None) as advance,
    ):
        for index, result in _as_finished(executor, function, items, size, queued):
            results[index] = result
            if on_result:
                on_result(items[index], result)
            advance()
    return results


def map_many(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Return `function(item)` for each item, where a call is about a millisecond of Python.

    Threads cannot share such work, so it goes to processes if there is enough of it.
    """
    if len(items) < MANY_ITEMS or cores() == 1 or not can_fork():
        return list(map(function, items))
    return run_jobs(
        function, items, jobs=min(cores(), len(items) // LARGEST_BUNDLE), processes=True
    )


def _as_finished(
    executor: Executor, function: Callable[[T], R], items: Sequence[T], size: int, queued: int
) -> Iterator[tuple[int, R]]:
    """Yield each item's index and result, keeping `queued` bundles of `size` items submitted."""
    starts = iter(range(0, len(items), size))
    running: dict[Future[list[R]], int] = {}
    # Not `concurrent.futures.wait`, which can keep the futures' locks when it is interrupted.
    finished: SimpleQueue[Future[list[R]]] = SimpleQueue()
    while True:
        for start in islice(starts, queued - len(running)):
            future = executor.submit(_call_each, function, items[start : start + size])
            running[future] = start
            future.add_done_callback(finished.put)
        if not running:
            return
        future = finished.get()
        yield from enumerate(future.result(), running.pop(future))


def _call_each(function: Callable[[T], R], bundle: Sequence[T]) -> list[R]:
    return [function(item) for item in bundle]
