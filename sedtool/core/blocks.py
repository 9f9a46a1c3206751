"""Work on a stream of array blocks as if it were one long array, in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Chunk:
    """Rows `first` to `stop` of a stream, with what context exists on either side.

    All positions count from the start of the stream; `values` begins at `origin`.
    """

    values: np.ndarray
    origin: int
    first: int
    stop: int

    @property
    def end(self) -> int:
        return self.origin + len(self.values)

    def cut(self, first: int, stop: int) -> np.ndarray:
        """Return rows `first` to `stop`, with zeros beyond the ends of the stream."""
        return cut(self.values, first - self.origin, stop - self.origin)


def cut(values: np.ndarray, first: int, stop: int) -> np.ndarray:
    """Return `values[first:stop]`, with zeros for the rows that lie outside the array."""
    if first >= 0 and stop <= len(values):
        return values[first:stop]
    padded = np.zeros((stop - first, *values.shape[1:]), values.dtype)
    inside = values[max(first, 0) : max(stop, 0)]
    padded[max(-first, 0) :][: len(inside)] = inside
    return padded


def chunks(blocks: Iterable[np.ndarray], size: int, *, context: int = 0) -> Iterator[Chunk]:
    """Regroup blocks of any lengths into chunks of `size` rows, each as soon as it is complete."""
    held: list[np.ndarray] = []
    origin = first = end = 0

    def take() -> Chunk:
        nonlocal held, origin, first
        values = held[0] if len(held) == 1 else np.concatenate(held)
        stop = min(first + size, end)
        chunk = Chunk(values[: stop + context - origin], origin, first, stop)
        keep = max(stop - context, 0)
        # An empty rest would cost a copy of the next block.
        held, origin, first = [values[keep - origin :]] if keep < end else [], keep, stop
        return chunk

    for block in blocks:
        held.append(block)
        end += len(block)
        while end >= first + size + context:
            yield take()
    while first < end:
        yield take()
