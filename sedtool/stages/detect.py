"""`detect`: from frame probabilities to events."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

from sedtool.core.errors import UsageError
from sedtool.core.events import EventTable
from sedtool.core.outputs import Prediction
from sedtool.core.paths import Paths, as_paths
from sedtool.detection.batches import detect_all, detect_in_batches
from sedtool.detection.choices import EventChoices
from sedtool.detection.detector import Detections
from sedtool.detection.options import DetectionOptions
from sedtool.detection.overrides import with_options
from sedtool.detection.writing import write_detections
from sedtool.io.audio.clock import DEFAULT_PATTERN
from sedtool.io.origins import Origins
from sedtool.io.store.predictions import read_one_run

log = logging.getLogger(__name__)


def detect(
    paths: Paths, *, run: int | None = None, **detection: Unpack[DetectionOptions]
) -> EventTable:
    """Return the events in probabilities files, as one table.

    `threshold`, `median`, `max_gap`, `min_duration` and `min_score` each take one value, or a
    dictionary of values by class.
    """
    return detect_all(_predictions(paths, run, detection)).events


def detect_each(
    paths: Paths, *, run: int | None = None, **detection: Unpack[DetectionOptions]
) -> Iterator[Detections]:
    """Yield the events of a few recordings at a time, with the direction in each frame."""
    return detect_in_batches(_predictions(paths, run, detection))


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
    predictions = _predictions(paths, run, detection)
    files = {each.recording.name: each.recording.path for each in predictions}
    origins = Origins(list(files), files, (), sites, site_pattern, time_pattern)
    site = site or sites is not None or site_pattern is not None
    choices = EventChoices(origins, only, ignore, verdicts, confirmed, site=site, clock=clock)
    write_detections(predictions, output, choices, format=format, inputs=inputs, force=force)


def _predictions(paths: Paths, run: int | None, options: DetectionOptions) -> list[Prediction]:
    if not (files := as_paths(paths)):
        raise UsageError("nothing to detect in; give a probabilities file")
    output = with_options(read_one_run(files, run=run, guide=options.get("long")), options)
    if seen := [name for name, prediction in output.predictions.items() if prediction.seen]:
        log.warning("the model has seen %d of these recordings, such as %s", len(seen), seen[0])
    return list(output.predictions.values())
