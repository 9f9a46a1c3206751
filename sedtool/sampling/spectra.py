"""How the default networks read a corpus's frames: which planes are levels, and in what unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sedtool.features.logmel import SILENCE
from sedtool.recipes.schema import SPATIAL_FEATURES
from sedtool.sampling.corpus import Corpus

LOG_ENERGIES = ("logmel", "mbe", "bin-mbe", "bin-mul-mbe", *SPATIAL_FEATURES)
# Natural logarithms of energy in one unit of a network's input. It is about their usual spread.
UNIT = 2.0
FRAMES_PER_SAMPLE, CLIPS_SAMPLED = 4096, 32


@dataclass(frozen=True)
class Spectra:
    corpus: Corpus

    @property
    def planes(self) -> int:
        """How many of the first planes hold levels. The rest are cues for directions."""
        features = self.corpus.features
        return 1 if features.name in SPATIAL_FEATURES else features.planes

    @cached_property
    def ordered(self) -> bool:
        """Whether neighbouring bands are alike, as in a spectrum and unlike in an embedding."""
        if self.corpus.features.name in LOG_ENERGIES:
            return True
        mean, spread = self.corpus.normaliser
        clips = self.corpus.clips[:: -(-len(self.corpus.clips) // CLIPS_SAMPLED)]
        sample = (np.concatenate([c.frames[:FRAMES_PER_SAMPLE] for c in clips]) - mean) / spread
        return len(mean) > 1 and np.mean(sample[:, 1:] * sample[:, :-1]) > np.mean(sample**2) / 2

    @cached_property
    def normaliser(self) -> tuple[np.ndarray, np.ndarray]:
        """Log energies keep one unit in all bands, and cues stay as they are."""
        mean, scale = (values.copy() for values in self.corpus.normaliser)
        if self.corpus.features.name in LOG_ENERGIES:
            scale[:] = UNIT
        mean[:, self.planes :], scale[:, self.planes :] = 0, 1
        return mean, scale

    @cached_property
    def silence(self) -> np.ndarray | None:
        """Digital silence as normalised (planes, 1, bands), if the feature's unit is known."""
        if self.corpus.features.name not in LOG_ENERGIES:
            return None
        mean, scale = (values[:, : self.planes].T[:, None] for values in self.normaliser)
        return (np.log(SILENCE) - mean) / scale
