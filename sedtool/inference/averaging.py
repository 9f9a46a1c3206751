"""Weighted averages of models and of their detection settings."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.settings import NUMERIC_SETTINGS, DetectionSettings
from sedtool.io.store.model import Member, Model
from sedtool.io.store.probabilities import (
    ProbabilitiesFile,
)

log = logging.getLogger(__name__)

MIN_WEIGHT = 1e-6


def relative_weights(weights: Sequence[float] | None, files: int) -> list[float]:
    """A weight for each file, of which the largest is 1. Without `weights` all are equal."""
    weights = [1.0] * files if weights is None else weights
    if len(weights) != files:
        raise UsageError(
            f"{len(weights)} weight(s) for {files} distinct file(s); give one for each"
        )
    if not all(0 < weight < math.inf for weight in weights):
        raise UsageError("a weight has to be a positive number; leave out a file that has none")
    return [max(weight / max(weights), MIN_WEIGHT) for weight in weights]


def mean_settings(
    weighted: Sequence[tuple[DetectionSettings, float]], classes: tuple[str, ...]
) -> DetectionSettings:
    """The first settings, with the weighted mean in place of each number on which they differ."""
    settings, weights = zip(*weighted, strict=True)
    means: dict = {}
    for name in (*NUMERIC_SETTINGS, "priors"):
        if any(getattr(each, name) != getattr(settings[0], name) for each in settings):
            values = [each.by_class(name, classes) for each in settings]
            mean = np.average(values, axis=0, weights=weights).round(9)
            means[name] = dict(zip(classes, mean.tolist(), strict=True))
    return replace(settings[0], **means)


def mean_model(
    models: Sequence[Model], weights: Sequence[float], *, merge_runs: bool = False
) -> Model:
    """One model with all members. Each model has its weight however many members it brings."""
    if merge_runs:
        models = [replace(m, members=[each.with_info(run=1) for each in m.members]) for m in models]
    members: list[Member] = []
    for model, weight in zip(models, weights, strict=True):
        parts = [(m.info.run, m.info.role, m.info.evaluation_only) for m in model.members]
        totals: dict[tuple, float] = defaultdict(float)
        for part, member in zip(parts, model.members, strict=True):
            totals[part] += member.info.weight
        for part, member in zip(parts, model.members, strict=True):
            members.append(member.with_info(weight=weight * member.info.weight / totals[part]))
    # Settings mix only among members that saw the same recordings, so none learns of its test fold.
    peers, classes = defaultdict(list), models[0].classes
    groups = [(m.info.run, m.info.role, m.info.trained_on | m.info.validated_on) for m in members]
    for group, member in zip(groups, members, strict=True):
        peers[group].append((member.info.detection, member.info.weight))
    settings = {group: mean_settings(weighted, classes) for group, weighted in peers.items()}
    members = [m.with_info(detection=settings[g]) for g, m in zip(groups, members, strict=True)]

    overall = [(m.detection, w) for m, w in zip(models, weights, strict=True) if m.detection]
    usable = len(overall) == len(models) and len({_seen_by(model) for model in models}) == 1
    detection = mean_settings(overall, classes) if usable else None
    return replace(models[0], members=members, detection=detection)


def check_test_folds(model: Model, files: Sequence[ProbabilitiesFile]) -> None:
    """Refuse probabilities that are not those of each of the model's folds on its own test part."""
    recordings = [recording for file in files for recording in file.info.recordings]
    folds = {member.info.fold for member in model.members}
    infos = [member.info for member in model.members]
    mismatched = any(i.fold != r.fold and not i.saw(r.origin) for i in infos for r in recordings)
    if mismatched or len(folds) < 2 or folds != {recording.fold for recording in recordings}:
        raise InputError(
            f"{files[0].path}: does not hold the test recordings of each of these models' folds, "
            "or there is just one; give what `predict` makes of the features that they trained on"
        )


def weighted_by_fold(model: Model, weights: Mapping[int, float]) -> Model:
    """The model with each member's weight multiplied by its fold's.

    That weight matters only where members of several folds meet, and so never on its test part.
    """
    for fold, weight in weights.items():
        log.info("fold %d has the weight %.3f", fold, weight)
    members = [
        m.with_info(weight=m.info.weight * max(weights[m.info.fold or 0], MIN_WEIGHT))
        for m in model.members
    ]
    return replace(model, members=members)


def _seen_by(model: Model) -> frozenset[str]:
    return frozenset().union(*(m.info.trained_on | m.info.validated_on for m in model.members))
