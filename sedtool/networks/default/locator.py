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
from sedtool.networks.fitting.plan import Plan
from sedtool.recipes.schema import Locator
from sedtool.sampling.augmentation import CUE_STEP
from sedtool.sampling.corpus import Corpus
from sedtool.sampling.spectra import UNIT, Spectra

REACH = 2  # rows on each side over which a class's evidence is pooled
FALL, RISE = -1.0, 1.5  # the largest changes of level that count, in the unit of the input
# An array is off by a few degrees, so its calibration takes smaller steps than other weights.
CALIBRATION_SCALE = 0.1


def build(settings: Locator, spectra: Spectra, policy: str) -> keras.Model:
    features, classes = spectra.corpus.features, len(spectra.corpus.classes)
    groups, units = features.bands // GROUP, settings.scaled(settings.direction_units)
    inputs = detector.level_inputs(spectra) | {
        "cues": keras.Input((None, groups, GROUP * (features.planes - 1)), name="cues"),
        "unturn": keras.Input((1, 3, 3), name="unturn"),
    }
    votes = _votes(_at_onsets(settings, inputs), units, policy)
    both = [detector.spectral(settings, inputs, policy), ops.mean(votes, axis=2)]
    hidden = detector.temporal(settings, layers.Concatenate(dtype=policy)(both), policy)

    lanes = votes.shape[2]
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

    # No real array is quite symmetric or quite aligned with its labels. Turning the examples
    # would average that away, so it is learned after the turn has been undone.
    direction = ops.matmul(direction, inputs["unturn"])
    if settings.calibrate:
        skew = layers.Dense(3, kernel_initializer="zeros", name="head-calibration")(direction)
        direction = _scaled(direction + CALIBRATION_SCALE * skew)
    activity = detector.logits(settings, hidden, classes)
    return keras.Model(inputs, {"activity": activity, "direction": direction})


def _at_onsets(settings: Locator, inputs: Mapping[str, Any]) -> Any:
    """Each row's cues, from mostly the frames in which a group's level rises.

    Those hold the direct sound of one source, before its echoes and over whatever else sounds.
    """
    cues, step = inputs["cues"], min(CUE_STEP, settings.stride)
    by_row = layers.AveragePooling2D((settings.stride // step, 1))
    if not settings.onsets:
        return by_row(cues)
    groups = cues.shape[2]
    bands = layers.Reshape((-1, groups * GROUP))(inputs["levels"] - inputs["background"])
    by_group = np.repeat(np.eye(groups, dtype=np.float32) / GROUP, GROUP, axis=0)
    level = ops.matmul(bands, by_group)[:, ::step]
    before = ops.pad(level, [(0, 0), (2, 0), (0, 0)])
    change = ops.clip(level - ops.maximum(before[:, :-2], before[:, 1:-1]), FALL, RISE)
    weights = ops.exp(UNIT * change)[..., None]
    total = by_row(weights)
    trust = [by_row(level[..., None]) / 2, ops.log(total) / 2]
    return ops.concatenate([by_row(cues * weights) / total, *trust], axis=3)


def _votes(cues: Any, units: int, policy: str) -> Any:
    """(batch, rows, lanes, units), in terms that all lanes share."""
    # A delay turns each frequency's phase by another angle, so each pair of groups has its weights.
    groups = cues.shape[2]
    lanes = groups if groups % 2 else groups // 2
    cues = layers.Reshape((-1, lanes, groups // lanes * cues.shape[3]))(cues)
    votes = layers.EinsumDense(
        "btli,lio->btlo",
        (None, lanes, units),
        activation="relu",
        bias_axes="lo",
        kernel_initializer=keras.initializers.RandomNormal(0, cues.shape[3] ** -0.5),
        dtype=policy,
    )(cues)
    return layers.Dense(units, "relu", dtype=policy)(votes)


def _scaled(vectors: Any) -> Any:
    """To a length of one."""
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + 1e-4)


def distance(true: Any, estimated: Any) -> Any:
    """Between unit vectors, wherever a true one is given."""
    known = ops.sum(ops.square(true), axis=-1)
    return known * ops.sqrt(ops.sum(ops.square(true - estimated), axis=-1) + 1e-4)


def plan(settings: Locator, corpus: Corpus) -> Plan:
    return detector.plan(settings, corpus, build, {"direction": distance}, REACH)
