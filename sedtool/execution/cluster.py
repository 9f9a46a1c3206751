"""A Dask cluster as an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from sedtool.core.errors import SedtoolError, UsageError


@contextmanager
def cluster(scheduler: str) -> Iterator[Executor]:
    """Yield an executor for the scheduler's workers, after checking that they run this code."""
    from sedtool.io.store.workspace import source_digest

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
