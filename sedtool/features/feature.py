"""What a feature has to say about itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.io.audio.decoding import AudioInfo

# Takes (channels, samples): a whole number of hops, with `margin(settings)` more samples on each
# side. Gives float32 of (frames, bands, planes).
Transform = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class FeatureOptions:
    """What the user asked for. None leaves the choice to the feature."""

    rate: int | None = None
    hop: Fraction | None = None  # seconds
    windows: tuple[Fraction, ...] | None = None  # seconds
    bands: int | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Feature:
    # The settings for a data set, given the headers of its audio files.
    settings: Callable[[FeatureOptions, Dataset, Sequence[AudioInfo]], FeatureSettings]
    transform: Callable[[FeatureSettings, Sequence[np.ndarray]], Transform]
    # Whatever is slow to compute and is stored with features and models.
    banks: Callable[[FeatureSettings], list[np.ndarray]] = lambda _: []
    # Whether audio is mixed down first, where the settings take any number of channels.
    mixed_down: bool = True
