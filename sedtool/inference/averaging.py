"""Weighted averages of whole models and of probabilities files."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.errors import InputError, UsageError
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.core.settings import NUMERIC_SETTINGS, DetectionSettings
from sedtool.io.store.model import Member, Model
from sedtool.io.store.predictions import counterparts
from sedtool.io.store.probabilities import (
    ProbabilitiesFile,
    ProbabilitiesInfo,
    TrackKey,
    choose_tracks,
)

log = logging.getLogger(__name__)

FRAMES_PER_BLOCK = 2**14
LEAST_WEIGHT = 1e-6


def relative_weights(weights: Sequence[float] | None, files: int) -> list[float]:
    """A weight for each file, of which the largest is 1. Without `weights` all are equal."""
    weights = [1.0] * files if weights is None else weights
    if len(weights) != files:
        raise UsageError(
            f"{len(weights)} weight(s) for {files} distinct file(s); give one for each"
        )
    if not all(0 < weight < math.inf for weight in weights):
        raise UsageError("a weight has to be a positive number; leave out a file that has none")
    return [max(weight / max(weights), LEAST_WEIGHT) for weight in weights]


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
    foreign = any(i.fold != r.fold and not i.saw(r.origin) for i in infos for r in recordings)
    if foreign or len(folds) < 2 or folds != {recording.fold for recording in recordings}:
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
        m.with_info(weight=m.info.weight * max(weights[m.info.fold or 0], LEAST_WEIGHT))
        for m in model.members
    ]
    return replace(model, members=members)


def _seen_by(model: Model) -> frozenset[str]:
    return frozenset().union(*(m.info.trained_on | m.info.validated_on for m in model.members))


@dataclass(frozen=True)
class MeanProbabilities:
    """The average of files on the finest of their grids, under the first one's names.

    Tracks are averaged with those of the same kind and run.
    """

    files: Sequence[ProbabilitiesFile]
    weights: Sequence[float]
    merge_runs: bool = False

    @cached_property
    def recordings(self) -> list[dict[str, Recording]]:
        """Each file's recordings, under the names that they have in the first file."""
        for file in self.files[1:]:
            counterparts(file, self.files[0])
        return [counterparts(self.files[0], file) for file in self.files]

    @cached_property
    def sources(self) -> dict[TrackKey, list[tuple[int, TrackKey, float]]]:
        """For each new track: a file's position, one of its tracks, and that track's weight."""
        groups = defaultdict(list)
        for index, file in enumerate(self.files):
            kinds = [(1 if self.merge_runs else key.run, key.kind) for key in file.info.tracks]
            for key, kind in zip(file.info.tracks, kinds, strict=True):
                groups[kind].append((index, key, self.weights[index] / kinds.count(kind)))
        named = {}
        for (run, _), sources in groups.items():
            roles, output = {key.role for _, key, _ in sources}, sources[0][1].output
            named[TrackKey(run, roles.pop() if len(roles) == 1 else "main", output)] = sources
        return dict(sorted(named.items()))

    @cached_property
    def info(self) -> ProbabilitiesInfo:
        infos, seen = [file.info for file in self.files], set[str]()
        for info, recordings in zip(infos, self.recordings, strict=True):
            seen |= {name for name, match in recordings.items() if match.name in info.seen}
        keys = {
            name: tuple(
                i.detection_index[recordings[name].name]
                for i, recordings in zip(infos, self.recordings, strict=True)
            )
            for name in self.recordings[0]
        }
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys.values()))}
        return replace(
            infos[0],
            hop=min(info.hop for info in infos),
            tracks=tuple(self.sources),
            detection=tuple(map(self._settings, numbers)),
            detection_index={name: numbers[key] for name, key in keys.items()},
            seen=frozenset(seen),
            left_out=tuple(dict.fromkeys(name for info in infos for name in info.left_out)),
            validated_on_test=any(info.validated_on_test for info in infos),
            curves=tuple(curve for info in infos for curve in info.curves),
        )

    def _settings(self, positions: tuple[int, ...]) -> DetectionSettings:
        """The mean of the detectors' settings, with the smoothing of the first locator."""
        each = [file.info.detection[at] for file, at in zip(self.files, positions, strict=True)]
        keys = choose_tracks(self.sources)
        detectors = self.sources[keys.get("activity") or keys["direction"]]
        locator, *_ = self.sources[keys.get("direction") or keys["activity"]][0]
        weighted = [(each[index], weight) for index, _, weight in detectors]
        mean = mean_settings(weighted, self.files[0].info.classes)
        return replace(mean, smoothing=each[locator].smoothing)

    def references(self) -> Labels:
        """The labels that the files carry. Those files that have any must agree."""
        found: list[tuple[ProbabilitiesFile, Labels]] = []
        for file, recordings in zip(self.files, self.recordings, strict=True):
            ours = {match.name: name for name, match in recordings.items()}
            if file.references.recordings:
                found.append((file, file.labels.with_recording_names(ours)))
        for file, labels in found[1:]:
            if _content(labels) != _content(found[0][1]):
                raise InputError(
                    f"{file.path}: has other references than {found[0][0].path}; "
                    "predict both on features with the same labels"
                )
        return found[0][1] if found else self.files[0].labels

    def blocks(self, key: TrackKey) -> Iterator[np.ndarray]:
        """One averaged track of all recordings, as `write_probabilities` takes it."""
        grid, weights = self.info.grid, [weight for *_, weight in self.sources[key]]
        for recording in self.info.recordings:
            tracks = [
                self.files[index].track(self.recordings[index][recording.name], source)
                for index, source, _ in self.sources[key]
            ]
            tracks = [track.resampled(grid, grid.frames(recording.duration)) for track in tracks]
            for blocks in zip(*(track.blocks(FRAMES_PER_BLOCK) for track in tracks), strict=True):
                if key.kind != "direction" or len(blocks) == 1:
                    yield np.average(blocks, axis=0, weights=weights)
                else:
                    vectors = [to_vectors(block[..., 0], block[..., 1]) for block in blocks]
                    yield np.stack(to_angles(np.average(vectors, axis=0, weights=weights)), axis=-1)


def _content(labels: Labels) -> tuple[set[str], set[tuple]]:
    tables = labels.tables()
    rows = {(kind, name, e.onset, e.offset, e.label) for kind in tables for name, e in tables[kind]}
    return set(labels.events.recordings), rows
