"""Every column is accounted for, or the reader says what it did."""

import random
from pathlib import Path

import pytest

from sedtool import Event, EventTable, InputError, LabelOptions, UsageError, read_events
from sedtool.io.annotations import read_label_files
from sedtool.io.annotations.plausibility import check_plausible
from tests.io.annotations.tables import events_by_recording


def random_columns(chance):
    onsets = [round(chance.uniform(0, 50), 2) for _ in range(4)]
    lengths = [round(chance.uniform(0.1, 9), 2) for _ in onsets]
    return {
        "filename": ["a.wav", "a.wav", "b.wav", "c.wav"],
        "video_id": ["north", "north", "south", "west"],
        "onset": onsets,
        "offset": [round(a + b, 2) for a, b in zip(onsets, lengths, strict=True)],
        "duration": lengths,
        "label": ["owl", "frog", "owl", "wren"],
        "species": ["Strix", "Rana", "Strix", "Troglodytes"],
        "notes": ["far", "", "near", ""],
        "confidence": [0.2, 0.9, 0.7, 0.4],
        "channel": [1, 2, 1, 1],
        "level": [61.5, 48.25, 70.0, 55.5],
    }


def changed(chance, order, spare):
    order, change = list(order), chance.choice(["add", "drop", "swap"])
    if change == "add":
        order.insert(chance.randint(0, len(order)), chance.choice(spare))
    elif change == "drop":
        order.pop(chance.randrange(len(order)))
    else:
        one, other = chance.sample(range(len(order)), 2)
        order[one], order[other] = order[other], order[one]
    return order


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(("name", "delimiter"), [("x.txt", "\t"), ("x.csv", ",")])
def test_adding_dropping_or_swapping_a_column_never_changes_the_events_in_silence(
    caplog, header, name, delimiter
):
    chance, outcomes = random.Random(0), set()

    def read(columns, order):
        rows = [order] * header + list(zip(*(columns[key] for key in order), strict=True))
        Path(name).write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows))
        caplog.clear()
        return [(n, e.onset, e.offset, e.label) for n, e in read_label_files(name).events]

    for _ in range(300):
        columns = random_columns(chance)
        order = ["filename", "onset", "offset", "label"][chance.randrange(2) :]
        if header:
            order += chance.sample(["duration", "notes", "channel"], chance.randint(0, 3))
        before, usual = read(columns, order), caplog.messages
        after = changed(chance, order, [key for key in columns if key not in order])
        try:
            found = read(columns, after)
        except InputError:
            outcomes.add("refused")
            continue
        # A column that names recordings is meant to change the names, and nothing else.
        naming = {"filename"} if header else {"filename", "video_id", "species"}
        skip = int(bool(naming & (set(order) ^ set(after))))
        same = [row[skip:] for row in found] == [row[skip:] for row in before]
        assert same or caplog.messages != usual, (order, after)
        outcomes.add("same" if same else "mentioned")
    assert outcomes == {"refused", "same", "mentioned"}


@pytest.mark.parametrize(
    "row",
    [
        "0.5,2,hoot,owl",
        "a.wav,0.5,2,hoot,owl",
        "owl,0.5,2",
        "a 0.5 2 1.5 owl",
        "a.wav,0.5,2,1.5,owl",
        "0.5,2,owl,7",
    ],
)
def test_no_column_without_a_header_is_dropped_unexplained(read, row):
    with pytest.raises(InputError, match="--column ROLE=NUMBER"):
        read(row)


def test_columns_go_by_number_with_or_without_a_header(read, caplog):
    columns = {"label": "1", "onset": "2", "duration": "4"}
    rows = "owl,0.5,x,2,a.wav\n"
    for text in (rows, "Survey\n" + rows, "Art,Beginn,Wer,Dauer,Datei\n" + rows):
        assert read(text, columns=columns) == {"a.wav": [(0.5, 2.5, "owl")]}
    assert "are left out: 3" in caplog.text
    with pytest.raises(InputError, match="the columns 1 to 5"):
        read(rows, columns={"onset": "9"})


def test_an_unknown_header_is_not_asked_for_again(read):
    with pytest.raises(InputError, match="none of the columns 'Art', 'Beginn', 'Ende', 'Datei'"):
        read("Art,Beginn,Ende,Datei\nowl,1,2,a.wav\n")


@pytest.mark.parametrize("header", ["", "start\tend\tlabel\n"])
@pytest.mark.parametrize(("unit", "times"), [("ms", "500\t1250"), ("samples:8000", "4000\t10000")])
def test_times_in_other_units(read, header, unit, times):
    assert read(f"{header}{times}\towl\n", "a.txt", time_unit=unit) == {"a": [(0.5, 1.25, "owl")]}


def test_samples_need_their_rate(read):
    text = "onset_sample,offset_sample,label\n4000,10000,owl\n"
    with pytest.raises(InputError, match="--time-unit samples:"):
        read(text)
    with pytest.raises(UsageError, match="samples with their rate"):
        read(text, time_unit="samples")
    assert read(text, time_unit="samples:8000") == {"labels": [(0.5, 1.25, "owl")]}


def test_radians_and_kilohertz_are_converted():
    header = "start,end,label,azimuth (rad),elevation_rad,Low Freq (kHz),high_hz\n"
    Path("a.csv").write_text(header + "0,1,bat,-1.5707963268,0.5235987756,38.5,\n")
    assert list(read_events("a.csv")) == [("a", Event(0, 1, "bat", None, -90, 30, 38_500))]


def test_absent_and_unsure_rows_are_no_events_and_share_the_class_options():
    header = "filename,onset,offset,event_label,status\n"
    rows = "a.wav,0,1,Owl,\na.wav,2,3,owl,Absent\nb.wav,4,5,owl,unsure\nb.wav,6,7,rain,absent\n"
    Path("a.csv").write_text(header + rows)
    options = LabelOptions(rename={"owl": "bird"}, ignore=["rain"])
    tables = read_label_files("a.csv", options=options).by_status()
    assert {status: events_by_recording(table) for status, table in tables.items()} == {
        "present": {"a.wav": [(0, 1, "bird")], "b.wav": []},
        "absent": {"a.wav": [(2, 3, "bird")], "b.wav": []},
        "unsure": {"a.wav": [], "b.wav": [(4, 5, "bird")]},
    }
    Path("a.csv").write_text(header + "a.wav,0,1,owl,rejected\n")
    with pytest.raises(InputError, match=r":2: the status is 'rejected'"):
        read_events("a.csv")


@pytest.mark.parametrize(
    ("times", "message"),
    [([(0.2, 10905)], "lasts 8 s"), ([(500, 1250)], "--time-unit"), ([(1, 1), (2, 2)], "a length")],
)
def test_implausible_labels_are_refused(times, message):
    events = EventTable.of({"a": [Event(*pair, "owl") for pair in times]})
    with pytest.raises(InputError, match=message):
        check_plausible(events, {"a": 8}, where="labels.tsv")


def test_small_overruns_and_unknown_durations_pass():
    events = {"a": [Event(59.5, 61.2, "phone"), Event(3, 3, "knock")], "b": [Event(0, 999, "x")]}
    check_plausible(EventTable.of(events), {"a": 60}, where="labels.tsv")


def test_recordings_that_are_numbered_by_tape_are_not_merged():
    Path("t.csv").write_text("tape,start,end,label\n101,0,1,dog\n102,0,1,dog\n")
    with pytest.raises(InputError, match="--column filename=tape"):
        read_events("t.csv")
