import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sedtool import InputError, LabelOptions, UsageError, levels, summarize
from tests.support import run

NAME = "20260412_001455.wav"  # A quarter of an hour ends 5 s in.
HEADER = "filename,onset,offset,event_label,note\n"


@pytest.fixture(autouse=True)
def street(in_scratch_folder):
    """Ten seconds of 1 kHz at -40 dBFS, but for -20 dBFS from 3 to 4 s."""
    tone = np.sin(2 * np.pi * np.arange(80_000) / 8)
    Path("audio").mkdir()
    soundfile.write(f"audio/{NAME}", tone * np.repeat([0.01] * 3 + [0.1] + [0.01] * 6, 8000), 8000)
    soundfile.write("tone.wav", tone * 0.05, 8000)


def write(*rows):
    Path("events.csv").write_text(HEADER + "".join(f"{NAME},{row}\n" for row in rows))


def test_levels_are_added_to_the_columns_that_were_there():
    write("0,2,car,=far", "3,4,car,-3")
    table = Path("events.csv").read_text()
    lines = run("levels", "--audio", "audio", "--calibration", "100", stdin=table).stdout
    header, *rows = (line.split("\t")[4:] for line in lines.splitlines())
    assert header == ["note", "laeq", "lafmax", "sel", "level_unit", "clipped", "channel"]
    assert [[row[0], *row[4:6]] for row in rows] == [
        ["'=far", "dB SPL", "0"],
        ["-3", "dB SPL", "0"],
    ]
    found = np.array([row[1:4] for row in rows], float)
    assert found == pytest.approx(np.array([[60, 60, 63], [80, 80, 80]]), abs=0.05)


def test_a_calibrator_or_else_dbfs(caplog):
    write("3,4,car,")
    found = levels("events.csv", audio="audio", calibrator="tone.wav")
    assert found.extra["laeq"] == pytest.approx([94 + 6.02], abs=0.03)
    levels("events.csv", audio="audio", output="levels.jsonl")
    row = json.loads(Path("levels.jsonl").read_text())
    assert (round(row["laeq"]), row["level_unit"]) == (-20, "dBFS")
    assert "dBFS, not sound pressure levels" in caplog.text
    assert summarize("levels.jsonl", audio=["audio"])["level_unit"].tolist() == ["dBFS"]


def test_overlaps_count_once_and_energy_stays_in_its_period(caplog):
    write("0,4,car,", "3,8,lorry,")
    levels("events.csv", audio="audio", calibration=100, output="levels.tsv")
    traffic = LabelOptions(rename={"car": "lorry"})
    table = summarize("levels.tsv", by="15min", audio=["audio"], label_options=traffic)
    # Of 5 s: 4 s at 60 dB and 1 s at 80 dB, and then 3 s at 60 dB.
    energy = np.array([4e6 + 1e8, 3e6])
    assert table["sel"].tolist() == pytest.approx(10 * np.log10(energy), abs=0.03)
    assert table["laeq"].tolist() == pytest.approx(10 * np.log10(energy / 5), abs=0.03)
    assert table["lafmax"].tolist() == pytest.approx([80, 60.1], abs=0.1)
    assert "taken to be steady" not in caplog.text
    summarize("levels.tsv", by="15min", label_options=traffic)
    assert "taken to be steady" in caplog.text


def test_units_are_not_mixed():
    write("0,2,car,")
    levels("events.csv", audio="audio", output="one.tsv")
    levels("events.csv", audio="audio", calibration=100, output="two.tsv")
    Path("two.tsv").write_text(Path("two.tsv").read_text().replace(NAME, "other.wav"))
    with pytest.raises(InputError, match="not all in one unit"):
        summarize(["one.tsv", "two.tsv"])


@pytest.mark.parametrize(
    ("row", "options", "error", "message"),
    [
        ("0,2,car,", {"audio": None}, InputError, "no audio is found"),
        ("20,22,car,", {}, InputError, "lasts 10 s"),
        ("0,2,car,", {"calibration": -26}, UsageError, "give a sound pressure level"),
        ("0,2,car,", {"calibration": 90, "calibrator": "tone.wav"}, UsageError, "exclude"),
        ("0,2,car,", {"format": "raven"}, UsageError, "no room"),
    ],
)
def test_bad_input(row, options, error, message):
    write(row)
    with pytest.raises(error, match=message):
        levels("events.csv", **{"audio": "audio"} | options)


def test_a_table_without_events():
    write(",,,")
    levels("events.csv", audio="audio", output="levels.tsv")
    assert summarize("levels.tsv", audio=["audio"])["recorded_seconds"].tolist() == [10]
