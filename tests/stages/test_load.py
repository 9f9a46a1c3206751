"""A loaded model gives for arrays what the pipe gives for files."""

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool import SedtoolError
from tests.stages.test_predict import activity
from tests.support import ROOT
from tests.tones import RATE, scene

MODEL = ROOT / "tests/stored/version1/model.h5"


@pytest.mark.parametrize(("rate", "channels"), [(RATE, 1), (22050, 3)])
def test_samples_of_every_type_give_the_pipes_probabilities_and_events(rate, channels):
    soundfile.write("a.wav", scene(3, seconds=14, rate=rate, channels=channels)[0][:-7], rate)
    predicted, model = sedtool.predict("a.wav", models=MODEL), sedtool.load(MODEL)
    ((name, expected),) = activity(predicted).items()
    for dtype in "float64", "float32", "int16", "int32":
        samples, _ = soundfile.read("a.wav", dtype=dtype)
        np.testing.assert_allclose(model.probabilities(samples, rate), expected, atol=1e-6)
    for options in {}, {"threshold": {model.classes[0]: 0.0}, "min_duration": 0.5}:
        events = list(model.events(samples, rate, name=name, **options))
        assert events == list(sedtool.detect(predicted, **options)) != []


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (np.zeros((2, 8000)), RATE, r"\(samples, channels\)"),
        (np.zeros(0), RATE, "at least one sample"),
        ([1, 2, 3], RATE, "int64"),
        (np.full(10, np.nan), RATE, "NaN"),
        (np.zeros(10), 44.1, "rate in Hz"),
    ],
)
def test_what_cannot_be_audio_is_refused(samples, rate, message):
    with pytest.raises(SedtoolError, match=message):
        sedtool.load(MODEL).events(samples, rate)
