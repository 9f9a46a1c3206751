"""Raven selection tables, of one recording or of a sequence of them."""

import csv
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import TextIO

import numpy as np

from sedtool.core.events import EventTable
from sedtool.io.annotations.document import Document, tidy_label
from sedtool.io.annotations.numbers import read_numbers
from sedtool.io.annotations.sheet import from_text
from sedtool.io.annotations.table import Rows, cells_of, header_of, read_rows
from sedtool.io.names import parts

log = logging.getLogger(__name__)

# Events have no band, so a box spans that of the highest sample rate we read.
BAND = (0, 192_000)


def recognise(document: Document) -> bool:
    header = header_of(document)
    return header is not None and any(
        header.named(name) is not None
        for name in ("selection", "beginfile", "beginpath", "fileoffset")
    )


def read(document: Document) -> EventTable:
    rows = _once_each(read_rows(document))
    column = rows.header.named("fileoffset")
    if column is not None:
        return _within_files(rows, column)
    sequence = any(rows.header.named(name) is not None for name in ("beginfile", "beginpath"))
    if sequence and len(set(rows.names or ())) > 1:
        raise rows.header.error(
            "the times run along a sequence of files; "
            "add the measurement 'File Offset (s)' in Raven, and save the table again"
        )
    return _named(rows.events(), document)


def _once_each(rows: Rows) -> Rows:
    """A selection has a row for each view and channel. Merged tables use a number again."""
    column = rows.header.named("selection")
    if column is None:
        return rows
    numbers = map(str.strip, rows.sheet.column(column))
    names = rows.names or [""] * len(rows.sheet)
    labels = [label.strip() and tidy_label(label) for label in rows.labels()]
    chosen: dict[tuple, int] = {}
    for row, key in enumerate(zip(numbers, names, rows.onset, rows.offset, strict=True)):
        first = chosen.setdefault(key if key[0] else (row,), row)
        if labels[row] and not labels[first]:
            chosen[key] = row
        elif labels[row] not in ("", labels[first]):
            raise rows.sheet.error(
                row, f"selection {key[0]} is {labels[first]!r} and {labels[row]!r}; keep one label"
            )
    return rows.where(np.isin(np.arange(len(labels)), list(chosen.values())))


def _within_files(rows: Rows, column: int) -> EventTable:
    """From the clock of the whole sequence to that of each file."""
    document = rows.header.document
    [onset] = read_numbers(rows.sheet, [column], document.options.decimal)
    starts = rows.onset - onset
    if rows.names is None and len(starts) and np.ptp(starts) > 0.01:
        raise rows.header.error(
            "the table spans several files, and does not name them; "
            "add the measurement 'Begin File' in Raven, and save the table again"
        )
    offset = np.where(starts == 0, rows.offset, np.round(rows.offset - starts, 9))
    events = replace(rows, onset=onset, offset=offset).events()
    return _named(_split_at_file_ends(events, rows, starts), document)


def _split_at_file_ends(events: EventTable, rows: Rows, starts: np.ndarray) -> EventTable:
    """A selection that runs into another file becomes an event in each."""
    column = rows.header.named("endfile")
    column = rows.header.named("endpath") if column is None else column
    if column is None or rows.names is None or len(events) != len(starts):
        return events
    files = [parts(name.strip())[-1] for name in rows.names]
    # Only a selection that begins in a file shows where that file starts.
    row_in = {file: row for row, file in enumerate(files)}
    offset, continued, heirs = events.offset.copy(), [], []
    for row, end in enumerate(from_text(rows.sheet.column(column))):
        if not end.strip() or (file := parts(end.strip())[-1]) == files[row]:
            continue
        if file in row_in and rows.onset[row] < starts[row_in[file]] < rows.offset[row]:
            offset[row] = round(starts[row_in[file]] - starts[row], 9)
            continued.append(row)
            heirs.append(row_in[file])
        else:
            log.warning("%s: the part of this selection in %s is lost", rows.sheet.place(row), file)
    rests = replace(
        events.rows(np.array(continued, dtype=np.intp)),
        recording=events.recording[heirs],
        onset=np.zeros(len(heirs)),
        offset=np.round(rows.offset[continued] - starts[heirs], 9),
    )
    return EventTable.concatenate([replace(events, offset=offset), rests])


def _named(events: EventTable, document: Document) -> EventTable:
    """A table without selections is about the recording that it is named after."""
    return events if events.recordings else replace(events, recordings=(document.recording,))


def write(tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str]) -> None:
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    measurements = ["Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"]
    measurements += ["Begin Path", "File Offset (s)"]
    annotations = ["Annotation", *map(str.capitalize, columns)]
    writer.writerow(["Selection", "View", "Channel", *measurements, *annotations])
    numbers = count(1)
    for table in tables:
        _, cells = cells_of(table, columns, spreadsheet=True)
        writer.writerows(
            [next(numbers), "Spectrogram 1", 1, onset, offset, *BAND, name, onset, *rest]
            for name, onset, offset, *rest in zip(*cells, strict=True)
        )
