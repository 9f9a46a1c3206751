"""RTTM: `SPEAKER file channel onset duration <NA> <NA> label <NA> <NA>`."""

import re

import numpy as np

from sedtool.core.events import EventTable
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.numbers import read_numbers
from sedtool.io.annotations.sheet import split
from sedtool.io.names import suffix

_OTHER_RECORDS = re.compile(
    r"|;;.*|#.*|SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|(NON-)?LEX(EME)?|NON-SPEECH|FILLER|EDIT"
    r"|IP|SU|CB|A/P"
)


def recognise(document: Document) -> bool:
    record = r"(?m)^SPEAKER(\s+\S+){4}\s+<NA>"
    start = document.text[:5000]
    return suffix(document.path) == ".rttm" or ("<NA>" in start and bool(re.search(record, start)))


def read(document: Document) -> EventTable:
    sheet = split(document.text, " ", source=str(document), quoted=False)
    kinds = [kind.upper() for kind in sheet.column(0)]
    for row, kind in enumerate(kinds):
        if kind != "SPEAKER" and not _OTHER_RECORDS.fullmatch(kind):
            raise sheet.error(row, f"{kind!r} is no RTTM record type; start comments with ;;")
    sheet = sheet.rows(np.array([kind == "SPEAKER" for kind in kinds], dtype=bool))
    for row, (label, after) in enumerate(zip(sheet.column(7), sheet.column(8), strict=True)):
        if not label or (re.fullmatch(r"[^\W\d]\w*", after) and after != "NA"):
            raise sheet.error(row, "the eighth field must be the label, in one word; correct it")
    onset, duration = (
        read_numbers(sheet, [3, 4], document.options.decimal) / document.options.per_second
    )
    return document.events(
        onset,
        np.round(onset + duration, 9),
        ["" if label == "<NA>" else label for label in sheet.column(7)],
        place=sheet.place,
        names=sheet.column(1) if len(sheet) else None,
    )
