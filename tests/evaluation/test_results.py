"""Intervals, comparisons, tables, and the commands themselves."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from scipy.stats import binom

from sedtool import compare, detect, evaluate, save_events
from tests.evaluation.files import FOLDS, HEADER, probabilities, text
from tests.support import run


def dogs(name, recordings):
    return text(name, HEADER, *(f"{index}.wav 0 1 dog" for index in recordings))


def test_the_interval_of_a_share_is_the_binomial_one_in_any_file_order():
    options = {"metrics": "event", "bootstrap": 1000}
    found = dogs("found.tsv", range(60))
    forward = evaluate(found, reference=dogs("forward.tsv", range(100)), **options)
    backward = evaluate(found, reference=dogs("backward.tsv", range(99, -1, -1)), **options)
    assert forward == backward
    expected = [count / 100 for count in binom.interval(0.95, 100, 0.6)]
    assert forward["event"]["interval"]["micro"]["recall"] == pytest.approx(expected, abs=0.015)


def test_a_comparison_is_paired():
    # Apart, the two intervals would overlap: each is about 0.2 wide.
    systems = dogs("a.tsv", range(50)), dogs("b.tsv", range(60))
    result = compare(*systems, reference=dogs("truth.tsv", range(100)), metrics="event")["event"]
    assert result["difference"]["micro"]["recall"] == pytest.approx(0.1)
    expected = [count / 100 for count in binom.interval(0.95, 100, 0.1)]
    assert result["interval"]["micro"]["recall"] == pytest.approx(expected, abs=0.015)


def test_a_comparison_leaves_out_for_both_what_one_has_seen():
    a = probabilities("a.h5", {1: {"a.wav": 0.9, "b.wav": 0.9}}, left_out=("c.wav",))
    b = probabilities("b.h5", {1: {"a.wav": 0.9, "b.wav": 0.9, "c.wav": 0.1}})
    result = compare(a, b, bootstrap=10)["event"]
    assert (result["recordings"], result["difference"]["micro"]["f_measure"]) == (2, 0)


def test_labels_stay_text_in_every_table():
    path = text("a.tsv", HEADER, "a.wav 0 1 =1+1", r"a.wav 0 1 a|b_\input{x}&%")
    for name in "out.csv", "out.md", "out.tex":
        evaluate(path, reference=path, metrics="event", output=name)
    with Path("out.csv").open() as file:
        figures = {(row["name"], row["figure"]): row["value"] for row in csv.DictReader(file)}
    assert figures["'=1+1", "f_measure"] == "1.0"
    assert r"| a\|b\_\\input{x}\&% |" in Path("out.md").read_text()
    assert r"a\textbar{}b\_\textbackslash{}input\{x\}\&\% &" in Path("out.tex").read_text()


def test_the_pipe_gives_the_same_scores_with_or_without_detect():
    path = probabilities("p.h5", {1: {"a.wav": 0.9, "b.wav": 0.1, "c.wav": 0.9}})
    reference = text("reference.tsv", HEADER, *(f"{name} 1 3 dog" for name in FOLDS))
    direct = json.loads(run("evaluate", "--json", stdin=f"{path}\n").stdout)
    events = run("detect", path).stdout
    table = run("evaluate", "--reference", reference, stdin=events).stdout
    assert direct["segment"]["micro"]["f_measure"] == 0.8
    assert table.splitlines()[2].split() == ["micro", "0.800", "1.000", "0.667", "0.333"]


def test_compare_prints_the_signed_difference():
    systems = dogs("a.tsv", range(2)), dogs("b.tsv", range(4))
    printed = run("compare", *systems, "--reference", systems[1], "--bootstrap", 50).stdout
    assert "micro: B - A" in printed
    assert "+0.333 [" in printed


def test_scoring_imports_no_network_library():
    path = probabilities("p.h5", {1: dict.fromkeys(FOLDS, 0.9)})
    code = f"import sys, sedtool; sedtool.evaluate({str(path)!r}); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"tensorflow", "keras", "onnxruntime", "librosa"} & set(loaded.stdout.split())


def test_probabilities_and_their_own_events_do_not_differ():
    path = probabilities("p.h5", {1: {"a.wav": 0.9, "b.wav": 0.1, "c.wav": 0.9}}, azimuth=170)
    save_events(detect(path), "events.tsv")
    difference = compare(path, "events.tsv", bootstrap=1)["seld"]["difference"]
    assert difference["seld_score"] == pytest.approx(0, abs=1e-6)
