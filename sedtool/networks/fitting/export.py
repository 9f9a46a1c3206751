"""From a Keras network to an ONNX graph that does not repeat the weights stored beside it."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import permutations
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from sedtool.io.store.model import SharedWeight
from sedtool.networks.fitting.onnx_gru import HANDLERS

OPSET = 17
# Smaller constants stay in the graph, where ONNX Runtime may need them to work out shapes.
SHARED_FROM = 1024


def export_graph(
    network: keras.Model, weights: Sequence[np.ndarray]
) -> tuple[np.ndarray, tuple[SharedWeight, ...]]:
    """Return the graph's bytes, and which of its constants are to be taken from `weights`."""
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    signature = [tf.TensorSpec(network.input_shape, tf.float32, name="frames")]
    function = tf.function(lambda frames: network(frames, training=False), autograph=False)
    graph = _converted(function, signature)
    shared = []
    for constant in graph.graph.initializer:
        if np.prod(constant.dims) >= SHARED_FROM and (source := _source_weight(constant, weights)):
            shared.append(source)
            onnx.external_data_helper.set_external_data(constant, location="weights")
            constant.ClearField("raw_data")
    return np.frombuffer(graph.SerializeToString(), np.uint8), tuple(shared)


def _converted(function: Any, signature: list[Any]) -> Any:
    """Return the function as an ONNX model.

    To survive a failing optimiser, tf2onnx copies the graph before each one, which is a third of
    its time. The first attempt does without that.
    """
    convert = partial(
        tf2onnx.convert.from_function, function, signature, opset=OPSET, custom_op_handlers=HANDLERS
    )
    os.environ["TF2ONNX_CATCH_ERRORS"] = "false"
    with suppress(Exception):
        return convert()[0]
    del os.environ["TF2ONNX_CATCH_ERRORS"]
    return convert()[0]


def _source_weight(constant: Any, weights: Sequence[np.ndarray]) -> SharedWeight | None:
    """Return the weight that a constant is a transposed or reshaped copy of, if any."""
    values = onnx.numpy_helper.to_array(constant)
    flat = values.ravel()
    for number, weight in enumerate(weights):
        if (weight.size, weight.dtype) == (values.size, values.dtype):
            for axes in permutations(range(weight.ndim)):
                candidate = weight.transpose(axes)
                starts_alike = np.array_equal(candidate.flat[:64], flat[:64])  # A quick test first.
                if starts_alike and np.array_equal(candidate.ravel(), flat):
                    return SharedWeight(constant.name, number, axes, values.shape)
    return None
