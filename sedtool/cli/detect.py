from typing import Annotated

from typer import Option

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.options import Output, Overwrite, Paths, given_or_piped
from sedtool.detection.options import DetectionOptions


@with_detection_options
def detect(
    paths: Paths = None,
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Events as tsv, csv, jsonl, raven, audacity, dcase or desed. With -o FOLDER also "
            "frame files (dcase2019, dcase2022) or tables of probabilities (scores).",
            show_default="by the extension of -o, or tsv",
        ),
    ] = None,
    run: Run = None,
    output: Output = None,
    force: Overwrite = False,
    *,
    detection: DetectionOptions,
) -> None:
    """Turn frame probabilities into events.

    Example: sedtool detect probabilities.h5 --threshold 0.5 --threshold owl=0.3 > events.tsv
    """
    paths = given_or_piped(paths)
    sedtool.save_detections(paths, output, format=format, force=force, run=run, **detection)
