"""The features of `sedtool.features` as ONNX operators, from (channels, samples) to frames."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sedtool.core.settings import FeatureSettings
from sedtool.features import logmel, mel
from sedtool.features.fft import kept_bins
from sedtool.features.spatial import GROUP
from sedtool.features.spectrum import fft_size
from sedtool.inference.export.builder import Tensor, arctan2

Banks = Sequence[np.ndarray]


class ComplexSpectra(NamedTuple):
    """The two parts of complex values, each of (channels, frames, bins)."""

    real: Tensor
    imaginary: Tensor

    def power(self) -> Tensor:
        return self.real * self.real + self.imaginary * self.imaginary

    def products(self, first: Sequence[int], second: Sequence[int]) -> "ComplexSpectra":
        """Return each of the `first` channels times the conjugate of its `second`."""
        (a, b), (c, d) = ([part.take(which) for part in self] for which in (first, second))
        return ComplexSpectra(a * c + b * d, b * c - a * d)


def _whole_frames(samples: Tensor, hop: int, before: int = 0, after: int = 0) -> Tensor:
    """Return the samples with zeros up to the end of the last frame, and more on either side."""
    count = samples.size(1)
    return samples.padded([0, before], [0, count.divided_up(hop) * hop - count + after])


def _spectrogram(samples: Tensor, settings: FeatureSettings, length: int) -> ComplexSpectra:
    """Return what `features.spectrum.Stft` gives for a window of `length` samples."""
    hop, size = settings.hop_samples, fft_size(length)
    lead, before = (size - length) // 2, -((hop - size) // 2)
    window = np.pad(np.hamming(length + 1)[:-1], (lead, size - length - lead))
    signal = _whole_frames(samples, hop, before, size - hop - before).with_axis(2)
    parts = signal.apply("STFT", hop, window, size, onesided=1)
    return ComplexSpectra(parts.take(0, axis=3), parts.take(1, axis=3))


def _band_energies(samples: Tensor, settings: FeatureSettings, banks: Banks) -> list[Tensor]:
    """Return (channels, frames, bands) for each window length."""
    pairs = zip(settings.windows, banks, strict=True)
    return [_spectrogram(samples, settings, length).power() @ bank.T for length, bank in pairs]


def _logmel(samples: Tensor, settings: FeatureSettings, banks: Banks) -> Tensor:
    planes = [each.mean(0).with_axis(2) for each in _band_energies(samples, settings, banks)]
    return (samples.graph.concatenate(planes, axis=2) + logmel.SILENCE).apply("Log")


def _mel(samples: Tensor, settings: FeatureSettings, banks: Banks) -> Tensor:
    samples = samples if settings.channels else samples.mean(0).with_axis(0)
    planes = samples.graph.concatenate(_band_energies(samples, settings, banks))
    return (planes + mel.SILENCE).apply("Log").transpose(1, 2, 0)


def _fft(samples: Tensor, settings: FeatureSettings, _: Banks) -> Tensor:
    size, bins = fft_size(settings.windows[0]), kept_bins(settings)
    whole = _spectrogram(samples, settings, settings.windows[0])
    # The highest bin is real. Rounding would let its phase jump between pi and -pi.
    imaginary = whole.imaginary * np.append(np.ones(size // 2), 0.0)
    kept = ComplexSpectra(
        *(p.sliced(bins.start, bins.stop, axis=2) for p in (whole.real, imaginary))
    )
    planes = [kept.power().apply("Sqrt"), arctan2(kept.imaginary, kept.real)]
    return samples.graph.concatenate(planes).transpose(1, 2, 0)


def _covariance(spectra: ComplexSpectra, power: Tensor, channels: int) -> list[Tensor]:
    first, second = np.triu_indices(channels, 1)
    return [power, *spectra.products(first.tolist(), second.tolist())]


def _intensity(spectra: ComplexSpectra, power: Tensor, _: int) -> list[Tensor]:
    return [power.take([0]), spectra.products([3, 1, 2], [0]).real]


def _spatial(
    products: Callable[[ComplexSpectra, Tensor, int], list[Tensor]],
    samples: Tensor,
    settings: FeatureSettings,
    banks: Banks,
) -> Tensor:
    graph, (fine, coarse) = samples.graph, banks
    spectra = _spectrogram(samples, settings, settings.windows[0])
    power = spectra.power()
    energy = power.mean(0) @ fine.T + logmel.SILENCE
    sums = graph.concatenate(products(spectra, power, settings.channels)) @ coarse.T
    cues = (sums / energy.reshape(0, -1, GROUP).mean(2)).transpose(1, 2, 0)
    values = graph.tensor(GROUP * (settings.planes - 1))
    packed = cues.padded([0, 0, 0], [0, 0, values - cues.size(2)]).reshape(0, settings.bands, -1)
    return graph.concatenate([energy.apply("Log").with_axis(2), packed], axis=2)


def _waveform(samples: Tensor, settings: FeatureSettings, _: Banks) -> Tensor:
    by_sample = _whole_frames(samples, settings.hop_samples).transpose(1, 0)
    return by_sample.reshape(-1, settings.bands, settings.planes)


# Each gives (frames, bands, planes).
ONNX_FEATURES: dict[str, Callable[[Tensor, FeatureSettings, Banks], Tensor]] = {
    "logmel": _logmel,
    "spatial": partial(_spatial, _covariance),
    "intensity": partial(_spatial, _intensity),
    "mbe": _mel,
    "bin-mbe": _mel,
    "bin-mul-mbe": _mel,
    "bin-fft": _fft,
    "waveform": _waveform,
}
