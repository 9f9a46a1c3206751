"""Leave out of a score the time in which the reference does not know about a class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from sedtool.core.checked import NO_SPANS, covered_seconds, parts_outside, unknown_time
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.grid import TimeGrid
from sedtool.core.labels import Labels
from sedtool.core.spans import Spans, overlaps, overlay, ranges
from sedtool.core.system_output import Prediction
from sedtool.core.track import Sliceable, Track
from sedtool.metrics.tally import Count

AnyTable = TypeVar("AnyTable", bound=EventTable | FrameTable)

# Seconds by which a detection may reach out of an unsure stretch without being a false alarm.
OVERHANG = 0.2


@dataclass(frozen=True)
class ScoredTime:
    """All time but the `unknown` spans, whose group is `recording * len(classes) + class`."""

    recordings: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    unknown: Spans = NO_SPANS
    widened: Spans = NO_SPANS  # The same, with the overhang around unsure stretches.

    @classmethod
    def of(cls, labels: Labels, recordings: Sequence[str], classes: Sequence[str]) -> "ScoredTime":
        unknown = widened = unknown_time(labels, recordings, classes)
        if rows := labels.unsure:
            rows = replace(rows, onset=rows.onset - OVERHANG, offset=rows.offset + OVERHANG)
            widened = unknown_time(replace(labels, unsure=rows), recordings, classes)
        return cls(tuple(recordings), tuple(classes), unknown, widened)

    @property
    def is_whole(self) -> bool:
        return not len(self.unknown.group)

    def cut(self, table: AnyTable) -> AnyTable:
        """The parts of the rows that lie in scored time. An event may fall into several."""
        if self.is_whole:
            return table
        rows = table.reindex(recordings=self.recordings, classes=self.classes)
        return cast(
            AnyTable,
            self._cut_frames(rows) if isinstance(rows, FrameTable) else self._cut_events(rows),
        )

    def _cut_frames(self, table: FrameTable) -> FrameTable:
        centres = TimeGrid(table.hop).seconds(table.frame + 0.5)
        instants = Spans(table.groups, centres, centres)
        return table.rows(np.delete(np.arange(len(table)), overlaps(instants, self.widened)[0]))

    def _cut_events(self, table: EventTable) -> EventTable:
        parts = parts_outside(table, self.unknown)
        return parts.rows(parts.offset - parts.onset - covered_seconds(parts, self.widened) > 1e-6)

    def silenced(
        self, prediction: Prediction, recording: str, class_names: Mapping[str, str] | None = None
    ) -> Prediction:
        """The prediction with no probability in unknown time, where it could sway the detector.

        `class_names` gives the name in `classes` of each of the prediction's classes.
        """
        if self.is_whole:
            return prediction
        names: Sequence[str] = prediction.activity.classes
        if class_names is not None:
            names = [class_names.get(name, "") for name in names]
        tracks = {
            kind: track if kind == "direction" else self._fill(track, recording, names, 0.0)
            for kind, track in prediction.tracks.items()
        }
        return replace(prediction, tracks=tracks)

    def masked(self, track: Track, recording: str) -> Track:
        """The track over `classes`, with a level that no threshold reaches in unknown time."""
        return track if self.is_whole else self._fill(track, recording, self.classes, -np.inf)

    def unknown_seconds(self, durations: np.ndarray) -> Count:
        """How much of each recording is not scored, by class."""
        recording, label = self._codes
        stop = np.minimum(self.unknown.stop, durations[recording])
        return Count(recording, label, (stop - self.unknown.start).clip(min=0))

    def unknown_segments(self, segment: float, durations: np.ndarray) -> Spans:
        """The numbers of the segments in which nothing is known, grouped as `unknown` is."""
        ends = durations[self._codes[0]]
        first = np.ceil((self.unknown.start / segment).round(6))
        stop = np.floor((self.unknown.stop / segment).round(6))
        stop = np.where(self.unknown.stop >= ends, np.ceil((ends / segment).round(9)), stop)
        spans = Spans(self.unknown.group, first.astype(np.int64), stop.astype(np.int64))
        return spans.pick(stop > first)

    def unknown_frames(self, hop: float, frames: np.ndarray) -> np.ndarray:
        """For each recording, how many of its `frames` are not scored for any class."""
        spans = self.unknown_segments(hop, frames * hop)
        pieces, (depth,) = overlay(spans._replace(group=spans.group // len(self.classes)))
        blind = pieces.pick(depth == len(self.classes))
        stop = np.minimum(blind.stop, frames[blind.group])
        return np.bincount(blind.group, stop - blind.start, len(frames))

    @cached_property
    def _codes(self) -> tuple[np.ndarray, np.ndarray]:
        """The recording and the class of each unknown span."""
        return np.divmod(self.unknown.group, max(len(self.classes), 1))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.recordings)}

    def _fill(self, track: Track, recording: str, names: Sequence[str], level: float) -> Track:
        """The track with `level` in each frame that is wholly unknown. `names` are its columns'."""
        spans = self.widened if level else self.unknown
        columns = np.array([i for i, name in enumerate(names) if name in self.classes], np.intp)
        labels = np.array([self.classes.index(names[column]) for column in columns], np.intp)
        groups = self._positions[recording] * len(self.classes) + labels
        which, rows = ranges(*(spans.group.searchsorted(groups, s) for s in ("left", "right")))
        if not len(rows):
            return track
        edges = track.edges
        first = edges.searchsorted(spans.start[rows] - 1e-6)
        stop = edges.searchsorted(spans.stop[rows] + 1e-6) - 1
        return replace(track, values=_Filled(track, Spans(columns[which], first, stop), level))


ALL_TIME = ScoredTime()


@dataclass(frozen=True)
class _Filled:
    """Rows in which some frames, grouped by column, are replaced by `level` as they are read."""

    values: Sliceable
    frames: Spans
    level: float

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> np.ndarray:
        values, first = np.array(self.values[rows]), rows.indices(len(self))[0]
        meeting = (self.frames.stop > first) & (self.frames.start < first + len(values))
        for column, start, stop in zip(*self.frames.pick(meeting), strict=True):
            values[max(start - first, 0) : stop - first, column] = self.level
        return values
