"""`waveform`: the samples themselves. A frame's "bands" are the samples of its cell."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from sedtool.core.errors import UsageError
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings
from sedtool.features.feature import Feature, FeatureOptions, Transform
from sedtool.features.spectrum import in_samples, margin
from sedtool.io.audio.decoding import AudioInfo

# Chytas and Potamianos (2019)
PAPER_RATE = 16000
PAPER_HOP = Fraction(1, 50)


def _settings(options: FeatureOptions, _: Dataset, audio: Sequence[AudioInfo]) -> FeatureSettings:
    if options != FeatureOptions(options.rate, options.hop):
        raise UsageError("the waveform has no spectrum; give it only --rate and --hop")
    rate, channels = options.rate or PAPER_RATE, audio[0].channels
    samples = in_samples(options.hop or PAPER_HOP, rate, "--hop")
    return FeatureSettings("waveform", Fraction(samples, rate), samples, channels, rate, channels)


def _transform(settings: FeatureSettings, _: Sequence[np.ndarray]) -> Transform:
    cells = slice(margin(settings), -margin(settings))
    return lambda samples: samples[:, cells].T.reshape(-1, settings.bands, settings.planes)


WAVEFORM = Feature(_settings, _transform)
