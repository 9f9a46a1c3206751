"""Files as field recorders and phones write them."""

import struct
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sedtool import InputError
from sedtool.io.audio.clock import start_time
from sedtool.io.audio.decoding import probe, read_audio, read_span
from sedtool.io.datasets import find_recordings

CASES = Path(__file__).with_name("audio_cases")


def read(path, **options):
    return np.concatenate(list(read_audio(path, **options)[1]))


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def wav(name, samples, rate=8000, before=b"", after=b""):
    layout = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, rate, 2 * rate, 2, 16))
    data = chunk(b"data", np.asarray(samples, "<i2").tobytes())
    Path(name).write_bytes(chunk(b"RIFF", b"WAVE" + layout + before + data + after))
    return name


def comment(text):
    """With this chunk the header has 488 bytes, as an AudioMoth's has."""
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", text.encode().ljust(424, b"\0")))


def guano(text):
    return chunk(b"guan", f"GUANO|Version: 1.0\n{text}".encode())


def marker(blocks):
    return [1 if blocks >> bit & 1 else -1 for bit in range(32)] + [0] * 224


@pytest.mark.parametrize(
    ("case", "seconds", "rate"),
    [
        ("audiomoth-triggered/20260412_055900T.WAV", 120 + (16_140 - 256) / 8000, 8000),
        ("guano-time-expansion/bat.wav", 0.1, 384_000),
        ("flac-length-doubled/a.flac", 3, 8000),
        ("flac-length-halved/a.flac", 3, 8000),
        ("wav-size-plus-44/a.wav", 3, 8000),
        ("mp3-bytes-before-first-frame/a.mp3", 3, 16_000),
    ],
)
def test_every_way_of_reading_gives_the_true_length_and_rate(case, seconds, rate):
    info, samples = probe(CASES / case), read(CASES / case)
    assert (info.rate, info.samples, len(samples)) == (rate, *[round(seconds * rate)] * 2)
    span, span_rate = read_span(CASES / case, 0.75 * seconds, 2 * seconds)
    assert span_rate == rate
    np.testing.assert_allclose(span, samples[len(samples) * 3 // 4 :], atol=1e-5)


def test_the_bat_calls_at_40_khz():
    samples, rate = read_span(CASES / "guano-time-expansion/bat.wav", 0, 1)
    assert np.abs(np.fft.rfft(samples[:, 0])).argmax() * rate / len(samples) == 40_000


def test_wrong_lengths_are_mentioned_once(caplog, monkeypatch):
    monkeypatch.setattr("sedtool.io.audio.decoding._mentioned", set())
    for case in ("flac-length-doubled/a.flac", "wav-size-plus-44/a.wav") * 2:
        read(CASES / case)
    assert caplog.text.count("wrong length") == 1


def test_audio_that_cannot_be_read_is_named():
    good, *bad = find_recordings([CASES / "unread-audio-skipped/rec"])
    assert (probe(good.path).duration, len(bad)) == (3, 3)
    for recording in bad:
        with pytest.raises(InputError, match=f"{Path(recording.path).name}: .*cannot be"):
            probe(recording.path)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("site_20260412_055900T.wav", ""),
        ("renamed.wav", "by AudioMoth 24. Frequency trigger (16.0kHz) threshold was 10%."),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_triggered_file_gets_its_silences_back(name, note, seed):
    rng = np.random.default_rng(seed)
    stored, whole = [7] * 12, [7] * 12  # Markers begin at multiples of 512 bytes in the file.
    for quiet, loud in rng.integers([1, 0], [700, 4], (6, 2)).tolist():
        sound = rng.integers(-1, 2, 256 * loud).tolist()  # As faint as a marker.
        stored += marker(quiet) + sound
        whole += [0] * 256 * quiet + sound
    wav(name, [*stored, 5], before=comment(note), after=guano("Make: Open Acoustic Devices"))
    expected = np.array([*whole, 5])[:, None] / 2**15
    np.testing.assert_array_equal(read(name), expected)
    np.testing.assert_array_equal(read_span(name, 3, 20)[0], expected[24_000:160_000])


def test_a_triggered_night_may_be_more_than_a_wav_file_can_hold():
    name = wav("20260412_200000T.WAV", [0] * 12 + marker(2**25) + [9], 384_000, comment(""))
    assert probe(name).samples == 13 + 2**33
    assert read_span(name, (12 + 2**33) / 384_000, 1e6)[0].tolist() == [[9 / 2**15]]


@pytest.mark.parametrize(
    ("fields", "header_rate", "rate"),
    [
        ("TE:10", 25_600, 256_000),
        (" TE :  10 \r\nSamplerate: 441000\0\0", 44_100, 441_000),
        ("TE: 8\nSamplerate: 312500", 39_062, 312_500),
        ("TE: 10\nSamplerate: 384000", 384_000, 384_000),
        ("TE: 1\nWA|TE: 10", 48_000, 48_000),
    ],
)
@pytest.mark.parametrize("place", ["before", "after"])
def test_time_expansion_is_undone(fields, header_rate, rate, place):
    assert probe(wav("a.wav", [1, 2], header_rate, **{place: guano(fields)})).rate == rate


@pytest.mark.parametrize(
    "metadata",
    [
        guano("Timestamp: 2026-04-12T05:30:00+02:00"),
        guano("Timestamp:2026-04-12 05:30:00-6:00"),
        guano("Timestamp: 2026-04-12T05:30:00.000Z"),
        comment("Recorded at 05:30:00 12/04/2026 (UTC+1) by AudioMoth 24"),
    ],
)
def test_metadata_gives_the_clock_only_where_the_name_does_not(metadata):
    path = wav("5AD4F00C.WAV", [1, 2], before=metadata)
    assert start_time(path) == start_time("x.wav", path=path) == datetime(2026, 4, 12, 5, 30)
    assert start_time("20200101_000000.wav", path=path) == datetime(2020, 1, 1)


def chirp(length):
    phase = 1e-6 * np.arange(length) ** 2 + 0.05 * np.arange(length)
    return 0.3 * np.column_stack([np.sin(phase), np.cos(1.3 * phase)]).astype(np.float32)


def encode(name, samples, codec="aac", **options):
    import av

    with av.open(name, "w", options=options) as file:
        track = file.add_stream(codec, rate=44_100, layout="stereo")
        frame = av.AudioFrame.from_ndarray(samples.T.copy(), format="fltp", layout="stereo")
        frame.sample_rate, frame.pts = 44_100, 0
        file.mux([*track.encode(frame), *track.encode(None)])
    return Path(name)


def assert_alike(decoded, original):
    """Lossy coding leaves an error, but a shift of one sample would leave a larger one."""
    assert decoded.shape == original.shape
    errors = [np.abs(np.roll(decoded, shift, 0) - original).mean() for shift in (0, -1, 1)]
    assert errors[0] < min(0.02, *errors[1:])


@pytest.mark.parametrize("codec", ["aac", "alac"])
@pytest.mark.parametrize("length", [3000, 30 * 1024, 30 * 1024 + 10, 60_003])
def test_m4a_has_its_exact_length_and_no_priming(codec, length):
    samples = chirp(length)
    path = encode("a.m4a", samples, codec)
    assert probe(path).samples == length
    assert_alike(read(path), samples)
    assert_alike(read_span(path, length // 2 / 44_100, 99)[0], samples[length // 2 :])


def test_apples_tag_gives_priming_and_length():
    samples = chirp(30_000)
    raw = encode("a.m4a", samples, use_editlist="0").read_bytes()

    def box(name, content):
        return struct.pack(">I", 8 + len(content)) + name + content

    value = f" 00000000 00000400 00000010 {29_000:016X} 00000000".encode()
    names = box(b"mean", bytes(4) + b"com.apple.iTunes") + box(b"name", bytes(4) + b"iTunSMPB")
    tag = box(b"ilst", box(b"----", names + box(b"data", b"\0\0\0\1" + bytes(4) + value)))
    meta = box(b"meta", bytes(4) + box(b"hdlr", bytes(8) + b"mdirappl" + bytes(9)) + tag)
    start = raw.rindex(b"moov") - 4
    Path("a.m4a").write_bytes(raw[:start] + box(b"moov", raw[start + 8 :] + box(b"udta", meta)))
    assert_alike(read("a.m4a"), samples[:29_000])
    assert_alike(read_span("a.m4a", 0.5, 9)[0], samples[22_050:29_000])


def test_bare_aac_is_read_whole_with_the_priming_that_it_does_not_state():
    samples = chirp(60 * 1024)
    path = encode("a.aac", samples)
    assert probe(path).samples == 61 * 1024
    assert_alike(read(path)[1024:], samples)
    assert_alike(read_span(path, 1, 9)[0], samples[44_100 - 1024 :])


@pytest.mark.parametrize("name", ["a.aac", "a.m4a"])
@pytest.mark.parametrize("share", [0.3, 0.995])
def test_cut_aac_is_refused_or_kept_on_request(name, share):
    path = encode(name, chirp(100_000), **{"movflags": "faststart"} if "m4a" in name else {})
    whole, raw = read(path), path.read_bytes()
    path.write_bytes(raw[: int(len(raw) * share)])
    with pytest.raises(InputError, match="is cut short"):
        read(path)
    kept = read(path, allow_truncated=True)
    assert len(kept) / len(whole) == pytest.approx(share, abs=0.06)
    np.testing.assert_array_equal(kept[:-1024], whole[: len(kept) - 1024])


def test_a_videos_sound_track_is_read():
    import av

    with av.open("a.mp4", "w") as file:
        video = file.add_stream("mpeg4", rate=5, width=16, height=16)
        sound = file.add_stream("aac", rate=44_100, layout="stereo")
        frame = av.AudioFrame.from_ndarray(chirp(88_200).T.copy(), format="fltp", layout="stereo")
        frame.sample_rate, frame.pts = 44_100, 0
        picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
        file.mux([*video.encode(picture), *video.encode(None)])
        file.mux([*sound.encode(frame), *sound.encode(None)])
    assert_alike(read("a.mp4"), chirp(88_200))


def test_a_playlist_named_m4a_does_not_open_other_files():
    soundfile.write("other.wav", chirp(1000), 8000)
    Path("a.m4a").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="cannot be decoded"):
        probe("a.m4a")
