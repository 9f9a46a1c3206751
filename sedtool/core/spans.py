"""Intervals in groups, such as the events of each class in each recording, handled all at once."""

from typing import NamedTuple

import numpy as np


class Spans(NamedTuple):
    """Intervals [start, stop). Only those of one group ever meet."""

    group: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    @property
    def length(self) -> np.ndarray:
        return self.stop - self.start

    def pick(self, which: np.ndarray) -> "Spans":
        return Spans(self.group[which], self.start[which], self.stop[which])


def overlay(*layers: Spans) -> tuple[Spans, list[np.ndarray]]:
    """Cut the covered time at every edge. Return the pieces, and each layer's depth in them."""
    group = np.concatenate([layer.group for layer in layers for _ in range(2)])
    position = np.concatenate([edge for layer in layers for edge in (layer.start, layer.stop)])
    sizes = np.repeat([len(layer.group) for layer in layers], 2)
    order = np.argsort(keys(group, position), kind="stable")
    group, position = group[order], position[order]
    # Every group ends at depth 0, so one running sum serves them all.
    steps = np.kron(np.eye(len(layers), dtype=np.int8), np.array([1, -1], dtype=np.int8))
    depths = [np.repeat(step, sizes)[order].cumsum()[:-1] for step in steps]
    pieces = Spans(group[:-1], position[:-1], position[1:])
    covered = (sum(depths) > 0) & (pieces.length > 0)
    return pieces.pick(covered), [depth[covered] for depth in depths]


def union(spans: Spans) -> Spans:
    """The intervals, with those that overlap or touch joined into one."""
    pieces, _ = overlay(spans)
    first = np.ones(len(pieces.group), dtype=bool)
    first[1:] = (pieces.group[1:] != pieces.group[:-1]) | (pieces.start[1:] != pieces.stop[:-1])
    return Spans(pieces.group[first], pieces.start[first], pieces.stop[np.roll(first, -1)])


def starting_within(
    windows: Spans, spans: Spans, *, skip_start: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Every pair (window, span) of one group in which the span starts inside the window."""
    starts, opens = keys(spans.group, spans.start), keys(windows.group, windows.start)
    order = np.argsort(starts, kind="stable")
    # Searching in ascending order stays in the cache, which keeps long recordings linear.
    by_start, starts = np.argsort(opens, kind="stable"), starts[order]
    first = starts.searchsorted(opens[by_start], "right" if skip_start else "left")
    window, position = ranges(
        first, starts.searchsorted(keys(windows.group, windows.stop)[by_start])
    )
    return by_start[window], order[position]


def overlaps(left: Spans, right: Spans) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every pair of one group that overlaps, as (left index, right index, shared length)."""
    early_left, late_right = starting_within(left, right)
    early_right, late_left = starting_within(right, left, skip_start=True)
    one, other = np.concatenate([early_left, late_left]), np.concatenate([late_right, early_right])
    start = np.maximum(left.start[one], right.start[other])
    return one, other, np.minimum(left.stop[one], right.stop[other]) - start


def ranges(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every integer of every range [start, stop), as (which range, the integer)."""
    length = np.maximum(stop - start, 0)
    which = np.repeat(np.arange(len(length)), length)
    return which, np.arange(len(which)) + (start - length.cumsum() + length)[which]


def keys(group: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Values that sort by group and then by position, as NumPy's complex numbers do."""
    return group + 1j * position
