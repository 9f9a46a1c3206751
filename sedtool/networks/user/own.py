"""A Keras network that a function in the user's own file builds."""

import runpy
import traceback
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from msgspec import structs

from sedtool.core.errors import UsageError
from sedtool.inference.graph import open_session
from sedtool.networks.fitting.export import export_graph
from sedtool.networks.fitting.plan import TrainingPlan
from sedtool.networks.fitting.sequence_plan import sequence_plan
from sedtool.recipes.schema import OwnRecipe
from sedtool.sampling.corpus import Corpus


def plan(settings: OwnRecipe, corpus: Corpus) -> TrainingPlan:
    shape = (settings.sequence, corpus.features.bands, corpus.features.planes)
    network, class_layers = build(settings, shape, len(corpus.classes))
    _check_exportable(network, settings.code)
    return replace(
        sequence_plan(network, settings, corpus),
        class_layers=class_layers,
        settings=structs.replace(settings, code=f"{settings.file.name}:{settings.function}"),
    )


def build(
    settings: OwnRecipe, shape: tuple[int, int, int], classes: int
) -> tuple[keras.Model, list[keras.Layer]]:
    """Return the user's network with a row for every frame, and its last layer with weights."""
    frames = keras.Input(shape)
    try:
        names = runpy.run_path(str(settings.file))
        if not callable(function := names.get(settings.function)):
            raise LookupError(f"the file has no function {settings.function!r}")
        model = function(shape, classes, **settings.options)
        if not isinstance(model, keras.Model):
            raise TypeError(
                f"{settings.function} returns {type(model).__name__}, not a keras.Model"
            )
        activity = model(frames)
    except Exception as error:  # The user's code may raise anything.
        raise _error_in_user_code(error, settings) from error

    found: Any = getattr(activity, "shape", type(activity).__name__)
    if len(found) != 3 or found[2] != classes or not found[1] or shape[0] % found[1]:
        raise UsageError(
            f"{settings.code}: the network gives {found}; make that "
            f"(batch, {shape[0]}, {classes}), or pool time by a factor of {shape[0]}"
        )
    if (pooled := shape[0] // found[1]) > 1:
        activity = keras.layers.UpSampling1D(pooled)(activity)
    weighted = [layer for layer in model.layers if layer.weights]
    return keras.Model(frames, {"activity": activity}), weighted[-1:]


def _error_in_user_code(error: Exception, settings: OwnRecipe) -> UsageError:
    """Return a one-line error with the last line of the user's file that was reached."""
    file = str(settings.file)
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    place = f"{file}:{lines[-1]}" if lines else file
    return UsageError(f"{place}: {type(error).__name__}: {error}; correct the network's code")


def _check_exportable(network: keras.Model, code: str) -> None:
    """Refuse now, and not after hours of training, a network that could not be stored and run."""
    frames = np.random.default_rng(0).normal(size=(2, *network.input_shape[1:])).astype("f4")
    try:
        graph, _ = export_graph(network, [])
        (activity,) = open_session(graph.tobytes()).run(["activity"], {"frames": frames})
    except Exception as error:  # Neither tf2onnx's errors nor ONNX Runtime's have a common root.
        raise UsageError(
            f"{code}: the network cannot be stored as ONNX ({error}); replace that operation"
        ) from error
    if not ((activity >= 0) & (activity <= 1)).all():
        raise UsageError(f"{code}: the network gives no probabilities; end it with a sigmoid")
