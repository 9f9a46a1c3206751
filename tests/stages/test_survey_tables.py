"""Sites, nights, histories, verdicts and terminals, in `summarize` and `detect`."""

import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import sedtool
from sedtool import EventTable, LabelOptions, UsageError, save_detections, summarize
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.io.store.probabilities import ProbabilitiesInfo, TrackKey, write_probabilities

EVENING, MORNING = "a/bog/20260412_221450.wav", "a/bog/20260413_050000.wav"
LATER, WOOD = "a/bog/20260415_115950.wav", "a/wood/20260412_230000.wav"
HOP = Fraction(220, 3150)
# Each recording has 430 frames, or 30.03 s. Its events are (first frame, stop, class, score).
EVENTS = {
    EVENING: [(1, 15, 1, 0.9), (100, 200, 1, 0.8)],
    MORNING: [(50, 60, 1, 0.7), (50, 70, 0, 0.6)],
    LATER: [],
    WOOD: [(10, 20, 0, 0.9)],
}
OWLS = LabelOptions(only=["owl"])


@pytest.fixture(autouse=True)
def probabilities(in_scratch_folder):
    tracks = np.zeros((len(EVENTS), 430, 2), np.float32)
    for track, events in zip(tracks, EVENTS.values(), strict=True):
        for first, stop, label, score in events:
            track[first:stop, label] = score
    info = ProbabilitiesInfo(
        hop=HOP,
        classes=("bat", "owl"),
        tracks=(TrackKey(1, "main", "activity"),),
        recordings=tuple(Recording(name, name, duration=Fraction(30)) for name in EVENTS),
        detection=(DetectionSettings(),),
        detection_index=dict.fromkeys(EVENTS, 0),
    )
    none = EventTable.of({})
    write_probabilities(Path("p.h5"), lambda _: tracks, info=info, references=none, digest="0")


def counts(*by, **options):
    table = summarize("p.h5", by=by, label_options=OWLS, **options)
    return (
        table.iloc[:, : len(by)]
        .assign(n=table["count"], s=table["recorded_seconds"])
        .values.tolist()
    )


def test_a_night_runs_from_noon_to_noon():
    assert counts("site", "night") == [
        ["bog", "2026-04-12", 3, 60],
        ["bog", "2026-04-14", 0, 10],
        ["bog", "2026-04-15", 0, 20],
        ["wood", "2026-04-12", 0, 30],
    ]
    assert counts("night", "day")[:2] == [
        ["2026-04-12", "2026-04-12", 2, 60],
        ["2026-04-12", "2026-04-13", 1, 30],
    ]


def test_periods():
    assert counts("15min")[:2] == [["2026-04-12 22:00", 2, 10], ["2026-04-12 22:15", 0, 20]]
    assert counts("3nights") == [["2026-04-12", 3, 100], ["2026-04-15", 0, 20]]
    assert counts("2d") == [["2026-04-12", 3, 90], ["2026-04-14", 0, 30]]
    for by, message in ("7min", "divides a day"), ("nihgt", "'night'"), (["1h", "2h"], "two"):
        with pytest.raises(UsageError, match=message):
            summarize("p.h5", by=by)


def test_a_history_is_empty_where_nothing_was_recorded():
    summarize("p.h5", history=True, label_options=OWLS, output="history.csv")
    assert Path("history.csv").read_text().splitlines() == [
        "site,event_label,2026-04-12,2026-04-13,2026-04-14,2026-04-15",
        "bog,owl,1,,0,0",
        "wood,owl,0,,,",
    ]


def test_the_picture_has_a_panel_for_each_class_and_site():
    summarize("p.h5", by=["site", "night"], plot="activity.svg")
    picture = Path("activity.svg").read_text()
    assert "owl at bog (3)" in picture
    assert "bat at wood (1)" in picture


def test_verdicts_remove_correct_and_add_events():
    rows = [
        "filename,onset,offset,event_label,status,score",
        f"{EVENING},0.0698,1.0476,owl,unsure,0.9",
        f"{EVENING},8,9,owl,present,0.8",  # The edges were dragged in.
        f"{EVENING},8.1,9,owl,present,0.5",  # Another round had the same call.
        f"{WOOD},0.698,1.397,bat,absent,0.9",
        f"{WOOD},0.698,1.397,owl,present,0.9",
        f"{MORNING},3.5,3.6,bat,absent,0.3",  # This says little of the longer detection.
        "elsewhere.wav,1,2,frog,present,0.9",
    ]
    Path("verdicts.csv").write_text("\n".join(rows))
    save_detections("p.h5", "checked.tsv", verdicts="verdicts.csv")
    found = [(n, e.label, round(e.onset, 1)) for n, e in sedtool.read_events("checked.tsv")]
    assert found == [
        (EVENING, "owl", 8.1),
        (MORNING, "bat", 3.5),
        (MORNING, "owl", 3.5),
        (WOOD, "owl", 0.7),
    ]
    table = summarize("p.h5", verdicts="verdicts.csv")
    assert table[["count", "confirmed"]].values.tolist() == [[1, 0], [3, 2]]
    assert summarize("checked.tsv")["confirmed"].tolist() == [0, 2]
    assert summarize("p.h5", verdicts="verdicts.csv", confirmed=True)["count"].tolist() == [0, 2]

    save_detections("p.h5", "events.tsv")
    renamed = LabelOptions(rename={"bat": "owl"})
    merged = summarize("events.tsv", verdicts="verdicts.csv", label_options=renamed)
    assert merged["count"].tolist() == [4]


def test_detect_adds_the_clock_and_picks_classes():
    save_detections("p.h5", "bats.csv", only=["bat"], clock=True, site=True)
    rows = [line.split(",")[3:] for line in Path("bats.csv").read_text().splitlines()]
    assert [row for row in rows if row[0]] == [
        ["event_label", "score", "site", "clock_time"],
        ["bat", "0.6", "bog", "2026-04-13 05:00:03.492"],
        ["bat", "0.9", "wood", "2026-04-12 23:00:00.698"],
    ]
    assert sedtool.read_events("bats.csv").recordings == tuple(EVENTS)
    with pytest.raises(UsageError, match="did you mean 'bat'"):
        save_detections("p.h5", "bats.csv", ignore=["bats"])


def test_only_a_terminal_gets_rounded_and_aligned_tables(capsys, monkeypatch):
    save_detections("p.h5", "events.tsv")
    assert list(sedtool.read_events("events.tsv")) == list(sedtool.detect("p.h5"))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    save_detections("p.h5", None)
    assert capsys.readouterr().out.splitlines()[:3] == [
        "filename                    onset  offset  event_label  score",
        "a/bog/20260412_221450.wav    0.07    1.05  owl           0.90",
        "a/bog/20260412_221450.wav    6.98   13.97  owl           0.80",
    ]
    summarize("p.h5", label_options=OWLS, output="-")
    assert capsys.readouterr().out.splitlines() == [
        "event_label  count  active_seconds  recorded_seconds  active_share  count_per_hour",
        "owl              3            8.66             120.0        0.0722           90.00",
    ]
