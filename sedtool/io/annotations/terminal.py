"""Tables for a person at a terminal: aligned, and rounded to the digits that mean something."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from sedtool.core.events import EventTable
from sedtool.io.annotations.output_rows import optional_columns, rows_of

_DECIMALS = {"score": 2, "azimuth": 0, "elevation": 0, "low_hz": 0, "high_hz": 0}
_DECIMALS |= {"laeq": 1, "lafmax": 1, "sel": 1, "active_share": 4, "count_per_hour": 2}


def goes_to_terminal(output: object, format: str | None) -> bool:
    """Whether a table goes to a terminal, without a format having been asked for."""
    return output is None and format is None and sys.stdout.isatty()


def show_events(events: EventTable, hop: Fraction | None) -> None:
    """Print events whose times lie on frames of `hop` seconds."""
    columns = optional_columns(events)
    headings = ["filename", "onset", "offset", "event_label", *columns]
    show_table(headings, rows_of(events, columns, spreadsheet=False), hop)


def show_table(headings: Sequence[str], rows: Iterable[Sequence], hop: Fraction | None) -> None:
    """Print rows, with seconds rounded finely enough for half a `hop`, or else to milliseconds."""
    seconds = max(math.ceil(-math.log10(hop / 2)), 0) if hop else 3
    times = dict.fromkeys(("onset", "offset", "active_seconds"), seconds)
    decimals = _DECIMALS | times | {"recorded_seconds": min(seconds, 1)}
    columns = [_aligned(column, decimals) for column in zip(headings, *rows, strict=True)]
    sys.stdout.writelines("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _aligned(column: Sequence[Any], decimals: Mapping[str, int]) -> list[str]:
    """A heading and its cells at one width: numbers to the right, and text to the left."""
    from rich.cells import cell_len

    places = decimals.get(column[0])

    def written(cell: Any) -> str:
        if isinstance(cell, float):
            style = "zg" if places is None else f"z.{places}f"
            return "" if math.isnan(cell) else format(cell, style)
        text = "" if cell is None else str(cell)
        # A name must not move the cursor or change the colours.
        return text if text.isprintable() else repr(text)[1:-1]

    texts = list(map(written, column))
    widths = [len(text) if text.isascii() else cell_len(text) for text in texts]
    widest = max(widths)
    padded = ((text, " " * (widest - width)) for text, width in zip(texts, widths, strict=True))
    if any(isinstance(cell, str) for cell in column[1:]):
        return [text + padding for text, padding in padded]
    return [padding + text for text, padding in padded]
