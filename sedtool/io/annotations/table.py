"""Tables with a header: ours, DESED's, those of annotation tools, and people's spreadsheets."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np

from sedtool.core.checked import are_verdicts, covered_seconds, labelled_spans
from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.labels import STATUSES, Labels
from sedtool.core.spans import union
from sedtool.io.annotations import columns
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.extra_columns import read_extra
from sedtool.io.annotations.header import PER_SECOND, TableHeader, find_event_header
from sedtool.io.annotations.non_data_rows import is_filler, without_totals
from sedtool.io.annotations.numbers import MISSING, read_numbers
from sedtool.io.annotations.sheet import Sheet, split, unescape_formulas
from sedtool.io.annotations.soft_labels import split_soft_labels
from sedtool.io.names import has_extension


@dataclass(frozen=True)
class TimedRows:
    """The rows of a table that have times, and every recording that the table lists."""

    header: TableHeader
    sheet: Sheet
    onset: np.ndarray
    offset: np.ndarray
    names: list[str] | None  # Each row's recording, if a column gives it.
    listed: list[str] | None
    folds: dict[str, int]
    labels: list[str] = field(default_factory=list)
    statuses: list[str] | None = None

    def take(self, rows: np.ndarray) -> Self:
        """The rows at these indices."""
        indices = rows.tolist()

        def pick(cells: list[str]) -> list[str]:
            return [cells[index] for index in indices] if cells else []

        sheet = replace(
            self.sheet, columns=list(map(pick, self.sheet.columns)), lines=self.sheet.lines[rows]
        )
        return replace(
            self,
            sheet=sheet,
            onset=self.onset[rows],
            offset=self.offset[rows],
            names=self.names and pick(self.names),
            labels=pick(self.labels),
            statuses=self.statuses and pick(self.statuses),
        )

    def events(self) -> EventTable:
        """An event for each row, whatever its status."""
        return self.header.document.events(
            self.onset,
            self.offset,
            self.labels,
            place=self.sheet.place,
            names=self.names,
            listed=self.listed,
            optional=dict(columns.measures(self.header, self.sheet)),
            offset_column=self.header.find("offset"),
            extra=read_extra(self.header, self.sheet),
        )

    def to_labels(self, events: Callable[[Self], EventTable] | None = None) -> Labels:
        """The rows sorted by their status. `events` replaces the method of that name."""
        document, events = self.header.document, events or type(self).events
        if self.statuses is None:
            labels = Labels(str(document), events(self), self.folds)
            if self._are_soft_labels():
                return split_soft_labels(document, labels)
            return self._with_checked_time(labels)
        tables: dict = {
            name: events(self.take(np.flatnonzero(np.array(self.statuses, dtype=str) == status)))
            for status, name in STATUSES.items()
            if status == "present" or status in self.statuses
        }
        if "absent" in tables and "sampling" not in self.header.names:
            self._refuse_contradictions()
        return self._with_checked_time(Labels(str(document), folds=self.folds, **tables))

    def _with_checked_time(self, labels: Labels) -> Labels:
        """The labels, with nothing checked beyond their rows if they are verdicts."""
        header, column = self.header, self.header.named("checked")
        cells = [] if column is None else [c.strip().lower() for c in self.sheet.column(column)]
        if cells and set(cells) <= {"whole", "events"}:
            names = self.names or [header.document.recording] * len(cells)
            partly = {n.strip() for n, c in zip(names, cells, strict=True) if c == "events"}
        elif header.candidates("status") and ("sampling" in header.names or are_verdicts(labels)):
            partly = set(labelled_spans(labels).recordings)
        else:
            return labels
        listed = [name for name in labels.events.recordings if name in partly]
        return replace(labels, checked=EventTable.of(dict.fromkeys(listed, ())))

    def _refuse_contradictions(self) -> None:
        """Stop at an event that lies wholly in a stretch where its class is marked absent."""
        rows, status = self.events(), np.array(self.statuses)
        if len(rows) != len(status):  # Point labels were dropped.
            return
        spans = rows.class_spans()
        denied = covered_seconds(rows, union(spans.pick(status == "absent")))
        both = (status == "present") & (denied > 0) & np.isclose(denied, spans.length)
        if both.any():
            row = int(both.argmax())
            raise self.sheet.error(
                row,
                f"{self.labels[row]!r} is marked both present and absent from "
                f"{rows.onset[row]:g} to {rows.offset[row]:g} s; remove one of the two rows",
            )

    def _are_soft_labels(self) -> bool:
        """Whether the scores are annotators' agreement, as in MAESTRO, and not a detector's."""
        scores = [self.header.names[index] for index in self.header.candidates("score")]
        if scores == ["confidence"] and "eventlabel" in self.header.names:
            return not (self.onset % 1).any() and not (self.offset % 1).any()
        return scores == ["softlabel"]


def recognise(document: Document) -> bool:
    return find_event_header(document) is not None


def read(document: Document) -> Labels:
    return read_rows(document).to_labels()


def read_rows(document: Document, *, of_one_recording: bool = False) -> TimedRows:
    """The rows below the header. `of_one_recording` holds unless a column names recordings."""
    header = find_event_header(document)
    if header is None:
        raise InputError(
            f"{document}: no header names an onset and an offset; "
            "name them with --column onset=NAME --column offset=NAME"
        )
    return find_events(header, cells_below(header), of_one_recording=of_one_recording)


def cells_below(header: TableHeader) -> Sheet:
    """The cells below the header, without a closing row of totals."""
    document = header.document
    sheet = split(document.text, header.delimiter, source=str(document), skip=header.line)
    for column in sheet.columns[len(header.cells) :]:
        for row in compress(range(len(sheet)), map(str.strip, column)):
            if not is_filler(sheet.row(row)):
                raise sheet.error(
                    row,
                    f"the row has more cells than the header's {len(header.cells)}; "
                    f"put quotes around any cell that holds a {header.delimiter!r}",
                )
    return without_totals(sheet)


def find_events(header: TableHeader, sheet: Sheet, *, of_one_recording: bool = False) -> TimedRows:
    """The rows of `sheet` that have times, with their recordings, labels and statuses."""
    if (marks := header.named("present")) is not None and "NOT_PRESENT" in sheet.column(marks):
        raise header.error("this grid marks absent classes too; use AudioSet's list of events")
    sheet, times, onset, offset = _times(header, sheet)
    timed = np.isfinite(onset) & np.isfinite(offset)
    files = columns.recording_column(header, sheet)
    listing = timed.copy()
    listing[_rows_with_only_a_file(sheet, np.flatnonzero(~timed).tolist(), files)] = True
    others = np.flatnonzero(~listing).tolist()
    listing[others] = [_lists_a_recording(header, sheet, row, times, files) for row in others]
    # BirdNET gives a recording in which it found nothing a row all the same.
    if (common_name := header.named("commonname")) is not None:
        timed &= np.array([cell != "nocall" for cell in sheet.column(common_name)], dtype=bool)

    listing_rows, listed = sheet.rows(listing), None
    if files is not None:
        listed = columns.recording_names(header, listing_rows, files)
        if not all(map(str.strip, listed)):
            row = list(map(str.strip, listed)).index("")
            raise listing_rows.error(row, "the event has no file name; give one in every row")
    names = listed and list(compress(listed, timed[listing].tolist()))
    folds = columns.folds(header, listing_rows, listed)
    rows = TimedRows(header, sheet.rows(timed), onset[timed], offset[timed], names, listed, folds)

    if classes := columns.few_shot_columns(header, rows.sheet):
        used, rows = classes, _row_for_each_mark(rows, classes)
    else:
        used, labels = [], columns.kaleidoscope_labels(header, rows.sheet)
        if labels is None:
            column = columns.label_column(header, rows.sheet, files)
            used = [] if column is None else [column]
            labels = (
                unescape_formulas(rows.sheet.column(used[0])) if used else [""] * len(rows.sheet)
            )
        rows = replace(rows, labels=labels, statuses=columns.statuses(header, rows.sheet))
    if files is None and not of_one_recording:
        columns.refuse_unused_recording_column(header, rows.sheet, used)
    return rows


def _times(header: TableHeader, sheet: Sheet) -> tuple[Sheet, list[int], np.ndarray, np.ndarray]:
    """The sheet without a row of units, its two columns of times, and the onsets and offsets."""
    options = header.document.options
    by_duration = "duration" in options.columns and "offset" not in options.columns
    end = None if by_duration else header.find("offset")
    found = [header.find("onset"), header.find("duration") if end is None else end]
    times = [index for index in found if index is not None]
    if len(times) < 2:
        raise header.error(
            "no onset and offset; name them with --column onset=NAME --column offset=NAME"
        )
    if header.layout.get("offset", 0) is None and "infile" not in header.names:
        header.document.mention("the column 'offset' is read as the onset, since it has a duration")
    units = [sheet.column(index)[0].strip("()[] ").lower() if sheet else "" for index in times]
    if all(unit in PER_SECOND for unit in units):
        sheet = sheet.rows(np.arange(len(sheet)) > 0)
    else:
        units = list(map(header.unit, times))
    onset, offset = read_numbers(sheet, times, options.decimal)
    for values, index, unit in zip((onset, offset), times, units, strict=True):
        if (per_second := _per_second(header, index, unit)) != 1:
            values[:] = np.round(values / per_second, 9)
    is_clock = len(sheet) > 0 and sheet.column(times[0])[0].count(":") == 2
    if is_clock and not (np.array([onset, offset]) % 60 > 0).any():
        header.document.mention(
            "all times are whole minutes; check that a spreadsheet has not turned m:ss into h:mm:00"
        )
    return sheet, times, onset, np.round(onset + offset, 9) if end is None else offset


def _per_second(header: TableHeader, index: int, unit: str) -> float:
    """How many of a column's units make a second. A unit in the file beats `--time-unit`."""
    options = header.document.options
    if unit in PER_SECOND or ":" in unit:
        return PER_SECOND.get(unit, 1.0)
    if unit and not options.time_unit:
        raise header.error(
            f"column {header.cells[index]!r} is in {unit!r}; give times in seconds, "
            "or their rate, as in --time-unit samples:48000"
        )
    return options.per_second


def _row_for_each_mark(rows: TimedRows, classes: list[int]) -> TimedRows:
    """A row for each POS, NEG or UNK of a few-shot table, with its column's name as the label."""
    marks = [
        (row, rows.header.cells[index], columns.FEW_SHOT_MARKS[mark])
        for row in range(len(rows.sheet))
        for index in classes
        if (mark := rows.sheet.column(index)[row].strip().upper())
    ]
    indices, labels, statuses = map(list, zip(*marks, strict=True))
    return replace(rows.take(np.array(indices)), labels=labels, statuses=statuses)


def _rows_with_only_a_file(sheet: Sheet, rows: list[int], files: int | None) -> list[int]:
    """Those of the rows that hold nothing but an audio file's name, as DESED lists a silent one."""
    if files is None:
        return []
    for column in sheet.columns[:files] + sheet.columns[files + 1 :]:
        rows = [row for row in rows if not column[row].strip()]
    names = sheet.column(files)
    return [row for row in rows if has_extension(names[row].strip())]


def _lists_a_recording(
    header: TableHeader, sheet: Sheet, row: int, times: list[int], files: int | None
) -> bool:
    """Whether a row without times lists a recording. If it is no filler either, it is a fault."""
    cells = sheet.row(row) + [""] * len(header.cells)
    name = "" if files is None else cells[files]
    # Tables that were joined with `cat` repeat the header.
    if is_filler(cells) or cells[1 : len(header.cells)] == header.cells[1:]:
        return False
    if all(cells[index].lower() in MISSING for index in times):
        labels = [cells[i] for i in header.candidates("label") if cells[i].lower() not in MISSING]
        # DAS declares each class that has no events in such a row.
        if labels and not {"name", "start", "stop"} <= set(header.names):
            raise sheet.error(row, f"{labels[0]!r} has no onset and offset; give its times")
        return bool(name)
    found = " and ".join(repr(cells[index]) for index in times)
    raise sheet.error(row, f"the times are {found}; give both in seconds, or as mm:ss.s")
