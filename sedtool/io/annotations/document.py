"""One label file on its way to an event table: what every reader starts from and ends with."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.label_options import DEFAULTS, LabelOptions

STDIN = "-"
UNLABELLED = "unlabelled"

SPREADSHEET_ERROR = re.compile(r"#(NAME\?|(VALUE|REF|NUM|NULL|DIV/0)!)")

_PROGRAM_SUFFIX = re.compile(
    r"(\.Table\.\d+|\.BirdNET)?\.(selections|selection\.table|results)\.\w+$|\.\w+$", re.IGNORECASE
)


def recording_name(label_file: str) -> str:
    """The recording that a label file is named after: `a` for `a.Table.1.selections.txt`."""
    return _PROGRAM_SUFFIX.sub("", label_file, count=1)


@dataclass(frozen=True)
class Document:
    """`recording` is whom the events belong to if the content does not say."""

    path: str
    recording: str = ""
    options: LabelOptions = DEFAULTS
    estimate: bool = False  # A system's output, in which rows with low values are events too.

    def __str__(self) -> str:
        return "stdin" if self.path == STDIN else self.path

    @cached_property
    def content(self) -> bytes:
        try:
            return sys.stdin.buffer.read() if self.path == STDIN else Path(self.path).read_bytes()
        except FileNotFoundError:
            raise InputError(f"{self}: no such file or folder; check the path") from None

    @cached_property
    def text(self) -> str:
        """The content, with every line ending in a plain newline."""
        try:
            text = self.content.decode(self.options.encoding)
        except LookupError:
            raise UsageError(f"unknown encoding {self.options.encoding!r}; try cp1252") from None
        except UnicodeError:
            raise InputError(
                f"{self}: is not {self.options.encoding.removesuffix('-sig').upper()} text; save "
                "it as 'CSV UTF-8', or name its --encoding (such as cp1252 or utf-16)"
            ) from None
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    @cached_property
    def head(self) -> list[str]:
        """The first lines, which settle the format."""
        return self.text[:20_000].split("\n")[:50]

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
    ) -> EventTable:
        """Check columns and make them a table. `place` says where a row stands in the file.

        `listed` gives all recordings in order, if some have no row. `points` is for formats in
        which equal times mark an instant.
        """
        start, end = np.asarray(onset, dtype=np.float64), np.array(offset, dtype=np.float64)
        for row in np.flatnonzero(~((start >= 0) & (start <= end) & np.isfinite(end)))[:1]:
            raise InputError(f"{place(row)}: {_fault(start[row], end[row])}")

        recordings: tuple[str, ...]
        if names is None:
            recordings, recording = (self.recording,), np.zeros(len(start), dtype=np.intp)
        else:
            recordings, recording = _coded(names, names if listed is None else listed, str.strip)
        classes, label = _coded(labels, labels, tidy_label)
        for damaged in filter(SPREADSHEET_ERROR.fullmatch, (*recordings, *classes)):
            raise InputError(f"{self}: a spreadsheet has left {damaged} for a name; type it again")
        table = EventTable(
            recordings=recordings,
            classes=classes,
            recording=recording,
            label=label,
            onset=start,
            offset=end,
            **(optional or {}),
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


def _fault(onset: float, offset: float) -> str:
    if not np.isfinite([onset, offset]).all():
        return "the onset or offset is not a number; correct it"
    if onset < 0:
        return f"the onset {onset} is negative; times count from the start of the recording"
    return f"the offset {offset} is before the onset {onset}; correct one of them"


def tidy_label(label: str) -> str:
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
