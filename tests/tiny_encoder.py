"""Encoders that are built by hand: they measure the energy at 8 pitches, 250 to 2000 Hz."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

RATE, FRAME = 8000, 2000
PITCHES = np.arange(1, 9) * 250
NAMES = [f"Tonus {hertz}_{hertz} Hz" for hertz in PITCHES]
CARD = """
name = "tiny"
licence = "CC0-1.0"
model = "tiny.onnx"
rate = 8000
window = 1.0

[embedding]
tensor = "frames"
time_axis = 1
hop = 0.25

[classes]
tensor = "logits"
activation = "sigmoid"
names = "names.txt"
separator = "_"
"""


def tiny_encoder(folder, *, gain=100.0, card=CARD, **saving):
    """Write the ONNX model, its class names and its card, and return the card's path.

    An embedding is log(1 + gain * amplitude ** 2) at each pitch, for each quarter of a second.
    A class's logit is four times its mean embedding over the window, less 2.
    """
    phase = 2 * np.pi * np.arange(FRAME)[:, None] * PITCHES / RATE
    floats = {"cos": np.cos(phase) * 2 / FRAME, "sin": np.sin(phase) * 2 / FRAME}
    floats |= {"gain": gain, "one": 1, "two": 2, "four": 4}
    constants = {name: np.asarray(value, np.float32) for name, value in floats.items()}
    constants["shape"] = np.array([1, -1, FRAME])
    steps = [
        ("Reshape", "samples shape", "cells"),
        ("MatMul", "cells cos", "real"),
        ("MatMul", "cells sin", "imaginary"),
        ("Mul", "real real", "real2"),
        ("Mul", "imaginary imaginary", "imaginary2"),
        ("Add", "real2 imaginary2", "energy"),
        ("Mul", "energy gain", "scaled"),
        ("Add", "scaled one", "raised"),
        ("Log", "raised", "frames"),
    ]
    nodes = [helper.make_node(kind, inputs.split(), [output]) for kind, inputs, output in steps]
    nodes += [
        helper.make_node("ReduceMean", ["frames"], ["pooled"], axes=[1], keepdims=0),
        helper.make_node("Mul", ["pooled", "four"], ["steep"]),
        helper.make_node("Sub", ["steep", "two"], ["logits"]),
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("samples", TensorProto.FLOAT, [1, RATE])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, len(PITCHES)])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    folder.mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    save(model, folder / "tiny.onnx", **saving)
    (folder / "names.txt").write_text("\n".join(NAMES) + "\n")
    (folder / "tiny.toml").write_text(card)
    return folder / "tiny.toml"
