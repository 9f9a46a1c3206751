"""Never a batch of one, which TensorFlow's oneDNN kernels convolve hundreds of times more slowly.

An example beside its own copy has the same outputs, mean loss and batch statistics as alone.
"""

from typing import Any

import keras
import numpy as np


def paired(batch: Any) -> Any:
    """For an array, or any nest of them."""
    return keras.tree.map_structure(
        lambda array: np.repeat(array, 2, axis=0) if len(array) == 1 else array, batch
    )


def predict(network: keras.Model, frames: np.ndarray) -> dict[str, np.ndarray]:
    outputs = network.predict_on_batch(paired(frames))
    return {name: rows[: len(frames)] for name, rows in outputs.items()}
