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
        self._energies = band_energies(settings, [triangles(settings, self._window, BANDS)])

    def spectrogram(self, samples: np.ndarray) -> np.ndarray:
        """Return (frames, bands) for mono samples, near 0 where there is only background."""
        padding = self._margin, self._margin + -len(samples) % self._hop
        energy = self._energies(np.pad(samples, padding, "reflect")[None])[0, 0]
        # Narrow peaks are taken out of the background, so that a steady tone is still a sound.
        level = np.log(_background(energy))
        for reduce in np.min, np.max:
            level = reduce(_neighbours(level, WIDEST_TONE), axis=1)
        level = _neighbours(level, 9).mean(axis=1)
        return np.log1p(energy / (HEADROOM * np.exp(level)))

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
    return sliding_window_view(np.pad(values, count // 2, "symmetric"), count)
