"""A tiny corpus that any network learns in seconds: a low and a high tone in noise."""

import numpy as np
import soundfile

RATE = 8000
PITCHES = {"high": 2000, "low": 500}
FEATURE = {"feature": "mbe", "rate": RATE, "bands": 16}
QUICK_MLP = {"recipe": "mlp", "settings": {"epochs": 8, "learning_rate": 0.01, "batch": 8}}


def scene(seed, *, seconds=8, rate=RATE, channels=1):
    """Samples of (samples, channels), and their (onset, offset, label) events."""
    rng = np.random.default_rng(seed)
    time = np.arange(seconds * rate) / rate
    samples = rng.normal(0, 0.01 * (rate / RATE * channels) ** 0.5, (len(time), channels))
    events = []
    for number, start in enumerate(range(0, seconds - 1, 2)):
        label = list(PITCHES)[(seed + number) % 2]
        onset, offset = start + rng.integers(10, 40) / 100, start + rng.integers(120, 170) / 100
        sounding = (time >= onset) & (time < offset)
        samples += (0.2 * np.sin(2 * np.pi * PITCHES[label] * time) * sounding)[:, None]
        events.append((onset, offset, label))
    return samples, events


def write_corpus(folder, *, recordings=8, **shape):
    """Our plain layout, with recordings dealt out to two folds."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["filename\tonset\toffset\tevent_label\tfold"]
    for number in range(recordings):
        samples, events = scene(number, **shape)
        soundfile.write(folder / f"r{number}.wav", samples, shape.get("rate", RATE))
        rows += [f"r{number}.wav\t{a}\t{b}\t{label}\t{number % 2 + 1}" for a, b, label in events]
    (folder / "labels.tsv").write_text("\n".join(rows) + "\n")
    return folder
