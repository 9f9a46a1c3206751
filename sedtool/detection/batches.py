"""Detect events in many recordings. Short ones share one pass, since each pass has a fixed cost."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from sedtool.core.events import EventTable, FrameTable
from sedtool.core.settings import DetectionSettings
from sedtool.core.system_output import Prediction
from sedtool.detection.detector import CELLS_PER_CHUNK, Detections, EventDetector, TrackBlock

AnyTable = TypeVar("AnyTable", EventTable, FrameTable)


def detect_in_batches(predictions: Iterable[Prediction]) -> Iterator[Detections]:
    """The detections of a few recordings at a time, in their order."""
    return (DetectionBatch(batch).detect() for batch in in_batches(predictions))


def detect_all(predictions: Iterable[Prediction]) -> Detections:
    """The detections of all recordings together."""
    found = list(detect_in_batches(predictions))
    return Detections.concatenate(found or [Detections(EventTable.of({}))])


def in_batches(
    predictions: Iterable[Prediction], cells: int = CELLS_PER_CHUNK
) -> Iterator[list[Prediction]]:
    """Consecutive recordings with at most `cells` probabilities in all, or one that has more."""
    batch: list[Prediction] = []
    room = cells
    for each in predictions:
        size = len(each.activity) * len(each.activity.classes)
        if batch and size > room:
            yield batch
            batch, room = [], cells
        batch.append(each)
        room -= size
    if batch:
        yield batch


class DetectionBatch:
    """Recordings in which to detect, perhaps many times over. Short ones are read only once."""

    def __init__(self, predictions: Sequence[Prediction]) -> None:
        self._names = [each.recording.name for each in predictions]
        alike = defaultdict(list)
        for each in predictions:
            track = each.activity
            shape = len(track), track.grid, track.classes, *each.tracks
            alike[shape, id(each.settings)].append(each)
        self._groups = [_SideBySide(group) for group in alike.values()]

    def detect(self, changes: Mapping[str, Any] = {}) -> Detections:
        """The detections, with `changes` made to each recording's settings."""
        found = Detections.concatenate(
            [g.detect(replace(g.predictions[0].settings, **changes)) for g in self._groups]
        )
        if len(self._groups) == 1:
            return found
        frames = None if found.frames is None else self._in_order(found.frames)
        return Detections(self._in_order(found.events), frames)

    def _in_order(self, table: AnyTable) -> AnyTable:
        table = table.reindex(recordings=self._names)
        return table.rows(table.recording.argsort(kind="stable"))


@dataclass(frozen=True)
class _SideBySide:
    """Recordings of equal length and settings, whose columns are stacked into one wide array."""

    predictions: Sequence[Prediction]

    def detect(self, settings: DetectionSettings) -> Detections:
        track, names = self.predictions[0].activity, (p.recording.name for p in self.predictions)
        blocks = self._only_block if len(track) <= self._frames_per_block else self._blocks()
        found = EventDetector(track.classes, track.grid, settings).detect(blocks, *names)
        events = found.events
        if track.listed_edges is None:
            onset = events.onset
            offset = np.minimum(events.offset, self._durations[events.recording])
        else:
            frames = track.grid.position([events.onset, events.offset]).astype(np.intp)
            edges = np.array([each.activity.edges for each in self.predictions])
            onset, offset = edges[events.recording, frames]
        return replace(found, events=replace(events, onset=onset, offset=offset))

    @property
    def _frames_per_block(self) -> int:
        columns = len(self.predictions) * len(self.predictions[0].activity.classes)
        return max(1, CELLS_PER_CHUNK // columns)

    @cached_property
    def _durations(self) -> np.ndarray:
        return np.array([each.activity.duration for each in self.predictions])

    @cached_property
    def _only_block(self) -> list[TrackBlock]:
        return list(self._blocks())

    def _blocks(self) -> Iterator[TrackBlock]:
        for first in range(0, len(self.predictions[0].activity), self._frames_per_block):
            frames = slice(first, first + self._frames_per_block)
            yield {
                kind: _joined([each.tracks[kind][frames] for each in self.predictions])
                for kind in self.predictions[0].tracks
            }


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)  # which would copy a single one
