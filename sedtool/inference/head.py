"""Join a network with a linear head on an encoder's embeddings.

The network says when something sounds, on its fine grid. The head, on the encoder's coarse one,
helps to decide which class that is. So edges stay where the network puts them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import numpy as np

from sedtool.core.blocks import chunks
from sedtool.io.store.model import Head

# An embedding is added to the means of the 3 and of the 9 frames around it.
SMOOTHING = np.array([1, 1, 1, 4, 13, 4, 1, 1, 1], np.float32) / 27
REACH = len(SMOOTHING) // 2
# The network's share for one class is held within these, so that the head can overrule it.
MIN_SHARE, MAX_SHARE = 1e-4, 0.98


def smoothed(embeddings: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """Yield blocks of `size` frames, each blended with its neighbours. The ends are repeated."""
    for chunk in chunks(embeddings, size, context=REACH):
        rows = np.arange(chunk.first - REACH, chunk.stop + REACH).clip(0, chunk.end - 1)
        padded, frames = chunk.values[rows - chunk.origin], chunk.stop - chunk.first
        yield np.sum([weight * padded[i : i + frames] for i, weight in enumerate(SMOOTHING)], 0)


def unit_vectors(values: np.ndarray, axis: int = 1) -> np.ndarray:
    return values / (np.linalg.norm(values, axis=axis, keepdims=True) + 1e-12)


@dataclass(frozen=True)
class NearbyEmbeddings:
    """Smoothed embeddings, and where among them each of some finer frames lies."""

    values: np.ndarray
    positions: np.ndarray  # fractional rows of `values`

    def log_odds(self, head: Head) -> np.ndarray:
        """The head's output at each fine frame, as (frames, classes)."""
        coarse = unit_vectors(self.values - head.mean) @ head.weights + head.bias
        before = self.positions.astype(int)
        after = np.minimum(before + 1, len(coarse) - 1)
        share = (self.positions - before).astype(np.float32)[:, None]
        return coarse[before] * (1 - share) + coarse[after] * share


class EmbeddingCursor:
    """Reads a stream of embeddings in step with a finer grid, whose hop is `ratio` of theirs."""

    def __init__(self, embeddings: Iterable[np.ndarray], ratio: Fraction) -> None:
        self._blocks, self._ratio = smoothed(embeddings, 1), float(ratio)
        self._held: list[np.ndarray] = []
        self._first = 0

    def around(self, first: int, stop: int) -> NearbyEmbeddings:
        """Return the embeddings for these fine frames. A later call must not go back."""
        centres = ((np.arange(first, stop) + 0.5) * self._ratio - 0.5).clip(min=0)
        missing = int(centres[-1]) + 2 - self._first - len(self._held)
        self._held += islice(self._blocks, max(missing, 0))
        passed = min(int(centres[0]) - self._first, len(self._held) - 1)
        self._held, self._first = self._held[passed:], self._first + passed
        positions = (centres - self._first).clip(max=len(self._held) - 1)
        return NearbyEmbeddings(np.concatenate(self._held), positions)


def fuse(probabilities: np.ndarray, head: Head, embeddings: NearbyEmbeddings) -> np.ndarray:
    """Return a network's (frames, classes) with each class's share revised by the head.

    No class becomes more likely than the network finds it that any class is active.
    """
    any_class = 1 - np.prod(1 - probabilities, axis=1, keepdims=True) + 1e-6
    share = (MAX_SHARE * probabilities / any_class).clip(MIN_SHARE, MAX_SHARE)
    log_odds = head.network_weight * np.log(share / (1 - share)) + embeddings.log_odds(head)
    return np.minimum(any_class / (1 + np.exp(-log_odds.clip(min=-80))), 1)
