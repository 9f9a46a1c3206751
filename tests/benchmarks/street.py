"""Render `street`, a corpus of long, overlapping, loosely labelled events, from ESC-10 clips.

    python -m tests.benchmarks.street OUT

Twenty-four mono recordings of 3 min in the TUT 2017 layout. It has the faults of field data:
each recording has its own background, microphone colour and few sources, which recur; classes are
unbalanced; events fade in and out or come in bouts with pauses; boundaries are off by a second or
so; and one event in ten has no label. A source clip appears in one fold only.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy import fft, signal

from tests.benchmarks.harness import corpus

RATE, SECONDS, FOLDS = 22050, 180, (1, 2, 3, 4)
AMBIENCE = ("rain", "fire_crackling", "sea_waves")
# For each class: mean events a recording, median seconds, and whether it passes by like a vehicle.
CLASSES = {
    "helicopter": (6.0, 11.0, True),
    "chainsaw": (2.5, 14.0, True),
    "clock_tick": (2.5, 12.0, False),
    "baby_cry": (2.0, 7.0, False),
    "dog_bark": (1.5, 5.0, False),
    "rooster": (0.7, 3.0, False),
}


def unit(samples):
    return samples / np.sqrt(np.mean(np.square(samples)))


def read(path):
    samples, rate = soundfile.read(path, dtype="float32")
    return unit(np.trim_zeros(signal.resample_poly(samples, RATE, rate)))


def sustain(clip, length, pause, rng):
    """`length` samples of overlapping excerpts of a clip, with pauses of mean `pause` seconds."""
    sound, start = np.zeros(length + len(clip)), 0
    while start < length:
        size = int(len(clip) * rng.uniform(0.6, 1))
        excerpt = clip[rng.integers(len(clip) - size + 1) :][:size]
        sound[start : start + size] += excerpt * np.sqrt(signal.windows.tukey(size, 0.2))
        start += int(0.9 * size + rng.exponential(pause) * RATE)
    return sound[:length]


def coloured(samples, decibels, rng):
    """Filter with a random smooth curve."""
    size = fft.next_fast_len(len(samples), real=True)
    spectrum = fft.rfft(samples, size)
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / RATE), 50) / 50)
    curve = np.interp(octaves, np.linspace(0, 8, 5), rng.normal(0, decibels, 5))
    return fft.irfft(spectrum * 10 ** (curve / 20), size)[: len(samples)]


def scene(bank, take, rng):
    """One recording and its (onset, offset, label) rows."""
    length = SECONDS * RATE
    ambience = bank[AMBIENCE[take % len(AMBIENCE)]]
    mix = unit(sum(sustain(ambience[i], length, 0, rng) for i in rng.choice(len(ambience), 2)))
    rows = []
    for label, (count, median, passes) in CLASSES.items():
        sources = rng.choice(len(bank[label]), 3)
        for _ in range(rng.poisson(count * rng.gamma(2, 0.5))):
            seconds = min(median * rng.lognormal(0, 0.5), 60)
            size, onset = int(seconds * RATE), rng.uniform(0, SECONDS - seconds)
            sound = sustain(bank[label][rng.choice(sources)], size, 0 if passes else 0.5, rng)
            sound = unit(coloured(sound, 3, rng) * (np.hanning(size) ** 0.75 if passes else 1))
            mix[int(onset * RATE) :][:size] += sound * 10 ** (rng.uniform(-8, 8) / 20)
            start, end = np.clip(rng.normal([onset, onset + seconds], 0.1 * seconds), 0, SECONDS)
            if rng.random() > 0.1 and end > start:
                rows.append((start, end, label))
    mix = coloured(mix, 4, rng)
    return mix / np.abs(mix).max() * 10 ** (rng.uniform(-15, -1) / 20), sorted(rows)


def render(out):
    for folder in ("audio/street", "meta/street", "evaluation_setup"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    clips = pd.read_csv(corpus("esc10") / "meta.csv")
    lines = dict.fromkeys(FOLDS, "")
    for fold in FOLDS:
        own = clips[clips.fold == fold].groupby("label").path
        bank = {label: [read(corpus("esc10") / path) for path in paths] for label, paths in own}
        for take in range(6):
            mix, rows = scene(bank, take, np.random.default_rng([fold, take]))
            name = f"s{fold}{take:02}"
            audio = f"audio/street/{name}.wav"
            soundfile.write(out / audio, mix, RATE, "PCM_16")
            text = "".join(f"{audio}\tstreet\t{a:.3f}\t{b:.3f}\t{label}\n" for a, b, label in rows)
            (out / f"meta/street/{name}.ann").write_text(text)
            lines[fold] += text
    (out / "meta.txt").write_text("".join(lines.values()))
    for fold in FOLDS:
        others = "".join(text for other, text in lines.items() if other != fold)
        (out / f"evaluation_setup/street_fold{fold}_train.txt").write_text(others)
        (out / f"evaluation_setup/street_fold{fold}_evaluate.txt").write_text(lines[fold])


if __name__ == "__main__":
    render(Path(sys.argv[1]))
