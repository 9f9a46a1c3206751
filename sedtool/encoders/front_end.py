"""The log-mel spectrogram that a card asks for in front of its model."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedtool.core.encoder_card import SpectrogramCard


def log_mel_front_end(card: SpectrogramCard, rate: int) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from samples to a frame for each whole window that they hold."""
    from scipy.fft import rfft

    size = 1 << (card.window - 1).bit_length()
    hann = np.hanning(card.window + 1)[:-1].astype(np.float32)
    edges = np.linspace(_mel(card.low), _mel(card.high), card.bands + 2)
    bins = _mel(np.arange(size // 2 + 1) * rate / size)[:, None]
    bank = np.maximum(0, 1 - abs(bins - edges[1:-1]) / (edges[1] - edges[0])).astype(np.float32)

    def transform(samples: np.ndarray) -> np.ndarray:
        frames = sliding_window_view(samples, card.window)[:: card.hop] * hann
        bands = card.scale * np.log(abs(rfft(frames, size)) ** card.power @ bank + card.offset)
        return np.ascontiguousarray(bands.T if card.bands_first else bands)

    return transform


def _mel(hertz: float | np.ndarray) -> np.ndarray:
    """HTK's mel scale, but for a constant factor."""
    return np.log1p(np.asarray(hertz) / 700)
