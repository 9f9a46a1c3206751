"""Batches of random excerpts, each changed as another source, room or microphone might have.

The changes start strong and fade. Early on they make the network learn general patterns. Later it
sees the recordings more as they are, and so learns whether pitch, tempo or level tell the classes
apart, and how often each class occurs.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sedtool.features.spatial import GROUP, cues
from sedtool.recipes.schema import DetectorRecipe, LocatorRecipe
from sedtool.sampling.corpus import LabelledClip
from sedtool.sampling.examples import TAGGED, TrainingExample, as_batch, interleaved, mixture
from sedtool.sampling.sequences import UNKNOWN, TrainingBatch
from sedtool.sampling.spectra import UNIT, Spectra
from sedtool.sampling.symmetries import Symmetry, symmetries

DECIBEL = np.log(10) / 10 / UNIT
MIX_SPREAD = 6 * DECIBEL  # between the two backgrounds of a mixture
MAX_LEVELLING = 15 * DECIBEL  # since a background may be digital silence
EQUALISER_TERMS = 6  # cosines over the bands
BACKGROUND_FRAMES = 32  # of an excerpt, whose lower quartile is taken as its background
FINAL_STRENGTH = 0.1
PADDED_SHARE = 0.05  # of the examples, which begin or end with digital silence
CUTS = 3  # in each of two tagged recordings that take turns
CUE_STEP = 2  # The direction network reads every second frame.


class AugmentedBatches:
    """Gives one epoch's batches when called. `start_epoch` sets how far augmentation has faded."""

    def __init__(self, spectra: Spectra, settings: DetectorRecipe) -> None:
        self._spectra, self._settings, self._corpus = spectra, settings, spectra.corpus
        self._steps_done = 0
        stretches = self._corpus.stretches
        self._stretch_ends = np.cumsum(stretches[:, 2] - stretches[:, 1])
        self._occurrences = self._occurrences_by_class()
        bands, ripples = self._corpus.features.bands, np.arange(1, EQUALISER_TERMS + 1)[:, None]
        self._ripples = np.cos(np.pi * ripples * (np.arange(bands) + 0.5) / bands) / ripples**0.5
        self._symmetries = []
        if isinstance(settings, LocatorRecipe):
            known = symmetries(self._corpus.features)[: None if settings.symmetries else 1]
            # `cues` as a matrix, so that one product picks them out of frames and turns them.
            values = GROUP * self._corpus.features.planes
            picking = cues(np.eye(values).reshape(values, GROUP, -1))[:, 0]
            self._symmetries = [
                (rotation, (picking @ moved).astype("f4")) for rotation, moved in known
            ]

    def start_epoch(self, epoch: int) -> None:
        self._steps_done = (epoch - 1) * self._settings.steps

    def __call__(self, rng: np.random.Generator) -> Iterator[TrainingBatch]:
        settings = self._settings
        for step in range(self._steps_done, self._steps_done + settings.steps):
            progress = step / (settings.epochs * settings.steps)
            strength = max(1 - settings.fade * progress, FINAL_STRENGTH)
            examples = [self._example(rng, strength) for _ in range(settings.batch)]
            if not len(self._corpus.events) and settings.batch > 1:
                # With tags alone, only a cut to another recording shows where a sound ends.
                pairs = zip(examples[::2], examples[1::2], strict=False)
                examples = [
                    interleaved(*pair, rng.integers(settings.sequence, size=CUTS)) for pair in pairs
                ]
            yield as_batch(examples)

    def _occurrences_by_class(self) -> list[np.ndarray]:
        """Return (clip, first frame, stop frame) of each event and tag, for each class with any."""
        events, clips = self._corpus.events, self._corpus.clips
        frames = self._corpus.features.grid.position([events.onset, events.offset])
        timed = np.column_stack([events.label, events.recording, *frames])
        tagged = [(c, n, 0, len(clip.frames)) for n, clip in enumerate(clips) for c in clip.tagged]
        rows = np.concatenate([timed, np.reshape(tagged, (-1, 4))])
        return [rows[rows[:, 0] == label, 1:] for label in np.unique(rows[:, 0])]

    def _example(self, rng: np.random.Generator, strength: float) -> TrainingExample:
        symmetries = self._symmetries
        symmetry = symmetries[rng.integers(len(symmetries))] if symmetries else None
        example = self._excerpt(rng, strength, symmetry)
        if rng.random() < self._settings.mix * strength:
            other = self._excerpt(rng, strength, symmetry)
            apart = np.clip(example.background - other.background, -MAX_LEVELLING, MAX_LEVELLING)
            example = mixture(example, other.louder(apart + rng.uniform(-1, 1) * MIX_SPREAD))
        example = example.louder(rng.uniform(-strength, strength) * self._settings.gain * DECIBEL)
        if rng.random() < PADDED_SHARE:
            self._pad_with_silence(example, rng)
        return example

    def _random_anchor(self, rng: np.random.Generator) -> tuple[LabelledClip, int]:
        """Draw a clip and a frame: anywhere that is labelled, or in an event of a random class."""
        if self._occurrences and rng.random() < self._settings.balance:
            rows = self._occurrences[rng.integers(len(self._occurrences))]
            number, first, stop = rows[rng.integers(len(rows))]
            return self._corpus.clips[int(number)], int(rng.uniform(first, stop))
        position = int(rng.integers(self._stretch_ends[-1]))
        row = np.searchsorted(self._stretch_ends, position, side="right")
        number, _, stop = self._corpus.stretches[row]
        return self._corpus.clips[number], position - self._stretch_ends[row] + stop

    def _excerpt(
        self, rng: np.random.Generator, strength: float, symmetry: Symmetry | None
    ) -> TrainingExample:
        settings, planes, grid = self._settings, self._spectra.planes, self._corpus.features.grid
        clip, anchor = self._random_anchor(rng)
        speed = np.exp(rng.uniform(-strength, strength) * settings.stretch)
        if clip.tagged:  # A tag may not hold for a part of its recording, so none is cut off.
            speed = max(speed, min(len(clip.frames) / settings.sequence, np.exp(settings.stretch)))
        picks = (np.arange(settings.sequence) * speed).astype(np.intp)
        length = min(picks[-1] + 1, len(clip.frames))
        first = min(max(anchor - int(rng.integers(length)), 0), len(clip.frames) - length)
        picks %= length  # A short recording repeats.

        frames = clip.frames[first : first + length]
        mean, scale = (values[:, :planes].T[:, None] for values in self._spectra.normaliser)
        levels = (np.moveaxis(frames[..., :planes], 2, 0)[:, picks] - mean) / scale
        activity = clip.coverage(grid, first, length)
        if len(clip.unknown.group):
            not_known = np.where(clip.tags, TAGGED, UNKNOWN).astype(np.float32)
            activity = np.where(clip.known(grid, first, length) > 0, activity, not_known)
        levels, background = self._with_spectral_changes(levels, rng, strength)
        example = TrainingExample(levels, background, activity[picks])
        if symmetry is None:
            return example
        rotation, rotated_cues = symmetry
        read = frames[picks[:: min(CUE_STEP, settings.stride)]]
        values = read.reshape(-1, len(rotated_cues)) @ rotated_cues
        centres = slice(settings.stride // 2, None, settings.stride)
        vectors = clip.directions(grid, first, length)[picks[centres]]
        rotated = values.reshape(len(read), -1, values.shape[1])
        return replace(example, cues=rotated, directions=vectors, inverse_rotation=rotation.T[None])

    def _with_spectral_changes(
        self, levels: np.ndarray, rng: np.random.Generator, strength: float
    ) -> tuple[np.ndarray, float]:
        """Return the levels with another dynamic range, pitch and timbre, and their background."""
        settings, bands = self._settings, levels.shape[2]
        sample = np.sort(levels[:, :: max(levels.shape[1] // BACKGROUND_FRAMES, 1)], axis=1)
        background = sample[:, None, sample.shape[1] // 4]
        contrast = float(np.exp(rng.uniform(-strength, strength) * settings.contrast))
        rise = (levels - background) * contrast
        if self._spectra.ordered:
            shift = round(rng.uniform(-strength, strength) * settings.shift * bands)
            source = (np.arange(bands) + shift).clip(0, bands - 1)
            curve = (
                rng.normal(0, strength * settings.equaliser * DECIBEL, EQUALISER_TERMS)
                @ self._ripples
            )
            rise, background = rise[..., source], background[..., source] + curve.astype(np.float32)
        return rise + background, float(background.mean())

    def _pad_with_silence(self, example: TrainingExample, rng: np.random.Generator) -> None:
        """Silence one end of the example, as editors and recorders do, so that this is no event."""
        if self._spectra.silence is None or (example.activity == TAGGED).any():
            return
        frames = len(example.activity)
        start, stop = sorted([rng.integers(frames), rng.choice([0, frames])])
        example.levels[:, start:stop] = self._spectra.silence
        example.activity[start:stop] = 0
        if example.cues is not None and example.directions is not None:
            for values in example.cues, example.directions:
                values[start * len(values) // frames : stop * len(values) // frames] = 0
