"""The A weighting of IEC 61672-1, as a digital filter for any sample rate."""

from functools import cache

import numpy as np

# The standard's poles in Hz. Four zeros lie at 0 Hz.
POLES = np.array([20.598997, 20.598997, 107.65265, 737.86223, 12194.217, 12194.217])
# The curve is followed up to this share of half the sample rate: 20 kHz at 44.1 kHz.
FITTED_BAND = 0.91


def a_weighting_gain(hertz: np.ndarray) -> np.ndarray:
    """The factor by which the standard's curve multiplies the power at each frequency."""
    squared = np.append(hertz, 1000.0) ** 2
    gain = squared**4 / np.prod(squared[:, None] + POLES**2, axis=1)
    return gain[:-1] / gain[-1]


@cache
def a_weighting_filter(rate: int) -> np.ndarray:
    """The filter's second-order sections, as `scipy.signal.sosfilt` takes them.

    The bilinear transform would be 6 dB too low at 16 kHz in audio of 48 kHz. So each pole keeps
    its decay time, and four more zeros are fitted to what then remains of the curve.
    """
    from scipy.signal import zpk2sos

    poles = np.exp(-2 * np.pi * POLES / rate)
    angles = np.linspace(0, FITTED_BAND * np.pi, 513)[1:]
    circle = np.exp(1j * angles)
    fixed = np.abs((circle - 1) ** 4 / np.prod(circle[:, None] - poles, axis=1)) ** 2
    remaining = a_weighting_gain(angles * rate / (2 * np.pi)) / fixed

    # The power gain of four zeros is a sum of five cosines, so a linear fit finds it.
    cosines = np.cos(np.outer(angles, np.arange(5)))
    series = np.linalg.lstsq(cosines / remaining[:, None], np.ones(len(angles)))[0]
    roots = np.roots([*series[:0:-1], 2 * series[0], *series[1:]])
    zeros = roots[np.abs(roots) < 1]  # The half that delays the sound least.
    gain = np.sqrt(series.sum()) / np.abs(np.prod(1 - zeros))
    return zpk2sos([1, 1, 1, 1, *zeros], [*poles, 0, 0], gain)
