"""Copies of this process, for work that threads cannot share out because it is mostly Python."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from sedtool.core.errors import SedtoolError
from sedtool.execution.threads import cores, keep_freed_memory

T = TypeVar("T")
R = TypeVar("R")

# From so many small tasks on, processes repay their start. They get so many at a time.
MANY, BUNDLE = 200, 32


def can_fork() -> bool:
    """A copy lacks every other thread, TensorFlow's too, so there must be none to miss."""
    alone = threading.active_count() == 1 and "tensorflow" not in sys.modules
    return sys.platform == "linux" and alone and not multiprocessing.current_process().daemon


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """They start at once, with all that is imported, and never outlive this block or process."""
    keep_freed_memory()
    watched, held = os.pipe()
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _serve, (watched, held))
    try:
        with threadpool_limits(1):
            pool.submit(int).result()  # This forks, before a progress bar can start its thread.
            yield pool
        pool.shutdown()
    except BrokenExecutor as error:
        raise SedtoolError(
            "a worker process was killed, perhaps for want of memory; give fewer --jobs"
        ) from error
    finally:
        os.close(held)
        os.close(watched)
        pool.shutdown()


def map_many(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """For calls of about a millisecond each, such as parsing a small file."""
    if len(items) < MANY or cores() == 1 or not can_fork():
        return list(map(function, items))
    with processes(min(cores(), len(items) // BUNDLE)) as pool:
        return list(pool.map(function, items, chunksize=BUNDLE))


def _serve(watched: int, held: int) -> None:
    def leave_when_the_pipe_closes() -> None:
        os.read(watched, 1)
        os._exit(1)

    os.close(held)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=leave_when_the_pipe_closes, daemon=True).start()
