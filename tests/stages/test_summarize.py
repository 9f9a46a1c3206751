import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sedtool import EventTable, InputError, LabelOptions, UsageError, summarize
from sedtool.core.recording import Recording
from sedtool.core.settings import DetectionSettings
from sedtool.io.store.probabilities import ProbabilitiesInfo, TrackKey, write_probabilities
from tests.support import run

LATE, QUIET = "20260412_235950.WAV", "20260414_000000.WAV"
# LATE, 23:59:50 to 00:00:20    |owl---------|  midnight is at 10 s
#                                    |owl--------|      |=frog|
TABLE = f"""filename,onset,offset,event_label
{LATE},4,12,owl
{LATE},8,15,owl
{LATE},20,21,=frog
{QUIET},,,
"""


@pytest.fixture(autouse=True)
def survey(in_scratch_folder):
    Path("events.csv").write_text(TABLE)
    Path("audio").mkdir()
    for name, seconds in ((LATE, 30), (QUIET, 6), ("not analysed.wav", 1)):
        soundfile.write(f"audio/{name}", np.zeros(8000 * seconds), 8000)


def rows(table):
    return table.iloc[:, :-2].to_numpy().tolist()


def test_by_class_overlapping_events_are_active_once(caplog):
    table = summarize("events.csv", audio=["audio"])
    assert rows(table) == [["=frog", 1, 1, 36], ["owl", 2, 11, 36]]
    assert table.iloc[1, -2:].tolist() == pytest.approx([11 / 36, 200])
    assert "(1) are not counted as recorded time" in caplog.text


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("recording", {LATE: [2, 11, 30], QUIET: [0, 0, 6]}),
        ("day", {"2026-04-12": [2, 6, 10], "2026-04-13": [0, 5, 20], "2026-04-14": [0, 0, 6]}),
        ("hour-of-day", {"00:00": [0, 5, 26], "23:00": [2, 6, 10]}),
        (
            "hour",
            {
                "2026-04-12 23:00": [2, 6, 10],
                "2026-04-13 00:00": [0, 5, 20],
                "2026-04-14 00:00": [0, 0, 6],
            },
        ),
    ],
)
def test_only_recorded_periods_have_rows(by, expected):
    table = summarize(
        "events.csv", by=by, audio=["audio"], label_options=LabelOptions(only=["owl"])
    )
    assert rows(table) == [[group, "owl", *values] for group, values in expected.items()]


def test_a_table_of_durations_stands_in_for_the_audio():
    Path("durations.csv").write_text(f"filename,duration\n{LATE},20.5\n{QUIET},6\n")
    table = summarize("events.csv", durations="durations.csv")
    assert rows(table) == [["=frog", 1, 0.5, 26.5], ["owl", 2, 11, 26.5]]
    Path("durations.csv").write_text(f"filename,duration\n{LATE},14\n{QUIET},6\n")
    with pytest.raises(InputError, match="lasts 14 s"):
        summarize("events.csv", durations="durations.csv")


def test_groupings_combine():
    by = "--by", "recording", "--by", "day"
    lines = run("summarize", "events.csv", *by, "--audio", "audio", "--only", "owl").stdout
    assert [line.split("\t")[:6] for line in lines.splitlines()] == [
        ["filename", "day", "event_label", "count", "active_seconds", "recorded_seconds"],
        [LATE, "2026-04-12", "owl", "2", "6", "10"],
        [LATE, "2026-04-13", "owl", "0", "5", "20"],
        [QUIET, "2026-04-14", "owl", "0", "0", "6"],
    ]
    table = summarize("events.csv", by=["day", "hour-of-day"], audio=["audio"])
    assert table.iloc[1, :5].tolist() == ["2026-04-12", "23:00", "owl", 2, 6]


def test_detections_with_a_low_score_count_and_unsure_rows_do_not():
    rows = "a.wav,0,1,owl,0.2,present", "a.wav,2,3,owl,0.9,unsure"
    Path("low.csv").write_text("\n".join(["filename,onset,offset,event_label,score,status", *rows]))
    assert summarize("low.csv")["count"].tolist() == [1]


def test_without_audio_the_recorded_time_is_unknown(caplog):
    table = summarize("events.csv")
    assert table["active_seconds"].tolist() == [1, 11]
    assert table[["recorded_seconds", "active_share", "count_per_hour"]].isna().all(axis=None)
    assert "give --audio" in caplog.text


def test_without_any_event_the_recorded_time_still_shows():
    Path("events.csv").write_text(f"filename,onset,offset\naudio/{QUIET},,\n")
    assert rows(summarize("events.csv", by="day")) == [["2026-04-14", "", 0, 0, 6]]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("night.wav,1,2,owl", {"by": "hour"}, "night.wav: the name has no clock time"),
        ("night.wav,1,2,owl", {"audio": ["audio"]}, "lacks 'night.wav'"),
        (f"{QUIET},1,1e12,owl", {"by": "hour"}, "beyond the limit of a year"),
    ],
)
def test_nothing_is_guessed(row, options, message):
    Path("events.csv").write_text(TABLE + row)
    with pytest.raises(InputError, match=message):
        summarize("events.csv", **options)


def test_probabilities_bring_their_durations_and_silent_classes():
    info = ProbabilitiesInfo(
        hop=Fraction(1),
        classes=("bat", "owl"),
        tracks=(TrackKey(1, "main", "activity"), TrackKey(2, "main", "activity")),
        recordings=(Recording(LATE, LATE, duration=Fraction(4)),),
        detection=(DetectionSettings(),),
        detection_index={LATE: 0},
    )
    scores = np.array([[0, 0.9], [0, 0.6], [0, 0.9], [0, 0]], dtype=np.float32)
    write_probabilities(
        Path("p.h5"), lambda _: [scores], info=info, references=EventTable.of({}), digest="0"
    )
    assert rows(summarize("p.h5", run=1)) == [["bat", 0, 0, 4], ["owl", 1, 3, 4]]
    assert rows(summarize("p.h5", run=2, threshold=0.7))[1] == ["owl", 2, 2, 4]
    with pytest.raises(UsageError, match="--run"):
        summarize("p.h5")
    with pytest.raises(UsageError, match="need probabilities"):
        summarize("events.csv", threshold=0.7)


def test_the_command_prints_a_table_or_json():
    assert run("summarize", "--audio", "audio", stdin=TABLE).stdout.splitlines()[:2] == [
        "event_label\tcount\tactive_seconds\trecorded_seconds\tactive_share\tcount_per_hour",
        "'=frog\t1\t1\t36\t0.02777777778\t100",
    ]
    first = json.loads(run("summarize", "events.csv", "--json").stdout)[0]
    assert (first["event_label"], first["recorded_seconds"]) == ("=frog", None)
