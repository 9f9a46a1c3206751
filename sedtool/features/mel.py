"""Log mel-band energies, for each channel and window length."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np
from platformdirs import user_cache_path

from sedtool.core.errors import SedtoolError, UsageError
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.features.feature import Feature, FeatureOptions, Transform
from sedtool.features.spectrum import Spectrum, fft_size, in_samples
from sedtool.io.atomic import replacing
from sedtool.io.audio import AudioInfo

SILENCE = 1e-10  # added to the energy, so that digital silence has a logarithm
BANDS_A_GROUP = 12

# Adavanne and Virtanen (2017)
PAPER_RATE = 44100
PAPER_HOP = Fraction(1, 50)
PAPER_WINDOW = Fraction(1, 25)
PAPER_BANDS = 40


def mel_settings(
    name: str, options: FeatureOptions, channels: int, defaults: FeatureOptions
) -> FeatureSettings:
    """`defaults` has to give the rate, hop, windows and bands. No channels means a mixdown."""
    chosen = vars(defaults) | {key: v for key, v in vars(options).items() if v is not None}
    rate, low = chosen["rate"], chosen["low"] or 0.0
    high = rate / 2 if chosen["high"] is None else chosen["high"]
    if not 0 <= low < high <= rate / 2:
        raise UsageError(
            f"the range {low:g} to {high:g} Hz does not fit a rate of {rate} Hz; "
            f"keep --low below --high, and --high at most {rate / 2:g}"
        )
    windows = tuple(in_samples(window, rate, "--window") for window in chosen["windows"])
    hop = Fraction(in_samples(chosen["hop"], rate, "--hop"), rate)
    planes = max(channels, 1) * len(windows)
    return FeatureSettings(
        name, hop, chosen["bands"], planes, rate, channels, windows, float(low), float(high)
    )


def mel_banks(settings: FeatureSettings) -> list[np.ndarray]:
    """One (bands, bins) for each window length."""
    return [
        mel_bank(settings.rate, fft_size(window), settings.bands, settings.low, settings.high)
        for window in settings.windows
    ]


def mel_bank(rate: int, size: int, bands: int, low: float, high: float) -> np.ndarray:
    """librosa's filters. They are cached, since importing it takes as long as an hour of audio."""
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


class Filters:
    """A filter bank, applied a few bands at a time so that most of its zeros are skipped."""

    def __init__(self, bank: np.ndarray) -> None:
        self._groups = []
        for first in range(0, len(bank), BANDS_A_GROUP):
            bands = slice(first, first + BANDS_A_GROUP)
            used = np.flatnonzero(bank[bands].any(axis=0))
            bins = slice(used[0], used[-1] + 1)
            self._groups.append((bands, bins, np.ascontiguousarray(bank[bands, bins].T)))

    def apply(self, spectra: np.ndarray, out: np.ndarray) -> None:
        """From (..., bins) into (..., bands)."""
        for bands, bins, weights in self._groups:
            np.matmul(spectra[..., bins], weights, out=out[..., bands])


def band_energies(
    settings: FeatureSettings, banks: Sequence[np.ndarray]
) -> Callable[[np.ndarray], np.ndarray]:
    """From (channels, samples) to (window lengths, channels, frames, bands)."""
    spectra = [Spectrum(settings, window) for window in settings.windows]
    filters = [Filters(bank) for bank in banks]

    def energies(samples: np.ndarray) -> np.ndarray:
        shape = (len(spectra), len(samples), spectra[0].frames(samples), settings.bands)
        energy = np.empty(shape, np.float32)
        for spectrum, bank, planes in zip(spectra, filters, energy, strict=True):
            for frames, block in spectrum.blocks(samples):
                power = np.abs(block)
                bank.apply(np.square(power, out=power), planes[:, frames])
        return energy

    return energies


def log_mel(settings: FeatureSettings, banks: Sequence[np.ndarray]) -> Transform:
    """The planes are all channels for the first window length, then for the second, and so on."""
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
