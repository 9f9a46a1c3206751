"""Clips that `clips` cut stay with their sources, and take the label of the folder they are in."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.io.datasets import find_dataset
from sedtool.sampling.member_tasks import choose_recipe, log_use_of_labels, member_tasks
from sedtool.sampling.splits import HOLD_OUT, split
from sedtool.sampling.training_data import TrainingData
from tests.evaluation.files import HEADER, text

SOURCES = [f"r{number}" for number in range(5)]


@pytest.fixture(autouse=True)
def review():
    Path("audio").mkdir()
    for seed, name in enumerate(SOURCES):
        soundfile.write(f"audio/{name}.wav", np.random.default_rng(seed).random(48000), 8000)
    rows = [f"audio/{name}.wav {times}" for name in SOURCES for times in ("1 2 owl", "4 5 a/b")]
    return sedtool.clips(text("events.tsv", HEADER, *rows), padding=0.5, output="review")


def tasks_of(data):
    recipe = choose_recipe(data, None, init=None, settings=None)
    return member_tasks(data, recipe, fold="none", runs=[1], member=None, seed=0)


def source_of(recording):
    return Path(recording.name).name[:2]


@pytest.mark.parametrize(("folds", "test"), [(None, HOLD_OUT), (2, 1), (2, 2)])
def test_a_source_and_its_clips_stay_on_one_side(review, folds, test):
    whole = sedtool.extract("audio", labels="events.tsv", folds=folds)
    data = TrainingData([whole, sedtool.extract(review)])
    parts = split(data.dataset, test, "training")
    sides = [list(map(source_of, side)) for side in (parts.training, parts.validation, parts.test)]
    assert all(side and side.count(name) in (0, 3) for side in sides for name in SOURCES)


def test_a_model_that_learned_from_clips_has_seen_their_sources(review):
    from sedtool.networks.fitting.member import _fingerprints

    learned = _fingerprints(TrainingData([sedtool.extract(review)]).corpora(None, "none")[0])
    whole = TrainingData([sedtool.extract("audio", labels="events.tsv")]).dataset.recordings
    assert {recording.fingerprint for recording in whole} <= learned


def test_folds_are_dealt_by_source(review):
    recordings = find_dataset([review], folds=5).recordings
    assert len({(source_of(recording), recording.fold) for recording in recordings}) == 5


def test_an_untouched_folder_is_called_a_guess(review, caplog):
    find_dataset([review])
    assert "the model's own guesses" in caplog.text
    log_use_of_labels(data := TrainingData([sedtool.extract(review)]), tasks_of(data), "none")
    assert "10 clips are from a folder in which nothing was changed" in caplog.text
    caplog.clear()
    for path in review.glob("owl/r0*.wav"):
        path.unlink()
    find_dataset([review])
    assert not caplog.text


@pytest.mark.parametrize("moved", ["r0*", "r0*.wav"])
@pytest.mark.parametrize(
    ("folder", "labels"),
    [("noise", []), ("a_b", ["a/b"]), ("frog", ["frog"]), ("owl/good", ["owl"]), ("../Noise", [])],
)
def test_a_moved_clip_takes_its_new_folder(review, caplog, moved, folder, labels):
    (review / folder).mkdir(exist_ok=True)
    for path in list((review / "owl").glob(moved)):
        path.rename(review / folder / path.name)
    if folder == "owl/good" and moved == "r0*.wav":
        labels = None  # It has lost its table, and nothing says that it was checked.
    events = find_dataset([review, review / folder]).events.by_recording()
    found = {Path(name).name: [event.label for _, event in rows] for name, rows in events.items()}
    assert found.get("r0_00001000ms.wav") == labels
    assert found["r1_00001000ms.wav"] == ["owl"]
    assert ("1 from 'owl' to" in caplog.text) == (folder != "owl/good")
