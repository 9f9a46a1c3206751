"""A reference that seems to stop early is scored on all of the audio, with a warning."""

from pathlib import Path

import pytest
import soundfile

import sedtool
from sedtool.io.store.features import FeaturesFile
from tests.evaluation.files import HEADER, text
from tests.support import ROOT
from tests.tones import RATE, scene

MODEL = ROOT / "tests/stored/version1/model.h5"


@pytest.fixture
def early():
    """Six recordings with ten events each, of which the first three are labelled."""
    Path("set/audio").mkdir(parents=True)
    rows = []
    for seed in range(6):
        samples, events = scene(seed, seconds=20)
        soundfile.write(f"set/audio/{seed}.wav", samples, RATE)
        rows += [f"audio/{seed}.wav {a} {b} {label}" for a, b, label in events[:3]]
    return text("early.tsv", HEADER, *rows)


def test_the_guess_changes_no_score(early, caplog):
    features = sedtool.extract("set/audio", labels=early, like=MODEL)
    assert len(FeaturesFile(features).dataset.labels.partly_checked) == 6
    found = sedtool.predict(features, models=MODEL)
    options = {"threshold": 0.1, "min_score": 0, "allow_seen": True}
    whole = sedtool.evaluate(found, reference=early, checked="whole", **options)
    assert whole != sedtool.evaluate(found, checked="span", **options)
    for reference in None, early:
        caplog.clear()
        assert sedtool.evaluate(found, reference=reference, **options) == whole
        assert "--checked span" in caplog.text


def test_a_published_data_set_is_complete(early):
    Path("set/meta.txt").write_text(early.read_text().partition("\n")[2])
    labels = FeaturesFile(sedtool.extract("set", like=MODEL)).dataset.labels
    assert (len(labels.events), labels.is_complete) == (18, True)


def test_a_root_that_lacks_a_recording_scores_as_its_table_does(early):
    early.rename("set/labels.tsv")
    Path("set/audio/5.wav").unlink()
    found = text("found.tsv", HEADER, "audio/0.wav 0 2 high")
    scores = sedtool.evaluate(found, reference="set")
    assert scores == sedtool.evaluate(found, reference="set/labels.tsv")
    assert scores["segment"]["recordings"] == 6
