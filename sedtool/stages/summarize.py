"""`summarize`: counts, active time and levels of each class, beside the time that was recorded."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.core.paths import Paths, as_paths, as_strings
from sedtool.detection.options import DetectionOptions
from sedtool.io.audio.clock import DEFAULT_PATTERN
from sedtool.io.audio.origins import Origins
from sedtool.io.scoring.inputs import ScoringPaths
from sedtool.io.writer.outputs import OutputFile, refuse_inputs
from sedtool.reporting.groupings import choose_groupings
from sedtool.reporting.summary import detection_history, history_groupings, summary_table
from sedtool.reporting.summary_output import chart_file, print_summary, save_chart, write_summary
from sedtool.reporting.survey import read_survey


def summarize(
    paths: Paths,
    *,
    by: str | Iterable[str] = "class",
    history: bool = False,
    plot: str | Path | None = None,
    verdicts: str | Path | None = None,
    confirmed: bool = False,
    audio: Sequence[str | Path] = (),
    durations: str | Path | None = None,
    sites: str | Path | None = None,
    site_pattern: str | None = None,
    time_pattern: str = DEFAULT_PATTERN,
    run: int | None = None,
    label_options: LabelOptions = DEFAULTS,
    output: str | Path | None = None,
    format: str | None = None,
    force: bool = False,
    **detection: Unpack[DetectionOptions],
) -> pd.DataFrame:
    """Return a row for each class in each group that was recorded, or else a detection `history`.

    `by` names one grouping or several. Event tables do not say how long recordings are; `audio` or
    a table of `durations` does. Without either, the recorded time and the rates are NaN unless the
    names are paths to audio. The table is saved to `output`, or printed if that is "-". `format` is
    "tsv", "csv" or "json", by default as `output` ends. `plot` is a picture to save.
    """
    groupings, paths, guide = choose_groupings(by), as_strings(paths), detection.get("long")
    groupings = history_groupings(groupings) if history else groupings
    given = ScoringPaths([paths], durations=durations, guide=guide, label_options=label_options)
    inputs = [*given.files(), *as_paths(verdicts), *as_paths(sites)]
    target = None if output == "-" else output
    file = OutputFile(target, "summary", inputs=inputs, force=force) if target else None
    chart = chart_file(plot, table=target, inputs=inputs, force=force) if plot else None

    survey = read_survey(
        paths,
        options=label_options,
        detection=detection,
        run=run,
        verdicts=verdicts,
        confirmed=confirmed,
    )
    events, roots = survey.events, as_paths(audio)
    seconds, files = survey.durations_and_files(roots, durations, label_options)
    refuse_inputs(as_paths(target), files.values())
    lengths = np.array([seconds.get(name, np.nan) for name in events.recordings])
    origins = Origins(events.recordings, files, roots, sites, site_pattern, time_pattern)

    table = summary_table(events, lengths, origins, groupings)
    table = detection_history(table, groupings) if history else table
    if chart:
        save_chart(chart, events, lengths, origins, groupings)
    if file:
        with file.text() as stream:
            write_summary(table, stream, format or file.path.suffix.lower().removeprefix("."))
    elif output:
        print_summary(table, format, survey.hop)
    return table
