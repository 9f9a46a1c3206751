"""Imports run one way, and the heavy libraries stay where they belong."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT

LEVELS = {"cli": 5, "stages": 4, "execution": 2, "io": 2, "core": 1}  # Every other package is at 3.
ONLY_IN = {
    "h5py": "sedtool.io.store",
    "keras": "sedtool.networks",
    "tensorflow": "sedtool.networks",
    "typer": "sedtool.cli",
}


def imports():
    for path in (ROOT / "sedtool").glob("*/**/*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield module, node.module


def level(module):
    return LEVELS.get([*module.split("."), "stages"][1], 3)


def test_no_layer_imports_one_above_it():
    ours = [pair for pair in imports() if pair[1].split(".")[0] == "sedtool"]
    assert len(ours) > 100
    assert [pair for pair in ours if level(pair[1]) > level(pair[0])] == []


@pytest.mark.parametrize(("library", "package"), ONLY_IN.items())
def test_a_library_is_used_by_one_package(library, package):
    users = {module for module, name in imports() if name.split(".")[0] == library}
    assert users
    assert {module for module in users if not module.startswith(package)} == set()


def loaded_after(code):
    script = f"import sys, sedtool\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_help_loads_no_numerical_library():
    assert "numpy" not in loaded_after("from sedtool.cli.main import build_app; build_app()")


def test_audio_to_scores_needs_neither_tensorflow_nor_librosa(tones):
    loaded = loaded_after(
        f"scores = sedtool.predict({str(tones.corpus)!r}, models={str(tones.model)!r})\n"
        f"sedtool.evaluate(scores, reference={str(tones.corpus)!r}, allow_seen=True)"
    )
    assert "onnxruntime" in loaded
    assert not loaded & {"tensorflow", "keras", "librosa"}
