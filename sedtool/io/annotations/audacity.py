"""Audacity's label files: onset, offset and text on each line, with tabs and no quoting."""

import re
from collections.abc import Iterable, Sequence
from typing import TextIO

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.io.annotations import headerless
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.numbers import read_numbers
from sedtool.io.annotations.sheet import split
from sedtool.io.names import suffix

UNDEFINED_FREQUENCY = -1.0

_TIME = r"-?\d+(?:[.,]\d+)?(?:e-?\d+)?"
# Very old versions wrote only a time and the text.
_OLD_POINT = re.compile(rf"(?m)^({_TIME})\t(?![ \d.,:e-]*$)([^\t\n]*)$")
_LABEL = re.compile(rf"{_TIME}\t({_TIME}(\t[^\t]*)?|[^\t]*)")


def recognise(document: Document) -> bool:
    """Whether the first line is a label. TUT's `.ann` files look the same, but have no points."""
    if suffix(document.path) == ".ann" or document.options.numbers_columns:
        return False
    return bool(_LABEL.fullmatch(next(filter(str.strip, document.head), "")))


def read(document: Document) -> Labels:
    text = _OLD_POINT.sub(r"\1\t\1\t\2", document.text)
    sheet = split(text, "\t", source=str(document), quoted=False)
    # A line that starts with a backslash gives the frequency bounds of the label above.
    spectral = np.array([cell.strip() == "\\" for cell in sheet.column(0)], dtype=bool)
    bounds = None
    if spectral[1:].any():
        bounds = np.full((2, len(sheet)), np.nan)
        values = read_numbers(sheet.rows(spectral), [1, 2], document.options.decimal)
        bounds[:, np.flatnonzero(spectral) - 1] = values
    return headerless.read_sheet(document, sheet, position=0, points=True, bounds=bounds)


def write(tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str]) -> None:
    for table in tables:
        for name, event in table:
            if re.search("[\t\n\r]", event.label):
                raise InputError(
                    f"{name}: Audacity cannot hold the tab or line break in {event.label!r}; "
                    "use --rename"
                )
            stream.write(f"{event.onset}\t{event.offset}\t{event.label}\n")
            if (bounds := (event.low_hz, event.high_hz)) != (None, None):
                low, high = (UNDEFINED_FREQUENCY if hz is None else hz for hz in bounds)
                stream.write(f"\\\t{low}\t{high}\n")
