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
from sedtool.core.spans import Spans
from sedtool.core.track import Track
from sedtool.metrics.tally import Count

CELLS_PER_STRIP = 1 << 15  # Small enough for the working arrays to stay in the cache.
MICROSECOND_BITS = 47  # Four years, which leaves 16 bits for the recordings of a strip.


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
        return self._key(self.recording, self.start)

    def _key(self, recording: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Integers that sort by recording, and then by time to the microsecond."""
        key = np.rint(np.minimum(seconds * 1e6, 2**MICROSECOND_BITS - 1)).astype(np.int64)
        key += (recording - self.recording[0]).astype(np.int64) << MICROSECOND_BITS
        return key

    def frames(self, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        """The cells [first, stop) that each span of a recording overlaps."""
        first = self._keys.searchsorted(self._key(spans.group, spans.start), "right") - 1
        stop = self._keys.searchsorted(self._key(spans.group, spans.stop))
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
    sizes = [1, *(len(track) + 1 for track in tracks)]
    values = np.full((len(reference.classes), sum(sizes)), -np.inf, np.float32)
    cell = 1
    for track in tracks:
        for block in track.blocks(CELLS_PER_STRIP):  # A long recording is never held twice.
            values = values.astype(np.promote_types(values.dtype, block.dtype), copy=False)
            values[:, cell : cell + len(block)] = block.T
            cell += len(block)
        cell += 1
    return Strip(
        values=values,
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
        # Ties extend a run to the left only, so the last of equal frames stands for the whole run.
        self.stop = _run_ends(self.level, np.greater)
        self.first = len(self.level) - _run_ends(self.level[::-1], np.greater_equal)[::-1]
        before = self.first - 1
        after = self.level.take(self.stop, mode="clip")
        self.parent = np.where(self.is_frame & (after > self.level.take(before)), self.stop, before)

    def spans(self, cells: np.ndarray) -> Spans:
        """The times of the detections that these frames stand for."""
        recording, start = self.strip.recording, self.strip.start
        return Spans(recording[cells], start.take(self.first[cells]), start.take(self.stop[cells]))

    def changes(self, cells: np.ndarray) -> Changes:
        """How the number of detections changes, counting only those that these frames stand for."""
        amount = np.zeros(len(self.level), np.int8)
        amount[cells] = 1
        np.subtract.at(amount, self.parent[cells], np.int8(1))
        changed = np.flatnonzero((amount != 0) & self.is_frame)
        return Changes(self.level[changed], self.strip.recording[changed], amount[changed])


def _run_ends(level: np.ndarray, passes: np.ufunc) -> np.ndarray:
    """For each frame, the first later cell whose level no longer `passes` the frame's own."""
    # lowest[k][i] is the lowest level in the i-th group of 2**k cells. Each ends in a gap.
    lowest = [np.append(level, level[-1])]
    while len(lowest[-1]) > 2:
        pairs = np.minimum(lowest[-1][:-1:2], lowest[-1][1::2])
        lowest.append(np.append(pairs, level[-1]))
    ends = np.empty(len(level), np.int32)
    for first in range(0, len(level), CELLS_PER_STRIP):
        own = level[first : first + CELLS_PER_STRIP]
        own = np.where(own > -np.inf, own, np.inf)  # A gap has no run.
        following = np.arange(first, first + len(own)) + 1
        ends[first : first + len(own)] = _first_failing(lowest, following, own, passes)
    return ends


def _first_failing(
    lowest: Sequence[np.ndarray], position: np.ndarray, own: np.ndarray, passes: np.ufunc
) -> np.ndarray:
    """Move each position on to the first entry of `lowest[0]` that does not pass `own`.

    The search continues among pairs of entries, so a long run takes few steps.
    """
    going = np.flatnonzero(passes(lowest[0].take(position), own))
    if going.size:
        own = own.take(going)
        pair = 2 * _first_failing(lowest[1:], (position.take(going) + 1) >> 1, own, passes)
        position[going] = pair + passes(lowest[0].take(pair), own)
    return position


def by_threshold(*counts: Sequence[Changes]) -> tuple[np.ndarray, list[Count]]:
    """The levels at which anything changes, highest first, and each count labelled by level."""
    levels = np.concatenate([part.level for parts in counts for part in parts])
    negated, index = np.unique(np.negative(levels, out=levels), return_inverse=True)
    sizes = [sum(len(part.level) for part in parts) for parts in counts]
    indices = np.split(index.astype(np.int32), np.cumsum(sizes[:-1], dtype=int))
    return -negated, [
        Count(
            np.concatenate([part.recording for part in parts]),
            at,
            np.concatenate([part.amount for part in parts]),
        )
        for parts, at in zip(counts, indices, strict=True)
    ]
