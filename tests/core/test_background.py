import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedtool.core.background import MEMORY, OPENING, SPAN, with_background


@given(st.integers(1, 2500), st.lists(st.integers(0, 2500), max_size=6))
def test_background_is_the_recent_lower_quartile_however_the_stream_is_cut(length, cuts):
    frames = np.random.default_rng(length).normal(size=(length, 3, 2)).astype(np.float32)
    joined = np.concatenate(list(with_background(np.split(frames, sorted(cuts)), 1)))

    means = [frames[first : first + SPAN, :, 0].mean(axis=0) for first in range(0, length, SPAN)]
    for frame in (0, length // 2, length - 1):
        recent = means[: max(frame // SPAN + 1, OPENING)][-MEMORY:]
        expected = [sorted(band)[len(recent) // 4] for band in np.transpose(recent)]
        np.testing.assert_allclose(joined[frame, :, 2], expected, atol=1e-6)
    np.testing.assert_array_equal(joined[..., :2], frames)


def test_an_event_leaves_the_background_alone_and_a_lasting_change_does_not():
    frames = np.zeros((6000, 1, 1), np.float32)
    frames[1600:2100], frames[4000:] = 9, 5
    levels = np.concatenate(list(with_background([frames], 1)))[:, 0, 1]
    assert not levels[:4000].any()
    assert levels[-1] == 5
