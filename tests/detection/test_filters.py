from fractions import Fraction

import numpy as np
import pytest

from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.core.track import Track
from sedtool.detection import filters


@pytest.mark.parametrize("seed", range(20))
def test_blocks_of_a_long_track_are_filtered_as_the_whole_is(monkeypatch, seed):
    random = np.random.default_rng(seed)
    track = Track(random.random((200, 2), np.float32), TimeGrid(Fraction(1, 10)), ("cat", "dog"))
    median, max_gap, min_duration = (random.integers(1, 20, 3) / 20).tolist()
    settings = DetectionSettings(median=median, max_gap=max_gap, min_duration=min_duration)
    whole = filters.filtered(track, settings)[:]
    monkeypatch.setattr(filters, "MAX_FRAMES_HELD", 0)
    blocks = filters.filtered(track, settings).blocks(7)
    np.testing.assert_array_equal(np.concatenate(list(blocks)), whole)
