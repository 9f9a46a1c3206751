"""One search: from an embedded archive and examples to each class's best finds."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import Event, EventTable
from sedtool.core.recording import Recording
from sedtool.execution.jobs import run_jobs
from sedtool.io.audio.decoding import read_span
from sedtool.io.store.embeddings import PICTURE_SHAPE
from sedtool.retrieval.archive import EmbeddedArchive
from sedtool.retrieval.embedding import Embedder
from sedtool.retrieval.examples import Example
from sedtool.retrieval.placing import PlacedSound, Placer
from sedtool.retrieval.ranking import Ranker
from sedtool.retrieval.templates import Template

SAMPLED_PLACES, STEPS_PER_PLACE = 1000, 8
LONGEST_STRETCH = 256  # steps
FRAMES = PICTURE_SHAPE[0]  # in a step
# Two renditions of a sound never have the same waveform. A clip and its source do.
COPY_CORRELATION = 0.999
# Waveforms are compared only for the few finds whose pictures match an example best.
MAX_SUSPECTS, SUSPECT_CORRELATION = 3, 0.5


class Find(NamedTuple):
    recording: int
    origin: int  # the frame of the recording from which the sound counts
    sound: PlacedSound


@dataclass(frozen=True)
class ExampleSearch:
    """`examples` are all that the user gave, and `templates` those to learn from."""

    archive: EmbeddedArchive
    embedder: Embedder
    examples: Sequence[Example]
    templates: Sequence[Template]
    jobs: int | None = None

    def best(self, top: int) -> EventTable:
        """Return the `top` finds of each class, best first."""
        archive = self.archive
        present = [t for t in self.templates if t.example.status == "present"]
        classes = sorted({str(template.example.label) for template in present})
        placers = {c: Placer([t for t in present if t.example.label == c]) for c in classes}
        sample = archive.sample(SAMPLED_PLACES, STEPS_PER_PLACE)
        ranker = Ranker.fit(sample, self.embedder.parts, self.templates, classes)
        needed = [self._steps_needed(label, present, top) for label in classes]
        shortlist = ranker.shortlist(archive, max(needed), jobs=self.jobs)
        ranker = ranker.expanded(archive, shortlist)

        def events_of(number: int) -> list[tuple[int, Event]]:
            label, steps = classes[number], np.sort(shortlist[number, : needed[number]])
            finds = list(self._finds(steps, ranker, number, placers[label]))
            finds.sort(key=lambda find: -find.sound.score)
            return self._new_events(finds, label, placers[label], top)

        found = run_jobs(events_of, range(len(classes)), jobs=self.jobs)
        return _table([row for rows in found for row in rows], archive.recordings, classes)

    def _steps_needed(self, label: str, present: Sequence[Template], top: int) -> int:
        """Return how many steps hold `top` finds, besides the examples, with some to spare."""
        length = np.median([t.length for t in present if t.example.label == label]) / FRAMES
        known = sum(example.label == label for example in self.examples)
        return math.ceil((top + known) * (3 + length)) + 100

    def _finds(
        self, steps: np.ndarray, ranker: Ranker, column: int, placer: Placer
    ) -> Iterator[Find]:
        """Yield the sounds whose best match lies in one of the steps, which are in order."""
        archive, reach = self.archive, math.ceil(placer.reach / FRAMES)
        recordings = archive.recording_at(steps)
        apart = (np.diff(steps) > 2 * reach) | (np.diff(recordings) > 0)
        apart |= np.diff((steps - archive.starts[recordings]) // LONGEST_STRETCH) > 0
        for stretch in np.split(steps, 1 + np.flatnonzero(apart)):
            recording = int(archive.recording_at(stretch[0]))
            stored, inside = archive.stored[recording], stretch - archive.starts[recording]
            first, stop = (
                max(int(inside[0]) - reach, 0),
                min(int(inside[-1]) + 1 + reach, stored.steps),
            )
            scores = ranker.scores(stored.embeddings(first, stop))[:, column]
            position = (np.arange((stop - first) * FRAMES) + 0.5) / FRAMES
            similarity = np.interp(position, np.arange(stop - first) + 0.5, scores)
            wanted = np.zeros(stop - first, bool)
            wanted[inside - first] = True
            similarity[~wanted.repeat(FRAMES)] = -np.inf
            for sound in placer.place(stored.picture(first, stop), similarity):
                yield Find(recording, first * FRAMES, sound)

    def _new_events(
        self, finds: Sequence[Find], label: str, placer: Placer, top: int
    ) -> list[tuple[int, Event]]:
        """Return the first finds that are no example, no copy of one, and no earlier find."""
        known = defaultdict(list)
        for example in self.examples:
            if example.label in (label, None) or example.is_clip:
                known[example.path].append((example.onset, example.offset))
        for path, onset, offset in self._copies(finds, placer):
            known[path].append((onset, offset))

        events, hop = [], float(self.embedder.picture_grid.hop)
        for recording, origin, sound in finds:
            onset, offset = (origin + sound.first) * hop, (origin + sound.stop) * hop
            duration = self.archive.stored[recording].duration
            onset, offset = round(onset, 4), min(round(offset, 4), math.floor(duration * 1e4) / 1e4)
            spans = known[self.archive.recordings[recording].path]
            if onset < offset and not any(a < offset - hop and onset + hop < b for a, b in spans):
                spans.append((onset, offset))
                score = round(min(max((1 + sound.score) / 2, 0), 1), 4)
                events.append((recording, Event(onset, offset, label, score)))
                if len(events) == top:
                    break
        return events

    def _copies(self, finds: Sequence[Find], placer: Placer) -> Iterator[tuple[str, float, float]]:
        """Yield the path, onset and offset of each place that an example was cut from."""
        suspects = defaultdict(list)
        for find in sorted(finds, key=lambda find: -find.sound.correlation):
            if find.sound.correlation > SUSPECT_CORRELATION:
                suspects[find.sound.template].append(find)
        hop = float(self.embedder.picture_grid.hop)
        for find in (find for group in suspects.values() for find in group[:MAX_SUSPECTS]):
            template = placer.templates[find.sound.template]
            path = self.archive.recordings[find.recording].path
            start = (find.origin + find.sound.matched) * hop
            with suppress(InputError):
                block, rate = read_span(
                    path, start - 4 * hop, start + (len(template.picture) + 4) * hop
                )
                samples = np.concatenate([[], *self.embedder.samples([block], rate)])
                if _holds_copy(samples, template.samples):
                    onset = start - template.lead * hop
                    yield path, onset, onset + template.length * hop


def _holds_copy(samples: np.ndarray, sound: np.ndarray) -> bool:
    if len(samples) < len(sound):
        return False
    size = 1 << len(samples).bit_length()
    products = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(sound, size).conj())
    energy = np.cumsum(np.r_[0, np.square(samples)])
    energy = (energy[len(sound) :] - energy[: -len(sound)]) * (sound @ sound)
    return bool((products[: len(energy)] > COPY_CORRELATION * np.sqrt(energy.clip(1e-20))).any())


def _table(
    rows: Sequence[tuple[int, Event]], recordings: Sequence[Recording], classes: Sequence[str]
) -> EventTable:
    numbers, recording = np.unique(np.array([n for n, _ in rows], np.intp), return_inverse=True)
    return EventTable(
        recordings=tuple(_usable_name(recordings[number]) for number in numbers),
        classes=tuple(classes),
        recording=recording,
        label=np.searchsorted(classes, np.array([event.label for _, event in rows], str)),
        onset=np.array([event.onset for _, event in rows]),
        offset=np.array([event.offset for _, event in rows]),
        score=np.array([event.score for _, event in rows]),
    )


def _usable_name(recording: Recording) -> str:
    """Return a name that leads to the audio from here, which one within a data set does not."""
    with suppress(OSError):
        if os.path.samefile(recording.name, recording.path):  # noqa: PTH121
            return recording.name
    path = Path(recording.path)
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()
