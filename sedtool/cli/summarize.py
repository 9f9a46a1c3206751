import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Json, Output, Overwrite
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.detection.options import DetectionOptions
from sedtool.io.audio.clock import DEFAULT_PATTERN


@with_label_options
@with_detection_options
def summarize(
    paths: Tables = None,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Also group by recording, hour, day or hour-of-day. Repeat to combine.",
        ),
    ] = None,
    audio: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="The recordings of an event table, for their durations."),
    ] = None,
    durations: Annotated[
        Path | None,
        Option(
            metavar="TABLE", help="Take the durations from this table of filename and duration."
        ),
    ] = None,
    time_pattern: Annotated[
        str,
        Option(
            metavar="PATTERN", help="How file names give the clock time, in the codes of strptime."
        ),
    ] = DEFAULT_PATTERN,
    json: Json = False,
    output: Output = None,
    force: Overwrite = False,
    run: Run = None,
    label_options: LabelOptions = DEFAULTS,
    *,
    detection: DetectionOptions,
) -> None:
    """Count events and their active time, beside the time that was recorded.

    Reads probabilities or event tables. The clock time comes from each recording's name, or
    else from its metadata.

    Example: sedtool predict archive/ --model owls.h5 | sedtool summarize --by hour
    """
    from sedtool.reporting.summary import write_summary

    table = sedtool.summarize(
        tables_or_paths(paths),
        by=by or (),
        audio=audio or (),
        durations=durations,
        time_pattern=time_pattern,
        run=run,
        label_options=label_options,
        output=output,
        format="json" if json else None,
        force=force,
        **detection,
    )
    if output is None:
        write_summary(table, sys.stdout, "json" if json else "tsv")
