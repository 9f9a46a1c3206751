"""A trial: one run of one system beside the reference, over the same recordings and classes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.frames import to_events
from sedtool.core.labels import Labels
from sedtool.core.system_output import Prediction, SystemOutput, has_directions
from sedtool.core.track import Track
from sedtool.metrics.scored_time import ALL_TIME, ScoredTime


@dataclass(frozen=True)
class _MergedColumns:
    """Columns that are each the highest of some of a track's, computed when rows are sliced."""

    track: Track
    sources: list[list[int]]

    def __len__(self) -> int:
        return len(self.track)

    def __getitem__(self, rows: slice) -> np.ndarray:
        values = self.track[rows]
        return np.column_stack([values[:, s].max(axis=1, initial=-np.inf) for s in self.sources])


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A system's output, presented over a chosen list of recordings and classes.

    Events are detected, and tracks are read, only when something asks for them.
    """

    output: SystemOutput
    recordings: tuple[str, ...]
    classes: tuple[str, ...]
    output_names: Mapping[str, str]  # The output's name for each of `recordings` that it has.
    class_names: Mapping[str, str]  # The name in `classes` of each output class that is kept.
    scored: ScoredTime = ALL_TIME  # Detections and probabilities in other time are left out.

    @cached_property
    def predictions(self) -> dict[str, Prediction]:
        """The predictions by the names in `recordings`. Empty if the output holds events."""
        return {
            name: self.scored.silenced(self.output.predictions[output_name], name, self.class_names)
            for name, output_name in self.output_names.items()
            if self.output.predictions
        }

    @property
    def seen(self) -> list[str]:
        """The recordings that the model trained or validated on."""
        return [name for name, prediction in self.predictions.items() if prediction.seen]

    @cached_property
    def events(self) -> EventTable:
        return to_events(self._detections[0])

    @property
    def directions(self) -> EventTable | FrameTable:
        """The detections in the most detail that there is: frame by frame, or else as events."""
        return self._detections[-1]

    def operating_points(self) -> list[EventTable]:
        """The events at each threshold that the system was run with."""
        return [to_events(self._renamed(table)) for table in self.output.tables] or [self.events]

    def tracks(self) -> Iterator[Track]:
        """Each recording's filtered probabilities. A recording without output has no frames."""
        from sedtool.detection.filters import filtered

        renamed = [self.class_names.get(label) for label in self.output.classes]
        sources = [[i for i, new in enumerate(renamed) if new == label] for label in self.classes]
        example = next(iter(self.output.predictions.values())).activity
        for name in self.recordings:
            if (prediction := self.predictions.get(name)) is None:
                yield Track(np.zeros((0, len(self.classes)), "f4"), example.grid, self.classes)
                continue
            track = filtered(prediction.activity, prediction.settings)
            if renamed != list(self.classes):  # A class that the system lacks is never active.
                track = replace(track, values=_MergedColumns(track, sources), classes=self.classes)
            yield self.scored.masked(track, name)

    @cached_property
    def _detections(self) -> list[EventTable | FrameTable]:
        """What was detected, followed by its direction in each frame if that is a second table."""
        if len(self.output.tables) > 1:
            raise UsageError(
                f"{self.output.source}: holds operating points, which only the psds metrics can "
                "score; give the others one of its tables"
            )
        if self.output.tables:
            return [self._renamed(self.output.tables[0])]
        from sedtool.detection.batches import detect_all  # Event tables start sooner without it.

        found = detect_all(self.predictions.values())
        return [self._renamed(table) for table in (found.events, found.frames) if table is not None]

    def _renamed(self, table: EventTable | FrameTable) -> EventTable | FrameTable:
        names = {output_name: name for name, output_name in self.output_names.items()}
        renamed = replace(
            table,
            recordings=tuple(names.get(name, "") for name in table.recordings),
            classes=tuple(self.class_names.get(name, "") for name in table.classes),
        )
        return self.scored.cut(renamed.reindex(recordings=self.recordings, classes=self.classes))


@dataclass(frozen=True, kw_only=True)
class Trial:
    """All that a metric may ask for. What the inputs cannot give is refused with the reason."""

    reference: EventTable | FrameTable
    labels: Labels  # What is known beyond the reference's events.
    estimate: Estimate
    durations: np.ndarray | None  # Each recording's seconds, if they are known.
    folds: Mapping[str, int]

    @property
    def scored(self) -> ScoredTime:
        return self.estimate.scored

    @cached_property
    def reference_events(self) -> EventTable:
        return to_events(self.reference)

    @property
    def has_directions(self) -> bool:
        return has_directions(self.reference) and self.estimate.output.has_directions

    def directions_for(
        self, metric: str
    ) -> tuple[EventTable | FrameTable, EventTable | FrameTable]:
        """The reference and the estimate, both with directions."""
        sides = self.reference, self.estimate.directions
        for side, what in zip(sides, ("the reference", self.estimate.output.source), strict=True):
            if len(side) and not has_directions(side):
                raise InputError(
                    f"{metric} needs an azimuth and an elevation for every event, and {what} "
                    "lacks them; use --metric segment or event"
                )
        return sides

    def durations_for(self, metric: str) -> np.ndarray:
        if self.durations is None:
            raise UsageError(f"{metric} needs the length of each recording; give --durations TABLE")
        return self.durations

    def tracks_for(self, metric: str) -> Iterator[Track]:
        if not self.estimate.output.predictions:
            raise UsageError(
                f"{metric} needs frame probabilities, and {self.estimate.output.source} holds "
                "events; give a probabilities file or a folder of score tables"
            )
        return self.estimate.tracks()
