"""Turn a recording into a stream of feature blocks, in memory that does not grow with it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
from xxhash import xxh3_128

from sedtool.core.blocks import Chunk, chunks
from sedtool.core.errors import InputError
from sedtool.core.recording import Recording
from sedtool.core.settings import FeatureSettings
from sedtool.encoders.loading import find_encoder
from sedtool.execution.threads import map_blocks
from sedtool.features.bandwidth import BandwidthCheck
from sedtool.features.catalogue import ARRAY, stored_feature
from sedtool.features.feature import Transform
from sedtool.features.spectrum import margin
from sedtool.io.audio import decoding as audio
from sedtool.io.audio.frame_arrays import FrameArray
from sedtool.io.store.model import Model


class Extractor:
    """Computes one feature, with fixed settings, from files or from blocks of samples."""

    def __init__(
        self,
        settings: FeatureSettings,
        banks: Sequence[np.ndarray],
        allow_truncated: bool = False,
        bandwidth: BandwidthCheck | None = None,
    ) -> None:
        self.settings, self.banks = settings, banks
        self._allow_truncated, self._bandwidth = allow_truncated, bandwidth
        if settings.name != ARRAY:
            self._transform = _checked_transform(settings, banks)

    @classmethod
    def for_model(cls, model: Model, allow_truncated: bool = False) -> "Extractor":
        """Return an extractor of the model's features, which checks that audio has its bands."""
        return cls(model.features, model.banks, allow_truncated, BandwidthCheck.of(model))

    def __reduce__(self) -> tuple:
        return Extractor, (self.settings, self.banks, self._allow_truncated, self._bandwidth)

    def check(self, recording: Recording) -> None:
        """Refuse what the file's header shows to be unusable."""
        if self.settings.name == ARRAY:
            self._read_array(recording)
        else:
            info = audio.probe(recording.path, allow_truncated=self._allow_truncated)
            self.check_channels(recording.path, info.channels)
            self.check_rate(recording.path, info.rate)

    def read(self, recording: Recording) -> "FeatureStream":
        """Return the recording's frames, which are computed as they are asked for."""
        if self.settings.name == ARRAY:
            return self._read_array(recording)
        stream = read_measured(recording, self.frames, self._allow_truncated)
        self.check_channels(recording.path, stream.channels)
        return stream

    def read_embeddings(self, recording: Recording) -> Iterator[np.ndarray]:
        """Yield the recording's embeddings, from a second pass over the file."""
        if self.settings.encoder:
            info, blocks = audio.read_audio(recording.path, allow_truncated=self._allow_truncated)
            yield from self.embeddings(blocks, info.rate)

    def embeddings(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        """Yield the embeddings for blocks of (samples, channels), or nothing without an encoder."""
        if self.settings.encoder:
            yield from find_encoder(self.settings.encoder).embeddings(blocks, rate)

    def check_rate(self, source: str, rate: int) -> None:
        """Refuse, or warn of, a sample rate that lacks bands which the model uses."""
        if self._bandwidth:
            self._bandwidth(source, rate)

    def check_channels(self, source: str, channels: int) -> None:
        """Refuse another number of channels than the feature has planes for."""
        if self.settings.channels not in (0, channels):
            raise InputError(
                f"{source}: has {channels} channel(s), but these {self.settings.name} features "
                f"need {self.settings.channels}; give recordings with that many, or train on "
                "--feature logmel, which takes any number"
            )

    def frames(
        self, blocks: Iterable[np.ndarray], rate: int, *, frames_per_block: int | None = None
    ) -> Iterator[np.ndarray]:
        """Yield blocks of (frames, bands, planes) for blocks of (samples, channels) at `rate`."""
        hop, reach = self.settings.hop_samples, margin(self.settings)
        if self.settings.channels == 0 and stored_feature(self.settings).mixed_down:
            blocks = map(audio.mixed_down, blocks)

        def transform(chunk: Chunk) -> np.ndarray:
            whole_frames = chunk.stop + -chunk.stop % hop
            samples = chunk.cut(chunk.first - reach, whole_frames + reach).T
            return np.ascontiguousarray(self._transform(samples))

        size = hop * (frames_per_block or max(1, audio.SAMPLES_PER_BLOCK // hop))
        resampled = audio.resample(blocks, rate, self.settings.rate)
        return map_blocks(transform, chunks(resampled, size, context=reach))

    def _read_array(self, recording: Recording) -> "FeatureStream":
        array, expected = FrameArray(recording.path), (self.settings.bands, self.settings.planes)
        if array.frame_shape != expected:
            raise InputError(
                f"{recording.path}: has frames of {array.frame_shape}, not {expected}; "
                "save every array as frames x bands (x planes), with the same bands and planes"
            )
        frames = _MeasuredBlocks(array.blocks(), self.settings.hop)
        return FeatureStream(recording, frames, frames)


def read_measured(
    recording: Recording,
    transform: Callable[[Iterable[np.ndarray], int], Iterator[np.ndarray]],
    allow_truncated: bool,
) -> "FeatureStream":
    """Return the frames that `transform` makes of the recording's samples and their rate."""
    info, blocks = audio.read_audio(recording.path, allow_truncated=allow_truncated)
    samples = _MeasuredBlocks(blocks, Fraction(1, info.rate))
    described = replace(recording, channels=info.channels, rate=info.rate)
    return FeatureStream(described, samples, transform(samples, info.rate))


def _checked_transform(settings: FeatureSettings, banks: Sequence[np.ndarray]) -> Transform:
    """Return the transform after trying it on one frame, since a stored model may be damaged."""
    shape = (max(settings.channels, 1), settings.hop_samples + 2 * margin(settings))
    with suppress(ValueError, IndexError, ZeroDivisionError):
        transform = stored_feature(settings).transform(settings, banks)
        if transform(np.zeros(shape, np.float32)).shape == (1, settings.bands, settings.planes):
            return transform
    raise InputError("the model is damaged (its feature settings disagree); train it again")


class _MeasuredBlocks:
    """Passes blocks on, while it measures their duration and fingerprints their content."""

    def __init__(self, blocks: Iterable[np.ndarray], seconds_per_row: Fraction) -> None:
        self._blocks, self._seconds_per_row = blocks, seconds_per_row
        self.duration, self.content = Fraction(0), xxh3_128()

    def __iter__(self) -> Iterator[np.ndarray]:
        for block in self._blocks:
            self.duration += len(block) * self._seconds_per_row
            self.content.update(block.data)
            yield block


class FeatureStream:
    """One pass over a recording: take all of `frames`, and then ask for `recording()`."""

    def __init__(
        self, recording: Recording, measured: _MeasuredBlocks, frames: Iterable[np.ndarray]
    ) -> None:
        self._recording, self._measured, self.frames = recording, measured, frames
        self.channels = recording.channels

    def recording(self) -> Recording:
        """Return the recording with its duration, and with a fingerprint of its samples."""
        fingerprint = self._measured.content.hexdigest()
        return replace(self._recording, duration=self._measured.duration, fingerprint=fingerprint)
