from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import sedtool
from sedtool.core.settings import DetectionSettings
from sedtool.io.store.model import read_model, write_model
from sedtool.io.store.probabilities import ProbabilitiesFile
from tests.support import run
from tests.tracks import stored, tracks_of


def test_probabilities_are_averaged_plainly_or_by_weight():
    paths = [stored("a.h5", main=[0.2, 1]), stored("b.h5", main=[0.6, 0])]
    assert tracks_of(sedtool.combine(paths)) == {"main": pytest.approx([0.4, 0.5])}
    (printed,) = run("combine", *paths, "--weight", 3, "--weight", 1).stdout.split()
    assert tracks_of(printed) == {"main": pytest.approx([0.3, 0.75])}


def test_detectors_mix_whatever_their_role_and_a_long_model_stays_apart():
    paths = [stored("a.h5", short=[0.2], long=[0.9]), stored("b.h5", main=[0.6])]
    expected = {"main": pytest.approx([0.4]), "long": pytest.approx([0.9])}
    assert tracks_of(sedtool.combine(paths)) == expected


def test_directions_are_averaged_across_the_back():
    paths = [stored(f"{a}.h5", main=[1], direction=[(a, 0)]) for a in (170, -150)]
    assert tracks_of(sedtool.combine(paths))["direction"] == pytest.approx([-170, 0], abs=1e-4)


def test_other_hops_meet_on_the_finest_grid():
    coarse = stored("coarse.h5", main=[0, 0.6], hop=Fraction(3, 20))
    fine = stored("fine.h5", main=[0, 0, 0])
    assert tracks_of(sedtool.combine([coarse, fine]))["main"] == pytest.approx([0, 0.15, 0.3])


def test_runs_stay_apart_unless_asked():
    paths = [stored(f"{run}.h5", main=[run / 4], run=run) for run in (1, 2)]
    assert ProbabilitiesFile(sedtool.combine(paths)).info.runs == [1, 2]
    assert tracks_of(sedtool.combine(paths, merge_runs=True)) == {"main": [0.375]}


def test_the_marks_of_any_input_survive():
    marks = {"seen": frozenset({"r.wav"}), "left_out": ("x.wav",), "validated_on_test": True}
    made = sedtool.combine([stored("a.h5", main=[1]), stored("b.h5", main=[1], **marks)])
    assert {name: getattr(ProbabilitiesFile(made).info, name) for name in marks} == marks
    with pytest.raises(sedtool.InputError, match="--allow-seen"):
        sedtool.evaluate(made)


def test_thresholds_are_averaged_like_the_probabilities():
    paths = [
        stored(f"{value}.h5", main=[1], settings=DetectionSettings(threshold=value))
        for value in (0.2, 0.6)
    ]
    (settings,) = ProbabilitiesFile(sedtool.combine(paths, weights=[3, 1])).info.detection
    assert settings.by_class("threshold", ("cat", "dog")).tolist() == [0.3, 0.3]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"classes": ("cat", "owl")}, "other classes.*'dog', 'owl'"),
        ({"recording": "s.wav"}, "lacks 's.wav'"),
        ({"fingerprint": "other"}, "has other audio"),
        ({"onset": 0.05}, "has other references"),
    ],
)
def test_mismatched_probabilities_are_an_error(other, message):
    with pytest.raises(sedtool.InputError, match=message):
        sedtool.combine([stored("a.h5", main=[1]), stored("b.h5", main=[1], **other)])


@pytest.mark.parametrize("weights", [[1], [1, 0], [1, -1], [1, float("nan")], [1, float("inf")]])
def test_unusable_weights_are_refused(weights):
    with pytest.raises(sedtool.UsageError, match="weight"):
        sedtool.combine([stored("a.h5", main=[1]), stored("b.h5", main=[1])], weights=weights)


def saved(name, model, members):
    write_model(Path(name), replace(model, members=members, digest=name))
    return Path(name)


@pytest.fixture
def halves(tones):
    """Each fold's member as a model of its own."""
    model = read_model(tones.model)
    return [saved(f"fold{m.info.fold}.h5", model, [m]) for m in model.members]


def activity(*paths):
    return np.array(tracks_of(sedtool.predict(paths))["main"])


def test_a_combined_model_predicts_the_weighted_mean(tones, halves):
    audio = tones.corpus / "r0.wav"
    one, two = (activity(audio, half) for half in halves)
    assert np.abs(one - two).max() > 0.01
    combined = sedtool.combine(halves, weights=[1, 3])
    np.testing.assert_allclose(activity(audio, combined), (one + 3 * two) / 4, atol=1e-6)
    # A model counts once, however many members it has.
    uneven = sedtool.combine([tones.model, halves[0]])
    np.testing.assert_allclose(activity(audio, uneven), (3 * one + two) / 4, atol=1e-6)


def test_a_combined_model_never_scores_what_a_member_saw(tones, halves):
    combined = sedtool.combine(halves, weights=[1, 3])
    expected = activity(tones.features, tones.model)
    np.testing.assert_allclose(activity(tones.features, combined), expected, atol=1e-6)
    assert len(ProbabilitiesFile(sedtool.predict([tones.corpus, combined])).info.seen) == 8


def test_settings_do_not_cross_folds(tones):
    model = read_model(tones.model)
    tuned = [m.with_info(detection=DetectionSettings(m.info.fold / 10)) for m in model.members]
    combined = read_model(sedtool.combine([saved("tuned.h5", model, tuned), tones.model]))
    found = [m.info.detection.by_class("threshold", model.classes)[0] for m in combined.members]
    assert found == [0.3, 0.35, 0.3, 0.35]


def test_models_of_other_classes_or_kinds_are_an_error(tones):
    model = read_model(tones.model)
    renamed = saved("renamed.h5", model, [model.members[0].with_info(classes=("high", "mid"))])
    with pytest.raises(sedtool.InputError, match="other classes"):
        sedtool.combine([tones.model, renamed])
    with pytest.raises(sedtool.UsageError, match="either models or probabilities"):
        sedtool.combine([tones.model, stored("a.h5", main=[1])])


def test_folds_are_weighted_by_their_seld_score(tones, halves):
    members = read_model(tones.model).members
    # Both detect perfectly. Fold 2 is 90 degrees off.
    judged = [
        stored(
            f"scores{fold}.h5",
            main=[1] * 10,
            direction=[(azimuth, 0)] * 10,
            recording=f"{fold}.wav",
            fold=fold,
            fingerprint=min(members[2 - fold].info.trained_on),
        )
        for fold, azimuth in [(1, 0), (2, 90)]
    ]
    one, two = read_model(sedtool.combine(halves, weights_from=judged)).members
    scores = [sedtool.evaluate(p, metrics="dcase2019")["dcase2019"]["seld_score"] for p in judged]
    assert scores[1] > scores[0] + 0.1
    assert [one.info.weight, two.info.weight] == pytest.approx([1 - score for score in scores])
    with pytest.raises(sedtool.InputError, match="test recordings of each"):
        sedtool.combine(halves, weights_from=judged[:1])
