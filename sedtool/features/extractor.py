"""Turn a recording into a stream of feature blocks, in memory that does not grow with it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
from xxhash import xxh3_128

from sedtool.core.blocks import Chunk, chunks
from sedtool.core.errors import InputError
from sedtool.core.recording import Recording
from sedtool.core.settings import FeatureSettings
from sedtool.execution.threads import map_blocks
from sedtool.features.catalogue import ARRAY, stored_feature
from sedtool.features.feature import Transform
from sedtool.features.spectrum import margin
from sedtool.io.audio import decoding as audio
from sedtool.io.audio.frame_arrays import FrameArray


class Extractor:
    def __init__(self, settings: FeatureSettings, banks: Sequence[np.ndarray]) -> None:
        self.settings, self.banks = settings, banks
        if settings.name != ARRAY:
            self._transform = _tried_transform(settings, banks)

    def __reduce__(self) -> tuple:
        return Extractor, (self.settings, self.banks)

    def check(self, recording: Recording) -> None:
        """Refuse what the file's header shows to be unusable."""
        if self.settings.name == ARRAY:
            self._read_array(recording)
        else:
            self.check_channels(recording.path, audio.probe(recording.path).channels)

    def read(self, recording: Recording) -> "Reading":
        """The frames are computed as they are asked for."""
        if self.settings.name == ARRAY:
            return self._read_array(recording)
        info, blocks = audio.read_audio(recording.path)
        self.check_channels(recording.path, info.channels)
        samples = _Tally(blocks, Fraction(1, info.rate))
        return Reading(
            replace(recording, channels=info.channels), samples, self.frames(samples, info.rate)
        )

    def check_channels(self, source: str, channels: int) -> None:
        if self.settings.channels not in (0, channels):
            raise InputError(
                f"{source}: has {channels} channel(s), but these {self.settings.name} features "
                f"need {self.settings.channels}; give recordings with that many, or train on "
                "--feature logmel, which takes any number"
            )

    def frames(
        self, blocks: Iterable[np.ndarray], rate: int, *, frames_a_block: int | None = None
    ) -> Iterator[np.ndarray]:
        """From blocks of (samples, channels) at `rate` to blocks of (frames, bands, planes)."""
        hop, reach = self.settings.hop_samples, margin(self.settings)
        if self.settings.channels == 0 and stored_feature(self.settings).mixed_down:
            blocks = map(audio.mixed_down, blocks)

        def transform(chunk: Chunk) -> np.ndarray:
            whole_frames = chunk.stop + -chunk.stop % hop
            samples = np.ascontiguousarray(chunk.cut(chunk.first - reach, whole_frames + reach).T)
            return np.ascontiguousarray(self._transform(samples))

        size = hop * (frames_a_block or max(1, audio.SAMPLES_A_BLOCK // hop))
        resampled = audio.resample(blocks, rate, self.settings.rate)
        return map_blocks(transform, chunks(resampled, size, context=reach))

    def _read_array(self, recording: Recording) -> "Reading":
        array, expected = FrameArray(recording.path), (self.settings.bands, self.settings.planes)
        if array.frame_shape != expected:
            raise InputError(
                f"{recording.path}: has frames of {array.frame_shape}, not {expected}; "
                "save every array as frames x bands (x planes), with the same bands and planes"
            )
        frames = _Tally(array.blocks(), self.settings.hop)
        return Reading(recording, frames, frames)


def _tried_transform(settings: FeatureSettings, banks: Sequence[np.ndarray]) -> Transform:
    """Settings and banks may come from a stranger's model, so they compute one frame on trial."""
    shape = (max(settings.channels, 1), settings.hop_samples + 2 * margin(settings))
    with suppress(ValueError, IndexError, ZeroDivisionError):
        transform = stored_feature(settings).transform(settings, banks)
        if transform(np.zeros(shape, np.float32)).shape == (1, settings.bands, settings.planes):
            return transform
    raise InputError("the model is damaged (its feature settings disagree); train it again")


class _Tally:
    """Passes blocks on, while it measures their duration and fingerprints their content."""

    def __init__(self, blocks: Iterable[np.ndarray], seconds_a_row: Fraction) -> None:
        self._blocks, self._seconds_a_row = blocks, seconds_a_row
        self.duration, self.content = Fraction(0), xxh3_128()

    def __iter__(self) -> Iterator[np.ndarray]:
        for block in self._blocks:
            self.duration += len(block) * self._seconds_a_row
            self.content.update(block.data)
            yield block


class Reading:
    """One pass over a recording: take all of `frames`, and then ask for `recording()`."""

    def __init__(self, recording: Recording, tally: _Tally, frames: Iterable[np.ndarray]) -> None:
        self._recording, self._tally, self.frames = recording, tally, frames

    def recording(self) -> Recording:
        """With its duration, and a fingerprint that survives renaming and lossless recoding."""
        fingerprint = self._tally.content.hexdigest()
        return replace(self._recording, duration=self._tally.duration, fingerprint=fingerprint)
