"""The short detection networks of Chytas and Potamianos (2019), Table 1."""

import math
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from sedtool.core.settings import FeatureSettings, Tiling
from sedtool.networks import windowed
from sedtool.networks.plan import Plan
from sedtool.networks.windowed import Stage, layers_of, pooled
from sedtool.recipes.schema import Short
from sedtool.training.corpus import Corpus
from sedtool.training.windows import Windows

TAPS = (1, 10)
POOLING = (5, 6, 7)


def build(settings: Short, features: FeatureSettings, presence: np.ndarray) -> keras.Model:
    frames = windowed.window_input(settings, features)
    shapes = [*((TAPS, (1, size)) for size in POOLING), ((features.planes, 1), (1, 1))]
    hidden = windowed.channel_rows(frames)
    for stage in windowed.stages(settings, shapes, "valid"):
        hidden = stage(hidden)
    activity = windowed.dense_layers(settings, hidden, windowed.activity_layer(presence))
    return keras.Model(frames, {"activity": activity})


def whole_signal(network: keras.Model, step: int) -> keras.Model:
    """Takes one stretch of frames, and gives a row for each window, `step` frames apart.

    Overlapping windows share their first three convolutions. The step has to be a whole number of
    first poolings. It need not be one of second poolings, so those come in several phases.
    """
    first, second, third, across = layers_of(network, Stage)
    _, length, bands, channels = network.input_shape
    apart = step * bands // POOLING[0]  # From one window to the next, after the first pooling.
    stride = math.gcd(apart, POOLING[1])
    phases, columns = POOLING[1] // stride, third.output.shape[2]

    def convolved(stage: Stage, values: Any) -> Any:
        return stage.convolution_op(values, stage.kernel)

    def forward(frames: Any) -> Any:
        windows = (ops.shape(frames)[1] - length) // step + 1
        # The zeros fill up the last phases. No window reaches them.
        samples = ops.pad(ops.reshape(frames, (-1, channels)), [(0, math.prod(POOLING)), (0, 0)])
        hidden = first(ops.reshape(ops.transpose(samples), (1, channels, -1, 1)))
        hidden = second.activated(pooled(convolved(second, hidden), second.pooling, (1, stride)))

        hidden = hidden[0, :, : ops.shape(hidden)[2] // phases * phases]
        hidden = ops.reshape(hidden, (channels, -1, phases, second.filters))
        hidden = pooled(
            convolved(third, ops.transpose(hidden, (2, 0, 1, 3))), third.pooling, (1, 1)
        )

        start = ops.arange(windows)[:, None] * (apart // stride)
        places = start % phases * ops.shape(hidden)[2] + start // phases
        places += ops.arange(columns) * POOLING[2]
        hidden = ops.reshape(ops.transpose(hidden, (1, 0, 2, 3)), (channels, -1, third.filters))
        hidden = third.activated(ops.take(hidden, ops.reshape(places, (-1,)), axis=1))
        hidden = ops.reshape(across(hidden[None]), (1, -1, columns * across.filters))
        for layer in layers_of(network, layers.Dense):
            hidden = layer(hidden)
        return hidden

    return windowed.rearranged(network, forward, None)


def plan(settings: Short, corpus: Corpus) -> Plan:
    batches = Windows(corpus, settings)
    network = build(settings, corpus.features, batches.presence)
    network.compile(keras.optimizers.Adam(settings.learning_rate), "binary_crossentropy")
    step = settings.frames(settings.step, corpus.features)
    joined = step * corpus.features.bands % POOLING[0] == 0
    return Plan(
        network=network,
        batches=batches,
        steps=batches.steps,
        normaliser=batches.normaliser,
        tiling=Tiling(length=batches.frames, step=step, joined=joined),
        serving=whole_signal(network, step) if joined else None,
        role="short",
    )
