"""Detect in many recordings. Short ones are taken side by side, since a pass has a fixed cost."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from sedtool.core.events import EventTable, FrameTable
from sedtool.core.settings import DetectionSettings
from sedtool.detection.detector import CELLS_A_CHUNK, Detections, Detector, Frames
from sedtool.detection.stored import Scored

Table = TypeVar("Table", EventTable, FrameTable)


def detect_in(recordings: Iterable[Scored]) -> Iterator[Detections]:
    """A few recordings at a time, in their order."""
    return (Batch(own).detect() for own in in_batches(recordings))


def detect_all(recordings: Iterable[Scored]) -> Detections:
    return Detections.concatenate([*detect_in(recordings)] or [Detections(EventTable.of({}))])


def in_batches(recordings: Iterable[Scored], cells: int = CELLS_A_CHUNK) -> Iterator[list[Scored]]:
    """Neighbours that hold at most `cells` probabilities, or one recording that holds more."""
    batch: list[Scored] = []
    room = cells
    for each in recordings:
        size = len(each.activity) * len(each.classes)
        if batch and size > room:
            yield batch
            batch, room = [], cells
        batch.append(each)
        room -= size
    if batch:
        yield batch


class Batch:
    """Recordings in which events can be found again and again, without reading short ones twice."""

    def __init__(self, recordings: Sequence[Scored]) -> None:
        self._names = [each.recording.name for each in recordings]
        alike = defaultdict(list)
        for each in recordings:
            tracks = (track is None for track in (each.long, each.directions))
            key = len(each.activity), each.grid, each.classes, id(each.settings), *tracks
            alike[key].append(each)
        self._groups = [_Abreast(own) for own in alike.values()]

    def detect(self, **changes: Any) -> Detections:
        """With these `changes` to each recording's own settings."""
        found = Detections.concatenate(
            [own.detect(replace(own.members[0].settings, **changes)) for own in self._groups]
        )
        if len(self._groups) == 1:
            return found
        frames = None if found.frames is None else self._in_order(found.frames)
        return Detections(self._in_order(found.events), frames)

    def _in_order(self, table: Table) -> Table:
        table = table.reindex(recordings=self._names)
        return table.rows(table.recording.argsort(kind="stable"))


@dataclass(frozen=True)
class _Abreast:
    """Recordings that differ only in their names and probabilities."""

    members: Sequence[Scored]

    def detect(self, settings: DetectionSettings) -> Detections:
        first, names = self.members[0], (each.recording.name for each in self.members)
        blocks = self._whole if len(first.activity) <= self._rows else self._blocks()
        found = Detector(first.classes, first.grid, settings).detect(blocks, *names)
        # The last frame may reach past the end of a recording.
        offset = np.minimum(found.events.offset, self._durations[found.events.recording])
        return replace(found, events=replace(found.events, offset=offset))

    @property
    def _rows(self) -> int:
        return max(1, CELLS_A_CHUNK // (len(self.members) * len(self.members[0].classes)))

    @cached_property
    def _durations(self) -> np.ndarray:
        return np.array([float(each.recording.duration) for each in self.members])

    @cached_property
    def _whole(self) -> list[Frames]:
        return list(self._blocks())

    def _blocks(self) -> Iterator[Frames]:
        tracks = [[getattr(each, name) for each in self.members] for name in Frames.__annotations__]
        for first in range(0, len(self.members[0].activity), self._rows):
            rows = slice(first, first + self._rows)
            activity, *rest = (own[0] and np.hstack([t[rows] for t in own]) for own in tracks)
            yield Frames(activity, *rest)
