"""What three rounds of 50 simulated verdicts do to one class's average precision.

    python -m tests.benchmarks.rounds CORPUS CLASS [--set KEY=VALUE]...

CORPUS holds train/, train.tsv, test/ and test.tsv. The start is five examples. The first round
reviews what `find` gives, and the others what the last model detects; all of it in the training
part. The average precision is that of the test part's segments of 1 s.
"""

import argparse
import runpy
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np

import sedtool
from sedtool.core.grid import TimeGrid
from sedtool.core.track import Track
from sedtool.io.annotations.verdicts import read_verdicts
from sedtool.io.datasets import find_dataset
from sedtool.io.datasets.audio_lookup import audio_seconds
from sedtool.io.store.predictions import read_one_run
from sedtool.metrics.areas import count_areas
from tests.benchmarks.harness import WORK, print_table
from tests.support import ROOT

first_examples = runpy.run_path(str(ROOT / "examples/make_survey.py"))["first_examples"]
simulate_review = runpy.run_path(str(ROOT / "examples/simulated_review.py"))["simulate_review"]
# Low enough that an uncertain model still has candidates to offer.
CANDIDATES = {"threshold": 0.2, "min_score": 0.0}


def average_precision(reference, tracks):
    ordered = [tracks[name] for name in reference.recordings]
    durations = np.array([track.duration for track in ordered])
    return (
        f"{count_areas(reference, ordered, durations).scores()['micro']['average_precision']:.3f}"
    )


def tracks_of_finds(finds, reference):
    """Each recording's finds as a track of seconds, with each one's highest score."""
    tracks = {}
    for name, own in finds.reindex(recordings=reference.recordings).by_recording().items():
        seconds = audio_seconds(name)
        values = np.zeros((int(np.ceil(seconds)), 1), np.float32)
        for _, event in own:
            touched = values[int(event.onset) : int(np.ceil(event.offset))]
            np.maximum(touched, event.score, out=touched)
        tracks[name] = Track(values, TimeGrid(Fraction(1)), reference.classes, duration=seconds)
    return tracks


def rounds(corpus, label, settings, count):
    folder, only = WORK / "rounds", sedtool.LabelOptions(only=[label])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    train, test = corpus / "train", corpus / "test"
    truth, reference = (
        find_dataset([part], labels=part.with_suffix(".tsv"), options=only).events
        for part in (train, test)
    )
    examples, verdicts = folder / "examples.tsv", folder / "verdicts.tsv"
    sedtool.save_events(first_examples(truth), examples)
    search = {"examples": examples, "embeddings": folder / "embeddings"}
    finds = tracks_of_finds(sedtool.find(test, **search, top=1000), reference)
    yield "five examples, by `find`", 0, 0, average_precision(reference, finds)

    candidates = sedtool.find(train, **search, top=200)
    for number in range(1, count + 1):
        for order in "best", "uncertain":
            simulate_review(candidates, truth, verdicts, order=order, count=25)
        labels = {"labels": [examples, verdicts], "checked": "events"}
        features = sedtool.extract(train, **labels, output=folder / "features.h5")
        model = sedtool.train(features, fold="none", settings=settings, output=folder / "model.h5")
        output = read_one_run([sedtool.predict(test, models=model, output=folder / "test.h5")])
        tracks = {name: each.activity for name, each in output.predictions.items()}
        if number < count:
            archive = sedtool.predict(train, models=model, output=folder / "train.h5")
            candidates = sedtool.detect(archive, **CANDIDATES)
        statuses = [verdict.status for verdict in read_verdicts(verdicts)]
        counts = statuses.count("present"), statuses.count("absent")
        yield f"round {number}", *counts, average_precision(reference, tracks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("label")
    parser.add_argument("--set", action="append", default=[], help="a key of the recipe")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    settings = dict(pair.split("=") for pair in given.set)
    header = [given.label, "Yes", "No", "Average precision"]
    print_table(header, rounds(given.corpus.resolve(), given.label, settings, given.rounds))
