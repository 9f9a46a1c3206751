"""Seeded, labelled archives that grow in one way each: more files, longer files, more classes."""

from dataclasses import dataclass

import numpy as np
import soundfile

from tests.benchmarks.harness import WORK

EVENT_SECONDS, SLOT_SECONDS = 0.6, 2
DISTINCT_SLOTS = 997


@dataclass(frozen=True)
class Archive:
    """Each slot of two seconds holds noise and one tone, whose pitch is its class."""

    files: int
    seconds: int
    classes: int = 10
    rate: int = 22050
    channels: int = 1
    extension: str = "flac"

    @property
    def name(self):
        return "-".join(map(str, vars(self).values()))

    def written(self):
        """Its folder, in our plain layout."""
        folder = WORK / "archives" / self.name
        if not (folder / "labels.tsv").exists():
            folder.mkdir(parents=True, exist_ok=True)
            rows = ["filename\tonset\toffset\tevent_label", *self._write_audio(folder)]
            (folder / "labels.tsv").write_text("\n".join(rows) + "\n")
        return folder

    def _write_audio(self, folder):
        rng, slots = np.random.default_rng(self.files), self.seconds // SLOT_SECONDS
        made = [self._slot(rng) for _ in range(min(DISTINCT_SLOTS, self.files * slots))]
        for number in range(self.files):
            name = f"{number}.{self.extension}"
            with soundfile.SoundFile(folder / name, "w", self.rate, self.channels) as file:
                for slot in range(slots):
                    samples, onset, label = made[(number * slots + slot) % len(made)]
                    # The shift makes each file's fingerprint its own.
                    file.write(samples + number // DISTINCT_SLOTS)
                    onset += slot * SLOT_SECONDS
                    yield f"{name}\t{onset:.3f}\t{onset + EVENT_SECONDS:.3f}\ttone {label}"

    def _slot(self, rng):
        samples = rng.normal(0, 100, (SLOT_SECONDS * self.rate, self.channels))
        onset, label = rng.uniform(0.2, 1.2), rng.integers(self.classes)
        time = np.arange(int(EVENT_SECONDS * self.rate)) / self.rate
        tone = 3000 * np.sin(2 * np.pi * 300 * 25 ** (label / self.classes) * time)
        samples[int(onset * self.rate) :][: len(tone)] += tone[:, None]
        return samples.astype(np.int16), onset, label

    def write_clips(self, folder):
        """A folder for each class, as `synth` takes them."""
        rng = np.random.default_rng(0)
        for number in range(4 * self.classes):
            (folder / f"class {number // 4}").mkdir(parents=True, exist_ok=True)
            path = folder / f"class {number // 4}" / f"{number}.{self.extension}"
            soundfile.write(path, self._slot(rng)[0], self.rate)
        return folder
