"""Energy in bands of the spectrum, which all the mel features start from."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.settings import FeatureSettings
from sedtool.features.feature import FeatureOptions
from sedtool.features.spectrum import Stft, in_samples

BANDS_PER_GROUP = 16


def mel_settings(
    name: str, options: FeatureOptions, channels: int, defaults: FeatureOptions
) -> FeatureSettings:
    """Return the settings of a mel feature, with `defaults` for the options that are not given.

    With 0 `channels` the feature takes any number, and has one plane for each window.
    """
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


class FilterBank:
    """A filter bank, applied a few bands at a time so that most of its zeros are skipped."""

    def __init__(self, bank: np.ndarray) -> None:
        self._groups = []
        for first in range(0, len(bank), BANDS_PER_GROUP):
            bands = slice(first, first + BANDS_PER_GROUP)
            used = np.flatnonzero(bank[bands].any(axis=0))
            bins = slice(used[0], used[-1] + 1)
            self._groups.append((bands, bins, np.ascontiguousarray(bank[bands, bins].T)))

    def apply(self, spectra: np.ndarray, out: np.ndarray) -> None:
        """Write the (..., bands) of spectra of (..., bins) into `out`."""
        for bands, bins, weights in self._groups:
            np.matmul(spectra[..., bins], weights, out=out[..., bands])


def band_energies(
    settings: FeatureSettings, banks: Sequence[np.ndarray]
) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from (channels, samples) to (window lengths, channels, frames, bands).

    Where the settings take any number of channels, it gives their mean as the only one.
    """
    spectra = [Stft(settings, window) for window in settings.windows]
    filters = [FilterBank(bank) for bank in banks]
    powers = Stft.powers if settings.channels else Stft.mean_powers

    def energies(samples: np.ndarray) -> np.ndarray:
        shape = (len(spectra), settings.channels or 1, spectra[0].frames(samples), settings.bands)
        energy = np.empty(shape, np.float32)
        for spectrum, bank, planes in zip(spectra, filters, energy, strict=True):
            for frames, power in powers(spectrum, samples):
                bank.apply(power, planes[:, frames])
        return energy

    return energies
