"""Moving sources, against directions that are estimated from the audio alone."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool
from sedtool import UsageError
from sedtool.core.directions import to_vectors
from sedtool.core.movement import whole_events
from sedtool.io.datasets import find_dataset

RATE = 16_000
OPTIONS = {"scenes": 2, "duration": 10, "rate": RATE, "density": 20, "polyphony": 1, "folds": 1}
CAPSULES = 0.042 * to_vectors([45, -45, 135, -135], [35, -35, -35, 35])


@pytest.fixture
def clips():
    Path("clips/hiss").mkdir(parents=True)
    soundfile.write("clips/hiss/a.wav", np.random.default_rng(0).uniform(-0.5, 0.5, 2 * RATE), RATE)
    return "clips"


def by_intensity(audio):
    w, y, z, x = audio.T
    return np.array([w @ x, w @ y, w @ z])


def by_delays(audio):
    spectra = np.fft.rfft(audio * np.hanning(len(audio))[:, None], axis=0)
    size = 32 * len(audio)
    peaks = np.fft.irfft(spectra[:, 1:] * spectra[:, :1].conj(), size, axis=0).argmax(axis=0)
    return np.linalg.solve(CAPSULES[0] - CAPSULES[1:], (peaks + size / 2) % size - size / 2)


@pytest.mark.parametrize(("array", "estimate"), [("foa", by_intensity), ("tetrahedral", by_delays)])
def test_the_sound_comes_from_where_each_piece_says(clips, array, estimate):
    folder = sedtool.synth(clips, array=array, moving=1, speed=(40, 40), snr=(30, 30), **OPTIONS)
    pieces = find_dataset([folder]).events
    errors, levels = [], {}
    for name, piece in pieces:
        if piece.offset - piece.onset > 0.099:
            first, stop = round(piece.onset * RATE), round(piece.offset * RATE)
            audio = soundfile.read(folder / name, start=first, stop=stop)[0]
            vector = estimate(audio)
            cosine = vector @ to_vectors(piece.azimuth, piece.elevation) / np.linalg.norm(vector)
            errors.append(np.degrees(np.arccos(min(cosine, 1))))
            levels.setdefault(name, []).append(audio.std())
    assert len(errors) > 50
    assert max(errors) < 2
    assert all(max(own) < 1.2 * min(own) for own in levels.values())  # No dips between the steps.

    whole = whole_events(pieces)
    assert whole.offset - whole.onset == pytest.approx(2, abs=0.011)
    touching = pieces.onset[1:] == pieces.offset[:-1]
    turns = (np.diff(pieces.azimuth)[touching] + 180) % 360 - 180
    assert np.abs(turns) == pytest.approx(4, abs=0.11)


def test_in_a_room_a_source_steps_from_one_simulated_direction_to_the_next(clips):
    pytest.importorskip("pyroomacoustics")
    options = OPTIONS | {"scenes": 1, "duration": 6, "room": (9, 8, 5), "rt60": 0.2}
    folder = sedtool.synth(clips, array="foa", moving=1, speed=(20, 20), snr=(30, 30), **options)
    pieces = find_dataset([folder]).events
    assert len(pieces) >= 4 * len(whole_events(pieces)) > 0
    for name, piece in pieces.rows(pieces.offset - pieces.onset > 0.3):
        audio = soundfile.read(folder / name)[0]
        vector = by_intensity(audio[round(piece.onset * RATE) : round(piece.offset * RATE)])
        cosine = vector @ to_vectors(piece.azimuth, piece.elevation) / np.linalg.norm(vector)
        assert cosine > np.cos(np.radians(6))


def test_without_directions_a_moving_clip_is_one_row(clips):
    folder = sedtool.synth(clips, array="stereo", moving=1, directions=False, **OPTIONS)
    events = find_dataset([folder]).events
    assert len(events) and events.offset - events.onset == pytest.approx(2, abs=0.011)


def test_movement_needs_microphones(clips):
    with pytest.raises(UsageError, match="--moving needs --array"):
        sedtool.synth(clips, moving=0.5)
