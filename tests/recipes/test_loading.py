from pathlib import Path

import pytest

from sedtool import UsageError
from sedtool.recipes.loading import BUILT_IN, load_recipe


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_recipe_is_valid(name):
    assert load_recipe(name, feature="mbe").members


def test_set_beats_the_file_which_beats_the_network_and_its_feature():
    Path("mine.toml").write_text('network = "crnn"\nepochs = 3\nfilters = 8\n')
    changes = {"epochs": "7", "pooling": "[4, 4]", "validate": "test", "learning_rate": "1e-3"}
    (member,) = load_recipe("mine.toml", feature="bin-fft", settings=changes).members
    assert (member.epochs, member.filters, member.pooling) == (7, 8, (4, 4))
    assert (member.validate, member.learning_rate, member.dropout) == ("test", 0.001, 0.05)


def test_a_key_reaches_the_members_that_have_it():
    Path("two.toml").write_text(
        'epochs = 2\n[[members]]\nnetwork = "crnn"\n[[members]]\nnetwork = "mlp"'
    )
    first, second = load_recipe("two.toml", feature="mbe", settings={"filters": 4}).members
    assert (first.epochs, first.filters, second.epochs, second.network) == (2, 4, 2, "mlp")


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ('network = "crnn"', {"epoch": 3}, "--set: unknown key 'epoch'; did you mean 'epochs'"),
        ('network = "crnn"', {"epochs": "0"}, "--set: epochs cannot be 0"),
        ('network = "crnn"', {"validate": "yes"}, "--set: validate cannot be 'yes'"),
        ('network = "crnn"\nlearning_rat = 1', {}, "r.toml: unknown key.*'learning_rate'"),
        ('network = "crnn"\ndropout = 2', {}, "r.toml: dropout cannot be 2"),
        ('network = "cnrn"', {}, "did you mean 'crnn'"),
        ("epochs = 3", {}, "names no network"),
        ("epochs: 3", {}, "not a recipe in TOML"),
    ],
)
def test_a_mistake_is_named(text, settings, message):
    Path("r.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_recipe("r.toml", feature="mbe", settings=settings)


def test_a_number_may_lack_its_leading_zero():
    assert load_recipe("detector", feature="mbe", settings={"mix": ".5"}).members[0].mix == 0.5
