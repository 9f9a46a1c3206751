"""Weighted averages of whole models and of probabilities files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sedtool.core.directions import to_vectors
from sedtool.core.errors import InputError
from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.detection.aligning import on_grid, twins
from sedtool.inference.ensemble import as_track
from sedtool.io.store.model import Member, Model
from sedtool.io.store.probabilities import ProbabilitiesFile, ProbabilitiesInfo, TrackKey

BY_CLASS = ("threshold", "median", "max_gap", "min_duration", "min_score")
FRAMES_A_BLOCK = 2**14


def mean_settings(
    weighted: Sequence[tuple[DetectionSettings, float]], classes: tuple[str, ...]
) -> DetectionSettings:
    """Numbers that differ are averaged, as the probabilities are. Choices are the first one's."""
    each, weights = zip(*weighted, strict=True)
    differing = [
        n for n in (*BY_CLASS, "priors") if any(getattr(s, n) != getattr(each[0], n) for s in each)
    ]
    means: dict = {}
    for name in differing:
        values = [
            [s.priors.get(c, 0.0) for c in classes]
            if name == "priors"
            else s.by_class(name, classes)
            for s in each
        ]
        mean = np.average(values, axis=0, weights=weights).round(9)
        means[name] = dict(zip(classes, mean.tolist(), strict=True))
    return replace(each[0], **means)


def mean_model(models: Sequence[Model], weights: Sequence[float]) -> Model:
    """All the members. A model has its weight in each track, however many members it has there."""
    members: list[Member] = []
    for model, weight in zip(models, weights, strict=True):
        totals: dict[tuple[int, str], float] = defaultdict(float)
        for member in model.members:
            totals[member.info.run, member.info.role] += member.info.weight
        members += [
            changed(m, weight=weight * m.info.weight / totals[m.info.run, m.info.role])
            for m in model.members
        ]
    # Settings mix only among members that saw the same recordings, so none learns of its test fold.
    peers, classes = defaultdict(list), models[0].classes
    groups = [(m.info.run, m.info.role, m.info.trained_on | m.info.validated_on) for m in members]
    for group, member in zip(groups, members, strict=True):
        peers[group].append((member.info.detection, member.info.weight))
    settings = {group: mean_settings(own, classes) for group, own in peers.items()}
    members = [changed(m, detection=settings[g]) for g, m in zip(groups, members, strict=True)]

    overall = [(m.detection, w) for m, w in zip(models, weights, strict=True) if m.detection]
    usable = len(overall) == len(models) and len({seen_by(model) for model in models}) == 1
    detection = mean_settings(overall, classes) if usable else None
    return replace(models[0], members=members, detection=detection)


def changed(member: Member, **info: object) -> Member:
    return replace(member, info=replace(member.info, **info))  # type: ignore[arg-type]


def seen_by(model: Model) -> frozenset[str]:
    return frozenset().union(*(m.info.trained_on | m.info.validated_on for m in model.members))


@dataclass(frozen=True)
class MeanScores:
    """The average of files on the finest of their grids, under the first one's names.

    Long models are averaged among themselves, and so are other detectors, and directions.
    """

    files: Sequence[ProbabilitiesFile]
    weights: Sequence[float]
    merge_runs: bool = False

    @cached_property
    def recordings(self) -> list[dict[str, Recording]]:
        for file in self.files[1:]:
            twins(file, self.files[0])
        return [twins(self.files[0], file) for file in self.files]

    @cached_property
    def sources(self) -> dict[TrackKey, list[tuple[int, TrackKey, float]]]:
        """For each new track: a file's position, one of its tracks, and that track's weight."""
        groups = defaultdict(list)
        for index, file in enumerate(self.files):
            kinds = [
                (1 if self.merge_runs else key.run, key.output, key.role == "long")
                for key in file.info.tracks
            ]
            for key, kind in zip(file.info.tracks, kinds, strict=True):
                groups[kind].append((index, key, self.weights[index] / kinds.count(kind)))
        named = {}
        for (run, output, _), own in groups.items():
            roles = {key.role for _, key, _ in own}
            named[TrackKey(run, roles.pop() if len(roles) == 1 else "main", output)] = own
        return dict(sorted(named.items()))

    @cached_property
    def info(self) -> ProbabilitiesInfo:
        infos, seen = [file.info for file in self.files], set[str]()
        for info, own in zip(infos, self.recordings, strict=True):
            seen |= {name for name, twin in own.items() if twin.name in info.seen}
        keys = {
            name: tuple(
                i.detection_index[own[name].name]
                for i, own in zip(infos, self.recordings, strict=True)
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
        """The detectors' own, with the smoothing of the first file that has directions."""
        each = [file.info.detection[at] for file, at in zip(self.files, positions, strict=True)]
        detector = min(self.sources, key=lambda k: (k.output != "activity", k.role == "long"))
        locator = min(self.sources, key=lambda k: k.output != "direction")
        weighted = [(each[index], weight) for index, _, weight in self.sources[detector]]
        smoothing = each[self.sources[locator][0][0]].smoothing
        return replace(mean_settings(weighted, self.files[0].info.classes), smoothing=smoothing)

    def references(self) -> EventTable:
        """Those of the files that have any, which have to agree."""
        found: list[tuple[ProbabilitiesFile, EventTable]] = []
        for file, own in zip(self.files, self.recordings, strict=True):
            ours = {twin.name: name for name, twin in own.items()}
            if names := tuple(ours[name] for name in file.references.recordings):
                found.append((file, replace(file.references, recordings=names)))
        for file, table in found[1:]:
            if _content(table) != _content(found[0][1]):
                raise InputError(
                    f"{file.path}: has other references than {found[0][0].path}; "
                    "predict both on features with the same labels"
                )
        return found[0][1] if found else self.files[0].references

    def blocks(self, key: TrackKey) -> Iterator[np.ndarray]:
        grid, weights = TimeGrid(self.info.hop), [weight for *_, weight in self.sources[key]]
        for recording in self.info.recordings:
            frames = grid.frames(recording.duration)
            tracks = [
                on_grid(
                    self.files[index], self.recordings[index][recording.name], own, grid, frames
                )
                for index, own, _ in self.sources[key]
            ]
            for blocks in zip(*(track.blocks(FRAMES_A_BLOCK) for track in tracks), strict=True):
                if key.output == "activity" or len(blocks) == 1:
                    yield np.average(blocks, axis=0, weights=weights)
                else:
                    vectors = [to_vectors(block[..., 0], block[..., 1]) for block in blocks]
                    yield as_track(np.average(vectors, axis=0, weights=weights))


def _content(table: EventTable) -> tuple[set[str], set[tuple]]:
    return set(table.recordings), {(name, e.onset, e.offset, e.label) for name, e in table}
