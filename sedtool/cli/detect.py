from typing import Annotated, Any

from typer import Option

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Replace
from sedtool.cli.options import Output, Paths, given_or_piped


@with_detection_options
def detect(
    paths: Paths = None,
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="tsv, csv, jsonl, raven, audacity, dcase, or dcase2019 (frames, with -o FOLDER).",
            show_default="by the extension of -o, or tsv",
        ),
    ] = None,
    run: Run = None,
    output: Output = None,
    force: Replace = False,
    *,
    detection: dict[str, Any],
) -> None:
    """Turn frame probabilities into events.

    Example: sedtool detect probabilities.h5 --threshold 0.5 --threshold owl=0.3 > events.tsv
    """
    paths = given_or_piped(paths)
    found = sedtool.detect_each(paths, run=run, **detection)
    if format == "dcase2019":
        sedtool.write_dcase2019((each.frames for each in found), output, force=force)
    else:
        events = (each.events for each in found)
        inputs = [*paths, *filter(None, [detection["long"]])]
        sedtool.save_events(events, output, format=format, inputs=inputs, force=force)
