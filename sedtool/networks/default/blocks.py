"""The layers that the default networks share."""

from typing import Any

import tensorflow as tf
from keras import layers


class OutputLayer(layers.Dense):
    """A dense layer that Adam trains, since Muon's orthogonal steps suit only hidden layers."""


class ClassOutputLayer(OutputLayer):
    """An output layer whose units are (..., classes), so that `--init` can match them by class."""


class FastNormalisation(layers.BatchNormalization):
    """Trains with TensorFlow's fused kernel, which saves a third of a step on a processor."""

    def __init__(self, dtype: str) -> None:
        super().__init__(momentum=0.95, dtype=dtype)

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        if not training:
            return super().call(inputs)
        image = inputs if len(inputs.shape) == 4 else tf.expand_dims(inputs, 2)
        outputs, *moments = tf.compat.v1.nn.fused_batch_norm(
            image, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        for moving, value in zip((self.moving_mean, self.moving_variance), moments, strict=True):
            moving.assign(moving.value * self.momentum + value * (1 - self.momentum))
        return outputs if len(inputs.shape) == 4 else tf.squeeze(outputs, 2)


def activated(layer: layers.Layer, inputs: Any) -> Any:
    """Apply the layer, batch normalisation and ReLU."""
    policy = layer.dtype_policy.name
    return layers.ReLU(dtype=policy)(FastNormalisation(policy)(layer(inputs)))
