"""Run an encoder over a stream of samples, in memory that does not grow with it."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from sedtool.core.blocks import Chunk, chunks
from sedtool.core.encoder_card import ClassesCard, EmbeddingCard, EncoderCard, EncoderInfo
from sedtool.core.errors import InputError, SedtoolError
from sedtool.core.grid import TimeGrid
from sedtool.encoders.class_names import ClassNames
from sedtool.encoders.files import EncoderFile
from sedtool.encoders.front_end import log_mel_front_end
from sedtool.execution.threads import map_blocks
from sedtool.io.audio.decoding import mixed_down, resample

ArrayFunction = Callable[[np.ndarray], np.ndarray]


class PretrainedModel(Protocol):
    checksum: str

    def function(self, input: str | None, output: str) -> ArrayFunction: ...


class Encoder:
    """A frozen model with its card. Threads may share it.

    Audio is given as blocks of (samples, channels) at any rate. Frame i of a result describes
    [i * hop, (i + 1) * hop), and a recording has `grid.frames(duration)` frames.
    """

    def __init__(
        self, model: PretrainedModel, file: EncoderFile, card: EncoderCard, card_file: EncoderFile
    ) -> None:
        """`card_file` is the model's own file if the card is built in."""
        self.card, self.checksum, self.file, self.card_file = card, model.checksum, file, card_file
        self._model = model
        spectrogram = card.spectrogram
        # The last spectrogram frame of a window reaches past the window's end.
        self._overhang = spectrogram.window - spectrogram.hop if spectrogram else 0

    @property
    def paths(self) -> list[Path]:
        """The model's file and the card's."""
        return [self.file.path(), self.card_file.path()]

    @cached_property
    def info(self) -> EncoderInfo:
        """The embeddings' `grid` and `size`, and what identifies them in a stored file."""
        size, source = self._embedding_shape[1], self.file.absolute
        return EncoderInfo(card=self.card, checksum=self.checksum, source=source, size=size)

    def embeddings(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        """Yield blocks of (frames, size) on `info.grid`."""
        hop, lead, step, window = self._embedding_layout

        def embed(chunk: Chunk) -> np.ndarray:
            frames = math.ceil((chunk.stop - chunk.first) / hop)
            unused = step - frames * hop if self._embedding.window else 0
            samples = chunk.cut(chunk.first - lead, chunk.first - lead + window - unused)
            return self._embed(samples[:, 0])[:frames]

        context = max(lead, window - lead - step)
        return map_blocks(embed, chunks(self._samples(blocks, rate), step, context=context))

    @property
    def embedding_delay(self) -> float:
        """The most seconds of audio after a frame's start that its embedding has to wait for."""
        _, lead, step, window = self._embedding_layout
        return max(step + lead, window - lead) / self.card.rate

    @property
    def class_grid(self) -> TimeGrid:
        return self.card.grid(self.card.window)

    @cached_property
    def class_names(self) -> ClassNames:
        names = ClassNames(self._classes, [self.card_file, self.file])
        outputs = len(self._classify(self._probe(self.card.window)))
        if len(names.labels) != outputs:
            raise InputError(
                f"{names.file}: names {len(names.labels)} classes, but the model has {outputs}; "
                "give the list that belongs to it"
            )
        return names

    def probabilities(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        """Yield blocks of (frames, classes) on `class_grid`: a frame for each window."""
        window = self.card.samples(self.card.window)

        def classify(chunk: Chunk) -> np.ndarray:
            samples = chunk.cut(chunk.first, chunk.first + window + self._overhang)
            return self._classify(samples[:, 0])[None]

        windows = chunks(self._samples(blocks, rate), window, context=self._overhang)
        return map_blocks(classify, windows)

    def _samples(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        return resample(map(mixed_down, blocks), rate, self.card.rate)

    @property
    def _embedding(self) -> EmbeddingCard:
        if not self.card.embedding:
            raise InputError(f"{self.card_file}: has no [embedding] section; add one")
        return self.card.embedding

    @property
    def _classes(self) -> ClassesCard:
        if not self.card.classes:
            raise InputError(
                f"{self.card_file}: has no [classes] section; add one, or train a model on the "
                "embeddings with `extract --encoder`"
            )
        return self.card.classes

    @cached_property
    def _embedding_shape(self) -> tuple[int, ...]:
        """The (frames, size) that one window gives."""
        return self._embed(self._probe(self._embedding.window or self.card.window)).shape

    @cached_property
    def _embedding_layout(self) -> tuple[int, int, int, int]:
        """In samples: the hop, a window's lead before its first frame, its step, its length."""
        card, embedding = self.card, self._embedding
        hop, window = card.samples(embedding.hop), card.samples(embedding.window or card.window)
        step = self._embedding_shape[0] * hop
        if step > window:
            raise InputError(
                f"{self.card_file}: the model gives {step // hop} frames for a window, which is "
                f"too short for that many of {embedding.hop:g} s; correct `hop` or `time_axis`"
            )
        lead = (window - step) // 2
        if embedding.start is not None:
            lead = card.samples(embedding.start) + embedding.trim * hop
        return hop, lead, step, window + self._overhang

    def _embed(self, samples: np.ndarray) -> np.ndarray:
        """Return (frames, size) for one window. Any other axis of the tensor is averaged."""
        card = self._embedding
        with self._blaming_the_card():
            values = self._embedding_function(samples)
            if card.time_axis is None:
                values = np.moveaxis(values, card.channel_axis, 0)[None]
            else:
                values = np.moveaxis(values, (card.time_axis, card.channel_axis), (0, 1))
            if len(values) <= 2 * card.trim:
                raise ValueError(f"`trim` leaves none of its {len(values)} frames")
            kept = values[card.trim : len(values) - card.trim]
            return kept.reshape(*kept.shape[:2], -1).mean(axis=2, dtype=np.float32)

    def _classify(self, samples: np.ndarray) -> np.ndarray:
        activation = self._classes.activation
        with self._blaming_the_card():
            values = self._class_function(samples)
            values = values.reshape(-1, values.shape[-1])
            if activation == "sigmoid":
                values = 1 / (1 + np.exp(-values.clip(min=-80)))
            elif activation == "softmax":
                values = np.exp(values - values.max(axis=1, keepdims=True))
                values /= values.sum(axis=1, keepdims=True)
            elif values.min() < 0 or values.max() > 1:
                raise ValueError("its values are no probabilities; correct `activation`")
            return values.mean(axis=0, dtype=np.float32)

    @cached_property
    def _embedding_function(self) -> ArrayFunction:
        return self._function(self._embedding.tensor)

    @cached_property
    def _class_function(self) -> ArrayFunction:
        return self._function(self._classes.tensor)

    def _function(self, tensor: str) -> ArrayFunction:
        """Return the function from a window of samples to that tensor."""
        card, model = self.card, self._model.function(self.card.input, tensor)
        front_end = card.spectrogram and log_mel_front_end(card.spectrogram, card.rate)

        def run(samples: np.ndarray) -> np.ndarray:
            values = model(front_end(samples) if front_end else samples)
            if not np.isfinite(values).all():
                raise ValueError("it gives values that are not numbers")
            return values

        return run

    def _probe(self, seconds: float) -> np.ndarray:
        """Return a window of a tone, on which to try the model."""
        return np.sin(np.arange(self.card.samples(seconds) + self._overhang, dtype=np.float32)) / 8

    @contextmanager
    def _blaming_the_card(self) -> Iterator[None]:
        try:
            yield
        except SedtoolError:
            raise
        except Exception as error:  # The runtimes' errors have no common root.
            reason = " ".join(str(error).split())
            raise InputError(
                f"{self.card_file}: the card does not fit {Path(self.file.name).name} ({reason}); "
                "correct the card"
            ) from error
