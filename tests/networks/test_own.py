"""A user's own Keras network, named in a recipe."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

import sedtool
from sedtool import UsageError
from sedtool.io.store.model import read_model, write_model
from sedtool.recipes.loading import load_recipe

CODE = """
import keras
from keras import layers

def build(shape, classes, units):
    return keras.Sequential([
        keras.Input(shape),
        layers.Reshape((shape[0], -1)),
        layers.Conv1D(units, 3, padding="same", activation="relu"),
        layers.MaxPooling1D(2),
        layers.Dense(classes, activation="sigmoid"),
    ])
"""
RECIPE = """
network = "own"
code = "net.py:build"
sequence = 32
epochs = 8
learning_rate = 0.02
options = {units = 8}
"""


@pytest.fixture(autouse=True)
def own_files(in_scratch_folder):
    Path("mine").mkdir()
    Path("mine/net.py").write_text(CODE)
    Path("mine/net.toml").write_text(RECIPE)


def test_it_learns_and_its_model_neither_needs_nor_runs_the_file(tones):
    model = sedtool.train(tones.features, recipe="mine/net.toml", fold=1)
    Path("mine/net.py").rename("moved.py")
    scores = sedtool.evaluate(sedtool.predict([tones.features, model]))
    assert scores["segment"]["micro"]["f_measure"] > 0.9

    trap = Path("trap.py").absolute()
    trap.write_text("open('ran', 'w')")
    stored = read_model(model)
    (member,) = stored.members
    assert member.info.recipe["code"] == "net.py:build"
    info = replace(member.info, recipe=member.info.recipe | {"code": f"{trap}:build"})
    write_model(Path("strange.h5"), replace(stored, members=[replace(member, info=info)]))
    with pytest.raises(UsageError, match="--set code="):
        sedtool.train(tones.features, init="strange.h5", fold=1)
    settings = {"code": "moved.py:build", "epochs": 1}
    continued = sedtool.train(tones.features, init="strange.h5", fold=1, settings=settings)
    assert read_model(continued).members[0].info.history[0]["loss"] < info.history[0]["loss"] / 2
    assert not Path("ran").exists()


def test_a_changed_file_is_another_recipe():
    before = load_recipe("mine/net.toml", feature="mbe")
    assert load_recipe("mine/net.toml", feature="mbe") == before
    Path("mine/net.py").write_text(CODE.replace("relu", "tanh"))
    assert load_recipe("mine/net.toml", feature="mbe") != before


def test_search_writes_a_recipe_with_the_options(tones):
    vary, settings = {"options": [{"units": 4}]}, {"epochs": 1}
    found = sedtool.search(
        tones.features, recipe="mine/net.toml", vary=vary, settings=settings, trials=1, fold=1
    )
    assert tomllib.loads(found.recipe.read_text())["options"] == {"units": 4}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def build", "def other", "no function 'build'"),
        ("layers.MaxPooling1D", "layers.MaxPool", r"net\.py:10: AttributeError"),
        ("Dense(classes", "Dense(7", r"gives \(None, 16, 7\); make that \(batch, 32, 2\)"),
        (', activation="sigmoid"', "", "end it with a sigmoid"),
    ],
)
def test_a_mistake_in_the_code_is_named_before_training(tones, old, new, message):
    Path("mine/net.py").write_text(CODE.replace(old, new))
    with pytest.raises(UsageError, match=message):
        sedtool.train(tones.features, recipe="mine/net.toml", fold=1)
