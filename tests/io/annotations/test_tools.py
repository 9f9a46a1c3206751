"""What ELAN, Label Studio, Kaleidoscope, BirdNET and Excel write."""

import csv
import io
import json
from datetime import time, timedelta
from pathlib import Path

import pytest

from sedtool import Event, InputError, read_events
from sedtool.io.annotations import read_label_files


def tabs(text):
    return text.replace("|", "\t")


# 61.2 s to 62.4 s
SPELLINGS = {
    "hh:mm:ss.ms": ("00:01:01.200", "00:01:02.400", "00:00:01.200"),
    "ss.msec": ("61.2", "62.4", "1.2"),
    "msec": ("61200", "62400", "1200"),
    "PAL": ("00:01:01:05", "00:01:02:10", "00:00:01:05"),
}
CHOICES = [
    [name for bit, name in enumerate(SPELLINGS) if number >> bit & 1] for number in range(1, 16)
]


@pytest.mark.parametrize("spellings", CHOICES, ids="+".join)
@pytest.mark.parametrize("fields", [2, 3], ids=["no duration", "duration"])
def test_elan_exports_in_every_spelling(read, spellings, fields):
    times = "|".join(SPELLINGS[name][field] for field in range(fields) for name in spellings)
    titles = ("Begin Time", "End Time", "Duration")[:fields]
    header = "|".join(f"{title} - {name}" for title in titles for name in spellings)
    title = '"#file:///pond.wav -- offset: 0, duration: 00:02:00.000 / 120.000 / 120000"\n\n'
    expected = {"a": [(61.2, 62.4, "7")]}
    assert read(tabs(f"{title}{header}|frogs\n{times}|7\n"), "a.txt") == expected
    rows = tabs(f"{title}frogs||{times}|7\n")
    if spellings == ["PAL"]:
        with pytest.raises(InputError, match="frame rate"):
            read(rows, "a.txt")
    else:
        assert read(rows, "a.txt") == expected


def test_elan_exports_of_several_tiers_and_files(read):
    rows = tabs("frogs|Ann|0.5|1.0|0.5|croak|a.eaf\nbirds|Ann|2.0|3.0|1.0|chirp|b.eaf\n")
    assert read(rows) == {"a": [(0.5, 1, "croak")], "b": [(2, 3, "chirp")]}
    assert read(rows, tiers=["birds"], columns={"label": "tier"}) == {"b": [(2, 3, "birds")]}
    wide = tabs("Begin Time - msec|End Time - msec|frogs|birds\n500|1000|croak|\n0|20||chirp\n")
    assert read(wide) == {"labels": [(0.5, 1, "croak"), (0, 0.02, "chirp")]}
    assert read(wide, columns={"label": "frogs"}) == {"labels": [(0.5, 1, "croak")]}


@pytest.mark.parametrize("times", ["500.0|1250.0|750.0", "5|12|7"])
def test_elan_times_that_a_spreadsheet_has_respelt_need_their_unit(read, times):
    with pytest.raises(InputError, match="--time-unit s or ms"):
        read(tabs(f"frogs||{times}|croak\n"))


def test_ntsc_time_codes_drop_frames(read):
    text = tabs("Begin Time - NTSC|End Time - NTSC|frogs\n00:01:00:02|00:10:00:00|x\n")
    assert read(text) == {"labels": [(60.06, 599.999, "x")]}  # Frames 1,800 and 17,982.


EAF = """<ANNOTATION_DOCUMENT><HEADER>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/a/night%201.wav" TIME_ORIGIN="1000"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="500"/>
<TIME_SLOT TIME_SLOT_ID="2" TIME_VALUE="900"/></TIME_ORDER>
<TIER TIER_ID="calls"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="1"
TIME_SLOT_REF2="2"><ANNOTATION_VALUE>hoot</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
</TIER><TIER TIER_ID="species" PARENT_REF="calls"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="b"
ANNOTATION_REF="a"><ANNOTATION_VALUE>owl</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""


def test_eaf_follows_its_media_and_its_parent_tiers(read):
    assert read(EAF, "ann.eaf", tiers=["species"]) == {"night 1.wav": [(1.5, 1.9, "owl")]}
    with pytest.raises(InputError, match="without times"):
        read(EAF.replace('TIME_VALUE="900"', ""), "ann.eaf")
    with pytest.raises(InputError, match="is no ELAN file"):
        read(EAF[:-30], "ann.eaf")


REGION = {"start": 0.5, "end": 2, "channel": 0, "labels": ["owl", "rain"]}
UPLOAD, LOCAL = "/data/upload/3/0d93a737-a-1.wav", "/data/local-files/?d=north/b%20c.wav"
STUDIO = {"a-1.wav": [(0.5, 2, "owl"), (0.5, 2, "rain")], "north/b c.wav": []}


def task(audio, *annotations):
    return {"id": 1, "annotations": annotations, "data": {"audio": audio}}


def annotation(*values, **facts):
    return {"result": [{"value": value} for value in values], **facts}


def test_label_studio_json(read):
    comment = {"start": 0.5, "end": 2, "text": ["faint"]}
    tasks = [
        task(UPLOAD, annotation(REGION, comment, {"choices": ["good"]})),
        task(LOCAL, annotation()),
        task("skipped.wav", annotation(was_cancelled=True)),
        task("open.wav"),
    ]
    assert read(json.dumps(tasks, indent=2), "export.json") == STUDIO


def test_label_studio_json_min_and_csv(read):
    rows = [
        {"annotation_id": 1, "annotator": 1, "audio": UPLOAD, "label": [REGION], "lead_time": 3},
        {"annotation_id": 2, "annotator": 1, "audio": LOCAL, "lead_time": 1},
    ]
    assert read(json.dumps(rows), "export.json") == STUDIO
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows([rows[0] | {"label": json.dumps([REGION])}, rows[1]])
    assert read(text.getvalue()) == STUDIO


def test_label_studio_annotators_are_never_joined(read):
    text = json.dumps(
        [task("a.wav", annotation(REGION, completed_by=1), annotation(completed_by=2))]
    )
    with pytest.raises(InputError, match="annotators 1, 2; choose one with --tier"):
        read(text, "export.json")
    assert read(text, "export.json", tiers=["2"]) == {"a.wav": []}


def test_kaleidoscope_prefers_manual_ids_and_its_distance_is_no_score(read, tmp_path):
    text = "INDIR,FOLDER,IN FILE*,OFFSET,DURATION,Fmin,TOP1MATCH*,TOP1DIST,TOP2MATCH,MANUAL ID\n"
    text += "D:,,a.wav,0,1,900,owl,0.3,frog,\nD:,,a.wav,2,1,900,owl,1.2,frog,dove\n"
    assert read(text) == {"a.wav": [(0, 1, "owl"), (2, 3, "dove")]}
    events = read_events(tmp_path / "labels.csv")
    assert (events.score, events.low_hz) == (None, None)


def test_kaleidoscopes_measurements_of_bat_pulses_are_no_times(read):
    text = "FOLDER,IN FILE,OFFSET,DURATION,OUT FILE FS,TIME,AUTO ID*,Dur,Fmax,Fmin,MANUAL ID\n"
    text += "n,a.wav,1,4.5,a_000.wav,21:10:00,PIPPIP,5.2,61.3,45.1,\n"
    assert read(text) == {"n/a.wav": [(1, 5.5, "PIPPIP")]}


def test_minutes_that_excel_has_taken_for_hours_are_pointed_out(read, caplog):
    read(workbook(calls=[["Start", "End", "Species"], [time(1, 5), time(1, 9), "owl"]]), "a.xlsx")
    assert "whole minutes" in caplog.text


BIRDNET = {
    "a.BirdNET.results.csv": "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
    "0,3,Tyto alba,Barn Owl,0.3,n/a.wav\n",
    "a.BirdNET.results.r.csv": "filepath,start,end,scientific_name,common_name,confidence,lat\n"
    "n/a.wav,0,3,Tyto alba,Barn Owl,0.3,-1\n",
    "a.BirdNET.results.kaleidoscope.csv": "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,"
    "common_name,confidence\n/d,n,a.wav,0,3,Tyto alba,Barn Owl,0.3\n",
    "a.BirdNET.results.txt": "0\t3\tTyto alba, Barn Owl\t0.3\n",
}


def test_each_form_of_birdnet_gives_the_same_and_together_they_count_once():
    expected = [Event(0, 3, "Barn Owl", 0.3)]
    for name, text in BIRDNET.items():
        Path(name).write_text(text)
        assert [event for _, event in read_label_files(name).events] == expected
    Path("BirdNET_CombinedTable.csv").write_text(BIRDNET["a.BirdNET.results.csv"])
    Path("BirdNET_SelectionTable.list.txt").write_text("n/a.wav\n")
    assert list(read_label_files(".").events) == [("n/a.wav", *expected)]


@pytest.mark.parametrize(("column", "events"), [("confidence", 1), ("score", 2)])
def test_soft_labels_are_thresholded_and_a_detectors_scores_are_not(column, events):
    rows = f"filename|onset|offset|event_label|{column}\na.wav|0|1|car|0.5\na.wav|1|2|car|0.6\n"
    Path("a.tsv").write_text(tabs(rows))
    assert len(read_label_files("a.tsv").events) == events
    assert len(read_label_files("a.tsv", estimate=True).events) == 2


def test_a_slip_in_a_few_shot_table_does_not_turn_its_marks_into_classes(read):
    with pytest.raises(InputError, match=":2: 'PSO' is not POS, NEG or UNK"):
        read("Audiofilename,Starttime,Endtime,Q\na.wav,0,1,PSO\na.wav,2,3,UNK\n")
    assert read("start,end,call\n0,1,UNK\n2,3,hoot\n") == {
        "labels": [(0, 1, "UNK"), (2, 3, "hoot")]
    }


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_workbook_gives_its_sheet_of_events(read):
    header = ["File", "Start", "End", "Species"]
    calls = [["Survey"], [], header, ["a.wav", 1.234, timedelta(seconds=62.5), 7], ["b.wav"]]
    expected = {"a.wav": [(1.234, 62.5, "7")], "b.wav": []}
    assert read(workbook(sites=[["north", 3]], calls=calls), "a.xlsx") == expected
    two = workbook(april=calls, may=[header])
    with pytest.raises(InputError, match="--tier 'april'"):
        read(two, "a.xlsx")
    assert read(two, "a.xlsx", tiers=["april"]) == expected
