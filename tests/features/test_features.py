from fractions import Fraction

import librosa
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

import sedtool
from sedtool.features.extractor import Extractor
from sedtool.io.store.features import FeaturesFile


def noise(samples, channels):
    return np.random.default_rng(1).normal(0, 0.1, (samples, channels)).astype(np.float32)


def extracted(samples, native, **options):
    soundfile.write("a.wav", samples, native, "FLOAT")
    file = FeaturesFile(sedtool.extract("a.wav", **options))
    return file.frames(file.dataset.recordings[0])[:], file


def spectrum(samples, size, window, hop):
    """librosa's (channels, bins, frames), with each window moved to the centre of its cell."""
    frames = -(-len(samples) // hop)
    padded = np.pad(samples.T, [(0, 0), (-((hop - size) // 2), size + hop)])
    options = {"hop_length": hop, "win_length": window, "window": "hamming", "center": False}
    return librosa.stft(padded, n_fft=size, **options)[..., :frames]


def log_mel(samples, size, window, *, rate=44100, hop=882, n_mels=40, **limits):
    power = np.abs(spectrum(samples, size, window, hop)) ** 2
    return np.log(
        librosa.feature.melspectrogram(S=power, sr=rate, n_mels=n_mels, **limits) + 1e-10
    ).T


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_mel_features_equal_librosas(channels):
    samples = noise(150_001, channels)
    expected = {
        "mbe": log_mel(samples.mean(axis=1, keepdims=True), 2048, 1764),
        "bin-mbe": log_mel(samples, 2048, 1764),
        "bin-mul-mbe": np.dstack([log_mel(samples, n, n) for n in (1024, 4096, 16384)]),
    }
    for name, frames in expected.items():
        np.testing.assert_allclose(extracted(samples, 44100, feature=name)[0], frames, atol=1e-4)


def test_bin_fft_is_librosas_magnitude_and_phase_without_the_constant_term():
    samples = noise(30_000, 2)
    frames, _ = extracted(samples, 44100, feature="bin-fft")
    assert frames.shape == (35, 1024, 4)
    rebuilt = frames[..., :2] * np.exp(1j * frames[..., 2:])
    np.testing.assert_allclose(rebuilt, spectrum(samples, 2048, 1764, 882)[:, 1:].T, atol=1e-4)


def test_every_option_reaches_the_feature():
    samples = noise(200_000, 2)
    options = {"rate": 16000, "hop": "161/16000", "windows": [0.025], "bands": 24}
    frames, file = extracted(samples, 48000, feature="bin-mbe", low=100, high=7000, **options)
    resampled = soxr.resample(samples, 48000, 16000)
    expected = log_mel(resampled, 512, 400, rate=16000, hop=161, n_mels=24, fmin=100, fmax=7000)
    assert file.settings.hop == Fraction(161, 16000)
    np.testing.assert_allclose(frames, expected, atol=1e-3)


def test_the_waveform_is_the_resampled_signal_cut_into_cells():
    samples = noise(48_000 * 4, 4)
    frames, _ = extracted(samples, 48000, feature="waveform")
    assert frames.shape == (200, 320, 4)
    expected = soxr.resample(samples, 48000, 16000)
    np.testing.assert_allclose(frames.reshape(-1, 4), expected, atol=1e-6)


@pytest.fixture(scope="module")
def extractor(tones):
    file = FeaturesFile(tones.features)
    return Extractor(file.settings, file.banks)


@given(
    length=st.integers(1, 9000),
    rate=st.sampled_from([8000, 11025, 44100]),
    block=st.integers(50, 3000),
    frames=st.integers(1, 9),
)
def test_block_wise_equals_whole_file(extractor, length, rate, block, frames):
    samples = noise(length, 2)
    whole = np.concatenate(list(extractor.frames([samples], rate, frames_per_block=10_000)))
    pieces = np.split(samples, range(block, length, block))
    assert len(whole) == -(-length * 50 // rate)
    in_blocks = np.concatenate(list(extractor.frames(pieces, rate, frames_per_block=frames)))
    np.testing.assert_allclose(in_blocks, whole, atol=1e-3)


@pytest.mark.parametrize("rate", [8000, 22050, 96000, 384000])
@pytest.mark.parametrize("place", [0.51, 0.995])
def test_a_click_lands_in_its_frame_even_at_the_very_end(rate, place):
    samples = np.zeros((rate, 1), np.float32)
    samples[round(place * rate)] = 1
    frames, _ = extracted(samples, rate, feature="mbe")
    assert (len(frames), np.exp(frames).sum(axis=(1, 2)).argmax()) == (50, int(place * 50))


def test_a_click_after_three_hours_has_not_drifted(extractor):
    def blocks():
        minute = np.zeros((60 * 11025, 1), np.float32)
        yield from [minute] * 180
        yield np.eye(11025, 1, -120, np.float32)  # 10.9 ms in

    energy = np.concatenate([block.max(axis=(1, 2)) for block in extractor.frames(blocks(), 11025)])
    assert (len(energy), energy.argmax()) == (540_050, 540_000)


def test_arrays_take_the_place_of_audio(tmp_path):
    frames = noise(100, 7)
    np.save("a.npy", frames.astype(np.float64, order="F"))
    (tmp_path / "labels.csv").write_text("filename,onset,offset,event_label\na.wav,0.5,1,dog\n")
    made = sedtool.extract("a.npy", labels="labels.csv", feature="array", hop="1024/44100")
    file = FeaturesFile(made)
    (recording,) = file.dataset.recordings
    assert recording.duration == Fraction(100 * 1024, 44100)
    np.testing.assert_array_equal(file.frames(recording)[:], frames[..., None])
    assert list(file.dataset.events) == [("a.npy", sedtool.Event(0.5, 1, "dog"))]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(5), "frames x bands"),
        (np.zeros((5, 4)), r"has frames of \(4, 1\), not \(3, 1\)"),
        (np.full((5, 3), np.nan), "NaN"),
        (np.array([[{}]]), "not a whole .npy of numbers"),
    ],
)
def test_a_bad_array_is_named(array, message):
    np.save("a.npy", np.zeros((5, 3)))
    np.save("b.npy", array)
    with pytest.raises(sedtool.InputError, match=f"b.npy.*{message}"):
        sedtool.extract(".", feature="array", hop=0.1)
