"""Tables without a header: TUT's `.ann`, `meta.txt` and fold lists, and DCASE submissions.

A row is `[file [scene]] onset offset [label ...]`, or `file [scene]` for a silent recording.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import TextIO

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import find_header
from sedtool.io.annotations.non_data_rows import is_filler, without_totals
from sedtool.io.annotations.numbers import is_number, read_numbers
from sedtool.io.annotations.sheet import DELIMITERS, Sheet, split, split_line
from sedtool.io.annotations.table import rows_of
from sedtool.io.names import has_extension


def recognise(document: Document) -> bool:
    """The last resort, so this refuses what only looks like such a table."""
    _, cells = _first_event(document)
    if header := find_header(document, "filename"):
        raise header.error(
            "the header names no onset and offset, so these are not timed labels; if it has "
            "them under other names, give --column onset=NAME --column offset=NAME"
        )
    if document.head[0].startswith("frame,class,"):
        raise InputError(f"{document}: DCASE 2025's frames are not read; give a table of events")
    if any(map(has_extension, cells)) and not has_extension(cells[0]):
        raise InputError(f"{document}: the file name is not in the first column; add a header")
    if cells[2:] and all(map(is_number, cells[:3])) and (cells[3:] or "." in cells[2]):
        raise InputError(
            f"{document}: rows that start with three numbers fit several formats; add a header, "
            "or give --label-format: dcase (file, onset, offset, label), sonic-visualiser, "
            "dcase2019 (frames of 20 ms) or dcase2022 (frames of 100 ms)"
        )
    if not cells and re.search(r"(^|[\\/_])test\.txt$", document.path):
        raise InputError(
            f"{document}: lists the recordings of a test set, without labels; "
            "the labels are in the list that ends in evaluate.txt"
        )
    return True


def read(document: Document) -> EventTable:
    delimiter, first = _first_event(document)
    sheet = split(document.text, delimiter, source=str(document))
    position = _position(first)
    # Some systems name recordings without an extension.
    bare = bool(position) and not has_extension(first[0])
    return read_sheet(document, sheet, position=1 if position is None else position, bare=bare)


def read_sheet(
    document: Document, sheet: Sheet, *, position: int, bare: bool = False, points: bool = False
) -> EventTable:
    """`position` is where the first event has its onset."""
    sheet = without_totals(sheet)
    named = position > 0 and any(map(str.strip, sheet.column(0)))
    # Rows may differ in layout, so each takes the first place where it has two numbers.
    places = np.full(len(sheet), -1)
    times = np.zeros((2, len(sheet)))
    for index in (position, 3 - position) if named else (position,):
        open_rows = places < 0
        values = read_numbers(sheet.rows(open_rows), [index, index + 1], document.options.decimal)
        times[:, open_rows] = values
        places[open_rows] = np.where(np.isfinite(values).all(axis=0), index, -1)

    timed = places >= 0
    listing = timed.copy()
    start = int(timed.argmax()) if timed.any() else 0
    for row in np.flatnonzero(~timed).tolist():
        listing[row] = _names_a_recording(sheet, row, named=named, bare=bare, title=row < start)

    events = sheet.rows(timed)
    labels = [events.column(index + 2) for index in range(3)]
    if sheet.delimiter == " ":  # Labels hold spaces too, so the label is the rest of the line.
        rows = [events.row(row) for row in range(len(events))]
        labels = [[" ".join(cells[index + 2 :]) for cells in rows] for index in range(3)]
    if named and not all(map(str.strip, events.column(0))):
        row = [name.strip() for name in events.column(0)].index("")
        raise events.error(row, "the event has no file name; give one in every row")
    return document.events(
        times[0, timed],
        times[1, timed],
        [labels[index][row] for row, index in enumerate(places[timed].tolist())],
        place=events.place,
        names=events.column(0) if named else None,
        listed=list(compress(sheet.column(0), listing.tolist())),
        points=points,
    )


def _position(cells: Sequence[str]) -> int | None:
    """Where the onset stands. Of three numbers before a label, the first names the file."""
    numeric = [*map(is_number, cells), False, False, False]
    if numeric[0] and numeric[1] and not (numeric[2] and len(cells) >= 4):
        return 0
    return next((index for index in (1, 2) if numeric[index] and numeric[index + 1]), None)


def _only_names(document: Document) -> bool:
    """A system that detects nothing writes a list of names, which may hold any delimiter."""
    return all(has_extension(line.rstrip('" ')) for line in document.text.split("\n") if line)


def _first_event(document: Document) -> tuple[str, list[str]]:
    """The delimiter, and the cells of the first row with times."""
    for line in re.finditer(r"(?m)^.*\d.*$", document.text):
        for delimiter in DELIMITERS:
            cells = split_line(line[0][:5000].rstrip("\t;, "), delimiter)
            if len(cells) > 1 and _position(cells) is not None:
                return delimiter, cells
            if delimiter == "\t" and len(cells) > 1:
                break
    marks = "" if _only_names(document) else "\t;,"
    return next((mark for mark in marks if mark in document.text), "\t"), []


def _names_a_recording(sheet: Sheet, row: int, *, named: bool, bare: bool, title: bool) -> bool:
    """Whether a row without times lists a recording. `bare` names have no extension."""
    cells = [cell for cell in sheet.row(row) if cell]
    # After a backslash, Audacity gives the frequencies of the label above.
    if is_filler(cells) or cells[0] == "\\":
        return False
    if len(cells) <= 2 and not any(map(is_number, cells[1:])):
        if named and (bare or has_extension(cells[0])):
            return True
        if title and len(cells) == 1 and not cells[0][0].isdigit():
            return False
    remedy = (
        "if it is a header, give --column onset=NAME --column offset=NAME"
        if title and not any(map(is_number, cells))
        else "give both in seconds, or name the --label-format"
    )
    raise sheet.error(row, f"no onset and offset in {' '.join(cells)[:60]!r}; {remedy}")


def write(tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str]) -> None:
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    for table in tables:
        for row in rows_of(table, (), spreadsheet=False):
            writer.writerow([cell for cell in row if cell is not None])
