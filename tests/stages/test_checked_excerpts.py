"""Of a long recording with a few verdicts, only what training needs is stored."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.io.store.features import FeaturesFile
from sedtool.io.store.model import read_model
from tests.evaluation.files import HEADER, text
from tests.support import ROOT
from tests.tiny_encoder import tiny_encoder
from tests.tones import RATE, scene

MODEL = ROOT / "tests/stored/version1/model.h5"


@pytest.fixture(autouse=True)
def audio():
    soundfile.write("long.wav", scene(0, seconds=8)[0].repeat(50, axis=0), RATE)  # 400 s
    soundfile.write("short.wav", scene(1, seconds=8)[0], RATE)


def extract(*rows, **options):
    rows = ["long.wav 100 101 low present", "long.wav 390 391 low absent", *rows]
    labels = text("verdicts.tsv", f"{HEADER} status", "short.wav 1 2 low absent", *rows)
    return sedtool.extract(["long.wav", "short.wav"], labels=labels, like=MODEL, **options)


def test_the_frames_around_each_verdict_are_those_of_the_whole_recording():
    whole = FeaturesFile(extract(keep_unlabelled=True))
    extract()
    cut = FeaturesFile(extract("short.wav 3 4 low absent"))  # This reuses the long one's excerpts.
    grid, (long, short) = read_model(MODEL).features.grid, cut.dataset.recordings
    assert len(cut.stored_frames(long)) * grid.hop == pytest.approx(61 + 40, abs=0.1)
    for recording, seconds in (long, [70, 131]), (long, [360, 400]), (short, [0, 8]):
        rows = slice(*grid.position(seconds).astype(int))
        assert np.array_equal(cut.frames(recording)[rows], whole.frames(recording)[rows])
    assert cut.frames(long)[:].shape == whole.frames(long)[:].shape


def test_predict_reads_the_rest_from_the_audio():
    def probabilities(path):
        file = sedtool.ProbabilitiesFile(sedtool.predict(path, models=MODEL))
        return file.track(file.info.recordings[0], file.info.tracks[0])[:]

    assert np.array_equal(probabilities(extract()), probabilities("long.wav"))
    features = extract("long.wav 102 103 low absent")
    Path("long.wav").unlink()
    with pytest.raises(sedtool.InputError, match="hold only its checked part"):
        probabilities(features)


def test_an_encoders_embeddings_stay_whole(tmp_path):
    labels = text("verdicts.tsv", f"{HEADER} status", "long.wav 100 101 low absent")
    options = {"labels": labels, "encoder": tiny_encoder(tmp_path)}
    files = [sedtool.extract("long.wav", keep_unlabelled=keep, **options) for keep in (True, False)]
    whole, cut = (f.embeddings(f.dataset.recordings[0])[:] for f in map(FeaturesFile, files))
    assert np.array_equal(whole, cut)
