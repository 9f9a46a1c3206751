"""librosa's default mel power spectrogram as a layer, so that it is part of the stored graph.

The Fourier transform is two matrix products (Cooley and Tukey), which every runtime does well.
"""

from typing import Any

import numpy as np
from keras import layers, ops

from sedtool.features.mel import mel_bank

SIZE, HOP, BANDS = 2048, 512, 128
OUTER, INNER = 64, 32  # Sample n is at (n // INNER, n % INNER), bin k at (k % OUTER, k // OUTER).


class MelPower(layers.Layer):
    """Takes (signals, samples), and gives (signals, bands, frames)."""

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.window = np.hanning(SIZE + 1)[:-1, None].astype(np.float32)
        # The signal is real, so half of the first transform determines every bin or its mirror.
        low = np.arange(OUTER // 2 + 1)
        outer = _phases(np.outer(low, np.arange(OUTER)) * INNER)
        self.outer = np.stack([outer.real, outer.imag], axis=1).reshape(-1, OUTER)
        bins = low[:, None] + OUTER * np.arange(INNER)
        inner = _phases(bins[..., None] * np.arange(INNER))
        self.inner = np.block([[inner.real, -inner.imag], [inner.imag, inner.real]])

        bins = np.minimum(bins, SIZE - bins).ravel()
        bank = mel_bank(rate, SIZE, BANDS, 0.0, rate / 2)
        self.bank = (bank[:, bins] / np.bincount(bins)[bins]).astype(np.float32)
        self.noise_power = float(bank.sum(axis=1).mean() * np.square(self.window).sum())

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape[0], BANDS, 1 + shape[1] // HOP

    def call(self, signals: Any) -> Any:
        frames, reach = 1 + signals.shape[1] // HOP, SIZE // HOP
        padded = ops.pad(signals, [(0, 0), (SIZE // 2, SIZE // 2)])[:, : (frames + reach - 1) * HOP]
        hops = ops.transpose(ops.reshape(padded, (-1, frames + reach - 1, HOP)), (2, 1, 0))
        columns = ops.concatenate([hops[:, shift : shift + frames] for shift in range(reach)])
        columns = ops.reshape(columns, (SIZE, -1)) * self.window
        spectra = ops.matmul(self.outer, ops.reshape(columns, (OUTER, -1)))
        spectra = ops.matmul(self.inner, ops.reshape(spectra, (len(self.inner), 2 * INNER, -1)))
        power = ops.square(spectra[:, :INNER]) + ops.square(spectra[:, INNER:])
        mel = ops.matmul(self.bank, ops.reshape(power, (self.bank.shape[1], -1)))
        return ops.transpose(ops.reshape(mel, (BANDS, frames, -1)), (2, 0, 1))


def _phases(exponents: np.ndarray) -> np.ndarray:
    return np.exp(-2j * np.pi * exponents / SIZE).astype(np.complex64)
