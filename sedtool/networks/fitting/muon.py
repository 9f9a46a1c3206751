"""Muon (Jordan and others, 2024): momentum, with each kernel's step made nearly orthogonal.

Keras's Muon leaves convolutions to Adam, but they are where Muon gains most.
"""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

MOMENTUM = 0.9
ADAM_SHARE = 0.2  # of the learning rate, for the variables that get Adam's steps
# A polynomial that drives singular values towards one, and how often it is applied.
QUINTIC, ROUNDS = (3.4445, -4.7750, 2.0315), 4
WARM_UP = 30  # steps
DECAY_SHARE = 0.7  # of the steps, over which the rate falls


class Trapezoid(keras.optimizers.schedules.LearningRateSchedule):
    """A learning rate that warms up, stays level, and falls linearly to zero at the last step."""

    def __init__(self, peak: float, steps: int) -> None:
        self.peak, self.steps = peak, steps

    def __call__(self, step: Any) -> Any:
        done = ops.cast(step, "float32")
        falling = (self.steps - done) / (DECAY_SHARE * self.steps)
        return self.peak * ops.clip(ops.minimum((done + 1) / WARM_UP, falling), 0, 1)


class Muon(keras.optimizers.Adam):
    """The `kernels` get orthogonal steps and weight decay. Other variables get Adam's steps."""

    def __init__(self, rate: Trapezoid, kernels: Sequence[Any], decay: float, dtype: str) -> None:
        super().__init__(rate, beta_1=MOMENTUM, beta_2=0.99, epsilon=1e-8)
        self._kernels = {self._var_key(kernel) for kernel in kernels}
        self._decay, self._compute_type = decay, dtype

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if self._var_key(variable) not in self._kernels:
            super().update_step(gradient, variable, learning_rate * ADAM_SHARE)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        moved = MOMENTUM * momentum + gradient
        self.assign(momentum, moved)
        shape = (math.prod(variable.shape[:-1]), variable.shape[-1])
        step = orthogonal(ops.reshape(gradient + MOMENTUM * moved, shape), self._compute_type)
        step = ops.reshape(step, variable.shape) * max(1, shape[1] / shape[0]) ** 0.5
        self.assign_sub(variable, learning_rate * (step + self._decay * variable))


def orthogonal(matrix: Any, dtype: str = "float32") -> Any:
    """Return the matrix with its large singular values moved near one (Newton and Schulz)."""
    if matrix.shape[0] > matrix.shape[1]:
        return ops.transpose(orthogonal(ops.transpose(matrix), dtype))
    matrix = ops.cast(matrix * ops.rsqrt(ops.sum(ops.square(matrix)) + 1e-20), dtype)
    linear, cubic, quintic = QUINTIC
    identity = ops.eye(matrix.shape[0], dtype=dtype)
    for _ in range(ROUNDS):
        gram = matrix @ ops.transpose(matrix)
        matrix = (linear * identity + cubic * gram + quintic * gram @ gram) @ matrix
    return ops.cast(matrix, "float32")
