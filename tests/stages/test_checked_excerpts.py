"""Of a long recording with a few verdicts, only what training needs is stored."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.io.store.features import FeaturesFile
from sedtool.io.store.model import read_model
from sedtool.sampling.training_data import TrainingData
from tests.evaluation.files import HEADER, text
from tests.support import ROOT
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


def test_verdicts_get_quiet_twins_unless_their_sound_goes_on():
    noise = np.random.default_rng(0).normal(0, 0.01, 20 * RATE)
    tone = 0.3 * np.sin(np.arange(20 * RATE))
    soundfile.write("steady.wav", noise + tone, RATE)
    soundfile.write("calls.wav", noise + tone * (np.arange(20 * RATE) // RATE % 3 == 1), RATE)
    rows = "steady.wav 10 11 a present", "calls.wav 10 11 a present", "calls.wav 4 5 a absent"
    labels = text("verdicts.tsv", f"{HEADER} status", *rows)
    features = sedtool.extract(["steady.wav", "calls.wav"], labels=labels)
    corpus = TrainingData([features]).corpora(None, "none")[0]
    twins = [clip for clip in corpus.clips if clip.is_copy]
    assert [clip.recording.name for clip in twins] == ["calls.wav"] * 2
    loudest = corpus.clips[0].frames[:].max()
    for twin in twins:
        assert twin.frames[:].max() < loudest - 3
        assert twin.known(corpus.features.grid, 0, len(twin.frames)).any()
        assert not len(twin.events)
