"""The ONNX file gives what the pipe does, for every feature and every way to lay out a network."""

import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile

import sedtool
from sedtool import InputError, UsageError
from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.core.recording import Dataset
from sedtool.core.settings import FeatureSettings, Tiling
from sedtool.features.catalogue import FEATURES, audio_settings
from sedtool.features.extractor import Extractor
from sedtool.features.feature import FeatureOptions
from sedtool.inference.export.builder import GraphBuilder, Tensor
from sedtool.inference.export.features import ONNX_FEATURES
from sedtool.inference.graph import open_session
from sedtool.io.audio.decoding import AudioInfo
from tests.handmade import BANDS, member, serialised, stored
from tests.stages.test_predict import activity
from tests.support import ROOT
from tests.tones import RATE, scene

WHOLE = Tiling(step=4, context=2)
MODELS = {
    "whole": [member(WHOLE, "ab", window=5, values=3)],
    "strided": [member(Tiling(context=2, stride=2), "ab", window=3, stride=2, values=2)],
    "tiles": [member(Tiling(length=6, step=6, context=1), "ab", window=3)],
    "overlapping": [member(Tiling(length=7, step=3), "ab", window=1)],
    "a row a tile": [member(Tiling(length=7, step=2), "ab", window=7, values=2)],
    "joined": [member(Tiling(length=1, context=2, joined=True), "ab", window=5)],
    "ensemble": [
        member(WHOLE, "ac", window=5, values=3, weight=3),
        member(Tiling(length=6, step=3), "bc", window=1, values=3, seed=1),
        member(WHOLE, "abc", window=5, values=3, seed=2, evaluation_only=True),
        member(Tiling(length=9, step=3), "abc", window=9, seed=3, role="long"),
    ],
}


@pytest.mark.parametrize("members", MODELS.values(), ids=MODELS)
def test_the_file_gives_every_output_of_the_model_at_any_length(members):
    path = sedtool.export(stored(*members))
    assert path == Path("m.onnx")
    onnx.checker.check_model(path)
    model, session = sedtool.load("m.h5"), open_session(path.read_bytes())
    kinds = {"probabilities": "activity", "directions": "direction", "guide": "guide"}
    for length in 1, 8, 48, 49, 57, 100, 1001:
        samples = np.random.default_rng(length).normal(size=length).astype(np.float32)
        expected = model.outputs(samples, RATE)
        outputs = session.run(None, {"samples": samples[None]})
        found = {kinds[o.name]: v for o, v in zip(session.get_outputs(), outputs, strict=True)}
        assert found.keys() == expected.keys()
        for kind, values in expected.items():
            tolerance = 0.01 if kind == "direction" else 1e-5
            np.testing.assert_allclose(found[kind], values, atol=tolerance, strict=True)


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize("hop", [Fraction(161, RATE), Fraction(700, RATE)])
def test_each_feature_is_the_same_in_onnx(name, hop):
    channels = 4 if name == "intensity" else 3
    samples = np.random.default_rng(0).normal(0, 0.1, (3001, channels)).astype(np.float32)
    nothing = Dataset((), Labels("", EventTable.of({})))
    bands = None if name in ("bin-fft", "waveform") else 16
    options = FeatureOptions(RATE, hop, bands=bands)
    if name == "logmel":
        options = replace(options, windows=(Fraction(1, 50), Fraction(1, 20)))
    settings = audio_settings(name, options, nothing, [AudioInfo(RATE, channels, len(samples))])
    banks = FEATURES[name].banks(settings)
    expected = np.concatenate(list(Extractor(settings, banks).frames([samples], RATE)))
    graph = GraphBuilder()
    frames = ONNX_FEATURES[name](Tensor(graph, "samples"), settings, banks)
    session = open_session(serialised(graph, "samples", {"frames": frames}))
    (found,) = session.run(None, {"samples": samples.T.copy()})
    np.testing.assert_allclose(found, expected, atol=2e-3, strict=True)


def test_the_example_gets_the_pipes_probabilities_and_events_without_sedtool(tones):
    soundfile.write("long.wav", scene(7, seconds=65, channels=2)[0], RATE)
    sedtool.export([tones.features, tones.model], output="m.onnx")
    hidden = "import runpy, sys; sys.modules.update(sedtool=None, onnx=None); del sys.argv[0]"
    script = f"{hidden}; runpy.run_path(sys.argv[0], run_name='__main__')"
    example = [sys.executable, "-c", script, ROOT / "examples/run_onnx.py"]
    printed = subprocess.check_output([*example, "m.onnx", "long.wav", "p.npy"], text=True)
    predicted = sedtool.predict("long.wav", models=tones.model)
    np.testing.assert_allclose(np.load("p.npy"), *activity(predicted).values(), atol=1e-4)
    events = [f"{e.onset:.3f} {e.offset:.3f} {e.label}" for _, e in sedtool.detect(predicted)]
    assert [" ".join(line.split()[:3]) for line in printed.splitlines()[1:]] == events
    assert len(events) >= 32


def test_the_metadata_describes_the_model():
    exported = onnx.load(sedtool.export(stored(*MODELS["strided"])))
    metadata = {each.key: json.loads(each.value) for each in exported.metadata_props}
    assert metadata["classes"] == ["a", "b"]
    assert [metadata[key] for key in ("rate", "hop", "hop_samples")] == [RATE, 0.002, 16]
    assert metadata["detection"]["threshold"] == [0.3, 0.5]


def test_a_model_that_cannot_be_exported_is_told_why():
    plain = member(WHOLE, "ab", window=5)
    arrays = FeatureSettings("array", Fraction(1, 10), BANDS, 1)
    with pytest.raises(InputError, match="takes arrays"):
        sedtool.export(stored(plain, features=arrays))
    with pytest.raises(InputError, match=r"background.*train it again"):
        sedtool.export(stored(member(Tiling(background=1), "ab", window=1)))
    with pytest.raises(UsageError, match="several runs"):
        sedtool.export(stored(plain, member(WHOLE, "ab", window=5, run=2)))
    assert not Path("m.onnx").exists()


def test_a_file_that_would_give_other_probabilities_is_not_written(monkeypatch):
    waveform = ONNX_FEATURES["waveform"]
    monkeypatch.setitem(ONNX_FEATURES, "waveform", lambda *given: waveform(*given) * 2.0)
    with pytest.raises(InputError, match="does not give the same"):
        sedtool.export(stored(*MODELS["whole"]))
    assert not Path("m.onnx").exists()
