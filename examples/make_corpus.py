"""Make a small labelled corpus with four folds, with nothing to download.

    python examples/make_corpus.py mono corpus/

The clips of five made-up classes are generated here, and `sedtool.synth` mixes them. "binaural"
has two channels, from microphones placed like ears. "array" has four channels and directions.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import sedtool

RATE = 16_000
CLIPS_A_CLASS = 24
CORPORA = {
    "mono": {"scenes": 32},
    "binaural": {"scenes": 16, "array": "stereo", "directions": False},
    "array": {"scenes": 16, "array": "tetrahedral"},
}


def times(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def tone(hertz, partials=(1,)):
    """Harmonics of a pitch that is given for each sample."""
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    return sum(level * np.sin(number * phase) for number, level in enumerate(partials, 1))


def noise(rng, length, centre, octaves):
    """A band of noise with unit power."""
    distance = np.log2(np.fft.rfftfreq(length, 1 / RATE).clip(1) / centre) / octaves
    band = np.fft.irfft(np.fft.rfft(rng.normal(size=length)) * np.exp(-(distance**2)), length)
    return band / band.std()


def bell(rng):
    t = times(rng.uniform(0.8, 1.8))
    pitch = rng.uniform(450, 1100)
    modes = [(1, 1), (2.0, 0.6), (2.76, 0.5), (5.4, 0.25)]
    ring = sum(level * np.sin(2 * np.pi * pitch * ratio * t) for ratio, level in modes)
    return ring * np.exp(-2.5 * t / t[-1])


def bird(rng):
    t = times(rng.uniform(0.5, 1.5))
    within_note = t * rng.uniform(6, 13) % 1
    pitch = rng.uniform(2400, 4200) * (1 + rng.uniform(-0.35, 0.45) * within_note)
    return tone(pitch) * np.sin(np.pi * within_note) ** 2


def engine(rng):
    t = times(rng.uniform(1.5, 3.5))
    pitch = rng.uniform(60, 130) * (1 + rng.uniform(-0.2, 0.4) * t / t[-1])
    hum = tone(pitch, rng.uniform(0.4, 1, 14) / np.sqrt(np.arange(1, 15)))
    return (hum + 0.3 * noise(rng, len(t), 400, 1.5)) * np.hanning(len(t)) ** 0.15


def siren(rng):
    t = times(rng.uniform(1.2, 3))
    wail = np.sin(2 * np.pi * (rng.uniform(1, 3) * t + rng.random()))
    return tone(rng.uniform(650, 1200) * (1 + rng.uniform(0.15, 0.3) * wail), (1, 0.2, 0.35))


def steam(rng):
    t = times(rng.uniform(0.6, 2))
    return noise(rng, len(t), rng.uniform(2500, 5000), 0.8) * np.hanning(len(t)) ** 0.25


def write_clips(folder):
    """A folder a class, as `sedtool synth` expects."""
    rng = np.random.default_rng(0)
    for make in (bell, bird, engine, siren, steam):
        (folder / make.__name__).mkdir(parents=True)
        for number in range(CLIPS_A_CLASS):
            sound = make(rng)
            path = folder / make.__name__ / f"{number:02}.wav"
            soundfile.write(path, 0.5 * sound / np.abs(sound).max(), RATE)


def make_corpus(kind, folder, **changes):
    settings = {"rate": RATE, "duration": 20, "density": 24, "snr": (0, 20), **CORPORA[kind]}
    with tempfile.TemporaryDirectory() as clips:
        write_clips(Path(clips))
        return sedtool.synth(clips, output=folder, **(settings | changes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=CORPORA)
    parser.add_argument("folder", type=Path)
    print(make_corpus(**vars(parser.parse_args())))
