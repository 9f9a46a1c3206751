"""The 2017 paper's log mel-band energies, with librosa's filters, for each channel and window."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np
from platformdirs import user_cache_path

from sedtool.core.errors import SedtoolError, UsageError
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.features.bands import band_energies, mel_settings
from sedtool.features.feature import Feature, FeatureOptions, Transform
from sedtool.features.spectrum import fft_size
from sedtool.io.audio.decoding import AudioInfo
from sedtool.io.writer.atomic import replacing

SILENCE = 1e-10  # added to the energy, so that digital silence has a logarithm

# Adavanne and Virtanen (2017)
PAPER_RATE = 44100
PAPER_HOP = Fraction(1, 50)
PAPER_WINDOW = Fraction(1, 25)
PAPER_BANDS = 40


def mel_banks(settings: FeatureSettings) -> list[np.ndarray]:
    """Return a filter bank of (bands, bins) for each window length."""
    return [
        mel_bank(settings.rate, fft_size(window), settings.bands, settings.low, settings.high)
        for window in settings.windows
    ]


def mel_bank(rate: int, size: int, bands: int, low: float, high: float) -> np.ndarray:
    """Return librosa's mel filters. They are cached on disk, since librosa is slow to import."""
    path = user_cache_path("sedtool") / f"mel-{rate}-{size}-{bands}-{low}-{high}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    from librosa.filters import mel

    with warnings.catch_warnings(action="ignore"):
        bank = mel(sr=rate, n_fft=size, n_mels=bands, fmin=low, fmax=high)
    if not bank.any(axis=1).all():
        raise UsageError(
            f"{bands} bands are too many for a {size}-point spectrum between {low:g} and {high:g} "
            "Hz; give fewer --bands or a longer --window"
        )
    with suppress(OSError, SedtoolError), replacing(path) as draft:
        np.save(draft, bank)
    return bank


def log_mel(settings: FeatureSettings, banks: Sequence[np.ndarray]) -> Transform:
    """Return the transform. Its planes are all channels for one window length, then the next."""
    energies = band_energies(settings, banks)

    def transform(samples: np.ndarray) -> np.ndarray:
        energy = energies(samples)
        return np.log(energy + SILENCE).reshape(-1, *energy.shape[2:]).transpose(1, 2, 0)

    return transform


def _paper_settings(
    name: str,
    windows: tuple[Fraction, ...],
    options: FeatureOptions,
    _: Dataset,
    audio: Sequence[AudioInfo],
) -> FeatureSettings:
    channels = 0 if name == "mbe" else audio[0].channels
    defaults = FeatureOptions(PAPER_RATE, PAPER_HOP, windows, PAPER_BANDS)
    return mel_settings(name, options, channels, defaults)


_THREE_WINDOWS = tuple(Fraction(samples, PAPER_RATE) for samples in (1024, 4096, 16384))

MBE = Feature(partial(_paper_settings, "mbe", (PAPER_WINDOW,)), log_mel, mel_banks)
BIN_MBE = Feature(partial(_paper_settings, "bin-mbe", (PAPER_WINDOW,)), log_mel, mel_banks)
BIN_MUL_MBE = Feature(partial(_paper_settings, "bin-mul-mbe", _THREE_WINDOWS), log_mel, mel_banks)
