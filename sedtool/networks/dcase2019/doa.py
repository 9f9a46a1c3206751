"""The direction networks of Chytas and Potamianos (2019), Table 3."""

from dataclasses import replace
from functools import partial
from typing import Any

import keras
from keras import layers, ops

from sedtool.core.settings import DetectionSettings, FeatureSettings, Tiling
from sedtool.networks.dcase2019 import toom_cook, windowed
from sedtool.networks.dcase2019.windowed import PooledConvolution, layers_of
from sedtool.networks.fitting.plan import TrainingPlan, trained_weights
from sedtool.recipes.schema import DoaRecipe
from sedtool.sampling.corpus import Corpus
from sedtool.sampling.windows import WindowBatches

TAPS = 10
POOLING = (3, 5, 5, 5)
# The unit of the last layer's outputs. With single degrees, its weights would have to be huge.
DEGREES = 60.0


def build(settings: DoaRecipe, features: FeatureSettings, classes: int) -> keras.Model:
    frames, channels = windowed.window_input(settings, features), features.planes
    shapes = [*(((channels, TAPS), (1, size)) for size in POOLING), ((channels, 1), (1, 1))]
    hidden = windowed.channel_rows(frames)
    for stage in windowed.convolutions(settings, shapes, "same", logarithm=settings.logarithm):
        hidden = stage(hidden)
    angles = windowed.dense_layers(settings, hidden, layers.Dense(2 * classes))
    angles = layers.Permute((1, 3, 2))(layers.Reshape((1, 2, classes))(angles * DEGREES))
    return keras.Model(frames, {"direction": angles})


def exported(network: keras.Model) -> keras.Model:
    """Return the trained layers, with the three costly convolutions in Toom and Cook's form."""
    first, *costly, last = layers_of(network, PooledConvolution)
    if costly[0].filters < toom_cook.FILTERS_WORTH_IT:
        return network
    opening = keras.Model(network.input, first.output)
    head = keras.Model(last.input, network.output["direction"])

    def forward(frames: Any) -> Any:
        hidden = ops.transpose(opening(frames), (1, 0, 2, 3))
        for stage in costly:
            rows, _, samples, planes = hidden.shape
            # A tile is just what the stage pools.
            tiles, before = samples // toom_cook.TILE, (TAPS - 1) // 2
            after = tiles * toom_cook.TILE + TAPS - before - samples
            padded = ops.pad(hidden, [(0, 0), (0, 0), (before, after), (0, 0)])
            padded = ops.reshape(padded, (rows, -1, tiles + 2, toom_cook.TILE, planes))
            full = toom_cook.convolved(padded, trained_weights(stage)[0])
            pooled = ops.stack([ops.max(row, axis=0) for row in full])
            hidden = stage.activated(ops.reshape(pooled, (rows, -1, tiles, stage.filters)))
        return head(ops.transpose(hidden, (1, 0, 2, 3)))

    return windowed.rearranged(network, forward, network.input_shape[1])


def masked_squared_error(target: Any, angles: Any) -> Any:
    """Return each window's mean squared error over the classes whose direction is known."""
    present = target[..., 2]
    errors = ops.mean(ops.square(angles - target[..., :2]), axis=-1)
    return ops.sum(errors * present, axis=-1) / ops.sum(present, axis=-1)


def plan(settings: DoaRecipe, corpus: Corpus) -> TrainingPlan:
    batches = WindowBatches(corpus, settings, located=True)
    network = build(settings, corpus.features, len(corpus.classes))
    return replace(
        windowed.plan(network, batches, masked_squared_error, role="direction"),
        validation_tiling=Tiling(length=batches.frames, step=batches.frames),
        exported=partial(exported, network),
        detection=DetectionSettings(smoothing="edges"),
    )
