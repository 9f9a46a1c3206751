"""Which recordings and classes are scored, from each kind of input."""

from pathlib import Path

import pytest

from sedtool import InputError, LabelOptions, UsageError, detect_each, evaluate, write_dcase2019
from sedtool.evaluation.catalogue import METRICS
from tests.evaluation.files import FOLDS, HEADER, probabilities, text

ALL = dict.fromkeys(FOLDS, 0.9)
COLUMNS_2019 = "sound_event_recording,start_time,end_time,ele,azi,dist"


def recall(*arguments, **options):
    return evaluate(*arguments, metrics="segment", **options)["segment"]["micro"]["recall"]


@pytest.fixture
def reference():
    rows = [f"audio/{name} 1 3 dog {fold}" for name, fold in FOLDS.items()]
    return text("reference.tsv", HEADER + " fold", *rows)


def test_names_match_across_folders_and_extensions_and_the_rest_are_misses(reference, caplog):
    estimate = text("estimate.tsv", HEADER, "/data/a.flac 1 3 dog", "b 1 3 Dog")
    assert recall(estimate, reference=reference) == pytest.approx(2 / 3)
    assert "no output for 1 of 3 recordings" in caplog.text
    assert recall(estimate, reference=reference, fold=1) == 1
    assert recall(estimate, reference=reference, fold=2) == 0
    with pytest.raises(UsageError, match="no fold 3; choose from 1, 2"):
        recall(estimate, reference=reference, fold=3)


@pytest.mark.parametrize(
    ("known", "estimated", "message"),
    [
        (["a.wav", "b.wav"], "z.wav", r"estimates for 'z\.wav'"),
        (["a.wav"], "z.wav", r"estimates for 'z\.wav'"),
        (["x/a.wav", "y/a.wav"], "a.wav", r"'a\.wav' could be any of"),
    ],
)
def test_unknown_and_ambiguous_recordings_are_named(known, estimated, message):
    reference = text("reference.tsv", HEADER, *(f"{name} 0 1 dog" for name in known))
    with pytest.raises(InputError, match=message):
        evaluate(text("estimate.tsv", HEADER, f"{estimated} 0 1 dog"), reference=reference)


def test_two_files_of_one_recording_are_compared_whatever_their_names():
    assert recall(text("mine.txt", "0 1 dog"), reference=text("truth.txt", "0 2 dog")) == 0.5


def test_a_header_alone_is_a_system_that_found_nothing(reference):
    assert recall(text("estimate.tsv", HEADER), reference=reference) == 0


def test_reading_options_for_the_reference_leave_a_plain_estimate_alone():
    reference = text("reference.tsv", "file start end Species Call", "a.wav 0 1 owl hoot")
    options = LabelOptions(columns={"label": "Species"})
    estimate = text("estimate.tsv", HEADER, "a.wav 0 1 owl")
    assert recall(estimate, reference=reference, label_options=options) == 1


def test_a_class_list_adds_classes_and_refuses_others(reference):
    listed = text("classes.txt", "owl", "dog")
    scores = evaluate(reference, reference=reference, classes=str(listed))
    assert list(scores["event"]["classes"]) == ["owl", "dog"]
    with pytest.raises(InputError, match="'dog', which --classes does not list"):
        evaluate(reference, reference=reference, classes="cat,owl")


def test_durations_must_cover_every_recording(reference):
    durations = text("durations.tsv", "filename duration", "a.wav 4", "a.wav 4", "b.wav 4")
    with pytest.raises(InputError, match=r"no duration for 'audio/c\.wav'"):
        evaluate(reference, reference=reference, durations=durations)
    with pytest.raises(UsageError, match="--durations"):
        evaluate(reference, reference=reference, metrics="psds1")


def test_probabilities_need_nothing_else_and_take_detection_options():
    path = probabilities("p.h5", {1: ALL | {"c.wav": 0.4}})
    results = evaluate(path)
    assert list(results) == ["segment", "event"]
    assert [own["micro"]["recall"] for own in results["event"]["folds"].values()] == [1, 0]
    assert recall(path, threshold={"dog": 0.3}) == 1
    assert evaluate(path, metrics="psds1")["psds1"]["psds"] == 1
    assert evaluate(path, metrics="psds1", min_duration=2.5)["psds1"]["psds"] == 0


def test_runs_are_scored_apart_whether_in_one_file_or_in_many():
    peaks = {1: ALL, 2: dict.fromkeys(FOLDS, 0.4)}  # Their average would detect everything.
    whole = evaluate(probabilities("whole.h5", peaks))
    parts = [
        probabilities(f"{run}{name}.h5", {run: {name: peak}}, left_out=tuple(FOLDS.keys() - {name}))
        for run, own in peaks.items()
        for name, peak in own.items()
    ]
    assert evaluate(parts) == whole
    segment = whole["segment"]
    assert [run["micro"]["recall"] for run in segment["runs"].values()] == [1, 0]
    assert segment["micro"]["recall"] == 0.5
    assert segment["std"]["micro"]["recall"] == pytest.approx(0.5**0.5)
    assert recall("whole.h5", run=2) == 0


def test_only_recordings_left_out_as_seen_are_dropped(reference):
    path = probabilities("p.h5", {1: {"a.wav": 0.9}}, left_out=("b.wav",))
    assert recall(path) == 1
    assert recall(path, reference=reference) == 0.5


def test_recordings_without_annotation_are_not_scored():
    path = probabilities("p.h5", {1: ALL}, annotated=["a.wav"])
    assert evaluate(path)["event"]["micro"]["precision"] == 1
    with pytest.raises(UsageError, match="--reference"):
        evaluate(probabilities("plain.h5", {1: ALL}, annotated=[]))


def test_seen_recordings_are_refused_or_declared():
    path = probabilities("p.h5", {1: ALL}, seen=frozenset({"c.wav"}), validated_on_test=True)
    with pytest.raises(InputError, match=r"c\.wav.*--allow-seen"):
        evaluate(path)
    assert evaluate(path, fold=1)["event"]["seen"] == 0
    for name in "out.txt", "out.md", "out.tex":
        evaluate(path, allow_seen=True, output=name)
        assert "has seen 1 of the recordings" in Path(name).read_text()
        assert "validate=test" in Path(name).read_text()


def test_renaming_reaches_the_probabilities():
    options = LabelOptions(rename={"cat": "pet", "dog": "pet"})
    results = evaluate(
        probabilities("p.h5", {1: ALL}), metrics=["auc", "event"], label_options=options
    )
    assert results["auc"]["classes"] == {"pet": {"auroc": 1, "average_precision": 1}}
    assert results["event"]["classes"]["pet"]["hits"] == 3


def test_score_tables_that_stop_early_or_are_absent_lose_recall(reference):
    text("scores/a.tsv", "onset offset cat dog", "0 1 0 0", "1 2 0 0.9")
    text("scores/b.tsv", "onset offset dog cat", "0 1 0 0", "1 3 0.9 0")
    assert recall("scores", reference=reference) == 3 / 6
    results = evaluate("scores", reference=reference, metrics=["psds1", "auc", "best-f"])
    assert results["psds1"]["psds"] == pytest.approx(1 / 3)
    assert results["auc"]["macro"]["average_precision"] == pytest.approx(3 / 6)
    assert results["best-f"]["macro"]["f_measure"] == pytest.approx(
        4 / 5
    )  # The offset rate allows 1 s.


def test_written_dcase2019_files_score_as_the_probabilities_do():
    path = probabilities("p.h5", {1: ALL}, azimuth=177, classes=("cough", "phone"))
    assert list(evaluate(path)) == ["segment", "event", "seld"]
    for name in "abc":
        text(f"reference/{name}.csv", COLUMNS_2019, "phone,1,3,0,-180,1")
    frames = [found.frames for found in detect_each(path)]
    write_dcase2019(frames, "submitted")
    assert Path("submitted/a.csv").read_text().splitlines() == [
        f"{frame},3,-180,0" for frame in range(50, 150)
    ]
    direct = evaluate(path, metrics="dcase2019")["dcase2019"]
    submitted = evaluate("submitted", reference="reference", metrics="dcase2019")["dcase2019"]
    assert (submitted["seld_score"], submitted["doa_error"]) == (direct["seld_score"], 0)
    with pytest.raises(UsageError, match="--force"):
        write_dcase2019(frames, "reference")
    assert Path("reference/a.csv").read_text().startswith(COLUMNS_2019)


def test_class_numbers_need_names_beside_a_reference_of_other_classes():
    reference = text("reference/a.csv", COLUMNS_2019, "owl,0,0.02,0,0,1").parent
    estimate = text("estimate/a.csv", "0,1,0,0").parent
    with pytest.raises(InputError, match="--classes"):
        evaluate(estimate, reference=reference)
    assert recall(estimate, reference=reference, classes="cat,owl") == 1


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"metrics": "segmnet"}, UsageError, "did you mean 'segment'"),
        ({"colar": 1}, UsageError, "did you mean 'collar'"),
        ({"segment": 0}, UsageError, "--segment is 0"),
        ({"collar": float("nan")}, UsageError, "--collar is nan"),
        ({"threshold": 0.3}, UsageError, "holds events"),
        ({"metrics": "auc"}, UsageError, "needs frame probabilities"),
        ({"metrics": "seld"}, InputError, "needs an azimuth"),
        ({"output": "reference.tsv"}, UsageError, "is also an input"),
    ],
)
def test_what_cannot_work_is_explained(reference, options, error, message):
    with pytest.raises(error, match=message):
        evaluate(reference, reference=reference, **options)


@pytest.mark.parametrize(("metric", "offset"), [("segment", "1e300"), ("seld", "1e9")])
def test_absurd_times_are_refused_at_once(metric, offset):
    path = text("a.tsv", HEADER + " azimuth elevation", f"a.wav 0 {offset} dog 0 0")
    with pytest.raises(InputError, match="times are in seconds"):
        evaluate(path, reference=path, metrics=metric)


def test_a_layout_sets_the_hop_of_frame_files_beside_a_table():
    reference = text("reference.tsv", HEADER, "a.wav 1 1.1 0")
    estimate = text("estimate/a.csv", "10,0,0,0").parent
    assert recall(estimate, reference=reference) == 0
    assert (
        recall(estimate, reference=reference, label_options=LabelOptions(format="dcase2022")) == 1
    )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("row", ["a.wav", "a.wav 1 3 owl 0 0"])
@pytest.mark.parametrize("peak", [0, 0.9])
def test_nothing_in_common_is_a_result_for_every_metric(metric, row, peak):
    path = probabilities("p.h5", {1: {"a.wav": peak}}, azimuth=10)
    reference = text("reference.tsv", HEADER + " azimuth elevation", row, "b.wav")
    options = {"reference": reference, "ignore_distance": True, "bootstrap": 2, "output": "out.txt"}
    result = evaluate(path, metrics=metric, **options)[metric]
    overall = result.get("macro", result)
    assert overall.get("f_measure", overall.get("psds", overall.get("auroc"))) in (0, None)
    assert "2 recordings" in Path("out.txt").read_text()


@pytest.mark.parametrize("metric", sorted(METRICS.keys() - {"auc", "best-f"}))
def test_silence_on_both_sides_is_undefined(metric):
    path = text("silence.tsv", HEADER, "a.wav")
    durations = text("durations.tsv", "filename duration", "a.wav 4")
    result = evaluate(path, reference=path, durations=durations, metrics=metric, output="out.md")
    overall = result[metric].get("macro", result[metric])
    assert overall.get("f_measure", overall.get("psds")) is None
