"""Short-time spectra on our time grid: each window is centred on its frame's cell."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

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
        """Yield ranges of frames with their spectra, as (channels, frames, bins)."""
        for frames, windowed in self._windowed(samples[..., None]):
            yield frames, np.fft.rfft(windowed, norm="forward")

    def powers(self, samples: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield ranges of frames with their power spectra, as (channels, frames, bins)."""
        return ((frames, _power(spectra)) for frames, spectra in self.blocks(samples))

    def mean_powers(self, samples: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield ranges of frames with the channels' mean power spectrum, as (1, frames, bins)."""
        if len(samples) == 1:
            return self.powers(samples)
        if len(samples) == 2 and self.size > 1:
            return self._stereo_powers(samples)
        return ((frames, p.mean(axis=0, keepdims=True)) for frames, p in self.powers(samples))

    def _stereo_powers(self, samples: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield what `mean_powers` does, from one complex transform in place of two real ones.

        If Z is the spectrum of left + i * right, the mean power is (|Z[k]|² + |Z[-k]|²) / 4.
        """
        half = self.size // 2
        for frames, windowed in self._windowed(samples.T[None]):
            power = _power(np.fft.fft(windowed.view(np.complex64), norm="forward"))
            power[..., 0] *= 2
            power[..., 1 : half + 1] += power[..., : half - 1 : -1]
            yield frames, power[..., : half + 1] / 4

    def _windowed(self, signals: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield ranges of frames with their windowed and padded samples, always in the same array.

        `signals` is (signals, samples, parts), where a complex sample has two parts. The parts
        stay interleaved, in (signals, frames, size * parts).
        """
        number, _, parts = signals.shape
        window, count = self._window.repeat(parts), self.frames(signals[..., 0])
        # Overlapping views, made directly, since `sliding_window_view` slows short files down.
        signals, along = np.ascontiguousarray(signals), parts * signals.itemsize
        shape = number, count, len(window)
        strides = signals[0].nbytes, self._hop * along, signals.itemsize
        stretches = np.ndarray(shape, signals.dtype, signals, self._first * along, strides)
        step = min(count, max(4, SAMPLES_IN_CACHE // self.size // number // parts))
        padded = np.zeros((number, step, self.size * parts), np.float32)
        for first in range(0, count, step):
            frames = slice(first, min(first + step, count))
            block = padded[:, : frames.stop - first]
            inner = block[..., self._lead * parts :][..., : len(window)]
            np.multiply(stretches[:, frames], window, out=inner)
            yield frames, block


def _power(spectra: np.ndarray) -> np.ndarray:
    magnitude = np.abs(spectra)
    return np.square(magnitude, out=magnitude)
