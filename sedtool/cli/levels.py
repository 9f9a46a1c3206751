from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Jobs, Output, Overwrite, option
from sedtool.cli.verdict_options import Confirmed, Verdicts
from sedtool.core.label_options import DEFAULTS, LabelOptions
from sedtool.detection.options import DetectionOptions


@with_label_options
@with_detection_options
def levels(
    paths: Tables = None,
    audio: Annotated[
        Path | None, option("FOLDER", "The recordings' folder, if their names are not paths.")
    ] = None,
    calibration: Annotated[
        float | None, option("DB", "The sound pressure level that gives a full-scale sine.")
    ] = None,
    calibrator: Annotated[
        Path | None, option("FILE", "Calibrate by this recording of a calibrator's tone.")
    ] = None,
    calibrator_level: Annotated[
        float | None, option("DB", "The sound pressure level of that tone.", shown_default="94")
    ] = None,
    channel: Annotated[int, option("N", "Which channel to measure.", min=1)] = 1,
    verdicts: Verdicts = None,
    confirmed: Confirmed = False,
    format: Annotated[
        str | None,
        option(
            "NAME",
            "The format to write: tsv, csv or jsonl.",
            shown_default="by the extension of -o, or tsv",
        ),
    ] = None,
    output: Output = None,
    force: Overwrite = False,
    jobs: Jobs = None,
    run: Run = None,
    label_options: LabelOptions = DEFAULTS,
    *,
    detection: DetectionOptions,
) -> None:
    """Add each event's A-weighted levels: LAeq, LAFmax and SEL.

    Reads event tables or probabilities. Without a calibration, the levels are in dBFS.

    Example: sedtool levels events.tsv --audio site/ --calibrator tone.wav -o levels.tsv
    """
    sedtool.levels(
        tables_or_paths(paths),
        audio=audio,
        calibration=calibration,
        calibrator=calibrator,
        calibrator_level=calibrator_level,
        channel=channel,
        verdicts=verdicts,
        confirmed=confirmed,
        run=run,
        label_options=label_options,
        output=output or "-",
        format=format,
        force=force,
        jobs=jobs,
        **detection,
    )
