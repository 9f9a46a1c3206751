"""`bin-fft`: the magnitude of each channel's spectrum, then the phase of each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.features.feature import Feature, FeatureOptions, Transform
from sedtool.features.mel import BIN_MBE
from sedtool.features.spectrum import Stft, fft_size
from sedtool.io.audio.decoding import AudioInfo


def kept_bins(settings: FeatureSettings) -> slice:
    """Return the bins above `low`, which drops the constant term, and up to `high`."""
    per_hertz = fft_size(settings.windows[0]) / settings.rate
    return slice(
        int(round(settings.low * per_hertz, 6)) + 1, int(round(settings.high * per_hertz, 6)) + 1
    )


def _settings(
    options: FeatureOptions, dataset: Dataset, audio: Sequence[AudioInfo]
) -> FeatureSettings:
    settings = BIN_MBE.settings(options, dataset, audio)
    bins = kept_bins(settings)
    if options.bands or len(settings.windows) > 1 or bins.stop <= bins.start:
        raise UsageError(
            "bin-fft keeps every bin of one window between --low and --high; "
            "give no --bands, one --window, and a range that holds a bin"
        )
    return replace(
        settings, name="bin-fft", bands=bins.stop - bins.start, planes=2 * settings.planes
    )


def _transform(settings: FeatureSettings, _: Sequence[np.ndarray]) -> Transform:
    spectrum, bins = Stft(settings, settings.windows[0]), kept_bins(settings)

    def transform(samples: np.ndarray) -> np.ndarray:
        planes = np.empty((2, len(samples), spectrum.frames(samples), settings.bands), np.float32)
        for frames, block in spectrum.blocks(samples):
            kept = block[..., bins]
            np.abs(kept, out=planes[0, :, frames])
            np.arctan2(kept.imag, kept.real, out=planes[1, :, frames])
        return planes.reshape(-1, *planes.shape[2:]).transpose(1, 2, 0)

    return transform


BIN_FFT = Feature(_settings, _transform)
