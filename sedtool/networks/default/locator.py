"""The default network for directions: the detector, and a small tower that reads spatial cues.

Each group of bands describes where its sound comes from. For each class, the detector says which
groups to listen to, so two classes that sound at once get their own directions.
"""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from sedtool.features.spatial import GROUP
from sedtool.networks.default import detector
from sedtool.networks.default.blocks import ClassOutputLayer, OutputLayer
from sedtool.networks.default.losses import direction_loss
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.recipes.schema import LocatorRecipe
from sedtool.sampling.augmentation import CUE_STEP
from sedtool.sampling.corpus import Corpus
from sedtool.sampling.spectra import UNIT, Spectra

REACH = 2  # rows on each side over which a class's evidence is pooled
FALL, RISE = -1.0, 1.5  # the largest changes of level that count, in the unit of the input
# An array is off by a few degrees, so its calibration takes smaller steps than other weights.
CALIBRATION_SCALE = 0.1


def build(settings: LocatorRecipe, spectra: Spectra, policy: str) -> keras.Model:
    features, classes = spectra.corpus.features, len(spectra.corpus.classes)
    groups, units = features.bands // GROUP, settings.scaled(settings.direction_units)
    inputs = {
        "levels": detector.level_input(spectra),
        "cues": keras.Input((None, groups, GROUP * (features.planes - 1)), name="cues"),
        "inverse_rotation": keras.Input((1, 3, 3), name="inverse_rotation"),
    }
    embeddings = _direction_embeddings(_at_onsets(settings, inputs), units, policy)
    both = [
        detector.spectral_layers(settings, inputs["levels"], policy),
        ops.mean(embeddings, axis=2),
    ]
    hidden = detector.temporal_layers(settings, layers.Concatenate(dtype=policy)(both), policy)

    ranges = embeddings.shape[2]
    attention = ClassOutputLayer(
        ranges * classes, "sigmoid", kernel_initializer="zeros", dtype=policy
    )(hidden)
    attention = layers.Reshape((-1, ranges, classes), dtype=policy)(attention)
    evidence = ops.matmul(ops.transpose(attention, (0, 1, 3, 2)), embeddings)
    evidence = layers.AveragePooling2D((2 * REACH + 1, 1), 1, "same", dtype=policy)(evidence)
    evidence = _unit_length(evidence) * units**0.5
    for _ in range(2):
        evidence = layers.Dense(2 * units, "relu", dtype=policy)(evidence)
    direction = _unit_length(OutputLayer(3)(evidence))

    # A real array is slightly misaligned with its labels. Rotating the examples would average
    # that error away, so it is learned after the rotation has been undone.
    direction = ops.matmul(direction, inputs["inverse_rotation"])
    if settings.calibrate:
        skew = OutputLayer(3, kernel_initializer="zeros")(direction)
        direction = _unit_length(direction + CALIBRATION_SCALE * skew)
    activity = detector.logits(settings, hidden, classes)
    return keras.Model(inputs, {"activity": activity, "direction": direction})


def _at_onsets(settings: LocatorRecipe, inputs: Mapping[str, Any]) -> Any:
    """Return each row's cues, weighted towards the frames in which a group's level rises.

    An onset holds the direct sound of one source, ahead of its echoes and above other sources.
    """
    cues, step = inputs["cues"], min(CUE_STEP, settings.stride)
    by_row = layers.AveragePooling2D((settings.stride // step, 1))
    if not settings.onsets:
        return by_row(cues)
    groups = cues.shape[2]
    bands = layers.Reshape((-1, groups * GROUP))(inputs["levels"])
    by_group = np.repeat(np.eye(groups, dtype=np.float32) / GROUP, GROUP, axis=0)
    level = ops.matmul(bands, by_group)[:, ::step]
    before = ops.pad(level, [(0, 0), (2, 0), (0, 0)])
    change = ops.clip(level - ops.maximum(before[:, :-2], before[:, 1:-1]), FALL, RISE)
    weights = ops.exp(UNIT * change)[..., None]
    total = by_row(weights)
    reliability = [by_row(level[..., None]) / 2, ops.log(total) / 2]
    return ops.concatenate([by_row(cues * weights) / total, *reliability], axis=3)


def _direction_embeddings(cues: Any, units: int, policy: str) -> Any:
    """Return each frequency range's embedding of the direction: (batch, rows, ranges, units)."""
    # A delay turns each frequency's phase by another angle, so each pair of groups has its weights.
    groups = cues.shape[2]
    ranges = groups if groups % 2 else groups // 2
    cues = layers.Reshape((-1, ranges, groups // ranges * cues.shape[3]))(cues)
    embeddings = layers.EinsumDense(
        "btli,lio->btlo",
        (None, ranges, units),
        activation="relu",
        bias_axes="lo",
        kernel_initializer=keras.initializers.RandomNormal(0, cues.shape[3] ** -0.5),
        dtype=policy,
    )(cues)
    return layers.Dense(units, "relu", dtype=policy)(embeddings)


def _unit_length(vectors: Any) -> Any:
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + 1e-4)


def plan(settings: LocatorRecipe, corpus: Corpus) -> TrainingPlan:
    return detector.plan(settings, corpus, build, {"direction": direction_loss}, REACH)
