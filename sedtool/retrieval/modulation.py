"""Spectro-temporal modulation: how strongly a spectrogram ripples along time and frequency.

The strengths do not depend on a ripple's phase, so two renditions of a sound need not line up.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedtool.retrieval.foreground import BANDS

BANDS_PER_FILTER, BAND_STRIDE = 32, 8


class GaborFilters:
    """Filters that are `frames` long, one for each pair of cycles in time and in frequency."""

    def __init__(self, frames: int, stride: int, in_time: Sequence, in_frequency: Sequence) -> None:
        self.stride = stride
        position = (np.arange(frames)[:, None] + 0.5) / frames - 0.5
        self._time_filters = np.hstack([_gabor(position, cycles) for cycles in in_time]).T
        centres = np.arange(BAND_STRIDE / 2 - 0.5, BANDS, BAND_STRIDE)
        position = (np.arange(BANDS)[:, None] - centres) / BANDS_PER_FILTER
        # Rising and falling ripples differ, unless they stand still.
        both_ways = [*in_frequency, *(-cycles for cycles in in_frequency if cycles)]
        self._frequency_filters = [
            np.hstack([_gabor(position, c) for c in (both_ways if moving else in_frequency)])
            for moving in in_time
        ]
        self.size = sum(filters.shape[1] for filters in self._frequency_filters)

    def energies(self, spectrogram: np.ndarray) -> np.ndarray:
        """Return (steps, size), with a step for every `stride` frames."""
        filters = self._time_filters
        reach = (filters.shape[1] - self.stride) // 2
        padded = np.pad(spectrogram, ((reach, reach + -len(spectrogram) % self.stride), (0, 0)))
        windows = sliding_window_view(padded, filters.shape[1], axis=0)[:: self.stride].mT
        ripples = filters.real.copy() @ windows + 1j * (filters.imag.copy() @ windows)
        responses = [ripples[:, i] @ each for i, each in enumerate(self._frequency_filters)]
        return np.abs(np.hstack(responses)) ** 2


def _gabor(position: np.ndarray, cycles: float) -> np.ndarray:
    """Return a Hann-windowed wave for each column of positions, where the window spans ±0.5."""
    window = np.where(np.abs(position) < 0.5, np.cos(np.pi * position) ** 2, 0)
    window /= window.sum(axis=0)
    wave = window * np.exp(2j * np.pi * cycles * position)
    return (wave - window * wave.sum(axis=0) if cycles else wave).astype(np.complex64)
