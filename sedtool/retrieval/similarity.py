"""Cosine similarity of embeddings, in which what is common in the archive counts for little."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sedtool.retrieval.embedding import unit

# Each part's share of the variance: notes, rhythm and spectrum. A further part is an encoder's.
PART_SHARES = (1, 0.36, 0.16)
DAMPED_DIRECTIONS = 64


class Similarity:
    """Centres and whitens embeddings by the statistics of a `sample` of the archive's.

    Only the strongest directions of the spectrogram's parts are damped, which is nearly as good as
    damping all, and cheap enough for every step of an archive. An encoder's values are scaled.
    `groups` are the columns of the spectrogram's parts together, and those of the encoder's.
    """

    def __init__(self, sample: np.ndarray, parts: Sequence[slice]) -> None:
        self._mean = sample.mean(axis=0, dtype=np.float32)
        centred = sample - self._mean
        variance = np.square(centred).mean(axis=0) + 0.1  # Rounding to int8 adds about this much.
        self._scale = np.empty_like(variance)
        for part, share in zip(parts, PART_SHARES, strict=False):
            self._scale[part] = np.sqrt(share / variance[part].sum())
        self._spectral = slice(0, parts[len(PART_SHARES) - 1].stop)
        self.groups = [self._spectral, *parts[len(PART_SHARES) :]]
        for part in self.groups[1:]:
            self._scale[part] = (variance[part] + 0.3 * variance[part].mean()) ** -0.5

        spectral = centred[:, self._spectral] * self._scale[self._spectral]
        strengths, directions = np.linalg.eigh(spectral.T @ spectral / len(spectral))
        kept = (1 + strengths[-DAMPED_DIRECTIONS:].clip(0) / (strengths.mean() + 1e-9)) ** -0.5
        self._directions = np.ascontiguousarray(directions[:, -DAMPED_DIRECTIONS:])
        self._damping, self._lost = 1 - kept, 1 - kept**2

    def vectors(self, embeddings: np.ndarray) -> np.ndarray:
        """Return the whitened embeddings, with each group at unit length."""
        whitened = self._damped((embeddings - self._mean) * self._scale)
        return np.hstack([unit(whitened[:, part]) for part in self.groups])

    def products(self, queries: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function that gives `vectors(embeddings) @ queries.T`, at half the cost."""
        return partial(self._products, self._damped(queries.astype(np.float32)))

    def _products(self, queries: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
        scaled = embeddings.astype(np.float32)
        scaled -= self._mean
        scaled *= self._scale
        total = np.zeros((len(scaled), len(queries)), np.float32)
        for part in self.groups:
            values = scaled[:, part]
            squared = np.vecdot(values, values)
            if part == self._spectral:
                squared -= np.square(values @ self._directions) @ self._lost
            total += values @ queries[:, part].T / np.sqrt(squared.clip(1e-12))[:, None]
        return total

    def _damped(self, values: np.ndarray) -> np.ndarray:
        spectral = values[:, self._spectral]
        spectral -= (spectral @ self._directions * self._damping) @ self._directions.T
        return values
