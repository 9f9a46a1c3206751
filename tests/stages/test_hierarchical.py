"""The 2019 system through the stages, at a tiny size."""

from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.io.store.probabilities import ProbabilitiesFile, TrackKey
from tests.tones import scene, write_corpus

RATE = 16000
# Each tone is on one side, and louder in that side's channel.
SIDES = {"low": (60, [1, 0.3]), "high": (-60, [0.3, 1])}
RECIPE = """
width = 0.08
learning_rate = 0.003
batch = 8
members = [
  { network = "short", epochs = 2, extra_overlap = 0.1 },
  { network = "long", epochs = 2, repeats = 1, width = 0.15 },
  { network = "doa", epochs = 1, step = 0.04 },
]
"""


def write_located(folder):
    folder.mkdir()
    rows = ["filename\tonset\toffset\tevent_label\tazimuth\televation\tfold"]
    for number in range(8):
        samples, events = scene(number, rate=RATE, channels=2)
        for onset, offset, label in events:
            azimuth, gains = SIDES[label]
            samples[round(onset * RATE) : round(offset * RATE)] *= gains
            rows.append(
                f"r{number}.wav\t{onset}\t{offset}\t{label}\t{azimuth}\t20\t{number % 4 + 1}"
            )
        soundfile.write(folder / f"r{number}.wav", samples, RATE)
    (folder / "labels.tsv").write_text("\n".join(rows) + "\n")
    return folder


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hierarchical")
    (folder / "three.toml").write_text(RECIPE)
    corpus = write_located(folder / "corpus")
    features = sedtool.extract(corpus, feature="waveform", output=folder / "features.h5")
    model = sedtool.train(features, recipe=folder / "three.toml", fold=1, output=folder / "m.h5")
    scores = sedtool.predict([features, model], output=folder / "scores.h5")
    return SimpleNamespace(corpus=corpus, features=features, model=model, scores=scores)


def test_it_learns_classes_and_directions(system):
    result = sedtool.evaluate(system.scores, metrics="dcase2019")["dcase2019"]
    assert result["f_measure"] > 0.9 and result["doa_error"] < 20


def test_each_role_has_a_track_and_the_papers_settings_travel(system):
    file = ProbabilitiesFile(system.scores)
    assert file.info.tracks == (
        TrackKey(1, "direction", "direction"),
        TrackKey(1, "long", "activity"),
        TrackKey(1, "short", "activity"),
    )
    settings = file.detection(file.info.recordings[0])
    assert (settings.adaptive, settings.smoothing) == ("prior", "edges")
    assert sum(settings.priors.values()) == pytest.approx(1)


def test_another_channel_count_is_refused(system, tmp_path):
    soundfile.write(tmp_path / "four.wav", np.zeros((RATE, 4)), RATE)
    with pytest.raises(sedtool.InputError, match=r"has 4 channel.*need 2"):
        sedtool.predict(tmp_path / "four.wav", models=system.model)


@pytest.mark.parametrize(
    ("feature", "recipe", "settings", "message"),
    [
        ("waveform", "hierarchical", {}, "the labels have none"),
        ("mbe", "short", {}, "extract with --feature waveform"),
        ("waveform", "long", {"window": 0.5}, "needs 14336"),
        ("waveform", "short", {"step": 0.2}, "skips audio"),
    ],
)
def test_unfit_input_is_refused_before_any_training(tmp_path, feature, recipe, settings, message):
    features = sedtool.extract(write_corpus(tmp_path / "corpus", recordings=4), feature=feature)
    with pytest.raises(sedtool.SedtoolError, match=message):
        sedtool.train(features, recipe=recipe, settings=settings)
