import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sedtool import InputError
from sedtool.io.audio.decoding import probe, read_audio, read_span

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


@pytest.mark.parametrize("size", [0, 4000, 4 * RATE])
def test_a_header_that_claims_too_little_is_refused(size):
    edit(write("16.wav"), lambda raw: with_data_size(raw, size))
    with pytest.raises(InputError, match="more audio than its header says"):
        read("16.wav")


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
