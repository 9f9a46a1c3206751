"""Events, one at a time or as columns. Times are seconds, angles degrees and bounds Hz."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Self

import numpy as np

from sedtool.core.spans import Spans

# Single events may lack frequency bounds, and have NaN there. The other columns have no gaps.
FREQUENCY_COLUMNS = ("low_hz", "high_hz")
OPTIONAL_COLUMNS = ("score", "azimuth", "elevation", *FREQUENCY_COLUMNS)


@dataclass(frozen=True)
class Event:
    onset: float
    offset: float
    label: str
    score: float | None = None
    azimuth: float | None = None
    elevation: float | None = None
    low_hz: float | None = None
    high_hz: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class _Table:
    """Equally long columns, of which `recording` and `label` index the two lists of names.

    `recordings` names every annotated recording, so one without rows has no events.
    """

    recordings: tuple[str, ...]
    classes: tuple[str, ...]
    recording: np.ndarray
    label: np.ndarray

    def __len__(self) -> int:
        return len(self.recording)

    @property
    def groups(self) -> np.ndarray:
        """For each row, a number that is shared by the rows of one class in one recording."""
        return self.recording * len(self.classes) + self.label

    def used_recordings(self) -> list[str]:
        """The recordings that have at least one row."""
        return [self.recordings[index] for index in np.unique(self.recording)]

    def used_classes(self) -> list[str]:
        """The classes that have at least one row."""
        return [self.classes[index] for index in np.unique(self.label)]

    def _columns(self) -> dict[str, np.ndarray]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def content(self) -> dict[str, bytes]:
        """The columns, for a digest."""
        return {name: column.tobytes() for name, column in self._columns().items()}

    def rows(self, which: np.ndarray | slice) -> Self:
        """The rows that a mask, indices or a slice pick, with the same recordings and classes."""
        picked: dict = {name: column[which] for name, column in self._columns().items()}
        return replace(self, **picked)

    def reindex(
        self, *, recordings: Sequence[str] | None = None, classes: Sequence[str] | None = None
    ) -> Self:
        """The table over other lists of names. Rows whose name is not listed are dropped."""
        recordings = self.recordings if recordings is None else tuple(recordings)
        classes = self.classes if classes is None else tuple(classes)
        recording = _positions(self.recordings, recordings)[self.recording]
        label = _positions(self.classes, classes)[self.label]
        moved = replace(
            self, recordings=recordings, classes=classes, recording=recording, label=label
        )
        return moved.rows((recording >= 0) & (label >= 0))

    def with_recording_names(self, names: Mapping[str, str]) -> Self:
        """The table with its recordings renamed. One that `names` lacks keeps its name."""
        return replace(self, recordings=tuple(names.get(name, name) for name in self.recordings))

    def as_recording(self, name: str) -> Self:
        """The table with all its rows in one recording of that name, and no other recording."""
        return replace(self, recordings=(name,), recording=np.zeros_like(self.recording))

    def by_recording(self) -> dict[str, Self]:
        """Each recording's rows, in their order."""
        order = np.argsort(self.recording, kind="stable")
        edges = np.searchsorted(self.recording[order], np.arange(len(self.recordings) + 1))
        return {
            name: self.rows(order[edges[index] : edges[index + 1]])
            for index, name in enumerate(self.recordings)
        }

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        """All rows of one or more tables. Scores and directions stay only if every row has them."""
        recordings = tuple(dict.fromkeys(name for table in tables for name in table.recordings))
        classes = tuple(dict.fromkeys(name for table in tables for name in table.classes))
        filled = [table for table in tables if len(table)] or tables[:1]
        parts = [table._columns() for table in filled]
        columns: dict = {}
        for name in {name for part in parts for name in part}:
            if name in FREQUENCY_COLUMNS or all(name in part for part in parts):
                columns[name] = np.concatenate(
                    [p[name] if name in p else np.full(len(p["label"]), np.nan) for p in parts]
                )
            else:
                columns[name] = None
        columns["recording"] = _merged_codes(
            [(t.recordings, t.recording) for t in filled], recordings
        )
        columns["label"] = _merged_codes([(t.classes, t.label) for t in filled], classes)
        return replace(filled[0], recordings=recordings, classes=classes, **columns)


@dataclass(frozen=True, eq=False, kw_only=True)
class EventTable(_Table):
    """A row for each event."""

    onset: np.ndarray
    offset: np.ndarray
    score: np.ndarray | None = None
    azimuth: np.ndarray | None = None
    elevation: np.ndarray | None = None
    low_hz: np.ndarray | None = None
    high_hz: np.ndarray | None = None
    # Further columns by their headings, such as sound levels, which tables print after the others.
    extra: Mapping[str, np.ndarray] = field(default_factory=dict)

    def recording_spans(self) -> Spans:
        """The events' times, with a group for each recording."""
        return Spans(self.recording, self.onset, self.offset)

    def class_spans(self) -> Spans:
        """The events' times, with a group for each class of each recording."""
        return Spans(self.groups, self.onset, self.offset)

    def with_extra(self, /, **columns: np.ndarray) -> Self:
        """The table with these extra columns added or replaced."""
        return replace(self, extra={**self.extra, **columns})

    def rows(self, which: np.ndarray | slice) -> Self:
        picked = super().rows(which)
        if not self.extra:
            return picked
        return replace(picked, extra={name: column[which] for name, column in self.extra.items()})

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        """All rows of one or more tables. An extra column is None in the tables that lack it."""
        extra = {
            name: np.concatenate([t.extra.get(name, np.full(len(t), None)) for t in tables])
            for name in dict.fromkeys(name for table in tables for name in table.extra)
        }
        return super().concatenate(tables).with_extra(**extra)

    @classmethod
    def of(cls, events: Mapping[str, Iterable[Event]]) -> Self:
        """A table from each recording's events, with the classes in alphabetical order."""
        rows = [(index, event) for index, name in enumerate(events) for event in events[name]]
        classes = tuple(sorted({event.label for _, event in rows}))
        codes = {label: code for code, label in enumerate(classes)}
        columns: dict = {}
        for name in ("onset", "offset", *OPTIONAL_COLUMNS):
            values = [getattr(event, name) for _, event in rows]
            known = [value is not None for value in values]
            if name not in OPTIONAL_COLUMNS or (
                any(known) and (all(known) or name in FREQUENCY_COLUMNS)
            ):
                columns[name] = np.array(values, dtype=np.float64)
        return cls(
            recordings=tuple(events),
            classes=classes,
            recording=np.array([index for index, _ in rows], dtype=np.intp),
            label=np.array([codes[event.label] for _, event in rows], dtype=np.intp),
            **columns,
        )

    def __iter__(self) -> Iterator[tuple[str, Event]]:
        """Each row as (recording name, event)."""
        known = {name: c.tolist() for name, c in self._columns().items()}
        for name in known.keys() & FREQUENCY_COLUMNS:
            known[name] = [None if math.isnan(bound) else bound for bound in known[name]]
        for values in zip(*known.values(), strict=True):
            row = dict(zip(known, values, strict=True))
            name, label = self.recordings[row.pop("recording")], self.classes[row.pop("label")]
            yield name, Event(label=label, **row)


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameTable(_Table):
    """One row for each active source in each frame of `hop` seconds, so sources can move."""

    hop: Fraction
    frame: np.ndarray
    azimuth: np.ndarray
    elevation: np.ndarray
    distance: np.ndarray | None = None  # metres


def _positions(names: Sequence[str], within: Sequence[str]) -> np.ndarray:
    index = {name: position for position, name in enumerate(within)}
    return np.array([index.get(name, -1) for name in names], dtype=np.intp)


def _merged_codes(
    parts: Sequence[tuple[Sequence[str], np.ndarray]], merged: Sequence[str]
) -> np.ndarray:
    """Columns of indices, each into its own list of names, as one column that indexes `merged`."""
    index = {name: position for position, name in enumerate(merged)}
    return np.concatenate(
        [np.array([index[name] for name in names], np.intp)[codes] for names, codes in parts]
    )
