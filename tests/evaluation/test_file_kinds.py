"""What `detect` writes scores as the probabilities do, and each kind of reference is read right."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from sedtool import InputError, UsageError, evaluate, save_detections
from tests.evaluation.files import FOLDS, HEADER, probabilities, text
from tests.tracks import stored


def test_score_tables_hold_the_filtered_probabilities():
    path = stored("p.h5", main=[0.3, 0.9, 0.1, 0.8, 0.7, 0.5, 0, 0], onset=0.1)
    save_detections(path, "scores", format="scores")
    assert Path("scores/r.tsv").read_text().splitlines()[:3] == [
        "onset\toffset\tcat\tdog",
        "0.0\t0.1\t0.0\t0.3",
        "0.1\t0.2\t0.0\t0.9",
    ]
    save_detections(path, "scores", format="scores", median=0.3)
    options = {"metrics": ["event", "psds1", "auc"], "segment": 0.1}
    options["reference"] = text("reference.tsv", HEADER, "r.wav 0.2 0.6 dog")
    assert evaluate("scores", **options) == evaluate(path, median=0.3, **options)
    with pytest.raises(UsageError, match="give -o a folder"):
        save_detections(path, None, format="scores")


def test_the_desed_table_has_four_columns_and_exact_names():
    save_detections(stored("p.h5", main=[1], recording="-a.wav"), "out.tsv", format="desed")
    name, _, _, label = Path("out.tsv").read_text().splitlines()[1].split("\t")
    assert (name, label) == ("-a.wav", "dog")


def test_a_starss_root_is_scored_against_its_frames():
    rows = [f"{frame},10,0,{frame * 9 - 90},0" for frame in range(20)]
    name = "dev-test-sony/fold4_room1_mix001"
    text(f"root/metadata_dev/{name}.csv", *rows)
    Path(f"root/foa_dev/{name}").parent.mkdir(parents=True)
    soundfile.write(f"root/foa_dev/{name}.wav", np.zeros((16_000, 4)), 8000)
    angles = [(frame * 9 - 90, 0) for frame in range(20)]
    path = stored(
        "p.h5", main=[1] * 20, direction=angles, classes=("2", "10"), recording=f"{name}.wav"
    )
    save_detections(path, "submitted", format="dcase2022")
    for estimate in path, "submitted", "root/metadata_dev":
        for reference in "root", "root/metadata_dev":
            scores = evaluate(estimate, reference=reference, metrics=["dcase2022", "event"])
            assert scores["dcase2022"]["classes"]["10"]["localization_error"] == 0
            assert [each["micro"]["f_measure"] for each in scores.values()] == [1, 1]


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER + " status", "a 0 1 dog present", "a 2 3 dog unsure", "a 4 5 dog absent"],
        ["0 1 dog 0.9", "2 3 dog 0.5", "4 5 dog 0.05"],
    ],
)
def test_unsure_absent_and_faint_soft_labels_are_no_reference_events(lines):
    estimate = text("estimate.tsv", HEADER, "a 0 1 dog")
    counts = evaluate(estimate, reference=text("a.txt", *lines))["event"]["counts"]
    assert (counts["references"], counts["hits"]) == (1, 1)


def test_times_in_milliseconds_are_refused_where_the_durations_are_known():
    path = probabilities("p.h5", {1: dict.fromkeys(FOLDS, 0.9)})
    wrong = text("wrong.tsv", HEADER, *(f"{name} 1000 3000 dog" for name in FOLDS))
    right = text("right.tsv", HEADER, *(f"{name} 1 3 dog" for name in FOLDS))
    durations = text("durations.tsv", "filename duration", *(f"{name} 4" for name in FOLDS))
    for estimate, options in (
        (path, {"reference": wrong}),
        (wrong, {"reference": right, "durations": durations}),
    ):
        with pytest.raises(InputError, match=r"wrong\.tsv: a\.wav lasts 4 s"):
            evaluate(estimate, **options)


def test_labels_of_another_folders_recording_are_not_applied():
    for site in "north", "south":
        text(f"{site}/x.wav", site)
    path = stored("p.h5", main=[1], recording="south/x.wav")
    for table, name in ("labels.tsv", "north/x.wav"), ("north/labels.tsv", "x.wav"):
        with pytest.raises(InputError, match="no such recording"):
            evaluate(path, reference=text(table, HEADER, f"{name} 0 0.1 dog"))
