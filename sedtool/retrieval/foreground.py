"""What stands out from a recording's steady background, as a spectrogram and as a waveform."""

import math
from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedtool.core.settings import FeatureSettings
from sedtool.features.bands import band_energies
from sedtool.features.logmel import triangles
from sedtool.features.spectrum import margin

BANDS = 128
HOP_SECONDS, LONGEST_HOP = 128 / 44100, 256  # The limit, in samples, gives ultrasound finer frames.
BACKGROUND_QUANTILE = 0.3
HEADROOM = 4  # Noise seldom exceeds its quantile by more.
WIDEST_TONE = 31  # bands
SILENCE = 1e-12
# Ratios of energy between the peak of a clip's sound and its background.
FAINTEST_CLIP, USUAL_CLIP = 25, 1e4


class Foreground:
    """Gives the log spectrogram above the background, for audio at one rate."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._hop = max(1, min(round(HOP_SECONDS * rate), LONGEST_HOP))
        self._window = min(max(2 ** round(math.log2(4 * HOP_SECONDS * rate)), 256), 1024)
        self.hop = Fraction(self._hop, rate)
        settings = FeatureSettings(
            "logmel", self.hop, BANDS, 1, rate, windows=(self._window,), high=rate / 2
        )
        self._margin = margin(settings)
        bank = triangles(settings, self._window, BANDS)
        self._energies = band_energies(settings, [bank])
        self._pink = bank @ (1 / np.arange(1, bank.shape[1] + 1, dtype=np.float32))

    def energy(self, samples: np.ndarray) -> np.ndarray:
        """Return the (frames, bands) of mono samples."""
        padding = self._margin, self._margin + -len(samples) % self._hop
        return self._energies(np.pad(samples, padding, "reflect")[None])[0, 0]

    def spectrogram(self, energy: np.ndarray, *, clip: bool = False) -> np.ndarray:
        """Return the logarithm of the energy over its background, which is near 0 without a sound.

        If nothing stands out in a `clip`, its sound must be steady and fill it. The clip is then
        taken as if it were heard in faint pink noise.
        """
        # Narrow peaks are taken out of the background, so that a steady tone is still a sound.
        level = np.log(_background(energy))
        for reduce in np.min, np.max:
            level = reduce(_neighbours(level, WIDEST_TONE), axis=1)
        background = np.exp(_neighbours(level, 9).mean(axis=1))
        if clip:
            smoothed = _neighbours(_neighbours(energy, 15).mean(axis=2).T, 5).mean(axis=2)
            peaks = smoothed.max(axis=1)
            pink = self._pink * (peaks / self._pink).max() / USUAL_CLIP
            if (peaks < FAINTEST_CLIP * np.maximum(background, pink)).all():
                background = pink
        return np.log1p(energy / (HEADROOM * background + SILENCE))

    def waveform(self, samples: np.ndarray) -> np.ndarray:
        """Return the samples with the background turned down, by spectral subtraction."""
        hop = self._window // 2
        window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
        padded = np.pad(samples, (hop, hop + -len(samples) % hop))
        spectra = np.fft.rfft(sliding_window_view(padded, 2 * hop)[::hop] * window, norm="ortho")
        power = np.abs(spectra) ** 2
        background = _background(power)
        for axis in 0, 1:
            power = (np.roll(power, -1, axis) + power + np.roll(power, 1, axis)) / 3
        gain = np.maximum(1 - HEADROOM * background / (power + SILENCE), 0.1)
        # Bands in which the background is loud, as with wind and traffic, go down as a whole.
        gain *= np.sqrt(np.minimum(1, HEADROOM * np.median(background) / background))
        frames = np.fft.irfft(spectra * gain, norm="ortho") * window
        return (frames[:-1, hop:] + frames[1:, :hop]).ravel()[: len(samples)]


def _background(energy: np.ndarray) -> np.ndarray:
    """Return each band's steady energy. Digital silence, such as padding, does not count."""
    frames = energy[:: 1 + len(energy) // 1000]
    frames = frames[frames.max(axis=1) > SILENCE]
    if not len(frames):
        return np.ones(energy.shape[1], np.float32)
    return np.sort(frames, axis=0)[int(BACKGROUND_QUANTILE * len(frames))] + SILENCE


def _neighbours(values: np.ndarray, count: int) -> np.ndarray:
    """Return windows along the first axis, each centred on a row, as a new last axis."""
    padding = [(count // 2, count // 2)] + [(0, 0)] * (values.ndim - 1)
    return sliding_window_view(np.pad(values, padding, "symmetric"), count, axis=0)
