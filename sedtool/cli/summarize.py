from pathlib import Path
from typing import Annotated, Any

from typer import Option

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Json, Output, text_output
from sedtool.core.labels import DEFAULTS, LabelOptions
from sedtool.io.atomic import protect_inputs
from sedtool.io.audio.clock import DEFAULT_PATTERN


@with_label_options
@with_detection_options
def summarize(
    paths: Tables = None,
    by: Annotated[
        str, Option(metavar="NAME", help="class, recording, hour, day or hour-of-day.")
    ] = "class",
    audio: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="The recordings of an event table, for their durations."),
    ] = None,
    durations: Annotated[
        Path | None, Option(metavar="TABLE", help="A table of filename and duration instead.")
    ] = None,
    time_pattern: Annotated[
        str,
        Option(
            metavar="PATTERN", help="How file names give the clock time, in the codes of strptime."
        ),
    ] = DEFAULT_PATTERN,
    json: Json = False,
    output: Output = None,
    run: Run = None,
    label_options: LabelOptions = DEFAULTS,
    *,
    detection: dict[str, Any],
) -> None:
    """Count events and their active time, beside the time that was recorded.

    Reads probabilities or event tables. The clock time comes from each recording's name.

    Example: sedtool predict archive/ --model owls.h5 | sedtool summarize --by hour
    """
    from sedtool.io.annotations.reading import label_inputs
    from sedtool.io.annotations.sheet import as_text

    paths = tables_or_paths(paths)
    others = filter(None, [durations, detection["long"]])
    protect_inputs(output, [*label_inputs(paths, label_options), *others])
    table = sedtool.summarize(
        paths,
        by=by,
        audio=audio or (),
        durations=durations,
        time_pattern=time_pattern,
        run=run,
        label_options=label_options,
        **detection,
    )
    with text_output(output) as stream:
        if json:
            print(table.to_json(orient="records"), file=stream)
            return
        for column in {"filename", "event_label"} & set(table):
            table[column] = table[column].map(as_text)
        delimiter = "," if output and output.suffix.lower() == ".csv" else "\t"
        table.to_csv(stream, sep=delimiter, index=False, float_format="%.10g", lineterminator="\n")
