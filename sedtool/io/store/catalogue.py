"""How features and probabilities files store their labels, and their recordings end to end."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from sedtool.core.events import OPTIONAL_COLUMNS, EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Recording
from sedtool.io.store.container import Container, StoredRows

COLUMNS = ("recording", "label", "onset", "offset", *OPTIONAL_COLUMNS)


@dataclass(frozen=True)
class LabelNames:
    """The names that the stored columns of events refer to."""

    recordings: tuple[str, ...]
    classes: tuple[str, ...]


def event_arrays(events: EventTable) -> dict[str, np.ndarray]:
    columns = {name: getattr(events, name) for name in COLUMNS}
    return {f"events.{name}": column for name, column in columns.items() if column is not None}


def stored_events(file: Container, names: LabelNames) -> EventTable:
    shape = (file.array("events.onset").size,)
    columns: dict[str, Any] = {
        name: file.array(f"events.{name}", shape)[()]
        for name in COLUMNS
        if name not in OPTIONAL_COLUMNS or f"events.{name}" in file.arrays
    }
    for name, listed in ("recording", names.recordings), ("label", names.classes):
        codes = columns[name]
        if codes.dtype.kind != "i" or ((codes < 0) | (codes >= len(listed))).any():
            raise file.damaged(f"an event has an unknown {name}")
    return EventTable(recordings=names.recordings, classes=names.classes, **columns)


class FrameIndex:
    """Where each recording's frames lie in an array that holds them all."""

    def __init__(self, recordings: tuple[Recording, ...], grid: TimeGrid) -> None:
        edges = [0, *accumulate(grid.frames(recording.duration) for recording in recordings)]
        self.frames = edges[-1]
        self._spans = dict(zip((r.name for r in recordings), pairwise(edges), strict=True))

    @classmethod
    def stored(
        cls, file: Container, recordings: tuple[Recording, ...], grid: TimeGrid
    ) -> "FrameIndex":
        if grid.hop <= 0 or any(recording.duration <= 0 for recording in recordings):
            raise file.damaged("a hop or a duration is not positive")
        return cls(recordings, grid)

    def rows(self, array: Any, recording: Recording) -> StoredRows:
        return StoredRows(array, *self._spans[recording.name])
