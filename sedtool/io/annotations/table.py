"""Tables with a header: ours, DESED, DCASE 2019 references, AudioSet, and people's spreadsheets."""

import csv
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self, TextIO

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import OPTIONAL_COLUMNS, EventTable
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import SECONDS_IN, Header, find_header
from sedtool.io.annotations.non_data_rows import is_filler, without_totals
from sedtool.io.annotations.numbers import MISSING, read_numbers
from sedtool.io.annotations.sheet import Sheet, as_text, from_text, split
from sedtool.io.names import has_extension, parts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rows:
    """The rows of a table that hold events, and every recording that it names."""

    header: Header
    sheet: Sheet
    onset: np.ndarray
    offset: np.ndarray
    names: list[str] | None
    listed: list[str] | None
    label_column: int | None = None

    def where(self, mask: np.ndarray) -> Self:
        names = self.names and list(compress(self.names, mask.tolist()))
        times = {"onset": self.onset[mask], "offset": self.offset[mask]}
        return replace(self, sheet=self.sheet.rows(mask), names=names, **times)

    def labels(self) -> list[str]:
        if self.label_column is None:
            return [""] * len(self.sheet)
        return from_text(self.sheet.column(self.label_column))

    def events(self) -> EventTable:
        return self.header.document.events(
            self.onset,
            self.offset,
            self.labels(),
            place=self.sheet.place,
            names=self.names,
            listed=self.listed,
            optional=dict(self._optional_columns()),
        )

    def _optional_columns(self) -> Iterator[tuple[str, np.ndarray]]:
        document = self.header.document
        for role in OPTIONAL_COLUMNS:
            index = self.header.find(role)
            if index is None:
                continue
            [values] = read_numbers(self.sheet, [index], document.options.decimal)
            unknown = ~np.isfinite(values)
            for row in np.flatnonzero(unknown).tolist() if role != "score" else ():
                if (cell := self.sheet.column(index)[row].strip()).lower() not in MISSING:
                    raise self.sheet.error(row, f"the {role} is {cell!r}; give it in degrees")
            if not unknown.any():
                yield role, values
            elif not unknown.all():
                place = self.sheet.place(int(unknown.argmax()))
                log.warning("%s: no number for the %s, so that column is left out", place, role)


def header_of(document: Document) -> Header | None:
    return find_header(document, "onset", "offset|duration")


def recognise(document: Document) -> bool:
    return header_of(document) is not None


def read(document: Document) -> EventTable:
    return read_rows(document).events()


def read_rows(document: Document) -> Rows:
    header = header_of(document)
    if header is None:
        raise InputError(
            f"{document}: no header names an onset and an offset; "
            "name them with --column onset=NAME --column offset=NAME"
        )
    return find_events(header, _body(header))


def find_events(header: Header, sheet: Sheet) -> Rows:
    document = header.document
    ends = header.find("offset")
    times = [header.find("onset"), header.find("duration") if ends is None else ends]
    indices = [index for index in times if index is not None]
    if len(indices) < 2:
        raise header.error("no onset and offset; name them with --column onset=NAME and so on")
    if (marks := header.named("present")) is not None and "NOT_PRESENT" in sheet.column(marks):
        raise header.error("this grid marks absent classes too; use AudioSet's list of events")
    units = [sheet.column(index)[0].strip("()[] ").lower() if sheet else "" for index in indices]
    if all(unit in SECONDS_IN for unit in units):
        sheet = sheet.rows(np.arange(len(sheet)) > 0)
    else:
        units = ["", ""]
    onset, offset = (
        values if scale == 1 else np.round(values * scale, 9)
        for values, scale in zip(
            read_numbers(sheet, indices, document.options.decimal),
            map(header.seconds_in, indices, units),
            strict=True,
        )
    )
    if ends is None:
        offset = np.round(onset + offset, 9)

    timed = np.isfinite(onset) & np.isfinite(offset)
    files = header.find_recordings(sheet)
    listing = timed.copy()
    for row in np.flatnonzero(~timed).tolist():
        listing[row] = _names_a_recording(header, sheet, row, indices, files)
    names = listed = None
    if files is not None:
        names = _names(header, sheet, files)
        listed = list(compress(names, listing.tolist()))
        if not all(map(str.strip, listed)):
            row = next(row for row in np.flatnonzero(timed).tolist() if not names[row].strip())
            raise sheet.error(row, "the event has no file name; give one in every row")
    rows = Rows(header, sheet, onset, offset, names, listed).where(timed)
    return replace(rows, label_column=header.find_labels(rows.sheet, files))


def read_folds(document: Document) -> dict[str, int]:
    """Each recording's fold, if the table has such a column."""
    header = header_of(document)
    if header is None or (column := header.find("fold")) is None:
        return {}
    sheet = _body(header)
    files = header.find_recordings(sheet)
    names = [document.recording] * len(sheet) if files is None else _names(header, sheet, files)
    folds: dict[str, int] = {}
    for row, fold in enumerate(read_numbers(sheet, [column])[0].tolist()):
        name, cell = names[row].strip(), sheet.column(column)[row].strip()
        if cell.lower() in MISSING or sheet.row(row) == header.cells:
            continue
        if not fold.is_integer() or fold < 0:
            raise sheet.error(row, f"the fold is {cell!r}; number the folds from 1")
        if folds.setdefault(name, int(fold)) != fold:
            raise sheet.error(row, f"{name!r} is in fold {folds[name]} too; keep it in one fold")
    return folds


def _names(header: Header, sheet: Sheet, files: int) -> list[str]:
    """The recordings, under their folders if those have a column of their own."""
    names, folders = from_text(sheet.column(files)), header.find("folder")
    if folders is None or folders == files:
        return names
    return [
        f"{folder.strip()}/{name.strip()}" if folder.strip() and len(parts(name)) == 1 else name
        for folder, name in zip(from_text(sheet.column(folders)), names, strict=True)
    ]


def _body(header: Header) -> Sheet:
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


def _names_a_recording(
    header: Header, sheet: Sheet, row: int, times: list[int], files: int | None
) -> bool:
    """Whether a row without times lists a recording. It may also be filler, or else is a fault."""
    cells = sheet.row(row) + [""] * len(header.cells)
    name = "" if files is None else cells[files]
    if has_extension(name) and cells.count("") == len(cells) - 1:
        return True
    # Tables that were joined with `cat` repeat the header.
    if is_filler(cells) or cells[1 : len(header.cells)] == header.cells[1:]:
        return False
    if all(cells[index].lower() in MISSING for index in times):
        labels = [cells[i] for i in header.candidates("label") if cells[i].lower() not in MISSING]
        if labels:
            raise sheet.error(row, f"{labels[0]!r} has no onset and offset; give its times")
        return bool(name)
    found = " and ".join(repr(cells[index]) for index in times)
    raise sheet.error(row, f"the times are {found}; give both in seconds, or as mm:ss.s")


def cells_of(
    table: EventTable, columns: Sequence[str], *, spreadsheet: bool
) -> tuple[list[str], list[list]]:
    """The recordings' names, and the columns `filename, onset, offset, label, *columns`."""
    text = as_text if spreadsheet else str
    names, classes = list(map(text, table.recordings)), list(map(text, table.classes))
    return names, [
        [names[index] for index in table.recording.tolist()],
        _printable(table.onset),
        _printable(table.offset),
        [classes[index] for index in table.label.tolist()],
        *(_printable(getattr(table, name), len(table)) for name in columns),
    ]


def rows_of(table: EventTable, columns: Sequence[str], *, spreadsheet: bool) -> Iterator[Sequence]:
    """The rows in their order. A recording without events has one with None after its name."""
    names, cells = cells_of(table, columns, spreadsheet=spreadsheet)
    silent = np.flatnonzero(np.bincount(table.recording, minlength=len(names)) == 0)
    before = np.searchsorted(np.maximum.accumulate(table.recording), silent)
    events, done = zip(*cells, strict=True), 0
    for index, position in zip(silent.tolist(), before.tolist(), strict=True):
        yield from (next(events) for _ in range(position - done))
        yield [names[index], *[None] * (len(cells) - 1)]
        done = position
    yield from events


def _printable(values: np.ndarray | None, length: int = 0) -> list:
    """Python floats, which print with the fewest digits that read back the same."""
    if values is None:
        return [None] * length
    return (values if values.dtype == np.float64 else values.astype(str).astype(float)).tolist()


def write(
    tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str], delimiter: str = "\t"
) -> None:
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    writer.writerow(["filename", "onset", "offset", "event_label", *columns])
    for table in tables:
        writer.writerows(rows_of(table, columns, spreadsheet=True))
