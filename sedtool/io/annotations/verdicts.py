"""The verdict file: our table with `status`, and with how each candidate came to be reviewed."""

import csv
import io
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import Event, EventTable
from sedtool.core.paths import Source
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.header import find_event_header
from sedtool.io.annotations.numbers import read_numbers
from sedtool.io.annotations.sheet import escape_formula, unescape_formulas
from sedtool.io.annotations.table import TimedRows, read_rows


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """One row. The fields are named after the columns."""

    filename: str
    onset: float
    offset: float
    event_label: str
    status: str  # "present", "absent" or "unsure"
    score: float | None = None  # the candidate's
    low_hz: float | None = None
    high_hz: float | None = None
    sampling: str = ""  # "best", "uncertain", "random", or "relabelled" for a corrected class
    source: str = ""  # the name of the file that was reviewed
    candidate: str = ""  # identifies the detection, even after its edges or class were changed
    # Only for "random": an id of the class's detections, the score range, and how many lie in it.
    sample: str = ""
    stratum: int | None = None
    stratum_size: int | None = None
    user_cells: tuple[str, ...] = field(default=(), repr=False)  # of columns that the user added

    @cached_property
    def line(self) -> str:
        """The row as a line of the file. It is cached, since each verdict rewrites the file."""
        cells = [getattr(self, name) for name in COLUMNS]
        return table_line([*cells, *self.user_cells])


COLUMNS = tuple(each.name for each in fields(Verdict) if each.name != "user_cells")
_NUMBER_COLUMNS: dict[str, type] = dict.fromkeys(("score", "low_hz", "high_hz"), float)
_NUMBER_COLUMNS |= dict.fromkeys(("stratum", "stratum_size"), int)


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomSample(EventTable):
    """Verdicts on randomly drawn detections. `weight` is how many detections a row stands for."""

    status: np.ndarray
    stratum: np.ndarray
    stratum_size: np.ndarray
    weight: np.ndarray
    sources: Mapping[str, str]  # by class, the name of the file that was reviewed


def is_verdict_header(names: Collection[str]) -> bool:
    """Whether the column names (`TableHeader.names`) are those of a verdict file."""
    return "status" in names and "sampling" in names


def holds_verdicts(path: Source) -> bool:
    """Whether a file starts as a verdict file does."""
    with Path(path).open("rb") as file:
        start = file.read(4096).decode("utf-8-sig", "replace")
    header = find_event_header(Document(str(path), data=start.encode()))
    return header is not None and is_verdict_header(header.names)


def read_verdicts(path: Source) -> list[Verdict]:
    """The rows of a verdict file, in their order."""
    return parse_verdicts(verdict_rows(path))[0]


def verdict_rows(path: Source) -> TimedRows:
    """The cells of a verdict file. Any other file is refused."""
    if not holds_verdicts(path):
        raise InputError(f"{path}: is not a verdict file; give one that `sedtool review` wrote")
    return read_rows(Document(str(path)))


def parse_verdicts(rows: TimedRows) -> tuple[list[Verdict], list[str]]:
    """The verdicts, and the names of the columns that the user has added."""
    header, sheet = rows.header, rows.sheet
    if rows.names is None:
        raise header.error("no column names the recordings; call it filename")
    columns: dict[str, Sequence] = {
        "filename": rows.names,
        "onset": rows.onset.tolist(),
        "offset": rows.offset.tolist(),
        "event_label": rows.labels,
        "status": rows.statuses or [],
    }
    ours = {header.find(role) for role in ("filename", "onset", "offset", "label", "status")}
    for name in COLUMNS[len(columns) :]:
        for index in header.columns_called(name):
            ours.add(index)
            if number := _NUMBER_COLUMNS.get(name):
                values = read_numbers(sheet, [index])[0].tolist()
                columns[name] = [number(v) if math.isfinite(v) else None for v in values]
            else:
                columns[name] = unescape_formulas([cell.strip() for cell in sheet.column(index)])
    added = [index for index in range(len(header.cells)) if index not in ours]
    user_columns = [unescape_formulas(sheet.column(index)) for index in added]
    columns["user_cells"] = [tuple(c[row] for c in user_columns) for row in range(len(sheet))]
    verdicts = [
        Verdict(**dict(zip(columns, values, strict=True)))
        for values in zip(*columns.values(), strict=True)
    ]
    return verdicts, [header.cells[index] for index in added]


def table_line(cells: Sequence[object]) -> str:
    """Cells as one line with tabs, in which a spreadsheet finds no formula."""
    line = io.StringIO()
    safe = [escape_formula(cell) if isinstance(cell, str) else cell for cell in cells]
    csv.writer(line, delimiter="\t", lineterminator="\n").writerow(safe)
    return line.getvalue()


def random_sample(path: Source) -> RandomSample:
    """The verdicts of each class's latest random sample, with their weights.

    An earlier sample was drawn from other detections, whose scores may mean something else.
    """
    drawn = [v for v in read_verdicts(path) if v.sampling.lower() == "random"]
    latest = {verdict.event_label: verdict for verdict in drawn}
    by_recording: dict[str, list[Verdict]] = {}
    for verdict in drawn:
        if verdict.stratum is None or not verdict.stratum_size:
            raise InputError(
                f"{path}: the random verdict at {verdict.onset:g} s of {verdict.filename} lacks "
                "its stratum or stratum_size; restore them, or empty its sampling cell"
            )
        if verdict.sample == latest[verdict.event_label].sample:
            by_recording.setdefault(verdict.filename, []).append(verdict)
    events = EventTable.of(
        {
            name: [Event(v.onset, v.offset, v.event_label, v.score) for v in verdicts]
            for name, verdicts in by_recording.items()
        }
    )
    kept = [verdict for verdicts in by_recording.values() for verdict in verdicts]
    judged = Counter((v.event_label, v.stratum) for v in kept)
    sizes = np.array([v.stratum_size for v in kept], dtype=np.intp)
    return RandomSample(
        **{each.name: getattr(events, each.name) for each in fields(events)},
        status=np.array([v.status for v in kept], dtype=str),
        stratum=np.array([v.stratum for v in kept], dtype=np.intp),
        stratum_size=sizes,
        weight=sizes / np.array([judged[v.event_label, v.stratum] for v in kept]),
        sources={label: verdict.source for label, verdict in latest.items()},
    )
