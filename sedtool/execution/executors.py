"""Superseded by `sedtool.execution.jobs.run_jobs`."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from sedtool.execution.cluster import cluster
from sedtool.execution.processes import can_fork, process_pool
from sedtool.execution.threads import cores, thread_pool


@contextmanager
def workers(
    jobs: int | None, scheduler: str | None, *, apart: bool = False
) -> Iterator[tuple[Executor, int]]:
    pool = process_pool if apart and can_fork() else thread_pool
    with cluster(scheduler) if scheduler else pool(jobs or cores()) as executor:
        yield executor, 1024 if scheduler else 4 * (jobs or cores())
