"""A bidirectional GRU that trains quickly on a processor.

Keras loops over time with all of a step's arithmetic, and its gradient, inside the loop. Here the
loops carry only the state: both directions advance together, and the rest is done for all frames
at once. The weights and the results are Keras's.
"""

from typing import Any

import tensorflow as tf
from keras import layers

from sedtool.networks.backend import has_gpu


class BidirectionalGru(layers.Bidirectional):
    """Takes (batch, frames, inputs), and multiplies the outputs of the two directions."""

    def __init__(self, units: int) -> None:
        super().__init__(layers.GRU(units, return_sequences=True), merge_mode="mul")

    def call(self, sequences: Any, initial_state: None = None, training: bool = False) -> Any:
        if has_gpu():  # There, Keras calls cuDNN.
            return super().call(sequences, training=training)
        ahead, back = self.forward_layer.cell, self.backward_layer.cell
        by_time = tf.transpose(sequences, (1, 0, 2))
        forward, backward = (
            tf.nn.bias_add(tf.tensordot(by_time, cell.kernel[:], 1), cell.bias[0])
            for cell in (ahead, back)
        )
        # Indexing would do for `reverse` and `unstack`, but is eight times slower.
        states = _states(
            tf.stack([forward, tf.reverse(backward, [0])], axis=1),
            tf.stack([ahead.recurrent_kernel[:], back.recurrent_kernel[:]]),
            tf.stack([ahead.bias[1:], back.bias[1:]]),
        )
        forward, backward = tf.unstack(states, axis=1)
        return tf.transpose(forward * tf.reverse(backward, [0]), (1, 0, 2))


@tf.custom_gradient
def _states(inputs: Any, kernel: Any, bias: Any) -> tuple[Any, Any]:
    """Return the states, (frames, 2, batch, units), for inputs of (frames, 2, batch, 3 * units)."""
    states = _forward(inputs, kernel, bias)
    return states, lambda upstream: _backward(inputs, kernel, bias, states, upstream)


def _step(state: Any, inputs: Any, recurrent: Any) -> Any:
    """Return the next state. The gates are in Keras's order: update, reset, candidate."""
    (update, reset, candidate), from_state = tf.split(inputs, 3, -1), tf.split(recurrent, 3, -1)
    candidate = tf.tanh(candidate + tf.sigmoid(reset + from_state[1]) * from_state[2])
    return candidate + tf.sigmoid(update + from_state[0]) * (state - candidate)


@tf.function(jit_compile=True, autograph=False)
def _forward(inputs: Any, kernel: Any, bias: Any) -> Any:
    start = tf.zeros_like(inputs[0, ..., : kernel.shape[1]])
    return tf.scan(lambda state, row: _step(state, row, state @ kernel + bias), inputs, start)


@tf.function(jit_compile=True, autograph=False)
def _backward(inputs: Any, kernel: Any, bias: Any, states: Any, upstream: Any) -> tuple:
    before = tf.concat([tf.zeros_like(states[:1]), states[:-1]], axis=0)
    operands = [before, inputs, tf.einsum("tdbu,dug->tdbg", before, kernel) + bias]
    # A step acts on each unit alone, so one pass gives its derivatives for all frames.
    with tf.GradientTape() as tape:
        tape.watch(operands)
        after = _step(*operands)
    by_state, by_input, by_recurrent = tape.gradient(after, operands)

    def carry_back(later: Any, row: tuple) -> Any:
        total = later + row[0]
        through_gates = tf.matmul(tf.tile(total, (1, 1, 3)) * row[2], kernel, transpose_b=True)
        return total * row[1] + through_gates

    rows = (upstream, by_state, by_recurrent)
    carried = tf.scan(carry_back, rows, tf.zeros_like(states[0]), reverse=True)
    total = upstream + tf.concat([carried[1:], tf.zeros_like(carried[:1])], axis=0)
    for_gates = tf.tile(total, (1, 1, 1, 3))
    recurrent = for_gates * by_recurrent
    for_kernel = tf.einsum("tdbu,tdbg->dug", before, recurrent)
    return for_gates * by_input, for_kernel, tf.reduce_sum(recurrent, (0, 2))[:, None]
