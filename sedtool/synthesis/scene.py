"""One soundscape: what plays when, from where and how loud."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import Event
from sedtool.synthesis.responses import Responses, apply_response
from sedtool.synthesis.sources import Clip
from sedtool.synthesis.trimming import Sound

BACKGROUND_DBFS = (-52, -44)
PEAK = 0.99
CELLS_A_SECOND = 100
CLEARANCE_CELLS = 25  # between two clips of a class, so that they remain two events
ATTEMPTS = 50


@dataclass(frozen=True)
class Placement:
    """The events that one use of a clip made."""

    clip: Clip
    snr: float
    events: list[Event]


@dataclass(frozen=True, kw_only=True)
class Mixer:
    rate: int
    density: float
    polyphony: int
    snr: tuple[float, float]
    responses: Responses | None
    load: Callable[[Clip], Sound | None]

    def mix(
        self, background: np.ndarray, clips: Mapping[str, Sequence[Clip]], rng: np.random.Generator
    ) -> tuple[np.ndarray, list[Placement], int]:
        """Add clips of each class to a (samples, channels) background of unit power.

        Returns the audio, what it holds, and how many clips found no room.
        """
        audio, length = background, len(background)
        timeline = _Timeline(length, self.rate, self.polyphony)
        labels = list(clips)
        wanted = rng.poisson(self.density * length / self.rate / 60)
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

    def _draw(self, clips: Sequence[Clip], rng: np.random.Generator) -> tuple[Clip, Sound]:
        first = int(rng.integers(len(clips)))
        for step in range(len(clips)):
            clip = clips[(first + step) % len(clips)]
            if sound := self.load(clip):
                return clip, sound
        raise InputError(
            f"{clip.path}: is silent, with no other {clip.label!r} clip to use instead"
        )

    def _add(
        self, audio: np.ndarray, clip: Clip, sound: Sound, start: int, rng: np.random.Generator
    ) -> Placement:
        heard, latency, direction = sound.samples[:, None], 0, {}
        if self.responses:
            index = int(rng.integers(len(self.responses.azimuth)))
            heard, latency = apply_response(sound.samples, self.responses.at(index))
            direction["azimuth"] = float(self.responses.azimuth[index])
            direction["elevation"] = float(self.responses.elevation[index])
        snr = round(rng.uniform(*self.snr), 1)
        labelled = np.concatenate([heard[first:last] for first, last in sound.spans + latency])
        gain = 10 ** (snr / 20) / np.sqrt(np.mean(np.square(labelled), dtype=np.float64))
        heard = heard[max(latency - start, 0) : len(audio) - start + latency]
        audio[max(start - latency, 0) :][: len(heard)] += np.float32(gain) * heard
        times = ((start + sound.spans) / self.rate).round(6).tolist()
        return Placement(clip, snr, [Event(on, off, clip.label, **direction) for on, off in times])


class _Timeline:
    """Which cells of a scene are taken."""

    def __init__(self, length: int, rate: int, polyphony: int) -> None:
        self._length, self._polyphony = length, polyphony
        self._cell = rate // CELLS_A_SECOND
        self._playing = np.zeros(length // self._cell + 1, dtype=np.int32)
        self._by_label: dict[str, np.ndarray] = {}

    def book(self, label: str, length: int, rng: np.random.Generator) -> int | None:
        """A random start with a voice to spare and no other clip of the class, if one is found."""
        own = self._by_label.setdefault(label, np.zeros(len(self._playing), dtype=bool))
        for start in rng.integers(self._length - length + 1, size=ATTEMPTS).tolist():
            first, last = start // self._cell, (start + length - 1) // self._cell + 1
            if self._playing[first:last].max() < self._polyphony and not own[first:last].any():
                self._playing[first:last] += 1
                own[max(first - CLEARANCE_CELLS, 0) : last + CLEARANCE_CELLS] = True
                return start
        return None
