"""`detect`: from frame probabilities to events."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

from sedtool.core.events import EventTable
from sedtool.core.paths import Paths, as_paths
from sedtool.detection.batches import detect_all, detect_in_batches
from sedtool.detection.choices import EventChoices
from sedtool.detection.detector import Detections
from sedtool.detection.options import DetectionOptions
from sedtool.detection.reading import read_for_detection
from sedtool.detection.writing import write_detections
from sedtool.io.audio.clock import DEFAULT_PATTERN
from sedtool.io.audio.origins import Origins


def detect(
    paths: Paths, *, run: int | None = None, **detection: Unpack[DetectionOptions]
) -> EventTable:
    """Return the events in probabilities files, as one table.

    `threshold`, `median`, `max_gap`, `min_duration` and `min_score` each take one value, or a
    dictionary of values by class.
    """
    return detect_all(read_for_detection(paths, run, detection)).events


def detect_each(
    paths: Paths, *, run: int | None = None, **detection: Unpack[DetectionOptions]
) -> Iterator[Detections]:
    """Yield the events of a few recordings at a time, with the direction in each frame."""
    return detect_in_batches(read_for_detection(paths, run, detection))


def save_detections(
    paths: Paths,
    output: str | Path | None,
    *,
    format: str | None = None,
    force: bool = False,
    run: int | None = None,
    only: Sequence[str] = (),
    ignore: Sequence[str] = (),
    verdicts: str | Path | None = None,
    confirmed: bool = False,
    clock: bool = False,
    site: bool = False,
    sites: str | Path | None = None,
    site_pattern: str | None = None,
    time_pattern: str = DEFAULT_PATTERN,
    **detection: Unpack[DetectionOptions],
) -> None:
    """Write what the `detect` command writes, to a file, a folder or (for None) stdout.

    `clock` and `site` add a column each. `verdicts` is a file that corrects the detections.
    """
    inputs = [*as_paths(paths), *as_paths(filter(None, (detection.get("long"), verdicts, sites)))]
    predictions = read_for_detection(paths, run, detection)
    files = {each.recording.name: each.recording.path for each in predictions}
    origins = Origins(list(files), files, (), sites, site_pattern, time_pattern)
    site = site or sites is not None or site_pattern is not None
    choices = EventChoices(origins, only, ignore, verdicts, confirmed, site=site, clock=clock)
    write_detections(predictions, output, choices, format=format, inputs=inputs, force=force)
