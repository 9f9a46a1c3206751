"""Small inputs for `evaluate`, written to the working folder."""

from fractions import Fraction
from pathlib import Path

import numpy as np

from sedtool.core.events import Event, EventTable
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.io.store.probabilities import ProbabilitiesInfo, TrackKey, write_probabilities

HEADER = "filename onset offset event_label"
FOLDS = {"a.wav": 1, "b.wav": 1, "c.wav": 2}


def text(name, *lines):
    """Spaces become tabs."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line.replace(" ", "\t") + "\n" for line in lines))
    return path


def probabilities(name, peaks, *, azimuth=None, classes=("cat", "dog"), annotated=FOLDS, **info):
    """`peaks[run][recording]` is the probability of the last class, heard from 1 to 3 s."""
    names = list(next(iter(peaks.values())))
    outputs = ["activity"] + ["direction"] * (azimuth is not None)
    truth = Event(1, 3, classes[-1], azimuth=azimuth and -180, elevation=azimuth and 0)

    def blocks(key):
        for recording in names:
            track = np.zeros((40, *key.shape(len(classes))), np.float32)
            track[10:30, -1] = (
                peaks[key.run][recording] if key.output == "activity" else (azimuth, 2)
            )
            yield track

    described = ProbabilitiesInfo(
        hop=Fraction(1, 10),
        classes=classes,
        tracks=tuple(TrackKey(run, "main", output) for run in peaks for output in outputs),
        recordings=tuple(Recording(own, own, FOLDS[own], Fraction(4)) for own in names),
        detection=(DetectionSettings(),),
        detection_index=dict.fromkeys(names, 0),
        **info,
    )
    references = EventTable.of({own: [truth] for own in names if own in annotated})
    write_probabilities(Path(name), blocks, info=described, references=references, digest=name)
    return Path(name)
