"""Small random inputs for the metrics, on coarse grids so that ties and boundaries are common."""

from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from sedtool.core.events import Event, EventTable
from sedtool.core.grid import TimeGrid
from sedtool.core.track import Track

RECORDINGS, CLASSES = ("a", "b", "c"), ("cat", "dog", "owl")
SECONDS, FRAME = 6.0, 0.25
DURATIONS = np.full(len(RECORDINGS), SECONDS)


def table(events, recordings=RECORDINGS):
    return EventTable.of(events).reindex(recordings=recordings, classes=CLASSES)


def events(step=0.1, most=6):
    def event(start, length, label, azimuth, elevation):
        onset, offset = round(start * step, 6), min(round((start + length) * step, 6), SECONDS)
        return Event(onset, offset, label, azimuth=azimuth * 10.0, elevation=elevation * 10.0)

    one = st.builds(
        event,
        st.integers(0, round(SECONDS / step) - 1),
        st.integers(1, round(2 / step)),
        st.sampled_from(CLASSES),
        st.integers(-18, 17),
        st.integers(-4, 4),
    )
    return st.fixed_dictionaries({name: st.lists(one, max_size=most) for name in RECORDINGS})


def frame_scores(seed, levels=6):
    """For each recording, scores that take few values and tend to last for some frames."""
    random, frames = np.random.default_rng(seed), round(SECONDS / FRAME)
    values = random.integers(1, levels + 1, (len(RECORDINGS), frames, len(CLASSES))) / levels
    values = np.where(random.random(values.shape) < 0.5, np.roll(values, 1, axis=1), values)
    return [Track(own, TimeGrid(Fraction(FRAME)), tuple(CLASSES)) for own in values]


def detected(scores, threshold):
    """The runs of frames above a threshold, found one frame at a time."""
    found = {}
    for name, own in zip(RECORDINGS, scores, strict=True):
        found[name] = []
        for label, column in zip(CLASSES, own.values.T, strict=True):
            onset = None
            for edge, active in zip(own.edges, [*(column > threshold), False], strict=True):
                if active and onset is None:
                    onset = edge
                elif not active and onset is not None:
                    found[name].append(Event(onset, edge, label))
                    onset = None
    return table(found)


def thresholds(scores):
    return [0.0, *np.unique([own.values for own in scores])]
