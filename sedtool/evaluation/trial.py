"""One run of one system beside the reference, both over the same recordings and classes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from sedtool.core.errors import InputError, UsageError
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.frames import FrameScores, to_events
from sedtool.evaluation.outputs import Found, Output, has_directions

Table = TypeVar("Table", bound=EventTable | FrameTable)


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What a metric asks for is worked out then, or refused with a message that says why."""

    truth: EventTable | FrameTable
    output: Output
    names: Mapping[str, str]  # The output's name for each recording that it has.
    labels: Mapping[str, str]  # The reference's name for each class of the output that is kept.
    durations: np.ndarray | None
    folds: Mapping[str, int]

    @cached_property
    def reference(self) -> EventTable:
        return to_events(self.truth)

    @cached_property
    def estimate(self) -> EventTable:
        return to_events(self._found[0])

    @property
    def seen(self) -> list[str]:
        """The recordings that the model trained or validated on."""
        return [name for name, own in self.names.items() if own in self.output.seen]

    @property
    def has_directions(self) -> bool:
        return has_directions(self.truth) and self.output.located

    def located(self, metric: str) -> tuple[EventTable | FrameTable, EventTable | FrameTable]:
        """Both sides with their directions, frame by frame where they are known that way."""
        events, frames = self._found
        sides = self.truth, events if frames is None else frames
        for side, what in zip(sides, ("the reference", self.output.where), strict=True):
            if len(side) and not has_directions(side):
                raise InputError(
                    f"{metric} needs an azimuth and an elevation for every event, and {what} "
                    "lacks them; use --metric segment or event"
                )
        return sides

    def seconds(self, metric: str) -> np.ndarray:
        if self.durations is None:
            raise UsageError(f"{metric} needs the length of each recording; give --durations TABLE")
        return self.durations

    def points(self) -> list[EventTable]:
        return [self._aligned(events) for events in self.output.points] or [self.estimate]

    def scores(self, metric: str) -> Iterator[FrameScores]:
        """Each recording's frame scores. What the system left out is never active."""
        if self.output.scores is None:
            raise UsageError(
                f"{metric} needs frame scores, and {self.output.where} holds events; "
                "give probabilities or a folder of score tables"
            )
        read, classes = self.output.scores, self.truth.classes
        targets = [self.labels.get(label) for label in self.output.classes]
        columns = [[i for i, name in enumerate(targets) if name == label] for label in classes]

        def own_scores(name: str) -> FrameScores:
            if name not in self.names:
                return FrameScores(np.zeros((0, len(classes)), np.float32), np.zeros(1))
            own = read(self.names[name])
            if targets == list(classes):
                return own
            merged = [own.values[:, picked].max(axis=1, initial=-np.inf) for picked in columns]
            return FrameScores(np.column_stack(merged), own.edges)

        return map(own_scores, self.truth.recordings)

    @cached_property
    def _found(self) -> Found:
        if self.output.detect is None:
            raise UsageError(
                f"{self.output.where}: holds operating points, which only the psds metrics can "
                "score; give the others one of its tables"
            )
        events, frames = self.output.detect(list(self.names.values()))
        return self._aligned(events), None if frames is None else self._aligned(frames)

    def _aligned(self, table: Table) -> Table:
        names = {own: name for name, own in self.names.items()}
        renamed = replace(
            table,
            recordings=tuple(names.get(own, "") for own in table.recordings),
            classes=tuple(self.labels.get(own, "") for own in table.classes),
        )
        return cast(
            Table, renamed.reindex(recordings=self.truth.recordings, classes=self.truth.classes)
        )
