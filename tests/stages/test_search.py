import math
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from typer.testing import CliRunner

import sedtool
from sedtool.cli.main import build_app
from sedtool.core.errors import Diverged
from sedtool.io.store.model import read_model
from sedtool.recipes.loading import BUILT_IN, load_recipe
from sedtool.tuning import recipe_search
from sedtool.tuning.search_spaces import search_space

stage = import_module("sedtool.stages.search")


def test_the_printed_best_is_what_the_recipe_trains_to(tones):
    options = ["--recipe", "mlp", "--trials", "2", "--set", "epochs=2", "--set", "batch=8"]
    options += ["--vary", "learning_rate=[1e-7, 0.01]", "--seed", "1", "-o", "best.toml"]
    done = CliRunner().invoke(build_app("search"), ["search", str(tones.features), *options])
    header, best, worst = (line.split("\t") for line in done.stdout.splitlines())
    assert header == ["trial", "validation_error_rate", "validation_loss", "learning_rate"]
    assert (best[3], worst[3]) == ("0.01", "1e-07")

    (member,) = read_model(
        sedtool.train(tones.features, recipe="best.toml", fold=1, seed=1)
    ).members
    kept = member.info.history[member.info.kept_epoch - 1]
    assert kept["validation_loss"] == pytest.approx(float(best[2]), rel=1e-3)


@pytest.fixture
def trainings(monkeypatch):
    """Training is replaced by a formula. A listed failure strikes at that call."""
    calls, failures = [], {}

    def train(paths, *, settings, **options):
        calls.append(settings)
        if failure := failures.pop(len(calls), None):
            raise failure
        return settings

    monkeypatch.setattr(stage, "train", train)
    score = "validation_error_rate"
    monkeypatch.setattr(
        recipe_search, "_validation_scores", lambda s: {score: s["dropout"] + s["filters"]}
    )
    return calls, failures


def test_an_interrupted_search_goes_on_as_it_would_have(tones, trainings):
    calls, failures = trainings
    whole = sedtool.search(tones.features, trials=6, output="whole/best.toml")
    assert len({str(call) for call in calls}) == 6
    assert {call["validate"] for call in calls} == {"training"}
    failures[6 + 3] = KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt):
        sedtool.search(tones.features, trials=4)
    resumed = sedtool.search(tones.features, trials=6)
    assert calls[6:] == calls[:3] + calls[2:6]
    assert resumed.trials == whole.trials

    recipe, best = tomllib.loads(resumed.recipe.read_text()), resumed.trials[0]
    assert best["validation_error_rate"] == min(t["validation_error_rate"] for t in whole.trials)
    assert (recipe["filters"], recipe["pooling"]) == (best["filters"], best["pooling"])


def test_a_trial_that_diverges_comes_last(tones, trainings):
    trainings[1][1] = Diverged("diverged")
    found = sedtool.search(tones.features, trials=3)
    assert (found.trials[-1]["trial"], found.trials[-1]["validation_error_rate"]) == (1, None)


def test_the_same_values_are_trained_once(tones, trainings):
    found = sedtool.search(tones.features, trials=5, vary={"dropout": [0.5], "filters": "[8]"})
    assert (len(found.trials), len(trainings[0])) == (5, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"validate": "test"}}, "scored on validation"),
        ({"recipe": "hierarchical"}, "several members"),
        ({"vary": {"dropout": "0.5"}}, "not a list"),
        ({"vary": {"dropout": [0.5, 2]}}, "dropout cannot be 2"),
        ({"vary": {"drop_out": [0.5]}}, "did you mean 'dropout'"),
        ({"output": "best.txt"}, r"\.toml"),
    ],
)
def test_bad_options_are_refused_before_any_trial(tones, trainings, options, message):
    with pytest.raises(sedtool.UsageError, match=message):
        sedtool.search(tones.features, **options)
    assert not trainings[0] and not list(Path().iterdir())


@pytest.mark.parametrize(
    "recipe", sorted(BUILT_IN.keys() - {"hierarchical", "hierarchical-small", "own"})
)
def test_every_network_of_ours_has_a_space_of_valid_values(recipe):
    space = search_space(load_recipe(recipe, feature="mbe").members[0])
    assert "dropout" in space
    for key, values in space.items():
        for value in values:
            load_recipe(recipe, feature="mbe", settings={key: value})


def test_any_number_of_blocks_pools_as_much_as_the_paper():
    poolings = search_space(load_recipe("crnn", feature="mbe").members[0])["pooling"]
    assert [(len(own), math.prod(own)) for own in poolings] == [(n, 20) for n in (1, 2, 3, 4)]
