"""From frame probabilities to events."""

import logging
from collections.abc import Iterator
from typing import Unpack

from sedtool.core.errors import UsageError
from sedtool.core.events import EventTable
from sedtool.core.paths import Paths
from sedtool.detection.batches import detect_in
from sedtool.detection.detector import Detections
from sedtool.detection.options import DetectionOptions
from sedtool.detection.stored import choose_run, runs_in, scored_recordings
from sedtool.io.store import probabilities
from sedtool.io.store.probabilities import ProbabilitiesFile
from sedtool.stages.inputs import by_kind

log = logging.getLogger(__name__)


def detect(
    paths: Paths, *, run: int | None = None, **options: Unpack[DetectionOptions]
) -> EventTable:
    """The events in probabilities files, as one table.

    `threshold`, `median`, `max_gap`, `min_duration` and `min_score` take one value or one a class.
    """
    return EventTable.concatenate(
        [found.events for found in detect_each(paths, run=run, **options)]
    )


def detect_each(
    paths: Paths, *, run: int | None = None, **options: Unpack[DetectionOptions]
) -> Iterator[Detections]:
    """Like `detect`, but a few recordings at a time, and with the direction in each frame."""
    files = [
        ProbabilitiesFile(path) for path in by_kind(paths, probabilities.KIND)[probabilities.KIND]
    ]
    if not files:
        raise UsageError("nothing to detect in; give a probabilities file")
    run = choose_run(runs_in(files), run)
    recordings = list(scored_recordings(files, run, options))
    if seen := [scored.recording.name for scored in recordings if scored.seen]:
        log.warning("the model has seen %d of these recordings, such as %s", len(seen), seen[0])
    return detect_in(recordings)
