"""The DCASE 2017 baseline: dense layers on a few neighbouring frames."""

from dataclasses import replace

import keras
from keras import layers

from sedtool.core.settings import DetectionSettings, Tiling
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.networks.fitting.sequence_plan import sequence_plan
from sedtool.recipes.schema import MlpRecipe
from sedtool.sampling.corpus import Corpus


def build(settings: MlpRecipe, bands: int, planes: int, classes: int) -> keras.Model:
    """Return the network, which gives a row for each frame that has its whole context."""
    frames = keras.Input((None, bands, planes))
    hidden = layers.Reshape((-1, bands * planes))(frames)
    for depth in range(settings.dense_layers):
        # A convolution over time is the dense layer applied to each frame with its neighbours.
        span = 2 * settings.context + 1 if depth == 0 else 1
        hidden = layers.Conv1D(settings.scaled(settings.dense_units), span, activation="relu")(
            hidden
        )
        hidden = layers.Dropout(settings.dropout)(hidden)
    return keras.Model(frames, {"activity": layers.Dense(classes, "sigmoid")(hidden)})


def plan(settings: MlpRecipe, corpus: Corpus) -> TrainingPlan:
    network = build(settings, corpus.features.bands, corpus.features.planes, len(corpus.classes))
    return replace(
        sequence_plan(network, settings, corpus, context=settings.context),
        tiling=Tiling(length=1, context=settings.context, joined=True),
        detection=DetectionSettings(median=settings.median),
    )
