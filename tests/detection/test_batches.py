from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.core.system_output import Prediction
from sedtool.core.track import Track
from sedtool.detection.batches import detect_all, in_batches

GRID = TimeGrid(Fraction(1, 10))
SETTINGS = [
    DetectionSettings(median={"cat": 0.3}, max_gap=0.2, min_duration={"dog": 0.2}, adaptive="off"),
    DetectionSettings(min_score=0.8, smoothing="median", priors={"cat": 0.9, "dog": 0.1}),
]


def prediction(number, frames, settings):
    rng = np.random.default_rng(number)
    tracks = *rng.random((2, frames, 2), "f4"), rng.uniform(-80, 80, (frames, 2, 2)).astype("f4")
    recording = Recording(f"r{-number}", "", duration=frames * GRID.hop - Fraction(number, 1000))
    by_kind = {
        kind: Track(values, GRID, ("cat", "dog"), kind, float(recording.duration))
        for kind, values in zip(("activity", "guide", "direction"), tracks, strict=True)
    }
    return Prediction(recording, by_kind, settings)


def directions(table):
    names = [table.recordings[index] for index in table.recording]
    return list(zip(names, table.frame, table.label, table.azimuth, strict=True))


@given(st.lists(st.tuples(st.sampled_from([1, 9, 20]), st.sampled_from(SETTINGS)), min_size=1))
def test_recordings_side_by_side_give_what_each_gives_alone(shapes):
    recordings = [prediction(number, *shape) for number, shape in enumerate(shapes[:20])]
    together, alone = detect_all(recordings), [detect_all([each]) for each in recordings]
    assert together.events.recordings == tuple(each.recording.name for each in recordings)
    assert list(together.events) == [event for own in alone for event in own.events]
    assert directions(together.frames) == [row for own in alone for row in directions(own.frames)]


def test_a_batch_holds_what_fits_or_one_long_recording():
    recordings = [prediction(0, frames, SETTINGS[0]) for frames in (3, 2, 1, 50, 4, 1)]
    sizes = [[len(each.activity) for each in own] for own in in_batches(recordings, cells=10)]
    assert sizes == [[3, 2], [1], [50], [4, 1]]
