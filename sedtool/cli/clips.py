from typing import Annotated, Any

from typer import Option

import sedtool
from sedtool.cli.detection_options import Run, with_detection_options
from sedtool.cli.label_options import Tables, tables_or_paths, with_label_options
from sedtool.cli.options import Output, print_paths
from sedtool.cli.result_options import Audio
from sedtool.core.labels import LabelOptions


@with_label_options
@with_detection_options
def clips(
    paths: Tables = None,
    audio: Audio = None,
    output: Output = None,
    uncertain: Annotated[
        int | None, Option(metavar="N", min=1, help="Only the N lowest scores of each class.")
    ] = None,
    confident: Annotated[
        int | None, Option(metavar="N", min=1, help="Only the N highest scores of each class.")
    ] = None,
    padding: Annotated[float, Option(metavar="SECONDS", help="Audio on either side.")] = 1.0,
    run: Run = None,
    *,
    detection: dict[str, Any],
    label_options: LabelOptions,
) -> None:
    """Cut detections into a folder a class, with Raven tables to correct and train on.

    Example: sedtool clips probabilities.h5 --uncertain 50 -o review/
    """
    folder = sedtool.clips(
        tables_or_paths(paths),
        output=output,
        audio=audio,
        uncertain=uncertain,
        confident=confident,
        padding=padding,
        run=run,
        label_options=label_options,
        **detection,
    )
    print_paths([folder])
