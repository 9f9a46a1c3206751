"""The recordings that a member learns from. Their frames stay on disk until a batch needs them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Recording
from sedtool.core.settings import FeatureSettings
from sedtool.io.store.container import Rows


@dataclass(frozen=True)
class Clip:
    recording: Recording
    frames: Rows  # (frames, bands, planes), read when sliced
    events: EventTable  # over the corpus's classes

    def coverage(self, grid: TimeGrid, first: float, cells: int) -> np.ndarray:
        """(cells, classes): the share of each cell of `grid`, from `first` on, that events fill."""
        covered = np.zeros((cells, len(self.events.classes)), np.float32)
        for row, span, shares in self._overlaps(grid, first, cells):
            covered[span, self.events.label[row]] += shares
        return np.minimum(covered, 1)

    def angles(self, grid: TimeGrid, first: float, cells: int) -> np.ndarray:
        """(cells, classes, 2): azimuth and elevation wherever `coverage` is not zero."""
        assert self.events.azimuth is not None and self.events.elevation is not None
        angles = np.zeros((cells, len(self.events.classes), 2), np.float32)
        for row, span, _ in self._overlaps(grid, first, cells):
            angles[span, self.events.label[row]] = (
                self.events.azimuth[row],
                self.events.elevation[row],
            )
        return angles

    def _overlaps(
        self, grid: TimeGrid, first: float, cells: int
    ) -> Iterator[tuple[int, slice, np.ndarray]]:
        onset, offset = grid.position([self.events.onset, self.events.offset]) - first
        for row in np.flatnonzero((offset > 0) & (onset < cells)).tolist():
            span = slice(max(math.floor(onset[row]), 0), min(math.ceil(offset[row]), cells))
            starts = np.arange(span.start, span.stop)
            yield row, span, np.minimum(offset[row], starts + 1) - np.maximum(onset[row], starts)


@dataclass(frozen=True)
class Corpus:
    clips: Sequence[Clip]
    classes: tuple[str, ...]
    features: FeatureSettings
    banks: Sequence[np.ndarray]

    @cached_property
    def events(self) -> EventTable:
        return EventTable.concatenate([clip.events for clip in self.clips])

    def priors(self) -> dict[str, float]:
        """Each class's share of the labelled time."""
        events = self.events
        seconds = np.bincount(events.label, events.offset - events.onset, len(self.classes))
        return dict(zip(self.classes, (seconds / (seconds.sum() or 1)).tolist(), strict=True))

    @cached_property
    def normaliser(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each (band, plane)."""
        # Measured from the first frame, so that a large offset does not swamp a small spread.
        origin = self.clips[0].frames[:1][0]
        sums = np.zeros((2, *origin.shape))
        for clip in self.clips:
            for block in clip.frames.blocks():
                block -= origin
                sums += (
                    block.sum(axis=0, dtype=np.float64),
                    np.square(block).sum(axis=0, dtype=np.float64),
                )
        mean, square = sums / sum(len(clip.frames) for clip in self.clips)
        spread = np.sqrt(np.maximum(square - mean**2, 0))
        return (origin + mean).astype(np.float32), np.where(spread > 0, spread, 1).astype(
            np.float32
        )
