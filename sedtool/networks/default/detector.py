"""The default detector: strided convolutions over the spectrum, then wider ones over time.

The convolutions turn every `stride` frames into one row, and the output layer turns each row back
into frames. An output depends only on the frames within a fixed reach of it.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from sedtool.core.settings import Tiling
from sedtool.networks.backend import compute_type
from sedtool.networks.default.blocks import ClassOutputLayer, OutputLayer, activated
from sedtool.networks.default.losses import activity_loss, tag_loss
from sedtool.networks.fitting.muon import Muon, Trapezoid
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.recipes.schema import DetectorRecipe
from sedtool.sampling.augmentation import CUE_STEP, AugmentedBatches
from sedtool.sampling.auto_settings import detection_settings, with_auto_values
from sedtool.sampling.corpus import Corpus
from sedtool.sampling.spectra import Spectra

BANDS_AFTER_FOLDING = 32
ROWS_SEEN_BY_CONVOLUTIONS = 4  # on either side
INITIAL_LOGIT = -2.0

# Takes the settings, the spectra and a dtype policy. The network gives logits.
Builder = Callable[[Any, Spectra, str], keras.Model]


def level_input(spectra: Spectra) -> Any:
    return keras.Input((None, spectra.corpus.features.bands, spectra.planes), name="levels")


def spectral_layers(settings: DetectorRecipe, levels: Any, policy: str) -> Any:
    """Return the rows of (batch, frames / stride, values) that the 2-D convolutions give."""
    # The first stride over bands is a reshape, since convolutions are slow on so few planes.
    fold = max(1, levels.shape[2] // BANDS_AFTER_FOLDING)
    hidden = _folded(levels, fold)
    strides = zip(settings.time_strides, settings.band_strides, strict=True)
    kernels = [(settings.time_strides[0] + 2, 3 if fold == 1 else 2), *[(3, 3)] * 3]
    for filters, (frames, bands), stride in zip(settings.filters, kernels, strides, strict=True):
        # oneDNN gives garbage as the gradient of a weight that meets only padding.
        kernel = frames, min(bands, hidden.shape[2])
        convolution = layers.Conv2D(
            settings.scaled(filters), kernel, stride, "same", use_bias=False, dtype=policy
        )
        hidden = activated(convolution, hidden)
    return layers.Reshape((-1, hidden.shape[2] * hidden.shape[3]), dtype=policy)(hidden)


def _folded(values: Any, fold: int) -> Any:
    """Return the values with every `fold` neighbouring bands as the planes of one band."""
    if lacking := -values.shape[2] % fold:
        values = layers.ZeroPadding2D(((0, 0), (0, lacking)))(values)
    return layers.Reshape((-1, values.shape[2] // fold, fold * values.shape[3]))(values)


def temporal_layers(settings: DetectorRecipe, hidden: Any, policy: str) -> Any:
    """Apply residual blocks: convolutions place the edges, and maxima gather distant evidence."""
    units = settings.scaled(settings.units)
    dropout = partial(layers.SpatialDropout1D, settings.dropout, dtype=policy)
    dense = partial(layers.Dense, units, use_bias=False, dtype=policy)
    hidden = activated(dense(), dropout()(hidden))
    for dilation in settings.dilations:
        convolution = layers.Conv1D(
            units, 3, padding="same", dilation_rate=dilation, use_bias=False, dtype=policy
        )
        hidden = layers.Add(dtype=policy)([hidden, dropout()(activated(convolution, hidden))])
    for reach in settings.pools:
        around = layers.MaxPooling1D(2 * reach + 1, 1, "same", dtype=policy)(hidden)
        change = activated(dense(), layers.Concatenate(dtype=policy)([hidden, around]))
        hidden = layers.Add(dtype=policy)([hidden, dropout()(change)])
    return hidden


def logits(settings: DetectorRecipe, hidden: Any, classes: int) -> Any:
    """Return (batch, frames, classes), so that edges keep the feature's resolution.

    With many classes, each gets one logit a row, and all share a few `edge_units` that vary from
    frame to frame. A rare class then has its edges from what the others have taught.
    """
    stride, shared = settings.stride, settings.edge_units
    bias = keras.initializers.Constant(INITIAL_LOGIT)
    by_class = partial(ClassOutputLayer, kernel_initializer="zeros", bias_initializer=bias)
    if not shared:
        return layers.Reshape((-1, classes))(by_class(stride * classes)(hidden))
    edges = OutputLayer(stride * shared, kernel_initializer="zeros")(hidden)
    # At first, every class follows the first unit alone.
    weights = np.random.default_rng(0).normal(0, 0.1, (shared, classes))
    weights[0] = 1
    mixing = ClassOutputLayer(
        classes, use_bias=False, kernel_initializer=keras.initializers.Constant(weights)
    )
    within_row = mixing(layers.Reshape((-1, stride, shared))(edges))
    return layers.Reshape((-1, classes))(by_class(classes)(hidden)[:, :, None] + within_row)


def build(settings: DetectorRecipe, spectra: Spectra, policy: str) -> keras.Model:
    levels = level_input(spectra)
    hidden = temporal_layers(settings, spectral_layers(settings, levels, policy), policy)
    activity = logits(settings, hidden, len(spectra.corpus.classes))
    return keras.Model({"levels": levels}, {"activity": activity})


def for_prediction(network: keras.Model, spectra: Spectra, stride: int) -> keras.Model:
    """Return the network from normalised frames to each frame's probabilities and directions."""
    features = spectra.corpus.features
    frames = keras.Input((None, features.bands, features.planes))
    inputs = {"levels": frames}
    if "cues" in network.input:
        cues = frames[:, :: min(CUE_STEP, stride), :, spectra.planes :]
        inputs = {
            "levels": frames[..., : spectra.planes],
            "cues": layers.Reshape((-1, *network.input["cues"].shape[2:]))(cues),
            "inverse_rotation": ops.zeros_like(frames[:, :1, :1, :1]) + np.eye(3, dtype=np.float32),
        }
    outputs = network(inputs)
    predicted = {"activity": ops.sigmoid(outputs["activity"])}
    if "direction" in outputs:
        repeated = ops.concatenate([outputs["direction"]] * stride, axis=2)
        predicted["direction"] = layers.Reshape((-1, *outputs["direction"].shape[2:]))(repeated)
    return keras.Model(frames, predicted)


def plan(
    settings: DetectorRecipe,
    corpus: Corpus,
    builder: Builder = build,
    losses: Mapping[str, Any] | None = None,
    reach: int = 0,
) -> TrainingPlan:
    """Return the detector's training plan, or that of a network which extends it.

    Such a network brings its `builder`, the `losses` of its further outputs, and the `reach` in
    rows by which those see farther.
    """
    settings, spectra = with_auto_values(settings, corpus), Spectra(corpus)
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
    optimiser = Muon(rate, kernels, settings.weight_decay, precision)

    def loss(targets: Any, logits: Any) -> Any:
        timed = activity_loss(targets, logits, edge_weight=settings.edge_weight)
        if not corpus.has_tags:
            return timed
        progress = ops.cast(optimiser.iterations, "float32") / rate.steps
        return timed + tag_loss(targets, logits, stride=settings.stride, progress=progress)

    network.compile(optimiser, {"activity": loss, **(losses or {})}, jit_compile=False)

    def exported() -> keras.Model:
        float32_copy = builder(settings, spectra, "float32")
        float32_copy.set_weights(network.get_weights())
        return for_prediction(float32_copy, spectra, settings.stride)

    batches = AugmentedBatches(spectra, settings)
    rows = ROWS_SEEN_BY_CONVOLUTIONS + sum(settings.dilations + settings.pools) + reach
    return TrainingPlan(
        network=network,
        batches=batches,
        start_epoch=batches.start_epoch,
        steps=settings.steps,
        normaliser=spectra.normaliser,
        tiling=Tiling(step=settings.stride, context=rows * settings.stride),
        serving=for_prediction(network, spectra, settings.stride),
        exported=exported,
        class_layers=[layer for layer in network.layers if isinstance(layer, ClassOutputLayer)],
        settings=settings,
        detection=detection_settings(corpus),
    )
