"""Batches of waveform windows with one target each. They are cut and mixed as they are needed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sedtool.core.blocks import cut
from sedtool.core.spans import ranges
from sedtool.recipes.schema import Windowed
from sedtool.sampling.corpus import Clip, Corpus
from sedtool.sampling.sequences import Batch

ALONE = -1  # In place of the window that is added to another.


@dataclass(frozen=True)
class Windows:
    """A window has every class that sounds anywhere in it.

    With `located`, windows without events are dropped, and the target is (classes, 3): azimuth,
    elevation, and whether the class is there. With `reordered`, each window's channels come in an
    order that is drawn anew every time.
    """

    corpus: Corpus
    settings: Windowed
    located: bool = False
    reordered: bool = False

    @property
    def frames(self) -> int:
        return self.settings.frames(self.settings.window, self.corpus.features)

    @property
    def samples(self) -> int:
        return self.frames * self.corpus.features.bands

    @property
    def steps(self) -> int:
        windows = len(self._places) + self._mixtures
        return math.ceil(windows * self.settings.share / self.settings.batch)

    @property
    def presence(self) -> np.ndarray:
        """The share of the windows that each class is in."""
        return self._places["target"][..., -1].mean(axis=0)

    @cached_property
    def normaliser(self) -> tuple[np.ndarray, np.ndarray]:
        """One gain for everything, so that the channels' differences stay and windows add up."""
        mean, spread = self.corpus.normaliser
        return np.zeros_like(mean), np.full_like(mean, np.sqrt(np.mean(mean**2 + spread**2)))

    def __call__(self, rng: np.random.Generator) -> Iterator[Batch]:
        plain = np.column_stack([np.arange(len(self._places)), np.full(len(self._places), ALONE)])
        shuffled = rng.permutation(np.concatenate([plain, self._pairs(rng)]))
        # The last batch is filled up from the first, so that every step has one shape.
        for pairs in np.resize(shuffled, (self.steps, self.settings.batch, 2)):
            yield self._batch(pairs, rng)

    @cached_property
    def _places(self) -> np.ndarray:
        places = np.concatenate([self._places_in(*each) for each in enumerate(self.corpus.clips)])
        return places[places["target"][..., -1].any(axis=1)] if self.located else places

    def _places_in(self, number: int, clip: Clip) -> np.ndarray:
        features, events = self.corpus.features, clip.events
        step = max(1, round(self.settings.window * self.settings.training_step * features.rate))
        starts = np.arange(0, max(len(clip.frames) * features.bands - self.samples, 0) + 1, step)
        shape = (len(self.corpus.classes), 3 if self.located else 1)
        places = np.zeros(len(starts), [("clip", int), ("start", int), ("target", "f4", shape)])
        places["clip"], places["start"] = number, starts

        onset, offset = (np.round(times * features.rate) for times in (events.onset, events.offset))
        first = np.searchsorted(starts + self.samples, onset, side="right")
        row, window = ranges(first, np.searchsorted(starts, offset))
        angles: list = [events.azimuth, events.elevation] if self.located else []
        targets = np.column_stack([*angles, np.ones(len(events))])
        places["target"][window, events.label[row]] = targets[row]
        return places

    @cached_property
    def _single(self) -> tuple[np.ndarray, np.ndarray]:
        """The windows that hold exactly one class, and that class, sorted by it."""
        present = self._places["target"][..., -1]
        windows = np.flatnonzero(present.sum(axis=1) == 1)
        labels = present[windows].argmax(axis=1)
        order = labels.argsort(kind="stable")
        return windows[order], labels[order]

    @property
    def _mixtures(self) -> int:
        possible = len(np.unique(self._single[1])) > 1
        return round(self.settings.extra_overlap * len(self._places)) * possible

    def _pairs(self, rng: np.random.Generator) -> np.ndarray:
        windows, labels = self._single
        one = rng.integers(max(len(windows), 1), size=self._mixtures)
        # The other is drawn from all that lie outside the stretch of the first one's class.
        start, stop = (np.searchsorted(labels, labels[one], side) for side in ("left", "right"))
        other = (stop + rng.integers(len(windows) - (stop - start))) % max(len(windows), 1)
        return np.column_stack([windows[one], windows[other]])

    def _batch(self, pairs: np.ndarray, rng: np.random.Generator) -> Batch:
        features = self.corpus.features
        samples = np.zeros((len(pairs), self.samples, features.planes), np.float32)
        targets = np.zeros((len(pairs), 1, *self._places["target"].shape[1:]), np.float32)
        for row, column in np.argwhere(pairs != ALONE).tolist():
            clip, start, target = self._places[pairs[row, column]]
            first, skip = divmod(start, features.bands)
            stretch = self.corpus.clips[clip].frames[first : first + self.frames + 1]
            window = cut(stretch.reshape(-1, features.planes), skip, skip + self.samples)
            samples[row] += (
                window[:, rng.permutation(features.planes)] if self.reordered else window
            )
            targets[row] += target
        samples /= self.normaliser[1].flat[0]
        frames = samples.reshape(len(pairs), self.frames, features.bands, features.planes)
        return frames, {"direction": targets} if self.located else {"activity": targets[..., 0]}
