"""The default network for directions: the detector, and a small tower that reads spatial cues.

Each group of bands describes where its sound comes from. For each class, the detector says which
groups to listen to, so two classes that sound at once get their own directions.
"""

from typing import Any

import keras
from keras import layers, ops

from sedtool.features.spatial import GROUP
from sedtool.networks import detector
from sedtool.networks.plan import Plan
from sedtool.recipes.schema import Locator
from sedtool.training.augmentation import CUE_STEP
from sedtool.training.corpus import Corpus
from sedtool.training.spectra import Spectra

REACH = 2  # rows on each side over which a class's evidence is pooled


def build(settings: Locator, spectra: Spectra, policy: str) -> keras.Model:
    features, classes = spectra.corpus.features, len(spectra.corpus.classes)
    groups, units = features.bands // GROUP, settings.scaled(settings.direction_units)
    cues = keras.Input((None, groups, GROUP * (features.planes - 1)), name="cues")
    inputs = detector.level_inputs(spectra) | {"cues": cues}

    votes = layers.AveragePooling2D((max(1, settings.stride // CUE_STEP), 1))(cues)
    # A delay turns each frequency's phase by another angle, so each pair of groups has its weights.
    lanes = groups if groups % 2 else groups // 2
    votes = layers.Reshape((-1, lanes, groups // lanes * cues.shape[3]))(votes)
    votes = layers.EinsumDense(
        "btli,lio->btlo",
        (None, lanes, units),
        activation="relu",
        bias_axes="lo",
        kernel_initializer=keras.initializers.RandomNormal(0, votes.shape[3] ** -0.5),
        dtype=policy,
    )(votes)
    votes = layers.Dense(units, "relu", dtype=policy)(votes)

    both = [detector.spectral(settings, inputs, policy), ops.mean(votes, axis=2)]
    hidden = detector.temporal(settings, layers.Concatenate(dtype=policy)(both), policy)
    attention = layers.Dense(
        lanes * classes, "sigmoid", kernel_initializer="zeros", name="head_attention", dtype=policy
    )(hidden)
    attention = layers.Reshape((-1, lanes, classes), dtype=policy)(attention)
    evidence = ops.matmul(ops.transpose(attention, (0, 1, 3, 2)), votes)
    evidence = layers.AveragePooling2D((2 * REACH + 1, 1), 1, "same", dtype=policy)(evidence)
    evidence = _scaled(evidence) * units**0.5
    for _ in range(2):
        evidence = layers.Dense(2 * units, "relu", dtype=policy)(evidence)
    direction = _scaled(layers.Dense(3, name="head")(evidence))
    activity = detector.logits(settings, hidden, classes)
    return keras.Model(inputs, {"activity": activity, "direction": direction})


def _scaled(vectors: Any) -> Any:
    """To a length of one."""
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + 1e-4)


def distance(true: Any, estimated: Any) -> Any:
    """Between unit vectors, wherever a true one is given."""
    known = ops.sum(ops.square(true), axis=-1)
    return known * ops.sqrt(ops.sum(ops.square(true - estimated), axis=-1) + 1e-4)


def plan(settings: Locator, corpus: Corpus) -> Plan:
    return detector.plan(settings, corpus, build, {"direction": distance}, REACH)
