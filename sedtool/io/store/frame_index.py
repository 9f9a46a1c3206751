"""Features and probabilities files store their recordings' frames end to end."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import Any

from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Recording
from sedtool.io.store.container import Container, StoredRows
from sedtool.io.store.excerpts import Excerpts, count_stored


class FrameIndex:
    """Where each recording's frames lie in an array that holds them all."""

    def __init__(
        self,
        recordings: tuple[Recording, ...],
        grid: TimeGrid,
        excerpts: Mapping[str, Excerpts] | None = None,
    ) -> None:
        kept = excerpts or {}
        lengths = (count_stored(kept.get(r.name), grid.frames(r.duration)) for r in recordings)
        edges = [0, *accumulate(lengths)]
        self.frames = edges[-1]
        self._spans = dict(zip((r.name for r in recordings), pairwise(edges), strict=True))

    @classmethod
    def stored(
        cls,
        file: Container,
        recordings: tuple[Recording, ...],
        grid: TimeGrid,
        excerpts: Mapping[str, Excerpts] | None = None,
    ) -> "FrameIndex":
        if grid.hop <= 0 or any(recording.duration <= 0 for recording in recordings):
            raise file.damaged("a hop or a duration is not positive")
        return cls(recordings, grid, excerpts)

    def rows(self, array: Any, recording: Recording) -> StoredRows:
        return StoredRows(array, *self._spans[recording.name])
