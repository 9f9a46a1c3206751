"""Short-time spectra on our time grid: each window is centred on its frame's cell."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedtool.core.errors import UsageError
from sedtool.core.settings import MAX_SAMPLES, FeatureSettings

# Samples transformed at a time, so that all steps on them stay in the processor's cache.
SAMPLES_IN_CACHE = 2**18


def fft_size(window: int) -> int:
    """Return the smallest power of two that holds the window."""
    return 1 << (window - 1).bit_length()


def margin(settings: FeatureSettings) -> int:
    """Return how far the longest window can reach beyond a frame's cell, in samples."""
    return max(settings.windows, default=0) // 2 + 1


def in_samples(seconds: Fraction, rate: int, option: str) -> int:
    """Return the nearest number of samples. An error names `option`."""
    samples = round(seconds * rate)
    if not 1 <= samples <= MAX_SAMPLES:
        raise UsageError(
            f"{option}: {float(seconds):g} s is {samples} samples at {rate} Hz; "
            f"give seconds that make 1 to {MAX_SAMPLES} samples"
        )
    return samples


class Stft:
    """Short-time Fourier transform with a Hamming window, zero-padded to a power of two."""

    def __init__(self, settings: FeatureSettings, length: int) -> None:
        self.size = fft_size(length)
        self._hop, self._margin = settings.hop_samples, margin(settings)
        self._lead = (self.size - length) // 2
        self._first = self._margin + (self._hop - self.size) // 2 + self._lead
        # numpy transforms in single precision only when it normalises, so the window undoes that.
        self._window = (np.hamming(length + 1)[:-1] * self.size).astype(np.float32)

    def frames(self, samples: np.ndarray) -> int:
        return (samples.shape[-1] - 2 * self._margin) // self._hop

    def blocks(self, samples: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield ranges of frames with their (channels, frames, bins), always in the same array."""
        length, count = len(self._window), self.frames(samples)
        windows = sliding_window_view(samples[:, self._first :], length, axis=1)[:, :: self._hop]
        step = min(count, max(4, SAMPLES_IN_CACHE // self.size // len(samples)))
        padded = np.zeros((len(samples), step, self.size), np.float32)
        spectra: np.ndarray = np.empty((len(samples), step, self.size // 2 + 1), np.complex64)
        for first in range(0, count, step):
            taken = min(step, count - first)
            frames = slice(first, first + taken)
            inner = padded[:, :taken, self._lead : self._lead + length]
            np.multiply(windows[:, frames], self._window, out=inner)
            yield frames, np.fft.rfft(padded[:, :taken], norm="forward", out=spectra[:, :taken])
