"""One training example of the default networks, and the ways to join two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sedtool.features.spatial import GROUP
from sedtool.sampling.sequences import UNKNOWN, TrainingBatch
from sedtool.sampling.spectra import UNIT

# A target is the share of a frame in which a class is active, or UNKNOWN, or else this: the class
# is somewhere among the frames that have this target.
TAGGED = UNKNOWN - 1


@dataclass(frozen=True)
class TrainingExample:
    levels: np.ndarray  # (planes, frames, bands), normalised
    background: float  # the level between events
    activity: np.ndarray  # (frames, classes) of targets
    cues: np.ndarray | None = None  # (frames / CUE_STEP, groups, values)
    directions: np.ndarray | None = None  # (frames / stride, classes, 3), zero where unknown
    inverse_rotation: np.ndarray | None = None  # (1, 3, 3), which undoes the array's rotation

    def louder(self, gain: float) -> "TrainingExample":
        return replace(self, levels=self.levels + float(gain), background=self.background + gain)


def mixture(first: TrainingExample, second: TrainingExample) -> TrainingExample:
    """Return both examples at once: their energies add, and their labels join."""
    parts = np.exp(UNIT * first.levels.clip(-30, 30)), np.exp(UNIT * second.levels.clip(-30, 30))
    energy = parts[0] + parts[1]
    highest = np.maximum(first.activity, second.activity)
    lowest = np.minimum(first.activity, second.activity)
    # A class is absent only where it is known to be absent from both.
    activity = np.where(highest > 0, highest, lowest)
    mixed = TrainingExample(np.log(energy) / UNIT, first.background, activity)
    if first.cues is None or second.cues is None:
        return mixed
    assert first.directions is not None and second.directions is not None
    step = energy.shape[1] // len(first.cues)
    share = _by_group(parts[1][0, ::step]) / _by_group(energy[0, ::step])
    # A class that sounds from two directions has no single one to learn.
    stride = len(first.activity) // len(first.directions)
    alone = lowest[stride // 2 :: stride, :, None] == 0
    return replace(
        mixed,
        cues=first.cues + share * (second.cues - first.cues),
        directions=(first.directions + second.directions) * alone,
        inverse_rotation=first.inverse_rotation,
    )


def interleaved(
    first: TrainingExample, second: TrainingExample, cuts: np.ndarray
) -> TrainingExample:
    """Return both examples in turns, each cut after the frames `cuts`. Directions are dropped."""
    frames = len(first.activity)
    order = np.argsort(np.tile(np.sort(cuts).searchsorted(range(frames)), 2), kind="stable")
    levels = np.concatenate([first.levels, second.levels], axis=1)[:, order]
    activity = np.concatenate([first.activity, second.activity])[order]
    return TrainingExample(levels, first.background, activity)


def _by_group(energy: np.ndarray) -> np.ndarray:
    return energy.reshape(len(energy), -1, GROUP) @ np.ones((GROUP, 1), np.float32)


def as_batch(examples: Sequence[TrainingExample]) -> TrainingBatch:
    def stack(name: str) -> np.ndarray:
        return np.stack([getattr(example, name) for example in examples], dtype=np.float32)

    inputs = {"levels": np.moveaxis(stack("levels"), 1, 3)}
    targets = {"activity": stack("activity")}
    if examples[0].cues is not None:
        inputs |= {name: stack(name) for name in ("cues", "inverse_rotation")}
        targets["direction"] = stack("directions")
    return inputs, targets
