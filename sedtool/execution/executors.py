"""Where a stage's tasks run: on threads, in processes, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from sedtool.core.errors import SedtoolError, UsageError
from sedtool.execution.processes import can_fork, processes
from sedtool.execution.threads import cores, threads
from sedtool.io.store.workspace import source_digest

WAITING_ON_A_CORE, WAITING_ON_A_CLUSTER = 4, 1024


@contextmanager
def workers(
    jobs: int | None, scheduler: str | None, *, apart: bool = False
) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many tasks to keep waiting for it. `apart` prefers processes."""
    if scheduler is not None:
        with _cluster(scheduler) as executor:
            yield executor, WAITING_ON_A_CLUSTER
        return
    jobs = jobs or cores()
    with (processes if apart and can_fork() else threads)(jobs) as executor:
        yield executor, WAITING_ON_A_CORE * jobs


@contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UsageError("--scheduler needs Dask; install sedtool's `cluster` extra") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SedtoolError(f"{scheduler}: no Dask scheduler answers; check the address") from error
    with client:
        if set(client.run(source_digest).values()) - {source_digest()}:
            raise SedtoolError(f"{scheduler}: a worker has another sedtool; install the same one")
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise SedtoolError(f"{scheduler}: workers keep dying; give them more memory") from error
