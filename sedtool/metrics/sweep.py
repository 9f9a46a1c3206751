"""Every threshold at once: the detections that frame probabilities give as a threshold falls.

A frame's *level* is its probability. Each frame stands for the run of frames around it whose levels
are at least as high. That run is a detection for thresholds from the frame's own level down to the
level of its parent, the frame that joins it to a longer run. So there are only as many detections
as frames, over all thresholds together, and any count is known from how it changes at each level.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.spans import Spans, keys
from sedtool.core.track import Track
from sedtool.metrics.tally import Count

CELLS_PER_STRIP = 1 << 15  # Small enough for the working arrays to stay in the cache.


@dataclass(frozen=True)
class Strip:
    """Recordings end to end as cells: their frames, with a gap of level -inf around each."""

    values: np.ndarray  # (classes, cells)
    recording: np.ndarray  # (cells,) in ascending order. A gap belongs to the recording before it.
    start: np.ndarray  # (cells,) in seconds. A frame ends where the next cell starts.
    reference: EventTable  # The rows of these recordings.

    @property
    def recordings(self) -> np.ndarray:
        return np.arange(self.recording[1], self.recording[-1] + 1)

    @cached_property
    def _keys(self) -> np.ndarray:
        return keys(self.recording, self.start.round(6))

    def frames(self, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        """The cells [first, stop) that each span of a recording overlaps."""
        first = self._keys.searchsorted(keys(spans.group, spans.start.round(6)), "right") - 1
        stop = self._keys.searchsorted(keys(spans.group, spans.stop.round(6)))
        opening = self.recording.searchsorted(spans.group)
        gap = self.recording.searchsorted(spans.group, "right") - 1
        return np.maximum(first, opening), np.minimum(stop, gap)


def strips(reference: EventTable, tracks: Iterable[Track]) -> Iterator[Strip]:
    """The tracks of the reference's recordings, which come in its order, joined a few at a time."""
    reference = reference.rows(np.argsort(reference.recording, kind="stable"))
    held: list[Track] = []
    cells = 0
    for index, track in enumerate(tracks, start=1):
        held.append(track)
        cells += len(track) + 1
        if cells >= CELLS_PER_STRIP or index == len(reference.recordings):
            rows = slice(*reference.recording.searchsorted([index - len(held), index]))
            yield _join(held, index - len(held), reference.rows(rows))
            held, cells = [], 0


def _join(tracks: list[Track], first: int, reference: EventTable) -> Strip:
    gap = np.full((1, len(reference.classes)), -np.inf, dtype=np.float32)
    values = np.concatenate([gap, *(part for track in tracks for part in (track[:], gap))])
    sizes = [1, *(len(track) + 1 for track in tracks)]
    return Strip(
        values=np.ascontiguousarray(values.T),
        recording=np.repeat(np.arange(first - 1, first + len(tracks), dtype=np.int32), sizes),
        start=np.concatenate([[0.0], *(track.edges for track in tracks)]),
        reference=reference,
    )


class Changes(NamedTuple):
    """What a count gains, in which recording, when the threshold falls below a level."""

    level: np.ndarray
    recording: np.ndarray
    amount: np.ndarray


class NestedDetections:
    """The detection that each cell of a strip stands for, in one class: cells [first, stop)."""

    def __init__(self, strip: Strip, label: int) -> None:
        self.strip, self.level = strip, strip.values[label]
        self.is_frame = self.level > -np.inf
        cell = np.arange(len(self.level))
        longest = int(np.diff(np.flatnonzero(~self.is_frame)).max())
        # Ties extend a run to the left only, so the last of equal frames stands for the whole run.
        right = _reach(self.level, np.greater, longest)
        left = _reach(self.level[::-1], np.greater_equal, longest)[::-1]
        self.first = np.where(self.is_frame, cell - left, cell)
        self.stop = np.where(self.is_frame, cell + right + 1, cell)
        before = self.first - 1
        self.parent = np.where(self.level[self.stop] > self.level[before], self.stop, before)
        self.spans = Spans(strip.recording, strip.start[self.first], strip.start[self.stop])

    def changes(self, cells: np.ndarray) -> Changes:
        """How the number of detections changes, counting only those that these frames stand for."""
        amount = -np.bincount(self.parent[cells], minlength=len(self.level))
        amount[cells] += 1
        changed = np.flatnonzero((amount != 0) & self.is_frame)
        gain = amount[changed].astype(np.int8)
        return Changes(self.level[changed], self.strip.recording[changed], gain)


def _reach(level: np.ndarray, passes: np.ufunc, longest: int) -> np.ndarray:
    """How many cells in a row after each cell have a level that `passes` its own."""
    # lowest[k][i] is the lowest level of 2**k cells from i, so a reach is found bit by bit.
    lowest = [np.ascontiguousarray(level)]
    while (width := 1 << len(lowest) - 1) * 2 < longest:
        wider = lowest[-1].copy()
        np.minimum(lowest[-1][:-width], lowest[-1][width:], out=wider[:-width])
        lowest.append(wider)
    following = np.arange(1, len(level) + 1)
    position = following.copy()
    for bit in reversed(range(len(lowest))):
        position += passes(lowest[bit].take(position, mode="clip"), lowest[0]) * (1 << bit)
    return position - following


def by_threshold(*counts: Sequence[Changes]) -> tuple[np.ndarray, list[Count]]:
    """The levels at which anything changes, highest first, and each count labelled by level."""
    joined = [Changes(*map(np.concatenate, zip(*parts, strict=True))) for parts in counts]
    negated, index = np.unique(-np.concatenate([c.level for c in joined]), return_inverse=True)
    indices = np.split(index.astype(np.int32), np.cumsum([len(c.level) for c in joined[:-1]]))
    return -negated, [
        Count(c.recording, at, c.amount) for c, at in zip(joined, indices, strict=False)
    ]
