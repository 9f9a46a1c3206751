from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedtool.core.blocks import chunks
from sedtool.core.grid import TimeGrid


@given(st.lists(st.integers(0, 30), min_size=1, max_size=8), st.integers(1, 20), st.integers(0, 25))
def test_chunks_hold_the_stream_with_its_context(lengths, size, context):
    whole = np.arange(1, sum(lengths) + 1)
    padded = np.pad(whole, context)
    found = list(chunks(np.split(whole, np.cumsum(lengths)[:-1]), size, context=context))
    assert [(c.first, c.stop) for c in found] == [
        (first, min(first + size, len(whole))) for first in range(0, len(whole), size)
    ]
    for chunk in found:
        around = chunk.cut(chunk.first - context, chunk.stop + context)
        assert around.tolist() == padded[chunk.first : chunk.stop + 2 * context].tolist()


@given(st.integers(1, 4096), st.sampled_from([8000, 22050, 44100, 384000]), st.integers(0, 10**8))
def test_frame_times_do_not_drift(samples, rate, frame):
    grid = TimeGrid(Fraction(samples, rate))
    assert grid.seconds(frame) == float(Fraction(frame * samples, rate))
    assert grid.position(grid.seconds(frame)) == frame
    assert grid.frames(frame * grid.hop + Fraction(1, rate)) == frame + 1
