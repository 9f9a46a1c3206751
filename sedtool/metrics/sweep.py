"""Every threshold at once: the detections that frame scores give as a threshold falls.

Each frame stands for the run of frames around it that score at least as much. That run is a
detection from the frame's own score down to the score of its parent, the frame that joins it to a
longer run. So there are only as many detections as frames, over all thresholds together, and any
count is known from how it changes at each frame's score.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.frames import FrameScores
from sedtool.core.spans import Spans, keys
from sedtool.metrics.tally import Count

CELLS_PER_STRIP = 1 << 15  # Small enough for the working arrays to stay in the cache.


@dataclass(frozen=True)
class Strip:
    """Recordings end to end as cells: their frames, with a gap that scores -inf around each."""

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


def strips(reference: EventTable, scores: Iterable[FrameScores]) -> Iterator[Strip]:
    """Join the scores of the reference's recordings, which come in its order, a few at a time."""
    reference = reference.rows(np.argsort(reference.recording, kind="stable"))
    held: list[FrameScores] = []
    cells = 0
    for index, recording in enumerate(scores, start=1):
        held.append(recording)
        cells += len(recording.edges)
        if cells >= CELLS_PER_STRIP or index == len(reference.recordings):
            rows = slice(*reference.recording.searchsorted([index - len(held), index]))
            yield _join(held, index - len(held), reference.rows(rows))
            held, cells = [], 0


def _join(scores: list[FrameScores], first: int, reference: EventTable) -> Strip:
    gap = np.full((1, len(reference.classes)), -np.inf, dtype=np.float32)
    values = np.concatenate([gap, *(part for own in scores for part in (own.values, gap))])
    sizes = [1, *(len(own.edges) for own in scores)]
    return Strip(
        values=np.ascontiguousarray(values.T),
        recording=np.repeat(np.arange(first - 1, first + len(scores), dtype=np.int32), sizes),
        start=np.concatenate([[0.0], *(own.edges for own in scores)]),
        reference=reference,
    )


class Changes(NamedTuple):
    """What a count gains, in which recording, when the threshold falls below a score."""

    score: np.ndarray
    recording: np.ndarray
    amount: np.ndarray


class Detections:
    """The detection that each cell of a strip stands for, in one class: cells [first, stop)."""

    def __init__(self, strip: Strip, label: int) -> None:
        self.strip, self.score = strip, strip.values[label]
        self.real = self.score > -np.inf
        cell = np.arange(len(self.score))
        longest = int(np.diff(np.flatnonzero(~self.real)).max())
        # Ties extend a run to the left only, so the last of equal frames stands for the whole run.
        right = _reach(self.score, np.greater, longest)
        left = _reach(self.score[::-1], np.greater_equal, longest)[::-1]
        self.first = np.where(self.real, cell - left, cell)
        self.stop = np.where(self.real, cell + right + 1, cell)
        before = self.first - 1
        self.parent = np.where(self.score[self.stop] > self.score[before], self.stop, before)
        self.spans = Spans(strip.recording, strip.start[self.first], strip.start[self.stop])

    def changes(self, cells: np.ndarray) -> Changes:
        """How the number of detections changes, counting only those of these real cells."""
        amount = -np.bincount(self.parent[cells], minlength=len(self.score))
        amount[cells] += 1
        changed = np.flatnonzero((amount != 0) & self.real)
        gain = amount[changed].astype(np.int8)
        return Changes(self.score[changed], self.strip.recording[changed], gain)


def _reach(score: np.ndarray, passes: np.ufunc, longest: int) -> np.ndarray:
    """How many cells in a row after each cell have a score that `passes` its own."""
    # lowest[k][i] is the lowest score of 2**k cells from i, so a reach is found bit by bit.
    lowest = [np.ascontiguousarray(score)]
    while (width := 1 << len(lowest) - 1) * 2 < longest:
        wider = lowest[-1].copy()
        np.minimum(lowest[-1][:-width], lowest[-1][width:], out=wider[:-width])
        lowest.append(wider)
    following = np.arange(1, len(score) + 1)
    position = following.copy()
    for bit in reversed(range(len(lowest))):
        position += passes(lowest[bit].take(position, mode="clip"), lowest[0]) * (1 << bit)
    return position - following


def by_threshold(*counts: Sequence[Changes]) -> tuple[np.ndarray, list[Count]]:
    """The scores at which anything changes, from the highest down, and each count by those."""
    joined = [Changes(*map(np.concatenate, zip(*parts, strict=True))) for parts in counts]
    negated, level = np.unique(-np.concatenate([own.score for own in joined]), return_inverse=True)
    levels = np.split(level.astype(np.int32), np.cumsum([len(own.score) for own in joined[:-1]]))
    return -negated, [
        Count(own.recording, at, own.amount) for own, at in zip(joined, levels, strict=False)
    ]
