"""The options that `report`, `plot` and `clips` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Reference = Annotated[
    Path | None,
    Option(
        metavar="PATH",
        help="Labels: a file, a folder, or a data set's root.",
        show_default="those in the probabilities, if any",
    ),
]
Audio = Annotated[
    Path | None,
    Option(
        metavar="FOLDER",
        help="The folder of the recordings.",
        show_default="where the input says they are",
    ),
]
