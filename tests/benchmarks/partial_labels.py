"""What the default model learns from tags and from incomplete labels, with no option about them.

    python -m tests.benchmarks.partial_labels [nips4b-tags] [nips4b-dropped] [yard-tags] ...

The labels are derived from the corpus's own. `yard` trains on folds 2 to 4 and is tested on fold 1.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import soundfile

from tests.benchmarks.harness import WORK, corpus, print_table
from tests.benchmarks.models import COLLARS, HEADER, trained_and_tested

COLUMNS = ["filename", "onset", "offset", "event_label"]
CLIP_SECONDS, DROPPED_SHARE = 10, 0.3


@dataclass
class Parts:
    """The training events, under their recordings' full paths, and the test part."""

    events: pd.DataFrame
    test: list[Path]
    reference: Path


def parts_of(name):
    folder = corpus(name)
    if name != "yard":
        events = pd.read_csv(folder / "train.tsv", sep="\t")
        events["filename"] = f"{folder / 'train'}/" + events.filename
        return Parts(events, [folder / "test"], folder / "test.tsv")

    def listed(part):
        (path,) = (folder / "evaluation_setup").glob(f"*_fold1_{part}.txt")
        events = pd.read_csv(path, sep="\t", header=None, usecols=[0, 2, 3, 4], names=COLUMNS)
        return events.assign(filename=f"{folder}/" + events.filename)

    test = listed("evaluate")
    return Parts(listed("train"), sorted(set(test.filename)), saved(test, "yard-reference"))


def saved(table, name):
    path = WORK / f"{name}.tsv"
    table.to_csv(path, sep="\t", index=False)
    return path


def cut(path, start, stop, folder):
    """Write a stretch of a recording into `folder`, and give its path."""
    rate = soundfile.info(path).samplerate
    samples, _ = soundfile.read(path, start=round(start * rate), stop=round(stop * rate))
    target = WORK / folder / f"{Path(path).stem}-{start}.wav"
    target.parent.mkdir(exist_ok=True)
    soundfile.write(target, samples, rate)
    return str(target)


def complete(events, _):
    return events


def tags(events, folder):
    """The classes of each recording or, where that is long, of each 10 s clip of it."""
    rows = []
    for path, inside in events.groupby("filename"):
        seconds = soundfile.info(path).duration
        if seconds <= CLIP_SECONDS:
            rows.append((path, inside))
            continue
        for start in range(0, int(seconds) - CLIP_SECONDS + 1, CLIP_SECONDS):
            heard = inside[(inside.offset > start) & (inside.onset < start + CLIP_SECONDS)]
            rows.append((cut(path, start, start + CLIP_SECONDS, folder), heard))
    listed = [(path, ",".join(sorted(set(heard.event_label.dropna())))) for path, heard in rows]
    return pd.DataFrame(listed, columns=["filename", "event_labels"])


def dropped(events, _):
    """A recording that loses all of its events stays listed."""
    lost = events.sample(frac=DROPPED_SHARE, random_state=0).index
    return _with_empty_recordings(events.drop(lost), events)


def third(events, _):
    """The events in the first third of each recording, whose audio stays whole."""
    ends = events.filename.map(_thirds(events))
    kept = events.assign(offset=events.offset.clip(upper=ends))[events.onset < ends]
    return _with_empty_recordings(kept, events)


def third_cut(events, folder):
    """The same events, on audio that is cut to that third."""
    paths = {path: cut(path, 0, end, folder) for path, end in _thirds(events).items()}
    return third(events, folder).replace({"filename": paths})


def _thirds(events):
    return {path: soundfile.info(path).duration / 3 for path in set(events.filename)}


def _with_empty_recordings(kept, events):
    empty = sorted(set(events.filename) - set(kept.filename))
    return pd.concat([kept, pd.DataFrame({"filename": empty})])


LABELLINGS = {f.__name__: f for f in (complete, tags, dropped, third, third_cut)}
RUNS = (
    *("nips4b-tags", "nips4b-dropped", "yard-complete", "yard-tags"),
    *("yard-third", "yard-third_cut", "finch-third", "finch-third_cut"),
)


def run(title):
    name, labelling = title.split("-")
    parts = parts_of(name)
    labels = LABELLINGS[labelling](parts.events, title)
    training = [*sorted(set(labels.filename)), "--labels", saved(labels, title)]
    return trained_and_tested(title, training, parts.test, parts.reference, COLLARS.get(name, 0.2))


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    print_table(HEADER, map(run, sys.argv[1:] or RUNS))
