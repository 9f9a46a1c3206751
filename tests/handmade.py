"""Models with random weights, written as ONNX by hand so that nothing has to be trained."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from sedtool.core.settings import DetectionSettings, FeatureSettings
from sedtool.inference.export.builder import GraphBuilder, Tensor
from sedtool.io.store.model import Member, MemberInfo, Model, write_model
from tests.tones import RATE

BANDS = 8
WAVEFORM = FeatureSettings("waveform", Fraction(BANDS, RATE), BANDS, 1, RATE, 1)


def serialised(graph, name, outputs):
    """The builder's graph as a model with the input `name`, and `outputs` by their names."""
    graph.nodes += [helper.make_node("Identity", [t.name], [n]) for n, t in outputs.items()]
    first, *rest = (
        helper.make_tensor_value_info(each, onnx.TensorProto.FLOAT, None)
        for each in (name, *outputs)
    )
    made = helper.make_graph(graph.nodes, "test", [first], rest, graph.constants)
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_model(made, opset_imports=opsets, ir_version=8).SerializeToString()


def member(tiling, classes, *, window, stride=1, values=0, seed=0, **info):
    """A random convolution over `window` frames, in which a frame's place in its tile matters."""
    rng, graph = np.random.default_rng(seed), GraphBuilder()
    by_band = Tensor(graph, "frames").reshape(0, 0, -1).transpose(0, 2, 1)
    padding = [0, 0] if tiling.length else [window // 2] * 2

    def layer(columns):
        kernel = rng.normal(size=(columns, BANDS, window))
        return by_band.apply("Conv", kernel, strides=[stride], pads=padding).transpose(0, 2, 1)

    logits = layer(len(classes))
    if tiling.length and not tiling.joined:
        logits = logits.apply("CumSum", 1) / 3.0
    outputs = {"activity": logits.apply("Sigmoid")}
    if values:
        outputs["direction"] = layer(len(classes) * values).reshape(0, 0, -1, values)
    plain = {"fold": None, "run": 1, "role": "main", "recipe": {}, "history": (), "kept_epoch": 1}
    described = MemberInfo(
        **plain | info,
        classes=tuple(classes),
        outputs=tuple(outputs),
        tiling=tiling,
        detection=DetectionSettings(threshold={"a": 0.3}),
        trained_on=frozenset(),
        validated_on=frozenset(),
    )
    mean, scale = (np.full((BANDS, 1), value, np.float32) for value in (0.1, 2))
    content = np.frombuffer(serialised(graph, "frames", outputs), np.uint8)
    return Member(described, mean, scale, content, [])


def stored(*members, features=WAVEFORM, name="m.h5"):
    write_model(Path(name), Model(features, [], members))
    return name
