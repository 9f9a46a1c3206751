"""An archive's stored embeddings, as one long array of steps."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median_high

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.recording import Recording
from sedtool.execution.jobs import run_jobs
from sedtool.execution.resumable import ResumableRun
from sedtool.io.audio.decoding import probe, read_audio
from sedtool.io.store.embeddings import EmbeddingStore, StoredRecording
from sedtool.io.writer.atomic import scratch_folder
from sedtool.retrieval.embedding import Embedder

log = logging.getLogger(__name__)

PROBED_RECORDINGS = 15


class EmbeddedArchive:
    """Steps are numbered through all recordings, and recording i starts at `starts[i]`."""

    def __init__(self, stored: dict[Recording, StoredRecording]) -> None:
        self.recordings, self.stored = list(stored), list(stored.values())
        self.starts = np.cumsum([0, *(each.steps for each in self.stored)])
        self.steps = int(self.starts[-1])

    def recording_at(self, steps: np.ndarray | int) -> np.ndarray:
        """Return the number of the recording that each step lies in."""
        return np.asarray(np.searchsorted(self.starts, steps, side="right") - 1)

    def embeddings(self, first: int, stop: int) -> np.ndarray:
        """Return (steps, size), which may run over several recordings."""
        parts, stop = [], min(stop, self.steps)
        for number in range(self.recording_at(first), self.recording_at(stop - 1) + 1):
            start, stored = int(self.starts[number]), self.stored[number]
            parts.append(stored.embeddings(max(first - start, 0), min(stop - start, stored.steps)))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def sample(self, places: int, steps: int) -> np.ndarray:
        """Return `steps` steps from each of evenly spread `places`, or all of a small archive."""
        firsts = range(0, self.steps, max(steps, self.steps // places))
        return np.concatenate([self.embeddings(first, first + steps) for first in firsts])


def search_rate(recordings: Sequence[Recording], example_rates: Sequence[int]) -> int:
    """Return the archive's usual sample rate, or the examples' if they lack much of its range."""
    rates, example_rate = [], median_high(example_rates)
    for recording in recordings[:: 1 + len(recordings) // PROBED_RECORDINGS]:
        with suppress(InputError):  # A bad file is reported when it is embedded.
            rates.append(probe(recording.path, allow_truncated=True).rate)
    usual = median_high(rates or [example_rate])
    return example_rate if example_rate < 0.9 * usual else usual


def embed_archive(
    recordings: Sequence[Recording],
    embedder: Embedder,
    folder: Path,
    run: ResumableRun,
    *,
    allow_truncated: bool,
) -> EmbeddedArchive:
    """Return the good recordings' embeddings, computing only those that `folder` lacks."""
    store = EmbeddingStore(folder, embedder.identity, embedder.size)
    errors: dict[Recording, InputError] = {}

    def look_up(recording: Recording) -> tuple[Recording, StoredRecording]:
        stored = StoredRecording(store, recording.path, allow_truncated=allow_truncated)
        if not stored.steps:
            probe(recording.path, allow_truncated=allow_truncated)
        return recording, stored

    def embed(recording: Recording) -> None:
        try:
            _embed(recording, stored[recording], embedder, scratch, allow_truncated)
        except InputError as error:
            if not run.keep_going:
                raise
            errors[recording] = error

    def finished(recording: Recording) -> tuple[Recording, StoredRecording]:
        if recording in errors:
            raise errors[recording]
        return recording, stored[recording]

    stored = dict(run.screen(recordings, look_up))
    if missing := [recording for recording, each in stored.items() if not each.steps]:
        log.info("embedding %d of %d recordings into %s", len(missing), len(stored), folder)
        with scratch_folder(store.folder, for_output=folder) as scratch:
            run_jobs(embed, missing, title="embedding", jobs=run.jobs)
    return EmbeddedArchive(dict(run.screen(list(stored), finished)))


def _embed(
    recording: Recording,
    stored: StoredRecording,
    embedder: Embedder,
    scratch: Path,
    allow_truncated: bool,
) -> None:
    info, blocks = read_audio(recording.path, allow_truncated=allow_truncated)
    count = 0  # The header's length is only a guess for some files.

    def counted() -> Iterator[np.ndarray]:
        nonlocal count
        for block in blocks:
            count += len(block)
            yield block

    embedded = embedder.stream(embedder.samples(counted(), info.rate))
    stored.write(embedded, lambda: count / info.rate, scratch=scratch)
