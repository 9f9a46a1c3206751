"""The default feature: log mel-band energy, averaged over channels, at a resolution to suit."""

from collections.abc import Sequence
from fractions import Fraction
from statistics import median_high

import numpy as np

from sedtool.core.lengths import time_scale
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.features.bands import band_energies, mel_settings
from sedtool.features.feature import Feature, FeatureOptions, Transform
from sedtool.features.spectrum import fft_size
from sedtool.io.audio.decoding import AudioInfo

SILENCE = 1e-8  # a little below the rounding noise of 16-bit audio
# The mel scale is linear below its corner. That moves up for ultrasound.
CORNER, AUDIBLE_RATE = 700, 48000

# The hop, for labels whose time scale (`core.lengths.time_scale`) is below so many seconds.
HOPS = {
    0.01: Fraction(1, 2000),
    0.02: Fraction(1, 500),
    0.06: Fraction(1, 200),
    0.15: Fraction(1, 100),
    np.inf: Fraction(1, 50),
}
# Tags have no time scale. A hop of so many samples suits most sounds that need their sample rate.
TAGGED_HOP_SAMPLES = 480
HOPS_PER_WINDOW, LONGEST_WINDOW = 4, Fraction(1, 25)
SHORTEST_WINDOW = 64  # samples


def suited_settings(
    name: str, channels: int, options: FeatureOptions, dataset: Dataset, audio: Sequence[AudioInfo]
) -> FeatureSettings:
    """Return settings that keep the labelled recordings' rate, with a hop that suits the labels."""
    rate = options.rate or _labelled_rate(dataset, audio)
    scale = time_scale(dataset.events)
    hop = next(hop for limit, hop in HOPS.items() if scale <= limit)
    if dataset.labels.has_only_tags:
        hop = min(
            HOPS.values(), key=lambda hop: abs(np.log(float(hop * rate) / TAGGED_HOP_SAMPLES))
        )
    hop = options.hop or hop
    window = max(min(HOPS_PER_WINDOW * hop, LONGEST_WINDOW), 2 * hop)
    window = max(window, Fraction(SHORTEST_WINDOW, rate))
    samples = max(options.windows or [window]) * rate
    bands = 128 if samples >= 512 else 64 if samples >= 128 else 32
    hop = max(hop, Fraction(1, rate))
    return mel_settings(name, options, channels, FeatureOptions(rate, hop, (window,), bands))


def _labelled_rate(dataset: Dataset, audio: Sequence[AudioInfo]) -> int:
    """Return the highest rate of a recording with events, so that no labelled sound is lost."""
    labelled = set(dataset.labels.occurrences.used_recordings())
    rates = [i.rate for r, i in zip(dataset.recordings, audio, strict=True) if r.name in labelled]
    return max(rates) if rates else median_high(info.rate for info in audio)


def triangles(settings: FeatureSettings, window: int, bands: int) -> np.ndarray:
    """Return (bands, bins) of weights that add up to one. No band is narrower than a bin."""
    corner, size = CORNER * max(1, settings.rate / AUDIBLE_RATE), fft_size(window)
    hertz = np.geomspace(corner + settings.low, corner + settings.high, bands + 2) - corner
    edges = hertz[:, None] * size / settings.rate
    widths = np.maximum(np.diff(edges, axis=0), 1)
    away = np.arange(size // 2 + 1) - edges[1:-1]
    weights = np.maximum(0, 1 - np.maximum(-away / widths[:-1], away / widths[1:]))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _settings(
    options: FeatureOptions, dataset: Dataset, audio: Sequence[AudioInfo]
) -> FeatureSettings:
    return suited_settings("logmel", 0, options, dataset, audio)


def _banks(settings: FeatureSettings) -> list[np.ndarray]:
    return [triangles(settings, window, settings.bands) for window in settings.windows]


def _transform(settings: FeatureSettings, banks: Sequence[np.ndarray]) -> Transform:
    energies = band_energies(settings, banks)
    return lambda samples: np.log(energies(samples)[:, 0] + SILENCE).transpose(1, 2, 0)


LOGMEL = Feature(_settings, _transform, _banks, mixed_down=False)
