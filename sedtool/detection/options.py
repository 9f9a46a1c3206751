"""The detection options that commands and functions share.

The command line is built from this list, so the module imports no numerical library.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, TypedDict

# One value for all classes, or values by class with "*" for the rest.
ByClass = float | Mapping[str, float] | None


class DetectionOptions(TypedDict, total=False):
    """Each option with its placeholder and its help line. None keeps the model's setting."""

    threshold: Annotated[ByClass, "P", "A frame is active above this probability."]
    median: Annotated[ByClass, "SECONDS", "Length of the median filter on the active frames."]
    max_gap: Annotated[ByClass, "SECONDS", "Join events that are at most this far apart."]
    min_duration: Annotated[ByClass, "SECONDS", "Drop events shorter than this."]
    min_score: Annotated[ByClass, "P", "Drop events whose highest probability is below this."]
    adaptive: Annotated[
        str | None,
        "off|long|prior",
        "Lower a class's threshold where a second, long-window model hears that class. "
        "'prior' lowers it further for rare classes.",
    ]
    long: Annotated[
        str | Path | None, "PROBABILITIES", "Take the second model's probabilities from this file."
    ]
    smoothing: Annotated[
        str | None, "off|edges|median", "How directions are smoothed within an event."
    ]
