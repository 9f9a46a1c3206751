"""The default recipes, trained briefly through the stages."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.core.directions import to_vectors
from sedtool.inference.ensemble import Ensemble
from sedtool.io.store.features import FeaturesFile
from sedtool.io.store.model import read_model
from sedtool.io.store.probabilities import ProbabilitiesFile, write_probabilities
from sedtool.networks.default.locator import CALIBRATION_SCALE, _at_onsets
from sedtool.networks.fitting.muon import orthogonal
from sedtool.recipes.loading import load_recipe
from tests.support import ROOT
from tests.tones import PITCHES, RATE, scene, write_corpus

BRIEF = {"epochs": 2, "steps": 90, "batch": 8, "sequence": 128, "width": 0.5}


@pytest.fixture(scope="module")
def trained(tones, tmp_path_factory):
    folder = tmp_path_factory.mktemp("defaults")
    features = sedtool.extract(tones.corpus, output=folder / "features.h5")
    return features, sedtool.train(features, fold=1, settings=BRIEF, output=folder / "model.h5")


@pytest.fixture(scope="module")
def located(tmp_path_factory):
    """Both tones at once, from changing directions, in Ambisonics that is turned 8 degrees."""
    folder, rng = tmp_path_factory.mktemp("foa"), np.random.default_rng(0)
    time, rows = np.arange(RATE) / RATE, ["filename,onset,offset,event_label,azimuth,elevation"]
    for number in range(10):
        samples = rng.normal(0, 0.01, (8 * RATE, 4))
        for onset in (1, 3, 5):
            for label, pitch in ("high", 2500), ("low", 300):
                angles, start = (
                    (rng.integers(-180, 180), rng.integers(-40, 40)),
                    onset + rng.random(),
                )
                x, y, z = to_vectors(angles[0] + 8, angles[1])
                tone = 0.2 * np.sin(2 * np.pi * pitch * time)[:, None] * [1, y, z, x]
                samples[int(start * RATE) :][:RATE] += tone
                rows.append(f"r{number}.wav,{start},{start + 1},{label},{angles[0]},{angles[1]}")
        soundfile.write(folder / f"r{number}.wav", samples, RATE)
    (folder / "labels.tsv").write_text("\n".join(rows).replace(",", "\t"))
    (folder / "dataset.toml").write_text('array = "foa"\n')
    features = sedtool.extract(folder, output=folder / "features.h5")
    return features, sedtool.train(features, fold=1, settings=BRIEF, output=folder / "m.h5")


def test_the_detector_finds_tones_to_the_frame(trained):
    assert read_model(trained[1]).provenance["recipe"] == "detector"
    scores = sedtool.evaluate(sedtool.predict(trained), metrics="event", collar=0.06)
    assert scores["event"]["micro"]["f_measure"] > 0.9


def found_in(model, samples):
    soundfile.write("new.wav", samples, RATE)
    events = sedtool.detect(sedtool.predict("new.wav", models=model, force=True))
    return [(event.label, event.onset, event.offset) for _, event in events]


def assert_alike(found, expected, shift=0):
    assert [label for label, *_ in found] == [label for label, *_ in expected]
    times = [np.array([each[1:] for each in events]) for events in (found, expected)]
    np.testing.assert_allclose(times[0], times[1] + shift, atol=0.1)


def test_a_steady_sound_is_found_whole_and_from_inside(trained):
    time = np.arange(240 * RATE) / RATE
    samples = np.random.default_rng(0).normal(0, 0.01, len(time))
    samples += 0.2 * np.sin(2 * np.pi * PITCHES["low"] * time) * ((time >= 30) & (time < 210))
    assert_alike(found_in(trained[1], samples), [("low", 30, 210)])
    assert_alike(found_in(trained[1], samples[100 * RATE : 110 * RATE]), [("low", 0, 10)])


@pytest.mark.parametrize("seconds", [1, 30.07])
def test_digital_silence_changes_no_detection(trained, seconds):
    samples, events = scene(50, seconds=20)
    padded = np.pad(samples, [(round(seconds * RATE),) * 2, (0, 0)])
    expected = [(label, onset, offset) for onset, offset, label in events]
    assert_alike(found_in(trained[1], padded), expected, shift=seconds)


def test_a_cut_changes_no_detection_away_from_it(trained):
    samples, _ = scene(51, seconds=40)
    later = [event for event in found_in(trained[1], samples) if event[1] > 12]
    assert len(later) == 14
    assert_alike(found_in(trained[1], samples[round(11.93 * RATE) :]), later, shift=-11.93)


def test_tags_alone_give_onsets_and_offsets(tmp_path):
    rng, time = np.random.default_rng(0), np.arange(2 * RATE) / RATE
    for label, pitch in (*PITCHES.items(), ("noise", 0)):
        (tmp_path / "clips" / label).mkdir(parents=True)
        for number, onset in enumerate(rng.uniform(0, 1.4, 8)):
            tone = 0.2 * np.sin(2 * np.pi * pitch * time) * (abs(time - onset - 0.3) < 0.3)
            path = tmp_path / "clips" / label / f"{label}{number}.wav"
            soundfile.write(path, tone + rng.normal(0, 0.01, len(time)), RATE)
    features = sedtool.extract(tmp_path / "clips", tags_from_folders=True)
    model = sedtool.train(features, fold="none", settings=BRIEF | {"steps": 150})
    test = write_corpus(tmp_path / "test", recordings=2)
    scores = sedtool.evaluate(sedtool.predict(test, models=model), reference=test, collar=0.3)
    assert scores["event"]["micro"]["f_measure"] > 0.8


def test_init_continues_from_a_model_of_format_1():
    stored = ROOT / "tests" / "stored" / "version1"
    barely = {"epochs": 1, "steps": 1, "learning_rate": 1e-6}
    features = stored / "features.h5"
    model = sedtool.train(features, init=stored / "model.h5", fold=1, settings=barely)
    scores = sedtool.evaluate(sedtool.predict([features, model]), metrics="event")
    assert scores["event"]["micro"]["f_measure"] > 0.8


def test_edge_units_that_the_classes_share_find_tones_to_the_frame(trained):
    shared = BRIEF | {"edge_units": 4}
    model = sedtool.train(trained[0], fold=1, settings=shared)
    scores = sedtool.evaluate(sedtool.predict([trained[0], model]), metrics="event", collar=0.06)
    assert scores["event"]["micro"]["f_measure"] > 0.9


def test_arrays_of_one_band_with_events_of_one_frame(tmp_path):
    rng, rows = np.random.default_rng(0), ["filename\tonset\toffset\tevent_label"]
    for number in range(5):
        frames = rng.normal(1e5, 1000, (300, 1))
        frames[10::20] += 8000
        np.save(tmp_path / f"{number}.npy", frames)
        rows += [f"{number}.npy\t{second}\t{second + 1}\tpeak" for second in range(10, 300, 20)]
    (tmp_path / "labels.tsv").write_text("\n".join(rows))
    features = sedtool.extract(tmp_path, feature="array", hop=1)
    model = sedtool.train(features, fold=1, settings=BRIEF | {"sequence": 64, "epochs": 1})
    assert sedtool.evaluate(sedtool.predict([features, model]))["event"]["micro"]["f_measure"] > 0.9


def test_the_locator_tells_two_directions_at_once(located):
    scores = sedtool.evaluate(sedtool.predict(located))["seld"]
    assert scores["f_measure"] > 0.9
    assert scores["doa_error"] < 15


def test_the_locator_learns_to_turn_the_array_back(located):
    (skew,) = (w[()] for w in read_model(located[1]).members[0].weights if w.shape == (3, 3))
    ahead, left = CALIBRATION_SCALE * skew[:2]
    assert np.degrees((left[0] - ahead[1]) / 2) > 1


def test_tuning_for_seld_finds_the_threshold_of_faint_probabilities(located):
    file = ProbabilitiesFile(sedtool.predict(located))

    def faint(key):
        for recording in file.info.recordings:
            yield file.track(recording, key)[:] * (0.4 if key.output == "activity" else 1)

    write_probabilities(
        Path("faint.h5"), faint, info=file.info, references=file.references, digest=""
    )
    tuned = read_model(sedtool.tune([located[1], "faint.h5"], metric="seld"))
    assert tuned.detection.threshold["*"] < 0.4
    assert tuned.provenance["after"] < 0.15


@pytest.mark.parametrize("made", ["trained", "located"])
def test_outputs_do_not_depend_on_the_chunks(made, request):
    features, model = request.getfixturevalue(made)
    file, ensemble = FeaturesFile(features), Ensemble(read_model(model))
    frames = np.concatenate([file.frames(each)[:] for each in file.dataset.recordings])[:1999]
    (whole,) = ensemble.stream([frames], [0], frames_per_chunk=2000)
    parts = list(ensemble.stream(np.array_split(frames, 7), [0], frames_per_chunk=100))
    for key, track in whole.items():
        assert len(track) == len(frames)
        np.testing.assert_allclose(np.concatenate([p[key] for p in parts]), track, atol=0.01)


def test_init_keeps_a_class_by_name_and_remembers_what_was_seen(trained, tmp_path):
    """The low tone is the second class of the first model, and the first class of the next."""
    features, model = trained
    labels = write_corpus(tmp_path / "new", recordings=1) / "labels.tsv"
    samples, events = scene(100)
    soundfile.write(labels.with_name("r0.wav"), samples, RATE)
    names = {"low": "low", "high": "whistle"}
    rows = "".join(f"r0.wav\t{a}\t{b}\t{names[label]}\n" for a, b, label in events)
    labels.write_text("filename\tonset\toffset\tevent_label\n" + rows)
    barely = {"epochs": 1, "steps": 1, "learning_rate": 1e-6}
    new = sedtool.extract(labels.parent, like=model)
    continued = sedtool.train(new, init=model, fold="none", settings=barely)

    before, after = (read_model(path).members[0].info for path in (model, continued))
    assert after.classes == ("low", "whistle")
    assert after.trained_on > before.trained_on
    scores = sedtool.evaluate(sedtool.predict([features, continued]))["segment"]
    assert scores["recordings"] == 4
    assert scores["classes"]["low"]["f_measure"] > 0.9
    assert scores["classes"]["whistle"]["estimates"] == 0


def test_init_refuses_other_features_and_recipes(trained, tones):
    features, model = trained
    with pytest.raises(sedtool.InputError, match="--like"):
        sedtool.train(tones.features, init=model)
    with pytest.raises(sedtool.UsageError, match="own recipe"):
        sedtool.train(features, init=model, recipe="crnn")
    with pytest.raises(sedtool.InputError, match="labels with directions"):
        sedtool.train(features, recipe="locator")


def test_a_rows_cues_come_from_the_frame_in_which_the_level_rises():
    levels, cues = np.zeros((1, 16, 4, 1), "f4"), np.zeros((1, 8, 1, 4), "f4")
    levels[:, 10:], cues[:, 5] = 1, 1
    inputs = {"levels": levels, "cues": cues}
    settings = load_recipe("locator", feature="spatial", settings={"stride": 8}).members[0]
    rows = np.asarray(_at_onsets(settings, inputs))[0, :, 0, 0]
    # The level rises by one unit, which is e**2 in energy, and three other frames are steady.
    np.testing.assert_allclose(rows, [0, np.e**2 / (np.e**2 + 3)], rtol=1e-5)


def test_orthogonal_keeps_the_singular_vectors_and_levels_the_values():
    matrix = np.random.default_rng(0).normal(size=(40, 8)).astype(np.float32) * np.arange(1, 9)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    values = left.T @ np.asarray(orthogonal(matrix.astype(np.float32))) @ right.T
    np.testing.assert_allclose(values, np.diag(np.diag(values)), atol=1e-3)
    np.testing.assert_allclose(np.diag(values), 1, atol=0.35)
