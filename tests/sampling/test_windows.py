from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from sedtool.core.checked import NO_SPANS
from sedtool.core.directions import to_vectors
from sedtool.core.events import Event, EventTable
from sedtool.core.recording import Recording
from sedtool.core.settings import FeatureSettings
from sedtool.core.spans import Spans
from sedtool.io.store.container import StoredRows
from sedtool.recipes.loading import load_recipe
from sedtool.sampling.corpus import Corpus, LabelledClip
from sedtool.sampling.sequences import UNKNOWN
from sedtool.sampling.symmetries import TETRAHEDRON
from sedtool.sampling.windows import WindowBatches

# At 100 Hz, a window of 0.1 s has 10 samples and the next begins 5 later, inside a frame.
FEATURES = FeatureSettings("waveform", Fraction(1, 50), 2, 4, 100, 4)
A, B = Event(0.1, 0.3, "a", None, 10, -20), Event(0.27, 0.5, "b", None, 90, 30)


class Stored:
    """Like an array in a file: each slice is a copy."""

    def __init__(self, values):
        self.values, self.shape = values, values.shape

    def __getitem__(self, rows):
        return self.values[rows].copy()


def epoch(events=(A, B), *, frames=50, settings=None, seed=0, unknown=NO_SPANS, **kind):
    """The windows and their targets. Sample n of channel c is n + 1000 c."""
    samples = np.arange(2 * frames, dtype=np.float32)[:, None] + np.float32(1000) * np.arange(4)
    rows = StoredRows(Stored(samples.astype(np.float32).reshape(frames, 2, 4)), 0, frames)
    table = EventTable.of({"r": events})
    clip = LabelledClip(Recording("r", "r"), rows, table, unknown=unknown)
    corpus = Corpus([clip], table.classes, FEATURES, [])
    values = {"batch": 1} | (settings or {})
    (recipe,) = load_recipe("short", feature="waveform", settings=values).members
    windows = WindowBatches(corpus, recipe, **kind)
    batches = list(windows(np.random.default_rng(seed)))
    assert len(batches) == windows.steps
    mean, scale = windows.normaliser
    return [
        (np.round(values[0] * scale + mean).reshape(10, 4), next(iter(target.values()))[0, 0])
        for values, target in batches
    ]


def test_a_window_has_every_class_that_sounds_in_it():
    found = {int(window[0, 0]): target.tolist() for window, target in epoch()}
    assert sorted(found) == list(range(0, 91, 5))
    assert [start for start in sorted(found) if found[start][0]] == [5, 10, 15, 20, 25]
    assert [start for start in sorted(found) if found[start][1]] == [20, 25, 30, 35, 40, 45]
    assert all((np.diff(window[:, 0]) == 1).all() for window, _ in epoch())


def test_a_window_that_was_not_wholly_checked_is_no_negative():
    unknown = Spans(np.array([0, 1]), np.array([0.4, 0.7]), np.array([1.0, 1.0]))
    found = {int(window[0, 0]): target.tolist() for window, target in epoch(unknown=unknown)}
    assert sorted(found) == list(range(0, 61, 5))
    assert (found[30], found[35], found[60]) == ([0, 1], [UNKNOWN, 1], [UNKNOWN, 0])


def test_direction_windows_all_have_events():
    found = {int(window[0, 0]): target.tolist() for window, target in epoch(located=True)}
    assert sorted(found) == list(range(5, 46, 5))
    assert found[5] == [[10, -20, 1], [0, 0, 0]]
    assert found[25] == [[10, -20, 1], [90, 30, 1]]


def test_a_class_that_sounds_from_two_directions_is_no_target_there():
    second = Event(0.25, 0.5, "a", None, -90, 0)
    found = {int(w[0, 0]): target[0].tolist() for w, target in epoch([A, second], located=True)}
    assert sorted(found) == [5, 10, 15, 30, 35, 40, 45]
    assert (found[15], found[30]) == ([10, -20, 1], [-90, 0, 1])


def test_a_moving_source_gives_each_window_the_step_that_fills_most_of_it():
    steps = [Event(0.1, 0.22, "a", None, 10, 0), Event(0.22, 0.4, "a", None, 20, 0)]
    found = {int(w[0, 0]): target[0, 0] for w, target in epoch(steps, located=True)}
    assert found == {5: 10, 10: 10, 15: 10, 20: 20, 25: 20, 30: 20, 35: 20}


@pytest.mark.parametrize(
    ("onset", "azimuth", "known"),
    [(0.05, 90, [1, 1, 1, 1, 1]), (0.03, 90, [1, 0, 0, 1, 1]), (0.03, 0, [1, 1, 1, 1, 1])],
    ids=["touching", "overlapping", "same direction"],
)
def test_a_frame_has_a_direction_unless_two_sources_overlap(onset, azimuth, known):
    events = [Event(0, 0.05, "a", None, 0, 0), Event(onset, 0.1, "a", None, azimuth, 0)]
    clip = LabelledClip(Recording("r", "r"), None, EventTable.of({"r": events}))
    vectors = clip.directions(FEATURES.grid, 0, 6)[:, 0]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [*known, 0], atol=1e-6)
    np.testing.assert_allclose(vectors[[0, 4], 0], [1, np.cos(np.radians(azimuth))], atol=1e-6)


def test_extra_overlap_adds_sums_of_two_windows_of_different_classes():
    examples = epoch(settings={"extra_overlap": 10})
    sums = [(window, target) for window, target in examples if window[1, 0] - window[0, 0] == 2]
    assert (len(examples), len(sums)) == (19 * 11, 190)
    assert all(target.tolist() == [1, 1] for _, target in sums)
    possible = {a + b for a in (5, 10, 15) for b in (30, 35, 40, 45)}
    assert {int(window[0, 0]) for window, _ in sums} == possible


def test_one_class_alone_gives_no_sums():
    assert len(epoch([A], settings={"extra_overlap": 0.4})) == 19


def test_all_24_channel_orders_occur():
    examples = epoch(frames=1500, settings={"channel_orders": True})
    orders = Counter(tuple((window[0] - window[0].min()) // 1000) for window, _ in examples)
    assert len(orders) == 24 and min(orders.values()) > 10


@pytest.mark.parametrize("seed", [0, 1])
def test_a_share_of_the_windows_is_drawn_without_repeats(seed):
    starts = [window[0, 0] for window, _ in epoch(settings={"share": 0.5}, seed=seed)]
    assert len(starts) == len(set(starts)) == 10


def test_an_epoch_shows_each_window_as_often_as_repeats_says():
    shown = Counter(window[0, 0] for window, _ in epoch(settings={"repeats": 3}))
    assert len(shown) == 19 and set(shown.values()) == {3}
    assert len(epoch(settings={"repeats": 4, "share": 0.5})) == 2 * 19


def one_second(samples, event, settings, array=None, **kind):
    """An epoch of (samples, 4) at 16 kHz: all windows, and all targets."""
    features = replace(FEATURES, bands=320, rate=16000, array=array)
    rows = StoredRows(Stored(samples.astype(np.float32).reshape(50, 320, 4)), 0, 50)
    table = EventTable.of({"r": [event]})
    corpus = Corpus([LabelledClip(Recording("r", "r"), rows, table)], table.classes, features, [])
    settings = settings | {"repeats": 10, "batch": 190}
    (recipe,) = load_recipe("short", feature="waveform", settings=settings).members
    batches = WindowBatches(corpus, recipe, **kind)
    ((windows, targets),) = batches(np.random.default_rng(0))
    return windows.reshape(190, 1600, 4) * batches.normaliser[1].flat[0], *targets.values()


def test_a_turned_window_comes_from_the_turned_direction():
    def capsule_gains(azimuth, elevation):
        return 2 + to_vectors(azimuth, elevation) @ TETRAHEDRON.T

    samples, event = np.tile(capsule_gains(20, 30), (16000, 1)), Event(0, 1, "a", None, 20, 30)
    turning = {"channel_orders": True}
    windows, targets = one_second(samples, event, turning, "tetrahedral", located=True)
    azimuth, elevation, _ = targets[:, 0, 0].T
    assert len(set(azimuth.round())) == 8
    np.testing.assert_allclose(windows[:, 0], capsule_gains(azimuth, elevation), atol=1e-4)

    windows, targets = one_second(samples, event, turning, array=None, located=True)
    assert (targets == [20, 30, 1]).all() and np.allclose(windows, samples[0])


def test_gain_and_stretch_vary_level_and_pitch_up_to_their_limits():
    tone = np.sin(2 * np.pi * 1000 * np.arange(16000) / 16000)[:, None] * np.ones(4)
    windows, _ = one_second(tone, Event(0, 1, "a"), {"gain": 6, "stretch": 0.2})
    middle = windows[:, 200:1400, 0]
    decibels = 10 * np.log10(2 * np.square(middle).mean(axis=1))
    hertz = np.abs(np.fft.rfft(middle, 16000)).argmax(axis=1)
    np.testing.assert_allclose([decibels.min(), decibels.max()], [-6, 6], atol=0.4)
    np.testing.assert_allclose(np.log([hertz.min() / 1e3, hertz.max() / 1e3]), [-0.2, 0.2], 0.08)


def test_a_recording_shorter_than_the_window_is_padded():
    ((window, target),) = epoch([Event(0, 0.04, "a")], frames=2)
    assert window[:, 0].tolist() == [0, 1, 2, 3, 0, 0, 0, 0, 0, 0] and target.tolist() == [1]
