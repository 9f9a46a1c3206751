"""Imports run one way, names are unique, and the heavy libraries stay where they belong."""

import ast
import subprocess
import sys
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter

import pytest

from tests.support import ROOT

# From high to low. A package imports only from itself and from those after it.
RANKS = [
    *("cli", "stages", "tuning", "reviewing", "reporting", "networks", "sampling"),
    *("retrieval", "evaluation", "inference", "detection", "metrics", "features", "encoders"),
    *("synthesis", "recipes", "execution", "io", "core"),
]
ONLY_IN = {
    "h5py": ("sedtool.io.store",),
    "keras": ("sedtool.networks",),
    "tensorflow": ("sedtool.networks",),
    "typer": ("sedtool.cli",),
    "onnxruntime": ("sedtool.inference", "sedtool.encoders"),
    "distributed": ("sedtool.execution",),
    "multiprocessing": ("sedtool.execution",),
    # Everything else goes through `io.writer.outputs`, which knows what may be overwritten.
    "sedtool.io.writer.atomic.replacing": (
        *(
            "sedtool.io.writer.outputs",
            "sedtool.io.writer.generated_folder",
            "sedtool.io.writer.receipts",
        ),
        *("sedtool.io.store", "sedtool.io.downloads.installing", "sedtool.features.mel"),
        *("sedtool.networks.training", "sedtool.tuning.recipe_search", "sedtool.reviewing.store"),
    ),
}


@cache
def modules():
    """Return each module's syntax tree by its dotted name."""
    trees = {}
    for path in (ROOT / "sedtool").glob("*/**/*.py"):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        trees[name] = ast.parse(path.read_text(encoding="utf-8"))
    return trees


def imports():
    """Yield (module, dotted name that it imports), also for imports inside functions."""
    for module, tree in modules().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


def own_imports():
    """Return the pairs (module, module that it imports). `sedtool` itself offers the stages."""
    pairs = set()
    for module, name in imports():
        if name.split(".")[0] == "sedtool":
            source = name if name in modules() else name.rpartition(".")[0]
            pairs.add((module, source if source in modules() else "sedtool.stages"))
    assert len(pairs) > 500
    return sorted(pairs)


def rank(module):
    return RANKS.index(module.split(".")[1])


def test_no_package_imports_one_above_it():
    assert [pair for pair in own_imports() if rank(pair[1]) < rank(pair[0])] == []


def test_no_files_import_each_other_in_a_circle():
    graph = TopologicalSorter()
    for module, imported in own_imports():
        graph.add(module, imported)
    graph.prepare()  # It raises an error that lists the circle.


def test_no_class_name_is_used_twice():
    owners = defaultdict(list)
    for module, tree in modules().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                owners[node.name.lstrip("_")].append(module)
    assert len(owners) > 50
    assert {name: found for name, found in owners.items() if len(found) > 1} == {}


@pytest.mark.parametrize(("library", "packages"), ONLY_IN.items())
def test_a_library_is_used_only_where_it_belongs(library, packages):
    users = {module for module, name in imports() if f"{name}.".startswith(f"{library}.")}
    assert users
    assert {module for module in users if not module.startswith(packages)} == set()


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
