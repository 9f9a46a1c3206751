"""The recordings that a member learns from. Their frames stay on disk until a batch needs them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sedtool.core.directions import to_vectors
from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.lengths import TOUCHING
from sedtool.core.recording import Recording
from sedtool.core.settings import FeatureSettings
from sedtool.core.spans import Spans, overlaps
from sedtool.io.store.container import StoredRows


@dataclass(frozen=True)
class LabelledClip:
    """One recording's frames and events."""

    recording: Recording
    frames: StoredRows  # (frames, bands, planes), read when sliced
    events: EventTable  # over the corpus's classes
    is_copy: bool = False  # of another clip, with a different bandwidth

    def coverage(self, grid: TimeGrid, first: float, cells: int) -> np.ndarray:
        """Return the share of each cell, from `first` on, that events fill, as (cells, classes)."""
        covered = np.zeros((cells, len(self.events.classes)), np.float32)
        for row, span, shares in _cells(self._spans, grid, first, cells):
            covered[span, self.events.label[row]] += shares
        return np.minimum(covered, 1)

    def directions(self, grid: TimeGrid, first: float, cells: int) -> np.ndarray:
        """Return each class's direction in each cell, as (cells, classes, 3) of unit vectors.

        The vector is zero where the class is silent, or sounds from two directions at once.
        """
        vectors = np.zeros((cells, len(self.events.classes), 3), np.float32)
        for row, span, _ in _cells(self._spans, grid, first, cells):
            vectors[span, self.events.label[row]] = self._vectors[row]
        for row, span, _ in _cells(self.ambiguous, grid, first, cells):
            vectors[span, self.ambiguous.group[row]] = 0
        return vectors

    @cached_property
    def ambiguous(self) -> Spans:
        """The seconds, grouped by class, in which a class sounds from two directions at once."""
        spans, vectors = self._spans, self._vectors
        one, other, shared = overlaps(spans, spans)
        start = np.maximum(spans.start[one], spans.start[other])
        # The steps of a moving source only touch, and a repeated row has the same direction.
        differ = ~np.isclose(vectors[one], vectors[other]).all(axis=1)
        both = Spans(spans.group[one], start, start + shared)
        return both.pick((one < other) & (shared > TOUCHING) & differ)

    @cached_property
    def _spans(self) -> Spans:
        return Spans(self.events.label, self.events.onset, self.events.offset)

    @cached_property
    def _vectors(self) -> np.ndarray:
        if self.events.azimuth is None or self.events.elevation is None:
            return np.zeros((len(self.events), 3))
        return np.nan_to_num(to_vectors(self.events.azimuth, self.events.elevation))


def _cells(
    seconds: Spans, grid: TimeGrid, first: float, cells: int
) -> Iterator[tuple[int, slice, np.ndarray]]:
    """Yield each span that meets the cells: its row, those cells, and its share of each."""
    onset, offset = grid.position([seconds.start, seconds.stop]) - first
    for row in np.flatnonzero((offset > 0) & (onset < cells)).tolist():
        span = slice(max(math.floor(onset[row]), 0), min(math.ceil(offset[row]), cells))
        starts = np.arange(span.start, span.stop)
        yield row, span, np.minimum(offset[row], starts + 1) - np.maximum(onset[row], starts)


@dataclass(frozen=True)
class Corpus:
    """The clips of a member's training or validation part."""

    clips: Sequence[LabelledClip]
    classes: tuple[str, ...]
    features: FeatureSettings
    banks: Sequence[np.ndarray]

    @cached_property
    def events(self) -> EventTable:
        """All events. Their `recording` column indexes `clips`."""
        return EventTable.concatenate([clip.events for clip in self.clips])

    @cached_property
    def originals(self) -> "Corpus":
        """The corpus as it was recorded, without the copies that mixed sample rates add."""
        return replace(self, clips=[clip for clip in self.clips if not clip.is_copy])

    def priors(self) -> dict[str, float]:
        """Return each class's share of the labelled time."""
        events = self.originals.events
        seconds = np.bincount(events.label, events.offset - events.onset, len(self.classes))
        return dict(zip(self.classes, (seconds / (seconds.sum() or 1)).tolist(), strict=True))

    @cached_property
    def normaliser(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each (band, plane)."""
        # Measured from the first frame, so that a large offset does not swamp a small spread.
        origin = self.clips[0].frames[:1][0]
        total, squares = np.zeros((2, *origin.shape))
        for clip in self.clips:
            for block in clip.frames.blocks():
                block -= origin
                total += block.sum(axis=0, dtype=np.float64)
                squares += np.square(block).sum(axis=0, dtype=np.float64)
        frames = sum(len(clip.frames) for clip in self.clips)
        mean = total / frames
        spread = np.sqrt(np.maximum(squares / frames - mean**2, 0))
        spread[spread == 0] = 1
        return (origin + mean).astype(np.float32), spread.astype(np.float32)
