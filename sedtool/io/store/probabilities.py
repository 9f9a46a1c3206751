"""The probabilities file: a track for each run and role, with the references where known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings, Output
from sedtool.core.system_output import TrainingCurve
from sedtool.core.track import Sliceable, Track, TrackKind
from sedtool.io.store import container
from sedtool.io.store.container import Blocks, ByteBlocks, Container
from sedtool.io.store.frame_index import FrameIndex
from sedtool.io.store.keys import key_arrays, stored_keys
from sedtool.io.store.labels import LabelNames, label_arrays, stored_labels
from sedtool.io.store.packing import MAX_BINS, PackedTrack, ProbabilityBins, pack_track

KIND = "probabilities"

# Up to this many probabilities per second are stored exactly, which is 0.9 GB for 100 hours.
EXACT_PER_SECOND = 625
PACKED_BYTES_PER_SECOND = 2700  # Beyond this (0.97 GB for 100 h), low values get coarser bins.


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


def choose_bins(
    tracks: Sequence[TrackKey],
    classes: tuple[str, ...],
    hop: Fraction,
    settings: Iterable[DetectionSettings],
) -> ProbabilityBins | None:
    """The bins to pack the probabilities with, or None if they are to be stored exactly.

    Thresholds that follow a guide track may lie anywhere, so no bins could keep their events.
    """
    kinds = [key.kind for key in tracks]
    if "guide" in kinds or kinds.count("activity") * len(classes) <= EXACT_PER_SECOND * hop:
        return None
    bins = ProbabilityBins.keeping_events(settings, classes, PACKED_BYTES_PER_SECOND * float(hop))
    return bins if len(bins.levels) <= MAX_BINS else None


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
        self.keys = dict(zip((r.name for r in info.recordings), stored_keys(file), strict=False))
        self._arrays, self._packed = {}, {}
        for number, key in enumerate(info.tracks):
            name, shape = f"track.{number}", key.shape(len(info.classes))
            if key.output == "activity" and "levels" in file.arrays:
                self._packed[key] = PackedTrack(file, name, _frame_counts(info), *shape)
            else:
                self._arrays[key] = file.array(name, (self._index.frames, *shape))
        known = range(len(info.detection))
        if any(info.detection_index.get(each.name) not in known for each in info.recordings):
            raise file.damaged("a recording has no detection settings")

    def track(self, recording: Recording, key: TrackKey, kind: TrackKind | None = None) -> Track:
        """One recording's track, read when it is sliced. `kind` overrides the key's own."""
        rows: Sliceable
        if key in self._packed:
            rows = self._packed[key].rows(recording.name)
        else:
            rows = self._index.rows(self._arrays[key], recording)
        seconds = float(recording.duration)
        return Track(rows, self._grid, self.info.classes, kind or key.kind, seconds)

    def packed(self, recording: Recording, key: TrackKey) -> ByteBlocks:
        """One recording's blocks of a packed track, to be copied into another file."""
        return self._packed[key].stored(recording.name)

    def detection(self, recording: Recording) -> DetectionSettings:
        """The detection settings of the members that predicted a recording."""
        return self.info.detection[self.info.detection_index[recording.name]]


def write_probabilities(
    path: Path,
    blocks: Callable[[TrackKey], Iterable[np.ndarray] | ByteBlocks],
    *,
    info: ProbabilitiesInfo,
    references: Labels | EventTable,
    digest: str,
    bins: ProbabilityBins | None = None,
    keys: Iterable[str] = (),
) -> None:
    """Write the file. `blocks(key)` gives a track's frames for all recordings, in their order.

    It may instead give the blocks that it has packed with `bins`. `keys` hash each recording.
    """
    bins = bins or choose_bins(info.tracks, info.classes, info.hop, info.detection)
    frames = FrameIndex(info.recordings, info.grid).frames

    def stored(key: TrackKey) -> Blocks | ByteBlocks:
        if isinstance(values := blocks(key), ByteBlocks):
            return values
        if bins and key.output == "activity":
            counts = _frame_counts(info).values()
            return pack_track(values, counts, len(info.classes), bins, scratch=path.parent)
        return Blocks((frames, *key.shape(len(info.classes))), values)

    labels = references if isinstance(references, Labels) else Labels("", references)
    header = _ProbabilitiesHeader(info, LabelNames.of(labels))
    arrays = container.numbered("track", map(stored, info.tracks)) | label_arrays(labels)
    arrays |= key_arrays(keys) | ({"levels": bins.levels} if bins else {})
    container.write(path, KIND, digest, header, arrays)


def _frame_counts(info: ProbabilitiesInfo) -> dict[str, int]:
    grid = info.grid
    return {recording.name: grid.frames(recording.duration) for recording in info.recordings}
