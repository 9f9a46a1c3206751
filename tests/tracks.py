"""Probabilities files of one recording, written from a few numbers."""

from fractions import Fraction
from pathlib import Path

import numpy as np

from sedtool.core.events import Event, EventTable
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.io.store.probabilities import (
    ProbabilitiesFile,
    ProbabilitiesInfo,
    TrackKey,
    write_probabilities,
)

ROLES = ("main", "short", "long", "direction")


def stored(
    name,
    *,
    hop=Fraction(1, 10),
    run=1,
    classes=("cat", "dog"),
    settings=None,
    recording="r.wav",
    fold=None,
    fingerprint="same",
    onset=0,
    **rest,
):
    """Each role gives the last class's frames. It is there from `onset` on, straight ahead."""
    roles = {role: np.array(rest.pop(role), np.float32) for role in ROLES if role in rest}
    duration = len(next(iter(roles.values()))) * hop

    def blocks(key):
        track = np.zeros((len(roles[key.role]), *key.shape(len(classes))), np.float32)
        track[:, -1] = roles[key.role]
        yield track

    info = ProbabilitiesInfo(
        hop=hop,
        classes=classes,
        tracks=tuple(TrackKey(run, r, r if r == "direction" else "activity") for r in roles),
        recordings=(Recording(recording, recording, fold, duration, 1, fingerprint),),
        detection=(settings or DetectionSettings(),),
        detection_index={recording: 0},
        **rest,
    )
    truth = EventTable.of({recording: [Event(onset, float(duration), classes[-1], None, 0, 0)]})
    write_probabilities(Path(name), blocks, info=info, references=truth, digest=name)
    return Path(name)


def tracks_of(path):
    """By role, the last class's values in all recordings."""
    file = ProbabilitiesFile(path)
    return {
        key.role: [v for r in file.info.recordings for v in file.track(r, key)[:][:, -1].flat]
        for key in file.info.tracks
    }
