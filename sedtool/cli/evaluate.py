from typing import Annotated, Any

import sedtool
from sedtool.cli.detection_options import with_detection_options
from sedtool.cli.label_options import Tables, tables_or_paths, with_label_options
from sedtool.cli.options import option
from sedtool.cli.scoring_options import print_results, with_scoring_options
from sedtool.core.label_options import LabelOptions
from sedtool.detection.options import DetectionOptions


@with_label_options
@with_detection_options
@with_scoring_options
def evaluate(
    paths: Tables = None,
    bootstrap: Annotated[
        int, option("N", "Add 95% intervals from N resamples of recordings.", min=0)
    ] = 0,
    *,
    options: dict[str, Any],
    detection: DetectionOptions,
    label_options: LabelOptions,
) -> None:
    """Score probabilities, event tables, frame files or score tables against a reference.

    Example: sedtool predict features.h5 model.h5 | sedtool evaluate

    Example: sedtool evaluate events.tsv --reference labels.tsv --metric event --collar 0.25

    Example: sedtool evaluate scores/ --reference labels.tsv --metric psds1 --metric psds2
    """
    options |= {"bootstrap": bootstrap, "label_options": label_options, **detection}
    print_results(sedtool.evaluate, tables_or_paths(paths), **options)
