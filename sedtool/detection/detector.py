"""Find events in a stream of probabilities. The result does not depend on the block size."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from sedtool.core.blocks import chunks
from sedtool.core.events import EventTable, FrameTable
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.core.track import TrackKind
from sedtool.detection.smoothing import median_direction, smooth
from sedtool.detection.thresholds import (
    active_frames,
    frame_thresholds,
    lowered_min_score,
    median_filter,
)

CELLS_PER_CHUNK = 2**18

# The next frames of each of a recording's tracks.
TrackBlock = Mapping[TrackKind, np.ndarray]

# Consecutive active frames in one column, which is one class of one recording. `peak` is their
# highest probability, and `margin` the most by which one of them exceeds the `min_score`.
SPAN = np.dtype(
    [("column", np.intp), ("first", np.intp), ("stop", np.intp), ("peak", "f4"), ("margin", "f4")]
)


@dataclass(frozen=True)
class Detections:
    """Events, each with its peak probability as its score, and the direction in their frames."""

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
class EventDetector:
    """Applies the threshold and the median filter, closes gaps, and drops short or weak events."""

    classes: tuple[str, ...]
    grid: TimeGrid
    settings: DetectionSettings

    def detect(self, blocks: Iterable[TrackBlock], *names: str) -> Detections:
        """All events, by recording and onset. Blocks have each recording's classes side by side."""
        step = max(1, CELLS_PER_CHUNK // (len(names) * len(self.classes)))
        found = Detections.concatenate(list(self.stream(blocks, *names, step=step)))
        events, frames = found.events, found.frames
        events = events.rows(np.lexsort((events.label, events.onset, events.recording)))
        if frames is not None:
            frames = frames.rows(np.lexsort((frames.label, frames.frame, frames.recording)))
        return Detections(events, frames)

    def stream(self, blocks: Iterable[TrackBlock], *names: str, step: int) -> Iterator[Detections]:
        """Yield, after every `step` frames, the events that are certain to have ended."""

        def by_column(setting: str) -> np.ndarray:
            return np.tile(self.settings.by_class(setting, self.classes), len(names))

        median, max_gap, min_length = (
            self.grid.position(by_column(name)) for name in ("median", "max_gap", "min_duration")
        )
        min_score = by_column("min_score").astype(np.float32)
        reach = (median // 2).astype(np.intp)
        pending = np.empty(0, SPAN)
        angles: deque[tuple[int, np.ndarray]] = deque()  # blocks, each with its first frame
        blocks = iter(blocks)
        first_block = list(islice(blocks, 1))
        kinds = {kind for block in first_block for kind in block}
        has_directions = "direction" in kinds

        def finish(spans: np.ndarray) -> Detections:
            long_enough = spans["stop"] - spans["first"] >= min_length[spans["column"]]
            spans = spans[long_enough & (spans["margin"] >= 0)]
            events = self._events(names, spans)
            return self._locate(events, spans, angles) if has_directions else Detections(events)

        layers = map(_layers, chain(first_block, blocks))
        for chunk in chunks(layers, step, context=int(reach.max())):
            inner = slice(chunk.first - chunk.origin, chunk.stop - chunk.origin)
            guide = chunk.values[:, 1] if "guide" in kinds else None
            active, adapted = self._compare(chunk.values[:, 0], guide)
            active, activity = median_filter(active, reach)[inner], chunk.values[inner, 0]
            found = _active_spans(active, activity, chunk.first)
            if adapted is not None:
                found["margin"] = _active_spans(active, activity - adapted[inner], 0)["peak"]
            else:
                found["margin"] = found["peak"] - min_score[found["column"]]
            if has_directions:
                angles.append((chunk.first, chunk.values[inner, -2:]))
            pending = _close_gaps(np.concatenate([pending, found]), max_gap)
            if chunk.stop - chunk.first < step:
                break
            ended = chunk.stop - pending["stop"] > max_gap[pending["column"]]
            if ended.any():
                yield finish(pending[ended])
            pending = pending[~ended]
            needed = pending["first"].min(initial=chunk.stop)
            while angles and angles[0][0] + len(angles[0][1]) <= needed:
                angles.popleft()
        yield finish(pending)

    def _compare(
        self, activity: np.ndarray, guide: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Which of (frames, columns) are active, and their `min_score` if it follows the guide."""
        by_class = (len(activity), -1, len(self.classes))
        guide = None if guide is None else guide.reshape(by_class)
        thresholds = frame_thresholds(guide, self.settings, self.classes)
        active = active_frames(activity.reshape(by_class), thresholds)
        if not self.settings.min_score_adapts:
            return active.reshape(activity.shape), None
        thresholds = np.broadcast_to(thresholds, active.shape)
        lowered = lowered_min_score(self.settings, thresholds, self.classes).astype(np.float32)
        return active.reshape(activity.shape), lowered.reshape(activity.shape)

    def _events(self, names: tuple[str, ...], spans: np.ndarray) -> EventTable:
        recording, label = np.divmod(spans["column"], len(self.classes))
        return EventTable(
            recordings=names,
            classes=self.classes,
            recording=recording,
            label=label,
            onset=self.grid.seconds(spans["first"]),
            offset=self.grid.seconds(spans["stop"]),
            score=spans["peak"].astype(np.float64).round(4),
        )

    def _locate(
        self, events: EventTable, spans: np.ndarray, angles: Iterable[tuple[int, np.ndarray]]
    ) -> Detections:
        """The events with their median direction, and the smoothed direction in each frame."""
        paths = []
        for column, first, stop, *_ in spans.tolist():
            pieces = [
                block[max(first - start, 0) : max(stop - start, 0), :, column]
                for start, block in angles
            ]
            path = np.concatenate(pieces, dtype=np.float64)
            paths.append(smooth(path, self.settings.smoothing, self.grid))
        azimuth, elevation = np.reshape([median_direction(path) for path in paths], (-1, 2)).T
        lengths = spans["stop"] - spans["first"]
        per_frame = np.concatenate([np.empty((0, 2)), *paths])
        frames = FrameTable(
            recordings=events.recordings,
            classes=self.classes,
            recording=events.recording.repeat(lengths),
            label=events.label.repeat(lengths),
            hop=self.grid.hop,
            frame=np.arange(len(per_frame)) + (spans["stop"] - lengths.cumsum()).repeat(lengths),
            azimuth=per_frame[:, 0],
            elevation=per_frame[:, 1],
        )
        located = replace(events, azimuth=azimuth.round(1), elevation=elevation.round(1))
        return Detections(located, frames)


def _layers(block: TrackBlock) -> np.ndarray:
    """A block as one array of (frames, layers, columns), so that it can be regrouped.

    The layers are the probability, and then the guide and the two angles if there are any.
    """
    guide = [block["guide"]] if "guide" in block else []
    angles = np.moveaxis(block["direction"], -1, 0) if "direction" in block else ()
    others = [*guide, *angles]
    if not others:
        return block["activity"][:, None]
    return np.stack([block["activity"], *others], axis=1, dtype=np.float32)


def _active_spans(active: np.ndarray, activity: np.ndarray, start: int) -> np.ndarray:
    """The spans in `active`, which is (frames, columns) and begins at frame `start`."""
    used_columns = np.flatnonzero(active.any(axis=0))  # Of many classes, most are silent.
    padded = np.zeros((len(used_columns), len(active) + 2), bool)
    padded[:, 1:-1] = active.T[used_columns]
    column, edge = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), len(active) + 1)
    spans = np.empty(len(edge) // 2, SPAN)
    spans["column"] = used_columns[column[::2]]
    spans["first"], spans["stop"] = edge[::2] + start, edge[1::2] + start
    lengths = edge[1::2] - edge[::2]
    within = activity.T[used_columns][padded[:, 1:-1]]
    spans["peak"] = np.maximum.reduceat(within, lengths.cumsum() - lengths)
    return spans


def _close_gaps(spans: np.ndarray, max_gap: np.ndarray) -> np.ndarray:
    """Merge the neighbouring spans of a column that are at most its `max_gap` frames apart."""
    if len(spans) < 2:
        return spans
    spans = spans[np.argsort(spans["column"], kind="stable")]
    column, gaps = spans["column"], spans["first"][1:] - spans["stop"][:-1]
    apart = (column[1:] != column[:-1]) | (gaps > max_gap[column[1:]])
    firsts = np.flatnonzero(np.concatenate([[True], apart]))
    joined = spans[firsts]
    for name in "stop", "peak", "margin":
        joined[name] = np.maximum.reduceat(spans[name], firsts)
    return joined
