"""Audacity's label files: onset, offset and text on each line, with tabs and no quoting."""

import re
from collections.abc import Iterable, Sequence
from typing import TextIO

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.io.annotations import tut
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.sheet import split
from sedtool.io.names import suffix

_TIME = r"-?\d+(?:[.,]\d+)?(?:e-?\d+)?"
# Very old versions wrote only a time and the text.
_OLD_POINT = re.compile(rf"(?m)^({_TIME})\t(?![ \d.,:e-]*$)([^\t\n]*)$")
_LABEL = re.compile(rf"{_TIME}\t({_TIME}(\t[^\t]*)?|[^\t]*)")


def recognise(document: Document) -> bool:
    """TUT's `.ann` files look the same, but equal times in them are no point labels."""
    first = next(filter(str.strip, document.head), "")
    return suffix(document.path) != ".ann" and bool(_LABEL.fullmatch(first))


def read(document: Document) -> EventTable:
    text = _OLD_POINT.sub(r"\1\t\1\t\2", document.text)
    sheet = split(text, "\t", source=str(document), quoted=False)
    return tut.read_sheet(document, sheet, position=0, points=True)


def write(tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str]) -> None:
    for table in tables:
        for name, event in table:
            if re.search("[\t\n\r]", event.label):
                raise InputError(
                    f"{name}: Audacity cannot hold the tab or line break in {event.label!r}; "
                    "use --rename"
                )
            stream.write(f"{event.onset}\t{event.offset}\t{event.label}\n")
