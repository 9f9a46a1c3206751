"""From audio to what a search compares: embeddings that rank, and a picture that places.

An embedding describes about three seconds, most of all the middle one. It consists of parts, each
of unit length: the shapes of notes, their rhythm, the whole spectrum with its background and, if
there is one, the encoder's embedding.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sedtool.core.blocks import Chunk, chunks, cut
from sedtool.core.grid import TimeGrid
from sedtool.core.version import VERSION
from sedtool.execution.threads import map_blocks
from sedtool.io.audio.decoding import mixed_down, resample
from sedtool.io.store.embeddings import PICTURE_SHAPE
from sedtool.retrieval.foreground import BANDS, Foreground
from sedtool.retrieval.modulation import GaborFilters

if TYPE_CHECKING:
    from sedtool.encoders.encoder import Encoder

# Raise it with every change to the stored values, so that archives are embedded again.
REVISION = 2
# The lengths below count steps of the embeddings' grid. A step is 0.74 s for audible sound.
FRAMES_PER_STEP = 256
POOLED_STEPS = (1.25, 5)
CHUNK_STEPS, CONTEXT_STEPS = 64, 3
PICTURE_FLOOR = 0.7
PICTURE_LEVELS = 12  # byte values for each factor of e in energy


class Analysis(NamedTuple):
    """Mono samples, their energy in bands, and the spectrogram of their foreground."""

    samples: np.ndarray
    energy: np.ndarray
    spectrogram: np.ndarray

    def picture(self) -> np.ndarray:
        """Return the spectrogram as bytes, with fewer frames and bands, and without faint noise."""
        smaller = _merged(self.spectrogram, FRAMES_PER_STEP // PICTURE_SHAPE[0])
        return np.rint((smaller - PICTURE_FLOOR) * PICTURE_LEVELS).clip(0, 255).astype(np.uint8)


class Embedder:
    """Embeds audio at one sample rate. Threads may share it."""

    def __init__(self, rate: int, encoder: "Encoder | None") -> None:
        self.rate, self.encoder = rate, encoder
        self._foreground = Foreground(rate)
        self._filters = (
            GaborFilters(64, 16, in_time=(0, 1.5, 3.5), in_frequency=(0, 1.5, 3, 5, 8)),
            GaborFilters(256, 32, in_time=(1.5, 2.5, 4, 6, 8, 10), in_frequency=(0, 2)),
        )
        self.grid = TimeGrid(self._foreground.hop * FRAMES_PER_STEP)
        self.picture_grid = TimeGrid(self.grid.hop / PICTURE_SHAPE[0])
        self.context_seconds = float(CONTEXT_STEPS * self.grid.hop)
        sizes = [*(filters.size for filters in self._filters), BANDS // 2]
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
            centres = self.grid.seconds(np.arange(first, stop) + 0.5)
            excerpt = self.analyse(chunk.values)
            return self.embed(excerpt, centres), cut(
                excerpt.picture(), first * frames, stop * frames
            )

        size, context = CHUNK_STEPS * step, CONTEXT_STEPS * step
        return map_blocks(describe, chunks(samples, size, context=context))

    def analyse(self, samples: np.ndarray, *, clip: bool = False) -> Analysis:
        energy = self._foreground.energy(samples)
        return Analysis(samples, energy, self._foreground.spectrogram(energy, clip=clip))

    def embed(self, excerpt: Analysis, times: np.ndarray) -> np.ndarray:
        """Return int8 of (times, size): the embeddings centred on those seconds of the excerpt."""
        samples, energy, spectrogram = excerpt
        hop = self._foreground.hop
        parts = [
            self._pooled(filters.energies(spectrogram), filters.stride * hop, times, power=0.2)
            for filters in self._filters
        ]
        spectrum = _merged(energy, 16)
        parts.append(self._pooled(spectrum / (spectrum.max() + 1e-20), 16 * hop, times, power=0.1))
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


def _merged(values: np.ndarray, frames: int) -> np.ndarray:
    """Return the means over groups of frames and pairs of bands."""
    whole = cut(values, 0, len(values) + -len(values) % frames)
    shorter = whole.reshape(-1, frames, BANDS).mean(axis=1)
    return (shorter[:, ::2] + shorter[:, 1::2]) / 2


def unit(vectors: np.ndarray) -> np.ndarray:
    """Return the vectors along the last axis at length 1. Zeros stay zeros."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20)
