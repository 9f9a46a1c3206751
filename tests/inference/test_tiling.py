from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from sedtool.core.blocks import chunks
from sedtool.core.settings import FeatureSettings, Tiling
from sedtool.inference.tiling import TiledNetwork, chunking

FEATURES = FeatureSettings("array", Fraction(1, 50), 1, 1)


def outputs(network, tiling, values, size):
    tiled = TiledNetwork(
        lambda x: {"activity": network(x[..., 0])},
        tiling,
        np.zeros((1, 1), "f4"),
        np.ones((1, 1), "f4"),
    )
    size, context = chunking([tiling], FEATURES, frames=size)
    stream = chunks([values.reshape(-1, 1, 1)], size, context=context)
    return np.concatenate([tiled.run(chunk)["activity"] for chunk in stream])[:, 0]


@given(st.integers(1, 60), st.integers(1, 8), st.integers(1, 8), st.integers(1, 20))
def test_a_frame_gets_the_mean_of_the_windows_that_hold_it(frames, length, step, size):
    step = min(step, length)
    values = np.random.default_rng(frames).random(frames, np.float32)
    starts = range(0, max(frames - length, 0) + step, step)
    expected = [
        np.mean([values[s : s + length].max() for s in starts if s <= frame < s + length])
        for frame in range(frames)
    ]
    found = outputs(lambda x: x.max(axis=1, keepdims=True), Tiling(length, step), values, size)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@given(st.integers(1, 60), st.integers(1, 4), st.integers(0, 3), st.integers(1, 20))
def test_a_convolutional_network_gives_the_same_in_chunks(frames, stride, reach, size):
    def network(x):
        pooled = x.reshape(1, -1, stride, 1).sum(axis=2)
        return ndimage.convolve1d(pooled, np.arange(1, 2 * reach + 2), axis=1, mode="constant")

    values = np.random.default_rng(frames).random(frames, np.float32)
    expected = network(np.pad(values, (0, -frames % stride)))[0, :, 0]
    found = outputs(network, Tiling(context=reach * stride, stride=stride), values, size)
    np.testing.assert_allclose(found, expected, rtol=1e-5)
