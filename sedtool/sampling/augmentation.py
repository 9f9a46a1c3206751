"""Batches of random stretches, each changed as another source, room or microphone might have."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sedtool.core.background import SPAN
from sedtool.features.spatial import GROUP, cues
from sedtool.recipes.schema import DetectorRecipe, LocatorRecipe
from sedtool.sampling.sequences import TrainingBatch
from sedtool.sampling.spectra import UNIT, Spectra
from sedtool.sampling.symmetries import Symmetry, symmetries

DECIBEL = np.log(10) / 10 / UNIT
MIX_SPREAD = 6 * DECIBEL  # between the two backgrounds of a mixture
MOST_LEVELLING = 15 * DECIBEL  # since a background may be digital silence
RIPPLES = 6  # of the equaliser
CUE_STEP = 2  # The direction network reads every second frame.


@dataclass(frozen=True)
class TrainingExample:
    levels: np.ndarray  # (planes, frames, bands), normalised
    background: np.ndarray  # (planes, 1, bands)
    activity: np.ndarray  # (frames, classes)
    cues: np.ndarray | None = None  # (frames / CUE_STEP, groups, values)
    directions: np.ndarray | None = None  # (frames / stride, classes, 3), zero where unknown
    unturn: np.ndarray | None = None  # (1, 3, 3), from the turned array back to `directions`


class Augmented:
    def __init__(self, spectra: Spectra, settings: DetectorRecipe) -> None:
        self._spectra, self._settings, self._corpus = spectra, settings, spectra.corpus
        self._ends = np.cumsum([len(clip.frames) for clip in self._corpus.clips])
        events, grid = self._corpus.events, self._corpus.features.grid
        self._spans = grid.position([events.onset, events.offset]).T
        self._rows = [np.flatnonzero(events.label == label) for label in np.unique(events.label)]
        bands, ripples = self._corpus.features.bands, np.arange(1, RIPPLES + 1)[:, None]
        self._ripples = np.cos(np.pi * ripples * (np.arange(bands) + 0.5) / bands) / ripples**0.5
        self._symmetries = []
        if isinstance(settings, LocatorRecipe):
            known = symmetries(self._corpus.features)[: None if settings.symmetries else 1]
            # `cues` as a matrix, so that one product picks them out of frames and turns them.
            values = GROUP * self._corpus.features.planes
            picking = cues(np.eye(values).reshape(values, GROUP, -1))[:, 0]
            self._symmetries = [(turn, (picking @ moved).astype("f4")) for turn, moved in known]

    def __call__(self, rng: np.random.Generator) -> Iterator[TrainingBatch]:
        for _ in range(self._settings.steps):
            yield _stacked([self._example(rng) for _ in range(self._settings.batch)])

    def _example(self, rng: np.random.Generator) -> TrainingExample:
        symmetries = self._symmetries
        symmetry = symmetries[rng.integers(len(symmetries))] if symmetries else None
        example = self._source(rng, symmetry)
        if rng.random() < self._settings.mix:
            other = self._source(rng, symmetry)
            apart = float(example.background.mean() - other.background.mean())
            gain = np.clip(apart, -MOST_LEVELLING, MOST_LEVELLING) + rng.uniform(-1, 1) * MIX_SPREAD
            example = mixture(example, _louder(other, gain))
        return _louder(example, rng.uniform(-1, 1) * self._settings.gain * DECIBEL)

    def _place(self, rng: np.random.Generator) -> tuple[int, int]:
        """A clip and a frame: anywhere, or in an event of a class that is drawn first."""
        if rng.random() < self._settings.balance:
            rows = self._rows[rng.integers(len(self._rows))]
            row = rows[rng.integers(len(rows))]
            return self._corpus.events.recording[row], int(rng.uniform(*self._spans[row]))
        position = int(rng.integers(self._ends[-1]))
        number = int(np.searchsorted(self._ends, position, side="right"))
        return number, position - self._ends[number] + len(self._corpus.clips[number].frames)

    def _source(self, rng: np.random.Generator, symmetry: Symmetry | None) -> TrainingExample:
        settings, planes = self._settings, self._spectra.planes
        number, anchor = self._place(rng)
        clip, grid = self._corpus.clips[number], self._corpus.features.grid
        speed = np.exp(rng.uniform(-1, 1) * settings.stretch)
        picks = (np.arange(settings.sequence) * speed).astype(np.intp)
        length = min(picks[-1] + 1, len(clip.frames))
        first = min(max(anchor - int(rng.integers(length)), 0), len(clip.frames) - length)
        picks %= length  # A short recording repeats.

        frames = clip.frames[first : first + length]
        mean, scale = (values[:, :planes].T[:, None] for values in self._spectra.normaliser)
        levels = (np.moveaxis(frames[..., :planes], 2, 0)[:, picks] - mean) / scale
        background = self._spectra.backgrounds[number][(first + length // 2) // SPAN].T[:, None]
        activity = clip.coverage(grid, first, length)[picks]
        example = TrainingExample(*self._coloured(levels, background, rng), activity)
        if symmetry is None:
            return example
        turn, turned_cues = symmetry
        read = frames[picks[:: min(CUE_STEP, settings.stride)]]
        values = read.reshape(-1, len(turned_cues)) @ turned_cues
        centres = slice(settings.stride // 2, None, settings.stride)
        vectors = clip.directions(grid, first, length)[picks[centres]]
        turned = values.reshape(len(read), -1, values.shape[1])
        return replace(example, cues=turned, directions=vectors, unturn=turn.T[None])

    def _coloured(
        self, levels: np.ndarray, background: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """With another dynamic range and, in a spectrum, another pitch and timbre."""
        settings, bands = self._settings, levels.shape[2]
        rise = (levels - background) * float(np.exp(rng.uniform(-1, 1) * settings.contrast))
        if self._spectra.ordered:
            shift = round(rng.uniform(-1, 1) * settings.shift * bands)
            source = (np.arange(bands) + shift).clip(0, bands - 1)
            curve = rng.normal(0, settings.equaliser * DECIBEL, RIPPLES) @ self._ripples
            rise, background = rise[..., source], background[..., source] + curve.astype(np.float32)
        return rise + background, background


def mixture(first: TrainingExample, second: TrainingExample) -> TrainingExample:
    """Both at once: energies add, and the labels join."""
    parts = np.exp(UNIT * first.levels.clip(-30, 30)), np.exp(UNIT * second.levels.clip(-30, 30))
    energy = parts[0] + parts[1]
    mixed = TrainingExample(
        np.log(energy) / UNIT,
        np.logaddexp(UNIT * first.background, UNIT * second.background) / UNIT,
        np.maximum(first.activity, second.activity),
    )
    if first.cues is None or second.cues is None:
        return mixed
    assert first.directions is not None and second.directions is not None
    step = energy.shape[1] // len(first.cues)
    share = _by_group(parts[1][0, ::step]) / _by_group(energy[0, ::step])
    # A class that sounds from two directions has no single one to learn.
    stride = len(first.activity) // len(first.directions)
    alone = np.minimum(first.activity, second.activity)[stride // 2 :: stride, :, None] == 0
    return replace(
        mixed,
        cues=first.cues + share * (second.cues - first.cues),
        directions=(first.directions + second.directions) * alone,
        unturn=first.unturn,
    )


def _by_group(energy: np.ndarray) -> np.ndarray:
    return energy.reshape(len(energy), -1, GROUP) @ np.ones((GROUP, 1), np.float32)


def _louder(example: TrainingExample, gain: float) -> TrainingExample:
    gain = float(gain)
    return replace(example, levels=example.levels + gain, background=example.background + gain)


def _stacked(examples: list[TrainingExample]) -> TrainingBatch:
    def stack(name: str) -> np.ndarray:
        return np.stack([getattr(example, name) for example in examples], dtype=np.float32)

    inputs = {name: np.moveaxis(stack(name), 1, 3) for name in ("levels", "background")}
    targets = {"activity": stack("activity")}
    if examples[0].cues is not None:
        inputs |= {name: stack(name) for name in ("cues", "unturn")}
        targets["direction"] = stack("directions")
    return inputs, targets
