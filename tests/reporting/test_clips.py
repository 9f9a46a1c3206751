import json

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool import Event, EventTable, InputError, LabelOptions, UsageError
from sedtool.io.datasets import find_dataset
from tests.reporting.scene import ODD
from tests.support import run


def labelled(folder):
    """Each clip's events, as `extract` reads them."""
    events = find_dataset([folder]).events.by_recording()
    return {
        name.rpartition("/")[2]: [(e.onset, e.offset, e.label) for _, e in own]
        for name, own in events.items()
    }


def test_clips_carry_their_neighbours_and_train_again(scene, tmp_path):
    run("clips", scene.probabilities, "--padding", 2.5, "-o", "review")
    assert labelled(tmp_path / "review") == {
        "a_00001000ms.wav": [(1, 2, "dog"), (4, 4.5, "dog")],
        "a_00004000ms.wav": [(0, 0.5, "dog"), (2.5, 4.5, "dog")],
        "b _b___00002000ms.wav": [(2, 3, ODD)],
        "b _b___00007000ms.wav": [(2.5, 3, "owl")],
    }
    assert len(list(tmp_path.glob("review/dog/*.wav"))) == 2


@pytest.mark.parametrize("as_table", [False, True])
def test_cutting_one_class_does_not_make_the_others_negatives(scene, as_table):
    sedtool.save_events(sedtool.detect(scene.probabilities), "events.tsv")
    source, only = "events.tsv" if as_table else scene.probabilities, LabelOptions(only=["owl"])
    folder = sedtool.clips(source, audio=scene.audio, padding=4.5, label_options=only)
    assert labelled(folder) == {"b _b___00007000ms.wav": [(0, 0.5, ODD), (4.5, 5, "owl")]}


@pytest.mark.parametrize("depth", ["PCM_16", "PCM_24", "FLOAT"])
def test_samples_are_unchanged(tmp_path, depth):
    soundfile.write("a.wav", np.random.default_rng(0).uniform(-1, 1, (96_000, 3)), 96_000, depth)
    sedtool.save_events(EventTable.of({"a.wav": [Event(0.25, 0.5, "bat")]}), "events.tsv")
    (clip,) = sedtool.clips("events.tsv", padding=0.125).glob("bat/*.wav")
    assert (soundfile.info(clip).subtype, soundfile.info(clip).samplerate) == (depth, 96_000)
    assert np.array_equal(soundfile.read(clip)[0], soundfile.read("a.wav")[0][12_000:60_000])


@pytest.mark.parametrize(("option", "start"), [("uncertain", 3), ("confident", 0)])
def test_ranking_is_within_each_class(scene, option, start):
    folder = sedtool.clips(scene.probabilities, **{option: 1})
    sources = json.loads((folder / "clips.json").read_text())["sources"]
    assert len(sources) == 3
    dogs = [source for name, source in sources.items() if name.startswith("dog/")]
    assert dogs == [{"recording": "a.wav", "start": start}]


def test_a_deleted_selection_is_a_negative_example_and_is_never_overwritten(scene):
    folder = sedtool.clips(scene.probabilities)
    (table,) = folder.glob("owl/*.txt")
    table.write_text(table.read_text().splitlines()[0] + "\n")
    with pytest.raises(UsageError, match="which was edited"):
        sedtool.clips(scene.probabilities)
    assert labelled(folder)["b _b___00007000ms.wav"] == []


def test_labels_that_are_no_folder_names(scene, tmp_path):
    labels = ["../up", "..", "a/b", "a_b", "x" * 300]
    events = [Event(1, 2, label) for label in [*labels, "a_b"]]
    sedtool.save_events(EventTable.of({"a.wav": events}), "events.tsv")
    folder = sedtool.clips("events.tsv", audio=scene.audio, output="review")
    assert len(list(tmp_path.rglob("*.wav"))) == len(list(folder.glob("*/*.wav"))) == 6
    assert len(list(folder.glob("*/"))) == 5


@pytest.mark.parametrize(
    ("name", "message"), [("gone.wav", "--audio"), ("a.wav", "ends before the event")]
)
def test_wrong_audio_leaves_nothing(tmp_path, name, message):
    soundfile.write("a.wav", np.zeros(8000), 8000)
    sedtool.save_events(EventTable.of({name: [Event(0, 1, "a"), Event(5, 6, "a")]}), "events.tsv")
    with pytest.raises(InputError, match=message):
        sedtool.clips("events.tsv", output="review")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.wav", "events.tsv"]
