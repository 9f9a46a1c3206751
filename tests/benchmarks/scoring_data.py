"""Seeded references and system output of the field's usual shapes, written once for each size."""

import numpy as np
from scipy.ndimage import median_filter

from sedtool.io.annotations.frame_files import CLASSES_2019
from tests.benchmarks.harness import WORK

CLASSES = [f"class{number}" for number in range(10)]
HEADER = "filename\tonset\toffset\tevent_label"
EDGES = np.arange(157) * 0.064  # A DESED clip: 10 s in frames of 64 ms.
DISTINCT_CLIPS = 1000


def made(name, write):
    folder = WORK / "scoring" / name
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        write(draft, np.random.default_rng(0))
        draft.rename(folder)
    return folder


def write_table(path, header, rows):
    path.write_text("\n".join([header, *("\t".join(map(str, row)) for row in rows)]) + "\n")


def event_tables(recordings, events_each, seconds):
    """An estimate that finds most events, a little off, and gives one in ten the wrong class."""

    def write(folder, random):
        count = recordings * events_each
        names = np.repeat([f"clip{index}.wav" for index in range(recordings)], events_each)
        onset = random.uniform(0, seconds - 2, count)
        times = np.array([onset, onset + random.uniform(0.5, 2, count)])
        label = random.integers(len(CLASSES), size=count)
        guessed = np.sort(np.abs(times + random.normal(0, 0.12, times.shape)), axis=0)
        confused = np.where(random.random(count) < 0.1, (label + 1) % len(CLASSES), label)
        sides = {"reference": (times, label), "estimate": (guessed, confused)}
        for side, (own, labels) in sides.items():
            rows = zip(names, *own.round(3).tolist(), np.take(CLASSES, labels), strict=True)
            write_table(folder / f"{side}.tsv", HEADER, rows)

    return made(f"events-{recordings}x{events_each}", write)


def score_tables(clips):
    """Noisy, median-filtered scores. Beyond `DISTINCT_CLIPS` they repeat as links, to save disk."""

    def write(folder, random):
        (folder / "scores").mkdir(exist_ok=True)
        events, rows = [], []
        for index in range(clips):
            path = folder / "scores" / f"clip{index}.tsv"
            if index < DISTINCT_CLIPS:
                events.append(_score_table(path, random))
            else:
                path.hardlink_to(path.with_stem(f"clip{index % DISTINCT_CLIPS}"))
            rows += [(f"clip{index}.wav", *event) for event in events[index % DISTINCT_CLIPS]]
        write_table(folder / "reference.tsv", HEADER, rows)
        durations = ((f"clip{index}.wav", 10.0) for index in range(clips))
        write_table(folder / "durations.tsv", "filename\tduration", durations)

    return made(f"scores-{clips}", write)


def _score_table(path, random):
    events, logits = [], random.normal(-3, 2, (len(EDGES) - 1, len(CLASSES)))
    for label in random.choice(len(CLASSES), 2, replace=False):
        for onset, offset in np.sort(random.choice(1000, 4, replace=False)).reshape(2, 2) / 100:
            events.append((onset, offset, CLASSES[label]))
            logits[(EDGES[1:] > onset) & (EDGES[:-1] < offset), label] += random.uniform(1, 6)
    scores = median_filter(1 / (1 + np.exp(-logits)), (7, 1)).astype(np.float32)
    rows = np.column_stack([EDGES[:-1].round(3), EDGES[1:].round(3), scores]).tolist()
    write_table(path, "\t".join(["onset", "offset", *CLASSES]), rows)
    return events


def dcase2019_files(recordings):
    """One-minute recordings with 40 events each, about 2,800 estimated rows a file."""

    def write(folder, random):
        for side in "reference", "estimate":
            (folder / side).mkdir(exist_ok=True)
        for index in range(recordings):
            true, found = ["sound_event_recording,start_time,end_time,ele,azi,dist"], []
            for onset in np.sort(random.uniform(0, 57, 40)):
                offset, label = onset + random.uniform(0.3, 2.5), random.integers(11)
                azimuth, elevation = random.integers(-18, 18) * 10, random.integers(-4, 5) * 10
                true.append(f"{CLASSES_2019[label]},{onset},{offset},{elevation},{azimuth},1")
                for frame in range(int(onset * 50) + 3, int(offset * 50) + 3):
                    found.append((frame, label, azimuth + random.integers(-15, 15), elevation))
            lines = {"reference": true, "estimate": [",".join(map(str, r)) for r in sorted(found)]}
            for side, own in lines.items():
                (folder / side / f"scene{index}.csv").write_text("\n".join(own) + "\n")

    return made(f"dcase2019-{recordings}", write)
