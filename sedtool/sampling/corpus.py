"""The recordings that a member learns from. Their frames stay on disk until a batch needs them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sedtool.core.checked import NO_SPANS
from sedtool.core.directions import to_vectors
from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.lengths import TOUCHING
from sedtool.core.recording import Recording
from sedtool.core.settings import FeatureSettings
from sedtool.core.spans import Spans, overlaps, overlay, union
from sedtool.io.store.container import StoredRows


@dataclass(frozen=True)
class LabelledClip:
    """One recording's frames and labels."""

    recording: Recording
    frames: StoredRows  # (frames, bands, planes), read when sliced
    events: EventTable  # over the corpus's classes
    is_copy: bool = False  # of another clip, with a different bandwidth
    unknown: Spans = NO_SPANS  # the seconds, grouped by class, of which the labels say nothing
    tagged: tuple[int, ...] = ()  # the classes that occur at unknown times
    embeddings: StoredRows | None = None  # (frames, size) on the encoder's grid

    @property
    def tags(self) -> np.ndarray:
        """Whether each class occurs somewhere at unknown times, as (classes,)."""
        return np.isin(np.arange(len(self.events.classes)), self.tagged)

    def known(self, grid: TimeGrid, first: float, cells: int) -> np.ndarray:
        """Return 1 where `coverage` is a target and 0 where it is not, as (cells, classes).

        A cell is a target if an event touches it, or if the class is absent in all of it.
        """
        known = np.ones((cells, len(self.events.classes)), np.float32)
        if not len(self.unknown.group):
            return known
        start, stop = grid.position([self.unknown.start, self.unknown.stop]) - first
        for row in np.flatnonzero((stop > 0) & (start < cells)).tolist():
            span = slice(max(math.floor(start[row]), 0), min(math.ceil(stop[row]), cells))
            known[span, self.unknown.group[row]] = 0
        return np.maximum(known, self.coverage(grid, first, cells) > 0)

    def known_stretches(self, grid: TimeGrid) -> np.ndarray:
        """Return the first and the stop frame of each stretch in which anything is known.

        The shape is (stretches, 2), and `grid` is that of the frames. A tag covers them all.
        """
        if self.tagged or not len(self.unknown.group):
            return np.array([[0, len(self.frames)]])
        whole = Spans(np.zeros(1, np.intp), np.zeros(1), grid.seconds([len(self.frames)]))
        pooled = self.unknown._replace(group=np.zeros_like(self.unknown.group))
        pieces, (inside, unknown) = overlay(whole, pooled)
        known = pieces.pick((inside > 0) & (unknown < len(self.events.classes)))
        first, stop = np.floor(grid.position(known.start)), np.ceil(grid.position(known.stop))
        frames = union(Spans(known.group, first, stop))
        return np.column_stack([frames.start, frames.stop]).astype(int)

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

    @cached_property
    def is_complete(self) -> bool:
        """Whether every class is known to be present or absent in every frame."""
        return not any(len(clip.unknown.group) for clip in self.clips)

    @cached_property
    def stretches(self) -> np.ndarray:
        """The clip, first frame and stop frame of each stretch in which anything is known."""
        each = [clip.known_stretches(self.features.grid) for clip in self.clips]
        numbers = np.repeat(np.arange(len(each)), list(map(len, each)))
        return np.column_stack([numbers, np.concatenate(each)])

    @cached_property
    def has_tags(self) -> bool:
        """Whether any clip is labelled with a class whose times are unknown."""
        return any(clip.tagged for clip in self.clips)

    def priors(self) -> dict[str, float]:
        """Return each class's share of the labelled time. A tag stands for its whole clip."""
        events = self.originals.events
        seconds = np.bincount(events.label, events.offset - events.onset, len(self.classes))
        seconds = seconds + sum(
            clip.tags * float(clip.recording.duration)
            for clip in self.originals.clips
            if clip.tagged
        )
        return dict(zip(self.classes, (seconds / (seconds.sum() or 1)).tolist(), strict=True))

    @cached_property
    def normaliser(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each (band, plane), where anything is known."""
        # Measured from the first frame, so that a large offset does not swamp a small spread.
        parts = [
            StoredRows(rows.array, rows.start + first, rows.start + stop)
            for number, first, stop in self.stretches.tolist()
            for rows in [self.clips[number].frames]
        ]
        origin = parts[0][:1][0]
        total, squares = np.zeros((2, *origin.shape))
        for part in parts:
            for block in part.blocks():
                block -= origin
                total += block.sum(axis=0, dtype=np.float64)
                squares += np.square(block).sum(axis=0, dtype=np.float64)
        frames = sum(map(len, parts))
        mean = total / frames
        spread = np.sqrt(np.maximum(squares / frames - mean**2, 0))
        spread[spread == 0] = 1
        return (origin + mean).astype(np.float32), spread.astype(np.float32)
