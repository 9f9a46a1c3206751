"""A pool of threads that runs several recordings at once, or several blocks of one."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
)
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

_pool: ContextVar["_ThreadPool | None"] = ContextVar("pool", default=None)


def cores() -> int:
    """Return how many cores this process may use. A batch system may allow only some."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_freed_memory() -> None:
    """Make glibc keep freed arrays for reuse, which saves a page fault for every page of a block.

    glibc keeps up to twice the size of the largest allocation that it has seen freed.
    """
    bytes(2**24)


class _ThreadPool(ThreadPoolExecutor):
    """A thread for each recording, and as many helpers for when there are too few recordings."""

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs, initializer=_pool.set, initargs=(self,))
        self.jobs, self.helpers, self.stopping = jobs, ThreadPoolExecutor(jobs), False
        self._unfinished: set[Future] = set()

    def submit(self, *arguments: Any, **options: Any) -> Future:
        future = super().submit(*arguments, **options)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    @property
    def has_idle_cores(self) -> bool:
        return len(self._unfinished) < self.jobs


@contextmanager
def thread_pool(jobs: int) -> Iterator[Executor]:
    """Yield an executor for whole recordings, whose idle cores serve `map_blocks`."""
    keep_freed_memory()
    pool = _ThreadPool(jobs)
    with threadpool_limits(1):
        try:
            yield pool
        finally:
            pool.stopping = True
            # KeyboardInterrupt can strike while a future's lock is held. Waiting would then hang.
            wait = not isinstance(sys.exception(), KeyboardInterrupt)
            pool.shutdown(wait=wait, cancel_futures=True)
            pool.helpers.shutdown(wait=wait, cancel_futures=True)


def map_blocks(function: Callable[[T], R], blocks: Iterable[T]) -> Iterator[R]:
    """Yield `function(block)` in order. In a thread pool, a few run ahead on idle cores."""
    pool = _pool.get()
    running: deque[Future[R]] = deque()
    for block in blocks:
        if pool and pool.stopping:  # An error or Ctrl-C does not wait for a long recording.
            raise CancelledError
        if pool and (running or pool.has_idle_cores):
            running.append(pool.helpers.submit(function, block))
            if len(running) > pool.jobs:
                yield running.popleft().result()
        else:
            yield function(block)
    while running:
        yield running.popleft().result()
