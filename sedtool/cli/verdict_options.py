"""The options of the commands that correct detections by a person's verdicts."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sedtool.cli.options import FLAG

Verdicts = Annotated[
    Path | None,
    Option(metavar="FILE", help="Correct the detections by these verdicts from `review`."),
]
Confirmed = Annotated[
    bool, Option("--confirmed", metavar=FLAG, help="Keep only the events whose verdict is yes.")
]
