"""Small files in the layouts of real tools, made for this project, with their right values."""

import shutil
from pathlib import Path

import pytest

from sedtool import InputError, LabelOptions, read_events
from sedtool.io.annotations import read_label_files
from sedtool.io.datasets import find_dataset
from tests.io.annotations.tables import events_by_recording

CASES = Path(__file__).with_name("cases")
CROAK, OWL = (0.5, 1.25, "croak"), (0, 3, "Barn Owl")
DURATION = {"duration": "2"}


def read(name, **columns):
    return read_label_files(CASES / name, options=LabelOptions(columns=columns))


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        (
            "recordings-merged/survey.csv",
            {"filename": "video_id"},
            {"north01": [(1, 2, "owl")], "south07": [(1.5, 2.5, "owl")]},
        ),
        (
            "recordings-merged/survey.csv",
            {"filename": "none"},
            {"survey": [(1, 2, "owl"), (1.5, 2.5, "owl")]},
        ),
        ("elan-no-header/seconds.txt", {}, {"seconds": [CROAK]}),
        ("elan-no-header/clock.txt", {}, {"clock": [CROAK]}),
        ("elan-no-header/ms.txt", {}, {"ms": [CROAK, (2, 2.6, "chirp")]}),
        ("elan-header-msec/pond.txt", {}, {"pond": [CROAK, (2, 2.6, "croak")]}),
        ("fewshot-pos-unk/marsh.csv", {}, {"marsh.wav": [(0.2, 0.6, "Q")]}),
        ("fewshot-pos-unk/many.txt", {}, {"marsh.wav": [(0.2, 0.6, "RAIL"), (1, 1.4, "COOT")]}),
        ("soft-labels/hall.txt", {}, {"hall": [(0, 1, "door"), (1, 2, "door")]}),
        (
            "start-duration-no-header/wood.csv",
            DURATION,
            {"wood": [(0.2, 1.1, "wren"), (1.1, 2.7, "tit")]},
        ),
        (
            "start-duration-no-header/later.csv",
            DURATION,
            {"later": [(0.2, 1.1, "wren"), (2.1, 2.7, "tit")]},
        ),
        ("birdnet-nocall/out", {}, {"a.wav": [OWL], "b.wav": []}),
        ("birdnet-output-folder/out", {}, {"a.wav": [OWL]}),
        ("birdnet-output-folder/old", {}, {"a.wav": [OWL]}),
        ("kaleidoscope/id.csv", {}, {"n/a.wav": [(1.5, 2, "bat")]}),
        ("kaleidoscope/timed.csv", {}, {"n/a.wav": [(1.5, 2, "bat")]}),
        ("kaleidoscope/birdnet.csv", {}, {"n/a.wav": [(3, 6, "Barn Owl")]}),
        ("das-nan-rows/fly.csv", {}, {"fly": [(1, 2, "sine")]}),
        (
            "raven-mixed-columns/t",
            {"label": "Species"},
            {"a": [(1, 2, "owl")], "b": [(1, 2, "owl")]},
        ),
        ("json-and-eaf/pond.eaf", {}, {"pond": [CROAK]}),
        ("json-and-eaf/studio.json", {}, {"pond.wav": [CROAK]}),
        ("json-and-eaf/pond.wav.json", {}, {"pond.wav": [CROAK]}),
    ],
)
def test_the_events(name, columns, expected):
    assert events_by_recording(read(name, **columns).events) == expected


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("recordings-merged/found.csv", {}, "--column filename=video_id"),
        ("start-duration-no-header/later.csv", {}, "--column duration=2"),
        ("json-and-eaf/pond.wav.data", {}, "AviaNZ"),
        ("raven-mixed-columns/t", {"label": "Speceis"}, "did you mean 'Species'"),
    ],
)
def test_the_refusals(name, columns, message):
    with pytest.raises(InputError, match=message):
        read(name, **columns)


def test_durations_that_could_be_offsets_are_pointed_out(caplog):
    read("start-duration-no-header/wood.csv")
    assert "--column duration=2" in caplog.text


def test_few_shot_marks_are_absence_and_doubt():
    labels = read("fewshot-pos-unk/marsh.csv")
    assert events_by_recording(labels.unsure) == {"marsh.wav": [(1, 1.4, "Q")]}
    assert events_by_recording(labels.absent) == {"marsh.wav": [(2, 2.3, "Q")]}
    assert len(read_events(CASES / "fewshot-pos-unk/marsh.csv")) == 1


def test_values_are_kept_as_scores():
    assert read_events(CASES / "soft-labels/hall.txt").score.tolist() == [0.05, 0.9, 0.8]
    assert read("soft-labels/hall.txt").events.classes == ("door",)
    assert read("kaleidoscope/birdnet.csv").events.score.tolist() == [0.9]


def test_label_files_beside_the_audio_are_used_or_mentioned(caplog):
    shutil.copytree(CASES / "das-names", "in")
    for name in ("rec/fly.wav", "rec2/finch.wav", "rec2/survey.csv", "rec2/README.txt"):
        Path("in", name).touch()
    Path("in/rec/fly.json").write_text('{"recorder": "A"}')
    assert events_by_recording(find_dataset(["in"]).events) == {
        "in/rec/fly.wav": [(1, 2, "sine")],
        "in/rec2/finch.wav": [(1, 2, "call")],
    }
    [message] = caplog.messages
    assert "not used" in message
    assert "survey.csv';" in message
