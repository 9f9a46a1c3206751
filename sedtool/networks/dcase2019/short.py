"""The short detection networks of Chytas and Potamianos (2019), Table 1."""

import math
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from sedtool.core.settings import FeatureSettings
from sedtool.networks.dcase2019 import toom_cook, windowed
from sedtool.networks.dcase2019.windowed import PooledConvolution, layers_of
from sedtool.networks.fitting.losses import activity_loss
from sedtool.networks.fitting.plan import TrainingPlan, trained_weights
from sedtool.recipes.schema import ShortRecipe
from sedtool.sampling.corpus import Corpus
from sedtool.sampling.windows import WindowBatches

TAPS = 10
POOLING = (5, 6, 7)
BLOCK = 192  # Tiles that are multiplied at a time, so that their sums stay in the cache.


def build(settings: ShortRecipe, features: FeatureSettings, presence: np.ndarray) -> keras.Model:
    frames = windowed.window_input(settings, features)
    shapes = [*(((1, TAPS), (1, size)) for size in POOLING), ((features.planes, 1), (1, 1))]
    hidden = windowed.channel_rows(frames)
    for stage in windowed.convolutions(settings, shapes, "valid", logarithm=settings.logarithm):
        hidden = stage(hidden)
    activity = windowed.dense_layers(settings, hidden, windowed.activity_layer(presence))
    return keras.Model(frames, {"activity": activity})


def whole_signal(network: keras.Model, step: int, *, trained: bool = False) -> keras.Model:
    """Return a model that takes a stretch of frames, and gives a row for a window every `step`.

    Overlapping windows share their first three convolutions. The step has to be a whole number of
    first poolings. It need not be one of second poolings, so those come in several phases. All
    channels and phases are laid end to end; no window reads the values at the seams.

    A `trained` form holds the weights as they are now, and is faster.
    """
    first, second, third, across = layers_of(network, PooledConvolution)
    _, length, bands, channels = network.input_shape
    apart = step * bands // POOLING[0]  # From one window to the next, after the first pooling.
    stride = math.gcd(apart, POOLING[1])
    phases, columns = POOLING[1] // stride, third.output.shape[2]
    cell = POOLING[0] * POOLING[1]
    convolved = _toom_cook if trained and second.filters >= toom_cook.FILTERS_WORTH_IT else _direct

    def forward(frames: Any) -> Any:
        samples = ops.transpose(ops.reshape(frames, (-1, channels)))
        samples = ops.pad(samples, [(0, 0), (0, _padding_to_multiple(ops.shape(samples)[1], cell))])
        cells = ops.shape(samples)[1] // cell  # Of one channel and phase.
        hidden = convolved(second, _first_stage(first, ops.reshape(samples, (-1,))))

        hidden = ops.max(ops.reshape(hidden, (-1, stride, second.filters)), axis=1)
        hidden = second.activated(reduce(ops.maximum, _shifts(hidden, phases)))
        hidden = ops.transpose(ops.reshape(hidden, (-1, phases, second.filters)), (1, 0, 2))
        hidden = convolved(third, ops.reshape(hidden, (-1, second.filters)))

        windows = (ops.shape(frames)[1] - length) // step + 1
        start = ops.arange(windows) * (apart // stride)
        start = start % phases * channels * cells + start // phases
        pooled, column, channel = np.ogrid[: POOLING[2], :columns, :channels]
        places = (
            ops.cast(pooled + column * POOLING[2], "int32") + ops.cast(channel, "int32") * cells
        )
        places = places[:, None] + start[:, None, None]
        hidden = third.activated(ops.max(tf.gather(hidden, places), axis=0))

        kernel = ops.reshape(across.kernel, (channels * third.filters, across.filters))
        hidden = across.activated(ops.matmul(ops.reshape(hidden, (-1, kernel.shape[0])), kernel))
        hidden = ops.reshape(hidden, (1, -1, columns * across.filters))
        for layer in layers_of(network, layers.Dense):
            hidden = layer(hidden)
        return hidden

    return windowed.rearranged(network, forward, None)


def _first_stage(stage: PooledConvolution, samples: Any) -> Any:
    """Apply the first layer as matrix products, which on one plane beat a convolution."""
    size, kernel = POOLING[0], stage.kernel[0, :, 0]
    reach = math.ceil((TAPS + size - 1) / size)
    stretches = ops.concatenate(_shifts(ops.reshape(samples, (-1, size)), reach), axis=1)
    moved = (ops.pad(kernel, [(at, reach * size - TAPS - at), (0, 0)]) for at in range(size))
    return stage.activated(reduce(ops.maximum, (ops.matmul(stretches, kernel) for kernel in moved)))


def _padding_to_multiple(count: Any, unit: int) -> Any:
    """Return `-count % unit`, whose own operator would be exported with the wrong sign."""
    return (count + unit - 1) // unit * unit - count


def _shifts(values: Any, count: int) -> list[Any]:
    """Return `values` shifted by 0, 1, ... rows, each padded with zeros at its end."""
    return [values, *(ops.pad(values[shift:], [(0, shift), (0, 0)]) for shift in range(1, count))]


def _direct(stage: PooledConvolution, values: Any) -> Any:
    """Convolve (samples, planes), with zeros after the end."""
    padded = ops.pad(values, [(0, TAPS - 1), (0, 0)])
    return stage.convolution_op(padded[None, None], stage.kernel)[0, 0]


def _toom_cook(stage: PooledConvolution, values: Any) -> Any:
    samples = ops.shape(values)[0]
    padded = ops.pad(
        values, [(0, TAPS + _padding_to_multiple(samples, BLOCK * toom_cook.TILE)), (0, 0)]
    )
    tiles = ops.reshape(padded, (1, 1, -1, toom_cook.TILE, values.shape[1]))
    (full,) = toom_cook.convolved(tiles, trained_weights(stage)[0], BLOCK)
    return ops.reshape(ops.transpose(full, (1, 0, 2)), (-1, stage.filters))[:samples]


def plan(settings: ShortRecipe, corpus: Corpus) -> TrainingPlan:
    batches = WindowBatches(corpus, settings)
    network = build(settings, corpus.features, batches.presence)
    plain = windowed.plan(network, batches, activity_loss(corpus), role="short")
    step = plain.tiling.step
    if step * corpus.features.bands % POOLING[0]:
        return plain
    return replace(
        plain,
        tiling=replace(plain.tiling, joined=True),
        serving=whole_signal(network, step),
        exported=partial(whole_signal, network, step, trained=True),
    )
