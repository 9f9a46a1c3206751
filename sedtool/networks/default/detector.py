"""The default detector: strided convolutions over the spectrum, then wider ones over time."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from sedtool.core.settings import Tiling
from sedtool.networks.backend import compute_type
from sedtool.networks.default.blocks import ClassOutputLayer, OutputLayer, activated
from sedtool.networks.fitting.muon import Muon, Trapezoid
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.recipes.schema import DetectorRecipe
from sedtool.sampling.augmentation import CUE_STEP, Augmented
from sedtool.sampling.auto_settings import detection_settings, suited
from sedtool.sampling.corpus import Corpus
from sedtool.sampling.spectra import Spectra

BANDS_AFTER_STEM = 32
# For each total stride, the steps in time of the four convolutions.
TIME_STEPS = {1: (1, 1, 1, 1), 2: (1, 2, 1, 1), 4: (1, 2, 1, 2), 8: (2, 2, 1, 2)}
STRIDES_SEEN_BY_CONVOLUTIONS = 4
INITIAL_LOGIT = -2.0

# Takes the settings, the spectra and a dtype policy. The network gives logits.
Builder = Callable[[Any, Spectra, str], keras.Model]


def level_inputs(spectra: Spectra) -> dict[str, Any]:
    shape = (None, spectra.corpus.features.bands, spectra.planes)
    return {name: keras.Input(shape, name=name) for name in ("levels", "background")}


def spectral(settings: DetectorRecipe, inputs: Mapping[str, Any], policy: str) -> Any:
    """(batch, frames / stride, values)."""
    planes = [inputs["levels"]]
    if settings.background:
        planes.insert(0, planes[0] - inputs["background"])
    # The first stride over bands is a reshape, since convolutions are slow on so few planes.
    stem = max(1, planes[0].shape[2] // BANDS_AFTER_STEM)
    hidden = ops.concatenate([_folded(own, stem) for own in planes], axis=3)
    steps = list(zip(TIME_STEPS[settings.stride], (1, 2, 2, 2), strict=True))
    kernels = [(steps[0][0] + 2, 3 if stem == 1 else 2), *[(3, 3)] * 3]
    for filters, (frames, bands), step in zip(settings.filters, kernels, steps, strict=True):
        # oneDNN gives garbage as the gradient of a weight that meets only padding.
        kernel = frames, min(bands, hidden.shape[2])
        convolution = layers.Conv2D(
            settings.scaled(filters), kernel, step, "same", use_bias=False, dtype=policy
        )
        hidden = activated(convolution, hidden)
    return layers.Reshape((-1, hidden.shape[2] * hidden.shape[3]), dtype=policy)(hidden)


def _folded(values: Any, stem: int) -> Any:
    """With `stem` neighbouring bands as the planes of one."""
    if lacking := -values.shape[2] % stem:
        values = layers.ZeroPadding2D(((0, 0), (0, lacking)))(values)
    return layers.Reshape((-1, values.shape[2] // stem, stem * values.shape[3]))(values)


def temporal(settings: DetectorRecipe, hidden: Any, policy: str) -> Any:
    """Residual blocks: convolutions place the boundaries, and maxima gather distant evidence."""
    units = settings.scaled(settings.units)
    dropout = partial(layers.SpatialDropout1D, settings.dropout, dtype=policy)
    dense = partial(layers.Dense, units, use_bias=False, dtype=policy)
    hidden = activated(dense(), dropout()(hidden))
    for reach in settings.dilations:
        convolution = layers.Conv1D(
            units, 3, padding="same", dilation_rate=reach, use_bias=False, dtype=policy
        )
        hidden = layers.Add(dtype=policy)([hidden, dropout()(activated(convolution, hidden))])
    for reach in settings.pools:
        around = layers.MaxPooling1D(2 * reach + 1, 1, "same", dtype=policy)(hidden)
        change = activated(dense(), layers.Concatenate(dtype=policy)([hidden, around]))
        hidden = layers.Add(dtype=policy)([hidden, dropout()(change)])
    return hidden


def logits(settings: DetectorRecipe, hidden: Any, classes: int) -> Any:
    """Each row gives `stride` frames, so boundaries keep the feature's resolution."""
    head = ClassOutputLayer(
        settings.stride * classes,
        kernel_initializer="zeros",
        bias_initializer=keras.initializers.Constant(INITIAL_LOGIT),
    )
    return layers.Reshape((-1, classes))(head(hidden))


def build(settings: DetectorRecipe, spectra: Spectra, policy: str) -> keras.Model:
    inputs = level_inputs(spectra)
    hidden = temporal(settings, spectral(settings, inputs, policy), policy)
    return keras.Model(inputs, {"activity": logits(settings, hidden, len(spectra.corpus.classes))})


def served(network: keras.Model, spectra: Spectra, stride: int) -> keras.Model:
    """From frames and their backgrounds to a row of probabilities, and directions, a frame."""
    features = spectra.corpus.features
    frames = keras.Input((None, features.bands, features.planes + spectra.planes))
    inputs = {"levels": frames[..., : spectra.planes], "background": frames[..., features.planes :]}
    if "cues" in network.input:
        cues = frames[:, :: min(CUE_STEP, stride), :, 1 : features.planes]
        inputs["cues"] = layers.Reshape((-1, *network.input["cues"].shape[2:]))(cues)
        inputs["unturn"] = ops.zeros_like(frames[:, :1, :1, :1]) + np.eye(3, dtype=np.float32)
    outputs = network(inputs)
    answers = {"activity": ops.sigmoid(outputs["activity"])}
    if "direction" in outputs:
        repeated = ops.concatenate([outputs["direction"]] * stride, axis=2)
        answers["direction"] = layers.Reshape((-1, *outputs["direction"].shape[2:]))(repeated)
    return keras.Model(frames, answers)


def plan(
    settings: DetectorRecipe,
    corpus: Corpus,
    builder: Builder = build,
    losses: Mapping[str, Any] | None = None,
    reach: int = 0,
) -> TrainingPlan:
    """Another `builder` may add outputs, with their `losses`, that see `reach` rows farther."""
    settings, spectra = suited(settings, corpus), Spectra(corpus)
    precision = compute_type(settings.precision)
    network = builder(settings, spectra, "mixed_bfloat16" if precision == "bfloat16" else precision)
    rate = Trapezoid(settings.learning_rate, settings.epochs * settings.steps)
    kernels = [
        layer.kernel
        for layer in network.layers
        if isinstance(layer, layers.Conv2D | layers.Conv1D | layers.Dense)
        and not isinstance(layer, OutputLayer)
        and settings.optimiser == "muon"
    ]
    network.compile(
        Muon(rate, kernels, settings.weight_decay, precision),
        {"activity": keras.losses.BinaryCrossentropy(from_logits=True), **(losses or {})},
        jit_compile=False,
    )

    def exported() -> keras.Model:
        twin = builder(settings, spectra, "float32")
        twin.set_weights(network.get_weights())
        return served(twin, spectra, settings.stride)

    rows = STRIDES_SEEN_BY_CONVOLUTIONS + sum(settings.dilations + settings.pools) + reach
    return TrainingPlan(
        network=network,
        batches=Augmented(spectra, settings),
        steps=settings.steps,
        normaliser=spectra.normaliser,
        tiling=Tiling(
            step=settings.stride, context=rows * settings.stride, background=spectra.planes
        ),
        serving=served(network, spectra, settings.stride),
        exported=exported,
        class_layers=[layer for layer in network.layers if isinstance(layer, ClassOutputLayer)],
        settings=settings,
        detection=detection_settings(corpus),
    )
