"""One label file on its way to an event table: what every reader starts from and ends with."""

import logging
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import FREQUENCY_COLUMNS, EventTable
from sedtool.core.label_options import DEFAULTS, LabelOptions

log = logging.getLogger(__name__)

STDIN = "-"
UNLABELLED = "unlabelled"

SPREADSHEET_ERROR = re.compile(r"#(NAME\?|(VALUE|REF|NUM|NULL|DIV/0)!)")

_RAW_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Document:
    """A label file, with all that is known about it before it is read."""

    path: str
    recording: str = ""  # The recording that the events belong to, unless the content names one.
    options: LabelOptions = DEFAULTS
    estimate: bool = False  # A system's output, in which rows with low values are events too.
    beside_audio: bool = False  # It is named after a recording in its folder.
    data: bytes | None = None  # Stands in for the file's content, as a sheet does for its workbook.
    mentioned: set[str] = field(default_factory=set)  # Shared by the files that are read together.

    def __str__(self) -> str:
        return "stdin" if self.path == STDIN else self.path

    @cached_property
    def content(self) -> bytes:
        if self.data is not None:
            return self.data
        try:
            return sys.stdin.buffer.read() if self.path == STDIN else Path(self.path).read_bytes()
        except FileNotFoundError:
            raise InputError(f"{self}: no such file or folder; check the path") from None

    @cached_property
    def text(self) -> str:
        """The content, with every line ending in a plain newline."""
        # In our own table, file names keep the bytes that they have on disk, even if not UTF-8.
        errors = "surrogateescape" if self.content.startswith(b"filename") else "strict"
        try:
            text = self.content.decode(self.options.encoding, errors)
        except LookupError:
            raise UsageError(f"unknown encoding {self.options.encoding!r}; try cp1252") from None
        except UnicodeError:
            raise self._wrong_encoding() from None
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    @cached_property
    def head(self) -> list[str]:
        """The first lines, which settle the format."""
        return self.text[:20_000].split("\n")[:50]

    def uncached(self) -> Self:
        """A copy, so that the text that is read through it is freed along with it."""
        return replace(self)

    def mention(self, message: str) -> None:
        """Warn about the file, unless another of those read with it had the same warning."""
        if message not in self.mentioned:
            self.mentioned.add(message)
            log.warning("%s: %s", self, message)

    def events(
        self,
        onset: ArrayLike,
        offset: ArrayLike,
        labels: Sequence[str],
        *,
        place: Callable[[int], str],
        names: Sequence[str] | None = None,
        listed: Iterable[str] | None = None,
        points: bool = False,
        optional: Mapping[str, np.ndarray] | None = None,
        offset_column: int | None = None,
        extra: Mapping[str, np.ndarray] | None = None,
    ) -> EventTable:
        """A table of these columns, which are checked. `place` says where a row is in the file.

        `listed` gives all recordings in order, if some have no row. `points` is for formats in
        which equal times mark an instant. `offset_column` is where the offsets were, from 0.
        """
        start, end = np.asarray(onset, dtype=np.float64), np.array(offset, dtype=np.float64)
        if not (valid := (start >= 0) & (start <= end) & np.isfinite(end)).all():
            row = int(valid.argmin())
            raise InputError(f"{place(row)}: {_fault(start[row], end[row], offset_column)}")

        recordings: tuple[str, ...]
        if names is None:
            recordings, recording = (self.recording,), np.zeros(len(start), dtype=np.intp)
        else:
            recordings, recording = _coded(names, names if listed is None else listed, str.strip)
        classes, label = _coded(labels, labels, tidy_label)
        if any(map(_RAW_BYTE.search, classes)):
            raise self._wrong_encoding()
        if damaged := next(filter(SPREADSHEET_ERROR.fullmatch, (*recordings, *classes)), None):
            raise InputError(f"{self}: a spreadsheet has left {damaged} for a name; type it again")
        table = EventTable(
            recordings=recordings,
            classes=classes,
            recording=recording,
            label=label,
            onset=start,
            offset=end,
            extra=extra or {},
            **_without_unknown_bounds(optional or {}),
        )

        instants = start == end
        if self.options.points == "drop":
            return table.rows(~instants)
        if self.options.points is not None:
            end[instants] += self.options.points
        elif points and instants.any():
            raise InputError(
                f"{place(int(instants.argmax()))}: a point label has no length; "
                "give points a width with --points SECONDS, or leave them out with --points drop"
            )
        return table

    def _wrong_encoding(self) -> InputError:
        return InputError(
            f"{self}: is not {self.options.encoding.removesuffix('-sig').upper()} text; save "
            "it as 'CSV UTF-8', or name its --encoding (such as cp1252 or utf-16)"
        )


def _without_unknown_bounds(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The columns with NaN for each negative frequency, and no bounds that are all unknown."""
    known = dict(columns)
    for name in known.keys() & FREQUENCY_COLUMNS:
        known[name] = np.where(np.isfinite(known[name]) & (known[name] >= 0), known[name], np.nan)
        if np.isnan(known[name]).all():
            del known[name]
    return known


def _fault(onset: float, offset: float, offset_column: int | None) -> str:
    if not np.isfinite([onset, offset]).all():
        return "the onset or offset is not a number; correct it"
    if onset < 0:
        return f"the onset {onset} is negative; times count from the start of the recording"
    fault = f"the offset {offset} is before the onset {onset}; correct one of them"
    if offset_column is None:
        return fault
    return f"{fault}, or if that column holds durations, give --column duration={offset_column + 1}"


def tidy_label(label: str) -> str:
    """The label without differences that nobody can see, and `UNLABELLED` for an empty one."""
    return (
        unicodedata.normalize("NFC", label.strip().replace("\N{NO-BREAK SPACE}", " ")) or UNLABELLED
    )


def _coded(
    cells: Sequence[str], listed: Iterable[str], tidy: Callable[[str], str]
) -> tuple[tuple[str, ...], np.ndarray]:
    """The distinct tidied values in order of appearance, and each cell's index among them."""
    typed = list(dict.fromkeys(listed))
    tidied = list(map(tidy, typed))
    index = codes = dict(zip(tidied if tidied == typed else dict.fromkeys(tidied), count()))
    if tidied != typed:
        codes = {cell: index[value] for cell, value in zip(typed, tidied, strict=True)}
    return tuple(index), np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells))
