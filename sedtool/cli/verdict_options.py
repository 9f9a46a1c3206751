"""The options of the commands that correct detections by a person's verdicts."""

from pathlib import Path
from typing import Annotated

from sedtool.cli.options import flag, option

Verdicts = Annotated[
    Path | None, option("FILE", "Correct the detections by these verdicts from `review`.")
]
Confirmed = Annotated[bool, flag("--confirmed", "Keep only the events whose verdict is yes.")]
