"""Export a bidirectional GRU as ONNX's own operator. Keras would give a far slower loop."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from sedtool.networks.fitting.plan import trained_weights


def onnx_gru(layer: keras.layers.Bidirectional, frames: Any) -> Any:
    """Return `layer(frames)` with the directions multiplied. It can be exported, but not run."""
    directions = map(trained_weights, (layer.forward_layer, layer.backward_layer))
    kernel, recurrent, bias = map(np.stack, zip(*directions, strict=True))
    operands = [kernel.transpose(0, 2, 1), recurrent.transpose(0, 2, 1), bias.reshape(2, -1)]
    # TensorFlow has no such operator, so an opaque one stands in until `_convert` replaces it.
    (states,) = tf.raw_ops.PyFuncStateless(
        input=[tf.transpose(frames, (1, 0, 2)), *operands], token="gru", Tout=[tf.float32]
    )
    states.set_shape((frames.shape[1], 2, None, layer.forward_layer.units))
    return tf.transpose(tf.reduce_prod(states, axis=1), (1, 0, 2))


def _convert(graph: Any, node: Any, name: str, arguments: Any) -> None:
    node.type = "GRU"
    node.attr.clear()
    node.set_attr("hidden_size", graph.get_shape(node.input[2])[2])
    node.set_attr("direction", "bidirectional")
    node.set_attr("linear_before_reset", 1)


HANDLERS: dict[str, tuple] = {"PyFuncStateless": (_convert, [])}
