"""The options of every command that turns probabilities into events."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sedtool.cli.options import option_group
from sedtool.core.errors import UsageError

PANEL = "Detection (the model's settings unless given; repeat as CLASS=VALUE for single classes)"


def _by_class(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel=PANEL, show_default=False)


Threshold = Annotated[list[str] | None, _by_class("P", "A frame is active above this probability.")]
Median = Annotated[list[str] | None, _by_class("SECONDS", "Length of the median filter.")]
MaxGap = Annotated[list[str] | None, _by_class("SECONDS", "Join events at most this far apart.")]
MinDuration = Annotated[list[str] | None, _by_class("SECONDS", "Drop events shorter than this.")]
MinScore = Annotated[list[str] | None, _by_class("P", "Drop events that peak below this.")]
Adaptive = Annotated[
    str | None,
    _by_class("off|long|prior", "Thresholds from a long model: equation 1 (long) or 2 (prior)."),
]
Long = Annotated[
    Path | None, _by_class("PROBABILITIES", "Adapt the thresholds to this file, of any model.")
]
Smoothing = Annotated[
    str | None, _by_class("off|edges|median", "How directions are smoothed within an event.")
]
Run = Annotated[int | None, Option(metavar="K", help="Which of several repeated runs to use.")]


def parse_by_class(values: list[str] | None) -> dict[str, float] | None:
    """["0.5", "dog=0.3"] gives {"*": 0.5, "dog": 0.3}."""
    table = {}
    for text in values or []:
        label, _, number = text.rpartition("=")
        try:
            table[label or "*"] = float(number)
        except ValueError:
            raise UsageError(f"{text!r} is not a number; write 0.5 or CLASS=0.5") from None
    return table or None


def _parse(
    threshold: Threshold = None,
    median: Median = None,
    max_gap: MaxGap = None,
    min_duration: MinDuration = None,
    min_score: MinScore = None,
    adaptive: Adaptive = None,
    long: Long = None,
    smoothing: Smoothing = None,
) -> dict[str, Any]:
    return {
        "threshold": parse_by_class(threshold),
        "median": parse_by_class(median),
        "max_gap": parse_by_class(max_gap),
        "min_duration": parse_by_class(min_duration),
        "min_score": parse_by_class(min_score),
        "adaptive": adaptive,
        "long": long,
        "smoothing": smoothing,
    }


with_detection_options = option_group("detection", _parse)
