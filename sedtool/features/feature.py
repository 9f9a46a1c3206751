"""What defines a feature, and the options by which a user changes its settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.io.audio.decoding import AudioInfo

# Takes (channels, samples): a whole number of hops, with `margin(settings)` more samples on each
# side. Gives float32 of (frames, bands, planes).
Transform = Callable[[np.ndarray], np.ndarray]
# Seconds as a user gives them, which may be a ratio such as "1024/44100".
SecondsOption = float | str | Fraction


@dataclass(frozen=True)
class FeatureOptions:
    """What the user asked for. None leaves the choice to the feature."""

    rate: int | None = None
    hop: Fraction | None = None  # seconds
    windows: tuple[Fraction, ...] | None = None  # seconds
    bands: int | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def parse(
        cls,
        rate: int | None,
        hop: SecondsOption | None,
        windows: Sequence[SecondsOption] | None,
        bands: int | None,
        low: float | None,
        high: float | None,
    ) -> "FeatureOptions":
        """Return the options with their times as exact ratios."""
        exact_hop = None if hop is None else _exact(hop, "--hop")
        exact_windows = tuple(_exact(window, "--window") for window in windows or ())
        return cls(rate, exact_hop, exact_windows or None, bands, low, high)


def _exact(seconds: SecondsOption, option: str) -> Fraction:
    try:
        ratio = Fraction(str(seconds))
    except (ValueError, ZeroDivisionError):
        ratio = Fraction(0)
    if ratio <= 0:
        raise UsageError(f"{option} is {seconds!r}; give seconds, as in 0.02 or 1024/44100")
    return ratio.limit_denominator(10**9)


@dataclass(frozen=True)
class Feature:
    # Gives the settings for a data set, from the header of each of its recordings.
    settings: Callable[[FeatureOptions, Dataset, Sequence[AudioInfo]], FeatureSettings]
    transform: Callable[[FeatureSettings, Sequence[np.ndarray]], Transform]
    # Gives the filter banks, which are stored with features and models.
    banks: Callable[[FeatureSettings], list[np.ndarray]] = lambda _: []
    # Whether audio is mixed down first, where the settings take any number of channels.
    mixed_down: bool = True
