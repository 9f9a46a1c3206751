"""Score a network during training, with the code that `predict`, `detect` and `evaluate` use."""

import numpy as np

from sedtool.core.blocks import chunks
from sedtool.core.directions import to_angles, to_vectors
from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.labels import Labels
from sedtool.core.settings import DetectionSettings
from sedtool.detection.detector import EventDetector
from sedtool.inference.tiling import TiledNetwork, chunking
from sedtool.metrics.segment import segment_scores
from sedtool.metrics.tags import count_tags
from sedtool.recipes.schema import VALIDATION_CRITERIA
from sedtool.sampling.corpus import Corpus

EpochScores = dict[str, float | None]

# Keras is slow to start on a chunk, so it gets larger ones than ONNX Runtime.
CHUNKS_AT_ONCE = 4


def validate(tiled: TiledNetwork, corpus: Corpus, settings: DetectionSettings) -> EpochScores:
    """Return the segment scores and the loss, and the angular error if there are directions.

    Time that was not checked plays no part.
    """
    grid = TimeGrid(corpus.features.hop * tiled.tiling.stride)
    detector = EventDetector(corpus.classes, grid, settings)
    size, context = chunking([tiled.tiling], corpus.features)
    found, losses, angles = [], [], []
    only_tags = not len(corpus.events) and corpus.has_tags
    for clip in corpus.clips:
        stream = chunks(clip.frames.blocks(), CHUNKS_AT_ONCE * size, context=context)
        parts = [tiled.run(chunk) for chunk in stream]
        outputs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        cells = grid.frames(clip.recording.duration)
        active = clip.coverage(grid, 0, cells) > 0
        if (activity := outputs.get("activity")) is not None:
            known, name = clip.known(grid, 0, cells) > 0, clip.recording.name
            # Where there are only tags, a tagged class has to be detected somewhere in its clip.
            judged = known | clip.tags if only_tags else known
            found.append(detector.detect([{"activity": activity * judged}], name).events)
            likelihood = np.where(active, activity, 1 - activity)
            likelihood = np.where(clip.tags & ~known, activity.max(axis=0), likelihood)
            losses.append(-np.log(likelihood[known | clip.tags].clip(1e-7)))
        if "direction" in outputs:
            angles.append(_angular_errors(outputs["direction"], clip.directions(grid, 0, cells)))

    scores = {}
    if found:
        detected = EventTable.concatenate(found)
        if only_tags:
            tags = {c.recording.name: [corpus.classes[i] for i in c.tagged] for c in corpus.clips}
            micro = count_tags(Labels.of_tags("", tags), detected).scores()["micro"]
        else:
            micro = segment_scores(corpus.events, detected)["micro"]
        scores["validation_error_rate"] = micro["error_rate"]
        scores["validation_f_measure"] = micro["f_measure"]
        scores["validation_loss"] = np.concatenate(losses).mean()
    if sum(map(len, angles)):
        scores["validation_doa_error"] = np.concatenate(angles).mean()
    return {name: float(value) if np.isfinite(value) else None for name, value in scores.items()}


def _angular_errors(estimated: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Return the degrees between a network's angles or vectors and each known direction."""
    known = true.any(axis=2)
    estimated = estimated[known]
    angles = estimated.T if estimated.shape[1] == 2 else to_angles(estimated)
    cosines = (to_vectors(*angles) * true[known]).sum(axis=1)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))


def rank(scores: EpochScores) -> tuple[float, ...]:
    """Return a key by which the best epoch sorts first."""
    return tuple(value for name in VALIDATION_CRITERIA if (value := scores.get(name)) is not None)
