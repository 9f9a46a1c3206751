"""Everything that is known about a stretch of one recording."""

import math
from dataclasses import dataclass

import numpy as np

from sedtool.core.errors import InputError
from sedtool.core.events import EventTable, FrameTable
from sedtool.detection.thresholds import frame_thresholds
from sedtool.evaluation.trial import Estimate
from sedtool.reporting.results import Results
from sedtool.reporting.spectrogram import COLUMNS, Spectrogram, spectrogram

MAX_LANES = 16
FRAMES_PER_READ = 2**14
# A class without events gets a lane if its probability comes this close to the threshold.
NEAR_MISS = 0.5


@dataclass(frozen=True)
class ProbabilityCurves:
    """Values of (steps, classes) between `edges`. A step of several frames has their maximum."""

    edges: np.ndarray
    probabilities: np.ndarray
    thresholds: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """What a figure shows. `lanes` are the classes drawn; `hidden` counts others with events."""

    name: str
    start: float
    stop: float
    annotated: bool
    reference: EventTable
    missed: np.ndarray
    detected: EventTable
    false: np.ndarray
    directions: list[EventTable | FrameTable]  # of the reference, then of the detections
    curves: ProbabilityCurves | None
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
    """The excerpt of recording number `index`. The `featured` classes always get a lane."""

    def within(table: EventTable | FrameTable) -> np.ndarray:
        if isinstance(table, FrameTable):
            onset, offset = table.frame * float(table.hop), (table.frame + 1) * float(table.hop)
        else:
            onset, offset = table.onset, table.offset
        return (table.recording == index) & ((offset > start) | (onset == start)) & (onset <= stop)

    name, estimate = results.recordings[index], results.estimate
    true, found = within(results.reference), within(results.detected)
    reference, detected = results.reference.rows(true), results.detected.rows(found)
    missed, false = results.mistakes.missed[true], results.false[found]
    curves = _curves(estimate, name, start, stop) if name in estimate.predictions else None

    def count(*labels: np.ndarray) -> np.ndarray:
        return np.bincount(np.concatenate(labels), minlength=len(reference.classes))

    events = count(reference.label, detected.label)
    interest = events + 10.0 * count(reference.label[missed], detected.label[false])
    if curves:
        closeness = (curves.probabilities / np.maximum(curves.thresholds, 1e-6)).max(axis=0)
        interest += np.where(closeness > NEAR_MISS, np.minimum(closeness, 0.99), 0)
    interest[list(featured)] = np.inf
    ranked = np.argsort(-interest, kind="stable")[: min(int((interest > 0).sum()), MAX_LANES)]

    try:
        picture, fault = spectrogram(results.audio(name), start, stop), ""
    except InputError as error:
        # A report is passed on, and its readers need not learn where the audio is kept.
        picture, fault = None, str(error).replace(results.audio_paths.get(name, name), name)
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


def _curves(estimate: Estimate, name: str, start: float, stop: float) -> ProbabilityCurves:
    prediction = estimate.predictions[name]
    track, guide = prediction.activity, prediction.tracks.get("guide")
    edges = track.edges
    last = max(int(edges[:-1].searchsorted(stop)), 1)
    first = int(np.clip(edges.searchsorted(start, "right") - 1, 0, last - 1))
    pooled = math.ceil((last - first) / COLUMNS)
    step = pooled * math.ceil(FRAMES_PER_READ / pooled)
    probabilities, thresholds = [], []
    for head in range(first, last, step):
        frames = slice(head, min(head + step, last))
        activity = track[frames]
        limits = frame_thresholds(
            guide[frames] if guide else None, prediction.settings, track.classes
        )
        heads = np.arange(0, len(activity), pooled)
        probabilities.append(np.maximum.reduceat(activity, heads))
        thresholds.append(np.minimum.reduceat(np.broadcast_to(limits, activity.shape), heads))
    edges = edges[[*range(first, last, pooled), last]]

    # The classes may have been renamed, merged or left out, or may be unknown to the model.
    classes = {label: column for column, label in enumerate(estimate.classes)}
    columns = [classes.get(estimate.class_names.get(label, ""), -1) for label in track.classes]
    merged = np.full((2, len(classes) + 1, len(edges) - 1), np.nan)
    sources = (np.concatenate(blocks).T for blocks in (probabilities, thresholds))
    for column, probability, threshold in zip(columns, *sources, strict=True):
        merged[0, column] = np.fmax(merged[0, column], probability)
        merged[1, column] = np.fmin(merged[1, column], threshold)
    return ProbabilityCurves(edges, merged[0, :-1].T, merged[1, :-1].T)
