"""The probabilities file: a track for each run and role, with the references where known."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.labels import Labels
from sedtool.core.outputs import TrainingCurve
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings, Output
from sedtool.core.track import Track, TrackKind
from sedtool.io.store import container
from sedtool.io.store.catalogue import FrameIndex, LabelNames, label_arrays, stored_labels
from sedtool.io.store.container import Blocks, Container

KIND = "probabilities"


@dataclass(frozen=True, order=True)
class TrackKey:
    """Names a stored track: the run and the role of the networks behind it, and their output."""

    run: int
    role: str
    output: Output

    @property
    def kind(self) -> TrackKind:
        """What the track is for. Files say so by the roles of the 2019 paper's recipes."""
        return "guide" if (self.role, self.output) == ("long", "activity") else self.output

    def shape(self, classes: int) -> tuple[int, ...]:
        """The shape of one frame."""
        return (classes,) if self.output == "activity" else (classes, 2)


def choose_tracks(keys: Iterable[TrackKey]) -> dict[TrackKind, TrackKey]:
    """The track of each kind that detection uses, out of one run's tracks.

    A network that only locates is preferred to one that detects too. A guide that has nothing to
    guide serves as the activity itself.
    """
    chosen: dict[TrackKind, TrackKey] = {}
    for key in sorted(keys, key=lambda key: key.role != "direction"):
        chosen.setdefault(key.kind, key)
    if "guide" in chosen and "activity" not in chosen:
        chosen["activity"] = chosen.pop("guide")
    return chosen


@dataclass(frozen=True, kw_only=True)
class ProbabilitiesInfo:
    """Everything in a probabilities file but its arrays."""

    hop: Fraction
    classes: Annotated[tuple[str, ...], Meta(min_length=1)]
    tracks: Annotated[tuple[TrackKey, ...], Meta(min_length=1)]
    recordings: tuple[Recording, ...]
    # The distinct detection settings, and for each recording which of them applies.
    detection: tuple[DetectionSettings, ...]
    detection_index: dict[str, int]
    seen: frozenset[str] = frozenset()  # predicted by a member that trained or validated on them
    left_out: tuple[str, ...] = ()  # not predicted, because every member had seen them
    validated_on_test: bool = False
    curves: tuple[TrainingCurve, ...] = ()
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def grid(self) -> TimeGrid:
        return TimeGrid(self.hop)

    @property
    def runs(self) -> list[int]:
        return sorted({track.run for track in self.tracks})


@dataclass(frozen=True)
class _ProbabilitiesHeader:
    info: ProbabilitiesInfo
    labels: LabelNames


class ProbabilitiesFile:
    """A probabilities file, open for reading. `references` are the events of its `labels`."""

    def __init__(self, path: str | Path) -> None:
        file = Container(path, KIND)
        header = file.header(_ProbabilitiesHeader)
        self.path, self.digest = file.path, file.digest
        self.info = info = header.info
        self.labels = stored_labels(file, header.labels)
        self.references = self.labels.events
        self._grid = info.grid
        self._index = FrameIndex.stored(file, info.recordings, info.grid)
        self._arrays = {
            key: file.array(f"track.{number}", (self._index.frames, *key.shape(len(info.classes))))
            for number, key in enumerate(info.tracks)
        }
        known = range(len(info.detection))
        if any(info.detection_index.get(each.name) not in known for each in info.recordings):
            raise file.damaged("a recording has no detection settings")

    def track(self, recording: Recording, key: TrackKey, kind: TrackKind | None = None) -> Track:
        """One recording's track, read when it is sliced. `kind` overrides the key's own."""
        rows, seconds = self._index.rows(self._arrays[key], recording), float(recording.duration)
        return Track(rows, self._grid, self.info.classes, kind or key.kind, seconds)

    def detection(self, recording: Recording) -> DetectionSettings:
        """The detection settings of the members that predicted a recording."""
        return self.info.detection[self.info.detection_index[recording.name]]


def write_probabilities(
    path: Path,
    blocks: Callable[[TrackKey], Iterable[np.ndarray]],
    *,
    info: ProbabilitiesInfo,
    references: Labels | EventTable,
    digest: str,
) -> None:
    """Write the file. `blocks(key)` gives a track's frames for all recordings, in their order."""
    frames = FrameIndex(info.recordings, info.grid).frames
    tracks = (Blocks((frames, *key.shape(len(info.classes))), blocks(key)) for key in info.tracks)
    labels = references if isinstance(references, Labels) else Labels("", references)
    header = _ProbabilitiesHeader(info, LabelNames.of(labels))
    arrays = container.numbered("track", tracks) | label_arrays(labels)
    container.write(path, KIND, digest, header, arrays)
