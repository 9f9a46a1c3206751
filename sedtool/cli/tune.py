from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.detection_options import with_detection_options
from sedtool.cli.options import (
    Force,
    Jobs,
    Models,
    Output,
    Paths,
    given_or_piped,
    option,
    print_paths,
)
from sedtool.detection.options import DetectionOptions


@with_detection_options
def tune(
    paths: Paths = None,
    models: Models = None,
    metric: Annotated[
        str, option("NAME", "What to improve: segment, event, intersection or seld.")
    ] = "segment",
    figure: Annotated[
        str | None,
        option(
            "NAME",
            "Which of the metric's scores to improve: f_measure or error_rate.",
            shown_default="f_measure, or the SELD score",
        ),
    ] = None,
    segment: Annotated[float, option("SECONDS", "Length of a segment.")] = 1.0,
    collar: Annotated[float, option("SECONDS", "How far an onset or offset may be off.")] = 0.2,
    verdicts: Annotated[
        Path | None, option("FILE", "Tune on these verdicts from `review --order random`.")
    ] = None,
    precision: Annotated[
        float | None, option("P", "With --verdicts: the share of detections that must be correct.")
    ] = None,
    output: Output = None,
    force: Force = False,
    jobs: Jobs = None,
    *,
    detection: DetectionOptions,
) -> None:
    """Tune each class's threshold and filters on held-out recordings, or for a known precision.

    Prints the tuned model's path, and then those of any features that it was given.
    Detection options go only with --verdicts, and repeat those of the review.

    Example: sedtool extract DATASET | sedtool train | sedtool tune --metric event -o tuned.h5

    Example: sedtool tune model.h5 probabilities.h5 --figure error_rate

    Example: sedtool tune model.h5 --verdicts verdicts.tsv --precision 0.9 -o tuned.h5
    """
    from sedtool.io.store.container import Container

    given = given_or_piped(paths)
    tuned = sedtool.tune(
        given,
        models=models,
        metric=metric,
        figure=figure,
        segment=segment,
        collar=collar,
        verdicts=verdicts,
        precision=precision,
        output=output,
        force=force,
        jobs=jobs,
        **detection,
    )
    print_paths([tuned, *(path for path in given if Container(path).kind == "features")])
