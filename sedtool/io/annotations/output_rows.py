"""Events as the rows of an output table, and the writers of our table and DESED's."""

import csv
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Self, TextIO

import numpy as np

from sedtool.core.checked import are_verdicts
from sedtool.core.events import FREQUENCY_COLUMNS, OPTIONAL_COLUMNS, EventTable
from sedtool.core.labels import Labels
from sedtool.io.annotations.extra_columns import extra_cells
from sedtool.io.annotations.sheet import escape_formula


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelRows(EventTable):
    """The rows of every status in one table, for the formats that have a `status` column."""

    status: np.ndarray | None
    checked: np.ndarray | None  # "whole" or "events", where a reader would assume the other.
    folds: Mapping[str, int]

    @classmethod
    def from_labels(cls, labels: Labels) -> Self:
        tables = labels.by_status()
        rows = EventTable.concatenate(list(tables.values()))
        columns = {field.name: getattr(rows, field.name) for field in fields(rows)}
        partly = np.isin(rows.recordings, labels.partly_checked)[rows.recording]
        has_status = len(rows) > len(labels.events)
        stated = (partly != (has_status and are_verdicts(labels))).any()
        columns["checked"] = np.where(partly, "events", "whole") if stated else None
        if not has_status:
            return cls(**columns, status=None, folds=labels.folds)
        status = np.repeat(list(tables), list(map(len, tables.values())))
        together = cls(**columns, status=status, folds=labels.folds)
        return together.rows(np.lexsort((rows.onset, rows.recording)))


def optional_columns(table: EventTable) -> list[str]:
    """The names of the columns that a table has beyond the first four. `fold` comes last."""
    possible = (*OPTIONAL_COLUMNS, "status", "checked")
    names = [name for name in possible if getattr(table, name, None) is not None]
    names += table.extra
    return [*names, "fold"] if isinstance(table, LabelRows) and table.folds else names


def rows_of(table: EventTable, columns: Sequence[str], *, spreadsheet: bool) -> Iterator[Sequence]:
    """Rows of `filename, onset, offset, label, *columns`, with None in empty cells.

    A recording without events has a row with its name and fold. For a `spreadsheet`, text that
    looks like a formula is escaped.
    """
    text = escape_formula if spreadsheet else str
    names, classes = list(map(text, table.recordings)), list(map(text, table.classes))
    folds = list(map(getattr(table, "folds", {}).get, table.recordings))
    recording = table.recording.tolist()

    def cells(column: str) -> list:
        if column in table.extra:
            return extra_cells(table.extra[column], spreadsheet=spreadsheet)
        return [folds[i] for i in recording] if column == "fold" else printable(table, column)

    events = zip(
        [names[index] for index in recording],
        printable(table, "onset"),
        printable(table, "offset"),
        [classes[index] for index in table.label.tolist()],
        *map(cells, columns),
        strict=True,
    )
    silent = np.flatnonzero(np.bincount(table.recording, minlength=len(names)) == 0)
    before = np.searchsorted(np.maximum.accumulate(table.recording), silent)
    done = 0
    for index, position in zip(silent.tolist(), before.tolist(), strict=True):
        yield from (next(events) for _ in range(position - done))
        rest = [folds[index] if name == "fold" else None for name in columns]
        yield [names[index], None, None, None, *rest]
        done = position
    yield from events


def printable(table: EventTable, column: str) -> list:
    """A column as Python values, whose floats print with the fewest digits that read back."""
    values = getattr(table, column, None)
    if values is None:
        return [None] * len(table)
    cells = (values.astype(str).astype(float) if values.dtype == np.float32 else values).tolist()
    if column in FREQUENCY_COLUMNS:
        return [None if math.isnan(cell) else cell for cell in cells]
    return cells


def write_table(
    tables: Iterable[EventTable],
    stream: TextIO,
    columns: Sequence[str],
    *,
    delimiter: str = "\t",
    spreadsheet: bool = True,
) -> None:
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    writer.writerow(["filename", "onset", "offset", "event_label", *columns])
    for table in tables:
        writer.writerows(rows_of(table, columns, spreadsheet=spreadsheet))


def write_desed(tables: Iterable[EventTable], stream: TextIO, columns: Sequence[str]) -> None:
    """Write DESED's four columns. Its scorers look names up, and many start with a minus sign."""
    write_table(tables, stream, (), spreadsheet=False)
