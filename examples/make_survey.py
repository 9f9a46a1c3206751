"""Lay labelled recordings out as a survey, to try survey.sh where the right answers are known.

    python examples/make_survey.py recordings/ labels.tsv "Barn Owl"

It writes archive/ (links to the audio, under made-up sites and times), examples.tsv (five of the
class's events, from different recordings) and truth.tsv (all of them, for simulated_review.py).
"""

import argparse
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

import sedtool
from sedtool.io.datasets import find_dataset

SITES, NIGHTS, EXAMPLES = ("bog", "meadow", "wood"), 4, 5


def first_examples(events):
    """The middle event of each of the first five recordings that have any."""
    _, first, counts = np.unique(events.recording, return_index=True, return_counts=True)
    examples = events.rows((first + counts // 2)[:EXAMPLES])
    return examples.reindex(recordings=[name for name, _ in examples])


def make_survey(audio, labels, label):
    dataset = find_dataset([audio], labels=labels, options=sedtool.LabelOptions(only=[label]))
    links = {}
    for number, recording in enumerate(dataset.recordings):
        slot, night, site = np.unravel_index(number, (len(dataset.recordings), NIGHTS, len(SITES)))
        start = datetime(2026, 4, 12, 19) + timedelta(days=int(night), minutes=15 * int(slot))
        link = Path("archive", SITES[site], f"{start:%Y%m%d_%H%M%S}{Path(recording.path).suffix}")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(recording.path)
        links[recording.name] = link.as_posix()
    truth = replace(dataset.events, recordings=tuple(map(links.get, dataset.events.recordings)))
    sedtool.save_events(truth, "truth.tsv")
    sedtool.save_events(first_examples(truth), "examples.tsv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in "audio", "labels", "label":
        parser.add_argument(name)
    make_survey(**vars(parser.parse_args()))
