from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import sedtool
from sedtool.cli.detection_options import with_detection_options
from sedtool.cli.label_options import with_label_options
from sedtool.cli.options import option
from sedtool.cli.scoring_options import print_results, with_scoring_options
from sedtool.core.label_options import LabelOptions
from sedtool.detection.options import DetectionOptions


@with_label_options
@with_detection_options
@with_scoring_options
def compare(
    a: Annotated[Path, Argument(help="The first system's output: a file or a folder.")],
    b: Annotated[Path, Argument(help="The second system's output.")],
    bootstrap: Annotated[
        int, option("N", "How many resamples of the recordings to draw.", min=1)
    ] = 1000,
    *,
    options: dict[str, Any],
    detection: DetectionOptions,
    label_options: LabelOptions,
) -> None:
    """Score two systems on the same recordings, and give B - A with its 95% interval.

    Example: sedtool compare before.h5 after.h5

    Example: sedtool compare theirs.tsv ours.tsv --reference labels.tsv --metric event
    """
    options |= {"bootstrap": bootstrap, "label_options": label_options, **detection}
    print_results(sedtool.compare, a, b, **options)
