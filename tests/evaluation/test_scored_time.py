"""Scores use only the time that was checked, and tags are scored by recording."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import sedtool
from sedtool.core.errors import InputError
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.evaluation.catalogue import METRICS
from sedtool.io.annotations import read_label_files
from sedtool.io.store.probabilities import ProbabilitiesInfo, TrackKey, write_probabilities
from tests.evaluation.files import HEADER, text

NAMES = ("a.wav", "b.wav")


def stored(name, activity, labels, **settings):
    """`activity` is (recordings, frames of 0.1 s, cat and dog). Every sound is straight ahead."""
    seconds = Fraction(activity.shape[1], 10)
    info = ProbabilitiesInfo(
        hop=Fraction(1, 10),
        classes=("cat", "dog"),
        tracks=(TrackKey(1, "main", "activity"), TrackKey(1, "main", "direction")),
        recordings=tuple(Recording(own, own, None, seconds) for own in NAMES),
        detection=(DetectionSettings(**settings),),
        detection_index=dict.fromkeys(NAMES, 0),
    )
    tracks = {"activity": activity, "direction": np.zeros((*activity.shape, 2))}
    write_probabilities(
        Path(name),
        lambda key: tracks[key.output].astype(np.float32),
        info=info,
        references=read_label_files(labels),
        digest=name,
    )
    return name


def flat(scores, path=()):
    if not isinstance(scores, dict):
        return {path: scores}
    return {k: v for key in scores for k, v in flat(scores[key], (*path, key)).items()}


@pytest.mark.parametrize("metric", sorted(METRICS.keys() - {"tags"}))
def test_time_outside_the_checked_part_counts_as_if_it_were_cut_off(metric):
    rows = ["a.wav 1 3 cat 0 0", "a.wav 6 10 dog 10 0", "b.wav 2.5 4 dog 0 0", "b.wav 5 6 cat 0 0"]
    labels = text("labels.tsv", f"{HEADER} azimuth elevation", *rows)
    text("more.tsv", f"{HEADER} azimuth elevation", *rows, "a.wav 20 22 cat 0 0")
    text("checked.tsv", "filename onset offset", "a.wav 0 10", "b.wav 0 10")
    options = {"metrics": metric, "ignore_distance": True, "max_efpr": 5000}

    def scores(path, **more):
        result = sedtool.evaluate(path, **options, **more)[metric]
        assert result.pop("partly_checked", False) == bool(more)
        return flat(result)

    results, rng = [], np.random.default_rng(0)
    activity = rng.random((2, 60, 2)).repeat(5, axis=1)
    activity[0, 90:100] = 0.6  # A detection that the next frames could lift over `min_score`.
    for outside in 0, 1, rng.random((2, 200, 2)):
        activity[:, 100:] = outside
        path = stored("long.h5", activity, labels, min_score=0.7)
        results.append(scores(path, checked="checked.tsv"))
        results.append(scores(path, checked="checked.tsv", reference="more.tsv"))
    assert all(result == results[0] for result in results)
    if metric != "dcase2019":  # It counts a whole minute, however short a recording is.
        cut = scores(stored("cut.h5", activity[:, :100], labels, min_score=0.7))
        assert results[0] == pytest.approx(cut)


def counts(metric, reference, *estimate):
    scores = sedtool.evaluate(
        text("found.tsv", HEADER, *estimate), reference=reference, metrics=metric
    )
    return [scores[metric]["counts"][name] for name in ("hits", "misses", "false_alarms")]


@pytest.mark.parametrize("metric", ["segment", "event", "intersection"])
def test_an_unsure_call_is_neither_missed_nor_a_false_alarm(metric):
    reference = text("r.tsv", f"{HEADER} status", "a 1 2 owl present", "a 4 5 owl unsure")
    assert counts(metric, reference, "a 1 2 owl") == [1, 0, 0]
    assert counts(metric, reference, "a 1 2 owl", "a 3.9 5.1 owl") == [1, 0, 0]
    assert counts(metric, reference, "a 1 2 owl", "a 4 5 wren", "a 7 8 owl") == [1, 0, 2]


def test_verdicts_judge_only_their_own_rows():
    rows = "a 1 2 owl present", "a 4 4.3 owl absent", "a 6 7 owl present", "a 8 9 bat absent"
    found = "a 1 2 owl", "a 3.9 4.4 owl", "a 4 4.3 bat", "a 8 9 bat", "a 10 11 owl", "z 1 2 owl"
    assert counts("event", text("r.tsv", f"{HEADER} status", *rows), *found) == [1, 1, 2]


def test_tags_are_scored_by_recording_and_by_default():
    activity = np.zeros((2, 50, 2))
    activity[0, 10:20], activity[1, 30:32] = (0.9, 0.6), (0.2, 0.4)
    tags = text("weak.tsv", "filename event_labels", "a.wav cat", "b.wav dog")
    path = stored("p.h5", activity, tags)
    for scores in sedtool.evaluate(path), sedtool.evaluate(path, reference=tags):
        assert list(scores) == ["tags"]
        cat, dog = scores["tags"]["classes"].values()
        assert (cat["f_measure"], cat["average_precision"]) == (1, 1)
        assert (dog["misses"], dog["false_alarms"], dog["average_precision"]) == (1, 1, 0.5)
    with pytest.raises(InputError, match="has tags but no times; use --metric tags"):
        sedtool.evaluate(path, metrics="segment")
