"""Large tracks are packed: small on disk, with the same events."""

import zlib
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

import sedtool
from sedtool.core.events import EventTable
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.io.store import probabilities
from sedtool.io.store.model import read_model, write_model
from sedtool.io.store.packing import ProbabilityBins, frames_per_block, unpack
from sedtool.io.store.probabilities import ProbabilitiesInfo, TrackKey, write_probabilities
from tests.io.test_store import altered

HOP, KEY = Fraction(1, 200), TrackKey(1, "main", "activity")
SETTINGS = DetectionSettings(threshold={"c0": 0.0004321, "*": 0.3456789}, min_score=0.7)


def chirping(frames, classes, seed=0):
    """Smooth probabilities, of which about one in a hundred is above 0.5."""
    noise = np.random.default_rng(seed).normal(size=(frames, classes))
    return expit(gaussian_filter1d(noise, 10, axis=0) * 25 - 10).astype(np.float32)


def written(name, tracks, keys=(KEY,)):
    recordings = [Recording(f"r{n}", "", duration=len(t) * HOP) for n, t in enumerate(tracks)]
    info = ProbabilitiesInfo(
        hop=HOP,
        classes=tuple(f"c{number}" for number in range(tracks[0].shape[1])),
        tracks=keys,
        recordings=tuple(recordings),
        detection=(SETTINGS,),
        detection_index={recording.name: 0 for recording in recordings},
    )
    blocks = np.array_split(np.concatenate(tracks), 7)  # They straddle the recordings.
    write_probabilities(
        Path(name), lambda _: blocks, info=info, references=EventTable.of({}), digest=name
    )
    return Path(name)


def tracks_in(path):
    file = sedtool.ProbabilitiesFile(path)
    return [file.track(recording, file.info.tracks[-1]) for recording in file.info.recordings]


@pytest.fixture
def roomy(monkeypatch):
    """No block is too large for the fine bins."""
    monkeypatch.setattr(probabilities, "PACKED_BYTES_PER_SECOND", 10**9)


def test_a_model_that_is_never_sure_of_silence_still_fits_with_the_same_events(monkeypatch):
    noise = np.random.default_rng(0).normal(size=(6000, 87))
    values = expit(gaussian_filter1d(noise, 15, axis=0) * 8 - 4.5).astype(np.float32)
    packed = written("packed.h5", [values])
    with h5py.File(packed) as file:
        assert file["track.0"].nbytes / (len(values) * HOP) * 100 * 3600 < 1e9
    assert abs(tracks_in(packed)[0][:] - values).max() <= 0.01
    monkeypatch.setattr(probabilities, "EXACT_PER_SECOND", 10**9)
    exact = written("exact.h5", [values])
    for threshold in None, 0.07:
        ours, theirs = (
            sedtool.detect(path, threshold=threshold, min_score=0) for path in (packed, exact)
        )
        assert len(ours) > 1
        for column in "label", "onset", "offset":
            np.testing.assert_array_equal(getattr(ours, column), getattr(theirs, column))
        np.testing.assert_allclose(ours.score, theirs.score, atol=0.0051 if threshold else 0)


def test_events_and_scores_are_those_of_the_exact_probabilities(roomy, monkeypatch):
    tracks = [chirping(7000, 87), chirping(1, 87), chirping(500, 87, seed=1)]
    # Lone frames at each setting's value, and at the nearest numbers on either side.
    for column, value in enumerate(np.float32([0.0004321, 0.3456789, 0.7])):
        tracks[2][:20, column] = 0
        tracks[2][[2, 6, 10], column] = np.nextafter(value, np.float32([0, value, 1]))
        tracks[2][[3, 7, 11], column] = 0.9 if column < 2 else 0
    packed = written("packed.h5", tracks)
    monkeypatch.setattr(probabilities, "EXACT_PER_SECOND", 10**9)
    exact = written("exact.h5", tracks)
    assert packed.stat().st_size < exact.stat().st_size / 10
    for options in {}, {"threshold": 0.1234, "min_score": 0}, {"median": 0.1, "max_gap": 0.2}:
        events = list(sedtool.detect(exact, **options))
        assert len(events) > 100
        assert list(sedtool.detect(packed, **options)) == events


def test_any_slice_gives_float32_within_the_stated_error(roomy):
    values = chirping(2 * frames_per_block(87) + 5, 87)
    (track,) = tracks_in(written("p.h5", [values]))
    whole = track[:]
    assert whole.dtype == np.float32
    limit = np.select([values > 0.01, values > 0.001], [2.51e-5, 5.01e-4], 1e-3)
    assert (abs(whole - values) <= limit).all()
    size = frames_per_block(87)
    for first in -3, 0, 1, size - 1, size, len(values) + 9:
        for stop in 0, 2, size, size + 1, 2 * size, None:
            np.testing.assert_array_equal(track[first:stop], whole[first:stop])


def test_thousands_of_silent_classes_take_next_to_nothing():
    values = np.full((1000, 4000), 1e-5, np.float32)
    values[:, :5] = chirping(1000, 5)
    with h5py.File(written("p.h5", [values])) as file:
        assert file["track.0"].nbytes < values.nbytes / 2000


@pytest.mark.parametrize(
    ("classes", "keys"), [(3, (KEY,)), (87, (TrackKey(1, "long", "activity"), KEY))]
)
def test_small_tracks_and_those_with_a_guide_are_exact(classes, keys):
    values = chirping(100, classes)
    np.testing.assert_array_equal(tracks_in(written("p.h5", [values], keys))[0][:], values)


def test_predict_packs_and_copies_its_blocks_when_a_recording_is_added(tones, monkeypatch):
    model = read_model(tones.model)
    write_model(Path("m.h5"), replace(model, members=model.members[:1]))
    audio = sorted(tones.corpus.glob("*.wav"))[:3]
    exact = sedtool.predict(audio, models="m.h5", output="exact.h5")
    monkeypatch.setattr(probabilities, "EXACT_PER_SECOND", 0)
    sedtool.predict(audio[1:], models="m.h5", output="packed.h5")
    packed = sedtool.predict(audio, models="m.h5", output="packed.h5")
    assert list(sedtool.detect(packed)) == list(sedtool.detect(exact))
    for ours, theirs in zip(tracks_in(packed), tracks_in(exact), strict=True):
        assert 0 < abs(ours[:] - theirs[:]).max() <= 1e-3


def test_a_block_is_not_expanded_beyond_its_frames():
    levels = ProbabilityBins.keeping_events([SETTINGS], ("c0",), 1).levels
    with pytest.raises(ValueError, match="another length"):
        unpack(zlib.compress(bytes(10**7), 1), levels, 10, 8)


def put(name, make):
    def change(file):
        values = make(file[name][()])
        del file[name]
        file[name] = values

    return change


@pytest.mark.parametrize(
    "change",
    [
        put("track.0", lambda values: values[::-1]),
        put("track.0", lambda values: values[:-1]),
        put("track.0.sizes", lambda values: values - np.array([10**6, -(10**6)])),
        put("track.0.sizes", lambda values: values[:1]),
        put("levels", lambda values: values[:3]),
    ],
)
def test_a_damaged_track_is_refused(change):
    path = altered(written("p.h5", [chirping(50, 87)] * 2), change)
    with pytest.raises(sedtool.InputError, match="is damaged"):
        sedtool.detect(path)
