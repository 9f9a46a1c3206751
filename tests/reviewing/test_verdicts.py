"""Which candidates are offered, and what their verdicts leave in the file."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sedtool import Event, EventTable, InputError, SedtoolError, UsageError
from sedtool.io.annotations import read_label_files
from sedtool.io.annotations.verdicts import holds_verdicts, random_sample, read_verdicts
from sedtool.reviewing.session import ReviewSession
from sedtool.reviewing.store import VerdictFile
from tests.support import ROOT

PATH = Path("verdicts.tsv")


def detections(scores, label="owl", name="a.wav"):
    """One event every two seconds."""
    return EventTable.of({name: [Event(2 * i, 2 * i + 1, label, s) for i, s in enumerate(scores)]})


def session(events, path=PATH, **options):
    return ReviewSession(events, VerdictFile(path), **options)


def judge_all(review, truth=lambda candidate: True):
    with review.file.batch():
        for each in review.pending():
            review.judge(each.number, "present" if truth(each) else "absent")


def rows(*columns):
    with PATH.open(newline="") as file:
        return [tuple(row[c] for c in columns) for row in csv.DictReader(file, delimiter="\t")]


@pytest.mark.parametrize(
    ("order", "rounds"),
    [("best", [[0.9, 0.8], [0.7, 0.6], [0.5]]), ("uncertain", [[0.5, 0.6], [0.7, 0.8], [0.9]])],
)
def test_each_round_goes_on_where_the_last_one_stopped(order, rounds):
    for expected in [*rounds, []]:
        review = session(detections([0.7, 0.9, 0.5, 0.8, 0.6]), order=order, count=2)
        assert [each.score for each in review.pending()] == expected
        judge_all(review)
    assert len(rows("status")) == 5


def test_another_models_detection_of_a_judged_sound_is_not_offered():
    # judged   |yes|  |no-|  |no-|
    # new      |owl--| |owl| |owl---------|   and a dog on the first
    first = session(detections([0.9, 0.8, 0.7]))
    for number, status in enumerate(["present", "absent", "absent"]):
        first.judge(number, status)
    new = [Event(0, 1.9, "owl"), Event(2.2, 3.2, "owl"), Event(4, 9, "owl"), Event(0, 1, "dog")]
    offered = session(EventTable.of({"a.wav": new, "b.wav": new[:1]})).pending()
    assert {(each.recording, each.label, each.onset) for each in offered} == {
        *(("a.wav", "owl", 4), ("a.wav", "dog", 0), ("b.wav", "owl", 0))
    }


def test_a_corrected_class_is_absent_and_the_new_one_present_until_it_is_withdrawn():
    review = session(detections([0.9]), order="random")
    review.judge(0, "present", label="dog", onset=1.5, offset=1.75)
    assert rows("event_label", "status", "onset", "offset", "sampling") == [
        ("owl", "absent", "0.0", "1.0", "random"),
        ("dog", "present", "1.5", "1.75", "relabelled"),
    ]
    labels = read_label_files(PATH)
    assert (labels.events.classes, labels.absent.classes) == (("dog",), ("owl",))
    assert random_sample(PATH).status.tolist() == ["absent"]
    review.withdraw(0)
    assert rows("status") == []
    assert holds_verdicts(PATH)
    assert len(random_sample(PATH)) == 0


def test_a_candidate_whose_edges_were_moved_away_is_not_offered_again():
    session(detections([0.9])).judge(0, "present", onset=5, offset=6)
    assert list(session(detections([0.9])).pending()) == []


@pytest.mark.parametrize(
    "change",
    [{"onset": 2}, {"onset": -1}, {"offset": np.nan}, {"label": " "}, {"label": "a\nb"}],
)
def test_a_bad_correction_saves_nothing(change):
    with pytest.raises(UsageError):
        session(detections([0.9])).judge(0, "present", **change)
    assert rows("status") == []


@pytest.mark.parametrize("best_first", [0, 30])
def test_the_weighted_sample_estimates_the_precision_without_bias(best_first):
    scores = np.random.default_rng(0).beta(1, 3, 300).round(4)
    events, true = detections(scores), scores > 0.45
    estimates = []
    for seed in range(25):
        path = Path(f"{seed}.tsv")
        if best_first:
            judge_all(session(events, path, count=best_first), lambda each: true[each.number])
        for _ in range(2):
            review = session(events, path, order="random", count=10, seed=seed)
            judge_all(review, lambda each: true[each.number])
        sample = random_sample(path)
        assert sample.weight.sum() == pytest.approx(300)
        estimates.append(np.average(sample.status == "present", weights=sample.weight))
    assert np.mean(estimates) == pytest.approx(true.mean(), abs=0.015)


def test_only_the_latest_sample_of_a_class_counts():
    judge_all(session(detections([0.1, 0.2], name="old.wav"), order="random"))
    judge_all(session(detections([0.3], "dog"), order="random"))
    judge_all(session(detections([0.8, 0.9]), order="random", source="new.h5"))
    judge_all(session(detections([0.5], name="best.wav")))
    sample = random_sample(PATH)
    assert sorted(sample.score) == [0.3, 0.8, 0.9]
    assert sample.sources["owl"] == "new.h5"


@pytest.mark.parametrize("text", ['=HYPERLINK("x")', 'a\t"b"', "<b>é", "-1"])
def test_odd_names_stay_text_and_read_back(text):
    events = detections([0.9], text, f"{text}.wav")
    judge_all(session(events))
    [verdict] = read_verdicts(PATH)
    assert (verdict.filename, verdict.event_label) == (f"{text}.wav", text)
    assert not any(cell.startswith(("=", "-")) for cell in rows("filename", "event_label")[0])
    assert list(session(events).pending()) == []


def test_a_file_from_a_spreadsheet_is_continued_with_its_own_columns():
    review = session(detections([0.9, 0.8]))
    review.judge(0, "present")
    header, row = PATH.read_text().replace("\t", ";").splitlines()
    row = row.replace("0.0;1.0", "0;1,25").replace("0.9", "0,9")
    PATH.write_bytes(f'\ufeffNote;{header}\r\n"far\naway";{row}\r\n;;;\r\n'.encode())
    review.judge(1, "absent")
    assert rows("Note", "offset", "score") == [("far\naway", "1.25", "0.9"), ("", "3.0", "0.8")]


@pytest.mark.parametrize(
    "content",
    [b"filename\tonset\toffset\tevent_label\tstatus\na.wav\t0\t1\towl\tpresent\n", b"\x89HDF\xff"],
)
def test_another_file_is_never_touched_even_if_it_appears_later(content):
    review = session(detections([0.9]))
    PATH.write_bytes(content)
    for attempt in (lambda: VerdictFile(PATH), lambda: review.judge(0, "present")):
        with pytest.raises(UsageError, match="not a verdict file"):
            attempt()
    assert PATH.read_bytes() == content


def test_a_comment_in_the_file_is_not_dropped():
    judge_all(session(detections([0.9])))
    PATH.write_text("Checked in May\n" + PATH.read_text())
    with pytest.raises(InputError, match=r"verdicts.tsv:1: .* would be lost"):
        VerdictFile(PATH)


def test_a_full_disk_leaves_the_file_and_the_session_as_they_were(monkeypatch):
    review = session(detections([0.9, 0.8]))
    review.judge(0, "present")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(SedtoolError, match="no space"):
        review.judge(1, "present")
    assert (len(rows("status")), list(review.verdicts())) == (1, [0])


def test_two_reviews_of_one_file_keep_all_their_verdicts():
    script = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r})\n"
        "from tests.reviewing.test_verdicts import detections, session\n"
        "review = session(detections([0.5] * 40, sys.argv[1]))\n"
        "print(flush=True); input()\n"
        "for each in review.pending(): review.judge(each.number, 'present')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    both = [subprocess.Popen([sys.executable, "-c", script, label], **pipes) for label in "ab"]
    for process in both:
        process.stdout.readline()
    for process in both:
        process.stdin.write(b"\n")
        process.stdin.close()
    assert [process.wait() for process in both] == [0, 0]
    assert len(set(rows("event_label", "onset"))) == len(rows("status")) == 80
