"""Birds recorded at 8 kHz and bats at 32 kHz, in one corpus."""

import logging
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.features.bandwidth import BandwidthCheck, band_frequencies
from sedtool.sampling.class_bands import class_bandwidths
from sedtool.sampling.training_data import TrainingData

SOUNDS = {"bird": (8000, 1000, 3), "bat": (32000, 12000, 2)}  # rate, pitch, recordings


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("rates"), np.random.default_rng(0)
    rows = ["filename\tonset\toffset\tevent_label"]
    for label, (rate, pitch, count) in SOUNDS.items():
        time = np.arange(3 * rate) / rate
        for number in range(count):
            tone = 0.2 * np.sin(2 * np.pi * pitch * time) * (time // 1 == 1)
            samples = tone + rng.normal(0, 0.01, len(time))
            soundfile.write(folder / f"{label}{number}.wav", samples, rate)
            rows.append(f"{label}{number}.wav\t1\t2\t{label}")
    (folder / "labels.tsv").write_text("\n".join(rows))
    return TrainingData([sedtool.extract(folder, output=folder / "f.h5")]).corpora(None, "none")[0]


def test_the_highest_labelled_rate_is_kept_though_most_recordings_are_lower(corpus):
    assert (corpus.features.rate, corpus.features.high) == (32000, 16000)


def test_a_class_is_seen_as_often_with_the_upper_bands_as_without(corpus):
    hertz = band_frequencies(corpus.features, corpus.banks)
    seen = []
    for clip in corpus.clips:
        upper = clip.frames[:][:, hertz > 5000]
        labels = "".join(event.label for _, event in clip.events)
        seen.append((labels, bool(np.median(upper) > -10), bool(upper.max() > 3)))
    # As (label, has upper bands, has a bat's call). A bat without its bands is not labelled.
    birds = [("bird", False, False), ("bird", True, False)]
    assert sorted(seen) == sorted(3 * birds + 2 * [("bat", True, True), ("", False, False)])
    assert corpus.priors() == {"bat": 0.4, "bird": 0.6}


def test_each_class_stands_out_at_its_pitch(corpus):
    found = class_bandwidths(corpus)
    assert found["bird"] == pytest.approx((1000, 1000), rel=0.15)
    # The model has learned from audio at 8 kHz, so it must not refuse that.
    assert found["bat"] == pytest.approx((4000, 12000), rel=0.05)
    bats = replace(corpus, clips=corpus.originals.clips[:2], classes=("bat",))
    assert class_bandwidths(bats)["bat"] == pytest.approx((12000, 12000), rel=0.05)


def check(corpus, bandwidths):
    member = SimpleNamespace(info=SimpleNamespace(bandwidths=bandwidths))
    return BandwidthCheck.of(
        SimpleNamespace(features=corpus.features, classes=("a",), members=[member])
    )


@pytest.mark.parametrize(
    ("bandwidths", "rate", "warnings"),
    [
        ({"a": (3000, 6000)}, 16000, 0),
        ({"a": (3000, 6000)}, 8000, 1),
        ({}, 16000, 1),
        ({}, 30000, 0),
    ],
)
def test_a_rate_that_may_lose_a_class_is_warned_of_once(corpus, caplog, bandwidths, rate, warnings):
    checked = check(corpus, bandwidths)
    with caplog.at_level(logging.WARNING):
        checked("one.wav", rate)
        checked("two.wav", rate)
    assert caplog.text.count("may miss 'a'") == warnings


@pytest.mark.parametrize("command", ["predict", "extract"])
def test_audio_below_a_class_is_refused_with_the_remedy(tones, command):
    soundfile.write("low.wav", np.zeros(3000), 3000)
    model = {"models" if command == "predict" else "like": tones.model}
    with pytest.raises(sedtool.InputError, match=r"above 1500 Hz.*'high';.*--rate 3000"):
        getattr(sedtool, command)("low.wav", **model)
