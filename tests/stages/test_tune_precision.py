from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sedtool
from sedtool import EventTable, InputError, UsageError
from sedtool.io.store.model import read_model
from sedtool.reviewing.session import ReviewSession
from sedtool.reviewing.store import VerdictFile
from sedtool.tuning.precision import estimate_precision
from tests.benchmarks.precision import simulated_sample, trials
from tests.support import ROOT, run
from tests.tones import write_corpus

MODEL = ROOT / "tests/stored/version1/model.h5"
# Settings under which this model finds many events with all kinds of scores.
LOOSE = {"threshold": 0.1, "min_score": 0.0, "min_duration": 0.2}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    audio = write_corpus(folder / "audio", recordings=30, seconds=10)
    return audio, sedtool.predict(audio, models=MODEL, output=folder / "p.h5")


def review(events, is_right, order="random", count=80):
    file = VerdictFile("verdicts.tsv")
    session = ReviewSession(events, file, order=order, count=count, source="p.h5")
    with file.batch():
        for each in session.pending():
            session.judge(each.number, "present" if is_right(each) else "absent")


def test_the_tuned_model_keeps_the_reviewed_events_from_a_score_up(archive, caplog):
    audio, probabilities = archive
    events = sedtool.detect(probabilities, **LOOSE)
    cut = np.median(events.score[events.label == 0])
    review(events, lambda each: each.label == "high" and each.score >= cut)
    given = {"verdicts": "verdicts.tsv", "precision": 0.9}
    tuned = sedtool.tune([MODEL, probabilities], **given, **LOOSE)
    assert "low: unchanged; the best precision is" in caplog.text

    estimate = read_model(tuned).provenance["estimates"]["high"]
    assert estimate["low"] < 0.9 <= estimate["precision"] <= estimate["high"]
    found = sedtool.detect(sedtool.predict(audio, models=tuned))
    kept = events.rows((events.label == 0) & (events.score >= estimate["min_score"]))
    assert (
        np.sum(events.label == 0) > len(kept) > 0.9 * np.sum(events.score[events.label == 0] >= cut)
    )
    assert list(found.rows(found.label == 0)) == list(kept)
    before = sedtool.detect(probabilities)
    assert list(found.rows(found.label == 1)) == list(before.rows(before.label == 1))

    with pytest.raises(InputError, match="other events than were reviewed"):
        sedtool.tune([MODEL, probabilities], **given)
    with pytest.raises(InputError, match="lower scores than the model's settings"):
        sedtool.tune(MODEL, **given)


def test_verdicts_that_cannot_give_a_precision(archive):
    events = sedtool.detect(archive[1])
    review(events, lambda _: True, order="best", count=5)
    with pytest.raises(InputError, match="has no random sample"):
        sedtool.tune(MODEL, verdicts="verdicts.tsv", precision=0.9)
    review(events.rows(events.label == 0), lambda _: True, count=3)
    said = run("tune", MODEL, "--verdicts", "verdicts.tsv", "--precision", "0.9", status=1).stderr
    assert "are too few, it takes 20" in said
    assert "low: unchanged; its 5 verdict(s) are no random sample" in said
    assert not Path("sedtool-out").exists()
    for options in {"precision": 0.9}, {"verdicts": "verdicts.tsv", "precision": 90}:
        with pytest.raises(UsageError, match="--precision"):
            sedtool.tune(MODEL, **options)


def detections(recordings, size, spread, rng):
    """Detections that are correct more often at high scores, and in some recordings."""
    recording, score = rng.integers(recordings, size=size), rng.random(size).round(4)
    logit = 8 * score - 3 + rng.normal(0, spread, recordings)[recording]
    events = EventTable(
        recordings=tuple(map(str, range(recordings))),
        classes=("owl",),
        recording=recording,
        label=0 * recording,
        onset=0 * score,
        offset=0 * score + 1,
        score=score,
    )
    return events, rng.random(size) < 1 / (1 + np.exp(-logit))


@pytest.mark.parametrize(("recordings", "spread"), [(400, 0), (30, 2)])
def test_the_interval_holds_about_nine_times_in_ten(recordings, spread):
    events, correct = detections(recordings, 4000, spread, np.random.default_rng(0))
    found = list(trials(events, correct, count=200, target=0.85, splits=150))
    assert sum(estimate.precision >= 0.85 for estimate, _ in found) > 100
    assert 0.85 <= np.mean([e.low <= true <= e.high for e, true in found]) <= 0.99
    assert np.mean([true for _, true in found]) == pytest.approx(0.85, abs=0.03)


def test_verdicts_count_by_their_weights_and_less_within_one_recording():
    rng = np.random.default_rng(0)
    events, _ = detections(1000, 1000, 0, rng)
    # Nine in ten detections lie in the top stratum, and are correct. All others are wrong.
    events = replace(events, score=np.where(np.arange(1000) < 900, 1.0, events.score * 0.8))
    sample = simulated_sample(events, events.score == 1, 300, rng)
    apart = estimate_precision(sample, 0.8, correlation=0.3)
    assert (apart.min_score, apart.precision) == pytest.approx((sample.score.min(), 0.9), abs=0.02)
    together = estimate_precision(replace(sample, recording=sample.recording % 3), 0.8, 0.3)
    assert together.high - together.low > 2 * (apart.high - apart.low)


@pytest.mark.parametrize(("recordings", "is_enough"), [(2, False), (40, True)])
def test_verdicts_from_a_few_recordings_promise_nothing(recordings, is_enough):
    rng = np.random.default_rng(0)
    events, _ = detections(recordings, 100, 0, rng)
    sample = simulated_sample(events, np.ones(100, bool), 50, rng)
    estimate = estimate_precision(sample, 0.85, correlation=0.5)
    assert estimate.precision >= 0.85
    assert estimate.supports(0.85) == is_enough
