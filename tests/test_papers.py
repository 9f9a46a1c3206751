"""The Makefile's tables and figures, on the demo corpora at the smallest scale."""

import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from typer.testing import CliRunner

import sedtool
from sedtool.cli.main import build_app
from sedtool.recipes.loading import load_recipe
from tests.support import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs GNU Make")

JOB = "job"  # Stands for srun.
SMALL = ["EPOCHS=1", "WIDTH=0.04", "DIRECTION_STEP=0.1"]
PAPERS_ROWS = ["ROWS=baseline mbe bin-mbe bin-mul-mbe bin-fft", "PROTOCOLS=training"]
QUICK = {
    "table2": ["SET.crnn=recurrent_layers=0 sequence=64", "SET.baseline=batch=256"],
    "figure4": ["SET=share=0.02"],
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
    data = [f"DATA={folder / 'challenge'}", "RECIPE=hierarchical"]
    cells = 5 * 2 + 1  # Both protocols for the paper's rows, and the default model.
    assert commands(folder, "table2", *data) == {
        "extract": 5,
        "train": cells * 20,
        "predict": cells,
    }
    assert commands(folder, "table4", *data)["train"] == 15 * 4
    words = [word for job in jobs(folder, "table2", "table4", *data, *PAPERS_ROWS) for word in job]
    assert {key for option, key in pairwise(words) if option == "--set"} == {"median=0.54"}


@pytest.mark.parametrize(
    ("answer", "run", "recipe"),
    [
        ("GPU 0: NVIDIA H100", "", "hierarchical"),
        ("No devices were found", "", "hierarchical-small"),
        ("No devices were found", "srun --gres=gpu:1", "hierarchical"),
    ],
)
def test_the_papers_sizes_need_a_gpu(folder, tmp_path, monkeypatch, answer, run, recipe):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {answer}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert f"--recipe {recipe} " in make(folder, "-n", "table4", f"DATA={folder}", f"RUN={run}")


@pytest.mark.parametrize("recipe", ["hierarchical", "hierarchical-small"])
def test_each_job_trains_the_member_that_its_file_is_named_after(folder, recipe):
    members, named = load_recipe(recipe, feature="waveform").members, []
    for job in jobs(folder, "table4", f"RECIPE={recipe}", "FOLDS=1"):
        if job[0] == "train":
            named.append(member := members[int(job[job.index("--member") + 1]) - 1])
            parts = [member.network, f"{member.window * 1000:g}", f"{member.extra_overlap * 100:g}"]
            name = "-".join(parts[: {"long": 1, "doa": 2, "short": 3}[member.network]])
            assert job[-1].endswith(f"/{name}-1-1.h5")
    assert sorted(map(members.index, named)) == list(range(len(members)))


def test_each_prediction_of_2019_is_for_one_fold(folder):
    predictions = [job for job in jobs(folder, "figure4", "FOLDS=2 3") if job[0] == "predict"]
    assert Counter(job[2] for job in predictions) == {"2": 9, "3": 9}
    for job in predictions:
        models = [word for word in job[:-1] if "/hierarchical" in word]
        assert models and all(model.endswith(f"-{job[2]}.h5") for model in models)


def test_class_durations(folder):
    text = make(folder, "-s", "-j2", "table1", "figure1")
    events = sedtool.read_events(folder / "binaural" / "labels.tsv")
    assert f"| Total | {(events.offset - events.onset).sum():.1f} | 5391.9 |" in text
    assert "| Class | Split 1 | Split 2 | Split 3 | Split 4 |" in text
    make(folder, "-q", folder / "out" / "table1.md")
    assert "`array`" in make(folder, "-s", "table1", f"DATA={folder / 'array'}")
    make(folder, "-q", folder / "out" / "table1.md", status=1)


def test_table_2_says_what_it_is_and_is_redone_only_where_stale(folder):
    arguments = ["table2", *SMALL, *QUICK["table2"], *PAPERS_ROWS, f"EVAL={folder / 'challenge'}"]
    text = made(folder, *arguments)
    (row,) = [line.split(" | ") for line in text.splitlines() if line.startswith("| bin-fft |")]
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


def test_table_2_from_stored_energies_has_both_protocols_and_the_default_model(folder):
    data = folder / "arrays"
    data.mkdir()
    rows = ["filename\tonset\toffset\tevent_label\tfold"]
    for number in range(6):
        frames = np.random.default_rng(number).normal(size=(400, 40)).astype(np.float32)
        frames[100:200] += 3
        np.save(data / f"r{number}.npy", frames)
        rows.append(f"r{number}.npy\t2.5\t5\tcar\t{number % 2 + 1}")
    (data / "labels.tsv").write_text("\n".join(rows))
    scale = [*SMALL, *QUICK["table2"], "SET.default=epochs=1 steps=2", "RUNS=1", "FOLDS=1"]
    text = made(folder, "table2", f"DATA={data}", "ARRAY_HOP=1/40", *scale)
    assert "| Features, ER / F | Test fold unseen | Epoch chosen on test | Paper |" in text
    assert re.search(r"\| mbe( \| [\d.]+ / [\d.]+){2} \| 0.55 / 69.3", text)
    assert re.search(r"\| default - mbe \| [-+][\d.]+ \(.+ to .+\) \| - \|", text)
    assert "hop of 0.0250 s" in text and "bin-mbe" not in text


def test_the_results_of_2019(folder):
    text = made(folder, "table4", "figure3", "figure4", *SMALL, *QUICK["figure4"])
    assert "| SED error: equation 2 - a fixed 0.5 | " in text
    for words in "| sedtool |", "| 400 ms |", "| long and prior |", "2 of 12 short", "every 0.1 s":
        assert words in text
    for name in "figure3.png", "figure4.png":
        assert (folder / "out" / name).read_bytes().startswith(b"\x89PNG")
