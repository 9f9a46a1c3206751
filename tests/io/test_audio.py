import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sedtool import InputError
from sedtool.io.audio.decoding import probe, read_audio, read_span

pytestmark = pytest.mark.usefixtures("fresh_warnings")

RATE = 48000
# Loud, then nearly silent, so that a length guessed from an MP3's first frame is far too short.
SAMPLES = np.random.default_rng(0).uniform(-0.9, 0.9, (3 * RATE, 2))
SAMPLES[RATE // 2 :] *= np.where(np.arange(RATE * 5 // 2) < RATE * 2, 0, 0.5)[:, None]

KINDS = {
    "u8.wav": ("WAV", "PCM_U8"),
    "16.wav": ("WAV", "PCM_16"),
    "24.wav": ("WAV", "PCM_24"),
    "24x.wav": ("WAVEX", "PCM_24"),
    "32.wav": ("WAV", "PCM_32"),
    "float.wav": ("WAV", "FLOAT"),
    "double.wav": ("WAV", "DOUBLE"),
    "a.rf64": ("RF64", "PCM_24"),
    "a.w64": ("W64", "PCM_16"),
    "a.aiff": ("AIFF", "PCM_24"),
    "a.au": ("AU", "PCM_16"),
    "a.flac": ("FLAC", "PCM_24"),
    "a.ogg": ("OGG", "VORBIS"),
    "a.opus": ("OGG", "OPUS"),
    "a.mp3": ("MP3", "MPEG_LAYER_III"),
}


@pytest.fixture
def fresh_warnings(monkeypatch):
    monkeypatch.setattr("sedtool.io.audio.decoding._mentioned", set())


def write(name, samples=SAMPLES):
    container, subtype = KINDS[name]
    soundfile.write(name, samples, RATE, subtype, format=container)
    return Path(name)


def read(path):
    probe(path)
    return np.concatenate(list(read_audio(path)[1]))


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


def with_data_size(raw, size):
    place = raw.index(b"data") + 4
    return raw[:place] + size.to_bytes(4, "little") + raw[place + 4 :]


@pytest.mark.parametrize("name", KINDS)
def test_blocks_are_the_whole_file(name):
    path = write(name)
    np.testing.assert_allclose(read(path), soundfile.read(path, dtype="float32")[0], atol=1e-6)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("lost", [100, 5000])
def test_a_cut_file_is_refused(name, lost):
    edit(write(name), lambda raw: raw[:-lost])
    with pytest.raises(InputError, match=f"{name}: (is cut short|cannot be decoded)"):
        read(name)


@pytest.mark.parametrize("name", KINDS)
def test_what_decodes_of_a_cut_file_is_kept_on_request(name, caplog):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (4 * RATE, 2))
    whole = read(write(name, noise))
    edit(Path(name), lambda raw: raw[: len(raw) * 7 // 10])
    probe(name, allow_truncated=True)
    kept = np.concatenate(list(read_audio(name, allow_truncated=True)[1]))
    assert 0.45 < len(kept) / len(whole) < 0.71  # An Opus page lasts a second.
    np.testing.assert_allclose(kept, whole[: len(kept)], atol=1e-5)
    assert caplog.text.count("keeping what decodes") == 1
    np.testing.assert_allclose(read_span(name, 0, 9)[0][:RATE], whole[:RATE], atol=1e-5)


@pytest.mark.parametrize("name", ["16.wav", "24.wav", "float.wav"])
@pytest.mark.parametrize("trailer", [b"", b"guan\x06\0\0\0hello LIST\x04\0\0\0INFO"])
@pytest.mark.parametrize(("factor", "extra"), [(0, 0), (0.5, 0), (2, 0), (1, 44), (1, 12)])
def test_a_whole_wav_is_read_whatever_its_data_size(name, trailer, factor, extra):
    clean = read(write(name))
    size = int(clean.size * {"16.wav": 2, "24.wav": 3}.get(name, 4) * factor) + extra
    edit(Path(name), lambda raw: with_data_size(raw, size) + trailer)
    np.testing.assert_array_equal(read(name), clean)
    np.testing.assert_array_equal(read_span(name, 2.5, 9)[0], clean[RATE * 5 // 2 :])


@pytest.mark.parametrize("name", ["16.wav", "24x.wav"])
def test_a_wav_may_count_its_header_in_both_sizes(name):
    clean = read(write(name))
    raw = Path(name).read_bytes()
    raw = raw[:4] + (len(raw) + 36).to_bytes(4, "little") + raw[8:]
    Path(name).write_bytes(with_data_size(raw, len(raw) - raw.index(b"data") - 8 + 44))
    np.testing.assert_array_equal(read(name), clean)


def test_a_wav_whose_header_stopped_being_updated_needs_the_option():
    clean = read(write("16.wav"))
    edit(Path("16.wav"), lambda raw: with_data_size(raw[:4] + b"\xc4\x0f\0\0" + raw[8:], 4000))
    with pytest.raises(InputError, match=r"more audio than its header says.*--allow-truncated"):
        read("16.wav")
    blocks = read_audio("16.wav", allow_truncated=True)[1]
    np.testing.assert_array_equal(np.concatenate(list(blocks)), clean)


@pytest.mark.parametrize("length", [100, 4096, 3 * 4096, 4096 * 130 + 7])
@pytest.mark.parametrize("factor", [0, 0.5, 2])
def test_a_whole_flac_is_read_whatever_its_length_field(length, factor):
    clean = read(write("a.flac", np.resize(SAMPLES, (length, 2))))
    edit(Path("a.flac"), lambda raw: raw[:22] + int(length * factor).to_bytes(4) + raw[26:])
    assert probe("a.flac").samples == length
    np.testing.assert_array_equal(read("a.flac"), clean)
    np.testing.assert_array_equal(read_span("a.flac", 50 / RATE, 99)[0], clean[50:])


def test_a_flac_cut_between_two_frames_is_refused():
    frames = write("a.flac", SAMPLES[: 3 * 4096]).read_bytes()
    edit(write("a.flac"), lambda raw: raw[: len(frames)])
    with pytest.raises(InputError, match="is cut short"):
        read("a.flac")


def test_two_flac_files_joined_are_not_read_as_a_part_of_the_first():
    second = write("a.flac", SAMPLES[:20_000]).read_bytes()
    edit(write("a.flac"), lambda raw: raw + second)
    with pytest.raises(InputError, match=r"a\.flac: "):
        read("a.flac")


@pytest.mark.parametrize("name", ["16.wav", "a.ogg", "a.mp3"])
def test_two_files_joined_are_not_read_as_the_first(name):
    second = write(name, SAMPLES[::-1]).read_bytes()
    edit(write(name), lambda raw: raw + second)
    with pytest.raises(InputError, match=r"more audio than|several Ogg streams"):
        read(name)


@pytest.mark.parametrize(
    "change",
    [
        lambda raw: raw + b"guan\x05\0\0\0hello\0",
        lambda raw: raw + b"TAG" + bytes(125),
        lambda raw: raw + bytes(512),
        lambda raw: with_data_size(raw, 0xFFFFFFFF),
    ],
)
@pytest.mark.parametrize("name", ["16.wav", "24.wav"])
def test_metadata_padding_and_piped_headers_are_no_damage(name, change):
    clean = read(write(name))
    edit(Path(name), change)
    np.testing.assert_array_equal(read(name), clean)


def test_an_mp3_without_a_length_tag_is_read_to_its_end_or_refused_if_cut():
    edit(write("a.mp3"), lambda raw: raw[raw.index(b"\xff\xfb", 4) :])
    assert soundfile.info("a.mp3").frames < len(SAMPLES)
    assert 0 <= len(read("a.mp3")) - len(SAMPLES) < 3 * 1152
    edit(Path("a.mp3"), lambda raw: raw[:-50])
    with pytest.raises(InputError, match="is cut short"):
        read("a.mp3")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "cannot be read"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_text("not audio at all"), "cannot be decoded"),
        (lambda path: write(path.name, SAMPLES[:0]), "holds no samples"),
        (lambda path: write(path.name, np.append(SAMPLES[:, 0], np.nan)), "holds NaN"),
    ],
)
def test_what_is_wrong_is_named(make, message):
    make(Path("float.wav"))
    with pytest.raises(InputError, match=f"float.wav: {message}"):
        read("float.wav")


def test_a_span_stops_at_the_ends_of_the_file():
    path = write("float.wav").rename(os.fsdecode(b"caf\xe9 1.WAV"))
    samples, rate = read_span(path, 2.5, 9)
    assert rate == RATE
    np.testing.assert_allclose(samples, SAMPLES[RATE * 5 // 2 :], atol=1e-7)
