"""An archive that grows or changes: only what is new is computed."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.features.extractor import Extractor
from sedtool.inference.ensemble import Ensemble
from sedtool.io.store import workspace
from sedtool.io.store.features import FeaturesFile
from tests.stages.test_predict import activity
from tests.tones import FEATURE, RATE, scene


@pytest.fixture
def decoded(tones, monkeypatch):
    """Copies the corpus to "audio", and gives the names of the files that are decoded."""
    shutil.copytree(tones.corpus, "audio")
    names, read = [], Extractor.read
    monkeypatch.setattr(Extractor, "read", lambda s, r: names.append(r.name) or read(s, r))
    return names


def frames(path):
    file = FeaturesFile(path)
    return {recording: file.frames(recording)[:] for recording in file.dataset.recordings}


@pytest.mark.parametrize("output", [None, "out.h5"])
def test_predict_runs_on_added_and_changed_files_alone(tones, decoded, output):
    sedtool.predict("audio", models=tones.model, output=output)
    decoded.clear()
    Path("audio/r1.wav").unlink()
    for name in "a.wav", "r4.wav":
        soundfile.write(f"audio/{name}", scene(50, seconds=3)[0], RATE)
    grown = sedtool.predict("audio", models=tones.model, output=output)
    assert sorted(decoded) == ["a.wav", "r4.wav"]
    fresh = sedtool.predict("audio", models=tones.model, output="fresh.h5", force=True)
    assert len(decoded) == 2 + 8
    np.testing.assert_equal(activity(grown), activity(fresh))
    assert sedtool.info(grown) == sedtool.info(fresh)
    assert not list(Path().rglob("*.work"))


def test_an_edited_label_recomputes_nothing_and_reaches_both_files(tones, decoded, monkeypatch):
    before = sedtool.extract("audio", **FEATURE)
    scored = sedtool.predict([before, tones.model])
    decoded.clear()
    monkeypatch.delattr(Ensemble, "stream")
    labels = Path("audio/labels.tsv")
    labels.write_text(labels.read_text() + "r0.wav\t7.5\t7.9\tlow\t1\n")
    after = sedtool.extract("audio", **FEATURE)
    rescored = sedtool.predict([after, tones.model])
    assert decoded == []
    np.testing.assert_equal(frames(after), frames(before))
    np.testing.assert_equal(activity(rescored), activity(scored))
    counts = [len(sedtool.ProbabilitiesFile(path).references) for path in (scored, rescored)]
    assert counts == [32, 33]


def test_other_settings_and_a_damaged_earlier_file_reuse_nothing(decoded):
    first = sedtool.extract("audio", **FEATURE)
    sedtool.extract("audio", **FEATURE, low=100)
    assert len(decoded) == 16
    first.write_bytes(first.read_bytes()[:-1])
    soundfile.write("audio/a.wav", scene(50, seconds=3)[0], RATE)
    sedtool.extract("audio", **FEATURE)
    assert len(decoded) == 25


def test_a_shard_finds_its_own_output_among_many_newer_ones(tones, decoded, monkeypatch):
    monkeypatch.setattr(workspace, "RECENT_OUTPUTS", 1)
    sedtool.predict("audio", models=tones.model)
    for number in range(2):
        sedtool.predict(tones.corpus / f"r{number}.wav", models=tones.model)
    decoded.clear()
    shutil.copy("audio/r0.wav", "audio/a.wav")
    sedtool.predict("audio", models=tones.model)
    assert decoded == ["a.wav"]
