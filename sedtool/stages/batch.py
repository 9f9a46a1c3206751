"""Do one job for each recording: in parallel, on a cluster if asked, and never twice."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sedtool.core.errors import InputError, PartialResult, SedtoolError, UsageError
from sedtool.core.recording import Recording
from sedtool.core.workers import as_finished, cores, threads
from sedtool.io.progress import progress
from sedtool.io.store.pieces import Piece
from sedtool.io.store.workspace import Target, digest_of, source_digest

log = logging.getLogger(__name__)

WAITING_ON_A_CLUSTER = 1024


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """Local threads or a Dask cluster, and how many tasks to keep waiting for them."""
    if scheduler is None:
        with threads(jobs or cores()) as executor:
            yield executor, 4 * (jobs or cores())
        return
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
            yield client.get_executor(pure=False), WAITING_ON_A_CLUSTER
        except KilledWorker as error:
            raise SedtoolError(f"{scheduler}: workers keep dying; give them more memory") from error


@dataclass
class Batch:
    """The recordings that a stage works through, and those among them that proved bad."""

    keep_going: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    failures: dict[str, InputError] = field(default_factory=dict)

    def screen(self, recordings: Sequence[Recording], check: Callable[[Recording], Any]) -> list:
        """The results of a quick `check` of each, so that a long run does not fail at its end."""
        results = []
        for recording in recordings:
            with self._guard(recording):
                results.append(check(recording))
        self._need_any(results)
        return results

    def run(
        self,
        job: Callable[[Recording, Piece], Recording],
        recordings: Sequence[Recording],
        *,
        target: Target,
        state: Callable[[Recording], Any],
        title: str,
    ) -> dict[Recording, Piece]:
        """Each good recording, now with its duration, and its piece.

        `state` gives all that a piece depends on.
        """
        good = [recording for recording in recordings if recording.name not in self.failures]
        pieces = {r: Piece(target.pieces / digest_of(state(r))) for r in good}
        done = {r: read for r, piece in pieces.items() if (read := piece.recording())}
        if done:
            log.info("resuming: %d of %d recordings are done", len(done), len(pieces))
        waiting = [item for item in pieces.items() if item[0] not in done]
        with (
            workers(self.jobs, self.scheduler) as (executor, ahead),
            progress(title, len(waiting)) as advance,
        ):
            for (recording, _), call in as_finished(
                executor, partial(_apply, job), waiting, ahead=ahead
            ):
                with self._guard(recording):
                    done[recording] = call.result()
                advance()
        self._need_any(done)
        # A piece may stem from a run in which the recording had another name or fold.
        return {replace(done[r], name=r.name, fold=r.fold): pieces[r] for r in good if r in done}

    def digest(self, target: Target) -> str:
        """A file with gaps must not pass for the whole one."""
        return digest_of(target.digest, sorted(self.failures)) if self.failures else target.digest

    def result(self, target: Target) -> Path:
        if self.failures:
            raise PartialResult(target.path, list(self.failures.values()))
        return target.path

    @contextmanager
    def _guard(self, recording: Recording) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not self.keep_going:
                raise
            log.warning("skipped: %s", error)
            self.failures[recording.name] = error

    def _need_any(self, results: Any) -> None:
        if not results:
            raise InputError(f"all {len(self.failures)} recordings are bad; nothing was written")


def _apply(
    job: Callable[[Recording, Piece], Recording], item: tuple[Recording, Piece]
) -> Recording:
    return job(*item)
