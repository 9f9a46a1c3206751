"""Scores for tags: whether each class is found in the recordings that hold it, at whatever time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sedtool.core.events import EventTable
from sedtool.core.labels import Labels
from sedtool.core.track import Track
from sedtool.metrics.areas import AreaTally, Ranking
from sedtool.metrics.hits import HitTally
from sedtool.metrics.scored_time import ScoredTime
from sedtool.metrics.sweep import Changes
from sedtool.metrics.tally import Count, Scores, Weights

FRAMES_PER_BLOCK = 2**16


@dataclass(frozen=True)
class TagTally:
    hits: HitTally
    areas: AreaTally | None  # where there are probabilities to rank the recordings by

    def scores(self, weights: Weights = None) -> Scores:
        scores = self.hits.scores(weights)
        if self.areas:
            areas = self.areas.scores(weights)
            for scope in ("micro", "macro"):
                scores[scope] |= areas[scope]
            for name, figures in areas["classes"].items():
                scores["classes"][name] |= figures
        return scores


def count_tags(labels: Labels, detected: EventTable, tracks: Iterable[Track] = ()) -> TagTally:
    """Count a class as found in a recording that has a detection of it.

    A recording counts for a class if it is tagged with it, or was checked for it throughout.
    `tracks` follow the recordings of `detected`, and rank them by their highest probability.
    """
    recordings, classes = detected.recordings, detected.classes

    def marked(table: EventTable | None) -> np.ndarray:
        cells = np.zeros((len(recordings), len(classes)), bool)
        if table:
            table = table.reindex(recordings=recordings, classes=classes)
            cells[table.recording, table.label] = True
        return cells

    known = np.ones((len(recordings), len(classes)), bool)
    known.flat[ScoredTime.of(labels, recordings, classes).unknown.group] = False
    present = marked(labels.tags) | (marked(labels.events) & known)
    absent, found = known & ~present, marked(detected)
    hits = HitTally(
        classes=classes,
        hits=Count(*np.nonzero(present & found)),
        references=Count(*np.nonzero(present)),
        false_alarms=Count(*np.nonzero(absent & found)),
    )
    highest = np.array([_highest(track) for track in tracks])
    if not len(highest):
        return TagTally(hits, None)

    def ranking(columns: slice) -> Ranking:
        def side(cells: np.ndarray) -> list[Changes]:
            recording = np.nonzero(cells[:, columns])[0]
            levels = highest[:, columns][cells[:, columns]]
            return [Changes(levels, recording, np.ones(len(levels), np.int8))]

        return Ranking.of(side(present), side(absent))

    rankings = [ranking(slice(label, label + 1)) for label in range(len(classes))]
    return TagTally(hits, AreaTally(classes, rankings, ranking(slice(None)), max_fpr=1.0))


def _highest(track: Track) -> np.ndarray:
    """Each class's highest probability."""
    highest = np.full(len(track.classes), -np.inf, np.float32)
    for block in track.blocks(FRAMES_PER_BLOCK):
        highest = np.maximum(highest, block.max(axis=0))
    return highest
