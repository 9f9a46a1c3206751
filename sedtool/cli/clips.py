from typing import Annotated

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Output, Overwrite, option, print_paths
from sedtool.cli.result_options import Audio
from sedtool.core.label_options import LabelOptions
from sedtool.detection.options import DetectionOptions


@with_label_options
@with_detection_options
def clips(
    paths: Tables = None,
    audio: Audio = None,
    output: Output = None,
    force: Overwrite = False,
    uncertain: Annotated[
        int | None, option("N", "Cut only each class's N least certain events.", min=1)
    ] = None,
    confident: Annotated[
        int | None, option("N", "Cut only each class's N most confident events.", min=1)
    ] = None,
    padding: Annotated[
        float, option("SECONDS", "Audio to keep before and after each event.")
    ] = 1.0,
    run: Run = None,
    *,
    detection: DetectionOptions,
    label_options: LabelOptions,
) -> None:
    """Cut detections into a folder for each class, with Raven tables to correct and train on.

    Example: sedtool clips probabilities.h5 --uncertain 50 -o review/
    """
    folder = sedtool.clips(
        tables_or_paths(paths),
        output=output,
        force=force,
        audio=audio,
        uncertain=uncertain,
        confident=confident,
        padding=padding,
        run=run,
        label_options=label_options,
        **detection,
    )
    print_paths([folder])
