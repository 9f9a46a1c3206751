"""The 2017 paper's networks, against its figures and against the plain Keras layers."""

from types import SimpleNamespace

import numpy as np
import pytest

from sedtool.inference.graph import Graph
from sedtool.networks.dcase2017 import crnn, mlp
from sedtool.networks.dcase2017.conv_block import ConvBlock
from sedtool.networks.fitting.export import export_graph
from sedtool.recipes.loading import load_recipe
from tests.benchmarks import baseline


def settings(recipe="crnn", feature="bin-mbe", **changes):
    return load_recipe(recipe, feature=feature, settings=changes).members[0]


def randomised(network):
    """Weights as after training, with some negative scales among them."""
    rng = np.random.default_rng(0)
    for weight in network.weights:
        change = rng.normal(0, 0.7 if weight.name == "gamma" else 0.05, weight.shape)
        weight.assign(weight.numpy() + change)
    return network.get_weights()


def on_onnx_runtime(network, weights):
    graph, shared = export_graph(network, weights)
    info = SimpleNamespace(shared=shared, outputs=("activity",), classes="abcdef")
    return Graph(SimpleNamespace(info=info, weights=weights, graph=graph)), graph


@pytest.mark.parametrize(
    ("feature", "shape", "parameters", "dropout", "bands"),
    [
        ("mbe", (40, 1), 366_966, 0.5, [8, 4, 2]),
        ("bin-mbe", (40, 2), 368_118, 0.5, [8, 4, 2]),
        ("bin-mul-mbe", (40, 6), 372_726, 0.25, [8, 4, 2]),
        ("bin-fft", (1024, 4), 366_966 + 3 * 9 * 128, 0.05, [128, 16, 2]),
    ],
)
def test_the_crnn_has_the_papers_shapes(feature, shape, parameters, dropout, bands):
    network = crnn.build(settings(feature=feature), *shape, 6)
    blocks = [layer for layer in network.layers if isinstance(layer, ConvBlock)]
    assert network.count_params() == parameters
    assert [block.output.shape[1:] for block in blocks] == [(n, 256, 128) for n in bands]
    assert {block.dropout for block in blocks} == {dropout}
    assert network.output["activity"].shape == (None, 256, 6)


def test_the_baseline_is_two_layers_of_fifty_on_five_frames():
    network = mlp.build(settings("mlp", "mbe"), 40, 1, 6)
    assert network.count_params() == (200 + 1) * 50 + (50 + 1) * 50 + (50 + 1) * 6


def test_training_steps_equal_those_of_the_plain_layers():
    import keras

    ours = crnn.build(
        settings(width=0.25, dropout=0, precision="float32", dense_units=64), 40, 2, 6
    )
    plain = baseline.crnn(filters=32, units=8, dropout=0)
    before = randomised(ours)
    plain.set_weights(before)
    rng = np.random.default_rng(1)
    frames, targets = rng.normal(0.5, 1, (3, 256, 40, 2)), rng.integers(0, 2, (3, 256, 6))
    for network, wanted in (ours, {"activity": targets}), (plain, targets):
        network.compile(keras.optimizers.SGD(1.0), "binary_crossentropy")
        network.train_on_batch(frames.astype(np.float32), wanted)
    for start, found, expected in zip(before, ours.get_weights(), plain.get_weights(), strict=True):
        assert np.linalg.norm(found - expected) < 0.005 * np.linalg.norm(expected - start) + 1e-5


def test_dropout_drops_its_share_and_keeps_the_mean():
    block = ConvBlock(32, 1, 0.25, "float32")
    frames = np.random.default_rng(0).normal(size=(3, 21, 61, 1)).astype(np.float32)
    dropped = block(frames, training=True).numpy()
    block.dropout = 0
    whole = block(frames, training=True).numpy()
    assert (dropped[whole > 0] == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(whole.mean(), rel=0.02)


@pytest.mark.parametrize(("bands", "pooling"), [(40, (5, 2, 2)), (45, (2, 3, 5))])
def test_the_exported_graph_equals_plain_keras(bands, pooling):
    ours = crnn.build(settings(width=0.25, pooling=pooling, dense_units=64), bands, 2, 6)
    plain = baseline.crnn(bands, filters=32, pooling=pooling, units=8)
    weights = randomised(ours)
    plain.set_weights(weights)
    frames = np.random.default_rng(1).normal(size=(3, 256, bands, 2)).astype(np.float32)
    expected = plain.predict_on_batch(frames)
    assert expected.std() > 0.01
    graph, _ = on_onnx_runtime(crnn.exported(ours), weights)
    np.testing.assert_allclose(graph(frames)["activity"], expected, atol=1e-5)


def test_a_graph_takes_its_large_constants_from_the_stored_weights():
    network = mlp.build(settings("mlp", "mbe", dense_units=200), 40, 1, 6)
    weights = randomised(network)
    graph, stored = on_onnx_runtime(network, weights)
    frames = np.random.default_rng(1).normal(size=(1, 30, 40, 1)).astype(np.float32)
    np.testing.assert_allclose(graph(frames)["activity"], network(frames)["activity"], atol=1e-5)
    assert stored.nbytes < sum(weight.nbytes for weight in weights) / 10
