"""The long detection network of Chytas and Potamianos (2019), Table 2."""

import keras
import numpy as np
from keras import ops

from sedtool.core.settings import FeatureSettings
from sedtool.networks.dcase2019 import windowed
from sedtool.networks.dcase2019.mel_power import MelPower
from sedtool.networks.fitting.losses import activity_loss
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.recipes.schema import LongRecipe
from sedtool.sampling.corpus import Corpus
from sedtool.sampling.windows import WindowBatches

# Over (bands, frames). No filter spans channels, so each channel is an image of its own.
SHAPES = [((6, 1), (3, 1)), ((1, 6), (1, 3)), ((6, 6), (3, 3))]
FLOOR = 1e-8


def build(settings: LongRecipe, features: FeatureSettings, presence: np.ndarray) -> keras.Model:
    frames, mel = windowed.window_input(settings, features), MelPower(features.rate)
    rows = windowed.channel_rows(frames)
    hidden = mel(ops.reshape(rows, (-1, rows.shape[2])))[..., None] / mel.noise_power
    if settings.logarithm:
        hidden = ops.log10(hidden + FLOOR)
    for stage in windowed.convolutions(settings, SHAPES, "valid"):
        hidden = stage(hidden)
    hidden = ops.reshape(hidden, (-1, features.planes, *hidden.shape[1:]))
    activity = windowed.dense_layers(settings, hidden, windowed.activity_layer(presence))
    return keras.Model(frames, {"activity": activity})


def plan(settings: LongRecipe, corpus: Corpus) -> TrainingPlan:
    batches = WindowBatches(corpus, settings)
    network = build(settings, corpus.features, batches.presence)
    return windowed.plan(network, batches, activity_loss(corpus), role="long")
