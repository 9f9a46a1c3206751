"""Spread work over cores: several recordings at once, and several blocks of each."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

_block_pool: ContextVar[tuple[Executor, int] | None] = ContextVar("block_pool", default=None)


def cores() -> int:
    """How many cores this process may use, which under a batch system is not all there are."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(jobs: int) -> Iterator[Executor]:
    """Threads for whole recordings. `map_blocks` within them shares `jobs` further threads."""
    blocks = ThreadPoolExecutor(jobs)
    recordings = ThreadPoolExecutor(jobs, initializer=_block_pool.set, initargs=((blocks, jobs),))
    with threadpool_limits(1):
        try:
            yield recordings
        finally:
            # The blocks go first: after an error or Ctrl-C, that ends a long recording at once.
            blocks.shutdown(cancel_futures=True)
            recordings.shutdown(cancel_futures=True)


def map_blocks(function: Callable[[T], R], blocks: Iterable[T]) -> Iterator[R]:
    """Like `map`, but a few blocks ahead and in parallel when called within `threads`."""
    pool, blocks = _block_pool.get(), iter(blocks)
    head = list(islice(blocks, 2)) if pool else []
    if pool is None or len(head) < 2:
        yield from map(function, chain(head, blocks))
        return
    executor, ahead = pool
    running: deque[Future[R]] = deque()
    for block in chain(head, blocks):
        running.append(executor.submit(function, block))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def as_finished(
    executor: Executor, function: Callable[[T], R], items: Iterable[T], *, ahead: int
) -> Iterator[tuple[T, Future[R]]]:
    """Each item with its finished call. At most `ahead` wait at a time, so memory stays flat."""
    items = iter(items)
    running: dict[Future[R], T] = {}
    while True:
        for item in islice(items, ahead - len(running)):
            running[executor.submit(function, item)] = item
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future
