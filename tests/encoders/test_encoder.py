"""Loading an encoder, its embeddings, and its own classes."""

import hashlib
import re
import sys
import tomllib
from fractions import Fraction

import msgspec
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import sedtool
from sedtool.core.encoder_card import EncoderCard, SpectrogramCard
from sedtool.core.errors import SedtoolError
from sedtool.encoders import loading
from sedtool.encoders.front_end import log_mel_front_end
from sedtool.encoders.loading import load_encoder
from tests.support import ROOT
from tests.tiny_encoder import CARD, RATE, tiny_encoder

LOUD = np.log(1 + 100 * 0.2**2)


def tone(hertz, onset, offset, *, seconds=4, rate=RATE):
    time = np.arange(round(seconds * rate)) / rate
    sounding = (time >= onset) & (time < offset)
    return (0.2 * np.sin(2 * np.pi * hertz * time) * sounding).astype(np.float32)[:, None]


def embed(encoder, samples, rate=RATE, block=10**6):
    blocks = np.split(samples, range(block, len(samples), block))
    return np.concatenate(list(encoder.embeddings(blocks, rate)))


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("tiny"))


@pytest.mark.parametrize(
    "keys", ["", "trim = 1", "trim = 1\nstart = 0.0", "window = 2.5\ntrim = 2"]
)
def test_frames_lie_where_the_sound_is(tmp_path, keys):
    card = tiny_encoder(tmp_path, card=CARD.replace("hop = 0.25", f"hop = 0.25\n{keys}"))
    stereo = np.hstack(
        [2 * tone(750, 1.25, 3, seconds=3.6, rate=22050), np.zeros((79380, 1), "f4")]
    )
    expected = np.zeros((15, 8))
    expected[5:12, 2] = LOUD
    assert np.allclose(embed(load_encoder(card), stereo, 22050), expected, atol=0.01)


@settings(max_examples=25)
@given(st.integers(1, 30_000), st.integers(500, 20_000), st.sampled_from([8000, 11025, 48000]))
def test_any_length_gives_the_frames_of_the_grid_whatever_the_blocks(card, samples, block, rate):
    encoder = load_encoder(card)
    noise = np.random.default_rng(samples).normal(size=(samples, 1)).astype(np.float32)
    whole = embed(encoder, noise, rate)
    assert len(whole) == -(-Fraction(samples, rate) // Fraction(1, 4))
    assert np.allclose(embed(encoder, noise, rate, block), whole, atol=1e-4)
    assert len(list(encoder.probabilities([noise], rate))) == -(-samples // rate)


def test_a_known_model_needs_no_card(tmp_path, monkeypatch):
    model = tiny_encoder(tmp_path / "a").with_suffix(".onnx")
    assert load_encoder(model).card.name == "tiny"  # from the card beside it
    model.with_suffix(".toml").unlink()
    with pytest.raises(SedtoolError, match=r"none of the known encoders \(BirdNET 2.4, YAMNet\)"):
        load_encoder(model)
    checksum = hashlib.sha256(model.read_bytes()).hexdigest()
    (tmp_path / "known.toml").write_text(f'sha256 = "{checksum}"\n{CARD}')
    monkeypatch.setattr(loading, "BUILT_IN_CARDS", tmp_path)
    assert load_encoder(model).class_names.labels[0] == "250 Hz"


def test_weights_in_another_file_count_for_the_checksum(tmp_path):
    saving = {"save_as_external_data": True, "location": "tiny.data"}
    card = tiny_encoder(tmp_path, **saving)
    before = load_encoder(card)
    assert embed(before, tone(500, 0, 4))[3, 1] == pytest.approx(LOUD, abs=0.01)
    weights = tmp_path / "tiny.data"
    weights.write_bytes(bytes(weights.stat().st_size))
    assert load_encoder(card).checksum != before.checksum


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"frames"', '"frame"', "has no tensor 'frame'"),
        ("window = 1.0", "window = 1.1", "the card does not fit tiny.onnx"),
        ("hop = 0.25", "hop = 0.5", "gives 4 frames for a window"),
        ("time_axis = 1", "time_axis = 7", "the card does not fit"),
        ("time_axis", "time_axes", "unknown field `time_axes`"),
        ("rate = 8000", "", "missing required field `rate`"),
        ("rate = 8000", 'rate = 8000\nsha256 = "00"', "describes the model with sha256 00"),
        ('"sigmoid"', '"none"', "no probabilities"),
        ('"logits"', '"cells"', "names 8 classes, but the model has 2000"),
        ("names.txt", "other.txt", "other.txt: no such file"),
        ("tiny.onnx", "names.txt", "is not an encoder"),
        ("[classes]", "[classes", "is not an encoder's card"),
    ],
)
def test_a_card_that_does_not_fit_gets_one_line(tmp_path, old, new, message):
    card = tiny_encoder(tmp_path, card=CARD.replace(old, new))
    with pytest.raises(SedtoolError, match=message) as raised:
        encoder = load_encoder(card)
        embed(encoder, tone(500, 0, 1))
        assert encoder.class_names
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("name", ["page.onnx", "page.tflite"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_a_file_that_is_no_model_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SedtoolError, match=f"{name}: is not a model"):
        load_encoder(name)


def test_a_tflite_model_gives_an_inner_tensor(tmp_path, capfd):
    schema = pytest.importorskip("ai_edge_litert.schema_py_generated")
    import flatbuffers

    def made(kind, **fields):
        value = getattr(schema, f"{kind}T")()
        vars(value).update(fields)
        return value

    # samples -> size = |samples| -> logits = -size
    tensors = [made("Tensor", name=name, shape=[1, 4]) for name in ("samples", "size", "logits")]
    steps = [made("Operator", opcodeIndex=n, inputs=[n], outputs=[n + 1]) for n in range(2)]
    codes = schema.BuiltinOperator.ABS, schema.BuiltinOperator.NEG
    model = made(
        "Model",
        version=3,
        operatorCodes=[made("OperatorCode", builtinCode=c, deprecatedBuiltinCode=c) for c in codes],
        subgraphs=[made("SubGraph", tensors=tensors, inputs=[0], outputs=[2], operators=steps)],
        buffers=[made("Buffer")],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    (tmp_path / "m.tflite").write_bytes(builder.Output())
    card = (
        'name = "m"\nlicence = "none"\nrate = 4\nwindow = 1\n[embedding]\ntensor = "size"\nhop = 1'
    )
    (tmp_path / "m.toml").write_text(card)
    samples = np.arange(-4, 2, dtype=np.float32)[:, None]
    assert embed(load_encoder("m.tflite"), samples, 4).tolist() == [[4, 3, 2, 1], [0, 1, 0, 0]]
    assert capfd.readouterr().err == ""
    (tmp_path / "m.toml").write_text(card.replace("window = 1", "window = 2"))
    with pytest.raises(SedtoolError, match="the card does not fit"):
        embed(load_encoder("m.tflite"), samples, 4)


def test_the_front_end_is_tensorflows():
    from sedtool.networks.backend import tf

    card = SpectrogramCard(window=400, hop=160, bands=64, low=125, high=7500, power=1, offset=0.001)
    samples = np.random.default_rng(0).normal(size=4000).astype(np.float32)
    bank = tf.signal.linear_to_mel_weight_matrix(64, 257, 16000, 125, 7500)
    expected = np.log(abs(tf.signal.stft(samples, 400, 160, 512)) @ bank + 0.001)
    assert np.allclose(log_mel_front_end(card, 16000)(samples), expected, atol=1e-3)


def test_the_hub_is_asked_only_for_what_is_not_cached(card, monkeypatch):
    hub, cached, downloads = pytest.importorskip("huggingface_hub"), set(), []

    def fetch(repository, name, *, local_files_only):
        if name not in cached:
            if local_files_only:
                raise FileNotFoundError(name)
            if repository != "owner/tiny":
                raise RuntimeError("404 Not Found\nand advice")
            downloads.append(name)
            cached.add(name)
        return card.with_name(name)

    monkeypatch.setattr(hub, "hf_hub_download", fetch)
    with pytest.raises(SedtoolError, match=r"cannot be downloaded \(404 Not Found\); check"):
        load_encoder("hf:owner/other/tiny.onnx")
    for _ in range(2):
        info = load_encoder("hf:owner/tiny/tiny.toml").info
    assert downloads == ["tiny.toml", "tiny.onnx"]
    assert info.source == "hf:owner/tiny/tiny.onnx"
    cached.clear()
    with pytest.raises(SedtoolError, match="give it with --encoder"):
        loading.find_encoder(info)
    assert len(downloads) == 2


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(SedtoolError, match=r"pip install 'sedtool\[encoders\]'"):
        load_encoder("hf:owner/name/model.onnx")


def test_an_encoders_own_classes_become_events(card, tmp_path):
    soundfile.write("a.wav", tone(500, 1, 3, seconds=4.5) + tone(2000, 0, 1, seconds=4.5), RATE)
    path = sedtool.predict("a.wav", models=card)
    events = sedtool.detect(path)
    found = zip(events.label, events.onset, events.offset, strict=True)
    assert {events.classes[n]: (a, b) for n, a, b in found} == {"2000 Hz": (0, 1), "500 Hz": (1, 3)}
    assert events.score == pytest.approx(1 / (1 + np.exp(2 - 4 * LOUD)), abs=1e-3)

    def classes(**choice):
        return sedtool.ProbabilitiesFile(
            sedtool.predict("a.wav", models=card, **choice)
        ).info.classes

    (tmp_path / "list.txt").write_text("\ufeffTonus 750_750 Hz\r\n\r\n", encoding="utf-8")
    assert classes(only=["tonus 500", "2*"]) == ("2000 Hz", "250 Hz", "500 Hz")
    assert classes(class_list="list.txt") == ("750 Hz",)
    assert sedtool.detect(sedtool.predict("a.wav", models=card, only=["500 Hz"])).onset == [1]
    with pytest.raises(SedtoolError, match="no class '500Hz'; did you mean '500 Hz'"):
        classes(only=["500Hz"])


def test_thousands_of_classes_stay_small_and_readable(tmp_path):
    # A class for each sample of a quarter of a second, of which only one is ever likely.
    card = tiny_encoder(tmp_path, card=CARD.replace('"logits"', '"cells"'))
    (tmp_path / "names.txt").write_text("\n".join(f"class {number}" for number in range(2000)))
    samples = np.full((240, 2000), -10, np.float32)
    samples[:, 7] = 10
    soundfile.write("a.wav", samples.ravel(), RATE, "FLOAT")
    path = sedtool.predict("a.wav", models=card)
    assert path.stat().st_size < 60 * 2000 * 4 / 3
    assert sedtool.summarize(path)["event_label"].tolist() == ["class 7"]
    page = sedtool.report(path, output="report.html").read_text(encoding="utf-8")
    assert ">class 7<" in page
    assert ">class 8<" not in page


def test_the_cards_in_the_docs_are_valid():
    page = (ROOT / "docs" / "encoders.md").read_text(encoding="utf-8")
    cards = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    names = [msgspec.convert(tomllib.loads(card), EncoderCard).name for card in cards]
    assert names == ["Perch 2", "CED mini"]
