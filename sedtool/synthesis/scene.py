"""One soundscape: what plays when, from where and how loud."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import Event
from sedtool.synthesis.motion import Trajectory, circling
from sedtool.synthesis.responses import Responses, apply_response
from sedtool.synthesis.settings import SynthSettings
from sedtool.synthesis.sources import SourceClip
from sedtool.synthesis.trimming import TrimmedSound

BACKGROUND_DBFS = (-52, -44)
PEAK = 0.99
CELLS_PER_SECOND = 100
CLEARANCE_CELLS = 25  # between two clips of a class, so that they remain two events
ATTEMPTS = 50


@dataclass(frozen=True)
class Placement:
    """The events of one use of a clip. `located` has them in pieces, each with its direction."""

    clip: SourceClip
    snr: float
    events: list[Event]
    located: list[Event]
    never_quiet: bool


@dataclass(frozen=True)
class Mixer:
    settings: SynthSettings
    responses: Responses | None
    load: Callable[[SourceClip], TrimmedSound | None]

    def mix(
        self,
        background: np.ndarray,
        clips: Mapping[str, Sequence[SourceClip]],
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, list[Placement], int]:
        """Add clips of each class to a (samples, channels) background of unit power.

        Returns the audio, what it holds, and how many clips found no room.
        """
        audio, length = background, len(background)
        timeline = _Timeline(length, self.settings.rate, self.settings.polyphony)
        labels = list(clips)
        wanted = rng.poisson(self.settings.density * length / self.settings.rate / 60)
        drawn = [self._draw(clips[labels[i]], rng) for i in rng.integers(len(labels), size=wanted)]
        placements = []
        # Longest first, or a crowded scene would favour the classes with short clips.
        for clip, sound in sorted(drawn, key=lambda pair: -len(pair[1].samples)):
            if len(sound.samples) > length:
                first = min(rng.integers(*rng.choice(sound.spans)), len(sound.samples) - length)
                sound = sound.excerpt(first, length)
            start = timeline.book(clip.label, len(sound.samples), rng)
            if start is not None and sound.samples.any():
                placements.append(self._add(audio, clip, sound, start, rng))
        gain = 10 ** (rng.uniform(*BACKGROUND_DBFS) / 20)
        audio *= min(gain, PEAK / max(audio.max(), -audio.min()))
        return audio, placements, wanted - len(placements)

    def _draw(
        self, clips: Sequence[SourceClip], rng: np.random.Generator
    ) -> tuple[SourceClip, TrimmedSound]:
        first = int(rng.integers(len(clips)))
        for step in range(len(clips)):
            clip = clips[(first + step) % len(clips)]
            if sound := self.load(clip):
                return clip, sound
        raise InputError(
            f"{clip.path}: is silent, with no other {clip.label!r} clip to use instead"
        )

    def _add(
        self,
        audio: np.ndarray,
        clip: SourceClip,
        sound: TrimmedSound,
        start: int,
        rng: np.random.Generator,
    ) -> Placement:
        heard, latency, trajectory = self._spatialised(sound.samples, start, rng)
        snr = round(rng.uniform(*self.settings.snr), 1)
        labelled = np.concatenate([heard[first:last] for first, last in sound.spans + latency])
        gain = 10 ** (snr / 20) / np.sqrt(np.mean(np.square(labelled), dtype=np.float64))
        heard = heard[max(latency - start, 0) : len(audio) - start + latency]
        audio[max(start - latency, 0) :][: len(heard)] += np.float32(gain) * heard
        times = ((start + sound.spans) / self.settings.rate).round(6).tolist()
        pieces = [piece for span in times for piece in trajectory.pieces(*span)]
        located = [
            Event(on, off, clip.label, azimuth=az, elevation=el) for on, off, az, el in pieces
        ]
        events = [Event(on, off, clip.label) for on, off in times]
        return Placement(clip, snr, events, located, sound.never_quiet)

    def _spatialised(
        self, samples: np.ndarray, start: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, int, Trajectory]:
        """(samples, channels) as heard, how many precede the direct sound, and where it is."""
        settings, responses = self.settings, self.responses
        if responses is None:
            return samples[:, None], 0, Trajectory(0, np.zeros((1, 2)))
        index = int(rng.integers(len(responses.azimuth)))
        direction = (float(responses.azimuth[index]), float(responses.elevation[index]))
        if settings.moving and rng.random() < settings.moving:
            speed = rng.uniform(*settings.speed) * rng.choice([-1, 1])
            return circling(
                samples,
                responses,
                start=start,
                rate=settings.rate,
                direction=direction,
                speed=speed,
            )
        return *apply_response(samples, responses.at(index)), Trajectory(0, np.array([direction]))


class _Timeline:
    """How many clips, and which classes, play in each 10 ms cell of a scene."""

    def __init__(self, length: int, rate: int, polyphony: int) -> None:
        self._length, self._polyphony = length, polyphony
        self._cell = rate // CELLS_PER_SECOND
        self._playing = np.zeros(length // self._cell + 1, dtype=np.int32)
        self._by_label: dict[str, np.ndarray] = {}

    def book(self, label: str, length: int, rng: np.random.Generator) -> int | None:
        """A random start within the polyphony and clear of the class's other clips, or None."""
        taken = self._by_label.setdefault(label, np.zeros(len(self._playing), dtype=bool))
        for start in rng.integers(self._length - length + 1, size=ATTEMPTS).tolist():
            first, last = start // self._cell, (start + length - 1) // self._cell + 1
            if self._playing[first:last].max() < self._polyphony and not taken[first:last].any():
                self._playing[first:last] += 1
                taken[max(first - CLEARANCE_CELLS, 0) : last + CLEARANCE_CELLS] = True
                return start
        return None
