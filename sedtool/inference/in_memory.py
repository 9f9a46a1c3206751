"""A model for samples that are already in memory."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.recording import Recording
from sedtool.core.system_output import Prediction
from sedtool.core.track import Track, TrackKind
from sedtool.detection.batches import detect_all
from sedtool.detection.options import DetectionOptions
from sedtool.detection.overrides import override
from sedtool.features.catalogue import ARRAY
from sedtool.features.extractor import Extractor
from sedtool.inference.ensemble import Ensemble
from sedtool.inference.models import one_run
from sedtool.io.audio.stream import SAMPLES_PER_BLOCK
from sedtool.io.store.model import Model
from sedtool.io.store.probabilities import choose_tracks

# For each type of integer samples: its value for silence, and the distance to full scale.
INTEGER_SCALES = {"uint8": (128, 2**7), "int16": (0, 2**15), "int32": (0, 2**31)}
MAX_CHANNELS = 64  # More are taken for an array that lies the other way round.


class LoadedModel:
    """Gives for arrays what `predict` and `detect` give for files. Threads may share it.

    Samples are laid out as soundfile gives them: (samples,) or (samples, channels), of floats from
    -1 to 1 or of integers at their type's full scale. They are resampled if need be.
    """

    def __init__(self, model: Model, run: int | None = None) -> None:
        if model.features.name == ARRAY:
            raise InputError(
                "the model takes arrays of features that were made elsewhere, not audio; "
                "run it on .npy files with `sedtool predict`"
            )
        model = one_run(model, run)
        self.ensemble, self._extractor = Ensemble(model), Extractor.for_model(model)
        self.tracks = choose_tracks(self.ensemble.tracks)
        if "activity" not in self.tracks:
            raise InputError("the model gives only directions; give one that detects events too")
        self.classes = self.ensemble.classes  # in the order of the columns
        self.rate = model.features.rate  # in Hz, at which samples need no resampling
        self.hop = float(self.ensemble.grid.hop)  # seconds from one frame to the next
        self.detection = self.ensemble.detection(self.ensemble.for_new_audio)

    def probabilities(self, samples: ArrayLike, rate: int) -> np.ndarray:
        """Return the probability that each class is active, as float32 of (frames, classes)."""
        return self.outputs(samples, rate)["activity"]

    def directions(self, samples: ArrayLike, rate: int) -> np.ndarray:
        """Return each class's azimuth and elevation in degrees, as (frames, classes, 2)."""
        if "direction" not in self.tracks:
            raise UsageError("the model gives no directions; train it on labels that have some")
        return self.outputs(samples, rate)["direction"]

    def events(
        self,
        samples: ArrayLike,
        rate: int,
        *,
        name: str = "samples",
        **detection: Unpack[DetectionOptions],
    ) -> EventTable:
        """Return the events, as those of a recording called `name`. It takes `detect`'s options."""
        if detection.get("long") is not None:
            raise UsageError("`long` goes with stored probabilities; drop it, or use `predict`")
        settings, grid = override(self.detection, detection, self.classes), self.ensemble.grid
        outputs = self.outputs(samples, rate)
        duration = Fraction(np.shape(samples)[0], int(rate))
        tracks = {
            kind: Track(values, grid, self.classes, kind, float(duration))
            for kind, values in outputs.items()
        }
        recording = Recording(name, "", duration=duration)
        return detect_all([Prediction(recording, tracks, settings)]).events

    def outputs(self, samples: ArrayLike, rate: int) -> dict[TrackKind, np.ndarray]:
        """Return all that the model gives, by kind, from one pass over the samples."""
        if not 0 < rate < 2**24 or rate != int(rate):
            raise UsageError(f"the rate is {rate}; give the samples' rate in Hz, such as 48000")
        samples = _by_channel(samples)
        self._extractor.check_channels("the array", samples.shape[1])
        self._extractor.check_rate("the array", int(rate))
        frames = self._extractor.frames(_float_blocks(samples), int(rate))
        embeddings = self._extractor.embeddings(_float_blocks(samples), int(rate))
        members = self.ensemble.for_new_audio
        blocks = list(self.ensemble.stream(frames, members, embeddings=embeddings))
        return {kind: np.concatenate([b[key] for b in blocks]) for kind, key in self.tracks.items()}


def _by_channel(samples: ArrayLike) -> np.ndarray:
    """Return the samples as (samples, channels), or refuse what cannot be audio."""
    array = np.asarray(samples)
    if array.ndim not in (1, 2) or not array.size or array[0].size > MAX_CHANNELS:
        raise InputError(
            f"the array has the shape {array.shape}; give (samples,) or (samples, channels), "
            f"with at least one sample and at most {MAX_CHANNELS} channels"
        )
    if array.dtype.kind != "f" and array.dtype.name not in INTEGER_SCALES:
        raise InputError(
            f"the array has the type {array.dtype}; give floats from -1 to 1, int16 or int32"
        )
    return array.reshape(len(array), -1)


def _float_blocks(samples: np.ndarray) -> Iterator[np.ndarray]:
    silence, full_scale = INTEGER_SCALES.get(samples.dtype.name, (0, 1))
    for first in range(0, len(samples), SAMPLES_PER_BLOCK):
        block = samples[first : first + SAMPLES_PER_BLOCK].astype(np.float32, order="C")
        if not np.isfinite(block).all():
            raise InputError("the array holds NaN or infinite samples; replace them with 0")
        yield (block - silence) / full_scale
