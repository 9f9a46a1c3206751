"""The examples, run as a user runs them, with shorter training."""

import json
import os
import re
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import soundfile

import sedtool
from sedtool.io.datasets import find_dataset
from tests.support import ROOT

EXAMPLES = ROOT / "examples"
QUICK = ("--set", "epochs=3")


def shell(name, *arguments):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", EXAMPLES / name, *arguments]
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_own_labels_and_then_an_archive():
    printed = shell("own_labels.sh", *QUICK)
    assert float(re.search(r"micro +([\d.]+)", printed)[1]) > 0.6
    assert "<audio" in Path("report.html").read_text("utf-8")
    true = sedtool.read_events("corpus/labels.tsv").by_recording()["audio/scene32.wav"]
    found = [event for _, event in sedtool.read_events("events.tsv")]
    heard = [
        any(e.label == own.label and e.onset < own.offset and own.onset < e.offset for e in found)
        for _, own in true
    ]
    assert sum(heard) > len(heard) / 2

    printed = shell("scan_archive.sh")
    assert len(set(re.findall(r"2026-04-12.0\d", printed))) == 6
    assert Path("three-o-clock.png").stat().st_size
    assert 5 <= len(find_dataset(["review"]).events.recordings) <= 10


def test_folders_of_clips():
    printed = shell("folders_of_clips.sh", *QUICK, "--set", "batch=8")
    assert float(re.search(r"tags.*\n.*\nmicro +([\d.]+)", printed)[1]) > 0.6
    true = sedtool.read_events("corpus/labels.tsv").reindex(recordings=["audio/scene32.wav"])
    sedtool.save_events(replace(true, recordings=("new.wav",)), "true.tsv")
    scores = sedtool.evaluate("events.tsv", reference="true.tsv")
    assert scores["segment"]["micro"]["f_measure"] > 0.6


def test_find_from_clips():
    assert len(shell("find_from_clips.sh").splitlines()) == 12  # with the header and the clips
    true = [(Path(name).name, event) for name, event in sedtool.read_events("corpus/labels.tsv")]
    sirens = [(name, event) for name, event in true if event.label == "siren"]
    right = [
        any(n == Path(path).name and e.onset < f.offset and f.onset < e.offset for n, e in sirens)
        for path, f in sedtool.read_events("finds.tsv")
    ]
    assert sum(right) >= 9
    assert len(list(Path("to-hear/siren").glob("*.wav"))) == 10


def test_score_other_system():
    shell("score_other_system.sh")
    # Three of the four events are right, and the fourth has the wrong class.
    assert json.loads(Path("scores.json").read_text())["event"]["micro"]["f_measure"] == 0.75
    assert "children" in Path("report.html").read_text("utf-8")


def test_localize():
    assert "azimuth\televation" in shell("localize.sh", *QUICK)
    assert sedtool.evaluate("fold1.h5")["seld"]["doa_error"] < 45  # Guessing gives 90.
    assert Path("scene01.png").stat().st_size


def test_python_api(monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", ["python_api.py", "3"])
    runpy.run_path(str(EXAMPLES / "python_api.py"))
    assert float(re.search(r"threshold 0.3: F (.*)", capsys.readouterr().out)[1]) > 0.6


@pytest.mark.parametrize(("kind", "channels"), [("binaural", 2), ("array", 4)])
def test_corpora(kind, channels):
    make_corpus = runpy.run_path(str(EXAMPLES / "make_corpus.py"))["make_corpus"]
    dataset = find_dataset([make_corpus(kind, "corpus", scenes=4)])
    assert [recording.fold for recording in dataset.recordings] == [1, 2, 3, 4]
    assert soundfile.info(dataset.recordings[0].path).channels == channels
    assert (
        (dataset.events.azimuth is not None) == (dataset.array == "tetrahedral") == (channels == 4)
    )
