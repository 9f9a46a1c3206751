"""How well and how fast `find` searches, beside spectrogram cross-correlation.

    python -m tests.benchmarks.find CORPUS [ENCODER] [--part validation] [--draws 2] [--hours 100]

CORPUS holds train/, train.tsv, test/ and test.tsv. Each class that is in three or more of the
searched recordings gets five training events, drawn at random. A recording's score is that of its
best find. `--part validation` searches 42% of the training recordings with examples from the rest;
use it for every choice of method.
"""

import argparse
import os
import shutil
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import fftconvolve, spectrogram
from sklearn.metrics import average_precision_score

import sedtool
from sedtool.features.mel import mel_bank
from sedtool.io.store.embeddings import EmbeddingStore, StoredRecording
from sedtool.retrieval.embedding import Embedder
from tests.benchmarks.harness import SEDTOOL, WORK, measure

FOLDER = WORK / "find"
EXAMPLES = 5


def read_part(corpus, part):
    """Each recording's events, by its path."""
    table = sedtool.read_events(corpus / f"{part}.tsv").by_recording()
    return {str(corpus / part / name): [e for _, e in rows] for name, rows in table.items()}


def draw(corpus, part, seed):
    """The recordings to search with their events, and each class's (path, event) examples."""
    rng, sources = np.random.default_rng(seed), read_part(corpus, "train")
    if part == "test":
        searched = read_part(corpus, "test")
    else:
        chosen = sorted(rng.permutation(sorted(sources))[: round(0.42 * len(sources))])
        searched = {str(path): sources.pop(path) for path in chosen}
    examples = {}
    for label in sorted({event.label for events in searched.values() for event in events}):
        own = [(path, e) for path, events in sources.items() for e in events if e.label == label]
        if holds(searched, label).sum() >= 3 and len(own) >= EXAMPLES:
            examples[label] = [own[i] for i in rng.permutation(len(own))[:EXAMPLES]]
    return searched, examples


def holds(searched, label):
    return np.array([any(e.label == label for e in events) for events in searched.values()])


def mean_average_precision(searched, scores):
    return np.mean([average_precision_score(holds(searched, c), s) for c, s in scores.items()])


def write_examples(examples):
    rows = [f"{p}\t{e.onset}\t{e.offset}\t{e.label}\n" for own in examples.values() for p, e in own]
    (FOLDER / "examples.tsv").write_text("filename\tonset\toffset\tevent_label\n" + "".join(rows))
    return FOLDER / "examples.tsv"


def find(paths, examples, encoder, *options, repeat=1):
    call = [*SEDTOOL, "find", *paths, "--examples", write_examples(examples), *options]
    call += ["--encoder", encoder] if encoder else []
    return measure([*call, "--embeddings", FOLDER / "embeddings"], repeat=repeat)


def search(searched, examples, encoder):
    """The mean average precision, and the share of the ten best finds that match an event."""
    (FOLDER / "finds.tsv").write_text(find(searched, examples, encoder, "--top", "1000").stdout)
    best = {label: dict.fromkeys(searched, 0.0) for label in examples}
    right = {label: [] for label in examples}
    for path, found in sedtool.read_events(FOLDER / "finds.tsv"):
        best[found.label][path] = max(best[found.label][path], found.score)
        if len(right[found.label]) < 10:
            own = [event for event in searched[path] if event.label == found.label]
            right[found.label].append(max((overlap(found, event) for event in own), default=0))
    scores = {label: list(by_path.values()) for label, by_path in best.items()}
    overlaps = np.concatenate(list(right.values()))
    return mean_average_precision(searched, scores), np.mean(overlaps > 0), np.mean(overlaps >= 0.5)


def overlap(a, b):
    """Intersection over union."""
    shared = min(a.offset, b.offset) - max(a.onset, b.onset)
    return shared / (max(a.offset, b.offset) - min(a.onset, b.onset))


def above_median(path):
    """A log-mel spectrogram above each band's median, and its hop in seconds."""
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    power = spectrogram(samples.mean(axis=1), window="hann", nperseg=1024, noverlap=512)[2]
    energy = (mel_bank(rate, 1024, 64, 0.0, rate / 2) @ power).T + 1e-14
    return np.log(energy / np.median(energy, axis=0)).clip(0), 512 / rate


def cross_correlation(searched, examples):
    """The peer's mean average precision, in the best of the twelve variants tried on validation.

    Each example is cut to its own bands. A recording's score is the mean over the examples of
    their highest normalised cross-correlation.
    """
    pictures = [above_median(path)[0] for path in searched]
    starts = np.cumsum([0, *map(len, pictures)])[:-1]
    archive = np.vstack(pictures)

    def correlate(path, event):
        picture, hop = above_median(path)
        first = min(max(int(event.onset / hop) - 2, 0), len(picture) - 4)
        template = picture[first : min(int(event.offset / hop) + 3, first + round(1 / hop))]
        share = np.cumsum(np.expm1(template).sum(axis=0)) / (np.expm1(template).sum() + 1e-9)
        low, high = np.searchsorted(share, [0.05, 0.95])
        bands = slice(max(min(low, 60) - 3, 0), high + 4)
        template, part = template[:, bands] - template[:, bands].mean(), archive[:, bands]
        rows, length = template @ part.T, len(template)
        products = sum(row[lag : len(part) - length + 1 + lag] for lag, row in enumerate(rows))
        sums, squares = (
            fftconvolve((part**n).sum(axis=1, dtype=float), np.ones(length), "valid")
            for n in (1, 2)
        )
        norms = np.sqrt((squares - sums**2 / template.size).clip(1e-6) * (template**2).sum() + 1e-9)
        return np.maximum.reduceat(np.pad(products / norms, (0, length)), starts)

    scores = {c: np.mean([correlate(*e) for e in own], axis=0) for c, own in examples.items()}
    return mean_average_precision(searched, scores)


def search_again(searched, examples, encoder, hours):
    """Time a search of one class in one-minute files, whose embeddings repeat those of real ones.

    Ten real minutes are embedded. The other files are links to those, with copies of their rows.
    """
    folder, rate = FOLDER / "archive", soundfile.info(next(iter(searched))).samplerate
    folder.mkdir()
    audio = np.vstack([soundfile.read(path, dtype="int16", always_2d=True)[0] for path in searched])
    minutes = np.resize(audio, (10, 60 * rate, audio.shape[1]))
    paths = [folder / f"{number:05}.wav" for number in range(round(60 * hours))]
    for path, samples in zip(paths, minutes, strict=False):
        soundfile.write(path, samples, rate)
    one_class = dict([next(iter(examples.items()))])
    first = find([folder], one_class, encoder)

    embedder = Embedder.load(rate, encoder)
    store = EmbeddingStore(FOLDER / "embeddings", embedder.identity, embedder.size)
    real = [StoredRecording(store, str(path), allow_truncated=False) for path in paths[:10]]
    rows = [(each.embeddings(0, each.steps), each.picture(0, each.steps)) for each in real]
    for number, path in enumerate(paths[10:]):
        path.symlink_to(paths[number % 10])
        copy = StoredRecording(store, str(path), allow_truncated=False)
        copy.write([rows[number % 10]], lambda: 60, scratch=store.folder)
    os.sync()
    again = find([folder], one_class, encoder, repeat=3)
    for each in folder, store.folder:
        shutil.rmtree(each)
    print(
        f"{encoder or 'no encoder'}: first search {600 / first.cpu_seconds:.0f} s of audio a CPU "
        f"second; {hours:g} hours again in {again.seconds:.2f} s ({again.cpu_seconds:.2f} CPU s, "
        f"{again.megabytes:.0f} MB), {3600 * hours / again.seconds:,.0f} times real time"
    )


def main(corpus, encoder, part, draws, hours):
    corpus = corpus.resolve()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    tasks = [draw(corpus, part, seed) for seed in range(draws)]
    encoders = [None, encoder] if encoder else [None]
    if tasks:
        print(f"{len(tasks[0][0])} recordings, {len(tasks[0][1])} classes, {draws} draws")
        print("Mean average precision of each draw; ten best finds on an event, and with IoU 0.5")
        print("cross-correlation", *(f"{cross_correlation(*task):.3f}" for task in tasks))
        for each in encoders:
            precision, *shares = np.array([search(*task, each) for task in tasks]).T
            figures = [f"{value:.3f}" for value in precision]
            print(each or "no encoder", *figures, *(f"{s.mean():.0%}" for s in shares), flush=True)
    for each in encoders if hours else ():
        search_again(*draw(corpus, part, 0), each, hours)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("encoder", nargs="?")
    parser.add_argument("--part", choices=["test", "validation"], default="test")
    parser.add_argument("--draws", type=int, default=2)
    parser.add_argument("--hours", type=float, default=100)
    main(**vars(parser.parse_args()))
