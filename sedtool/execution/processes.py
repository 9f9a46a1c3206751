"""A pool of forked processes, for work that holds Python's global lock most of the time."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from sedtool.core.errors import SedtoolError
from sedtool.execution.threads import keep_freed_memory


def can_fork() -> bool:
    """Return whether forking is safe. A child inherits neither other threads nor a GPU."""
    if (runtime := sys.modules.get("onnxruntime")) and "GPU" in runtime.get_device():
        return False
    alone = threading.active_count() == 1 and "tensorflow" not in sys.modules
    return sys.platform == "linux" and alone and not multiprocessing.current_process().daemon


@contextmanager
def process_pool(count: int) -> Iterator[Executor]:
    """Yield an executor whose workers never outlive this block, even if this process is killed."""
    keep_freed_memory()
    # Workers exit when the pipe's writing end closes, which only this process holds.
    watched, held = os.pipe()
    pool = ProcessPoolExecutor(
        count, multiprocessing.get_context("fork"), _start_worker, (watched, held)
    )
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
        pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt))


def _start_worker(watched: int, held: int) -> None:
    def exit_with_parent() -> None:
        os.read(watched, 1)
        os._exit(1)

    os.close(held)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which reports it.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, daemon=True).start()
