"""A spectrogram to look at: any stretch of audio as a picture of bounded size."""

import math
from dataclasses import dataclass
from fractions import Fraction
from threading import Lock

import numpy as np

from sedtool.core.blocks import cut
from sedtool.core.settings import FeatureSettings
from sedtool.execution.jobs import run_jobs
from sedtool.features.spectrum import Stft, margin
from sedtool.io.audio.decoding import mixed_down, probe, read_span

COLUMNS, ROWS = 1600, 200
WINDOW_SECONDS = (0.006, 0.04)
COLOUR_MAP = "magma"
SAMPLES_PER_READ = 2**20
# The axis is linear well below this share of the range and logarithmic above, like the mel scale.
KNEE = 1 / 12


@dataclass(frozen=True)
class Spectrogram:
    path: str
    decibels: np.ndarray  # (rows from 0 Hz up, columns)
    start: float
    stop: float
    top: float  # Hz

    def height(self, hertz: np.ndarray) -> np.ndarray:
        """Where frequencies lie, from 0 at the bottom to 1 at the top."""
        return np.log1p(hertz / self.top / KNEE) / np.log1p(1 / KNEE)


@dataclass(frozen=True)
class PeakSpectra:
    magnitudes: np.ndarray  # (columns, evenly spaced bins from 0 Hz to `top`)
    start: float
    stop: float
    top: float  # Hz


def spectrogram(path: str, start: float, stop: float) -> Spectrogram:
    """The picture of a stretch, over all its frequencies."""
    window = float(np.clip(4 * (stop - start) / COLUMNS, *WINDOW_SECONDS))
    peaks = peak_spectra(path, start, stop, window_seconds=window, most_columns=COLUMNS)
    last_bin = peaks.magnitudes.shape[1] - 1
    edges = KNEE * np.expm1(np.arange(ROWS) / ROWS * np.log1p(1 / KNEE)) * last_bin
    rows = np.maximum.reduceat(peaks.magnitudes, edges.round().astype(int), axis=1)
    return Spectrogram(path, to_decibels(rows.T), peaks.start, peaks.stop, peaks.top)


def to_decibels(magnitudes: np.ndarray) -> np.ndarray:
    return 20 * np.log10(magnitudes + 1e-7)


def peak_spectra(
    path: str, start: float, stop: float, *, window_seconds: float, most_columns: int
) -> PeakSpectra:
    """A stretch's spectra. A column is its frames' maximum, so a click survives any zoom."""
    rate = probe(path, allow_truncated=True).rate
    column = max((stop - start) * rate / most_columns, 1)
    window = max(round(window_seconds * rate), 2)
    pooled = math.ceil(column / (window // 2))
    hop = math.ceil(column / pooled)
    settings = FeatureSettings("picture", Fraction(hop, rate), ROWS, 1, rate, windows=(window,))
    spectrum, context = Stft(settings, window), margin(settings)

    first = round(start * rate)
    columns = max(math.ceil((stop - start) * rate / hop / pooled), 1)
    peaks = np.zeros((columns, spectrum.size // 2 + 1), dtype=np.float32)
    step, merging = SAMPLES_PER_READ // hop, Lock()

    def add_peaks(frame: int) -> None:
        begin = first + frame * hop - context
        end = begin + min(step, columns * pooled - frame) * hop + 2 * context
        mono = mixed_down(read_span(path, begin / rate, end / rate)[0])[:, 0]
        mono = mono if np.isfinite(mono).all() else np.nan_to_num(mono)
        samples = cut(mono, min(begin, 0), end - max(begin, 0))
        for frames, block in spectrum.blocks(samples[None]):
            owner = (frame + np.arange(frames.start, frames.stop)) // pooled
            owners, heads = np.unique(owner, return_index=True)
            highest = np.maximum.reduceat(np.abs(block[0]), heads)
            with merging:
                peaks[owners] = np.maximum(peaks[owners], highest)

    run_jobs(add_peaks, range(0, columns * pooled, step))
    end_time = (first + columns * pooled * hop) / rate
    return PeakSpectra(peaks, first / rate, end_time, rate / 2)
