"""Batches of normalised stretches of frames, with a target for every frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sedtool.core.blocks import cut
from sedtool.sampling.corpus import Corpus, LabelledClip

# A network's inputs, and its targets by the name of the output.
TrainingBatch = tuple[np.ndarray | dict[str, np.ndarray], dict[str, np.ndarray]]
UNKNOWN = -1  # the target of a class where the labels leave it open


@dataclass(frozen=True)
class SequenceBatches:
    """An epoch covers all checked time once, cut at other places each time."""

    corpus: Corpus
    length: int
    batch: int
    context: int = 0  # further frames on each side of the input

    @property
    def steps(self) -> int:
        count = sum(
            math.ceil((stop - first) / self.length) for _, first, stop in self.corpus.stretches
        )
        return math.ceil(count / self.batch)

    def __call__(self, rng: np.random.Generator) -> Iterator[TrainingBatch]:
        places = []
        for number, first, stop in self.corpus.stretches.tolist():
            starts = np.arange(first, stop, self.length)
            starts += rng.integers(self.length) - self.length // 2
            # A stretch that is shorter than a sequence may lie anywhere in it.
            starts = starts.clip(*sorted([first, stop - self.length]))
            starts = starts.clip(0, max(len(self.corpus.clips[number].frames) - self.length, 0))
            places.append(np.column_stack([np.full(len(starts), number), starts]))
        shuffled = rng.permutation(np.concatenate(places))
        # The last batch is filled up from the first, so that every step has one shape.
        for batch in np.resize(shuffled, (self.steps, self.batch, 2)).tolist():
            examples = [self._example(self.corpus.clips[number], first) for number, first in batch]
            frames, active = map(np.stack, zip(*examples, strict=True))
            yield frames, {"activity": active}

    def _example(self, clip: LabelledClip, first: int) -> tuple[np.ndarray, np.ndarray]:
        mean, scale = self.corpus.normaliser
        start, stop = first - self.context, first + self.length + self.context
        frames = (clip.frames[max(start, 0) : stop] - mean) / scale
        cells = self.corpus.features.grid, first, self.length
        active = np.where(clip.known(*cells), clip.coverage(*cells) > 0, UNKNOWN)
        return cut(frames, min(start, 0), stop - max(start, 0)), active.astype(np.float32)
