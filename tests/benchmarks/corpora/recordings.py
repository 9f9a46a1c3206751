"""Real recordings that people labelled, laid out as train/, train.tsv, test/ and test.tsv."""

import csv
import io
import json
import zlib
from collections import defaultdict
from functools import wraps

import numpy as np

from sedtool.io.downloads import finch as finch_files
from tests.benchmarks.corpora.snapshot import Snapshot

COLUMNS = ["filename", "onset", "offset", "event_label"]


def train_and_test(recordings):
    """A function that lays out a corpus, from one that yields its recordings.

    Each is (part, file name, bytes of audio, events), and an event is (onset, offset, label).
    """

    @wraps(recordings)
    def lay_out(folder):
        tables = {"train": [], "test": []}
        for part in tables:
            (folder / part).mkdir()
        for part, name, audio, events in recordings():
            (folder / part / name).write_bytes(audio)
            rows = {
                (name, round(onset, 5), round(offset, 5), label)
                for onset, offset, label in events
                if offset > onset
            }
            tables[part] += rows or [(name, "", "", "")]
        for part, rows in tables.items():
            with (folder / f"{part}.tsv").open("w", newline="") as file:
                writer = csv.writer(file, delimiter="\t", lineterminator="\n")
                writer.writerows([COLUMNS, *sorted(rows)])

    return lay_out


def checksum(text):
    """A number that orders or splits names at random, and in the same way on every machine."""
    return zlib.crc32(text.encode())


@train_and_test
def nips4b():
    """Birds, insects and a frog in France and Spain, without the Unknown and Human tags."""
    audio = Snapshot(
        "jasontran600/multibird_species_classification", "ba6c2cd4c1a5eb71578a9e00296016e3d11fa087"
    )
    labels = Snapshot("fbravosanchez/NIPS4Bplus", "e3f0f33f58b3d72d1e67e59a53e6ef27140e0b11")
    events = defaultdict(list)
    for path in labels.glob("mod_all_classes_*_files.csv"):
        for row in csv.DictReader(labels.lines(path)):
            onset = float(row["start"])
            events[row["file"]].append((onset, onset + float(row["length"]), row["class_name"]))
    # A clip with species tags and no timed events was never annotated in time.
    tags = csv.reader(audio.lines(audio.glob("nips4b_birdchallenge_train_labels.csv")[0]))
    silent = {row[0] for row in tags if row and "1" not in row[4:]}
    for path in audio.glob("*_WAV/train/*.wav"):
        if path.name in events or path.name in silent:
            part = "test" if checksum(path.stem) % 10 < 3 else "train"
            yield part, path.name, audio.read(path), events[path.name]


@train_and_test
def sprsound():
    """Children's breaths by stethoscope: the 2022 training set, and a test set of new patients."""
    files = Snapshot(
        "HUJH511/BioCAS-2023-Grand_Challenge", "6d8851c7586d2331e7ad04d97ed030a580503e0c"
    )
    for part, folder in ("train", "train_json"), ("test", "inter_test_json"):
        notes = {path.stem: json.loads(files.read(path)) for path in files.glob(f"{folder}/*.json")}
        annotated = [stem for stem in notes if notes[stem]["record_annotation"] != "Poor Quality"]
        for stem in sorted(annotated, key=checksum)[:1000]:  # about three hours
            events = [
                (int(row["start"]) / 1000, int(row["end"]) / 1000, row["type"].replace(" ", "_"))
                for row in notes[stem]["event_annotation"]
            ]
            yield part, f"{stem}.wav", files.read(f"SPRSound/{part}_wav/{stem}.wav"), events


@train_and_test
def ssvd():
    """Sung notes, on the published split. Their pitches are dropped."""
    files = Snapshot("xk-wang/SSVD-v2.0", "93d36acd28cc46a53cd698260c0df459ec399056")
    for part, folder in ("train", "train&valid"), ("test", "test"):
        for path in files.glob(f"{folder}/*.flac"):
            if (part, path.stem) == ("test", "1150"):  # It is in the training part too.
                continue
            rows = [line.split() for line in files.lines(path.with_suffix(".txt")) if line.strip()]
            events = [(float(row[0]), float(row[1]), "note") for row in rows]
            yield part, path.name, files.read(path), events


@train_and_test
def amvoc():
    """Ultrasonic calls of mice. The two largest recordings, 5 and 9, are left out."""
    files = Snapshot("tyiannak/amvoc", "908176d04ee54f09fa4ebaa2cc19b948fae5364b")
    for number in 1, 2, 3, 4, 6, 7, 8:
        folder, name = f"data/vocalizations_evaluation/{number}", f"rec_{number}.wav"
        rows = csv.reader(files.lines(f"{folder}/gt_{number}.csv"))
        events = [(float(row[0]), float(row[1]), "usv") for row in rows if row]
        part = "test" if number % 3 == 0 else "train"
        yield part, name, files.read(f"{folder}/{name}"), events


@train_and_test
def finch():
    """A Bengalese finch: two in three of one day's songs for training, and ten of another day's.

    Songs with a label other than the eleven syllables are left out.
    """
    for part, (commit, folder) in finch_files.DAYS.items():
        files = Snapshot(finch_files.REPOSITORY, commit)
        songs = {
            path: finch_files.read_syllables(files.read(f"{path}.not.mat"))
            for path in files.glob(f"{folder}/*.cbin")
        }
        clean = [path for path in songs if all(row[2] in "abcdefghijk" for row in songs[path])]
        for index, path in enumerate(clean):
            if part == "test" or index % 3 < 2:
                audio = finch_files.to_flac(files.read(path))
                yield part, finch_files.flac_name(path.name), audio, songs[path]


def tut2017(folder):
    """TUT Sound Events 2017 in its own layout, with mono log mel energies in place of the audio."""
    files = Snapshot("MKaname/sed2017task3", "fcc218e71f8eeeef511f3a65689a3c5c091e50e0")
    (folder / "evaluation_setup").mkdir()
    (folder / "audio/street").mkdir(parents=True)
    for path in files.glob("evaluation_setup/*"):
        (folder / path).write_bytes(files.read(path))
    tables = (files.read(f"evaluation_setup/street_fold{fold}_evaluate.txt") for fold in "1234")
    (folder / "meta.txt").write_bytes(b"".join(tables))
    for path in files.glob("mbe/street/*"):
        energies = np.load(io.BytesIO(files.read(path)))
        np.save(folder / "audio/street" / path.name, np.log(energies + 1e-9))
