"""Tables without a header: TUT's `.ann`, `meta.txt` and fold lists, submissions and soft labels.

A row is `[file [scene]] onset offset [label [score]]`, or `file [scene]` for a silent recording.
Any other layout needs its columns named by number.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import TextIO

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.core.wording import first_few
from sedtool.io.annotations import numbered_columns
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import find_header
from sedtool.io.annotations.label_files import is_from_birdnet
from sedtool.io.annotations.non_data_rows import is_filler, without_totals
from sedtool.io.annotations.numbers import is_number, read_numbers
from sedtool.io.annotations.output_rows import rows_of
from sedtool.io.annotations.sheet import Sheet, first_row, split, split_line
from sedtool.io.annotations.soft_labels import split_soft_labels
from sedtool.io.names import has_extension, stem, suffix

# What TUT's lists have after the label, before the recording's identifier.
_TUT_SOURCES = {"mixture", "isolated", "synthetic", "m", "i"}
_BY_NUMBER = "say which columns hold the onset, offset, label and filename: --column ROLE=NUMBER"


def recognise(document: Document) -> bool:
    """True, since this is the last resort. What only looks like such a table is refused."""
    if document.options.numbers_columns:
        return True
    delimiter, cells, line = _first_event(document)
    if document.head[0].startswith("frame,class,"):
        raise InputError(f"{document}: DCASE 2025's frames are not read; give a table of events")
    if document.text.lstrip().startswith("<"):
        raise InputError(f"{document}: is XML or HTML of an unknown kind; export a table of events")
    if names := _header_above(document, line, delimiter, width=len(cells)):
        raise InputError(
            f"{document}: none of the columns {first_few(names, 8)} is known as the onset or the "
            "offset; give --column onset=NAME and --column offset=NAME (or duration=NAME)"
        )
    if header := find_header(document, "filename"):
        raise header.error(
            "the header names no onset and offset, so these are not timed labels; if it has "
            "them under other names, give --column onset=NAME --column offset=NAME"
        )
    if any(map(has_extension, cells[1:])) and not has_extension(cells[0]):
        raise InputError(f"{document}: the file name is not in the first column; {_BY_NUMBER}")
    if cells[2:] and all(map(is_number, cells[:3])) and (cells[3:] or "." in cells[2]):
        raise InputError(
            f"{document}: rows that start with three numbers fit several formats; {_BY_NUMBER}, "
            "or give --label-format: dcase (file, onset, offset, label), sonic-visualiser, "
            "dcase2019 (frames of 20 ms) or dcase2022 (frames of 100 ms)"
        )
    position = _onset_position(cells)
    # Some submissions name their recordings without an extension.
    is_submission = position == 1 and len(cells) > 3
    if position and not has_extension(cells[0]) and not is_submission:
        raise InputError(
            f"{document}:{line}: {cells[0]!r} may be a recording, a label or a tier; {_BY_NUMBER}"
        )
    if not cells and re.search(r"(^|[\\/_])test\.txt$", document.path):
        raise InputError(
            f"{document}: lists the recordings of a test set, without labels; "
            "the labels are in the list that ends in evaluate.txt"
        )
    return True


def _header_above(document: Document, line: int, delimiter: str, *, width: int) -> list[str]:
    """The names in the row above `line`, if that looks like the header of so wide a table."""
    above = next(filter(str.strip, reversed(document.head[: line - 1])), None)
    cells = split_line(above, delimiter) if above else []
    names = list(filter(None, cells))
    if len(names) < 2 or len(cells) < width or is_filler(names) or has_extension(names[0]):
        return []
    return [] if any(map(is_number, names)) else names


def read(document: Document) -> Labels:
    if document.options.numbers_columns and (labels := numbered_columns.read(document)):
        return labels
    delimiter, first, _ = _first_event(document)
    sheet = split(document.text, delimiter, source=str(document))
    position = _onset_position(first)
    if position == 0 and suffix(document.path) == ".csv" and not document.options.format:
        document.mention("column 2 is read as the offset; for durations, give --column duration=2")
    bare = bool(position) and not has_extension(first[0])
    return read_sheet(document, sheet, position=1 if position is None else position, bare=bare)


def read_sheet(
    document: Document,
    sheet: Sheet,
    *,
    position: int,
    bare: bool = False,
    points: bool = False,
    bounds: np.ndarray | None = None,
) -> Labels:
    """The labels of rows whose first event has its onset in column `position`, from 0.

    `bounds` are each row's frequency bounds, as (2, rows).
    """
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
    if document.options.per_second != 1:
        times = np.round(times / document.options.per_second, 9)

    timed = places >= 0
    listing = timed.copy()
    start = int(timed.argmax()) if timed.any() else 0
    for row in np.flatnonzero(~timed).tolist():
        listing[row] = _lists_a_recording(sheet, row, named=named, bare=bare, title=row < start)
    rows = sheet.rows(timed)
    if named and not all(map(str.strip, rows.column(0))):
        row = [name.strip() for name in rows.column(0)].index("")
        raise rows.error(row, "the event has no file name; give one in every row")

    labels, scores = _labels_and_scores(document, rows, places[timed].tolist())
    optional = {} if scores is None else {"score": scores}
    if bounds is not None:
        optional["low_hz"], optional["high_hz"] = bounds[:, : len(timed)][:, timed]
    events = document.events(
        times[0, timed],
        times[1, timed],
        labels,
        place=rows.place,
        names=rows.column(0) if named else None,
        listed=list(compress(sheet.column(0), listing.tolist())),
        points=points,
        optional=optional,
        offset_column=position + 1,
    )
    found = Labels(str(document), events)
    return found if is_from_birdnet(document.path) else split_soft_labels(document, found)


def _labels_and_scores(
    document: Document, rows: Sheet, places: list[int]
) -> tuple[list[str], np.ndarray | None]:
    """What follows each row's times. `places` are the columns of the rows' onsets."""
    if rows.delimiter == " ":
        return _words_after_times(document, rows, places)

    def after_times(step: int) -> list[str]:
        if len(set(places)) == 1:
            return rows.column(places[0] + 2 + step)
        shifted = [rows.column(place + 2 + step) for place in range(3)]
        return [shifted[place][row] for row, place in enumerate(places)]

    labels, following = after_times(0), after_times(1)
    width = len(rows.columns) - min(places, default=0) - 2
    extras = [step for step in range(1, width) if any(map(str.strip, after_times(step)))]
    scores = None
    if extras == [1]:
        [values] = read_numbers(
            Sheet("", "\t", [following], rows.lines), [0], document.options.decimal
        )
        if ((values >= 0) & (values <= 1)).all():
            extras, scores = [], None if "score" in document.options.columns else values
    if is_from_birdnet(document.path):  # Its other outputs give the common name alone.
        labels = [label.split(", ", 1)[-1] for label in labels]
    if document.options.format:
        return labels, scores

    if extras and not _is_tut_ending(rows, places, following, extras):
        column = places[0] + 3 + extras[0]
        raise rows.error(0, f"no known layout has column {column}; {_BY_NUMBER}")
    if labels and all(is_number(label) for label in set(labels)) and "." in "".join(labels):
        raise rows.error(0, f"the label would be the number {labels[0].strip()}; {_BY_NUMBER}")
    return labels, scores


def _words_after_times(
    document: Document, rows: Sheet, places: list[int]
) -> tuple[list[str], np.ndarray | None]:
    """The labels and scores where spaces separate the fields. A label may hold spaces too."""
    rests = [list(filter(None, rows.row(row)[place + 2 :])) for row, place in enumerate(places)]
    if not rests or not all(rests):
        return [" ".join(rest) for rest in rests], None
    if not document.options.format and all(re.fullmatch(r"\d+\.\d+", rest[0]) for rest in rests):
        raise rows.error(0, f"the label would start with the number {rests[0][0]}; {_BY_NUMBER}")
    if all(rest[1:] and re.fullmatch(r"[01]\.\d+", rest[-1]) for rest in rests):
        scores = np.array([float(rest.pop()) for rest in rests])
        return list(map(" ".join, rests)), None if "score" in document.options.columns else scores
    return list(map(" ".join, rests)), None


def _is_tut_ending(rows: Sheet, places: list[int], following: list[str], extras: list[int]) -> bool:
    """Whether the cells after the labels are TUT's source and identifier, or the identifier."""
    if min(places) == 0 or max(extras) > 2:
        return False
    if extras[0] == 1 and {cell.strip() for cell in following} <= _TUT_SOURCES | {""}:
        return True
    pairs = set(zip(rows.column(0), following, strict=True))
    return extras == [1] and all(cell.strip() in ("", stem(name.strip())) for name, cell in pairs)


def _onset_position(cells: Sequence[str]) -> int | None:
    """Where the onset stands. Of three numbers before a label, the first names the file."""
    numeric = [*map(is_number, cells), False, False, False, False]
    if numeric[0] and numeric[1] and not (numeric[2] and len(cells) >= 4):
        return 0
    return next((index for index in (1, 2) if numeric[index] and numeric[index + 1]), None)


def _first_event(document: Document) -> tuple[str, list[str], int]:
    """The delimiter, and the cells and line number of the first row with two times."""
    found = first_row(
        document.text, lambda cells: _onset_position(cells) is not None, trailing="\t;, "
    )
    if found:
        return found
    # A system that detects nothing writes a list of names, which may hold any delimiter.
    lines = filter(None, document.text.split("\n"))
    marks = "" if all(has_extension(line.rstrip('" ')) for line in lines) else "\t;,"
    return next((mark for mark in marks if mark in document.text), "\t"), [], 1


def _lists_a_recording(sheet: Sheet, row: int, *, named: bool, bare: bool, title: bool) -> bool:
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
    if any(map(is_number, cells)):
        remedy = f"give both in seconds, or {_BY_NUMBER}"
    else:
        remedy = "if it is a header, give --column onset=NAME --column offset=NAME"
    raise sheet.error(row, f"no onset and offset in {' '.join(cells)[:60]!r}; {remedy}")


def write(tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str]) -> None:
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    for table in tables:
        for row in rows_of(table, (), spreadsheet=False):
            writer.writerow([cell for cell in row if cell is not None])
