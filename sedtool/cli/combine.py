from pathlib import Path
from typing import Annotated

import sedtool
from sedtool.cli.options import Force, Output, Paths, flag, given_or_piped, option, print_paths


def combine(
    paths: Paths = None,
    weight: Annotated[
        list[float] | None,
        option(
            "NUMBER",
            "A file's weight. Repeat it for each file, in their order.",
            shown_default="all the same",
        ),
    ] = None,
    weights_from: Annotated[
        list[Path] | None,
        option(
            "PROBABILITIES",
            "Weigh each fold's networks by 1 minus their SELD score on these probabilities.",
        ),
    ] = None,
    merge_runs: Annotated[
        bool, flag("--merge-runs", "Average repeated runs too, which otherwise stay apart.")
    ] = False,
    output: Output = None,
    force: Force = False,
) -> None:
    """Average models or probabilities files. Features files are printed again, for the pipe.

    Example: sedtool combine crnn.h5 detector.h5 --weight 1 --weight 3 | sedtool evaluate

    Example: sedtool combine fold?.h5 --weights-from development.h5 -o submission.h5
    """
    from sedtool.io.store.kinds import by_kind

    given = by_kind(given_or_piped(paths), "model", "probabilities", "features")
    made = sedtool.combine(
        given["model"] + given["probabilities"],
        weights=weight or None,
        weights_from=weights_from,
        merge_runs=merge_runs,
        output=output,
        force=force,
    )
    print_paths([made, *given["features"]])
