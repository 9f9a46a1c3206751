"""A head on an encoder's embeddings, from `extract --encoder` to events."""

import io
import shutil
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs
from scipy.ndimage import uniform_filter1d

import sedtool
from sedtool.core.errors import SedtoolError
from sedtool.core.spans import Spans
from sedtool.inference.head import EmbeddingCursor, NearbyEmbeddings, fuse
from sedtool.io.store.features import FeaturesFile
from sedtool.io.store.model import Head, read_model, write_model
from sedtool.reporting.file_description import describe_file
from sedtool.sampling.head_fitting import fit_head
from sedtool.sampling.training_data import TrainingData
from tests.tiny_encoder import tiny_encoder
from tests.tones import FEATURE, PITCHES, RATE, scene


@pytest.fixture(scope="module")
def joined(tones, tmp_path_factory):
    """The tones with the tiny encoder's embeddings, and a small model for them."""
    folder = tmp_path_factory.mktemp("joined")
    card = tiny_encoder(folder / "encoder")
    features = sedtool.extract(tones.corpus, **FEATURE, encoder=card, output=folder / "f.h5")
    settings = {"epochs": 8, "learning_rate": 0.01, "batch": 8}
    model = sedtool.train(features, recipe="mlp", settings=settings, fold=1, output=folder / "m.h5")
    return SimpleNamespace(card=card, features=features, model=model, audio=tones.corpus / "r0.wav")


def probabilities(path):
    file = sedtool.ProbabilitiesFile(path)
    return file.track(file.info.recordings[0], file.info.tracks[0])[:]


def training_corpus(joined):
    return TrainingData([joined.features]).corpora(None, "none")[0]


def says(head, corpus, pitch):
    """The head's log-odds for a steady tone, by class."""
    embedding = np.log1p(4 * (np.arange(1, 9) * 250 == pitch))[None]
    log_odds = NearbyEmbeddings(embedding, np.zeros(1)).log_odds(head)[0]
    return dict(zip(corpus.classes, log_odds, strict=True))


def test_embeddings_are_stored_on_their_own_grid_beside_unchanged_frames(tones, joined):
    plain, file = FeaturesFile(tones.features), FeaturesFile(joined.features)
    for number, recording in enumerate(file.dataset.recordings):
        assert np.array_equal(file.frames(recording)[:], plain.frames(recording)[:])
        embeddings = file.embeddings(recording)[:]
        assert embeddings.shape == (32, 8)
        for onset, offset, label in scene(number)[1]:
            middle = embeddings[int((onset + offset) / 2 * 4)]
            assert middle[PITCHES[label] // 250 - 1] == pytest.approx(np.log(5), abs=0.03)


def test_a_grown_data_set_keeps_the_embeddings_of_its_old_recordings(tones, joined):
    audio = sorted(tones.corpus.glob("*.wav"))
    sedtool.extract(audio[1:3], **FEATURE, encoder=joined.card, output="f.h5")
    grown = FeaturesFile(sedtool.extract(audio[:3], **FEATURE, encoder=joined.card, output="f.h5"))
    whole = FeaturesFile(joined.features)
    for one, other in zip(grown.dataset.recordings, whole.dataset.recordings[:3], strict=True):
        assert np.array_equal(grown.embeddings(one)[:], whole.embeddings(other)[:])


def test_audio_features_and_a_live_stream_give_the_same_with_no_option(joined):
    from_audio = sedtool.predict(joined.audio, models=joined.model)
    like = sedtool.extract(joined.audio, like=joined.model)
    from_features = sedtool.predict(like, models=joined.model)
    assert np.allclose(probabilities(from_audio), probabilities(from_features), atol=1e-6)

    in_memory = sedtool.load(joined.model).probabilities(*soundfile.read(joined.audio))
    assert np.allclose(probabilities(from_audio), in_memory, atol=1e-6)

    events = sedtool.detect(from_audio)
    assert [events.classes[label] for label in events.label[np.argsort(events.onset)]] == [
        label for *_, label in scene(0)[1]
    ]
    pcm = io.BytesIO(soundfile.read(joined.audio, dtype="int16")[0].tobytes())
    live = list(sedtool.listen(pcm, models=joined.model, rate=RATE))
    for column in "onset", "offset", "score":
        heard = np.concatenate([getattr(table, column) for table in live])
        assert np.allclose(np.sort(heard), np.sort(getattr(events, column)), atol=1e-4)


def test_the_head_changes_the_prediction(joined, tmp_path):
    model = read_model(joined.model)
    [member] = model.members
    head = member.head
    swapped = Head(head.mean, 9 * head.weights[:, ::-1], head.bias, head.network_weight)
    write_model(tmp_path / "m.h5", replace(model, members=[replace(member, head=swapped)]))
    onset, offset, label = scene(0)[1][0]
    middle, column = int((onset + offset) / 2 * 50), model.classes.index(label)
    assert probabilities(sedtool.predict(joined.audio, models=joined.model))[middle, column] > 0.9
    assert probabilities(sedtool.predict(joined.audio, models="m.h5"))[middle, column] < 0.1


def test_a_model_finds_its_moved_encoder_and_refuses_another(joined, tmp_path):
    model = read_model(joined.model)
    lost = structs.replace(model.features.encoder, source=str(tmp_path / "gone" / "tiny.onnx"))
    write_model(tmp_path / "m.h5", replace(model, features=replace(model.features, encoder=lost)))
    with pytest.raises(SedtoolError, match=r"needs the encoder tiny .* give it with --encoder"):
        sedtool.predict(joined.audio, models="m.h5")
    other = tiny_encoder(tmp_path / "other", gain=99)
    with pytest.raises(SedtoolError, match="but the model was trained with tiny"):
        sedtool.predict(joined.audio, models="m.h5", encoder=other)
    features = sedtool.extract(joined.audio, **FEATURE, encoder=other)
    with pytest.raises(SedtoolError, match=r"has the embeddings of tiny .* but the model takes"):
        sedtool.predict(features, models="m.h5")

    expected = probabilities(sedtool.predict(joined.audio, models=joined.model))
    named = sedtool.predict(joined.audio, models="m.h5", encoder=joined.card, output="named.h5")
    shutil.copy(joined.card.with_suffix(".onnx"), tmp_path)
    beside = sedtool.predict(joined.audio, models="m.h5", output="beside.h5", force=True)
    assert np.array_equal(probabilities(named), expected)
    assert np.array_equal(probabilities(beside), expected)


def test_export_does_not_drop_the_head_in_silence(joined):
    with pytest.raises(SedtoolError, match="runs a pretrained encoder"):
        sedtool.export(joined.model, output="m.onnx")


def test_info_shows_the_encoder_and_its_licence(joined):
    facts = {"path": joined.model} | sedtool.info(joined.model)
    text = describe_file(facts)
    assert "tiny: 8 values every 250 ms" in text
    assert "licence CC0-1.0" in text


def test_an_encoder_that_knows_nothing_of_the_classes_gets_no_head(joined):
    corpus, rng = training_corpus(joined), np.random.default_rng(0)

    def noise():
        values = rng.normal(size=(32, 8)).astype(np.float32)
        return SimpleNamespace(blocks=lambda: [values])

    clips = [replace(clip, embeddings=noise()) for clip in corpus.clips]
    assert fit_head(replace(corpus, clips=clips), "noise") is None


def test_unchecked_time_is_not_absence(joined):
    corpus = training_corpus(joined)
    after_four = Spans(np.arange(2), np.full(2, 4.0), np.full(2, 8.0))

    def head(**fields):
        clips = [
            replace(c, events=c.events.rows(c.events.onset < 4), **fields) for c in corpus.clips
        ]
        return fit_head(replace(corpus, clips=clips), "half")

    masked, unmasked = head(unknown=after_four), head()
    assert says(masked, corpus, 500)["low"] > 2
    assert unmasked is None or says(unmasked, corpus, 500)["low"] < 1


def test_tags_alone_teach_the_head(joined):
    corpus, clips = training_corpus(joined), []
    for clip in corpus.clips:  # The first two seconds hold one event.
        label = clip.events.label[np.argmin(clip.events.onset)]
        opening = replace(clip.embeddings, stop=clip.embeddings.start + 8)
        unknown = Spans(np.array([label]), np.zeros(1), np.full(1, 2.0))
        untimed = {"events": clip.events.rows(slice(0)), "unknown": unknown, "tagged": (label,)}
        clips.append(replace(clip, embeddings=opening, **untimed))
    head = fit_head(replace(corpus, clips=clips), "tags")
    for label, other in ("low", "high"), ("high", "low"):
        log_odds = says(head, corpus, PITCHES[label])
        assert log_odds[label] > 0 > log_odds[other]


def test_the_head_chooses_the_class_and_the_network_the_time():
    # network  |..aaa...|, unsure of b
    # head     |bbbbbbbb|
    network = np.zeros((8, 2), np.float32)
    network[2:5] = 0.7, 0.3
    head = Head(np.zeros(1), np.zeros((1, 2)), np.array([-5.0, 5.0]), 0.4)
    fused = fuse(network, head, NearbyEmbeddings(np.ones((1, 1)), np.zeros(8)))
    assert (fused > 0.5).T.tolist() == [[False] * 8, [False] * 2 + [True] * 3 + [False] * 3]


@given(st.integers(1, 30), st.integers(1, 40), st.fractions(Fraction(1, 20), 3), st.integers(1, 9))
def test_embeddings_meet_fine_frames_whatever_the_chunks(frames, chunk, ratio, block):
    values = np.random.default_rng(frames).normal(size=(frames, 1)).astype(np.float32)
    blended = sum(uniform_filter1d(values[:, 0], size, mode="nearest") for size in (1, 3, 9)) / 3
    fine = -(-frames // ratio)
    expected = np.interp((np.arange(fine) + 0.5) * float(ratio), np.arange(frames) + 0.5, blended)
    cursor = EmbeddingCursor(np.split(values, range(block, frames, block)), ratio)
    parts = [cursor.around(first, min(first + chunk, fine)) for first in range(0, fine, chunk)]
    found = [np.interp(p.positions, np.arange(len(p.values)), p.values[:, 0]) for p in parts]
    assert np.allclose(np.concatenate(found), expected, atol=1e-5)
