"""Convolution, batch normalisation, ReLU, pooling and dropout, in an order that saves work.

Normalising with a positive scale and ReLU both commute with max-pooling, so they can follow it and
see only a fraction of the values. The outputs and gradients are those of the plain sequence.
"""

import math
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from sedtool.networks.fitting.plan import trained_weights


class ConvBlock(layers.Layer):
    """Takes (batch, bands, frames, planes). It has 3 x 3 filters, and pools over bands."""

    def __init__(self, filters: int, pooling: int, dropout: float, precision: str) -> None:
        super().__init__(autocast=False)
        self.pooling, self.dropout, self.precision = pooling, dropout, precision
        # These two hold the weights. The kernel is (frames, bands, planes, filters).
        self.convolution = layers.Conv2D(filters, 3, padding="same")
        self.normalisation = layers.BatchNormalization()
        self.seeds = keras.random.SeedGenerator()

    def build(self, shape: tuple) -> None:
        self.convolution.build(shape)
        self.normalisation.build((*shape[:-1], self.convolution.filters))

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape[0], shape[1] // self.pooling, shape[2], self.convolution.filters

    def call(self, inputs: Any, training: bool = False) -> Any:
        norm, bias = self.normalisation, self.convolution.bias
        # A negative scale would turn the maximum into a minimum, so its sign moves to the kernel.
        sign = ops.where(norm.gamma < 0, -1.0, 1.0)
        kernel = ops.transpose(self.convolution.kernel, (1, 0, 2, 3)) * sign
        operands = ops.cast(inputs, self.precision), ops.cast(kernel, self.precision)
        full = ops.conv(*operands, padding="same")
        if training:
            mean, variance = _moments(inputs, kernel, full)
            mean = mean * sign + bias
            for moving, value in (norm.moving_mean, mean), (norm.moving_variance, variance):
                moving.assign(moving * norm.momentum + value * (1 - norm.momentum))
        else:
            mean, variance = norm.moving_mean, norm.moving_variance
        scale = norm.gamma * ops.rsqrt(variance + norm.epsilon)
        pooled = ops.cast(ops.max_pool(full, (self.pooling, 1)), "float32")
        outputs = ops.relu(pooled * (scale * sign) + (norm.beta + (bias - mean) * scale))
        return self._dropped(outputs) if training and self.dropout else outputs

    def folded(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the kernel and bias with the trained batch normalisation folded in."""
        kernel, bias = trained_weights(self.convolution)
        gamma, beta, mean, variance = trained_weights(self.normalisation)
        scale = gamma / np.sqrt(variance + self.normalisation.epsilon)
        return kernel * scale, beta + (bias - mean) * scale

    def _dropped(self, values: Any) -> Any:
        """Apply dropout, with its rate rounded to 1/256: random bytes are cheaper than floats."""
        cut = min(round(self.dropout * 256), 255)
        shape = ops.shape(values)
        words = -(-shape[0] * math.prod(shape[1:]) // 4)
        random = keras.random.randint((words,), -(2**31), 2**31 - 1, seed=self.seeds)
        chances = ops.view(random, "uint8")[: shape[0] * math.prod(shape[1:])]
        kept = ops.cast(ops.reshape(chances, shape) >= cut, values.dtype)
        return values * (kept * (256 / (256 - cut)))


def _moments(inputs: Any, kernel: Any, outputs: Any) -> tuple[Any, Any]:
    """Return the mean and variance of each filter's `outputs`."""
    kernel = ops.reshape(kernel, (-1, kernel.shape[-1]))
    if kernel.shape[0] >= kernel.shape[1]:
        return ops.moments(ops.cast(outputs, "float32"), axes=(0, 1, 2))
    # A patch has fewer values than there are filters, so the patches' covariance costs less.
    padded = ops.pad(ops.cast(inputs, "float32"), [(0, 0), (1, 1), (1, 1), (0, 0)])
    bands, frames = inputs.shape[1:3]
    shifts = [padded[:, i : i + bands, j : j + frames] for i in range(3) for j in range(3)]
    patches = ops.reshape(ops.concatenate(shifts, axis=-1), (-1, kernel.shape[0]))
    mean = ops.mean(patches, axis=0, keepdims=True)
    centred = patches - mean
    covariance = ops.matmul(ops.transpose(centred), centred) / ops.cast(
        ops.shape(patches)[0], "float32"
    )
    return ops.matmul(mean, kernel)[0], ops.sum(kernel * ops.matmul(covariance, kernel), axis=0)
