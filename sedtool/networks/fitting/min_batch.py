"""Never a batch of one: with AVX2 but no AVX-512, oneDNN convolves it a hundred times more slowly.

An example beside its own copy has the same outputs, mean loss and batch statistics as alone.
"""

from typing import Any

import keras
import numpy as np


def paired(batch: Any) -> Any:
    """Return an array, or any nest of them, with a lone example doubled."""
    return keras.tree.map_structure(
        lambda array: np.repeat(array, 2, axis=0) if len(array) == 1 else array, batch
    )


def predict(network: keras.Model, frames: np.ndarray) -> dict[str, np.ndarray]:
    """Return the network's outputs for a batch of any size."""
    outputs = network.predict_on_batch(paired(frames))
    return {name: rows[: len(frames)] for name, rows in outputs.items()}
