"""The survey example from end to end, on tones and with a simulated reviewer."""

import csv
import runpy
from collections import Counter
from pathlib import Path

import pytest

import sedtool
from tests.test_examples import EXAMPLES, shell
from tests.tones import write_corpus


def test_from_five_examples_to_a_table_by_site_and_night(monkeypatch):
    corpus = write_corpus(Path("corpus"), recordings=60, seconds=8)
    make_survey = runpy.run_path(str(EXAMPLES / "make_survey.py"))["make_survey"]
    make_survey(corpus, corpus / "labels.tsv", "high")
    monkeypatch.setenv("REVIEW", str(EXAMPLES / "simulated_review.py"))
    printed = shell("survey.sh", "--recipe", "mlp", "--set", "epochs=8", "--set", "batch=8")

    lines = printed[printed.index("site\tnight") :].splitlines()
    rows = list(csv.DictReader(lines, delimiter="\t"))
    true, found = Counter(), Counter()
    for name, event in sedtool.read_events("truth.tsv"):
        true[name.split("/")[1]] += event.offset - event.onset
    for row in rows:
        found[row["site"]] += float(row["active_seconds"])
    assert len(rows) == 12
    assert found == pytest.approx(true, rel=0.2)
    assert Path("history.csv").read_text().splitlines()[1] == "bog,high,1,1,1,1"
