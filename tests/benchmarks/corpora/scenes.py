"""The two synthetic corpora, mixed from real clips and laid out like the papers' data sets.

A clip appears in one fold only, so a test fold holds sounds that training never heard. The mixing
shares no code with `sedtool synth`, so that the corpora stay the same when that changes.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile
import soxr
from scipy import ndimage, signal

from tests.benchmarks.corpora.clips import esc10, office_clips
from tests.benchmarks.corpora.folders import folder_of
from tests.benchmarks.corpora.rooms import SimulatedRoom, dummy_head, rms, tetrahedral_array

FOLDS, SEED = (1, 2, 3, 4), 0
YARD_CLASSES = ["baby_cry", "chainsaw", "dog_bark", "helicopter", "person_sneeze", "rooster"]
YARD_AMBIENCE = ["fire_crackling", "rain", "sea_waves"]
OFFICE_RT60 = (0.3, 0.4, 0.5, 0.7, 1.0)


class PlacedSound(NamedTuple):
    onset: float
    offset: float
    label: str
    samples: np.ndarray


def yard(folder, folds=FOLDS):
    """Six binaural recordings of 3 min a fold, in the layout of TUT Sound Events 2017.

    Up to three sounds are heard at once, at -3 to 15 dB over the ambience.
    """
    rate, seconds = 44100, 180
    paths = dummy_head(rate)
    directions = np.flatnonzero(np.abs(paths.elevations) <= 30)
    (folder / "meta/street").mkdir(parents=True)
    rows = {fold: [] for fold in folds}
    for fold in folds:
        clips = read_clips(folder_of(esc10), fold, rate)
        sounds = {
            label: [loudest_stretch(clip, rate) for clip in clips[label]] for label in YARD_CLASSES
        }
        for take in range(6):
            rng = np.random.default_rng([SEED, fold, take])
            room = SimulatedRoom(paths, rng.uniform(0.1, 0.4), rng)
            mix = room.ambience(clips[YARD_AMBIENCE[take % 3]], seconds * rate)
            name, recording_rows = f"a{fold}{take:02}", []
            audio = f"audio/street/{name}.wav"
            for sound in schedule(sounds, rate, rng, lanes=3, seconds=seconds, mean_gap=6):
                response = room.response(rng.choice(directions), direct_db=rng.uniform(3, 12))
                add(mix, sound, response, rate, level_db=rng.uniform(-3, 15))
                times = f"{sound.onset:.6f}", f"{sound.offset:.6f}"
                label = sound.label.replace("_", " ")
                recording_rows.append((audio, "street", *times, label, "mixture", name))
            write_audio(folder / audio, mix, rate, "PCM_24", rng)
            write_rows(folder / f"meta/street/{name}.ann", recording_rows)
            rows[fold] += recording_rows
    write_tut_tables(folder, rows)


def office(folder, folds=FOLDS):
    """Twenty four-channel recordings of 1 min a fold, in the layout of TAU 2019.

    There are five rooms, and one or two sounds at once, about 30 dB over the ambience.
    """
    rate, seconds = 48000, 60
    paths = tetrahedral_array(rate)
    directions = np.flatnonzero(np.abs(paths.elevations) <= 40)
    (folder / "metadata_dev").mkdir()
    for fold in folds:
        sounds = read_clips(folder_of(office_clips), fold, rate)
        rain = read_clips(folder_of(esc10), fold, rate)["rain"]
        for take in range(20):
            rng = np.random.default_rng([SEED, fold, take])
            room_number, lanes = take // 4, 1 + take % 2
            room = SimulatedRoom(paths, OFFICE_RT60[room_number], rng)
            mix = room.ambience(rain, seconds * rate)
            rows = [("sound_event_recording", "start_time", "end_time", "ele", "azi", "dist")]
            for sound in schedule(sounds, rate, rng, lanes=lanes, seconds=seconds, mean_gap=0.9):
                direction, metres = rng.choice(directions), rng.integers(1, 3)
                response = room.response(direction, direct_db=8 if metres == 1 else 2)
                add(mix, sound, response, rate, level_db=rng.uniform(25, 35))
                times = f"{sound.onset:.6f}", f"{sound.offset:.6f}"
                angles = round(paths.elevations[direction]), round(paths.azimuths[direction])
                rows.append((sound.label, *times, *angles, metres))
            name = f"split{fold}_ir{room_number}_ov{lanes}_{take + 1}"
            write_audio(folder / f"mic_dev/{name}.wav", mix, rate, "PCM_16", rng)
            write_rows(folder / f"metadata_dev/{name}.csv", rows, separator=",")


def read_clips(source, fold, rate):
    """For each class, the samples of its clips in one fold."""

    def read(path):
        samples, native = soundfile.read(source / path, dtype="float32")
        return soxr.resample(samples, native, rate)

    table = pd.read_csv(source / "meta.csv")
    classes = table[table.fold == fold].groupby("label")
    return {label: [read(path) for path in rows.path] for label, rows in classes}


def loudest_stretch(samples, rate):
    """The stretch round the peak that stays within 25 dB of it, bridging gaps of up to 0.4 s."""
    hop = rate // 100
    power = np.square(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(axis=1)
    loud = power > power.max() * 10**-2.5
    stretches, _ = ndimage.label(ndimage.binary_dilation(loud, iterations=20))
    frames = np.flatnonzero(loud & (stretches == stretches[power.argmax()]))
    cut = samples[frames[0] * hop : (frames[-1] + 1) * hop]
    return cut * signal.windows.tukey(len(cut), min(1, 2 * hop / len(cut))).astype("float32")


def schedule(sounds, rate, rng, *, lanes, seconds, mean_gap):
    """Sounds in order of onset. In a lane they follow each other, and no class overlaps itself."""
    placed = []
    for _ in range(lanes):
        onset = rng.exponential(mean_gap)
        while True:
            label = str(rng.choice(sorted(sounds)))
            samples = sounds[label][rng.integers(len(sounds[label]))]
            offset = onset + len(samples) / rate
            if offset > seconds:
                break
            rivals = (other for other in placed if other.label == label)
            if not any(one.onset < offset + 0.3 and onset < one.offset + 0.3 for one in rivals):
                placed.append(PlacedSound(onset, offset, label, samples))
            onset = offset + 0.1 + rng.exponential(mean_gap)
    return sorted(placed, key=lambda sound: sound.onset)


def add(mix, sound, response, rate, *, level_db):
    """Add a sound to the mix as it is heard through `response`."""
    heard = signal.oaconvolve(sound.samples[None], response, axes=1)
    heard *= 10 ** (level_db / 20) / rms(heard[:, : len(sound.samples)])
    start = round(sound.onset * rate)
    mix[:, start : start + heard.shape[1]] += heard[:, : mix.shape[1] - start]


def write_audio(path, mix, rate, subtype, rng):
    """Write the mix with its peak at a random level, from -12 to -1 dBFS."""
    path.parent.mkdir(parents=True, exist_ok=True)
    peak = 10 ** (rng.uniform(-12, -1) / 20)
    soundfile.write(path, (mix * (peak / np.abs(mix).max())).T, rate, subtype)


def write_rows(path, rows, separator="\t"):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))


def write_tut_tables(folder, rows):
    """Write meta.txt and each fold's three lists, from the rows of each fold."""
    write_rows(folder / "meta.txt", (row for fold in rows for row in rows[fold]))
    (folder / "evaluation_setup").mkdir()
    for fold in rows:
        lists = {
            "train": [row[:5] for other in rows if other != fold for row in rows[other]],
            "evaluate": [row[:5] for row in rows[fold]],
            "test": dict.fromkeys(row[:2] for row in rows[fold]),
        }
        for part, listed in lists.items():
            write_rows(folder / f"evaluation_setup/street_fold{fold}_{part}.txt", listed)
