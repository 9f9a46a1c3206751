"""A recording of which a features file holds only some stretches of frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sedtool.io.store.container import StoredRows

# The first and the stop frame of each stretch. They are sorted and apart, and may overrun the end.
Excerpts = Sequence[tuple[int, int]]


def count_stored(excerpts: Excerpts | None, frames: int) -> int:
    """Return how many of a recording's `frames` are stored. Without excerpts, all are."""
    return sum(min(stop, frames) - min(first, frames) for first, stop in excerpts or [(0, frames)])


def only_excerpts(blocks: Iterable[np.ndarray], excerpts: Excerpts) -> Iterator[np.ndarray]:
    """Yield the parts of a recording's blocks that lie in the excerpts."""
    edges, position = np.ravel(excerpts), 0
    for block in blocks:
        frames = position + np.arange(len(block))
        yield block[edges.searchsorted(frames, "right") % 2 == 1]
        position += len(block)


@dataclass(frozen=True)
class GappedFrames:
    """All frames of a recording, where a stored frame next to each gap stands in for the gap."""

    stored: StoredRows
    excerpts: np.ndarray  # (excerpts, 2)
    frames: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.frames, *self.stored.array.shape[1:]

    def __getitem__(self, rows: slice) -> np.ndarray:
        wanted, (first, stop) = np.arange(rows.start, rows.stop), self.excerpts.T
        if not len(wanted):
            return self.stored[:0]
        excerpt = (first.searchsorted(wanted, "right") - 1).clip(min=0)
        ends = np.cumsum(stop - first)[excerpt]
        places = (ends + (wanted - stop[excerpt]).clip(max=-1)).clip(0, len(self.stored) - 1)
        return self.stored[places[0] : places[-1] + 1][places - places[0]]
