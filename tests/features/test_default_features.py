from fractions import Fraction

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool.core.directions import to_vectors
from sedtool.features.spatial import cues
from sedtool.io.store.features import FeaturesFile
from sedtool.sampling.symmetries import TETRAHEDRON, symmetries

RATE = 16000


def extracted(folder, samples, *, rate=RATE, length=0.5, array=None, directed=False, **options):
    folder.mkdir()
    soundfile.write(folder / "a.wav", samples, rate, "FLOAT")
    header, angles = ("\tazimuth\televation", "\t10\t0") if directed else ("", "")
    (folder / "labels.tsv").write_text(
        f"filename\tonset\toffset\tevent_label{header}\na.wav\t0\t{length}\tcall{angles}\n"
    )
    if array:
        (folder / "dataset.toml").write_text(f'array = "{array}"\n')
    file = FeaturesFile(sedtool.extract(folder, **options))
    return file.settings, file.frames(file.dataset.recordings[0])[:]


def noise(samples=RATE // 2):
    return np.random.default_rng(0).normal(0, 0.1, samples)


def on_tetrahedron(direction):
    """A plane wave reaches the capsules that face it first."""
    lead = TETRAHEDRON @ direction * 0.042 / 343
    hertz = np.fft.rfftfreq(RATE // 2, 1 / RATE)
    return np.fft.irfft(np.fft.rfft(noise()) * np.exp(2j * np.pi * hertz * lead[:, None])).T


def in_ambisonics(direction):
    x, y, z = direction
    return noise()[:, None] * [1, y, z, x]


@pytest.mark.parametrize(
    ("rate", "length", "hop"), [(16000, 2, 0.02), (32000, 0.05, 0.005), (384000, 0.005, 0.0005)]
)
def test_hop_follows_the_events_and_range_the_rate(tmp_path, rate, length, hop):
    time = np.arange(rate // 5) / rate
    tones = [0.1 * np.sin(2 * np.pi * rate * share * time) for share in (0.1, 0.12)]
    settings, frames = extracted(tmp_path / "a", np.concatenate(tones), rate=rate, length=length)
    assert (settings.name, settings.hop, settings.high) == ("logmel", Fraction(str(hop)), rate / 2)
    low, high = frames[[len(frames) // 4, -len(frames) // 4], :, 0].argmax(axis=1)
    assert high >= low + 2


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    _, mono = extracted(tmp_path / "mono", noise())
    _, stereo = extracted(tmp_path / "stereo", noise()[:, None] * [1, -1])
    np.testing.assert_allclose(stereo, mono, atol=1e-4)


def test_intensity_points_at_the_source(tmp_path):
    direction = to_vectors(120, 25)
    settings, frames = extracted(
        tmp_path / "a", in_ambisonics(direction), array="foa", directed=True
    )
    assert settings.name == "intensity"
    heard = cues(frames)[..., 1:] / cues(frames)[..., :1]
    np.testing.assert_allclose(heard, np.broadcast_to(direction, heard.shape), atol=1e-3)


@pytest.mark.parametrize(
    ("array", "render", "count"), [("tetrahedral", on_tetrahedron, 8), ("foa", in_ambisonics, 16)]
)
def test_each_symmetry_gives_the_features_of_the_turned_source(tmp_path, array, render, count):
    direction, where = to_vectors(20, 10), {"array": array, "directed": True}
    settings, frames = extracted(tmp_path / "a", render(direction), **where)
    assert len({turn.tobytes() for turn, _ in symmetries(settings)}) == count
    for number, (turn, renumber) in enumerate(symmetries(settings)):
        _, turned = extracted(tmp_path / str(number), render(direction @ turn), **where)
        np.testing.assert_allclose(cues(frames) @ renumber, cues(turned), atol=2e-3)


def test_an_unknown_array_has_no_symmetries(tmp_path):
    settings, _ = extracted(tmp_path / "a", on_tetrahedron(to_vectors(0, 0))[:, :3], directed=True)
    assert settings.name == "spatial"
    ((turn, renumber),) = symmetries(settings)
    np.testing.assert_array_equal(turn, np.eye(3))
    np.testing.assert_array_equal(renumber, np.eye(12))


def test_one_channel_gets_no_spatial_feature(tmp_path):
    assert extracted(tmp_path / "a", noise(), directed=True)[0].name == "logmel"
    with pytest.raises(sedtool.InputError, match="need 2 to 16 channels"):
        extracted(tmp_path / "b", noise(), directed=True, feature="spatial")
