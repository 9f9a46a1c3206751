"""Raven selection tables, of one recording or of a sequence of them."""

import csv
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TextIO

import numpy as np

from sedtool.core.events import FREQUENCY_COLUMNS, EventTable
from sedtool.core.labels import Labels
from sedtool.core.wording import first_few
from sedtool.io.annotations.document import Document, tidy_label
from sedtool.io.annotations.header import find_event_header
from sedtool.io.annotations.numbers import read_numbers
from sedtool.io.annotations.output_rows import rows_of
from sedtool.io.annotations.sheet import escape_formula, unescape_formulas
from sedtool.io.annotations.table import TimedRows, read_rows
from sedtool.io.names import parts

log = logging.getLogger(__name__)

# A box needs bounds, so an event without any spans all that the highest sample rate holds.
FULL_BAND = (0, 192_000)


def recognise(document: Document) -> bool:
    if not re.search("(?i)selection|file|path", document.text[:2000]):
        return False
    header = find_event_header(document)
    marks = {"selection", "beginfile", "beginpath", "fileoffset"}
    return header is not None and not marks.isdisjoint(header.names)


def read(document: Document) -> Labels:
    labels = _once_each(read_rows(document, of_one_recording=True)).to_labels(_events)
    # A table without selections is about the recording that it is named after.
    return labels if labels.events.recordings else labels.for_recordings([document.recording])


def _events(rows: TimedRows) -> EventTable:
    events = _on_file_clocks(rows)
    if events.low_hz is None or events.high_hz is None:
        return events
    unbounded = (events.low_hz == FULL_BAND[0]) & (events.high_hz == FULL_BAND[1])
    if unbounded.all():
        return replace(events, low_hz=None, high_hz=None)
    low, high = np.where(unbounded, np.nan, [events.low_hz, events.high_hz])
    return replace(events, low_hz=low, high_hz=high)


def _on_file_clocks(rows: TimedRows) -> EventTable:
    """The selections, with times that count from the start of each one's file."""
    column = rows.header.named("fileoffset")
    if column is not None:
        return _within_files(rows, column)
    sequence = any(rows.header.named(name) is not None for name in ("beginfile", "beginpath"))
    if sequence and len(set(rows.names or ())) > 1:
        raise rows.header.error(
            "the times run along a sequence of files; "
            "add the measurement 'File Offset (s)' in Raven, and save the table again"
        )
    return rows.events()


def _once_each(rows: TimedRows) -> TimedRows:
    """One row for each selection, of those for its views and channels. Numbers may be reused."""
    column = rows.header.named("selection")
    if column is None:
        return rows
    numbers = map(str.strip, rows.sheet.column(column))
    names = rows.names or [""] * len(rows.sheet)
    labels = [label.strip() and tidy_label(label) for label in rows.labels]
    chosen: dict[tuple, int] = {}
    for row, key in enumerate(zip(numbers, names, rows.onset, rows.offset, strict=True)):
        first = chosen.setdefault(key if key[0] else (row,), row)
        if labels[row] and not labels[first]:
            chosen[key] = row
        elif labels[row] not in ("", labels[first]):
            raise rows.sheet.error(
                row, f"selection {key[0]} is {labels[first]!r} and {labels[row]!r}; keep one label"
            )
    return rows.take(np.array(sorted(chosen.values()), dtype=np.intp))


def _within_files(rows: TimedRows, column: int) -> EventTable:
    """The selections of a sequence of files, whose onsets within each file are in `column`."""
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
    return _split_at_file_ends(events, rows, starts)


def _split_at_file_ends(events: EventTable, rows: TimedRows, starts: np.ndarray) -> EventTable:
    """The events, with each selection that runs into another file as one event in each."""
    column = rows.header.named("endfile")
    column = rows.header.named("endpath") if column is None else column
    if column is None or rows.names is None or len(events) != len(starts):
        return events
    files = [parts(name.strip())[-1] for name in rows.names]
    # Only a selection that begins in a file shows where that file starts.
    row_in = {file: row for row, file in enumerate(files)}
    offset, continued, next_files = events.offset.copy(), [], []
    for row, end in enumerate(unescape_formulas(rows.sheet.column(column))):
        if not end.strip() or (file := parts(end.strip())[-1]) == files[row]:
            continue
        if file in row_in and rows.onset[row] < starts[row_in[file]] < rows.offset[row]:
            offset[row] = round(starts[row_in[file]] - starts[row], 9)
            continued.append(row)
            next_files.append(row_in[file])
        else:
            log.warning("%s: the part of this selection in %s is lost", rows.sheet.place(row), file)
    rests = replace(
        events.rows(np.array(continued, dtype=np.intp)),
        recording=events.recording[next_files],
        onset=np.zeros(len(next_files)),
        offset=np.round(rows.offset[continued] - starts[next_files], 9),
    )
    return EventTable.concatenate([replace(events, offset=offset), rests])


def write(tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str]) -> None:
    """Write one table. Raven lays its recordings end to end, and counts begin times along them."""
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    others = [name for name in columns if name not in FREQUENCY_COLUMNS]
    measurements = ["Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"]
    measurements += ["Begin Path", "File Offset (s)"]
    annotations = ["Annotation", *map(str.capitalize, others)]
    writer.writerow(["Selection", "View", "Channel", *measurements, *annotations])
    numbers, sequence = count(1), _FileSequence()
    for table in tables:
        rows = rows_of(table, [*FREQUENCY_COLUMNS, *others], spreadsheet=False)
        for name, onset, offset, label, low, high, *rest in rows:
            if onset is None:
                continue
            path, start = sequence.place(name)
            times = [round(start + time, 9) if start else time for time in (onset, offset)]
            band = [FULL_BAND[0] if low is None else low, FULL_BAND[1] if high is None else high]
            selection = [next(numbers), "Spectrogram 1", 1, *times, *band]
            writer.writerow([*selection, path, onset, escape_formula(label), *rest])
    if sequence.missing and len(sequence.places) > 1:
        log.warning(
            "the audio of %s was not found, so Raven cannot lay the recordings end to end; "
            "run convert with --audio FOLDER, or give -o a folder for a table each",
            first_few(sequence.missing),
        )


class _FileSequence:
    """Recordings end to end, in the order in which they are first asked for."""

    def __init__(self) -> None:
        self.places: dict[str, tuple[str, float]] = {}
        self.missing: list[str] = []
        self._last: Path | None = None
        self._start = 0.0

    def place(self, name: str) -> tuple[str, float]:
        """The path under which Raven finds a recording, and the second at which it starts."""
        if name not in self.places:
            if self._last:
                from sedtool.io.audio.decoding import probe  # Slow to import.

                self._start += float(probe(self._last).duration)
            self._last = Path(name).absolute() if Path(name).is_file() else None
            if self._last is None:
                self.missing.append(name)
            self.places[name] = escape_formula(str(self._last or name)), self._start
        return self.places[name]
