"""The Makefile's tables and figures, on the demo corpora at the smallest scale."""

import shlex
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from typer.testing import CliRunner

import sedtool
from sedtool.cli.main import build_app
from tests.support import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs GNU Make")

JOB = "job"  # Stands for srun.
SMALL = ["EPOCHS=1", "WIDTH=0.04", "OVERLAPS=5", "DIRECTION_STEP=0.1"]
QUICK = {
    "table2": ["SET.crnn=recurrent_layers=0 sequence=64", "SET.baseline=batch=256"],
    "figure4": ["SET=share=0.02 validate=none"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Four short scenes take the place of each demo corpus."""
    folder = tmp_path_factory.mktemp("papers")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "examples")
        from make_corpus import make_corpus
    for kind in "binaural", "array":
        make_corpus(kind, folder / kind, scenes=4, duration=10, density=60)
    make_corpus("binaural", folder / "challenge", scenes=4, duration=4, seed=1)
    return folder


def make(folder, *arguments, status=0):
    places = [f"VENV={sys.prefix}", "INSTALLED=", f"CORPORA={folder}", f"OUT={folder / 'out'}"]
    command = ["make", "--no-print-directory", "-C", ROOT, *places, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout


def jobs(folder, *arguments):
    """The arguments of each `sedtool` command that make would run."""
    lines = make(folder, "-n", f"RUN={JOB}", *arguments).splitlines()
    assert all(line.startswith(JOB) for line in lines if "-m sedtool" in line)
    return [shlex.split(line)[4:-2] for line in lines if line.startswith(JOB)]


def made(folder, *arguments):
    """The jobs run in this process, where TensorFlow starts once. Make then does the rest."""
    for job in jobs(folder, *arguments):
        done = CliRunner().invoke(build_app(job[0]), job, catch_exceptions=False)
        assert done.exit_code == 0, done.output
    return make(folder, "-s", "-j2", "RUN=false", *arguments)


def commands(folder, *arguments):
    return Counter(job[0] for job in jobs(folder, *arguments))


def test_with_data_the_scale_is_the_papers(folder):
    data = f"DATA={folder / 'challenge'}"
    assert commands(folder, "table2", data) == {"extract": 4, "train": 5 * 5 * 4, "predict": 5}
    assert commands(folder, "table4", data)["train"] == 15 * 4
    assert not any("--set" in job for job in jobs(folder, "table2", "table4", data))


def test_class_durations(folder):
    text = make(folder, "-s", "-j2", "table1", "figure1")
    events = sedtool.read_events(folder / "binaural" / "labels.tsv")
    assert f"| Total | {(events.offset - events.onset).sum():.1f} | 5391.9 |" in text
    assert "| Class | Split 1 | Split 2 | Split 3 | Split 4 |" in text
    make(folder, "-q", folder / "out" / "table1.md")
    assert "`array`" in make(folder, "-s", "table1", f"DATA={folder / 'array'}")
    make(folder, "-q", folder / "out" / "table1.md", status=1)


def test_table_2_says_what_it_is_and_is_redone_only_where_stale(folder):
    arguments = ["table2", *SMALL, *QUICK["table2"], f"EVAL={folder / 'challenge'}"]
    text = made(folder, *arguments)
    (row,) = [line.split(" | ") for line in text.splitlines() if line.startswith("| bin-fft")]
    assert row[2] == "0.55 / 66.9" and all(cell[0].isdigit() for cell in row[1:])
    for words in (
        "not the paper's data",
        "1 of 5 runs",
        "fold 1 of 4",
        "epochs=1",
        "never on the test",
    ):
        assert words in text

    assert not jobs(folder, *arguments)
    assert commands(folder, *arguments, "FOLDS=1 2") == {"train": 5, "predict": 10}
    assert commands(folder, *arguments, "SET.mbe=dropout=0") == {"train": 1, "predict": 2}
    next((folder / "challenge").rglob("*.wav")).touch()
    assert commands(folder, *arguments) == {"extract": 4, "predict": 5}


def test_the_results_of_2019(folder):
    text = made(folder, "table4", "figure3", "figure4", *SMALL, *QUICK["figure4"])
    for words in "| sedtool |", "| 400 ms |", "| long and prior |", "2 of 12 short", "every 0.1 s":
        assert words in text
    for name in "figure3.png", "figure4.png":
        assert (folder / "out" / name).read_bytes().startswith(b"\x89PNG")
