from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool import LabelOptions, UsageError
from sedtool.evaluation.inputs import read_inputs
from sedtool.io.datasets.audio_lookup import AudioLookup
from sedtool.io.scoring.inputs import ScoringPaths
from sedtool.reporting import spectrogram as pictures
from sedtool.reporting.excerpt import excerpt
from sedtool.reporting.results import make_results
from sedtool.reporting.style import clock
from tests.reporting.scene import ODD
from tests.support import run


@pytest.mark.parametrize(("name", "signature"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")])
def test_formats(scene, name, signature):
    figure = sedtool.plot(scene.probabilities, recording="a", output=name)
    assert figure.read_bytes().startswith(signature)


def test_svg_holds_the_range_and_the_names_as_text(scene, tmp_path):
    range_ = ("--start", 1.5, "--end", 3.5)
    run("plot", scene.probabilities, "--recording", "b <b>&", *range_, "-o", "b.svg")
    texts = [e.text for e in ElementTree.parse(tmp_path / "b.svg").iterfind(".//{*}text")]
    assert {"b <b>&.wav", f"{ODD[:13]}…{ODD[-13:]}", "0:01.6", "0:03.4"} <= set(texts)
    assert not {"owl", "0:01.4", "0:03.6"} & set(texts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "choose one with --recording"),
        ({"recording": "c"}, "no recording is named 'c'"),
        ({"recording": "a", "start": 11}, "lasts 10 s"),
        ({"recording": "a", "output": "a.docx"}, "no known format"),
    ],
)
def test_bad_options(scene, options, message):
    with pytest.raises(UsageError, match=message):
        sedtool.plot(scene.probabilities, **options)


@pytest.mark.parametrize(("start", "stop"), [(0, 200), (120, 125), (123.39, 123.45)])
def test_a_short_beep_shows_at_its_time_and_pitch(tmp_path, monkeypatch, start, stop):
    monkeypatch.setattr(pictures, "SAMPLES_PER_READ", 100_000)
    audio = np.zeros(200 * 8000)
    audio[round(123.4 * 8000) :][:160] = np.hanning(160) * np.sin(np.arange(160) * np.pi / 4)
    soundfile.write(tmp_path / "a.wav", audio, 8000)
    picture = pictures.spectrogram(str(tmp_path / "a.wav"), start, stop)
    rows, columns = picture.decibels.shape
    row, column = np.argwhere(picture.decibels == picture.decibels.max()).mean(axis=0) + 0.5
    width = (picture.stop - picture.start) / columns
    assert columns <= pictures.COLUMNS
    assert picture.start + column * width == pytest.approx(123.41, abs=max(width, 0.001))
    assert row / rows == pytest.approx(picture.height(1000), abs=0.01)


def test_probabilities_follow_merged_classes(scene):
    options = LabelOptions(rename={"dog": "animal", "owl": "animal"})
    inputs = read_inputs(
        ScoringPaths([scene.probabilities], label_options=options), {"threshold": 0.6}
    )
    results = make_results(inputs, AudioLookup(), annotated=True)
    column = results.reference.classes.index("animal")
    for index, moment, expected in [(0, 1.5, 0.9), (0, 3, 0.01), (1, 7.2, 0.95)]:
        curves = excerpt(results, index, 1, 9).curves
        step = curves.edges.searchsorted(moment) - 1
        assert curves.probabilities[step, column] == pytest.approx(expected)
        assert curves.thresholds[step, column] == pytest.approx(0.6)


def test_clock():
    assert [clock(59.96, 1), clock(61), clock(3600.25, 2)] == ["1:00.0", "1:01", "1:00:00.25"]
