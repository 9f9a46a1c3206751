"""Features for directions: log-mel in the first plane, and products of channels in the others.

The products are summed over groups of four bands and divided by the group's energy, so those of a
mixture are the energy-weighted mean of its parts'. `cues` gives them as (..., groups, values).
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.features.bands import FilterBank
from sedtool.features.feature import Feature, FeatureOptions, Transform
from sedtool.features.logmel import SILENCE, suited_settings, triangles
from sedtool.features.spectrum import Stft
from sedtool.io.audio.decoding import AudioInfo

GROUP = 4  # bands that share one set of spatial cues
MAX_CHANNELS = 16

# From spectra and their powers, both (channels, ...), to real (values, ...).
Products = Callable[[np.ndarray, np.ndarray], np.ndarray]


def cues(frames: np.ndarray) -> np.ndarray:
    """Return the spatial cues of (..., bands, planes), zero-padded to a multiple of four values."""
    *outer, bands, planes = frames.shape
    return frames[..., 1:].reshape(*outer, bands // GROUP, GROUP * (planes - 1))


def covariance(spectra: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Return each channel's power, then the real and the imaginary parts of the cross-spectra."""
    conjugates = spectra[1:].conj()
    cross = [channel * conjugates[number:] for number, channel in enumerate(spectra[:-1])]
    return np.concatenate([power, *(pair.real for pair in cross), *(pair.imag for pair in cross)])


def intensity(spectra: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Return the power of W, then the intensity along x, y and z, for channels W, Y, Z, X."""
    return np.concatenate([power[:1], (spectra[[3, 1, 2]] * spectra[0].conj()).real])


def _settings(
    name: str, options: FeatureOptions, dataset: Dataset, audio: Sequence[AudioInfo]
) -> FeatureSettings:
    channels = audio[0].channels
    least, most = (4, 4) if name == "intensity" else (2, MAX_CHANNELS)
    if not least <= channels <= most:
        needed = least if least == most else f"{least} to {most}"
        raise InputError(
            f"{name} features need {needed} channels, but the audio has {channels}; "
            "give --feature logmel to detect without directions"
        )
    settings = suited_settings(name, channels, options, dataset, audio)
    if settings.bands % GROUP or len(settings.windows) > 1:
        raise UsageError(f"{name} features take one --window, and --bands in multiples of {GROUP}")
    values = 4 if name == "intensity" else channels**2
    return replace(settings, planes=1 + -(-values // GROUP))


def _banks(settings: FeatureSettings) -> list[np.ndarray]:
    bank = triangles(settings, settings.windows[0], settings.bands)
    return [bank, bank.reshape(-1, GROUP, bank.shape[1]).mean(axis=1)]


def _transform(
    products: Products, settings: FeatureSettings, banks: Sequence[np.ndarray]
) -> Transform:
    spectrum = Stft(settings, settings.windows[0])
    fine, coarse = map(FilterBank, banks)
    groups, values = settings.bands // GROUP, GROUP * (settings.planes - 1)

    def transform(samples: np.ndarray) -> np.ndarray:
        count = spectrum.frames(samples)
        energy = np.empty((count, settings.bands), np.float32)
        sums = np.zeros((values, count, groups), np.float32)
        for frames, block in spectrum.blocks(samples):
            power = np.square(np.abs(block))
            fine.apply(power.mean(axis=0), energy[frames])
            terms = products(block, power)
            coarse.apply(terms, sums[: len(terms), frames])
        energy += SILENCE
        sums /= energy.reshape(count, groups, GROUP).mean(axis=2)
        packed = sums.transpose(1, 2, 0).reshape(count, settings.bands, -1)
        return np.concatenate([np.log(energy)[..., None], packed], axis=2)

    return transform


SPATIAL = Feature(partial(_settings, "spatial"), partial(_transform, covariance), _banks)
INTENSITY = Feature(partial(_settings, "intensity"), partial(_transform, intensity), _banks)
