from typing import Annotated

import sedtool
from sedtool.cli.options import Output, Overwrite, Paths, given_or_piped, option, print_paths


def export(
    paths: Paths = None,
    run: Annotated[
        int | None, option("K", "Which run to export, if the model has several.")
    ] = None,
    output: Output = None,
    force: Overwrite = False,
) -> None:
    """Write a model as one ONNX file from samples to probabilities, which runs without sedtool.

    Example: sedtool export birds.h5 -o birds.onnx
    """
    print_paths([sedtool.export(given_or_piped(paths), output=output, run=run, force=force)])
