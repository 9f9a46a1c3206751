"""Two recordings of beeps, with probabilities whose mistakes are known."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import soundfile

from sedtool import Event, EventTable
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.core.system_output import TrainingCurve
from sedtool.io.store.probabilities import ProbabilitiesInfo, TrackKey, write_probabilities

RATE, SECONDS, FRAMES_A_SECOND = 16_000, 10, 50
ODD = "=<img src=x onerror=alert(1)>$a^$ 鳥"
PITCH = {ODD: 3000, "dog": 500, "owl": 1500}
REFERENCE = {
    "a.wav": [Event(1, 2, "dog"), Event(4, 6, "owl"), Event(8, 8.5, "dog")],
    "b <b>&.wav": [Event(2, 3, ODD)],
}
# The owl is taken for a dog, the second dog is missed, and a late owl is imagined.
DETECTED = {
    "a.wav": [Event(1, 2, "dog", 0.9), Event(4, 6, "dog", 0.7)],
    "b <b>&.wav": [Event(2, 3, ODD, 0.8), Event(7, 7.5, "owl", 0.95)],
}


def make_scene(folder, **info):
    time = np.arange(RATE * SECONDS) / RATE
    (folder / "audio").mkdir()
    for name, events in REFERENCE.items():
        audio = np.random.default_rng(0).normal(0, 0.001, (len(time), 2))
        for event in events:
            playing = (event.onset <= time) & (time < event.offset)
            audio += 0.3 * (playing * np.sin(2 * np.pi * PITCH[event.label] * time))[:, None]
        soundfile.write(folder / "audio" / name, audio, RATE)

    def blocks(_):
        for events in DETECTED.values():
            values = np.full((SECONDS * FRAMES_A_SECOND, len(PITCH)), 0.01, np.float32)
            for event in events:
                frames = slice(*(round(t * FRAMES_A_SECOND) for t in (event.onset, event.offset)))
                values[frames, list(PITCH).index(event.label)] = event.score
            yield values

    history = ({"loss": 0.5, "validation_error_rate": None}, {"loss": 0.2})
    info = ProbabilitiesInfo(
        hop=Fraction(1, FRAMES_A_SECOND),
        classes=tuple(PITCH),
        tracks=(TrackKey(1, "short", "activity"),),
        recordings=tuple(
            Recording(name, str(folder / "audio" / name), 1, Fraction(SECONDS), 2)
            for name in REFERENCE
        ),
        detection=(DetectionSettings(),),
        detection_index=dict.fromkeys(REFERENCE, 0),
        curves=(TrainingCurve(fold=1, run=1, role="short", history=history),),
        **info,
    )
    path = folder / "probabilities.h5"
    write_probabilities(path, blocks, info=info, references=EventTable.of(REFERENCE), digest="0")
    return SimpleNamespace(probabilities=path, audio=folder / "audio")
