"""Batches of waveform windows with one target each. They are cut and mixed as they are needed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import soxr

from sedtool.core.blocks import cut
from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.spans import ranges
from sedtool.recipes.schema import WindowedRecipe
from sedtool.sampling.corpus import Corpus, LabelledClip
from sedtool.sampling.sequences import UNKNOWN, TrainingBatch
from sedtool.sampling.symmetries import channel_swaps

ALONE = -1  # stands for the second window of a pair where nothing is added to the first


@dataclass(frozen=True)
class WindowBatches:
    """A window has every class that sounds anywhere in it.

    Any other class is `UNKNOWN` unless all of the window was checked for it.

    With `located`, windows without events are dropped, and the target is (classes, 3): azimuth,
    elevation, and whether the class sounds there, from one direction at a time.
    """

    corpus: Corpus
    settings: WindowedRecipe
    located: bool = False

    @cached_property
    def frames(self) -> int:
        return self.settings.frames(self.settings.window, self.corpus.features)

    @cached_property
    def samples(self) -> int:
        return self.frames * self.corpus.features.bands

    @property
    def steps(self) -> int:
        windows = (len(self._places) + self._mixtures) * self.settings.repeats
        return math.ceil(windows * self.settings.share / self.settings.batch)

    @property
    def presence(self) -> np.ndarray:
        """The share of the windows that each class is in, of those where that is known."""
        targets = self._places["target"][..., -1]
        return (targets > 0).sum(axis=0) / (targets != UNKNOWN).sum(axis=0).clip(min=1)

    @cached_property
    def normaliser(self) -> tuple[np.ndarray, np.ndarray]:
        """A mean of zero and one scale, so that level differences stay and windows can be added."""
        mean, spread = self.corpus.normaliser
        return np.zeros_like(mean), np.full_like(mean, np.sqrt(np.mean(mean**2 + spread**2)))

    def __call__(self, rng: np.random.Generator) -> Iterator[TrainingBatch]:
        plain = np.column_stack([np.arange(len(self._places)), np.full(len(self._places), ALONE)])
        rounds = range(math.ceil(self.settings.repeats * self.settings.share))
        shuffled = [rng.permutation(np.concatenate([plain, self._pairs(rng)])) for _ in rounds]
        # The last batch is filled up from the first, so that every step has one shape.
        for pairs in np.resize(np.concatenate(shuffled), (self.steps, self.settings.batch, 2)):
            yield self._batch(pairs, rng)

    @cached_property
    def _places(self) -> np.ndarray:
        """A record for each window: its clip, its first sample and its target."""
        places = np.concatenate([self._places_in(*each) for each in enumerate(self.corpus.clips)])
        useless = 0 if self.located else UNKNOWN
        return places[(places["target"][..., -1] != useless).any(axis=1)]

    def _places_in(self, number: int, clip: LabelledClip) -> np.ndarray:
        features, events = self.corpus.features, clip.events
        step = max(1, round(self.settings.window * self.settings.training_step * features.rate))
        starts = np.arange(0, max(len(clip.frames) * features.bands - self.samples, 0) + 1, step)
        shape = (len(self.corpus.classes), 3 if self.located else 1)
        fields = [("clip", int), ("start", int), ("target", "f4", shape), ("masked", bool)]
        places = np.zeros(len(starts), fields)
        places["clip"], places["start"] = number, starts

        def touched(onset: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Return each pair of an interval and a window that meet, the longest meeting last."""
            onset, offset = np.round(onset * features.rate), np.round(offset * features.rate)
            ends = starts + self.samples
            row, window = ranges(ends.searchsorted(onset, "right"), starts.searchsorted(offset))
            shared = np.minimum(offset[row], ends[window]) - np.maximum(onset[row], starts[window])
            order = shared.argsort(kind="stable")
            return row[order], window[order]

        if not self.located:
            row, window = touched(clip.unknown.start, clip.unknown.stop)
            places["target"][window, clip.unknown.group[row]] = UNKNOWN
        # Of the steps of a moving source, the one that fills most of the window gives the target.
        row, window = touched(events.onset, events.offset)
        angles: list = [events.azimuth, events.elevation] if self.located else []
        targets = np.column_stack([*angles, np.ones(len(events))])
        places["target"][window, events.label[row]] = targets[row]
        if self.located:
            row, window = touched(clip.ambiguous.start, clip.ambiguous.stop)
            places["target"][window, clip.ambiguous.group[row]] = 0
            places["masked"][window] = True
        return places

    @cached_property
    def _single_class(self) -> tuple[np.ndarray, np.ndarray]:
        """The windows that hold exactly one class, and that class, sorted by it."""
        present = self._places["target"][..., -1]
        windows = np.flatnonzero(((present > 0).sum(axis=1) == 1) & ~self._places["masked"])
        labels = present[windows].argmax(axis=1)
        order = labels.argsort(kind="stable")
        return windows[order], labels[order]

    @property
    def _mixtures(self) -> int:
        """How many sums of two windows go with each showing of the plain ones."""
        if len(np.unique(self._single_class[1])) < 2:
            return 0
        return round(self.settings.extra_overlap * len(self._places))

    def _pairs(self, rng: np.random.Generator) -> np.ndarray:
        """Return the pairs of windows to add up, each of two different classes."""
        windows, labels = self._single_class
        one = rng.integers(max(len(windows), 1), size=self._mixtures)
        # The windows are sorted by class, so skipping that class's range gives another class.
        start, stop = (np.searchsorted(labels, labels[one], side) for side in ("left", "right"))
        other = (stop + rng.integers(len(windows) - (stop - start))) % max(len(windows), 1)
        return np.column_stack([windows[one], windows[other]])

    def _batch(self, pairs: np.ndarray, rng: np.random.Generator) -> TrainingBatch:
        features = self.corpus.features
        samples = np.zeros((len(pairs), self.samples, features.planes), np.float32)
        targets = np.zeros((len(pairs), 1, *self._places["target"].shape[1:]), np.float32)
        for row, column in np.argwhere(pairs != ALONE).tolist():
            clip, start, target, _ = self._places[pairs[row, column]]
            window, target = self._varied(self._window(clip, start, rng), target, rng)
            samples[row] += window
            if self.located or not column:
                targets[row] += target
            else:  # What is present in either is present, and else unknown if it is in either.
                both = np.stack([targets[row, 0], target])
                targets[row] = np.where(both.max(axis=0) > 0, 1, both.min(axis=0))
        samples /= self.normaliser[1].flat[0]
        frames = samples.reshape(len(pairs), self.frames, features.bands, features.planes)
        return frames, {"direction": targets} if self.located else {"activity": targets[..., 0]}

    def _window(self, clip: int, start: int, rng: np.random.Generator) -> np.ndarray:
        """Return (samples, channels). With `stretch`, it is played faster or more slowly."""
        features, stretch = self.corpus.features, self.settings.stretch
        length = round(self.samples * math.exp(rng.uniform(-stretch, stretch)))
        start += (self.samples - length) // 2
        first = max(start, 0) // features.bands
        frames = self.corpus.clips[clip].frames[first : (start + length) // features.bands + 1]
        skip = start - first * features.bands
        window = cut(frames.reshape(-1, features.planes), skip, skip + length)
        if length == self.samples:
            return window
        return cut(soxr.resample(window, length, self.samples, "QQ"), 0, self.samples)

    @cached_property
    def _swaps(self) -> list[tuple[np.ndarray, list[int]]]:
        return channel_swaps(self.corpus.features)

    def _varied(
        self, window: np.ndarray, target: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a window at another level and in another channel order, and its target."""
        if gain := self.settings.gain:
            window = window * 10 ** (rng.uniform(-gain, gain) / 20)
        if self.settings.channel_orders and not self.located:
            return window.take(rng.permutation(window.shape[1]), axis=1), target
        if self.settings.channel_orders and self._swaps:
            turn, moved = self._swaps[rng.integers(len(self._swaps))]
            azimuth, elevation = to_angles(to_vectors(target[:, 0], target[:, 1]) @ turn)
            azimuth = (azimuth.round(3) + 180) % 360 - 180  # Straight behind has one value.
            turned = np.column_stack([azimuth, elevation, target[:, 2]]) * target[:, 2:]
            return window.take(np.argsort(moved), axis=1), turned
        return window, target
