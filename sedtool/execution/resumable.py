"""Do one job for each recording, keep each result on disk, and resume after an interruption."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sedtool.core.errors import InputError, PartialResult
from sedtool.core.recording import Recording
from sedtool.execution.jobs import MANY_ITEMS, run_jobs
from sedtool.execution.threads import cores
from sedtool.io.store.pieces import Piece
from sedtool.io.store.workspace import Target, digest_of

log = logging.getLogger(__name__)

R = TypeVar("R")

# Writes a recording's piece, and returns the recording with its duration and fingerprint.
RecordingJob = Callable[[Recording, Piece], Recording]


@dataclass
class ResumableRun:
    """A run over many recordings. With `keep_going`, bad ones are collected in `failures`."""

    keep_going: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    failures: dict[str, InputError] = field(default_factory=dict)

    def screen(self, recordings: Sequence[Recording], check: Callable[[Recording], R]) -> list[R]:
        """Return a quick `check` of each good recording, so that a long run does not fail late."""
        results = []
        for recording in recordings:
            try:
                results.append(check(recording))
            except InputError as error:
                self._fail(recording, error)
        self._require_some(results)
        return results

    def run(
        self,
        job: RecordingJob,
        recordings: Sequence[Recording],
        *,
        target: Target,
        state: Callable[[Recording], Any],
        title: str,
    ) -> dict[Recording, Piece]:
        """Return each good recording, as the job completed it, with its piece.

        `state` gives everything that a recording's piece depends on. A piece that an earlier run
        wrote for the same state is reused.
        """
        good = [recording for recording in recordings if recording.name not in self.failures]
        pieces = {
            r: Piece(target.pieces / digest_of(state(r), replace(r, name="", fold=None)))
            for r in good
        }
        done = {r: stored for r, piece in pieces.items() if (stored := piece.recording())}
        if done:
            log.info("resuming: %d of %d recordings are done", len(done), len(pieces))
        waiting = [item for item in pieces.items() if item[0] not in done]

        def collect(item: tuple[Recording, Piece], result: Recording | InputError) -> None:
            if isinstance(result, InputError):
                self._fail(item[0], result)
            else:
                done[item[0]] = result

        run_jobs(
            partial(_result_or_error, job),
            waiting,
            title=title,
            jobs=self.jobs,
            processes=(self.jobs or cores()) > 1 and len(waiting) >= MANY_ITEMS,
            scheduler=self.scheduler,
            on_result=collect,
        )
        self._require_some(list(done))
        # A piece may stem from a run in which the recording had another name or fold.
        return {replace(done[r], name=r.name, fold=r.fold): pieces[r] for r in good if r in done}

    def digest(self, target: Target) -> str:
        """Return the digest to store. A file that lacks recordings must not pass as up to date."""
        return digest_of(target.digest, sorted(self.failures)) if self.failures else target.digest

    def make(self, target: Target, write: Callable[[Path], None]) -> Path:
        """Return the target's path once it is written. Skipped recordings raise `PartialResult`."""
        path = target.make(write, whole=lambda: not self.failures)
        if self.failures:
            raise PartialResult(path, list(self.failures.values()))
        return path

    def _fail(self, recording: Recording, error: InputError) -> None:
        if not self.keep_going:
            raise error
        log.warning("skipped: %s", error)
        self.failures[recording.name] = error

    def _require_some(self, results: Sequence) -> None:
        if not results:
            raise InputError(f"all {len(self.failures)} recordings are bad; nothing was written")


def _result_or_error(job: RecordingJob, item: tuple[Recording, Piece]) -> Recording | InputError:
    try:
        return job(*item)
    except InputError as error:
        return error
