"""What the detection options may and may not change, on random probabilities and settings."""

from dataclasses import fields
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sedtool
from sedtool.cli.detection_options import parse_by_class
from sedtool.core.grid import TimeGrid
from sedtool.core.recording import Recording
from sedtool.core.settings import NUMERIC_SETTINGS, DetectionSettings
from sedtool.core.system_output import Prediction
from sedtool.core.track import Track
from sedtool.detection.batches import detect_all
from sedtool.detection.options import DetectionOptions
from sedtool.detection.overrides import override
from sedtool.evaluation.catalogue import MetricSettings
from sedtool.evaluation.options import ScoringOptions
from tests.tracks import stored

CLASSES, FRAMES = ("cat", "dog"), 200
SHARES = st.integers(0, 20).map(lambda number: number / 20)
SECONDS = st.integers(0, 5).map(lambda number: number / 10)


def one_or_each(values):
    return values | st.fixed_dictionaries(dict.fromkeys(CLASSES, values))


MODELS = st.builds(
    DetectionSettings,
    **dict.fromkeys(("threshold", "min_score"), one_or_each(SHARES)),
    **dict.fromkeys(("median", "max_gap", "min_duration"), one_or_each(SECONDS)),
    adaptive=st.sampled_from(["off", "long", "prior"]),
    priors=st.just({"cat": 0.2, "dog": 0.8}),
    smoothing=st.just("off"),
    min_score_adapts=st.just(False),
)
SEEDS = st.integers(0, 999)


def active(seed, settings, guide=None, **options):
    """Which frames of each class lie in an event."""
    values = np.random.default_rng(seed).random((FRAMES // 2, 2), np.float32).repeat(2, axis=0)
    kinds = {"activity": values} | ({} if guide is None else {"guide": guide})
    tracks = {k: Track(v, TimeGrid(Fraction(1, 10)), CLASSES, k) for k, v in kinds.items()}
    prediction = Prediction(Recording("a", ""), tracks, override(settings, options, CLASSES))
    frames = np.zeros((2, FRAMES), bool)
    for _, event in detect_all([prediction]).events:
        frames[CLASSES.index(event.label), round(10 * event.onset) : round(10 * event.offset)] = 1
    return frames


def random_guide(seed):
    return np.random.default_rng(seed + 1000).random((FRAMES, 2), np.float32)


@given(SEEDS, MODELS, st.sets(st.sampled_from(NUMERIC_SETTINGS), min_size=1))
def test_naming_the_models_own_values_changes_nothing(seed, model, names):
    options = {name: getattr(model, name) for name in names}
    assert (active(seed, model, **options) == active(seed, model)).all()


@given(SEEDS, MODELS)
def test_naming_the_models_own_adaptive_method_changes_nothing(seed, model):
    guide = random_guide(seed)
    assert (active(seed, model, guide, adaptive=model.adaptive) == active(seed, model, guide)).all()


@given(SEEDS, MODELS, st.lists(SHARES, min_size=2, max_size=2).map(sorted), st.booleans())
def test_a_higher_threshold_never_adds_active_time(seed, model, thresholds, guided):
    guide = random_guide(seed) if guided else None
    low, high = (active(seed, model, guide, threshold=value) for value in thresholds)
    assert (high <= low).all()


@given(SEEDS, MODELS, SHARES, st.booleans())
def test_one_class_threshold_leaves_the_other_classes_alone(seed, model, value, guided):
    guide = random_guide(seed) if guided else None
    cat, dog = active(seed, model, guide, threshold={"dog": value})
    assert (cat == active(seed, model, guide)[0]).all()
    assert (dog == active(seed, model, guide, threshold=value)[1]).all()


def test_a_low_threshold_finds_what_the_models_lowest_score_would_drop():
    path = stored("a.h5", main=[0.3, 0, 0.6, 0, 0.9], settings=DetectionSettings(min_score=0.7))
    counts = [len(sedtool.detect(path, threshold=value)) for value in (0.2, 0.4, 0.5, None, 0.55)]
    assert counts == [3, 2, 1, 1, 1]


@pytest.mark.parametrize("threshold", [0.125, 0.375, 0.5, 0.5625])
def test_a_long_model_acts_like_the_threshold_that_it_sets(threshold):
    path = stored("a.h5", main=[0.3, 0, 0.6, 0, 0.9], settings=DetectionSettings(min_score=0.7))
    guide = stored("guide.h5", main=[1 - threshold] * 5)
    adapted = sedtool.detect(path, long=guide, adaptive="long")
    assert list(adapted) == list(sedtool.detect(path, threshold=threshold))


def test_naming_a_files_own_long_model_changes_nothing():
    settings = DetectionSettings(min_score=0.7, adaptive="long")
    path = stored("a.h5", short=[0.3, 0, 0.9], long=[0.9] * 3, settings=settings)
    assert len(sedtool.detect(path, long=path)) == len(sedtool.detect(path)) == 1


@pytest.mark.parametrize("values", [["0.3", "0.3"], ["dog=0.3", "dog=0.4"]])
def test_a_second_value_for_a_class_is_refused(values):
    with pytest.raises(sedtool.UsageError, match="second value"):
        parse_by_class(values)


def test_every_setting_is_a_keyword():
    detection = DetectionOptions.__annotations__.keys()
    assert detection - {"long"} == {*NUMERIC_SETTINGS, "adaptive", "smoothing"}
    metrics = {field.name for field in fields(MetricSettings)}
    assert ScoringOptions.__annotations__.keys() - detection == metrics
