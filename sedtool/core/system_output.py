"""The two sides of an evaluation as they come out of `io`, whatever kind of file held them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from sedtool.core.events import EventTable, FrameTable
from sedtool.core.labels import Labels
from sedtool.core.recording import Recording
from sedtool.core.track import Track, TrackKind

if TYPE_CHECKING:  # Scoring event tables starts sooner without the library that it imports.
    from sedtool.core.settings import DetectionSettings


@dataclass(frozen=True, slots=True)
class Prediction:
    """One recording's tracks, with the settings that turn them into events."""

    recording: Recording
    tracks: Mapping[TrackKind, Track]
    settings: "DetectionSettings"
    seen: bool = False  # Whether the model trained or validated on the recording.

    @property
    def activity(self) -> Track:
        return self.tracks["activity"]


@dataclass(frozen=True, kw_only=True)
class TrainingCurve:
    """One network's loss and validation scores, with a row for each epoch."""

    fold: int | None
    run: int
    role: str
    history: tuple[dict[str, float | None], ...]


@dataclass(frozen=True, kw_only=True)
class SystemOutput:
    """What one run of a system gave, under its own names: either `predictions` or `tables`."""

    source: str  # How messages name the input.
    recordings: tuple[str, ...]
    classes: tuple[str, ...]
    predictions: Mapping[str, Prediction] = field(default_factory=dict)
    # One table of detections, or one for each of several thresholds (operating points).
    tables: Sequence[EventTable | FrameTable] = ()
    unnamed: bool = False  # It is one file that does not say which recording it is about.

    # The other fields are known only for sedtool's own probabilities files.
    run: int | None = None
    references: Mapping[str, Labels] = field(default_factory=dict)  # by the file's path
    left_out: tuple[str, ...] = ()  # recordings that `predict` skipped as seen in training
    validated_on_test: bool = False
    training_curves: tuple[TrainingCurve, ...] = ()

    @property
    def has_numbered_classes(self) -> bool:
        """Whether the classes are numbers that stand for names, as in frame files."""
        return any(isinstance(table, FrameTable) for table in self.tables)

    @property
    def has_directions(self) -> bool:
        if self.tables:
            return len(self.tables) == 1 and has_directions(self.tables[0])
        predictions = self.predictions.values()
        return bool(predictions) and all("direction" in each.tracks for each in predictions)


@dataclass(frozen=True)
class Reference:
    """The true events or frames, and the fold of each recording where that is known."""

    source: str
    table: EventTable | FrameTable
    folds: Mapping[str, int] = field(default_factory=dict)
    unnamed: bool = False  # It is one file that does not say which recording it is about.
    labels: Labels | None = None  # For the checked time, tags and unsure stretches, if any.


def has_directions(table: EventTable | FrameTable) -> bool:
    """Whether every row has an azimuth and an elevation."""
    angles = table.azimuth, table.elevation
    return all(column is not None and np.isfinite(column).all() for column in angles)
