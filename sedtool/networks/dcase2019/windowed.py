"""What the networks of Chytas and Potamianos (2019) share. Each gives one row for a window."""

from collections.abc import Callable, Sequence
from types import UnionType
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from sedtool.core.settings import FeatureSettings, Tiling
from sedtool.networks.backend import compute_type
from sedtool.networks.fitting.muon import Muon, Trapezoid
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.recipes.schema import WindowedRecipe
from sedtool.sampling.windows import WindowBatches

Size = tuple[int, int]

MUON_WEIGHT_DECAY = 0.05
# A logarithm spreads out the levels down to this share of the usual one, which is 40 dB below it.
QUIET = 0.01


class PooledConvolution(layers.Conv2D):
    """Convolution, ReLU and max-pooling.

    The bias and ReLU commute with pooling, so they follow it and see a fraction of the values.
    """

    def __init__(self, filters: int, size: Size, pooling: Size, padding: str, precision: str):
        super().__init__(filters, size, padding=padding, autocast=False)
        self.pooling, self.precision = pooling, precision

    def compute_output_shape(self, shape: tuple) -> tuple:
        batch, rows, columns, filters = super().compute_output_shape(shape)
        return batch, rows // self.pooling[0], columns // self.pooling[1], filters

    def call(self, inputs: Any, training: bool = False) -> Any:
        precision = self.precision if training else "float32"
        full = self.convolution_op(ops.cast(inputs, precision), ops.cast(self.kernel, precision))
        pooled = full if self.pooling == (1, 1) else ops.max_pool(full, self.pooling)
        return self.activated(ops.cast(pooled, "float32"))

    def activated(self, values: Any) -> Any:
        return ops.relu(values + self.bias)


class LogConvolution(PooledConvolution):
    """A first layer whose outputs are logarithms, so that quiet sounds count as loud ones do."""

    def activated(self, values: Any) -> Any:
        return ops.log(1 + ops.relu(values / QUIET + self.bias)) / 2


def convolutions(
    settings: WindowedRecipe,
    shapes: Sequence[tuple[Size, Size]],
    padding: str,
    *,
    logarithm: bool = False,
) -> list[PooledConvolution]:
    """Return a layer for each pair of a filter size and a pooling size."""
    precision = compute_type(settings.precision)
    kinds = [LogConvolution if logarithm else PooledConvolution]
    kinds += [PooledConvolution] * (len(shapes) - 1)
    return [
        kind(settings.scaled(filters), size, pooling, padding, precision)
        for kind, filters, (size, pooling) in zip(kinds, settings.filters, shapes, strict=True)
    ]


def window_input(settings: WindowedRecipe, features: FeatureSettings) -> Any:
    frames = settings.frames(settings.window, features)
    return keras.Input((frames, features.bands, features.planes))


def channel_rows(frames: Any) -> Any:
    """Return (batch, frames, samples, channels) as the paper's (batch, channels, samples, 1)."""
    return layers.Permute((2, 1, 3))(layers.Reshape((-1, frames.shape[-1], 1))(frames))


def dense_layers(settings: WindowedRecipe, hidden: Any, last: layers.Dense) -> Any:
    """Return (batch, 1, outputs) from the last convolution's values."""
    dense = layers.Dense(settings.scaled(settings.dense_units), "relu")
    hidden = layers.Dropout(settings.dropout)(layers.Reshape((1, -1))(hidden))
    return last(layers.Dropout(settings.dense_dropout)(dense(hidden)))


def activity_layer(presence: np.ndarray) -> layers.Dense:
    """Return the output layer, whose bias starts at each class's share of the windows."""
    share = presence.clip(0.001, 0.999)
    logits = np.log(share / (1 - share))
    return layers.Dense(len(share), "sigmoid", bias_initializer=keras.initializers.Constant(logits))


def plan(network: keras.Model, batches: WindowBatches, loss: Any, *, role: str) -> TrainingPlan:
    """Return the plan that the three networks share, which predicts a window at every step."""
    settings, features = batches.settings, batches.corpus.features
    network.compile(_optimiser(network, settings, batches.steps), loss)
    return TrainingPlan(
        network=network,
        batches=batches,
        steps=batches.steps,
        normaliser=batches.normaliser,
        tiling=Tiling(length=batches.frames, step=settings.frames(settings.step, features)),
        role=role,
    )


def _optimiser(network: keras.Model, settings: WindowedRecipe, steps: int) -> keras.Optimizer:
    """Return plain Adam, or Muon with a rate that falls to nothing. An epoch has `steps`."""
    if settings.optimiser == "adam":
        return keras.optimizers.Adam(settings.learning_rate)
    *hidden, _ = layers_of(network, layers.Conv2D | layers.Dense)
    rate = Trapezoid(settings.learning_rate, settings.epochs * steps)
    kernels = [layer.kernel for layer in hidden]
    return Muon(rate, kernels, MUON_WEIGHT_DECAY, compute_type(settings.precision))


def layers_of(network: keras.Model, kind: type | UnionType) -> list[Any]:
    return [layer for layer in network.layers if isinstance(layer, kind)]


def rearranged(network: keras.Model, forward: Callable[[Any], Any], frames: int | None) -> Any:
    """Return a model that computes the network's output by `forward`, from `frames` frames."""
    ((name, output),) = network.output.items()
    inputs = keras.Input((frames, *network.input_shape[2:]))
    shape = (frames and 1, *output.shape[2:])
    return keras.Model(inputs, {name: layers.Lambda(forward, shape)(inputs)})
