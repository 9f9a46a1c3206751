"""Score a network during training, with the code that `predict`, `detect` and `evaluate` use."""

import numpy as np

from sedtool.core.background import with_background
from sedtool.core.blocks import chunks
from sedtool.core.directions import to_vectors
from sedtool.core.events import EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.settings import DetectionSettings
from sedtool.detection.detector import Detector, Frames
from sedtool.inference.ensemble import as_track
from sedtool.inference.scorer import Scorer, chunking
from sedtool.metrics.segment import segment_scores
from sedtool.sampling.corpus import Corpus

Figures = dict[str, float | None]

# Epochs are compared on the first of these that they have, and on the next where that ties.
CRITERIA = ("validation_error_rate", "validation_loss", "validation_doa_error")
# Keras is slow to start on a chunk, so it gets larger ones than ONNX Runtime.
CHUNKS_AT_ONCE = 4


def validate(scorer: Scorer, corpus: Corpus, settings: DetectionSettings) -> Figures:
    grid = TimeGrid(corpus.features.hop * scorer.tiling.stride)
    detector = Detector(corpus.classes, grid, settings)
    size, context = chunking([scorer.tiling], corpus.features)
    found, losses, angles = [], [], []
    for clip in corpus.clips:
        frames = with_background(clip.frames.blocks(), scorer.tiling.background)
        stream = chunks(frames, CHUNKS_AT_ONCE * size, context=context)
        parts = [scorer.score(chunk) for chunk in stream]
        outputs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        cells = grid.frames(clip.recording.duration)
        active = clip.coverage(grid, 0, cells) > 0
        if (activity := outputs.get("activity")) is not None:
            found.append(detector.detect([Frames(activity)], clip.recording.name).events)
            losses.append(-np.log(np.where(active, activity, 1 - activity).clip(1e-7)).mean(axis=1))
        if "direction" in outputs:
            pair = as_track(outputs["direction"]), clip.angles(grid, 0, cells)
            estimated, true = (to_vectors(*track[active].T) for track in pair)
            angles.append(np.degrees(np.arccos((estimated * true).sum(axis=1).clip(-1, 1))))

    figures = {}
    if found:
        micro = segment_scores(corpus.events, EventTable.concatenate(found))["micro"]
        figures["validation_error_rate"] = micro["error_rate"]
        figures["validation_f_measure"] = micro["f_measure"]
        figures["validation_loss"] = np.concatenate(losses).mean()
    if sum(map(len, angles)):
        figures["validation_doa_error"] = np.concatenate(angles).mean()
    return {name: float(value) if np.isfinite(value) else None for name, value in figures.items()}


def rank(figures: Figures) -> tuple[float, ...]:
    """Lower is better."""
    return tuple(value for name in CRITERIA if (value := figures.get(name)) is not None)
