"""Find events in a stream of probabilities. The result does not depend on how it is cut up."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sedtool.core.blocks import chunks
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.detection.smoothing import median_direction, smooth
from sedtool.detection.thresholds import active_frames, median_filter

CELLS_A_CHUNK = 2**18
# A stretch of active frames of one class.
RUN = np.dtype([("label", np.intp), ("first", np.intp), ("stop", np.intp), ("peak", np.float32)])


@dataclass(frozen=True)
class Frames:
    """A block of (frames, classes): probabilities, a long model's, and (..., 2) angles."""

    activity: np.ndarray
    long: np.ndarray | None = None
    directions: np.ndarray | None = None


@dataclass(frozen=True)
class Detections:
    """Events, whose score is their peak probability, and the direction in each of their frames."""

    events: EventTable
    frames: FrameTable | None = None

    @classmethod
    def concatenate(cls, parts: Sequence["Detections"]) -> "Detections":
        if len(parts) == 1:
            return parts[0]
        frames = [part.frames for part in parts if part.frames is not None]
        events = EventTable.concatenate([part.events for part in parts])
        return cls(events, FrameTable.concatenate(frames) if frames else None)


@dataclass(frozen=True)
class Detector:
    """Threshold, filter, close gaps, then drop what is too short or too faint."""

    classes: tuple[str, ...]
    grid: TimeGrid
    settings: DetectionSettings

    def detect(self, name: str, blocks: Iterable[Frames]) -> Detections:
        """One recording's events, by onset."""
        parts = list(self.stream(name, blocks, step=max(1, CELLS_A_CHUNK // len(self.classes))))
        found = Detections.concatenate(parts)
        events = found.events.rows(np.lexsort((found.events.label, found.events.onset)))
        if found.frames is None:
            return Detections(events)
        order = np.lexsort((found.frames.label, found.frames.frame))
        return Detections(events, found.frames.rows(order))

    def stream(self, name: str, blocks: Iterable[Frames], *, step: int) -> Iterator[Detections]:
        """After every `step` frames, the events that are certain to have ended."""
        reach = (self._frames("median") // 2).astype(np.intp)
        max_gap, min_length = self._frames("max_gap"), self._frames("min_duration")
        min_score = self.settings.by_class("min_score", self.classes).astype(np.float32)
        pending = np.empty(0, RUN)
        angles: deque[tuple[int, np.ndarray]] = deque()
        located = False

        def finish(runs: np.ndarray) -> Detections:
            runs = runs[runs["stop"] - runs["first"] >= min_length[runs["label"]]]
            runs = runs[runs["peak"] >= min_score[runs["label"]]]
            events = self._events(name, runs)
            return self._locate(events, runs, angles) if located else Detections(events)

        for chunk in chunks(map(self._decide, blocks), step, context=int(reach.max())):
            own = slice(chunk.first - chunk.origin, chunk.stop - chunk.origin)
            active = median_filter(chunk.values[:, 0] > 0, reach)[own]
            if located := chunk.values.shape[1] > 2:
                angles.append((chunk.first, chunk.values[own, 2:]))
            fresh = _runs(active, chunk.values[own, 1], chunk.first)
            pending = _join(np.concatenate([pending, fresh]), max_gap)
            if chunk.stop - chunk.first < step:
                break
            ended = chunk.stop - pending["stop"] > max_gap[pending["label"]]
            if ended.any():
                yield finish(pending[ended])
            pending = pending[~ended]
            needed = pending["first"].min(initial=chunk.stop)
            while angles and angles[0][0] + len(angles[0][1]) <= needed:
                angles.popleft()
        yield finish(pending)

    def _frames(self, setting: str) -> np.ndarray:
        return self.grid.position(self.settings.by_class(setting, self.classes))

    def _decide(self, block: Frames) -> np.ndarray:
        """(frames, layers, classes): active or not, the probability, and the angles if any."""
        active = active_frames(block.activity, block.long, self.settings, self.classes)
        angles = () if block.directions is None else np.moveaxis(block.directions, -1, 0)
        return np.stack([active, block.activity, *angles], axis=1, dtype=np.float32)

    def _events(self, name: str, runs: np.ndarray) -> EventTable:
        return EventTable(
            recordings=(name,),
            classes=self.classes,
            recording=np.zeros(len(runs), np.intp),
            label=runs["label"],
            onset=self.grid.seconds(runs["first"]),
            offset=self.grid.seconds(runs["stop"]),
            score=runs["peak"].astype(np.float64).round(4),
        )

    def _locate(
        self, events: EventTable, runs: np.ndarray, angles: Iterable[tuple[int, np.ndarray]]
    ) -> Detections:
        paths = []
        for label, first, stop, _ in runs.tolist():
            pieces = [
                block[max(first - start, 0) : max(stop - start, 0), :, label]
                for start, block in angles
            ]
            path = np.concatenate(pieces, dtype=np.float64)
            paths.append(smooth(path, self.settings.smoothing, self.grid))
        azimuth, elevation = np.reshape([median_direction(path) for path in paths], (-1, 2)).T
        lengths = runs["stop"] - runs["first"]
        each = np.concatenate([np.empty((0, 2)), *paths])
        frames = FrameTable(
            recordings=events.recordings,
            classes=self.classes,
            recording=np.zeros(len(each), np.intp),
            label=runs["label"].repeat(lengths),
            hop=self.grid.hop,
            frame=np.arange(len(each)) + (runs["stop"] - lengths.cumsum()).repeat(lengths),
            azimuth=each[:, 0],
            elevation=each[:, 1],
        )
        located = replace(events, azimuth=azimuth.round(1), elevation=elevation.round(1))
        return Detections(located, frames)


def _runs(active: np.ndarray, activity: np.ndarray, start: int) -> np.ndarray:
    """The runs in (frames, classes), whose first row is frame `start`."""
    lanes = np.zeros((active.shape[1], len(active) + 2), bool)
    lanes[:, 1:-1] = active.T
    label, edge = np.divmod(np.flatnonzero(lanes[:, 1:] != lanes[:, :-1]), len(active) + 1)
    runs = np.empty(len(edge) // 2, RUN)
    runs["label"], runs["first"], runs["stop"] = label[::2], edge[::2] + start, edge[1::2] + start
    lengths = edge[1::2] - edge[::2]
    runs["peak"] = np.maximum.reduceat(activity.T[lanes[:, 1:-1]], lengths.cumsum() - lengths)
    return runs


def _join(runs: np.ndarray, max_gap: np.ndarray) -> np.ndarray:
    """Merge neighbouring runs of a class that are at most its `max_gap` frames apart."""
    if len(runs) < 2:
        return runs
    runs = runs[np.argsort(runs["label"], kind="stable")]
    label = runs["label"]
    apart = (label[1:] != label[:-1]) | (runs["first"][1:] - runs["stop"][:-1] > max_gap[label[1:]])
    heads = np.flatnonzero(np.concatenate([[True], apart]))
    joined = runs[heads]
    for column in "stop", "peak":
        joined[column] = np.maximum.reduceat(runs[column], heads)
    return joined
