"""Point out what a trained model hears in its training audio although no label says so."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sedtool.core.events import Event
from sedtool.detection.detector import EventDetector, TrackBlock
from sedtool.inference.ensemble import Ensemble
from sedtool.io.store.model import Model
from sedtool.sampling.corpus import LabelledClip
from sedtool.sampling.training_data import TrainingData

log = logging.getLogger(__name__)

CONFIDENT = 0.9
LISTED = 5
# The search runs one member on at most this many frames, in pieces from all over the data.
MAX_FRAMES, FRAMES_PER_PIECE = 2**16, 2**12


def log_unlabelled_events(model: Model, data: TrainingData) -> None:
    """List the most confident detections in time where the labels say that the class is absent."""
    member = min(model.members, key=lambda member: member.info.evaluation_only)
    # The network alone, since a piece need not begin on the grid of an encoder's embeddings.
    ensemble = Ensemble(replace(model, members=[replace(member, head=None)]))
    corpus = data.corpus(data.dataset.annotated(), ensemble.classes)
    pieces = [
        (number, first, min(first + FRAMES_PER_PIECE, stop))
        for number, start, stop in corpus.stretches.tolist()
        for first in range(start, stop, FRAMES_PER_PIECE)
    ]
    order = np.random.default_rng(0).permutation(len(pieces))
    frames = np.cumsum([pieces[index][2] - pieces[index][1] for index in order])
    searched = [pieces[index] for index in order[frames <= MAX_FRAMES]]
    found = [
        (corpus.clips[number].recording.name, event)
        for number, first, stop in searched
        for event in _unlabelled(ensemble, corpus.clips[number], first, stop)
    ]
    if not found:
        return
    share = frames[len(searched) - 1] / frames[-1]
    log.info(
        "%d confident detection(s) in %s training audio have no label; if they are right, add "
        "them, or say with `extract --checked` what was checked:",
        *(len(found), "the" if share == 1 else f"a sample ({100 * share:.2g}%) of the"),
    )
    for name, event in sorted(found, key=lambda each: -(each[1].score or 0))[:LISTED]:
        log.info("  %s, %.2f to %.2f s: %s", name, event.onset, event.offset, event.label)


def _unlabelled(ensemble: Ensemble, clip: LabelledClip, first: int, stop: int) -> Iterator[Event]:
    """Yield the confident detections in these frames that lie wholly in known absence."""
    grid = ensemble.model.features.grid
    key = next(key for key in ensemble.tracks if key.output == "activity")
    outputs = ensemble.stream([clip.frames[first:stop]], [0])
    blocks: list[TrackBlock] = [{"activity": block[key]} for block in outputs]
    detector = EventDetector(ensemble.classes, ensemble.grid, ensemble.detection([0]))
    events = detector.detect(blocks, clip.recording.name).events
    absent = clip.known(grid, first, stop - first) * (clip.coverage(grid, first, stop - first) == 0)
    start = float(grid.seconds(first))
    for _, event in events:
        onset, offset = grid.position([event.onset, event.offset]).astype(int)
        label = ensemble.classes.index(event.label)
        if (event.score or 0) >= CONFIDENT and absent[onset:offset, label].all():
            yield replace(event, onset=start + event.onset, offset=start + event.offset)
