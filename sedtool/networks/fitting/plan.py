"""What the training loop needs from a network.

Each network is a module of this package with a function `plan(settings, corpus) -> Plan`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import keras
import numpy as np
import tensorflow as tf

from sedtool.core.settings import DetectionSettings, Tiling
from sedtool.networks import PROCESSOR_FEATURES
from sedtool.recipes.schema import Training
from sedtool.sampling.sequences import Batch


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Networks give a dictionary: "activity" of (batch, rows, classes), "direction" of
    (batch, rows, classes, 2 angles or a vector of 3), or both."""

    network: keras.Model  # compiled, with its optimiser and loss
    batches: Callable[[np.random.Generator], Iterator[Batch]]  # one epoch, already normalised
    steps: int  # batches in an epoch
    normaliser: tuple[np.ndarray, np.ndarray]
    tiling: Tiling
    validation_tiling: Tiling | None = None  # a cheaper one, for the score after each epoch
    # The form that `tiling` describes, where that is not `network`. It shares its layers.
    serving: keras.Model | None = None
    # Builds the form to export from the trained weights, where that is not the serving one.
    exported: Callable[[], keras.Model] | None = None
    # The layers whose weights end in (..., classes), where that is not just the last one.
    heads: Sequence[keras.Layer] = ()
    role: str = "main"
    # The settings, where the plan has filled some in from the data.
    settings: Training | None = None
    detection: DetectionSettings = field(default_factory=DetectionSettings)


def trained_weights(layer: keras.Layer) -> list[np.ndarray]:
    """`layer.get_weights()`, also while a graph is being traced for export."""
    with tf.init_scope():
        return layer.get_weights()


def has_gpu() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def compute_type(precision: str) -> str:
    """What "auto" stands for: bfloat16 on a processor that multiplies it natively."""
    if precision != "auto":
        return precision
    native = PROCESSOR_FEATURES.get("AVX512BF16")
    return "bfloat16" if native and not has_gpu() else "float32"


def limit_threads(within: int | None, between: int | None) -> None:
    """TensorFlow takes this only before its first operation in a process."""
    if within and between:
        with suppress(RuntimeError):
            tf.config.threading.set_intra_op_parallelism_threads(within)
            tf.config.threading.set_inter_op_parallelism_threads(between)
