"""Training in bfloat16, which TensorFlow emulates on a processor that lacks it."""

import keras
import numpy as np
import pytest

import sedtool
from sedtool.io.store.model import read_model
from sedtool.networks import backend
from tests.networks.test_2017 import crnn, settings
from tests.networks.test_2019 import built, noise


@pytest.mark.parametrize(
    ("native", "gpu", "chosen"),
    [(True, False, "bfloat16"), (True, True, "float32"), (False, False, "float32")],
)
def test_auto_is_bfloat16_only_where_the_processor_has_it(monkeypatch, native, gpu, chosen):
    monkeypatch.setattr(backend, "PROCESSOR_FEATURES", {"AVX512BF16": native})
    monkeypatch.setattr(backend, "has_gpu", lambda: gpu)
    assert (backend.compute_type("auto"), backend.compute_type("float32")) == (chosen, "float32")


def small(name, precision):
    changes = {"precision": precision, "width": 0.1, "dropout": 0}
    if name == "short":
        return built(name, dense_dropout=0, **changes)
    return crnn.build(settings(sequence=16, recurrent_layers=0, **changes), 40, 2, 6)


@pytest.mark.parametrize("name", ["crnn", "short"])
def test_a_step_is_close_to_that_in_float32_but_not_the_same(name):
    exact, rounded = small(name, "float32"), small(name, "bfloat16")
    before, steps = exact.get_weights(), []
    rounded.set_weights(before)
    frames = noise(4, *exact.input_shape[1:])
    target = {"activity": np.ones((4, *exact.output["activity"].shape[1:]), np.float32)}
    for network in exact, rounded:
        network.compile(keras.optimizers.SGD(1.0), "binary_crossentropy", run_eagerly=True)
        network.train_on_batch(frames, target)
        changes = zip(network.get_weights(), before, strict=True)
        steps.append(np.concatenate([(new - old).ravel() for new, old in changes]))
    assert 1e-4 < np.linalg.norm(steps[1] - steps[0]) / np.linalg.norm(steps[0]) < 0.25


def test_the_detector_learns_in_bfloat16_and_is_stored_in_float32(tones):
    brief = {"epochs": 1, "steps": 200, "sequence": 64, "width": 0.25, "precision": "bfloat16"}
    model = sedtool.train(tones.features, fold=1, settings=brief)
    assert {weight.dtype for weight in read_model(model).members[0].weights} == {np.dtype("f4")}
    scores = sedtool.evaluate(sedtool.predict([tones.features, model]))
    assert scores["segment"]["micro"]["f_measure"] > 0.9
