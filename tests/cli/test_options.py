"""The rules that every command follows: what -o may replace, and repeated options."""

import shutil
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from sedtool import UsageError
from sedtool.cli.main import COMMANDS, build_app
from sedtool.core.version import VERSION
from tests.cli.commands import CALLS, LEFT_OUT, write_inputs
from tests.support import run

NAMES = [name for names in COMMANDS.values() for name in names]


def invoke(name, *arguments):
    samples = Path("live.raw").read_bytes() if Path("live.raw").exists() else None
    app = build_app(only=name)
    result = CliRunner().invoke(app, [name, *arguments], input=samples, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("name", [name for name in NAMES if name not in LEFT_OUT])
def test_an_output_replaces_only_its_own_kind_and_never_an_input(name):
    arguments, output, an_input = CALLS[name]
    call = [name, *arguments.split(), "-o"]
    write_inputs()

    def refused(*rest, match=None):
        before = snapshot()
        with pytest.raises(UsageError, match=match):
            invoke(*call, *rest)
        assert snapshot() == before

    refused(an_input, "--force")
    invoke(*call, output)
    if name != "listen":  # A live log cannot be made again.
        invoke(*call, output)
    edited = min(Path(output).rglob("*.t[sx][vt]"), default=Path(output))
    edited.write_bytes(corrected := edited.read_bytes() + b"\n")
    refused(output, match="--force")
    invoke(*call, output, "--force")
    assert edited.read_bytes() != corrected
    if Path(output).is_file():
        shutil.copy("model.h5" if name in ("extract", "predict") else "features.h5", output)
        refused(output, match="--force")
    assert not list(Path().rglob("*.draft*"))


@pytest.mark.parametrize(
    "call", ["convert events.tsv --format raven", "detect probabilities.h5 --format audacity"]
)
def test_a_folder_of_label_files_keeps_one_that_was_corrected(call):
    write_inputs()
    for _ in range(2):
        invoke(*call.split(), "-o", "out")
    min(Path("out").iterdir()).write_text("corrected")
    before = snapshot()
    with pytest.raises(UsageError, match="--force"):
        invoke(*call.split(), "-o", "out")
    assert snapshot() == before


@pytest.mark.parametrize("name", NAMES)
def test_an_option_of_one_value_cannot_be_repeated(name):
    app = build_app(only=name)
    options = typer.main.get_command(app).commands[name].params
    single = [o for o in options if o.param_type_name == "option" and not (o.multiple or o.is_flag)]
    assert single
    for option in single:
        twice = [option.opts[0], *["1"] * option.nargs, option.opts[-1], *["2"] * option.nargs]
        assert "is given 2 times" in str(CliRunner().invoke(app, [name, *twice]).exception)


@pytest.mark.parametrize("arguments", [["--version"], ["detect", "--version"]])
def test_the_version_is_printed(arguments):
    assert CliRunner().invoke(build_app(only=arguments[0]), arguments).output.split()[1] == VERSION


def test_quiet_may_stand_before_or_after_the_command():
    write_inputs()
    call = ["extract", "tones", "--bands", "16"]
    assert run(*call).stderr
    assert run("--quiet", *call).stderr == run(*call, "-q").stderr == ""


def test_the_shell_completes_an_option():
    typed = {"COMP_WORDS": "sedtool predict --mo", "COMP_CWORD": "2"}
    environment = {"_SEDTOOL_COMPLETE": "complete_bash", **typed}
    result = CliRunner().invoke(build_app(), env=environment, prog_name="sedtool")
    assert result.output.split() == ["--model"]


def test_info_speaks_in_plain_units():
    write_inputs()
    shown = CliRunner().invoke(build_app(only="info"), ["info", "features.h5"]).output
    assert "every 20 ms" in shown
    assert "8000 Hz, any channels, mixed down to one" in shown
