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
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings, Output
from sedtool.io.store import container
from sedtool.io.store.catalogue import LabelNames, Layout, event_arrays, stored_events
from sedtool.io.store.container import Blocks, Container, Rows

KIND = "probabilities"


@dataclass(frozen=True, order=True)
class TrackKey:
    """Activity is (frames, classes); direction is (frames, classes, 2): azimuth and elevation."""

    run: int
    role: str
    output: Output

    def shape(self, classes: int) -> tuple[int, ...]:
        return (classes,) if self.output == "activity" else (classes, 2)


@dataclass(frozen=True, kw_only=True)
class Curve:
    """One member's training history, a row an epoch."""

    fold: int | None
    run: int
    role: str
    history: tuple[dict[str, float | None], ...]


@dataclass(frozen=True, kw_only=True)
class ProbabilitiesInfo:
    hop: Fraction
    classes: Annotated[tuple[str, ...], Meta(min_length=1)]
    tracks: Annotated[tuple[TrackKey, ...], Meta(min_length=1)]
    recordings: tuple[Recording, ...]
    # The distinct detection settings, and for each recording which of them applies.
    detection: tuple[DetectionSettings, ...]
    detection_index: dict[str, int]
    seen: frozenset[str] = frozenset()  # scored by a member that trained or validated on them
    left_out: tuple[str, ...] = ()  # not scored, because every member had seen them
    validated_on_test: bool = False
    curves: tuple[Curve, ...] = ()
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def grid(self) -> TimeGrid:
        return TimeGrid(self.hop)

    @property
    def runs(self) -> list[int]:
        return sorted({track.run for track in self.tracks})


@dataclass(frozen=True)
class _Header:
    info: ProbabilitiesInfo
    labels: LabelNames


class ProbabilitiesFile:
    """`references` names the scored recordings that are annotated, which may be none."""

    def __init__(self, path: str | Path) -> None:
        file = Container(path, KIND)
        header = file.header(_Header)
        self.path, self.digest = file.path, file.digest
        self.info = info = header.info
        self.references = stored_events(file, header.labels)
        self._layout = Layout.stored(file, info.recordings, info.grid)
        self._arrays = {
            key: file.array(f"track.{number}", (self._layout.frames, *key.shape(len(info.classes))))
            for number, key in enumerate(info.tracks)
        }
        known = range(len(info.detection))
        if any(info.detection_index.get(each.name) not in known for each in info.recordings):
            raise file.damaged("a recording has no detection settings")

    def track(self, recording: Recording, key: TrackKey) -> Rows:
        return self._layout.rows(self._arrays[key], recording)

    def detection(self, recording: Recording) -> DetectionSettings:
        return self.info.detection[self.info.detection_index[recording.name]]


def write_probabilities(
    path: Path,
    blocks: Callable[[TrackKey], Iterable[np.ndarray]],
    *,
    info: ProbabilitiesInfo,
    references: EventTable,
    digest: str,
) -> None:
    """`blocks(track)` gives that track for all recordings, in the order of `info`."""
    frames = Layout(info.recordings, info.grid).frames
    tracks = (Blocks((frames, *key.shape(len(info.classes))), blocks(key)) for key in info.tracks)
    header = _Header(info, LabelNames(references.recordings, references.classes))
    arrays = container.numbered("track", tracks) | event_arrays(references)
    container.write(path, KIND, digest, header, arrays)
