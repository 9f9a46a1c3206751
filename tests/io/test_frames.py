"""Frame files, score tables and durations."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedtool import InputError
from sedtool.core.events import Event, EventTable
from sedtool.core.frames import to_frames
from sedtool.io.annotations.document import Document
from sedtool.io.annotations.durations import read_durations
from sedtool.io.annotations.frame_files import CLASSES_2019, read_frames, write_frame_files
from sedtool.io.annotations.score_tables import read_score_tables


def saved(content):
    Path("a.csv").write_bytes(content.encode())
    return [Document("a.csv", "a")]


@pytest.mark.parametrize(
    ("row", "options", "distance"),
    [
        ("7,2,90,-45", {}, None),
        ("\ufeff7, 2, 0, 90, -45\r\n\r\n", {}, None),
        ("7,2,0,0,3,-3", {}, None),
        ("7,2,0,0.0,0.5,-0.5,1.5", {}, 1.5),
        ("7,2,0,90,-45,1.5", {}, 1.5),
        ("7,2,0,90,-45,150", {"reference": True}, 1.5),
        ("7,2,0,90,-45,150", {"reference": True, "layout": "dcase2022"}, 1.5),
    ],
)
def test_every_layout_gives_the_same_source(row, options, distance):
    table = read_frames(saved(row), **options)
    assert (table.frame[0], table.classes[table.label[0]], table.hop) == (7, "2", Fraction(1, 10))
    assert (table.azimuth[0], table.elevation[0]) == pytest.approx((90, -45))
    assert distance == (None if table.distance is None else table.distance[0])


def test_six_ambiguous_fields_need_a_layout():
    documents = saved("0,0,0,0,2,2")
    with pytest.raises(InputError, match="--label-format"):
        read_frames(documents)
    assert read_frames(documents, layout="dcase2022").azimuth[0] == 90
    assert read_frames(documents, layout="dcase2024").azimuth[0] == 0


@pytest.mark.parametrize(
    ("row", "fact"),
    [
        ("1,1,0", "3 fields"),
        ("1,1,nan,0", "'nan' is not a number"),
        ("1,-1,0,0", "-1 is not a class"),
        ("1.5,1,0,0", "1.5 is not a frame"),
        ("1,1,10,150", "the elevation 150 is not from -90 to 90"),
        ("1,1,400,0", "the azimuth 400 is not"),
    ],
)
def test_a_bad_row_is_pointed_out(row, fact):
    with pytest.raises(InputError, match=f"a.csv:2: .*{fact}"):
        read_frames(saved(f"0,1,0,0\n{row}\n"))


@given(st.floats(-180, 180), st.floats(-90, 90), st.sampled_from(CLASSES_2019))
def test_written_directions_are_the_nearest_on_the_challenges_grid(azimuth, elevation, label):
    events = EventTable.of({"x/a.wav": [Event(1, 1.1, label, None, azimuth, elevation)], "b": []})
    write_frame_files([to_frames(events, Fraction(1, 10))], "out", layout="dcase2019", force=True)
    rows = np.loadtxt("out/a.csv", delimiter=",", dtype=int)
    assert rows[:, :2].tolist() == [[frame, CLASSES_2019.index(label)] for frame in range(50, 55)]
    around, up = rows[0, 2:]
    assert around in range(-180, 180, 10)
    assert abs((around - azimuth + 180) % 360 - 180) <= 5 + 1e-9
    assert abs(up - elevation) <= 5 + 1e-9
    assert Path("out/b.csv").read_text() == ""


@pytest.mark.parametrize(
    ("layout", "first_rows"),
    [
        ("dcase2019", ["0,2,-180,70", "0,10,30,-80"]),
        ("dcase2022", ["0,2,0,-180,67", "0,10,0,31,-80"]),
    ],
)
def test_numbered_classes_and_steep_elevations_are_written_as_they_are(layout, first_rows):
    events = [Event(0, 0.2, "10", None, 30.6, -80), Event(0, 0.2, "2", None, 179.9, 67.2)]
    write_frame_files(
        [to_frames(EventTable.of({"a": events}), Fraction(1, 50))], "o", layout=layout
    )
    rows = Path("o/a.csv").read_text().split()
    assert (rows[:2], len(rows)) == (first_rows, 20 if layout == "dcase2019" else 4)


def test_a_range_error_names_its_own_file_and_line():
    Path("b.csv").write_text("0,1,0,20,0,100\n\n1,1,0,20,0,-5\n")
    with pytest.raises(InputError, match=r"b\.csv:3: the distance -5"):
        read_frames([*saved("0,1,0,20,0,100\n"), Document("b.csv", "b")], reference=True)


def test_score_tables_must_be_contiguous():
    with pytest.raises(InputError, match=r"a\.csv:2: this frame"):
        read_score_tables(saved("onset\toffset\tdog\n0\t1\t0.5\n2\t3\t0.5\n"), source="a")


def test_durations_may_repeat_but_not_disagree():
    saved("Filename;Duration\na.wav;9,5\n\na.wav;9,5\nb.wav;1:00\n")
    assert read_durations("a.csv") == {"a.wav": 9.5, "b.wav": 60}
    saved("filename,duration\na.wav,1\na.wav,2\n")
    with pytest.raises(InputError, match=r"a\.csv:3: a\.wav lasts 1"):
        read_durations("a.csv")


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.sampled_from(["", "+"]),
)
def test_scores_are_read_exactly(values, sign):
    rows = [f"{index}\t{index + 1}.0\t{value:{sign}}" for index, value in enumerate(values)]
    output = read_score_tables(saved("\n".join(["onset\toffset\tdog", *rows])), source="a")
    assert output.predictions["a"].activity[:][:, 0].tolist() == values
