from fractions import Fraction

import numpy as np
import pytest

from sedtool.core.settings import FeatureSettings
from sedtool.features.spectrum import Stft, margin


@pytest.mark.parametrize("channels", [1, 2, 3])
@pytest.mark.parametrize(("length", "hop"), [(1, 1), (2, 4), (100, 8), (64, 200)])
def test_mean_power_is_that_of_each_channel_transformed_alone(channels, length, hop):
    settings = FeatureSettings("logmel", Fraction(hop, 8000), 1, 1, 8000, windows=(length,))
    spectrum, context = Stft(settings, length), margin(settings)
    samples = np.random.default_rng(0).random((9 * hop + 2 * context, channels), np.float32).T
    starts = context + hop * np.arange(9) + (hop - length) // 2
    windows = samples[:, starts[:, None] + np.arange(length)] * np.hamming(length + 1)[:-1]
    expected = (np.abs(np.fft.rfft(windows, spectrum.size)) ** 2).mean(axis=0)
    found = np.concatenate([power[0] for _, power in spectrum.mean_powers(samples)])
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)
