"""From audio to what a search compares: embeddings that rank, and a picture that places.

An embedding describes about three seconds, most of all the middle one. It consists of parts, each
of unit length: the shapes of notes, their rhythm and, if there is one, the encoder's embedding.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sedtool.core.blocks import Chunk, chunks, cut
from sedtool.core.grid import TimeGrid
from sedtool.core.version import VERSION
from sedtool.execution.threads import map_blocks
from sedtool.io.audio.decoding import mixed_down, resample
from sedtool.io.store.embeddings import PICTURE_SHAPE
from sedtool.retrieval.foreground import Foreground
from sedtool.retrieval.modulation import GaborFilters

if TYPE_CHECKING:
    from sedtool.encoders.encoder import Encoder

# Raise it with every change to the stored values, so that archives are embedded again.
REVISION = 1
# The lengths below count steps of the embeddings' grid. A step is 0.74 s for audible sound.
FRAMES_A_STEP = 256
POOLED_STEPS = (1.25, 5)
CHUNK_STEPS, CONTEXT_STEPS = 64, 3
PICTURE_LEVELS = 12  # byte values for each factor of e in energy


class Embedder:
    """Embeds audio at one sample rate. Threads may share it."""

    def __init__(self, rate: int, encoder: "Encoder | None") -> None:
        self.rate, self.encoder = rate, encoder
        self._foreground = Foreground(rate)
        self._filters = (
            GaborFilters(64, 16, in_time=(0, 1.5, 3.5), in_frequency=(0, 1.5, 3, 5, 8)),
            GaborFilters(256, 32, in_time=(1.5, 2.5, 4, 6, 8, 10), in_frequency=(0, 2)),
        )
        self.grid = TimeGrid(self._foreground.hop * FRAMES_A_STEP)
        self.picture_grid = TimeGrid(self.grid.hop / PICTURE_SHAPE[0])
        self.context_seconds = float(CONTEXT_STEPS * self.grid.hop)
        sizes = [filters.size for filters in self._filters]
        sizes += [encoder.info.size] if encoder else []
        self.parts = [slice(*edges) for edges in pairwise([0, *accumulate(sizes)])]
        self.size = sum(sizes)
        self.identity = VERSION, REVISION, rate, encoder.info.identity if encoder else None

    @classmethod
    def load(cls, rate: int, encoder: str | Path | None) -> "Embedder":
        """Return the embedder with the encoder of that name, or with none."""
        if encoder is None:
            return cls(rate, None)
        from sedtool.encoders.loading import load_encoder

        return cls(rate, load_encoder(encoder))

    @property
    def files(self) -> list[Path]:
        """The encoder's files."""
        return self.encoder.paths if self.encoder else []

    def samples(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        """Yield blocks of (samples, channels) as mono blocks at the embedder's rate."""
        return (block[:, 0] for block in resample(map(mixed_down, blocks), rate, self.rate))

    def stream(self, samples: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield blocks of embeddings and of pictures, with one of each for every step."""
        step, frames = int(self.grid.hop * self.rate), PICTURE_SHAPE[0]

        def describe(chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
            first, stop = (
                (chunk.first - chunk.origin) // step,
                -((chunk.origin - chunk.stop) // step),
            )
            spectrogram = self.spectrogram(chunk.values)
            centres = self.grid.seconds(np.arange(first, stop) + 0.5)
            picture = cut(to_picture(spectrogram), first * frames, stop * frames)
            return self.embed(chunk.values, spectrogram, centres), picture

        size, context = CHUNK_STEPS * step, CONTEXT_STEPS * step
        return map_blocks(describe, chunks(samples, size, context=context))

    def spectrogram(self, samples: np.ndarray) -> np.ndarray:
        return self._foreground.spectrogram(samples)

    def embed(self, samples: np.ndarray, spectrogram: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return int8 of (times, size): the embeddings centred on those seconds of the samples."""
        parts = [
            self._pooled(f.energies(spectrogram), f.stride * self._foreground.hop, times, power=0.2)
            for f in self._filters
        ]
        if encoder := self.encoder:
            # An encoder errs differently with and without the background, so the mean is better.
            views = samples, self._foreground.waveform(samples)
            frames = [np.vstack(list(encoder.embeddings([v[:, None]], self.rate))) for v in views]
            pooled = [self._pooled(f, encoder.info.grid.hop, times, power=0.5) for f in frames]
            parts.append(unit(np.sum(pooled, axis=0)))
        # A value of five times the root mean square still fits.
        scaled = np.hstack([24 * part.shape[1] ** 0.5 * part for part in parts])
        return np.rint(scaled).clip(-127, 127).astype(np.int8)

    def _pooled(
        self, frames: np.ndarray, hop: Fraction, times: np.ndarray, *, power: float
    ) -> np.ndarray:
        """Return the frames averaged around each time, compressed by a power, at unit length."""
        distance = np.abs((np.arange(len(frames)) + 0.5) * float(hop) - times[:, None])
        pooled = []
        for steps in POOLED_STEPS:
            overlap = (steps * float(self.grid.hop) / 2 - distance) / float(hop) + 0.5
            total = overlap.clip(0, 1).astype(np.float32) @ frames
            pooled.append(unit(np.sign(total) * np.abs(total) ** power))
        return unit(np.sum(pooled, axis=0))


def to_picture(spectrogram: np.ndarray) -> np.ndarray:
    """Return a spectrogram as bytes, with fewer frames and bands, and without its faint noise."""
    frames, bands = FRAMES_A_STEP // PICTURE_SHAPE[0], PICTURE_SHAPE[1]
    whole = cut(spectrogram, 0, len(spectrogram) + -len(spectrogram) % frames)
    shorter = whole.reshape(-1, frames, whole.shape[1]).mean(axis=1)
    smaller = (shorter[:, 0 : 2 * bands : 2] + shorter[:, 1 : 2 * bands : 2]) / 2
    return np.rint((smaller - 0.7) * PICTURE_LEVELS).clip(0, 255).astype(np.uint8)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Return the vectors along the last axis at length 1. Zeros stay zeros."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20)
