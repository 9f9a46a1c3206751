"""What the training loop needs from a network.

Each network is a module below `networks` with a function `plan(settings, corpus) -> TrainingPlan`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import keras
import numpy as np
import tensorflow as tf

from sedtool.core.settings import DetectionSettings, Tiling
from sedtool.recipes.schema import NetworkRecipe
from sedtool.sampling.sequences import TrainingBatch


@dataclass(frozen=True, kw_only=True)
class TrainingPlan:
    """A network with its batches, and the forms in which it is validated and stored.

    The network gives a dictionary with "activity" of (batch, rows, classes), "direction" of
    (batch, rows, classes, 2 angles or a vector of 3), or both.
    """

    network: keras.Model  # compiled, with its optimiser and loss
    # Gives one epoch's batches, already normalised.
    batches: Callable[[np.random.Generator], Iterator[TrainingBatch]]
    # Is told each epoch's number first, from 1, for batches that change as training goes on.
    start_epoch: Callable[[int], None] = lambda _: None
    steps: int  # batches in an epoch
    normaliser: tuple[np.ndarray, np.ndarray]  # the mean and the scale of each (band, plane)
    tiling: Tiling  # how the network is laid over a recording
    validation_tiling: Tiling | None = None  # a cheaper one, for the score after each epoch
    # The form for prediction, with the same layers, if `network` takes other inputs.
    serving: keras.Model | None = None
    # Builds the form to store from the trained weights, if that is not the serving one.
    exported: Callable[[], keras.Model] | None = None
    # The layers with outputs for each class, which `--init` matches by name. Default: the last.
    class_layers: Sequence[keras.Layer] = ()
    role: str = "main"
    # The recipe's settings, if the plan has filled some in from the data.
    settings: NetworkRecipe | None = None
    detection: DetectionSettings = field(default_factory=DetectionSettings)


def trained_weights(layer: keras.Layer) -> list[np.ndarray]:
    """Return a layer's weights as arrays, also while a graph is being traced for export."""
    with tf.init_scope():
        return layer.get_weights()
