"""The convolutional recurrent network of Adavanne and Virtanen (2017)."""

from dataclasses import replace
from functools import partial
from typing import Any

import keras
from keras import layers, ops

from sedtool.networks.backend import compute_type
from sedtool.networks.dcase2017.conv_block import ConvBlock
from sedtool.networks.dcase2017.recurrent import BidirectionalGru
from sedtool.networks.fitting.onnx_gru import onnx_gru
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.networks.fitting.sequence_plan import sequence_plan
from sedtool.recipes.schema import CrnnRecipe
from sedtool.sampling.corpus import Corpus


def build(settings: CrnnRecipe, bands: int, planes: int, classes: int) -> keras.Model:
    frames = keras.Input((settings.sequence, bands, planes))
    # Convolutions run faster along the longer axis, so time goes last.
    hidden = layers.Permute((2, 1, 3))(frames)
    for pooling in settings.pooling:
        hidden = ConvBlock(
            settings.scaled(settings.filters),
            min(pooling, hidden.shape[1]),
            settings.dropout,
            compute_type(settings.precision),
        )(hidden)
    hidden = layers.Permute((2, 1, 3))(hidden)
    hidden = layers.Reshape((settings.sequence, -1), name="sequence")(hidden)
    for _ in range(settings.recurrent_layers):
        hidden = BidirectionalGru(settings.scaled(settings.recurrent_units))(hidden)
        hidden = layers.Dropout(settings.dropout)(hidden)
    for _ in range(settings.dense_layers):
        hidden = layers.Dense(settings.scaled(settings.dense_units))(hidden)
        hidden = layers.Dropout(settings.dropout)(hidden)
    return keras.Model(frames, {"activity": layers.Dense(classes, "sigmoid")(hidden)})


def exported(network: keras.Model) -> keras.Model:
    """Return the trained layers in the arrangement that ONNX Runtime runs fastest."""
    blocks = [layer for layer in network.layers if isinstance(layer, ConvBlock)]
    sequence = network.get_layer("sequence")

    def forward(frames: Any) -> Any:
        hidden = frames
        for block in blocks:
            kernel, bias = block.folded()
            pooled = ops.max_pool(ops.conv(hidden, kernel, padding="same"), (1, block.pooling))
            hidden = ops.relu(pooled + bias)
        hidden = ops.reshape(hidden, (-1, *sequence.output.shape[1:]))
        for layer in network.layers[network.layers.index(sequence) + 1 :]:
            is_recurrent = isinstance(layer, layers.Bidirectional)
            hidden = onnx_gru(layer, hidden) if is_recurrent else layer(hidden)
        return hidden

    frames = keras.Input(network.input_shape[1:])
    activity = layers.Lambda(forward, network.output["activity"].shape[1:])(frames)
    return keras.Model(frames, {"activity": activity})


def plan(settings: CrnnRecipe, corpus: Corpus) -> TrainingPlan:
    network = build(settings, corpus.features.bands, corpus.features.planes, len(corpus.classes))
    return replace(sequence_plan(network, settings, corpus), exported=partial(exported, network))
