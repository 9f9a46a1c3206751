"""Do one job for each recording: in parallel, on a cluster if asked, and never twice."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sedtool.core.errors import InputError, PartialResult
from sedtool.core.recording import Recording
from sedtool.execution.executors import workers
from sedtool.execution.processes import BUNDLE, MANY
from sedtool.execution.progress import progress
from sedtool.execution.threads import as_finished, cores
from sedtool.io.store.pieces import Piece
from sedtool.io.store.workspace import Target, digest_of

log = logging.getLogger(__name__)

# Recordings that are many are probably short, and then go to processes in bundles. Each core gets
# enough of those for all to finish together even if they are not.
BUNDLES_A_CORE = 32

Job = Callable[[Recording, Piece], Recording]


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
            try:
                results.append(check(recording))
            except InputError as error:
                self._fail(recording, error)
        self._need_any(results)
        return results

    def run(
        self,
        job: Job,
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
        jobs = self.jobs or cores()
        size = 1 if self.scheduler else min(1 + len(waiting) // (jobs * BUNDLES_A_CORE), BUNDLE)
        bundles = (waiting[first : first + size] for first in range(0, len(waiting), size))
        apart = jobs > 1 and len(waiting) >= MANY
        with (
            workers(jobs, self.scheduler, apart=apart) as (executor, ahead),
            progress(title, len(waiting)) as advance,
        ):
            for bundle, call in as_finished(executor, partial(_apply, job), bundles, ahead=ahead):
                for (recording, _), result in zip(bundle, call.result(), strict=True):
                    if isinstance(result, InputError):
                        self._fail(recording, result)
                    else:
                        done[recording] = result
                    advance()
        self._need_any(done)
        # A piece may stem from a run in which the recording had another name or fold.
        return {replace(done[r], name=r.name, fold=r.fold): pieces[r] for r in good if r in done}

    def digest(self, target: Target) -> str:
        """A file with gaps must not pass for the whole one."""
        return digest_of(target.digest, sorted(self.failures)) if self.failures else target.digest

    def make(self, target: Target, write: Callable[[Path], None]) -> Path:
        path = target.make(write, whole=lambda: not self.failures)
        if self.failures:
            raise PartialResult(path, list(self.failures.values()))
        return path

    def _fail(self, recording: Recording, error: InputError) -> None:
        if not self.keep_going:
            raise error
        log.warning("skipped: %s", error)
        self.failures[recording.name] = error

    def _need_any(self, results: Any) -> None:
        if not results:
            raise InputError(f"all {len(self.failures)} recordings are bad; nothing was written")


def _apply(job: Job, bundle: Sequence[tuple[Recording, Piece]]) -> list[Recording | InputError]:
    results: list[Recording | InputError] = []
    for recording, piece in bundle:
        try:
            results.append(job(recording, piece))
        except InputError as error:
            results.append(error)
    return results
