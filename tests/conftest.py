from types import SimpleNamespace

import pytest
from hypothesis import settings

import sedtool
from tests.tones import FEATURE, QUICK_MLP, write_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """The receipts of the tests' outputs do not push out those of the user."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Default outputs go to the working folder, so no test runs in the checkout."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tones(tmp_path_factory):
    """The corpus of `tests.tones`, its features, and a small model for each of its two folds."""
    folder = tmp_path_factory.mktemp("tones")
    corpus = write_corpus(folder / "corpus")
    features = sedtool.extract(corpus, **FEATURE, output=folder / "features.h5")
    model = sedtool.train(features, **QUICK_MLP, output=folder / "model.h5")
    return SimpleNamespace(corpus=corpus, features=features, model=model)
