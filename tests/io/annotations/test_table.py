import csv

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sedtool import InputError, SedtoolError, UsageError, read_events
from tests.support import SHARED, needs_shared

HEADER = "filename,onset,offset,event_label\n"
BODY = "a.wav,0.25,61.5,dog bark\nquiet.wav,,,\nb.wav,2,1234.75,NA\n"
CLEAN = {"a.wav": [(0.25, 61.5, "dog bark")], "quiet.wav": [], "b.wav": [(2, 1234.75, "NA")]}
EUROPEAN = (HEADER + BODY).replace(",", ";").replace("0.", "0,").replace("1.", "1,")
EUROPEAN = EUROPEAN.replace("4.", "4,")

SAVED_AS = {
    "clean": HEADER + BODY,
    "tabs in a .csv": (HEADER + BODY).replace(",", "\t"),
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\N{NO-BREAK SPACE}234"),
    "thousands commas": HEADER + BODY.replace("1234.75", '"1,234.75"'),
    "byte-order mark": "\ufeff" + HEADER + BODY,
    "CRLF": (HEADER + BODY).replace("\n", "\r\n"),
    "CR": (HEADER + BODY).replace("\n", "\r"),
    "no final newline": HEADER + BODY.rstrip(),
    "common names": "File Name, START ,End,Label\n" + BODY,
    "units in names": "Recording,Start Time (s),end_time_sec,Species\n" + BODY,
    "units in a row": HEADER + ",s,s,\n" + BODY,
    "units in cells": HEADER + BODY.replace("0.25", "0.25 s"),
    "title": "Survey 2026, site 3,,,\n\nsep=,\n" + HEADER + BODY,
    "blank rows": HEADER + "\n,,,\n" + BODY.replace("\n", "\n  \n") + ",,,\n",
    "comment and rule": HEADER + "# checked, twice\n---,---,---,---\n" + BODY,
    "totals": HEADER + BODY + "Total,2.25,1296.25,\n,,,\n",
    "minutes": HEADER + "a.wav,0:00.25,01:01.5,dog bark\nquiet.wav\nb.wav,00:02,0:20:34.75,NA\n",
    "milliseconds": "file,start (ms),end (ms),class\n"
    "a.wav,250,61500,dog bark\nquiet.wav,NA,NA,NA\nb.wav,2000,1234750,NA\n",
    "durations": "file,onset,duration,class\na.wav,0.25,61.25,dog bark\nquiet.wav\n"
    "b.wav,2,1232.75,NA\n",
    "all quoted": "\n".join(
        ",".join(f'"{cell}"' for cell in line.split(",")) for line in (HEADER + BODY).splitlines()
    ),
    "other order, an index and notes": ",event_label,onset,offset,filename,notes\n"
    '0,dog bark,0.25,61.5,a.wav,"far, faint\nand short"\n1,,,,quiet.wav,\n2,NA,2,1234.75,b.wav,\n',
    "padded": HEADER + BODY.replace(",", " , "),
    "joined with cat": HEADER + BODY.replace("b.wav", HEADER + "b.wav"),
    "unknown names for file and label": "Datei,Start,End,Tier\n" + BODY,
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_as_people_save_it_gives_the_clean_result(read, text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a.wav,3,2,dog\n", r":2: the offset 2.0 is before the onset 3.0"),
        (HEADER + "a.wav,-1,2,dog\n", r":2: the onset -1.0 is negative"),
        (HEADER + "a.wav,1,2,dog\na.wav,soon,2,dog\n", r":3: the times are 'soon' and '2'"),
        (HEADER + "a.wav,1,inf,dog\n", r":2: the times are"),
        (HEADER + "a.wav,1:75,2:00,dog\n", r":2: the times are"),
        (HEADER + "a.wav,,,dog\n", r":2: 'dog' has no onset"),
        (HEADER + "a.wav,1,2,dog\n,3,4,dog\n", r":3: the event has no file name"),
        (HEADER + "a.wav,1,5,2,5,dog\n", r":2: the row has more cells"),
        (HEADER + 'a.wav,1,2,"dog\na.wav,3,4,cat"\n', r":2: a quote is not closed"),
        (HEADER + "a.wav,1,2,#NAME?\n", r"a spreadsheet has left #NAME\?"),
        ("start,end,label\n#DIV/0!,2,dog\n", r":2: the times are '#DIV/0!'"),
        ("start (samples),end (samples),label\n1,2,dog\n", r"give times in seconds"),
        ("start,end,label,azimuth\n1,2,dog,left\n", r":2: the azimuth is 'left'"),
        ("filename\tevent_labels\na.wav\tDog,Cat\n", r"not timed labels"),
        ("segment_id,start,end,label,present\nx_0,0,0.96,/m/1,NOT_PRESENT\n", r"absent classes"),
        ("", r"is empty"),
        (b"PK\3\4", r"a workbook that is damaged"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("content", "named", "option", "event"),
    [
        ("start\tend\tlabel\n1,250\t2,500\tx\n", "--decimal", {"decimal": ","}, (1.25, 2.5, "x")),
        ("start\tend\tlabel\n1,250\t2,500\tx\n", "--decimal", {"decimal": "."}, (1250, 2500, "x")),
        ("start;end;label\n12,5;1.234;x\n", "--decimal", {"decimal": ","}, (12.5, 1234, "x")),
        (
            "start,end,species,call type\n1,2,owl,hoot\n",
            "--column 'label=species'",
            {"columns": {"label": "Call Type"}},
            (1, 2, "hoot"),
        ),
        (
            "Beginn;Ende;Art\n1;2;Eule\n",
            "--column onset=NAME",
            {"columns": {"onset": "Beginn", "offset": "Ende"}},
            (1, 2, "Eule"),
        ),
        (b"start,end,label\n1,2,caf\xe9", "--encoding", {"encoding": "cp1252"}, (1, 2, "café")),
        ("start,end,label\n1,2,x".encode("utf-16"), "utf-16", {"encoding": "utf-16"}, (1, 2, "x")),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, content, named, option, event):
    with pytest.raises(InputError, match=named):
        read(content)
    assert read(content, **option) == {"labels": [event]}


def test_a_misspelt_column_is_an_error(read):
    with pytest.raises(InputError, match="did you mean 'event_label'"):
        read(HEADER + BODY, columns={"label": "event_lable"})
    with pytest.raises(UsageError, match="did you mean 'onset'"):
        read(HEADER + BODY, columns={"onst": "start"})


def test_labels_stay_text_and_rows_keep_their_order(read):
    labels = ["1", "01", "1.0", "None", "nan", "a, b", "TRUE", "1"]
    rows = "".join(f'{9 - row},10,"{label}"\n' for row, label in enumerate(labels))
    assert [label for *_, label in read("start,end,label\n" + rows)["labels"]] == labels


def test_a_header_alone_means_no_events(read):
    assert read("start,end,label\n", "night.1.csv") == {"night.1": []}
    assert read(HEADER) == {}


def test_a_column_of_folders_tells_equal_names_apart(read):
    found = read("folder,file,start,end,label\nnorth,a.wav,1,2,x\nsouth,a.wav,3,4,x\n")
    assert found == {"north/a.wav": [(1, 2, "x")], "south/a.wav": [(3, 4, "x")]}


def test_dcase_2019_references_give_elevation_first(tmp_path):
    path = tmp_path / "split1_1.csv"
    path.write_text("sound_event_recording,start_time,end_time,ele,azi,dist\nphone,1,3,-20,150,2\n")
    [(name, event)] = read_events(path)
    assert (name, event.label, event.azimuth, event.elevation) == ("split1_1", "phone", 150, -20)


def test_audioset_ids_are_named_by_a_class_map(read, tmp_path):
    names = tmp_path / "mid_to_display_name.tsv"
    names.write_text("/m/05tny_\tBark, yip\n/m/other\tOther\n")
    text = "segment_id\tstart_time_seconds\tend_time_seconds\tlabel\n-a_b_30000\t2\t3\t/m/05tny_\n"
    assert read(text, class_map=names) == {"-a_b_30000": [(2, 3, "Bark, yip")]}


PIECES = ["\t", ",", ";", " ", "\n", '"', "1", "2.5", ":", "-", "a.wav", "dog", "\\", "#", "e", "{"]
STARTS = ["", HEADER, "start\tend\n", "Selection\tBegin Time (s)\tEnd Time (s)\tFile Offset (s)\n"]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    start=st.sampled_from(STARTS),
    pieces=st.lists(st.sampled_from(PIECES), max_size=25),
    suffix=st.sampled_from([".txt", ".txt", ".csv", ".rttm", ".jsonl", ".jams", ".svl"]),
)
def test_any_text_gives_sound_events_or_a_message(read, start, pieces, suffix):
    try:
        found = read(start + "".join(pieces), "any" + suffix)
    except SedtoolError:
        return
    assert all(0 <= onset <= offset for own in found.values() for onset, offset, _ in own)


@needs_shared
def test_real_tables_read_as_the_csv_module_reads_them():
    paths = [
        *SHARED.glob("conformance/*/reference.tsv"),
        *SHARED.glob("conformance/*/estimate.tsv"),
    ]
    assert paths
    for path in paths:
        rows = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
        table = read_events(path)
        assert table.recordings == tuple(dict.fromkeys(row["filename"] for row in rows))
        assert [(name, e.onset, e.offset, e.label) for name, e in table] == [
            (row["filename"], float(row["onset"]), float(row["offset"]), row["event_label"])
            for row in rows
            if row["onset"]
        ]
