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
# A stretch of active frames in one lane, which is one class of one recording.
RUN = np.dtype([("lane", np.intp), ("first", np.intp), ("stop", np.intp), ("peak", np.float32)])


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

    def detect(self, blocks: Iterable[Frames], *names: str) -> Detections:
        """The events by recording and onset. Several recordings have their columns side by side."""
        step = max(1, CELLS_A_CHUNK // (len(names) * len(self.classes)))
        found = Detections.concatenate(list(self.stream(blocks, *names, step=step)))
        events, frames = found.events, found.frames
        events = events.rows(np.lexsort((events.label, events.onset, events.recording)))
        if frames is not None:
            frames = frames.rows(np.lexsort((frames.label, frames.frame, frames.recording)))
        return Detections(events, frames)

    def stream(self, blocks: Iterable[Frames], *names: str, step: int) -> Iterator[Detections]:
        """After every `step` frames, the events that are certain to have ended."""

        def by_lane(setting: str) -> np.ndarray:
            return np.tile(self.settings.by_class(setting, self.classes), len(names))

        median, max_gap, min_length = (
            self.grid.position(by_lane(name)) for name in ("median", "max_gap", "min_duration")
        )
        reach, min_score = (median // 2).astype(np.intp), by_lane("min_score").astype(np.float32)
        pending = np.empty(0, RUN)
        angles: deque[tuple[int, np.ndarray]] = deque()
        located = False

        def finish(runs: np.ndarray) -> Detections:
            runs = runs[runs["stop"] - runs["first"] >= min_length[runs["lane"]]]
            runs = runs[runs["peak"] >= min_score[runs["lane"]]]
            events = self._events(names, runs)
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
            ended = chunk.stop - pending["stop"] > max_gap[pending["lane"]]
            if ended.any():
                yield finish(pending[ended])
            pending = pending[~ended]
            needed = pending["first"].min(initial=chunk.stop)
            while angles and angles[0][0] + len(angles[0][1]) <= needed:
                angles.popleft()
        yield finish(pending)

    def _decide(self, block: Frames) -> np.ndarray:
        """(frames, layers, lanes): active or not, the probability, and the angles if any."""
        shape = (-1, len(self.classes))
        long = None if block.long is None else block.long.reshape(shape)
        active = active_frames(block.activity.reshape(shape), long, self.settings, self.classes)
        active = active.reshape(block.activity.shape)
        angles = () if block.directions is None else np.moveaxis(block.directions, -1, 0)
        return np.stack([active, block.activity, *angles], axis=1, dtype=np.float32)

    def _events(self, names: tuple[str, ...], runs: np.ndarray) -> EventTable:
        recording, label = np.divmod(runs["lane"], len(self.classes))
        return EventTable(
            recordings=names,
            classes=self.classes,
            recording=recording,
            label=label,
            onset=self.grid.seconds(runs["first"]),
            offset=self.grid.seconds(runs["stop"]),
            score=runs["peak"].astype(np.float64).round(4),
        )

    def _locate(
        self, events: EventTable, runs: np.ndarray, angles: Iterable[tuple[int, np.ndarray]]
    ) -> Detections:
        paths = []
        for lane, first, stop, _ in runs.tolist():
            pieces = [
                block[max(first - start, 0) : max(stop - start, 0), :, lane]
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
            recording=events.recording.repeat(lengths),
            label=events.label.repeat(lengths),
            hop=self.grid.hop,
            frame=np.arange(len(each)) + (runs["stop"] - lengths.cumsum()).repeat(lengths),
            azimuth=each[:, 0],
            elevation=each[:, 1],
        )
        located = replace(events, azimuth=azimuth.round(1), elevation=elevation.round(1))
        return Detections(located, frames)


def _runs(active: np.ndarray, activity: np.ndarray, start: int) -> np.ndarray:
    """The runs in (frames, lanes), whose first row is frame `start`."""
    lanes = np.zeros((active.shape[1], len(active) + 2), bool)
    lanes[:, 1:-1] = active.T
    lane, edge = np.divmod(np.flatnonzero(lanes[:, 1:] != lanes[:, :-1]), len(active) + 1)
    runs = np.empty(len(edge) // 2, RUN)
    runs["lane"], runs["first"], runs["stop"] = lane[::2], edge[::2] + start, edge[1::2] + start
    lengths = edge[1::2] - edge[::2]
    runs["peak"] = np.maximum.reduceat(activity.T[lanes[:, 1:-1]], lengths.cumsum() - lengths)
    return runs


def _join(runs: np.ndarray, max_gap: np.ndarray) -> np.ndarray:
    """Merge neighbouring runs of a lane that are at most its `max_gap` frames apart."""
    if len(runs) < 2:
        return runs
    runs = runs[np.argsort(runs["lane"], kind="stable")]
    lane = runs["lane"]
    apart = (lane[1:] != lane[:-1]) | (runs["first"][1:] - runs["stop"][:-1] > max_gap[lane[1:]])
    heads = np.flatnonzero(np.concatenate([[True], apart]))
    joined = runs[heads]
    for column in "stop", "peak":
        joined[column] = np.maximum.reduceat(runs[column], heads)
    return joined
