"""The commands, as a shell runs them."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sedtool.cli.main import COMMANDS, build_app
from tests.support import run
from tests.tones import write_corpus


def shell(line):
    line = line.replace("sedtool ", f"{shlex.quote(sys.executable)} -m sedtool ")
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)


def test_the_pipe_learns_says_nothing_foreign_and_reuses_every_file(tmp_path):
    write_corpus(tmp_path / "tones", channels=2)
    pipe = (
        "sedtool extract tones --feature bin-mbe --rate 8000 "
        "| sedtool train --recipe crnn --fold 1 "
        "--set epochs=12 --set learning_rate=0.01 --set width=0.25 --set sequence=32 --set batch=8 "
        "--set dropout=0.1 | sedtool predict | sedtool evaluate --json"
    )
    first = shell(pipe)
    assert first.returncode == 0, first.stderr
    assert json.loads(first.stdout)["segment"]["micro"]["error_rate"] < 0.2
    assert all(line.startswith("sedtool: ") for line in first.stderr.splitlines())
    files = {path: path.stat().st_ino for path in Path("sedtool-out").iterdir()}
    second = shell(pipe)
    assert (second.stdout, second.stderr.count("is up to date"), len(files)) == (first.stdout, 3, 3)
    assert {path: path.stat().st_ino for path in Path("sedtool-out").iterdir()} == files


def test_find_feeds_predict_and_head_may_close_the_pipe(tones):
    done = shell(
        f"find {tones.corpus} -name '*.wav' | sedtool predict --model {tones.model} "
        "| sedtool detect --threshold 0.5 --threshold low=1 | head -n 2"
    )
    header, row = (line.split("\t") for line in done.stdout.splitlines())
    assert (header, row[3]) == (["filename", "onset", "offset", "event_label", "score"], "high")
    assert "has seen 8 of these recordings" in done.stderr
    assert "Traceback" not in done.stderr


def test_keep_going_prints_the_path_and_exits_1(tones):
    Path("bad.wav").write_text("no audio")
    done = run("predict", "bad.wav", tones.corpus, "--model", tones.model, "--keep-going", status=1)
    assert "bad.wav: cannot be decoded" in done.stderr
    assert json.loads(run("info", "--json", stdin=done.stdout).stdout)["recordings"] == 8


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["extract", "absent.wav"], 1, "absent.wav: no such file"),
        (["extract", "{corpus}", "--feature", "mbee"], 2, "did you mean 'mbe'?"),
        (["train"], 1, "no paths on stdin"),
        (["train", "{features}", "--set", "epoch=1"], 2, "did you mean 'epochs'?"),
        (["predict", "{features}"], 2, "give --model"),
        (["detect", "{model}"], 1, "is a model file"),
        (["info", "{corpus}/r0.wav"], 1, "is not a sedtool file"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(tones, arguments, status, message):
    done = run(*(argument.format(**vars(tones)) for argument in arguments), status=status)
    assert (done.stdout, len(done.stderr.splitlines()), list(Path().iterdir())) == ("", 1, [])
    assert message in done.stderr


@pytest.mark.parametrize("name", [name for names in COMMANDS.values() for name in names])
def test_every_command_shows_an_example_and_takes_an_output(name):
    shown = (
        CliRunner().invoke(build_app(only=name), [name, "--help"], env={"COLUMNS": "200"}).output
    )
    assert "Example" in shown
    assert " -o " in shown
