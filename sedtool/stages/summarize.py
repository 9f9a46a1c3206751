"""`summarize`: counts and active time of each class, beside the time that was recorded."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from sedtool.core.errors import UsageError
from sedtool.core.frames import to_events
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_list, as_paths
from sedtool.detection.batches import detect_all
from sedtool.detection.options import DetectionOptions
from sedtool.detection.overrides import with_options
from sedtool.io.annotations.classes import settle_classes
from sedtool.io.annotations.plausibility import check_plausible
from sedtool.io.audio.clock import DEFAULT_PATTERN, start_time
from sedtool.io.audio_lookup import find_durations
from sedtool.io.datasets.finding import find_labels
from sedtool.io.outputs import OutputFile, refuse_inputs
from sedtool.io.scoring_inputs import ScoringPaths
from sedtool.io.signature import is_hdf5
from sedtool.io.store.predictions import read_one_run
from sedtool.reporting.summary import choose_groupings, summary_table, write_summary


def summarize(
    paths: Paths,
    *,
    by: str | Iterable[str] = "class",
    audio: Sequence[str | Path] = (),
    durations: str | Path | None = None,
    time_pattern: str = DEFAULT_PATTERN,
    run: int | None = None,
    label_options: LabelOptions = DEFAULTS,
    output: str | Path | None = None,
    format: str | None = None,
    force: bool = False,
    **detection: Unpack[DetectionOptions],
) -> pd.DataFrame:
    """Return a row for each class in each group that was recorded, and save them to `output`.

    `by` names one grouping or several. Event tables do not say how long recordings are; `audio` or
    a table of `durations` does. Without either, the recorded time and the rates are NaN unless the
    names are paths to audio. `format` is "tsv", "csv" or "json", by default as `output` ends.
    """
    groupings, paths, guide = choose_groupings(by), as_list(paths), detection.get("long")
    given = ScoringPaths([paths], durations=durations, guide=guide, label_options=label_options)
    file = OutputFile(output, "summary", inputs=given.files(), force=force) if output else None

    if any(map(is_hdf5, as_paths(paths))):
        found = with_options(read_one_run(as_paths(paths), run=run, guide=guide), detection)
        events = detect_all(found.predictions.values()).events
        events = settle_classes(events, replace(label_options, exact=True), where=paths[0])
        seconds = {name: each.activity.duration for name, each in found.predictions.items()}
        files = {name: each.recording.path for name, each in found.predictions.items()}
    elif run is not None or any(value is not None for value in detection.values()):
        raise UsageError(f"{paths[0]}: holds events; detection options need probabilities")
    else:
        events = to_events(find_labels(paths, options=label_options, estimate=True).events)
        seconds, files = find_durations(events.recordings, audio, durations, label_options)
        check_plausible(events, seconds, where=paths[0])

    lengths = np.array([seconds.get(name, np.nan) for name in events.recordings])
    starts = (start_time(name, time_pattern, path=files.get(name)) for name in events.recordings)
    table = summary_table(events, lengths, starts, groupings)
    if file:
        refuse_inputs([file.path], files.values())
        with file.text() as stream:
            write_summary(table, stream, format or file.path.suffix.lower().removeprefix("."))
    return table
