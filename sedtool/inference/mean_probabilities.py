"""The weighted average of probabilities files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.errors import InputError
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.inference.averaging import mean_settings
from sedtool.io.store.predictions import counterparts
from sedtool.io.store.probabilities import (
    ProbabilitiesFile,
    ProbabilitiesInfo,
    TrackKey,
    choose_tracks,
)

FRAMES_PER_BLOCK = 2**14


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
