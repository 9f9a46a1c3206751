"""The options that `report`, `plot` and `clips` share."""

from pathlib import Path
from typing import Annotated

from sedtool.cli.options import option

Reference = Annotated[
    Path | None,
    option(
        "PATH",
        "Labels: a file, a folder, or a data set's root.",
        shown_default="those in the probabilities, if any",
    ),
]
Audio = Annotated[
    Path | None,
    option(
        "FOLDER", "The folder of the recordings.", shown_default="where the input says they are"
    ),
]
