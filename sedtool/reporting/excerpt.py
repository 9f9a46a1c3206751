"""Everything that is known about a stretch of one recording."""

import math
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable, FrameTable
from sedtool.detection.thresholds import frame_thresholds
from sedtool.reporting.results import Results
from sedtool.reporting.spectrogram import COLUMNS, Spectrogram, spectrogram

MOST_LANES = 16
FRAMES_A_READ = 2**14
# A class without events gets a lane if its probability comes this close to the threshold.
NEAR_MISS = 0.5


@dataclass(frozen=True)
class Curves:
    """(steps, classes) between steps + 1 `edges`. Over long stretches a step is a maximum."""

    edges: np.ndarray
    probabilities: np.ndarray
    thresholds: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """`lanes` are the classes to show, and `hidden` counts further ones with events."""

    name: str
    start: float
    stop: float
    annotated: bool
    reference: EventTable
    missed: np.ndarray
    detected: EventTable
    false: np.ndarray
    directions: list[EventTable | FrameTable]  # of the reference, then of the detections
    curves: Curves | None
    spectrogram: Spectrogram | None
    fault: str  # why there is no spectrogram
    lanes: list[int]
    hidden: int

    @property
    def angles(self) -> list[str]:
        """Which of the two angles are known for any event."""
        known = [side for side in self.directions if len(side)]
        return [
            a for a in ("azimuth", "elevation") if any(getattr(s, a) is not None for s in known)
        ]


def excerpt(
    results: Results, index: int, start: float, stop: float, *, featured: tuple[int, ...] = ()
) -> Excerpt:
    """The stretch of recording `index`. The `featured` classes get a lane whatever happens."""

    def within(table: EventTable | FrameTable) -> np.ndarray:
        if isinstance(table, FrameTable):
            onset, offset = table.frame * float(table.hop), (table.frame + 1) * float(table.hop)
        else:
            onset, offset = table.onset, table.offset
        return (table.recording == index) & ((offset > start) | (onset == start)) & (onset <= stop)

    name, true, found = (
        results.recordings[index],
        within(results.reference),
        within(results.detected),
    )
    reference, detected = results.reference.rows(true), results.detected.rows(found)
    missed, false = results.verdicts.missed[true], results.false[found]
    curves = _curves(results, name, start, stop) if name in results.scored else None

    def count(*labels: np.ndarray) -> np.ndarray:
        return np.bincount(np.concatenate(labels), minlength=len(reference.classes))

    events = count(reference.label, detected.label)
    interest = events + 10.0 * count(reference.label[missed], detected.label[false])
    if curves:
        closeness = (curves.probabilities / np.maximum(curves.thresholds, 1e-6)).max(axis=0)
        interest += np.where(closeness > NEAR_MISS, np.minimum(closeness, 0.99), 0)
    interest[list(featured)] = np.inf
    ranked = np.argsort(-interest, kind="stable")[: min(int((interest > 0).sum()), MOST_LANES)]

    try:
        picture, fault = spectrogram(results.audio(name), start, stop), ""
    except InputError as error:
        # A report is passed on, and its readers need not learn where the audio is kept.
        picture, fault = None, str(error).replace(results.paths.get(name, name), name)
    return Excerpt(
        name=name,
        start=start,
        stop=stop,
        annotated=results.annotated,
        reference=reference,
        missed=missed,
        detected=detected,
        false=false,
        directions=[side.rows(within(side)) for side in results.directions],
        curves=curves,
        spectrogram=picture,
        fault=fault,
        lanes=sorted(ranked.tolist()),
        hidden=int(np.count_nonzero(np.delete(events, ranked))),
    )


def _curves(results: Results, name: str, start: float, stop: float) -> Curves:
    scored = results.scored[name]
    first, last = scored.grid.position([start, stop])
    last = min(math.ceil(last), len(scored.activity))
    first = min(math.floor(first), last - 1)
    pooled = math.ceil((last - first) / COLUMNS)
    step = pooled * math.ceil(FRAMES_A_READ / pooled)
    probabilities, thresholds = [], []
    for head in range(first, last, step):
        frames = slice(head, min(head + step, last))
        activity = scored.activity[frames]
        long = scored.long[frames] if scored.long else None
        limits = frame_thresholds(long, scored.settings, scored.classes)
        heads = np.arange(0, len(activity), pooled)
        probabilities.append(np.maximum.reduceat(activity, heads))
        thresholds.append(np.minimum.reduceat(np.broadcast_to(limits, activity.shape), heads))
    edges = scored.grid.seconds([*range(first, last, pooled), last])

    # The classes may have been renamed, merged or left out, or may be unknown to the model.
    classes = {label: column for column, label in enumerate(results.reference.classes)}
    columns = np.array([classes.get(results.trial.labels.get(c, ""), -1) for c in scored.classes])
    merged = np.full((2, len(classes) + 1, len(edges) - 1), np.nan)
    sources = (np.concatenate(own).T for own in (probabilities, thresholds))
    for column, probability, threshold in zip(columns, *sources, strict=True):
        merged[0, column] = np.fmax(merged[0, column], probability)
        merged[1, column] = np.fmin(merged[1, column], threshold)
    return Curves(edges, merged[0, :-1].T, merged[1, :-1].T)
