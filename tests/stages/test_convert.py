import csv
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sedtool import Event, EventTable, convert, read_events, save_events
from tests.support import run


def test_a_spreadsheet_goes_through_a_pipe_to_audacity_and_back(tmp_path):
    sheet = (
        "\ufeffSurvey\r\nFile;Start;End;Species\r\na.wav;0:01,5;0:02,25;Tawny owl\r\nb.wav;;;\r\n"
    )
    options = ["--rename", "tawny owl=owl", "--format", "audacity", "-o", "out"]
    run("convert", *options, stdin=sheet, cwd=tmp_path)
    assert (tmp_path / "out" / "a.txt").read_text() == "1.5\t2.25\towl\n"

    run("convert", "-o", "all.csv", stdin="out/a.txt\nout/b.txt\n", cwd=tmp_path)
    table = "filename,onset,offset,event_label\na,1.5,2.25,owl\nb,,,\n"
    assert (tmp_path / "all.csv").read_text() == table

    refused = run("convert", "all.csv", "-o", "all.csv", cwd=tmp_path, status=2)
    assert "is also an input" in refused.stderr
    assert (tmp_path / "all.csv").read_text() == table


TABLE = """filename,onset,offset,event_label,low_hz,high_hz,status,fold
a.wav,0.5,1.0,owl,2000.0,7000.0,present,1
a.wav,1.0,1.5,owl,,,absent,1
-quiet.wav,,,,,,,2
b.wav,0.25,0.5,frog,,,present,2
b.wav,0.5,0.75,owl,,,unsure,2
"""


def test_bounds_statuses_and_folds_are_kept():
    Path("in.csv").write_text(TABLE)
    convert("in.csv", output="a.jsonl")
    convert("a.jsonl", output="out.csv")
    assert Path("out.csv").read_text() == TABLE.replace("-quiet", "'-quiet")


@pytest.mark.parametrize("format", ["raven", "audacity"])
def test_boxes_keep_their_bounds_and_only_events_are_written(format):
    Path("in.csv").write_text(TABLE)
    convert("in.csv", output="out", format=format)
    box = Event(0.5, 1, "owl", low_hz=2000, high_hz=7000)
    assert [event for _, event in read_events("out")] == [box, Event(0.25, 0.5, "frog")]


def test_desed_has_four_columns_and_exact_names():
    Path("in.csv").write_text(TABLE)
    convert("in.csv", output="out.tsv", format="desed")
    assert Path("out.tsv").read_text().replace("\t", ",").splitlines() == [
        "filename,onset,offset,event_label",
        "a.wav,0.5,1.0,owl",
        "-quiet.wav,,,",
        "b.wav,0.25,0.5,frog",
    ]


@pytest.mark.parametrize(("labels", "audio"), [("rec/in.csv", None), ("in.csv", "rec")])
def test_a_raven_table_counts_along_its_recordings(tmp_path, labels, audio):
    Path("rec").mkdir()
    for name, seconds in ("a", 2), ("-quiet", 5), ("b", 1):
        soundfile.write(f"rec/{name}.wav", np.zeros(8000 * seconds), 8000)
    Path(labels).write_text(TABLE)
    convert(labels, output="all.selections.txt", audio=audio)
    rows = csv.DictReader(Path("all.selections.txt").read_text().splitlines(), delimiter="\t")
    assert [(r["Begin Time (s)"], r["File Offset (s)"], Path(r["Begin Path"])) for r in rows] == [
        ("0.5", "0.5", tmp_path / "rec/a.wav"),
        ("2.25", "0.25", tmp_path / "rec/b.wav"),
    ]
    assert read_events("all.selections.txt").offset.tolist() == [1, 0.5]


def test_a_file_name_that_is_not_utf8_survives():
    name = os.fsdecode(b"caf\xe9.wav")
    save_events(EventTable.of({name: [Event(0, 1, "owl")]}), "a.tsv")
    assert read_events("a.tsv").recordings == (name,)
