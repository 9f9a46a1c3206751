"""Do one job for each recording, keep each result on disk, and skip what is done already.

One recording's result is a *piece*. When all are there, the caller joins them into the output.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sedtool.core.errors import InputError, PartialResult
from sedtool.core.recording import Recording
from sedtool.execution.jobs import MANY_ITEMS, run_jobs
from sedtool.execution.threads import cores
from sedtool.io.store.pieces import Piece
from sedtool.io.store.reuse import FinishedPiece, find_reusable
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
        """Return `check(recording)` for those that pass, so that a long run does not fail late."""
        results = self._passing(recordings, check)
        self._refuse_if_all_failed(results)
        return results

    def compute(
        self,
        job: RecordingJob,
        recordings: Sequence[Recording],
        *,
        target: Target,
        state: Callable[[Recording], Any],
        title: str,
        check: Callable[[Recording], object] | None = None,
    ) -> dict[Recording, FinishedPiece]:
        """Return each good recording, as the job completed it, with its piece.

        `state` gives everything that a recording's piece depends on. What an interrupted run or
        an earlier output has for the same state is reused. The others are screened with `check`.
        """
        good = [recording for recording in recordings if recording.name not in self.failures]
        keys = {r: digest_of(state(r), replace(r, name="", fold=None)) for r in good}
        done = _finished_earlier(target, keys)
        missing = [recording for recording in good if recording not in done]
        if check:
            self._passing(missing, check)
        waiting = [
            (r, Piece(target.pieces / keys[r])) for r in missing if r.name not in self.failures
        ]

        def collect(item: tuple[Recording, Piece], result: Recording | InputError) -> None:
            if isinstance(result, InputError):
                self._fail(item[0], result)
            else:
                done[item[0]] = result, item[1]

        run_jobs(
            partial(_result_or_error, job),
            waiting,
            title=title,
            jobs=self.jobs,
            processes=(self.jobs or cores()) > 1 and len(waiting) >= MANY_ITEMS,
            scheduler=self.scheduler,
            on_result=collect,
        )
        self._refuse_if_all_failed(list(done))
        # A piece may stem from a run in which the recording had another name or fold.
        return {
            replace(done[r][0], name=r.name, fold=r.fold): done[r][1] for r in good if r in done
        }

    def digest(self, target: Target) -> str:
        """Return the digest to store. A file that lacks recordings must not pass as up to date."""
        return digest_of(target.digest, sorted(self.failures)) if self.failures else target.digest

    def make(self, target: Target, write: Callable[[Path], None]) -> Path:
        """Return the target's path once it is written. Skipped recordings raise `PartialResult`."""
        path = target.make(write)
        if self.failures:
            raise PartialResult(path, list(self.failures.values()))
        return path

    def _passing(self, recordings: Sequence[Recording], check: Callable[[Recording], R]) -> list[R]:
        results = []
        for recording in recordings:
            try:
                results.append(check(recording))
            except InputError as error:
                self._fail(recording, error)
        return results

    def _fail(self, recording: Recording, error: InputError) -> None:
        if not self.keep_going:
            raise error
        log.warning("skipped: %s", error)
        self.failures[recording.name] = error

    def _refuse_if_all_failed(self, results: Sequence) -> None:
        if not results:
            raise InputError(f"all {len(self.failures)} recordings are bad; nothing was written")


def _finished_earlier(
    target: Target, keys: Mapping[Recording, str]
) -> dict[Recording, tuple[Recording, FinishedPiece]]:
    """Return the recordings that need no work, each as it was completed and with its piece."""
    reusable = find_reusable(target, keys.values())
    done: dict[Recording, tuple[Recording, FinishedPiece]] = {
        r: (reusable[key].recording, reusable[key]) for r, key in keys.items() if key in reusable
    }
    if unchanged := len(done):
        log.info("reusing %d of %d recordings, which have not changed", unchanged, len(keys))
    written = {path.name for path in target.pieces.iterdir()}
    for recording, key in keys.items():
        if key in written and (stored := (piece := Piece(target.pieces / key)).recording()):
            done[recording] = stored, piece
    if len(done) > unchanged:
        log.info("resuming: %d of %d recordings are done", len(done), len(keys))
    return done


def _result_or_error(job: RecordingJob, item: tuple[Recording, Piece]) -> Recording | InputError:
    try:
        return job(*item)
    except InputError as error:
        return error
