"""The networks of Chytas and Potamianos (2019), against their tables."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from tensorflow.errors import InvalidArgumentError

from sedtool.core.settings import FeatureSettings
from sedtool.inference.graph import Graph
from sedtool.networks.dcase2019 import doa, long, short, toom_cook
from sedtool.networks.dcase2019.mel_power import MelPower
from sedtool.networks.dcase2019.windowed import PooledConvolution, layers_of
from sedtool.networks.fitting.export import export_graph
from sedtool.recipes.loading import load_recipe

CLASSES = 11
PRESENCE = np.full(CLASSES, 0.5)


def waveform(samples=320, channels=4):
    return FeatureSettings("waveform", Fraction(samples, 16000), samples, channels, 16000, channels)


def built(name, features=None, **settings):
    (recipe,) = load_recipe(name, feature="waveform", settings=settings).members
    module = {"short": short, "long": long, "doa": doa}[name]
    return module.build(recipe, features or waveform(), CLASSES if name == "doa" else PRESENCE)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def with_biases(network):
    """Keras starts them at zero, which would hide one that is added in the wrong place."""
    weights = network.get_weights()
    network.set_weights([noise(*w.shape) / 10 if w.ndim == 1 else w for w in weights])
    return network


SHORT = [(1, 10, 1, 100), (1, 10, 100, 200), (1, 10, 200, 300), (4, 1, 300, 500)]
LONG = [(6, 1, 1, 40), (1, 6, 40, 60), (6, 6, 60, 80)]
DOA = [(4, 10, 1, 100), (4, 10, 100, 200), (4, 10, 200, 300), (4, 10, 300, 400), (4, 1, 400, 500)]


@pytest.mark.parametrize(
    ("name", "window", "kernels", "dropout"),
    [
        ("short", 0.1, [*SHORT, (6 * 500, 1000), (1000, 11)], 0.6),
        ("short", 0.2, [*SHORT, (13 * 500, 1000), (1000, 11)], 0.6),
        ("long", 1.0, [*LONG, (4 * 12 * 1 * 80, 500), (500, 11)], 0.5),
        ("doa", 0.1, [*DOA, (4 * 4 * 500, 1000), (1000, 22)], 0.5),
        ("doa", 0.2, [*DOA, (4 * 8 * 500, 1000), (1000, 22)], 0.5),
    ],
)
def test_full_size_matches_the_table_and_takes_a_step(name, window, kernels, dropout):
    network = built(name, window=window)
    before = network.get_weights()
    assert [weight.shape for weight in before[::2]] == kernels
    assert [layer.rate for layer in network.layers if hasattr(layer, "rate")] == [dropout, 0.3]

    located = name == "doa"
    loss = doa.masked_squared_error if located else "binary_crossentropy"
    network.compile("sgd", loss, run_eagerly=True)
    target = np.ones((2, 1, CLASSES, 3) if located else (2, 1, CLASSES), np.float32)
    network.train_on_batch(
        noise(2, *network.input_shape[1:]), dict.fromkeys(network.output, target)
    )
    for old, new in zip(before, network.get_weights(), strict=True):
        assert np.isfinite(new).all() and (old != new).any()


def test_the_hierarchical_recipe_has_the_papers_members():
    members = load_recipe("hierarchical", feature="waveform", settings={"width": "0.1"}).members
    overlaps = [0, 0.05, 0.1, 0.2, 0.3, 0.4]
    shorts = [("short", window, overlap) for window in (0.1, 0.2) for overlap in overlaps]
    others = [("long", 1, 0), ("doa", 0.1, 0), ("doa", 0.2, 0)]
    assert [(m.network, m.window, m.extra_overlap) for m in members] == shorts + others
    assert {member.scaled(1000) for member in members} == {100}


@pytest.mark.parametrize("name", ["hierarchical", "hierarchical-small"])
def test_all_members_count_their_epochs_alike(name):
    members = load_recipe(name, feature="waveform").members
    assert len({(member.epochs, member.patience) for member in members}) == 1


@pytest.mark.parametrize("name", ["short", "long", "doa"])
def test_the_time_estimate_counts_each_networks_multiplications(name):
    recipe, counted = load_recipe(name, feature="waveform").members[0], 0
    network = built(name, dense_units=1)
    for stage in layers_of(network, PooledConvolution):
        cells = np.prod(stage.output.shape[1:3]) * np.prod(stage.pooling)
        counted += cells * np.prod(stage.kernel.shape) / (1 if name == "long" else 4)
    samples = np.prod(network.input_shape[1:3])
    assert recipe.multiplications(recipe.filters, 4) == pytest.approx(counted / samples, rel=0.2)


@pytest.mark.parametrize("name", ["short", "long", "doa"])
def test_the_stated_shortest_window_is_exact(name):
    shortest = load_recipe(name, feature="waveform").members[0].shortest
    network = built(name, waveform(1), window=shortest / 16000, width=0.02)
    assert min(layers_of(network, PooledConvolution)[-1].output.shape[1:]) >= 1
    with pytest.raises((ValueError, InvalidArgumentError)):
        too_short = built(name, waveform(1), window=(shortest - 1) / 16000, width=0.02)
        too_short(noise(1, shortest - 1, 1, 4))


def test_a_stage_is_convolution_relu_and_pooling():
    stage, values = PooledConvolution(3, (1, 10), (1, 5), "valid", "float32"), noise(2, 4, 61, 2)
    stage.build(values.shape)
    kernel, bias = with_biases(stage).get_weights()
    full = np.einsum("brtpk,kpf->brtf", sliding_window_view(values, 10, axis=2), kernel[0]) + bias
    expected = np.maximum(full, 0)[:, :, :50].reshape(2, 4, 10, 5, 3).max(axis=3)
    np.testing.assert_allclose(stage(values), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("window", "samples", "step", "channels"),
    [(0.1, 320, 1, 4), (0.2, 320, 1, 4), (0.1, 320, 3, 1), (0.1, 125, 1, 2)],
)
def test_the_whole_signal_form_equals_window_by_window(window, samples, step, channels):
    network = with_biases(built("short", waveform(samples, channels), window=window, width=0.1))
    length, joined = network.input_shape[1], short.whole_signal(network, step)
    for count in 1, 2, 3, 8:
        frames = noise(length + (count - 1) * step, samples, channels)
        windows = np.stack([frames[k * step :][:length] for k in range(count)])
        expected = network(windows)["activity"][:, 0]
        np.testing.assert_allclose(joined(frames[None])["activity"][0], expected, atol=1e-6)
    assert np.ptp(expected, axis=0).min() > 1e-3


def stored(exported, network):
    """The graph, as `predict` runs it."""
    weights = network.get_weights()
    graph, shared = export_graph(exported, weights)
    info = SimpleNamespace(outputs=tuple(network.output), shared=shared, classes=range(CLASSES))
    return Graph(SimpleNamespace(info=info, graph=graph, weights=weights))


@pytest.mark.parametrize("name", ["short", "doa"])
def test_the_stored_networks_take_the_logarithm_too(name, monkeypatch):
    monkeypatch.setattr(toom_cook, "FILTERS_WORTH_IT", 1)
    network, frames = with_biases(built(name, width=0.05, logarithm=True)), noise(1, 5, 320, 4)
    first = layers_of(network, PooledConvolution)[0]
    louder = [first.activated(np.full(5, level, np.float32)) for level in (1, 10, 100)]
    np.testing.assert_allclose(np.diff(louder, axis=0), np.log(10) / 2, rtol=0.01)

    form = doa.exported(network) if name == "doa" else short.whole_signal(network, 1, trained=True)
    ((output, found),) = stored(form, network)(frames).items()
    np.testing.assert_allclose(found, network(frames)[output], rtol=1e-3, atol=1e-3)


def test_the_stored_short_network_equals_keras_at_full_size():
    network, frames = with_biases(built("short")), 10 * noise(12, 320, 4)
    expected = network(np.stack([frames[first:][:5] for first in range(8)]))["activity"][:, 0]
    graph = stored(short.whole_signal(network, 1, trained=True), network)
    assert np.ptp(expected) > 0.5
    for count in 1, 2, 3, 8:
        found = graph(frames[None, : count + 4])["activity"][0]
        np.testing.assert_allclose(found, expected[:count], atol=1e-5, rtol=0)


@pytest.mark.parametrize("channels", [3, 4])
def test_the_stored_direction_network_equals_keras(channels, monkeypatch):
    monkeypatch.setattr(toom_cook, "FILTERS_WORTH_IT", 1)
    network = with_biases(built("doa", waveform(320, channels), width=0.05))
    frames, exported = 10 * noise(2, 5, 320, channels), doa.exported(network)
    expected = network(frames)["direction"]
    assert exported is not network and np.ptp(expected) > 30
    found = stored(exported, network)(frames) if channels == 4 else exported(frames)
    np.testing.assert_allclose(found["direction"], expected, atol=0.01)


def test_the_spectrogram_is_librosas_default():
    from librosa.feature import melspectrogram

    signals = noise(3, 16000) + np.sin(np.arange(16000, dtype=np.float32))
    expected = melspectrogram(y=signals, sr=16000)
    assert expected.shape == (3, 128, 32)
    np.testing.assert_allclose(MelPower(16000)(signals), expected, rtol=1e-3)


def test_only_active_classes_count_in_the_direction_loss():
    target = np.array([[[[10, 20, 1], [0, 0, 0], [-90, 0, 1]]]], np.float32)
    angles = np.array([[[[13, 24], [170, 40], [-90, 1]]]], np.float32)
    assert float(doa.masked_squared_error(target, angles)[0, 0]) == (9 + 16 + 0 + 1) / 4
