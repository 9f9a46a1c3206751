"""The commands of the README, the tutorial and the guides, taken from the pages and run on tones.

They run in this process, through the real parser. Four things are replaced: the download, the
person who reviews, the size of synthetic scenes, and the network, by one that learns in a second.
"""

import csv
import io
import re
import runpy
import shlex
import subprocess
from collections import Counter
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
import soundfile

import sedtool
from sedtool.cli.main import build_app
from tests.support import ROOT
from tests.tones import PITCHES, RATE, scene, write_corpus

EXAMPLES = ROOT / "examples"
QUICK_MLP = {"recipe": "mlp", "settings": {"epochs": 8, "batch": 8}}
TINY_LOCATOR = {"settings": {"epochs": 1, "steps": 2, "batch": 2, "width": 0.25}}
SMALL_SCENES = {"scenes": 12, "duration": 4, "density": 60, "rate": RATE}
SONGS = {
    "train": [f"gy6or6_baseline_240312_08{minute}_1.flac" for minute in range(10, 18)],
    "test": ["gy6or6_baseline_230312_0808_138.flac", "gy6or6_baseline_230312_0809_141.flac"],
}


def follow(page, heading=None):
    """Run the fenced blocks of a page or of one section. Return what each command line printed."""
    text = (ROOT / page).read_text("utf-8")
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    printed = []
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, flags=re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(code, {})
            continue
        lines = re.findall(r"^\$ (.*)" if language == "console" else r".+", code, re.MULTILINE)
        printed += map(run_pipe, lines)
    return printed


def run_pipe(line):
    piped = ""
    for program, *arguments in map(shlex.split, line.split(" | ")):
        if program == "sedtool":
            piped = run_sedtool(arguments, stdin=piped)
        else:
            piped = subprocess.check_output([program, *arguments], input=piped, text=True)
    return piped


def run_sedtool(arguments, *, stdin):
    source = io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode())))
    stdout = io.TextIOWrapper(io.BytesIO(), write_through=True)
    with patch("sys.stdin", source), redirect_stdout(stdout):
        build_app(only=arguments[0])(arguments, standalone_mode=False)
    return stdout.buffer.getvalue().decode()


def download_tones(name, folder, *, parts, **_):
    root = Path(folder, *parts, name)
    if root.exists():
        return [root]
    if name != "finch":
        return [write_corpus(root, recordings=4, channels=2)]
    for part, names in SONGS.items():
        (root / part).mkdir(parents=True)
        rows = ["filename\tonset\toffset\tevent_label\n"]
        for seed, song in enumerate(names, 100 * (part == "test")):
            samples, events = scene(seed)
            soundfile.write(root / part / song, samples, RATE)
            rows += [f"{song}\t{onset}\t{offset}\t{label}\n" for onset, offset, label in events]
        (root / f"{part}.tsv").write_text("".join(rows))
    return [root]


def review_by_the_truth(paths, *, output, order, count, **_):
    [path] = map(str, paths)
    truth = sedtool.read_events("truth.tsv" if Path("truth.tsv").exists() else "finch/test.tsv")
    events = sedtool.detect(path) if path.endswith(".h5") else sedtool.read_events(path)
    if Path("finch").exists():
        truth = truth.with_recording_names({name: f"finch/test/{name}" for name in SONGS["test"]})
    example("simulated_review")["simulate_review"](events, truth, output, order=order, count=count)
    return Path(output)


@cache
def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    train, synth = sedtool.train, sedtool.synth

    def train_quickly(features, **options):
        has_directions = Path("scenes").exists()
        return train(features, **options | (TINY_LOCATOR if has_directions else QUICK_MLP))

    monkeypatch.setattr(sedtool, "train", train_quickly)
    monkeypatch.setattr(
        sedtool, "synth", lambda clips, **given: synth(clips, **given | SMALL_SCENES)
    )
    monkeypatch.setattr(sedtool, "download", download_tones)
    monkeypatch.setattr(sedtool, "review", review_by_the_truth)


def segment_f(events, reference):
    return sedtool.evaluate(events, reference=reference)["segment"]["micro"]["f_measure"]


def read_rows(path, delimiter="\t"):
    return list(csv.DictReader(Path(path).read_text().splitlines(), delimiter=delimiter))


def test_the_readme():
    assert "micro" in follow("README.md")[-1]
    assert segment_f("events.tsv", "finch/test.tsv") > 0.9


def test_the_tutorial_and_the_guides_that_use_its_model(capsys):
    follow("docs/tutorial.md")
    assert segment_f("checked.tsv", "finch/test.tsv") > 0.9
    assert Counter(row["confirmed"] for row in read_rows("checked.tsv"))["1"] == 2
    assert Path("song.png").stat().st_size
    assert "<audio" in Path("report.html").read_text("utf-8")

    follow("docs/guides.md", "Scanning an archive")
    assert read_rows("archive.csv", ",")[0]["clock_time"].startswith("2012-03-23 08:08:00")
    assert len(list(Path("for-raven").iterdir())) == 2
    assert len(list(Path("best-clips").glob("*/*.wav"))) == 6

    capsys.readouterr()
    follow("docs/guides.md", "A model in another program")
    assert capsys.readouterr().out.count("(400, 2)") == 2  # frames and classes, by both routes


def test_a_survey_from_a_few_labels():
    corpus = write_corpus(Path("corpus"), recordings=60)
    example("make_survey")["make_survey"](corpus, corpus / "labels.tsv", "high")
    follow("docs/guides.md", "A survey from a few labels")
    assert Path("history.csv").read_text().splitlines()[1] == "bog,high,1,1,1,1"
    sedtool.save_detections("survey.h5", "found.tsv")
    assert segment_f("found.tsv", "truth.tsv") > 0.8


def test_a_dcase_experiment():
    printed = follow("docs/guides.md", "A DCASE experiment")
    assert any("psds" in output.lower() for output in printed)
    assert "tabular" in Path("table.tex").read_text()
    assert segment_f("submission.txt", "data/evaluation/tut2017/labels.tsv") > 0.8


def test_localization():
    for number, label in enumerate(PITCHES):
        Path("clips", label).mkdir(parents=True)
        for seed in range(4):
            samples, _ = scene(2 * seed + number, seconds=2)
            soundfile.write(f"clips/{label}/{seed}.wav", samples, RATE)
    printed = follow("docs/guides.md", "Localization")
    assert any("seld" in output for output in printed)
    assert "azimuth\televation" in Path("located.tsv").read_text()
    assert Path("scene01.png").stat().st_size
